"""Sparse tensors: a list of values beside a list of indices for each dimension."""

from collections.abc import Iterator, Sequence

import numpy as np

from tfmeta.columns import Indices, Mask
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.representations import source_paths
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import Lists
from tfmeta.tensors.plans.base import MisfitError, Plan, UnmetPrecondition
from tfmeta.tensors.spec import TensorSpec
from tfmeta.tensors.uneven import SparseTensor, order_steps, unchecked_sparse
from tfmeta.wording import counted


class SparsePlan(Plan):
    def __init__(self, representation: TensorRepresentation) -> None:
        sparse = representation.sparse_tensor
        self.paths = source_paths(representation)
        self.shape = tuple(dim.size for dim in sparse.dense_shape.dim)
        self.already_sorted = sparse.already_sorted
        if len(self.shape) != len(sparse.index_column_names):
            raise MisfitError(
                f"has {counted(len(self.shape), 'dimension')} in its dense_shape, but "
                f"{counted(len(sparse.index_column_names), 'index column')}; it needs one column for each"
            )
        if any(size < -1 for size in self.shape):
            raise MisfitError(f"has the dense_shape {list(self.shape)}; each size must be at least 0, or -1 if unknown")

    def spec(self, form: Form) -> TensorSpec:
        assert form.dtype is not None
        if form.depth > 1:
            raise MisfitError(f"is sparse, so it needs one list of values a row, not {form}")
        return TensorSpec("sparse", form.dtype, (None, *(None if size == -1 else size for size in self.shape)))

    def unmet_preconditions(self, lists: Sequence[Lists]) -> Iterator[UnmetPrecondition]:
        values, found = lists[0], []
        for feature, indices, size in zip(self.paths[1:], lists[1:], self.shape, strict=True):
            if (uneven := indices.lengths(0) != values.lengths(0)).any():
                needed = f"an index in {dotted(feature)!r} for each value in {dotted(self.paths[0])!r}"
                found.append(
                    UnmetPrecondition(
                        feature, "SPARSE_FEATURE_LENGTH_MISMATCH", uneven, "lists of unequal lengths", needed
                    )
                )
            found.extend(_outside(feature, indices, size))
        yield from found
        if self.already_sorted and self.shape:
            if found:
                broken = np.any([precondition.rows for precondition in found], axis=0)
                lists = [source.without(broken) for source in lists]
            if (unsorted := _unsorted(lists)).any():
                needed, hint = "them in rising order", "sort each row, or drop already_sorted to have them sorted"
                yield UnmetPrecondition(
                    self.paths[1], "INVALID_FEATURE_SHAPE", unsorted, "indices out of order", needed, hint
                )

    def build(self, lists: Sequence[Lists], spec: TensorSpec) -> SparseTensor:
        indices, values = _indices(lists), lists[0].values(spec.dtype)
        if not self.already_sorted and order_steps(indices).min(initial=0) < 0:
            order = np.lexsort(indices.T[::-1])
            indices, values = indices[order], values[order]
        return unchecked_sparse(indices, values, np.array([lists[0].rows, *self.shape], np.int64))


def _outside(feature: FeaturePath, source: Lists, size: int) -> Iterator[UnmetPrecondition]:
    indices, last = source.values(), 2**63 - 1 if size == -1 else size - 1
    if not len(indices):
        return
    needed = f"indices from 0 to {last}" if size else "no entries, since a dimension is 0"
    if int(indices.min()) < 0:
        yield UnmetPrecondition(
            feature, "INT_TYPE_SMALL_INT", source.rows_holding(indices < 0), "a negative index", needed
        )
    if int(indices.max()) > last:
        rows = source.rows_holding(indices > last)
        yield UnmetPrecondition(feature, "INT_TYPE_BIG_INT", rows, "an index past the end of its dimension", needed)


def _indices(lists: Sequence[Lists]) -> Indices:
    lengths = lists[0].lengths(0)
    indices = np.empty((lists[0].splits[0][-1], len(lists)), np.int64)
    indices[:, 0] = np.repeat(np.arange(len(lengths)), lengths)
    for axis, source in enumerate(lists[1:], 1):
        indices[:, axis] = source.values()
    return indices


def _unsorted(lists: Sequence[Lists]) -> Mask:
    indices, rows = _indices(lists), np.zeros(lists[0].rows, np.bool_)
    rows[indices[1:, 0][order_steps(indices) < 0]] = True
    return rows
