"""Repairs to a schema, one for each anomaly. What has no anomaly is left alone."""

import math
import warnings
from collections.abc import Callable, Iterable, MutableSequence
from functools import partial
from typing import Literal

from google.protobuf.message import Message

from tfmeta.errors import Notice
from tfmeta.findings import Anomaly
from tfmeta.inference.infer import Extras, Inferrer, adopt_source, feature_type, infer_counts
from tfmeta.inference.infer_domains import declare_unit
from tfmeta.inference.update_domains import DOMAIN_REPAIRS, Broken, fit_sequence_lengths, remove_domain
from tfmeta.inference.update_logical import DECIMAL_RULES, drop_logical_type, widen_decimals
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import Feature, LifecycleStage, Schema, SparseFeature, WeightedFeature
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.contradictions import Contradiction, contradictions
from tfmeta.schema.features import ProtoDomains, value_counts, walk
from tfmeta.statistics.stored import StoredDataset


def repaired(schema: Schema, anomalies: Iterable[Anomaly], dataset: StoredDataset, environment: str | None) -> Schema:
    """A copy of the schema, loosened where the anomalies are. A repair may uncover others, for another round."""
    result = Schema()
    result.CopyFrom(schema)
    repairs = _Repairs(result, dataset, environment)
    for anomaly in anomalies:
        repairs.apply(anomaly)
    return result


class _Repairs:
    def __init__(self, schema: Schema, dataset: StoredDataset, environment: str | None) -> None:
        self._schema, self._dataset, self._environment = schema, dataset, environment
        self._features = dict(reversed(list(walk(schema.feature))))  # Of two with one name, the first counts.
        self._domains = ProtoDomains(schema)
        self._inferrer = Inferrer(schema, dataset, Extras(), shapes=False)
        self._contradictions: dict[tuple[FeaturePath, str], list[Contradiction]] = {}
        for fault in contradictions(compile_schema(schema)):
            self._contradictions.setdefault((fault.feature, fault.type), []).append(fault)

    def apply(self, anomaly: Anomaly) -> None:
        path, feature = anomaly.feature, self._features.get(anomaly.feature)
        if anomaly.tensor is not None:
            self._remove_tensor(anomaly.tensor)
        elif anomaly.type.startswith(("SPARSE_FEATURE", "WEIGHTED_FEATURE")):
            self._deprecate_composites(path, anomaly.type.startswith("WEIGHTED"))
        elif not path:
            self._fit_size(anomaly.type)
        elif feature is None:
            self._add(path)
        elif faults := self._contradictions.get((path, anomaly.type)):
            for fault in faults:
                self._resolve(fault, feature)
        elif anomaly.type in ("SCHEMA_MISSING_COLUMN", "FEATURE_TYPE_NOT_PRESENT"):
            self._excuse(feature)
        elif anomaly.type == "SCHEMA_NEW_COLUMN" and self._environment is not None:
            _move(self._environment, feature.not_in_environment, feature.in_environment)
        elif anomaly.rule in DECIMAL_RULES and (stored := self._dataset.features.get(path)):
            widen_decimals(anomaly, feature, stored)
        elif (repair := _REPAIRS.get(anomaly.type)) and (stored := self._dataset.features.get(path)):
            repair(Broken(self._schema, self._domains, self._dataset, feature, stored))

    def _add(self, path: FeaturePath) -> None:
        if (stored := self._dataset.features.get(path)) is not None:
            holder = self._features[path[:-1]].struct_domain if len(path) > 1 else self._schema
            self._inferrer.describe(stored, holder.feature.add())

    def _excuse(self, feature: Feature) -> None:
        """Stop requiring the feature: only in the environment if there is one, so that the others still check it."""
        if self._environment is None:
            feature.lifecycle_stage = LifecycleStage.DEPRECATED
        else:
            _move(self._environment, feature.in_environment, feature.not_in_environment)

    def _remove_tensor(self, name: str) -> None:
        groups = self._schema.tensor_representation_group
        if "" in groups and name in groups[""].tensor_representation:
            del groups[""].tensor_representation[name]
            if not groups[""].tensor_representation:
                del groups[""]

    def _deprecate_composites(self, path: FeaturePath, weighted: bool) -> None:
        holder = self._features[path[:-1]].struct_domain if len(path) > 1 else self._schema
        composites: Iterable[SparseFeature | WeightedFeature]
        composites = self._schema.weighted_feature if weighted else holder.sparse_feature
        for composite in composites:
            if composite.name == path[-1]:
                composite.lifecycle_stage = LifecycleStage.DEPRECATED

    def _fit_size(self, anomaly_type: str) -> None:
        rows = self._dataset.rows
        if anomaly_type == "DATASET_LOW_NUM_EXAMPLES":
            self._schema.dataset_constraints.min_examples_count = int(rows)
        elif anomaly_type == "DATASET_HIGH_NUM_EXAMPLES":
            self._schema.dataset_constraints.max_examples_count = math.ceil(rows)

    def _resolve(self, fault: Contradiction, feature: Feature) -> None:
        stored = self._dataset.features.get(fault.feature)
        match fault.field:
            case "name":
                feature.name = ""
            case "type" if stored is not None:
                feature.type = feature_type(stored)
            case "type":
                feature.lifecycle_stage = LifecycleStage.DEPRECATED
            case "lifecycle_stage":
                feature.lifecycle_stage = LifecycleStage.VALIDATION_DERIVED
            case "min_fraction" if feature.presence.min_fraction > 1:
                feature.presence.min_fraction = 1
            case "min_fraction":
                feature.presence.ClearField("min_fraction")
            case "value_count":
                _order_counts(feature)
            case "domain":
                remove_domain(feature, self._schema)
            case "nan":
                _clear_nans(feature.distribution_constraints)
                if (domain := self._domains.of(feature)) is not None and not feature.HasField("struct_domain"):
                    _clear_nans(domain)
            case field:
                feature.ClearField(field)


def _move(environment: str, source: MutableSequence[str], target: MutableSequence[str]) -> None:
    source[:] = [name for name in source if name != environment]
    if environment not in target:
        target.append(environment)


def _clear_nans(message: Message) -> None:
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Message) else value:
                _clear_nans(child)
        elif isinstance(value, float) and math.isnan(value):
            message.ClearField(field.name)


def _order_counts(feature: Feature) -> None:
    for count in value_counts(feature):
        if count.min < 0:
            count.ClearField("min")
        if count.HasField("max") and count.max < count.min:
            count.max = count.min


def _fit_counts(broken: Broken) -> None:
    """Widen the value counts, and the sequence lengths too, which give the same types of anomaly."""
    counts, levels = value_counts(broken.feature), broken.stored.levels
    for count, level in zip(counts, levels, strict=False):
        if level.present and level.shortest < count.min:
            count.min = level.shortest
            if not count.min:
                count.ClearField("min")
        if count.HasField("max") and level.longest > count.max:
            count.max = level.longest
    fit_sequence_lengths(broken)


def _fit_fraction(broken: Broken) -> None:
    broken.feature.presence.min_fraction = broken.dataset.share_present(broken.stored)


def _fit_number_present(broken: Broken) -> None:
    broken.feature.presence.min_count = int(broken.stored.present) + broken.stored.unreadable_rows


def _fit_unique(broken: Broken, field: Literal["min", "max"]) -> None:
    if broken.stored.unique is None or broken.stored.unique_is_estimate:
        broken.feature.unique_constraints.ClearField(field)
    else:
        setattr(broken.feature.unique_constraints, field, broken.stored.unique)


def _fit_type(broken: Broken) -> None:
    if not drop_logical_type(broken.feature, broken.stored) and not _settle_unit(broken):
        broken.feature.lifecycle_stage = LifecycleStage.DEPRECATED


def _settle_unit(broken: Broken) -> bool:
    """Name one unit for times that shards store in several, as `infer` does. True if it did."""
    feature, stored = broken.feature, broken.stored
    if not stored.other_units or feature.type != feature_type(stored) or feature.time_domain.integer_format:
        return False
    if (field := feature.WhichOneof("domain_info")) is not None:
        message = f"the times of {dotted(stored.path)!r} count in several units, so its {field} gives way to one"
        warnings.warn(f"{message} that names a unit; time_constraints give bounds that need none", Notice, stacklevel=2)
    declare_unit(stored, feature)
    return True


_REPAIRS: dict[str, Callable[[Broken], object]] = {
    "UNEXPECTED_DATA_TYPE": _fit_type,
    "FEATURE_TYPE_LOW_FRACTION_PRESENT": _fit_fraction,
    "FEATURE_TYPE_LOW_NUMBER_PRESENT": _fit_number_present,
    "FEATURE_TYPE_LOW_NUMBER_VALUES": _fit_counts,
    "FEATURE_TYPE_HIGH_NUMBER_VALUES": _fit_counts,
    "VALUE_NESTEDNESS_MISMATCH": lambda broken: infer_counts(broken.stored, broken.feature),
    "INVALID_FEATURE_SHAPE": lambda broken: broken.feature.ClearField("shape"),
    "FEATURE_TYPE_LOW_UNIQUE": partial(_fit_unique, field="min"),
    "FEATURE_TYPE_HIGH_UNIQUE": partial(_fit_unique, field="max"),
    "FEATURE_TYPE_NO_UNIQUE": lambda broken: broken.feature.ClearField("unique_constraints"),
    "DERIVED_FEATURE_INVALID_SOURCE": lambda broken: adopt_source(broken.stored, broken.feature),
    **DOMAIN_REPAIRS,
}
