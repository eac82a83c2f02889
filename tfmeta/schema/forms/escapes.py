"""The escapes in a quoted string of text protobuf. Protobuf's own decoder reads them differently in each version."""

import re

_SIMPLE = dict(zip(b"abfnrtv\\'\"", b"\a\b\f\n\r\t\v\\'\"", strict=True))
_ESCAPE = re.compile(
    rb"(?P<utf16>(?:\\u[0-9a-fA-F]{4})+)"
    rb"|\\U(?P<code_point>[0-9a-fA-F]{8})"
    rb"|\\x(?P<hex>[0-9a-fA-F]{1,2})"
    rb"|\\(?P<octal>[0-7]{1,3})"
    rb"|\\(?P<other>.)",
    re.DOTALL,
)


def unescaped(text: str) -> bytes:
    """The bytes that the text between two quotes stands for. A Unicode escape gives its character's UTF-8.

    Raises UnicodeEncodeError if the text itself is not Unicode, and ValueError for a broken escape.
    """
    return _ESCAPE.sub(_replacement, text.encode())


def _replacement(escape: re.Match[bytes]) -> bytes:
    if units := escape["utf16"]:  # Taken together, since two of them may be the halves of one character.
        return bytes.fromhex(units.replace(b"\\u", b"").decode()).decode("utf-16-be").encode()
    if digits := escape["code_point"]:
        return bytes.fromhex(digits.decode()).decode("utf-32-be").encode()
    if digits := escape["hex"]:
        return bytes([int(digits, 16)])
    if digits := escape["octal"]:
        return bytes([int(digits, 8)])
    letter = escape["other"][0]
    if letter in b"uUx":
        raise ValueError("the escape lacks digits")
    # As in protobuf's Python parser, a backslash that starts no escape is kept.
    return bytes([_SIMPLE[letter]]) if letter in _SIMPLE else escape[0]
