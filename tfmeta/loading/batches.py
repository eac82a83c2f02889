"""Checked rows as tensors, and tensors cut into batches."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise, takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.io.batch import Batch
from tfmeta.jobs.materialize.feed import Feed, rows_for
from tfmeta.tensors import RaggedTensor, SparseTensor, Tensor, TensorSpec, unchecked_ragged, unchecked_sparse
from tfmeta.tensors.arrow import column_of, tensor_of
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.parts import equal_batches
from tfmeta.tensors.plans import VarlenPlan

MASK = "tfmeta_mask"
MASK_SPEC = TensorSpec("dense", np.dtype(np.bool_), (None,))

Tensors = dict[str, Tensor]

# Defaults and Python's strings can make tensors far larger than their rows, so those are converted a few at a time.
_FILLED_BYTES_AT_ONCE = 8 << 20
_STRING_ROWS_AT_ONCE = 1 << 13


class BatchMaker:
    """Checks and converts a feed's rows, and finishes the batches that are cut from their tensors.

    Until then a varlen sparse tensor is ragged, since its `dense_shape` depends on the rows that share its batch.
    """

    def __init__(self, feed: Feed) -> None:
        builders = feed.conversion.builders
        self._feed = feed
        self._varlen = [name for name, builder in builders.items() if isinstance(builder.plan, VarlenPlan)]
        self.conversion = Conversion(builder.as_lists() for builder in builders.values())
        self.specs = self.conversion.specs
        self._has_strings = any(spec.dtype.kind == "O" for spec in self.specs.values())

    @property
    def rows_at_once(self) -> int:
        return max(_FILLED_BYTES_AT_ONCE // max(self.conversion.filled_bytes, 1), 1)

    def checked(self, batch: Batch) -> tuple[pa.RecordBatch, Mask | None]:
        """The columns that the tensors read, with those of the transforms, and which rows are invalid."""
        marked = self._feed.mark(batch)
        return rows_for(self.conversion, marked.batch.data, None), marked.invalid

    def converted(self, valid: pa.RecordBatch) -> Iterator[tuple[int, Tensors]]:
        """The tensors of valid rows, a run at a time, each with its number of rows."""
        step = min(self.rows_at_once, _STRING_ROWS_AT_ONCE) if self._has_strings else self.rows_at_once
        for start in range(0, valid.num_rows, step):
            yield min(step, valid.num_rows - start), self.conversion.convert(valid.slice(start, step))

    def finished(self, batches: Iterable[dict[str, Any]]) -> Iterable[dict[str, Any]]:
        if not self._varlen:
            return batches
        return [batch | {name: batch[name].to_sparse() for name in self._varlen} for batch in batches]

    def padded(self, batch: Tensors, rows: int, real_rows: int, size: int) -> Tensors:
        """A batch of `rows` rows, repeated until it has `size`, with a mask over the first `real_rows`."""
        if rows < size:
            copies = np.arange(size) % rows
            batch = {name: _taken(tensor, self.specs[name], copies) for name, tensor in batch.items()}
        return batch | {MASK: np.arange(size) < real_rows}


def _taken(tensor: Tensor, spec: TensorSpec, rows: Indices) -> Tensor:
    if isinstance(tensor, np.ndarray):
        return tensor.take(rows, axis=0)
    return tensor_of(column_of(tensor, large=True).take(to_arrow(rows)), spec)


def cut(tensors: Mapping[str, Tensor], edges: Sequence[int]) -> Iterable[Tensors]:
    """The rows between each two edges. They share the tensors' memory, but none of it with each other."""
    if not tensors:
        return [{} for _ in edges[1:]]
    arrays = {name: tensor for name, tensor in tensors.items() if isinstance(tensor, np.ndarray)}
    if len(arrays) < len(tensors) or len(edges) <= 2:
        return _cut_each(tensors, edges)
    first, size = edges[0], edges[1] - edges[0]
    count = sum(1 for _ in takewhile(lambda span: span[1] - span[0] == size, pairwise(edges)))
    equal = equal_batches({name: array[first:] for name, array in arrays.items()}, count, size)
    return chain(equal, _cut_each(tensors, edges[count:]))


def _cut_each(tensors: Mapping[str, Tensor], edges: Sequence[int]) -> list[Tensors]:
    pieces = [_cut_tensor(tensor, edges) for tensor in tensors.values()]
    return [dict(zip(tensors, batch, strict=True)) for batch in zip(*pieces, strict=True)]


def _cut_tensor(tensor: Tensor, edges: Sequence[int]) -> list[Tensor]:
    if isinstance(tensor, RaggedTensor):
        return [_ragged_rows(tensor, start, stop) for start, stop in pairwise(edges)]
    if isinstance(tensor, SparseTensor):
        entries = pairwise(tensor.indices[:, 0].searchsorted(edges).tolist())
        return [_sparse_rows(tensor, *rows, slice(*own)) for rows, own in zip(pairwise(edges), entries, strict=True)]
    return [tensor[start:stop] for start, stop in pairwise(edges)]


def _ragged_rows(tensor: RaggedTensor, start: int, stop: int) -> RaggedTensor:
    levels = []
    for splits in tensor.nested_row_splits:
        own = splits[start : stop + 1]
        levels.append(own - own[0])
        start, stop = int(own[0]), int(own[-1])
    return unchecked_ragged(tensor.flat_values[start:stop], tuple(levels))


def _sparse_rows(tensor: SparseTensor, start: int, stop: int, entries: slice) -> SparseTensor:
    indices, dense_shape = tensor.indices[entries].copy(), tensor.dense_shape.copy()
    indices[:, 0] -= start
    dense_shape[0] = stop - start
    return unchecked_sparse(indices, tensor.values[entries], dense_shape)
