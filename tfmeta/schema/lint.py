"""What is wrong with a schema, whatever the data. An error leaves no value that fits; a warning is a likely slip."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import TypeVar

from tfmeta.columns import Kind
from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.contradictions import contradictions
from tfmeta.schema.domains import BoolValues, FloatValues, ImageValues, IntValues, LanguageValues, StringValues
from tfmeta.schema.lint_bounds import Fault, dataset_bound_faults, domain_bound_faults, feature_bound_faults
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.wording import counted, listed, suggestion

_SCHEMA, _DOMAIN = "INVALID_SCHEMA_SPECIFICATION", "INVALID_DOMAIN_SPECIFICATION"
_Name = TypeVar("_Name", bound=Hashable)


def faults(schema: CompiledSchema) -> Iterator[Anomaly]:
    """The faults of single constraints and of references. Conflicts between constraints are those of `Demands`."""
    yield from (found.anomaly for found in contradictions(schema) if found.field != "nan")  # NaN is a bound's fault.
    yield from _errors((), _SCHEMA, dataset_bound_faults(schema))
    features = schema.checked_features.values()
    for feature in features:
        yield from _feature(feature)
        yield from _environments(feature, schema)
        yield from _too_few_rows(feature, schema)
    yield from _composites(schema)
    yield from _shared_domains(schema)
    if not schema.features:
        yield _warning((), _SCHEMA, "the schema has no features, so any column is an anomaly", "try `tfmeta infer`")
    homeless = [repr(dotted(feature.path)) for feature in features if not feature.in_environment]
    if homeless and not schema.default_environments and schema.environments:
        message = f"no environment has {listed(homeless)}, since the schema has no default_environment"
        yield _warning((), _SCHEMA, message, "list each environment as a default_environment")


def duplicates(schema: CompiledSchema) -> Iterator[Anomaly]:
    """Names that stand twice. Data may still fit, since validation heeds the first of each name."""
    hint = "remove or rename all but one"
    for path in _repeated(feature.path for feature in schema.walk()):
        yield Anomaly(path, _SCHEMA, "the schema has more than one feature of this name", hint=hint)
    for path in _repeated(composite.path for composite in schema.checked_composites):
        yield Anomaly(path, _SCHEMA, "the schema has more than one sparse or weighted feature of this name", hint=hint)
    for name in _repeated(name for name, _ in schema.shared_domains):
        yield Anomaly((), _DOMAIN, f"the schema has more than one domain named {name!r}", hint=hint)


def _errors(path: FeaturePath, anomaly_type: str, found: Iterable[Fault]) -> Iterator[Anomaly]:
    return (Anomaly(path, anomaly_type, message, hint=hint) for message, hint in found)


def _warning(path: FeaturePath, anomaly_type: str, message: str, hint: str) -> Anomaly:
    return Anomaly(path, anomaly_type, message, "WARNING", hint=hint)


def _repeated(names: Iterable[_Name]) -> list[_Name]:
    return [name for name, count in Counter(names).items() if count > 1]


def _feature(feature: CompiledFeature) -> Iterator[Anomaly]:
    path, domain = feature.path, feature.domain
    yield from _errors(path, _SCHEMA, feature_bound_faults(feature))
    if domain is not None:
        label = str(feature.domain_field) if feature.domain_name is None else f"domain {feature.domain_name!r}"
        yield from _errors(path, _DOMAIN, domain_bound_faults(label, domain))
        yield from _errors(path, _DOMAIN, ((f"{label} {fault}", hint) for fault, hint in _domain(feature)))
    if isinstance(domain, StringValues) and feature.domain_name is None:
        yield from _repeated_values(path, "string_domain", domain)
    if feature.kind is not None:
        yield from _uniques(feature)
        yield from _idle_comparators(feature)


def _domain(feature: CompiledFeature) -> Iterator[Fault]:
    domain = feature.domain
    if isinstance(domain, StringValues):
        if not domain.values and feature.min_domain_mass > 0:
            yield "has no values, so no string fits", "add the strings that may occur, or remove the domain"
    elif isinstance(domain, BoolValues):
        if _capacity(feature) == 0:
            yield "has no true_value or false_value, so no string fits", "name the two words, or remove the domain"
    elif isinstance(domain, FloatValues):
        if domain.disallow_inf and domain.disallow_nan and (domain.min == math.inf or domain.max == -math.inf):
            yield "holds only infinity, which it disallows", "correct the bound"
        if domain.embedding_dim < 0:
            yield f"has embedding_dim {domain.embedding_dim}", "make it at least 1"
    elif isinstance(domain, ImageValues):
        if domain.minimum_supported_image_fraction > 0 and domain.max_image_byte_size in (0, 1):
            yield f"needs images, but has max_image_byte_size {domain.max_image_byte_size}", "raise it, or remove it"
    elif isinstance(domain, LanguageValues):
        yield from _tokens(domain, of_strings=feature.kind is Kind.BYTES)


def _tokens(domain: LanguageValues, of_strings: bool) -> Iterator[Fault]:
    for use in domain.token_constraints:
        needs = f"needs the token {use.token!r}"
        if use.min_per_sequence > 0 and use.max_fraction_of_sequences < 1:
            yield f"{needs} in every sequence, and allows it only in some", "correct one of the two"
        if use.min_fraction_of_sequences > 0 and use.max_per_sequence == 0:
            yield f"{needs} in some sequences, and allows it in none", "correct one of the two"
        is_needed = use.min_per_sequence > 0 or use.min_fraction_of_sequences > 0
        if is_needed and not domain.vocabulary and isinstance(use.token, str) != of_strings:
            yield f"{needs}, which is not of the feature's type", "give a token of that type"


def _capacity(feature: CompiledFeature) -> int | None:
    """How many distinct values fit the feature's domain. None if there is no limit."""
    domain = feature.domain
    if isinstance(domain, StringValues) and feature.min_domain_mass >= 1:
        return len(set(domain.values))
    if isinstance(domain, BoolValues):
        return len(set(domain.words)) if feature.kind is Kind.BYTES else 2
    if isinstance(domain, IntValues) and feature.kind is Kind.INT and domain.min is not None and domain.max is not None:
        return domain.max - domain.min + 1
    return None


def _uniques(feature: CompiledFeature) -> Iterator[Anomaly]:
    if feature.unique_constraints is None:
        return
    least = feature.unique_constraints.min or 0
    if not feature.is_categorical:
        message = "the feature has unique_constraints, but is not categorical"
        hint = "set is_categorical in its domain, or remove them"
        yield Anomaly(feature.path, "FEATURE_TYPE_NO_UNIQUE", message, hint=hint)
    elif least > 1 and 0 < (capacity := _capacity(feature) or 0) < least:
        message = f"unique_constraints has min {least}, but the domain holds {counted(capacity, 'value')}"
        yield Anomaly(feature.path, _SCHEMA, message, hint="lower the min, or widen the domain")


def _idle_comparators(feature: CompiledFeature) -> Iterator[Anomaly]:
    for name, comparator in feature.comparators.items():
        for distance in comparator.distances:
            if distance in ("kolmogorov_smirnov", "mean_change") and feature.kind in (Kind.BYTES, Kind.STRUCT):
                message = f"{name}.{distance} cannot apply, since the feature is not numeric"
                yield _warning(feature.path, _SCHEMA, message, "use population_stability or missing_share")
            elif distance == "population_stability" and feature.kind is Kind.STRUCT:
                message = f"{name}.{distance} cannot apply, since a struct has no values of its own"
                yield _warning(feature.path, _SCHEMA, message, "compare the struct's children")
            elif distance in ("infinity_norm", "normalized_abs_difference") and not feature.is_categorical:
                message = f"{name}.{distance} cannot apply, since the feature is not categorical"
                yield _warning(feature.path, _SCHEMA, message, "use jensen_shannon_divergence, or set is_categorical")


def _environments(feature: CompiledFeature, schema: CompiledSchema) -> Iterator[Anomaly]:
    for name in feature.not_in_environment:
        if name in feature.in_environment:
            message = f"{name!r} is both in_environment and not_in_environment, and the first wins"
            yield _warning(feature.path, _SCHEMA, message, "remove one of the two")
        elif name not in schema.default_environments:
            near = suggestion(name, schema.default_environments)
            message = f"not_in_environment names {name!r}, which is no default_environment{near}"
            yield _warning(feature.path, _SCHEMA, message, "correct the name, or add it as a default_environment")


def _too_few_rows(feature: CompiledFeature, schema: CompiledSchema) -> Iterator[Anomaly]:
    most = schema.row_count.max or 0
    if len(feature.path) == 1 and 0 < most < feature.min_count:
        message = f"presence.min_count is {feature.min_count}, above the max_examples_count of {most}"
        yield Anomaly(feature.path, _SCHEMA, message, hint="correct one of the two")


def _composites(schema: CompiledSchema) -> Iterator[Anomaly]:
    features = schema.by_path
    for found in schema.checked_composites:
        for part in found.parts:
            if part not in features:
                near = suggestion(dotted(part), map(dotted, features))
                message = f"the {found.kind} feature is made of {dotted(part)!r}, which the schema lacks{near}"
                yield Anomaly(found.path, _SCHEMA, message, hint="add that feature, or correct the name")
        parts = [features[part] for part in found.parts if part in features]
        if split := [name for name in schema.environments if len({part.belongs_to(name) for part in parts}) > 1]:
            message = (
                f"environment {split[0]!r} has only some parts of the {found.kind} feature, so none can have values"
            )
            yield _warning(found.path, _SCHEMA, message, "put all of its parts in the same environments")


def _shared_domains(schema: CompiledSchema) -> Iterator[Anomaly]:
    used = {feature.domain_name for feature in schema.walk()}
    first_of_each_name = dict(reversed(schema.shared_domains))
    for name, domain in reversed(first_of_each_name.items()):
        label = f"domain {name!r}"
        if name not in used:
            yield _warning((), _DOMAIN, f"no feature uses {label}", "name it in a feature, or remove it")
            yield from (_warning((), _DOMAIN, *fault) for fault in domain_bound_faults(label, domain))
        elif isinstance(domain, StringValues):
            yield from _repeated_values((), label, domain)


def _repeated_values(path: FeaturePath, label: str, domain: StringValues) -> Iterator[Anomaly]:
    if twice := _repeated(domain.values):
        message = f"{label} lists {listed([repr(value) for value in twice])} more than once"
        yield _warning(path, _DOMAIN, message, "remove the repeats")
