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
from tfmeta.storage.encodings import wide_encoding

# Every guess looks at a fixed stretch of the file, so that none depends on how much is read at a time.
_EVIDENCE_BYTES = 1 << 16
_READ_BYTES = 1 << 20

_ASCII = bytes(range(128))
_CONTROLS = bytes(sorted(set(range(32)) - set(b"\t\n\r\x01\x1b\x1f")))  # Those left out delimit or colour text.
# Sequences of UTF-8 that no text in cp1252 holds by chance.
_SURELY_UTF8 = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]"  # Western accents and signs
    rb"|\xe2[\x80-\x9e][\x80-\xbf]|\xf0\x9f"  # Punctuation, symbols and emoji
    rb"|[\xc4\xc5][\x80-\xbf][a-z]"  # Central European letters
    rb"|[\xc4-\xdf][\x80-\xbf][\xc4-\xdf][\x80-\xbf]"  # Two letters of Greek, Cyrillic, Hebrew or Arabic
    rb"|[\xe0-\xef][\x80-\xbf]{2}[\xe0-\xef][\x80-\xbf]"  # Two of an Asian script
)


class Utf8Stream:
    """A stream's text as chunks of UTF-8, without its byte order mark. What is already UTF-8 passes unchecked.

    `encoding` is what the stream is being read as. It is None for as long as all bytes have been ASCII.
    """

    def __init__(self, stream: BinaryIO, name: str, encoding: str | None) -> None:
        self._stream, self._name = stream, name
        self._head = stream.read(_EVIDENCE_BYTES)
        self.encoding = _declared(self._head, encoding)

    def __iter__(self) -> Iterator[bytes]:
        chunks: Iterator[bytes] = chain([self._head], iter(partial(self._stream.read, _READ_BYTES), b""))
        if self.encoding is None:
            _refuse_binary(self._head, self._name)
            yield from self._guessed(chunks)
            return
        if self.encoding not in ("utf-8", "utf-8-sig"):
            chunks = _transcoded(chunks, self._name, self.encoding)
        yield next(chunks).removeprefix(codecs.BOM_UTF8)
        yield from chunks

    def _guessed(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Passes ASCII on. The stretch that starts at the first other byte decides the encoding of the rest."""
        name, offset, before = self._name, 0, b""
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
            self.encoding = "utf-8"
            yield from rest
        elif _looks_western(evidence):
            self.encoding = "cp1252"
            warnings.warn(f"{name}: is not UTF-8, and is read as cp1252; name another with --encoding", Notice, 2)
            yield from _transcoded(_unmixed(rest, name, offset), name, "cp1252", offset)
        else:
            raise ReadError(
                f"{name}: the text from byte {offset + first:,} on is neither UTF-8 nor Western European; "
                "name its encoding with --encoding, such as cp1251, gbk or shift_jis"
            )


def _declared(head: bytes, stated: str | None) -> str | None:
    """The encoding that the user states, or else that the first bytes show."""
    shown = "utf-8" if head.startswith(codecs.BOM_UTF8) else wide_encoding(head)
    if stated is None:
        return shown
    stated = codecs.lookup(stated).name
    if stated not in ("utf-16", "utf-32"):  # Those two leave the byte order open.
        return stated
    return shown if shown and shown.startswith(stated) else f"{stated}-le"


def _refuse_binary(head: bytes, name: str) -> None:
    start = head[:512].rstrip(b"\0") or head[:512]
    if len(start) - len(start.translate(None, _CONTROLS)) > max(len(start) // 16, 4):
        raise ReadError(
            f"{name}: is not text but binary data, or is damaged; name its format with --format, or its "
            "encoding with --encoding"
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
    """Passes cp1252 on, and refuses UTF-8 among it, which would silently turn into other letters."""
    tail = b""
    for chunk in chunks:
        joined = tail + chunk
        if found := _SURELY_UTF8.search(joined):
            raise ReadError(
                f"{name}: mixes two encodings: it starts as cp1252, but holds UTF-8 at byte "
                f"{offset - len(tail) + found.start():,}; choose one with --encoding"
            )
        offset, tail = offset + len(chunk), joined[-4:]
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
