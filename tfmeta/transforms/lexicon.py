"""The values of a vocabulary in the order of their ids, and how counts choose them."""

import threading
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tfmeta._native.words import WordTable
from tfmeta.columns import Indices, to_arrow
from tfmeta.columns.buffers import text_offsets
from tfmeta.lazy import lazy

# A schema is one protobuf message, which cannot pass 2 GiB.
MAX_DISTINCT_VALUES = 50_000_000
MAX_DISTINCT_BYTES = 1 << 30
MAX_STORED_BYTES = 3 << 29

_BUILDING = threading.Lock()


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Distinct `words`, as large_binary. `counts` are None where the schema gives the words outright.

    `total` is the number of values that fitting saw, those outside the words included.
    """

    words: pa.Array
    counts: Indices | None = None
    total: int = 0

    def __len__(self) -> int:
        return len(self.words)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Lexicon, (self.words, self.counts, self.total)

    @lazy
    def table(self) -> WordTable:
        """Built on first use, and shared by all the steps that have this lexicon."""
        with _BUILDING:  # Threads that ask at once would each build a table of perhaps a gigabyte.
            if "table" not in vars(self):
                vars(self)["table"] = WordTable(self.words)
            table: WordTable = vars(self)["table"]
            return table

    @property
    def text_size(self) -> int:
        offsets = text_offsets(self.words)
        return int(offsets[-1] - offsets[0])

    @property
    def share_outside(self) -> float | None:
        """The share of the values that fitting saw which are none of the words."""
        return None if self.counts is None or not self.total else 1 - int(self.counts.sum()) / self.total

    def starts_with(self, other: "Lexicon") -> bool:
        return bool(self.words.slice(0, len(other)).equals(other.words))

    def extended(self, seen: WordTable, total: int, min_count: int, top_k: int | None) -> "Lexicon":
        """These words, and then the most frequent new ones. The counts of the old words grow too."""
        words, counts = seen.contents()
        qualifies = counts >= min_count
        old_counts = np.zeros(0, np.int64) if self.counts is None else self.counts.copy()
        if len(self):
            places = seen.find(self.words)
            known = places >= 0
            old_counts[known] += counts[places[known]]
            qualifies[places[known]] = False
        room = len(counts) if top_k is None else max(top_k - len(self), 0)
        chosen = _most_frequent(seen, counts, np.flatnonzero(qualifies), room)
        words = words.take(to_arrow(chosen))
        if len(self):
            words = pa.concat_arrays([self.words, words])
        return Lexicon(words, np.concatenate([old_counts, counts[chosen]]), self.total + total)


def _most_frequent(seen: WordTable, counts: Indices, candidates: Indices, room: int) -> Indices:
    """At most `room` of the candidates, by falling count and then in falling order of their bytes."""
    if not room or not len(candidates):
        return candidates[:0]
    if len(candidates) > room:  # Only those that tie with the last to get in need their bytes compared.
        least = np.partition(counts[candidates], -room)[-room]
        candidates = candidates[counts[candidates] >= least]
    return seen.ranked(candidates)[:room]
