"""The tensors that a schema asks for, and how each one's dtype and rank are settled from the data's types."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tfmeta.columns import Kind, LogicalType, column_type
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.schema.representations import Entry, Unbuildable, source_paths
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.forms import Form
from tfmeta.tensors.plans import DensePlan, MisfitError, Plan, plan_of
from tfmeta.wording import suggestion

_USUAL: dict[Kind, np.dtype[Any]] = {
    Kind.INT: np.dtype(np.int64),
    Kind.FLOAT: np.dtype(np.float32),
    Kind.BYTES: np.dtype(object),
}
_ROOMIER: dict[Kind, np.dtype[Any]] = {Kind.INT: np.dtype(np.uint64), Kind.FLOAT: np.dtype(np.float64)}


@dataclass(frozen=True, slots=True)
class Recipe:
    """A plan, with the form that the schema leads one to expect of its values.

    `derived` values come from a transform, so they have exactly that form. `num_ids` is as in `TensorSpec`, by input.
    A logical type fixes the dtype and the unit, but not the depth.
    """

    name: str
    plan: Plan
    expected: Form
    derived: bool = False
    num_ids: tuple[int, ...] = ()
    has_logical_type: bool = False
    least_id: int = 0  # Below 0 where a step or a default puts such a number among the ids.

    def builder(self, form: Form) -> Builder:
        """Raises MisfitError."""
        return Builder(self.name, self.plan, form, self.num_ids)

    def takes_all(self, forms: Collection[Form]) -> bool:
        """Whether the tensor can be built, with one dtype and rank, from all of these that are of the right type."""
        try:
            builder = self.builder(self.settle(forms))
        except MisfitError:
            return False
        return not any(builder.needs(0, form) for form in forms if self.admits(form))

    def admits(self, form: Form) -> bool:
        """Whether values of this form are of the feature's type."""
        return form.kind in (self.expected.kind, Kind.NULL)

    def settle(self, forms: Iterable[Form], *, open_ended: bool = False) -> Form:
        """The form that takes as many as it can of these, the earlier first. `open_ended` says that more may come."""
        if self.derived:
            return self.expected
        admitted = [form for form in forms if self.admits(form)]
        typed = [form for form in admitted if form.dtype is not None]
        if not typed:
            dtype = np.dtype(np.float64) if open_ended and self.expected.kind is Kind.FLOAT else self.expected.dtype
            return replace(self.expected, dtype=dtype, depth=max(form.depth for form in [self.expected, *admitted]))
        if self.has_logical_type:
            return replace(self.expected, depth=typed[0].depth)
        settled = typed[0]
        for form in typed[1:]:
            assert settled.dtype is not None
            assert form.dtype is not None
            wider = np.promote_types(settled.dtype, form.dtype)
            # No integer holds both int64 and uint64, so numpy offers a float.
            if form.is_like(settled) and (wider.kind == "f") == (form.kind is Kind.FLOAT):
                settled = replace(settled, dtype=wider, unit=settled.unit or form.unit)
        return settled


def recipes_of(
    schema: CompiledSchema,
    entries: Mapping[str, Entry],
    environment: str | None = None,
    derived: Mapping[FeaturePath, Form] | None = None,
) -> dict[str, Recipe | Unbuildable]:
    """A recipe for each tensor, or why there can be none. Those that read outside the environment are left out.

    `derived` has the forms of the columns that transforms add to the features.
    """
    if not entries:
        return {}
    features = schema.by_path
    elsewhere = {path for path, feature in features.items() if not feature.belongs_to(environment)}
    recipes: dict[str, Recipe | Unbuildable] = {}
    for name, entry in entries.items():
        paths = (entry.feature,) if isinstance(entry, Unbuildable) else source_paths(entry)
        if any(path[:length] in elsewhere for path in paths for length in range(1, len(path) + 1)):
            continue
        try:
            if isinstance(entry, Unbuildable):
                recipes[name] = entry
            else:
                recipes[name] = _recipe(name, plan_of(entry), features, derived or {})
        except MisfitError as error:
            recipes[name] = Unbuildable(name, paths[0] if paths else (), str(error))
    return recipes


def _recipe(
    name: str, plan: Plan, features: Mapping[FeaturePath, CompiledFeature], derived: Mapping[FeaturePath, Form]
) -> Recipe:
    for path in plan.paths:
        if path not in features and path not in derived:
            near = suggestion(dotted(path), map(dotted, features))
            raise MisfitError(f"reads feature {dotted(path)!r}, which the schema lacks{near}")
    for path in plan.paths[1:]:
        if (derived.get(path) or features[path]).kind is not Kind.INT:
            raise MisfitError(f"takes indices or row lengths from {dotted(path)!r}, which must be of type INT")
    path = plan.paths[0]
    recipe = Recipe(name, plan, derived.get(path) or _expected_form(plan, features), path in derived)
    if path not in derived and (logical := features[path].logical_type) is not None:
        recipe = replace(recipe, expected=_of_logical_type(recipe.expected, logical, plan), has_logical_type=True)
    recipe.builder(recipe.expected)
    return recipe


def _expected_form(plan: Plan, features: Mapping[FeaturePath, CompiledFeature]) -> Form:
    path = plan.paths[0]
    kind = features[path].kind
    if kind is None:
        raise MisfitError(f"reads feature {dotted(path)!r}, which has no type")
    dtype = _USUAL.get(kind)
    if kind in _ROOMIER and isinstance(plan, DensePlan) and not plan.default_fits(_USUAL[kind]):
        dtype = _ROOMIER[kind]
    return Form(kind, dtype, _stated_depth(path, features))


def _of_logical_type(plain: Form, logical: LogicalType, plan: Plan) -> Form:
    """The form of such a column in every format, unless a default needs more room."""
    stored = column_type(logical.arrow_type)
    assert stored.dtype is not None
    is_too_narrow = logical.kind is Kind.INT and isinstance(plan, DensePlan) and not plan.default_fits(stored.dtype)
    return replace(plain, dtype=plain.dtype if is_too_narrow else stored.dtype, unit=stored.unit)


def _stated_depth(path: FeaturePath, features: Mapping[FeaturePath, CompiledFeature]) -> int:
    """The fewest levels of lists that the schema allows on the path."""
    depth = sum(_levels(features[path[:length]]) for length in range(1, len(path) + 1))
    return max(depth, 2 if path[0] == SEQUENCE_COLUMN else 1)


def _levels(feature: CompiledFeature) -> int:
    if len(feature.value_counts) > 1:
        return len(feature.value_counts)
    return int(any(max(count.min, count.max or 0) > 1 for count in feature.value_counts))
