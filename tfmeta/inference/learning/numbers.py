"""The sign, natural bounds and quantiles of a numeric feature."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tfmeta.columns import Kind, LogicalType
from tfmeta.inference.learning.clauses import Clause, Subject, rule, share_span, span
from tfmeta.inference.learning.margins import Band, Share, rounded, share_above, share_below
from tfmeta.inference.learning.quantiles import is_never_negative, moves_as_a_whole, quantile_band
from tfmeta.proto import Feature
from tfmeta.statistics.logical import logical_type_of
from tfmeta.wording import percent

_LEAST_VALUES = 2  # In a small partition, for its quantiles to say anything.
_CALMEST = 12  # How many times less than in the calmest partition seen the values may vary.
_TAILS = ((1000, 0.01), (200, 0.05), (60, 0.1), (20, 0.25))  # The outer quantile that so many values can show.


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
    series, moves = subject.past.numbers, moves_by_nature(subject)
    natural = Band(_natural_min(subject, moves), math.inf if moves else _natural_max(subject))
    if logical_type_of(subject.stored) is not LogicalType.BOOLEAN:
        yield from _domain(subject, natural)
    yield from _nans(subject)
    if moves or series.fewest < _LEAST_VALUES:
        return
    if is_flag(subject):
        yield from _share_of_ones(subject)
        return
    tail = next((level for count, level in _TAILS if series.fewest >= count), None)
    for level in (0.5,) if tail is None or moves_as_a_whole(series) else (tail, 0.5, 1 - tail):
        yield from _quantile(subject, level, natural)
    if tail is not None and moves_as_a_whole(series):
        yield from _spread(subject)
    yield from _zeros(subject)


def _natural_min(subject: Subject, moves: bool) -> float:
    series, least = subject.past.numbers, subject.past.numbers.pooled.low
    if subject.stored.kind is Kind.INT and least >= 0:
        if least == 1 and not moves and series.is_last_integer(upper=False):
            return 1
        if moves or least <= 1 or subject.margins.band(series.each_at(0)).low > 0:
            return 0
    return 0 if is_never_negative(series, subject.margins) else -math.inf


def _natural_max(subject: Subject) -> float:
    """That of a share or a percentage, or the last of some small integers such as hours or stars."""
    series, most = subject.past.numbers, subject.past.numbers.pooled.high
    if subject.stored.kind is Kind.INT:
        is_steady = most <= 100 and set(series.each_at(1).values()) == {most}
        return most if is_steady and series.is_last_integer(upper=True) else math.inf
    tops = (top for top in (1, 100) if 0.9 * top < most and not series.pooled.positive_infinities)
    return next((top for top in tops if series.stops_at(top, upper=True)), math.inf)


def _domain(subject: Subject, natural: Band) -> Iterator[Clause]:
    series, is_integer = subject.past.numbers, subject.stored.kind is Kind.INT
    pooled = series.pooled
    bounds: dict[str, Any] = {end: at for end, at in zip(("min", "max"), natural, strict=True) if math.isfinite(at)}
    evidence = f"values from {span([pooled.low, pooled.high])}" if pooled.low < pooled.high else "one value"
    if not is_integer and logical_type_of(subject.stored) is not LogicalType.DECIMAL:
        if not pooled.nans:
            bounds["disallow_nan"] = True
        if not pooled.negative_infinities + pooled.positive_infinities:
            bounds["disallow_inf"] = True
    if bounds:
        yield Clause(Feature(int_domain=bounds) if is_integer else Feature(float_domain=bounds), evidence)
    if "min" in bounds or not subject.sql or pooled.low < 0 or pooled.negative_infinities:
        return
    if subject.margins.band(series.each_at(0.05)).low > 0:  # Its tail may cross 0, but not much of it.
        least = subject.margins.least_passing(series.outside(low=0), 0.005)
        yield rule(f"{subject.path[0]}_not_negative", f"{subject.sql} >= 0", least, evidence)


def _zeros(subject: Subject) -> Iterator[Clause]:
    """0 is the usual default. Amid the other values, a flood of it hardly moves a quantile."""
    series = subject.past.numbers
    if subject.sql and series.at(0.01) < 0 < series.at(0.99) and not moves_as_a_whole(series):
        zeros = {position: Share(part.zeros, part.count) for position, part in series.parts.items()}
        if (least := subject.margins.least_passing(zeros, 0.05)) > 0.5:
            yield rule(f"{subject.path[0]}_not_zeroed", f"{subject.sql} <> 0", least, f"{share_span(zeros)} zeros")


def _spread(subject: Subject) -> Iterator[Clause]:
    """Where the median may go almost anywhere, a default or a smaller unit still shows: the values stop varying."""
    series = subject.past.numbers
    if any(not part.at(0.25) < part.at(0.5) < part.at(0.75) for part in series.parts.values()):
        return  # With so many ties, a good partition may have only one value.
    middles = [part.at(0.75) - part.at(0.25) for part in series.parts.values()]
    least = min(middles) / _CALMEST / subject.margins.caution(len(middles))
    if subject.stored.kind is Kind.FLOAT or min(middles) >= _CALMEST:  # Small integers may all fall together.
        limits = {"statistic": "STD_DEV", "min": rounded(least, least / 10, up=False)}
        yield Clause(Feature(statistic_constraints=[limits]), f"quartiles {span(middles)} apart")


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


def _quantile(subject: Subject, level: float, natural: Band) -> Iterator[Clause]:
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
    if bounds := {end: value for end, value in bounds.items() if natural.low < value < natural.high}:
        noun = "median" if level == 0.5 else f"{percent(level)} quantile"
        limits = {"statistic": "QUANTILE", "quantile": level, **bounds}
        yield Clause(Feature(statistic_constraints=[limits]), f"{noun} {span(series.each_at(level).values())}")
