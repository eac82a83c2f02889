"""Screens the columns of a Parquet file in its pages. The fallback is to let Arrow decode them all."""

import os
import weakref
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.screen import Screener


class LeafExcerpt(NamedTuple):
    """What one of Parquet's columns holds in some rows: its levels, unless it is flat, and its values.

    The levels and `valid` take a byte each. Only strings have `offsets`, as int64.
    """

    repetitions: bytes
    definitions: bytes
    valid: bytes
    offsets: bytes
    values: bytes


class Excerpt(NamedTuple):
    """A feature's suspect rows, and what its leaves hold in them.

    `fields` lead to the feature from the column at `position`: they are its places in the structs on the way.
    """

    position: int
    fields: Sequence[int]
    rows: NDArray[np.int64]
    leaves: Sequence[LeafExcerpt]


class ClearedPages(NamedTuple):
    """`feature_counts` has (position, feature index, entries present, values) for each feature of a cleared column."""

    feature_counts: NDArray[np.int64]
    excerpts: Sequence[Excerpt]


class LocalFile:
    """Open for as long as this object lasts. The `fileno` of pyarrow 21's own files does not work."""

    def __init__(self, path: str) -> None:
        self._path, self.descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.descriptor)
        self.status = os.fstat(self.descriptor)

    def is_still_there(self) -> bool:
        try:
            return os.path.samestat(self.status, os.stat(self._path))
        except OSError:
            return False


def whereabouts(file: pa.Buffer | LocalFile) -> tuple[int, int, int]:
    """For native code: a descriptor or else -1, an address or else 0, and the size."""
    return (file.descriptor, 0, file.status.st_size) if isinstance(file, LocalFile) else (-1, file.address, file.size)


class PageScreener:
    """`columns` are the positions in `schema` that it takes on. `leaves` has each one's first Parquet column."""

    def __init__(
        self, file: pa.Buffer | LocalFile, screener: Screener, schema: pa.Schema, leaves: Sequence[int]
    ) -> None:
        self.screener = screener
        self._file = file  # The native side has only its descriptor, or its address.
        self._compiled = core.PageScreener(*whereabouts(file), unzstd, crc32)
        self.columns: list[int] = self._compiled.aim(
            screener.compiled, schema.names, schema.__arrow_c_schema__(), leaves
        )

    def sift(self, groups: Sequence[tuple[int, int]], columns: Sequence[int], room: int) -> ClearedPages:
        """Screen columns over consecutive row groups, given as (number, rows), with `room` for suspects in each."""
        feature_counts, found = self._compiled.sift(groups, columns, room)
        excerpts = [
            Excerpt(position, fields, np.frombuffer(rows, np.int64), list(map(LeafExcerpt._make, leaves)))
            for position, fields, rows, leaves in found
        ]
        return ClearedPages(np.frombuffer(feature_counts, np.int64).reshape(-1, 4), excerpts)


def unzstd(address: int, stored_size: int, size: int) -> Any:
    """Of Arrow's other codecs, none says whether a page came out too short."""
    try:
        return pa.decompress(pa.foreign_buffer(address, stored_size), size, "zstd")
    except (OSError, pa.ArrowException):
        return None


def crc32(address: int, size: int) -> int:
    return zlib.crc32(pa.foreign_buffer(address, size))
