"""A shuffled pass, as one line of tasks: those that fill a window's buffer, and those that gather batches from it."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise

import numpy as np

from tfmeta.columns import Indices
from tfmeta.concurrency import ordered_map
from tfmeta.errors import Error
from tfmeta.loading.batches import Tensors, cut
from tfmeta.loading.buffer import RowBuffer
from tfmeta.loading.catalog import Read
from tfmeta.loading.order import PIECES_IN_A_WINDOW, Window
from tfmeta.loading.reader import RowReader
from tfmeta.loading.row_size import RowSize
from tfmeta.loading.shares import Share
from tfmeta.loading.spooling import SpoolingReader

_GATHERED_BYTES = 2 << 20  # At a time: enough to hide the cost of the calls, and soon handed out.
_LEAST_READ_BYTES = 4 << 20
_GATHERS_IN_A_WINDOW = 64

# A task gives some batches or none, and the error of an invalid row if the next batch has one.
_Outcome = tuple[Iterable[Tensors] | None, Error | None]
_Task = Callable[[], _Outcome]


class _HeldWindow:
    """A window with its buffer. `tasks` get it ready, and must start before any call of `gather`."""

    def __init__(
        self, window: Window, reader: RowReader, pieces: SpoolingReader, size: RowSize, filled: RowBuffer | None
    ) -> None:
        self.window, self._reader, self._pieces = window, reader, pieces
        self.buffer = filled or RowBuffer(reader.maker.specs, window.rows)
        self._order: Indices = np.empty(0, np.int64)
        self._work: list[Callable[[], None]] = [self._shuffle]
        enough_rows, start = max(window.rows // PIECES_IN_A_WINDOW, _LEAST_READ_BYTES // size.decoded), 0
        for read in () if filled else reader.catalog.reads(window.pieces, enough_rows):
            self._work.append(partial(self._fill, start, read))
            start += read.rows
        self._done: list[threading.Event] = []

    def tasks(self) -> list[_Task]:
        work, self._work = self._work, []  # It refers to this object, whose memory must go with its last task.
        self._done = [threading.Event() for _ in work]
        return [partial(_announcing, each, done) for each, done in zip(work, self._done, strict=True)]

    def _shuffle(self) -> None:
        self._order = self.window.order()

    def _fill(self, start: int, read: Read) -> None:
        self.buffer.fill(start, self._pieces.parts(read))

    def gather(self, edges: list[int]) -> _Outcome:
        """The batches between these places among the rank's rows, up to the first that has an invalid row."""
        for done in self._done:
            done.wait()
        places = self._order[edges[0] - self.window.first_row : edges[-1] - self.window.first_row]
        edges = [edge - edges[0] for edge in edges]
        fault = None
        if len(self.buffer.invalid) and (is_invalid := np.isin(places, self.buffer.invalid)).any():
            first = int(is_invalid.argmax())
            fault = self._reader.fault_in(self._row_at(int(places[first])))
            edges = [edge for edge in edges if edge <= first]
        return cut(self.buffer.gather(places[: edges[-1]]), edges) if edges[-1] else None, fault

    def _row_at(self, place: int) -> int:
        for piece in self.window.pieces:
            if place < len(piece):
                return piece[place]
            place -= len(piece)
        raise AssertionError("a place lies within its window")


def _announcing(work: Callable[[], None], done: threading.Event) -> _Outcome:
    """If the work fails, its error comes before the results of the tasks that waited for it."""
    try:
        work()
    finally:
        done.set()
    return None, None


class ShuffledPass:
    """Some of a rank's batches of one epoch. The next window is read while the last is handed out.

    Attributes:
        buffer: Where all the data is one window: its buffer, if that was given, or once it is full.
    """

    def __init__(self, reader: RowReader, share: Share, size: RowSize, buffer: RowBuffer | None) -> None:
        self._reader, self._share, self._size, self.buffer = reader, share, size, buffer
        self._filling: RowBuffer | None = None

    def batches(self, windows: list[Window], numbers: range, threads: int) -> Generator[Iterable[Tensors], None, None]:
        """A few at a time. All before the one with an invalid row come out, and then its error."""
        with closing(ordered_map(lambda task: task(), self._tasks(windows, numbers), threads=threads)) as results:
            for batches, fault in results:
                if self._reader.stopping.is_set():  # Reads may have ended early.
                    return
                if batches is not None:
                    self.buffer = self._filling
                    yield batches
                if fault is not None:
                    raise fault

    def _tasks(self, windows: list[Window], numbers: range) -> Iterator[_Task]:
        gathers: list[_Task] = []
        pieces = SpoolingReader(self._reader, windows, self._size.held)
        for window in windows:
            is_all = window.rows == self._reader.catalog.rows
            held = _HeldWindow(window, self._reader, pieces, self._size, self.buffer if is_all else None)
            self._filling = held.buffer if is_all else None
            yield from _interleaved(gathers, held.tasks())
            own = range(max(numbers.start, window.batches.start), min(numbers.stop, window.batches.stop))
            gathered_rows = max(_GATHERED_BYTES // self._size.held, window.rows // _GATHERS_IN_A_WINDOW)
            steps = [*own[:: max(gathered_rows // self._share.batch_size, 1)], own.stop]
            gathers = [partial(held.gather, self._share.edges(range(*step))) for step in pairwise(steps)]
        yield from gathers


def _interleaved(gathers: list[_Task], fills: list[_Task]) -> Iterator[_Task]:
    """Both lists in their order, with the fills spread among the gathers, and done before the last of those.

    A consumer that is faster than the reading so waits often for one piece, and never for a whole buffer.
    The lists are emptied, since a task holds its window.
    """
    spread = len(fills) / max(len(gathers) - 2, 1)
    owed = 0.0
    while gathers:
        yield gathers.pop(0)
        owed += spread
        while fills and owed > 0:
            owed -= 1
            yield fills.pop(0)
    while fills:
        yield fills.pop(0)
