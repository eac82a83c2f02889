"""From the schema proto to the compiled schema. Besides this module, only the tools that edit a proto read one."""

import copy
import math
from collections.abc import Mapping
from typing import Any

from tfmeta import proto
from tfmeta.columns import Kind, LogicalType
from tfmeta.findings import Severity
from tfmeta.paths import FeaturePath
from tfmeta.schema import constraints, domains
from tfmeta.schema.domains import Domain
from tfmeta.schema.model import Bounds, Comparator, CompiledFeature, CompiledSchema, Composite, ListLength

_KINDS = {kind.value: kind for kind in (Kind.BYTES, Kind.INT, Kind.FLOAT, Kind.STRUCT)}
_STAGES = {number: name for name, number in proto.LifecycleStage.items()}
_SKIPPED_STAGES = {"PLANNED", "ALPHA", "DEPRECATED", "DEBUG_ONLY", "DISABLED"}
_STAGES_WITH_TENSORS = {"UNKNOWN_STAGE", "BETA", "PRODUCTION"}


def compile_schema(schema: proto.Schema) -> CompiledSchema:
    """The compiled schema. It never fails: lint and validation say what is wrong with a schema."""
    ranked: list[Any] = [*schema.string_domain, *schema.int_domain, *schema.float_domain]
    shared = tuple((domain.name, _domain(domain)) for domain in ranked)
    first_of_each_name = dict(reversed(shared))
    defaults = frozenset(schema.default_environment)
    size = schema.dataset_constraints
    return CompiledSchema(
        features=tuple(_feature(feature, (), first_of_each_name, defaults) for feature in schema.feature),
        composites=(
            *(_sparse(sparse, ()) for sparse in schema.sparse_feature),
            *map(_weighted, schema.weighted_feature),
        ),
        shared_domains=shared,
        default_environments=tuple(schema.default_environment),
        row_count=Bounds(given(size, "min_examples_count"), given(size, "max_examples_count")),
        row_ratios={
            field.name: Bounds(given(ratio, "min_fraction_threshold"), given(ratio, "max_fraction_threshold"))
            for field, ratio in size.ListFields()
            if isinstance(ratio, proto.NumericValueComparator) and ratio.ListFields()
        },
        tensor_groups={
            name: {tensor: copy.copy(entry) for tensor, entry in sorted(group.tensor_representation.items())}
            for name, group in schema.tensor_representation_group.items()
        },
        implies_ragged=schema.represent_variable_length_as_ragged,
        proto=schema,
        rules=tuple(map(_rule, schema.rule)),
        unique_keys=tuple(map(_unique_key, schema.unique_key)),
        foreign_keys=tuple(map(_foreign_key, schema.foreign_key)),
        row_count_description=size.description or None,
    )


def given(message: Any, field: str) -> Any:
    """A field's value, or None if it is not set: an unset bound is no bound of 0."""
    return getattr(message, field) if message.HasField(field) else None


def _feature(
    feature: proto.Feature, parent: FeaturePath, shared: Mapping[str, Domain], defaults: frozenset[str]
) -> CompiledFeature:
    path = (*parent, feature.name)
    kind, stage = _KINDS.get(feature.type), _STAGES[feature.lifecycle_stage]
    # Only the fields that are set are visited, since a schema may have thousands of features that set few.
    stated: dict[str, Any] = {"domain_field": feature.WhichOneof("domain_info")}
    for field, value in feature.ListFields():
        match field.name:
            case "presence":
                stated.update(min_fraction=value.min_fraction, min_count=value.min_count)
            case "shape":
                stated["shape"] = tuple(dim.size for dim in value.dim)
                stated["dimension_names"] = tuple(given(dim, "name") for dim in value.dim)
            case "value_count":
                stated["value_counts"] = (_list_length(value),)
            case "value_counts":
                stated["value_counts"] = tuple(map(_list_length, value.value_count))
            case "domain":
                stated.update(domain=shared.get(value), domain_name=value)
            case "struct_domain":
                stated["domain"] = _domain(value)
                stated["children"] = tuple(_feature(child, path, shared, defaults) for child in value.feature)
                stated["composites"] = tuple(_sparse(sparse, path) for sparse in value.sparse_feature)
            case name if name == stated["domain_field"]:
                stated["domain"] = _domain(value)
            case "distribution_constraints":
                stated.update(has_distribution_constraints=True, min_domain_mass=value.min_domain_mass)
            case "unique_constraints":
                stated["unique_constraints"] = Bounds(given(value, "min"), given(value, "max"))
            case "drift_comparator" | "skew_comparator":
                stated[field.name] = _comparator(value)
            case "string_constraints":
                stated[field.name] = constraints.StringLimits(**_set_fields(value))
            case "logical_type" if value:
                stated[field.name] = logical = LogicalType(value)
                kind = kind or logical.kind
            case "decimal_constraints":
                stated[field.name] = constraints.DecimalLimits(**_set_fields(value))
            case "time_constraints":
                stated[field.name] = constraints.TimeLimits(**_set_fields(value))
            case "statistic_constraints":
                stated[field.name] = tuple(map(_statistic_limits, value))
            case "severity":
                stated[field.name] = _severity(feature)
            case "sensitive":
                stated["is_sensitive"] = value
            case "description":
                stated[field.name] = value or None
            case "in_environment" | "not_in_environment":
                stated[field.name] = tuple(value)
            case "group_presence":
                stated["required_in_group"] = value.required
            case "validation_derived_source":
                stated["derived_source"] = copy.copy(value)
            case "annotation":
                stated["tags"] = tuple(value.tag)
    environments = defaults
    if "in_environment" in stated or "not_in_environment" in stated:
        environments = defaults.difference(feature.not_in_environment).union(feature.in_environment)
    return CompiledFeature(
        path,
        kind,
        is_named=feature.HasField("name"),
        stage=stage,
        is_skipped=feature.deprecated or stage in _SKIPPED_STAGES,
        implies_tensor=not feature.deprecated and stage in _STAGES_WITH_TENSORS,
        environments=environments,
        **stated,
    )


def _set_fields(message: Any) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields()}


def _severity(message: Any) -> Severity:
    return "WARNING" if message.severity == proto.Severity.WARNING else "ERROR"


def _statistic_limits(limits: proto.StatisticConstraints) -> constraints.StatisticLimits:
    statistic = limits.Statistic.Name(limits.statistic) if limits.statistic else None
    return constraints.StatisticLimits(statistic, given(limits, "quantile"), given(limits, "min"), given(limits, "max"))


def _named(message: Any) -> dict[str, Any]:
    """The fields that rules and keys share. A share that is not finite becomes -1, which is refused as any other."""
    return {
        "name": message.name,
        "min_fraction": constraints.as_written(message.min_fraction if math.isfinite(message.min_fraction) else -1),
        "severity": _severity(message),
        "description": message.description or None,
    }


def _rule(rule: proto.RowRule) -> constraints.CompiledRule:
    return constraints.CompiledRule(**_named(rule), sql=rule.sql, where=given(rule, "where"))


def _unique_key(key: proto.UniqueKey) -> constraints.CompiledUniqueKey:
    return constraints.CompiledUniqueKey(**_named(key), columns=tuple(key.column))


def _foreign_key(key: proto.ForeignKey) -> constraints.CompiledForeignKey:
    return constraints.CompiledForeignKey(
        **_named(key),
        columns=tuple(key.column),
        reference=key.reference,
        reference_columns=tuple(key.reference_column or key.column),
    )


def _list_length(count: proto.ValueCount) -> ListLength:
    return ListLength(count.min, given(count, "max"))


def _comparator(comparator: proto.FeatureComparator) -> Comparator:
    distances = {field.name: distance for field, distance in comparator.ListFields()}
    return Comparator(
        tuple(distances),
        {name: distance.threshold for name, distance in distances.items() if distance.HasField("threshold")},
        uses_quantiles=comparator.jensen_shannon_divergence.source.type == proto.HistogramSelection.QUANTILES,
    )


def _sparse(sparse: proto.SparseFeature, parent: FeaturePath) -> Composite:
    names = [sparse.value_feature.name, *(index.name for index in sparse.index_feature)]
    stage = _STAGES[sparse.lifecycle_stage]
    return Composite(
        (*parent, sparse.name),
        "sparse",
        tuple((*parent, name) for name in names),
        is_skipped=sparse.deprecated or stage in _SKIPPED_STAGES,
        implies_tensor=not sparse.deprecated and stage in _STAGES_WITH_TENSORS,
        is_sorted=sparse.is_sorted,
    )


def _weighted(weighted: proto.WeightedFeature) -> Composite:
    parts = tuple(weighted.feature.step), tuple(weighted.weight_feature.step)
    return Composite((weighted.name,), "weighted", parts, _STAGES[weighted.lifecycle_stage] in _SKIPPED_STAGES)


def _domain(domain: Any) -> Domain:
    match domain.DESCRIPTOR.name:
        case "IntDomain":
            return domains.IntValues(given(domain, "min"), given(domain, "max"), domain.is_categorical)
        case "FloatDomain":
            return domains.FloatValues(
                given(domain, "min"),
                given(domain, "max"),
                given(domain, "disallow_nan"),
                given(domain, "disallow_inf"),
                domain.is_categorical,
                domain.is_embedding,
                domain.embedding_dim,
            )
        case "StringDomain":
            return domains.StringValues(domain.SerializeToString())
        case "BoolDomain":
            return domains.BoolValues(given(domain, "true_value"), given(domain, "false_value"))
        case "TimeDomain" | "TimeOfDayDomain":
            formats = domain.DESCRIPTOR.fields_by_name["integer_format"].enum_type.values_by_number
            return domains.TimeValues(
                isinstance(domain, proto.TimeOfDayDomain),
                given(domain, "string_format"),
                formats[domain.integer_format].name if domain.integer_format else None,
            )
        case "ImageDomain":
            return domains.ImageValues(domain.minimum_supported_image_fraction, given(domain, "max_image_byte_size"))
        case "NaturalLanguageDomain":
            return _language(domain)
    return domains.OtherValues(domain.DESCRIPTOR.name)


def _language(domain: proto.NaturalLanguageDomain) -> domains.LanguageValues:
    coverage = domains.CoverageLimits(
        domain.coverage.min_coverage,
        domain.coverage.min_avg_token_length,
        tuple(domain.coverage.excluded_string_tokens),
        tuple(domain.coverage.excluded_int_tokens),
        tuple(domain.coverage.oov_string_tokens),
    )
    tokens = tuple(
        domains.TokenLimits(
            use.int_value if use.HasField("int_value") else use.string_value,
            use.min_per_sequence,
            given(use, "max_per_sequence"),
            use.min_fraction_of_sequences,
            use.max_fraction_of_sequences if use.HasField("max_fraction_of_sequences") else 1.0,
        )
        for use in domain.token_constraints
    )
    lengths = None
    if stated := given(domain, "sequence_length_constraints"):
        lengths = domains.SequenceLimits(
            stated.min_sequence_length,
            given(stated, "max_sequence_length"),
            tuple(stated.excluded_string_value),
            tuple(stated.excluded_int_value),
        )
    return domains.LanguageValues(domain.vocabulary, coverage, tokens, lengths)
