"""Mistakes in unique and foreign keys."""

from collections.abc import Iterator

from tfmeta.columns import Kind, LogicalType
from tfmeta.findings import Anomaly
from tfmeta.schema.constraints import CompiledForeignKey, CompiledUniqueKey
from tfmeta.schema.model import CompiledFeature, CompiledSchema
from tfmeta.wording import counted, suggestion

# What is wrong, to follow the key's name, and what to do about it.
_Fault = tuple[str, str]


def key_faults(schema: CompiledSchema) -> Iterator[Anomaly]:
    keys: tuple[CompiledUniqueKey | CompiledForeignKey, ...] = (*schema.unique_keys, *schema.foreign_keys)
    for key in keys:
        field, faults = "unique_key", list(_of_columns(key.columns, schema))
        if isinstance(key, CompiledForeignKey):
            field, faults = "foreign_key", [*faults, *_of_reference(key)]
        for fault, hint in faults:
            yield Anomaly((), "INVALID_SCHEMA_SPECIFICATION", f"{field} {key.name!r} {fault}", hint=hint, rule=key.name)


def _of_columns(columns: tuple[str, ...], schema: CompiledSchema) -> Iterator[_Fault]:
    if not columns:
        yield "has no column", "name at least one feature"
    for name in columns:
        if (feature := schema.by_path.get((name,))) is None:
            near = suggestion(name, [each.name for each in schema.features])
            yield f"names {name!r}, which is no top-level feature", f"add that feature, or correct the name{near}"
        elif feature.kind is Kind.FLOAT and feature.logical_type is not LogicalType.DECIMAL:
            hint = "use features of INT or BYTES, or with the logical_type DECIMAL"
            yield f"names {name!r}, a FLOAT, but floats cannot be compared exactly", hint
        elif feature.kind is Kind.STRUCT or _holds_lists(feature):
            yield f"names {name!r}, which is not flat", "use features that have one INT or BYTES value a row"


def _holds_lists(feature: CompiledFeature) -> bool:
    if feature.shape is not None:
        return any(size != 1 for size in feature.shape)
    return len(feature.value_counts) > 1 or any(max(count.min, count.max or 0) > 1 for count in feature.value_counts)


def _of_reference(key: CompiledForeignKey) -> Iterator[_Fault]:
    if not key.reference:
        yield "has no reference", "give it the NAME that --reference NAME=DATA will use"
    if len(key.reference_columns) != len(key.columns):
        sizes = f"{counted(len(key.columns), 'column')} but {counted(len(key.reference_columns), 'reference_column')}"
        yield f"has {sizes}", "give one reference_column for each column, or none"
