"""Time and time-of-day domains."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

from tfmeta.columns import Column, Kind, to_arrow
from tfmeta.columns.strings import parse_integers, strings_of
from tfmeta.columns.times import END_DAY, FIRST_DAY
from tfmeta.findings import Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledFeature
from tfmeta.schema.time_formats import TimeFormat
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.rules.numbers import IntRange
from tfmeta.validation.rules.strings import FOREIGN, listed_words
from tfmeta.validation.violations import Cause, Violation, violation

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_UNITS_IN_A_DAY = {
    "UNIX_DAYS": ("days", 1),
    "UNIX_SECONDS": ("seconds", 86_400),
    "UNIX_MILLISECONDS": ("milliseconds", 86_400 * 10**3),
    "UNIX_MICROSECONDS": ("microseconds", 86_400 * 10**6),
    "UNIX_NANOSECONDS": ("nanoseconds", 86_400 * 10**9),
}
# The bit fields of PACKED_64_NANOS: where each starts, how wide it is, and its greatest value.
_HOURS, _MINUTES, _SECONDS, _NANOSECONDS = (42, 5, 23), (36, 6, 59), (30, 6, 59), (0, 30, 999_999_999)
_PACKED = "a time of day packed as hours, minutes, seconds and nanoseconds"


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    path, domain = feature.path, feature.domain
    if not isinstance(domain, TimeValues):
        return
    field = "time_of_day_domain" if domain.is_time_of_day else "time_domain"
    if domain.string_format is not None:
        time_format = TimeFormat(domain.string_format)
        if unknown := time_format.unknown_directives:
            yield Unchecked(path, field, f"its format has the directive {unknown[0]}, which tfmeta does not know")
        else:
            yield InTimeFormat(path, time_format, field)
    elif domain.integer_format and not domain.is_time_of_day:
        unit, in_a_day = _UNITS_IN_A_DAY[domain.integer_format]
        least, most = max(FIRST_DAY * in_a_day, -(2**63)), min(END_DAY * in_a_day - 1, 2**63 - 1)
        yield IntRange(path, least, most, field, f"{unit} since 1970, within the years 1 to 9999")
    elif domain.integer_format:
        most = sum(greatest << start for start, _, greatest in (_HOURS, _MINUTES, _SECONDS, _NANOSECONDS))
        yield IntRange(path, 0, most, field, _PACKED)
        yield PackedFields(path)


@dataclass(frozen=True)
class InTimeFormat(FeatureRule):
    """Every value, or the decimal text of every integer, is a real time in the format."""

    format: TimeFormat
    field: str

    @property
    def name(self) -> str:
        return self.field

    @lazy
    def cause(self) -> Cause:
        expected, hint = f"the format {self.format.text!r}", f"correct the values, or the {self.field}'s string_format"
        return Cause(self.feature, FOREIGN, "values that are no valid time in the format", expected, hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        if column.kind is Kind.BYTES:
            return violation(self.cause, column, column.values_where(lambda strings: ~self.format.fits(strings)))
        digits = to_arrow(column.numbers).cast(pa.large_string())
        return violation(self.cause, column, column.among_valid(~self.format.fits(digits)))

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        words, complete = listed_words(stored)
        if words and not (fitting := self.format.fits(strings_of(words))).all():
            yield self.cause.in_statistics(f"one is {words[fitting.argmin()]!r}")
        elif stored.invalid_utf8_count:
            yield self.cause.in_statistics("one is not UTF-8")
        elif not complete:
            yield self.cause.unsettled(self.field, "do not list every value")


@dataclass(frozen=True)
class PackedFields(FeatureRule):
    """No bit field of a packed time of day overflows its unit."""

    name = "time_of_day_domain"

    @lazy
    def cause(self) -> Cause:
        found = "minutes, seconds or nanoseconds out of range"
        return Cause(self.feature, "INT_TYPE_BIG_INT", found, _PACKED, "correct the values")

    def violations(self, column: Column) -> Iterator[Violation]:
        if column.kind is Kind.BYTES:
            packed = column.per_value(parse_integers(column.words)[0])
        else:
            packed = column.numbers.astype("int64")
        for start, width, greatest in (_MINUTES, _SECONDS, _NANOSECONDS):
            overflowing = (packed >= 0) & ((packed >> start) & (2**width - 1) > greatest)
            yield from violation(self.cause, column, column.among_valid(overflowing))

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        yield self.cause.unsettled(self.name, "do not list every value")
