"""All that can be found wrong with a schema and its tensors, without data."""

from collections.abc import Iterator

from tfmeta.errors import MissingExtraError, SchemaError
from tfmeta.findings import Anomaly
from tfmeta.proto import TensorRepresentation
from tfmeta.schema.constraint_faults import constraint_faults
from tfmeta.schema.demands import Demands
from tfmeta.schema.limit_faults import empty_ranges
from tfmeta.schema.lint import duplicates, faults
from tfmeta.schema.model import CompiledSchema
from tfmeta.schema.representations import Unbuildable, declared_representations, group_entries
from tfmeta.transforms.groups import schema_specs


def lint(schema: CompiledSchema) -> list[Anomaly]:
    """The schema's faults: errors first, and otherwise in the order of the schema."""
    found = [*duplicates(schema), *faults(schema), *constraint_faults(schema), *_sql_faults(schema)]
    found += [fault for feature in schema.checked_features.values() for fault in empty_ranges(feature)]
    # A fault of one constraint would show again as a conflict with every other.
    blamed = {fault.feature for fault in found if fault.severity == "ERROR"}
    features = {path: feature for path, feature in schema.checked_features.items() if path not in blamed}
    by_group = {group: tensors_of(schema, group) for group in groups_of(schema)}
    declared = declared_representations(schema, "")
    always_checked = {name: tensor for name, tensor in by_group[""][0].items() if name in declared}
    for tensors, unbuildable in by_group.values():
        found += [fault for fault in unbuildable if fault.feature not in blamed]
        found += Demands(schema, features, always_checked | tensors).conflicts()
    return sorted(dict.fromkeys(found), key=lambda fault: fault.severity != "ERROR")


def _sql_faults(schema: CompiledSchema) -> Iterator[Anomaly]:
    for rule in schema.rules:
        from tfmeta.sql import condition_of  # Most schemas have no rule.

        try:
            condition_of(rule, schema)
        except MissingExtraError as error:
            message = f"the SQL of the rules is not checked: {error}"
            yield Anomaly((), "INVALID_SCHEMA_SPECIFICATION", message, "WARNING")
            return
        except SchemaError as error:
            yield Anomaly((), "INVALID_SCHEMA_SPECIFICATION", str(error), rule=rule.name)


def groups_of(schema: CompiledSchema) -> list[str]:
    return sorted({*schema.tensor_groups, ""})


def tensors_of(
    schema: CompiledSchema, group: str, environment: str | None = None
) -> tuple[dict[str, TensorRepresentation], list[Anomaly]]:
    """The group's tensors that can be built, under names that no other group has, and what is wrong with the rest."""
    entries, buildable, unbuildable = group_entries(schema, group), {}, []
    for name, spec in schema_specs(schema, group, environment).items():
        if isinstance(spec, Unbuildable):
            message = spec.message + (f" (in group {group!r})" if group else "")
            unbuildable.append(Anomaly(spec.feature, "INVALID_SCHEMA_SPECIFICATION", message, tensor=name))
        elif isinstance(entry := entries.get(name), TensorRepresentation):
            buildable[f"{group}/{name}" if group else name] = entry
    return buildable, unbuildable
