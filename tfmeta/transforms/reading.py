"""A column as the values of a settled type, whatever its layout, width and depth in this batch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Kind, Level, Mask, to_numpy
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.decimals import PAST_INT64, as_integers
from tfmeta.tensors.arrays import dtype_name
from tfmeta.transforms.values import FLOAT64, INT64, STRINGS, Refusal, Values, ValueType, narrowed, working_dtype

WRONG_TYPE, WRONG_DEPTH = "UNEXPECTED_DATA_TYPE", "VALUE_NESTEDNESS_MISMATCH"

_NANOSECONDS = {"day": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_ONE_EMPTY_WORD = pa.Array.from_buffers(pa.binary(), 1, [None, pa.py_buffer(bytes(8)), pa.py_buffer(b"")])
_REFIT = "if the data has changed for good, run fit again"


def read_values(along: Sequence[Column], rows: int, wanted: ValueType) -> Values:
    """The values of the last of the columns along a path, which are null if there are none.

    Rows that cannot be read in the type are refused.
    """
    if not along:
        return null_values(rows, wanted)
    column, levels = along[-1], tuple(level for each in along for level in each.levels)
    if not column.value_count:
        values = replace(null_values(len(column.exact_values), ValueType(wanted.dtype)), levels=levels)
    elif (typed := _typed(column, levels, wanted)) is None:
        found = "strings" if column.kind is Kind.BYTES else f"values of type {column.exact_values.type}"
        return refused_rows(column.rows_holding(_valid(column)), wanted, WRONG_TYPE, found)
    else:
        values = typed
    return _nested(values, wanted, has_values=column.value_count > 0)


def null_values(rows: int, wanted: ValueType) -> Values:
    words = _ONE_EMPTY_WORD if wanted.dtype == STRINGS else None
    nulls = Values(np.zeros(rows, working_dtype(wanted.dtype)), np.zeros(rows, np.bool_), words=words)
    return _deepened(nulls, wanted.depth)


def refused_rows(rows: Mask, wanted: ValueType, anomaly_type: str, found: str) -> Values:
    """Null in every row, and refused in these."""
    return replace(null_values(len(rows), wanted), refusals=(Refusal(rows, anomaly_type, found, str(wanted)),))


def _valid(column: Column) -> Mask:
    return np.ones(len(column.exact_values), np.bool_) if column.valid is None else column.valid


def _typed(column: Column, levels: tuple[Level, ...], wanted: ValueType) -> Values | None:
    """None if the column holds another kind of value."""
    if wanted.dtype == STRINGS:
        if column.kind is not Kind.BYTES:
            return None
        places = np.arange(len(column.words)) if column.codes is None else column.codes.astype(INT64)
        return Values(places, column.valid, levels, column.words, are_the_words=column.codes is None)
    if wanted.dtype.kind == "f":
        return _floats(column, levels, wanted) if column.kind in (Kind.FLOAT, Kind.INT) else None
    if column.type.whole_decimals:
        integers, too_large = as_integers(column.exact_values)
        return Values(to_numpy(integers), column.valid, levels).refusing(too_large, WRONG_TYPE, PAST_INT64, "int64")
    if column.kind is not Kind.INT:
        return None
    numbers = column.numbers
    values = Values(numbers.astype(working_dtype(numbers.dtype), copy=False), column.valid, levels)
    if column.type.unit is not None and wanted.unit not in (None, column.type.unit):
        values = _in_unit(values, column.type.unit, wanted.unit)
    return narrowed(values, working_dtype(wanted.dtype), _REFIT)


def _floats(column: Column, levels: tuple[Level, ...], wanted: ValueType) -> Values:
    """Rounded to the settled width, so that a number falls in one bucket whichever way it arrives."""
    values = Values(column.numbers, column.valid, levels)
    if not np.can_cast(values.items.dtype, wanted.dtype):
        values = narrowed(values, wanted.dtype, f"fit saw {dtype_name(wanted.dtype)}; {_REFIT}")
    return values.with_items(values.items.astype(FLOAT64, copy=False), values.valid)


def _in_unit(times: Values, unit: str, wanted: str | None) -> Values:
    assert wanted is not None
    if _NANOSECONDS[unit] < _NANOSECONDS[wanted]:
        return times.with_items(times.items // (_NANOSECONDS[wanted] // _NANOSECONDS[unit]), times.valid)
    factor = _NANOSECONDS[unit] // _NANOSECONDS[wanted]
    too_far = (times.items > (2**63 - 1) // factor) | (times.items < -(2**63 // factor))
    times = times.refusing(too_far, WRONG_TYPE, "a time that is too far off", f"times that int64 holds in {wanted!r}")
    return times.with_items(times.items * factor, times.valid)


def _nested(values: Values, wanted: ValueType, has_values: bool) -> Values:
    """The values under as many levels of lists as the type has."""
    depth = len(values.levels)
    if depth == wanted.depth:
        return values
    if not has_values and depth < wanted.depth:
        return _deepened(values, wanted.depth)
    if wanted.depth == 0:
        return _flat(_one_level(values))
    if depth == 0 and wanted.depth == 1:
        return _lists_of_one(values)
    if wanted.shape is not None:
        return _one_level(_boxed(values, wanted.shape))
    filled = values.levels[0].lengths > 0 if depth else np.ones(len(values.items), np.bool_)
    if not depth and values.valid is not None:
        filled = values.valid
    return refused_rows(filled, wanted, WRONG_DEPTH, f"{'lists of ' * depth}values" if depth else "a flat value")


def _deepened(nulls: Values, depth: int) -> Values:
    """Nulls as null lists of this depth."""
    if len(nulls.levels) == depth:
        return nulls
    count = len(nulls.items)
    added = [Level(np.zeros(count + 1, np.int64), np.zeros(count, np.bool_))]
    added += [Level(np.zeros(1, np.int64), None)] * (depth - len(nulls.levels) - 1)
    return Values(nulls.items[:0], None, (*nulls.levels, *added), nulls.words)


def _one_level(values: Values) -> Values:
    splits = values.levels[0].splits
    for level in values.levels[1:]:
        splits = level.splits[splits]
    return replace(values, levels=(Level(splits, values.levels[0].present),))


def _boxed(values: Values, shape: tuple[int, ...]) -> Values:
    """Refuses rows that have a level of lists for each dimension of the shape, but lists of other lengths."""
    for depth in range(1, len(shape)) if len(values.levels) == len(shape) else ():
        if (wrong := values.levels[depth].lengths != shape[depth]).any():
            rows = replace(values, levels=values.levels[:depth]).rows_holding(wrong)
            refusal = Refusal(rows, "INVALID_FEATURE_SHAPE", "values of another shape", f"the shape {list(shape)}")
            values = replace(values, refusals=(*values.refusals, refusal))
    return values


def _lists_of_one(flat: Values) -> Values:
    """A null becomes a null list."""
    if flat.valid is None:
        return replace(flat, levels=(Level(np.arange(len(flat.items) + 1), None),))
    refused = None if flat.refused is None else flat.refused[flat.valid]
    level = Level(splits_of(flat.valid), flat.valid)
    return Values(flat.items[flat.valid], None, (level,), flat.words, refused, flat.refusals)


def _flat(lists: Values) -> Values:
    """Each list as its one value. An empty list is a null, and a longer one is refused."""
    (level,) = lists.levels
    lengths = level.lengths
    valid = lengths == 1
    if valid.all():
        return replace(lists, levels=())
    places, items = level.splits[:-1][valid], np.zeros(len(lengths), lists.items.dtype)
    items[valid] = lists.items[places]
    refused, refusals = lengths > 1, lists.refusals
    if refused.any():
        hint = "give the feature a value_count that allows lists, and run fit again"
        refusals += (Refusal(refused.copy(), "FEATURE_TYPE_HIGH_NUMBER_VALUES", "several values", "one value", hint),)
    if lists.refused is not None:
        refused[valid] = lists.refused[places]
    if lists.valid is not None:
        valid[valid] = lists.valid[places]
    return Values(items, valid, (), lists.words, refused, refusals)
