"""Parquet files, whose row groups are encoded on any thread and then laid end to end."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, to_arrow, to_numpy
from tfmeta.columns.buffers import validity
from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.io.byte_pieces import Unwritable
from tfmeta.io.writers.footers import moved
from tfmeta.io.writers.types import as_parquet_stores, fitted, holds, plain_type, retyped

_ROW_GROUP_ROWS, _ROW_GROUP_BYTES = 1 << 17, 32 << 20
# With Arrow's own limit, a row group of distinct numbers is all put in a dictionary, which is slower and larger.
_DICTIONARY_BYTES = 1 << 17
_SAMPLE = 512
_MAGIC = b"PAR1"
_TAIL_BYTES = 8  # The footer's length, and the magic again.


def fills_a_row_group(rows: int, size: int) -> bool:
    """Whether so many rows, of so many bytes in memory, make a row group that reads well."""
    return rows >= _ROW_GROUP_ROWS or size >= _ROW_GROUP_BYTES


class ParquetSink:
    """Takes row groups from `encode`, or batches, which it gathers into row groups itself."""

    def __init__(self, file: BinaryIO, schema: pa.Schema) -> None:
        self._schema = retyped(schema, _parquet_type)
        for field in self._schema:
            _check_for_parquet(field)
        self._footer = _metadata(_as_file(pa.Table.from_batches([], self._schema)))
        self._leaves = [column.path for column in self._footer.schema]
        self._file, self._size = file, len(_MAGIC)
        self._waiting: list[pa.RecordBatch] = []
        self._rows = self._bytes = 0
        file.write(_MAGIC)

    def encode(self, batches: Sequence[pa.RecordBatch]) -> pa.Buffer:
        """A whole file of these rows. Their columns may be in any type that fits the schema's."""
        columns = [
            _column([batch.column(position) for batch in batches], field) for position, field in enumerate(self._schema)
        ]
        fields = [field.with_type(column.type) for field, column in zip(self._schema, columns, strict=True)]
        distinct = {field.name for field, column in zip(fields, columns, strict=True) if _seldom_repeats(column)}
        return _as_file(
            pa.Table.from_arrays(columns, schema=pa.schema(fields)),
            use_dictionary=[leaf for leaf in self._leaves if leaf not in distinct],
            store_schema=False,
        )

    def append(self, encoded: pa.RecordBatch | pa.Buffer) -> None:
        if isinstance(encoded, pa.Buffer):
            self._flush()
            self._join(encoded)
            return
        self._waiting.append(encoded)
        self._rows, self._bytes = self._rows + encoded.num_rows, self._bytes + encoded.nbytes
        if fills_a_row_group(self._rows, self._bytes):
            self._flush()

    def _flush(self) -> None:
        if self._rows:
            self._join(self.encode(self._waiting))
        self._waiting, self._rows, self._bytes = [], 0, 0

    def _join(self, encoded: pa.Buffer) -> None:
        start = _footer_start(encoded)
        footer = moved(encoded[start:-_TAIL_BYTES].to_pybytes(), self._size - len(_MAGIC), self._footer.num_row_groups)
        self._footer.append_row_groups(_metadata(_MAGIC + footer + len(footer).to_bytes(4, "little") + _MAGIC))
        self._file.write(encoded[len(_MAGIC) : start])
        self._size += start - len(_MAGIC)

    def finish(self) -> None:
        self._flush()
        sink = pa.BufferOutputStream()
        self._footer.write_metadata_file(sink)
        self._file.write(sink.getvalue()[len(_MAGIC) :])


def _as_file(table: pa.Table, **options: Any) -> pa.Buffer:
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    options |= {"write_page_checksum": True, "write_page_index": False, "dictionary_pagesize_limit": _DICTIONARY_BYTES}
    with pq.ParquetWriter(sink, table.schema, **options) as writer:
        if table.num_rows:
            writer.write_table(table, row_group_size=table.num_rows)
    return sink.getvalue()


def _metadata(file: pa.Buffer | bytes) -> Any:
    import pyarrow.parquet as pq

    return pq.read_metadata(pa.BufferReader(file))


def _footer_start(file: pa.Buffer) -> int:
    length = int.from_bytes(file[-_TAIL_BYTES : -len(_MAGIC)].to_pybytes(), "little")
    return len(file) - _TAIL_BYTES - length


def _column(arrays: list[pa.Array], field: pa.Field) -> pa.ChunkedArray:
    """Strings that come with codes keep them, which spares hashing each one. The pages are the same either way."""
    if field.type.id in PLAIN_TEXT and all(_has_few_words(array, field.type) for array in arrays):
        coded = pa.dictionary(pa.int32(), field.type)
        joined = pa.concat_arrays([_without_null_words(array).cast(coded) for array in arrays])
        return pa.chunked_array([_without_unused_words(joined)])
    return pa.chunked_array([_without_null_words(fitted(array, field.type, field.name)) for array in arrays])


def _has_few_words(array: pa.Array, word_type: pa.DataType) -> bool:
    if not isinstance(array, pa.DictionaryArray) or array.null_count == len(array):
        return False
    return bool(array.type.value_type == word_type and array.dictionary.nbytes <= _DICTIONARY_BYTES)


def _without_unused_words(array: pa.DictionaryArray) -> pa.DictionaryArray:
    """Arrow writes the whole dictionary, which would carry the values of other rows into this file."""
    codes, valid = to_numpy(array.indices), validity(array)
    is_used = np.bincount(codes if valid is None else codes[valid], minlength=len(array.dictionary)) > 0
    if is_used.all():
        return array
    renumbered = (np.cumsum(is_used, dtype=np.int32) - 1).take(codes, mode="clip")
    words = array.dictionary.filter(to_arrow(is_used))
    return pa.DictionaryArray.from_arrays(to_arrow(renumbered, valid), words, safe=False)


def _seldom_repeats(column: pa.ChunkedArray) -> bool:
    """Whether a sample of flat numbers shows that a dictionary of them would only be built to be given up."""
    first = column.chunk(0)
    is_number = pa.types.is_integer(first.type) or pa.types.is_floating(first.type)
    if not is_number or first.type.bit_width < 32 or len(first) - first.null_count < _SAMPLE:
        return False
    numbers, valid = to_numpy(first), validity(first)
    numbers = numbers if valid is None else numbers[valid]
    sample = numbers[:: len(numbers) // _SAMPLE][:_SAMPLE]
    return len(np.unique(sample)) > 0.99 * _SAMPLE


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
