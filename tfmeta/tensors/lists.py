"""One feature of one batch as every converter sees it: rows of nested lists over flat values."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfmeta.columns import Column, Columns, Indices, Kind, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.decimals import as_integers
from tfmeta.columns.strings import as_binary
from tfmeta.paths import FeaturePath
from tfmeta.tensors.arrays import Array


@dataclass(frozen=True, slots=True)
class Lists:
    """`splits` has one array a level, outermost first, and `present` says which lists of each level are not null.

    A flat value is a list of one, and a null list is empty. The values are the `kept` slots of `column`.
    A mask that is None is true everywhere. Without a column, every value is null.
    """

    splits: tuple[Indices, ...]
    present: tuple[Mask | None, ...]
    column: Column | None = None
    kept: Mask | None = None

    @property
    def rows(self) -> int:
        return len(self.splits[0]) - 1

    def lengths(self, level: int) -> Indices:
        return self.splits[level][1:] - self.splits[level][:-1]

    def row_bounds(self) -> Indices:
        """Row `i` holds the values `bounds[i]:bounds[i + 1]`."""
        bounds = self.splits[0]
        for splits in self.splits[1:]:
            bounds = splits[bounds]
        return bounds

    def rows_of(self, items: Indices, level: int | None = None) -> Indices:
        """The rows that hold these values, or these lists of a level."""
        for splits in reversed(self.splits[:level]):
            items = np.searchsorted(splits, items, "right") - 1
        return items

    def rows_holding(self, marked: Mask, level: int | None = None) -> Mask:
        """Which rows hold a marked value, or a marked list of a level."""
        rows = np.zeros(self.rows, np.bool_)
        rows[self.rows_of(np.flatnonzero(marked), level)] = True
        return rows

    def null_values(self) -> Mask | None:
        """Which values are null, or None if none is."""
        if self.column is None:
            nulls = np.ones(self.splits[-1][-1], np.bool_)
        elif self.column.valid is None:
            return None
        else:
            nulls = ~self._kept(self.column.valid)
        return nulls if nulls.any() else None

    def as_integers(self) -> tuple["Lists", Mask]:
        """Whole decimals as int64, and the rows that hold one which is too large for that."""
        assert self.column is not None
        integers, too_large = as_integers(self.column.exact_values)
        column = self.column.with_values(to_arrow(to_numpy(integers), self.column.valid))
        return replace(self, column=column), self.rows_holding(self._kept(too_large))

    def without(self, rows: Mask) -> "Lists":
        """The same number of rows, with these emptied, so that the rest line up with another feature's."""
        kept, splits, present = ~rows, [splits_of(self.lengths(0) * ~rows)], [self.present[0]]
        for level in range(1, len(self.splits)):
            kept, known = np.repeat(kept, self.lengths(level - 1)), self.present[level]
            splits.append(splits_of(self.lengths(level)[kept]))
            present.append(None if known is None else known[kept])
        kept = np.repeat(kept, self.lengths(-1))
        if self.kept is not None:
            kept, within = self.kept.copy(), kept
            kept[self.kept] = within
        return replace(self, splits=tuple(splits), present=tuple(present), kept=kept)

    def values(self, dtype: np.dtype[Any] | None = None) -> Array:
        """The values, none of them null, in Arrow's own memory where nothing has to change."""
        if self.column is None:
            return np.empty(0, dtype or np.int64)
        values = _strings(self.column) if self.column.kind is Kind.BYTES else self.column.numbers
        # Unpacked booleans are writable, and stay with the column, which another tensor may read too.
        return self._kept(values).astype(dtype or values.dtype, copy=values.dtype == np.bool_)

    def _kept(self, slots: Array) -> Array:
        return slots if self.kept is None else slots[self.kept]


def _strings(column: Column) -> Array:
    words, codes = column.words, column.codes
    if codes is not None and len(codes) < len(words):  # A small slice need not pay for a whole dictionary.
        words, codes = words.take(to_arrow(codes)), None
    objects = np.fromiter(as_binary(words).to_pylist(), object, len(words))
    return objects if codes is None else objects.take(codes)


def columns_along(columns: Columns, path: FeaturePath) -> list[Column]:
    """The column of each step of the path, for as long as there is one."""
    found: list[Column] = []
    for step in path:
        if (column := (found[-1].children if found else columns).get(step)) is None:
            break
        found.append(column)
    return found


def lists_at(columns: Columns, path: FeaturePath, depth: int) -> Lists:
    """The feature at a path. One that is absent or null-typed is deepened to `depth` levels, with null lists."""
    along = columns_along(columns, path)
    levels = [level for column in along for level in column.levels]
    lists = Lists(tuple(level.splits for level in levels), tuple(level.present for level in levels))
    if len(along) < len(path) or along[-1].kind is Kind.NULL:
        return _deepened(lists, len(along[-1].values) if along else columns.rows, depth)
    leaf = along[-1]
    if levels:
        return replace(lists, column=leaf)
    return Lists(
        (np.arange(leaf.size + 1) if leaf.valid is None else splits_of(leaf.valid),), (leaf.valid,), leaf, leaf.valid
    )


def null_lists(rows: int, depth: int) -> Lists:
    return _deepened(Lists((), ()), rows, depth)


def _deepened(lists: Lists, items: int, depth: int) -> Lists:
    while len(lists.splits) < depth:
        lists = Lists((*lists.splits, np.zeros(items + 1, np.int64)), (*lists.present, np.zeros(items, np.bool_)))
        items = 0
    return lists


def rows_with(columns: Columns, path: FeaturePath, *, unless_empty: bool) -> Mask:
    """The rows in which the feature is not null, nor whatever stands where one of its structs should."""
    along = columns_along(columns, path)
    if not along:
        return np.zeros(columns.rows, np.bool_)
    last = along[-1] if len(along) == len(path) and along[-1].kind is not Kind.NULL else along[0]
    rows = last.rows_holding(last.present_mask(), level=0)
    if unless_empty and (outermost := next((column.levels[0] for column in along if column.levels), None)):
        rows = rows & (outermost.lengths > 0)
    return rows
