"""The logical types that a column's statistics show or suggest, and bounds in their terms."""

from collections.abc import Mapping

from tfmeta.columns import Kind, LogicalType
from tfmeta.columns.spelling import time_text
from tfmeta.columns.strings import strings_of
from tfmeta.columns.times import END_DAY, FIRST_DAY, ticks_in
from tfmeta.paths import FeaturePath
from tfmeta.proto import Feature, Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.schema.model import CompiledSchema
from tfmeta.statistics.logical import logical_type_of, stored_types
from tfmeta.statistics.stored import StoredFeature

_TIMES = (LogicalType.DATE, LogicalType.LOCAL_TIMESTAMP, LogicalType.TIMESTAMP)  # Each takes more text than the last.


def shown_type(stored: StoredFeature) -> LogicalType | None:
    """The logical type that all of the column is stored in, if its values can be counted as that type counts."""
    logical = logical_type_of(stored)
    if logical is None or logical.unit is None or stored.unit is None or stored.range is None:
        return logical
    furthest = max(map(abs, stored.range)) * ticks_in(stored.unit, logical.unit)
    return logical if furthest < 2**63 else None


def worth_trying(stored: StoredFeature) -> list[LogicalType]:
    """The logical types that the data may fit once it is read by them, the most telling first.

    That is where text looks like times, and where files store one column in different ways.
    """
    names = stored_types(stored)
    if stored.kind is Kind.STRUCT or not stored.value_count or stored.unreadable_rows:
        return []
    if len(names) > 1:
        shown = [logical for logical in (*_TIMES, LogicalType.DECIMAL, LogicalType.BOOLEAN) if logical.name in names]
        return shown[-1:]
    if names != [LogicalType.STRING.name] or not stored.listed_counts:
        return []
    from tfmeta.io.formats.text.logical_cells import times

    words = strings_of([word for word in stored.listed_counts if word])
    return [logical for logical in _TIMES if len(words) and not times(words, logical).null_count]


def declaring(types: Mapping[FeaturePath, LogicalType]) -> CompiledSchema:
    """A schema with just these features, and the structs above them."""
    schema = Schema()
    structs: dict[FeaturePath, Feature] = {}

    def added(path: FeaturePath) -> Feature:
        if len(path) == 1:
            return schema.feature.add(name=path[0])
        if path[:-1] not in structs:
            structs[path[:-1]] = added(path[:-1])
            structs[path[:-1]].MergeFrom(Feature(type="STRUCT"))
        return structs[path[:-1]].struct_domain.feature.add(name=path[-1])

    for path, logical in types.items():
        declare(logical, added(path))
    return compile_schema(schema)


def declare(logical: LogicalType, feature: Feature) -> None:
    feature.MergeFrom(Feature(type=logical.kind.name, logical_type=logical.name))


def add_time_range(stored: StoredFeature, logical: LogicalType, feature: Feature) -> None:
    """Bound times in ISO 8601, which people can read and correct. It has no spelling for years past 9999."""
    assert logical.unit is not None
    if stored.range is None or not stored.range_is_exact:
        return
    for field, end in zip(("min", "max"), map(int, stored.range), strict=True):
        if FIRST_DAY <= end // ticks_in("day", logical.unit) < END_DAY:
            setattr(feature.time_constraints, field, time_text(end, logical.unit, logical))
