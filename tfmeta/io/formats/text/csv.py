"""CSV and TSV files."""

import re
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from tfmeta._native.text import CELL_TYPES, Cells
from tfmeta.columns import Indices, Kind, Mask, to_arrow, to_numpy
from tfmeta.columns.buffers import splits_of, text_offsets, validity
from tfmeta.errors import Notice
from tfmeta.io.batch import Block, ParseFailure
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text import pieces, reading
from tfmeta.io.formats.text.csv_cells import FirstRows, string_lists
from tfmeta.io.formats.text.csv_head import Head, read_head
from tfmeta.io.formats.text.csv_syntax import BROKEN_QUOTE, CsvSyntax, find_records, split_cells, whole_records_end
from tfmeta.io.formats.text.json_tokens import JsonTokens, TooWide, cell_tokens
from tfmeta.io.formats.text.lines import (
    LINE_END,
    NOT_UTF8,
    Spans,
    Text,
    TextOriginal,
    bytes_of,
    first_line_end,
    is_one_a_line,
    is_plain_ascii,
    is_valid_utf8,
)
from tfmeta.io.formats.text.names import note_near_misses, note_repeated_header
from tfmeta.io.formats.text.numbers import Notation
from tfmeta.io.formats.text.pieces import TextFeed, TextPiece
from tfmeta.io.formats.text.reading import Rows
from tfmeta.io.formats.text.type_inference import SeenValues
from tfmeta.io.formats.text.values import Conventions
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.wording import counted

_END_OF_FILE = b"\x1a"  # Old Windows programs end a text file with it.
_ZEROS = b"\0" * 256  # What a crash or a broken download leaves. Padded fields have fewer.
_TAIL_BYTES = 1 << 16
_TOTALS = (b"total", b"grand total", b"sum", b"summe", b"gesamt", b"totale", b"totaal")


def blocks(file: InputFile, request: ReadRequest) -> Iterator[Block]:
    return reading.blocks(file, request, partial(CsvReader, suffix=file.suffix))


def inference_tasks(file: InputFile, request: ReadRequest) -> Iterator[Callable[[], SeenValues]]:
    return reading.inference_tasks(file, request, partial(CsvReader, suffix=file.suffix))


def _form(name: str, expected: Expected | None) -> int:
    """Which of CELL_TYPES a column is first tried as. None is tried that would hide a repeated header."""
    if expected is None or expected.depth or expected.verbatim or expected.dtype or not name.strip("+-.,0123456789eE"):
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
    format = "csv"

    def __init__(self, reader: "CsvReader", text: Text, rows: Rows, lines_before: int) -> None:
        super().__init__(partial(reader.records, text), lines_before, rows.one_a_line)
        self.delimiter = reader.syntax.delimiter.decode()
        self.decimal = reader.conventions.notation.marks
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
    holds_cells = True

    def __init__(self, feed: TextFeed, request: ReadRequest, suffix: str) -> None:
        options = request.options
        tabs = options.format == "tsv" or (options.format is None and suffix in (".tsv", ".tab"))
        self._head = read_head(feed, request, b"\t" if tabs else b",") or Head(CsvSyntax(b",", b"", b"", b" \t", 1), ())
        self._feed, self.request, self.syntax = feed, request, self._head.syntax
        self._wanted = {name: place for place, name in enumerate(self._head.names) if request.wants(name)}
        note_near_misses(feed.name, self._head.names, request)
        self._first_rows = FirstRows(feed, self._head, request.types)
        notation = Notation(options.decimal) if options.decimal else self._first_rows.notation()
        self.conventions = Conventions(feed.name, notation, options.null_tokens)
        self._forms = (
            {} if options.null_tokens else {name: _form(name, request.types.get(name)) for name in self._wanted}
        )
        self._string_lists: dict[str, bool] = {}

    def columns(self) -> Collection[str]:
        return self._wanted

    def pieces(self) -> Iterator[TextPiece]:
        return pieces.pieces(self._feed, self._cut, self.syntax.width)

    def _cut(self, text: bytearray, last: bool) -> int:
        """Blank rows are held back, since those at the end of the file are left out."""
        if last:
            end = self._end_of_rows(text, len(text.removesuffix(_END_OF_FILE)))
            self._note_blank_rows(text[end:])
            self._note_totals(text[max(end - _TAIL_BYTES, 0) : end])
            return end if self._head.names else 0
        whole = whole_records_end(text, self.syntax)
        if (end := self._end_of_rows(text, whole)) or len(text) <= pieces.MAX_RECORD_BYTES:
            return end
        return whole or first_line_end(text, last)  # A quote that stays open for this long is a stray one.

    def _end_of_rows(self, text: bytearray, end: int) -> int:
        if self.request.options.keep_blank_rows:
            return end
        blank, size = self.syntax.delimiter + self.syntax.padding + b"\r\n", 64
        while not (filled := len(text[(start := max(end - size, 0)) : end].rstrip(blank))):
            if not start:
                return 0
            size *= 16
        line_end = LINE_END.search(text, start + filled, end)
        return line_end.end() if line_end else end

    def _note_blank_rows(self, rest: Text) -> None:
        if self._head.names and (count := len(self.records(rest.removesuffix(_END_OF_FILE)))):
            notice = f"{counted(count, 'row')} with no values at the end of the file left out"
            warnings.warn(f"{self._feed.name}: {notice}; to check such rows, pass --keep-blank-rows", Notice, 2)

    def _note_totals(self, tail: Text) -> None:
        """Only the user can know whether it is data, so it is read as such."""
        last_line = b"".join(tail.splitlines()[-1:])
        first, *others = [cell.strip(b' "') for cell in last_line.split(self.syntax.delimiter)]
        if first.lower().rstrip(b":s") in _TOTALS and others:
            notice = f"the last row starts with {first.decode()!r} and is read as data; remove it if it sums the others"
            warnings.warn(f"{self._feed.name}: {notice}", Notice, 2)

    def records(self, text: Text) -> Spans:
        return find_records(text, self.syntax)[0]

    def rows(self, text: Text, lines: int, typed: bool = True) -> Rows:
        if lines * len(self._wanted) > pieces.MAX_BATCH_CELLS:
            spans, counts = find_records(text, self.syntax)
            if len(spans) > 1 and len(spans) * len(self._wanted) > pieces.MAX_BATCH_CELLS:
                return self._abridged(spans, counts, is_one_a_line(text, lines, len(spans)))
        unnamed = self._head.unnamed
        count, cells, malformed = self.cells(text, self._forms if typed else {})
        texts = {name: column for name, column in cells.items() if column.array.type == CELL_TYPES[0]}
        if len(texts) == len(cells):  # A repeated header would have made text of the numbers.
            note_repeated_header(self._feed.name, {name: texts[name].array for name in texts if name not in unnamed})
        columns = {
            name: self._tokens(name, *column) if name in texts else column.array
            for name, column in cells.items()
            if name not in unnamed or column.array.null_count < count
        }
        return Rows(count, columns, malformed, is_one_a_line(text, lines, count))

    def _abridged(self, spans: Spans, counts: Indices, one_a_line: bool) -> Rows:
        """Rows that are too many to hold in every column. If all are malformed, one column of nulls will do."""
        name = next((name for name in self._wanted if name not in self._head.unnamed), None)
        if name is None or (counts == self.syntax.width).any():
            raise TooWide
        nulls = cell_tokens(pa.nulls(len(spans), pa.string()), brackets=False)
        malformed = self._malformed(spans, counts, np.arange(len(spans)))
        return Rows(len(spans), {name: nulls}, malformed, one_a_line, abridged=True)

    def cells(self, text: Text, forms: Mapping[str, int]) -> tuple[int, dict[str, Cells], ParseFailure | None]:
        """The number of rows, the wanted columns, and the rows that are malformed."""
        mark = self.conventions.notation.marks[0]
        wanted = {place: forms.get(name, 0) for name, place in self._wanted.items()}
        split = partial(split_cells, wanted=wanted, mark=mark, doubtful=mark in self.conventions.notation.doubtful)
        plain = is_plain_ascii(text)
        zeroed = (
            [] if plain or b"\0" not in text else [run.start() for run in re.finditer(b"\0{%d,}" % len(_ZEROS), text)]
        )
        if not zeroed and (plain or is_valid_utf8(text)) and (found := split(text, self.syntax)):
            return found[0], dict(zip(self._wanted, found[1], strict=True)), None
        spans, counts = find_records(text, self.syntax)
        good = (counts == self.syntax.width) & spans.hold_utf8()
        good[np.searchsorted(spans.ends, zeroed)] = False
        found = split(spans.runs(good).joined(), self.syntax)
        assert found is not None
        spread = _spread(found[1], good)
        malformed = self._malformed(spans, counts, np.flatnonzero(~good))
        return len(good), dict(zip(self._wanted, spread, strict=True)), malformed

    def _malformed(self, spans: Spans, counts: Indices, rows: Indices) -> ParseFailure:
        width, cells = self.syntax.width, int(counts[rows[0]])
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
                hint += f"; a cell that holds {self.syntax.delimiter.decode()!r} needs quotes around it"
            hint += "; --delimiter and --skip-rows settle how the file is laid out"
        cause = f"text that is no row of {counted(width, 'cell')}"
        return ParseFailure((), rows, spans.binary(rows), cause, f"the first {hint}")

    def _tokens(self, name: str, cells: pa.Array, brackets: bool) -> JsonTokens:
        expected = self.request.types.get(name)
        if not brackets or expected is None or expected.kind is not Kind.BYTES:
            return self.conventions.without_nulls(cell_tokens(cells, brackets))
        if name not in self._string_lists:
            self._string_lists[name] = self._first_rows.holds_string_lists(self._wanted[name], expected)
        tokens = self.conventions.without_nulls(cell_tokens(cells, self._string_lists[name]))
        return string_lists(tokens, expected) if self._string_lists[name] else tokens

    def original(self, text: Text, rows: Rows, lines_before: int) -> CsvOriginal:
        return CsvOriginal(self, text, rows, lines_before)
