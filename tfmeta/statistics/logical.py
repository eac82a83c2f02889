"""What statistics tell of a column's logical type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfmeta.columns import Kind, LogicalType
from tfmeta.statistics import custom

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredFeature

# The plain types that a logical type takes besides its own. Whether bytes are UTF-8 is counted apart.
_ALSO_TAKEN = {LogicalType.DECIMAL: Kind.INT, LogicalType.STRING: Kind.BYTES}


def stored_types(stored: StoredFeature) -> list[str]:
    """The names of the logical types that the column is stored in, and those of the kinds of its other parts."""
    return list(stored.ranked(custom.LOGICAL_TYPES)) or [stored.kind.name, *stored.other_types]


def logical_type_of(stored: StoredFeature) -> LogicalType | None:
    """The logical type in which all of the column is stored, if the statistics name one."""
    names = stored_types(stored)
    return LogicalType.__members__.get(names[0]) if len(names) == 1 else None


def misfits(stored: StoredFeature, logical: LogicalType) -> list[str]:
    """Those of the `stored_types` that a feature of this logical type surely does not take."""
    return [name for name in stored_types(stored) if _fits(stored, name, logical) is False]


def is_settled(stored: StoredFeature, logical: LogicalType) -> bool:
    """Whether the statistics tell of each of the `stored_types` if it fits."""
    return not stored.value_count or all(_fits(stored, name, logical) is not None for name in stored_types(stored))


def _fits(stored: StoredFeature, name: str, logical: LogicalType) -> bool | None:
    """None where it depends on what statistics do not keep."""
    if stored.unit is not None and custom.LOGICAL_TYPES not in stored.custom:  # Durations, or times of day.
        return False
    if name in (logical.name, Kind.NULL.name, _ALSO_TAKEN.get(logical, Kind.NULL).name):
        return True
    if name == logical.kind.name:  # TFRecord's integers, a text file's numbers, or anything that TFDV measured.
        return None
    may_be_int96 = name == LogicalType.LOCAL_TIMESTAMP.name and stored.unit == "ns"
    return None if may_be_int96 and logical is LogicalType.TIMESTAMP else False
