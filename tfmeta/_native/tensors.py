"""Converts the plain tensors of a record batch in one native call. The fallback declines them all."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native import core
from tfmeta._native.exporting import exported


class PlainTensor(NamedTuple):
    """`columns` are places in the converter's: of the values, then of any indices. `fields` lead to the values."""

    kind: Literal["dense", "varlen", "sparse", "ragged"]
    dtype: np.dtype[Any]
    columns: list[int]
    fields: list[str]
    depth: int = 1
    unit: str = ""
    shape: tuple[int, ...] = ()
    fill: bytes | None = None
    already_sorted: bool = False
    narrow_splits: bool = False


class PlainConverter:
    """Declines a tensor whose columns are not laid out plainly, or hold a row that breaks a precondition."""

    def __init__(self, tensors: list[PlainTensor], columns: list[str]) -> None:
        self._count = len(tensors)
        self._native: Any = None if core is None else core.PlainConverter(tensors, columns)

    def convert(self, batch: pa.RecordBatch) -> list[Any]:
        """For each tensor, its array, the tuple of its parts, or None if it is declined."""
        capsules = None if self._native is None else exported(batch)
        return [None] * self._count if capsules is None else self._native.convert(*capsules)

    def clears(self, batch: pa.RecordBatch) -> list[bool]:
        """For each tensor, whether it would be converted."""
        capsules = None if self._native is None else exported(batch)
        return [False] * self._count if capsules is None else self._native.clears(*capsules)
