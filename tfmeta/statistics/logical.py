"""What statistics tell of a column's logical type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfmeta.columns import Kind, LogicalType

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredFeature

LOGICAL_TYPES = "tfmeta.logical_types"
_NUMBERS = (Kind.INT.name, Kind.FLOAT.name)


def logical_type_of(stored: StoredFeature) -> LogicalType | None:
    """The logical type in which all of the column's numbers are stored, if there is one."""
    names = list(stored.ranked(LOGICAL_TYPES))
    return LogicalType.__members__.get(names[0]) if len(names) == 1 else None


def misfits(stored: StoredFeature, logical: LogicalType) -> list[str]:
    """The names of the column's types that a feature of this logical type surely does not take."""
    fitting = {logical.name, Kind.NULL.name}
    if logical is LogicalType.DECIMAL:
        fitting.add(Kind.INT.name)
    if logical is LogicalType.STRING:
        fitting.add(Kind.BYTES.name)
    found = [stored.kind.name, *stored.other_types]
    if recorded := stored.ranked(LOGICAL_TYPES):
        found = [*recorded, *(name for name in found if name not in _NUMBERS)]
    else:
        fitting.add(logical.kind.name)
    return [name for name in found if name not in fitting]


def is_settled(stored: StoredFeature, logical: LogicalType) -> bool:
    """Whether `misfits` is the whole truth. Files of other writers do not say how numbers are stored."""
    if LOGICAL_TYPES in stored.custom or logical is LogicalType.STRING:
        return True
    return stored.kind is not logical.kind or not stored.value_count
