"""Which stored keys repeat an earlier one, and which a reference lacks. A hash only ever chooses what to compare."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.keys import StringIndex, possible_repeats
from tfmeta._native.screen import WordSet
from tfmeta._native.statistics import hash_strings
from tfmeta.columns import Indices, Mask, to_arrow, to_numpy
from tfmeta.lazy import lazy
from tfmeta.validation.keys.store import Chunk, KeyStore, bucket_groups
from tfmeta.validation.keys.values import Keys, as_bytes

_DENSE_SLOTS_FOR_EACH_KEY = 16
_MOST_WORDS = 1 << 20  # A WordSet of these takes 40 MB.


class Offenders(NamedTuple):
    """The keys of a chunk that are at fault, and for repeats the first key of the chunk that each is equal to."""

    chunk: Chunk
    indexes: Indices
    firsts: Indices | None = None


class KeySet:
    """Keys in memory, to look others up in. It pickles. `words` is their table, if the prefilter can use that too."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        is_few_words = keys.type != pa.int64() and len(keys) <= _MOST_WORDS
        self.words = WordSet(keys) if is_few_words else None
        self.contains(keys[:1])  # The table is built now, before several threads each would build one.

    def __reduce__(self) -> tuple[Any, ...]:
        return KeySet, (self._keys,)

    def contains(self, keys: Keys) -> Mask:
        if keys.type != pa.int64() or self._dense is None:
            return (self.words or self._index).contains(as_bytes(keys))
        least, members = self._dense
        places = np.minimum((to_numpy(keys) - least).view(np.uint64), np.uint64(len(members) - 1))
        found: Mask = members[places.view(np.int64)]
        return found

    @lazy
    def _index(self) -> StringIndex:
        return StringIndex(as_bytes(self._keys))

    @lazy
    def _dense(self) -> tuple[int, Mask] | None:
        """For integers that lie close: the least, a mark for each number from it on, and a last one that is false."""
        if self._keys.type != pa.int64() or not len(self._keys):
            return None
        numbers = to_numpy(self._keys)
        least, most = int(numbers.min()), int(numbers.max())
        if most - least > _DENSE_SLOTS_FOR_EACH_KEY * len(numbers):
            return None
        members = np.zeros(most - least + 2, np.bool_)
        members[numbers - least] = True
        return least, members


def repeats(store: KeyStore) -> Iterator[Offenders]:
    if not store.has_spilled:
        yield _repeats_in(store.in_memory())
        return
    store.spill()
    for buckets in bucket_groups(store.bucket_sizes()):
        found = None
        for chunk in store.chunks(buckets):
            found = _repeats_in(chunk if found is None else Chunk.joined([_without_offenders(found), chunk]))
            yield found


def absentees(store: KeyStore, reference: KeyStore) -> Iterator[Offenders]:
    """The keys that a reference on disk lacks."""
    store.spill()
    sizes = store.bucket_sizes()
    for buckets in bucket_groups(np.where(sizes, sizes + reference.bucket_sizes(), 0)):
        for chunk in store.chunks(buckets):
            known = np.zeros(len(chunk.keys), np.bool_)
            for members in reference.chunks(buckets):
                known |= KeySet(members.keys).contains(chunk.keys)
            yield Offenders(chunk, np.flatnonzero(~known))


def _repeats_in(chunk: Chunk) -> Offenders:
    suspects = possible_repeats(to_numpy(chunk.keys) if chunk.keys.type == pa.int64() else hash_strings(chunk.keys))
    if not len(suspects):
        return Offenders(chunk, suspects, suspects)
    codes = to_numpy(chunk.keys.take(to_arrow(suspects)).dictionary_encode().indices)
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0  # Codes are given in the order of appearance.
    return Offenders(chunk, suspects[~is_first], suspects[is_first][codes[~is_first]])


def _without_offenders(found: Offenders) -> Chunk:
    kept = np.delete(np.arange(len(found.chunk.keys)), found.indexes)
    return Chunk(found.chunk.keys.take(to_arrow(kept)), found.chunk.positions[kept])
