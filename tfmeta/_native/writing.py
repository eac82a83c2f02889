"""Encodes some rows of a column as Parquet's pages. The fallback declines every column, which Arrow then encodes."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.exporting import exported

IS_AVAILABLE = core is not None


class Leaf(NamedTuple):
    """What a file's schema says of a column. `type` is the number of its physical type in parquet.thrift."""

    type: int
    is_nullable: bool
    max_definition: int


class Statistics(NamedTuple):
    """The extremes are as Parquet stores values. They are None where there is no value, a NaN, or a very long one."""

    nulls: int
    least: bytes | None
    greatest: bytes | None


class RowEncoder:
    """For one thread, and at least one row. The rows ascend."""

    def __init__(self, rows: NDArray[np.int64]) -> None:
        self._native = None if core is None else core.RowEncoder(np.ascontiguousarray(rows))

    def encode(self, array: pa.Array, leaf: Leaf, take: Callable[[bool, int, pa.Buffer], None]) -> Statistics | None:
        """Calls `take(is_dictionary, count, content)` for each page, whose content lasts only for that call.

        It takes booleans, numbers, times and strings, flat or in one level of lists. For the rest it gives None.
        """

        def take_at(is_dictionary: bool, count: int, address: int, size: int) -> None:
            take(is_dictionary, count, pa.foreign_buffer(address, size))

        if self._native is None or (capsules := exported(array)) is None:
            return None
        found = self._native.encode(*capsules, *leaf, take_at)
        return None if found is None else Statistics(*found)


def page_checksum(page: pa.Buffer) -> int:
    checksum: int | None = None if core is None else core.page_checksum(page.address, page.size)
    return zlib.crc32(page) if checksum is None else checksum
