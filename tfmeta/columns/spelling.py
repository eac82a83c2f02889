"""Times and decimals as people write them: ISO 8601, and plain digits."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import to_arrow, to_numpy, validity
from tfmeta.columns.decimals import unscaled
from tfmeta.columns.times import END_DAY, FIRST_DAY, ticks_in
from tfmeta.columns.types import LogicalType, column_type
from tfmeta.paths import FeaturePath

SPELLED_TYPES = (LogicalType.TIMESTAMP, LogicalType.LOCAL_TIMESTAMP, LogicalType.DATE, LogicalType.DECIMAL)


class Spelling(NamedTuple):
    """Which features of a batch are shown as text, and not as the numbers that rules see.

    A column of decimals has one scale, but each cell of a text file has its own. So for such a file, `digits` is the
    batch with its decimals still as text.
    """

    paths: frozenset[FeaturePath] = frozenset()
    digits: pa.RecordBatch | None = None


NO_SPELLING = Spelling()


def spelled(values: pa.Array) -> pa.Array:
    """A flat array of one of the SPELLED_TYPES as strings."""
    return decimal_texts(values) if pa.types.is_decimal(values.type) else time_texts(values)


def time_texts(times: pa.Array) -> pa.Array:
    """Dates as 2026-03-01, and timestamps as 2026-03-01T12:00:00.25. Those with a zone are in UTC, and end in Z."""
    import pyarrow.compute as pc

    described = column_type(times.type)
    assert described.unit is not None
    is_date, counts, valid = described.logical is LogicalType.DATE, to_numpy(times).astype(np.int64), validity(times)
    days = counts // ticks_in("day", described.unit)
    if ((days < FIRST_DAY) | (days >= END_DAY)).any(where=True if valid is None else valid):
        # Arrow cannot spell every year. numpy can, more slowly.
        moments = days.view("M8[D]") if is_date else counts.view(f"M8[{described.unit}]")
        texts = pa.array(np.datetime_as_string(moments), pa.large_string(), mask=None if valid is None else ~valid)
    else:
        texts = (times if is_date else times.view(pa.timestamp(described.unit))).cast(pa.large_string())
        texts = pc.replace_substring(texts, " ", "T")
    if not is_date and described.unit != "s":
        texts = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".")
    return _appended(texts, "Z") if described.logical is LogicalType.TIMESTAMP else texts


def decimal_texts(decimals: pa.Array) -> pa.Array:
    """As many digits after the point as the scale has. Arrow's own cast writes 0.0000001 as 1E-7."""
    import pyarrow.compute as pc

    scale, signed = decimals.type.scale, unscaled(decimals).cast(pa.large_string())
    if scale <= 0:
        return pc.if_else(pc.starts_with(signed, "0"), signed, _appended(signed, "0" * -scale))
    digits = pc.binary_replace_slice(pc.ascii_lpad(pc.ascii_ltrim(signed, "-"), scale + 1, "0"), -scale, -scale, ".")
    return pc.if_else(pc.starts_with(signed, "-"), pc.binary_replace_slice(digits, 0, 0, "-"), digits)


def time_text(count: int, unit: str, logical: LogicalType) -> str:
    """One date or timestamp, given as a count of a unit since 1970."""
    if logical is LogicalType.DATE:
        return str(np.datetime64(count // ticks_in("day", unit), "D"))
    time_type = pa.timestamp(unit, "UTC" if logical is LogicalType.TIMESTAMP else None)
    return str(time_texts(to_arrow(np.array([count], np.int64)).view(time_type))[0])


def _appended(texts: pa.Array, suffix: str) -> pa.Array:
    import pyarrow.compute as pc

    past_the_end = 2**31 - 1
    return pc.binary_replace_slice(texts, past_the_end, past_the_end, suffix)
