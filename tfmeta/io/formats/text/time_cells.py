"""The cells of an INT feature with time_constraints, each of which is an integer or a time in ISO 8601."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from tfmeta.columns import Mask, to_arrow, to_mask, to_numpy
from tfmeta.columns.instants import UTC_MICROSECONDS, parse_iso_times
from tfmeta.columns.strings import byte_lengths
from tfmeta.io.formats.text.json_tokens import JsonTokens

ADVICE = "write a time in ISO 8601, such as 2026-03-01 or 2026-03-01T06:00:00Z"

# Values, and which tokens are null among them because they could not be typed, or None if none is.
Typed = tuple[pa.Array, Mask | None]


def times_or_integers(
    tokens: JsonTokens, as_integers: Callable[[JsonTokens], Typed], holds_times: Callable[[bool | None], bool]
) -> Typed:
    """A time counts microseconds. The column is of timestamps if the file starts with any, and else of integers.

    `holds_times` is told whether any value here is a time, and answers for the file. So a placeholder such as 0 in
    the first row does not turn off the checks of the times after it.
    """
    import pyarrow.compute as pc

    instants = parse_iso_times(pc.ascii_trim_whitespace(tokens.texts))
    counts, valid, failed = instants.microseconds, instants.valid, None
    if (~valid & to_mask(tokens.texts.is_valid()) & (byte_lengths(tokens.texts) > 0)).any():
        integers, failed = as_integers(tokens.without(valid))
        counts, valid = np.where(valid, counts, to_numpy(integers)), valid | to_mask(integers.is_valid())
    values = to_arrow(counts, valid)
    has_times = bool(instants.valid.any()) if valid.any() else None
    return values.view(UTC_MICROSECONDS) if holds_times(has_times) else values, failed
