"""How tables and charts write a feature's numbers: as they are, or as the dates and times that they count."""

import math
from dataclasses import dataclass

from tfmeta.columns import Kind, LogicalType
from tfmeta.columns.spelling import time_text
from tfmeta.columns.times import ticks_in
from tfmeta.report.display import number_text, told_apart
from tfmeta.statistics.logical import logical_type_of
from tfmeta.statistics.stored import StoredFeature

_LONG_AXIS_DAYS = 14
_LENGTHS = {"days": 86_400, "h": 3600, "min": 60}


@dataclass(frozen=True, slots=True)
class Scale:
    """Plain numbers, to read at a glance."""

    def text(self, number: float) -> str:
        return number_text(number)

    def told_apart(self, first: float, second: float) -> tuple[str, str]:
        return told_apart(first, second)

    def axis_ends(self, low: float, high: float) -> tuple[str, str]:
        return self.told_apart(low, high)

    def range_text(self, low: float, high: float) -> str:
        return " to ".join(dict.fromkeys(self.told_apart(low, high)))

    def length_text(self, length: float) -> str:
        """A distance between two numbers, such as their standard deviation."""
        return number_text(length)

    def label_text(self, label: str) -> str:
        """A value that statistics list by its digits."""
        return label


@dataclass(frozen=True, slots=True)
class TimeScale(Scale):
    """Counts of a `unit` since 1970. Timestamps are cut to the second, unless that hides a difference."""

    logical: LogicalType
    unit: str

    def text(self, number: float) -> str:
        if self.logical is LogicalType.DATE or not _is_count(number):
            return self._exact(number)
        return time_text(math.floor(number) // ticks_in("s", self.unit), "s", self.logical)

    def told_apart(self, first: float, second: float) -> tuple[str, str]:
        texts = self.text(first), self.text(second)
        return (self._exact(first), self._exact(second)) if texts[0] == texts[1] and first != second else texts

    def axis_ends(self, low: float, high: float) -> tuple[str, str]:
        """Just the days, if they are weeks apart: two timestamps do not fit side by side."""
        is_long = high - low > _LONG_AXIS_DAYS * ticks_in("day", self.unit)
        return (TimeScale(LogicalType.DATE, self.unit) if is_long else self).told_apart(low, high)

    def length_text(self, length: float) -> str:
        seconds = length * ticks_in(self.unit, "ns") / 10**9
        lengths = {"days": _LENGTHS["days"]} if self.logical is LogicalType.DATE else {**_LENGTHS, "s": 1}
        name = next((name for name, size in lengths.items() if seconds >= size), [*lengths][-1])
        return f"{number_text(seconds / lengths[name])} {name}"

    def label_text(self, label: str) -> str:
        return self._exact(int(label)) if label.removeprefix("-").isdecimal() and len(label) <= 20 else label

    def _exact(self, number: float) -> str:
        return time_text(math.floor(number), self.unit, self.logical) if _is_count(number) else number_text(number)


def _is_count(number: float) -> bool:
    return abs(number) < 2**63


NUMBERS = Scale()


def scale_of(feature: StoredFeature) -> Scale:
    return scale_for(logical_type_of(feature), feature.unit)


def scale_for(logical: LogicalType | None, unit: str | None) -> Scale:
    if logical is None or logical.unit is None or unit is None:
        return NUMBERS
    return TimeScale(LogicalType.DATE if unit == "day" else logical, unit)


def type_name(feature: StoredFeature) -> str:
    """For example "int" or, for a time, "date"."""
    scale = scale_of(feature)
    shown: Kind | LogicalType = scale.logical if isinstance(scale, TimeScale) else feature.kind
    return shown.name.lower().replace("_", " ")
