"""Columns as their features count them: times in one unit, whole decimals as integers, and logical types.

Every source passes its batches and its stored schemas through here, so no rule, measure or tensor converts anything.
`conversions` says what happens to the values, and this module keeps the lists and structs around them.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, ColumnType, Kind, Level, Mask, column_type, to_arrow
from tfmeta.columns.buffers import nulls_of
from tfmeta.columns.layouts import fields_of, in_lists
from tfmeta.columns.types import logical_shape
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.conversions import ConversionChoice, ExactCast, for_stored
from tfmeta.io.fitting import fit
from tfmeta.io.request import Expected, each_expected
from tfmeta.io.unify import decoded_type, item_type
from tfmeta.paths import FeaturePath

Features = Mapping[str, Expected]


class _Changes(NamedTuple):
    """What `recast` does to batches of one Arrow schema: the columns' new types, and the features shown as text."""

    schema: pa.Schema
    features: Features
    targets: Mapping[str, pa.DataType]
    spelled: frozenset[FeaturePath]


_REMEMBERED = 4
_recent: list[_Changes] = []


def _changes(schema: pa.Schema, features: Features) -> _Changes:
    """Remembers a few answers, since batches mostly share one."""
    global _recent
    for known in _recent:
        if known.features is features and known.schema.equals(schema):
            return known
    targets = {
        name: _target(schema.field(name).type, features[name]) for name in _changing(schema, features, for_stored)
    }
    spelled = frozenset(path for path, expected in each_expected(features) if expected.is_spelled)
    changes = _Changes(schema, features, targets, spelled)
    _recent = [changes, *_recent[: _REMEMBERED - 1]]
    return changes


def recast_types(schema: pa.Schema, features: Features) -> Mapping[str, pa.DataType]:
    """The new type of each column that has to change."""
    return _changes(schema, features).targets


def recast_schemas(stored: Iterable[pa.Schema | None], features: Features) -> list[pa.Schema | None]:
    """A source's stored schemas with the types that `recast` gives to its batches."""
    return [None if schema is None else _recast_schema(schema, features) for schema in stored]


def _recast_schema(schema: pa.Schema, features: Features) -> pa.Schema:
    for name, target in recast_types(schema, features).items():
        position = schema.get_field_index(name)
        schema = schema.set(position, schema.field(position).with_type(target).with_nullable(True))
    return schema


def recast(batch: Batch, features: Features) -> Batch:
    """The batch with its columns recast. A value that does not fit is null, and a parse failure of its row."""
    if not features:
        return batch
    changes = _changes(batch.data.schema, features)
    if changes.spelled:
        batch = replace(batch, spelling=batch.spelling._replace(paths=changes.spelled))
    if not changes.targets:
        return batch
    data, failures = batch.data, list(batch.failures)
    for name, target in changes.targets.items():
        rebuilt = _rebuilt(Column(data[name], (name,)), features[name], for_stored, failures)
        data = _with_column(data, name, fit(rebuilt, target))
    return replace(batch, data=data, failures=tuple(failures), stored=batch.data)


def converted(batch: Batch, features: Features, choose: ConversionChoice) -> Batch:
    """For a format that has no types of its own: the batch with its values converted, in large lists."""
    data, failures = batch.data, list(batch.failures)
    for name in _changing(data.schema, features, choose):
        data = _with_column(data, name, _rebuilt(Column(data[name], (name,)), features[name], choose, failures))
    return batch if data is batch.data else replace(batch, data=data, failures=tuple(failures))


def _with_column(data: pa.RecordBatch, name: str, array: pa.Array) -> pa.RecordBatch:
    position = data.schema.get_field_index(name)
    return data.set_column(position, data.schema.field(position).with_type(array.type).with_nullable(True), array)


def _changing(schema: pa.Schema, features: Features, choose: ConversionChoice) -> list[str]:
    types = zip(schema.names, schema.types, strict=True)
    return [name for name, own in types if name in features and _must_change(column_type(own), features[name], choose)]


def _must_change(stored: ColumnType, expected: Expected | None, choose: ConversionChoice) -> bool:
    if expected is None:
        return False
    if stored.kind is Kind.STRUCT:
        return any(_must_change(child, expected.children.get(name), choose) for name, child in stored.children.items())
    return choose(stored, expected) is not None


def _target(stored: pa.DataType, expected: Expected | None) -> pa.DataType:
    """The type with other values in the same lists and structs. Any of them may become null."""
    if expected is None or not _must_change(column_type(stored), expected, for_stored):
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
    return _rebuilt(Column(pa.nulls(0, stored)), expected, for_stored, []).type


def _rebuilt(column: Column, expected: Expected, choose: ConversionChoice, failures: list[ParseFailure]) -> pa.Array:
    """The column's converted values in plain lists and structs. What does not fit is added to `failures`."""
    levels = list(column.levels)
    if column.kind is Kind.STRUCT:
        children = [
            _rebuilt(column.children[name], expected.children[name], choose, failures)
            if _must_change(stored, expected.children.get(name), choose)
            else array
            for (name, stored), array in zip(column.type.children.items(), fields_of(column.values), strict=True)
        ]
        values = pa.StructArray.from_arrays(children, list(column.type.children), mask=nulls_of(column.valid))
    else:
        conversion = choose(column.type, expected)
        assert conversion is not None
        values, unfit = conversion.convert(column)
        if unfit is not None and unfit.any():
            failures.append(_failure(column, conversion, unfit))
            levels[:1] = [_without_entries(level, column, unfit) for level in levels[:1]]
    return in_lists(levels, values)


def _without_entries(outermost: Level, column: Column, unfit: Mask) -> Level:
    """The level with null for each list that holds an unfit value, as a text reader has a cell it cannot type."""
    present = column.present_mask().copy()
    present[np.searchsorted(column.entry_splits, np.flatnonzero(unfit), "right") - 1] = False
    return Level(outermost.splits, present)


def _failure(column: Column, conversion: ExactCast, unfit: Mask) -> ParseFailure:
    slots = np.flatnonzero(unfit)
    rows, firsts = np.unique(column.rows_of(slots), return_index=True)
    values = to_arrow(column.numbers) if column.kind is Kind.INT else column.exact_values
    raw = values.take(to_arrow(slots[firsts])).cast(
        pa.large_binary() if column.kind is Kind.BYTES else pa.large_string()
    )
    return ParseFailure(column.path, rows, raw, conversion.cause, conversion.hint)
