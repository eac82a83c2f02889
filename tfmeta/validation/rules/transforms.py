"""What transforms refuse, and the preconditions of the tensors that are built after them, as one rule."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from tfmeta.columns import Columns
from tfmeta.errors import SchemaError
from tfmeta.findings import Anomaly, Finding, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.io.sources.base import Source
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.representations import Unbuildable, declared_representations
from tfmeta.tensors.conversion import Conversion
from tfmeta.transforms.compiler import CompiledTransform, Transforms, compile_transforms, definition_faults
from tfmeta.transforms.derivation import FILL_HINT, Refused
from tfmeta.transforms.groups import TensorGroup, Unfitted, plan_group
from tfmeta.transforms.inputs import SeenTypes
from tfmeta.transforms.observing import observe_types
from tfmeta.validation.rule import Rule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.rules.tensors import TensorNeeds, unreadable_rows, value_at
from tfmeta.validation.violations import LOW_FRACTION, WRONG_TYPE, Cause, Tallies, Violation

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset


def build(context: RuleContext) -> Iterator[TransformNeeds]:
    """For a schema with transforms: a rule for the default group's declared tensors, and one for the chosen group."""
    for _, fault in definition_faults(context.schema):
        raise SchemaError(fault)
    groups: dict[str, Collection[str] | None] = {}
    if declared := declared_representations(context.schema, ""):
        groups[""] = frozenset(declared)
    if context.group is not None:
        groups[context.group] = None
    if groups:
        transforms = compile_transforms(context.schema)
        for group, only in groups.items():
            tensors = plan_group(transforms, group, context.environment, only=only)
            yield TransformNeeds((), transforms, group, context.environment, only, tensors)


@dataclass(frozen=True)
class TransformNeeds(Rule):
    """No step refuses a row, and every row meets the preconditions of a group's tensors.

    `only` names the tensors to check, if not all. With a `conversion` their dtypes and ranks are already fixed.
    """

    name = "transform"
    transforms: Transforms
    group: str
    environment: str | None
    only: Collection[str] | None
    tensors: TensorGroup
    conversion: Conversion | None = None

    @property
    def columns(self) -> list[FeaturePath]:
        return self.tensors.raw_paths

    def suited_to(self, source: Source) -> TransformNeeds:
        """The rule for the types that a source gives those inputs which `fit` did not record."""
        if not (seen := observe_types(source, self.transforms.unrecorded_inputs(self.environment))):
            return self
        for earlier, rule in self._last_suited[:]:
            if earlier == seen:
                return rule
        rule = replace(self, tensors=plan_group(self.transforms, self.group, self.environment, seen, self.only))
        self._last_suited[:] = [(seen, rule)]
        return rule

    @lazy
    def _last_suited(self) -> list[tuple[SeenTypes, TransformNeeds]]:
        """The last answer of `suited_to`, if any, since a server's requests all have the same types."""
        return []

    @lazy
    def _tensor_needs(self) -> TensorNeeds:
        return TensorNeeds((), self.transforms.schema, self.tensors.recipes, self.conversion)

    @lazy
    def raw_needs(self) -> TensorNeeds:
        """For the tensors whose types the data decides."""
        return replace(self._tensor_needs, recipes=[recipe for recipe in self.tensors.recipes if not recipe.derived])

    @lazy
    def _derived(self) -> dict[FeaturePath, CompiledTransform]:
        return {(column.name,): column.transform for column in self.tensors.derivation.columns}

    @lazy
    def _skipped_inputs(self) -> list[FeaturePath]:
        """The features that a transform reads, and whose unreadable cells no other rule makes an error."""
        checked, reads = self.transforms.schema.checked_features, self.tensors.derivation.reads
        return [path for path in reads if path not in checked or checked[path].severity == "WARNING"]

    def _reader_of(self, path: FeaturePath) -> str:
        return next(transform.name for transform in self._derived.values() if path in transform.reads)

    def scan(self, batch: RuleBatch) -> Scanned:
        return batch.scanned(self.derive(batch.source)[1])

    def derive(self, batch: Batch) -> tuple[Batch, list[Violation]]:
        """The batch with the derived columns after its own, and what keeps its rows from becoming tensors."""
        data, refused = self.tensors.derivation.apply(batch)
        batch = replace(batch, data=data)
        columns = batch.columns()
        found = [_violation_of(each, columns) for each in refused]
        found += (self._at_input(each, refused, columns) for each in self._tensor_needs.violations(columns))
        if batch.failures:
            for path in self._skipped_inputs:
                cause = Cause(path, WRONG_TYPE, "something that could not be read", tensor=self._reader_of(path))
                found.append(Violation(cause, unreadable_rows(columns, [path])))
        return batch, [each for each in found if each.label is not None or each.rows.any()]

    def _at_input(self, found: Violation, refused: list[Refused], columns: Columns) -> Violation:
        """A violation in a derived column, laid at the feature that it came from, unless that has been blamed."""
        if (transform := self._derived.get(found.cause.feature)) is None:
            return found
        rows = found.rows & ~unreadable_rows(columns, transform.reads)
        for each in refused:
            if each.transform == transform.name:
                rows &= ~each.refusal.rows
        feature = next(iter(transform.reads), ())
        cause = found.cause._replace(feature=feature)
        if cause.type == LOW_FRACTION and transform.chains[0].input.key != feature:
            cause = cause._replace(verb="hold", found="values for which the sql is null", hint=FILL_HINT)
        elif cause.type == LOW_FRACTION:
            cause = cause._replace(hint=FILL_HINT)
        return Violation(cause, rows, partial(value_at, columns, feature))

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        yield from map(_finding_of, self.tensors.faults)
        yield from self.raw_needs.judge(state, totals)

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        yield from map(_finding_of, self.tensors.faults)
        raw = [recipe for recipe in self.tensors.recipes if recipe.name not in self.tensors.transforms]
        yield from replace(self._tensor_needs, recipes=raw).judge_statistics(dataset)
        for transform in self._derived.values():
            reason = f"the statistics do not tell whether transform {transform.name!r} takes every row"
            yield Unchecked(next(iter(transform.reads), ()), self.name, f"{reason}; validate the data itself")


def _violation_of(refused: Refused, columns: Columns) -> Violation:
    refusal, feature = refused.refusal, next(iter(refused.features), ())
    expected = f"{refusal.needed}, for transform {refused.transform!r}"
    cause = Cause(feature, refusal.type, refusal.found, expected, refusal.hint, tensor=refused.transform)
    rows = refusal.rows & ~unreadable_rows(columns, refused.features)
    return Violation(cause, rows, partial(value_at, columns, feature))


def _finding_of(fault: Unbuildable) -> Finding:
    if isinstance(fault, Unfitted):
        return Unchecked(fault.feature, "transform", fault.message)
    return Anomaly(fault.feature, "INVALID_SCHEMA_SPECIFICATION", fault.message, tensor=fault.tensor)
