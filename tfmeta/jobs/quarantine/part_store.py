"""Where the parts of one output wait, and how each is got back."""

import io
import os
from dataclasses import dataclass, field

import pyarrow as pa

from tfmeta import storage
from tfmeta.errors import WriteError
from tfmeta.io.formats.parquet.footer import open_reader
from tfmeta.io.writers.parquet import ParquetSink, RowGroup, RowGroupEncoder, only_row_group
from tfmeta.jobs.quarantine.draft import Draft
from tfmeta.jobs.quarantine.ledger import LedgerEntry
from tfmeta.jobs.quarantine.parts import NOTES, OutputPart
from tfmeta.jobs.quarantine.row_groups import BySchema


@dataclass(frozen=True, slots=True)
class PartStore:
    """A part is a file in `folder`, unless it is a row group that the `draft` took.

    Only a job that is shown all its blocks in order, in one process, has a draft.
    """

    folder: storage.Location
    output_name: str
    draft: Draft | None = None
    _encoders: BySchema[RowGroupEncoder] = field(default_factory=BySchema)

    def encoder(self, fields: pa.Schema) -> RowGroupEncoder:
        return self._encoders.of(fields, RowGroupEncoder)

    def put(self, part: OutputPart) -> str:
        """Gives the part's name."""
        self._write(name := _fresh_name(), part.packed())
        return name

    def put_row_group(self, encoder: RowGroupEncoder, group: RowGroup) -> str:
        """Gives the part's name."""
        name = _fresh_name()
        if self.draft is None or not self.draft.hold(name, encoder, group):
            self._write(name, _as_file(encoder, group))
        return name

    def part(self, entry: LedgerEntry) -> OutputPart:
        if entry.fields is None:
            return OutputPart.unpacked(self._content(entry))
        notes = pa.record_batch([pa.nulls(entry.rows, note.type) for note in NOTES], schema=NOTES)
        return OutputPart(self._decoded(entry, entry.fields.names), notes)

    def column(self, entry: LedgerEntry, name: str) -> pa.Array | None:
        """One column of a part, if it has it. The others are not decoded."""
        if entry.fields is None:
            return OutputPart.column(self._content(entry), name)
        return self._decoded(entry, [name]).column(0) if name in entry.fields.names else None

    def row_group(self, entry: LedgerEntry) -> RowGroup:
        """A part that is one, and that the draft has not written."""
        held = None if self.draft is None else self.draft.held(entry.name)
        return held or only_row_group(pa.py_buffer(self._content(entry)))

    def _decoded(self, entry: LedgerEntry, names: list[str]) -> pa.RecordBatch:
        """Some columns of a part that is a row group."""
        encoder = self.encoder(entry.fields)
        leaves = encoder.leaves_of(set(names))
        table = None if self.draft is None else self.draft.read(entry.name, leaves)
        if table is None:
            file = pa.BufferReader(_as_file(encoder, self.row_group(entry)))
            table = open_reader(file).read_row_group(0, leaves, False)
        return pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)

    def _content(self, entry: LedgerEntry) -> bytes:
        return storage.read_bytes(self.folder / entry.name)

    def _write(self, name: str, content: pa.Buffer) -> None:
        store, path = self.folder.filesystem, (self.folder / name).path
        try:
            with open(path, "wb") if store is None else store.open_output_stream(path) as file:
                file.write(content)
        except Exception as error:  # An fsspec file system raises whatever its client does.
            unseen = isinstance(error, FileNotFoundError)
            hint = "; on a cluster, every worker must reach the output's folder under the same name" * unseen
            raise WriteError(f"{self.output_name}: cannot be written: {storage.cause_of(error)}{hint}") from None


def _fresh_name() -> str:
    """So that a worker that repeats another's shard cannot get in its way."""
    return os.urandom(8).hex()


def _as_file(encoder: RowGroupEncoder, group: RowGroup) -> pa.Buffer:
    file = io.BytesIO()
    sink = ParquetSink(file, encoder)
    sink.append(group)
    sink.finish()
    return pa.py_buffer(file.getbuffer())
