"""fill: a constant or a statistic in the place of nulls and NaN."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tfmeta.transforms.measures import Measure, Ranks, Spread
from tfmeta.transforms.steps.base import Step, enum_name, require_numbers, shown, with_constant
from tfmeta.transforms.values import FLOAT32, STRINGS, UnsuitedError, Values, ValueType


@dataclass(frozen=True)
class Fill(Step):
    """With a `statistic`, `number` is what was learned."""

    name = "fill"
    number: float | None = None
    text: bytes | None = None
    statistic: str | None = None

    @classmethod
    def parse(cls, message: Any) -> Self:
        match message.WhichOneof("replacement"):
            case "number":
                return cls(number=message.number)
            case "text":
                return cls(text=message.text.encode())
            case "statistic":
                return cls(statistic=enum_name(message, "statistic"))
        raise UnsuitedError("needs a number, a text or a statistic")

    @property
    def replaces_nulls(self) -> bool:
        return True

    def gives(self, taken: ValueType) -> ValueType:
        if self.text is not None:
            if taken.dtype != STRINGS:
                raise UnsuitedError(f"has a text, but is given {taken}; give it a number or a statistic")
            return taken
        if taken.dtype == STRINGS and self.statistic is None:
            raise UnsuitedError(f"has a number, but is given {taken}; give it a text")
        require_numbers(taken)
        if self.statistic is not None or self.number is None:
            return taken.holding(FLOAT32)
        return with_constant(taken, self.number)

    def apply(self, values: Values) -> Values:
        items = values.items if self.statistic is None else values.doubles()
        missing = values.missing()
        if missing is None or not missing.any():
            return values.with_items(items, None, values.words)
        if self.text is None:
            return values.with_items(np.where(missing, items.dtype.type(self.number), items), None)
        words, place = values.with_word(self.text)
        return values.with_items(np.where(missing, place, items), None, words)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        if self.number is None:
            return [self.text if value is None else value for value in values]
        if are_floats or self.statistic is not None:
            return [self.number if value is None or math.isnan(value) else float(value) for value in values]
        return [int(self.number) if value is None else value for value in values]

    @property
    def needs_fit(self) -> bool:
        return self.statistic is not None and self.number is None

    def measure(self, values: Values) -> Measure:
        return Spread.of(values) if self.statistic == "MEAN" else Ranks.of(values)

    def learn(self, measure: Spread | Ranks) -> tuple[float]:
        if isinstance(measure, Spread):
            return (measure.mean,)
        lower, upper = measure.at([(measure.count - 1) // 2, measure.count // 2])
        return (lower if lower == upper else lower / 2 + upper / 2,)

    def fitted(self, learned: tuple[float]) -> Self:
        (number,) = learned
        return replace(self, number=number)

    def describe(self) -> str:
        return f"{(self.statistic or 'number').lower()} {shown(self.number)}"
