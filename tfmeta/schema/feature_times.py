"""The points in time that a feature's column stands for, whatever the format that it came in."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Kind, to_arrow
from tfmeta.columns.instants import Instants, instants_of_counts, parse_iso_times
from tfmeta.columns.strings import parse_integers
from tfmeta.schema.domains import TimeValues
from tfmeta.schema.model import CompiledFeature
from tfmeta.schema.time_formats import time_format


def holds_times(feature: CompiledFeature) -> bool:
    """Whether the schema says that its values are points in time."""
    domain = feature.domain
    if feature.time_constraints is not None or not isinstance(domain, TimeValues) or domain.is_time_of_day:
        return feature.time_constraints is not None
    if domain.string_format is not None:
        return time_format(domain.string_format).gives_instants
    return domain.unit is not None


def feature_instants(feature: CompiledFeature, column: Column) -> Instants | None:
    """One for each of the column's `values`, not valid for a null or for text that is no time.

    None if the column has values and nothing says what they count, as with integers that have no time_domain.
    """
    size = len(column.values)
    if not column.value_count:
        return Instants(np.zeros(size, np.int64), np.zeros(size, np.bool_))
    domain = feature.domain if isinstance(feature.domain, TimeValues) else TimeValues(False, None, None)
    if column.kind is Kind.BYTES:
        instants = _of_text(column.words, domain)
        if instants is None or column.codes is None:
            return instants
        instants = instants.take(column.codes)
        return instants if column.valid is None else instants._replace(valid=instants.valid & column.valid)
    stored = column.values.type
    if column.type.unit is not None and (pa.types.is_timestamp(stored) or pa.types.is_date(stored)):
        return instants_of_counts(column.numbers, column.type.unit, column.valid)
    if not pa.types.is_integer(stored):
        return None
    if domain.string_format is not None:
        return _of_text(to_arrow(column.numbers, column.valid).cast(pa.large_string()), domain)
    return None if domain.unit is None else instants_of_counts(column.numbers, domain.unit, column.valid)


def feature_timestamps(feature: CompiledFeature, column: Column, zone: str | None = None) -> pa.Array | None:
    """`feature_instants` as Arrow timestamps in microseconds, on the clock of UTC. Finer digits are dropped."""
    instants = feature_instants(feature, column)
    return None if instants is None else instants.as_timestamps(zone)


def _of_text(strings: pa.Array, domain: TimeValues) -> Instants | None:
    if domain.string_format is not None:
        spelling = time_format(domain.string_format)
        return spelling.instants(strings) if spelling.gives_instants else None
    if domain.unit is None:
        return parse_iso_times(strings)
    counts, parsed = parse_integers(strings)
    return instants_of_counts(counts, domain.unit, parsed)
