"""Arrow IPC files and streams, and Feather files."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import pyarrow as pa

from tfmeta.errors import ReadError
from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import WHOLE, Extent, joined_up_to, numbered_extents
from tfmeta.io.files import InputFile
from tfmeta.io.formats.pandas_index import RangeIndex, named_range_index
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema, no_rows
from tfmeta.io.soundness import check_sound

_MAGIC = b"ARROW1"
_END_OF_STREAM = b"\0\0\0\0"  # Since Arrow 0.15 it follows four bytes of 0xff.

# Batches of one schema. A file holds one such table, but streams may be laid end to end.
_Table = tuple[pa.Schema, Iterator[pa.RecordBatch]]


def declared_schema(file: InputFile, request: ReadRequest) -> pa.Schema:
    file = file.decompressed()
    with file.open() as source:
        schema, _ = next(_tables(file, source))
        chosen = chosen_schema(schema, chosen_columns(schema, request, file.name))
    index = _range_index(file, request)
    return chosen if index is None else chosen.append(index.field)


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    """Runs of record batches, which are read to count their rows. Only a file has a footer that says where each is."""
    if not file.head().startswith(_MAGIC):
        return []
    with file.open() as source, file.reading("a record batch"):
        _, batches = next(_tables(file, source))
        rows = [data.num_rows for data in batches]
    return list(joined_up_to(numbered_extents(rows, file.size), size))


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    file = file.decompressed()
    first_row, index = extent.first_row, _range_index(file, request)
    for data in sizing.resized(_sound_batches(file, request, extent)):
        size = min(sizing.size_of(data), file.size)
        block: Block = partial(iter, [Batch(data, file.name, first_row, size=size)])
        yield block if index is None else partial(index.added_to, block)
        first_row += data.num_rows


def _range_index(file: InputFile, request: ReadRequest) -> RangeIndex | None:
    """Only a pass over the file tells whether it has the index's number of rows."""
    if len(file.head()) == file.size and b"pandas" not in file.head():  # This spares small files a second opening.
        return None
    with file.open() as source:
        schema, _ = next(_tables(file, source))
    if (index := named_range_index(schema, request)) is None:
        return None
    rows = sum(data.num_rows for data in _sound_batches(file, ReadRequest(keep_others=False)))
    return index if rows == len(index.values) else None


def _sound_batches(file: InputFile, request: ReadRequest, extent: Extent = WHOLE) -> Iterator[pa.RecordBatch]:
    rows = extent.first_row
    with file.open() as source:
        for schema, batches in _tables(file, source, extent):
            chosen = chosen_columns(schema, request, file.name)
            rows_before = rows
            for index in count(extent.start):
                with file.reading(f"record batch {index:,} (from row {rows:,} on)"):
                    if (data := next(batches, None)) is None:
                        break
                    data.validate()
                data = data if chosen is None else data.select(chosen)
                check_sound(data, None, file.name, rows)
                rows += data.num_rows
                yield from sizing.sliced(data, sizing.decodable_rows(data, range(data.num_columns)))
                del data  # Otherwise it would be held while the next is decompressed.
            if rows == rows_before:
                yield no_rows(chosen_schema(schema, chosen))


def _tables(file: InputFile, source: Any, extent: Extent = WHOLE) -> Iterator[_Table]:
    if file.head().startswith(_MAGIC):
        with file.reading(f"the Arrow footer, which should end at byte {file.size:,},"):
            try:
                reader = pa.ipc.open_file(source)
            except (OSError, pa.ArrowException):
                file.check_end((_MAGIC,), "Arrow")
                raise
            schema = reader.schema
        yield schema, map(reader.get_batch, range(reader.num_record_batches)[extent.start : extent.stop])
    elif file.head().startswith(b"FEA1"):
        from pyarrow import feather

        with file.reading("the Feather file"):
            table = feather.read_table(source)
        yield table.schema, iter(table.to_batches())
    else:
        yield _stream(file, source)
        while source.tell() < file.size:
            yield _stream(file, source)


def _stream(file: InputFile, source: Any) -> _Table:
    with file.reading(f"the Arrow stream's schema, at byte {source.tell():,},"):
        reader = pa.ipc.open_stream(source)
        return reader.schema, _until_end_marker(reader, file, source)


def _until_end_marker(reader: Any, file: InputFile, source: Any) -> Iterator[pa.RecordBatch]:
    """A stream cut between two messages looks complete to Arrow."""
    last_end = source.tell()
    for data in reader:
        last_end = source.tell()
        yield data
    end = source.tell()
    tail = source.read_at(8, end - 8)
    source.seek(end)
    if not (
        (end - last_end >= 8 and tail == b"\xff" * 4 + _END_OF_STREAM) or _ends_the_old_way(file, tail, end - last_end)
    ):
        raise ReadError(
            f"{file.name}: the Arrow stream stops at byte {end:,} without its end marker, so it was cut short "
            "or its writer was never closed"
        )


def _ends_the_old_way(file: InputFile, tail: bytes, length: int) -> bool:
    return length == len(_END_OF_STREAM) and tail.endswith(_END_OF_STREAM) and not file.head().startswith(b"\xff" * 4)
