"""Parquet files that are put together in memory from the row groups of others. The fallback is to read those."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from tfmeta._native import core


class Outline(NamedTuple):
    """What a footer says. `format` is all of it but the row groups and `metadata`: the schema, and the writer."""

    group_rows: list[int]
    format: object
    metadata: list[tuple[bytes, bytes]]


class SmallFiles:
    """Local files in memory. `outlines` has None for each that is unusual, damaged, or not of its size any more."""

    def __init__(self, paths: Sequence[str], sizes: Sequence[int]) -> None:
        self._contents = pa.allocate_buffer(sum(sizes) + 1)  # The native side has only its address.
        self._compiled = core.SmallFiles(list(map(os.fsencode, paths)), sizes, self._contents.address)
        self.outlines = [own and Outline._make(own) for own in self._compiled.describe()]

    def joined(self, first: int, stop: int) -> pa.Buffer:
        """One file with the row groups of a run of files that have one format, and the first one's metadata."""
        return self._compiled.join(first, stop, pa.allocate_buffer)


class FooterCutter:
    """`spans` has the range of bytes of each row group's pages, or nothing if the footer is unusual."""

    def __init__(self, ending: bytes, file_size: int) -> None:
        """`ending` is the file from its footer on."""
        self._compiled = core.FooterCutter(ending, file_size)
        self.spans: list[tuple[int, int]] = self._compiled.spans()

    def ending_for(self, groups: Sequence[int], shift: int) -> bytes:
        """What follows the pages in a file with only these row groups, whose bytes have moved by `shift`."""
        ending: bytes = self._compiled.ending_for(groups, shift)
        return ending
