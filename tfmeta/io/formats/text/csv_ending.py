"""What spreadsheets write below a table: rows with no values, and a row of totals."""

import warnings
import zlib
from collections.abc import Iterator
from itertools import chain

from tfmeta.errors import Notice
from tfmeta.io.formats.text.csv_syntax import CsvSyntax
from tfmeta.io.formats.text.lines import LINE_END, Text, count_lines
from tfmeta.wording import counted

END_OF_FILE = b"\x1a"  # Old Windows programs end a text file with it.
_TAIL_BYTES = 1 << 16
_TOTALS = (b"total", b"grand total", b"sum", b"summe", b"gesamt", b"totale", b"totaal")


def without_blank_end(file: str, syntax: CsvSyntax, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The chunks up to the end of the last row that holds a value. Gives a notice if rows are left out."""
    blank = syntax.delimiter + syntax.padding + b"\r\n" + END_OF_FILE
    filled = b""  # The latest chunk that holds a value.
    held: list[bytes] = []  # The blank chunks since then. There may be gigabytes of them, so they are compressed.
    for chunk in chunks:
        if chunk[-64:].strip(blank) or chunk.translate(None, blank):
            yield filled
            yield from map(zlib.decompress, held)
            filled, held = chunk, []
        else:
            held.append(zlib.compress(chunk, 1))
    values = filled.rstrip(blank)
    yield values
    rest = chain([filled[len(values) :]], map(zlib.decompress, held))
    line_end = b""
    for chunk in rest if values else ():  # The last row goes on to the end of its line.
        if found := LINE_END.search(chunk):
            yield chunk[: found.end()]
            line_end, rest = found[0], chain([chunk[found.end() :]], rest)
            break
        yield chunk
    if count := _count_blank_rows(rest, line_end, syntax):
        notice = f"{counted(count, 'row')} with no values at the end of the file left out"
        warnings.warn(f"{file}: {notice}; to check such rows, pass --keep-blank-rows", Notice, 2)


def _count_blank_rows(chunks: Iterator[bytes], before: bytes, syntax: CsvSyntax) -> int:
    """A line without a delimiter is a row only in a file of one column. `before` precedes the chunks."""
    count = 0
    for chunk in chunks:
        if syntax.width == 1:
            text = before + chunk
            count += count_lines(text) - count_lines(before)
        else:
            text = before + chunk.translate(None, syntax.padding + END_OF_FILE)
            count += text.count(syntax.delimiter + b"\n") + text.count(syntax.delimiter + b"\r")
        before = text[-1:]
    return count + (before == syntax.delimiter)


def note_totals(file: str, syntax: CsvSyntax, text: Text) -> None:
    """Gives a notice if the last row starts with a word such as Total. Only the user can know whether it is data."""
    last_line = b"".join(text[-_TAIL_BYTES:].splitlines()[-1:])
    first, *others = [cell.strip(b' "') for cell in last_line.split(syntax.delimiter)]
    if first.lower().rstrip(b":s") in _TOTALS and others:
        notice = f"the last row starts with {first.decode()!r} and is read as data; remove it if it sums the others"
        warnings.warn(f"{file}: {notice}", Notice, 2)
