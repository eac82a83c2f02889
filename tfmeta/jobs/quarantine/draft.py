"""The start of a Parquet output, written during the pass in the hope that all batches have the same columns."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import pyarrow as pa

from tfmeta.errors import WriteError
from tfmeta.io.formats.parquet.footer import open_reader
from tfmeta.io.writers.parquet import Beginning, ParquetSink, RowGroup, RowGroupEncoder
from tfmeta.jobs.quarantine.ledger import LedgerEntry
from tfmeta.lazy import lazy
from tfmeta.storage import cause_of

_MOST_HELD_BYTES = 256 << 20


class Draft:
    """Threads hand in row groups in any order, and `advance` writes them in that of the data.

    It stops for good at the first part that it was not handed, or that has other columns than the first.
    """

    def __init__(self, path: str, output_name: str) -> None:
        self._path, self._output_name = path, output_name
        self._lock = threading.Lock()
        self._held: dict[str, tuple[RowGroupEncoder, RowGroup]] = {}
        self._held_bytes = 0
        self._has_stopped = False
        self._numbers: dict[str, int] = {}  # Of the row groups in the file, by their parts' names.
        self._fields: pa.Schema | None = None
        self._file: BinaryIO | None = None
        self._sink: ParquetSink | None = None

    def hold(self, name: str, encoder: RowGroupEncoder, group: RowGroup) -> bool:
        """Whether it took the part. If not, that must wait on disk."""
        with self._lock:
            if self._has_stopped or self._held_bytes + group.size > _MOST_HELD_BYTES:
                return False
            self._held[name] = encoder, group
            self._held_bytes += group.size
            return True

    def held(self, name: str) -> RowGroup | None:
        return self._held[name][1] if name in self._held else None

    def advance(self, entries: Iterable[LedgerEntry]) -> None:
        """Write the parts that come next in the data."""
        for entry in entries:
            self._has_stopped = self._has_stopped or not self._can_take(entry)
            if self._has_stopped:
                return
            with self._lock:
                encoder, group = self._held.pop(entry.name)
                self._held_bytes -= group.size
            with self._explaining():
                self._write(encoder, group)
            self._numbers[entry.name], self._fields = len(self._numbers), entry.fields

    def _can_take(self, entry: LedgerEntry) -> bool:
        return entry.name in self._held and (self._fields is None or self._fields == entry.fields)

    def _write(self, encoder: RowGroupEncoder, group: RowGroup) -> None:
        if self._file is None or self._sink is None:
            self._file = open(self._path, "xb")  # noqa: SIM115
            self._sink = ParquetSink(self._file, encoder)
        start = self._sink.size
        self._sink.append(group)
        if hasattr(os, "posix_fadvise"):  # Linux then starts to write to the disk, and the last sync has little left.
            with suppress(OSError):
                os.posix_fadvise(self._file.fileno(), start, group.size, os.POSIX_FADV_DONTNEED)

    def finish(self) -> None:
        """Make it a whole file, whose row groups can be read."""
        if self._file is not None and self._sink is not None:
            with self._explaining():
                self._sink.finish()
                self._file.close()

    def close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.close()

    def beginning(self, entries: list[LedgerEntry]) -> Beginning | None:
        """The file, if its row groups are the first of these."""
        if self._sink is None or list(self._numbers) != [entry.name for entry in entries[: len(self._numbers)]]:
            return None
        return Beginning(self._path, self._sink.size, self._sink.rows, self._sink.described)

    def read(self, name: str, columns: list[int]) -> pa.Table | None:
        """Some leaf columns of a part, if it is in the file."""
        if name not in self._numbers:
            return None
        with self._explaining(), pa.OSFile(self._path) as file:
            return open_reader(file, metadata=self._metadata).read_row_group(self._numbers[name], columns, False)

    @lazy
    def _metadata(self) -> Any:
        with pa.OSFile(self._path) as file:
            return open_reader(file).metadata

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WriteError(f"{self._output_name}: cannot be written: {cause_of(error)}") from None
