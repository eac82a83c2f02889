"""Work on all cores whose results come back in order, with a bounded number of tasks in flight."""

import atexit
import os
import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from tfmeta.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

_END: Any = object()
_RESULTS_AHEAD = 2
_QUICK_SECONDS = 0.003
_SLOW_SECONDS = 0.02
_PATIENCE_SECONDS = 10

_producers: "weakref.WeakSet[_Producer]" = weakref.WeakSet()


def thread_count() -> int:
    """TFMETA_THREADS if it is set, otherwise the cores that this process may use."""
    if setting := os.environ.get("TFMETA_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise UsageError(f"TFMETA_THREADS is {setting!r}; set it to a whole number of at least 1, or unset it")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    spare_thread: bool = False,
    threads: int | None = None,
    may_be_quick: bool = False,
) -> Generator[Result, None, None]:
    """`map` on threads. Tasks start in order, so one may wait for an earlier one.

    A `spare_thread` keeps the cores busy while another waits for the GIL, and costs the memory of one more task.
    Tasks that only wait for a cluster may have more `threads` than there are cores.
    Tasks that `may_be_quick` run on this thread for as long as they are.
    """
    threads, items = threads or thread_count(), iter(items)
    if may_be_quick:
        yield from _while_quick(lambda item: [function(item)], items)
    first = list(islice(items, 2))
    if threads == 1 or len(first) < 2:
        yield from map(function, chain(first, items))
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # A small file has one block, and must start quickly.

    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(
        threads + (spare_thread and "TFMETA_THREADS" not in os.environ), thread_name_prefix="tfmeta"
    )
    try:
        for item in chain(_drained(first), items):
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def ordered_stream(
    function: Callable[[Item], Iterable[Result]], items: Iterable[Item], may_be_quick: bool = False
) -> Generator[Result, None, None]:
    """The results of each `function(item)` in turn. A task that runs ahead of the consumer waits for it."""
    threads, items = thread_count(), iter(items)
    if may_be_quick:
        yield from _while_quick(function, items)
    first = list(islice(items, 2))
    if threads == 1 or len(first) < 2:
        yield from chain.from_iterable(map(function, chain(first, items)))
        return
    running: deque[_Producer] = deque()
    idle: list[_Producer] = []  # Starting a thread takes longer than many a task.
    try:
        for item in chain(_drained(first), items):
            running.append(idle.pop() if idle else _Producer(function))
            running[-1].begin(item)
            if len(running) > threads:
                yield from running[0].results()
                idle.append(running.popleft())
        for producer in running:
            yield from producer.results()
    finally:
        for producer in (*running, *idle):
            producer.abandon()


def _while_quick(function: Callable[[Item], Iterable[Result]], items: Iterator[Item]) -> Iterator[Result]:
    """The results of the items, up to where they turn out slow, as they are on a mounted store.

    A quick task is mostly Python. Threads that pass the GIL to and fro take three times as long over such work.
    """
    credit = full_credit = 3 * _SLOW_SECONDS  # One slow task proves nothing: the first imports what it needs.
    for item in items:
        spent, start = 0.0, time.perf_counter()
        for result in function(item):
            spent += time.perf_counter() - start
            yield result
            start = time.perf_counter()
        credit = min(credit + _QUICK_SECONDS - min(spent, _SLOW_SECONDS), full_credit)
        if credit < 0:
            return


def _drained(items: list[Item]) -> Iterator[Item]:
    """The items, each let go of as it is handed out, since a block may hold megabytes."""
    while items:
        yield items.pop(0)


class _Producer:
    """A thread of `ordered_stream`. It is a daemon: a half-read stream must not keep Python from exiting."""

    def __init__(self, function: Callable[[Any], Iterable[Any]]) -> None:
        self._function = function
        self._items: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._queue: queue.Queue[Any] = queue.Queue(_RESULTS_AHEAD)
        self._abandoned = False
        self._error: BaseException | None = None
        self.thread = threading.Thread(target=self._serve, name="tfmeta", daemon=True)
        _producers.add(self)
        self.thread.start()

    def begin(self, item: Any) -> None:
        """Only once all results of the last item are taken."""
        self._items.put(item)

    def _serve(self) -> None:
        while (item := self._items.get()) is not _END:
            self._produce(item)
            del item  # A block may hold megabytes.

    def _produce(self, item: Any) -> None:
        try:
            for result in self._function(item):
                self._queue.put(result)
                if self._abandoned:
                    return
        except BaseException as error:
            self._error = error
        self._queue.put(_END)

    def results(self) -> Iterator[Any]:
        while (result := self._queue.get()) is not _END:
            yield result
        if self._error is not None:
            raise self._error

    def abandon(self) -> None:
        self._abandoned = True
        self._items.put(_END)
        while not self._queue.empty():
            self._queue.get_nowait()


@atexit.register
def _end_producers() -> None:
    """Python kills a daemon thread that wakes while it exits, and within native code that aborts the process."""
    running = [producer for producer in list(_producers) if producer.thread.is_alive()]
    for producer in running:
        producer.abandon()
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for producer in running:
        producer.thread.join(max(deadline - time.monotonic(), 0))
