"""Files from R's `write.table`, which starts each row with its name and leaves that column out of the header."""

import re
import shlex
import warnings

from tfmeta.errors import Notice, ReadError
from tfmeta.io.formats.text.csv_syntax import Record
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
    file: str, line: int, names: list[str], text: bytes, header: Record, rows: list[Record], delimiter: bytes
) -> None:
    """Refuses a file whose first rows start with a row name, since every column would take its neighbour's name.

    Where the last cell is always empty, the rows may as well end in a delimiter. Then only R's quoting settles it.
    """
    longer = [row for row in rows if row.cells and len(row.cells) == len(names) + 1]
    cells = [row.cells for row in longer if row.cells]
    firsts = [own[0] for own in cells]
    if not longer or 5 * len(longer) < 4 * len(rows) or len(set(firsts)) < len(firsts):
        return
    has_quotes = all(text.startswith(b'"', record.start) for record in [header, *longer])
    has_last_values = any(own[-1] for own in cells)
    # R puts quotes around row numbers, and around no other number.
    bare_number = re.compile(
        rb"%b(-?[0-9][0-9.,e+-]*|NA|TRUE|FALSE)(%b|$)" % (re.escape(delimiter), re.escape(delimiter))
    )
    has_bare_numbers = any(bare_number.search(re.sub(rb'"[^"]*"', b"_", text[row.start : row.end])) for row in longer)
    has_row_numbers = has_quotes and all(first.isdigit() for first in firsts)
    listed_names = ",".join(["row", *names] if len(names) < 20 else ["row", *names[:3], "..."])
    found = f"{file}, line {line}: the header has {counted(len(names), 'name')}, but the rows have one cell more"
    remedy = (
        "If the first is a row name, as R's write.table adds, write the file with row.names = FALSE, or pass "
        f"--skip-rows {line} --column-names {shlex.quote(listed_names)}"
    )
    if (has_last_values and (len(longer) > 1 or has_row_numbers)) or (has_row_numbers and has_bare_numbers):
        raise ReadError(f"{found}. {remedy}")
    is_counted = firsts == [b"%d" % number for number in range(1, len(firsts) + 1)]
    if not has_last_values and (has_quotes or is_counted):
        warnings.warn(f"{found}; the last is empty, and is left out. {remedy}", Notice, 2)
