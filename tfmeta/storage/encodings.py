"""How text in UTF-16 or UTF-32 is told from UTF-8, for data files and schema files alike."""

import codecs

_BYTE_ORDER_MARKS = {  # UTF-32's little-endian mark starts with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_HEAD_BYTES = 1 << 16


def wide_encoding(content: bytes) -> str | None:
    """The codec of text that starts as UTF-16 or UTF-32, such as "utf-16-le". None for anything else.

    Without a byte order mark, the zero bytes of its ASCII characters stand at fixed places.
    """
    head = content[:_HEAD_BYTES]
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if b"\0" not in head or len(head) < 4:
        return None
    zeros = [head[place::4].count(0) / len(head[place::4]) for place in range(4)]
    for order, (low, second, third, high) in (("le", zeros), ("be", zeros[::-1])):
        if high == 1 and third > 0.5 and low < 0.1:
            return f"utf-32-{order}"
        if min(second, high) > 0.2 and max(low, third) < 0.1:
            return f"utf-16-{order}"
    return None


def decoded(content: bytes) -> str:
    """The content as text, without a byte order mark. Bytes that cannot be decoded become lone surrogates."""
    try:
        text = content.decode(wide_encoding(content) or "utf-8")
    except UnicodeDecodeError:
        text = content.decode("utf-8", "surrogateescape")
    return text.removeprefix("\ufeff")
