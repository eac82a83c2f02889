"""The kinds of JSON values, and one object or array taken apart in Python, for where there is no kernel."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tfmeta.io.limits import MAX_NESTING

# The kernel uses the same numbers. A BROKEN token is a string that no UTF-8 can hold, or a cell that is no JSON.
NULL, BOOLEAN, NUMBER, STRING, ARRAY, OBJECT, BROKEN = range(7)

_KINDS = {"n": NULL, "t": BOOLEAN, "f": BOOLEAN, '"': STRING, "[": ARRAY, "{": OBJECT}
_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder(parse_int=len, parse_float=len)  # Only the text of a number is kept, however long.


def nests_too_deeply(text: bytes) -> bool:
    if text.count(b"[") + text.count(b"{") <= MAX_NESTING:
        return False
    depth = 0
    for found in re.finditer(rb'([\[{])|([\]}])|"[^"\\]*(?:\\.[^"\\]*)*"?', text):
        depth += {1: 1, 2: -1, None: 0}[found.lastindex]
        if depth > MAX_NESTING:
            return True
    return False


def opened(raw: bytes, opening: str) -> list[tuple[str, tuple[int, bytes | None]]] | None:
    """The keys and tokens of one object or array, or None if the text is anything else."""
    try:
        text = raw.decode().strip(" \t\r\n")
        if not text.startswith(opening) or nests_too_deeply(raw) or _DECODER.raw_decode(text)[1] != len(text):
            return None
        values = list(_values_in(text))
        if opening == "[":
            return [("", _token(*value)) for value in values]
        keys = [key for _, key in values[::2]]
        "".join(keys).encode()  # A key with half of a surrogate pair is no name.
    except ValueError:
        return None
    if len(set(keys)) < len(keys):
        return None
    return [(key, _token(*value)) for key, value in zip(keys, values[1::2], strict=True)]


def _values_in(container: str) -> Iterator[tuple[str, Any]]:
    """The text and value of each key and value in valid JSON, one level down."""
    position = 0
    while position < len(container) - 1 and (start := _past_space(container, position + 1)) < len(container) - 1:
        value, end = _DECODER.raw_decode(container, start)
        yield container[start:end], value
        position = _past_space(container, end)


def _past_space(text: str, position: int) -> int:
    found = _SPACE.match(text, position)
    return found.end() if found else position


def _token(written: str, value: Any) -> tuple[int, bytes | None]:
    kind = _KINDS.get(written[0], NUMBER)
    try:
        return kind, None if kind == NULL else (value if kind == STRING else written).encode()
    except UnicodeEncodeError:
        return BROKEN, written.encode()
