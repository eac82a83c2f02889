"""Hashes and tables of words. A word is a string, or an integer as its decimal text."""

from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core
from tfmeta._native.hashes import fingerprint64, murmur3

Integers = NDArray[np.int64]
# A plain Arrow array of strings or binary, in which a null slot stands for any word, or an array of int64 or uint64.
Words: TypeAlias = pa.Array | NDArray[Any]

_LARGE = (pa.large_string().id, pa.large_binary().id)


def hash_words(words: Words, function: str) -> NDArray[np.uint64]:
    """The hash of each word, by the function "MURMUR3" or "FARMHASH"."""
    if core is None:
        distinct, codes = _distinct(words)
        return np.array(hash_few(distinct, function), np.uint64).take(codes)
    hashes = np.empty(len(words), np.uint64)
    core.hash_words(function == "FARMHASH", hashes, *_buffers(words))
    return hashes


def hash_few(words: list[bytes], function: str) -> list[int]:
    """`hash_words` for so few that an Arrow array would cost more than the hashing."""
    if core is None:
        return list(map(fingerprint64 if function == "FARMHASH" else murmur3, words))
    hashes = np.empty(len(words), np.uint64)
    core.hash_words(function == "FARMHASH", hashes, *_joined(words))
    return list(hashes.tolist())


class WordTable:
    """Distinct words, numbered in the order in which they came, each with a count. It pickles.

    Any number of threads may `find` at once, while none adds.
    """

    def __init__(self, words: Words | None = None, counts: Integers | None = None) -> None:
        self._table = _PlainTable() if core is None else core.WordTable()
        if words is not None:
            self.add(words, counts)

    def __len__(self) -> int:
        return len(self._table)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.contents()

    @property
    def text_size(self) -> int:
        """The bytes of all its words."""
        return int(self._table.text_size())

    def add(self, words: Words, counts: Integers | None = None) -> None:
        """Count each word once, or as often as `counts` says. One whose count is 0 is not added."""
        given = [words] if core is None else _buffers(words)
        if counts is None:
            self._table.add_once(*given)
        else:
            self._table.add(counts, *given)

    def find(self, words: Words, first: int = 0, absent: int = -1) -> Integers:
        """The number of each word plus `first`, or else `absent`."""
        numbers = np.empty(len(words), np.int64)
        self._table.find(numbers, first, absent, *([words] if core is None else _buffers(words)))
        return numbers

    def find_few(self, words: list[bytes]) -> list[int]:
        """`find` for so few that an Arrow array would cost more than the search."""
        if core is None:
            return [self._table.numbers.get(word, -1) for word in words]
        numbers = np.empty(len(words), np.int64)
        self._table.find(numbers, 0, -1, *_joined(words))
        return list(numbers.tolist())

    def ranked(self, numbers: Integers) -> Integers:
        """These numbers by the falling counts of their words, and then in falling order of the words' bytes."""
        ranked = np.array(numbers, np.int64)
        self._table.rank(ranked)
        return ranked

    def contents(self) -> tuple[pa.LargeBinaryArray, Integers]:
        """The words in the order of their numbers, and their counts."""
        offsets, text, counts = self._table.contents()
        words = pa.Array.from_buffers(pa.large_binary(), len(self), [None, pa.py_buffer(offsets), pa.py_buffer(text)])
        return words, np.frombuffer(counts, np.int64)


class _PlainTable:
    """The twin of the native table."""

    def __init__(self) -> None:
        self.numbers: dict[bytes, int] = {}
        self._counts: list[int] = []
        self._text_size = 0

    def __len__(self) -> int:
        return len(self._counts)

    def text_size(self) -> int:
        return self._text_size

    def add_once(self, words: Words) -> None:
        self.add(np.ones(len(words), np.int64), words)

    def add(self, counts: Integers, words: Words) -> None:
        distinct, codes = _distinct(words)
        sums = np.zeros(len(distinct), np.int64)
        np.add.at(sums, codes, counts)
        for word, count in zip(distinct, sums.tolist(), strict=True):
            if word in self.numbers:
                self._counts[self.numbers[word]] += count
            elif count:
                self.numbers[word] = len(self._counts)
                self._counts.append(count)
                self._text_size += len(word)

    def find(self, numbers: Integers, first: int, absent: int, words: Words) -> None:
        distinct, codes = _distinct(words)
        found = np.array([self.numbers.get(word, -1) for word in distinct], np.int64)
        numbers[:] = np.where(found < 0, absent, found + first)[codes]

    def rank(self, numbers: Integers) -> None:
        words = list(self.numbers)
        numbers[:] = sorted(numbers.tolist(), key=lambda number: (self._counts[number], words[number]), reverse=True)

    def contents(self) -> tuple[bytes, bytes, bytes]:
        offsets = np.cumsum([0, *map(len, self.numbers)], dtype=np.int64)
        return offsets.tobytes(), b"".join(self.numbers), np.array(self._counts, np.int64).tobytes()


def _distinct(words: Words) -> tuple[list[bytes], NDArray[Any]]:
    """The distinct words in the order in which they come, and the place of each word among them."""
    strings = pa.array(words).cast(pa.large_string()) if isinstance(words, np.ndarray) else words
    coded = strings.cast(pa.large_binary()).fill_null(b"").dictionary_encode()
    return coded.dictionary.to_pylist(), coded.indices.to_numpy()


def _buffers(words: Words) -> tuple[NDArray[Any], ...]:
    """The integers, or the offsets and the text of strings."""
    if isinstance(words, np.ndarray):
        return (_aligned(words),)
    if not len(words):
        return np.zeros(1, np.int64), np.zeros(0, np.uint8)
    _, offsets, text = words.buffers()
    width = 8 if words.type.id in _LARGE else 4
    starts = np.frombuffer(offsets, np.int64 if width == 8 else np.int32, len(words) + 1, words.offset * width)
    return _aligned(starts), np.frombuffer(text or b"", np.uint8)


def _joined(words: list[bytes]) -> tuple[NDArray[Any], ...]:
    """The offsets and the text. Offsets of 32 bits are the first that the native functions try."""
    return np.array([0, *accumulate(map(len, words))], np.int32), np.frombuffer(b"".join(words), np.uint8)


def _aligned(items: NDArray[Any]) -> NDArray[Any]:
    flags = items.flags
    return items if flags.aligned and flags.c_contiguous else items.copy()
