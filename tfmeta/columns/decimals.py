"""Decimals from and to doubles, integers and digits."""

import math
from fractions import Fraction

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import Mask, to_arrow, to_mask, to_numpy, validity, view
from tfmeta.columns.strings import byte_lengths
from tfmeta.columns.types import LogicalType

PAST_INT64 = "a whole number that does not fit in 64 bits"
_DECIMAL128_DIGITS = 38
_INTEGERS = LogicalType.DECIMAL.arrow_type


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


def unscaled(decimals: pa.Array) -> pa.Array:
    """The same digits with no point, as 12.50 is 1250, in the widest precision of decimal128 or decimal256."""
    if decimals.type.byte_width < _INTEGERS.byte_width:
        decimals = decimals.cast(pa.decimal128(_DECIMAL128_DIGITS, decimals.type.scale))
    whole = pa.decimal256(76, 0) if pa.types.is_decimal256(decimals.type) else pa.decimal128(_DECIMAL128_DIGITS, 0)
    return pa.Array.from_buffers(whole, len(decimals), decimals.buffers(), decimals.null_count, decimals.offset)


def from_integers(integers: pa.Array) -> pa.Array:
    return integers.cast(_INTEGERS)


def from_digits(texts: pa.Array) -> pa.Array:
    """Strings such as -12.50 as decimals, in the least scale that has all their digits."""
    import pyarrow.compute as pc

    valid = to_mask(texts.is_valid())
    lengths, points = byte_lengths(texts)[valid], to_numpy(pc.find_substring(texts, "."))[valid]
    scale = int((lengths - points - 1).max(initial=0, where=points >= 0))
    before_point = np.where(points >= 0, points, lengths) - to_mask(pc.starts_with(texts, "-"))[valid]
    needed = int(before_point.max(initial=1)) + scale
    if needed > _DECIMAL128_DIGITS:
        return texts.cast(pa.decimal256(needed, scale))
    # Room for any integer, so that most batches of a file have one type.
    return texts.cast(pa.decimal128(min(max(needed, _INTEGERS.precision + scale), _DECIMAL128_DIGITS), scale))


def possible_values(end: float) -> tuple[Fraction, Fraction]:
    """The range of the values that statistics would give as this double: decimals, or a narrower float's spelling."""
    if end == 0:
        return Fraction(0), Fraction(0)
    possible = [Fraction(end) - Fraction(math.ulp(end)), Fraction(end) + Fraction(math.ulp(end))]
    with np.errstate(over="ignore"):
        possible += [Fraction(str(narrow(end))) for narrow in (np.float16, np.float32) if float(narrow(end)) == end]
    return min(possible), max(possible)
