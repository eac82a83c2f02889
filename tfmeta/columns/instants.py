"""Points in time as microseconds since 1970 in UTC, from counts of any unit and from ISO 8601 text."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns.buffers import Indices, Mask, to_arrow, to_mask, to_numpy, validity
from tfmeta.columns.strings import as_binary, as_text, matches
from tfmeta.columns.times import ticks_in

UTC_MICROSECONDS = pa.timestamp("us", "UTC")
ZONE_PATTERN = r"(?P<zone_sign>[+-])(?P<zone_hour>[01]\d|2[0-3])(?::?(?P<zone_minute>[0-5]\d))?"

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LIMIT = 2**63 - 2  # DuckDB takes the next integer for infinity.
_ISO_PARTS = (
    r"^(?P<year>\d{4})-?(?P<month>0[1-9]|1[0-2])-?(?P<day>0[1-9]|[12]\d|3[01])"
    r"(?:[Tt ](?P<hour>[01]\d|2[0-3])(?::?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d+))?)?)?"
    rf"(?:[Zz]|{ZONE_PATTERN})?)?$"
)
# What Arrow's cast is sure to take, with a zone and without. 29 February is left to the general way.
_USUAL_DAY = r"\d{4}-((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
_USUAL_CLOCK = r"[T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?"
_USUAL = {
    "UTC": rf"^{_USUAL_DAY}{_USUAL_CLOCK}(Z|[+-]([01]\d|2[0-3])(:?[0-5]\d)?)$",
    None: rf"^{_USUAL_DAY}({_USUAL_CLOCK})?$",
}
# The separators are all there or, before a time, all left out. So digits alone are no date.
_ISO_SHAPE = r"^(?:\d{4}-\d\d-\d\d(?:$|.\d\d(?::\d\d){0,2}(?:$|[^:\d]))|\d{8}[Tt]\d+(?:$|[^:\d]))"


class Instants(NamedTuple):
    """One point in time for each slot that is `valid`. `nanoseconds`, from 0 to 999, follow the `microseconds`."""

    microseconds: Indices
    valid: Mask
    nanoseconds: Indices | None = None

    def before(self, nanoseconds: int) -> Mask:
        """Which are earlier than this many nanoseconds since 1970."""
        whole, rest = divmod(nanoseconds, 1000)
        own_rest = 0 if self.nanoseconds is None else self.nanoseconds
        earlier: Mask = self.microseconds < whole
        if rest:
            earlier |= (self.microseconds == whole) & (own_rest < rest)
        return earlier & self.valid

    def after(self, nanoseconds: int) -> Mask:
        return self.valid & ~self.before(nanoseconds + 1)

    def newest(self, among: Mask) -> int | None:
        """The latest of the marked ones, in nanoseconds since 1970."""
        if not among.any():
            return None
        whole = int(self.microseconds[among].max())
        rest = 0 if self.nanoseconds is None else int(self.nanoseconds[among & (self.microseconds == whole)].max())
        return whole * 1000 + rest

    def take(self, slots: Indices) -> "Instants":
        rest = None if self.nanoseconds is None else self.nanoseconds.take(slots)
        return Instants(self.microseconds.take(slots), self.valid.take(slots), rest)

    def as_timestamps(self, zone: str | None = "UTC") -> pa.Array:
        return to_arrow(self.microseconds, self.valid).view(pa.timestamp("us", zone))


def instants_of_counts(counts: Indices, unit: str, valid: Mask | None = None) -> Instants:
    """From days, "s", "ms", "us" or "ns" since 1970. One too far off for 64 bits becomes the furthest that fits."""
    valid = np.ones(len(counts), np.bool_) if valid is None else valid
    if counts.dtype == np.uint64:
        counts = np.minimum(counts, np.uint64(_LIMIT))
    counts = counts.astype(np.int64, copy=False)
    if unit == "ns":
        microseconds, nanoseconds = np.divmod(counts, 1000)
        return Instants(microseconds, valid, nanoseconds)
    if (factor := ticks_in(unit, "us")) > 1:
        counts = counts.clip(-(_LIMIT // factor), _LIMIT // factor) * factor
    return Instants(counts, valid)


def parse_iso_times(strings: pa.Array) -> Instants:
    """The dates and times in ISO 8601 among plain strings. One with no zone is UTC, and a date is its midnight."""
    text = as_text(strings)
    # Arrow's cast is many times quicker, but takes only a column that is all of the usual forms, zoned or not.
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid, UnicodeDecodeError):
            text[:32].cast(pa.timestamp("us", zone))  # A cast that fails still goes through every value, slowly.
            times = text.cast(pa.timestamp("us", zone))
            return instants_of_counts(to_numpy(times), "us", validity(times))
    microseconds, nanoseconds = np.zeros(len(text), np.int64), np.zeros(len(text), np.int64)
    valid = np.zeros(len(text), np.bool_)
    for zone, pattern in _USUAL.items():
        usual = matches(text, pattern)
        microseconds[usual] = to_numpy(text.filter(to_arrow(usual)).cast(pa.timestamp("us", zone)))
        valid |= usual
    others = ~valid
    microseconds[others], valid[others], finer = _parse_any(as_binary(text).filter(to_arrow(others)))
    if finer is not None:
        nanoseconds[others] = finer
    return Instants(microseconds, valid, nanoseconds)


def _parse_any(binary: pa.Array) -> Instants:
    import pyarrow.compute as pc

    found = pc.extract_regex(binary, _ISO_PARTS)
    valid = to_mask(found.is_valid()) & matches(binary, _ISO_SHAPE)
    return instants_of_parts(dict(zip(found.type.names, found.flatten(), strict=True)), valid)


@lru_cache(maxsize=1024)
def parse_iso_time(text: str) -> int | None:
    """One time in nanoseconds since 1970, or None if the text is not ISO 8601."""
    instants = parse_iso_times(pa.array([text.encode(errors="replace")], pa.binary()))
    return instants.newest(instants.valid)


def parse_duration(text: str) -> int | None:
    """The nanoseconds in a duration such as "36h", or None if the text is no duration."""
    match = re.fullmatch(r"([0-9]{1,30})([smhd])", text)
    return None if match is None else int(match[1]) * _SECONDS_IN[match[2]] * 10**9


def iso_time_text(nanoseconds: int) -> str:
    """For example "2026-03-01T06:00:00Z", with the digits of a second that are not 0."""
    seconds, rest = divmod(nanoseconds, 10**9)
    return f"{np.datetime64(seconds, 's')}{f'.{rest:09}'.rstrip('0').rstrip('.')}Z"


def instants_of_parts(parts: Mapping[str, pa.Array | Indices], valid: Mask) -> Instants:
    """From the parts of dates and times, named as in `_ISO_PARTS`, each as digits or as integers.

    A month or day that is left out is the first, and any other part is 0. A day that its month lacks is not valid.
    """
    import pyarrow.compute as pc

    def number(name: str, default: int = 0) -> Indices:
        return part_numbers(parts[name]) if name in parts else np.full(len(valid), default, np.int64)

    months = ((number("year") - 1970) * 12 + number("month", 1) - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (number("day", 1) - 1)
    valid = valid & (days.astype("datetime64[M]") == months)
    minutes = (days.astype(np.int64) * 24 + number("hour")) * 60 + number("minute")
    if "zone_sign" in parts:
        offsets = number("zone_hour") * 60 + number("zone_minute")
        minutes -= np.where(matches(parts["zone_sign"], "-"), -offsets, offsets)
    microseconds = (minutes * 60 + number("second")) * 10**6
    if "fraction" not in parts:
        return Instants(microseconds, valid)
    nine_digits = pc.ascii_rpad(pc.binary_slice(parts["fraction"], 0, 9).cast(pa.string()), 9, "0")
    whole, rest = np.divmod(part_numbers(nine_digits), 1000)
    return Instants(microseconds + whole, valid, rest)


def part_numbers(part: pa.Array | Indices) -> Indices:
    """The integers that a group of digits spells, 0 where it is empty."""
    import pyarrow.compute as pc

    if isinstance(part, np.ndarray):
        return part
    digits = pc.ascii_lpad(pc.ascii_ltrim(part.cast(pa.string()), " "), 1, "0")
    return to_numpy(digits.cast(pa.int64()).fill_null(0))
