"""hash: an id from a hash of the value."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfmeta._native.words import Words, hash_few, hash_words
from tfmeta.columns import Indices
from tfmeta.tensors.arrays import Array
from tfmeta.transforms.steps.base import MAX_IDS, Step, count_field, enum_name, require_words
from tfmeta.transforms.values import INT64, Values, ValueType


@dataclass(frozen=True)
class Hash(Step):
    name = "hash"
    buckets: int
    reserved: int
    function: str

    @classmethod
    def parse(cls, message: Any) -> Self:
        buckets = count_field(message, "buckets", 1)
        return cls(buckets, count_field(message, "reserved", 0, MAX_IDS - buckets), enum_name(message, "function"))

    @property
    def replaces_nulls(self) -> bool:
        return self.reserved > 0

    def gives(self, taken: ValueType) -> ValueType:
        require_words(taken)
        return taken.holding(INT64, self.reserved + self.buckets)

    def apply(self, values: Values) -> Values:
        words, places = values.as_words()
        ids = buckets_of(words, self.buckets, self.function) + self.reserved
        return with_ids(values, ids if places is None else ids.take(places), self.reserved)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        hashes = hash_few(as_plain_words(values), self.function)
        return [
            0 if value is None else self.reserved + own % self.buckets
            for value, own in zip(values, hashes, strict=True)
        ]


def as_plain_words(values: list[Any]) -> list[bytes]:
    """Integers as their decimal text. A null becomes any word."""
    return [value if type(value) is bytes else b"%d" % (value or 0) for value in values]


def buckets_of(words: Words, buckets: int, function: str) -> Indices:
    return (hash_words(words, function) % np.uint64(buckets)).view(np.int64)


def with_ids(values: Values, ids: Array, reserved: int) -> Values:
    """The ids in the place of the values. A null gets 0 if that is reserved, and otherwise stays null."""
    if values.valid is None or not reserved:
        return values.with_items(ids, values.valid)
    return values.with_items(ids * values.valid, None)
