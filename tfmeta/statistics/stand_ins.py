"""Short stand-ins for values that no label can name. Each holds its value's hash, so it counts as that value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfmeta._native.statistics import hash_strings
from tfmeta.columns import to_arrow
from tfmeta.columns.strings import byte_lengths, is_utf8

LONGEST_LABEL = 1024  # In bytes. Stored statistics and estimates list no longer value.

# A stand-in is one of these and eight bytes of hash. They are stored, so they never change.
_MARK = b"\xfftfmeta"
_FOR_TOO_LONG, _FOR_NOT_UTF8 = _MARK + b"L", _MARK + b"B"
_STAND_IN_BYTES = 16


def with_stand_ins(words: pa.Array) -> pa.Array:
    too_long = byte_lengths(words) > LONGEST_LABEL
    places = np.flatnonzero(too_long | ~is_utf8(words))
    if not len(places):
        return words
    replaced = words.to_pylist()
    for place, hashed in zip(places.tolist(), hashes_of(words.take(to_arrow(places))).tolist(), strict=True):
        mark = _FOR_TOO_LONG if is_too_long(replaced[place]) else _FOR_NOT_UTF8
        replaced[place] = mark + hashed.to_bytes(8, "little")
    return pa.array(replaced, pa.large_binary())


def is_too_long(word: bytes) -> bool:
    """Whether the value, or the one that it stands in for, is too long for a label."""
    return len(word) > LONGEST_LABEL or (len(word) == _STAND_IN_BYTES and word.startswith(_FOR_TOO_LONG))


def hashes_of(words: pa.Array) -> NDArray[np.uint64]:
    """The hash of each value. That of a stand-in is the hash of its value."""
    hashes, as_long = hash_strings(words), byte_lengths(words) == _STAND_IN_BYTES
    if as_long.any():
        for place in pc.indices_nonzero(pc.starts_with(words, _MARK)).to_pylist():
            if as_long[place]:
                hashes[place] = int.from_bytes(words[place].as_py()[-8:], "little")
    return hashes
