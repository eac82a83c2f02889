"""The job that tests the candidates on every row of one partition."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from tfmeta.columns import Column, Columns, Kind
from tfmeta.columns.patterns import matches_whole
from tfmeta.columns.strings import byte_lengths
from tfmeta.columns.times import ticks_in
from tfmeta.inference.learning.candidates import EPOCH, Candidates
from tfmeta.inference.learning.key_hashes import KeySample
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.summary import merge_by_key

HOUR = 3_600_000_000  # In microseconds.

# The quantities that are worked out from rows. Each is named by one of these and the columns that it is of.
SINCE_MIDNIGHT = "microseconds since the partition's midnight"
WAIT = "microseconds from one time to another"
NORM = "Euclidean norm"
BYTE_LENGTH = "bytes in a string"

Quantity = tuple[str, FeaturePath]


@dataclass(slots=True)
class CandidateState:
    """`misfits` counts the values that do not match their column's pattern, or are no times."""

    quantities: dict[Quantity, Numbers] = field(default_factory=dict)
    misfits: dict[FeaturePath, int] = field(default_factory=dict)
    keys: dict[tuple[str, ...], KeySample] = field(default_factory=dict)


@dataclass(frozen=True)
class CandidateJob:
    """`day` is the partition's date, if it has one."""

    candidates: Candidates
    day: date | None

    def empty(self) -> CandidateState:
        return CandidateState()

    def scan(self, batch: Batch) -> CandidateState:
        state, columns = CandidateState(), batch.columns()
        self._scan_times(columns, state)
        for path, pattern in self.candidates.patterns.items():
            if (column := _strings(columns, path)) is not None:
                misfits = column.among_valid(column.per_value(~matches_whole(column.words, pattern)))
                state.misfits[path] = 0 if misfits is None else int(np.count_nonzero(misfits))
        for path in self.candidates.texts:
            if (column := _strings(columns, path)) is not None:
                lengths = column.per_value(byte_lengths(column.words))
                state.quantities[BYTE_LENGTH, path] = Numbers.of(
                    lengths if column.valid is None else lengths[column.valid]
                )
        for name in self.candidates.embeddings:
            if name in columns and columns[name].kind is Kind.FLOAT and len(columns[name].levels) == 1:
                state.quantities[NORM, (name,)] = _norms(columns[name])
        for key in self.candidates.keys:
            if all(name in columns for name in key):
                state.keys[key] = KeySample.of([columns[name] for name in key])
        return state

    def merge(self, earlier: CandidateState, later: CandidateState) -> CandidateState:
        merge_by_key(earlier.quantities, later.quantities)
        merge_by_key(earlier.keys, later.keys)
        for path, count in later.misfits.items():
            earlier.misfits[path] = earlier.misfits.get(path, 0) + count
        return earlier

    def _scan_times(self, columns: Columns, state: CandidateState) -> None:
        read = {}
        for name, time in self.candidates.times.items():
            if name in columns and columns[name].value_count:
                instants, valid = read[name] = time.read(columns[name])
                state.misfits[name,] = columns[name].value_count - int(np.count_nonzero(valid))
                if self.day is not None:
                    midnight = (self.day.toordinal() - EPOCH) * ticks_in("day", "us")
                    state.quantities[SINCE_MIDNIGHT, (name,)] = Numbers.of(instants[valid] - midnight)
        for first, second in self.candidates.orders:
            if first in read and second in read:
                (early, has_early), (late, has_late) = read[first], read[second]
                state.quantities[WAIT, (first, second)] = Numbers.of((late - early)[has_early & has_late])


def _strings(columns: Columns, path: FeaturePath) -> Column | None:
    column = columns.find(path)
    return column if column is not None and column.kind is Kind.BYTES and column.value_count else None


def _norms(column: Column) -> Numbers:
    """A vector with a null in it has the norm NaN."""
    values = column.numbers if column.valid is None else np.where(column.valid, column.numbers, np.nan)
    starts = column.entry_splits[:-1][np.diff(column.entry_splits) > 0]
    with np.errstate(over="ignore"):
        squares = np.square(values, dtype=np.float64)
    return Numbers.of(np.sqrt(np.add.reduceat(squares, starts))) if len(starts) else Numbers()
