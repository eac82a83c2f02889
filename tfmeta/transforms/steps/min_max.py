"""min_max: a range scaled to that from 0 to 1."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfmeta.transforms.measures import Span
from tfmeta.transforms.steps.base import NotPlain, Step, finite_field, require_numbers, shown
from tfmeta.transforms.values import FLOAT32, UnsuitedError, Values, ValueType
from tfmeta.wording import number


@dataclass(frozen=True)
class MinMax(Step):
    name = "min_max"
    min: float | None
    max: float | None

    @classmethod
    def parse(cls, message: Any) -> Self:
        least, most = finite_field(message, "min"), finite_field(message, "max")
        if least is not None and most is not None and most < least:
            raise UnsuitedError(f"has max {number(most)}, below its min of {number(least)}")
        return cls(least, most)

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        return taken.holding(FLOAT32)

    def apply(self, values: Values) -> Values:
        assert self.min is not None
        assert self.max is not None
        numbers, least, most = values.doubles(), self.min, self.max
        if least == most:
            return values.with_items(np.where(np.isfinite(numbers), 0.5, numbers), values.valid)
        if most - least == np.inf:
            numbers, least, most = numbers / 2, least / 2, most / 2
        return values.with_items((numbers - least) / (most - least), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        assert self.min is not None
        assert self.max is not None
        if not 0 < (span := self.max - self.min) < np.inf:
            raise NotPlain
        return [(value - self.min) / span for value in values]

    @property
    def needs_fit(self) -> bool:
        return self.min is None or self.max is None

    def measure(self, values: Values) -> Span:
        return Span.of(values)

    def learn(self, measure: Span) -> tuple[float, float]:
        return measure.least if self.min is None else self.min, measure.greatest if self.max is None else self.max

    def fitted(self, learned: tuple[float, float]) -> Self:
        least, most = learned
        return type(self)(least, most)

    def describe(self) -> str:
        return f"min {shown(self.min)}, max {shown(self.max)}"
