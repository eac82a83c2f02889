"""Rows to a row group: plain columns by native code, and the rest by Arrow."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta._native.writing import IS_AVAILABLE, RowEncoder
from tfmeta.columns import Column, Indices, to_arrow, to_numpy
from tfmeta.columns.buffers import validity
from tfmeta.columns.layouts import taken
from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.io.byte_pieces import Unwritable
from tfmeta.io.sizing import size_of
from tfmeta.io.writers.parquet.pages import LeafColumn, leaf_columns, native_chunk
from tfmeta.io.writers.parquet.row_groups import Chunk, RowGroup, footer_of, only_row_group
from tfmeta.io.writers.types import as_parquet_stores, fitted, holds, plain_type, retyped, without_size_zero

# With Arrow's own limit, a row group of distinct numbers is all put in a dictionary, which is slower and larger.
_DICTIONARY_BYTES = 1 << 17
_SAMPLE = 512
_MOST_JOINED_BYTES = 1 << 30  # Strings have offsets of 32 bits.


class RowGroupEncoder:
    """Any thread may use it. The columns of a batch may be in any type that fits the schema's."""

    def __init__(self, schema: pa.Schema) -> None:
        self.schema = retyped(schema, _parquet_type)
        for field in self.schema:
            _check_for_parquet(field)
        self.empty_footer = footer_of(_as_file(pa.Table.from_batches([], self.schema)))
        self._leaves = leaf_columns(self.empty_footer)
        self._native = {
            position: leaves[0]
            for position, (field, leaves) in enumerate(zip(self.schema, self._leaves, strict=True))
            if IS_AVAILABLE and len(leaves) == 1 and not holds(field.type, _is_left_to_arrow)
        }

    def leaves_of(self, names: Collection[str]) -> list[int]:
        """The numbers that a file gives to the leaves of these columns."""
        owners = (name for name, leaves in zip(self.schema.names, self._leaves, strict=True) for _ in leaves)
        return [number for number, name in enumerate(owners) if name in names]

    def encode(self, batches: Sequence[pa.RecordBatch]) -> RowGroup:
        """All the rows of the batches, of which there is at least one."""
        arrays = {position: [batch.column(position) for batch in batches] for position in range(len(self.schema))}
        rows = sum(batch.num_rows for batch in batches)
        return _row_group(rows, self._chunks_of(arrays, rows))

    def encode_rows(self, batch: pa.RecordBatch, rows: Indices) -> RowGroup:
        """Some rows of one batch, which ascend. Where it can, it reads them in place."""
        encoder, done, arrays = RowEncoder(rows), {}, {}
        for position, (array, field) in enumerate(zip(batch.columns, self.schema, strict=True)):
            is_native = position in self._native and plain_type(array.type) == field.type
            if is_native and (chunk := native_chunk(encoder, array, self._native[position])):
                done[position] = [chunk]
            else:
                arrays[position] = [taken(array, rows)]
        return _row_group(len(rows), done | self._chunks_of(arrays, len(rows)))

    def _chunks_of(self, arrays: dict[int, list[pa.Array]], rows: int) -> dict[int, list[Chunk]]:
        """Those of the columns that these arrays make up, by their positions."""
        if not arrays:
            return {}
        encoder, done, left = RowEncoder(np.arange(rows)), {}, {}
        for position, pieces in arrays.items():
            column = _column(pieces, self.schema.field(position))
            if position in self._native and (chunk := _joined_chunk(encoder, column, self._native[position])):
                done[position] = [chunk]
            else:
                left[position] = column
        chunks = iter(self._by_arrow(left) if left else ())
        return done | {position: [next(chunks) for _ in self._leaves[position]] for position in left}

    def _by_arrow(self, columns: dict[int, pa.ChunkedArray]) -> list[Chunk]:
        fields = [self.schema.field(position).with_type(column.type) for position, column in columns.items()]
        repeating = (position for position, column in columns.items() if not _seldom_repeats(column))
        file = _as_file(
            pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields)),
            use_dictionary=[b".".join(leaf.path).decode() for each in repeating for leaf in self._leaves[each]],
            store_schema=False,
        )
        return only_row_group(file).chunks


def _row_group(rows: int, columns: dict[int, list[Chunk]]) -> RowGroup:
    return RowGroup(rows, [chunk for position in sorted(columns) for chunk in columns[position]])


def _is_left_to_arrow(arrow_type: pa.DataType) -> bool:
    """A dictionary that the output declares keeps all its words, in their order."""
    return isinstance(arrow_type, pa.DictionaryType | pa.BaseExtensionType | pa.StructType)


def _joined_chunk(encoder: RowEncoder, column: pa.ChunkedArray, leaf: LeafColumn) -> Chunk | None:
    if column.num_chunks == 1:
        return native_chunk(encoder, column.chunk(0), leaf)
    return native_chunk(encoder, column.combine_chunks(), leaf) if size_of(column) < _MOST_JOINED_BYTES else None


def _as_file(table: pa.Table, **options: Any) -> pa.Buffer:
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    options |= {"write_page_checksum": True, "write_page_index": False, "dictionary_pagesize_limit": _DICTIONARY_BYTES}
    with pq.ParquetWriter(sink, table.schema, **options) as writer:
        if table.num_rows:
            writer.write_table(table, row_group_size=table.num_rows)
    return sink.getvalue()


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
    return bool(array.type.value_type == word_type and size_of(array.dictionary) <= _DICTIONARY_BYTES)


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
    return _without_empty_structs(without_size_zero(as_parquet_stores(plain_type(arrow_type))))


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
