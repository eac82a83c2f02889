"""The syntax of text protobuf: a tree of entries that know where they stand in the text."""

import re
from typing import NamedTuple

from tfmeta.schema.forms.fields import MAX_DEPTH, TOO_DEEP, Misread, clipped

_GAP = r"(?>\s*(?:#[^\r\n]*\s*)*)"
_QUOTED = r"""(?>"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')"""
_VALUE = rf"(?P<value>[{{<\[]|{_QUOTED}(?:{_GAP}{_QUOTED})*|[-+]?[\w.][\w.+-]*)"

GAP = re.compile(_GAP)
QUOTED = re.compile(_QUOTED)
_ENTRY = re.compile(
    rf"{_GAP}(?:[,;]{_GAP})?"
    rf"(?:(?P<close>[}}>]|\Z)|(?P<name>\w+|\[[^\]\n]*\]){_GAP}(?P<colon>:{_GAP})?{_VALUE}?)?"
)
# The values of a string domain, which may number millions. The bound keeps the matcher's stack small.
_DOMAIN_VALUES = re.compile(rf"""(?:\s*value: ?{_QUOTED}(?!{_GAP}["'])){{1,4096}}""")
_CLOSERS = {"{": "}", "<": ">"}


class Block(NamedTuple):
    """What stands between a pair of braces, or the whole file. `start` and `end` lie just inside the braces."""

    start: int
    end: int
    entries: list["TextField"]


class TextField:
    """A field's name with its values: one, those of a [list], or those of a run of lines with that name.

    A scalar value is its source text, quotes and escapes included.
    """

    __slots__ = ("end", "is_list", "name", "start", "value_start", "values")

    def __init__(self, found: re.Match[str]) -> None:
        self.name: str = found["name"]
        self.start, self.value_start, self.end = found.start("name"), found.start("value"), found.end()
        self.is_list = found["value"] == "["
        self.values: list[str | Block] = []


def parse(text: str) -> Block:
    return _block(text, 0, "", 0)


def _block(text: str, start: int, closer: str, depth: int) -> Block:
    if depth > MAX_DEPTH:
        raise Misread(TOO_DEEP, start)
    entries: list[TextField] = []
    position = start
    while True:
        found = _ENTRY.match(text, position)
        assert found  # Every part of the pattern is optional.
        if found["close"] is not None:
            _check_closer(found, closer, start)
            return Block(start, found.start("close"), entries)
        entries.append(_entry(text, found, depth))
        position = entries[-1].end


def _check_closer(found: re.Match[str], closer: str, opened: int) -> None:
    if found["close"] == closer:
        return
    if not found["close"]:
        raise Misread(f"this {found.string[opened - 1]!r} is never closed", opened - 1)
    cause = f"expected {closer!r}, not {found['close']!r}" if closer else f"this {found['close']!r} closes nothing"
    raise Misread(cause, found.start("close"))


def _entry(text: str, found: re.Match[str], depth: int) -> TextField:
    name, token = found["name"], found["value"]
    if name is None:
        raise _unexpected(text, found.end(), "a field name")
    if not found["colon"] and token not in ("{", "<", "["):
        raise _unexpected(text, found.end("name"), f"':' or '{{' after {clipped(name)!r}")
    if token is None:
        raise _unexpected(text, found.end(), f"a value for {clipped(name)!r}")
    entry = TextField(found)
    if entry.is_list:
        _add_items(text, entry, depth)
    else:
        _add_value(text, entry, found, depth)
        while name == "value" and (run := _DOMAIN_VALUES.match(text, entry.end)):
            entry.values += QUOTED.findall(text, entry.end, run.end())
            entry.end = run.end()
    return entry


def _add_value(text: str, entry: TextField, found: re.Match[str], depth: int) -> None:
    token = found["value"]
    if token in _CLOSERS:
        block = _block(text, found.end(), _CLOSERS[token], depth + 1)
        entry.values.append(block)
        entry.end = block.end + 1
    else:
        entry.values.append(token)
        entry.end = found.end()


def _add_items(text: str, entry: TextField, depth: int) -> None:
    # Compiled here and not at start-up, since few files have lists.
    next_item, next_mark = re.compile(rf"{_GAP}{_VALUE}?"), re.compile(rf"{_GAP}(?P<mark>[,\]])?")
    while True:
        item = next_item.match(text, entry.end)
        assert item
        if item["value"] not in (None, "["):
            _add_value(text, entry, item, depth)
        elif entry.values or not text.startswith("]", item.end()) or item["value"]:
            raise _unexpected(text, entry.end, f"a value for {clipped(entry.name)!r}")
        after = next_mark.match(text, entry.end)
        assert after
        if after["mark"] is None:
            raise _unexpected(text, entry.end, "',' or ']'")
        entry.end = after.end()
        if after["mark"] == "]":
            return


def _unexpected(text: str, position: int, wanted: str) -> Misread:
    gap = GAP.match(text, position)
    assert gap
    rest = text[gap.end() : gap.end() + 30]
    if not rest:
        return Misread(f"expected {wanted}, but the file ends", position)
    if rest[0] in "\"'" and not QUOTED.match(text, gap.end()):
        return Misread("this quote is not closed on its line", gap.end())
    hint = ""
    if rest[0] in "“”‘’":
        hint = "; use straight quotes"
    elif rest.startswith(("//", "/*")):
        hint = "; comments start with #"
    return Misread(f"expected {wanted}, not {rest.split()[0]!r}{hint}", gap.end())
