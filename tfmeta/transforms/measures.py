"""What fitting gathers from batches. Each measure merges, and leaves out nulls and refused values."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from tfmeta._native.statistics import count_integers, mean_and_variance
from tfmeta._native.words import WordTable
from tfmeta.statistics.quantiles import Quantiles, SortedValues, joined
from tfmeta.tensors.arrays import Array
from tfmeta.transforms.values import FLOAT64, Values


class Measure(Protocol):
    @property
    def count(self) -> int:
        """How many values it has seen."""

    def merge(self, later: Self) -> Self:
        """May change and return either."""


def _finite(values: Values) -> Array:
    usable = values.usable()
    if values.items.dtype == FLOAT64:
        finite = np.isfinite(values.items)
        usable = finite if usable is None else finite & usable
    return values.doubles() if usable is None or usable.all() else values.items[usable].astype(FLOAT64, copy=False)


@dataclass(frozen=True, slots=True)
class Spread:
    """The mean of some numbers, and the sum of their squared distances from it."""

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0

    @staticmethod
    def of(values: Values) -> "Spread":
        if not len(numbers := _finite(values)):
            return Spread()
        mean, variance = mean_and_variance(numbers)
        return Spread(len(numbers), mean, variance * len(numbers))

    def merge(self, later: "Spread") -> "Spread":
        if not (self.count and later.count):
            return self if self.count else later
        count, gap = self.count + later.count, later.mean - self.mean
        between = gap * gap * (self.count * later.count / count)
        return Spread(count, self.mean + gap * (later.count / count), self.squares + later.squares + between)


@dataclass(frozen=True, slots=True)
class Span:
    """The least and the greatest of some numbers."""

    count: int = 0
    least: float = np.inf
    greatest: float = -np.inf

    @staticmethod
    def of(values: Values) -> "Span":
        numbers = _finite(values)
        return Span(len(numbers), float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf)))

    def merge(self, later: "Span") -> "Span":
        return Span(self.count + later.count, min(self.least, later.least), max(self.greatest, later.greatest))


@dataclass(frozen=True, slots=True)
class Ranks:
    """Any rank of some numbers to within 1% of their count, and the two `lowest` distinct ones exactly."""

    count: int
    quantiles: Quantiles
    lowest: tuple[float, ...]

    @staticmethod
    def of(values: Values) -> "Ranks":
        if not len(ordered := np.sort(_finite(values))):
            return Ranks(0, Quantiles(), ())
        above = int(ordered.searchsorted(ordered[0], "right"))
        lowest = (float(ordered[0]), *ordered[above : above + 1].tolist())
        return Ranks(len(ordered), Quantiles((SortedValues.of_sorted(ordered),)), lowest)

    def merge(self, later: "Ranks") -> "Ranks":
        lowest = tuple(sorted({*self.lowest, *later.lowest})[:2])
        return Ranks(self.count + later.count, self.quantiles.merge(later.quantiles), lowest)

    def at(self, ranks: list[int]) -> list[float]:
        """The numbers at these ranks, which count from 0."""
        run = joined(self.quantiles.runs)
        numbers: list[float] = run.values[np.searchsorted(np.cumsum(run.weights), ranks, "right")].tolist()
        return numbers


@dataclass(slots=True)
class WordCounts:
    """How often each string or integer was seen, exactly."""

    count: int
    table: WordTable

    @staticmethod
    def of(values: Values) -> "WordCounts":
        usable = values.usable()
        items = values.items if usable is None else values.items[usable]
        if not len(items):
            return WordCounts(0, WordTable())
        if values.are_the_words:
            return WordCounts(len(items), WordTable(values.words, None if usable is None else usable.astype(np.int64)))
        if values.words is not None:
            return WordCounts(len(items), WordTable(values.words, count_integers(items, 0, len(values.words))))
        least, greatest = int(items.min()), int(items.max())
        if (size := greatest - least + 1) > 4 * len(items):
            return WordCounts(len(items), WordTable(items))
        counts = count_integers(items, least, size)  # Spelling each distinct integer once is far quicker.
        seen = np.flatnonzero(counts)
        return WordCounts(len(items), WordTable(seen.astype(items.dtype) + least, counts[seen]))

    def merge(self, later: "WordCounts") -> "WordCounts":
        larger, smaller = (self, later) if len(self.table) >= len(later.table) else (later, self)
        larger.table.add(*smaller.table.contents())
        larger.count += smaller.count
        return larger
