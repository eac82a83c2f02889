"""Mistakes in rules, keys and the other added constraints. Lint lists them, and validation refuses the schema."""

from collections import Counter
from collections.abc import Iterator

from tfmeta.errors import SchemaError
from tfmeta.findings import Anomaly
from tfmeta.paths import dotted
from tfmeta.schema.key_faults import key_faults
from tfmeta.schema.limit_faults import limit_faults
from tfmeta.schema.logical_faults import logical_faults
from tfmeta.schema.model import CompiledSchema

_INVALID = "INVALID_SCHEMA_SPECIFICATION"


def constraint_faults(schema: CompiledSchema) -> Iterator[Anomaly]:
    yield from _of_names(schema)
    yield from key_faults(schema)
    for path, feature in schema.checked_features.items():
        for message, hint in (*logical_faults(feature), *limit_faults(feature)):
            yield Anomaly(path, _INVALID, message, hint=hint)


def refuse_faults(schema: CompiledSchema) -> None:
    """Raises SchemaError for the first fault, since a constraint that cannot be read must never pass unchecked."""
    for fault in constraint_faults(schema):
        place = f"feature {dotted(fault.feature)!r}: " if fault.feature else ""
        raise SchemaError(f"{place}{fault.message}; {fault.hint}")


def _of_names(schema: CompiledSchema) -> Iterator[Anomaly]:
    fields = {"rule": schema.rules, "unique_key": schema.unique_keys, "foreign_key": schema.foreign_keys}
    for field, constraints in fields.items():
        for number, constraint in enumerate(constraints, 1):
            if not constraint.name:
                yield Anomaly((), _INVALID, f"{field} number {number} has no name", hint="name it, for the reports")
            elif not 0 <= constraint.min_fraction <= 1:
                message = f"{field} {constraint.name!r} has a min_fraction that is no share"
                yield Anomaly((), _INVALID, message, hint="give a number from 0 to 1", rule=constraint.name)
    for name, count in Counter(constraint.name for constraint in schema.named_constraints).items():
        if name and count > 1:
            message = f"{count} rules or keys are named {name!r}"
            yield Anomaly((), _INVALID, message, hint="give each a name of its own", rule=name)
