"""The kernels for keys."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.statistics import string_buffers

_SIEVE_BITS = 22
_ODD = np.uint64(0x9E3779B97F4A7C15)


def possible_repeats(numbers: NDArray[Any]) -> NDArray[np.int64]:
    """The indexes, in order, of all the 64-bit integers that are equal to another, and of a few more."""
    numbers = np.require(numbers.view(np.uint64), requirements="A")
    if core is None:
        ordered, sieve = np.sort(numbers), np.zeros(1 << _SIEVE_BITS, np.bool_)
        sieve[_sieve_slots(ordered[1:][ordered[1:] == ordered[:-1]])] = True
        return np.flatnonzero(sieve[_sieve_slots(numbers)])
    indexes = _sharing_slots(numbers, seed=0)
    return indexes[_sharing_slots(numbers[indexes], seed=1)]  # By chance, each round keeps up to one in eight.


def _sharing_slots(numbers: NDArray[np.uint64], seed: int) -> NDArray[np.int64]:
    marks = np.empty(len(numbers), np.bool_)
    core.mark_possible_repeats(numbers, seed, marks)
    return np.flatnonzero(marks)


def _sieve_slots(numbers: NDArray[np.uint64]) -> NDArray[np.int64]:
    slots: NDArray[np.int64] = ((numbers * _ODD) >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)
    return slots


class StringIndex:
    """Strings to look others up in, left in their Arrow array: slower than a WordSet, but far smaller.

    The fallback hashes them all again at every call.
    """

    def __init__(self, members: pa.LargeBinaryArray) -> None:
        self._members = members
        self._compiled = None if core is None else core.StringIndex(*string_buffers(members))

    def contains(self, strings: pa.LargeBinaryArray) -> NDArray[np.bool_]:
        """What is said of a null means nothing."""
        if self._compiled is None:
            import pyarrow.compute as pc

            return np.array(pc.is_in(strings, self._members), np.bool_)
        found = np.empty(len(strings), np.bool_)
        self._compiled.mark_members(*string_buffers(strings), found)
        return found
