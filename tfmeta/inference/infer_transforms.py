"""A first transform for each feature of an inferred schema that a model cannot take as it is."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from tfmeta.columns import Kind
from tfmeta.errors import Notice
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import Feature, Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledFeature
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.wording import listed

MOST_WORDS = 100_000  # The top_k of a vocabulary that would be larger.
MOST_DISTINCT = 10_000_000  # Past this, counting the values costs more than it gives.
HASH_BUCKETS = 2**16

_EXACT_IN_FLOAT32 = 2**24
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)

Steps = list[dict[str, Any]]


def propose_transforms(schema: Schema, dataset: StoredDataset) -> None:
    """Each transform takes its feature's name, so the tensors keep the names of the columns."""
    _allow_lists(schema.feature, (), dataset)
    names, left_out = set(), []
    compiled = compile_schema(schema)
    for path, feature in compiled.checked_features.items():
        if feature.kind is Kind.STRUCT:
            continue
        name, lineage = dotted(path), [dataset.features[path[: end + 1]] for end in range(len(path))]
        is_taken = name in names or (len(path) > 1 and (name,) in compiled.by_path)
        if is_taken or any(stored.other_depths or custom.MIXED_LAYOUTS in stored.custom for stored in lineage):
            left_out.append(repr(name))
        elif (steps := _steps(feature, lineage)) is not None:
            schema.transform.add(name=name, input=[name], step=steps)
            names.add(name)
    if left_out:
        causes = "layouts that differ between files, or a name that is taken"
        warnings.warn(f"no transform is proposed for {listed(left_out)}: {causes}", Notice, stacklevel=2)


def _allow_lists(features: Iterable[Feature], parent: FeaturePath, dataset: StoredDataset) -> None:
    """Counts leave nulls out, so lists such as [7, null] get a maximum of 1. To a transform that would mean flat."""
    for feature in features:
        path = (*parent, feature.name)
        if dataset.features[path].null_values and feature.value_count.max == 1:
            feature.value_count.ClearField("max")
        _allow_lists(feature.struct_domain.feature, path, dataset)


def _steps(feature: CompiledFeature, lineage: list[StoredFeature]) -> Steps | None:
    """None where the feature's own tensor will do. With no steps, a transform still makes lists ragged."""
    stored = lineage[-1]
    lacks_structs = any(struct.missing or struct.null_values for struct in lineage[:-1])
    is_single = all(level.shortest == level.longest == 1 for each in lineage for level in each.levels)
    has_nulls = stored.null_values or lacks_structs or (stored.missing and (is_single or len(lineage) > 1))
    has_gaps = bool(has_nulls or not stored.value_count)
    if feature.kind is Kind.FLOAT:
        steps = _floats(stored, has_gaps)
    elif feature.kind is Kind.BYTES or stored.is_categorical:
        steps = [_ids(stored)]
    elif has_gaps:
        steps = [_filled_integers(stored, is_single and not stored.null_values)]
    elif feature.shape is not None and len(lineage) == 1:
        return None
    else:
        steps = []
    if lacks_structs and feature.shape is not None and len(feature.shape) == 1:
        # Where the struct is null the row has no list, which only padding can supply.
        steps.append({"pad": {"length": feature.shape[0]}})
    return steps


def _ids(stored: StoredFeature) -> dict[str, Any]:
    """A vocabulary would keep a sensitive feature's values in the schema."""
    if stored.is_concealed or not stored.value_count or (stored.unique or 0) > MOST_DISTINCT:
        return {"hash": {"buckets": HASH_BUCKETS}}
    return {"vocabulary": {"top_k": MOST_WORDS} if (stored.unique or 0) > MOST_WORDS else {}}


def _floats(stored: StoredFeature, has_gaps: bool) -> Steps:
    steps: Steps = []
    if stored.range is not None and max(map(abs, stored.range)) > _LARGEST_FLOAT32:
        steps.append({"clip": {"min": -_LARGEST_FLOAT32, "max": _LARGEST_FLOAT32}})
    if (has_gaps or stored.nan_count) and stored.range is not None:
        return [*steps, {"fill": {"statistic": "MEAN"}}]
    if has_gaps or stored.nan_count:
        steps.append({"fill": {"number": 0}})
    return [*steps, {"cast": {"dtype": "float32"}}]


def _filled_integers(stored: StoredFeature, is_single: bool) -> dict[str, Any]:
    """A median gives float32, which suits a quantity, but neither flags, times, large ids nor lists of ids."""
    least, most = stored.range or (0, 0)
    is_quantity = is_single and stored.unit is None and 1 < max(-least, most) <= _EXACT_IN_FLOAT32
    return {"fill": {"statistic": "MEDIAN"} if is_quantity else {"number": 0}}
