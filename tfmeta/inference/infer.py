"""A schema from statistics. The data behind the statistics fits it."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

from tfmeta.columns import Kind, LogicalType
from tfmeta.errors import Notice, UsageError
from tfmeta.inference.infer_domains import add_range, infer_domain
from tfmeta.inference.infer_logical import add_time_range, declare, declaring, shown_type
from tfmeta.io.request import expected_types
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import Feature, FeatureType, HistogramSelection, LifecycleStage, Schema, ValueCount
from tfmeta.statistics import custom
from tfmeta.statistics.converting import as_declared
from tfmeta.statistics.stored import StoredDataset, StoredFeature, StoredLevel
from tfmeta.wording import listed

_TYPES = {Kind.INT: FeatureType.INT, Kind.FLOAT: FeatureType.FLOAT, Kind.STRUCT: FeatureType.STRUCT}


@dataclass(frozen=True, slots=True)
class Extras:
    """What to add to the schema that TFDV would infer."""

    ranges: bool = False
    tensors: bool = False
    drift_threshold: float | None = None
    logical_types: bool = False
    transforms: bool = False

    def __post_init__(self) -> None:
        if self.drift_threshold is not None and not 0 <= self.drift_threshold <= 1:
            raise UsageError(f"the drift threshold is {self.drift_threshold}; a distance lies from 0 to 1, try 0.1")


def infer(dataset: StoredDataset, extras: Extras) -> Schema:
    if not dataset.rows:
        warnings.warn("the data has no rows, so the schema says no more than its columns' types", Notice, stacklevel=2)
    schema = Schema()
    shown = {path: shown_type(stored) for path, stored in dataset.features.items()} if extras.logical_types else {}
    if logical_types := {path: logical for path, logical in shown.items() if logical is not None}:
        dataset = as_declared(dataset, expected_types(declaring(logical_types)))
    inferrer = Inferrer(schema, dataset, extras, shapes=True, logical_types=logical_types)
    for stored in dataset.children():
        inferrer.describe(stored, schema.feature.add())
    if extras.transforms:
        from tfmeta.inference.infer_transforms import propose_transforms

        propose_transforms(schema, dataset)
    if extras.tensors:
        from tfmeta.inference.infer_tensors import declare_tensors

        declare_tensors(schema, dataset)
    return schema


class Inferrer:
    """Describes columns as features of `schema`, which gains their string domains."""

    def __init__(
        self,
        schema: Schema,
        dataset: StoredDataset,
        extras: Extras,
        *,
        shapes: bool,
        logical_types: Mapping[FeaturePath, LogicalType] | None = None,
    ) -> None:
        self._logical_types = logical_types or {}
        self._schema, self._dataset, self._extras, self._shapes = schema, dataset, extras, shapes
        domains = (schema.string_domain, schema.int_domain, schema.float_domain)
        self._domain_names = {domain.name for of_type in domains for domain in of_type}

    def describe(self, stored: StoredFeature, feature: Feature) -> None:
        feature.name, feature.type = stored.path[-1], feature_type(stored)
        if custom.JSON_TEXT in stored.custom:
            feature.annotation.tag.append("json_text")
        if stored.is_concealed:
            feature.sensitive = True
        if stored.proto.HasField("validation_derived_source"):
            adopt_source(stored, feature)
        if (trouble := _type_trouble(stored)) is not None:
            feature.lifecycle_stage = LifecycleStage.DEPRECATED
            message = f"{dotted(stored.path)!r} {trouble}, so no type fits it; it is marked DEPRECATED, and not checked"
            warnings.warn(message, Notice, stacklevel=2)
            return
        if stored.path in self._logical_types:
            declare(self._logical_types[stored.path], feature)
        feature.presence.min_count = int(stored.present >= 1)  # Weights may add up to less.
        if stored.kind is Kind.STRUCT:
            feature.struct_domain.SetInParent()
            for child in self._dataset.children(stored.path):
                self.describe(child, feature.struct_domain.feature.add())
        if stored.present:
            self._constrain(stored, feature)

    def _constrain(self, stored: StoredFeature, feature: Feature) -> None:
        if always := self._dataset.share_present(stored) >= 1:
            feature.presence.min_fraction = 1
        if self._shapes and always and _is_grid(stored):
            for size in _dimensions(stored):
                feature.shape.dim.add(size=size)
        else:
            infer_counts(stored, feature)
        if stored.kind is Kind.STRUCT or not stored.value_count or stored.is_concealed:
            return
        logical = self._logical_types.get(stored.path)
        if logical is None or logical.unit is None:
            infer_domain(stored, feature, self._schema, self._domain_names)
        if self._extras.ranges and logical is not None and logical.unit is not None:
            add_time_range(stored, logical, feature)
        elif self._extras.ranges:
            add_range(stored, feature)
        if self._extras.drift_threshold is not None:
            _add_drift_comparator(stored, feature, self._extras.drift_threshold)


def feature_type(stored: StoredFeature) -> FeatureType:
    return _TYPES.get(stored.kind, FeatureType.BYTES)


def adopt_source(stored: StoredFeature, feature: Feature) -> None:
    feature.validation_derived_source.CopyFrom(stored.proto.validation_derived_source)
    feature.lifecycle_stage = LifecycleStage.VALIDATION_DERIVED


def infer_counts(stored: StoredFeature, feature: Feature) -> None:
    """Replace the feature's shape or counts. No counts fit lists whose depth varies."""
    if field := feature.WhichOneof("shape_type"):
        feature.ClearField(field)
    if stored.other_depths:
        return
    counts = [_count(level) for level in stored.levels]
    if len(counts) > 1:
        feature.value_counts.value_count.extend(counts)
    elif counts[0].HasField("min"):
        feature.value_count.CopyFrom(counts[0])


def _count(level: StoredLevel) -> ValueCount:
    if not level.shortest:
        return ValueCount()
    return ValueCount(min=level.shortest, max=level.longest) if level.shortest == level.longest else ValueCount(min=1)


def _dimensions(stored: StoredFeature) -> list[int]:
    """The lengths of a grid's lists, with the shape of a fixed-shape tensor in the place of the innermost."""
    lengths, shapes = [level.longest for level in stored.levels], stored.tensor_shapes
    return [*lengths[:-1], *shapes[0]] if len(shapes) == 1 else lengths


def _is_grid(stored: StoredFeature) -> bool:
    even = all(0 < level.shortest == level.longest and not level.missing for level in stored.levels)
    return even and stored.kind is not Kind.STRUCT and not stored.null_values and not stored.other_depths


def _type_trouble(stored: StoredFeature) -> str | None:
    if Kind.UNSUPPORTED.name in stored.other_types:
        return "holds unions or intervals"
    if stored.other_types:
        return f"is {listed([stored.kind.name, *stored.other_types])} in different parts of the data"
    return "holds values that cannot be read as one type" if stored.unreadable_rows else None


def _add_drift_comparator(stored: StoredFeature, feature: Feature, threshold: float) -> None:
    if stored.is_categorical or feature.HasField("bool_domain"):
        feature.drift_comparator.infinity_norm.threshold = threshold
    elif stored.proto.HasField("num_stats"):
        divergence = feature.drift_comparator.jensen_shannon_divergence
        divergence.threshold, divergence.source.type = threshold, HistogramSelection.QUANTILES
