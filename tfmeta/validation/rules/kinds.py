"""Whether a column has its feature's type, or logical type."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfmeta.columns import Column, Kind, LogicalType
from tfmeta.findings import Finding, Unchecked
from tfmeta.schema.model import CompiledFeature
from tfmeta.statistics.logical import is_settled, misfits
from tfmeta.validation.rule import FeatureRule, RuleContext
from tfmeta.validation.violations import WRONG_TYPE, Cause, Violation, violation

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

_FITTING = {
    LogicalType.TIMESTAMP: "timestamps with a zone",
    LogicalType.LOCAL_TIMESTAMP: "timestamps without a zone",
    LogicalType.DATE: "dates",
    LogicalType.DECIMAL: "decimals or integers",
    LogicalType.BOOLEAN: "booleans",
    LogicalType.STRING: "strings",
}


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if feature.logical_type is not None:
        yield OfLogicalType(feature.path, feature.logical_type)
    elif feature.kind is not None:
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
        return True

    def _cause(self, found: str) -> Cause:
        hint = "cast the column, or change the feature's type in the schema"
        if (found, self.kind) == ("FLOAT", Kind.INT):
            hint += " (pandas turns integers with gaps into floats, unless their dtype is 'Int64')"
        return Cause(self.feature, WRONG_TYPE, f"values of type {found}", f"type {self.kind.name}", hint)


@dataclass(frozen=True)
class OfLogicalType(FeatureRule):
    """The column is stored in a type that the logical type takes. Readers have converted all that they can."""

    name = "logical_type"
    reads_values = False
    logical: LogicalType

    def violations(self, column: Column) -> Iterable[Violation]:
        if column.type.fits(self.logical):
            return ()
        return violation(self._cause(_type_name(column)), column, column.present_mask(), 0)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        for found in misfits(stored, self.logical):
            yield self._cause(found).in_statistics()
        if self.logical is LogicalType.STRING and stored.invalid_utf8_count:
            yield self._cause("binary").in_statistics("one is not UTF-8")
        elif not is_settled(stored, self.logical):
            yield Unchecked(self.feature, self.name, f"the statistics do not tell if it holds {_FITTING[self.logical]}")

    def narrow(self, screen: Screen) -> bool:
        screen.kind, screen.logical = self.logical.kind.value, self.logical
        return True

    def _cause(self, found: str) -> Cause:
        expected = f"logical type {self.logical.name}: {_FITTING[self.logical]}"
        hint = "cast the column, or change the feature's logical_type"
        return Cause(self.feature, WRONG_TYPE, f"values of type {found}", expected, hint)


def _type_name(column: Column) -> str:
    """A name that is the same however a reader laid the values out."""
    if column.type.logical is not None:
        return column.type.logical.name
    if column.kind is Kind.FLOAT:
        return str(column.type.dtype)
    return str(column.values.type) if column.kind is Kind.INT else column.kind.name
