"""What the start of a CSV file shows of its quoting. A few odd rows do not decide for the others."""

import re
from dataclasses import replace
from itertools import islice

from tfmeta.io.formats.text.csv_syntax import CsvSyntax, Record, each_record
from tfmeta.io.options import ReadOptions

ENOUGH_ROWS = 5  # Fewer rows than this cannot speak for those beyond the sample.
_RECORDS = 1000
_QUICK_RECORDS = 40


def stated_syntax(delimiter: bytes, options: ReadOptions) -> CsvSyntax:
    """What the options say, and the usual quoting where they say nothing."""
    quote = b"" if options.quote == "none" else (options.quote or '"').encode()
    escape = options.escape.encode() if quote and options.escape else quote
    padding = b"" if options.keep_spaces else b" \t".replace(delimiter, b"")
    return CsvSyntax(delimiter, quote, escape, padding)


def quoting_shown(text: bytes, last: bool, delimiter: bytes, options: ReadOptions) -> CsvSyntax:
    """The usual quoting, unless it breaks the first records and another does not."""
    usual = stated_syntax(delimiter, options)
    if not usual.quotes_in(text):
        return usual
    if options.escape is None and b"\\" + usual.quote in text and backslash_votes(text, last, usual) > 0:
        return replace(usual, escape=b"\\")
    if delimiter == b"\t" and options.quote is None and _quotes_are_text(text, last, usual):
        return replace(usual, quote=b"", escape=b"")
    return usual


def backslash_votes(text: bytes, last: bool, syntax: CsvSyntax) -> int:
    """How many records need a backslash as the escape. 0 if they are few beside those that it would change."""
    doubled = {record.start: record.cells for record in _records(text, last, replace(syntax, escape=syntax.quote))}
    mended = changed = spoiled = 0
    for record in _records(text, last, replace(syntax, escape=b"\\")):
        if record.start not in doubled or record.cells == doubled[record.start]:
            continue
        if doubled[record.start] is None:
            mended += 1
        elif record.cells is None:
            spoiled += 1
        else:
            changed += 1
    votes = mended - spoiled
    return votes if 2 * votes > changed or votes >= max(ENOUGH_ROWS, changed // 10) else 0


def _quotes_are_text(text: bytes, last: bool, syntax: CsvSyntax) -> bool:
    """Whether more records have broken quotes than sound ones. Many programs write tabs with no quoting at all."""
    if all(record.cells is not None for record in _records(text, last, syntax, _QUICK_RECORDS)):
        return False
    records = _records(text, last, syntax)
    broken = sum(record.cells is None for record in records)
    lines = (text[record.start : record.end] for record in records if record.cells is not None)
    quoted = sum(re.search(rb'(^|\t)"', line) is not None for line in lines)
    is_whole_file = last and len(records) < _RECORDS
    return broken > quoted and (is_whole_file or broken >= ENOUGH_ROWS)


def _records(text: bytes, last: bool, syntax: CsvSyntax, count: int = _RECORDS) -> list[Record]:
    return list(islice(each_record(text, syntax, last), count))
