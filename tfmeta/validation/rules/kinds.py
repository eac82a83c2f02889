"""Whether a column has its feature's type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmeta.columns import Column, Kind
from tfmeta.findings import Finding
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.violations import WRONG_TYPE, Cause, Violation, violation

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if feature.kind is not None:
        yield OfKind(feature.path, feature.kind)


@dataclass(frozen=True)
class OfKind(FeatureRule):
    """The column's values are of the feature's type. Arrow's null type fits any."""

    name = "type"
    reads_values = False
    kind: Kind

    def violations(self, column: Column) -> Iterable[Violation]:
        if column.kind is self.kind or column.kind is Kind.NULL:
            return ()
        found = "a union or interval" if column.kind is Kind.UNSUPPORTED else column.kind.name
        return violation(self._cause(found), column, column.present_mask(), 0)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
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
