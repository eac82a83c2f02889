"""Dates and timestamps in the names of partition directories, as pyarrow, Spark, DuckDB and polars spell them."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import column_type, to_arrow
from tfmeta.columns.times import END_DAY, ticks_in

_TIME = re.compile(
    rb"\d{4}-\d\d-\d\d(?P<clock>[ T]\d\d:\d\d(:\d\d(\.(?P<fraction>\d{1,9}))?)?(?P<zone>Z|[+-]\d\d(:?\d\d)?)?)?"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_SECONDS = 365 * 86_400  # A bound within a year of 1970, such as 0, says nothing of its unit.


class SpelledTime(NamedTuple):
    """A time since 1970, and how it was written. `digits` are those after the seconds, and None for a date."""

    nanoseconds: int
    digits: int | None
    has_zone: bool


def parse_time(text: bytes) -> SpelledTime | None:
    """None if the text is no date or timestamp. One without a zone counts as UTC."""
    if (match := _TIME.fullmatch(text)) is None:
        return None
    try:
        time = datetime.fromisoformat(text.decode())
    except ValueError:
        return None
    seconds = (time.replace(microsecond=0, tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)
    fraction = match["fraction"] or b""
    digits = len(fraction) if match["clock"] else None
    return SpelledTime(seconds * 10**9 + int(fraction.ljust(9, b"0")), digits, bool(match["zone"]))


def common_type(times: Collection[SpelledTime]) -> pa.DataType:
    """The type that the column most likely had.

    pyarrow and polars write as many digits as the unit has. Spark and DuckDB count in microseconds, and drop zeros.
    """
    digits = {time.digits for time in times if time.digits is not None}
    if not digits:
        return pa.date32()
    unit = "ms" if digits == {3} else "ns" if max(digits) > 6 else "us"
    return pa.timestamp(unit, "UTC" if any(time.has_zone for time in times) else None)


def unit_of_bounds(bounds: Collection[int | None], times: Collection[SpelledTime], spelled_unit: str) -> str:
    """The unit in which a feature's bounds count. A name does not prove its column's: seconds look as Spark's do.

    It is `spelled_unit`, unless only another unit makes dates of the bounds and counts the times exactly.
    """
    telling = [abs(bound) for bound in bounds if bound is not None and _YEAR_SECONDS <= abs(bound) < 2**63 - 1]

    def fits(unit: str) -> bool:
        are_dates = all(
            _YEAR_SECONDS * ticks_in("s", unit) <= each <= END_DAY * ticks_in("day", unit) for each in telling
        )
        return are_dates and not any(time.nanoseconds % ticks_in(unit, "ns") for time in times)

    return next(filter(fits, [spelled_unit, "s", "ms", "us", "ns"]), spelled_unit)


def as_array(time: SpelledTime, time_type: pa.DataType) -> pa.Array | None:
    """An array of one, or None if the time is too far off for the type."""
    described = column_type(time_type)
    assert described.unit is not None
    count = time.nanoseconds // ticks_in(described.unit, "ns")
    return to_arrow(np.array([count], described.dtype)).view(time_type) if abs(count) < 2**63 else None
