"""Columns side by side, as the parts of a sparse or weighted feature must be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfmeta.columns.buffers import Indices, Mask, sums_between
from tfmeta.columns.column import Column, Columns
from tfmeta.paths import FeaturePath


class Aligned(NamedTuple):
    """For each path, where its column is `present` and its `lengths`; an absent column is null throughout.

    Siblings are compared entry by entry, as those of `anchor`. Other columns have only their rows in common.
    `judged` marks the places where some column is present, and all could be read.
    """

    present: Sequence[Mask]
    lengths: Sequence[Indices]
    judged: Mask
    anchor: Column | None

    def rows_holding(self, marked: Mask) -> Mask:
        return marked if self.anchor is None else self.anchor.rows_holding(marked, 0)


def aligned(columns: Columns, paths: Sequence[FeaturePath]) -> Aligned | None:
    """None if the batch has none of the columns."""
    found = [columns.find(path) for path in paths]
    if not (there := [column for column in found if column is not None]):
        return None
    anchor = there[0] if all(column.parent is there[0].parent for column in there) else None
    size = columns.rows if anchor is None else anchor.size
    absent = np.zeros(size, np.bool_), np.zeros(size, np.int64), np.zeros(size, np.bool_)
    measured = (absent if column is None else _measure(column, anchor is not None) for column in found)
    present, lengths, unreadable = zip(*measured, strict=True)
    return Aligned(present, lengths, np.any(present, axis=0) & ~np.any(unreadable, axis=0), anchor)


def _measure(column: Column, by_entry: bool) -> tuple[Mask, Indices, Mask]:
    """For each entry or row: whether the column is there, how long it is, and whether it could not be read."""
    present, lengths = column.present_mask(), column.lengths()
    unreadable = np.zeros(column.size, np.bool_) if column.unreadable is None else column.unreadable
    if by_entry:
        return present, lengths, unreadable
    row_lengths = sums_between(lengths, column.row_splits(0))
    return column.rows_holding(present, 0), row_lengths, column.rows_holding(unreadable, 0)
