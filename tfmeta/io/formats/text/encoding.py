"""Any text file as UTF-8."""

import codecs
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from tfmeta.errors import Notice, ReadError
from tfmeta.io.formats.text.lines import is_plain_ascii

# Every guess looks at a fixed stretch of the file, so that none depends on how much is read at a time.
_EVIDENCE_BYTES = 1 << 16
_READ_BYTES = 1 << 20

_MARKS = {  # UTF-32's little-endian mark starts with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ASCII = bytes(range(128))
_CONTROLS = bytes(sorted(set(range(32)) - set(b"\t\n\r\x01\x1b\x1f")))  # Those left out delimit or colour text.


def utf8_chunks(stream: BinaryIO, name: str, encoding: str | None) -> Iterator[bytes]:
    """The stream's text without its byte order mark. What is already UTF-8 passes unchecked."""
    head = stream.read(_EVIDENCE_BYTES)
    chunks: Iterator[bytes] = chain([head], iter(partial(stream.read, _READ_BYTES), b""))
    declared = _declared(head, encoding)
    if declared is None:
        _refuse_binary(head, name)
        yield from _guessed(chunks, name)
        return
    if declared not in ("utf-8", "utf-8-sig"):
        chunks = _transcoded(chunks, name, declared)
    yield next(chunks).removeprefix(codecs.BOM_UTF8)
    yield from chunks


def _declared(head: bytes, encoding: str | None) -> str | None:
    """The encoding that the user, a byte order mark or the pattern of zero bytes gives."""
    if encoding is not None:
        encoding = codecs.lookup(encoding).name
        if encoding not in ("utf-16", "utf-32"):  # Those two leave the byte order open.
            return encoding
    found = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None) or _wide_encoding(head)
    if encoding is None or (found or "").startswith(encoding):
        return found
    return f"{encoding}-le"


def _wide_encoding(head: bytes) -> str | None:
    """Delimiters, digits and line ends are ASCII, so UTF-16 and UTF-32 have zero bytes at fixed places."""
    if b"\0" not in head or len(head) < 4:
        return None
    zeros = [head[place::4].count(0) / len(head[place::4]) for place in range(4)]
    for order, (low, second, third, high) in (("le", zeros), ("be", zeros[::-1])):
        if high == 1 and third > 0.5 and low < 0.1:
            return f"utf-32-{order}"
        if min(second, high) > 0.2 and max(low, third) < 0.1:
            return f"utf-16-{order}"
    return None


def _refuse_binary(head: bytes, name: str) -> None:
    start = head[:512].rstrip(b"\0") or head[:512]
    if len(start) - len(start.translate(None, _CONTROLS)) > max(len(start) // 16, 4):
        raise ReadError(
            f"{name}: is not text but binary data, or is damaged; name its format with --format, or its "
            "encoding with --encoding"
        )


def _guessed(chunks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """ASCII for as long as it lasts. The stretch that starts at the first other byte decides for the rest."""
    offset, before = 0, b""
    for chunk in chunks:
        if not (is_plain_ascii(chunk) or chunk.isascii()):
            break
        offset, before = offset + len(chunk), chunk[-1:]
        yield chunk
    else:
        return
    chunk += next(chunks, b"")
    first = len(chunk) - len(chunk.lstrip(_ASCII))
    evidence = (chunk[first - 1 : first] if first else before) + chunk[first : first + _EVIDENCE_BYTES]
    rest = chain([chunk], chunks)
    if _is_mostly_utf8(evidence):
        yield from rest
    elif _looks_western(evidence):
        warnings.warn(f"{name}: is not UTF-8, and is read as cp1252; name another with --encoding", Notice, 2)
        yield from _transcoded(_unmixed(rest, name, offset), name, "cp1252", offset)
    else:
        raise ReadError(
            f"{name}: the text from byte {offset + first:,} on is neither UTF-8 nor Western European; "
            "name its encoding with --encoding, such as cp1251, gbk or shift_jis"
        )


def _is_mostly_utf8(evidence: bytes) -> bool:
    """Other encodings form valid sequences by chance, but never twice as many as invalid ones."""
    valid = evidence.decode("utf-8", "ignore")
    invalid_bytes = len(evidence) - len(valid.encode())
    return len(valid) - len(valid.encode("ascii", "ignore")) >= 2 * invalid_bytes or (
        invalid_bytes == 1 and not valid.isascii()
    )


def _looks_western(evidence: bytes) -> bool:
    """Accents and signs stand among ASCII letters, whereas other scripts fill whole words with high bytes."""
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", evidence):  # These mean nothing in cp1252.
        return False
    highs = foreign = 0
    for word in re.findall(rb"[A-~\x80-\xff]+", evidence):
        high = len(word.translate(None, _ASCII))
        highs += high
        if (high > 2 and 2 * high >= len(word)) or re.search(rb"[\x82\x83\x87\x88\x98].", word):  # Shift JIS's.
            foreign += high
    return 4 * foreign <= highs


def _unmixed(chunks: Iterator[bytes], name: str, offset: int) -> Iterator[bytes]:
    """Refuses UTF-8's accents and punctuation, which cp1252 would turn into other letters without a word."""
    tail = b""
    for chunk in chunks:
        joined = tail + chunk
        if found := re.search(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]", joined):
            raise ReadError(
                f"{name}: mixes two encodings: it starts as cp1252, but holds UTF-8 at byte "
                f"{offset - len(tail) + found.start():,}; choose one with --encoding"
            )
        offset, tail = offset + len(chunk), joined[-2:]
        yield chunk


def _transcoded(chunks: Iterator[bytes], name: str, encoding: str, offset: int = 0) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)()
    for chunk in chain(chunks, [b""]):
        offset += len(chunk)
        try:
            yield decoder.decode(chunk, final=not chunk).encode()
        except UnicodeError as error:
            before_end = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(chunk)
            raise ReadError(
                f"{name}: byte {offset - before_end:,} is not valid {encoding}, so the file is cut short, damaged "
                "or in another encoding; name the right one with --encoding"
            ) from None
