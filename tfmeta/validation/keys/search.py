"""Which stored keys repeat an earlier one, and which a reference lacks. A hash only ever chooses what to compare."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native.keys import StringIndex
from tfmeta._native.screen import WordSet
from tfmeta._native.statistics import hash_strings
from tfmeta.columns import Indices, Mask, to_arrow, to_numpy
from tfmeta.lazy import lazy
from tfmeta.validation.keys.store import Chunk, KeyStore, bucket_groups
from tfmeta.validation.keys.values import Keys, as_bytes

_DENSE_SLOTS_FOR_EACH_KEY = 16
_DENSE_SLOTS_FOR_EACH_ROW = 4
_MOST_WORDS = 1 << 20  # A WordSet of these takes 64 MB.
_SIEVE_BITS = 22
_ODD = np.uint64(0x9E3779B97F4A7C15)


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
    suspects = _suspects(chunk.keys)
    if not len(suspects):
        return Offenders(chunk, suspects, suspects)
    codes = to_numpy(chunk.keys.take(to_arrow(suspects)).dictionary_encode().indices)
    is_first = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0  # Codes are given in the order of appearance.
    return Offenders(chunk, suspects[~is_first], suspects[is_first][codes[~is_first]])


def _suspects(keys: Keys) -> Indices:
    """The indexes of all keys that are equal to another, and of a few more. Sorting numbers finds them quickly."""
    numbers = to_numpy(keys) if keys.type == pa.int64() else hash_strings(keys)
    if (numbers[1:] > numbers[:-1]).all():
        return np.zeros(0, np.int64)
    least, most = int(numbers.min()), int(numbers.max())
    if most - least < _DENSE_SLOTS_FOR_EACH_ROW * len(numbers):
        return _suspects_among_dense((numbers - least).view(np.int64), most - least + 1)
    ordered = np.sort(numbers)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return np.zeros(0, np.int64)
    sieve = np.zeros(1 << _SIEVE_BITS, np.bool_)
    sieve[_sieve_slots(repeated)] = True
    return np.flatnonzero(sieve[_sieve_slots(numbers)])


def _suspects_among_dense(slots: Indices, size: int) -> Indices:
    """Each key writes its index to a slot of its own. One that then finds another's index there shares it."""
    indexes, owners = np.arange(len(slots), dtype=np.int32), np.empty(size, np.int32)
    owners[slots] = indexes
    found = owners.take(slots)
    is_suspect = found != indexes
    is_suspect[found[is_suspect]] = True
    return np.flatnonzero(is_suspect)


def _sieve_slots(numbers: Any) -> Indices:
    slots: Indices = ((numbers.view(np.uint64) * _ODD) >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)
    return slots


def _without_offenders(found: Offenders) -> Chunk:
    kept = np.delete(np.arange(len(found.chunk.keys)), found.indexes)
    return Chunk(found.chunk.keys.take(to_arrow(kept)), found.chunk.positions[kept])
