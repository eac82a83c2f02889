"""Nanoseconds reach only from 1677 to 2262, so they cannot always stand for the coarser timestamps of other shards."""

from collections.abc import Iterator, Sequence
from contextlib import closing

import pyarrow as pa

from tfmeta.columns import ColumnType, column_type
from tfmeta.columns.times import times_in_unit
from tfmeta.columns.types import with_leaves
from tfmeta.io.sources.base import Source
from tfmeta.paths import FeaturePath


def without_overflow(source: Source, stored: Sequence[pa.Schema | None], whole: pa.Schema) -> pa.Schema:
    """The common schema, with microseconds in each column that has times too far off for nanoseconds.

    Reads the data only if shards have a column both in nanoseconds and in another unit.
    """
    finest = {path for path, unit in _units(whole) if unit == "ns"}
    if not finest or not source.rereadable:
        return whole
    widened = {
        path
        for before, schema in zip([None, *stored], stored, strict=False)
        if schema is not None and (before is None or not schema.equals(before))
        for path, unit in _units(schema)
        if unit != "ns" and path in finest
    }
    for name in _overflowing(source, widened):
        position = whole.get_field_index(name)
        whole = whole.set(position, pa.field(name, with_leaves(whole.field(position).type, _in_microseconds)))
    return whole


def _units(schema: pa.Schema) -> Iterator[tuple[FeaturePath, str]]:
    def within(described: ColumnType, path: FeaturePath) -> Iterator[tuple[FeaturePath, str]]:
        if described.unit is not None:
            yield path, described.unit
        for name, child in described.children.items():
            yield from within(child, (*path, name))

    for field in schema:
        yield from within(column_type(field.type), (field.name,))


def _overflowing(source: Source, paths: set[FeaturePath]) -> set[str]:
    """The top-level columns that have, at one of these paths, a time that nanoseconds cannot count."""
    names: set[str] = set()
    if not paths:
        return names
    with closing(source.batches()) as batches:
        for batch in batches:
            for column in filter(None, map(batch.columns().find, paths)):
                if column.type.unit is not None and times_in_unit(column.values, "ns")[1].any():
                    names.add(column.path[0])
            if names == {path[0] for path in paths}:
                break
    return names


def _in_microseconds(leaf: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(leaf) and leaf.unit == "ns":
        return pa.timestamp("us", leaf.tz)
    return pa.duration("us") if leaf == pa.duration("ns") else leaf
