"""Compressed files, recognised by their first bytes."""

from typing import Any

import pyarrow as pa

from tfmeta.storage.filetypes import compression_signed, is_tfrecord, looks_binary

_ARROW_CODECS = {"gzip": "gzip", "zlib": "gzip", "zstd": "zstd", "lz4": "lz4"}
SUFFIXES = {
    ".gz": "gzip",
    ".gzip": "gzip",
    ".z": "zlib",
    ".zz": "zlib",
    ".zlib": "zlib",
    ".deflate": "zlib",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".bz2": "bzip2",
    ".lz4": "lz4",
}
_LONGEST_MAGIC = 10


def compression_of(head: bytes, suffix: str) -> str | None:
    """The content decides, since browsers decompress without renaming. The name only tells a file cut very short."""
    if is_tfrecord(head):  # Its first length may spell any magic number.
        return None
    if signed := compression_signed(head):
        return signed
    if _is_zlib(head):
        return "zlib"
    return SUFFIXES.get(suffix) if len(head) < _LONGEST_MAGIC and b"\n" not in head else None


def _is_zlib(head: bytes) -> bool:
    """zlib's two bytes of header also spell "x^" and "HK", so the rest must agree."""
    if len(head) < 2 or head[0] & 0x8F != 8 or head[1] & 0x20 or int.from_bytes(head[:2]) % 31:
        return False
    if head[0] == 0x78 and (head[1] in b"\x01\x9c" or looks_binary(head)):
        return True
    import zlib

    trial = zlib.decompressobj()
    try:
        trial.decompress(head, 1 << 20)
    except zlib.error:
        return False
    return trial.eof or looks_binary(head)


def decompressing(stored: Any, compression: str) -> Any:
    """A stream with `readinto` and `close` that reads every member, and raises OSError on anything else."""
    return _Bzip2(stored) if compression == "bzip2" else pa.CompressedInputStream(stored, _ARROW_CODECS[compression])


class _Bzip2:
    """Arrow's reader fails where a member ends without output, and `bz2.open` takes a damaged member for the end."""

    def __init__(self, stored: Any) -> None:
        import bz2

        self._stored, self._member = stored, bz2.BZ2Decompressor()
        self.close = stored.close

    def readinto(self, buffer: Any) -> int:
        content = b""
        while len(buffer) and not content:
            if self._member.eof:
                if not (more := self._member.unused_data or self._stored.read(1 << 16)):
                    break
                self._member = type(self._member)()
            elif not self._member.needs_input:
                more = b""
            elif not (more := self._stored.read(1 << 16)):
                raise OSError("Truncated compressed stream")
            content = self._member.decompress(more, len(buffer))
        buffer[: len(content)] = content
        return len(content)
