"""The parts of one output, which wait on disk until the pass is over, and the file that is made of them."""

import dataclasses
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta import storage
from tfmeta.columns import Indices
from tfmeta.concurrency import ordered_map
from tfmeta.errors import Notice, WriteError
from tfmeta.io.batch import Batch
from tfmeta.io.byte_pieces import Unwritable
from tfmeta.io.recast import recast
from tfmeta.io.request import Expected
from tfmeta.io.subsets import rows_at
from tfmeta.io.writers import Target, Writer, open_writer
from tfmeta.io.writers.folders import folder_keys, implied_keys, kept_columns
from tfmeta.io.writers.output import refusals
from tfmeta.io.writers.parquet import fills_a_row_group
from tfmeta.jobs.quarantine import rechecking
from tfmeta.jobs.quarantine.fields import AS_TEXT, Chooser, converted
from tfmeta.jobs.quarantine.ledger import Ledger, LedgerEntry
from tfmeta.jobs.quarantine.part_store import PartStore
from tfmeta.jobs.quarantine.parts import NOTES, OutputPart, extended, first_row_of, part_of, without_idle_words
from tfmeta.jobs.quarantine.row_groups import BySchema, makes_a_row_group
from tfmeta.jobs.quarantine.sorting import added_prefix
from tfmeta.paths import dotted
from tfmeta.storage.filetypes import PARQUET, TSV
from tfmeta.validation import Rules
from tfmeta.wording import listed

_ALWAYS_ON_BAD_ROWS = ("reasons", "file", "row", "line", "raw")


@dataclass(frozen=True, slots=True)
class Spool:
    """One output, and its parts. `stored` is the Arrow schema that the input declares."""

    output: storage.Location
    target: Target
    parts: PartStore
    holds_bad_rows: bool
    rules: Rules
    expected: Mapping[str, Expected]
    stored: pa.Schema
    _fields: BySchema[pa.Schema] = dataclasses.field(default_factory=BySchema)

    def put_row_group(self, ledger: Ledger, written: Batch, rows: Indices) -> bool:
        """Store these rows as a finished row group, if they can be one. `ledger` is still that of the batch alone."""
        data, keys = written.data, folder_keys(self.output.name)
        if self.target.format is not PARQUET or self.holds_bad_rows or written.failures:
            return False
        if not set(keys).isdisjoint(ledger.columns) or not makes_a_row_group(data, len(rows)):
            return False
        try:
            fields = self._fields.of(data.schema, lambda _: self._body_schema(ledger)[0])
            encoder = self.parts.encoder(fields)
            group = encoder.encode_rows(data, rows)
        except (Unwritable, pa.ArrowException):  # Other fields may hold them. If none do, the end will say so.
            return False
        name = self.parts.put_row_group(encoder, group)
        ledger.parts.append(LedgerEntry(name, len(rows), group.size, implied_keys(keys, data), fields=fields))
        return True

    def put(self, ledger: Ledger, batch: Batch, written: Batch, rows: Indices, reasons: pa.Array | None) -> None:
        """Store these rows of the batch as one part, and list it in the batch's ledger. Bad rows have `reasons`.

        `written` is the batch from `as_written`, which all of its parts share.
        """
        keys, names = folder_keys(self.output.name), batch.data.schema.names
        keyed = rows_at(batch.data.select([name for name in names if name in keys]), rows)
        implied = implied_keys(keys, keyed)
        is_of_records = not (self.target.is_columnar or self.target.is_delimited)
        left_out = sorted(set(names).difference(kept_columns(names, implied))) if is_of_records and implied else []
        values = first_row_of(rows_at(written.data.select(left_out), rows[:1]), self.expected) if left_out else None
        part = part_of(written, rows, self.target, reasons, self.expected, left_out)
        if self.target.is_columnar:
            part = part._replace(body=without_idle_words(part.body, self.stored))
        ledger.parts.append(LedgerEntry(self.parts.put(part), len(rows), part.size, implied, values))
        ledger.notes.update(part.notes_in_use)
        if not self.target.is_columnar:
            ledger.note_units(batch, rows)

    @contextmanager
    def written(self, ledger: Ledger, guard_cells: bool) -> Iterator[None]:
        """Joins the parts on entry. The file gets its name when the block ends."""
        self._refuse_mixed_units(ledger)
        if (draft := self.parts.draft) is not None:
            draft.finish()
        implied = frozenset(folder_keys(self.output.name)).intersection(*(entry.implied for entry in ledger.parts))
        ledger = replace(ledger, columns=dict.fromkeys(kept_columns(ledger.columns, implied)))
        with refusals(self.target):
            body, notices = self._body_schema(ledger)
        prefix = added_prefix(ledger.columns)
        wanted = ledger.notes.union(_ALWAYS_ON_BAD_ROWS if self.holds_bad_rows else ())
        notes = [name for name in NOTES.names if name in wanted]
        added = [NOTES.field(name).with_name(prefix + name) for name in notes]
        schema = pa.schema([*body, *added])
        if (schema.names, schema.types) == (self.stored.names, self.stored.types):  # Metadata may describe the columns.
            schema = schema.with_metadata(self.stored.metadata or {})
        guarded = set(schema.names if guard_cells else [field.name for field in added])

        def is_ready(entry: LedgerEntry) -> bool:
            return entry.fields is not None and entry.fields.equals(schema)

        def encoded(entries: list[LedgerEntry]) -> Any:
            if is_ready(entries[0]):
                return self.parts.row_group(entries[0])
            parts = [self._part(entry, ledger) for entry in entries]
            parts = [
                OutputPart(part.body, part.notes.select(notes).rename_columns(schema.names[len(body) :]))
                for part in parts
            ]
            return _encoded(writer, parts, body)

        beginning = None if draft is None else draft.beginning(list(takewhile(is_ready, ledger.parts)))
        remaining = ledger.parts[len(beginning.described) if beginning else 0 :]
        with open_writer(
            self.output, schema, guarded=guarded, delimiter=ledger.delimiter, beginning=beginning
        ) as writer:
            for chunk in ordered_map(encoded, self._encoded_together(remaining)):
                writer.append(chunk)
            writer.finish()
            yield
        if self.target.is_delimited and ledger.parts and "," in ledger.decimals:
            notices += self._decimal_comma_notices(ledger)
        if notes and not self.holds_bad_rows:
            notices.append(
                f"cells of unchecked features could not be typed, so {prefix}{notes[0]} keeps their rows whole"
            )
        if self._may_be_misread(ledger) and (text := rechecking.misreading(self.rules, self.output, ledger.types)):
            notices.append(f"{text}; {self.target.format.name} stores no types, so write .parquet or .arrow")
        for text in notices:
            warnings.warn(f"{self.output.name}: {text}", Notice, stacklevel=3)

    def _refuse_mixed_units(self, ledger: Ledger) -> None:
        for path, units in ledger.units.items():
            if len(units) > 1:
                raise WriteError(
                    f"{self.output.name}: column {dotted(path)!r} holds times in {listed(sorted(units))}, which "
                    f"{self.target.format.name} could not tell apart; write .parquet or .arrow, or name one unit in "
                    "the feature's time_domain"
                )

    def _part(self, entry: LedgerEntry, ledger: Ledger) -> OutputPart:
        """A stored part, with any column that it left out and that other parts have other values in."""
        part = self.parts.part(entry)
        if entry.left_out is None:
            return part
        values = entry.left_out.select([name for name in entry.left_out.schema.names if name in ledger.columns])
        columns = values.take(np.zeros(entry.rows, np.int64)) if values.num_columns else values
        return OutputPart(
            pa.record_batch([extended(part.body.column(0), columns, self.target)], ["record"]), part.notes
        )

    def _encoded_together(self, entries: list[LedgerEntry]) -> Iterator[list[LedgerEntry]]:
        """The parts of each of Parquet's row groups. In other formats, each part by itself."""
        group: list[LedgerEntry] = []
        rows = size = 0
        for entry in entries:
            if entry.fields is not None and group:
                yield group
                group, rows, size = [], 0, 0
            group.append(entry)
            rows, size = rows + entry.rows, size + entry.size
            if self.target.format is not PARQUET or entry.fields is not None or fills_a_row_group(rows, size):
                yield group
                group, rows, size = [], 0, 0
        if group:
            yield group

    def _decimal_comma_notices(self, ledger: Ledger) -> list[str]:
        """Cells keep their text, and 1.250 reads back as 1250 only where a reader expects decimal commas."""
        if "." in ledger.decimals:
            return ["its inputs differ in their decimal marks, and so do its rows; write .parquet or .jsonl"]
        if self.target.format is TSV or ledger.delimiter != ";":
            return ["its numbers keep their decimal commas; read it with --decimal ,"]
        return []

    def _may_be_misread(self, ledger: Ledger) -> bool:
        """Rows that were copied as they stood, and were all typed alike, read back as they were read."""
        if self.holds_bad_rows or self.target.is_columnar or not ledger.parts:
            return False
        if self.target.is_delimited and "," in ledger.decimals:  # That has a notice of its own.
            return False
        if self.output.filesystem is None and not os.path.isfile(self.output.path):  # A pipe cannot be read again.
            return False
        were_copied = ledger.formats == {self.target.record_format}
        return not were_copied or any(len(ledger.types[name]) > 1 for name in ledger.columns)

    def _body_schema(self, ledger: Ledger) -> tuple[pa.Schema, list[str]]:
        """The columns of the data, and notices of those that could not keep their type."""
        if not self.target.is_columnar:
            return pa.schema([(name, pa.large_binary()) for name in ledger.columns]), []
        declared = {column.name: column for column in self.stored}
        choices = [self._chooser(name, ledger, declared.get(name)).choose() for name in ledger.columns]
        fields = [column.with_nullable(column.name not in ledger.never_null) for column, _ in choices]
        return pa.schema(fields), [notice for _, notice in choices if notice is not None]

    def _chooser(self, name: str, ledger: Ledger, declared: pa.Field | None) -> Chooser:
        def arrays() -> Iterator[pa.Array]:
            for entry in ledger.parts:
                if (array := self.parts.column(entry, name)) is not None:
                    yield array

        return Chooser(
            name,
            ledger.types[name],
            declared,
            self.expected.get(name),
            for_parquet=self.target.format is PARQUET,
            arrays=arrays,
            passes=partial(self._passes, name),
        )

    def _passes(self, name: str, array: pa.Array) -> bool:
        if self.holds_bad_rows:
            return True
        as_read = recast(Batch(pa.RecordBatch.from_arrays([array], [name])), self.expected)
        return not as_read.failures and rechecking.passes(self.rules, name, as_read.data.column(0))


def _encoded(writer: Writer, parts: list[OutputPart], body: pa.Schema) -> Any:
    target = writer.target
    if target.format is PARQUET:
        return writer.encode_row_group([_aligned(part, body, target) for part in parts])
    (part,) = parts
    if target.is_columnar or target.is_delimited:
        return writer.encode(_aligned(part, body, target))
    return writer.encode_records(extended(part.body.column(0), part.notes, target))


def _aligned(part: OutputPart, body: pa.Schema, target: Target) -> pa.RecordBatch:
    """The part's rows in the columns of the output."""
    arrays = dict(zip(part.body.schema.names, part.body.columns, strict=True))
    columns = [_column(arrays.get(field.name), field, part.body.num_rows, target) for field in body]
    columns += part.notes.columns
    return pa.RecordBatch.from_arrays(columns, body.names + part.notes.schema.names) if columns else part.body


def _column(array: pa.Array | None, field: pa.Field, rows: int, target: Target) -> pa.Array:
    if array is None:
        return pa.nulls(rows, field.type)
    if isinstance(array, pa.DictionaryArray) and array.type.value_type == field.type:  # The writer may use the codes.
        return array
    try:
        return converted(array, field)
    except Unwritable as refusal:
        if field.metadata != AS_TEXT:
            raise
        cause = f"shards differ in type, which only text could hold, but {refusal.cause}"
        raise WriteError(f"{target.name}: {cause}; validate those shards separately") from None
