"""Whether a feature is there, and of its type."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tfmeta.columns import Column, Kind
from tfmeta.findings import Anomaly, Finding
from tfmeta.validation.constraint import Cause, Constraint, Violation, violation
from tfmeta.wording import counted, percent

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature
    from tfmeta.validation.evidence import FeatureEvidence, Tally

LOW_FRACTION = "FEATURE_TYPE_LOW_FRACTION_PRESENT"
NOT_PRESENT = "FEATURE_TYPE_NOT_PRESENT"
MISSING_COLUMN = "SCHEMA_MISSING_COLUMN"
NEW_COLUMN = "SCHEMA_NEW_COLUMN"
WRONG_TYPE = "UNEXPECTED_DATA_TYPE"
MISSING = "missing"  # The label of rows that lack a feature which tolerates some.


@dataclass(frozen=True)
class Presence(Constraint):
    """At least `min_fraction` of the rows have the feature, and at least `min_count` of them."""

    min_fraction: float
    min_count: int

    @cached_property
    def cause(self) -> Cause:
        holder = "row" if len(self.feature) == 1 else f"{self.feature[-2]!r} struct"
        demands = [f"in at least {counted(self.min_count, holder)}"] * (self.min_count > 1 or not self.min_fraction)
        if self.min_fraction:
            share = (
                f"every {holder}" if self.min_fraction == 1 else f"at least {percent(self.min_fraction)} of {holder}s"
            )
            demands.insert(0, f"in {share}")
        hint = "fill in the missing values, or lower presence.min_fraction in the schema"
        return Cause(self.feature, LOW_FRACTION, "a value", "a value " + " and ".join(demands), hint, verb="lack")

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, column.missing, 0, None if self.min_fraction == 1 else MISSING)

    def judge(self, evidence: FeatureEvidence) -> Iterator[Finding]:
        if MISSING in evidence.tallies and (share := evidence.present / evidence.expected) < self.min_fraction:
            yield evidence.tallies[MISSING].anomaly(f", so {percent(share)} have one")
        if evidence.present < self.min_count:
            yield self._too_few(evidence.present)

    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if (share := dataset.share_present(stored)) < self.min_fraction:
            yield self.cause.in_statistics(f"{percent(share)} have one")
        if (present := stored.present + stored.unreadable_rows) < self.min_count:
            yield self._too_few(round(present))

    def narrow(self, screen: Screen) -> bool:
        screen.allows_nulls = False
        return True

    def never_present(self, blamed: Anomaly | None) -> Anomaly:
        """The anomaly of a column that is null throughout."""
        message, hint = "the column is there, but empty in every row", "check the step that should fill it"
        anomaly = blamed or Anomaly(self.feature, NOT_PRESENT, message)
        return replace(anomaly, type=NOT_PRESENT, message=message, expected=self.cause.expected, hint=hint)

    def no_column(self, likely_match: str | None) -> Anomaly:
        hint = "add the column, or make the feature optional, or leave it out of this environment"
        if likely_match is not None:
            hint = f"the column {likely_match!r} is the likely match; rename it, or the feature"
        return Anomaly(
            self.feature, MISSING_COLUMN, "the data has no such column", expected=self.cause.expected, hint=hint
        )

    def _too_few(self, present: int) -> Anomaly:
        message = f"the feature is present {counted(present, 'time')}, fewer than the minimum of {self.min_count:,}"
        hint = "bring more data, or lower presence.min_count in the schema"
        return Anomaly(
            self.feature, "FEATURE_TYPE_LOW_NUMBER_PRESENT", message, expected=self.cause.expected, hint=hint
        )


@dataclass(frozen=True)
class OfKind(Constraint):
    """The column's values are of the feature's type. Arrow's null type fits any."""

    kind: Kind

    def violations(self, column: Column) -> Iterable[Violation]:
        if column.kind is self.kind or column.kind is Kind.NULL:
            return ()
        found = "a union or interval" if column.kind is Kind.UNSUPPORTED else column.kind.name
        return violation(self._cause(found), column, column.present_mask(), 0)

    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        for found in (stored.kind.name, *stored.other_types):
            if found not in (self.kind.name, Kind.NULL.name):
                yield self._cause(found).in_statistics()

    def narrow(self, screen: Screen) -> bool:
        screen.kind = self.kind.value
        return self.kind is not Kind.STRUCT

    def _cause(self, found: str) -> Cause:
        hint = "cast the column, or change the feature's type in the schema"
        if (found, self.kind) == ("FLOAT", Kind.INT):
            hint += " (pandas turns integers with gaps into floats, unless their dtype is 'Int64')"
        return Cause(self.feature, WRONG_TYPE, f"values of type {found}", f"type {self.kind.name}", hint)


@dataclass(frozen=True)
class OutOfEnvironment(Constraint):
    """The feature has no values, because it does not belong to the environment. No row is to blame."""

    environment: str

    @cached_property
    def cause(self) -> Cause:
        hint = "drop the column, or add the environment to the feature's in_environment"
        return Cause(self.feature, NEW_COLUMN, "values", f"no values in environment {self.environment!r}", hint)

    def violations(self, column: Column) -> Iterable[Violation]:
        return violation(self.cause, column, column.present_mask(), 0, NEW_COLUMN)

    def judge(self, evidence: FeatureEvidence) -> Iterator[Finding]:
        return out_of_environment(evidence.tallies)

    def judge_statistics(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        yield self.cause.in_statistics("the feature is not in this environment")


def out_of_environment(tallies: Mapping[Hashable, Tally]) -> Iterator[Anomaly]:
    """One value is enough, so this needs no more than a feature's tallies so far."""
    if tally := tallies.get(NEW_COLUMN):
        yield replace(tally.anomaly(", but the feature is not in this environment"), count=None)
