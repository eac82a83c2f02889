"""The sign, natural bounds and quantiles of a numeric feature."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tfmeta.columns import Kind, LogicalType
from tfmeta.inference.learning.clauses import Clause, Subject, rule, share_span, span
from tfmeta.inference.learning.margins import Band, Margins, Share, rounded, share_above, share_below
from tfmeta.inference.learning.series import Series
from tfmeta.proto import Feature
from tfmeta.statistics.logical import logical_type_of
from tfmeta.wording import percent

_LEAST_VALUES = 5  # In a small partition, for its quantiles to say anything.
_TAILS = ((1000, 0.01), (200, 0.05), (60, 0.1), (20, 0.25))  # The outer quantile that so many values can show.
_LEAST_RANKS = 0.04  # A quantile may always move by this share of the values, and so cross a tie.


class Scale(NamedTuple):
    """A function under which a feature's figures move about as far up as down, and its inverse."""

    forward: Callable[[float], float]
    back: Callable[[float], float]


def moves_by_nature(subject: Subject) -> bool:
    """Whether the numbers are ids, counters, or a part of the date, so that the past says nothing of their size."""
    series = subject.past.numbers
    if subject.is_named_as_id or all(part.at(0) == part.at(1) for part in series.parts.values()):
        return True
    medians = list(series.each_at(0.5).values())
    steps = [later - earlier for earlier, later in pairwise(medians)]
    width = float(np.median([part.at(0.75) - part.at(0.25) for part in series.parts.values()]))
    return (min(steps) > 0 or max(steps) < 0) and abs(medians[-1] - medians[0]) > width


def is_flag(subject: Subject) -> bool:
    pooled = subject.past.numbers.pooled
    is_boolean = logical_type_of(subject.stored) is LogicalType.BOOLEAN
    return is_boolean or (subject.stored.kind is Kind.INT and (pooled.low, pooled.high) == (0, 1))


def learn_numbers(subject: Subject) -> Iterator[Clause]:
    series = subject.past.numbers
    if logical_type_of(subject.stored) is not LogicalType.BOOLEAN:
        yield from _domain(subject)
    yield from _nans(subject)
    if moves_by_nature(subject) or series.fewest < _LEAST_VALUES:
        return
    if is_flag(subject):
        yield from _share_of_ones(subject)
        return
    tail = next((level for count, level in _TAILS if series.fewest >= count), None)
    for level in (0.5,) if tail is None else (tail, 0.5, 1 - tail):
        yield from _quantile(subject, level)


def is_never_negative(series: Series, margins: Margins) -> bool:
    """Whether 0 is a bound by nature, and not just beyond the tail that was seen."""
    if series.pooled.low < 0 or series.pooled.negative_infinities:
        return False
    if series.stops_at(0) or (series.count >= 100 and series.skew > 0.25 and series.at(0.05) < series.at(0.5) / 2):
        return True
    return margins.band(series.each_at(0)).low > 0 and series.pooled.low >= series.at(0.5) - series.at(0.05)


def _domain(subject: Subject) -> Iterator[Clause]:
    series, is_integer = subject.past.numbers, subject.stored.kind is Kind.INT
    pooled, moves = series.pooled, moves_by_nature(subject)
    bounds: dict[str, Any] = {}
    if is_never_negative(series, subject.margins) or (is_integer and pooled.low >= 0 and (moves or pooled.low <= 1)):
        bounds["min"] = 1 if is_integer and not moves and pooled.low == 1 and series.stops_at(1) else 0
    if not moves and not pooled.positive_infinities:
        # The greatest of some small integers is a bound if every partition reaches it, as with hours or stars.
        is_reached = is_integer and pooled.high <= 100 and set(series.each_at(1).values()) == {pooled.high}
        tops = [pooled.high] if is_reached else [top for top in (1, 100) if 0.9 * top < pooled.high <= top]
        if tops and series.stops_at(tops[0], upper=True) and (is_reached or not is_integer or tops[0] > 1):
            bounds["max"] = tops[0]
    evidence = f"values from {span([pooled.low, pooled.high])}" if pooled.low < pooled.high else "one value"
    if not is_integer and logical_type_of(subject.stored) is not LogicalType.DECIMAL:
        if not pooled.nans:
            bounds["disallow_nan"] = True
        if not pooled.negative_infinities + pooled.positive_infinities:
            bounds["disallow_inf"] = True
    if bounds:
        yield Clause(Feature(int_domain=bounds) if is_integer else Feature(float_domain=bounds), evidence)
    if "min" not in bounds and subject.sql and pooled.low >= 0 and subject.margins.band(series.each_at(0.05)).low > 0:
        least = subject.margins.least_passing(series.outside(low=0), 0.005)
        yield rule(f"{subject.path[0]}_not_negative", f"{subject.sql} >= 0", least, evidence)


def _nans(subject: Subject) -> Iterator[Clause]:
    """Some writers mark a missing number as NaN, which `presence` does not count."""
    if subject.sql and subject.past.numbers.pooled.nans:
        nans = subject.past.among_values(subject.past.nans)
        if least := subject.margins.least_passing(nans, 0.02):
            yield rule(f"{subject.path[0]}_is_a_number", f"NOT isnan({subject.sql})", least, f"{share_span(nans)} NaN")


def _share_of_ones(subject: Subject) -> Iterator[Clause]:
    parts = subject.past.numbers.parts
    ones = {position: Share(part.mean * part.count, part.count) for position, part in parts.items()}
    least, most = min(share.value for share in ones.values()), max(share.value for share in ones.values())
    low, high = subject.margins.share_band(ones)
    low = share_below(min(low, least - min(least / 2, 0.05) - 0.002))
    high = share_above(max(high, most + min((1 - most) / 2, 0.05, most) + 0.002))
    if low > 0 or high < 1:
        bounds = {"statistic": "MEAN", "min": low or None, "max": high if high < 1 else None}
        yield Clause(Feature(statistic_constraints=[bounds]), f"{share_span(ones)} true")


def _quantile(subject: Subject, level: float) -> Iterator[Clause]:
    series = subject.past.numbers
    if series.pooled.negative_infinities or series.pooled.positive_infinities:
        return
    low, high = quantile_band(series, level, subject.margins)
    if subject.stored.kind is Kind.INT:  # A count that has only been 1 or 2 may well be 3.
        low, high = min(low, series.at(level) - 1), max(high, series.at(level) + 1)
    step = (high - low) / 20
    bounds = {
        "min": rounded(low, min(step, abs(low) / 10) if low > 0 else step, up=False),
        "max": rounded(high, step, up=True),
    }
    if bounds["min"] <= 0 <= series.pooled.low and is_never_negative(series, subject.margins):
        del bounds["min"]
    if bounds := {end: value for end, value in bounds.items() if math.isfinite(value)}:
        noun = "median" if level == 0.5 else f"{percent(level)} quantile"
        limits = {"statistic": "QUANTILE", "quantile": level, **bounds}
        yield Clause(Feature(statistic_constraints=[limits]), f"{noun} {span(series.each_at(level).values())}")


def quantile_band(series: Series, level: float, margins: Margins) -> Band:
    """Sampling moves a quantile by ranks, whatever the distribution. The partitions' differences move it by value."""
    scale = _scale_of(series)

    def pooled(at: float) -> float:
        return scale.forward(series.at(at))

    sampled = margins.sampled(level, series.fewest)
    noise = Band(pooled(level) - pooled(sampled.low), pooled(sampled.high) - pooled(level))
    ranks = [math.sqrt(level * (1 - level) / part.count) for part in series.parts.values()]
    errors = [(pooled(level + rank) - pooled(level - rank)) / 2 for rank in ranks]
    width = pooled(0.9) - pooled(0.1) or pooled(1) - pooled(0)
    figures = {position: scale.forward(value) for position, value in series.each_at(level).items()}
    low, high = margins.band(figures, errors, noise, floor=0.1 * width)
    # Tails swell on a busy day, so an outer quantile is a fence against what is far out, on its outer side.
    reach = min(_LEAST_RANKS, level / 2, (1 - level) / 2) if level != 0.5 else _LEAST_RANKS
    below = scale.forward(min(series.each_at(level - (reach if level < 0.5 else _LEAST_RANKS)).values()))
    above = scale.forward(max(series.each_at(level + (reach if level > 0.5 else _LEAST_RANKS)).values()))
    low = min(low, below - (0.5 if level < 0.5 else 0.05) * width)
    high = max(high, above + (0.5 if level > 0.5 else 0.05) * width)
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
