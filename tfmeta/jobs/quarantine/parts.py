"""One batch's rows for one output, as near to their final form as is possible before all columns are known."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.strings import is_utf8
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.byte_pieces import Unwritable, choose, join, large, texts
from tfmeta.io.request import Expected
from tfmeta.io.sizing import size_of
from tfmeta.io.sources.partitions import is_partition
from tfmeta.io.subsets import rows_at
from tfmeta.io.unify import item_type
from tfmeta.io.writers import Target, csv, jsonl
from tfmeta.io.writers.output import records_of, refusals
from tfmeta.io.writers.types import fitted, holds, plain_type, portable_type, storage_type
from tfmeta.jobs.quarantine.logical_values import for_text, for_tfrecord
from tfmeta.jobs.quarantine.sorting import REASONS_TYPE
from tfmeta.storage.filetypes import JSONL, TFRECORD

# The columns that may be added to a row, less their prefix. A part has them all, after its own.
NOTES = pa.schema(
    {
        "reasons": REASONS_TYPE,
        "file": pa.large_string(),
        "row": pa.int64(),
        "line": pa.int64(),
        "raw": pa.large_string(),
        "raw_bytes": pa.large_binary(),
    }
)


class OutputPart(NamedTuple):
    """`body` is typed columns for Parquet and Arrow, columns of text for CSV, and otherwise one column of records."""

    body: pa.RecordBatch
    notes: pa.RecordBatch

    @property
    def notes_in_use(self) -> list[str]:
        return [name for name in NOTES.names if self.notes[name].null_count < self.notes.num_rows]

    @property
    def size(self) -> int:
        return size_of(self.body) + size_of(self.notes)

    def packed(self) -> pa.Buffer:
        names = [*self.body.schema.names, *NOTES.names]
        batch = pa.RecordBatch.from_arrays([*self.body.columns, *self.notes.columns], names)
        sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        return sink.getvalue()

    @staticmethod
    def unpacked(content: bytes) -> "OutputPart":
        batch = pa.ipc.open_stream(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_next_batch()
        boundary = batch.num_columns - len(NOTES)
        return OutputPart(batch.select(range(boundary)), batch.select(range(boundary, batch.num_columns)))

    @staticmethod
    def column(content: bytes, name: str) -> pa.Array | None:
        """One column of a packed part's body, if it has it. The others are not decompressed."""
        names = pa.ipc.open_stream(content).schema.names[: -len(NOTES)]
        if name not in names:
            return None
        options = pa.ipc.IpcReadOptions(included_fields=[names.index(name)], use_threads=False)
        return pa.ipc.open_stream(content, options=options).read_next_batch().column(0)


def as_written(batch: Batch, target: Target, expected: Mapping[str, Expected]) -> Batch:
    """The batch with its recast and logical columns as the target's format holds them."""
    if target.is_columnar and batch.stored is not None:  # These formats keep the types that the input stores.
        return replace(batch, data=batch.stored, failures=_unrecast(batch))
    if batch.spelling.paths and not target.is_columnar:
        return (for_tfrecord if target.format is TFRECORD else for_text)(batch, expected)
    return batch


def part_of(
    batch: Batch,
    rows: Indices,
    target: Target,
    reasons: pa.Array | None,
    expected: Mapping[str, Expected],
    left_out: Sequence[str] = (),
) -> OutputPart:
    """These rows of a batch from `as_written`. Good rows have no `reasons`, and are not told where they came from."""
    as_it_was = batch.record_format is target.record_format
    if left_out:  # A record that has such a column itself is made anew.
        as_it_was = as_it_was and all(is_partition(batch.data.schema.field(name)) for name in left_out)
        batch = replace(batch, data=batch.data.drop_columns(left_out))
    lost = _faulty(batch, whole_rows_only=as_it_was)[rows]
    with refusals(target, lambda row: batch.examples(rows[row : row + 1], [None])[0].place):
        if as_it_was and not target.is_delimited:
            body = _kept_records(batch, rows, lost, target)
        else:
            data = rows_at(_kept_cells(batch) if as_it_was else _portable(batch.data), rows)
            if not target.is_columnar:
                data = _with_counting_booleans(data, expected)
            may_empty_cells = reasons is not None and batch.original is not None
            body, emptied = _converted(data, target, may_empty_cells=may_empty_cells)
            lost |= emptied
    notes = {field.name: pa.nulls(len(rows), field.type) for field in NOTES}
    if reasons is not None:
        notes |= {"reasons": reasons, **_origins(batch, rows)}
    if lost.any():
        notes |= _raw(batch, rows, lost, target)
    return OutputPart(body, pa.RecordBatch.from_arrays(list(notes.values()), schema=NOTES))


def without_idle_words(body: pa.RecordBatch, stored: pa.Schema) -> pa.RecordBatch:
    """A few rows keep their batch's whole dictionaries. Those that the output will not have are spelled out."""
    uncoded = {field.name for field in stored if not holds(field.type, pa.types.is_dictionary)}
    for position, (field, array) in enumerate(zip(body.schema, body.columns, strict=True)):
        values = array.values if isinstance(array, pa.ListArray | pa.LargeListArray) else array
        is_idle = isinstance(values, pa.DictionaryArray) and len(values.dictionary) > len(values)
        if is_idle and field.name in uncoded:
            plain = plain_type(field.type)
            body = body.set_column(position, field.with_type(plain), fitted(array, plain, field.name))
    return body


def first_row_of(data: pa.RecordBatch, expected: Mapping[str, Expected]) -> pa.RecordBatch:
    """Plain values that `extended` can add to records, small enough for a ledger."""
    first = _with_counting_booleans(_portable(data.slice(0, 1)), expected)
    plain = [each.dictionary_decode() if isinstance(each, pa.DictionaryArray) else each for each in first.columns]
    return pa.record_batch([pa.concat_arrays([each]) for each in plain], first.schema.names)


def _unrecast(batch: Batch) -> tuple[ParseFailure, ...]:
    """The failures that left a cell null in `stored` too, and not only when its column was recast."""
    assert batch.stored is not None
    recast = {name for name in batch.data.schema.names if batch.data[name].type != batch.stored[name].type}
    return tuple(failure for failure in batch.failures if not (failure.feature and failure.feature[0] in recast))


def _portable(data: pa.RecordBatch) -> pa.RecordBatch:
    for position, field in enumerate(data.schema):
        if (portable := portable_type(field.type)) != field.type:
            data = data.set_column(position, field.name, fitted(data.column(position), portable, field.name))
    return data


def _with_counting_booleans(data: pa.RecordBatch, expected: Mapping[str, Expected]) -> pa.RecordBatch:
    """Booleans as 1 and 0 under features that count something, where text may not say "true"."""
    for position, field in enumerate(data.schema):
        if field.name in expected and holds(field.type, pa.types.is_boolean):
            stored = storage_type(field.type)
            if (wanted := _counting_type(stored, expected[field.name])) != stored:
                array = fitted(data.column(position), stored, field.name).cast(wanted)
                data = data.set_column(position, field.name, array)
    return data


def _counting_type(arrow_type: pa.DataType, expected: Expected | None) -> pa.DataType:
    if expected is None:
        return arrow_type
    if pa.types.is_boolean(arrow_type):
        return pa.int8() if expected.counts else arrow_type

    def child(field: pa.Field) -> pa.Field:
        return field.with_type(_counting_type(field.type, expected.children.get(field.name)))

    if isinstance(arrow_type, pa.StructType):
        return pa.struct(map(child, arrow_type))
    if isinstance(arrow_type, pa.MapType):
        keys = _counting_type(arrow_type.key_type, expected.children.get("key"))
        return pa.map_(keys, _counting_type(arrow_type.item_type, expected.children.get("value")))
    if (item := item_type(arrow_type)) is None or (wanted := _counting_type(item, expected)) == item:
        return arrow_type
    return pa.large_list(wanted)


def _faulty(batch: Batch, whole_rows_only: bool) -> Mask:
    faulty = np.zeros(batch.data.num_rows, np.bool_)
    for failure in batch.failures:
        if not (whole_rows_only and failure.feature):
            faulty[failure.rows] = True
    return faulty


def _converted(data: pa.RecordBatch, target: Target, may_empty_cells: bool) -> tuple[pa.RecordBatch, Mask]:
    """The body, and the rows in which a cell was left empty because the format cannot hold it.

    That is allowed where the row's raw record will stand beside it: a row may be bad for that very value.
    """
    emptied = np.zeros(data.num_rows, np.bool_)
    while True:
        try:
            return _body(data, target), emptied
        except Unwritable as refusal:
            if not may_empty_cells or refusal.rows is None:
                raise
            rest = data[refusal.column].take(to_arrow(np.arange(data.num_rows), ~refusal.rows))
            data = data.set_column(data.schema.get_field_index(refusal.column), refusal.column, rest)
            emptied |= refusal.rows


def _body(data: pa.RecordBatch, target: Target) -> pa.RecordBatch:
    if target.is_columnar or (target.is_delimited and not data.num_columns):
        return data
    if target.is_delimited:
        names = data.schema.names
        return pa.RecordBatch.from_arrays(list(map(csv.cells, data.columns, names)), names)
    return pa.RecordBatch.from_arrays([records_of(data, target)], ["record"])


def _from_path(batch: Batch) -> pa.RecordBatch:
    return batch.data.select([field.name for field in batch.data.schema if is_partition(field)])


def _kept_cells(batch: Batch) -> pa.RecordBatch:
    assert batch.original is not None
    cells, from_path = batch.original.cells(), _from_path(batch)
    assert cells is not None
    columns, names = cells.columns + from_path.columns, cells.schema.names + from_path.schema.names
    return pa.RecordBatch.from_arrays(columns, names) if columns else from_path  # That one knows how many rows it has.


def _kept_records(batch: Batch, rows: Indices, malformed: Mask, target: Target) -> pa.RecordBatch:
    assert batch.original is not None
    records = batch.original.records(rows)
    if malformed.any():
        records = choose(~malformed, records, b"{}" if target.format is JSONL else b"")
    return pa.RecordBatch.from_arrays([extended(records, rows_at(_from_path(batch), rows), target)], ["record"])


def extended(records: pa.Array, columns: pa.RecordBatch, target: Target) -> pa.Array:
    """JSON objects or serialized Examples with more features. Protobuf merges messages that stand end to end."""
    if not columns.num_columns:
        return records
    return jsonl.extended(records, columns) if target.format is JSONL else join(records, records_of(columns, target))


def _origins(batch: Batch, rows: Indices) -> dict[str, pa.Array]:
    origins = {"row": to_arrow(batch.rows_in_file(rows))}
    if batch.file is not None:
        origins["file"] = texts([batch.file]).take(to_arrow(np.zeros(len(rows), np.int64)))
    if batch.original is not None and (lines := batch.original.lines(rows)) is not None:
        origins["line"] = to_arrow(lines.astype(np.int64))
    return origins


def _raw(batch: Batch, rows: Indices, lost: Mask, target: Target) -> dict[str, pa.Array]:
    """The whole record of each row that the columns do not do justice to: as text if it is text, else as bytes."""
    raw = _raw_cells(batch, rows[lost]) if batch.original is None else batch.original.records(rows[lost])
    is_text = is_utf8(raw) & (batch.record_format is not TFRECORD)
    binary = raw.filter(to_arrow(~is_text))
    if target.format.is_text:
        binary = large(texts([b64encode(record).decode() for record in binary.to_pylist()]))
    in_text = lost.copy()
    in_text[lost] = is_text
    text = raw.filter(to_arrow(is_text)).view(pa.large_string())
    return {"raw": _scattered(text, in_text), "raw_bytes": _scattered(binary, lost & ~in_text)}


def _raw_cells(batch: Batch, rows: Indices) -> pa.Array:
    """Where a format has no records to show: what each row's unreadable cells held, with tabs between them."""
    import pyarrow.compute as pc

    cells = [
        large(failure.raw).take(to_arrow(np.searchsorted(failure.rows, rows), np.isin(rows, failure.rows)))
        for failure in batch.failures
    ]
    return pc.binary_join_element_wise(*cells, large(texts(["\t"]))[0], null_handling="skip")


def _scattered(items: pa.Array, places: Mask) -> pa.Array:
    """The items at the marked places, and nulls between them."""
    return items.take(to_arrow(np.cumsum(places) - 1, places))
