"""Ragged tensors: the lists along a path, with the innermost subdivided by partitions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tfmeta.columns import Indices, Mask
from tfmeta.columns.buffers import splits_of
from tfmeta.errors import DataError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.representations import source_paths
from tfmeta.tensors.arrays import MAX_RANK, Array
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import Lists
from tfmeta.tensors.plans.base import MisfitError, Plan, UnmetPrecondition
from tfmeta.tensors.spec import TensorSpec
from tfmeta.tensors.uneven import RaggedTensor, unchecked_ragged

_MAX_UNIFORM = 2**59  # An empty array of any dtype can still have this many cells a row.


class RaggedPlan(Plan):
    """`partitions` are those that add splits: a uniform length, or None for the next column of row lengths."""

    def __init__(self, representation: TensorRepresentation) -> None:
        ragged = representation.ragged_tensor
        self.paths = source_paths(representation)
        self.splits_dtype: np.dtype[Any] = np.dtype(
            np.int32 if ragged.row_partition_dtype == representation.INT32 else np.int64
        )
        if not ragged.feature_path.step:
            raise MisfitError("is ragged, but its feature_path is empty")
        partitions = [_length_of(partition) for partition in ragged.partition]
        if len(partitions) >= MAX_RANK or math.prod(filter(None, partitions)) > _MAX_UNIFORM:
            raise MisfitError("has more or longer partitions than any array could hold")
        self.inner_shape = ()
        while partitions and (length := partitions[-1]) is not None:
            partitions, self.inner_shape = partitions[:-1], (length, *self.inner_shape)
        self.partitions = tuple(partitions)

    def spec(self, form: Form) -> TensorSpec:
        assert form.dtype is not None
        if len(self.paths) > 1 and len(self.paths[0]) == 1 and form.depth > 1:
            raise MisfitError(f"has row lengths, which outside a struct divide one list a row, not {form}")
        rank = form.depth + len(self.partitions)
        return TensorSpec("ragged", form.dtype, (*[None] * (1 + rank), *self.inner_shape), rank, self.splits_dtype)

    def unmet_preconditions(self, lists: Sequence[Lists]) -> Iterator[UnmetPrecondition]:
        """Works outward: `divided` is the list that the next partition divides, in groups of `group` items."""
        divided, feature, group = lists[0], self.paths[0], math.prod(self.inner_shape)
        sides = list(zip(self.paths[1:], lists[1:], strict=True))
        for length in reversed(self.partitions):
            if length is not None:
                group *= length
                continue
            yield from _indivisible(feature, divided, group)
            path, lengths = sides.pop()
            yield from _miscounted(path, lengths, feature, divided, group)
            divided, feature, group = lengths, path, 1
        yield from _indivisible(feature, divided, group)

    def build(self, lists: Sequence[Lists], spec: TensorSpec) -> RaggedTensor:
        values, group = lists[0].values(spec.dtype), math.prod(self.inner_shape)
        *outer, innermost = lists[0].splits
        innermost, inner, sides = innermost // group if group > 1 else innermost, [], list(lists[1:])
        for length in reversed(self.partitions):
            if length is None:
                lengths = sides.pop()
                inner.append(splits_of(lengths.values(np.dtype(np.int64))))
                innermost = lengths.splits[-1]
            else:
                inner.append(np.arange(0, innermost[-1] + 1, length))
                innermost = innermost // length
        nested_splits = tuple(narrowed(splits, self.splits_dtype) for splits in [*outer, innermost, *reversed(inner)])
        return unchecked_ragged(values.reshape(len(values) // group, *self.inner_shape), nested_splits)


def narrowed(splits: Indices, dtype: np.dtype[Any]) -> Array:
    if splits[-1] > np.iinfo(dtype).max:
        raise DataError(
            f"{splits[-1]:,} items are too many for {dtype} splits; use smaller batches, or row_partition_dtype INT64"
        )
    return splits.astype(dtype, copy=splits.flags.writeable)  # Two tensors must not share what can be written.


def _length_of(partition: TensorRepresentation.RaggedTensor.Partition) -> int | None:
    if partition.HasField("row_length"):
        return None
    if not partition.HasField("uniform_row_length"):
        raise MisfitError("has a partition of no kind; set its uniform_row_length or its row_length")
    if partition.uniform_row_length < 1:
        raise MisfitError(f"has a uniform_row_length of {partition.uniform_row_length}, which must be positive")
    return partition.uniform_row_length


def _indivisible(feature: FeaturePath, source: Lists, group: int) -> Iterator[UnmetPrecondition]:
    if group > 1 and (uneven := source.lengths(-1) % group != 0).any():
        rows, found = source.rows_holding(uneven, level=-1), "a list that does not divide evenly"
        yield UnmetPrecondition(
            feature, "INVALID_FEATURE_SHAPE", rows, found, f"a multiple of {group} items in each list"
        )


def _miscounted(
    path: FeaturePath, lengths: Lists, feature: FeaturePath, divided: Lists, group: int
) -> Iterator[UnmetPrecondition]:
    """Rows in which the row lengths do not add up to the groups of the list that they divide."""
    if (negative := lengths.values() < 0).any():
        needed = "row lengths of 0 or more"
        yield UnmetPrecondition(path, "INT_TYPE_SMALL_INT", lengths.rows_holding(negative), "a negative length", needed)
    wrong = np.zeros(lengths.rows, np.bool_)
    for level in range(len(divided.splits) - 1):
        if (unlike := lengths.lengths(level) != divided.lengths(level)).any():
            wrong |= lengths.rows_holding(unlike, level)
            lengths, divided = lengths.without(wrong), divided.without(wrong)
    wrong |= lengths.rows_holding(_sums_differ(lengths, divided.lengths(-1) // group), level=-1)
    if wrong.any():
        unit = "items" if group == 1 else f"groups of {group}"
        needed = f"row lengths that add up to the {unit} of {dotted(feature)!r}"
        yield UnmetPrecondition(path, "INVALID_FEATURE_SHAPE", wrong, "lengths with the wrong sum", needed)


def _sums_differ(lengths: Lists, totals: Indices) -> Mask:
    # Capped just past the largest total, no lengths can wrap around to the right sum.
    capped = np.minimum(lengths.values().astype(np.uint64), np.uint64(totals.max(initial=0) + 1)).astype(np.int64)
    differ: Mask = np.diff(splits_of(capped)[lengths.splits[-1]]) != totals
    return differ
