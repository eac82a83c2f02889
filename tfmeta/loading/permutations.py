"""Random orders that follow from a label alone. They are part of the stored state's meaning, so they never change.

numpy's generators promise no such thing, so the bits come from BLAKE2 and SplitMix64.
"""

import hashlib

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Indices

_AT_ONCE = 1 << 14  # Few enough for the steps of the mixing to stay in the cache.
_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_ROUNDS = ((30, np.uint64(0xBF58476D1CE4E5B9)), (27, np.uint64(0x94D049BB133111EB)))


def _random_bits(label: str, start: int, stop: int) -> NDArray[np.uint64]:
    """These outputs of the SplitMix64 generator that the label seeds."""
    seed = int.from_bytes(hashlib.blake2b(label.encode(), digest_size=8).digest(), "little")
    bits = np.arange(start + 1, stop + 1, dtype=np.uint64)
    bits *= _GAMMA
    bits += np.uint64(seed)
    for shift, factor in _ROUNDS:
        bits ^= bits >> shift
        bits *= factor
    bits ^= bits >> 31
    return bits


def permutation(label: str, count: int) -> Indices:
    """The numbers below `count` in a uniformly random order."""
    # Each number rides in the low bits of its random key. No two keys are equal, so any sort gives the same order.
    number_bits = count.bit_length()
    keys = np.empty(count, np.uint64)
    for start in range(0, count, _AT_ONCE):
        stop = min(start + _AT_ONCE, count)
        keys[start:stop] = _random_bits(label, start, stop) << number_bits | np.arange(start, stop, dtype=np.uint64)
    keys.sort()
    keys &= (1 << number_bits) - 1
    return keys.view(np.int64)


def stratified_permutation(label: str, strata: Indices, groups: Indices) -> Indices:
    """A random order of items, in which those of each stratum are spread evenly from the start to the end.

    Within a stratum, the items of one group follow each other.
    """
    shuffled = permutation(label, len(strata))
    group_turns = permutation(f"{label}/groups", int(groups.max()) + 1)
    shuffled = shuffled[np.argsort(group_turns[groups[shuffled]], kind="stable")]
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    sizes = np.bincount(strata)
    own_stratum = strata[by_stratum]
    turns = np.arange(len(strata)) - (np.cumsum(sizes) - sizes)[own_stratum]
    # Item `turn` of a stratum of `size` falls at a random point of the stretch [turn / size, (turn + 1) / size).
    jitter = (_random_bits(f"{label}/jitter", 0, len(strata)) >> 34).astype(np.int64)
    points = ((turns << 30) + jitter) // sizes[own_stratum]
    return by_stratum[np.argsort(points, kind="stable")]
