"""Reads small Parquet files and joins them into one, outside the GIL. The fallback is to open each by itself."""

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
        room = pa.allocate_buffer(self._compiled.joined_size(first, stop))
        return room.slice(0, self._compiled.join(first, stop, room.address, room.size))
