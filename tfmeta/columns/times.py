"""The units in which dates, times and durations count, and exact conversion between them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import Mask, to_arrow, to_numpy, validity
from tfmeta.columns.types import column_type

UNIT_NAMES = {"day": "days", "s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
FIRST_DAY, END_DAY = -719_162, 2_932_897  # 1 January of the years 1 and 10000, from 1970.
# A bound of more microseconds than this would lie past the year 9999, so it was written in nanoseconds.
LARGEST_BOUND_IN_MICROSECONDS = END_DAY * 86_400 * 10**6
_NANOSECONDS = {"day": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def finest(units: Iterable[str]) -> str:
    return min(units, key=_NANOSECONDS.__getitem__)


def ticks_in(unit: str, finer: str) -> int:
    """How many of the finer unit make one of `unit`. It is 0 if that one is in fact coarser."""
    return _NANOSECONDS[unit] // _NANOSECONDS[finer]


def type_in_unit(time_type: pa.DataType, unit: str) -> pa.DataType:
    """The type that holds the same kind of time in this unit or, if Arrow has none, the nearest."""
    if pa.types.is_date(time_type) or pa.types.is_timestamp(time_type):
        if unit == "day":
            return pa.date32()
        if unit == "ms" and pa.types.is_date(time_type):
            return pa.date64()
        return pa.timestamp(unit, getattr(time_type, "tz", None))
    if unit == "day":
        return pa.int64()
    if pa.types.is_duration(time_type):
        return pa.duration(unit)
    return pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit)


def times_in_unit(times: pa.Array, unit: str) -> tuple[pa.Array, Mask]:
    """A flat array of times in another unit, and which of them it cannot count exactly. Those become null."""
    own_unit, target = column_type(times.type).unit, type_in_unit(times.type, unit)
    assert own_unit is not None
    dtype = np.dtype(f"int{target.bit_width}")
    counts, limit = to_numpy(times).astype(np.int64, copy=False), int(np.iinfo(dtype).max)
    if factor := ticks_in(own_unit, unit):
        fits = (counts >= -(limit // factor)) & (counts <= limit // factor)
        counts = counts * factor
    else:
        counts, remainders = np.divmod(counts, ticks_in(unit, own_unit))
        fits = (remainders == 0) & (np.abs(counts) <= limit)
    valid = validity(times)
    converted = to_arrow(counts.astype(dtype, copy=False), fits if valid is None else fits & valid)
    return converted.view(target), ~fits if valid is None else ~fits & valid
