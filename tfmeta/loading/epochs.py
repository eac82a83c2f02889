"""Any batches of any epoch of any rank, as a function of those three. The Loader and torch's dataset both use it."""

import itertools
import warnings
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tfmeta.concurrency import thread_count
from tfmeta.errors import Notice, UsageError
from tfmeta.jobs.materialize import Batching, Feed
from tfmeta.loading.batches import MASK, MASK_SPEC, BatchMaker, Tensors
from tfmeta.loading.buffer import RowBuffer
from tfmeta.loading.catalog import make_catalog
from tfmeta.loading.in_order import OrderedPass
from tfmeta.loading.order import PIECES_IN_A_WINDOW, whole_window, windows
from tfmeta.loading.read_ahead import read_ahead
from tfmeta.loading.reader import RowReader
from tfmeta.loading.row_size import RowSize, measure_rows
from tfmeta.loading.shares import Last, Rank, Share
from tfmeta.loading.shuffled import ShuffledPass
from tfmeta.loading.state import describe_files, describe_tensors
from tfmeta.tensors.arrays import positive
from tfmeta.wording import counted

BUFFER_BYTES = 256 * 2**20
_LEAST_STEP_BYTES = 1 << 16
_MOST_THREADS = 8  # Each holds pieces of its own, which count against the buffer.


@dataclass(frozen=True)
class Ordering:
    """The arguments that decide which rows each batch has."""

    seed: int
    batch_size: int
    last: Last | None
    shuffle: bool
    buffer_bytes: int

    @classmethod
    def checked(cls, seed: object, batch_size: object, last: Any, shuffle: object, buffer_bytes: object) -> "Ordering":
        if isinstance(seed, bool) or not isinstance(seed, int | np.integer) or int(seed).bit_length() > 256:
            raise UsageError("seed must be a whole number of at most 256 bits, and the same on every rank")
        if not isinstance(shuffle, bool | np.bool_):
            raise UsageError(f"shuffle must be True or False, not {shuffle!r}")
        sizes = positive("batch_size", batch_size), positive("buffer_bytes", buffer_bytes)
        return cls(int(seed), sizes[0], last, bool(shuffle), sizes[1])


def check_last(last: object) -> None:
    if last not in ("short", "drop", "pad"):
        raise UsageError(f"last must be 'short', 'drop' or 'pad', not {last!r}")


def checked_epoch(epoch: object) -> int:
    if isinstance(epoch, bool) or not isinstance(epoch, int | np.integer) or not 0 <= int(epoch) < 2**63:
        raise UsageError(f"an epoch must be a whole number from 0 on, not {epoch!r}")
    return int(epoch)


class Epochs:
    """The data, listed and counted once. It pickles, without the rows that it holds."""

    def __init__(self, feed: Feed, batching: Batching, ordering: Ordering) -> None:
        self.ordering, self.specs = ordering, feed.specs
        if ordering.last == "pad":
            if MASK in self.specs:
                raise UsageError(f'last="pad" adds the tensor {MASK!r}, but the schema has one of that name')
            self.specs[MASK] = MASK_SPEC
        self._feed, self._batching = feed.with_fixed_depths(), batching
        self._maker = BatchMaker(feed)
        self.catalog = make_catalog(self._feed, ordering.buffer_bytes)
        self._row_size: RowSize | None = None
        self._all_rows: RowBuffer | None = None  # Data that fits in the buffer is read once for all epochs.
        self.description = {
            **describe_files(feed.source.files),
            "rows": int(self.catalog.stored_edges[-1]),
            "valid_rows": self.catalog.rows,
            **describe_tensors(feed.specs),
            **asdict(ordering),
        }

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_all_rows": None}

    def release(self) -> None:
        """Let go of the rows that were kept for the next epoch."""
        self._all_rows = None

    def share(self, rank: Rank) -> Share:
        return Share(self.catalog.rows, rank, self.ordering.batch_size, self.ordering.last)

    def announce_if_empty(self, share: Share) -> None:
        if not self.catalog.stored_edges[-1]:
            warnings.warn("the data has no rows, so there are no batches", Notice, stacklevel=3)
        elif share.last == "drop" and share.all_rows and not share.batches:
            needed = f"{counted(share.rank.world_size, 'rank')} with batches of {share.batch_size:,}"
            warnings.warn(
                f'last="drop" leaves out all of the {counted(share.all_rows, "row")}, which are too few for {needed}; '
                'use last="pad" or smaller batches',
                Notice,
                stacklevel=3,
            )

    def row_size(self) -> RowSize:
        if self._row_size is None:
            self._row_size = measure_rows(self._feed, self.catalog, self._maker)
        return self._row_size

    def batches(
        self, share: Share, epoch: int, numbers: range, processes: int = 1
    ) -> Generator[dict[str, Any], None, None]:
        """These batches, read ahead on threads that end with the generator. `processes` share the cores."""
        if not numbers:
            return
        largest = share.batch_size if share.last == "pad" else min(share.batch_size, share.rows)
        self._feed.conversion.check_size(largest, self._batching.max_bytes)
        reader = RowReader(self._feed, self.catalog, self._maker)
        threads = min(max(thread_count() // processes, 1), _MOST_THREADS)
        made = self._finished_runs(reader, share, epoch, numbers, threads)
        with closing(reader), closing(read_ahead(made, reader.stopping)) as runs:
            for run in runs:
                yield from self._batching.handed_over(run)
        if share.rank.world_size == 1 and len(numbers) == share.batches and reader.columns_seen:
            self._feed.announce_absent(reader.columns_seen)

    def _finished_runs(
        self, reader: RowReader, share: Share, epoch: int, numbers: range, threads: int
    ) -> Generator[Iterable[Tensors], None, None]:
        """The batches in runs, since handing one from thread to thread costs more than making it."""
        maker, size, number = self._maker, share.batch_size, numbers.start
        # Only a padded batch can be left without a row of its own.
        filled = range(numbers.start, min(numbers.stop, -(-share.rows // size))) if share.last == "pad" else numbers
        if filled:
            with closing(self._runs(reader, share, epoch, filled, threads)) as runs:
                for run in runs:
                    if share.last == "pad":
                        lengths = (min(share.rows - own * size, size) for own in itertools.count(number))
                        run = [maker.padded(batch, rows, rows, size) for batch, rows in zip(run, lengths, strict=False)]
                        number += len(run)
                    yield maker.finished(run)
        if filled.stop < numbers.stop:
            ((first_row, invalid),) = map(maker.checked, reader.batches(reader.read_of(0)))
            if invalid is not None and invalid[0]:
                raise reader.fault_in(0)
            yield maker.finished([maker.padded(maker.conversion.convert(first_row), 1, 0, size)])

    def _runs(
        self, reader: RowReader, share: Share, epoch: int, numbers: range, threads: int
    ) -> Generator[Iterable[Tensors], None, None]:
        if not self.ordering.shuffle:
            step_bytes = max(self.ordering.buffer_bytes // PIECES_IN_A_WINDOW, _LEAST_STEP_BYTES)
            yield from OrderedPass(reader, share, threads, step_bytes).batches(numbers)
            return
        size, buffer_bytes, label = self.row_size(), self.ordering.buffer_bytes, f"{self.ordering.seed}/{epoch}"
        if size.fits(share.all_rows, buffer_bytes):
            own = [whole_window(share, label)]
        else:
            own = list(windows(share, label, numbers, size.window_rows(buffer_bytes), self.catalog.group_edges))
        shuffled = ShuffledPass(reader, share, size, self._all_rows)
        with closing(shuffled.batches(own, numbers, threads)) as runs:
            for run in runs:
                self._all_rows = shuffled.buffer
                yield run
