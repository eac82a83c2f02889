"""One input file, and its bytes."""

import io
import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, Any, BinaryIO

import pyarrow as pa

from tfmeta import storage
from tfmeta.errors import Error, ReadError
from tfmeta.io.compression import SUFFIXES, compression_of, decompressing
from tfmeta.io.extent import Extent
from tfmeta.lazy import lazy

HEAD_BYTES = 1 << 16
STANDARD_INPUT = "<stdin>"
_SAMPLE_BYTES = 1 << 23


@dataclass(frozen=True)
class InputFile:
    """A file that can be read any number of times. It pickles, and a worker can read it unless it is `spooled`."""

    location: storage.Location
    size: int
    spooled: "_TemporaryFile | None" = field(default=None, compare=False)
    content: pa.Buffer | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.location.name

    @property
    def is_remote(self) -> bool:
        """Whether each read is a request to a store."""
        return self.location.filesystem is not None and self.content is None

    @property
    def suffix(self) -> str:
        """The extension that tells the format: ".csv" for a.CSV.gz, and ".tfrecord" for a.tfrecord-00000-of-00004."""
        stem, suffix = os.path.splitext(self.name.lower())
        if suffix.partition("-")[0] in SUFFIXES:
            suffix = os.path.splitext(stem)[1]
        return suffix.partition("-")[0]

    @lazy
    def _raw_head(self) -> bytes:
        if self.content is not None:
            return bytes(self.content[:HEAD_BYTES])
        with self.reading(), self.open() as file:
            return bytes(file.read(min(HEAD_BYTES, self.size)))

    @lazy
    def compression(self) -> str | None:
        return compression_of(self._raw_head, os.path.splitext(self.name.lower())[1])

    @lazy
    def _head(self) -> bytes:
        with self.stream() as stream:
            return stream.read(HEAD_BYTES)

    def head(self) -> bytes:
        """The first bytes, decompressed."""
        return self._head if self.compression else self._raw_head

    def open(self) -> Any:
        """The bytes as they are stored, as a seekable pyarrow file."""
        if self.content is not None:
            return pa.BufferReader(self.content)
        with self.reading():
            return self.location.open()

    def stream(self) -> BinaryIO:
        """The bytes, decompressed. Damage and failures of the store are ReadErrors."""
        if self.compression and not self.size:
            raise ReadError(f"{self.name}: the file is empty, which no {self.compression} file is; it was cut short")
        return io.BufferedReader(_Stream(self), HEAD_BYTES)

    def read_range(self, extent: Extent) -> bytes:
        """The stored bytes of an extent that is a range of bytes."""
        with self.reading(), self.open() as file:
            if file.size() != self.size:
                raise ReadError(f"{self.name}: the file changed after its rows were counted")
            return bytes(file.read_at(extent.size, extent.start))

    def fresh(self) -> "InputFile":
        """A copy to read from, so that a list of a million files does not keep the head of each."""
        return InputFile(self.location, self.size, self.spooled, self.content)

    def fetched(self) -> "InputFile":
        """The same file, read into memory by one request."""
        with self.reading(), self.open() as file:
            content = file.read_buffer()
        return InputFile(self.location, content.size, self.spooled, content)

    def decompressed(self) -> "InputFile":
        """The same content in a file that can be read in any order."""
        if not self.compression:
            return self
        with self.stream() as stream:
            return _spooled(stream, self.name)

    def stored_share(self) -> float:
        """About how many stored bytes one byte of the content takes."""
        if not self.compression:
            return 1.0
        with _Stream(self) as stream:
            try:
                sample = stream.readinto(bytearray(_SAMPLE_BYTES))
            except ReadError:  # The reader will come to it, after the rows before it.
                return 1.0
            return stream.stored_position() / max(sample, 1)

    def reading(self, place: str = "") -> AbstractContextManager[None]:
        return reading(self.name, place)

    def check_end(self, marks: tuple[bytes, ...], format_name: str) -> None:
        """After a failed read: raise if the file does not end with one of these marks, as a complete one does."""
        try:
            with self.reading(), self.open() as file:
                length = min(max(map(len, marks)), self.size)
                end = bytes(file.read_at(length, self.size - length))
        except ReadError:  # The first failure says more: S3's client loses a refusal that is longer than the read.
            return
        if not end.endswith(marks):
            raise ReadError(
                f"{self.name}: the {format_name} footer, which should end at byte {self.size:,}, is missing, so the "
                "file is damaged or cut short, or is still being written"
            ) from None


@contextmanager
def reading(name: str, place: str = "") -> Iterator[None]:
    """Turns a failure to fetch or decode, whatever a store's client or Arrow calls it, into a ReadError.

    `place` is the part of the file that is being decoded, if any.
    """
    try:
        yield
    except Error:
        raise
    except Exception as error:
        if not place:
            raise ReadError(f"{name}: cannot be read: {storage.cause_of(error)}") from None
        raise ReadError(f"{name}: {place} cannot be read: {_explained(error)}") from None


def _explained(error: Exception) -> str:
    """The cause of a failed read. Arrow fails in one way on corrupt bytes and on sound ones that it cannot decode."""
    cause = storage.cause_of(error)
    if isinstance(error, MemoryError):
        return f"it needs more memory than there is, or claims to ({cause})"
    if _is_from_decoder(error):
        return f"{cause}; either it is corrupt, or it was written in a way that pyarrow {pa.__version__} cannot read"
    return cause


def _is_from_decoder(error: Exception) -> bool:
    """Whether the bytes arrived, and were then refused. Arrow's stores raise the same class as its decoders."""
    from_store = getattr(error, "errno", None) or "AWS Error" in str(error) or "google::cloud" in str(error)
    from_arrow = type(error) is OSError or isinstance(error, pa.ArrowException | UnicodeError)
    return from_arrow and not from_store and not isinstance(error, NotImplementedError | MemoryError)


def _has_long_window(zstd_head: bytes) -> bool:
    """Whether the first frame needs more than the 128 MB that a decoder allows by default."""
    if len(zstd_head) < 14 or zstd_head[0] != 0x28:  # Any other frame is one to skip.
        return False
    flags = zstd_head[4]
    if not flags & 0x20:
        return zstd_head[5] > (27 - 10) << 3  # The window's exponent less 10, above three bits of mantissa.
    start = 5 + (0, 1, 2, 4)[flags & 3]  # A single segment's window is its content, whose size follows any id.
    return int.from_bytes(zstd_head[start : start + (1 << (flags >> 6))], "little") > 1 << 27


class _Stream(io.RawIOBase):
    def __init__(self, file: InputFile) -> None:
        self._file, self._position = file, 0
        self._content: Any = None  # For `close`, which runs even if opening fails.
        compression = file.compression
        self._content = self._stored = file.open()
        if compression:
            if file.location.filesystem is not None:  # A decompressor asks for 64 KB at a time.
                self._content = pa.BufferedInputStream(self._stored, _SAMPLE_BYTES)
            self._content = decompressing(self._content, compression)

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def stored_position(self) -> int:
        return int(self._stored.tell())

    def readinto(self, buffer: Any) -> int:
        try:
            count = int(self._content.readinto(buffer))
        except Exception as error:
            raise ReadError(f"{self._file.name}: {self._place()} cannot be read: {self._cause(error)}") from None
        self._position += count
        if not count and len(buffer) and self.stored_position() < self._file.size:
            raise ReadError(f"{self._file.name}: {self._place()} ends early, so the file changed while it was read")
        return count

    def _cause(self, error: Exception) -> str:
        cause, compression = storage.cause_of(error), self._file.compression
        if not compression or not _is_from_decoder(error):
            return cause
        if compression == "zstd" and _has_long_window(self._file._raw_head):
            return f"it was compressed with a window of more than 128 MB ({cause}); compress it without --long"
        return f"the file is damaged or cut short ({cause})"

    def _place(self) -> str:
        file = self._file
        if file.compression:
            return f"the {file.compression} stream, at or before byte {self.stored_position():,} of {file.size:,},"
        return f"what follows byte {self._position:,} of {file.size:,}"

    def close(self) -> None:
        if self._content is not None:
            self._content.close()
        super().close()


class _TemporaryFile:
    """A temporary file that lasts as long as this object."""

    def __init__(self) -> None:
        import tempfile

        self.descriptor, self.path = tempfile.mkstemp(prefix="tfmeta-")
        weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            os.remove(path)


def _spooled(stream: IO[bytes], name: str) -> InputFile:
    import shutil

    try:
        spool = _TemporaryFile()
        with open(spool.descriptor, "wb") as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
            size = copy.tell()
    except OSError as error:
        raise ReadError(
            f"{name}: cannot be copied to a temporary file: {storage.cause_of(error)}; TMPDIR says where those go"
        ) from None
    return InputFile(storage.Location(name, spool.path), size, spool)


@lru_cache(maxsize=1)
def standard_input(stream: Any) -> InputFile:
    """Kept, so that a second pass over "-" finds the same data."""
    if stream is None or stream.isatty():
        raise ReadError("-: nothing is piped to standard input; pipe the data in, or name a file")
    return _spooled(stream.buffer, STANDARD_INPUT)


def file_of(entry: storage.Entry) -> InputFile:
    if entry.size is not None:
        return InputFile(entry.location, entry.size)
    with reading(entry.location.name), open(entry.location.path, "rb") as pipe:
        return _spooled(pipe, entry.location.name)
