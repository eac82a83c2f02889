"""Distances between the measured numbers of two data sets. They are plain functions of two `Numbers`."""

import math

import numpy as np

from tfmeta.findings import Shift
from tfmeta.statistics.distances import Distance, Doubles, Incomparable, Paired
from tfmeta.statistics.histograms import BUCKETS, Ranks
from tfmeta.statistics.numbers import Numbers
from tfmeta.wording import percent

_GAP_ERROR = 0.02  # The most by which a Kolmogorov-Smirnov distance may be off.
_NO_STATE = "compute them again, without --no-state"


def kolmogorov_smirnov(current: Numbers, control: Numbers, unit: str = "") -> Distance:
    """The largest gap between the cumulative distributions. `unit` follows each number in the texts."""
    if current.is_recovered or control.is_recovered:
        raise Incomparable(f"the statistics of one side have no state, or were merged from such; {_NO_STATE}")
    mine, theirs = _ranks(current, control)
    if current.quantiles.error / mine.total + control.quantiles.error / theirs.total > _GAP_ERROR:
        raise Incomparable("the quantiles of one side have been merged too often; merge its parts in one step")
    points = np.union1d(mine.values, theirs.values)
    below, control_below = (side.up_to(points).astype(np.float64) for side in (mine, theirs))
    # Over one denominator, so that 4/10 - 3/10 is 0.1 and meets that threshold.
    gaps = np.abs(below * theirs.total - control_below * mine.total) / (mine.total * theirs.total)
    at = int(gaps.argmax())
    label = f"at most {_spelled(points[at], current, control)}{unit}"
    shift = Shift(label, float(control_below[at]) / theirs.total, float(below[at]) / mine.total)
    found = f"{percent(shift.share)} of the values are {label}, against {percent(shift.control_share)}"
    return Distance(float(gaps[at]), (shift,) if gaps[at] else (), None, found + _medians(current, control, unit))


def population_stability(current: Numbers, control: Numbers, unit: str = "") -> Distance:
    """The population stability index over the control's deciles. A decile includes its upper edge."""
    mine, theirs = _ranks(current, control)
    edges = np.unique(_deciles(theirs))
    texts = [_spelled(edge, current, control) for edge in edges]
    labels = [f"at most {texts[0]}", *map("over {} to {}".format, texts, texts[1:]), f"over {texts[-1]}"]
    counts = (np.diff(side.up_to(edges), prepend=0, append=side.total).astype(np.float64) for side in (mine, theirs))
    pairs = Paired([label + unit for label in labels], *counts)
    note = None
    if current.is_recovered or control.is_recovered:
        note = f"this is an estimate, since it rests on the histograms of statistics that have no state; {_NO_STATE}"
    shifts = pairs.shifts()
    moves = [f"{percent(s.share)} of the values are {s.label}, against {percent(s.control_share)}" for s in shifts[:1]]
    found = "".join(move + _medians(current, control, unit) for move in moves)
    return Distance(pairs.population_stability(), shifts, note, found or None)


def mean_change(current: Numbers, control: Numbers, unit: str = "") -> Distance:
    """The difference between the means, over the control's."""
    if any(side.positive_infinities or side.negative_infinities for side in (current, control)):
        raise Incomparable("one side holds an infinity, so it has no finite mean")
    mine, theirs = current.moments, control.moments
    if not mine.count or not theirs.count:
        raise Incomparable("one side holds only NaN, so it has no mean")
    if math.isnan(mine.mean) or math.isnan(theirs.mean):
        raise Incomparable(f"the statistics of one side have no state, and no mean of categorical numbers; {_NO_STATE}")
    # Rounding leaves a trace where the numbers cancel, and dividing by that would raise an alarm at any change.
    if abs(theirs.mean) <= theirs.deviation * 1e-14:
        raise Incomparable("the mean of the control data is 0, so no change is a share of it")
    half_change = (mine.origin - theirs.origin) / 2 + (mine.offset / 2 - theirs.offset / 2)
    now, before = (_digits(side.mean, abs(half_change) * 2) for side in (mine, theirs))
    found = f"the mean is {now}{unit}, against {before}"
    return Distance(abs(half_change / theirs.mean) * 2, (), None, found)


def _ranks(current: Numbers, control: Numbers) -> tuple[Ranks, Ranks]:
    """Where only one side is float32 the other is rounded too, since 0.1 would otherwise be two numbers."""
    sides = current, control
    for side in sides:
        if side.range is None:
            raise Incomparable("one side holds only NaN")
        if side.moments.count and not side.quantiles.runs:
            raise Incomparable(f"the statistics of one side have no state, and list only some numbers; {_NO_STATE}")
    low, high = min(side.low for side in sides), max(side.high for side in sides)
    if isinstance(low, int) and 0 < high - low < 1024 * (math.ulp(max(-low, high)) // 2):
        raise Incomparable("the integers are too large, and too close together, for quantiles to tell them apart")
    narrow = any(run.values.dtype == np.float32 for side in sides for run in side.quantiles.runs)
    if narrow and max(-low, high) <= float(np.finfo(np.float32).max):
        return Ranks(current.in_float32()), Ranks(control.in_float32())
    return Ranks(current), Ranks(control)


def _deciles(ranks: Ranks) -> Doubles:
    """The nine inner edges, between the two nearest values as numpy.quantile has them."""
    edges = []
    for step in range(1, BUCKETS):
        rank, rest = divmod((ranks.total - 1) * step, BUCKETS)
        low, high = ranks.at([rank, rank + bool(rest)])
        edges.append(low + (high - low) * rest / BUCKETS if math.isfinite(high - low) else low)
    return np.array(edges)


def _medians(current: Numbers, control: Numbers, unit: str) -> str:
    now, before = (_spelled(Ranks(side).median, current, control) for side in (current, control))
    return "" if now == before else f"; the median is {now}{unit}, against {before}"


def _spelled(value: float, *sides: Numbers) -> str:
    """With enough digits to place the value among the numbers."""
    return _digits(value, min((side.moments.deviation for side in sides if side.moments.deviation), default=0))


def _digits(value: float, spread: float) -> str:
    """Four digits, or more where the value is large beside the differences that matter."""
    if not math.isfinite(value) or not value:
        return f"{value:g}"
    size = math.floor(math.log10(abs(value))) + 1
    needed = size - math.floor(math.log10(spread)) + 1 if 0 < spread < math.inf else 0
    return f"{value:,.{min(max(4, needed, size if size <= 17 else 0), 17)}g}"
