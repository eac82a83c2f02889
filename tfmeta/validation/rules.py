"""A compiled schema, and what it finds in one batch."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native.screen import Screen, Screener
from tfmeta.columns import Column, Indices, Kind
from tfmeta.columns.layouts import picked
from tfmeta.columns.samples import plain_text
from tfmeta.findings import Anomaly, Unchecked
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.paths import FeaturePath
from tfmeta.proto import Schema
from tfmeta.schema.features import walk
from tfmeta.validation.constraint import Cause, JointConstraint, Violation, violation
from tfmeta.validation.distinct import Distinct
from tfmeta.validation.evidence import Evidence, Tally
from tfmeta.validation.plan import FeaturePlan, descend
from tfmeta.validation.prefilter.batch import Prefiltered
from tfmeta.validation.presence import LOW_FRACTION, MISSING_COLUMN, NEW_COLUMN
from tfmeta.validation.severity import Leniency

UNKNOWN = "unknown column"  # The label of the rows in which a column that the schema lacks has values.
# Lists of Arrow's null type have no values, but a constraint may still count their tokens.
_STAND_INS = {Kind.BYTES: pa.binary(), Kind.INT: pa.int64(), Kind.FLOAT: pa.float64()}


@dataclass(frozen=True)
class Rules:
    """Everything that a schema demands in one environment. It is immutable, and pickles.

    `contradictions` and `unchecked` are what is known before any data. `row_limits` bound the data set's size.
    """

    schema: Schema
    environment: str | None
    plans: Mapping[str, FeaturePlan | None]
    joint: tuple[JointConstraint, ...]
    contradictions: tuple[Anomaly, ...]
    unchecked: tuple[Unchecked, ...]
    row_limits: tuple[int | None, int | None]
    leniency: Leniency

    @cached_property
    def by_path(self) -> dict[FeaturePath, FeaturePlan]:
        return {plan.path: plan for plan in descend(self.plans)}

    @cached_property
    def features(self) -> tuple[FeaturePath, ...]:
        """All that are checked: the plain ones, and then the sparse and weighted."""
        if not self.joint:
            return tuple(self.by_path)
        from tfmeta.validation.composites import Composite

        return (*self.by_path, *(joint.feature for joint in self.joint if isinstance(joint, Composite)))

    @cached_property
    def has_comparators(self) -> bool:
        size = self.schema.dataset_constraints
        return (
            size.HasField("num_examples_drift_comparator") or size.HasField("num_examples_version_comparator")
        ) or any(
            feature.HasField("drift_comparator") or feature.HasField("skew_comparator")
            for _, feature in walk(self.schema.feature)
        )

    def contradictions_among(self, has_column: Callable[[FeaturePlan], bool]) -> Iterator[Anomaly | Unchecked]:
        """As in TFDV, a feature's own contradiction fails only data that has its column."""
        for anomaly in self.contradictions:
            plan = self.by_path.get(anomaly.feature)
            if plan is None or anomaly.tensor is not None or has_column(plan):
                yield anomaly
            else:
                yield Unchecked(anomaly.feature, "feature", f"it has no column here, and {anomaly.message}")

    def no_evidence(self) -> Evidence:
        return Evidence(np.zeros((len(self.by_path), 3), np.int64))

    def scan(self, batch: Batch, max_examples: int) -> Evidence:
        evidence = self.no_evidence()
        evidence.rows = batch.data.num_rows
        if batch.failures:
            evidence.malformed_rows = sum(len(failure.rows) for failure in batch.failures if not failure.feature)
        together: dict[tuple[FeaturePath, str, Hashable], list[Violation]] = {}
        for found in self._examine(batch, evidence):
            together.setdefault((found.cause.feature, found.cause.type, found.label), []).append(found)
        for (feature, anomaly_type, label), violations in together.items():
            tally = _tally(violations, batch, max_examples)
            if label is None:
                evidence.violations[feature, anomaly_type] = tally
            else:
                evidence.labelled.setdefault(feature, {})[label] = tally
        return evidence

    def violations(self, batch: Batch, *, certain: bool = False) -> Iterator[Violation]:
        """The faults for which a single row is an error. Rows that could not be read are always among them.

        An optional feature with a shape may be null in all rows, though not in some. With `certain` such nulls
        are left out, so that data which passes validation has no violation at all.
        """
        for found in self._examine(batch, None):
            cause = found.cause
            if found.label is not None:
                continue
            if (plan := self.by_path.get(cause.feature)) is not None:
                is_absent = cause.verb == "lack" and batch.columns().find(cause.feature) is None
                if plan.shape is not None and cause is plan.shape.null_cause and (certain or is_absent):
                    continue
                if cause.type == LOW_FRACTION and cause.tensor is None and is_absent:
                    cause = cause._replace(type=MISSING_COLUMN)
            if isinstance(found.value_at, _RawText) or not self.leniency.covers(cause.feature, cause.type):
                yield replace(found.over_all(batch.data.num_rows), cause=cause)

    @cached_property
    def _screener(self) -> Screener:
        screens = {
            name: (0, Screen()) if plan is None else (plan.line, plan.screen()) for name, plan in self.plans.items()
        }
        return Screener({name: (line, screen) for name, (line, screen) in screens.items() if screen is not None})

    @cached_property
    def readers_screener(self) -> Screener:
        """For the columns that a reader may sift: those that no joint constraint needs to see."""
        return self._screener.without({path[0] for joint in self.joint for path in joint.paths if path})

    @cached_property
    def _minding_absence(self) -> tuple[NDArray[np.int64], list[FeaturePlan]]:
        """The top-level features whose absence from a batch may be a fault, and their lines."""
        plans = [plan for plan in self.plans.values() if plan is not None and (plan.presence or plan.shape)]
        return np.array([plan.line for plan in plans], np.int64), plans

    def _examine(self, batch: Batch, evidence: Evidence | None) -> Iterator[Violation]:
        """Every violation, labelled or not. The feature counts and the distinct values go into `evidence`."""
        feature_counts = (evidence or self.no_evidence()).feature_counts
        unclear = (
            self._sift_with_failures(batch, feature_counts)
            if batch.failures
            else self._screener.sift(batch.data, feature_counts)
        )
        suspects: dict[str, tuple[Indices, pa.Array]] = {}
        if isinstance(batch, Prefiltered):
            cleared = batch.feature_counts[:, 0]
            feature_counts[cleared, 0] = 1
            feature_counts[cleared, 1:] = batch.feature_counts[:, 1:]
            suspects.update(batch.suspects)
        lines, minding = self._minding_absence
        seen = feature_counts[lines, 0]
        if not (unclear or suspects or self.joint or batch.failures) and seen.all():
            return
        columns = batch.columns()
        examiner = _Examiner(feature_counts, None if evidence is None else evidence.distinct)
        yield from (
            _failure_violation(failure, columns.rows) for failure in batch.failures if self._minds(failure.feature)
        )
        yield from examiner.among(self.plans, columns, [name for name, rows in unclear.items() if rows is None])
        for name, rows in unclear.items():
            if rows is not None:
                suspects[name] = rows, picked(batch.data.column(name), rows)
        for name, (rows, values) in suspects.items():
            yield from _among_suspects(self.by_path[name,], rows, values)
        for place in np.flatnonzero(seen == 0).tolist():
            if (name := minding[place].path[0]) not in columns:
                yield from examiner.absent(minding[place], columns.stand_in(name))
        for joint in self.joint:
            yield from joint.violations(columns)

    def _sift_with_failures(self, batch: Batch, feature_counts: NDArray[np.int64]) -> dict[str, Indices | None]:
        malformed = [failure.rows for failure in batch.failures if not failure.feature]
        excused = np.unique(np.concatenate(malformed)).astype(np.int64) if malformed else None
        # The screen knows nothing of unreadable cells, which it would count as missing.
        unreadable = {failure.feature[0] for failure in batch.failures if failure.feature}
        unclear = self._screener.sift(batch.data, feature_counts, excused)
        return unclear | dict.fromkeys(name for name in batch.data.schema.names if name in unreadable)

    def _minds(self, feature: FeaturePath) -> bool:
        """Whether a reader's fault concerns the row itself or a feature that is looked at."""
        return not feature or feature in self.by_path


@dataclass(slots=True)
class _Examiner:
    """Goes down the columns of one batch beside their plans."""

    feature_counts: NDArray[np.int64]
    distinct: dict[FeaturePath, Distinct] | None

    def among(
        self, plans: Mapping[str, FeaturePlan | None], columns: Mapping[str, Column], names: Iterable[str]
    ) -> Iterator[Violation]:
        for name in names:
            if name not in plans:
                yield _unknown(columns[name])
            elif (plan := plans[name]) is not None:
                yield from self._column(plan, columns[name])

    def absent(self, plan: FeaturePlan, stand_in: Column) -> Iterator[Violation]:
        for constraint in (plan.presence, plan.shape):
            if constraint is not None:
                yield from constraint.violations(stand_in)

    def _column(self, plan: FeaturePlan, column: Column) -> Iterator[Violation]:
        is_typed = column.kind is plan.kind
        self.feature_counts[plan.line] = (
            1,
            column.present_count + column.unreadable_count,
            column.value_count * is_typed,
        )
        for constraint in plan.structure:
            yield from constraint.violations(column)
        if column.kind is Kind.NULL and plan.kind in _STAND_INS:
            column = column.typed_as(_STAND_INS[plan.kind])
        elif not is_typed:
            return
        for constraint in plan.content:
            yield from constraint.violations(column)
        if self.distinct is not None and plan.counts_distinct is not None and column.value_count:
            self.distinct[plan.path] = Distinct.of(column, plan.counts_distinct.cap)
        if column.kind is Kind.STRUCT:
            yield from self.among(plan.children, column.children, column.children)
            for name, child in plan.children.items():
                if child is not None and name not in column.children:
                    yield from self.absent(child, column.stand_in(name))


def _among_suspects(plan: FeaturePlan, suspects: Indices, values: pa.Array) -> Iterator[Violation]:
    """The violations of a column that the screen has cleared, and counted, but for these rows."""
    column = Column(values, plan.path)
    for found in (found for constraint in plan.constraints for found in constraint.violations(column)):
        yield Violation(found.cause, found.rows, found.value_at, found.label, found.amount, suspects)


def _unknown(column: Column) -> Violation:
    cause = Cause(column.path, NEW_COLUMN, "values")
    found = violation(cause, column, column.present_mask(), 0, UNKNOWN)
    return found[0] if found else Violation(cause, np.zeros(column.rows, np.bool_), label=UNKNOWN)


@dataclass(frozen=True, slots=True)
class _RawText:
    """What a reader found in a row that it could not read."""

    failure: ParseFailure

    def __call__(self, row: int) -> object:
        raw = self.failure.raw[int(np.searchsorted(self.failure.rows, row))].as_py()
        return plain_text(raw) if isinstance(raw, bytes | str) else raw


def _failure_violation(failure: ParseFailure, rows: int) -> Violation:
    marked = np.zeros(rows, np.bool_)
    marked[failure.rows] = True
    return Violation(Cause(failure.feature, failure.type, failure.cause, hint=failure.hint), marked, _RawText(failure))


def _tally(violations: list[Violation], batch: Batch, max_examples: int) -> Tally:
    """Violations of one kind together: a row is counted once, however many of them it is in."""
    if len(violations) > 1:
        violations = [found.over_all(batch.data.num_rows) for found in violations]
    rows = np.flatnonzero(reduce(np.logical_or, (found.rows for found in violations)))
    first = rows[:max_examples]
    values = [next(found for found in violations if found.rows[row]).value_at(row) for row in first.tolist()]
    if violations[0].among is not None:
        first = violations[0].among[first]
    examples = tuple(zip(first.tolist(), batch.examples(first, values), strict=True))
    causes = frozenset(found.cause for found in violations)
    return Tally(causes, len(rows), sum(found.amount for found in violations), examples)
