"""The grammar of CSV: where records end and what their cells hold.

A cell is quoted if it starts with the quote, padding aside. It then runs to the quote that is not escaped, and only
padding may follow. A record that breaks this is malformed, and is taken to end with its first line, so that one
stray quote costs one row. Any other cell runs to the next delimiter or line end, and is trimmed of padding.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native import text as kernels
from tfmeta._native.text import Cells
from tfmeta.columns import Indices
from tfmeta.io.formats.text.lines import LINE_END, Spans, Text, last_line_end, strings_of

BROKEN_QUOTE = -1  # In place of a record's number of cells.
_TAIL_BYTES = 1 << 12


@dataclass(frozen=True)
class CsvSyntax:
    """`quote` is empty where nothing is quoted. `width` is the number of cells in a row, or 0 while it is unknown.

    Inside quotes, `escape` and a quote, or two escapes, stand for the second. Most often the escape is the quote.
    """

    delimiter: bytes
    quote: bytes
    escape: bytes
    padding: bytes
    width: int = 0

    @cached_property
    def cell(self) -> re.Pattern[bytes]:
        """Matches a quoted cell, whether it closes or not, or else a plain one."""
        quote, escape = re.escape(self.quote), re.escape(self.escape)
        padding = b"[%b]*" % re.escape(self.padding) if self.padding else b""
        plain = rb"(?P<plain>[^%b\r\n]*)" % re.escape(self.delimiter)
        ordinary = b"[^%b]*" % (quote + escape)
        pair = 2 * quote if escape == quote else b"%b[%b]?" % (escape, quote + escape)
        inside = b"(?P<quoted>%b(?:%b%b)*)" % (ordinary, pair, ordinary)
        return re.compile(padding + quote + inside + b"(?P<closed>%b)?|" % (quote + padding) + plain)

    def unescaped(self, quoted: bytes) -> bytes:
        if self.escape == self.quote:
            return quoted.replace(2 * self.quote, self.quote)
        return re.sub(b"%b([%b])" % (re.escape(self.escape), re.escape(self.quote + self.escape)), rb"\1", quoted)

    def quotes_in(self, text: Text) -> bool:
        return bool(self.quote) and self.quote in text


class Head(NamedTuple):
    """What the top of a CSV file says of its rows.

    Attributes:
        names: One for each cell of a row.
        unnamed: The names given to columns that had none. These count only if they hold values.
        lines_above: How many lines stand above the header.
        escape_in_doubt: Only a few rows showed that a backslash escapes quotes, and more rows follow the sample.
    """

    syntax: CsvSyntax
    names: tuple[str, ...]
    unnamed: frozenset[str] = frozenset()
    lines_above: int = 0
    escape_in_doubt: bool = False


NO_HEAD = Head(CsvSyntax(b",", b"", b"", b" \t", 1), ())  # That of a blank file.


class Record(NamedTuple):
    """`cells` is None if its quoting is broken. `end` leaves out the line end, after which the next one starts."""

    start: int
    end: int
    cells: list[bytes] | None


def each_record(text: Text, syntax: CsvSyntax, last: bool = True) -> Iterator[Record]:
    """The records one by one. Unless the text is the `last`, they stop before a quote that may yet close."""
    text, start = bytes(text), 0
    while start < len(text):
        found = LINE_END.search(text, start)
        end = found.start() if found else len(text)
        line = text[start:end]
        if not syntax.quotes_in(line):
            if syntax.width == 1 or line.strip(syntax.padding):
                cells: list[bytes] | None = list(map(bytes.strip, line.split(syntax.delimiter), repeat(syntax.padding)))
                yield Record(start, end, cells)
        elif (cells := _simply_quoted(line, syntax)) is not None:
            yield Record(start, end, cells)
        else:
            cells, stop = _quoted_record(text, start, end, syntax)
            if cells is None and stop == len(text) and not last:
                return
            if cells is None or (stop > end and _swallows_rows(text, end, len(cells), syntax)):
                yield Record(start, end, None)
            else:
                yield Record(start, end := stop, cells)
        start = end + (2 if text.startswith(b"\r\n", end) else 1)


def _simply_quoted(line: bytes, syntax: CsvSyntax) -> list[bytes] | None:
    """The cells of a line whose quotes all stand around cells that would need none."""
    quote = syntax.quote
    cells = [cell.strip(syntax.padding) for cell in line.split(syntax.delimiter)]
    inner = [cell[1:-1] if len(cell) > 1 and cell[:1] == quote == cell[-1:] else cell for cell in cells]
    unquoted = sum(map(len, cells)) - sum(map(len, inner))
    return inner if unquoted == line.count(quote) and (syntax.escape == quote or syntax.escape not in line) else None


def _quoted_record(text: bytes, position: int, line_end: int, syntax: CsvSyntax) -> tuple[list[bytes] | None, int]:
    cells = []
    while found := syntax.cell.match(text, position):
        position = found.end()
        if found["plain"] is not None:
            cells.append(found["plain"].strip(syntax.padding))
        elif found["closed"] is not None:
            cells.append(syntax.unescaped(found["quoted"]))
        else:
            break
        if len(cells) > 2 * syntax.width > 0 and position > line_end:
            break  # Lines such as a","b chain up, and following each chain to its end would take quadratic time.
        following = text[position : position + 1]
        if following in (b"", b"\r", b"\n"):
            return cells, position
        if following != syntax.delimiter:
            break
        position += 1
    return None, position


def _swallows_rows(text: bytes, first_line_end: int, cells: int, syntax: CsvSyntax) -> bool:
    """Whether a record of several lines is more likely two stray quotes: it does not fit, but its second line would."""
    if syntax.width in (0, cells):
        return False
    start = first_line_end + (2 if text.startswith(b"\r\n", first_line_end) else 1)
    found = LINE_END.search(text, start)
    return text.count(syntax.delimiter, start, found.start() if found else len(text)) >= syntax.width - 1


def find_records(text: Text, syntax: CsvSyntax) -> tuple[Spans, Indices]:
    """Each record's span, and its number of cells or BROKEN_QUOTE. A blank line is one only in a single column."""
    if kernels.AVAILABLE:
        starts, ends, counts = kernels.csv_records(text, syntax)
    else:
        found = [
            (record.start, record.end, BROKEN_QUOTE if record.cells is None else len(record.cells))
            for record in each_record(text, syntax)
        ]
        starts, ends, counts = np.array(found, np.int64).reshape(-1, 3).T
    return Spans(text, starts, ends), counts


def whole_records_end(text: Text, syntax: CsvSyntax) -> int:
    """Where the last record ends that no further text could change."""
    end = last_line_end(text)
    if not syntax.quotes_in(text) or _ends_outside_quotes(text[max(end - _TAIL_BYTES, 0) : end], syntax):
        return end
    if kernels.AVAILABLE:
        return kernels.csv_cut(memoryview(text)[:end], syntax)
    text, done = text[:end], 0
    if _quotes_are_regular(text, syntax) and _fits_on_lines(text, syntax):
        return end
    for record in each_record(text, syntax, last=False):
        done = record.end
        done += 2 if text.startswith(b"\r\n", done) else 1
    return done


def _ends_outside_quotes(tail: Text, syntax: CsvSyntax) -> bool:
    """Whether its last quote can neither open a cell nor be escaped, so that nothing before it can matter."""
    if syntax.escape == syntax.quote:
        tail = tail.replace(2 * syntax.quote, b"")
    last = tail.rfind(syntax.quote)
    return last > 0 and tail[last - 1] not in syntax.delimiter + syntax.padding + syntax.quote + syntax.escape + b"\r\n"


def split_cells(
    text: Text, syntax: CsvSyntax, wanted: Mapping[int, int], mark: str = ".", doubtful: bool = False
) -> tuple[int, list[Cells]] | None:
    """The number of rows and the columns at the wanted places. None if a record is malformed.

    A column is strings, unless the kernel finds only plain numbers of the one of CELL_TYPES that is wanted for it.
    """
    if kernels.AVAILABLE:
        return kernels.csv_columns(text, syntax, wanted, mark, doubtful)
    split, brackets = _split_to_strings(text, syntax, list(wanted)), b"[" in text or b"{" in text
    return split and (split[0], [Cells(column, brackets) for column in split[1]])


def _split_to_strings(text: Text, syntax: CsvSyntax, wanted: Sequence[int]) -> tuple[int, list[pa.Array]] | None:
    if text and wanted and _quotes_are_regular(text, syntax) and (columns := _split_by_arrow(text, syntax, wanted)):
        return len(columns[0]), columns
    rows = []
    for record in each_record(text, syntax):
        if record.cells is None or len(record.cells) != syntax.width:
            return None
        rows.append(record.cells)
    return len(rows), [strings_of([row[column] or None for row in rows]) for column in wanted]


def _quote_places(text: Text, syntax: CsvSyntax) -> Indices:
    return np.flatnonzero(np.frombuffer(text, np.uint8) == syntax.quote[0])


def _quotes_are_regular(text: Text, syntax: CsvSyntax) -> bool:
    """Whether Arrow reads the quotes as we do: they pair up around whole cells, and guard no padding from trimming."""
    if not syntax.quotes_in(text):
        return True
    codes, places = np.frombuffer(b"\n" + text + b"\n", np.uint8), _quote_places(text, syntax) + 1
    if len(places) % 2 or syntax.escape != syntax.quote:
        return False
    borders, padding = np.zeros((2, 256), np.bool_)
    borders[list(syntax.delimiter + syntax.quote + b"\r\n")] = padding[list(syntax.padding)] = True
    opening, closing = places[::2], places[1::2]
    before, after = codes[opening - 1], codes[closing + 1]
    starts_padded = padding[codes[opening + 1]] & (before != syntax.quote[0])
    ends_padded = padding[codes[closing - 1]] & (after != syntax.quote[0])
    return bool(np.all(borders[before] & borders[after] & ~starts_padded & ~ends_padded))


def _fits_on_lines(text: Text, syntax: CsvSyntax) -> bool:
    """Whether no line end stands inside regular quotes."""
    if not syntax.quotes_in(text):
        return True
    codes = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero((codes == ord("\n")) | (codes == ord("\r")))
    return not np.any(np.searchsorted(_quote_places(text, syntax), ends) % 2)


def _split_by_arrow(text: Text, syntax: CsvSyntax, wanted: Sequence[int]) -> list[pa.Array] | None:
    import pyarrow.csv

    names = [str(column) for column in range(syntax.width)]
    chosen = [names[column] for column in wanted]
    try:
        table = pyarrow.csv.read_csv(
            # Arrow drops a byte order mark at the start, and a line that is skipped keeps it from there.
            pa.BufferReader(b"-\n" + text),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=len(text) + 3, column_names=names, skip_rows=1),
            pyarrow.csv.ParseOptions(
                delimiter=syntax.delimiter.decode(),
                quote_char=syntax.quote.decode() or False,
                newlines_in_values=True,
                ignore_empty_lines=syntax.width > 1,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(chosen, pa.string()),
                include_columns=chosen,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.chunk(0) if column.num_chunks == 1 else column.combine_chunks() for column in table.columns]
    if any(bytes([pad]) in text for pad in syntax.padding):
        return [_trimmed(column, syntax.padding.decode()) for column in columns]
    return columns


def _trimmed(cells: pa.Array, padding: str) -> pa.Array:
    import pyarrow.compute as pc

    trimmed = pc.ascii_trim(cells, padding)
    return pc.if_else(pc.binary_length(trimmed).cast(pa.bool_()), trimmed, pa.nulls(len(cells), pa.string()))
