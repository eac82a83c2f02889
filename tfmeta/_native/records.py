"""Arrays laid side by side as records, one for each row, so that gathering a row misses the cache once."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta._native import core

Bytes = NDArray[np.uint8]


def pack_records(records: Bytes, arrays: Sequence[NDArray[Any]]) -> None:
    """Write each row of the arrays into its record. Their bytes must fill it."""
    fields = _as_bytes([np.ascontiguousarray(array) for array in arrays])
    if core is not None and fields:
        core.pack_records(records, fields)
        return
    for field, span in _with_spans(fields):
        records[:, span] = field


def gather_records(records: Bytes, places: NDArray[np.int64], arrays: Sequence[NDArray[Any]]) -> None:
    """The inverse, for the records at these places, into contiguous arrays."""
    fields = _as_bytes(arrays)
    if core is not None and fields:
        core.gather_records(records, places, fields)
        return
    gathered = records.take(places, axis=0)
    for field, span in _with_spans(fields):
        field[:] = gathered[:, span]


def _as_bytes(arrays: Sequence[NDArray[Any]]) -> list[Bytes]:
    return [array.reshape(len(array), math.prod(array.shape[1:])).view(np.uint8) for array in arrays if array.size]


def _with_spans(fields: Sequence[Bytes]) -> Iterator[tuple[Bytes, slice]]:
    start = 0
    for field in fields:
        yield field, slice(start, start + field.shape[1])
        start += field.shape[1]
