"""strptime formats as whole-array tests. Arrow's own strptime lacks %f and takes 30 February for 2 March."""

import re

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_mask
from tfmeta.columns.strings import as_binary, matches, parse_integers

_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_WEEKDAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_DAYS_IN_MONTH = np.array([31, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])  # Month 0 is one that is not given.
_SECONDS = r"(?:[0-5]?\d|60)"
_OFFSET = r"(?:[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M", "%r": "%I:%M:%S %p"}


def _names(names: str) -> str:
    return "(?i:" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in names.split("|")) + ")"


# Each directive's pattern, and the part of a date that it gives.
_DIRECTIVES = {
    "%Y": (r"[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9]", "year"),
    "%y": (r"\d\d", "year"),
    "%m": (r"1[0-2]|0?[1-9]", "month"),
    **dict.fromkeys(("%b", "%B", "%h"), (_names(_MONTHS), "month_name")),
    **dict.fromkeys(("%d", "%e"), (r"3[01]|[12]\d|[0 ]?[1-9]", "day")),
    "%j": (r"36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]", "day_of_year"),
    **dict.fromkeys(("%a", "%A"), (_names(_WEEKDAYS), None)),
    **dict.fromkeys(("%H", "%k"), (r"2[0-3]|[01 ]?\d", None)),
    **dict.fromkeys(("%I", "%l"), (r"1[0-2]|[0 ]?[1-9]", None)),
    "%M": (r"[0-5]?\d", None),
    "%S": (_SECONDS, None),
    "%E*S": (_SECONDS + r"(?:\.\d+)?", None),
    **{f"%E{digits}S": (_SECONDS + rf"\.\d{{{digits}}}", None) for digits in range(1, 10)},
    "%f": (r"\d{1,9}", None),
    "%p": (r"(?i:[ap]m)", None),
    **dict.fromkeys(("%z", "%Ez", "%:z"), (_OFFSET, None)),
    "%Z": (r"[A-Za-z]{1,5}", None),
    "%s": (r"-?\d{1,18}", None),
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
        import pyarrow.compute as pc

        if not self._parts & {"day", "day_of_year"}:
            return matches(strings, self._pattern)
        found = pc.extract_regex(as_binary(strings), self._pattern)
        parts = dict(zip(found.type.names, found.flatten(), strict=True))

        def integers(part: str) -> Indices:
            return parse_integers(parts[part])[0] if part in parts else np.zeros(len(strings), np.int64)

        year, month, day = integers("year"), integers("month"), integers("day")
        for number, name in enumerate(_MONTHS.split("|") if "month_name" in parts else (), 1):
            month[matches(parts["month_name"], f"(?i)^{name[:3]}")] = number
        leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
        needs_leap = ((month == 2) & (day == 29)) | (integers("day_of_year") == 366)
        fitting: Mask = to_mask(found.is_valid()) & (day <= _DAYS_IN_MONTH[month]) & (leap | ~needs_leap)
        return fitting
