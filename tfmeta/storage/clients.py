"""File system clients that are safe to use in the process at hand."""

import os
import pickle
from typing import Any, TypeVar

Holder = TypeVar("Holder")

# By process and original. The original is kept too, since closing its connections would end them for the parent.
_copies: dict[tuple[int, int], tuple[Any, Any]] = {}


def for_this_process(holder: Holder, made_in: int) -> Holder:
    """A file system, or something that holds one. After a fork it is a copy, with connections of its own.

    A forked process shares its parent's open sockets, and would read answers that were meant for another.
    """
    if made_in == os.getpid():
        return holder
    key = os.getpid(), id(holder)
    if key not in _copies:
        try:
            copy = pickle.loads(pickle.dumps(holder))
        except (pickle.PicklingError, TypeError, AttributeError):  # Every client of a store pickles.
            copy = holder
        _copies.setdefault(key, (holder, copy))
    own: Holder = _copies[key][1]
    return own
