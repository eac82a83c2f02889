"""What the first rows of a CSV file show of its cells: the decimal mark, and which strings are lists."""

import re
from collections.abc import Mapping
from itertools import islice

from tfmeta.columns import Kind
from tfmeta.columns.strings import matches
from tfmeta.errors import ReadError
from tfmeta.io.formats.text.csv_head import Head, sample
from tfmeta.io.formats.text.csv_syntax import Record, each_record
from tfmeta.io.formats.text.json_tokens import JsonTokens, cell_tokens, items
from tfmeta.io.formats.text.json_values import ARRAY, OBJECT, STRING
from tfmeta.io.formats.text.lines import count_lines, strings_of
from tfmeta.io.formats.text.numbers import POINT, Notation, marks_of, notation_shown
from tfmeta.io.formats.text.pieces import TextFeed
from tfmeta.io.request import Expected
from tfmeta.lazy import lazy

_SAMPLE_CELLS = 2_000
_OF_STRINGS = r"^\[[\s\[]*(\"|'|null|\])"
_MEANT_AS_LIST = r"^\[[\s\[]*[\"']|^\[[^\]]*,[^\]]*\]$"


class FirstRows:
    """The well-formed rows at the start of a feed. They are parsed only if a question needs them."""

    def __init__(self, feed: TextFeed, head: Head, types: Mapping[str, Expected]) -> None:
        self._text, self._last = sample(feed)
        self._file, self._lines_before = feed.name, feed.skipped
        self._head, self._types = head, types

    @lazy
    def _rows(self) -> list[Record]:
        syntax = self._head.syntax
        records = islice(each_record(self._text, syntax, self._last), max(_SAMPLE_CELLS // syntax.width, 5))
        return [record for record in records if len(record.cells or ()) == syntax.width]

    def _cells(self, column: int) -> list[bytes]:
        return [row.cells[column] if row.cells else b"" for row in self._rows]

    def notation(self) -> Notation:
        """Refuses a number that the schema needs, and that the file's other numbers leave ambiguous."""
        syntax = self._head.syntax
        semicolons = syntax.delimiter == b";"
        if not (semicolons or self._may_hold_commas()):
            plainly_fraction = rb"[%b\n] *-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})[%b\r\n]" % (
                (re.escape(syntax.delimiter + syntax.quote),) * 2
            )
            return Notation(".") if not self._last and re.search(plainly_fraction, self._text) else POINT
        columns = {name: self._numbers(place, name) for place, name in enumerate(self._head.names)}
        notation = notation_shown((cell for cells in columns.values() for cell in cells), semicolons)
        for name in self._types if notation.doubtful else ():
            for row, cell in enumerate(columns.get(name, ())):
                if "," in cell or semicolons:
                    self._refuse_if_ambiguous(cell, name, self._rows[row], notation)
        return notation

    def _may_hold_commas(self) -> bool:
        """Whether a number may have a comma. Between commas, its cell opens with a quote, and no letter follows."""
        syntax = self._head.syntax
        if syntax.delimiter != b",":
            return b"," in self._text
        number = rb"%b(?<![^,\r\n \t]%b)[^%bA-Za-z,\r\n]*," % ((re.escape(syntax.quote),) * 3)
        return syntax.quotes_in(self._text) and re.search(number, self._text) is not None

    def _numbers(self, column: int, name: str) -> list[str]:
        """The cells of a column that the schema expects to hold numbers, or that holds nothing else."""
        expected = self._types.get(name)
        if expected is not None and expected.kind not in (Kind.INT, Kind.FLOAT):
            return []
        cells = [cell.decode(errors="replace") for cell in self._cells(column)]
        return cells if expected is not None or all(marks_of(cell) for cell in cells if cell) else []

    def _refuse_if_ambiguous(self, cell: str, name: str, row: Record, notation: Notation) -> None:
        if notation.is_ambiguous(cell):
            line = self._lines_before + count_lines(self._text[: row.start]) + 1
            fraction, thousands = cell.replace(",", "."), re.sub("[.,]", "", cell)
            raise ReadError(
                f"{self._file}, line {line}: {cell!r} in column {name!r} may mean {fraction} or {thousands}, and the "
                "first rows do not show which; name the decimal mark with --decimal . or --decimal ,"
            )

    def holds_string_lists(self, column: int, expected: Expected) -> bool:
        """Whether a cell such as ["a"] is a list under this BYTES feature, or text that merely looks like one."""
        if expected.verbatim or allows_many(expected):
            return not expected.verbatim
        if expected.bracketed is not None and (expected.bracketed or not expected.single):
            return not expected.bracketed
        cells = list(filter(None, self._cells(column)))
        if not cells:
            return not expected.single or expected.bracketed is False
        if 2 * sum(cell.startswith(b"[") for cell in cells) <= len(cells):
            return False
        tokens = string_lists(cell_tokens(strings_of(cells), brackets=True), expected)
        splits, _, broken = items(tokens)
        lists = (tokens.kinds == ARRAY) & ~broken
        return 2 * int((lists & (splits[1:] - splits[:-1] == 1) if expected.single else lists).sum()) > len(cells)


def allows_many(expected: Expected) -> bool:
    return bool(expected.depth or (expected.levels and not expected.single))


def string_lists(tokens: JsonTokens, expected: Expected) -> JsonTokens:
    """The cells of a BYTES column of lists, with those that are plainly text, such as "[removed]", as strings."""
    kinds = tokens.kinds.copy()
    kinds[kinds == OBJECT] = STRING
    if not allows_many(expected) and tokens.holds(ARRAY):
        kinds[(kinds == ARRAY) & ~matches(tokens.texts, _OF_STRINGS)] = STRING
    if (broken := items(JsonTokens(kinds, tokens.texts))[2]).any():
        kinds[broken & ~matches(tokens.texts, _MEANT_AS_LIST)] = STRING
    return JsonTokens(kinds, tokens.texts)
