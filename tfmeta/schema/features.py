"""Walking a schema's features, and which of them count."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tfmeta.errors import SchemaError
from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, LifecycleStage, Schema, SparseFeature, ValueCount, WeightedFeature
from tfmeta.wording import listed, suggestion

_SKIPPED_STAGES = {
    LifecycleStage.PLANNED,
    LifecycleStage.ALPHA,
    LifecycleStage.DEPRECATED,
    LifecycleStage.DEBUG_ONLY,
    LifecycleStage.DISABLED,
}


def given(message: Any, field: str, otherwise: Any = None) -> Any:
    """A field's value if it is set: an unset bound is no bound of 0."""
    return getattr(message, field) if message.HasField(field) else otherwise


class ProtoDomains:
    """Finds the domain message of a feature, inline or shared by name."""

    def __init__(self, schema: Schema) -> None:
        ranked: list[Any] = [*schema.string_domain, *schema.int_domain, *schema.float_domain]
        self.shared = by_name(ranked)

    def of(self, feature: Feature) -> Any:
        """None if the feature has no domain, or names one that does not exist."""
        field = feature.WhichOneof("domain_info")
        if field == "domain":
            return self.shared.get(feature.domain)
        return None if field is None else getattr(feature, field)


def walk(features: Iterable[Feature], parent: FeaturePath = ()) -> Iterator[tuple[FeaturePath, Feature]]:
    """Every feature with its path, a struct before its children."""
    for feature in features:
        path = (*parent, feature.name)
        yield path, feature
        yield from walk(feature.struct_domain.feature, path)


def all_paths(schema: Schema) -> Iterator[FeaturePath]:
    """The paths of plain, sparse and weighted features, and the empty one of the data set as a whole."""
    yield ()
    yield from ((sparse.name,) for sparse in schema.sparse_feature)
    yield from ((weighted.name,) for weighted in schema.weighted_feature)
    for path, feature in walk(schema.feature):
        yield path
        yield from ((*path, sparse.name) for sparse in feature.struct_domain.sparse_feature)


def by_name(messages: Iterable[Any]) -> dict[str, Any]:
    """Of equal names the first counts, as in validation."""
    named: dict[str, Any] = {}
    for message in messages:
        named.setdefault(message.name, message)
    return named


def value_counts(feature: Feature) -> Sequence[ValueCount]:
    """One for each level of lists, whichever way the feature states them."""
    return [feature.value_count] if feature.HasField("value_count") else feature.value_counts.value_count


def is_skipped(feature: Feature | SparseFeature | WeightedFeature) -> bool:
    """Whether validation leaves the feature alone, because it is deprecated or not yet in use."""
    return feature.lifecycle_stage in _SKIPPED_STAGES or (
        not isinstance(feature, WeightedFeature) and feature.deprecated
    )


def belongs(feature: Feature, schema: Schema, environment: str | None) -> bool:
    """Whether the feature may have values in the environment. Without one, every feature may."""
    if environment is None or environment in feature.in_environment:
        return True
    return environment in schema.default_environment and environment not in feature.not_in_environment


def environments(schema: Schema) -> list[str]:
    """Every environment that the schema names."""
    names = set(schema.default_environment)
    for _, feature in walk(schema.feature):
        names.update(feature.in_environment, feature.not_in_environment)
    return sorted(names)


def check_environment(schema: Schema, environment: str | None) -> None:
    if environment is not None and environment not in (known := environments(schema)):
        has = f"it names {listed([repr(name) for name in known], 10)}" if known else "it names none"
        raise SchemaError(f"the schema has no environment {environment!r}: {has}{suggestion(environment, known)}")
