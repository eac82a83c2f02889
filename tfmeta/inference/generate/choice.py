"""Which features get a column."""

from collections.abc import Mapping

from tfmeta.columns import Kind
from tfmeta.paths import FeaturePath
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.schema.representations import source_paths


def chosen_features(
    schema: CompiledSchema, environment: str | None, tensors: Mapping[str, TensorRepresentation]
) -> dict[FeaturePath, CompiledFeature]:
    """The features that validation looks at in the environment, and skipped ones that a tensor or a composite reads."""
    checked = schema.checked_features
    absent = {path for path, feature in checked.items() if not feature.belongs_to(environment)}
    read = [path for tensor in tensors.values() for path in source_paths(tensor)]
    together = [found.parts for found in schema.checked_composites]
    for _ in together:  # Leaving out the parts of one composite may take a part from the next.
        broken = [parts for parts in together if any(_within(part, absent) for part in parts)]
        if absent.issuperset(lost := [part for parts in broken for part in parts]):
            break
        absent.update(lost)
    read += [part for parts in together for part in parts]
    wanted = {path[:length] for path in [*checked, *read] for length in range(1, len(path) + 1)}
    return {
        path: checked[path] if path in checked else _unchecked(feature)
        for path, feature in schema.by_path.items()
        if path in wanted and not _within(path, absent)
    }


def _within(path: FeaturePath, paths: set[FeaturePath]) -> bool:
    return any(path[:length] in paths for length in range(1, len(path) + 1))


def _unchecked(feature: CompiledFeature) -> CompiledFeature:
    """A skipped feature without its constraints, which may be unsound and will not be checked."""
    return CompiledFeature(feature.path, feature.kind or Kind.BYTES)
