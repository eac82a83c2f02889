"""A source as one Arrow stream, in the columns that a schema names."""

from collections.abc import Iterator, Mapping
from contextlib import closing

import pyarrow as pa

from tfmeta.columns import Kind, LogicalType, column_type
from tfmeta.errors import DataError
from tfmeta.io.batch import Batch
from tfmeta.io.conform import conform, fixed_schema, place_of, raise_failures
from tfmeta.io.request import Expected, each_expected
from tfmeta.io.sources.base import Source
from tfmeta.io.unify import decoded_type, item_type
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.storage.filetypes import TFRECORD

_FLAT_TYPES = {Kind.INT: pa.int64(), Kind.FLOAT: pa.float64(), Kind.BYTES: pa.string()}
_EXAMPLE_TYPES = {Kind.INT: pa.int64(), Kind.FLOAT: pa.float32(), Kind.BYTES: pa.large_binary()}


def as_reader(source: Source, features: Mapping[str, Expected] | None) -> pa.RecordBatchReader:
    examples = features is not None and source.holds_only(TFRECORD)
    if features is not None and examples and _are_all_typed(features) and not source.partitioned:
        schema = pa.schema([])  # The features alone give every type, which saves decoding the files twice.
    else:
        source, schema = fixed_schema(source)
    if features is not None:
        schema = pa.schema(_fields({field.name: field.type for field in schema}, features, (), examples))
    return pa.RecordBatchReader.from_batches(schema, _conformed(source, schema, features is None))


def _are_all_typed(features: Mapping[str, Expected]) -> bool:
    return all(
        all(child.kind in _EXAMPLE_TYPES for child in expected.children.values()) and bool(expected.children)
        if name == SEQUENCE_COLUMN and expected.kind is Kind.STRUCT
        else expected.kind in _EXAMPLE_TYPES and name != SEQUENCE_COLUMN
        for name, expected in features.items()
    )


def _conformed(source: Source, schema: pa.Schema, keep_all: bool) -> Iterator[pa.RecordBatch]:
    sensitivity = source.request.sensitivity()
    logical_types = {path: own.logical for path, own in each_expected(source.request.types) if own.logical}
    with closing(source.batches()) as batches:
        for batch in batches:
            raise_failures(batch, sensitivity)
            _refuse_misfits(batch, logical_types)
            if keep_all and not source.rereadable:
                _refuse_late_columns(batch, schema)
            if batch.data.num_rows:
                yield conform(batch, schema)


def _refuse_misfits(batch: Batch, logical_types: Mapping[FeaturePath, LogicalType]) -> None:
    """Fitting them would give a zone to times that have none, and make booleans of integers."""
    columns = batch.columns()
    for path, logical in logical_types.items():
        if (column := columns.find(path)) is not None and column.value_count and not column.type.fits(logical):
            row = int(column.rows_holding(column.present_mask(), 0).argmax())
            raise DataError(
                f"{place_of(batch, row)}: column {dotted(path)!r} holds {column.exact_values.type}, which does not "
                f"fit its logical type, {logical.name}; cast the column, or change the feature's logical_type"
            )


def _refuse_late_columns(batch: Batch, schema: pa.Schema) -> None:
    """The columns of a stream were fixed by its first batch, and none may be dropped in silence."""
    if batch.data.schema.equals(schema):
        return
    known = {field.name: _paths(field.type, (field.name,)) for field in schema}
    for field in batch.data.schema:
        if late := _paths(field.type, (field.name,)) - known.get(field.name, set()):
            raise DataError(
                f"{place_of(batch, 0)}: column {dotted(min(late))!r} is not in the stream's first batch, which fixed "
                "the columns; pass a list of the batches, or a schema"
            )


def _paths(arrow_type: pa.DataType, path: FeaturePath) -> set[FeaturePath]:
    arrow_type = decoded_type(arrow_type)
    if (item := item_type(arrow_type)) is not None:
        return _paths(item, path)
    children = arrow_type if isinstance(arrow_type, pa.StructType) else ()
    return {path}.union(*(_paths(child.type, (*path, child.name)) for child in children))


def _fields(
    found: Mapping[str, pa.DataType], features: Mapping[str, Expected], parent: FeaturePath, examples: bool
) -> list[pa.Field]:
    return [
        pa.field(name, _typed(found.get(name, pa.null()), expected, (*parent, name), examples))
        for name, expected in features.items()
    ]


def _typed(found: pa.DataType, expected: Expected, path: FeaturePath, examples: bool) -> pa.DataType:
    """The data's own type if it is of the feature's kind. Any other is replaced, and only nulls will fit that."""
    own = column_type(found)
    if expected.logical is not None:
        return found if own.logical is expected.logical else _absent(expected, path, own.depth, examples)
    if expected.kind is None or (own.kind is expected.kind and (own.kind is not Kind.STRUCT or not expected.children)):
        return found
    if own.kind is not expected.kind:
        if own.kind is Kind.INT and expected.kind is Kind.FLOAT:
            return _with_leaf(found, pa.float64())
        return _absent(expected, path, own.depth, examples)
    leaf = decoded_type(found)
    while (item := item_type(leaf)) is not None:
        leaf = decoded_type(item)
    wanted = pa.struct(_fields({child.name: child.type for child in leaf}, expected.children, path, examples))
    same = [(child.name, child.type) for child in leaf] == [(child.name, child.type) for child in wanted]
    return found if same else _with_leaf(found, wanted)


def _with_leaf(found: pa.DataType, leaf: pa.DataType) -> pa.DataType:
    for _ in range(column_type(found).depth):
        leaf = pa.large_list(leaf)
    return leaf


def _absent(expected: Expected, path: FeaturePath, seen_depth: int, examples: bool) -> pa.DataType:
    depth = max(seen_depth, expected.depth or 0)
    if expected.kind is Kind.STRUCT:
        arrow_type = pa.struct(_fields({}, expected.children, path, examples))
        depth = 0 if path == (SEQUENCE_COLUMN,) else depth
    else:
        assert expected.kind is not None
        arrow_type = (_EXAMPLE_TYPES if examples else _FLAT_TYPES)[expected.kind]
        if expected.logical is not None:
            is_text = examples and expected.logical is LogicalType.STRING
            arrow_type = pa.large_string() if is_text else expected.logical.arrow_type
        if examples:
            depth = 2 if path[0] == SEQUENCE_COLUMN else 1
    for _ in range(depth):
        arrow_type = pa.large_list(arrow_type)
    return arrow_type
