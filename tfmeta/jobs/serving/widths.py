"""The values of requests in the dtype and the unit that their features had at fitting."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, ColumnType, Kind, to_arrow
from tfmeta.columns.instants import parse_iso_time
from tfmeta.columns.times import ticks_in
from tfmeta.io.conversions import Converted, ExactCast
from tfmeta.io.request import Expected

_USUAL_TIME = re.compile(
    r"\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?(Z|[+-](0\d|1[0-4]):[0-5]\d)?", re.ASCII
)
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


def counts_times(expected: Expected) -> bool:
    """Whether the feature's integers are times. A logical type reads ISO 8601 by itself."""
    return expected.unit is not None and expected.logical is None and expected.kind is Kind.INT


def time_count(text: str, unit: str, usual_only: bool = False) -> int | None:
    """A time in ISO 8601 as a count of the unit, rounded down. None for any other text."""
    nanoseconds = _usual_time(text)
    if nanoseconds is None and not usual_only:
        nanoseconds = parse_iso_time(text)
    return None if nanoseconds is None else nanoseconds // ticks_in(unit, "ns")


def _usual_time(text: str) -> int | None:
    """The nanoseconds of the spelling that most clients send, which Python reads far sooner than Arrow starts."""
    if _USUAL_TIME.fullmatch(text) is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND * 1000


def with_time_counts(expected: Expected, value: Any) -> Any:
    """The value with a count in the place of each time, in lists and structs too."""
    if isinstance(value, list | tuple):
        return [with_time_counts(expected, item) for item in value]
    if isinstance(value, Mapping):
        children = expected.children
        return {key: with_time_counts(children[key], own) if key in children else own for key, own in value.items()}
    if not isinstance(value, str | date) or expected.unit is None or not counts_times(expected):
        return value
    count = time_count(value if isinstance(value, str) else value.isoformat(), expected.unit)
    return value if count is None else count


def to_fitted_width(stored: ColumnType, expected: Expected) -> ExactCast | None:
    """For a column that was typed as text is. `expected.dtype` is the one that `fit` saw, where that matters."""
    if expected.dtype is None:
        return None
    dtype = np.dtype(expected.dtype)
    if dtype == stored.dtype and expected.unit is None:
        return None
    cause, hint = (
        f"a value that {dtype} cannot hold",
        f"fit saw {dtype}; if the data has changed for good, run fit again",
    )
    return ExactCast(_as_unsigned if dtype == np.uint64 else partial(_narrowed, dtype, expected.unit), cause, hint)


def _narrowed(dtype: np.dtype[Any], unit: str | None, column: Column) -> Converted:
    with np.errstate(all="ignore"):
        narrow = column.numbers.astype(dtype)
    changed = np.isinf(narrow) & np.isfinite(column.numbers) if dtype.kind == "f" else narrow != column.numbers
    values = to_arrow(narrow, ~changed if column.valid is None else column.valid & ~changed)
    if unit == "day" and dtype == np.int32:
        values = values.view(pa.date32())
    elif unit not in (None, "day") and dtype == np.int64:
        values = values.view(pa.timestamp(unit))
    return values, column.among_valid(changed)


def _as_unsigned(column: Column) -> Converted:
    """The column holds text, since the readers' integers end at 2**63."""
    texts = column.values.to_pylist()
    fits = np.array([_is_unsigned(text or "") for text in texts], np.bool_)
    numbers = np.array([int(text) if is_fit else 0 for text, is_fit in zip(texts, fits, strict=True)], np.uint64)
    return to_arrow(numbers, fits), column.among_valid(~fits)


def _is_unsigned(text: str) -> bool:
    return len(text) <= len(str(2**64)) and text.isascii() and text.isdigit() and int(text) < 2**64
