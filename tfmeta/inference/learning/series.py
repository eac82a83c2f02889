"""The distribution of one quantity in each past partition, in a few kilobytes each."""

from dataclasses import dataclass, field

import numpy as np

from tfmeta.inference.learning.margins import Share, Shares, fewest
from tfmeta.lazy import lazy
from tfmeta.statistics.distances import Doubles
from tfmeta.statistics.histograms import Ranks
from tfmeta.statistics.numbers import Numbers

_STEPS = 400
_PILE = 30  # So many values on one number are no accident.


@dataclass(frozen=True, slots=True)
class Percentiles:
    """The finite numbers of one partition, as their quantiles at even steps from the least to the greatest."""

    count: int
    mean: float
    zeros: int
    points: Doubles

    @staticmethod
    def of(numbers: Numbers) -> "Percentiles":
        count = numbers.moments.count
        ranks = np.minimum(np.arange(_STEPS + 1) * count // _STEPS, count - 1) + numbers.negative_infinities
        points = np.array(Ranks(numbers).at(ranks.tolist()))
        points[0], points[-1] = numbers.low, numbers.high
        return Percentiles(count, numbers.moments.mean, numbers.zeros, points)

    def at(self, level: float) -> float:
        return float(self.points[round(min(max(level, 0), 1) * _STEPS)])

    def share_outside(self, low: float, high: float) -> float:
        """It errs upward by at most a step at each end, and is 0 only if no number lies outside."""
        return min(int(np.count_nonzero((self.points < low) | (self.points > high))) / _STEPS, 1)

    def gap_to(self, other: "Percentiles") -> float:
        """The Kolmogorov-Smirnov distance."""
        points = np.concatenate([self.points, other.points])
        gaps = self.points.searchsorted(points, "right") - other.points.searchsorted(points, "right")
        return float(np.abs(gaps).max()) / (_STEPS + 1)


@dataclass
class Series:
    """`parts` are by position, and lack the partitions without a finite number. `pooled` is of all together."""

    parts: dict[int, Percentiles] = field(default_factory=dict)
    pooled: Numbers = field(default_factory=Numbers)

    def add(self, position: int, numbers: Numbers) -> None:
        if numbers.moments.count:
            self.parts[position] = Percentiles.of(numbers)
        self.pooled = self.pooled.merge(numbers)

    @property
    def count(self) -> int:
        return self.pooled.moments.count

    @property
    def fewest(self) -> float:
        return fewest([part.count for part in self.parts.values()])

    @lazy
    def _ranks(self) -> Ranks:
        return Ranks(self.pooled)

    def at(self, level: float) -> float:
        """A quantile of all the finite numbers."""
        rank = min(max(int(level * self.count), 0), self.count - 1)
        return self._ranks.at([rank + self.pooled.negative_infinities])[0]

    def each_at(self, level: float) -> dict[int, float]:
        return {position: part.at(level) for position, part in self.parts.items()}

    def outside(self, low: float = -np.inf, high: float = np.inf) -> Shares:
        parts = self.parts.items()
        return {position: Share(part.share_outside(low, high) * part.count, part.count) for position, part in parts}

    @property
    def skew(self) -> float:
        """From -1 to 1: how much longer the upper tail is than the lower."""
        low, middle, high = map(self.at, (0.05, 0.5, 0.95))
        return (high + low - 2 * middle) / (high - low) if high > low else 0.0

    def is_last_integer(self, *, upper: bool) -> bool:
        """Whether the greatest or the least integer is so common that the next would have been seen, if it could be."""
        end = self.pooled.high if upper else self.pooled.low
        edges = [end - 2, end - 1, end] if upper else [end - 1, end, end + 1]
        inner, last = np.diff(self._ranks.up_to(edges)).tolist()[:: 1 if upper else -1]
        return bool(last * min(last / max(inner, 1), 1) >= _PILE)

    def stops_at(self, bound: float, *, upper: bool = False) -> bool:
        """Whether the numbers crowd against a bound that none passes. A tail that ends near it by chance thins out."""
        if self.count < 4 * _PILE or (self.pooled.high > bound if upper else self.pooled.low < bound):
            return False
        near, far = (self.at(1 - level if upper else level) for level in (_PILE / self.count, 4 * _PILE / self.count))
        return abs(far - bound) >= 2.2 * abs(near - bound)
