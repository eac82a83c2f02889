"""How large batches are: large enough to hide the cost of a call, and small enough for memory to stay flat."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from tfmeta.columns.strings import byte_lengths
from tfmeta.columns.types import PLAIN_TEXT

_BATCH_BYTES = 16 << 20
_WIDE_BATCH_BYTES = 32 << 20
_BYTES_FOR_EACH_COLUMN = 16 << 10
MAX_ROWS = 1 << 18
# Batches below this are joined with their neighbours.
FEW_ROWS = 1 << 13
_JOINED_ROWS = 1 << 15
_MAX_JOINED = 4096
_SMALL_ROW_BYTES = 256
_SAMPLED = 16
_SPELLED_BYTES = 256 << 20


def batch_bytes(columns: int) -> int:
    """Each column of a batch costs some microseconds, so the batches of a very wide table are larger."""
    return min(max(_BATCH_BYTES, columns * _BYTES_FOR_EACH_COLUMN), _WIDE_BATCH_BYTES)


def batch_rows(rows: int, size: int, columns: int) -> int:
    """The length of the equal batches into which to cut `rows` rows that take `size` bytes."""
    pieces = max(1, -(-size // batch_bytes(columns)), -(-rows // MAX_ROWS))
    return max(1, -(-rows // pieces))


def sliced(batch: pa.RecordBatch, rows: int) -> Iterator[pa.RecordBatch]:
    if batch.num_rows <= rows:
        yield batch
    else:
        yield from (batch.slice(start, rows) for start in range(0, batch.num_rows, rows))


def resized(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The same rows, with large batches cut and small ones joined. Those before a failure still come out."""
    waiting: list[pa.RecordBatch] = []
    rows = size = 0
    try:
        for batch, own_size in _measured(batches):
            limit = batch_bytes(batch.num_columns)
            small = batch.num_rows < FEW_ROWS and own_size < limit // 4
            full = rows >= _JOINED_ROWS or size + own_size > limit or len(waiting) == _MAX_JOINED
            if waiting and (full or not small or not batch.schema.equals(waiting[0].schema)):
                yield from joined(waiting)
                waiting, rows, size = [], 0, 0
            if small:
                waiting.append(batch)
                rows, size = rows + batch.num_rows, size + own_size
            else:
                yield from sliced(batch, batch_rows(batch.num_rows, own_size, batch.num_columns))
    except Exception:
        yield from joined(waiting)
        raise
    yield from joined(waiting)


def _measured(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Each batch with about its size.

    That of its buffers is far cheaper to find, but for a slice is the whole table's. Slices are therefore sampled.
    """
    last_buffers, row_size = 0, 0.0
    for index, batch in enumerate(batches):
        buffers, rows = batch.get_total_buffer_size(), batch.num_rows
        if buffers <= _SMALL_ROW_BYTES * rows:
            yield batch, buffers
            continue
        if buffers != last_buffers or rows >= FEW_ROWS or not index % _SAMPLED or not row_size:
            last_buffers, row_size = buffers, size_of(batch) / rows if rows else 0.0
        yield batch, round(row_size * rows)


def size_of(data: pa.RecordBatch | pa.Array | pa.ChunkedArray) -> int:
    try:
        return int(data.nbytes)
    except (pa.ArrowTypeError, pa.ArrowNotImplementedError):  # Older versions cannot measure views.
        return int(data.get_total_buffer_size())


def joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    """Batches of one schema as a single one, where Arrow can do that."""
    if len(batches) < 2 or any(map(_has_coded_halves, batches[0].schema.types)):
        return batches
    try:
        return [pa.concat_batches(batches)]
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowCapacityError):
        return batches  # Their dictionaries hold nulls, or together outgrow the type of the codes.


def _has_coded_halves(arrow_type: pa.DataType, is_coded: bool = False) -> bool:
    """When Arrow joins dictionaries of float16, it takes their bits for integers."""
    if isinstance(arrow_type, pa.DictionaryType):
        return _has_coded_halves(arrow_type.value_type, True)
    if isinstance(arrow_type, pa.BaseExtensionType):
        return _has_coded_halves(arrow_type.storage_type, is_coded)
    if not arrow_type.num_fields:
        return is_coded and pa.types.is_float16(arrow_type)
    return any(_has_coded_halves(arrow_type.field(index).type, is_coded) for index in range(arrow_type.num_fields))


def decodable_rows(batch: pa.RecordBatch, positions: Iterable[int]) -> int:
    """How many rows at a time can have their dictionaries spelled out: a few bytes of codes may stand for gigabytes."""
    spelled = sum(_spelled_out(batch.column(position)) for position in positions)
    return max(1, batch.num_rows // -(-max(spelled, 1) // _SPELLED_BYTES))


def _spelled_out(array: pa.Array) -> int:
    """An upper bound."""
    if isinstance(array, pa.DictionaryArray):
        words = array.dictionary
        bound = len(array) * words.get_total_buffer_size()
        if bound < _SPELLED_BYTES // 16 or words.type.id not in PLAIN_TEXT or not len(words):
            return 0
        return len(array) * int(byte_lengths(words).max())
    if isinstance(array, pa.StructArray):
        return sum(_spelled_out(array.field(index)) for index in range(array.type.num_fields))
    return _spelled_out(array.values) if array.type.num_fields == 1 else 0
