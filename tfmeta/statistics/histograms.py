"""The median and the two histograms of measured numbers, laid out as TFDV lays them out."""

import math
from bisect import bisect_right
from collections import Counter

import numpy as np
from numpy.typing import ArrayLike

from tfmeta.columns import Indices
from tfmeta.proto import Histogram
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.quantiles import joined

BUCKETS = 10


class Ranks:
    """The numbers other than NaN, in order. A bucket holds what is above its low edge, up to its high edge."""

    def __init__(self, numbers: Numbers) -> None:
        self._numbers = numbers
        below, above = numbers.negative_infinities, numbers.positive_infinities
        runs = numbers.quantiles.runs
        finite = joined(runs) if runs else None
        self.values = np.concatenate([[-math.inf], finite.values if finite else [], [math.inf]])
        self._counts = np.concatenate([[below], finite.weights if finite else [], [above]]).astype(np.int64).cumsum()
        self.total = int(self._counts[-1])

    @property
    def median(self) -> float:
        return self.at([self.total // 2])[0] if self.total else 0.0

    def at(self, ranks: list[int]) -> list[float]:
        values: list[float] = self.values[self._counts.searchsorted(ranks, "right")].tolist()
        return values

    def up_to(self, bounds: ArrayLike) -> Indices:
        """How many of the numbers are at most each bound."""
        return self._counts[self.values.searchsorted(bounds, "right") - 1]

    def write_standard(self, histogram: Histogram) -> None:
        """Equal widths over the finite numbers, and a bucket of no width for each infinity."""
        numbers, add = self._numbers, histogram.buckets.add
        histogram.type, histogram.num_nan = Histogram.STANDARD, numbers.nans
        if counted := numbers.negative_infinities:
            add(low_value=-math.inf, high_value=-math.inf, sample_count=counted)
        if numbers.moments.count:
            edges = _even_edges(float(numbers.low), float(numbers.high))
            for low, high, count in zip(edges, edges[1:], self.up_to(edges[1:]).tolist(), strict=False):
                bucket = add()  # Setting the fields takes half the time of passing them.
                bucket.low_value, bucket.high_value, bucket.sample_count = low, high, count - counted
                counted = count
        if numbers.positive_infinities:
            add(low_value=math.inf, high_value=math.inf, sample_count=numbers.positive_infinities)

    def write_quantiles(self, histogram: Histogram) -> None:
        """Deciles. Buckets that end on the same value share its count equally."""
        histogram.type, histogram.num_nan = Histogram.QUANTILES, self._numbers.nans
        if (ends := self._numbers.range) is None:
            return
        inner = self.at([self.total * step // BUCKETS for step in range(1, BUCKETS)])
        highs = [*inner, float(ends[1])]
        counts, sharers, before, add = self.up_to(highs).tolist(), Counter(highs), 0, histogram.buckets.add
        for index, (low, high) in enumerate(zip([float(ends[0]), *inner], highs, strict=True)):
            bucket = add()
            bucket.low_value, bucket.high_value = low, high
            bucket.sample_count = (counts[index] - before) / sharers[high]
            if index + 1 == bisect_right(highs, high):
                before = counts[index]


def _even_edges(low: float, high: float) -> list[float]:
    if low == high:
        return [low, high]
    width = (high - low) / BUCKETS
    if math.isfinite(width):
        inner = [min(low + width * step, high) for step in range(1, BUCKETS)]
    else:
        inner = [low / BUCKETS * (BUCKETS - step) + high / BUCKETS * step for step in range(1, BUCKETS)]
    return [low, *inner, high]
