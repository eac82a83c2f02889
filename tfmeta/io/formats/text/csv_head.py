"""What the start of a CSV file shows: its delimiter, its quoting and where its header is."""

import re
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from tfmeta.errors import Notice, ReadError
from tfmeta.io.formats.text import pieces
from tfmeta.io.formats.text.csv_quoting import ENOUGH_ROWS, backslash_votes, quoting_shown, stated_syntax
from tfmeta.io.formats.text.csv_row_names import check_row_names, check_spaced_header
from tfmeta.io.formats.text.csv_syntax import NO_HEAD, CsvSyntax, Head, Record, each_record
from tfmeta.io.formats.text.lines import NOT_UTF8, count_lines, first_line_end, is_valid_utf8, last_line_end
from tfmeta.io.formats.text.names import folded
from tfmeta.io.formats.text.pieces import TextFeed
from tfmeta.io.limits import MAX_COLUMNS
from tfmeta.io.options import ReadOptions
from tfmeta.io.request import ReadRequest
from tfmeta.wording import counted

_HEAD_BYTES = 1 << 17
_HEAD_RECORDS = 40
_DELIMITER_HINT = rb'"?sep=([^"\r\n\x80-\xff])"?(\r\n?|\n)'  # Excel's way of naming it.
_DELIMITERS = (b",", b";", b"\t", b"|", b"\x01", b"\x1f")


class _Trial(NamedTuple):
    """The first records under one syntax. `header` is the place of the header among them, and `known` is how many
    of the schema's features it names."""

    syntax: CsvSyntax
    records: list[Record]
    header: int
    known: int

    @property
    def width(self) -> int:
        return len(self.records[self.header].cells or ())

    @property
    def fit(self) -> float:
        """The share of the records below the header that have as many cells."""
        below = self.records[self.header + 1 :]
        return sum(len(record.cells or ()) == self.width for record in below) / len(below) if below else 1.0


def sample(feed: TextFeed) -> tuple[bytes, bool]:
    """Whole lines from the start of the feed, at least a few of them, and whether they are the whole file."""
    size = _HEAD_BYTES
    while True:
        text, last = feed.peek(size)
        if last and len(text) <= pieces.MAX_RECORD_BYTES:
            return text, True
        lines = count_lines(text)
        if size > pieces.MAX_RECORD_BYTES and not lines:
            raise pieces.too_long().located(feed.name, feed.skipped)
        if lines > 3 or size > pieces.MAX_RECORD_BYTES:
            return text[: last_line_end(text)], False
        size = min(8 * size, pieces.MAX_RECORD_BYTES + 1)


def read_head(feed: TextFeed, request: ReadRequest, usual: bytes) -> Head:
    """Leaves the feed at the first row. `usual` is the delimiter that the file's name suggests."""
    options = request.options
    text, last = sample(feed)
    delimiter = None if options.delimiter is None else options.delimiter.encode()
    if hint := re.match(_DELIMITER_HINT, text):
        delimiter = delimiter or hint[1]
        feed.skip(hint.end())
        text = text[hint.end() :]
    if delimiter is None and options.quote is None and options.column_names is None:
        check_spaced_header(feed.name, text)
    if delimiter is None and _is_one_column_with_commas(text):
        delimiter = b";"  # What spreadsheets put between cells where numbers have decimal commas.
    candidates = [delimiter] if delimiter else [usual, *(d for d in _DELIMITERS if d != usual and d in text)]
    _check_width(feed, text, candidates)
    trial = _best_trial(text, last, candidates, request)
    if options.column_names is not None:
        syntax = trial.syntax if trial else stated_syntax(candidates[0], options)
        head = _named(feed, syntax, list(options.column_names), request.types, feed.skipped)
    elif trial is not None:
        head = _take_header(feed, text, trial, request)
    elif last:
        return NO_HEAD
    else:
        raise ReadError(
            f"{feed.name}: its first lines are blank, or a quote in the header is not closed; "
            "say where the header is with --skip-rows, or turn quoting off with --quote none"
        )
    if last or options.escape is not None or head.syntax.escape != b"\\":
        return head
    return head._replace(escape_in_doubt=backslash_votes(text, last, head.syntax) < ENOUGH_ROWS)


def _is_one_column_with_commas(text: bytes) -> bool:
    """Whether one name stands above lines that are mostly numbers such as 3 or 1,5."""
    second_line = first_line_end(text, last=True)
    if re.search(rb"[,;\t|]", text[:second_line]) or b"," not in text:
        return False
    lines = [line for line in text[second_line:].splitlines() if line]
    is_number = re.compile(rb"-?[0-9]+(,[0-9]+)?").fullmatch
    is_title = not is_number(next(line for line in lines if b"," in line))  # Then that line is a header.
    return not is_title and 2 * sum(map(bool, map(is_number, lines))) > len(lines)


def _check_width(feed: TextFeed, text: bytes, candidates: list[bytes]) -> None:
    """Refuses a first line with too many columns, before each of its cells becomes a Python object."""
    if (end := first_line_end(text, last=True)) >= MAX_COLUMNS:
        outside_quotes = re.sub(rb'"[^"]*"?', b"", text[: min(end, 64 * MAX_COLUMNS)])
        if any(outside_quotes.count(delimiter) >= MAX_COLUMNS for delimiter in candidates):
            raise _too_wide(feed)


def _too_wide(feed: TextFeed) -> ReadError:
    return ReadError(f"{feed.name}: has more columns than the limit of {MAX_COLUMNS:,}; write them as lists")


def _best_trial(text: bytes, last: bool, candidates: list[bytes], request: ReadRequest) -> _Trial | None:
    features = {folded(name) for name in request.types}
    trials = []
    for delimiter in candidates:
        if (trial := _tried(text, last, delimiter, request.options, features)) is None:
            continue
        if trial.width > 1 and trial.fit > 0.5 and trial.known == trial.width:
            return trial
        trials.append(trial)

    def merit(trial: _Trial) -> tuple[float, ...]:
        given = request.options.column_names
        splits = trial.width > 1 if given is None else trial.width == len(given)
        usual = trial.syntax.delimiter == candidates[0]
        return trial.known, splits and trial.fit > 0.5, splits, -trial.header, trial.fit > 0.5, usual, trial.width

    return max(trials, key=merit, default=None)


def _tried(text: bytes, last: bool, delimiter: bytes, options: ReadOptions, features: set[str]) -> _Trial | None:
    syntax = quoting_shown(text, last, delimiter, options)
    records = _first_records(text, syntax, last)
    if not records:
        return None
    stated = options.skip_rows is not None or options.column_names is not None
    header = 0 if stated else _header_among(records, features)
    return _Trial(syntax, records, header, _known(records[header], features))


def _first_records(text: bytes, syntax: CsvSyntax, last: bool) -> list[Record]:
    filled = (record for record in each_record(text, syntax, last) if record.cells is None or any(record.cells))
    return list(islice(filled, _HEAD_RECORDS))


def _known(record: Record, features: set[str]) -> int:
    names = (cell[:1024].decode(errors="replace") for cell in record.cells or ())
    return len(features.intersection(map(folded, names))) if features else 0


def _header_among(records: list[Record], features: set[str]) -> int:
    """The first record that names the most features or, if none names any, the first below the titles."""
    first = _known(records[0], features)
    if first > 1 and first in (len(features), len(records[0].cells or ())):
        return 0
    known = [_known(record, features) for record in records]
    best = known.index(max(known))
    # A row may hold a feature's name by chance.
    if known[best] and 2 * known[best] >= min(len(features), len(records[best].cells or ())):
        return best
    return _first_below_titles(records)


def _first_below_titles(records: list[Record]) -> int:
    """The first record that is no title, comment or note. Those fill one cell, or are much narrower than the table."""
    ((width, _),) = Counter(len(record.cells or ()) for record in reversed(records)).most_common(1)
    for place, record in enumerate(records):
        if (cells := record.cells) is None:
            return place
        comment = cells[0].startswith(b"#") and len(cells) != width
        if not (comment or (width > 1 and not any(cells[1:])) or 2 * len(cells) < width):
            if len(records[0].cells or ()) == 1 and _recurs(cells, records[place + 1 :]):
                return 0  # What seemed a title is the header of one column, with values such as a|b.
            firsts = [row.cells and row.cells[0] for row in records[1:3]]
            if place == 1 and width == 2 and firsts in ([b"1"], [b"1", b"2"]):
                return 0  # Or of one column beside R's row names.
            return place + _names_groups(cells, records[place + 1 : place + 3])
    return 0


def _recurs(cells: list[bytes], below: list[Record]) -> bool:
    """Whether most of a row's cells are values further down. First cells do not count: a matrix has names there."""
    values = {cell for record in below if record.cells and record.cells != cells for cell in record.cells[1:] if cell}
    return 2 * sum(cell in values for cell in cells) > len(cells)


def _names_groups(cells: list[bytes], below: list[Record]) -> bool:
    """Whether a row has the gaps that merged cells leave, above a row of words that is followed by numbers."""
    gaps = sum(not cell for cell in cells)
    if len(below) < 2 or gaps < 2 or not below[0].cells or not all(below[0].cells):
        return False
    numbers = [any(map(_is_numeric, record.cells or ())) for record in below]
    return numbers == [False, True]


def _is_numeric(cell: bytes) -> bool:
    return bool(cell) and not cell.strip(b"-+.,0123456789")


def _take_header(feed: TextFeed, text: bytes, trial: _Trial, request: ReadRequest) -> Head:
    header = trial.records[trial.header]
    line = feed.skipped + count_lines(text[: header.start]) + 1
    if header.cells is None:
        raise ReadError(
            f"{feed.name}, line {line}: a quote in the header is not closed, or text follows it; "
            "pass over a title with --skip-rows, or read quotes as plain text with --quote none"
        )
    if not is_valid_utf8(text[header.start : header.end]):
        raise ReadError(f"{feed.name}, line {line}: the header {NOT_UTF8}")
    if trial.header and _has_a_row_above(text, trial):
        raise ReadError(
            f"{feed.name}, line {line}: this looks like the header, but the line above it looks like a row; move the "
            f"header to the top if the file was sorted or shuffled, or else pass --skip-rows {line - 1}"
        )
    if trial.header:
        notice = f"the header is taken to be line {line}, below {counted(line - 1, 'line')} of other text"
        warnings.warn(f"{feed.name}: {notice}; choose another with --skip-rows", Notice, 2)
    names = _with_own_padding([cell.decode() for cell in header.cells], text, header, trial.syntax, request.types)
    if not trial.known and _looks_like_data(names):
        notice = f"line {line} is taken as the header, but holds numbers"
        warnings.warn(f"{feed.name}: {notice}; if the file has none, name its columns with --column-names", Notice, 2)
    check_row_names(feed.name, line, names, request.types, text, trial.syntax, trial.records[trial.header :])
    names = _as_wide_as_rows(names, trial.records[trial.header + 1 :])
    feed.skip(header.end + first_line_end(text[header.end : header.end + 2], last=True))
    return _named(feed, trial.syntax, names, request.types, line - 1)


def _has_a_row_above(text: bytes, trial: _Trial) -> bool:
    """Whether the line right above the header has numbers and words where a row has them, and so may be no title."""

    def pattern(record: Record) -> list[bool | None]:
        return [_is_numeric(cell) if cell else None for cell in record.cells or ()]

    above, header, *below = trial.records[trial.header - 1 :]
    own = pattern(above)
    is_filled = any(own) and len(own) - own.count(None) > 1
    return is_filled and count_lines(text[above.end : header.start]) == 1 and own in map(pattern, below)


def _looks_like_data(names: list[str]) -> bool:
    """Whether a header holds numbers, other than ones that count up as years and positions do."""
    numbers = [float(name) for name in names if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name)]
    return any(number % 1 for number in numbers) or any(later != earlier + 1 for earlier, later in pairwise(numbers))


def _with_own_padding(
    names: list[str], text: bytes, header: Record, syntax: CsvSyntax, features: Collection[str]
) -> list[str]:
    """The names, with their padding put back where the schema spells them so, as another program may infer them."""
    padded = text[header.start : header.end].decode().split(syntax.delimiter.decode())
    if len(padded) != len(names):
        return names
    pairs = zip(names, padded, strict=True)
    return [whole if whole in features and name not in features else name for name, whole in pairs]


def _as_wide_as_rows(names: list[str], rows: list[Record]) -> list[str]:
    """The names, with empty ones added or dropped where only the rows or only the header end in a delimiter."""
    cells = [row.cells for row in rows if row.cells is not None]
    if not cells:
        return names
    ((width, count),) = Counter(map(len, cells)).most_common(1)
    if width == len(names) or 2 * count <= len(cells) or any(names[width:]):
        return names
    overflowing = sum(any(row[len(names) : width]) for row in cells)
    if 2 * overflowing >= count:
        return names
    return (names + [""] * width)[:width]


def _named(feed: TextFeed, syntax: CsvSyntax, names: list[str], features: Collection[str], lines_above: int) -> Head:
    if len(names) > MAX_COLUMNS:
        raise _too_wide(feed)
    blanks = [place for place, name in enumerate(names) if not name]
    unnamed = {place: f"Unnamed: {place}" for place in blanks["" in features :]}  # As pandas calls them.
    names = [unnamed.get(place, name) for place, name in enumerate(names)]
    if len(set(names)) < len(names):
        ((name, _),) = Counter(names).most_common(1)
        raise ReadError(
            f"{feed.name}: the header has more than one column named {name!r}; rename one, or, if that line is "
            "not the header, use --skip-rows or --column-names"
        )
    optional = frozenset(unnamed.values()).difference(features)
    return Head(replace(syntax, width=len(names)), tuple(names), optional, lines_above)
