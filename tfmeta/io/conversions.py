"""What must be done to the values of a column so that they count as its feature does. `recast` applies it."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, ColumnType, Kind, LogicalType, Mask, to_arrow
from tfmeta.columns.decimals import PAST_INT64, as_integers, from_digits, from_integers
from tfmeta.columns.spelling import SPELLED_TYPES, spelled
from tfmeta.columns.strings import is_utf8
from tfmeta.columns.times import UNIT_NAMES, ticks_in, times_in_unit
from tfmeta.columns.types import DIGITS
from tfmeta.errors import Notice
from tfmeta.io.request import Expected
from tfmeta.paths import dotted

# New values for a column's `values`, and which of them did not fit and so became null. None if all fit.
Converted = tuple[pa.Array, Mask | None]


class ExactCast(NamedTuple):
    """`cause` and `hint` are those of the parse failure for values that do not fit."""

    convert: Callable[[Column], Converted]
    cause: str = ""
    hint: str | None = None


# Gives the conversion for a column that is no struct, or None if its values stay as they are.
ConversionChoice = Callable[[ColumnType, Expected], ExactCast | None]


def for_stored(stored: ColumnType, expected: Expected) -> ExactCast | None:
    """For data that declares its types. A type that does not fit the feature is left for validation to report."""
    if expected.logical is not None:
        return _to_logical(stored, expected.logical)
    if expected.kind is not Kind.INT:
        return None
    if stored.whole_decimals:
        hint = "make the feature FLOAT if it is an amount, or store it as text if it is an id"
        return ExactCast(lambda column: as_integers(column.exact_values), PAST_INT64, hint)
    if stored.unit is None or expected.unit in (None, stored.unit):
        return None
    assert expected.unit is not None
    hint = f"the time_domain counts in {UNIT_NAMES[expected.unit]}; "
    return _to_unit(stored.unit, expected.unit, hint + "name the column's own unit there, or correct the times")


def for_examples(stored: ColumnType, expected: Expected) -> ExactCast | None:
    """For TFRecord, which has only integers to hold timestamps, dates and booleans in."""
    if stored.kind is not Kind.INT:
        return None
    match expected.logical:
        case LogicalType.TIMESTAMP:
            return ExactCast(lambda column: (column.values.view(LogicalType.TIMESTAMP.arrow_type), None))
        case LogicalType.DATE:
            return ExactCast(_as_dates, "an integer too large to count days", "a DATE counts days since 1970")
        case LogicalType.BOOLEAN:
            return ExactCast(_as_booleans, "an integer other than 0 and 1")
    return None


def for_digits(stored: ColumnType, expected: Expected) -> ExactCast | None:
    """For a text file, whose reader has checked each DECIMAL and left it as plain digits."""
    if expected.logical is LogicalType.DECIMAL and stored.kind is Kind.BYTES:
        return ExactCast(lambda column: (from_digits(column.values), None))
    return None


def for_text_output(stored: ColumnType, expected: Expected) -> ExactCast | None:
    """For writing CSV and JSON Lines. A string under DECIMAL is taken for the digits that a text reader kept."""
    if expected.logical is LogicalType.DECIMAL and stored.kind is Kind.BYTES:
        return ExactCast(lambda column: (_as_digits(_plain_strings(column)), None))
    if not expected.is_spelled or stored.logical not in SPELLED_TYPES:
        return None
    if stored.logical is LogicalType.DECIMAL:
        return ExactCast(lambda column: (_as_digits(spelled(column.exact_values)), None))
    return ExactCast(lambda column: (spelled(column.values), None))


def _to_logical(stored: ColumnType, logical: LogicalType) -> ExactCast | None:
    if logical is LogicalType.DECIMAL and stored.fits(logical) and stored.kind is Kind.INT:
        return ExactCast(lambda column: (from_integers(column.values), None))
    if logical is LogicalType.STRING and stored.kind is Kind.BYTES and stored.logical is None:
        return ExactCast(_as_strings, "bytes that are not UTF-8", "for other bytes, leave out the logical_type")
    if stored.logical is None or logical.unit is None or stored.logical.unit != logical.unit:
        return None
    if stored.unit == "ns":
        return ExactCast(_without_nanoseconds)
    assert stored.unit is not None
    return None if stored.unit == logical.unit else _to_unit(stored.unit, logical.unit, "correct the times")


def _to_unit(own: str, unit: str, hint: str) -> ExactCast:
    trouble = "is too far off to count in" if ticks_in(own, unit) else "is no whole number of"
    cause = f"a time in {UNIT_NAMES[own]} that {trouble} {UNIT_NAMES[unit]}"
    return ExactCast(partial(_in_unit, unit), cause, hint)


def _in_unit(unit: str, column: Column) -> Converted:
    return times_in_unit(column.values, unit)


def _without_nanoseconds(column: Column) -> Converted:
    """A clock that is finer than microseconds is no fault of the data, so its times are rounded down."""
    microseconds, rest = np.divmod(column.numbers, 1000)
    if column.among_valid(rest != 0) is not None:
        warn_of_nanoseconds(dotted(column.path))
    return to_arrow(microseconds, column.valid).view(pa.timestamp("us", column.values.type.tz)), None


def warn_of_nanoseconds(feature: str) -> None:
    message = f"{feature!r} has times finer than the microseconds of its logical type, so they are rounded down"
    warnings.warn(message, Notice, stacklevel=2)


def _as_dates(column: Column) -> Converted:
    days = column.numbers.astype(np.int32)
    values, unfit = _narrowed(column, days)
    return values.view(pa.date32()), unfit


def _as_booleans(column: Column) -> Converted:
    return _narrowed(column, column.numbers != 0)


def _narrowed(column: Column, narrow: np.ndarray) -> Converted:
    fits = narrow == column.numbers
    return to_arrow(narrow, fits if column.valid is None else fits & column.valid), column.among_valid(~fits)


def _as_strings(column: Column) -> Converted:
    values, unfit = _plain_strings(column), column.values_where(lambda words: ~is_utf8(words))
    if unfit is not None:
        values = values.take(to_arrow(np.arange(len(values)), ~unfit))
    return values.cast(pa.large_string()), unfit


def _plain_strings(column: Column) -> pa.Array:
    return column.values if column.codes is None else column.values.dictionary_decode()


def _as_digits(texts: pa.Array) -> pa.Array:
    return pa.ExtensionArray.from_storage(DIGITS, texts.cast(DIGITS.storage_type))
