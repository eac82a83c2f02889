"""Strings held to a user's RE2 pattern, and to bounds on their length."""

from functools import lru_cache

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import Mask, to_mask, to_numpy
from tfmeta.columns.strings import as_text, byte_lengths, is_utf8


def string_faults(
    strings: pa.Array, pattern: str | None, min_length: int | None, max_length: int | None
) -> dict[str, Mask]:
    """The strings that break each demand, by its name. One that is not UTF-8 matches no pattern, and counts bytes."""
    import pyarrow.compute as pc

    faults, is_text = {}, is_utf8(strings)
    if pattern is not None:
        faults["pattern"] = ~(matches_whole(strings, pattern) & is_text)
    if min_length or max_length is not None:
        lengths = np.where(is_text, to_numpy(pc.utf8_length(as_text(strings))), byte_lengths(strings))
        if min_length:
            faults["min_length"] = lengths < min_length
        if max_length is not None:
            faults["max_length"] = lengths > max_length
    return faults


def pattern_error(pattern: str) -> str | None:
    """Why RE2 refuses the pattern, if it does."""
    import pyarrow.compute as pc

    try:
        pc.match_substring_regex(pa.array([""]), pattern)
    except pa.ArrowInvalid as error:
        return str(error).removeprefix("Invalid regular expression: ")
    return None


def matches_whole(strings: pa.Array, pattern: str) -> Mask:
    """Which strings match from end to end. What is said of one that is not UTF-8 means nothing."""
    import pyarrow.compute as pc

    return to_mask(pc.match_substring_regex(as_text(strings), _anchored(pattern)))


@lru_cache(maxsize=256)
def _anchored(pattern: str) -> str:
    anchored = rf"\A(?:{pattern})\z"
    # A \Q that the pattern leaves open would quote the closing bracket too.
    return anchored if pattern_error(anchored) is None else rf"\A(?:{pattern}\E)\z"
