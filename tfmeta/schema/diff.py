"""How two schemas differ in what they ask of data. Their tensors are compared in `jobs.diff`.

Every field that changed is listed, so the protos are compared. What a change means comes from the compiled schemas.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import (
    BoolDomain,
    Feature,
    FeatureType,
    FloatDomain,
    IntDomain,
    StringDomain,
    StructDomain,
)
from tfmeta.schema.changes import SchemaChange
from tfmeta.schema.compiler import given
from tfmeta.schema.diff_constraints import named_differences, statistic_differences
from tfmeta.schema.features import ProtoDomains, by_name, value_counts
from tfmeta.schema.field_changes import Difference, differences, harmless
from tfmeta.schema.model import CompiledFeature, CompiledSchema, Composite
from tfmeta.schema.representations import source_paths
from tfmeta.wording import between, counted, listed

_PLAIN_FIELDS = (
    "type",
    "group_presence",
    "distribution_constraints",
    "unique_constraints",
    "drift_comparator",
    "skew_comparator",
    "annotation",
    "sequence_metadata",
    "validation_derived_source",
    "logical_type",
    "decimal_constraints",
    "string_constraints",
    "sensitive",
    "description",
)
_STAGE_FIELDS = ("lifecycle_stage", "deprecated")
_COMPOSITE_PARTS = ("value_feature", "index_feature", "feature", "weight_feature")


def constraint_changes(old_schema: CompiledSchema, new_schema: CompiledSchema) -> Iterator[SchemaChange]:
    comparison = _Comparison(old_schema, new_schema)
    old, new = old_schema.proto, new_schema.proto
    yield from comparison.features(old, new, (), is_checked=True)
    yield from comparison.composites("weighted", old, new, (), is_checked=True)
    yield from _changes((), comparison.shared_domains())
    yield from _changes((), comparison.environments())
    yield from _changes((), differences(old, new, only=["dataset_constraints", "annotation"]))
    yield from _changes((), named_differences(old, new))
    yield from _changes((), harmless(differences(old, new, only=["represent_variable_length_as_ragged"])))


def _changes(path: FeaturePath, found: Iterable[Difference], is_checked: bool = True) -> Iterator[SchemaChange]:
    return (SchemaChange(path, one.field, one.message, one.tightens and is_checked) for one in found)


class _Comparison:
    """Two schemas side by side. `is_checked` is False inside a skipped struct, where nothing can reject data."""

    def __init__(self, old: CompiledSchema, new: CompiledSchema) -> None:
        self.old, self.new = old, new
        self.old_domains, self.new_domains = ProtoDomains(old.proto), ProtoDomains(new.proto)
        self.compared_domains: dict[str, list[Difference]] = {}
        tensors = [tensor for group in new.tensor_groups.values() for tensor in group.values()]
        read = [path for tensor in tensors for path in source_paths(tensor)]
        self.feeds_a_tensor = {path[:length] for path in read for length in range(1, len(path) + 1)}

    def features(self, old: Any, new: Any, parent: FeaturePath, is_checked: bool) -> Iterator[SchemaChange]:
        """The changes among the features of two schemas, or of two struct domains."""
        before, after = by_name(old.feature), by_name(new.feature)
        for name, feature in {**before, **after}.items():
            path = (*parent, name)
            if name not in after:
                yield SchemaChange(path, "feature", "the feature is removed, so its column is an anomaly", is_checked)
                continue
            counts = is_checked and not self.new.by_path[path].is_skipped
            if name not in before:
                is_required = counts and _needs_values(self.new.by_path[path])
                message = f"{'a required' if is_required else 'an optional'} {FeatureType.Name(feature.type)} feature"
                yield SchemaChange(path, "feature", f"{message} is added", is_required)
            else:
                yield from _changes(path, self._feature(path, before[name], feature), counts)
                yield from self.features(before[name].struct_domain, feature.struct_domain, path, counts)
        if [name for name in before if name in after] != [name for name in after if name in before]:
            yield SchemaChange(parent, "feature", "the features are in another order")
        yield from self.composites("sparse", old, new, parent, is_checked)

    def composites(
        self, kind: str, old: Any, new: Any, parent: FeaturePath, is_checked: bool
    ) -> Iterator[SchemaChange]:
        field = f"{kind}_feature"
        before, after = by_name(getattr(old, field)), by_name(getattr(new, field))
        for name in {**before, **after}:
            path = (*parent, name)
            if name not in after:
                yield SchemaChange(path, field, f"the {kind} feature is removed")
                continue
            now = _composite_at(self.new, path, kind)
            counts = is_checked and not now.is_skipped
            if name not in before:
                yield SchemaChange(path, field, f"a {kind} feature of {_parts(now)} is added", counts)
            else:
                was = _composite_at(self.old, path, kind)
                yield from _changes(path, _composite(before[name], after[name], was, now), counts)

    def _feature(self, path: FeaturePath, old: Feature, new: Feature) -> Iterator[Difference]:
        if old == new and not old.HasField("domain"):
            return
        was, now = self.old.by_path[path], self.new.by_path[path]
        yield from _stage(old, new, was.is_skipped, now.is_skipped)
        yield from differences(old, new, only=[*_PLAIN_FIELDS, "severity"])
        yield from _times(old, new)
        yield from statistic_differences(was.statistic_constraints, now.statistic_constraints)
        for found in differences(old, new, only=["presence"]):
            # Data has rows, so any share of them is at least one.
            is_implied = found.field == "presence.min_count" and now.min_count == 1 and was.is_required
            yield found._replace(tightens=found.tightens and not is_implied)
        yield from _sizes(old, new)
        if now.comparators and was.is_categorical != now.is_categorical:
            message = "its drift and skew are measured another way, since only one version is categorical"
            yield Difference("is_categorical", message, True)
        yield from self._domain(old, new)
        for found in differences(old, new, only=["in_environment", "not_in_environment"]):
            yield found._replace(tightens=self._is_hurt_by_moving(was, now))

    def _is_hurt_by_moving(self, old: CompiledFeature, new: CompiledFeature) -> bool:
        """Whether the feature leaves an environment, or joins one in which it must have values."""
        is_demanded = _needs_values(new) or new.shape is not None or new.path in self.feeds_a_tensor
        moves = {(old.belongs_to(name), new.belongs_to(name)) for name in self.old.environments}
        return (True, False) in moves or ((False, True) in moves and is_demanded)

    def environments(self) -> Iterator[Difference]:
        for found in differences(self.old.proto, self.new.proto, only=["default_environment"]):
            kept = [new for new in self.new.walk() if new.path in self.old.by_path and not new.is_skipped]
            hurt = (self._is_hurt_by_moving(self.old.by_path[new.path], new) for new in kept)
            yield found._replace(tightens=any(hurt))
        for name in sorted(set(self.old.environments) - set(self.new.environments)):
            yield Difference("default_environment", f"environment {name!r} is gone, so asking for it is an error", True)

    def _domain(self, old: Feature, new: Feature) -> Iterator[Difference]:
        before, after = self.old_domains.of(old), self.new_domains.of(new)
        was, now = _domain_label(old), _domain_label(new)
        field = new.WhichOneof("domain_info") or old.WhichOneof("domain_info") or "domain"
        if type(before) is not type(after) or (after is None and was != now):
            if now is None:
                message = f"{was} is removed"
            else:
                message = f"{now}{_summary(after)} " + ("is added" if was is None else f"replaces {was}")
            was_lenient = old.distribution_constraints.min_domain_mass < 1
            yield Difference(field, message, _narrows(None if was_lenient else before, after, new.type))
        elif after is not None and not isinstance(after, StructDomain):
            if was != now:
                yield Difference(field, f"{now} replaces {was}")
            if was == now and field == "domain":
                yield from self._shared_domain(new.domain)
            else:
                yield from differences(before, after, field)

    def _shared_domain(self, name: str) -> list[Difference]:
        if name not in self.compared_domains:
            found = differences(self.old_domains.shared[name], self.new_domains.shared[name], "domain")
            self.compared_domains[name] = [one._replace(message=_about_shared(name, one)) for one in found]
        return self.compared_domains[name]

    def shared_domains(self) -> Iterator[Difference]:
        """The changes to shared domains that no feature has reported. By itself, a domain rejects nothing."""
        before, after = self.old_domains.shared, self.new_domains.shared
        for name in sorted({*before, *after} - self.compared_domains.keys()):
            if type(before.get(name)) is type(after.get(name)):
                yield from harmless(self._shared_domain(name))
                continue
            if name in before:
                yield Difference("domain", f"domain {name!r} is removed")
            if name in after:
                yield Difference("domain", f"domain {name!r}{_summary(after[name])} is added")


def _needs_values(feature: CompiledFeature) -> bool:
    times = feature.time_constraints
    return feature.is_required or (times is not None and times.max_age is not None)


def _times(old: Feature, new: Feature) -> Iterator[Difference]:
    """Besides their bounds, time constraints ask that text be a time, in ISO 8601 unless a time_domain says how."""
    had, has = old.HasField("time_constraints"), new.HasField("time_constraints")
    is_stricter_on_text = has and not had and new.type == FeatureType.BYTES
    for found in differences(old, new, only=["time_constraints"]):
        yield found._replace(tightens=found.tightens or is_stricter_on_text)
    if has and old.time_domain != new.time_domain:
        yield Difference("time_domain", "its time_constraints read its values as other times", True)


def _about_shared(name: str, found: Difference) -> str:
    what = "" if found.field == "domain.value" else f"{found.field.removeprefix('domain.')} of "
    return f"{what}domain {name!r}{found.message.removeprefix(found.field)}"


def _stage(old: Any, new: Any, was_skipped: bool, is_skipped: bool) -> Iterator[Difference]:
    effect = ""
    if was_skipped != is_skipped:
        effect = ", so it is no longer checked" if is_skipped else ", so it is now checked"
    for found in differences(old, new, only=[name for name in _STAGE_FIELDS if hasattr(old, name)]):
        yield Difference(found.field, found.message + effect, was_skipped)


def _composite_at(schema: CompiledSchema, path: FeaturePath, kind: str) -> Composite:
    siblings = schema.by_path[path[:-1]].composites if len(path) > 1 else schema.composites
    return next(composite for composite in siblings if (composite.path, composite.kind) == (path, kind))


def _composite(old: Any, new: Any, was: Composite, now: Composite) -> Iterator[Difference]:
    yield from _stage(old, new, was.is_skipped, now.is_skipped)
    if was.parts != now.parts:
        yield Difference(f"{now.kind}_feature", f"it is made of {_parts(now)}, not of {_parts(was)}", True)
    rest = [name for name in old.DESCRIPTOR.fields_by_name if name not in (*_STAGE_FIELDS, *_COMPOSITE_PARTS)]
    yield from harmless(differences(old, new, only=rest))


def _parts(composite: Composite) -> str:
    """The names of its parts, as seen from the struct that holds it."""
    return listed([repr(dotted(part[len(composite.path) - 1 :])) for part in composite.parts])


def _sizes(old: Feature, new: Feature) -> Iterator[Difference]:
    before, after = value_counts(old), value_counts(new)
    was, now = old.WhichOneof("shape_type"), new.WhichOneof("shape_type")
    if before and len(before) == len(after):
        if was != now:
            yield Difference(str(now), f"{now} replaces {was}")
        for level, counts in enumerate(zip(before, after, strict=True)):
            yield from differences(*counts, f"value_counts[{level}]" if now == "value_counts" else "value_count")
    elif was == now == "shape":
        if old.shape != new.shape:
            same_size = math.prod(dim.size for dim in old.shape.dim) == math.prod(dim.size for dim in new.shape.dim)
            yield Difference("shape", f"{_size_label(new)} replaces {_size_label(old)}", not same_size)
    elif now is None:
        if was is not None:
            yield Difference(was, f"{_size_label(old)} is removed")
    elif was != now or len(before) != len(after):
        # Even counts with no bounds fix the depth of the lists, which a shape leaves open.
        change = "is added" if was is None else f"replaces {_size_label(old)}"
        yield Difference(now, f"{_size_label(new)} {change}", now == "shape" or bool(after))


def _size_label(feature: Feature) -> str:
    if feature.HasField("shape"):
        sizes = (f"{dim.name}={dim.size}" if dim.name else str(dim.size) for dim in feature.shape.dim)
        return f"shape [{', '.join(sizes)}]"
    levels = [between(given(count, "min"), given(count, "max")) or "of any length" for count in value_counts(feature)]
    return f"{feature.WhichOneof('shape_type')} {', then '.join(levels)}".strip()


def _domain_label(feature: Feature) -> str | None:
    return f"domain {feature.domain!r}" if feature.HasField("domain") else feature.WhichOneof("domain_info")


def _summary(domain: Any) -> str:
    if isinstance(domain, StringDomain):
        return f" of {counted(len(domain.value), 'value')}"
    if domain is None or isinstance(domain, StructDomain):
        return ""
    settings = [found.message.replace(" is set to", "") for found in differences(type(domain)(), domain)]
    return f" ({', '.join(settings)})" if settings else ""


def _narrows(old: Any, new: Any, feature_type: int) -> bool:
    """Whether a domain of another kind refuses a value that the old one, or the lack of one, let in."""
    if new is None or isinstance(new, StructDomain):
        return False
    if feature_type == FeatureType.BYTES and isinstance(new, StringDomain | BoolDomain | IntDomain | FloatDomain):
        known, allowed = _words(old), _words(new)
        return known is None or allowed is None or not known <= allowed
    before, after = _as_range(old, feature_type), _as_range(new, feature_type)
    before = before if type(before) is type(after) else type(after)()
    is_finer = isinstance(new, BoolDomain) and feature_type == FeatureType.FLOAT
    return is_finer or any(found.tightens for found in differences(before, after))


def _words(domain: Any) -> set[str] | None:
    """All the strings that fit, if the domain lists them."""
    if isinstance(domain, BoolDomain):
        return {word for name in ("true_value", "false_value") if (word := given(domain, name)) is not None}
    return set(domain.value) if isinstance(domain, StringDomain) else None


def _as_range(domain: Any, feature_type: int) -> Any:
    """A bool domain on numbers, as the narrowest range that holds it."""
    if not isinstance(domain, BoolDomain) or feature_type == FeatureType.BYTES:
        return domain
    if feature_type == FeatureType.FLOAT:
        return FloatDomain(min=0, max=1, disallow_nan=True, disallow_inf=True)
    return IntDomain(min=0, max=1)
