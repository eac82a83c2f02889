"""is_missing: 1 for a null or NaN, and otherwise 0."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfmeta.transforms.steps.base import Step
from tfmeta.transforms.values import FLOAT32, FLOAT64, Values, ValueType


@dataclass(frozen=True)
class IsMissing(Step):
    name = "is_missing"

    @property
    def replaces_nulls(self) -> bool:
        return True

    def gives(self, taken: ValueType) -> ValueType:
        return taken.holding(FLOAT32)

    def apply(self, values: Values) -> Values:
        missing = values.missing()
        return values.with_items(np.zeros(len(values.items)) if missing is None else missing.astype(FLOAT64), None)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        return [float(value is None or (are_floats and math.isnan(value))) for value in values]
