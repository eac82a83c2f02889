"""What a sample of rows suggests, to be tested on all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns, Indices, Kind, LogicalType, Mask, to_numpy
from tfmeta.columns.buffers import validity
from tfmeta.columns.instants import instants_of_counts
from tfmeta.columns.strings import as_text, is_utf8
from tfmeta.columns.times import ticks_in
from tfmeta.inference.learning.key_hashes import likely_keys
from tfmeta.inference.learning.patterns import pattern_of
from tfmeta.io.batch import Batch
from tfmeta.io.formats.text.logical_cells import times
from tfmeta.paths import FeaturePath
from tfmeta.statistics.distinct import Counts
from tfmeta.statistics.strings import Strings

EPOCH = date(1970, 1, 1).toordinal()

_TIMES = (LogicalType.DATE, LogicalType.LOCAL_TIMESTAMP, LogicalType.TIMESTAMP)  # Each takes more text than the last.
_MOST_TIMES = 12
_SAMPLED_WORDS = 150  # From each sampled partition.
_LEAST_DIMENSIONS = 8


class Sample(NamedTuple):
    """The first rows of a partition, and its date if it has one."""

    batch: Batch
    day: date | None


@dataclass(frozen=True, slots=True)
class TimeColumn:
    """A column of points in time: stored as such, `spelled` in ISO 8601, or plain integers that count a `unit`."""

    name: str
    spelled: LogicalType | None = None
    unit: str | None = None
    is_in_text_file: bool = False

    def read(self, column: Column) -> tuple[Indices, Mask]:
        """Microseconds since 1970 for each row, and which rows have them."""
        if not column.levels and column.kind is Kind.BYTES and self.spelled is not None:
            parsed = times(as_text(column.words), self.spelled)
            instants = instants_of_counts(to_numpy(parsed), self.spelled.unit or "us", validity(parsed))
            return column.per_value(instants.microseconds), column.per_value(instants.valid) & column.present_mask()
        if not column.levels and column.kind is Kind.INT and (unit := column.type.unit or self.unit):
            instants = instants_of_counts(column.numbers, unit, column.valid)
            return instants.microseconds, instants.valid
        return np.zeros(column.size, np.int64), np.zeros(column.size, np.bool_)


@dataclass(frozen=True)
class Candidates:
    """`orders` are pairs of times, the earlier first. `texts` are the strings that have no pattern."""

    times: dict[str, TimeColumn] = field(default_factory=dict)
    orders: list[tuple[str, str]] = field(default_factory=list)
    patterns: dict[FeaturePath, str] = field(default_factory=dict)
    texts: list[FeaturePath] = field(default_factory=list)
    embeddings: list[str] = field(default_factory=list)
    keys: list[tuple[str, ...]] = field(default_factory=list)


def propose(samples: Sequence[Sample], by: str) -> Candidates:
    found = Candidates()
    columns: dict[FeaturePath, list[tuple[Column, Sample]]] = {}
    for sample in samples:
        for column in _leaves(sample.batch.columns()):
            if column.value_count and column.path != (by,):
                columns.setdefault(column.path, []).append((column, sample))
    for path, seen in columns.items():
        column, sample = seen[-1]
        words = _some_words([each for each, _ in seen])
        if len(path) == 1 and not column.levels and (time := _time_column(column, sample, words)):
            found.times[time.name] = time
        elif words and (pattern := pattern_of(words)):
            found.patterns[path] = pattern
        elif words:
            found.texts.append(path)
        elif len(path) == 1 and _is_embedding(column):
            found.embeddings.append(path[0])
    if samples:
        largest = max(samples, key=lambda sample: sample.batch.data.num_rows).batch.columns()
        found.orders.extend(_orders(list(found.times.values())[:_MOST_TIMES], largest))
        found.keys.extend(likely_keys([largest[name] for name in largest if name != by], found.times))
    return found


def _leaves(columns: Columns) -> Iterator[Column]:
    waiting = list(columns.values())[::-1]
    while waiting:
        column = waiting.pop()
        waiting += list(column.children.values())[::-1]
        if column.kind is not Kind.STRUCT:
            yield column


def _some_words(columns: Sequence[Column]) -> list[str]:
    """Distinct values from all over each column. None if any is not text."""
    words: dict[str, None] = {}
    for column in (column for column in columns if column.kind is Kind.BYTES):
        counts = Strings.of(column).distinct.parts[0]
        some: Counts = counts.take(np.arange(0, len(counts.words), -(-len(counts.words) // _SAMPLED_WORDS)))
        if not is_utf8(some.words).all():
            return []
        words |= dict.fromkeys(as_text(some.words).to_pylist())
    return list(words)


def _time_column(column: Column, sample: Sample, words: Sequence[str]) -> TimeColumn | None:
    name, original = column.path[0], sample.batch.original
    if column.type.logical in _TIMES:
        return TimeColumn(name)
    if words and all(word[4:5] == "-" for word in words):
        text = pa.array(words, pa.large_string())
        spelled = next((logical for logical in _TIMES if not times(text, logical).null_count), None)
        return spelled and TimeColumn(name, spelled, is_in_text_file=original is not None)
    if column.kind is Kind.INT and column.type.unit is None and sample.day is not None:
        middle = float(np.median(column.valid_numbers))
        for unit in ("s", "ms", "us", "ns"):
            if abs(middle / ticks_in("day", unit) - (sample.day.toordinal() - EPOCH)) < 7 < middle / 86_400:
                return TimeColumn(name, unit=unit)
    return None


def _is_embedding(column: Column) -> bool:
    if column.kind is not Kind.FLOAT or len(column.levels) != 1 or column.type.logical is not None:
        return False
    lengths = column.lengths()[column.present_mask()]
    return bool(lengths.min() == lengths.max() >= _LEAST_DIMENSIONS)


def _orders(candidates: Sequence[TimeColumn], columns: Columns) -> list[tuple[str, str]]:
    """The pairs that are in order in nearly all rows, but for those that follow from two others."""
    read = {time.name: time.read(columns[time.name]) for time in candidates if time.name in columns}
    pairs = []
    for first, second in permutations(read, 2):
        (early, has_early), (late, has_late) = read[first], read[second]
        both = has_early & has_late
        if both.any() and np.mean(early[both] <= late[both]) >= 0.98 and (second, first) not in pairs:
            pairs.append((first, second))
    whole = [name for name in read if read[name][1].all()]  # A chain through a null says nothing.
    return [
        (first, second)
        for first, second in pairs
        if not any((first, between) in pairs and (between, second) in pairs for between in whole)
    ]
