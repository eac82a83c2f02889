"""Long row groups and compressed files, decoded once in a pass although many windows each want a piece of them."""

import pickle
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from tfmeta.errors import WriteError
from tfmeta.loading.catalog import Read
from tfmeta.loading.order import Window
from tfmeta.loading.parts import Part
from tfmeta.loading.reader import RowReader
from tfmeta.storage.scratch import ScratchFile

_FEWEST_WINDOWS = 3  # Two may share a split only because their edge falls in it.
_SHARE_OF_FREE_SPACE = 1 / 8


class SpoolingReader:
    """Reads the pieces of a pass's windows. Those of a split that many windows share wait on the temporary disk."""

    def __init__(self, reader: RowReader, windows: Iterable[Window], row_bytes: int) -> None:
        self._reader, catalog = reader, reader.catalog
        reads_of: dict[int, list[Read]] = defaultdict(list)
        for window in windows:
            for read in catalog.reads(window.pieces, 0):
                if catalog.is_grouped[read.splits.start]:
                    reads_of[read.splits.start].append(read)
        self._spools = {
            split: _Spool(reader, reads, row_bytes)
            for split, reads in reads_of.items()
            if len(reads) >= _FEWEST_WINDOWS
        }

    def parts(self, read: Read) -> Iterator[Part]:
        if not any(split in self._spools for split in read.splits):
            yield from self._reader.parts(read)
            return
        for own in self._reader.catalog.reads(read.pieces, 0):
            spool = self._spools.get(own.splits.start)
            yield from self._reader.parts(own) if spool is None else spool.parts(own)


class _Spool:
    """What these reads want of one split. The first of them writes it all, and the last removes it.

    Where the disk has no room, each read decodes the split again, which gives the same rows.
    """

    def __init__(self, reader: RowReader, reads: list[Read], row_bytes: int) -> None:
        self._reader, self._row_bytes, self._lock = reader, row_bytes, threading.Lock()
        self._pieces = sorted((piece for read in reads for piece in read.pieces), key=lambda piece: piece.start)
        self._splits, self._is_tried = reads[0].splits, False
        self._file: ScratchFile | None = None
        self._spans: dict[range, list[tuple[int, int]]] = {}

    def parts(self, read: Read) -> Iterable[Part]:
        with self._lock:
            if not self._is_tried:
                self._is_tried = True
                with suppress(WriteError, FileNotFoundError):  # The latter where there is no temporary folder at all.
                    self._write()
            if (file := self._file) is None:
                return self._reader.parts(read)
            stored = [file.read(*span) for piece in read.pieces for span in self._spans.pop(piece, ())]
            if not self._spans:
                file.close()
        return map(pickle.loads, stored)

    def _write(self) -> None:
        everything = Read(self._splits, tuple(self._pieces))
        if everything.rows * self._row_bytes > shutil.disk_usage(tempfile.gettempdir()).free * _SHARE_OF_FREE_SPACE:
            return
        file = ScratchFile("the rows that wait for their turn")
        ends = np.cumsum([len(piece) for piece in self._pieces])
        done = 0
        for part in self._reader.parts(everything):
            first, last = int(ends.searchsorted(done, "right")), int(ends.searchsorted(done + part.rows))
            edges = [0, *(ends[first:last] - done).tolist(), part.rows]
            for piece, span in zip(self._pieces[first : last + 1], pairwise(edges), strict=True):
                content = pickle.dumps(part.between(*span), pickle.HIGHEST_PROTOCOL)
                self._spans.setdefault(piece, []).append((file.append(content), len(content)))
            done += part.rows
        self._file = file
