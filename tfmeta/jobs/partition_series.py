"""The partitions of a source in order, each with its name, and among them the days that are absent."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from tfmeta import engines
from tfmeta.concurrency import ordered_map
from tfmeta.findings import NULL_PARTITION
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.concealing import numbered
from tfmeta.io.sources.shards import SMALL_FILE_BYTES
from tfmeta.io.sources.where import PartitionFilter, condition_in, sensitive_keys
from tfmeta.schema.sensitivity import Sensitivity

# One stray date, such as 0001-01-01, must not fill the report with the days up to the next.
_LONGEST_LISTED_GAP = 3660
_SMALL_PARTITION_BYTES = 8 * SMALL_FILE_BYTES
_PARTITIONS_ON_A_CLUSTER = 32

Result = TypeVar("Result")


class NamedPartition(NamedTuple):
    """`name` is its value as text. A day that is absent has no `source`, and `absence` says so."""

    name: str
    source: Source | None
    absence: str = "there is no partition for this day"


def partition_series(source: Source, column: str, sensitivity: Sensitivity) -> list[NamedPartition]:
    """The values of a sensitive column are named by their positions: "#2", and "#2+1" for the day after that."""
    partitions = source.partitions(column)
    is_sensitive = column in sensitive_keys(source.partition_columns, sensitivity)
    days = _days([value for value, _ in partitions if value is not None])
    conditions = [condition_in(text, source.partition_columns) for text in source.request.options.where or ()]
    conditions = [condition for condition in conditions if condition.column.name == column]
    series = []
    for position, (value, rows) in enumerate(partitions):
        name = NULL_PARTITION if value is None else numbered(position) if is_sensitive else _text(value)
        series.append(NamedPartition(name, rows))
        if position + 1 < len(days):
            for day, absent in _absent(days[position], days[position + 1], conditions):
                series.append(absent._replace(name=f"{name}+{(day - days[position]).days}") if is_sensitive else absent)
    return series


def with_types_from(source: Source, engine: engines.EngineLike) -> Source:
    """Text is typed once for all partitions, on the engine."""
    if engines.is_local(engine, source):
        return source.with_inferred_types()
    from tfmeta.engines.clusters import map_shards

    return source.with_inferred_types(partial(map_shards, engine=engine))


def each_in_order(
    work: Callable[[NamedPartition], Result], series: Sequence[NamedPartition], is_local: bool
) -> Generator[Result, None, None]:
    """The result for each partition. Several are worked on at a time where one would leave cores idle."""
    if not is_local:
        yield from ordered_map(work, series, threads=_PARTITIONS_ON_A_CLUSTER)
        return
    for are_small, run in groupby(series, _is_small):
        yield from ordered_map(work, run, threads=None if are_small else 1)


def _is_small(partition: NamedPartition) -> bool:
    source = partition.source
    return source is None or (len(source.files) == 1 and (source.size or 0) <= _SMALL_PARTITION_BYTES)


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.isoformat() if isinstance(value, date) else str(value)


def _days(values: Sequence[Any]) -> list[date]:
    """The values as dates if all are dates, or text such as 2026-03-01. Otherwise none."""
    if all(isinstance(value, date) and not isinstance(value, datetime) for value in values):
        return list(values)
    if all(isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value) for value in values):
        with suppress(ValueError):
            return list(map(date.fromisoformat, values))
    return []


def _absent(before: date, after: date, conditions: Sequence[PartitionFilter]) -> Iterator[tuple[date, NamedPartition]]:
    """The days between two, but for those that the user left out with a condition."""
    ordinals = range(before.toordinal() + 1, after.toordinal())
    if len(ordinals) > _LONGEST_LISTED_GAP:
        first = date.fromordinal(ordinals[0])
        absence = f"there is no partition for this day, nor for the {len(ordinals) - 1:,} that follow it"
        yield first, NamedPartition(first.isoformat(), None, absence)
        return
    for day in map(date.fromordinal, ordinals):
        if all(condition.holds(condition.column.value_of(day)) for condition in conditions):
            yield day, NamedPartition(day.isoformat(), None)
