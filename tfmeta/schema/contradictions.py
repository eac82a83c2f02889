"""Constraints that contradict themselves. Validation reports each as an anomaly, and does not apply it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfmeta.columns import Kind
from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath
from tfmeta.schema.domains import FloatValues, ImageValues, LanguageValues, StringValues
from tfmeta.schema.model import CompiledFeature, CompiledSchema, Composite
from tfmeta.wording import suggestion

# Domains that are not listed describe BYTES.
_KINDS_OF_DOMAIN = {
    "IntDomain": (Kind.INT, Kind.BYTES),
    "FloatDomain": (Kind.FLOAT, Kind.BYTES),
    "BoolDomain": (Kind.INT, Kind.FLOAT, Kind.BYTES),
    "StructDomain": (Kind.STRUCT,),
    "NaturalLanguageDomain": (Kind.BYTES, Kind.INT),
    "TimeDomain": (Kind.BYTES, Kind.INT),
    "TimeOfDayDomain": (Kind.BYTES, Kind.INT),
}
_INVALID, _INVALID_DOMAIN = "INVALID_SCHEMA_SPECIFICATION", "INVALID_DOMAIN_SPECIFICATION"


class Contradiction(NamedTuple):
    """A constraint that contradicts itself or its feature.

    `field` names what is at fault: a field of the feature, "domain" for any domain, "nan", or "" for the whole.
    """

    feature: FeaturePath
    field: str
    type: str
    message: str
    hint: str

    @property
    def anomaly(self) -> Anomaly:
        return Anomaly(self.feature, self.type, self.message, hint=self.hint)


def contradictions(schema: CompiledSchema) -> Iterator[Contradiction]:
    """The contradictions of every feature that validation looks at."""
    return _among(schema.features, schema.composites, schema)


def _among(
    features: Iterable[CompiledFeature], composites: Iterable[Composite], schema: CompiledSchema
) -> Iterator[Contradiction]:
    paths = set()
    for feature in features:
        paths.add(feature.path)
        if not feature.is_skipped:
            faults = [*_identity(feature), *_sizes(feature), *_domain(feature, schema), *_nans(feature)]
            yield from (Contradiction(feature.path, *fault) for fault in faults)
            if feature.kind is Kind.STRUCT:
                yield from _among(feature.children, feature.composites, schema)
    for composite in composites:
        if composite.path in paths and not composite.is_skipped:
            message = f"a {composite.kind} feature has the name of another feature"
            collision = f"{composite.kind.upper()}_FEATURE_NAME_COLLISION"
            yield Contradiction(composite.path, "", collision, message, f"rename the {composite.kind} feature")
        paths.add(composite.path)


_Fault = tuple[str, str, str, str]  # A Contradiction without its feature.


def _identity(feature: CompiledFeature) -> Iterator[_Fault]:
    if not feature.is_named:
        yield "name", "FEATURE_MISSING_NAME", "the schema has a feature with no name", "give it its column's name"
    if feature.kind is None:
        hint = "set its type to INT, FLOAT, BYTES or STRUCT"
        yield "type", "FEATURE_MISSING_TYPE", "the schema gives the feature no type", hint
    if feature.is_derived and feature.stage != "VALIDATION_DERIVED":
        message = "the feature has a validation_derived_source, but its stage is not VALIDATION_DERIVED"
        yield "lifecycle_stage", "DERIVED_FEATURE_BAD_LIFECYCLE", message, "set lifecycle_stage: VALIDATION_DERIVED"


def _sizes(feature: CompiledFeature) -> Iterator[_Fault]:
    if not 0 <= (fraction := feature.min_fraction) <= 1:
        yield "min_fraction", _INVALID, f"presence.min_fraction is {fraction:g}", "make it a share from 0 to 1"
    for count in feature.value_counts:
        if count.min < 0:
            yield "value_count", _INVALID, f"a value count has the negative min {count.min}", "remove that min"
        elif count.max is not None and count.max < count.min:
            message = f"a value count has max {count.max}, below its min of {count.min}"
            yield "value_count", _INVALID, message, "correct one of the two"
    if small := [size for size in feature.shape or () if size < 1]:
        hint = "make every size at least 1, or use value_count for lengths that vary"
        yield "shape", _INVALID, f"the shape has a dimension of size {small[0]}", hint


def _domain(feature: CompiledFeature, schema: CompiledSchema) -> Iterator[_Fault]:
    domain = feature.domain
    if domain is None and feature.domain_name is not None:
        near = suggestion(feature.domain_name, dict(reversed(schema.shared_domains)))
        message = f"the schema has no domain named {feature.domain_name!r}{near}"
        yield "domain", _INVALID_DOMAIN, message, "add that domain at the top level, or correct the name"
        return
    if domain is not None and feature.kind is not None:
        allowed = _KINDS_OF_DOMAIN.get(domain.proto_name, (Kind.BYTES,))
        if feature.kind not in allowed:
            message = f"a feature of type {feature.kind.name} cannot have this {domain.proto_name}"
            hint = f"change the domain, or make the type {' or '.join(kind.name for kind in allowed)}"
            yield "domain", "DOMAIN_INVALID_FOR_TYPE", message, hint
    if feature.has_distribution_constraints and not isinstance(domain, StringValues):
        message = "the feature has distribution_constraints but no string domain"
        yield "distribution_constraints", _INVALID, message, "remove them, or add a string domain"


def _nans(feature: CompiledFeature) -> Iterator[_Fault]:
    for holder, name, bound in _float_bounds(feature):
        if bound is not None and math.isnan(bound):
            anomaly_type = _INVALID if holder == "DistributionConstraints" else _INVALID_DOMAIN
            message = f"the {name} of the {holder} is NaN, which no value can be held to"
            yield "nan", anomaly_type, message, "give it a number, or remove it"


def _float_bounds(feature: CompiledFeature) -> Iterator[tuple[str, str, float | None]]:
    """The float bounds on the feature's values, each after the names of its message and its field."""
    domain = feature.domain
    if isinstance(domain, FloatValues):
        yield "FloatDomain", "min", domain.min
        yield "FloatDomain", "max", domain.max
    elif isinstance(domain, ImageValues):
        yield "ImageDomain", "minimum_supported_image_fraction", domain.minimum_supported_image_fraction
    elif isinstance(domain, LanguageValues):
        yield "FeatureCoverageConstraints", "min_coverage", domain.coverage.min_coverage
        yield "FeatureCoverageConstraints", "min_avg_token_length", domain.coverage.min_avg_token_length
        for use in domain.token_constraints:
            yield "SequenceValueConstraints", "min_fraction_of_sequences", use.min_fraction_of_sequences
            yield "SequenceValueConstraints", "max_fraction_of_sequences", use.max_fraction_of_sequences
    yield "DistributionConstraints", "min_domain_mass", feature.min_domain_mass
