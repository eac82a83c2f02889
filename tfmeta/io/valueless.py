"""Finds the stored types that no value has. pandas, for one, stores a column of nothing but gaps as float64."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import pyarrow as pa

from tfmeta.columns import Column, Kind, column_type
from tfmeta.io.sources.base import Source
from tfmeta.io.unify import decoded_type, item_type
from tfmeta.paths import FeaturePath


class _StoredType(NamedTuple):
    """How a shard stores a column or a struct's child. `leaf` is None for its lists alone, whatever they hold."""

    path: FeaturePath
    depth: int
    leaf: str | None


def without_idle_types(source: Source, stored: Sequence[pa.Schema | None]) -> list[pa.Schema | None]:
    """The source's stored schemas, with null in the place of each type that is disputed and that no value has.

    Only where shards disagree is anything read, and then only until a value has turned up for each type.
    """
    distinct = _distinct(schema for schema in stored if schema is not None)
    if not source.rereadable or len(distinct) + any(schema is None for schema in stored) < 2:
        return list(stored)
    typings = [set(_typings(pa.struct(schema), ())) for schema in distinct]
    idle = _disputed(set().union(*typings), everything=any(schema is None for schema in stored))
    is_of_files = len(source.files) == len(stored)
    for schema, own in zip(distinct, typings, strict=True):
        part = source
        if is_of_files and own & idle:
            pairs = zip(source.files, stored, strict=True)
            part = source.only({file.name for file, other in pairs if other is not None and other.equals(schema)})
        idle -= _with_values(part, own & idle)
    if not idle:
        return list(stored)
    return [None if schema is None else pa.schema(_pruned_fields(schema, (), idle)) for schema in stored]


def _distinct(schemas: Iterable[pa.Schema]) -> list[pa.Schema]:
    found: list[pa.Schema] = []
    for schema in schemas:
        if not any(schema.equals(known) for known in reversed(found)):
            found.append(schema)
    return found


def _leaf_type(arrow_type: pa.DataType) -> pa.DataType:
    leaf = decoded_type(arrow_type)
    while (item := item_type(leaf)) is not None:
        leaf = decoded_type(item)
    return leaf


def _typing(arrow_type: pa.DataType, path: FeaturePath) -> _StoredType:
    """Strings count as one type, since a reader may give them in another layout than the stored one."""
    described = column_type(arrow_type)
    by_kind = described.kind in (Kind.BYTES, Kind.STRUCT)
    return _StoredType(path, described.depth, described.kind.name if by_kind else str(_leaf_type(arrow_type)))


def _typings(struct: pa.StructType, parent: FeaturePath) -> Iterator[_StoredType]:
    for child in struct:
        path, leaf = (*parent, child.name), _leaf_type(child.type)
        if not pa.types.is_null(child.type):
            yield _typing(child.type, path)
        if isinstance(leaf, pa.StructType):
            yield from _typings(leaf, path)


def _disputed(typings: set[_StoredType], everything: bool) -> set[_StoredType]:
    """Those that share their path with another. With `everything`, files that declare no types may dispute any."""
    by_path: dict[FeaturePath, list[_StoredType]] = {}
    for typing in typings:
        by_path.setdefault(typing.path, []).append(typing)
    disputed = {typing for rivals in by_path.values() if everything or len(rivals) > 1 for typing in rivals}
    return disputed | {typing._replace(leaf=None) for typing in disputed if typing.depth}


def _with_values(source: Source, sought: set[_StoredType]) -> set[_StoredType]:
    """Reads until each of these has shown a value. Gives all that did, and the lists that hold them."""
    found: set[_StoredType] = set()
    if not sought:
        return found
    with closing(source.batches()) as batches:
        for batch in batches:
            for name in {typing.path[0] for typing in sought - found}.intersection(batch.data.schema.names):
                array = batch.data.column(name)
                found.update(_shown(Column(array, (name,)), array.type))
            if sought <= found:
                break
    return found


def _shown(column: Column, arrow_type: pa.DataType) -> Iterator[_StoredType]:
    typing = _typing(arrow_type, column.path)
    if column.present_count:
        yield typing._replace(leaf=None)
    if column.value_count:
        yield typing
    for name, child in column.children.items():
        yield from _shown(child, _leaf_type(arrow_type).field(name).type)


def _pruned_fields(fields: Iterable[pa.Field], parent: FeaturePath, idle: set[_StoredType]) -> list[pa.Field]:
    return [pa.field(field.name, _pruned(field.type, (*parent, field.name), idle)) for field in fields]


def _pruned(arrow_type: pa.DataType, path: FeaturePath, idle: set[_StoredType]) -> pa.DataType:
    typing, leaf = _typing(arrow_type, path), _leaf_type(arrow_type)
    if typing._replace(leaf=None) in idle:
        return pa.null()
    if typing in idle:
        pruned = pa.null()
    elif isinstance(leaf, pa.StructType) and any(other.path[: len(path)] == path for other in idle):
        children = _pruned_fields(leaf, path, idle)
        if [child.type for child in children] == [child.type for child in leaf]:
            return arrow_type
        pruned = pa.struct(children)
        if isinstance(arrow_type, pa.MapType):  # Its keys are never null, so they keep their type.
            return pa.map_(arrow_type.key_type, children[1].type)
    else:
        return arrow_type
    for _ in range(typing.depth):
        pruned = pa.list_(pruned)
    return pruned
