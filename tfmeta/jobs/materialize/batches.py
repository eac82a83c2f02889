"""Valid rows as batches of tensors of exactly one size."""

import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal, Self

import pyarrow as pa

from tfmeta.errors import Notice, UsageError
from tfmeta.jobs.materialize.feed import Feed, RowCounts
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import positive
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.jax_arrays import all_to_jax, load_jax
from tfmeta.tensors.pytorch import all_to_torch, load_torch

Framework = Literal["numpy", "torch", "jax"]


@dataclass(frozen=True)
class Batching:
    """How rows are to be handed over."""

    batch_size: int
    to: Framework
    drop_last: bool
    max_bytes: int

    def __post_init__(self) -> None:
        positive("batch_size", self.batch_size)
        positive("max_bytes", self.max_bytes)
        if self.to not in ("numpy", "torch", "jax"):
            raise UsageError(f"to must be 'numpy', 'torch' or 'jax', not {self.to!r}; TensorFlow takes numpy's arrays")
        if self.to == "torch":
            load_torch()
        elif self.to == "jax":
            load_jax()

    def handed_over(self, tensors: dict[str, Any]) -> dict[str, Any]:
        if self.to == "numpy":
            return tensors
        return all_to_torch(tensors) if self.to == "torch" else all_to_jax(tensors)

    def batches(self, rows: Iterable[pa.RecordBatch], conversion: Conversion) -> Iterator[dict[str, Any]]:
        for count, slices in _regrouped(rows, int(self.batch_size)):
            if count == self.batch_size or not self.drop_last:
                conversion.check_size(count, self.max_bytes)
                yield self.handed_over(conversion.join([conversion.convert(data) for data in slices]))


def _regrouped(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[tuple[int, list[pa.RecordBatch]]]:
    """Runs of slices that hold `size` rows together, and then the rest, each with its number of rows."""
    slices, count = [], 0
    for batch in batches:
        start = 0
        while (taken := min(size - count, batch.num_rows - start)) > 0:
            slices.append(batch.slice(start, taken))
            start, count = start + taken, count + taken
            if count == size:
                yield count, slices
                slices, count = [], 0
    if count:
        yield count, slices


class TensorBatches:
    """An iterator of dicts of tensors, as `materialize` returns it.

    To stop early, call `close()` or use it in a `with` block, which ends the threads that read ahead.
    """

    def __init__(self, feed: Feed, batching: Batching) -> None:
        self._specs, self._counts = feed.specs, RowCounts()
        self._batches = _announced(feed, batching, self._counts)

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape that each tensor has in every batch."""
        return dict(self._specs)

    @property
    def rows(self) -> int:
        """How many valid rows have been read. Reading runs ahead of the batches, so it is final only at the end."""
        return self._counts.rows

    @property
    def skipped(self) -> int:
        """How many invalid rows have been read, and dropped under `on_invalid="skip"`."""
        return self._counts.skipped

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> dict[str, Any]:
        return next(self._batches)

    def close(self) -> None:
        self._batches.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _announced(feed: Feed, batching: Batching, counts: RowCounts) -> Generator[dict[str, Any], None, None]:
    with closing(feed.all_valid_rows(counts)) as rows:
        yield from batching.batches(rows, feed.conversion)
    if not counts.rows + counts.skipped:
        warnings.warn("the data has no rows, so there are no batches", Notice, stacklevel=3)
    counts.announce()
