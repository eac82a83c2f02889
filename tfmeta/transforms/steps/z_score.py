"""z_score: the distance from the mean, in standard deviations."""

import math
from dataclasses import dataclass
from typing import Any, Self

from tfmeta.transforms.measures import Spread
from tfmeta.transforms.steps.base import Step, finite_field, require_numbers, shown
from tfmeta.transforms.values import FLOAT32, UnsuitedError, Values, ValueType
from tfmeta.wording import number


@dataclass(frozen=True)
class ZScore(Step):
    name = "z_score"
    mean: float | None
    std_dev: float | None

    @classmethod
    def parse(cls, message: Any) -> Self:
        if message.std_dev < 0:
            raise UnsuitedError(f"has the negative std_dev {number(message.std_dev)}")
        return cls(finite_field(message, "mean"), finite_field(message, "std_dev"))

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        return taken.holding(FLOAT32)

    def apply(self, values: Values) -> Values:
        return values.with_items((values.doubles() - self.mean) / (self.std_dev or 1.0), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        return [(value - self.mean) / (self.std_dev or 1.0) for value in values]

    @property
    def needs_fit(self) -> bool:
        return self.mean is None or self.std_dev is None

    def measure(self, values: Values) -> Spread:
        return Spread.of(values)

    def learn(self, measure: Spread) -> tuple[float, float]:
        mean = measure.mean if self.mean is None else self.mean
        return mean, math.sqrt(measure.squares / measure.count) if self.std_dev is None else self.std_dev

    def fitted(self, learned: tuple[float, float]) -> Self:
        mean, std_dev = learned
        return type(self)(mean, std_dev)

    def describe(self) -> str:
        return f"mean {shown(self.mean)}, std_dev {shown(self.std_dev)}"
