"""Users' names and values, made safe to show: they can never move a cursor, reorder a line or break a document."""

import re
from collections.abc import Iterable

from tfmeta.paths import FeaturePath, dotted

_LONGEST_VALUE = 100
_LONGEST_SENTENCE = 1000

_NOT_PLAIN_ASCII = r"[^ -~]"
_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str) -> str:
    """The text on one line, with control, bidirectional and invisible characters written as escapes."""
    return text if text.isprintable() else re.sub(_NOT_PLAIN_ASCII, _escape, text)


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if character.isprintable():
        return character
    code = ord(character)
    if 0xDC80 <= code <= 0xDCFF:  # How Python holds a byte that is not UTF-8.
        return f"\\x{code - 0xDC00:02x}"
    if code < 0x80:
        return _SHORT_ESCAPES.get(character, f"\\x{code:02x}")
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def well_formed(text: str) -> str:
    """The text with its lone surrogates, which UTF-8 cannot hold, written as escapes."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", _escape, text)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def sentence_text(sentence: str) -> str:
    """A message, which may quote users' text of any length."""
    return printable(cut(sentence, _LONGEST_SENTENCE))


def columns_of(text: str) -> int:
    """How many columns of a terminal printable text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def feature_name(path: FeaturePath) -> str:
    """The path for people, quoted where spaces at its ends, or no name at all, would not show."""
    if not path:
        return "(data set)"
    return printable(dotted(step if step and step == step.strip() else f'"{step}"' for step in path))


def value_text(value: object, limit: int = _LONGEST_VALUE) -> str:
    """A value much as JSON spells it, so that "7" and 7 differ, and cut near `limit` characters."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str | bytes):
        return _quoted(value, limit)
    if isinstance(value, list | tuple):
        return f"[{_joined((value_text(item, limit // 2) for item in value), len(value), limit)}]"
    if isinstance(value, dict):
        pairs = (f"{value_text(key, limit // 2)}: {value_text(item, limit // 2)}" for key, item in value.items())
        return f"{{{_joined(pairs, len(value), limit)}}}"
    return cut(printable(integer_text(value) if isinstance(value, int) else str(value)), max(limit, 30))


def integer_text(number: int) -> str:
    if number.bit_length() <= 64:
        return str(number)
    import decimal  # `str` refuses integers of more than 4,300 digits.

    return str(decimal.Decimal(number))


def _quoted(value: str | bytes, limit: int) -> str:
    text = value.decode(errors="surrogateescape") if isinstance(value, bytes) else value
    shown = printable(text[:limit].replace("\\", "\\\\").replace('"', '\\"'))
    if len(text) <= limit:
        return f'"{shown}"'
    return f'"{shown}"... ({len(value):,} {"bytes" if isinstance(value, bytes) else "characters"})'


def _joined(items: Iterable[str], total: int, limit: int) -> str:
    shown: list[str] = []
    for item in items if limit > 4 else ():
        shown.append(item)
        limit -= len(item) + 2
        if limit <= 0:
            break
    return ", ".join(shown if len(shown) == total else [*shown, f"... {total - len(shown):,} more"])


def number_text(number: float) -> str:
    """A number to read at a glance: whole ones exactly, others to four digits."""
    if isinstance(number, int) or (abs(number) < 1e15 and (abs(number) >= 1000 or number.is_integer())):
        return f"{round(number):,}"
    return f"{number:.4g}"


def told_apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers at a glance, or with as many more digits as show that they differ."""
    texts = number_text(first), number_text(second)
    for digits in range(5, 18):
        if texts[0] == texts[1] and first != second:
            texts = f"{first:,.{digits}g}", f"{second:,.{digits}g}"
    return texts


def range_text(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(told_apart(low, high)))
