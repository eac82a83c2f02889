"""cast: numbers in another dtype."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfmeta.transforms.steps.base import NotPlain, Step, require_numbers
from tfmeta.transforms.values import (
    FLOAT64,
    INT64,
    UnsuitedError,
    Values,
    ValueType,
    integer_range,
    narrowed,
    working_dtype,
)
from tfmeta.wording import listed

_DTYPES = ("float16", "float32", "float64", "int32", "int64")


@dataclass(frozen=True)
class Cast(Step):
    name = "cast"
    dtype: np.dtype[Any]

    @classmethod
    def parse(cls, message: Any) -> Self:
        if message.dtype not in _DTYPES:
            raise UnsuitedError(f"has the dtype {message.dtype!r}; it takes {listed(_DTYPES, conjunction='or')}")
        return cls(np.dtype(message.dtype))

    @property
    def may_refuse(self) -> bool:
        return self.dtype != np.float64

    def gives(self, taken: ValueType) -> ValueType:
        require_numbers(taken)
        return taken.holding(self.dtype, taken.num_ids if self.dtype.kind == "i" else None)

    def apply(self, values: Values) -> Values:
        values = narrowed(values, self.dtype, "cast to a wider dtype, or put a clip before the cast")
        return values.with_items(values.items.astype(working_dtype(self.dtype), copy=False), values.valid)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        if self.dtype.kind == "f":
            largest = float(np.finfo(self.dtype).max)
            if not all(abs(value) <= largest for value in values):
                raise NotPlain
            return list(np.array(values, FLOAT64 if are_floats else INT64).astype(self.dtype).tolist())
        least, most = integer_range(self.dtype)
        if not all(least <= value <= most and value == int(value) for value in values):
            raise NotPlain
        return list(map(int, values))
