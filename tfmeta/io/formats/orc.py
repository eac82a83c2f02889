"""ORC files, read by pyarrow a stripe at a time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyarrow import orc

from tfmeta.errors import ReadError
from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import Extent, joined_up_to, numbered_extents
from tfmeta.io.files import InputFile
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema, no_rows
from tfmeta.io.soundness import check_sound

# The columns in which Hive's transactional tables wrap each row, whether it was written or deleted.
_ACID_COLUMNS = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"]


def declared_schema(file: InputFile, request: ReadRequest) -> pa.Schema:
    return _opened(file.decompressed(), request)[1]


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    """Runs of stripes. pyarrow does not tell their lengths, so one column of each is read."""
    reader, _ = _opened(file, request)
    with file.reading("a stripe"):
        rows = [reader.read_stripe(stripe, [0]).num_rows for stripe in range(reader.nstripes)]
    return list(joined_up_to(numbered_extents(rows, file.size), size))


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    file = file.decompressed()
    reader, schema = _opened(file, request)
    if not reader.nrows:
        yield partial(iter, [Batch(no_rows(schema), file.name, size=file.size)])
    # pyarrow takes a dot in a name for a step into a struct, and no columns for all of them.
    positions = [reader.schema.get_field_index(name) for name in schema.names] or [0]
    row = extent.first_row
    for stripe in range(reader.nstripes)[extent.start : extent.stop]:
        with file.reading(f"stripe {stripe:,} (from row {row:,} on)"):
            whole = reader.read_stripe(stripe, positions).select(schema.names)
        check_sound(whole, None, file.name, row)
        for data in sizing.resized([whole]):
            yield partial(iter, [Batch(data, file.name, row, size=file.size * data.num_rows // reader.nrows)])
            row += data.num_rows


def _opened(file: InputFile, request: ReadRequest) -> tuple[Any, pa.Schema]:
    """The reader, and the columns that the request wants."""
    with file.reading(f"the ORC footer, which should end at byte {file.size:,},"):
        reader = orc.ORCFile(file.open())
        schema = reader.schema
    if schema.names == _ACID_COLUMNS:
        raise ReadError(
            f"{file.name}: this is part of a transactional Hive table, whose files hold deleted rows; "
            "export the table with Hive"
        )
    return reader, chosen_schema(schema, chosen_columns(schema, request, file.name))
