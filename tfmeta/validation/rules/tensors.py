"""The converters' own preconditions as a rule, which is why data that validates also materializes."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns, Kind, Mask
from tfmeta.columns.samples import sample
from tfmeta.columns.spelling import Spelling
from tfmeta.findings import Anomaly, Finding
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import CompiledSchema
from tfmeta.schema.representations import Entry, Unbuildable, declared_representations, group_entries
from tfmeta.tensors.builder import Builder, form_in
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.forms import Form
from tfmeta.tensors.lists import columns_along
from tfmeta.tensors.plans import MisfitError, Plan, RaggedPlan, UnmetPrecondition
from tfmeta.tensors.recipes import Recipe, recipes_of
from tfmeta.validation.rule import ClearedColumn, Rule, RuleBatch, RuleContext, Scanned, Totals
from tfmeta.validation.rules.tensor_screens import can_be_screened, form_of, narrow_for
from tfmeta.validation.violations import LOW_FRACTION, WRONG_TYPE, Cause, Tallies, Tally, Violation

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset

_TYPES_SEEN = Cause((), WRONG_TYPE, "values")  # Only tallied: `judge` words the real cause.
_CLEARED = "cleared"  # The label that says that some columns were not decoded.


def build(context: RuleContext) -> Iterator[TensorNeeds | Anomaly]:
    """A rule for the default group's declared tensors, and one for all those of the chosen group.

    A tensor that cannot be built from any data is an Anomaly.
    """
    schema, environment, group = context.schema, context.environment, context.group
    groups: dict[str, Mapping[str, Entry]] = {"": declared_representations(schema, "")}
    if group is not None:
        groups[group] = group_entries(schema, group)
    for entries in groups.values():
        found = recipes_of(schema, entries, environment).values()
        for fault in (recipe for recipe in found if isinstance(recipe, Unbuildable)):
            yield Anomaly(fault.feature, "INVALID_SCHEMA_SPECIFICATION", fault.message, tensor=fault.tensor)
        if recipes := [recipe for recipe in found if isinstance(recipe, Recipe)]:
            yield TensorNeeds((), schema, recipes)


class _Seen(NamedTuple):
    """The label of the rows in which one of a tensor's features has values of this form."""

    tensor: str
    position: int
    form: Form


@dataclass(frozen=True)
class TensorNeeds(Rule):
    """Every row meets the preconditions of some tensors, and one dtype and rank fit all batches.

    With a `conversion` the dtypes and ranks are already fixed. Without, each batch is checked in its own.
    """

    name = "tensor_representation"
    joins_files = True
    schema: CompiledSchema
    recipes: Sequence[Recipe]
    conversion: Conversion | None = None

    @property
    def columns(self) -> list[FeaturePath]:
        return [path for recipe in self.recipes for path in recipe.plan.paths]

    @lazy
    def _skipped_inputs(self) -> dict[FeaturePath, str]:
        """The features that a tensor reads, and whose unreadable cells no other rule makes an error."""
        skipped = [
            feature.path for feature in self.schema.walk() if feature.is_skipped or feature.severity == "WARNING"
        ]
        return {
            path: recipe.name
            for recipe in self.recipes
            for path in recipe.plan.paths
            if any(path[: len(other)] == other for other in skipped)
        }

    @lazy
    def _last_suited(self) -> list[tuple[pa.Schema, Conversion, list[_Seen]]]:
        """The last answer of `_suited_to`, if any, since most batches have the types of the one before."""
        return []

    def needed_whole(self) -> Collection[str]:
        unscreened = (recipe for recipe in self.recipes if self.conversion or not can_be_screened(recipe))
        return {path[0] for recipe in unscreened for path in recipe.plan.paths}

    def narrow_column(self, name: str, screen: Screen) -> None:
        for recipe in self._reading(frozenset([name])).recipes:
            narrow_for(recipe, screen)

    @lazy
    def _parts(self) -> dict[frozenset[str], TensorNeeds]:
        return {}

    def _reading(self, names: frozenset[str]) -> TensorNeeds:
        """The rule for the tensors whose values are in these columns."""
        if names not in self._parts:
            recipes = [recipe for recipe in self.recipes if recipe.plan.paths[0][0] in names]
            self._parts[names] = replace(self, recipes=recipes)
        return self._parts[names]

    def scan(self, batch: RuleBatch) -> Scanned:
        names = frozenset(recipe.plan.paths[0][0] for recipe in self.recipes) if batch.cleared else frozenset()
        if not (cleared := {name: own for name, own in batch.cleared.items() if name in names}):
            return batch.scanned(self.violations(batch.columns))
        state, found = self._reading(names.difference(cleared)).scan(batch)
        state, bad = {**(state or {}), _CLEARED: Tally()}, list(found)
        for name, column in cleared.items():
            labelled, found = self._reading(frozenset([name]))._scan_cleared(batch, name, column)
            state, bad = state | labelled, [*bad, *found]
        return state, bad

    def _scan_cleared(self, batch: RuleBatch, name: str, column: ClearedColumn) -> Scanned:
        """For the tensors of one column. Its labels' tallies only say whether there is any such row."""
        scanned: Scanned = None, ()
        if column.suspects is not None:
            rows, values = column.suspects
            few = Columns(pa.record_batch([values], [name]), spelling=Spelling(batch.columns.spelling.paths))
            scanned = replace(batch, among=rows).scanned(self.violations(few))
        seen, bad = scanned
        in_suspects = {label.tensor for label, tally in (seen or {}).items() if tally.rows}
        form = form_of(column.type)
        tensors = [recipe.name for recipe in self.recipes if _has_labels(form, recipe.plan)]
        return {_Seen(own, 0, form): Tally(rows=int(column.has_values or own in in_suspects)) for own in tensors}, bad

    def needs_cleared_rows(self, state: Tallies, totals: Totals) -> bool:
        """Of a cleared column, only its type is known, and whether any row has a value."""
        return _CLEARED in state and any(self.judge(state, totals))

    def violations(self, columns: Columns) -> Iterator[Violation]:
        conversion = self.conversion
        if conversion is None:
            conversion, labels = self._suited_to(columns)
            yield from (_type_seen(conversion.builders[label.tensor], label, columns) for label in labels)
        for builder, precondition in conversion.unmet_preconditions(columns):
            if (rows := precondition.rows & ~unreadable_rows(columns, builder.plan.paths)).any():
                yield Violation(
                    self._cause_of(builder, precondition), rows, partial(value_at, columns, precondition.feature)
                )
        for path, tensor in self._skipped_inputs.items():
            if (rows := unreadable_rows(columns, [path])).any():
                yield Violation(Cause(path, WRONG_TYPE, "something that could not be read", tensor=tensor), rows)

    def sound_conversion(self, columns: Columns) -> Conversion | None:
        """The conversion for a batch's own types, if `judge` would have nothing against them in that batch alone."""
        if not all(recipe.takes_all([form_in(columns, recipe.plan.paths[0])]) for recipe in self.recipes):
            return None
        conversion, labels = self._suited_to(columns)
        is_unmet = any(conversion.builders[label.tensor].needs(label.position, label.form) for label in labels)
        return None if is_unmet else conversion

    def _cause_of(self, builder: Builder, precondition: UnmetPrecondition) -> Cause:
        """Worded and placed like the schema's own rules, so that one fault makes one anomaly."""
        expected = f"{precondition.needed}, for {builder.spec.kind} tensor {builder.name!r}"
        cause = Cause(
            precondition.feature,
            precondition.type,
            precondition.found,
            expected,
            precondition.hint,
            tensor=builder.name,
        )
        if precondition.type == LOW_FRACTION:
            return cause._replace(found="a value", verb="lack")
        sparse_features = (composite.path for composite in self.schema.composites if composite.kind == "sparse")
        if precondition.type.startswith("SPARSE_FEATURE") and (builder.name,) in sparse_features:
            return cause._replace(feature=(builder.name,))
        return cause

    def _suited_to(self, columns: Columns) -> tuple[Conversion, list[_Seen]]:
        """The conversion for this batch's own types, and the labels of those types."""
        for arrow_schema, conversion, labels in self._last_suited[:]:
            if arrow_schema.equals(columns.batch.schema):
                return conversion, labels
        builders = [_builder_for(recipe, form_in(columns, recipe.plan.paths[0])) for recipe in self.recipes]
        labels = [label for builder in builders for label in self._labels(builder, columns)]
        conversion = Conversion(builders)
        self._last_suited[:] = [(columns.batch.schema, conversion, labels)]
        return conversion, labels

    def _labels(self, builder: Builder, columns: Columns) -> Iterator[_Seen]:
        """The forms in this batch that might not go with another's."""
        if not _has_labels(builder.form, builder.plan):
            return
        for position, path in enumerate(builder.plan.paths[: None if isinstance(builder.plan, RaggedPlan) else 1]):
            form = form_in(columns, path)
            if form.kind is Kind.NULL:
                form = replace(form, depth=max(form.depth, builder.form.depth))
            yield _Seen(builder.name, position, form)

    def judge(self, state: Tallies, totals: Totals) -> Iterator[Finding]:
        """Settles each tensor's dtype and rank as materializing would, and blames the rows that do not fit them."""
        rereadable = totals.rereadable
        seen: dict[str, dict[_Seen, Tally]] = {}
        for label, tally in state.items():
            if isinstance(label, _Seen):
                seen.setdefault(label.tensor, {})[label] = tally
        for recipe in self.recipes:
            own = seen.get(recipe.name, {})
            forms = [
                label.form for label, tally in own.items() if not label.position and (tally.rows or not rereadable)
            ]
            try:
                builder = recipe.builder(recipe.settle(forms if rereadable else forms[:1], open_ended=not rereadable))
            except MisfitError as error:
                yield Anomaly(recipe.plan.paths[0], WRONG_TYPE, f"tensor {recipe.name!r} {error}", tensor=recipe.name)
            else:
                yield from _misfits(builder, own)

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        from tfmeta.validation.rules.tensors_stored import judge_tensor

        for recipe in self.recipes:
            yield from judge_tensor(recipe, dataset)


def _has_labels(form: Form, plan: Plan) -> bool:
    """Strings go with any others, unless the depth of their lists matters."""
    return form.kind is not Kind.BYTES or plan.keeps_depth


def _type_seen(builder: Builder, label: _Seen, columns: Columns) -> Violation:
    path = builder.plan.paths[label.position]
    rows = builder.plan.typed_rows(columns, path)
    if builder.needs(label.position, label.form):
        rows = np.zeros_like(rows)  # They do not even fit their own batch's builder, which blames them.
    return Violation(_TYPES_SEEN, rows, partial(value_at, columns, path), label)


def _builder_for(recipe: Recipe, form: Form) -> Builder:
    try:
        return recipe.builder(recipe.settle([form]))
    except MisfitError:  # The rows can still be checked; whether the type will do is judged at the end.
        return recipe.builder(recipe.expected)


def _misfits(builder: Builder, seen: Mapping[_Seen, Tally]) -> Iterator[Anomaly]:
    hint = "every batch of a tensor has one dtype and rank, so write all of the data with the same column types"
    blamed: dict[tuple[FeaturePath, str], list[Tally]] = {}
    for label, tally in seen.items():
        if tally.rows and (unmet := builder.needs(label.position, label.form)):
            path, expected = builder.plan.paths[label.position], f"{unmet[1]}, for tensor {builder.name!r}"
            cause = Cause(path, unmet[0], str(label.form), expected, hint, tensor=builder.name)
            blamed.setdefault((path, unmet[0]), []).append(replace(tally, causes=frozenset([cause])))
    for tallies in blamed.values():
        yield reduce(Tally.merge, tallies).anomaly()


def unreadable_rows(columns: Columns, paths: Iterable[FeaturePath]) -> Mask:
    """The rows in which one of the features is null only because it could not be read."""
    rows = np.zeros(columns.rows, np.bool_)
    for path in paths:
        for column in columns_along(columns, path) or [columns.stand_in(path[0])]:
            if column.unreadable is not None:
                rows |= column.rows_holding(column.unreadable, level=0)
    return rows


def value_at(columns: Columns, path: FeaturePath, row: int) -> object:
    """The feature's entry in a row or, where lists of structs lead to it, the whole column's."""
    along: list[Column] = columns_along(columns, path)
    if not along:
        return None
    return sample(along[0] if any(column.levels for column in along[:-1]) else along[-1], row, level=0)
