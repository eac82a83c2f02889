"""Every guess about a text file, made once from its start."""

import shlex
from typing import NamedTuple

from tfmeta.io.files import InputFile
from tfmeta.io.formats.text.csv_syntax import NO_HEAD, Head
from tfmeta.io.formats.text.json_layouts import JsonLayout, Lines, read_layout
from tfmeta.io.formats.text.numbers import POINT, Notation
from tfmeta.io.formats.text.pieces import TextFeed, open_feed
from tfmeta.io.request import ReadRequest


class Dialect(NamedTuple):
    """How one text file is read.

    Attributes:
        format: "csv", "tsv" or "jsonl".
        encoding: None if the start of the file is ASCII, which leaves it to the first other byte.
        notation: The decimal mark of numbers that are written as text.
        head: In CSV, the delimiter, the quoting and the header.
        list_columns: In CSV, the BYTES features under which a cell such as ["a"] is a list.
        layout: In JSON, how records are set apart.
    """

    format: str
    encoding: str | None
    notation: Notation
    head: Head = NO_HEAD
    list_columns: frozenset[str] = frozenset()
    layout: JsonLayout = Lines()

    def flags(self) -> str:
        """The flags that pin these guesses, for a shell. A decimal mark that the file leaves open has none."""
        options = {"format": self.format, "encoding": self.encoding or "utf-8"}
        if self.format != "jsonl":
            syntax = self.head.syntax
            options["delimiter"] = "tab" if syntax.delimiter == b"\t" else syntax.delimiter.decode()
            options["quote"] = syntax.quote.decode() or "none"
            options["escape"] = syntax.escape.decode()
            options["skip-rows"] = str(self.head.lines_above)
        if not self.notation.doubtful:
            options["decimal"] = self.notation.marks
        return " ".join(f"--{name} {_for_a_shell(value)}" for name, value in options.items() if value)


def read_dialect(feed: TextFeed, request: ReadRequest, format_name: str) -> Dialect:
    """Leaves the feed at the first record."""
    stated = Notation(request.options.decimal) if request.options.decimal else None
    if format_name == "jsonl":
        layout = read_layout(feed)
        return Dialect(format_name, feed.stream.encoding, stated or POINT, layout=layout)
    from tfmeta.io.formats.text.csv_cells import FirstRows
    from tfmeta.io.formats.text.csv_head import read_head

    head = read_head(feed, request, b"\t" if format_name == "tsv" else b",")
    rows = FirstRows(feed, head, request.types)
    return Dialect(format_name, feed.stream.encoding, stated or rows.notation(), head, rows.list_columns())


def dialect_of(file: InputFile, request: ReadRequest, format_name: str) -> Dialect:
    """A file's dialect with its encoding, for which the file is read up to its first byte outside ASCII."""
    with open_feed(file, request.options) as feed:
        dialect = read_dialect(feed, request, format_name)
        while feed.stream.encoding is None and not feed.ended:
            feed.take(1 << 20)
        return dialect._replace(encoding=feed.stream.encoding)


def _for_a_shell(value: str) -> str:
    return shlex.quote(value) if value.isprintable() else f"$'\\x{ord(value):02x}'"
