"""How often each distinct string occurs: exactly while the strings fit in a cap, and as an estimate past it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tfmeta._native.statistics import group_strings
from tfmeta.columns import Indices, to_arrow, to_numpy
from tfmeta.columns.buffers import text_offsets
from tfmeta.columns.strings import byte_lengths
from tfmeta.statistics.stand_ins import LONGEST_LABEL, hashes_of

CAP_BYTES = 32 << 20  # For one feature: its distinct values, and _ENTRY_BYTES for each.
FREQUENT = 8192
SMALLEST_HASHES = 1 << 16  # The estimate's standard error is 1 / sqrt(this), or 0.4%.

_ENTRY_BYTES = 16
_PARTS_BEFORE_JOINING = 8


@dataclass(frozen=True, slots=True)
class Counts:
    """`words` is large_binary with no nulls."""

    words: pa.Array
    counts: Indices

    @staticmethod
    def summing(words: pa.Array, counts: Indices | None = None) -> "Counts":
        """One entry for each distinct word. Without `counts`, each word counts once."""
        firsts, sums = group_strings(words, counts)
        return Counts(words if len(firsts) == len(words) else words.take(to_arrow(firsts)), sums)

    @property
    def size(self) -> int:
        offsets = text_offsets(self.words)
        return int(offsets[-1] - offsets[0]) + _ENTRY_BYTES * len(self.words)

    def take(self, places: Indices) -> "Counts":
        return Counts(self.words.take(to_arrow(places)), self.counts[places])

    def order(self, limit: int | None = None) -> Indices:
        """Places, most frequent first. Ties fall in descending order of value, as in TFDV, so both list the same."""
        if not len(self.counts):
            return np.zeros(0, np.int64)
        table = pa.RecordBatch.from_arrays([to_arrow(self.counts), self.words], ["count", "word"])
        keys = [("count", "descending"), ("word", "descending")]
        all_fit = limit is None or len(table) <= limit
        order = pc.sort_indices(table, keys) if all_fit else pc.select_k_unstable(table, limit, keys)
        return to_numpy(order).astype(np.int64)


def summed(parts: Sequence[Counts]) -> Counts:
    if not parts:
        return Counts(pa.nulls(0, pa.large_binary()), np.zeros(0, np.int64))
    words = pa.concat_arrays([part.words for part in parts])
    return Counts.summing(words, np.concatenate([part.counts for part in parts]))


@dataclass(frozen=True, slots=True)
class Estimate:
    """The smallest hashes of the values (Bar-Yossef and others), and the frequent values (Misra and Gries).

    A count in `frequent` is short of the truth by at most `error`: in one pass, at most 1/FREQUENT of all values.
    At most `capacity` hashes are kept. There are known to be `least_unique` values, whatever the hashes say.
    """

    hashes: NDArray[np.uint64]
    frequent: Counts
    error: int = 0
    capacity: int = SMALLEST_HASHES
    least_unique: int = 0

    @property
    def unique(self) -> int:
        if len(self.hashes) < self.capacity:
            return max(len(self.hashes), self.least_unique)
        return max(round((self.capacity - 1) * 2**64 / int(self.hashes[-1])), self.least_unique)

    def adding(self, part: Counts) -> "Estimate":
        """The words of `part` are distinct."""
        short = byte_lengths(part.words) <= LONGEST_LABEL
        listable = part if short.all() else part.take(np.flatnonzero(short))
        return self.merge(Estimate(hashes_of(part.words), *_most_frequent(listable)))

    def merge(self, other: "Estimate") -> "Estimate":
        hashes, capacity = other.hashes, min(self.capacity, other.capacity)
        if len(self.hashes) == self.capacity:
            hashes = hashes[hashes < self.hashes[-1]]
        hashes = np.sort(np.concatenate([self.hashes, hashes]))
        hashes = np.concatenate([hashes[:1], hashes[1:][hashes[1:] != hashes[:-1]]])[:capacity].copy()
        frequent, error = _most_frequent(summed([self.frequent, other.frequent]))
        least_unique = max(self.least_unique, other.least_unique)
        return Estimate(hashes, frequent, self.error + other.error + error, capacity, least_unique)


def _most_frequent(part: Counts) -> tuple[Counts, int]:
    """The FREQUENT most frequent words, each less the count of the next, and that count."""
    if len(part.counts) <= FREQUENT:
        return part, 0
    cut = int(np.sort(part.counts)[-FREQUENT - 1])
    above, level = np.flatnonzero(part.counts > cut), np.flatnonzero(part.counts == cut)
    kept = part.take(np.concatenate([above, level[: FREQUENT - len(above)]]))
    return Counts(kept.words, kept.counts - cut), cut


@dataclass(slots=True)
class Distinct:
    """The words of each part are distinct. Parts are joined only now and then, so each is hashed a few times."""

    parts: list[Counts] = field(default_factory=list)
    size: int = 0
    estimate: Estimate | None = None

    @staticmethod
    def of(part: Counts) -> "Distinct":
        return Distinct([part], part.size)

    def merge(self, other: "Distinct") -> "Distinct":
        self.parts += other.parts
        self.size += other.size
        if other.estimate is not None:
            self.estimate = other.estimate if self.estimate is None else self.estimate.merge(other.estimate)
        worthwhile = len(self.parts) >= _PARTS_BEFORE_JOINING and self.size >= 2 * self.parts[0].size
        if worthwhile or self.estimate is not None or self.size > CAP_BYTES * 3 // 2:
            self._join()
        return self

    def _join(self) -> None:
        if self.estimate is None:
            if len(self.parts) != 1:
                self.parts = [summed(self.parts)]
                self.size = self.parts[0].size
            if self.size <= CAP_BYTES:
                return
            self.estimate = Estimate(np.zeros(0, np.uint64), summed([]))
        for part in self.parts:
            self.estimate = self.estimate.adding(part)
        self.parts, self.size = [], 0

    def settled(self) -> Counts | Estimate:
        """Exact if and only if all the distinct values fit in the cap, however the data was cut into batches."""
        self._join()
        return self.estimate or self.parts[0]
