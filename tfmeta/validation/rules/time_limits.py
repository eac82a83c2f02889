"""time_constraints: bounds on each time, and the freshness of the newest."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tfmeta.columns import Column, Kind, Mask
from tfmeta.columns.instants import Instants, instants_of_counts, iso_time_text, parse_duration, parse_iso_time
from tfmeta.columns.strings import strings_of
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.schema.constraints import TimeLimits
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.feature_times import feature_instants
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.rules.environments import left_out
from tfmeta.validation.rules.strings import listed_words
from tfmeta.validation.violations import CUSTOM, Cause, violation

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_FIELD = "time_constraints"
_NO_UNIT = "its values are not times, and no time_domain says what they count"
_OTHER_TYPE = "its column is not of the feature's type"


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    limits = feature.time_constraints
    if limits is not None and feature.kind in (Kind.INT, Kind.BYTES):
        yield left_out(feature, context, _FIELD) or TimeBounds(feature.path, feature, limits, time.time_ns())


class TimesSeen(NamedTuple):
    """The newest time that is not too far ahead, and why some values could not be judged, if any could not."""

    newest: int | None = None
    obstacle: str | None = None


@dataclass(frozen=True)
class TimeBounds(FeatureRule):
    """Every value is a time within the bounds, and the newest is recent. Times are nanoseconds since 1970."""

    name = _FIELD
    reads_values = False  # Freshness is also broken where there is no column.
    definition: CompiledFeature
    limits: TimeLimits
    now: int  # See `validation.clock`.

    @lazy
    def _bounds(self) -> dict[str, int]:
        """The time at which each stated bound lies, by the anomaly's `rule`."""
        limits, bounds = self.limits, {}
        for rule, text in (("time_min", limits.min), ("time_max", limits.max)):
            if text is not None:
                bounds[rule] = parse_iso_time(text) or 0
        for rule, text, sign in (("max_ahead", limits.max_ahead, 1), ("max_age", limits.max_age, -1)):
            if text is not None:
                bounds[rule] = self.now + sign * (parse_duration(text) or 0)
        return bounds

    def _cause(self, rule: str) -> Cause:
        limits, domain = self.limits, self.definition.domain
        spelling = "as its time_domain spells them" if isinstance(domain, TimeValues) else "in ISO 8601"
        found, expected = {
            "time_format": ("values that are no time", f"times {spelling}"),
            "time_min": (f"times before {limits.min}", f"times from {limits.min} on"),
            "time_max": (f"times after {limits.max}", f"times up to {limits.max}"),
            "max_ahead": ("times in the future", f"times at most {limits.max_ahead} after now"),
        }[rule]
        field = "time_domain" if rule == "time_format" else f"{_FIELD}.{rule.removeprefix('time_')}"
        hint = f"correct the values, or set {field} in the schema"
        return Cause(self.feature, CUSTOM, found, expected, hint, rule=rule)

    def _examined(self, instants: Instants) -> tuple[dict[str, Mask], int | None]:
        """The slots that break each demand, of which the caller must drop the nulls, and the newest time."""
        bounds, marks = self._bounds, {"time_format": ~instants.valid}
        for rule, bound in bounds.items():
            if rule != "max_age":
                marks[rule] = instants.before(bound) if rule == "time_min" else instants.after(bound)
        if "max_age" not in bounds:
            return marks, None
        return marks, instants.newest(instants.valid & ~marks["max_ahead"] if "max_ahead" in marks else instants.valid)

    def empty(self) -> TimesSeen:
        return TimesSeen()

    def scan(self, batch: RuleBatch) -> Scanned:
        if not batch.column(self.feature).value_count:
            return None, ()
        if (column := batch.typed(self.feature)) is None:
            return TimesSeen(obstacle=_OTHER_TYPE), ()
        if (instants := feature_instants(self.definition, column)) is None:
            return TimesSeen(obstacle=_NO_UNIT), ()
        marks, newest = self._examined(instants)
        found = [
            each
            for rule, marked in marks.items()
            if marked.any()
            for each in violation(self._cause(rule), column, column.among_valid(marked))
        ]
        return None if newest is None else TimesSeen(newest), found

    def merge(self, earlier: TimesSeen, later: TimesSeen, rows_before: int) -> TimesSeen:
        newest = max((seen.newest for seen in (earlier, later) if seen.newest is not None), default=None)
        return TimesSeen(newest, earlier.obstacle or later.obstacle)

    def unchecked(self, state: TimesSeen) -> list[Unchecked]:
        return [] if state.obstacle is None else [Unchecked(self.feature, _FIELD, state.obstacle)]

    def judge(self, state: TimesSeen, totals: Totals) -> Iterator[Finding]:
        if unchecked := self.unchecked(state):
            yield from unchecked
        elif self._is_stale(state.newest):
            yield self._staleness(state.newest)

    def _is_stale(self, newest: int | None) -> bool:
        return "max_age" in self._bounds and (newest is None or newest < self._bounds["max_age"])

    def _staleness(self, newest: int | None) -> Anomaly:
        if newest is None:
            message = "it has no time to show that the data is fresh"
        else:
            message = f"its newest time, {iso_time_text(newest)}, is {_span_text(self.now - newest)} old"
        expected = f"a time within {self.limits.max_age} before now, which is {iso_time_text(self.now)}"
        hint = "check the step that delivers the data; to judge older data as of its own day, pass --now"
        return Anomaly(self.feature, CUSTOM, message, expected=expected, hint=hint, rule="max_age")

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        stored = dataset.features.get(self.feature)
        if stored is None or not stored.value_count:
            yield from [self._staleness(None)] if self._is_stale(None) else ()
        elif stored.kind is not self.definition.kind or stored.other_types:
            yield Unchecked(self.feature, _FIELD, _OTHER_TYPE)
        else:
            yield from self.judge_stored(stored, dataset)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        """By the values that the statistics know: the two extremes of counts, or else the listed ones."""
        domain = self.definition.domain
        unit = stored.unit or (domain.unit if isinstance(domain, TimeValues) else None)
        known, complete = listed_words(stored)
        has_extremes = stored.range is not None and stored.range_is_exact and unit is not None
        instants: Instants | None
        if stored.range is not None and unit is not None and has_extremes:
            extremes = [min(int(end), 2**63 - 1) for end in stored.range]
            instants, complete = instants_of_counts(np.array(extremes), unit), False
            known = [_time_text(instants, slot) for slot in range(2)]
        elif stored.kind is Kind.BYTES or isinstance(domain, TimeValues):
            instants = feature_instants(self.definition, Column(strings_of(known)))
        else:
            instants = None
        if instants is None:
            yield Unchecked(self.feature, _FIELD, _NO_UNIT)
            return
        marks, newest = self._examined(instants)
        for rule, marked in marks.items():
            if marked.any():
                yield self._cause(rule).in_statistics(f"one is {known[marked.argmax()]!r}")
            elif rule == "time_format" and stored.invalid_utf8_count:
                yield self._cause(rule).in_statistics("one is not UTF-8")
            elif not (complete or has_extremes):
                yield Unchecked(self.feature, _FIELD, "the statistics do not list every value")
        if self._is_stale(newest):
            ahead = marks.get("max_ahead")
            if complete or (has_extremes and (ahead is None or ahead[0] == ahead[1])):
                yield self._staleness(newest)
            else:
                yield Unchecked(self.feature, _FIELD, "the statistics do not show the newest time that counts")


def _time_text(instants: Instants, slot: int) -> str:
    rest = 0 if instants.nanoseconds is None else int(instants.nanoseconds[slot])
    return iso_time_text(int(instants.microseconds[slot]) * 1000 + rest)


def _span_text(nanoseconds: int) -> str:
    """For example "3d 4h" or "12m 5s": the two largest units, rounded down."""
    seconds = nanoseconds // 10**9
    counts = {"d": seconds // 86_400, "h": seconds // 3600 % 24, "m": seconds // 60 % 60, "s": seconds % 60}
    return " ".join([f"{count:,}{unit}" for unit, count in counts.items() if count][:2]) or "under 1s"
