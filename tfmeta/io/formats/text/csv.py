"""CSV and TSV files."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tfmeta._native.text import CELL_TYPES, Cells
from tfmeta.columns import Indices, Kind, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of, text_offsets, validity
from tfmeta.io.batch import Block, ParseFailure
from tfmeta.io.extent import Extent
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text import pieces, reading
from tfmeta.io.formats.text.csv_cells import string_lists
from tfmeta.io.formats.text.csv_ending import END_OF_FILE, note_totals, without_blank_end
from tfmeta.io.formats.text.csv_syntax import BROKEN_QUOTE, find_records, split_cells, whole_records_end
from tfmeta.io.formats.text.dialect import read_dialect
from tfmeta.io.formats.text.extents import text_extents
from tfmeta.io.formats.text.json_tokens import JsonTokens, TooWide, cell_tokens
from tfmeta.io.formats.text.lines import (
    NOT_UTF8,
    Spans,
    Text,
    TextOriginal,
    bytes_of,
    count_lines,
    first_line_end,
    is_one_a_line,
    is_plain_ascii,
    is_valid_utf8,
)
from tfmeta.io.formats.text.names import note_near_misses, note_repeated_header
from tfmeta.io.formats.text.pieces import TextError, TextFeed, TextPiece
from tfmeta.io.formats.text.reading import Rows
from tfmeta.io.formats.text.values import Conventions
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.storage.filetypes import CSV, TSV
from tfmeta.wording import counted

if TYPE_CHECKING:
    from tfmeta.io.formats.text.type_inference import SeenValues

_ZEROS = b"\0" * 256  # What a crash or a broken download leaves. Padded fields have fewer.


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    return reading.blocks(file, request, extent, partial(CsvReader, suffix=file.suffix))


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    return text_extents(file, request, size, partial(CsvReader, suffix=file.suffix))


def inference_tasks(file: InputFile, request: ReadRequest) -> Iterator[Callable[[], SeenValues]]:
    return reading.inference_tasks(file, request, partial(CsvReader, suffix=file.suffix))


def _cell_type(name: str, expected: Expected | None) -> int:
    """The place in CELL_TYPES of the type to try first. It is text where a repeated header would pass for a number."""
    if expected is None or expected.depth or expected.verbatim or expected.dtype or not name.strip("+-.,0123456789eE"):
        return 0
    if expected.logical or expected.takes_iso_times:
        return 0
    return {Kind.INT: 1, Kind.FLOAT: 2}.get(expected.kind or Kind.NULL, 0)


def _spread(columns: list[Cells], rows: Mask) -> Iterator[Cells]:
    """The columns with their cells in these rows, and null in the others. Their text is not copied."""
    before = splits_of(rows)
    for array, brackets in columns:
        valid = rows
        if (known := validity(array)) is not None:
            valid = rows.copy()
            valid[rows] = known
        if array.type == CELL_TYPES[0]:
            buffers = [np.packbits(valid, bitorder="little"), text_offsets(array).astype(np.int32, copy=False)[before]]
            yield Cells(
                pa.Array.from_buffers(array.type, len(rows), [*map(pa.py_buffer, buffers), bytes_of(array)]), brackets
            )
        else:
            numbers = to_numpy(array)
            values = np.zeros(len(rows), numbers.dtype)
            values[rows] = numbers
            yield Cells(to_arrow(values, valid), brackets)


class CsvOriginal(TextOriginal):
    """A batch's rows as they stand in a CSV file."""

    format = CSV

    def __init__(self, reader: CsvReader, text: Text, rows: Rows, lines_before: int) -> None:
        super().__init__(partial(reader.records, text), lines_before, rows.one_a_line)
        self.delimiter = reader.dialect.head.syntax.delimiter.decode()
        self.decimal = reader.dialect.notation.marks
        self._reader, self._text, self._names = reader, text, list(rows.columns)
        self._abridged_rows = rows.count if rows.abridged else 0

    def cells(self) -> pa.RecordBatch:
        if self._abridged_rows:
            return pa.RecordBatch.from_arrays([pa.nulls(self._abridged_rows, pa.string())], self._names)
        count, cells, _ = self._reader.cells(self._text, {})
        struct = pa.struct([(name, pa.string()) for name in self._names])
        children = [cells[name].array for name in self._names]
        return pa.RecordBatch.from_struct_array(pa.Array.from_buffers(struct, count, [None], children=children))


class CsvReader:
    """The `TextReader` of one CSV or TSV file."""

    holds_cells = True

    def __init__(self, feed: TextFeed, request: ReadRequest, suffix: str) -> None:
        options = request.options
        tabs = options.format == TSV.name or (options.format is None and suffix in TSV.suffixes)
        self.dialect = read_dialect(feed, request, "tsv" if tabs else "csv")
        self._feed, self.request = feed, request
        self._head, self._syntax = self.dialect.head, self.dialect.head.syntax
        self._wanted = {name: place for place, name in enumerate(self._head.names) if request.wants(name)}
        note_near_misses(feed.name, self._head.names, request)
        self.conventions = Conventions(feed.name, self.dialect.notation, options.null_tokens)
        typed_early = () if options.null_tokens else self._wanted  # A null token may look like a number.
        self._cell_types = {name: _cell_type(name, request.types.get(name)) for name in typed_early}
        if self._head.names and not options.keep_blank_rows:
            feed.pass_through(partial(without_blank_end, feed.name, self._syntax))

    def columns(self) -> Collection[str]:
        return self._wanted

    def pieces(self) -> Iterator[TextPiece]:
        return pieces.pieces(self._feed, self._cut, self._syntax.width)

    def _cut(self, text: bytearray, last: bool) -> int:
        if last:
            note_totals(self._feed.name, self._syntax, text)
            return len(text) - text.endswith(END_OF_FILE) if self._head.names else 0
        if (end := whole_records_end(text, self._syntax)) or len(text) <= pieces.MAX_RECORD_BYTES:
            return end
        return first_line_end(text, last)  # A quote that stays open for this long is a stray one.

    def records(self, text: Text) -> Spans:
        return find_records(text, self._syntax)[0]

    def rows(self, text: Text, lines: int, typed: bool = True) -> Rows:
        if self._head.escape_in_doubt:
            self._refuse_two_backslashes(text)
        if lines * len(self._wanted) > pieces.MAX_BATCH_CELLS:
            spans, counts = find_records(text, self._syntax)
            if len(spans) > 1 and len(spans) * len(self._wanted) > pieces.MAX_BATCH_CELLS:
                return self._abridged(spans, counts, is_one_a_line(text, lines, len(spans)))
        unnamed = self._head.unnamed
        count, cells, malformed = self.cells(text, self._cell_types if typed else {})
        texts = {name: column for name, column in cells.items() if column.array.type == CELL_TYPES[0]}
        if len(texts) == len(cells):  # A repeated header would have made text of the numbers.
            note_repeated_header(self._feed.name, {name: texts[name].array for name in texts if name not in unnamed})
        columns = {
            name: self._tokens(name, *column) if name in texts else column.array
            for name, column in cells.items()
            if name not in unnamed or column.array.null_count < count
        }
        return Rows(count, columns, malformed, is_one_a_line(text, lines, count))

    def _refuse_two_backslashes(self, text: Text) -> None:
        """They are the one thing that the wrong escape would change without making a row malformed."""
        if b"\\\\" in text and (found := re.search(rb'"[^"\r\n]*\\\\', text)):
            raise TextError(
                "two backslashes in quotes may stand for one or for two, and too few of the first rows show which; "
                "name what stands before a quote inside quotes with --escape '\\' or --escape '\"'",
                count_lines(text[: found.start()]),
            )

    def _abridged(self, spans: Spans, counts: Indices, one_a_line: bool) -> Rows:
        """Rows that are too many to hold in every column. If all are malformed, one column of nulls will do."""
        name = next((name for name in self._wanted if name not in self._head.unnamed), None)
        if name is None or (counts == self._syntax.width).any():
            raise TooWide
        nulls = cell_tokens(pa.nulls(len(spans), pa.string()), brackets=False)
        malformed = self._malformed(spans, counts, np.arange(len(spans)))
        return Rows(len(spans), {name: nulls}, malformed, one_a_line, abridged=True)

    def cells(self, text: Text, cell_types: Mapping[str, int]) -> tuple[int, dict[str, Cells], ParseFailure | None]:
        """The number of rows, the wanted columns, and the rows that are malformed."""
        mark = self.conventions.notation.marks[0]
        wanted = {place: cell_types.get(name, 0) for name, place in self._wanted.items()}
        split = partial(split_cells, wanted=wanted, mark=mark, doubtful=mark in self.conventions.notation.doubtful)
        plain = is_plain_ascii(text)
        has_zeros = not plain and b"\0" in text
        zeroed = [run.start() for run in re.finditer(b"\0{%d,}" % len(_ZEROS), text)] if has_zeros else []
        if not zeroed and (plain or is_valid_utf8(text)) and (found := split(text, self._syntax)):
            return found[0], dict(zip(self._wanted, found[1], strict=True)), None
        spans, counts = find_records(text, self._syntax)
        good = (counts == self._syntax.width) & spans.hold_utf8()
        good[np.searchsorted(spans.ends, zeroed)] = False
        found = split(spans.runs(good).joined(), self._syntax)
        assert found is not None
        spread = _spread(found[1], good)
        malformed = self._malformed(spans, counts, np.flatnonzero(~good))
        return len(good), dict(zip(self._wanted, spread, strict=True)), malformed

    def _malformed(self, spans: Spans, counts: Indices, rows: Indices) -> ParseFailure:
        width, cells = self._syntax.width, int(counts[rows[0]])
        if _ZEROS in spans.at(rows[0]):
            hint = "holds a long run of zero bytes, so that part of the file was lost or never written"
        elif cells == BROKEN_QUOTE:
            hint = (
                "has a quote that is not closed, or text after a closing one; --escape names what stands before a "
                "quote inside quotes, and --quote none reads quotes as plain text"
            )
        elif cells == width:
            hint = NOT_UTF8
        else:
            hint = f"has {counted(cells, 'cell')}"
            if cells > width:
                hint += f"; a cell that holds {self._syntax.delimiter.decode()!r} needs quotes around it"
            hint += "; --delimiter and --skip-rows settle how the file is laid out"
        cause = f"text that is no row of {counted(width, 'cell')}"
        return ParseFailure((), rows, spans.binary(rows), cause, f"the first {hint}")

    def _tokens(self, name: str, cells: pa.Array, brackets: bool) -> JsonTokens:
        expected = self.request.types.get(name)
        if expected is None or expected.kind is not Kind.BYTES:
            return self.conventions.without_nulls(cell_tokens(cells, brackets))
        has_lists = brackets and name in self.dialect.list_columns
        tokens = self.conventions.without_nulls(cell_tokens(cells, has_lists))
        return string_lists(tokens, expected) if has_lists else tokens

    def original(self, text: Text, rows: Rows, lines_before: int) -> CsvOriginal:
        return CsvOriginal(self, text, rows, lines_before)
