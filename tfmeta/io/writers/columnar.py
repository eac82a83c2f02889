"""Parquet and Arrow IPC files."""

from collections.abc import Callable
from typing import BinaryIO

import pyarrow as pa

from tfmeta.columns import Column
from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.io.writers.pieces import Unwritable
from tfmeta.io.writers.types import as_parquet_stores, fitted, holds, plain_type, portable_type

_ROW_GROUP_ROWS, _ROW_GROUP_BYTES = 1 << 17, 64 << 20
# With Arrow's own limit, a row group of distinct numbers is all put in a dictionary, which is slower and larger.
_DICTIONARY_BYTES = 1 << 17


class ParquetSink:
    """Gathers small batches into row groups of a size that reads well."""

    def __init__(self, file: BinaryIO, schema: pa.Schema) -> None:
        import pyarrow.parquet as pq

        self._schema = schema = _retyped(schema, _parquet_type)
        for field in schema:
            _check_for_parquet(field)
        self._writer = pq.ParquetWriter(
            file, schema, write_page_checksum=True, dictionary_pagesize_limit=_DICTIONARY_BYTES
        )
        self._waiting: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0

    def append(self, batch: pa.RecordBatch) -> None:
        self._waiting.append(_fitted_batch(batch, self._schema))
        self._rows, self._bytes = self._rows + batch.num_rows, self._bytes + self._waiting[-1].nbytes
        if self._rows >= _ROW_GROUP_ROWS or self._bytes >= _ROW_GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_batches(self._waiting), row_group_size=2 * _ROW_GROUP_ROWS)
        self._waiting, self._rows, self._bytes = [], 0, 0

    def finish(self) -> None:
        self._flush()
        self._writer.close()

    def abandon(self) -> None:
        try:
            self._writer.close()
        finally:
            self._writer.is_open = False  # Otherwise it would try again when collected, and print what goes wrong.


def _parquet_type(arrow_type: pa.DataType) -> pa.DataType:
    """Arrow writes dictionaries of plain strings, and no other encoding."""
    if isinstance(arrow_type, pa.DictionaryType) and arrow_type.value_type.id in PLAIN_TEXT:
        return arrow_type
    return _without_empty_structs(as_parquet_stores(plain_type(arrow_type)))


def _without_empty_structs(arrow_type: pa.DataType) -> pa.DataType:
    """Parquet has no struct without fields. The null type holds such a column as long as no row has a value."""
    if isinstance(arrow_type, pa.StructType):
        fields = [field.with_type(_without_empty_structs(field.type)) for field in arrow_type]
        return pa.struct(fields) if fields else pa.null()
    if isinstance(arrow_type, pa.ListType | pa.LargeListType) and holds(arrow_type, pa.struct([]).equals):
        return pa.large_list(_without_empty_structs(arrow_type.value_type))
    return arrow_type


def _without_dictionaries(arrow_type: pa.DataType) -> pa.DataType:
    return plain_type(arrow_type) if holds(arrow_type, pa.types.is_dictionary) else arrow_type


def _retyped(schema: pa.Schema, change: Callable[[pa.DataType], pa.DataType]) -> pa.Schema:
    return pa.schema([field.with_type(change(field.type)) for field in schema], schema.metadata)


def _fitted_batch(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    if not batch.num_columns:
        return batch
    arrays = [fitted(array, field.type, field.name) for array, field in zip(batch.columns, schema, strict=True)]
    return pa.RecordBatch.from_arrays([_without_null_words(array) for array in arrays], schema=schema)


def _without_null_words(array: pa.Array) -> pa.Array:
    """Parquet takes a dictionary column's nulls only among its codes."""
    if isinstance(array, pa.DictionaryArray) and array.dictionary.null_count and array.type.value_type.id in PLAIN_TEXT:
        values = Column(array).values
        if not isinstance(values, pa.DictionaryArray):  # It has no word at all.
            return pa.nulls(len(array), array.type)
        codes = values.indices.cast(array.type.index_type)
        return pa.DictionaryArray.from_arrays(codes, values.dictionary, ordered=array.type.ordered)
    return array


def _check_for_parquet(field: pa.Field) -> None:
    """Arrow's own refusal does not name the column."""
    import pyarrow.parquet as pq

    if field.type.num_fields or isinstance(field.type, pa.StructType) or pa.types.is_interval(field.type):
        try:
            pq.ParquetWriter(pa.MockOutputStream(), pa.schema([field])).close()
        except pa.ArrowNotImplementedError:
            raise Unwritable((field.name,), f"values of type {field.type}") from None


class ArrowSink:
    """An IPC file has one dictionary for all its batches, so there dictionary columns are written as their values."""

    def __init__(self, file: BinaryIO, schema: pa.Schema, stream: bool) -> None:
        self._schema = _retyped(schema, portable_type if stream else _without_dictionaries)
        self._writer = (pa.ipc.new_stream if stream else pa.ipc.new_file)(file, self._schema)

    def append(self, batch: pa.RecordBatch) -> None:
        self._writer.write_batch(_fitted_batch(batch, self._schema))

    def finish(self) -> None:
        self._writer.close()

    def abandon(self) -> None:
        """There is nothing to let go of."""
