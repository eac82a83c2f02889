"""log1p: log(1 + x)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.transforms.steps.base import NotPlain, Step, require_numbers
from tfmeta.transforms.values import FLOAT32, FLOAT64, Values, ValueType


@dataclass(frozen=True)
class Log1p(Step):
    name = "log1p"

    @property
    def may_refuse(self) -> bool:
        return True

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        return taken.holding(FLOAT32)

    def apply(self, values: Values) -> Values:
        numbers, hint = values.doubles(), "put a clip before it"
        values = values.refusing(numbers <= -1, "FLOAT_TYPE_SMALL_FLOAT", "-1 or less", "more than -1 at log1p", hint)
        return values.with_items(np.log1p(numbers), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        self.check_plain(values, are_floats)
        return list(np.log1p(np.array(values, FLOAT64)).tolist())  # math.log1p may differ in the last bit.

    def check_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        if values and not min(values) > -1:
            raise NotPlain
        return values
