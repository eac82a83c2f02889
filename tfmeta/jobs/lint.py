"""All that can be found wrong with a schema and its tensors, without data."""

from collections.abc import Iterator

from tfmeta.errors import MissingExtraError, SchemaError
from tfmeta.findings import Anomaly, Severity
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.constraint_faults import constraint_faults
from tfmeta.schema.demands import Demands
from tfmeta.schema.limit_faults import empty_ranges
from tfmeta.schema.lint import duplicates, faults
from tfmeta.schema.model import CompiledSchema
from tfmeta.schema.representations import declared_representations
from tfmeta.tensors.recipes import Recipe
from tfmeta.transforms.compiler import Transforms, sound_transforms
from tfmeta.transforms.groups import plan_group
from tfmeta.transforms.lint import transform_faults


def lint(schema: CompiledSchema) -> list[Anomaly]:
    """The schema's faults: errors first, and otherwise in the order of the schema."""
    found = [*duplicates(schema), *faults(schema), *constraint_faults(schema), *_sql_faults(schema)]
    found += [fault for feature in schema.checked_features.values() for fault in empty_ranges(feature)]
    # A fault of one constraint would show again as a conflict with every other.
    blamed = {fault.feature for fault in found if fault.severity == "ERROR"}
    features = {path: feature for path, feature in schema.checked_features.items() if path not in blamed}
    transforms, errors = sound_transforms(schema)
    found += transform_faults(transforms, errors)
    by_group = {group: _tensors_of(transforms, group, None) for group in groups_of(schema)}
    declared = declared_representations(schema, "")
    always_checked = {name: tensor for name, tensor in by_group[""][0].items() if name in declared}
    for tensors, unbuildable in by_group.values():
        found += [fault for fault in unbuildable if fault.feature not in blamed]
        found += Demands(schema, features, always_checked | tensors).conflicts()
    return sorted(dict.fromkeys(found), key=lambda fault: fault.severity != "ERROR")


def _sql_faults(schema: CompiledSchema) -> Iterator[Anomaly]:
    for rule in schema.rules:
        from tfmeta.sql import condition_of, dropped_offsets, type_faults  # Most schemas have no rule.

        found: list[tuple[Severity, str]] = []
        try:
            for expression in condition_of(rule, schema).expressions:
                found += type_faults(expression, schema)
                found += [("WARNING", message) for message in dropped_offsets(expression, schema)]
        except MissingExtraError as error:
            message = f"the SQL of the rules is not checked: {error}"
            yield Anomaly((), "INVALID_SCHEMA_SPECIFICATION", message, "WARNING")
            return
        except SchemaError as error:
            found = [("ERROR", str(error))]
        for severity, message in found:
            yield Anomaly((), "INVALID_SCHEMA_SPECIFICATION", message, severity, rule=rule.name)


def groups_of(schema: CompiledSchema) -> list[str]:
    return sorted({*schema.tensor_groups, ""})


def tensors_of(
    schema: CompiledSchema, group: str, environment: str | None = None
) -> tuple[dict[str, TensorRepresentation], list[Anomaly]]:
    """The group's tensors that can be built from features, and what is wrong with those that cannot be built at all.

    The tensors have names that no other group has.
    """
    return _tensors_of(sound_transforms(schema)[0], group, environment)


def _tensors_of(
    transforms: Transforms, group: str, environment: str | None
) -> tuple[dict[str, TensorRepresentation], list[Anomaly]]:
    transforms.schema.check_environment(environment)
    tensors, buildable, unbuildable = plan_group(transforms, group, environment, as_if_fitted=True), {}, []
    for name, entry in tensors.entries.items():
        if not isinstance(entry, Recipe):
            message = entry.message + (f" (in group {group!r})" if group else "")
            unbuildable.append(Anomaly(entry.feature, "INVALID_SCHEMA_SPECIFICATION", message, tensor=name))
        elif name not in tensors.transforms:
            buildable[f"{group}/{name}" if group else name] = tensors.representations[name]
    return buildable, unbuildable
