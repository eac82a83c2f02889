"""Facts about each string of a plain string or binary array. What is said of a null slot means nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns.buffers import Indices, Mask, sums_between, text_offsets, to_arrow, to_mask, to_numpy, view

_INTEGER = r"^\s*[+-]?[0-9]+\s*$"
_FLOAT = r"(?i)^\s*[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)\s*$"
# Arrow matches binary byte by byte. These are the well-formed sequences of the Unicode standard, table 3-7.
_UTF8 = (
    r"^([\x00-\x7f]|[\xc2-\xdf][\x80-\xbf]|\xe0[\xa0-\xbf][\x80-\xbf]|[\xe1-\xec\xee\xef][\x80-\xbf]{2}"
    r"|\xed[\x80-\x9f][\x80-\xbf]|\xf0[\x90-\xbf][\x80-\xbf]{2}|[\xf1-\xf3][\x80-\xbf]{3}"
    r"|\xf4[\x80-\x8f][\x80-\xbf]{2})*$"
)
_INT64_DIGITS = 19


def as_binary(strings: pa.Array) -> pa.Array:
    """The same bytes, not copied, as binary."""
    if pa.types.is_string(strings.type):
        return strings.view(pa.binary())
    return strings.view(pa.large_binary()) if pa.types.is_large_string(strings.type) else strings


def as_text(strings: pa.Array) -> pa.Array:
    """The same bytes, not copied, as strings. They are not checked to be UTF-8."""
    if pa.types.is_binary(strings.type):
        return strings.view(pa.string())
    return strings.view(pa.large_string()) if pa.types.is_large_binary(strings.type) else strings


def byte_lengths(strings: pa.Array) -> NDArray[Any]:
    return np.diff(text_offsets(strings))


def character_lengths(strings: pa.Array) -> Indices:
    """In UTF-8, every byte starts a character but those of the form 10xxxxxx."""
    offsets = text_offsets(strings)
    text = view(strings.buffers()[2], np.uint8, int(offsets[0]), int(offsets[-1] - offsets[0]))
    return sums_between(text & 0xC0 != 0x80, offsets - offsets[0])


def strings_of(words: Sequence[str]) -> pa.Array:
    return pa.array(words, pa.large_string())


def matches(strings: pa.Array, pattern: str) -> Mask:
    """Which strings an RE2 pattern matches, byte by byte."""
    import pyarrow.compute as pc

    return to_mask(pc.match_substring_regex(as_binary(strings), pattern))


def is_utf8(strings: pa.Array) -> Mask:
    try:  # One check of the whole array is much quicker than a match of each string.
        as_text(strings).validate(full=True)
    except pa.ArrowInvalid:
        return matches(strings, _UTF8)
    return np.ones(len(strings), np.bool_)


def parse_integers(strings: pa.Array) -> tuple[Indices, Mask]:
    """The decimal integers that the strings spell, and which of them spell one that fits in 64 bits."""
    import pyarrow.compute as pc

    parsed = matches(strings, _INTEGER)
    spelled = _trimmed(strings, parsed)
    numbers = np.zeros(len(strings), np.int64)
    try:
        numbers[parsed] = to_numpy(spelled.cast(pa.int64()))
    except pa.ArrowInvalid:  # Some are out of range, which comparing their digits as text finds.
        digits = pc.ascii_ltrim(spelled, "-0")
        lengths, negative = byte_lengths(digits), to_mask(pc.starts_with(spelled, "-"))
        below = to_mask(pc.less(digits, str(2**63))) | (negative & to_mask(pc.equal(digits, str(2**63))))
        fits = (lengths < _INT64_DIGITS) | ((lengths == _INT64_DIGITS) & below)
        parsed[parsed] = fits
        numbers[parsed] = to_numpy(spelled.filter(to_arrow(fits)).cast(pa.int64()))
    return numbers, parsed


def parse_floats(strings: pa.Array) -> tuple[NDArray[np.float64], Mask]:
    """The numbers that the strings spell, "nan" and "inf" included, and which of them spell one."""
    parsed = matches(strings, _FLOAT)
    numbers = np.zeros(len(strings), np.float64)
    numbers[parsed] = to_numpy(_trimmed(strings, parsed).cast(pa.float64()))
    return numbers, parsed


def _trimmed(strings: pa.Array, chosen: Mask) -> pa.Array:
    """The chosen ASCII strings without the padding and plus sign that Arrow's casts refuse."""
    import pyarrow.compute as pc

    return pc.ascii_trim(strings.filter(to_arrow(chosen)).cast(pa.large_string()), "+ \t\n\r\f")
