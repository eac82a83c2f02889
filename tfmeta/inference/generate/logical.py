"""Values of logical types, and numbers under decimal_constraints."""

import math
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa

from tfmeta.columns import LogicalType
from tfmeta.columns.decimals import from_digits
from tfmeta.columns.instants import parse_iso_time
from tfmeta.columns.times import ticks_in
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.pools import Pool
from tfmeta.schema.bounds import Multiples
from tfmeta.schema.constraints import DecimalLimits, TimeLimits
from tfmeta.schema.domains import FloatValues
from tfmeta.schema.model import CompiledFeature

_USUAL_DAYS = Multiples(18_262, 20_453)  # The years 2020 to 2025.
_SPELLED_DAYS = Multiples(-719_162, 2_932_896)  # The years 1 to 9999.
_USUAL_SCALE, _MOST_SCALE = 2, 38
_USUAL_WIDTH = 1000
_NOTHING = pools.listed(pa.nulls(0))


def counted_pool(feature: CompiledFeature, span: Multiples, count: int) -> Pool:
    """Booleans, dates or timestamps whose integers lie in the span. `count` of them are distinct, if they can be."""
    logical = feature.logical_type
    assert logical is not None
    if logical.unit is not None:
        span = usual_times(span, feature.time_constraints or TimeLimits(), logical.unit, count)
    if span.is_empty:
        return _NOTHING
    integers = pools.integers(span)
    stored = pa.int32() if logical is LogicalType.DATE else pa.int64()
    return integers._replace(take=lambda numbers: integers.take(numbers).cast(stored).cast(logical.arrow_type))


def usual_times(span: Multiples, limits: TimeLimits, unit: str, count: int) -> Multiples:
    """The span within the limits, with an open end moved to recent years, or else near the other end."""
    tick, in_a_day = ticks_in(unit, "ns"), ticks_in("day", unit)
    spelled = Multiples(_SPELLED_DAYS.least * in_a_day, (_SPELLED_DAYS.most + 1) * in_a_day - 1)
    first, last = (None if text is None else parse_iso_time(text) for text in (limits.min, limits.max))
    stated = Multiples(
        spelled.least if first is None else -(-first // tick), spelled.most if last is None else last // tick
    )
    span = span.meet(spelled).meet(stated)
    width = max((_USUAL_DAYS.most - _USUAL_DAYS.least) * in_a_day, count)
    least = min(_USUAL_DAYS.least * in_a_day, span.most - width) if span.least == spelled.least else span.least
    return span.meet(Multiples(least, least + width if span.most == spelled.most else span.most))


def decimal_pool(feature: CompiledFeature, count: int) -> Pool:
    """Evenly spaced numbers with few digits, from the least allowed to the greatest. Decimals only under DECIMAL."""
    limits = feature.decimal_constraints or DecimalLimits()
    least, most = _decimal_range(limits, feature.domain if isinstance(feature.domain, FloatValues) else FloatValues())
    finest = _MOST_SCALE if limits.scale is None else min(limits.scale, _MOST_SCALE)
    for scale in range(min(_USUAL_SCALE, finest), finest + 1):
        first, last = math.ceil(least * 10**scale), math.floor(most * 10**scale)
        if last - first + 1 >= max(count, 1):
            break
    if first > last:
        return _NOTHING
    steps = min(last - first, max(count, pools.USUAL_SIZE))
    numbers = dict.fromkeys([first, last, *(first + (last - first) * step // steps for step in range(1, steps))])
    digits = pools.texts([f"{Decimal(f'{number}e-{scale}'):f}" for number in numbers])
    values = from_digits(digits) if feature.logical_type is LogicalType.DECIMAL else digits.cast(pa.float64())
    return pools.listed(values)._replace(edges=min(len(values), 2))


def _decimal_range(limits: DecimalLimits, domain: FloatValues) -> tuple[Fraction, Fraction]:
    def stated(text: str | None, number: float | None) -> list[Fraction]:
        ends = [] if text is None else [Fraction(text)]
        return [*ends, Fraction(number)] if number is not None and abs(number) < 10**_MOST_SCALE else ends

    lows, highs = stated(limits.min, domain.min), stated(limits.max, domain.max)
    top = min(highs, default=None)
    least = max(lows, default=Fraction(0) if top is None or top > 0 else top - _USUAL_WIDTH)
    return least, max(least, Fraction(0)) + _USUAL_WIDTH if top is None else top
