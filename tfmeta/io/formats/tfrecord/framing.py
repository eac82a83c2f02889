"""The container: records between lengths and checksums."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO, NoReturn

import numpy as np
import pyarrow as pa

from tfmeta._native.crc import Bytes, masked_crcs
from tfmeta._native.tfrecord import FRAME_BYTES, HEADER, count_intact, record_offsets
from tfmeta.columns import Indices, to_arrow
from tfmeta.errors import ReadError
from tfmeta.io.extent import Extent, record_extents
from tfmeta.io.files import InputFile
from tfmeta.io.request import ReadRequest

MAX_RECORD_BYTES = 512 << 20

# A run of wide records is made longer, so that the cost of each column is spread over enough rows.
_RUN_BYTES, _LONGEST_RUN_BYTES, _RUN_ROWS = 4 << 20, 32 << 20, 2048
_REMEDY = "copy or write the file again"


@dataclass(frozen=True, slots=True)
class RecordRun:
    """Consecutive whole records. Record `i` is framed in `data[offsets[i]:offsets[i + 1]]`.

    The checksums of the lengths have been verified, and `verify` does those of the payloads.
    """

    file: InputFile
    data: Bytes
    offsets: Indices
    first_row: int = 0
    first_byte: int = 0

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def part(self, start: int, end: int) -> "RecordRun":
        return RecordRun(self.file, self.data, self.offsets[start : end + 1], self.first_row + start, self.first_byte)

    def verify(self) -> None:
        if (intact := count_intact(self.data, self.offsets)) < len(self):
            self.refuse(intact, f"the file is corrupt: the record does not match its checksum; {_REMEDY}")

    def payloads(self, rows: Indices) -> pa.Array:
        """These records as large_binary."""
        edges = np.column_stack([self.offsets[:-1] + HEADER.size, self.offsets[1:] - 4]).ravel()
        buffers = [None, pa.py_buffer(np.append(edges, self.offsets[-1])), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(pa.large_binary(), len(edges), buffers).take(to_arrow(2 * rows))

    def refuse(self, row: int, cause: str) -> NoReturn:
        byte = f"byte {self.first_byte + int(self.offsets[row]):,}"
        unpacked = " after decompression" if self.file.compression else ""
        raise ReadError(f"{self.file.name}, row {self.first_row + row} (at {byte}{unpacked}): {cause}")


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    """Byte ranges, none longer than a run."""
    return [found for run in runs(file) for found in record_extents(run.offsets, run.first_byte, run.first_row, size)]


def run_at(file: InputFile, extent: Extent) -> RecordRun:
    data = np.frombuffer(file.read_range(extent), np.uint8)
    run = RecordRun(file, data, record_offsets(data), extent.first_row, extent.start)
    if len(run) != extent.rows:
        run.refuse(len(run), "the file changed after its records were counted")
    return run


def records(file: InputFile) -> Iterator[bytes]:
    """Each record's payload, whatever message it holds."""
    for run in runs(file):
        run.verify()
        yield from run.payloads(np.arange(len(run))).to_pylist()


def runs(file: InputFile, wants_long: Callable[[RecordRun], bool] = lambda run: False) -> Iterator[RecordRun]:
    """The file in runs of a few megabytes. A cut file or a damaged length is a ReadError.

    `wants_long` is shown the first run. If it says so, all runs are as long as may be.
    """
    row = byte = 0
    rest, size = np.empty(0, np.uint8), _RUN_BYTES
    least, is_first = _RUN_BYTES, True
    if not file.compression:
        size = min(size, file.size + 1)
    with file.stream() as stream:
        while True:
            data = _extended(rest, stream, size)
            run, ended = RecordRun(file, data, record_offsets(data), row, byte), len(data) < size
            if is_first and len(run):
                is_first = False
                if wants_long(run) and not ended and size < _LONGEST_RUN_BYTES:
                    rest, size, least = data, _LONGEST_RUN_BYTES, _LONGEST_RUN_BYTES
                    continue
            used = int(run.offsets[-1])
            if len(run):
                yield run
            rest, row, byte = data[used:], row + len(run), byte + used
            if ended and not len(rest):
                return
            needed = _next_frame_bytes(run, ended)
            usual = _RUN_ROWS * used // len(run) if len(run) else 0
            # A claimed length is trusted only as far as the data has borne it out.
            size = max(min(max(usual, least), _LONGEST_RUN_BYTES), min(needed, 4 * len(rest)))


def _extended(rest: Bytes, stream: BinaryIO, size: int) -> Bytes:
    """`rest` and what follows it in the stream: `size` bytes in all, or fewer at the end."""
    data = np.frombuffer(pa.allocate_buffer(size), np.uint8)  # Arrow's pool keeps its pages, where malloc would not.
    data[: len(rest)] = rest
    count: int = stream.readinto(data[len(rest) :].data)  # type: ignore[attr-defined]
    return data[: len(rest) + count]


def _next_frame_bytes(run: RecordRun, ended: bool) -> int:
    """How long the record after a run is, as far as can be told. It is refused if it can never be read."""
    row, used = len(run), int(run.offsets[-1])
    rest = run.data[used:]
    if len(rest) < HEADER.size:
        if ended:
            run.refuse(row, f"the file is cut short: it ends inside the record's header; {_REMEDY}")
        return FRAME_BYTES
    if (length := _claimed_length(rest)) is None:
        what = "the file is corrupt" if run.first_row + row else "this is not a TFRecord file, or it is corrupt"
        run.refuse(row, f"{what}: the record's length does not match its checksum; {_REMEDY}")
    left = len(rest) if ended else None
    if not run.file.compression:
        left = run.file.size - run.first_byte - used
    if left is not None and (ended or length + FRAME_BYTES > left):
        claim = f"the record's length is {length:,} bytes and a checksum, but only {left - HEADER.size:,} follow"
        run.refuse(row, f"the file is cut short: {claim}; {_REMEDY}")
    if length > MAX_RECORD_BYTES:
        limit = f"past the limit of {MAX_RECORD_BYTES >> 20} MiB for one record"
        run.refuse(row, f"the record's length is {length:,} bytes, {limit}; store such values in files of their own")
    return length + FRAME_BYTES


def _claimed_length(data: Bytes) -> int | None:
    """The length that the data opens with, or None if its checksum is wrong."""
    length, checksum = HEADER.unpack_from(data.data)
    return int(length) if masked_crcs(data, np.array([0]), np.array([8]))[0] == checksum else None
