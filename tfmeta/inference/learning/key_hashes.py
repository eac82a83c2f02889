"""Counting repeated keys in bounded memory, and finding the columns that may be a key."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native.statistics import hash_strings
from tfmeta.columns import Column, Kind, Mask, to_numpy
from tfmeta.columns.decimals import as_integers
from tfmeta.columns.strings import as_binary

Hashes = NDArray[np.uint64]

_KEPT = 1 << 17
_MOST_KEYS, _MOST_PARTS, _MOST_TRIED = 3, 4, 16
_NEARLY_ALL = 0.99
_TINY = 50


@dataclass(frozen=True, slots=True)
class KeySample:
    """The smallest hashes of the keys of `rows` rows, in order. Equal keys hash alike, so repeats are kept together."""

    rows: int = 0
    hashes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))

    @staticmethod
    def of(columns: Sequence[Column]) -> "KeySample":
        """Rows with a null in any part are skipped, as a unique_key skips them."""
        if not all(map(can_be_key, columns)):
            return KeySample()
        hashes, whole = _hashes(columns[0]), columns[0].present_mask()
        for column in columns[1:]:
            hashes, whole = _joined(hashes, _hashes(column)), whole & column.present_mask()
        hashes = np.sort(hashes if whole.all() else hashes[whole])
        return KeySample(len(hashes), hashes[:_KEPT].copy())

    def merge(self, other: "KeySample") -> "KeySample":
        theirs = other.hashes
        if len(self.hashes) == _KEPT:
            theirs = theirs[: theirs.searchsorted(self.hashes[-1])]
        hashes = np.sort(np.concatenate([self.hashes, theirs]), kind="stable")
        return KeySample(self.rows + other.rows, hashes[:_KEPT].copy())

    @property
    def repeats(self) -> int:
        """How many of the `hashes` equal an earlier one."""
        return int(np.count_nonzero(self.hashes[1:] == self.hashes[:-1]))


def can_be_key(column: Column) -> bool:
    is_exact = column.kind in (Kind.INT, Kind.BYTES) or column.type.whole_decimals
    return is_exact and not column.levels and column.value_count > 0


def likely_keys(columns: Sequence[Column], times: Container[str]) -> list[tuple[str, ...]]:
    """The columns in which hardly a value repeats or, failing those, a few that tell the rows apart together."""
    usable = [column for column in columns if can_be_key(column) and column.value_count >= 0.9 * column.size]
    distinct = {column: _distinct(_hashes(column)[column.present_mask()]) for column in usable}
    ranked = sorted(usable, key=lambda column: (-distinct[column], column.path[0] not in times))
    alone = [each for each in ranked if distinct[each] >= _NEARLY_ALL * each.value_count and each.path[0] not in times]
    keys: list[tuple[str, ...]] = [column.path for column in alone[:_MOST_KEYS]]
    # In a small sample a column may be free of repeats by chance, so a key of several is tried as well.
    if not alone or alone[0].size < 1000:
        is_tiny = bool(ranked) and ranked[0].size < _TINY
        keys += _composite([column for column in ranked if is_tiny or column not in alone][:_MOST_TRIED])
    return keys


def _composite(ranked: Sequence[Column]) -> list[tuple[str, ...]]:
    """From the most varied column on, add whichever tells the most rows apart."""
    if not ranked:
        return []
    others = {column.path[0]: _hashes(column) for column in ranked}
    names = [ranked[0].path[0]]
    hashes = others.pop(names[0])
    distinct = _distinct(hashes)
    least_parts = 2 if len(hashes) >= _TINY else _MOST_PARTS  # In a few rows, any two columns look like a key.
    while others and len(names) < _MOST_PARTS and (distinct < len(hashes) or len(names) < least_parts):
        gains = {name: _distinct(_joined(hashes, own)) for name, own in others.items()}
        best = max(gains, key=gains.__getitem__)
        if gains[best] == distinct and len(names) >= least_parts:
            break
        names.append(best)
        hashes, distinct = _joined(hashes, others.pop(best)), gains[best]
    return [tuple(names)] if distinct >= 0.95 * len(hashes) else []


def _distinct(hashes: Hashes) -> int:
    ordered = np.sort(hashes)
    changes: Mask = ordered[1:] != ordered[:-1]
    return int(np.count_nonzero(changes)) + 1


def _hashes(column: Column) -> Hashes:
    """One for each row. Those of nulls are all 0."""
    if column.kind is Kind.BYTES:
        hashes = column.per_value(hash_strings(as_binary(column.words).cast(pa.large_binary())))
    else:
        numbers = to_numpy(as_integers(column.exact_values)[0]) if column.type.whole_decimals else column.numbers
        hashes = _mixed(numbers.astype(np.uint64))
    return hashes if column.valid is None else hashes * column.valid


def _joined(first: Hashes, second: Hashes) -> Hashes:
    return _mixed(first * np.uint64(3) + second)


def _mixed(numbers: Hashes) -> Hashes:
    """One to one, and spread evenly over all 64 bits."""
    numbers = (numbers ^ (numbers >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return (numbers ^ (numbers >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
