"""All the differences between two schemas: in their constraints, in their tensors, and in their errors."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from tfmeta.jobs.lint import groups_of, lint
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.changes import SchemaChange
from tfmeta.schema.diff import constraint_changes
from tfmeta.schema.field_changes import differences
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.schema.representations import declared_representations, source_paths
from tfmeta.tensors import TensorSpec
from tfmeta.transforms.changes import transform_changes
from tfmeta.transforms.compiler import Transforms, sound_transforms, still_suited
from tfmeta.transforms.groups import plan_group, specs_of
from tfmeta.wording import listed

_FIELD = "tensor_representation_group"


class _Tensor(NamedTuple):
    """`feature` is the first that it reads. `may_refuse` is None unless it comes from a transform."""

    representation: TensorRepresentation
    spec: TensorSpec
    is_declared: bool
    feature: FeaturePath
    may_refuse: bool | None


def diff(old: CompiledSchema, new: CompiledSchema) -> list[SchemaChange]:
    """Every change, grouped by feature. Changes to the schema as a whole come last."""
    if old.proto == new.proto:
        return []
    before, after = sound_transforms(old)[0], sound_transforms(new)[0]
    changes = [*constraint_changes(old, new), *transform_changes(before, after), *_tensor_changes(before, after)]
    changes += _new_errors(old, new)
    order = {path: place for place, path in enumerate(dict.fromkeys(change.feature for change in changes))}
    changes.sort(key=lambda change: (not change.feature, order[change.feature]))
    return changes or [SchemaChange((), "", "the schemas differ only in empty, repeated or reordered parts")]


def _new_errors(old: CompiledSchema, new: CompiledSchema) -> Iterator[SchemaChange]:
    errors = [fault for fault in lint(new) if fault.severity == "ERROR"]
    # An old error is no news, even if its numbers have moved.
    known = (
        {(fault.feature, fault.type, fault.tensor, _wording(fault.message)) for fault in lint(old)} if errors else ()
    )
    for fault in errors:
        if (fault.feature, fault.type, fault.tensor, _wording(fault.message)) not in known:
            yield SchemaChange(fault.feature, "", f"new error: {fault.message}", True, tensor=fault.tensor)


def _wording(message: str) -> str:
    return "".join(filter(str.isalpha, message))


def _tensor_changes(before: Transforms, after: Transforms) -> Iterator[SchemaChange]:
    old, new = before.schema, after.schema
    old_groups, new_groups, features = groups_of(old), groups_of(new), old.by_path
    for group in sorted({*old_groups, *new_groups}):
        if group not in new_groups:
            yield SchemaChange((), _FIELD, f"tensor group {group!r} is removed", changes_tensor=True)
        elif group not in old_groups:
            names = listed([repr(name) for name in declared_representations(new, group)]) or "no tensors"
            yield SchemaChange((), _FIELD, f"tensor group {group!r} is added, with {names}")
        else:
            changes = list(
                _group_changes(group, _tensors(before, after, group), _tensors(after, before, group), features)
            )
            yield from changes
            yield from _idle_changes(old, new, group, {change.tensor for change in changes})


def _group_changes(
    group: str, old: dict[str, _Tensor], new: dict[str, _Tensor], old_features: Mapping[FeaturePath, CompiledFeature]
) -> Iterator[SchemaChange]:
    read = {path for tensor in old.values() for path in source_paths(tensor.representation)}
    always_read = {
        path for tensor in old.values() if tensor.is_declared for path in source_paths(tensor.representation)
    }
    for name, tensor in {**old, **new}.items():
        # Without a group, validation checks only what the default one declares.
        known = always_read if tensor.is_declared else read
        may_reject = not _is_met_already(tensor.representation, old_features, known)
        if tensor.may_refuse is not None:
            may_reject = tensor.may_refuse or (tensor.is_declared and may_reject)
        for message, rejects, alters in _compare(old.get(name), new.get(name), may_reject):
            yield SchemaChange(tensor.feature, _FIELD, f"{_label(name, group)} {message}", rejects, alters, name)


def _idle_changes(
    old: CompiledSchema, new: CompiledSchema, group: str, told: set[str | None]
) -> Iterator[SchemaChange]:
    """Declarations that differ to no effect: in a label, say, or in a tensor that cannot be built either way."""
    before, after = declared_representations(old, group), declared_representations(new, group)
    for name in sorted({*before, *after} - told):
        if name not in before or name not in after:
            message = f"{_label(name, group)} is {'added' if name in after else 'removed'}, but cannot be built"
            yield SchemaChange((), _FIELD, message, tensor=name)
            continue
        for found in differences(before[name], after[name]):
            yield SchemaChange((), _FIELD, f"{_label(name, group)}: {found.message}", tensor=name)


def _label(name: str, group: str) -> str:
    return f"tensor {name!r}" + (f" of group {group!r}" if group else "")


def _tensors(transforms: Transforms, other: Transforms, group: str) -> dict[str, _Tensor]:
    """Where only the other schema is fitted, the types that it has recorded stand for both."""
    schema, declared = transforms.schema, declared_representations(transforms.schema, group)
    seen = still_suited(other.recorded, schema)
    planned, tensors = plan_group(transforms, group, None, seen, as_if_fitted=True), {}
    for name, spec in specs_of(planned).items():
        if isinstance(spec, TensorSpec):
            representation, read = planned.representations[name], planned.transforms.get(name)
            feature = next(iter(read[0].reads), ()) if read else source_paths(representation)[0]
            may_refuse = any(each.may_refuse(schema) for each in read) if read else None
            spec = replace(spec, num_ids=None, num_ids_by_input=())  # Ids are compared with the transforms.
            tensors[name] = _Tensor(representation, spec, name in declared, feature, may_refuse)
    return tensors


def _compare(old: _Tensor | None, new: _Tensor | None, may_reject: bool) -> Iterator[tuple[str, bool, bool]]:
    """What happens to the tensor, whether that rejects data, and whether it alters the tensor."""
    if new is None:
        assert old is not None
        yield f"({old.spec}) is removed", False, True
        return
    if old is None:
        if (
            new.is_declared or may_reject or new.may_refuse is not None
        ):  # An implied tensor follows from a change that is told already.
            yield f"({new.spec}) is added" + ", and the data must fit it" * may_reject, may_reject, False
        return
    if new.is_declared and not old.is_declared:
        yield "is now declared, so validation always checks it", may_reject, False
    elif old.is_declared and not new.is_declared:
        yield "is no longer declared, only implied", False, False
    if old.spec != new.spec:
        is_redeclared = new.is_declared and _layout(old.representation) != _layout(new.representation)
        yield f"changes from {old.spec} to {new.spec}", may_reject and is_redeclared, True
    elif _layout(old.representation) != _layout(new.representation):
        sources = listed([repr(dotted(path)) for path in source_paths(new.representation)])
        yield f"is now built another way, from {sources}", may_reject, False
    if old.representation.WhichOneof("kind") == new.representation.WhichOneof("kind"):
        yield from _options(old.representation, new.representation)


def _options(old: TensorRepresentation, new: TensorRepresentation) -> Iterator[tuple[str, bool, bool]]:
    loses_default = not new.dense_tensor.HasField("default_value")
    for found in differences(old.dense_tensor, new.dense_tensor, only=["default_value"]):
        yield f"changes: {found.message}", loses_default, False
    for found in differences(old.sparse_tensor, new.sparse_tensor, only=["already_sorted"]):
        yield f"changes: {found.message}", new.sparse_tensor.already_sorted, False


def _layout(tensor: TensorRepresentation) -> object:
    """What the tensor needs of the data, apart from its options."""
    sizes = [dim.size for dim in [*tensor.dense_tensor.shape.dim, *tensor.sparse_tensor.dense_shape.dim]]
    return tensor.WhichOneof("kind"), source_paths(tensor), sizes, list(tensor.ragged_tensor.partition)


def _is_met_already(
    tensor: TensorRepresentation, old_features: Mapping[FeaturePath, CompiledFeature], read: set[FeaturePath]
) -> bool:
    """Whether all data that fitted the old schema gives this tensor. Even a varlen one refuses a null in a list.

    `read` are the features that some old tensor read, and so held to that much.
    """
    paths = source_paths(tensor)
    is_dense, has_default = tensor.HasField("dense_tensor"), tensor.dense_tensor.HasField("default_value")
    if not any(path in old_features for path in paths):
        return has_default or not is_dense
    takes_any_list = not (is_dense or tensor.HasField("sparse_tensor") or tensor.ragged_tensor.partition)
    if takes_any_list and paths[0] in read:
        return True
    feature = old_features.get(paths[0])
    if len(paths) > 1 or len(paths[0]) > 1 or feature is None or feature.is_skipped or feature.shape is None:
        return False
    if not is_dense:
        return takes_any_list
    size, cells = math.prod(feature.shape), math.prod(dim.size for dim in tensor.dense_tensor.shape.dim)
    # A feature's shape lets its values nest in any way, and a tensor of two dimensions does not.
    is_a_vector = len(tensor.dense_tensor.shape.dim) <= 1
    return size == cells and is_a_vector and (has_default or feature.min_fraction == 1)
