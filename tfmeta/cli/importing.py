"""Imports that the garbage collector leaves alone."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """For imports. They make many objects and next to no garbage, and looking for it takes a tenth of a small job."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.unfreeze()  # They are now among the oldest objects, which are seldom looked at.
        gc.enable()
