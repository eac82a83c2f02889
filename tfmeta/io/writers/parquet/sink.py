"""Lays row groups end to end in a file."""

from typing import BinaryIO, NamedTuple

import pyarrow as pa

from tfmeta.io.sizing import size_of
from tfmeta.io.writers.parquet.encoding import RowGroupEncoder
from tfmeta.io.writers.parquet.row_groups import MAGIC, RowGroup, file_ending

_ROW_GROUP_ROWS, _ROW_GROUP_BYTES = 1 << 17, 32 << 20


def fills_a_row_group(rows: int, size: int) -> bool:
    """Whether so many rows, of so many bytes in memory, make a row group that reads well."""
    return rows >= _ROW_GROUP_ROWS or size >= _ROW_GROUP_BYTES


class Beginning(NamedTuple):
    """A local file that an output takes over. Its row groups end at `size`, and are `described` for a footer."""

    path: str
    size: int
    rows: int
    described: list[bytes]


class ParquetSink:
    """Takes row groups from its encoder, or batches, which it gathers into row groups itself."""

    def __init__(self, file: BinaryIO, encoder: RowGroupEncoder, beginning: Beginning | None = None) -> None:
        self._file, self.encoder = file, encoder
        self._waiting: list[pa.RecordBatch] = []
        self._waiting_rows = self._waiting_bytes = 0
        if beginning is None:
            self.size, self.rows, self.described = file.write(MAGIC), 0, list[bytes]()
        else:
            self.size, self.rows, self.described = file.seek(beginning.size), beginning.rows, list(beginning.described)
            file.truncate()

    def append(self, encoded: pa.RecordBatch | RowGroup) -> None:
        if isinstance(encoded, RowGroup):
            self._flush()
            self._join(encoded)
            return
        self._waiting.append(encoded)
        self._waiting_rows += encoded.num_rows
        self._waiting_bytes += size_of(encoded)
        if fills_a_row_group(self._waiting_rows, self._waiting_bytes):
            self._flush()

    def _flush(self) -> None:
        if self._waiting_rows:
            self._join(self.encoder.encode(self._waiting))
        self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0

    def _join(self, group: RowGroup) -> None:
        self.described.append(group.described_at(self.size))
        self._file.writelines(piece for chunk in group.chunks for piece in chunk.pieces)
        self.size, self.rows = self.size + group.size, self.rows + group.rows

    def finish(self) -> None:
        self._flush()
        self._file.write(file_ending(self.encoder.empty_footer, self.rows, self.described))
