"""Reads any rows of the data by their numbers."""

import threading
from collections.abc import Generator, Iterator, Sequence

import numpy as np

from tfmeta.columns import Mask
from tfmeta.errors import DataError, Error
from tfmeta.io.batch import Batch, Block
from tfmeta.io.split import Split
from tfmeta.io.subsets import subset
from tfmeta.jobs.materialize.feed import Feed
from tfmeta.loading.batches import BatchMaker
from tfmeta.loading.catalog import Catalog, Read, changed_error
from tfmeta.loading.open_files import OpenFiles
from tfmeta.loading.parts import Part, PartMaker


class RowReader:
    """The reading of one pass, on any number of threads.

    Attributes:
        stopping: Once it is set, a read ends after its current batch.
        columns_seen: The columns that some batch had.
    """

    def __init__(self, feed: Feed, catalog: Catalog, maker: BatchMaker, batch_rows: int | None = None) -> None:
        self.feed, self.catalog, self.maker = feed, catalog, maker
        self.part_maker = PartMaker(maker)
        self._files = OpenFiles(batch_rows)
        self._request = self._files.reading(feed.source.request)
        self.stopping = threading.Event()
        self.columns_seen: set[str] = set()

    def blocks(self, split: Split) -> Iterator[Block]:
        return self._files.kept_open(split).blocks(self._request)

    def batches(self, read: Read) -> Generator[Batch, None, None]:
        """Just the rows that are wanted. They keep their places in their files."""
        left = read.rows
        for split, stored in self.catalog.joined_splits(read.splits):
            place = stored.start
            for batch in (batch for block in self.blocks(split) for batch in block()):
                if self.stopping.is_set():
                    return
                wanted = _wanted(*self.catalog.kept_among(place, batch.data.num_rows), read.pieces)
                if (place := place + batch.data.num_rows) > stored.stop:
                    break
                if count := int(np.count_nonzero(wanted)):
                    self.columns_seen.update(batch.data.schema.names)
                    yield subset(batch, wanted)
                    if not (left := left - count):
                        return
            if place != stored.stop:
                raise changed_error(split)

    def parts(self, read: Read) -> Iterator[Part]:
        for batch in self.batches(read):
            yield from self.part_maker.parts(batch)

    def read_of(self, row: int) -> Read:
        return next(self.catalog.reads([range(row, row + 1)], 1))

    def fault_in(self, row: int) -> Error:
        """The error for a row that was found invalid. It is read again, so that no buffer has to keep raw rows."""
        read = self.read_of(row)
        for marked in map(self.feed.mark, self.batches(read)):
            if marked.invalid is not None and marked.invalid[0] and self.feed.on_invalid == "raise":
                return DataError(marked.explain(0))
        return changed_error(self.catalog.splits[read.splits.start])

    def close(self) -> None:
        self._files.close()


def _wanted(first: int, kept: Mask, pieces: Sequence[range]) -> Mask:
    """Which rows of a batch lie in the pieces, if those that are `kept` are numbered from `first`."""
    count = int(np.count_nonzero(kept))
    among_kept = np.zeros(count, np.bool_)
    for piece in pieces:
        among_kept[max(piece.start - first, 0) : max(piece.stop - first, 0)] = True
    if count == len(kept):
        return among_kept
    wanted = kept.copy()
    wanted[kept] = among_kept
    return wanted
