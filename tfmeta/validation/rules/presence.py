"""Whether a feature is there when it should be, and only then."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tfmeta.columns import Column
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext, Totals
from tfmeta.validation.violations import (
    LOW_FRACTION,
    MISSING_COLUMN,
    NEW_COLUMN,
    Cause,
    Tallies,
    Tally,
    Violation,
    violation,
)
from tfmeta.wording import counted, percent

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

NOT_PRESENT = "FEATURE_TYPE_NOT_PRESENT"
_MISSING = "missing"  # The label of rows that lack a feature which tolerates some.


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule | Unchecked]:
    if context.environment is not None and not feature.belongs_to(context.environment):
        yield OutOfEnvironment(feature.path, context.environment)
    elif feature.min_fraction > 0 or feature.min_count > 0:
        yield Presence(feature.path, feature.min_fraction, feature.min_count)
    if feature.required_in_group:
        reason = "the schema does not say which features make up the group; use presence instead"
        yield Unchecked(feature.path, "group_presence", reason)


@dataclass(frozen=True)
class Presence(FeatureRule):
    """At least `min_fraction` of the rows have the feature, and at least `min_count` of them."""

    name = "presence"
    reads_values = False
    blames_nulls = True
    min_fraction: float
    min_count: int

    @lazy
    def cause(self) -> Cause:
        holder = "row" if len(self.feature) == 1 else f"{self.feature[-2]!r} struct"
        demands = [f"in at least {counted(self.min_count, holder)}"] * (self.min_count > 1 or not self.min_fraction)
        if self.min_fraction:
            share = (
                f"every {holder}" if self.min_fraction == 1 else f"at least {percent(self.min_fraction)} of {holder}s"
            )
            demands.insert(0, f"in {share}")
        hint = "fill in the missing values, or lower presence.min_fraction in the schema"
        expected = "a value " + " and ".join(demands)
        return Cause(self.feature, LOW_FRACTION, "a value", expected, hint, verb="lack", is_null=True)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, column.missing, 0, None if self.min_fraction == 1 else _MISSING)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        batches, present, _ = totals.feature_counts[totals.feature_indexes[self.feature]]  # `counts` is slower.
        if present:
            if _MISSING in state and (share := present / totals.expected(self.feature)) < self.min_fraction:
                yield state[_MISSING].anomaly(f", so {percent(share)} have one")
            if present < self.min_count:
                yield self._too_few(present)
        elif totals.expected(self.feature):
            lacking = totals.violations.get(self.cause.anomaly_key) or state.get(_MISSING)
            yield self._never_present(lacking) if batches else self._no_column("the data has no such column")

    def judge_so_far(self, state: Tallies, totals: Totals) -> Iterator[Anomaly]:
        lacking = totals.violations.get(self.cause.anomaly_key)
        if lacking is None or lacking.causes != {self.cause}:  # Rows that a tensor needs are blamed in any case.
            return
        batches, present, _ = totals.counts(self.feature)
        # Later rows settle which of these it is, so it is an error for certain only if each of them is.
        outcomes = [LOW_FRACTION, NOT_PRESENT] if batches else [LOW_FRACTION, NOT_PRESENT, MISSING_COLUMN]
        if not present and not any(totals.leniency.covers(self.feature, outcome) for outcome in outcomes):
            yield lacking.anomaly() if batches else self._no_column("the rows that were read have no such column")

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        stored = dataset.features.get(self.feature)
        malformed = dataset.malformed_rows if len(self.feature) == 1 else 0
        if stored is not None and stored.present:
            yield from self.judge_stored(stored, dataset)
        elif dataset.expected_count(self.feature) > malformed:
            if stored is None:
                yield self._no_column("the data has no such column")
            elif not stored.unreadable_rows:
                yield self._never_present(None)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if (share := dataset.share_present(stored)) < self.min_fraction:
            yield self.cause.in_statistics(f"{percent(share)} have one")
        if (present := stored.present + stored.unreadable_rows) < self.min_count:
            yield self._too_few(round(present))

    def narrow(self, screen: Screen) -> bool:
        screen.allows_nulls &= not self.min_fraction
        screen.needs_a_value = True  # With no share to meet, the rows that lack it matter only if all do.
        return True

    def _never_present(self, lacking: Tally | None) -> Anomaly:
        """The anomaly of a column that is null throughout."""
        message, hint = "the column is there, but empty in every row", "check the step that should fill it"
        anomaly = Anomaly(self.feature, NOT_PRESENT, message) if lacking is None else lacking.anomaly()
        return replace(anomaly, type=NOT_PRESENT, message=message, expected=self.cause.expected, hint=hint)

    def _no_column(self, message: str) -> Anomaly:
        hint = "add the column, or make the feature optional, or leave it out of this environment"
        return Anomaly(self.feature, MISSING_COLUMN, message, expected=self.cause.expected, hint=hint)

    def _too_few(self, present: int) -> Anomaly:
        message = f"the feature is present {counted(present, 'time')}, fewer than the minimum of {self.min_count:,}"
        hint = "bring more data, or lower presence.min_count in the schema"
        return Anomaly(
            self.feature, "FEATURE_TYPE_LOW_NUMBER_PRESENT", message, expected=self.cause.expected, hint=hint
        )


@dataclass(frozen=True)
class OutOfEnvironment(FeatureRule):
    """The feature has no values, because it does not belong to the environment. No row is to blame."""

    name = "in_environment"
    reads_values = False
    marks_rows = False
    environment: str

    @lazy
    def cause(self) -> Cause:
        hint = "drop the column, or add the environment to the feature's in_environment"
        return Cause(self.feature, NEW_COLUMN, "values", f"no values in environment {self.environment!r}", hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, column.present_mask(), 0, NEW_COLUMN)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Anomaly]:
        if tally := state.get(NEW_COLUMN):
            yield replace(tally.anomaly(", but the feature is not in this environment"), count=None)

    def judge_so_far(self, state: Tallies, totals: Totals) -> Iterator[Anomaly]:
        return self.judge(state, totals)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        yield self.cause.in_statistics("the feature is not in this environment")
