"""Outputs inside key=value folders, which leave out a column if the folder's name already gives it for every row."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import BinaryIO

import pyarrow as pa

from tfmeta.errors import ReadError, WriteError
from tfmeta.io.sources.partitions import keys_in
from tfmeta.io.sources.where import parse_as, single_values
from tfmeta.io.writers.output import Writer, open_writer
from tfmeta.storage import PathLike, cause_of, locate

FolderKeys = Mapping[str, bytes | None]


def folder_keys(output_name: str) -> FolderKeys:
    try:
        return keys_in(output_name)
    except ReadError:  # A key with two values gives no column.
        return {}


def implied_keys(keys: FolderKeys, data: pa.RecordBatch) -> frozenset[str]:
    """The keys whose value every row has. Rows are null in a column that they lack."""
    names = data.schema.names
    return frozenset(key for key, text in keys.items() if (_all_are(data[key], text) if key in names else text is None))


def _all_are(cells: pa.Array, text: bytes | None) -> bool:
    if text is None:
        return bool(cells.is_null().true_count == len(cells))
    values = single_values(cells)
    try:
        wanted = parse_as(values.type, text.decode())
        return all(value == wanted for value in values.unique().to_pylist())
    except (ValueError, OverflowError, pa.ArrowException):
        return False


def kept_columns(names: Collection[str], implied: Collection[str]) -> list[str]:
    """A file needs a column to have rows, so the last ones are not left out."""
    return [name for name in names if name not in implied] or list(names)


class WaitingRows:
    """Stands in for a Writer until the last row shows which columns the file needs. `schema` then has those."""

    def __init__(self, keys: FolderKeys, schema: pa.Schema, spool: BinaryIO) -> None:
        self.schema, self.rows = schema, 0
        self._keys, self._spool = dict(keys), spool
        self._stream = pa.ipc.new_stream(spool, schema)

    def write(self, batch: pa.RecordBatch) -> None:
        self._keys = {key: self._keys[key] for key in implied_keys(self._keys, batch)}
        self._stream.write_batch(batch)
        self.rows += batch.num_rows

    def write_to(self, path: PathLike) -> None:
        self._stream.close()
        self._spool.seek(0)
        names = kept_columns(self.schema.names, self._keys)
        self.schema = pa.schema([self.schema.field(name) for name in names], self.schema.metadata)
        with open_writer(path, self.schema) as writer:
            for batch in pa.ipc.open_stream(self._spool):
                writer.write(batch.select(names))


@contextmanager
def open_rows(path: PathLike, schema: pa.Schema) -> Iterator[Writer | WaitingRows]:
    """Like `open_writer`, but the file leaves out the columns that its folders imply."""
    name = locate(path).name
    keys = {key: text for key, text in folder_keys(name).items() if key in schema.names}
    if not keys or len(set(schema.names)) < len(schema):  # The writer refuses a repeated name.
        with open_writer(path, schema) as writer:
            yield writer
        return
    try:
        with tempfile.TemporaryFile(prefix="tfmeta-") as spool:
            yield (rows := WaitingRows(keys, schema, spool))
            rows.write_to(path)
    except OSError as error:
        raise WriteError(f"{name}: cannot wait in a temporary file: {cause_of(error)}; TMPDIR says where") from None
