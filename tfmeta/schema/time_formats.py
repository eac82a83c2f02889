"""strptime formats on whole arrays. Arrow's own strptime lacks %f and takes 30 February for 2 March."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_mask
from tfmeta.columns.instants import ZONE_PATTERN, Instants, instants_of_counts, instants_of_parts, part_numbers
from tfmeta.columns.strings import as_binary, matches

_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_DAYS_IN_MONTH = np.array([31, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])  # Month 0 is one that is not given.
_MICROSECONDS_IN_A_DAY = 86_400 * 10**6
_SECONDS = r"(?:[0-5]?\d|60)"
_OFFSET = r"(?:[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%r": "%I:%M:%S %p"}


def _names(names: str) -> str:
    return "(?i:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in names.split("|")) + ")"


# Each directive's pattern, and the part of a time that it gives.
_DIRECTIVES = {
    "%Y": (r"[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9]", "year"),
    "%y": (r"\d\d", "short_year"),
    "%m": (r"1[0-2]|0?[1-9]", "month"),
    **dict.fromkeys(("%b", "%B", "%h"), (_names(_MONTHS), "month_name")),
    **dict.fromkeys(("%d", "%e"), (r"3[01]|[12]\d|[0 ]?[1-9]", "day")),
    "%j": (r"36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]", "day_of_year"),
    **dict.fromkeys(("%a", "%A"), (_names(_WEEKDAYS), None)),
    **dict.fromkeys(("%H", "%k"), (r"2[0-3]|[01 ]?\d", "hour")),
    **dict.fromkeys(("%I", "%l"), (r"1[0-2]|[0 ]?[1-9]", "hour_of_half")),
    "%M": (r"[0-5]?\d", "minute"),
    "%S": (_SECONDS, "second"),
    "%E*S": (_SECONDS + r"(?:\.\d+)?", "split_second"),
    **{f"%E{digits}S": (_SECONDS + rf"\.\d{{{digits}}}", "split_second") for digits in range(1, 10)},
    "%f": (r"\d{1,9}", "fraction"),
    "%p": (r"(?i:[ap]m)", "half"),
    **dict.fromkeys(("%z", "%Ez", "%:z"), (_OFFSET, "zone")),
    "%Z": (r"[A-Za-z]{1,5}", "zone_name"),
    "%s": (r"-?\d{1,18}", "epoch"),
    "%u": (r"[1-7]", None),
    "%w": (r"[0-6]", None),
    **dict.fromkeys(("%U", "%W", "%V"), (r"5[0-3]|[0-4]?\d", None)),
    "%%": ("%", None),
}
_PIECE = re.compile(r"%E[*\d]S|%[E:]z|%.?|.", re.DOTALL)


class TimeFormat:
    """A format that whole strings must match, with dates that the calendar has."""

    def __init__(self, text: str) -> None:
        self.text = text
        spelled_out = "".join(_SHORTHANDS.get(piece, piece) for piece in _PIECE.findall(text))
        self.pieces = pieces = _PIECE.findall(spelled_out)
        self.unknown_directives = [piece for piece in pieces if piece[0] == "%" and piece not in _DIRECTIVES]
        self._parts: set[str] = set()
        self._pattern = "^" + "".join(map(self._pattern_of, pieces)) + "$"

    def _pattern_of(self, piece: str) -> str:
        if piece not in _DIRECTIVES:
            return "".join(rf"\x{byte:02x}" for byte in piece.encode())
        pattern, part = _DIRECTIVES[piece]
        if part is None or part in self._parts:
            return f"(?:{pattern})"
        self._parts.add(part)
        return f"(?P<{part}>{pattern})"

    def fits(self, strings: pa.Array) -> Mask:
        if not self._parts & {"day", "day_of_year"}:
            return matches(strings, self._pattern)
        return self._real_dates(*_groups(strings, self._pattern))

    @property
    def gives_instants(self) -> bool:
        """Whether a string in this format names a point in time. It takes a year, and weeks are not counted."""
        by_week = {"%U", "%W", "%V"} & set(self.pieces) and not self._parts & {"day", "day_of_year"}
        return bool(self._parts & {"year", "short_year", "epoch"}) and not by_week and not self.unknown_directives

    def instants(self, strings: pa.Array) -> Instants:
        """As strptime reads them. A zone's name other than UTC is ambiguous, so with no offset it is not valid."""
        parts, matched = _groups(strings, self._pattern)
        valid = self._real_dates(parts, matched)
        if "epoch" in parts:
            return instants_of_counts(part_numbers(parts["epoch"]), "s", valid)
        if "short_year" in parts:
            parts.setdefault("year", (part_numbers(parts["short_year"]) + 31) % 100 + 1969)
        if "month_name" in parts:
            parts["month"] = _month_numbers(parts["month_name"])
        if "hour_of_half" in parts:
            is_afternoon = matches(parts["half"], "(?i)p") if "half" in parts else False
            parts.setdefault("hour", part_numbers(parts["hour_of_half"]) % 12 + 12 * is_afternoon)
        if "split_second" in parts:
            parts |= _groups(parts["split_second"], r"(?P<second>\d+)\.?(?P<fraction>\d*)")[0]
        if "zone" in parts:
            parts |= _groups(parts["zone"], f"[Zz]|{ZONE_PATTERN}")[0]
        elif "zone_name" in parts:
            valid &= matches(parts["zone_name"], "(?i)^(UTC?|GMT|Z)$")
        if "day_of_year" not in parts or "day" in parts:
            return instants_of_parts(parts, valid)
        parts.pop("month", None)
        new_year = instants_of_parts(parts, valid)
        since = (part_numbers(parts["day_of_year"]) - 1) * _MICROSECONDS_IN_A_DAY
        return new_year._replace(microseconds=new_year.microseconds + since)

    @staticmethod
    def _real_dates(parts: dict[str, pa.Array], matched: Mask) -> Mask:
        def integers(part: str) -> Indices:
            return part_numbers(parts[part]) if part in parts else np.zeros(len(matched), np.int64)

        year, day = integers("year" if "year" in parts else "short_year"), integers("day")
        month = _month_numbers(parts["month_name"]) if "month_name" in parts else integers("month")
        leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
        needs_leap = ((month == 2) & (day == 29)) | (integers("day_of_year") == 366)
        fitting: Mask = matched & (day <= _DAYS_IN_MONTH[month]) & (leap | ~needs_leap)
        return fitting


@lru_cache(maxsize=256)
def time_format(text: str) -> TimeFormat:
    return TimeFormat(text)


def _groups(strings: pa.Array, pattern: str) -> tuple[dict[str, pa.Array], Mask]:
    """What each named group of the pattern matched, and which strings it matches."""
    import pyarrow.compute as pc

    found = pc.extract_regex(as_binary(strings), pattern)
    return dict(zip(found.type.names, found.flatten(), strict=True)), to_mask(found.is_valid())


def _month_numbers(names: pa.Array) -> Indices:
    months = np.zeros(len(names), np.int64)
    for number, name in enumerate(_MONTHS.split("|"), 1):
        months[matches(names, f"(?i)^{name[:3]}")] = number
    return months
