"""Times that shards store in different units, which a rule on their integers cannot compare."""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.columns import ColumnType, Kind
from tfmeta.columns.times import LARGEST_BOUND_IN_MICROSECONDS, UNIT_NAMES, ticks_in
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath
from tfmeta.schema.domains import BoolValues, IntValues, TimeValues
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.violations import WRONG_TYPE
from tfmeta.wording import listed

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

# By unit, where the first batch with values in that unit starts: its file, or else its first row.
Places = dict[str, str]


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if feature.kind is Kind.INT and feature.logical_type is None and _reads_integers(feature):
        bounds = (feature.domain.min, feature.domain.max) if isinstance(feature.domain, IntValues) else ()
        yield OneUnit(
            feature.path, any(LARGEST_BOUND_IN_MICROSECONDS < abs(bound or 0) < 2**63 - 1 for bound in bounds)
        )


def _reads_integers(feature: CompiledFeature) -> bool:
    """Whether the unit could change a verdict. Times under a domain that names a unit come already converted."""
    domain = feature.domain
    if isinstance(domain, TimeValues):
        return domain.is_time_of_day or domain.string_format is not None
    is_bounded = isinstance(domain, IntValues) and (domain.min, domain.max) != (None, None)
    return is_bounded or isinstance(domain, BoolValues) or feature.unique_constraints is not None


@dataclass(frozen=True)
class OneUnit(FeatureRule):
    """All shards count the feature's times in one unit. No row is to blame, since neither unit is the wrong one."""

    name = "unit"
    marks_rows = False

    has_bound_in_nanoseconds: bool

    def empty(self) -> Places:
        return {}

    def scan(self, batch: RuleBatch) -> Scanned:
        column = batch.column(self.feature)
        return self.scan_cleared(column.type, batch.source) if column.value_count else None, ()

    def scan_cleared(self, stored: ColumnType, batch: Batch) -> Places | None:
        if stored.unit is None:
            return None
        if file := batch.first_file_with(self.feature):
            return {stored.unit: file}
        (start,) = batch.examples(np.zeros(1, np.int64), [None])
        return {stored.unit: f"the batch from {start.place}"}

    def merge(self, earlier: Places, later: Places, rows_before: int) -> Places:
        for unit, place in later.items():
            earlier.setdefault(unit, place)
        return earlier

    def judge(self, state: Places, totals: Totals) -> Iterator[Anomaly]:
        if len(state) > 1:
            yield self._clash([f"{UNIT_NAMES[unit]} in {place}" for unit, place in state.items()])

    def judge_so_far(self, state: Places, totals: Totals) -> Iterator[Anomaly]:
        return self.judge(state, totals)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if stored.unit is not None and stored.other_units:
            yield self._clash([UNIT_NAMES.get(unit, unit) for unit in (stored.unit, *stored.other_units)])
        elif self.has_bound_in_nanoseconds and stored.unit == "us" and _is_beyond_nanoseconds(stored):
            # That is how INT96 is measured without a schema, and there the year 9999 would pass the bound.
            message = "a bound is in nanoseconds, but the statistics hold times that only microseconds can count"
            yield Anomaly(self.feature, WRONG_TYPE, message, hint="validate the data to find the rows")

    def narrow(self, screen: Screen) -> bool:
        return True

    def _clash(self, units: list[str]) -> Anomaly:
        return Anomaly(
            self.feature,
            WRONG_TYPE,
            f"the times count in {listed(units)}, so their integers cannot be held to one rule",
            expected="one unit in all of the data",
            hint="store the column in one unit, or give the feature a time_domain whose integer_format names one",
        )


def _is_beyond_nanoseconds(in_microseconds: StoredFeature) -> bool:
    return any(abs(end) * 1000 >= 2**63 for end in in_microseconds.range or ())


def unsettled_fractions(
    stored: StoredDataset, declared: StoredDataset, logical: Container[FeaturePath]
) -> Iterator[Unchecked]:
    """For each feature whose statistics had to be converted to a coarser unit, which its times may not fit.

    Features with a `logical` type are spared, since theirs are rounded down.
    """
    for path, feature in stored.features.items():
        own, unit = feature.unit, declared.features[path].unit
        if own is not None and unit is not None and not ticks_in(own, unit) and path not in logical:
            reason = f"the statistics count in {UNIT_NAMES[own]}, so times may hold fractions of {UNIT_NAMES[unit]}"
            yield Unchecked(path, "time_domain", reason)
