"""pad: every list cut or filled to one length."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tfmeta._native.runs import copy_runs
from tfmeta.columns import Level
from tfmeta.errors import DataError
from tfmeta.schema.compiler import given
from tfmeta.tensors.arrays import MAX_BYTES, Array, size_name
from tfmeta.transforms.steps.base import Step, count_field, enum_name, with_constant
from tfmeta.transforms.values import STRINGS, UnsuitedError, Values, ValueType

MAX_LENGTH = 1_000_000


@dataclass(frozen=True)
class Pad(Step):
    name = "pad"
    length: int
    side: str
    keep: str
    value: float | None

    @classmethod
    def parse(cls, message: Any) -> Self:
        length = count_field(message, "length", 1, MAX_LENGTH)
        return cls(length, enum_name(message, "side"), enum_name(message, "keep"), given(message, "value"))

    def gives(self, taken: ValueType) -> ValueType:
        if taken.shape is not None and len(taken.shape) > 1:
            raise UnsuitedError(f"takes one level of lists, but is given rows of the shape {list(taken.shape)}")
        if taken.depth != 1:
            raise UnsuitedError(f"takes one level of lists, but is given {'' if taken.depth else 'flat '}{taken}")
        if taken.dtype != STRINGS:
            taken = with_constant(taken, self.value or 0)
        elif self.value is not None:
            raise UnsuitedError(f"has a number as its value, but is given {taken}; put it after the step for ids")
        return replace(taken, shape=(self.length,))

    def apply(self, values: Values) -> Values:
        (level,), length = values.levels, self.length
        starts, stops = level.splits[:-1], level.splits[1:]
        if (size := len(starts) * length * 8) > MAX_BYTES:
            raise DataError(
                f"padding {len(starts):,} rows to {length:,} values would take {size_name(size)}, which is past the "
                f"limit of {size_name(MAX_BYTES)}; pad to a shorter length, or leave the lists ragged"
            )
        kept = np.minimum(stops - starts, length)
        sources = starts if self.keep == "FIRST" else stops - kept
        splits = np.arange(0, (len(starts) + 1) * length, length)
        targets = splits[:-1] if self.side == "RIGHT" else splits[1:] - kept

        def padded(items: Array, padding: object) -> Array:
            result = np.full(len(starts) * length, padding, items.dtype)
            copy_runs(items, result, sources, targets, kept)
            return result

        words, padding = (None, self.value or 0) if values.words is None else values.with_word(b"")
        valid = None if values.valid is None else padded(values.valid, True)
        refused = None if values.refused is None else padded(values.refused, False)
        return Values(padded(values.items, padding), valid, (Level(splits, None),), words, refused, values.refusals)

    def apply_plain(self, values: list[Any], are_floats: bool) -> list[Any]:
        if (missing := self.length - len(values)) <= 0:
            return values[: self.length] if self.keep == "FIRST" else values[-self.length :]
        padding = [(self.value or 0.0) if are_floats else int(self.value or 0)] * missing
        return values + padding if self.side == "RIGHT" else padding + values
