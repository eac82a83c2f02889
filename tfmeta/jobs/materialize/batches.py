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
from tfmeta.tensors.parts import equal_batches
from tfmeta.tensors.pytorch import all_to_torch, load_torch
from tfmeta.tensors.spec import is_plain, record_bytes

Framework = Literal["numpy", "torch", "jax"]

_BYTES_AT_ONCE = 4 << 20  # A batch that is kept may keep this much alive.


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

    def handed_over(self, batches: Iterable[dict[str, Any]]) -> Iterable[dict[str, Any]]:
        return batches if self.to == "numpy" else map(all_to_torch if self.to == "torch" else all_to_jax, batches)

    def batches(self, rows: Iterable[pa.RecordBatch], conversion: Conversion) -> Iterator[dict[str, Any]]:
        size = int(self.batch_size)
        for count, slices in _regrouped(rows, size, _batches_at_once(conversion, size)):
            if count >= size or not self.drop_last:
                conversion.check_size(min(count, size), self.max_bytes)
                tensors = conversion.join([conversion.convert(data) for data in slices])
                yield from self.handed_over(equal_batches(tensors, count // size, size) if count > size else [tensors])


def _batches_at_once(conversion: Conversion, size: int) -> int:
    """Slicing an array of numbers takes a fraction of the time of converting a slice."""
    if not conversion.specs or not all(map(is_plain, conversion.specs.values())):
        return 1
    return max(_BYTES_AT_ONCE // max(size * record_bytes(conversion.specs), 1), 1)


def _regrouped(batches: Iterable[pa.RecordBatch], size: int, most: int) -> Iterator[tuple[int, list[pa.RecordBatch]]]:
    """Runs of slices that hold `size` rows together, and then the rest, each with its number of rows.

    A single slice may hold up to `most` times `size`.
    """
    slices, count = [], 0
    for batch in batches:
        start = 0
        while left := batch.num_rows - start:
            taken = min(size - count, left) if count or left < size else min(left // size, most) * size
            slices.append(batch.slice(start, taken))
            start, count = start + taken, count + taken
            if count >= size:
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
