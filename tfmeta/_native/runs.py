"""Copies runs of items from one array to another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta._native import core

Places = NDArray[np.integer[Any]]


def copy_runs(source: NDArray[Any], target: NDArray[Any], starts: Places, places: Places, counts: Places) -> None:
    """Each run has `counts` items from `starts`, and goes to `places` in a contiguous `target` of the same dtype."""
    if core is not None:
        runs = (np.ascontiguousarray(numbers, np.int64) for numbers in (starts, places, counts))
        core.copy_runs(np.ascontiguousarray(source).view(np.uint8), target.view(np.uint8), target.itemsize, *runs)
        return
    before, among_all = counts.cumsum() - counts, np.arange(counts.sum())
    target[among_all + (places - before).repeat(counts)] = source.take(among_all + (starts - before).repeat(counts))
