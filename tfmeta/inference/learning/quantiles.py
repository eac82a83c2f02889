"""Where the quantiles and the sign of a quantity will lie."""

import math
import statistics
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfmeta.inference.learning.margins import Band, Margins
from tfmeta.inference.learning.series import Series

_LEAST_RANKS = 0.04  # A quantile may always move by this share of the values, and so cross a tie.
_HANDFUL = 8


class Scale(NamedTuple):
    """A function under which a feature's figures move about as far up as down, and its inverse."""

    forward: Callable[[float], float]
    back: Callable[[float], float]


def is_never_negative(series: Series, margins: Margins) -> bool:
    """Whether 0 is a bound by nature, and not just beyond the tail that was seen."""
    if series.pooled.low < 0 or series.pooled.negative_infinities:
        return False
    is_amount = series.count >= 100 and series.skew > 0.25 and series.at(0.05) < series.at(0.5) / 2
    is_far = series.pooled.low >= series.at(0.5) - series.at(0.05) and margins.band(series.each_at(0)).low > 0
    return is_amount or is_far or series.stops_at(0)


def moves_as_a_whole(series: Series) -> bool:
    """Whether partitions differ about as much as the values within one do, as with the weather or a price.

    All the rows of a partition are then little more than one observation.
    """
    within = float(np.median([part.at(0.84) - part.at(0.16) for part in series.parts.values()])) / 2
    sampling = 1.25 / math.sqrt(series.fewest)  # The standard error of a median, in standard deviations.
    medians = list(series.each_at(0.5).values())
    return statistics.stdev(medians) > within * (0.5 + 2 * sampling)


def quantile_band(series: Series, level: float, margins: Margins) -> Band:
    """Sampling moves a quantile by ranks, whatever the distribution. The partitions' differences move it by value."""
    if moves_as_a_whole(series):
        least, most = series.at(0.02), series.at(0.98)
        reach = 2 * (most - least) * margins.caution(len(series.parts))
        return Band(
            min(least - reach, *series.each_at(level).values()), max(most + reach, *series.each_at(level).values())
        )
    scale = _scale_of(series)

    def pooled(at: float) -> float:
        return scale.forward(series.at(at))

    sampled = margins.sampled(level, series.fewest)
    noise = Band(pooled(level) - pooled(sampled.low), pooled(sampled.high) - pooled(level))
    ranks = [math.sqrt(level * (1 - level) / part.count) for part in series.parts.values()]
    errors = [(pooled(level + rank) - pooled(level - rank)) / 2 for rank in ranks]
    width = pooled(0.9) - pooled(0.1) or pooled(1) - pooled(0)
    figures = {position: scale.forward(value) for position, value in series.each_at(level).items()}
    low, high = margins.band(figures, errors, noise, floor=0.15 * width)
    # Tails swell on a busy day, so an outer quantile is a fence against what is far out, on its outer side.
    reach = min(_LEAST_RANKS, level / 2, (1 - level) / 2) if level != 0.5 else _LEAST_RANKS
    below = scale.forward(min(series.each_at(level - (reach if level < 0.5 else _LEAST_RANKS)).values()))
    above = scale.forward(max(series.each_at(level + (reach if level > 0.5 else _LEAST_RANKS)).values()))
    low = min(low, below - (0.5 if level < 0.5 else 0.05) * width)
    high = max(high, above + (0.5 if level > 0.5 else 0.05) * width)
    if series.fewest < _HANDFUL:  # The median of so few values may be any value, even one beyond all that were seen.
        low, high = min(low, pooled(0) - width / 2), max(high, pooled(1) + width / 2)
    return Band(scale.back(low), scale.back(high))


def _scale_of(series: Series) -> Scale:
    """Logarithms for amounts, a like scale for other long tails, and otherwise the numbers themselves."""
    if series.pooled.low > 0 and series.skew > 0.15:
        return Scale(math.log, lambda scaled: math.exp(scaled) if scaled < 700 else math.inf)
    middle, inner = series.at(0.5), series.at(0.75) - series.at(0.25)
    outer = series.at(0.99) - series.at(0.01)
    if outer <= 5 * inner and abs(series.skew) < 0.3:
        return Scale(float, float)
    unit = inner or outer / 4 or (series.pooled.high - series.pooled.low) / 4 or 1.0

    def back(scaled: float) -> float:
        return middle + unit * math.sinh(scaled) if abs(scaled) < 700 else math.copysign(math.inf, scaled)

    return Scale(lambda value: math.asinh((value - middle) / unit), back)
