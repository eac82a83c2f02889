"""vocabulary: an id for each frequent value, and a few for all the others."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from tfmeta._native.words import hash_few
from tfmeta.columns import to_arrow
from tfmeta.lazy import lazy
from tfmeta.transforms.lexicon import Lexicon
from tfmeta.transforms.measures import WordCounts
from tfmeta.transforms.steps.base import MAX_IDS, NotPlain, Step, count_field, enum_name, require_words
from tfmeta.transforms.steps.hash import as_plain_words, buckets_of, with_ids
from tfmeta.transforms.values import INT64, UnsuitedError, Values, ValueType
from tfmeta.wording import counted, percent

_FREQUENT_WORDS = 10_000
_UNKNOWN = "ENUM_TYPE_UNEXPECTED_STRING_VALUES", "a value outside the vocabulary", "known values"


@dataclass(frozen=True)
class Vocabulary(Step):
    """Steps with one `shared_name` have one lexicon. Two steps are equal if the schema says the same of them."""

    name = "vocabulary"
    shared_name: str
    top_k: int | None
    min_count: int
    reserved: int
    oov_buckets: int
    oov_last: bool
    function: str
    value: tuple[str, ...]
    lexicon: Lexicon | None = field(compare=False)

    @classmethod
    def parse(cls, message: Any) -> Self:
        value = tuple(message.value)
        if repeated := [word for word, count in Counter(value).items() if count > 1]:
            raise UnsuitedError(f"has the value {repeated[0]!r} twice")
        return cls(
            message.name,
            count_field(message, "top_k", 1) if message.HasField("top_k") else None,
            count_field(message, "min_count", 0),
            count_field(message, "reserved", 0, MAX_IDS // 4),
            count_field(message, "oov_buckets", 0, MAX_IDS // 4),
            message.oov_last,
            enum_name(message, "function"),
            value,
            Lexicon(pa.array(value, pa.large_binary())) if value else None,
        )

    @property
    def size(self) -> int:
        return 0 if self.lexicon is None else len(self.lexicon)

    @property
    def first_id(self) -> int:
        """The id of the most frequent value."""
        return self.reserved + (0 if self.oov_last else self.oov_buckets)

    @property
    def first_oov_id(self) -> int:
        return self.reserved + (self.size if self.oov_last else 0)

    @property
    def may_refuse(self) -> bool:
        return not self.oov_buckets

    @property
    def replaces_nulls(self) -> bool:
        return self.reserved > 0

    def gives(self, taken: ValueType) -> ValueType:
        require_words(taken)
        return taken.holding(INT64, self.reserved + self.oov_buckets + self.size)

    def apply(self, values: Values) -> Values:
        assert self.lexicon is not None
        words, places = values.as_words()
        ids = self.lexicon.table.find(words, self.first_id, self.first_oov_id if self.oov_buckets == 1 else -1)
        if not self.oov_buckets:
            marked = ids < 0 if places is None else (ids < 0).take(places)
            values = values.refusing(marked, *_UNKNOWN, "give the vocabulary oov_buckets, or fit it on more data")
        elif self.oov_buckets > 1 and (unknown := ids < 0).any():
            others = words[unknown] if isinstance(words, np.ndarray) else words.filter(to_arrow(unknown))
            ids[unknown] = buckets_of(others, self.oov_buckets, self.function) + self.first_oov_id
        return with_ids(values, ids if places is None else ids.take(places), self.reserved)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        assert self.lexicon is not None
        ids = list(map(self._frequent_ids.get, values))
        if None not in ids:
            return ids
        if len(self._frequent_ids) > self.size and bytes in map(type, values):  # It has every word, and None.
            return [self._oov_id(value) if own is None else own for value, own in zip(values, ids, strict=True)]
        words, first_id = as_plain_words(values), self.first_id
        places = self.lexicon.table.find_few(words)
        return [
            0 if value is None else first_id + place if place >= 0 else self._oov_id(word)
            for value, word, place in zip(values, words, places, strict=True)
        ]

    @lazy
    def _frequent_ids(self) -> dict[bytes | None, int]:
        """A dict is far quicker to ask than the table, but too large for all of a vocabulary."""
        assert self.lexicon is not None
        words = self.lexicon.words.slice(0, _FREQUENT_WORDS).to_pylist()
        return {None: 0} | {word: place for place, word in enumerate(words, self.first_id)}

    def _oov_id(self, word: bytes) -> int:
        if not self.oov_buckets:
            raise NotPlain
        return self.first_oov_id + (
            hash_few([word], self.function)[0] % self.oov_buckets if self.oov_buckets > 1 else 0
        )

    @property
    def needs_fit(self) -> bool:
        return self.lexicon is None

    def measure(self, values: Values) -> WordCounts:
        return WordCounts.of(values)

    def learn(self, measure: WordCounts) -> Lexicon:
        """If the step has a lexicon already, that one is extended."""
        known = Lexicon(pa.nulls(0, pa.large_binary())) if self.lexicon is None else self.lexicon
        return known.extended(measure.table, measure.count, self.min_count, self.top_k)

    def fitted(self, learned: Lexicon) -> Self:
        return replace(self, lexicon=learned)

    def describe(self) -> str:
        assert self.lexicon is not None
        name, outside = f"{self.shared_name!r} " if self.shared_name else "", self.lexicon.share_outside
        return f"{name}of {counted(self.size, 'value')}" + ("" if outside is None else f", {percent(outside)} outside")
