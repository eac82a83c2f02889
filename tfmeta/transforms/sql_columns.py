"""The columns that an expression reads, in the types that they had at fitting.

SQL computes otherwise with doubles than with decimals, and with a zone than without. A request states neither.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns, Kind, LogicalType, Mask, to_arrow
from tfmeta.columns.buffers import nulls_of
from tfmeta.columns.layouts import fields_of, in_lists
from tfmeta.columns.types import with_leaves
from tfmeta.paths import FeaturePath
from tfmeta.transforms.values import FLOAT64, ValueType

DECIMAL_DIGITS = 38  # The most that SQL takes.
TIME_KINDS = ("zoned", "local", "date", "time", "duration")


def stored_leaf(stored: pa.DataType, fields: FeaturePath) -> pa.DataType:
    """The type of the values of a column, or of those that some fields of its structs lead to."""
    leaf = Column(pa.nulls(0, stored)).exact_values.type
    return stored_leaf(leaf.field(fields[0]).type, fields[1:]) if fields else leaf


def decimal_scale(leaf: pa.DataType) -> int | None:
    """The digits after the point, if SQL sees such values as decimals."""
    return leaf.scale if pa.types.is_decimal(leaf) and 0 <= leaf.scale <= leaf.precision <= DECIMAL_DIGITS else None


def time_kind(leaf: pa.DataType) -> str | None:
    if pa.types.is_timestamp(leaf):
        return "zoned" if leaf.tz else "local"
    tests = {"date": pa.types.is_date, "time": pa.types.is_time, "duration": pa.types.is_duration}
    return next((kind for kind, test in tests.items() if test(leaf)), None)


def as_at_fitting(columns: Columns, types: Iterable[tuple[FeaturePath, ValueType]]) -> tuple[pa.RecordBatch, Mask]:
    """The batch with those features in those types, and the rows with a number that no decimal holds."""
    data, unheld = columns.batch, np.zeros(columns.rows, np.bool_)
    for (name, *fields), seen in types:
        position = data.schema.get_field_index(name)
        if (changed := _retyped(data.column(position), tuple(fields), seen)) is not None:
            data, unheld = data.set_column(position, name, changed[0]), unheld | changed[1]
    return data, unheld


def _retyped(stored: pa.Array, fields: FeaturePath, seen: ValueType) -> tuple[pa.Array, Mask] | None:
    """The same for one array, or None if it has the type already."""
    if fields:
        return _with_field_retyped(Column(stored), fields, seen)
    if seen.scale is not None and _holds_floats(column := Column(stored)):
        return _as_decimals(column, seen.scale)
    if (fitted := with_leaves(stored.type, partial(_fitted_leaf, seen))) == stored.type:
        return None
    if seen.time_kind is not None:  # Arrow casts one kind of time to another only by way of the counts.
        stored = stored.cast(with_leaves(stored.type, lambda leaf: pa.from_numpy_dtype(seen.dtype)))
    return stored.cast(fitted, safe=False), np.zeros(len(stored), np.bool_)


def _with_field_retyped(column: Column, fields: FeaturePath, seen: ValueType) -> tuple[pa.Array, Mask] | None:
    if fields[0] not in column.type.children:
        return None
    children = dict(zip(column.type.children, fields_of(column.values), strict=True))
    if (changed := _retyped(children[fields[0]], fields[1:], seen)) is None:
        return None
    children[fields[0]], unheld = changed
    structs = pa.StructArray.from_arrays(list(children.values()), list(children), mask=nulls_of(column.valid))
    return in_lists(column.levels, structs), column.rows_holding(unheld)


def _holds_floats(column: Column) -> bool:
    return column.kind is Kind.FLOAT and column.type.logical is not LogicalType.DECIMAL


def _fitted_leaf(seen: ValueType, leaf: pa.DataType) -> pa.DataType:
    """A request's times of 64 bits are typed as timestamps without a zone, and its times of day of 32 as integers."""
    if seen.dtype.kind == "f" and leaf == pa.float64():
        return pa.from_numpy_dtype(seen.dtype)
    if seen.time_kind == "time" and leaf == pa.int32() and seen.unit in ("s", "ms"):
        return pa.time32(seen.unit)
    if not pa.types.is_timestamp(leaf) or seen.time_kind in (None, time_kind(leaf)):
        return leaf
    match seen.time_kind, leaf.unit:
        case (("zoned" | "local"), unit):
            return pa.timestamp(unit, "UTC" if seen.time_kind == "zoned" else None)
        case "date", "ms" if seen.unit == "ms":
            return pa.date64()
        case "time", unit if unit == seen.unit and unit in ("us", "ns"):
            return pa.time64(unit)
        case "duration", unit:
            return pa.duration(unit)
    return leaf


def _as_decimals(column: Column, scale: int) -> tuple[pa.Array, Mask]:
    """Each float's shortest digits, rounded to the scale. A direct cast would turn 0.29 into 0.28999999999999998."""
    import pyarrow.compute as pc

    numbers = column.numbers.astype(FLOAT64, copy=False)
    fits = np.abs(numbers) < 10.0 ** (DECIMAL_DIGITS - scale)
    is_nonzero = fits & (np.abs(numbers) >= 10.0 ** -(scale + 1))
    digits = to_arrow(np.where(is_nonzero, numbers, 0.0), column.valid).cast(pa.large_string())
    wide = digits.cast(pa.decimal256(2 * DECIMAL_DIGITS, DECIMAL_DIGITS), safe=False)
    array = in_lists(column.levels, pc.round(wide, scale).cast(pa.decimal128(DECIMAL_DIGITS, scale)))
    unheld = column.among_valid(~fits)
    return array, np.zeros(len(array), np.bool_) if unheld is None else column.rows_holding(unheld)
