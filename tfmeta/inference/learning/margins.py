"""How far a figure may move in the partitions to come, judged by how it moved in the past ones.

A figure moves for three reasons, and each has its own margin: sampling, which is known from the number of rows;
the partitions' own differences, which are estimated; and a trend or a wander, which goes on for HORIZON partitions.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tfmeta.statistics.distances import Doubles

FALSE_ALARMS = 0.005  # The chance, shared by all constraints, that noise alone fails a good partition.
HORIZON = 30

_TREND_SIGNIFICANCE = 2.5  # In standard errors of the slope.
_WANDERING = 1.2  # The mean squared step over the variance. It is 2 for independent figures, and less for a walk.


class Band(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Share:
    """`count` out of `total`, in one partition."""

    count: float
    total: float

    @property
    def value(self) -> float:
        return self.count / self.total


Shares = Mapping[int, Share]  # By the partition's position.


class _Fit(NamedTuple):
    """A level, and maybe a trend and a weekend, fitted to figures."""

    fitted: Doubles
    variance: float
    freedom: int
    slope: float


class Margins:
    """Bands for the figures of one table. With `are_days`, positions are the ordinals of dates."""

    def __init__(self, constraints: int, are_days: bool) -> None:
        self.risk = FALSE_ALARMS / constraints
        self.deviations = -NormalDist().inv_cdf(self.risk)
        self._are_days = are_days

    def band(
        self, figures: Mapping[int, float], errors: ArrayLike = 0.0, noise: Band | None = None, floor: float = 0.0
    ) -> Band:
        """Where the figure will lie. The band reaches at least `floor` beyond every figure seen.

        `errors` are the standard errors of sampling in the past figures. `noise` is how far sampling may take a
        future one down and up.
        """
        positions, values = np.array(list(figures), np.float64), np.array(list(figures.values()), np.float64)
        if (size := float(np.abs(values).max())) > 1e100:  # Their squares would overflow.
            shrunk = {position: value / size for position, value in figures.items()}
            noise = noise and Band(noise.low / size, noise.high / size)
            return Band(*(end * size for end in self.band(shrunk, np.divide(errors, size), noise, floor / size)))
        sampling = float(np.mean(np.square(errors)))
        fit = self._fit(positions, values)
        spread = self.student(fit.freedom) * math.sqrt(max(fit.variance - sampling, 0) * (1 + 1 / len(values)))
        steps = float(np.mean(np.square(np.diff(values)))) if len(values) > 1 else 0.0
        if fit.variance > 3 * sampling and steps < _WANDERING * values.var(ddof=1):
            spread = max(spread, 2.5 * math.sqrt(min(steps, 2 * fit.variance) * HORIZON))
        down, up = (math.hypot(spread, side) for side in noise or (0, 0))
        ahead = fit.slope * HORIZON * float(np.median(np.diff(positions))) if fit.slope else 0.0
        low = min(fit.fitted.min() - down, values.min() - max(floor, down / 4))
        high = max(fit.fitted.max() + up, values.max() + max(floor, up / 4))
        return Band(float(low + min(ahead, 0)), float(high + max(ahead, 0)))

    def share_band(self, shares: Shares) -> Band:
        """The band of a share. It is found on the scale of angles, where sampling noise is the same at any share."""
        totals = np.array([share.total for share in shares.values()])
        mean = (sum(share.count for share in shares.values()) + 0.5) / (totals.sum() + 1)
        sampled = self.sampled(mean, fewest(totals.tolist()) / (1 + 1 / len(totals)))
        noise = Band(_angle(mean) - _angle(sampled.low), _angle(sampled.high) - _angle(mean))
        angles = {position: _angle(share.value) for position, share in shares.items()}
        low, high = self.band(angles, 0.5 / np.sqrt(totals), noise)
        return Band(math.sin(max(low, 0)) ** 2, math.sin(min(high, math.pi / 2)) ** 2)

    def sampled(self, share: float, rows: float) -> Band:
        """The shares that a sample of so many rows may show, by Chernoff's bound, which holds at few rows too."""
        limit = self.deviations**2 / 2 / rows

        def furthest(end: float) -> float:
            near, far = share, end
            if _divergence(end, share) <= limit:
                return end
            for _ in range(24):
                middle = (near + far) / 2
                near, far = (middle, far) if _divergence(middle, share) <= limit else (near, middle)
            return far

        return Band(furthest(0.0), furthest(1.0))

    def least_passing(self, exceptions: Shares, floor: float = 0.002) -> float:
        """The `min_fraction` of a demand that had these exceptions.

        Exceptions come in bursts, so the worst share may double. Where bursts were seen, it may grow fourfold.
        """
        worst = max(share.value for share in exceptions.values())
        if not worst:
            rows = fewest([share.total for share in exceptions.values()])
            return share_below(1 - max((1.05 if rows < 250 else 2.5) / rows, floor))
        burst = min(4 * worst, worst + 0.07) if _has_bursts(exceptions) else min(2 * worst, worst + 0.05)
        burst = min(burst, (1 + worst) / 2)
        return share_below(1 - max(self.share_band(exceptions).high, burst + floor * (1 - burst)))

    def student(self, freedom: int) -> float:
        """Student's quantile for the risk, by a closed approximation. Two degrees are lent for short histories."""
        freedom += 2
        return math.sqrt(freedom * math.expm1(self.deviations**2 * (freedom - 1.5) / (freedom - 1) ** 2))

    def caution(self, partitions: int) -> float:
        """How much further than after two weeks the worst case seen may be from the worst to come."""
        return max(self.student(partitions - 1) / self.student(13), 1)

    def _fit(self, positions: Doubles, values: Doubles) -> _Fit:
        count, mean = len(values), values.mean()
        level = _Fit(np.full(count, mean), float(values.var(ddof=1)) if count > 1 else 0.0, max(count - 1, 1), 0.0)
        if count < 5 or not level.variance:
            return level
        time, weekdays = positions - positions.mean(), positions % 7  # Sunday's ordinal is a multiple of 7.
        seasons: list[list[Doubles]] = [[]]
        if self._are_days and count >= 10 and all(np.count_nonzero(weekdays == day) >= 2 for day in (6, 0)):
            seasons.append([(weekdays == day).astype(np.float64) for day in (6, 0)])
        fits = [level]
        for season in seasons:
            if season:
                fits.append(_least_squares(season, values, has_trend=False))
            if (trending := _least_squares([*season, time], values, has_trend=True)).slope:
                fits.append(trending)
        # Each term must earn its place, or the best of several fits would flatter it.
        return min(fits, key=lambda fit: fit.variance * 1.4 ** (count - fit.freedom))


def _least_squares(terms: Sequence[Doubles], values: Doubles, *, has_trend: bool) -> _Fit:
    """The trend is the last term. Its slope is 0 unless it stands out from the noise."""
    design = np.column_stack([np.ones(len(values)), *terms])
    inverse = np.linalg.pinv(design.T @ design, hermitian=True)
    weights = inverse @ design.T @ (values - values[0])
    fitted, freedom = design @ weights + values[0], len(values) - design.shape[1]
    variance = float(np.square(values - fitted).sum()) / freedom
    is_clear = has_trend and abs(weights[-1]) > _TREND_SIGNIFICANCE * math.sqrt(variance * inverse[-1, -1])
    return _Fit(fitted, variance, freedom, float(weights[-1]) if is_clear else 0.0)


def _has_bursts(shares: Shares) -> bool:
    """Whether the shares vary at least twice as much as sampling makes them."""
    mean = sum(share.count for share in shares.values()) / sum(share.total for share in shares.values())
    squares = sum((share.value - mean) ** 2 * share.total for share in shares.values())
    return squares > 2 * mean * (1 - mean) * (len(shares) - 1)


def _angle(share: float) -> float:
    return math.asin(math.sqrt(min(max(share, 0), 1)))


def _divergence(found: float, expected: float) -> float:
    pairs = (found, expected), (1 - found, 1 - expected)
    return sum(mine * math.log(mine / max(theirs, 1e-300)) for mine, theirs in pairs if mine > 0)


def fewest(totals: Sequence[float]) -> float:
    """The size of a small partition to come. Among ten or more, one that is tiny does not set it."""
    return max(0.75 * sorted(totals)[len(totals) >= 10], 1)


def rounded(value: float, step: float, *, up: bool) -> float:
    """The value rounded up or down, to the power of ten that is at most `step`."""
    if not (math.isfinite(value) and 0 < step < math.inf):
        return value
    digits = -math.floor(math.log10(step))
    nearest = round(value, digits)
    if nearest < value if up else nearest > value:
        nearest = round(nearest + (1 if up else -1) * 10.0**-digits, digits)
    return nearest + 0.0  # Never -0.0.


def share_below(share: float) -> float:
    """A share rounded down, to two digits of its distance from 0 or 1."""
    return rounded(share, min(share, 1 - share) / 10, up=False) if share > 0 else 0.0


def share_above(share: float) -> float:
    return rounded(share, min(share, 1 - share) / 10, up=True) if share < 1 else 1.0
