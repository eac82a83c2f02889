"""Choosing files, and rows of files, by their partition values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from tfmeta.concurrency import ordered_map
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.sources.where import PartitionColumn, PartitionFilter

_NAN = float("nan")  # One object, so that it serves as a key.


def matching(wholes: Sequence[FileSplit], conditions: Sequence[PartitionFilter]) -> Iterator[FileSplit]:
    """The files that may have rows which meet every condition. One that is older than a column is tested by row."""
    for whole in wholes:
        values = whole.partition_values
        by_row = tuple(each for each in conditions if each.column.name not in values)
        if all(each.holds(values[each.column.name]) for each in conditions if each.column.name in values):
            yield replace(whole, conditions=whole.conditions + by_row) if by_row else whole


def by_value(
    wholes: Sequence[FileSplit], column: PartitionColumn, request: ReadRequest
) -> list[tuple[Any, list[FileSplit]]]:
    """The files of each value of the column, rising, with null last."""
    older = [whole for whole in wholes if column.name not in whole.partition_values]
    found = ordered_map(lambda whole: _values_in(whole, column, request), older)
    groups: dict[Any, list[FileSplit]] = {}
    for whole in wholes:
        if column.name in whole.partition_values:
            groups.setdefault(_as_key(whole.partition_values[column.name]), []).append(whole)
            continue
        for value in next(found):
            conditions = (*whole.conditions, PartitionFilter(column, "is", value))
            values = {**whole.partition_values, column.name: value}
            groups.setdefault(value, []).append(replace(whole, conditions=conditions, partition_values=values))
    return [(value, groups[value]) for value in rising(groups)]


def rising(values: Iterable[Any]) -> list[Any]:
    """The distinct values of a partition column in order, with NaN and then null last."""
    distinct = set(map(_as_key, values))
    return [*sorted(distinct - {_NAN, None}), *(value for value in (_NAN, None) if value in distinct)]


def _values_in(whole: FileSplit, column: PartitionColumn, request: ReadRequest) -> set[Any]:
    """The values in a file that is older than the column. Only that column is read."""
    whole.check_has(column)
    narrow = ReadRequest(request.options, {column.source: Expected(None)}, keep_others=False)
    batches = (batch for batch in whole.batches(narrow) if batch.data.num_rows)
    return {_as_key(value) for batch in batches for value in column.values_in(batch.data)[0]}


def _as_key(value: Any) -> Any:
    return _NAN if value != value else value
