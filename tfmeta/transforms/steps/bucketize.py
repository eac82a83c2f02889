"""bucketize: the number of boundaries that are at most a value."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from tfmeta.lazy import lazy
from tfmeta.tensors.arrays import Array
from tfmeta.transforms.measures import Ranks
from tfmeta.transforms.steps.base import Step, count_field, require_numbers, shown
from tfmeta.transforms.values import FLOAT64, INT64, UINT64, UnsuitedError, Values, ValueType, integer_range
from tfmeta.wording import listed

MAX_BUCKETS = 1_000_000


@dataclass(frozen=True)
class Bucketize(Step):
    name = "bucketize"
    count: int | None
    boundaries: tuple[float, ...] | None

    @classmethod
    def parse(cls, message: Any) -> Self:
        if message.HasField("count") == bool(message.boundary):
            raise UnsuitedError("needs either a count or a list in boundary")
        if not message.boundary:
            return cls(count_field(message, "count", 1, MAX_BUCKETS), None)
        if not all(lower <= upper for lower, upper in pairwise([-math.inf, *message.boundary])):
            raise UnsuitedError("has boundaries that are not numbers in rising order")
        return cls(None, tuple(message.boundary))

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        return taken.holding(INT64, len(self.boundaries or ()) + 1)

    def apply(self, values: Values) -> Values:
        # numpy orders NaN after every number, which puts it in the last bucket.
        ids = self._boundaries_as[values.items.dtype].searchsorted(values.items, "right")
        return values.with_items(ids.astype(INT64, copy=False), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        return [bisect_right(self.boundaries or (), value) for value in values]

    @lazy
    def _boundaries_as(self) -> dict[np.dtype[Any], Array]:
        """Integers are compared with integers, since doubles cannot tell those past 2**53 apart."""
        boundaries = self.boundaries or ()
        arrays: dict[np.dtype[Any], Array] = {FLOAT64: np.array(boundaries, FLOAT64)}
        for dtype in (INT64, UINT64):
            least, most = integer_range(dtype)
            arrays[dtype] = np.array([math.ceil(max(each, least)) for each in boundaries if each <= most], dtype)
        return arrays

    @property
    def needs_fit(self) -> bool:
        return self.boundaries is None

    def measure(self, values: Values) -> Ranks:
        return Ranks.of(values)

    def learn(self, measure: Ranks) -> tuple[float, ...]:
        assert self.count is not None
        boundaries = set(measure.at([measure.count * bucket // self.count for bucket in range(1, self.count)]))
        minimum, *next_larger = measure.lowest
        if minimum in boundaries:  # Nothing would lie below it.
            boundaries = boundaries - {minimum} | set(next_larger)
        return tuple(sorted(boundaries))

    def fitted(self, learned: tuple[float, ...]) -> Self:
        return replace(self, boundaries=tuple(learned))

    def describe(self) -> str:
        return f"boundaries {listed([shown(each) for each in self.boundaries])}" if self.boundaries else "one bucket"
