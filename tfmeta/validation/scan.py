"""One pass of all the rules over a batch. It gives their states for the report, and the marks of the bad rows."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Column, ColumnType, Kind
from tfmeta.columns.samples import plain_text
from tfmeta.findings import Unchecked
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.paths import FeaturePath
from tfmeta.validation.compiled import FeaturePlan, Rules
from tfmeta.validation.concealing import concealed_mark
from tfmeta.validation.rule import FeatureCounts, Rule, RuleBatch, RuleId
from tfmeta.validation.violations import (
    BAD_SHAPE,
    MISSING_COLUMN,
    NEW_COLUMN,
    AnomalyKey,
    Cause,
    Tally,
    Violation,
    add_tallies,
    violation,
)


@dataclass(slots=True)
class Evidence:
    """The state of a validation: small, mergeable, and the same however the data was cut into batches.

    Attributes:
        feature_counts: The FeatureCounts of each feature, in the row of its index.
        violations: The bad rows of each anomaly.
        states: The state of each rule that has kept one.
        unknown_columns: For each column that the schema lacks, the rows in which it has values.
    """

    feature_counts: NDArray[np.int64]
    rows: int = 0
    malformed_rows: int = 0
    violations: dict[AnomalyKey, Tally] = field(default_factory=dict)
    states: dict[RuleId, Any] = field(default_factory=dict)
    unknown_columns: dict[FeaturePath, Tally] = field(default_factory=dict)

    @classmethod
    def empty(cls, rules: Rules) -> "Evidence":
        return cls(np.zeros((len(rules.by_path), 3), np.int64))

    def merge(self, later: "Evidence", rules: Rules) -> "Evidence":
        """May change and return either."""
        if not (self.rows or self.states or self.unknown_columns or self.feature_counts.any()):
            return later
        add_tallies(self.violations, later.violations, self.rows)
        add_tallies(self.unknown_columns, later.unknown_columns, self.rows)
        for rule_id, state in later.states.items():
            rule = rules.by_id[rule_id]
            earlier = self.states[rule_id] if rule_id in self.states else rule.empty()
            self.states[rule_id] = rule.merge(earlier, state, self.rows)
        self.feature_counts += later.feature_counts
        self.rows += later.rows
        self.malformed_rows += later.malformed_rows
        return self


class Scan:
    """What the rules find in one batch. They run once, when this is made."""

    def __init__(self, rules: Rules, batch: Batch, max_examples: int = 0) -> None:
        self._rules, self._evidence = rules, Evidence.empty(rules)
        self._source, self._evidence.rows = batch, batch.data.num_rows
        self._unreadable: list[Violation] = []
        self._violations: list[Violation] = []
        in_full, suspects, times = rules.prefilter.sift(batch, self._evidence.feature_counts)
        for path, stored in times.items():
            self._note_cleared(rules.by_path[path], stored, batch)
        indexes, blaming_nulls = rules.blaming_nulls
        cleared = self._evidence.feature_counts[indexes, 0]
        if not (in_full or suspects or rules.dataset_rules or batch.failures) and cleared.all():
            return
        self._batch = whole = RuleBatch(
            batch,
            batch.columns(),
            rules.kinds,
            max_examples,
            logical_types=rules.logical_types,
            id_columns=rules.id_columns,
            cleared=rules.prefilter.cleared_columns(batch, self._evidence.feature_counts, suspects),
        )
        for failure in batch.failures:
            self._note_failure(failure)
        self._examine(rules.plans, whole.columns, in_full)
        for path, (rows, values) in suspects.items():
            few = replace(whole, among=rows, opened={path[:1]: whole.columns.excerpt(path[0], values)})
            self._run(rules.by_path[path].rules, few)
        for place in np.flatnonzero(cleared == 0).tolist():
            if blaming_nulls[place].path[0] not in whole.columns:
                self._examine_absent(blaming_nulls[place])
        self._run(rules.dataset_rules, whole)

    def evidence(self, illustrated: Container[AnomalyKey] = ()) -> Evidence:
        """Earlier rows have given all the examples of the `illustrated` anomalies."""
        together: dict[AnomalyKey, list[Violation]] = {}
        for found in self._unreadable + self._violations:
            together.setdefault(found.cause.anomaly_key, []).append(found)
        for key, violations in together.items():
            batch = replace(self._batch, max_examples=0, id_columns=()) if key in illustrated else self._batch
            self._evidence.violations[key] = batch.tally(violations)
        return self._evidence

    def marks(self) -> list[Violation]:
        """The bad rows, with their causes. A warning makes no row bad, unless the row could not be read."""
        marks = [found for found in self._unreadable if found.cause.feature not in self._rules.spares_unreadable]
        for found in self._violations:
            cause = self._for_null_rows(found.cause) if found.cause.is_null else found.cause
            if cause is not None and not self._rules.leniency.lowers(cause):
                marks.append(replace(found.over_all(self._evidence.rows), cause=cause))
        marks += [found for marker in self._rules.markers for found in marker(self._source)]
        schema = self._rules.schema
        return [concealed_mark(mark, schema) for mark in marks] if schema.sensitivity else marks

    def unchecked(self) -> list[Unchecked]:
        """The rules that could not check this batch."""
        states = self._evidence.states.items()
        return [found for rule_id, state in states for found in self._rules.by_id[rule_id].unchecked(state)]

    def _for_null_rows(self, cause: Cause) -> Cause | None:
        """The cause to give rows that are null, or None if they are not bad."""
        in_data = self._rules.in_data.get(cause.feature)
        if in_data is None:
            in_data = self._batch.columns.find(cause.feature) is not None
        if cause.type == BAD_SHAPE:
            return cause if in_data and not self._rules.spares_shape_nulls else None
        return cause if in_data else cause._replace(type=MISSING_COLUMN)

    def _run(self, rules: Iterable[Rule], batch: RuleBatch) -> None:
        for rule in rules:
            state, violations = rule.scan(batch)
            self._violations += violations
            if state is not None:
                self._evidence.states[rule.id] = state

    def _examine(
        self, plans: Mapping[str, FeaturePlan | None], columns: Mapping[str, Column], names: Iterable[str]
    ) -> None:
        for name in names:
            if name not in plans:
                self._note_unknown(columns[name])
            elif (plan := plans[name]) is not None:
                self._examine_column(plan, columns[name])

    def _examine_column(self, plan: FeaturePlan, column: Column) -> None:
        is_typed = column.kind is plan.kind
        present = column.present_count + column.unreadable_count
        self._evidence.feature_counts[plan.feature_index] = 1, present, column.value_count if is_typed else 0
        self._batch.opened[plan.path] = column
        self._run(plan.rules, self._batch)
        if is_typed and column.kind is Kind.STRUCT:
            self._examine(plan.children, column.children, column.children)
            for name, child in plan.children.items():
                if child is not None and name not in column.children:
                    self._examine_absent(child)

    def _note_cleared(self, plan: FeaturePlan, stored: ColumnType, batch: Batch) -> None:
        if FeatureCounts(*self._evidence.feature_counts[plan.feature_index]).values:
            for rule in plan.rules:
                if (state := rule.scan_cleared(stored, batch)) is not None:
                    self._evidence.states[rule.id] = state

    def _examine_absent(self, plan: FeaturePlan) -> None:
        self._run((rule for rule in plan.rules if rule.blames_nulls), self._batch)

    def _note_unknown(self, column: Column) -> None:
        cause = Cause(column.path, NEW_COLUMN, "values")
        found = violation(cause, column, column.present_mask(), 0)
        tally = self._batch.tally(found) if found else Tally(frozenset([cause]))
        self._evidence.unknown_columns[column.path] = tally

    def _note_failure(self, failure: ParseFailure) -> None:
        if not failure.feature:
            self._evidence.malformed_rows += len(failure.rows)
        elif failure.feature not in self._rules.by_path:
            return

        def raw_text(row: int) -> object:
            raw = failure.raw[int(np.searchsorted(failure.rows, row))].as_py()
            return plain_text(raw) if isinstance(raw, bytes | str) else raw

        marked = np.zeros(self._evidence.rows, np.bool_)
        marked[failure.rows] = True
        hint = None if self._rules.schema.sensitivity.covers(failure.feature) else failure.hint  # It may quote a cell.
        cause = Cause(failure.feature, failure.type, failure.cause, hint=hint, rule=failure.rule)
        self._unreadable.append(Violation(cause, marked, raw_text))
