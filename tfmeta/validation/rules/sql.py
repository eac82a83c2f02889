"""The schema's `rule` entries: conditions in SQL over one row."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.columns import Mask
from tfmeta.errors import Notice
from tfmeta.findings import Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.constraints import CompiledRule
from tfmeta.schema.model import CompiledSchema
from tfmeta.sql import Condition, Inputs, UnfitColumn, Verdicts, condition_of, dropped_offsets, verdicts_of
from tfmeta.sql.samples import RowValues
from tfmeta.validation.rule import Rule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.violations import CUSTOM, Cause, Tally, Violation
from tfmeta.wording import counted, percent

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset


def build(context: RuleContext) -> Iterator[Rule | Unchecked]:
    checks = []
    for rule in context.schema.rules:
        condition = condition_of(rule, context.schema)
        if reason := next(filter(None, (_why_not_read(path, context) for path in condition.reads)), None):
            yield Unchecked((), rule.name, reason)
        else:
            checks.append(SqlCheck(rule, condition))
            for expression in condition.expressions:
                for message in dropped_offsets(expression, context.schema):
                    warnings.warn(message, Notice, stacklevel=2)
    if checks:
        yield SqlRules((), context.schema, tuple(checks))


def _why_not_read(path: FeaturePath, context: RuleContext) -> str | None:
    for length in range(1, len(path) + 1):
        feature = context.schema.by_path[path[:length]]
        if feature.is_skipped:
            return f"it reads {dotted(feature.path)!r}, which is deprecated or not yet in use"
        if not feature.belongs_to(context.environment):
            return f"it reads {dotted(feature.path)!r}, which is not in the environment {context.environment!r}"
    return None


@dataclass(frozen=True)
class SqlCheck:
    """One `rule` of the schema, with its parsed SQL."""

    rule: CompiledRule
    condition: Condition

    @lazy
    def causes(self) -> tuple[Cause, Cause]:
        """Those of the rows for which the SQL is false, and of those on which it fails."""
        name, expected = self.rule.name, self.rule.sql
        if self.rule.where is not None:
            expected += f", where {self.rule.where}"
        hint = (
            "SQL fails on an overflow or a bad cast; `where`, CASE and TRY_CAST guard against that, AND and OR do not"
        )
        return (
            Cause((), CUSTOM, f"the rule {name!r}", expected, verb="break", rule=name),
            Cause((), CUSTOM, f"the SQL of the rule {name!r} fail", expected, hint, verb="make", rule=name),
        )

    def violations(self, verdicts: Verdicts, well_formed: Mask | None, values: RowValues) -> list[Violation]:
        value_at = partial(values.of, self.condition.reads)
        marked = [rows if well_formed is None else rows & well_formed for rows in (verdicts.false, verdicts.failed)]
        return [Violation(cause, rows, value_at) for cause, rows in zip(self.causes, marked, strict=True) if rows.any()]


@dataclass(slots=True)
class SqlState:
    """What is kept of one rule, besides the rows that it makes bad.

    `in_scope` and `offenders` are counted only if it tolerates some. `unfit` holds the reasons why it could not be
    checked somewhere, each with the first file of which it is true.
    """

    in_scope: int = 0
    offenders: Tally = field(default_factory=Tally)
    unfit: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class SqlRules(Rule):
    """All the SQL rules as one, since a query costs about as much as a small batch. Its state is a SqlState by name."""

    name = "rule"
    schema: CompiledSchema
    checks: tuple[SqlCheck, ...]

    @property
    def columns(self) -> list[FeaturePath]:
        return [path for check in self.checks for path in check.condition.reads]

    def within(self, columns: Collection[str]) -> SqlRules | None:
        checks = [check for check in self.checks if all(path[0] in columns for path in check.condition.reads)]
        return replace(self, checks=tuple(checks)) if checks else None

    def scan(self, batch: RuleBatch) -> Scanned:
        source = batch.source
        inputs = Inputs(source.data, self.schema, source.has_only_lists)
        states: dict[str, SqlState] = {}
        checks = []
        for check in self.checks:
            try:
                inputs.require(check.condition.reads)
                checks.append(check)
            except UnfitColumn as unfit:
                states[check.rule.name] = SqlState(unfit={str(unfit): source.file})
        well_formed, values = _well_formed_rows(batch), RowValues(inputs, batch.columns)
        bad: list[Violation] = []
        for check, verdicts in zip(checks, verdicts_of([check.condition for check in checks], inputs), strict=True):
            violations = check.violations(verdicts, well_formed, values)
            if check.rule.min_fraction == 1:
                bad += violations
            else:
                in_scope = verdicts.in_scope if well_formed is None else verdicts.in_scope & well_formed
                offenders = batch.tally(violations) if violations else Tally()
                states[check.rule.name] = SqlState(int(np.count_nonzero(in_scope)), offenders)
        return states or None, bad

    def merge(self, earlier: dict[str, SqlState], later: dict[str, SqlState], rows_before: int) -> dict[str, SqlState]:
        for name, state in later.items():
            merged = earlier.setdefault(name, SqlState())
            merged.in_scope += state.in_scope
            merged.offenders = merged.offenders.merge(state.offenders, rows_before)
            for reason, file in state.unfit.items():
                merged.unfit.setdefault(reason, file)
        return earlier

    def unchecked(self, state: dict[str, SqlState]) -> Iterator[Unchecked]:
        for name in (check.rule.name for check in self.checks if check.rule.name in state):
            for reason, file in state[name].unfit.items():
                first = "" if file is None else f", first in {file}"
                yield Unchecked((), name, f"it is not checked where {reason}{first}")

    def judge(self, state: dict[str, SqlState], totals: Totals) -> Iterator[Finding]:
        yield from self.unchecked(state)
        for rule in (check.rule for check in self.checks if check.rule.name in state):
            found = state[rule.name]
            if (passed := found.in_scope - found.offenders.rows) < rule.min_fraction * found.in_scope:
                share = f"{percent(passed / found.in_scope)} of the {counted(found.in_scope, 'row')} in scope pass"
                yield found.offenders.anomaly(f": {share}, but at least {percent(float(rule.min_fraction))} must")

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        for check in self.checks:
            yield Unchecked((), check.rule.name, "statistics do not hold the rows that SQL reads")


def _well_formed_rows(batch: RuleBatch) -> Mask | None:
    malformed = [failure.rows for failure in batch.source.failures if not failure.feature]
    if not malformed:
        return None
    rows = np.ones(batch.source.data.num_rows, np.bool_)
    rows[np.concatenate(malformed)] = False
    return rows
