"""All the measures of one data set, and how a batch is scanned into them."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from tfmeta.columns import Column, Columns, Kind, LogicalType
from tfmeta.columns.decimals import as_integers
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.io.sources.partitions import is_partition
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath
from tfmeta.schema.domains import ImageValues, LanguageValues
from tfmeta.schema.model import CompiledSchema, Composite
from tfmeta.statistics.composites import Agreement, agreement_of
from tfmeta.statistics.lists import ListCounts
from tfmeta.statistics.media import Images, LanguagePlan
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.strips import Strip

Key = TypeVar("Key", bound=Hashable)


class ColumnLayout(NamedTuple):
    """What a column is in one batch. Batches may differ.

    A layout that `is_recovered` from statistics without a state has no dtype, and does not tell flat values from lists.
    """

    kind: Kind
    dtype: np.dtype[Any] | None
    levels: int
    unit: str | None = None
    whole_decimals: bool = False
    shape: tuple[int, ...] | None = None
    is_recovered: bool = False
    logical: LogicalType | None = None

    @property
    def depth(self) -> int:
        """A flat value counts as a list of one."""
        return self.levels or 1


class Measured(NamedTuple):
    """Which values a measure is of. Times are measured in each unit apart, and brought to one at the end."""

    kind: Kind
    measure: type
    unit: str | None


def merge_by_key(mine: dict[Key, Any], theirs: dict[Key, Any]) -> None:
    for key, measure in theirs.items():
        mine[key] = mine[key].merge(measure) if key in mine else measure


@dataclass(slots=True)
class FeatureSummary:
    """The measures of one feature.

    `unreadable_rows` are those with a fault of the reader, and `excused` the entries that are null through one.
    """

    lists: dict[ColumnLayout, ListCounts] = field(default_factory=dict)
    values: dict[Measured, Any] = field(default_factory=dict)
    unreadable_rows: int = 0
    excused: int = 0

    def merge(self, other: "FeatureSummary") -> "FeatureSummary":
        merge_by_key(self.lists, other.lists)
        merge_by_key(self.values, other.values)
        self.unreadable_rows += other.unreadable_rows
        self.excused += other.excused
        return self


@dataclass(slots=True)
class Summary:
    """Features stand in the order in which they first appear.

    `first_failures` say where a reader first failed, and `first_past_int64` where a whole decimal first outgrew INT.
    """

    rows: int = 0
    malformed_rows: int = 0
    features: dict[FeaturePath, FeatureSummary] = field(default_factory=dict)
    agreements: dict[Composite, Agreement] = field(default_factory=dict)
    first_failures: dict[FeaturePath, str] = field(default_factory=dict)
    first_past_int64: dict[FeaturePath, str] = field(default_factory=dict)

    def merge(self, other: "Summary") -> "Summary":
        self.rows += other.rows
        self.malformed_rows += other.malformed_rows
        merge_by_key(self.features, other.features)
        merge_by_key(self.agreements, other.agreements)
        self.first_failures = other.first_failures | self.first_failures
        self.first_past_int64 = other.first_past_int64 | self.first_past_int64
        return self


def _names_with_scattered(batch: Batch) -> list[str]:
    """In the order of whole columns: the records' keys by name, then the feature lists and the folders' columns."""
    last = [column.name for column in batch.data.schema if column.name == SEQUENCE_COLUMN or is_partition(column)]
    return sorted({*batch.data.schema.names, *(batch.scattered or ())}.difference(last)) + last


class MeasurePlan:
    """What to measure. With `features`, only those and the structs above them are."""

    def __init__(
        self, schema: CompiledSchema, features: Collection[FeaturePath] | None, tells_strings: bool = False
    ) -> None:
        self._tells_strings = tells_strings
        declared = schema.by_path.items()
        self.kinds = {path: feature.kind for path, feature in declared if feature.kind is not None}
        self.derived = {
            path: feature.derived_source for path, feature in declared if feature.derived_source is not None
        }
        self._images = {path for path, feature in declared if isinstance(feature.domain, ImageValues)}
        self._languages = {
            path: LanguagePlan(feature.domain)
            for path, feature in declared
            if isinstance(feature.domain, LanguageValues)
        }
        self._categorical = {path for path, feature in declared if feature.is_categorical or path in self._languages}
        self._wanted = None if features is None else {path[: end + 1] for path in features for end in range(len(path))}
        self.composites = schema.all_composites if features is None else []

    def _counts_values(self, path: FeaturePath, kind: Kind) -> bool:
        """Whether the feature's values are counted one by one."""
        if kind is Kind.BYTES:
            return path not in self._images
        return path in self._categorical and self.kinds.get(path) is kind

    def scan(self, batch: Batch) -> Summary:
        counts_rows = not isinstance(batch, Strip) or batch.is_last
        summary, columns = Summary(batch.data.num_rows if counts_rows else 0), batch.columns()
        for composite in self.composites:
            if (agreement := agreement_of(composite, columns)) is not None:
                summary.agreements[composite] = agreement
        scattered = batch.scattered or {}
        for name in _names_with_scattered(batch) if scattered else columns:
            if self._wants((name,)):
                # A row that lacks a feature adds nothing to its measures.
                column = Column(scattered[name][1], (name,)) if name in scattered else columns[name]
                self._scan_column(column, batch, summary)
        if batch.failures:
            self._count_failures(batch, columns, summary)
        return summary

    def _wants(self, path: FeaturePath) -> bool:
        return self._wanted is None or path in self._wanted

    def _scan_column(self, column: Column, batch: Batch, summary: Summary) -> None:
        stored = column.type
        if stored.whole_decimals and column.path not in self.kinds:
            integers, too_large = as_integers(column.exact_values)
            if too_large.any():
                row = column.rows_of(np.flatnonzero(too_large)[:1])
                summary.first_past_int64[column.path] = batch.examples(row, [None])[0].place
            else:
                column = column.with_values(integers)
        kind, unit = column.kind, stored.unit
        logical = stored.logical if kind is not Kind.BYTES or self._tells_strings else None
        are_decimals = stored.whole_decimals and kind is Kind.INT
        layout = ColumnLayout(
            kind, column.type.dtype, len(column.levels), unit, are_decimals, stored.shape, logical=logical
        )
        values = {Measured(kind, type(measure), unit): measure for measure in self._measure_values(column)}
        summary.features[column.path] = FeatureSummary({layout: ListCounts.of(column)}, values)
        for child in column.children.values():
            if self._wants(child.path):
                self._scan_column(child, batch, summary)

    def _measure_values(self, column: Column) -> list[Any]:
        path, kind = column.path, column.kind
        measures: list[Any] = []
        if kind in (Kind.INT, Kind.FLOAT):
            measures.append(Numbers.of(column.valid_numbers))
        elif kind is Kind.BYTES and path in self._images:
            measures.append(Images.of(column))
        if kind is not Kind.STRUCT and self._counts_values(path, kind):
            measures.append(Strings.of(column))
        if path in self._languages and kind in (Kind.BYTES, Kind.INT):
            measures.append(self._languages[path].measure(column))
        return measures

    def _count_failures(self, batch: Batch, columns: Columns, summary: Summary) -> None:
        by_feature: dict[FeaturePath, list[ParseFailure]] = {}
        for failure in batch.failures:
            if len(failure.rows) and (not failure.feature or self._wants(failure.feature)):
                by_feature.setdefault(failure.feature, []).append(failure)
        for path, failures in by_feature.items():
            rows = len(np.unique(np.concatenate([failure.rows for failure in failures])))
            first = min(failures, key=lambda failure: int(failure.rows[0]))
            summary.first_failures[path] = f"{batch.examples(first.rows[:1], [None])[0].place}, holds {first.cause}"
            if path:
                feature = summary.features.setdefault(path, FeatureSummary())
                column = columns.find(path)
                feature.unreadable_rows, feature.excused = rows, rows if column is None else column.unreadable_count
            else:
                summary.malformed_rows = rows
