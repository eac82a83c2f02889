"""Explicit tensor representations for an inferred schema."""

import warnings

from tfmeta.columns import Kind
from tfmeta.errors import Notice
from tfmeta.paths import dotted
from tfmeta.proto import FixedShape, Schema, TensorRepresentation
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledFeature
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.wording import listed


def declare_tensors(schema: Schema, dataset: StoredDataset) -> None:
    """Give the default group a tensor for each feature from which one can be built, and that no transform reads."""
    tensors: dict[str, TensorRepresentation] = {}
    left_out, transformed = [], {transform.name for transform in schema.transform}
    for path, feature in compile_schema(schema).checked_features.items():
        if feature.domain_field == "struct_domain" or dotted(path) in transformed:
            continue
        lineage = [dataset.features[path[: end + 1]] for end in range(len(path))]
        if dotted(path) in tensors or not all(map(_can_be_a_tensor, lineage)):
            left_out.append(repr(dotted(path)))
        else:
            tensors[dotted(path)] = _representation(feature)
    for name, tensor in tensors.items():
        schema.tensor_representation_group[""].tensor_representation[name].CopyFrom(tensor)
    if left_out:
        causes = "no values, nulls among the values, types that differ between files, or a name that is taken"
        warnings.warn(f"no tensor is declared for {listed(left_out)}: {causes}", Notice, stacklevel=2)


def _can_be_a_tensor(stored: StoredFeature) -> bool:
    if not stored.present or stored.kind is Kind.NULL or stored.null_values or custom.MIXED_LAYOUTS in stored.custom:
        return False
    # Below a struct, a missing value is a hole among the values, and statistics do not tell those from lists of one.
    may_be_flat = [(level.shortest, level.longest) for level in stored.levels] == [(1, 1)]
    return not stored.other_depths and not (len(stored.path) > 1 and may_be_flat and stored.missing)


def _representation(feature: CompiledFeature) -> TensorRepresentation:
    tensor = TensorRepresentation()
    if len(feature.path) > 1 or len(feature.value_counts) > 1:
        tensor.ragged_tensor.feature_path.step.extend(feature.path)
    elif feature.shape is not None:
        tensor.dense_tensor.column_name = feature.name
        tensor.dense_tensor.shape.CopyFrom(FixedShape(dim=[{"size": size} for size in feature.shape]))
    else:
        tensor.varlen_sparse_tensor.column_name = feature.name
    return tensor
