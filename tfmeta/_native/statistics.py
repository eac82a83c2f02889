"""Kernels for statistics."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core

Integers = NDArray[np.int64]

_BASE = 0x9E3779B97F4A7C15
_CHUNK_BYTES = 1 << 18


def mean_and_variance(values: NDArray[Any]) -> tuple[float, float]:
    """Of at least one number. Summing from the middle one keeps equal numbers, and a large offset, exact."""
    if core is not None and values.dtype in (np.float32, np.float64, np.uint32, np.int64) and values.flags.aligned:
        moments: tuple[float, float] = core.mean_and_variance(values)
        return moments
    doubles = values.astype(np.float64)
    middle = doubles[len(doubles) // 2]
    mean = middle + (doubles - middle).mean()
    return float(mean), float(np.square(doubles - mean).mean())  # np.dot would round by BLAS's number of threads.


def count_integers(values: NDArray[Any], low: int, size: int) -> Integers:
    """How often each of the `size` integers from `low` on occurs. There are no others."""
    if core is None or values.dtype not in (np.int32, np.int64) or not values.flags.aligned:
        return np.bincount((values.astype(np.uint64) - np.uint64(low % 2**64)).view(np.int64), minlength=size)
    counts = np.zeros(size, np.int64)
    core.count_integers(values, low, counts)
    return counts


def group_strings(strings: pa.LargeBinaryArray, weights: Integers | None) -> tuple[Integers, Integers]:
    """Where each distinct string first stands, in order, and its count or the sum of its weights. None is null."""
    if core is not None:
        firsts, sums = np.empty(len(strings), np.int64), np.empty(len(strings), np.int64)
        groups = core.group_strings(*string_buffers(strings), weights, firsts, sums)
        return firsts[:groups], sums if groups == len(sums) else sums[:groups].copy()
    coded = strings.dictionary_encode()
    codes = np.frombuffer(coded.indices.buffers()[1] or b"", np.int32, len(strings))
    sums = np.zeros(len(coded.dictionary), np.int64)
    np.add.at(sums, codes, 1 if weights is None else weights)
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1)), sums


def hash_strings(strings: pa.LargeBinaryArray) -> NDArray[np.uint64]:
    """A 64-bit hash of each value, the same on every platform: a polynomial in its bytes, then mixed."""
    hashes = np.empty(len(strings), np.uint64)
    data, offsets = string_buffers(strings)
    if core is not None:
        core.hash_strings(data, offsets, hashes)
        return hashes
    start = 0
    while start < len(strings):
        stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + _CHUNK_BYTES, "right")) - 1)
        hashes[start:stop] = _polynomials(data[offsets[start] : offsets[stop]], offsets[start : stop + 1])
        start = stop
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        hashes = (hashes ^ (hashes >> np.uint64(shift))) * np.uint64(factor)
    hashes ^= hashes >> np.uint64(31)
    return hashes


def _polynomials(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> NDArray[np.uint64]:
    """For each string, the sum of (byte + 1) * _BASE ** (1 + the number of bytes after it), modulo 2**64."""
    after = np.repeat(offsets[1:], np.diff(offsets)) - np.arange(offsets[0] + 1, offsets[-1] + 1)
    powers = np.cumprod(np.full(len(data), _BASE, np.uint64))
    sums = np.zeros(len(data) + 1, np.uint64)
    np.cumsum((data.astype(np.uint64) + np.uint64(1)) * powers[after], out=sums[1:])
    bounds: NDArray[np.uint64] = sums[offsets - offsets[0]]
    return bounds[1:] - bounds[:-1]


def string_buffers(strings: pa.LargeBinaryArray) -> tuple[NDArray[np.uint8], Integers]:
    """The bytes of the strings, and where each starts in them, as native code takes them."""
    if not len(strings):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = strings.buffers()
    starts = np.frombuffer(offsets, np.int64, len(strings) + 1, strings.offset * 8)
    return np.frombuffer(data or b"", np.uint8), starts if starts.flags.aligned else starts.copy()
