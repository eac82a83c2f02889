"""Files from R's `write.table`, which starts each row with its name and leaves that column out of the header."""

import re
import shlex
import warnings
from collections.abc import Mapping

from tfmeta.columns import Kind
from tfmeta.errors import Notice, ReadError
from tfmeta.io.formats.text.csv_syntax import CsvSyntax, Record, each_record
from tfmeta.io.formats.text.numbers import marks_of
from tfmeta.io.request import Expected
from tfmeta.wording import counted

_SPACED_HEADER = re.compile(rb'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]')


def check_spaced_header(file: str, text: bytes) -> None:
    """Refuses quoted names with spaces between them, which would be read as the name of one column."""
    if _SPACED_HEADER.match(text):
        raise ReadError(
            f"{file}: the names in the header are set apart by spaces, as R's write.table does by default; "
            "pass --delimiter ' '"
        )


def check_row_names(
    file: str,
    line: int,
    names: list[str],
    types: Mapping[str, Expected],
    text: bytes,
    syntax: CsvSyntax,
    records: list[Record],
) -> None:
    """Refuses a file whose first rows start with a row name, since every column would take its neighbour's name.

    `records` are the header and the first rows of `text`. Where the last cell is always empty, the rows may as well
    end in a delimiter. R's quoting, the schema or a value further down may settle it, and else there is a notice.
    """
    header, *rows = records
    longer = [row for row in rows if row.cells and len(row.cells) == len(names) + 1]
    cells = [row.cells for row in longer if row.cells]
    if not longer or 5 * len(longer) < 4 * len(rows) or not _start_differently(cells):
        return
    has_quotes = all(text.startswith(b'"', record.start) for record in [header, *longer])
    has_last_values = any(own[-1] for own in cells)
    has_row_numbers = has_quotes and all(own[0].isdigit() for own in cells)
    listed_names = ",".join(["row", *names] if len(names) < 20 else ["row", *names[:3], "..."])
    found = f"{file}, line {line}: the header has {counted(len(names), 'name')}, but the rows have one cell more"
    remedy = (
        "If the first is a row name, as R's write.table adds, write the file with row.names = FALSE, or pass "
        f"--skip-rows {line} --column-names {shlex.quote(listed_names)}"
    )
    if (
        (has_last_values and (len(longer) > 1 or has_row_numbers))
        or (has_row_numbers and any(_has_bare_number(text[row.start : row.end], syntax) for row in longer))
        or _is_one_place_off(types.get(names[0]), cells)
        or _has_last_values_below(text[rows[-1].end :], syntax, cells)
    ):
        raise ReadError(f"{found}. {remedy}")
    if not has_last_values:
        warnings.warn(f"{found}; the last is empty, and is left out. {remedy}", Notice, 2)


def _start_differently(cells: list[list[bytes]]) -> bool:
    """Whether the first cells could be row names, of which no two are the same."""
    return len({own[0] for own in cells}) == len(cells)


def _has_bare_number(row: bytes, syntax: CsvSyntax) -> bool:
    """R puts quotes around row numbers, and around no other number."""
    number = rb"%b(-?[0-9][0-9.,e+-]*|NA|TRUE|FALSE)(%b|$)" % ((re.escape(syntax.delimiter),) * 2)
    return re.search(number, re.sub(rb'"[^"]*"', b"_", row)) is not None


def _is_one_place_off(first: Expected | None, cells: list[list[bytes]]) -> bool:
    """Whether the first column should hold numbers, and the first cells are words while the second are numbers."""
    if first is None or first.kind not in (Kind.INT, Kind.FLOAT) or first.logical or first.takes_iso_times:
        return False
    firsts, seconds = ([own[place].decode(errors="replace") for own in cells if own[place]] for place in (0, 1))
    are_words = all(cell[0].isalpha() and not marks_of(cell) for cell in firsts)
    # Two words may be those for false and true.
    return len(firsts) > 2 and are_words and bool(seconds) and all(map(marks_of, seconds))


def _has_last_values_below(text: bytes, syntax: CsvSyntax, above: list[list[bytes]]) -> bool:
    """Whether these further rows go on like those above, and the last cell of any has a value."""
    width = len(above[0])
    below = [row.cells for row in each_record(text, syntax, last=False) if row.cells and len(row.cells) == width]
    return any(own[-1] for own in below) and _start_differently(above + below)
