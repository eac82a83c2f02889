"""Room on the temporary disk for what does not fit in memory."""

import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from tfmeta.errors import WriteError
from tfmeta.storage import cause_of


class ScratchFile:
    """Bytes in a temporary file that has no name, so nothing is left behind however the process ends.

    `purpose` completes "the temporary folder cannot hold ...". A pickled copy carries the content.
    """

    def __init__(self, purpose: str, content: bytes = b"") -> None:
        import tempfile

        self._purpose, self._lock, self.size = purpose, threading.Lock(), 0
        with self._explaining():
            self._file = tempfile.TemporaryFile(buffering=0, prefix="tfmeta-")  # noqa: SIM115
        self._close = weakref.finalize(self, self._file.close)
        self._last_write: Future[None] | None = None
        self.append(content)

    def __reduce__(self) -> tuple[Any, ...]:
        return ScratchFile, (self._purpose, self.read(0, self.size))

    def append(self, content: Any) -> int:
        """Write a buffer at the end, and give the place where it starts."""
        self.flush()
        with self._lock:
            start, self.size = self.size, self.size + memoryview(content).nbytes
        self._write(start, [content])
        return start

    def append_meanwhile(self, contents: Sequence[Any]) -> int:
        """Like `append` of each buffer, but on another thread. The file's next use waits for it, or raises for it."""
        self.flush()
        with self._lock:
            start, self.size = self.size, self.size + sum(memoryview(content).nbytes for content in contents)
        writer = ThreadPoolExecutor(1, "tfmeta")
        self._last_write = writer.submit(self._write, start, contents)
        writer.shutdown(wait=False)
        return start

    def flush(self) -> None:
        if (write := self._last_write) is not None:
            write.result()
            self._last_write = None  # It has a lock, which a forked reader must not need.

    def close(self) -> None:
        if self._last_write is not None:
            wait([self._last_write])
        self._close()

    def _write(self, start: int, contents: Sequence[Any]) -> None:
        with self._lock, self._explaining():
            self._file.seek(start)
            for content in contents:
                rest = memoryview(content)
                while rest.nbytes:
                    rest = rest.cast("B")[self._file.write(rest) :]

    def read(self, start: int, size: int) -> bytes:
        self.flush()
        parts = []
        while size:
            part = self._read_some(start, size)
            if not part:
                raise WriteError(f"the temporary file of {self._purpose} was cut short")
            parts.append(part)
            start, size = start + len(part), size - len(part)
        return b"".join(parts)

    def _read_some(self, start: int, size: int) -> bytes:
        if hasattr(os, "pread"):  # Forked processes share the file's position, which no lock could guard.
            return os.pread(self._file.fileno(), size, start)
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        import tempfile

        try:
            yield
        except OSError as error:
            raise WriteError(
                f"{tempfile.tempdir or 'TMPDIR'}: the temporary folder cannot hold {self._purpose}: "
                f"{cause_of(error)}; free some space there, or set TMPDIR to a folder that has more"
            ) from None
