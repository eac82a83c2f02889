"""Dates and timestamps in the names of partition directories, as pyarrow, Spark, DuckDB and polars spell them."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import column_type, to_arrow
from tfmeta.columns.times import ticks_in

_TIME = re.compile(
    rb"\d{4}-\d\d-\d\d(?P<clock>[ T]\d\d:\d\d(:\d\d(\.(?P<fraction>\d{1,9}))?)?(?P<zone>Z|[+-]\d\d(:?\d\d)?)?)?"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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


def as_array(time: SpelledTime, time_type: pa.DataType) -> pa.Array | None:
    """An array of one, or None if the time is too far off for the type."""
    described = column_type(time_type)
    assert described.unit is not None
    count = time.nanoseconds // ticks_in(described.unit, "ns")
    return to_arrow(np.array([count], described.dtype)).view(time_type) if abs(count) < 2**63 else None
