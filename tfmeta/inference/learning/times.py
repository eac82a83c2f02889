"""How times lie to the partition's date, and to each other."""

import math
from collections.abc import Collection, Iterator

from tfmeta.inference.learning.clauses import Clause, figure, quoted, rule, share_span
from tfmeta.inference.learning.history import History
from tfmeta.inference.learning.margins import Margins, share_below
from tfmeta.inference.learning.measuring import HOUR, SINCE_MIDNIGHT, WAIT
from tfmeta.inference.learning.quantiles import is_never_negative, quantile_band
from tfmeta.inference.learning.series import Series

_DAY = 24 * HOUR
_CLOCK_CHANGE = 2  # In hours: daylight saving time moves a local day by one.
_STRAGGLERS = 0.1


def learn_times(history: History, margins: Margins, names: Collection[str], midnight: str | None) -> Iterator[Clause]:
    """`names` are the features that SQL sees as times, and `midnight` is the partition's date in SQL."""
    offsets = {name: history.quantities[SINCE_MIDNIGHT, (name,)] for name in names if midnight}
    offsets = {name: series for name, series in offsets.items() if len(series.parts) >= 3}
    for name, series in offsets.items():
        yield from _window(name, series, margins, str(midnight))
    within_a_day = [name for name, series in offsets.items() if HOUR < series.at(0.9) - series.at(0.1) < _DAY]
    if within_a_day:
        name = max(within_a_day, key=lambda each: offsets[each].count)
        yield from _whole_day(name, offsets[name], margins, str(midnight))
    for first, second in history.candidates.orders:
        waits = history.quantities[WAIT, (first, second)]
        if first in names and second in names and len(waits.parts) >= 3:
            yield from _order(first, second, waits, margins)


def _window(name: str, offsets: Series, margins: Margins, midnight: str) -> Iterator[Clause]:
    start, end = _hours_of(offsets, margins)
    if start is None and end is None:
        return
    outside = offsets.outside(-math.inf if start is None else start * HOUR, math.inf if end is None else end * HOUR - 1)
    is_exact = (start, end) == (0, 24) and not any(share.count for share in outside.values())
    is_sure = is_exact and offsets.count >= 200 and not _has_thin_tail(offsets)
    if (least := 1 if is_sure else margins.least_passing(outside, 0.005)) < 0.5:
        return
    sides = [
        f"{quoted(name)} {sign} {_after(midnight, at)}" for sign, at in ((">=", start), ("<", end)) if at is not None
    ]
    evidence = f"{_duration(offsets.pooled.low)} to {_duration(offsets.pooled.high)} after the partition's midnight"
    if any(share.count for share in outside.values()):
        evidence += f", {share_span(outside)} outside these limits"
    yield rule(f"{name}_fits_the_day", " AND ".join(sides), least, evidence)


def _has_thin_tail(offsets: Series) -> bool:
    """Whether the times may stay within their day only because few come near midnight."""
    return not (offsets.stops_at(0) or offsets.stops_at(_DAY, upper=True) or offsets.count >= 20_000)


def _hours_of(offsets: Series, margins: Margins) -> tuple[int | None, int | None]:
    """The hours after midnight between which the times lie. None where they have no limit, or it moves."""
    first, last = offsets.at(0.002), offsets.at(0.998)
    if first >= 0 and last < _DAY:
        return 0, 24
    if last - first <= _DAY + HOUR:  # A day in another zone, or the day before.
        return math.floor(first / HOUR) - _CLOCK_CHANGE, math.ceil(last / HOUR) + _CLOCK_CHANGE
    start = 0 if offsets.at(_STRAGGLERS) >= 0 else None
    end = 24 if offsets.at(1 - _STRAGGLERS) < _DAY else None
    if start is None and offsets.at(0.01) > -7 * _DAY:
        start = _whole_hours(quantile_band(offsets, 0.01, margins).low)
    if end is None and offsets.at(0.99) < 7 * _DAY and start != 0:
        end = _whole_hours(quantile_band(offsets, 0.99, margins).high + HOUR)
    return start, end


def _whole_hours(microseconds: float) -> int | None:
    return math.floor(microseconds / HOUR) if abs(microseconds) < 60 * _DAY else None


def _whole_day(name: str, offsets: Series, margins: Margins, midnight: str) -> Iterator[Clause]:
    """A load that stopped early lacks the last hours, and one that began late the first."""
    for part, sign, hour in (
        ("end", ">=", math.floor(offsets.at(0.75) / HOUR)),
        ("start", "<", math.ceil(offsets.at(0.25) / HOUR)),
    ):
        shares = offsets.outside(high=hour * HOUR - 1) if part == "end" else offsets.outside(low=hour * HOUR)
        low = min(margins.share_band(shares).low, min(share.value for share in shares.values()) / 3)
        if least := share_below(low):
            evidence = f"{share_span(shares)} {'from' if part == 'end' else 'before'} hour {hour} of the day"
            yield rule(f"{name}_covers_the_{part}", f"{quoted(name)} {sign} {_after(midnight, hour)}", least, evidence)


def _order(first: str, second: str, waits: Series, margins: Margins) -> Iterator[Clause]:
    reversed_rows = waits.outside(low=0)
    least = 1 if is_never_negative(waits, margins) else margins.least_passing(reversed_rows, 0.005)
    if least >= 0.9:
        evidence = f"{_duration(waits.pooled.low)} to {_duration(waits.pooled.high)} later"
        yield rule(f"{second}_not_before_{first}", f"{quoted(second)} >= {quoted(first)}", least, evidence)


def _after(midnight: str, hours: int) -> str:
    return f"{midnight} {'+' if hours > 0 else '-'} INTERVAL {abs(hours)} HOUR" if hours else midnight


def _duration(microseconds: float) -> str:
    for unit, size in (("days", 3 * _DAY), ("h", HOUR), ("min", HOUR // 60)):
        if abs(microseconds) >= size:
            return f"{figure(microseconds / (_DAY if unit == 'days' else size))} {unit}"
    return f"{figure(microseconds / 1e6)} s"
