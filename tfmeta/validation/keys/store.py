"""Any number of keys in bounded memory.

Keys are held in data order until they outgrow `MEMORY_BYTES`. Then they go to a temporary file as one run, sorted
into buckets by a hash. Equal keys share a bucket, so a few buckets of all runs can be examined by themselves.
"""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.statistics import hash_strings, string_buffers
from tfmeta.columns import Indices, to_arrow, to_numpy
from tfmeta.findings import Example
from tfmeta.io.batch import Batch
from tfmeta.storage.scratch import ScratchFile
from tfmeta.validation.keys.values import Keys, as_bytes, binary_keys, joined_keys

MEMORY_BYTES = 64 << 20
BUCKETS = 4096
_CHUNKS_IN_MEMORY = 4  # Searching a chunk takes a few times its size.
_BYTES_FOR_EACH_BATCH = 512


class KeyOrigin(NamedTuple):
    """The places of the keys that one batch gave."""

    file: str | None
    rows: range | Indices
    lines: range | Indices | None

    @classmethod
    def of(cls, batch: Batch, rows: Indices | None) -> "KeyOrigin":
        """Of these rows of a batch, or of all."""
        if rows is None and batch.original is None and batch.row_numbers is None:
            return cls(batch.file, range(batch.first_row, batch.first_row + batch.data.num_rows), None)
        rows = np.arange(batch.data.num_rows) if rows is None else rows
        lines = None if batch.original is None else batch.original.lines(rows)
        return cls(batch.file, _compact(batch.rows_in_file(rows)), None if lines is None else _compact(lines))

    @property
    def size(self) -> int:
        return _BYTES_FOR_EACH_BATCH + sum(each.nbytes for each in self[1:] if isinstance(each, np.ndarray))

    def example(self, index: int) -> Example:
        return Example(self.file, int(self.rows[index]), None if self.lines is None else int(self.lines[index]))


def _compact(numbers: Indices) -> range | Indices:
    return range(numbers[0], numbers[-1] + 1) if (np.diff(numbers) == 1).all() else numbers


class Chunk(NamedTuple):
    """Some keys, each with its position among all that were stored. Equal keys are in the order of the data."""

    keys: Keys
    positions: Indices

    @classmethod
    def joined(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        if len(chunks) == 1:
            return chunks[0]
        return cls(joined_keys([each.keys for each in chunks]), np.concatenate([each.positions for each in chunks]))


@dataclass(frozen=True, slots=True)
class _Run:
    """Keys on disk, in the order of their buckets.

    From `start` on, the file has each key's position in the run as uint32, then the keys as int64 or else their
    offsets and their bytes, and last the pickled origins. Bucket `b` has the keys `bounds[b]:bounds[b + 1]`.
    """

    start: int
    size: int
    origins_size: int
    bounds: Indices
    is_binary: bool

    @property
    def count(self) -> int:
        return int(self.bounds[-1])

    @classmethod
    def written(cls, file: ScratchFile, keys: Keys, origins: list[KeyOrigin]) -> "_Run":
        buckets = (hash_strings(as_bytes(keys)) % np.uint64(BUCKETS)).astype(np.uint16)
        order = np.argsort(buckets, kind="stable").astype(np.uint32)
        bounds = np.searchsorted(buckets[order], np.arange(BUCKETS + 1, dtype=np.uint16))
        keys, pickled = keys.take(to_arrow(order)), pickle.dumps(origins, pickle.HIGHEST_PROTOCOL)
        if is_binary := keys.type != pa.int64():
            content, offsets = string_buffers(keys)
            start = file.append_meanwhile([order, offsets, content[: offsets[-1]], pickled])
        else:
            start = file.append_meanwhile([order, to_numpy(keys), pickled])
        return cls(start, file.size - start, len(pickled), bounds, is_binary)

    def read(self, file: ScratchFile, buckets: range, keys_before: int) -> Chunk:
        first, last = int(self.bounds[buckets.start]), int(self.bounds[buckets.stop])
        count, numbers_start = last - first, self.start + 4 * self.count
        positions = np.frombuffer(file.read(self.start + 4 * first, 4 * count), np.uint32) + np.int64(keys_before)
        numbers = np.frombuffer(file.read(numbers_start + 8 * first, 8 * (count + self.is_binary)), np.int64)
        if not self.is_binary:
            return Chunk(to_arrow(numbers), positions)
        content = file.read(numbers_start + 8 * (self.count + 1) + int(numbers[0]), int(numbers[-1] - numbers[0]))
        return Chunk(binary_keys(numbers - numbers[0], content), positions)

    def origins(self, file: ScratchFile) -> list[KeyOrigin]:
        origins: list[KeyOrigin] = pickle.loads(
            file.read(self.start + self.size - self.origins_size, self.origins_size)
        )
        return origins


class KeyStore:
    """Keys in the order of the data, with their places. It pickles, with all that it has spilled."""

    def __init__(self) -> None:
        self.count = 0
        self._held: list[Keys] = []
        self._held_origins: list[KeyOrigin] = []
        self._held_bytes = 0
        self._runs: list[_Run] = []
        self._file: ScratchFile | None = None

    @property
    def has_spilled(self) -> bool:
        return bool(self._runs)

    def add(self, keys: Keys, origin: KeyOrigin) -> None:
        keys = pa.concat_arrays([keys])  # A copy, since a view may keep all the columns of its batch in memory.
        self.count += len(keys)
        self._hold([keys], [origin], keys.get_total_buffer_size() + origin.size)

    def extend(self, later: "KeyStore") -> None:
        """Take over the keys of the rows that follow. `later` is not to be used again."""
        if later._file is not None:
            self.spill()
            self._take_runs(later._file, later._runs)
        self.count += later.count
        self._hold(later._held, later._held_origins, later._held_bytes)

    def spill(self) -> None:
        """Move the keys that are in memory to the temporary file."""
        if self._held:
            self._start_spilling()
        if self._file is not None:
            self._file.flush()

    def _start_spilling(self) -> None:
        self._file = self._file or ScratchFile("the keys")
        keys, origins = joined_keys(self._held), self._held_origins
        self._held, self._held_origins, self._held_bytes = [], [], 0
        self._runs.append(_Run.written(self._file, keys, origins))

    def in_memory(self) -> Chunk:
        """All keys, of a store that has not spilled."""
        return Chunk(joined_keys(self._held), np.arange(self.count))

    def bucket_sizes(self) -> Indices:
        """About how many bytes each bucket has on disk."""
        sizes = np.zeros(BUCKETS, np.int64)
        for run in self._runs:
            sizes += np.diff(run.bounds) * (run.size // run.count)
        return sizes

    def chunks(self, buckets: range) -> Iterator[Chunk]:
        """The spilled keys of some buckets. They come in several chunks where one key fills much of the data."""
        waiting: list[Chunk] = []
        keys_before = size = 0
        for run in self._runs:
            assert self._file is not None
            waiting.append(run.read(self._file, buckets, keys_before))
            keys_before, size = keys_before + run.count, size + waiting[-1].keys.nbytes
            if size > MEMORY_BYTES // 2:
                yield Chunk.joined(waiting)
                waiting, size = [], 0
        if waiting:
            yield Chunk.joined(waiting)

    def origins(self) -> Iterator[tuple[int, KeyOrigin]]:
        """The origin of each batch's keys, in order, with the position of its first key."""
        position = 0
        for run in (*self._runs, None):
            for origin in self._held_origins if run is None or self._file is None else run.origins(self._file):
                yield position, origin
                position += len(origin.rows)

    def close(self) -> None:
        """Give the disk back now, and not only once the store is collected."""
        if self._file is not None:
            self._file.close()

    def _hold(self, keys: list[Keys], origins: list[KeyOrigin], size: int) -> None:
        self._held += keys
        self._held_origins += origins
        self._held_bytes += size
        if self._held_bytes > MEMORY_BYTES:
            self._start_spilling()

    def _take_runs(self, file: ScratchFile, runs: list[_Run]) -> None:
        """They are copied, since a file for each shard would use up the process's descriptors."""
        if self._file is None:
            self._file, self._runs = file, runs
            return
        self._runs += [replace(run, start=self._file.append(file.read(run.start, run.size))) for run in runs]
        file.close()


def bucket_groups(sizes: Indices) -> list[range]:
    """Runs of buckets that fit in memory together, given the bytes of each. None starts or ends with an empty one."""
    filled = np.flatnonzero(sizes)
    groups = np.cumsum(sizes[filled]) // max(MEMORY_BYTES // _CHUNKS_IN_MEMORY, 1)
    return [range(some[0], some[-1] + 1) for some in np.split(filled, np.flatnonzero(np.diff(groups)) + 1) if len(some)]
