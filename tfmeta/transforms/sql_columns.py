"""The columns that an expression reads, in the types that they had at fitting.

SQL computes otherwise with doubles than with decimals, and with a zone than without. A request states neither.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns, Kind, LogicalType, Mask, to_arrow
from tfmeta.columns.types import with_leaves
from tfmeta.transforms.values import FLOAT64, ValueType

DECIMAL_DIGITS = 38  # The most that SQL takes.


def decimal_scale(stored: pa.DataType) -> int | None:
    """The digits after the point, if SQL sees the values of such a column as decimals."""
    leaf = Column(pa.nulls(0, stored)).exact_values.type
    return leaf.scale if pa.types.is_decimal(leaf) and 0 <= leaf.scale <= leaf.precision <= DECIMAL_DIGITS else None


def as_at_fitting(columns: Columns, types: Iterable[tuple[str, ValueType]]) -> tuple[pa.RecordBatch, Mask]:
    """The batch with the named columns in those types, and the rows with a number that no decimal holds."""
    data, unheld = columns.batch, np.zeros(columns.rows, np.bool_)
    for name, seen in types:
        position = data.schema.get_field_index(name)
        stored = data.column(position)
        if seen.scale is not None and _holds_floats(column := Column(stored)):
            decimals, rows = _as_decimals(column, seen.scale)
            data, unheld = data.set_column(position, name, decimals), unheld | rows
        elif (fitted := with_leaves(stored.type, partial(_fitted_leaf, seen))) != stored.type:
            data = data.set_column(position, name, stored.cast(fitted, safe=False))
    return data, unheld


def _holds_floats(column: Column) -> bool:
    return column.kind is Kind.FLOAT and column.type.logical is not LogicalType.DECIMAL


def _fitted_leaf(seen: ValueType, leaf: pa.DataType) -> pa.DataType:
    if seen.dtype.kind == "f" and leaf == pa.float64():
        return pa.from_numpy_dtype(seen.dtype)
    if pa.types.is_timestamp(leaf) and seen.has_zone not in (None, bool(leaf.tz)):
        return pa.timestamp(leaf.unit, "UTC" if seen.has_zone else None)  # The cast keeps the counts.
    return leaf


def _as_decimals(column: Column, scale: int) -> tuple[pa.Array, Mask]:
    """Each float's shortest digits, rounded to the scale. A direct cast would turn 0.29 into 0.28999999999999998."""
    import pyarrow.compute as pc

    numbers = column.numbers.astype(FLOAT64, copy=False)
    fits = np.abs(numbers) < 10.0 ** (DECIMAL_DIGITS - scale)
    is_nonzero = fits & (np.abs(numbers) >= 10.0 ** -(scale + 1))
    digits = to_arrow(np.where(is_nonzero, numbers, 0.0), column.valid).cast(pa.large_string())
    wide = digits.cast(pa.decimal256(2 * DECIMAL_DIGITS, DECIMAL_DIGITS), safe=False)
    array = pc.round(wide, scale).cast(pa.decimal128(DECIMAL_DIGITS, scale))
    for level in reversed(column.levels):
        nulls = None if level.present is None else to_arrow(~level.present)
        array = pa.LargeListArray.from_arrays(to_arrow(level.splits), array, mask=nulls)
    unheld = column.among_valid(~fits)
    return array, np.zeros(len(array), np.bool_) if unheld is None else column.rows_holding(unheld)
