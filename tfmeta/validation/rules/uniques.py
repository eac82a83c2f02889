"""How many distinct values a feature has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Kind, to_arrow
from tfmeta.columns.strings import as_binary
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.violations import WRONG_TYPE
from tfmeta.wording import between, counted

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_ALWAYS_COUNTED = 10_000  # Up to here the message can give the count, however low the bounds are.


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if (bounds := feature.unique_constraints) is not None:
        yield Uniques(feature.path, bounds.min, bounds.max, feature.is_categorical)


@dataclass(frozen=True, slots=True)
class ValueSet:
    """The values seen, as text in `parts` that may overlap. `parts` is None once there are more than `cap`."""

    cap: int
    parts: tuple[pa.Array, ...] | None

    @classmethod
    def of(cls, column: Column, cap: int) -> ValueSet:
        if column.kind is not Kind.BYTES:
            numbers = np.unique(column.valid_numbers)
            # Adding 0 turns booleans into integers, and -0.0 into 0.0.
            words = to_arrow((numbers.astype(np.float64) if column.kind is Kind.FLOAT else numbers) + 0)
            words = words.cast(pa.large_string())
        elif column.codes is None:
            words = column.words.drop_null()
        else:
            words = column.words.take(column.values.indices.drop_null().unique())
        return cls(cap, (as_binary(words).cast(pa.large_binary()),))._compacted()

    def merge(self, other: ValueSet) -> ValueSet:
        if self.parts is None or other.parts is None:
            return ValueSet(self.cap, None)
        if not (self.parts and other.parts):
            return self if self.parts else other
        merged = ValueSet(self.cap, self.parts + other.parts)
        # Hashing everything again only when it has doubled keeps the total work linear.
        return merged._compacted() if sum(map(len, self.parts + other.parts)) >= 2 * len(self.parts[0]) else merged

    def count(self) -> int | None:
        """None if there are more than `cap`."""
        parts = self._compacted().parts
        return None if parts is None else sum(map(len, parts))

    def _compacted(self) -> ValueSet:
        if not self.parts:
            return self
        words = pa.chunked_array(self.parts).unique()
        return ValueSet(self.cap, (words,) if len(words) <= self.cap else None)


@dataclass(frozen=True)
class Uniques(FeatureRule):
    """The feature is categorical, and has from `least` to `most` distinct values."""

    name = "unique_constraints"
    marks_rows = False
    least: int | None
    most: int | None
    categorical: bool

    @property
    def cap(self) -> int:
        """How many distinct values must be told apart to reach a verdict."""
        return max(self.least or 0, self.most or 0, _ALWAYS_COUNTED)

    def empty(self) -> ValueSet:
        return ValueSet(self.cap, ())

    def scan(self, batch: RuleBatch) -> Scanned:
        column = batch.typed(self.feature) if self.categorical else None
        return (ValueSet.of(column, self.cap) if column is not None and column.value_count else None), ()

    def merge(self, earlier: ValueSet, later: ValueSet, rows_before: int) -> ValueSet:
        return earlier.merge(later)

    def judge(self, state: ValueSet, totals: Totals) -> Iterable[Finding]:
        counts = totals.counts(self.feature)
        is_mistyped = not counts.values and (self.feature, WRONG_TYPE, None) in totals.violations
        if is_mistyped or not counts.present:
            return ()
        count = state.count()
        if count is None:
            return self._verdict(self.cap + 1, f"more than {counted(self.cap, 'distinct value')}")
        return self._verdict(count, counted(count, "distinct value"))

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        if self.categorical and (stored.unique is None or stored.unique_is_estimate):
            lack = "did not count distinct values" if stored.unique is None else "hold only an estimate of the count"
            yield Unchecked(self.feature, self.name, f"the statistics {lack}")
        else:
            yield from self._verdict(stored.unique or 0, counted(stored.unique or 0, "distinct value"))

    def _verdict(self, count: int, found: str) -> Iterator[Anomaly]:
        if not self.categorical:
            message = "the feature has unique_constraints, but is not categorical"
            hint = "set is_categorical in its domain, or remove unique_constraints"
            yield Anomaly(self.feature, "FEATURE_TYPE_NO_UNIQUE", message, hint=hint)
            return
        expected = f"a number of distinct values {between(self.least, self.most)}"
        hint = "check the data, or change unique_constraints in the schema"
        if self.least is not None and count < self.least:
            yield Anomaly(self.feature, "FEATURE_TYPE_LOW_UNIQUE", f"it has {found}", expected=expected, hint=hint)
        if self.most is not None and count > self.most:
            yield Anomaly(self.feature, "FEATURE_TYPE_HIGH_UNIQUE", f"it has {found}", expected=expected, hint=hint)
