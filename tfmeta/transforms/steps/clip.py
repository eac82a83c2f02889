"""clip: numbers held within bounds."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfmeta.schema.compiler import given
from tfmeta.transforms.steps.base import Step, require_numbers, with_constant
from tfmeta.transforms.values import FLOAT64, INT64, UnsuitedError, Values, ValueType, integer_range, working_dtype
from tfmeta.wording import number


@dataclass(frozen=True)
class Clip(Step):
    name = "clip"
    min: float = -math.inf
    max: float = math.inf

    @classmethod
    def parse(cls, message: Any) -> Self:
        step = cls(**{field: bound for field in ("min", "max") if (bound := given(message, field)) is not None})
        if not step.min <= step.max:
            raise UnsuitedError(f"has min {number(step.min)} and max {number(step.max)}, with no number between them")
        return step

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        if taken.dtype.kind == "f":
            return taken
        least, most = self._whole_bounds(working_dtype(taken.dtype))
        if least > most:
            raise UnsuitedError(f"keeps the dtype, and no {taken.dtype} lies within its bounds; put a cast before it")
        return with_constant(taken, least) if least > 0 else taken

    def apply(self, values: Values) -> Values:
        items = values.items
        least, most = (self.min, self.max) if items.dtype == FLOAT64 else self._whole_bounds(items.dtype)
        # np.clip and np.maximum may give either zero of -0.0 and 0.0, depending on the length of the array.
        return values.with_items(np.where(items < least, least, np.where(items > most, most, items)), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        least, most = (self.min, self.max) if are_floats else self._whole_bounds(INT64)
        return [least if value < least else most if value > most else value for value in values]

    def _whole_bounds(self, dtype: np.dtype[Any]) -> tuple[int, int]:
        """The least and the greatest integer of the dtype within the bounds."""
        least, most = integer_range(dtype)
        return math.ceil(min(max(self.min, least), most + 1)), math.floor(max(min(self.max, most), least - 1))
