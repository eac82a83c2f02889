"""The median and the two histograms of measured numbers, laid out as TFDV lays them out."""

import math
import struct
from bisect import bisect_right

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
        size = 2 + (len(finite.values) if finite else 0)
        self.values, weights = np.empty(size), np.empty(size, np.int64)
        self.values[0], self.values[-1], weights[0], weights[-1] = -math.inf, math.inf, below, above
        if finite:
            self.values[1:-1], weights[1:-1] = finite.values, finite.weights
        self._counts = weights.cumsum()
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
        numbers, buckets = self._numbers, []
        histogram.type, histogram.num_nan = Histogram.STANDARD, numbers.nans
        if counted := numbers.negative_infinities:
            buckets.append(_bucket(-math.inf, -math.inf, counted))
        if numbers.moments.count:
            edges = _even_edges(float(numbers.low), float(numbers.high))
            for low, high, count in zip(edges, edges[1:], self.up_to(edges[1:]).tolist(), strict=False):
                buckets.append(_bucket(low, high, count - counted))
                counted = count
        if numbers.positive_infinities:
            buckets.append(_bucket(math.inf, math.inf, numbers.positive_infinities))
        histogram.MergeFromString(b"".join(buckets))

    def write_quantiles(self, histogram: Histogram) -> None:
        """Deciles. Buckets that end on the same value share its count equally."""
        histogram.type, histogram.num_nan = Histogram.QUANTILES, self._numbers.nans
        if (ends := self._numbers.range) is None:
            return
        inner = self.at([self.total * step // BUCKETS for step in range(1, BUCKETS)])
        highs = [*inner, float(ends[1])]
        counts, before, buckets = self.up_to(highs).tolist(), 0, []
        for index, (low, high) in enumerate(zip([float(ends[0]), *inner], highs, strict=True)):
            buckets.append(_bucket(low, high, (counts[index] - before) / highs.count(high)))
            if index + 1 == bisect_right(highs, high):
                before = counts[index]
        histogram.MergeFromString(b"".join(buckets))


def _bucket(low: float, high: float, count: float) -> bytes:
    """One of a Histogram's `buckets`, serialized. Adding them as messages took a tenth of a wide table's time."""
    return struct.pack("<2s Bd Bd Bd", b"\x1a\x1b", 0x09, low, 0x11, high, 0x21, count)  # Each after its field's tag.


def _even_edges(low: float, high: float) -> list[float]:
    if low == high:
        return [low, high]
    width = (high - low) / BUCKETS
    if math.isfinite(width):
        inner = [min(low + width * step, high) for step in range(1, BUCKETS)]
    else:
        inner = [low / BUCKETS * (BUCKETS - step) + high / BUCKETS * step for step in range(1, BUCKETS)]
    return [low, *inner, high]
