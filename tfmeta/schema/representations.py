"""The tensors that a schema declares, and those that its features imply."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from tfmeta.columns import Kind
from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.domains import IntValues
from tfmeta.schema.model import CompiledFeature, CompiledSchema, Composite, first_of_each_name
from tfmeta.wording import listed, suggestion


@dataclass(frozen=True, slots=True)
class Unbuildable:
    """Why no data could give a tensor. `feature` is the one to blame, and `reason` completes "tensor 'x' ..."."""

    tensor: str
    feature: FeaturePath
    reason: str

    @property
    def message(self) -> str:
        return f"tensor {self.tensor!r} {self.reason}"


Entry = TensorRepresentation | Unbuildable


def tensor_representations(schema: CompiledSchema, group: str = "") -> dict[str, TensorRepresentation]:
    """Every tensor of the group, or a SchemaError for the first that the schema implies but cannot describe."""
    representations = {}
    for name, entry in group_entries(schema, group).items():
        if isinstance(entry, Unbuildable):
            raise SchemaError(entry.message)
        representations[name] = entry
    return representations


def group_entries(schema: CompiledSchema, group: str, given_way: Collection[FeaturePath] = ()) -> dict[str, Entry]:
    """The declared tensors by name and then, in the default group, the implied ones in the schema's order.

    The features in `given_way`, and their fields, imply none. Transforms are left to `transforms.groups`.
    """
    declared = declared_representations(schema, group)
    entries: dict[str, Entry] = dict(declared)
    if group:
        return entries
    read = {dotted(path) for representation in declared.values() for path in source_paths(representation)}
    if given_way:
        read |= {dotted(path) for path in schema.by_path if any(path[: len(each)] == each for each in given_way)}
    for name, entry in _implied(schema, read).items():
        if isinstance(entry, Unbuildable) or not (name in declared or name in read):
            entries[name] = entry
    return entries


def declared_representations(schema: CompiledSchema, group: str) -> dict[str, TensorRepresentation]:
    """Just what the group declares. The default group may be absent, and any other must exist."""
    groups = schema.tensor_groups
    if group in groups:
        return dict(groups[group])
    if not group:
        return {}
    named = sorted(filter(None, groups))
    has = f"it has {listed([repr(name) for name in named], 10)}" if named else 'it has only the default group, ""'
    raise SchemaError(f"the schema has no tensor group {group!r}: {has}{suggestion(group, named)}")


def source_paths(representation: TensorRepresentation) -> tuple[FeaturePath, ...]:
    """The features that a tensor reads: its values first, then its indices or row lengths."""
    match representation.WhichOneof("kind"):
        case "dense_tensor":
            return ((representation.dense_tensor.column_name,),)
        case "varlen_sparse_tensor":
            return ((representation.varlen_sparse_tensor.column_name,),)
        case "sparse_tensor":
            sparse = representation.sparse_tensor
            return tuple((name,) for name in [sparse.value_column_name, *sparse.index_column_names])
        case "ragged_tensor":
            ragged = representation.ragged_tensor
            path = tuple(ragged.feature_path.step)
            return (path, *((*path[:-1], part.row_length) for part in ragged.partition if part.HasField("row_length")))
    return ()


def _implied(schema: CompiledSchema, read: set[str]) -> dict[str, Entry]:
    """The tensors of the sparse features, and of the features that neither those nor the tensors in `read` use."""
    features = first_of_each_name(schema.features)
    sparse_features = [composite for composite in schema.composites if composite.implies_tensor]
    entries = {sparse.path[0]: _sparse(sparse, features) for sparse in sparse_features}
    parts = {part for sparse in sparse_features for part in sparse.parts}
    owners: dict[str, FeaturePath] = {}
    for leaf in _leaves(feature for feature in features.values() if feature.path not in parts):
        if (name := dotted(leaf.path)) in read:
            continue
        if owners.setdefault(name, leaf.path) == leaf.path:
            entries[name] = _plain(leaf, schema.implies_ragged)
        else:
            clash = f"is implied by both {list(owners[name])} and {list(leaf.path)}; rename one of those features"
            entries[name] = Unbuildable(name, leaf.path, clash)
    return entries


def _leaves(features: Iterable[CompiledFeature]) -> Iterator[CompiledFeature]:
    for feature in features:
        if feature.implies_tensor:
            yield from _leaves(feature.children) if feature.kind is Kind.STRUCT else [feature]


def _plain(feature: CompiledFeature, as_ragged: bool) -> Entry:
    representation = TensorRepresentation()
    if len(feature.path) == 1 and feature.shape is not None:
        if feature.min_fraction != 1:
            reason = (
                "is dense, since its feature has a shape, but the feature may be missing; "
                "set presence.min_fraction to 1, declare the tensor with a default_value, or use value_count"
            )
            return Unbuildable(feature.name, feature.path, reason)
        representation.dense_tensor.column_name = feature.name
        representation.dense_tensor.shape.SetInParent()
        for size, name in zip(feature.shape, feature.dimension_names, strict=True):
            representation.dense_tensor.shape.dim.add(size=size, name=name)
    elif len(feature.path) > 1 or as_ragged:
        representation.ragged_tensor.feature_path.step.extend(feature.path)
    else:
        representation.varlen_sparse_tensor.column_name = feature.name
    return representation


def _sparse(sparse: Composite, features: Mapping[str, CompiledFeature]) -> Entry:
    values, *indices = (part[0] for part in sparse.parts)
    for name in [*indices, values]:
        if name not in features:
            reason = f"reads feature {name!r}, which the schema lacks{suggestion(name, features)}"
            return Unbuildable(sparse.path[0], sparse.path, reason)
    representation = TensorRepresentation()
    tensor = representation.sparse_tensor
    tensor.dense_shape.SetInParent()
    for name in indices:
        domain = features[name].domain
        if not isinstance(domain, IntValues) or features[name].domain_name is not None:
            tensor.dense_shape.dim.add(size=-1)
        elif domain.min == 0 and domain.max is not None and -1 <= domain.max < 2**63 - 1:
            tensor.dense_shape.dim.add(size=domain.max + 1)
        else:
            reason = (
                f"takes a dimension from the int_domain of {name!r}, which must have min: 0 and the last index as max"
            )
            return Unbuildable(sparse.path[0], (name,), reason)
    tensor.index_column_names.extend(indices)
    tensor.value_column_name = values
    if sparse.is_sorted:
        tensor.already_sorted = True
    return representation
