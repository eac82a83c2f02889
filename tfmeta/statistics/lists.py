"""What is measured of a feature's presence and of the lengths of its lists."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from tfmeta.columns import Column, Indices
from tfmeta.columns.buffers import splits_of
from tfmeta.statistics.numbers import Numbers

_NO_LENGTH = 2**63


@dataclass(frozen=True, slots=True)
class Lengths:
    """How many lists are there, the least and most items of one, and the items of all."""

    lists: int = 0
    shortest: int = _NO_LENGTH
    longest: int = 0
    items: int = 0

    @staticmethod
    def of(lengths: Indices) -> "Lengths":
        if not len(lengths):
            return Lengths()
        return Lengths(len(lengths), int(lengths.min()), int(lengths.max()), int(lengths.sum()))

    def merge(self, other: "Lengths") -> "Lengths":
        shortest, longest = min(self.shortest, other.shortest), max(self.longest, other.longest)
        return Lengths(self.lists + other.lists, shortest, longest, self.items + other.items)


@dataclass(frozen=True, slots=True)
class ListCounts:
    """The entries of a feature that are there. A flat value counts as a list of one.

    `levels` are outermost first. `sizes` are the entries' numbers of innermost values, and None while all are flat.
    """

    levels: tuple[Lengths, ...] = ()
    sizes: Numbers | None = None
    values: int = 0
    null_values: int = 0

    @staticmethod
    def of(column: Column) -> "ListCounts":
        values = column.value_count
        if not column.levels:
            return ListCounts((Lengths(values, 1, 1, values),), None, values)
        lengths = [column.lengths(index) for index in range(len(column.levels))]
        levels = tuple(
            Lengths.of(each if level.present is None else each[level.present])
            for each, level in zip(lengths, column.levels, strict=True)
        )
        sizes = lengths[0]
        if len(levels) > 1:
            splits = column.entry_splits
            sizes = np.diff(splits if column.valid is None else splits_of(column.valid)[splits])
        sizes = sizes if column.present is None else sizes[column.present]
        return ListCounts(levels, Numbers.of(sizes), values, len(column.values) - values)

    @property
    def present(self) -> int:
        return self.levels[0].lists if self.levels else 0

    @property
    def entry_sizes(self) -> Numbers:
        return Numbers.repeating(1, self.values) if self.sizes is None else self.sizes

    def merge(self, other: "ListCounts") -> "ListCounts":
        pairs = zip_longest(self.levels, other.levels, fillvalue=Lengths())
        sizes = None if self.sizes is None and other.sizes is None else self.entry_sizes.merge(other.entry_sizes)
        levels = tuple(mine.merge(theirs) for mine, theirs in pairs)
        return ListCounts(levels, sizes, self.values + other.values, self.null_values + other.null_values)
