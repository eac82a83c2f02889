"""Decodes the usual columns of a Parquet file. The fallback is to let Arrow decode them all."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import pyarrow as pa

from tfmeta._native import core
from tfmeta._native.parquet import LocalFile, crc32, unzstd, whereabouts

_INT32, _INT64, _FLOAT, _DOUBLE, _BYTE_ARRAY = 1, 2, 4, 5, 6  # Parquet's physical types.
# The types whose values Arrow takes as they are stored, or cuts to their own width.
_NUMBERS = {
    **{own.id: _INT32 for own in (pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32())},
    **{own.id: _INT64 for own in (pa.int64(), pa.uint64(), pa.timestamp("s"), pa.duration("s"))},
    pa.date32().id: _INT32,
    pa.float32().id: _FLOAT,
    pa.float64().id: _DOUBLE,
}
_STRING_OFFSET_BYTES = {pa.string().id: 4, pa.binary().id: 4, pa.large_string().id: 8, pa.large_binary().id: 8}
_TEXT = (pa.string().id, pa.large_string().id)
_LIST_OFFSET_BYTES = {pa.ListType: 4, pa.LargeListType: 8, pa.FixedSizeListType: 8}


class _Slot(IntEnum):
    NUMBER = 0
    END = 1
    CODE = 2


class Form(NamedTuple):
    """How Parquet stores a column's values and how Arrow holds them, as `decoder/chunk_decoder.h` has it."""

    stored: int
    slot: _Slot
    width: int
    is_text: bool
    offset_width: int
    list_size: int

    @property
    def spells_strings(self) -> bool:
        return self.slot is _Slot.END


def form_of(arrow_type: pa.DataType) -> Form | None:
    """None for a type that only Arrow decodes."""
    offset_width = _LIST_OFFSET_BYTES.get(type(arrow_type), 0)
    lists = offset_width, arrow_type.list_size if isinstance(arrow_type, pa.FixedSizeListType) else -1
    item = arrow_type.value_type if offset_width else arrow_type
    if item.id in _NUMBERS:
        return Form(_NUMBERS[item.id], _Slot.NUMBER, item.byte_width, False, *lists)
    if item.id in _STRING_OFFSET_BYTES:
        return Form(_BYTE_ARRAY, _Slot.END, _STRING_OFFSET_BYTES[item.id], item.id in _TEXT, *lists)
    is_coded = isinstance(item, pa.DictionaryType) and item.index_type == pa.int32()
    if is_coded and item.value_type.id in _STRING_OFFSET_BYTES:
        return Form(_BYTE_ARRAY, _Slot.CODE, 4, item.value_type.id in _TEXT, *lists)
    return None


class Wanted(NamedTuple):
    """A column to decode. `text_bytes` is a guess at the size of its strings in the row group."""

    leaf: int
    type: pa.DataType
    form: Form
    text_bytes: int


class FileDecoder:
    """A file whose footer Arrow has accepted. Many threads may use it at once."""

    def __init__(self, file: pa.Buffer | LocalFile) -> None:
        self._file = file  # The native side has only its descriptor, or its address.
        self.compiled = core.FileDecoder(*whereabouts(file), unzstd, crc32, pa.allocate_buffer)


class GroupDecoder:
    """Some columns of a row group, read from its first row on."""

    def __init__(self, file: FileDecoder, number: int, rows: int, columns: Sequence[Wanted]) -> None:
        self._file, self._columns = file, columns
        requests = [(column.leaf, *column.form, column.text_bytes) for column in columns]
        self._compiled = core.GroupDecoder(file.compiled, number, rows, requests)
        self._words: dict[int, pa.Array] = {}

    def take(self, rows: int) -> list[pa.Array | None]:
        """The next rows of each column, as valid arrays. A column that is declined gives None from then on."""
        decoded = zip(self._columns, self._compiled.take(rows), strict=True)
        return [None if parts is None else self._array(column, rows, *parts) for column, parts in decoded]

    def _array(self, column: Wanted, rows: int, bitmap: Any, offsets: Any, *item_parts: Any) -> pa.Array:
        if not column.form.offset_width:
            return self._items(column, column.type, *item_parts)
        items = self._items(column, column.type.value_type, *item_parts)
        buffers = [bitmap, offsets] if column.form.list_size < 0 else [bitmap]
        return pa.Array.from_buffers(column.type, rows, buffers, children=[items])

    def _items(
        self, column: Wanted, item: pa.DataType, count: int, nulls: int, bitmap: Any, slots: Any, text: Any, words: Any
    ) -> pa.Array:
        if column.form.slot is not _Slot.CODE:
            return pa.Array.from_buffers(item, count, [bitmap, slots] if text is None else [bitmap, slots, text], nulls)
        if words is not None:
            size, *buffers = words
            narrow = pa.Array.from_buffers(pa.string() if column.form.is_text else pa.binary(), size, [None, *buffers])
            self._words[column.leaf] = narrow if narrow.type == item.value_type else narrow.cast(item.value_type)
        return pa.DictionaryArray.from_buffers(item, count, [bitmap, slots], self._words[column.leaf], nulls)
