"""What a rule is, and what it is given: a context to be built in, a batch to scan, and totals to judge by."""

from __future__ import annotations

from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.screen import Screen, WordSet
from tfmeta.columns import Column, Columns, ColumnType, Indices, Kind, LogicalType
from tfmeta.findings import Anomaly, Example, Finding, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.domains import StringValues
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.ids import with_ids
from tfmeta.validation.severity import Leniency
from tfmeta.validation.violations import AnomalyKey, Tallies, Tally, Violation, add_tallies

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

# A rule's feature, its name, and a number that tells apart the rules which share both.
RuleId = tuple[FeaturePath, str, int]
# A rule's state for one batch, or None if there is nothing to keep, and the violations that make rows bad.
Scanned = tuple[Any, Sequence[Violation]]

# Lists of Arrow's null type have no values, but a rule may still count their tokens.
_TYPES_FOR_NULLS = {Kind.BYTES: pa.binary(), Kind.INT: pa.int64(), Kind.FLOAT: pa.float64()}


@dataclass(frozen=True)
class Rule:
    """One demand of a schema: an immutable value that works on whole arrays, and pickles.

    Its findings are reported at `feature`, which is empty for the data set as a whole. By default its state is the
    Tallies of its labelled violations; a rule with another state overrides `empty` and `merge`.
    """

    feature: FeaturePath
    ordinal: int = field(default=0, kw_only=True)

    marks_rows: ClassVar[bool] = True  # False if no row is ever bad by it, so that `materialize` need not run it.
    joins_files: ClassVar[bool] = False  # True if it finds just the same where one batch has the rows of several files.

    @property
    def name(self) -> str:
        """What the schema calls the rule, such as "int_domain"."""
        raise NotImplementedError

    @lazy
    def id(self) -> RuleId:
        return self.feature, self.name, self.ordinal

    @property
    def columns(self) -> Sequence[FeaturePath]:
        """The columns that `scan` reads."""
        return ()

    def within(self, columns: Collection[str]) -> Rule | None:
        """As much of the rule as these top-level columns let be checked, if any."""
        return self if all(path[0] in columns for path in self.columns if path) else None

    def needed_whole(self) -> Collection[str]:
        """Those of its top-level columns that a reader must decode. For the others it has `narrow_column`."""
        return {path[0] for path in self.columns if path}

    def narrow_column(self, name: str, screen: Screen) -> None:
        """Make the screen suspect every row that `scan` needs. It then finds those in `RuleBatch.cleared`."""
        raise NotImplementedError

    def needs_cleared_rows(self, state: Any, totals: Totals) -> bool:
        """Whether `judge` would blame rows that were cleared, so that the data must be decoded after all."""
        return False

    def empty(self) -> Any:
        """The state of no rows."""
        return {}

    def scan(self, batch: RuleBatch) -> Scanned:
        """Called from many threads at once. Whether a row is marked must not depend on the other rows."""
        return None, ()

    def merge(self, earlier: Any, later: Any, rows_before: int) -> Any:
        """May change and return `earlier`. The rows of `later` follow `rows_before` others."""
        add_tallies(earlier, later, rows_before)
        return earlier

    def judge(self, state: Any, totals: Totals) -> Iterable[Finding | Tally]:
        """Apply tolerances, once all data is seen. A Tally adds its rows to the anomaly of its causes."""
        return ()

    def unchecked(self, state: Any) -> Iterable[Unchecked]:
        """What the rows of a state left unchecked. `judge` includes it; a job with no report gives notice of it."""
        return ()

    def judge_so_far(self, state: Any, totals: Totals) -> Iterable[Anomaly]:
        """For fail-fast: the anomalies of `judge` that no further rows could undo."""
        return ()

    def judge_statistics(self, dataset: StoredDataset) -> Iterable[Finding]:
        """Nothing if the rule holds, an Anomaly if it is broken, and an Unchecked if the statistics cannot tell."""
        raise NotImplementedError


@dataclass(frozen=True)
class FeatureRule(Rule):
    """A rule on one feature's column. Most only need `violations` and `judge_stored`."""

    joins_files = True
    reads_values: ClassVar[bool] = True  # If so, it applies only to a column of the feature's type.
    blames_nulls: ClassVar[bool] = False  # If so, it also scans the batches that lack the column.

    @property
    def columns(self) -> Sequence[FeaturePath]:
        return (self.feature,)

    def scan(self, batch: RuleBatch) -> Scanned:
        column = batch.typed(self.feature) if self.reads_values else batch.column(self.feature)
        return (None, ()) if column is None else batch.scanned(self.violations(column))

    def violations(self, column: Column) -> Iterable[Violation]:
        raise NotImplementedError

    def judge_statistics(self, dataset: StoredDataset) -> Iterable[Finding]:
        stored = dataset.features.get(self.feature)
        return self.judge_stored(stored, dataset) if stored is not None and stored.present else ()

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterable[Finding]:
        """`judge_statistics`, where the feature is present in some row."""
        raise NotImplementedError

    def narrow(self, screen: Screen) -> bool:
        """Make the prefilter suspect every row that `scan` needs, and hide the rest from it. False if it cannot."""
        return False

    def scan_cleared(self, stored: ColumnType, batch: Batch) -> Any:
        """The state, or None, for a batch whose column holds times that the prefilter has cleared."""
        return None


@dataclass(frozen=True)
class RuleContext:
    """What the builders of rules are given.

    Attributes:
        collisions: The paths at which a sparse or weighted feature has another's name. Nothing there is checked.
        word_sets: The lookup table of each string domain, so that features which share one share its table.
    """

    schema: CompiledSchema
    environment: str | None
    group: str | None
    collisions: Container[FeaturePath]
    word_sets: dict[StringValues, WordSet] = field(default_factory=dict)


class ClearedColumn(NamedTuple):
    """A column that was screened and not decoded: its type, whether it has values, and its suspect rows, if any."""

    type: ColumnType
    has_values: bool
    suspects: tuple[Indices, pa.Array] | None


@dataclass(slots=True)
class RuleBatch:
    """A batch as rules see it. `kinds` are the features' types.

    Where the prefilter left only a few rows of a column to examine, `among` lists them and `opened` has their values.
    `cleared` has the columns which a rule of the data set reads, and which `columns` lacks as they were not decoded.
    """

    source: Batch
    columns: Columns
    kinds: Mapping[FeaturePath, Kind | None]
    max_examples: int
    among: Indices | None = None
    opened: dict[FeaturePath, Column] = field(default_factory=dict)
    logical_types: Mapping[FeaturePath, LogicalType] = field(default_factory=dict, kw_only=True)
    id_columns: Sequence[FeaturePath] = field(default=(), kw_only=True)
    cleared: Mapping[str, ClearedColumn] = field(default_factory=dict, kw_only=True)

    def column(self, path: FeaturePath) -> Column:
        """The column at a path. One that the batch lacks is null in every row."""
        if (column := self.opened.get(path)) is None:
            if len(path) == 1:
                column = self.columns.get(path[0]) or self.columns.stand_in(path[0])
            else:
                parent = self.column(path[:-1])
                column = parent.children.get(path[-1]) or parent.stand_in(path[-1])
            self.opened[path] = column
        return column

    def typed(self, path: FeaturePath) -> Column | None:
        """The column at a path, or None if it is not of its feature's type."""
        column, kind = self.column(path), self.kinds[path]
        if (logical := self.logical_types.get(path)) is not None and not column.type.fits(logical):
            return None
        if column.kind is kind:
            return column
        if column.kind is Kind.NULL and kind in _TYPES_FOR_NULLS:
            return column.typed_as(_TYPES_FOR_NULLS[kind])
        return None

    def scanned(self, violations: Iterable[Violation]) -> Scanned:
        """The result of a scan: labelled violations are tallied as the state, and the others make their rows bad."""
        bad: list[Violation] = []
        labelled: dict[Hashable, list[Violation]] = {}
        for found in violations:
            if self.among is not None:
                found = Violation(found.cause, found.rows, found.value_at, found.label, found.amount, self.among)
            if found.label is None:
                bad.append(found)
            else:
                labelled.setdefault(found.label, []).append(found)
        if not labelled:
            return None, bad
        tallies: Tallies = {label: self.tally(together) for label, together in labelled.items()}
        return tallies, bad

    def tally(self, violations: Sequence[Violation]) -> Tally:
        """Violations together: a row counts once, however many of them it is in."""
        if len(violations) > 1:
            violations = [found.over_all(self.source.data.num_rows) for found in violations]
        rows = np.flatnonzero(reduce(np.logical_or, (found.rows for found in violations)))
        first = rows[: self.max_examples]
        values = [next(found for found in violations if found.rows[row]).value_at(row) for row in first.tolist()]
        if violations[0].among is not None:
            first = violations[0].among[first]
        shown: Sequence[Example] = self.source.examples(first, values)
        if self.id_columns:
            shown = with_ids(shown, first, self.source, self.columns, self.id_columns)
        examples = tuple(zip(first.tolist(), shown, strict=True))
        causes = frozenset(found.cause for found in violations)
        return Tally(causes, len(rows), sum(found.amount for found in violations), examples, self.max_examples)


class FeatureCounts(NamedTuple):
    """How many batches had a feature's column, how many entries had the feature, and how many values of its type."""

    batches: int
    present: int
    values: int


@dataclass(slots=True)
class Totals:
    """What is known of all the data, besides each rule's own state.

    `violations` are the tallies of bad rows. `rereadable` is False for a stream, which passes only once.
    """

    rows: int
    malformed_rows: int
    violations: Mapping[AnomalyKey, Tally]
    leniency: Leniency
    rereadable: bool
    feature_indexes: Mapping[FeaturePath, int]
    feature_counts: list[list[int]]

    def counts(self, feature: FeaturePath) -> FeatureCounts:
        return FeatureCounts(*self.feature_counts[self.feature_indexes[feature]])

    def expected(self, feature: FeaturePath) -> int:
        """How many entries could have the feature: the well-formed rows, or the parent's structs."""
        return self.rows - self.malformed_rows if len(feature) == 1 else self.counts(feature[:-1]).values
