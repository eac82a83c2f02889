"""Runs a generator on a thread of its own, so that it works while its consumer does."""

import threading
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")

_END: Any = object()
_ITEMS_AHEAD = 2


def read_ahead(items: Generator[Item, None, None], stopping: threading.Event) -> Generator[Item, None, None]:
    """The same items, and any error in its turn. However this ends, it sets `stopping` and waits for the thread."""
    pool = ThreadPoolExecutor(1, thread_name_prefix="tfmeta")
    try:
        ahead = deque(pool.submit(next, items, _END) for _ in range(_ITEMS_AHEAD))
        while (item := ahead.popleft().result()) is not _END:
            ahead.append(pool.submit(next, items, _END))
            yield item
    finally:
        stopping.set()
        pool.shutdown(cancel_futures=True)
        items.close()
