"""Decimals as doubles, and those without a fraction as exact integers."""

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import Mask, to_arrow, validity, view

PAST_INT64 = "a whole number that does not fit in 64 bits"


def as_doubles(decimals: pa.Array) -> pa.Array:
    return decimals.cast(pa.large_string()).cast(pa.float64())  # The direct cast may be one digit off.


def as_integers(decimals: pa.Array) -> tuple[pa.Array, Mask]:
    """A flat array of scale 0 as int64, and which of its values are too large for that. Those become null."""
    width = decimals.type.byte_width
    dtype, words = (np.int32, 1) if width == 4 else (np.int64, width // 8)
    stored = view(decimals.buffers()[1], dtype, decimals.offset * words, len(decimals) * words).reshape(-1, words)
    lowest = stored[:, 0].astype(np.int64)
    fits = (stored[:, 1:] == (lowest >> 63)[:, None]).all(axis=1)  # The higher words only repeat the sign.
    valid = validity(decimals)
    if valid is None:
        return to_arrow(lowest, fits), ~fits
    return to_arrow(lowest, fits & valid), ~fits & valid
