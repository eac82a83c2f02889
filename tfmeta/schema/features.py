"""Finding features and domains in a schema proto, for the tools that edit or compare one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, Schema, ValueCount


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


def by_name(messages: Iterable[Any]) -> dict[str, Any]:
    """The messages by name. Of equal names the first counts, as in validation."""
    named: dict[str, Any] = {}
    for message in messages:
        named.setdefault(message.name, message)
    return named


def value_counts(feature: Feature) -> Sequence[ValueCount]:
    """One for each level of lists, whichever way the feature states them."""
    return [feature.value_count] if feature.HasField("value_count") else feature.value_counts.value_count
