"""Stored columns as their features count them: times in a declared unit, and whole decimals as integers.

Every source passes its batches and its stored schemas through here, so no rule, measure or tensor converts anything.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, ColumnType, Kind, Level, Mask, column_type, to_arrow
from tfmeta.columns.decimals import PAST_INT64, as_integers
from tfmeta.columns.layouts import fields_of
from tfmeta.columns.times import UNIT_NAMES, ticks_in, times_in_unit, type_in_unit
from tfmeta.columns.types import logical_shape
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.fitting import fit
from tfmeta.io.request import Expected
from tfmeta.io.unify import decoded_type, item_type

Features = Mapping[str, Expected]

_REMEMBERED = 4
_recent: list[tuple[pa.Schema, Features, dict[str, pa.DataType]]] = []


def recast_types(schema: pa.Schema, features: Features) -> Mapping[str, pa.DataType]:
    """The new type of each column that has to change. Remembers a few answers, since batches mostly share one."""
    global _recent
    for known_schema, known_features, targets in _recent:
        if known_features is features and known_schema.equals(schema):
            return targets
    targets = {
        name: _target(stored, features[name])
        for name, stored in zip(schema.names, schema.types, strict=True)
        if name in features and _must_change(column_type(stored), features[name])
    }
    _recent = [(schema, features, targets), *_recent[: _REMEMBERED - 1]]
    return targets


def recast_schemas(stored: Iterable[pa.Schema | None], features: Features) -> list[pa.Schema | None]:
    """A source's stored schemas with the types that `recast` gives to its batches."""
    return [None if schema is None else _recast_schema(schema, features) for schema in stored]


def _recast_schema(schema: pa.Schema, features: Features) -> pa.Schema:
    for name, target in recast_types(schema, features).items():
        position = schema.get_field_index(name)
        schema = schema.set(position, schema.field(position).with_type(target).with_nullable(True))
    return schema


def recast(batch: Batch, features: Features) -> Batch:
    """The batch with its columns recast. A value that would change is null, and a parse failure of its row."""
    data = batch.data
    if not features or not (targets := recast_types(data.schema, features)):
        return batch
    failures = list(batch.failures)
    for name, target in targets.items():
        position = data.schema.get_field_index(name)
        array = fit(_rebuilt(Column(data.column(position), (name,)), features[name], failures), target)
        data = data.set_column(position, data.schema.field(position).with_type(target).with_nullable(True), array)
    return replace(batch, data=data, failures=tuple(failures), stored=batch.data)


def _must_change(stored: ColumnType, expected: Expected | None) -> bool:
    if expected is None:
        return False
    if stored.kind is Kind.STRUCT:
        return any(_must_change(child, expected.children.get(name)) for name, child in stored.children.items())
    if expected.kind is not Kind.INT:
        return False
    return stored.whole_decimals or (None not in (stored.unit, expected.unit) and stored.unit != expected.unit)


def _target(stored: pa.DataType, expected: Expected | None) -> pa.DataType:
    """The type with other values in the same lists and structs. Any of them may become null."""
    if expected is None or not _must_change(column_type(stored), expected):
        return stored
    if isinstance(stored, pa.FixedShapeTensorType):
        return pa.fixed_shape_tensor(_target(stored.value_type, expected), logical_shape(stored))
    stored = decoded_type(stored)
    if isinstance(stored, pa.StructType):
        return pa.struct([(child.name, _target(child.type, expected.children.get(child.name))) for child in stored])
    if isinstance(stored, pa.MapType):
        key = _target(stored.key_type, expected.children.get("key"))
        value = _target(stored.item_type, expected.children.get("value"))
        # A map cannot hold the null that stands for a key which does not fit.
        return pa.map_(key, value) if key == stored.key_type else pa.list_(pa.struct({"key": key, "value": value}))
    if (item := item_type(stored)) is not None:
        if isinstance(stored, pa.LargeListType | pa.LargeListViewType):
            return pa.large_list(_target(item, expected))
        return pa.list_(_target(item, expected), getattr(stored, "list_size", -1))
    if pa.types.is_decimal(stored):
        return pa.int64()
    assert expected.unit is not None
    return type_in_unit(stored, expected.unit)


def _rebuilt(column: Column, expected: Expected, failures: list[ParseFailure]) -> pa.Array:
    """The column's converted values in plain lists and structs. What does not fit is added to `failures`."""
    levels = list(column.levels)
    if column.kind is Kind.STRUCT:
        children = [
            _rebuilt(column.children[name], expected.children[name], failures)
            if _must_change(stored, expected.children.get(name))
            else array
            for (name, stored), array in zip(column.type.children.items(), fields_of(column.values), strict=True)
        ]
        values = pa.StructArray.from_arrays(children, list(column.type.children), mask=_nulls(column.valid))
    else:
        values, unfit = _converted(column, expected)
        if unfit.any():
            failures.append(_failure(column, expected, unfit))
            levels[:1] = [_without_entries(level, column, unfit) for level in levels[:1]]
    for level in reversed(levels):
        values = pa.LargeListArray.from_arrays(to_arrow(level.splits), values, mask=_nulls(level.present))
    return values


def _converted(column: Column, expected: Expected) -> tuple[pa.Array, Mask]:
    if column.type.whole_decimals:
        return as_integers(column.exact_values)
    assert expected.unit is not None
    return times_in_unit(column.values, expected.unit)


def _nulls(valid: Mask | None) -> pa.Array | None:
    return None if valid is None else to_arrow(~valid)


def _without_entries(outermost: Level, column: Column, unfit: Mask) -> Level:
    """The level with null for each list that holds an unfit value, as a text reader has a cell it cannot type."""
    present = column.present_mask().copy()
    present[np.searchsorted(column.entry_splits, np.flatnonzero(unfit), "right") - 1] = False
    return Level(outermost.splits, present)


def _failure(column: Column, expected: Expected, unfit: Mask) -> ParseFailure:
    slots = np.flatnonzero(unfit)
    rows, firsts = np.unique(column.rows_of(slots), return_index=True)
    if column.type.whole_decimals:
        digits = column.exact_values.take(to_arrow(slots[firsts])).cast(pa.large_string())
        hint = "make the feature FLOAT if it is an amount, or store it as text if it is an id"
        return ParseFailure(column.path, rows, digits, PAST_INT64, hint)
    assert column.type.unit is not None
    assert expected.unit is not None
    own, declared = UNIT_NAMES[column.type.unit], UNIT_NAMES[expected.unit]
    trouble = "is too far off to count in" if ticks_in(column.type.unit, expected.unit) else "is no whole number of"
    counts = to_arrow(column.numbers[slots[firsts]]).cast(pa.large_string())
    hint = f"the time_domain counts in {declared}; name the column's own unit there, or correct the times"
    return ParseFailure(column.path, rows, counts, f"a time in {own} that {trouble} {declared}", hint)
