"""cast: numbers in another dtype."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tfmeta.transforms.steps.base import Step, require_numbers
from tfmeta.transforms.values import UnsuitedError, Values, ValueType, narrowed, working_dtype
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
