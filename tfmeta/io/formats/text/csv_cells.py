"""What the first rows of a CSV file show of its cells: the decimal mark, and which strings are lists."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import islice

from tfmeta.columns import Kind
from tfmeta.columns.strings import matches
from tfmeta.errors import ReadError
from tfmeta.io.formats.text.csv_head import sample
from tfmeta.io.formats.text.csv_quoting import ENOUGH_ROWS
from tfmeta.io.formats.text.csv_syntax import Head, Record, each_record
from tfmeta.io.formats.text.json_tokens import JsonTokens, cell_tokens, items
from tfmeta.io.formats.text.json_values import ARRAY, OBJECT, STRING
from tfmeta.io.formats.text.lines import count_lines, strings_of
from tfmeta.io.formats.text.numbers import POINT, Notation, marks_of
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

    @lazy
    def _are_all(self) -> bool:
        """Whether the file has no other rows."""
        end = self._rows[-1].end if self._rows else 0
        return self._last and not self._text[end:].strip(b" \t\r\n\x1a" + self._head.syntax.delimiter)

    def _cells(self, column: int) -> list[bytes]:
        return [row.cells[column] if row.cells else b"" for row in self._rows]

    def notation(self) -> Notation:
        """The decimal mark that these rows show. Refuses a number that the schema needs, if it stays ambiguous."""
        syntax = self._head.syntax
        semicolons = syntax.delimiter == b";"
        if not (semicolons or self._may_hold_commas()):
            return Notation(".") if not self._last and self._shows_points() else POINT
        needed = 1 if self._are_all else min(ENOUGH_ROWS, len(self._rows) // 2 + 1)
        undecided = Notation(".,", doubtful=".,") if semicolons else POINT
        columns = self._number_columns(share_of_words=0)
        notation = _notation_shown(columns, needed, undecided)
        # A word such as NA makes a column text, which cannot settle the mark. It can still put the point in doubt.
        if notation is POINT and _notation_shown(self._number_columns(share_of_words=0.25), needed, POINT).marks == ",":
            notation = Notation(".", doubtful=".,")
        for name in self._types if notation.doubtful else ():
            for row, cell in enumerate(columns.get(name, ())):
                self._refuse_if_ambiguous(cell, name, self._rows[row], notation)
        return notation

    def _shows_points(self) -> bool:
        """Whether enough cells are plainly fractions with a point, such as 0.5. It is quicker than parsing rows."""
        border = re.escape(self._head.syntax.delimiter + self._head.syntax.quote)
        fraction = rb"[%b\n] *-?[0-9]+\.([0-9]{1,2}|[0-9]{4,})(?=[%b\r\n])" % (border, border)
        return len(list(islice(re.finditer(fraction, self._text), ENOUGH_ROWS))) == ENOUGH_ROWS

    def _may_hold_commas(self) -> bool:
        """Whether a number may have a comma. Between commas, its cell opens with a quote, and no letter follows."""
        syntax = self._head.syntax
        if syntax.delimiter != b",":
            return b"," in self._text
        number = rb"%b(?<![^,\r\n \t]%b)[^%bA-Za-z,\r\n]*," % ((re.escape(syntax.quote),) * 3)
        return syntax.quotes_in(self._text) and re.search(number, self._text) is not None

    def _number_columns(self, share_of_words: float) -> dict[str, list[str]]:
        """The cells of the features that are numbers, and of other columns with at most this share of other cells."""
        columns = {}
        for place, name in enumerate(self._head.names):
            expected = self._types.get(name)
            if expected is not None and expected.kind not in (Kind.INT, Kind.FLOAT):
                continue
            cells = [cell.decode(errors="replace") for cell in self._cells(place)]
            words = (cell for cell in cells if cell and not marks_of(cell))
            allowed = int(share_of_words * (len(cells) - cells.count("")))
            if expected is not None or next(islice(words, allowed, None), None) is None:
                columns[name] = cells
        return columns

    def _refuse_if_ambiguous(self, cell: str, name: str, row: Record, notation: Notation) -> None:
        if cell[-4:-3] in (".", ",") and notation.is_ambiguous(cell):
            line = self._lines_before + count_lines(self._text[: row.start]) + 1
            fraction, thousands = cell.replace(",", "."), re.sub("[.,]", "", cell)
            doubt = f"{cell!r} in column {name!r} may mean {fraction} or {thousands}"
            if self._types[name].is_sensitive:
                doubt = f"the number in column {name!r} may have a decimal mark or one for thousands"
            raise ReadError(
                f"{self._file}, line {line}: {doubt}, and the first rows do not show which; "
                "name the decimal mark with --decimal . or --decimal ,"
            )

    def list_columns(self) -> frozenset[str]:
        """The BYTES features under which a cell such as ["a"] is a list, and not text that merely looks like one."""
        if self._last and b"[" not in self._text:
            return frozenset()
        features = [(place, name) for place, name in enumerate(self._head.names) if name in self._types]
        return frozenset(name for place, name in features if self._holds_string_lists(place, self._types[name]))

    def _holds_string_lists(self, column: int, expected: Expected) -> bool:
        if expected.kind is not Kind.BYTES:
            return False
        if expected.verbatim or allows_many(expected):
            return not expected.verbatim
        if expected.bracketed is not None and (expected.bracketed or not expected.single):
            return not expected.bracketed
        cells = list(filter(None, self._cells(column)))
        by_default = not expected.single or expected.bracketed is False
        if not cells or (by_default and len(cells) < min(ENOUGH_ROWS, len(self._rows)) and not self._are_all):
            return by_default
        if 2 * sum(cell.startswith(b"[") for cell in cells) <= len(cells):
            return False
        tokens = string_lists(cell_tokens(strings_of(cells), brackets=True), expected)
        splits, _, broken = items(tokens)
        lists = (tokens.kinds == ARRAY) & ~broken
        if expected.single:
            lists &= splits[1:] - splits[:-1] == 1
        return 2 * int(lists.sum()) > len(cells)


def _notation_shown(columns: Mapping[str, list[str]], needed: int, undecided: Notation) -> Notation:
    """The decimal mark that at least `needed` rows show, unless they are few beside the rows that it would decide."""
    cells_showing: Counter[str] = Counter()
    rows_showing: Counter[str] = Counter()
    rows_ambiguous: Counter[str] = Counter()  # By the mark in the number: 1.234 counts for the point.
    for row in zip(*columns.values(), strict=True):
        marks = [(marks_of(cell), "." if "." in cell else ",") for cell in row if "." in cell or "," in cell]
        shown = [possible for possible, _ in marks if len(possible) == 1]
        cells_showing.update(shown)
        rows_showing.update(set(shown))
        rows_ambiguous.update({written for possible, written in marks if len(possible) == 2})
    mark, other = (",", ".") if cells_showing[","] > cells_showing["."] else (".", ",")
    votes = min(rows_showing[mark], cells_showing[mark] - cells_showing[other])
    thousands = rows_ambiguous[other]
    fractions = rows_ambiguous[mark] if mark in undecided.doubtful else 0
    # Of numbers with three decimals, only about one in ten shows its mark, by losing a last zero.
    settles_fractions = 2 * votes > fractions or (votes >= ENOUGH_ROWS and 20 * votes >= fractions)
    return Notation(mark) if votes >= needed and 2 * votes > thousands and settles_fractions else undecided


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
