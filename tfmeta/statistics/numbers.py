"""What is measured of a feature's numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta._native.statistics import count_integers, mean_and_variance
from tfmeta.columns import Indices
from tfmeta.statistics.quantiles import Quantiles, SortedValues, joined


@dataclass(frozen=True, slots=True)
class Moments:
    """The mean is `origin + offset`: an integer origin keeps the spread of integers past 2**53."""

    count: int = 0
    origin: int = 0
    offset: float = 0.0
    deviation: float = 0.0  # Not the variance, which would overflow for numbers past 1e154.

    @staticmethod
    def of(ordered: NDArray[Any], origin: int = 0) -> "Moments":
        size = max(-float(ordered[0]), float(ordered[-1]))
        scale = 1.0 if size == 0 or 1e-100 < size < 1e100 else size
        mean, variance = mean_and_variance(ordered if scale == 1 else ordered / scale)
        return Moments(len(ordered), origin, mean * scale, math.sqrt(variance) * scale)

    @staticmethod
    def of_counted(offsets: Indices, counts: Indices, origin: int) -> "Moments":
        count = int(counts.sum())
        mean = int((offsets * counts).sum()) / count
        return Moments(count, origin, mean, math.sqrt((np.square(offsets - mean) * counts).sum() / count))

    @property
    def mean(self) -> float:
        return self.origin + self.offset

    def merge(self, other: "Moments") -> "Moments":
        if not self.count or not other.count:
            return self if self.count else other
        count = self.count + other.count
        mine, theirs = self.count / count, other.count / count
        half_gap = (other.origin - self.origin) / 2 + (other.offset / 2 - self.offset / 2)
        deviation = math.hypot(
            self.deviation * math.sqrt(mine),
            other.deviation * math.sqrt(theirs),
            half_gap * (2 * math.sqrt(mine * theirs)),
        )
        return Moments(count, self.origin, self.offset + half_gap * theirs + half_gap * theirs, deviation)


@dataclass(frozen=True, slots=True)
class Numbers:
    """`low`, `high`, `moments` and `quantiles` are of the finite numbers. Integer extremes stay integers.

    With `is_recovered`, some of the quantiles were made from the histograms of statistics that had no state.
    """

    low: float = math.inf
    high: float = -math.inf
    zeros: int = 0
    moments: Moments = Moments()
    quantiles: Quantiles = field(default_factory=Quantiles)
    nans: int = 0
    negative_infinities: int = 0
    positive_infinities: int = 0
    is_recovered: bool = False

    @staticmethod
    def of(values: NDArray[Any]) -> "Numbers":
        if not len(values):
            return Numbers()
        if values.dtype.kind == "f":
            return _of_floats(values)
        return _of_integers(values.view(np.uint8) if values.dtype == np.bool_ else values)

    @staticmethod
    def repeating(value: int, count: int) -> "Numbers":
        if not count:
            return Numbers()
        run = SortedValues(np.array([value], np.float64), np.array([count], np.int64), count)
        return Numbers(value, value, 0 if value else count, Moments(count, value), Quantiles((run,)))

    @staticmethod
    def of_counted(values: Sequence[float], counts: Indices) -> "Numbers":
        """Of a few distinct numbers, each of which occurs as often as its count says."""
        found, finite = Numbers(), []
        for value, count in zip(values, counts.tolist(), strict=True):
            if math.isfinite(value):
                moments = Moments(count, value) if isinstance(value, int) else Moments(count, 0, value)
                found = found.merge(Numbers(value, value, 0 if value else count, moments))
                finite.append(SortedValues(np.array([value], np.float64), np.array([count], np.int64), count))
            else:
                nans, below, above = (count * holds for holds in (math.isnan(value), value < 0, value > 0))
                found = found.merge(Numbers(nans=nans, negative_infinities=below, positive_infinities=above))
        return replace(found, quantiles=Quantiles((joined(finite),) if finite else ()))

    def as_floats(self) -> "Numbers":
        return replace(self, low=float(self.low), high=float(self.high))

    def in_float32(self) -> "Numbers":
        """With the quantiles rounded to float32."""
        runs = tuple(replace(run, values=run.values.astype(np.float32)) for run in self.quantiles.runs)
        return replace(self, quantiles=Quantiles(runs))

    @property
    def range(self) -> tuple[float, float] | None:
        """The least and the greatest number, infinities included."""
        ends = [self.low, self.high] if self.moments.count else []
        ends += [-math.inf] * bool(self.negative_infinities) + [math.inf] * bool(self.positive_infinities)
        return (min(ends), max(ends)) if ends else None

    def scaled(self, factor: int) -> "Numbers":
        """The measure of the same integers, each multiplied by a positive factor."""
        old = self.moments
        moments = Moments(old.count, old.origin * factor, old.offset * factor, old.deviation * factor)
        runs = tuple(replace(run, values=run.values * float(factor)) for run in self.quantiles.runs)
        return replace(self, low=self.low * factor, high=self.high * factor, moments=moments, quantiles=Quantiles(runs))

    def merge(self, other: "Numbers") -> "Numbers":
        return Numbers(
            min(self.low, other.low),
            max(self.high, other.high),
            self.zeros + other.zeros,
            self.moments.merge(other.moments),
            self.quantiles.merge(other.quantiles),
            self.nans + other.nans,
            self.negative_infinities + other.negative_infinities,
            self.positive_infinities + other.positive_infinities,
            self.is_recovered or other.is_recovered,
        )


def _of_floats(values: NDArray[Any]) -> Numbers:
    ordered = values.astype(np.float32 if values.itemsize < 4 else values.dtype)
    ordered.sort()  # NaN goes last.
    landmarks = np.array([-np.inf, 0, np.inf], ordered.dtype)
    _, negatives, stop = ordered.searchsorted(landmarks, "left").tolist()
    start, up_to_zero, numbers = ordered.searchsorted(landmarks, "right").tolist()
    special = len(ordered) - numbers, start, numbers - stop
    if start >= stop:
        return Numbers(math.inf, -math.inf, 0, Moments(), Quantiles(), *special)
    ordered[negatives:up_to_zero] = 0  # The order of 0.0 and -0.0 differs between processors.
    finite = ordered[start:stop]
    quantiles = _quantiles(SortedValues.of_sorted(finite))
    return Numbers(float(finite[0]), float(finite[-1]), up_to_zero - negatives, Moments.of(finite), quantiles, *special)


def _of_integers(values: NDArray[Any]) -> Numbers:
    """Counting beats sorting in a narrow range, and sorting 32 bits takes half the time of sorting 64."""
    low, high = int(values.min()), int(values.max())
    if low == high:
        return Numbers.repeating(low, len(values))
    if high - low < len(values) * 2 // 3:
        counts = count_integers(values, low, high - low + 1)
        seen = counts.nonzero()[0]
        run, zeros = SortedValues(seen, counts[seen], len(values)), int(counts[-low]) if low <= 0 <= high else 0
        return Numbers(low, high, zeros, Moments.of_counted(seen, run.weights, low), _quantiles(run.thinned(), low))
    zeros = len(values) - int(np.count_nonzero(values)) if low <= 0 <= high else 0
    narrow = high - low < 2**32
    origin, ordered = low * narrow, values.astype(np.uint32 if narrow else values.dtype)
    if origin:
        ordered -= np.uint32(origin % 2**32)  # Both sides have wrapped, and their difference is right.
    ordered.sort()
    return Numbers(low, high, zeros, Moments.of(ordered, origin), _quantiles(SortedValues.of_sorted(ordered), origin))


def _quantiles(run: SortedValues, origin: int = 0) -> Quantiles:
    values = run.values
    if origin:
        wide = np.int64 if origin < 0 else np.uint64
        values = values.astype(wide) + wide(origin)
    if values.dtype.kind != "f":
        values = values.astype(np.float64)
    return Quantiles((SortedValues(values, run.weights, run.count, run.error),))
