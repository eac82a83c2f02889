"""The tensors of a group, where some read derived columns."""

import copy
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.model import CompiledSchema
from tfmeta.schema.representations import Entry, Unbuildable, declared_representations, group_entries, source_paths
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.forms import Form
from tfmeta.tensors.plans import DensePlan
from tfmeta.tensors.recipes import Recipe, recipes_of
from tfmeta.transforms.compiler import CompiledTransform, Transforms, compile_transforms
from tfmeta.transforms.derivation import Derivation, DerivedColumn
from tfmeta.transforms.inputs import SeenTypes, kind_of
from tfmeta.transforms.values import UnsuitedError
from tfmeta.wording import listed


class Unfitted(Unbuildable):
    """A tensor that lacks only `fit`."""


@dataclass(frozen=True)
class TensorGroup:
    """A recipe for each tensor, or why there can be none, and the columns that must be derived for the recipes.

    `transforms` has the transforms that each tensor reads, for those that read any. `representations` describe
    the tensors, and name transforms as their columns.
    """

    entries: Mapping[str, Recipe | Unbuildable]
    derivation: Derivation
    transforms: Mapping[str, tuple[CompiledTransform, ...]]
    representations: Mapping[str, TensorRepresentation]

    @property
    def recipes(self) -> list[Recipe]:
        return [entry for entry in self.entries.values() if isinstance(entry, Recipe)]

    @property
    def faults(self) -> list[Unbuildable]:
        return [entry for entry in self.entries.values() if isinstance(entry, Unbuildable)]

    @property
    def raw_paths(self) -> list[FeaturePath]:
        """The features that the tensors read, by themselves or through a transform."""
        derived = {(column.name,) for column in self.derivation.columns}
        direct = [path for recipe in self.recipes for path in recipe.plan.paths if path not in derived]
        return list(dict.fromkeys([*direct, *self.derivation.reads]))

    def raise_for_faults(self) -> None:
        for fault in self.faults:
            raise SchemaError(fault.message)


def plan_group(
    transforms: Transforms,
    group: str,
    environment: str | None,
    seen: SeenTypes | None = None,
    only: Collection[str] | None = None,
    as_if_fitted: bool = False,
) -> TensorGroup:
    """`seen` has the types of inputs that `fit` did not record, and `only` the tensors to plan if not all.

    `as_if_fitted` plans the tensors of unfitted transforms too. Those can be described, but not built.
    """
    schema, types = transforms.schema, {**(seen or {}), **transforms.recorded}
    entries: dict[str, Entry] = {}
    described: dict[str, TensorRepresentation] = {}
    columns: dict[str, DerivedColumn] = {}
    readers: dict[str, tuple[CompiledTransform, ...]] = {}
    for name, (entry, read) in _entries(transforms, group).items():
        if (only is not None and name not in only) or not all(each.belongs_to(environment, schema) for each in read):
            continue
        if not read:
            assert entry is not None
            entries[name] = entry
            if isinstance(entry, TensorRepresentation):
                described[name] = entry
            continue
        readers[name] = read
        bound = {each.name: columns.get(each.name) or _bound(each, name, schema, types, as_if_fitted) for each in read}
        if faults := [found for found in bound.values() if isinstance(found, Unbuildable)]:
            entries[name] = faults[0]
            continue
        columns |= {key: found for key, found in bound.items() if isinstance(found, DerivedColumn)}
        described[name] = entry if isinstance(entry, TensorRepresentation) else _own(columns[name])
        entries[name] = _renamed(described[name], columns)
    by_path: dict[FeaturePath, DerivedColumn] = {(column.name,): column for column in columns.values()}
    forms = {path: _form(column) for path, column in by_path.items()}
    planned = {
        name: _finished(entry, by_path) for name, entry in recipes_of(schema, entries, environment, forms).items()
    }
    used = {path for entry in planned.values() if isinstance(entry, Recipe) for path in entry.plan.paths}
    derivation = Derivation(tuple(column for path, column in by_path.items() if path in used), types)
    return TensorGroup(
        planned, derivation, {name: read for name, read in readers.items() if name in planned}, described
    )


def schema_specs(
    schema: CompiledSchema, group: str = "", environment: str | None = None
) -> dict[str, TensorSpec | Unbuildable]:
    """Each tensor's spec from the schema alone, or why it cannot be built.

    A feature gives only a type, so dtypes are those of tf.Example: int64, float32 and bytes. Real columns keep
    their own width, and may nest more deeply than a schema without `value_counts` tells. A transform gives
    what it would for the types that `fit` saw.
    """
    schema.check_environment(environment)
    return specs_of(plan_group(compile_transforms(schema), group, environment))


def specs_of(group: TensorGroup) -> dict[str, TensorSpec | Unbuildable]:
    return {
        name: entry if isinstance(entry, Unbuildable) else entry.builder(entry.expected).spec
        for name, entry in group.entries.items()
    }


def _entries(transforms: Transforms, group: str) -> dict[str, tuple[Entry | None, tuple[CompiledTransform, ...]]]:
    """Each tensor with the transforms that it reads. A transform's own tensor has None for its entry."""
    schema, by_name = transforms.schema, transforms.by_name
    entries: dict[str, tuple[Entry | None, tuple[CompiledTransform, ...]]] = {}
    for name, declared in declared_representations(schema, group).items():
        paths = source_paths(declared)
        entries[name] = declared, tuple(by_name[path[0]] for path in paths if len(path) == 1 and path[0] in by_name)
    if group:
        return entries
    replaced = {transform.name for _, read in entries.values() for transform in read}
    for name, transform in by_name.items():
        if name not in replaced:
            entries.setdefault(name, (None, (transform,)))
    given_way = [path for transform in by_name.values() for path in transform.reads]
    for name, entry in group_entries(schema, group, given_way).items():
        entries.setdefault(name, (entry, ()))
    return entries


def _bound(
    transform: CompiledTransform, tensor: str, schema: CompiledSchema, types: SeenTypes, as_if_fitted: bool
) -> DerivedColumn | Unbuildable:
    feature = next(iter(transform.reads), ())
    subject = "is a transform that" if tensor == transform.name else f"reads transform {transform.name!r}, which"
    name = f"{transform.name} (transformed)"
    while (name,) in schema.by_path:
        name += "'"
    try:
        column = DerivedColumn.of(name, transform, types)
    except UnsuitedError as error:
        return Unbuildable(tensor, feature, f"{subject} {error}")
    if (steps := transform.unfitted_steps) and not as_if_fitted:
        advice = "run `tfmeta fit` or tfmeta.fit, and use the schema that it gives"
        return Unfitted(tensor, feature, f"{subject} is not fitted, or was edited since ({listed(steps)}); {advice}")
    return column


def _form(column: DerivedColumn) -> Form:
    return Form(kind_of(column.type.dtype), column.type.dtype, max(column.type.depth, 1))


def _own(column: DerivedColumn) -> TensorRepresentation:
    """The tensor that a transform gives where none is declared."""
    representation = TensorRepresentation()
    if column.type.depth and column.type.shape is None:
        representation.ragged_tensor.feature_path.step.append(column.transform.name)
        return representation
    representation.dense_tensor.column_name = column.transform.name
    for size in column.type.shape or ():
        representation.dense_tensor.shape.dim.add(size=size)
    return representation


def _renamed(declared: TensorRepresentation, columns: Mapping[str, DerivedColumn]) -> TensorRepresentation:
    """A copy that reads derived columns where the declared one names transforms."""

    def renamed(name: str) -> str:
        return columns[name].name if name in columns else name

    representation = copy.copy(declared)
    match kind := representation.WhichOneof("kind"):
        case "dense_tensor" | "varlen_sparse_tensor":
            tensor = getattr(representation, kind)
            tensor.column_name = renamed(tensor.column_name)
        case "sparse_tensor":
            sparse = representation.sparse_tensor
            sparse.value_column_name = renamed(sparse.value_column_name)
            sparse.index_column_names[:] = map(renamed, list(sparse.index_column_names))
        case "ragged_tensor":
            ragged = representation.ragged_tensor
            ragged.feature_path.step[0] = renamed(ragged.feature_path.step[0])
            for partition in ragged.partition:
                if partition.HasField("row_length"):
                    partition.row_length = renamed(partition.row_length)
    return representation


def _finished(entry: Recipe | Unbuildable, columns: Mapping[FeaturePath, DerivedColumn]) -> Recipe | Unbuildable:
    """A recipe with the bounds of its ids, or a fault that is laid at a feature and not at a derived column."""
    if isinstance(entry, Unbuildable):
        if entry.feature not in columns:
            return entry
        return replace(entry, feature=next(iter(columns[entry.feature].transform.reads), ()))
    if (column := columns.get(entry.plan.paths[0])) is None:
        return entry
    default = entry.plan.default if isinstance(entry.plan, DensePlan) else None
    filler = default if isinstance(default, int) else 0
    bounds = tuple(max(bound, filler + 1) for bound in column.num_ids if bound is not None)
    if len(bounds) < len(column.num_ids):
        return entry
    return replace(entry, num_ids=bounds, least_id=int(min(0, filler, *column.type.constants)))
