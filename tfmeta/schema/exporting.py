"""A schema as TFDV can parse it: without tfmeta's own fields, which are those numbered from 1000."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, Schema
from tfmeta.schema.forms.fields import is_map, is_repeated
from tfmeta.schema.representations import source_paths

_FIRST_OWN_NUMBER = 1000


class LeftOut(NamedTuple):
    """A field that was removed, such as "rule 'late'" or "drift_comparator.mean_change", and its feature if any."""

    feature: FeaturePath
    field: str


def without_own_fields(schema: Schema) -> tuple[Schema, list[LeftOut]]:
    exported = Schema()
    exported.CopyFrom(schema)
    return exported, list(dict.fromkeys([*_strip_tensors_of_transforms(exported), *_strip(exported, (), "")]))


def _strip_tensors_of_transforms(schema: Schema) -> Iterator[LeftOut]:
    """Without its transform, a declared tensor would read nothing, or the raw feature of the same name."""
    derived = {(transform.name,) for transform in schema.transform}
    for _, group in sorted(schema.tensor_representation_group.items()):
        for name in sorted(group.tensor_representation):
            if derived.intersection(source_paths(group.tensor_representation[name])):
                del group.tensor_representation[name]
                yield LeftOut((), f"tensor {name!r}")


def _strip(message: Any, feature: FeaturePath, prefix: str) -> Iterator[LeftOut]:
    if isinstance(message, Feature):
        feature, prefix = (*feature, message.name), ""
    for field, value in message.ListFields():
        items = list(value.values()) if is_map(field) else list(value) if is_repeated(field) else [value]
        if field.number >= _FIRST_OWN_NUMBER:
            for item in items:
                name = getattr(item, "name", "")
                yield LeftOut(feature, prefix + field.name + (f" {name!r}" if name else ""))
            message.ClearField(field.name)
        elif field.message_type is not None:
            for item in items:
                yield from _strip(item, feature, f"{prefix}{field.name}.")
