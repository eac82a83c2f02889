"""A user's RE2 pattern, matched against whole strings of Unicode text."""

from functools import lru_cache

import pyarrow as pa

from tfmeta.columns.buffers import Mask, to_mask
from tfmeta.columns.strings import as_text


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
