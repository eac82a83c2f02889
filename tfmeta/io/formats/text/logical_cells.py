"""Text as the timestamps, dates and decimals of a logical type."""

from decimal import Context, Decimal, InvalidOperation

import numpy as np
import pyarrow as pa

from tfmeta.columns import LogicalType, Mask, to_arrow, to_mask
from tfmeta.columns.instants import parse_iso_times
from tfmeta.columns.strings import byte_lengths, matches
from tfmeta.columns.times import ticks_in
from tfmeta.io.conversions import warn_of_nanoseconds
from tfmeta.io.formats.text.numbers import Notation, canonical_numbers

MOST_DIGITS = 38  # On either side of the point, so that any two cells fit one decimal256.

_PLAIN_DECIMAL = rf"^-?(0|[1-9][0-9]{{0,{MOST_DIGITS - 1}}})(\.[0-9]{{1,{MOST_DIGITS}}})?$"
_DATE_LENGTH = len("2026-03-01")
_ZONE = r"[Tt ].*[Zz+-]"
_EXAMPLES = {
    LogicalType.TIMESTAMP: "2026-03-01T12:00:00Z",
    LogicalType.LOCAL_TIMESTAMP: "2026-03-01T12:00:00, with no zone",
    LogicalType.DATE: "2026-03-01",
}


def times(texts: pa.Array, logical: LogicalType, feature: str | None = None) -> pa.Array:
    """The timestamps or dates that the texts spell in ISO 8601, and null for any other text.

    Digits that are finer than microseconds are dropped, with a notice if the `feature` is named.
    """
    import pyarrow.compute as pc

    texts = pc.ascii_trim_whitespace(texts)
    instants = parse_iso_times(texts)
    valid = instants.valid
    if logical is LogicalType.DATE:
        days = (instants.microseconds // ticks_in("day", "us")).astype(np.int32)
        return to_arrow(days, valid & (byte_lengths(texts) == _DATE_LENGTH)).view(pa.date32())
    if logical is LogicalType.LOCAL_TIMESTAMP:
        valid = valid & ~matches(texts, _ZONE)
    if feature is not None and instants.nanoseconds is not None and instants.nanoseconds[valid].any():
        warn_of_nanoseconds(feature)
    return to_arrow(instants.microseconds, valid).view(logical.arrow_type)


def digits(texts: pa.Array, notation: Notation) -> pa.Array:
    """Each number as plain digits with a point, such as -1234.50. Null for other text, and past MOST_DIGITS."""
    if notation.marks == "." and "." not in notation.doubtful and not _unplain(texts).any():
        return texts
    canonical = canonical_numbers(texts, notation)
    if not (unusual := _unplain(canonical)).any():
        return canonical
    coded = canonical.filter(to_arrow(unusual)).dictionary_encode()
    written_out = pa.array(map(_written_out, coded.dictionary.to_pylist()), canonical.type)
    import pyarrow.compute as pc

    return pc.replace_with_mask(canonical, to_arrow(unusual), written_out.take(coded.indices))


def _unplain(texts: pa.Array) -> Mask:
    return to_mask(texts.is_valid()) & ~matches(texts, _PLAIN_DECIMAL)


def _written_out(text: str) -> str | None:
    """A number such as 1e3, 007 or .5 in plain digits."""
    try:
        number = Decimal(text)
    except InvalidOperation:  # Its exponent has too many digits.
        return None
    if not number.is_finite() or (number and number.adjusted() >= MOST_DIGITS):
        return None
    if int(number.as_tuple().exponent) >= -MOST_DIGITS:
        return f"{number:f}"
    rounded = number.quantize(Decimal(1).scaleb(-MOST_DIGITS), context=Context(prec=2 * MOST_DIGITS + 1))
    return f"{rounded:f}" if rounded == number else None


def advice(logical: LogicalType) -> str:
    """What a cell that was refused should look like."""
    if logical in _EXAMPLES:
        return f"a {logical.name} is written in ISO 8601, such as {_EXAMPLES[logical]}"
    if logical is LogicalType.DECIMAL:
        return f"a DECIMAL is a finite number, with at most {MOST_DIGITS} digits on either side of its point"
    return "a BOOLEAN is true or false, yes or no, 1 or 0; a bool_domain can name two words more"
