"""How blocks that are parsed at the same time learn where in their file they start."""

import threading
from typing import NamedTuple

from tfmeta.errors import ReadError


class Position(NamedTuple):
    """How many rows and lines come before a place in a file."""

    row: int = 0
    line: int = 0


class _Handover:
    def __init__(self) -> None:
        self.done = threading.Event()
        self.position: Position | None = None


class BlockOffset:
    """Where one block starts. The block does its parsing inside `with offset:`, so that no failure is missed."""

    def __init__(self, start: _Handover, end: _Handover) -> None:
        self._start, self._end = start, end

    def __enter__(self) -> "BlockOffset":
        return self

    def __exit__(self, *exception: object) -> None:
        self._end.done.set()

    def advance(self, rows: int, lines: int = 0) -> Position:
        """Say how much this block holds, and get its start. Waits until the block before has done the same."""
        self._start.done.wait()
        if (start := self._start.position) is None:
            raise ReadError("an earlier part of the file could not be read")  # That part's own error comes first.
        self._end.position = Position(start.row + rows, start.line + lines)
        self._end.done.set()
        return start


class RowOffsets:
    """Hands out one BlockOffset for each block of a file, in order."""

    def __init__(self, row: int = 0, line: int = 0) -> None:
        self._last = _Handover()
        self._last.position = Position(row, line)
        self._last.done.set()

    def next_block(self) -> BlockOffset:
        start, self._last = self._last, _Handover()
        return BlockOffset(start, self._last)
