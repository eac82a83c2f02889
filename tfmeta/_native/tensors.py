"""Converts the plain tensors of a record batch in one native call. The fallback declines them all."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta._native import core
from tfmeta._native.exporting import exported


class PlainTensor(NamedTuple):
    """`columns` are places in the converter's: of the values, then of any indices. `fields` lead to the values.

    Unless the tensor is dense, it is a `holder` that has its parts in these `attributes`, and is never initialized.
    """

    name: str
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
    holder: type | None = None
    attributes: tuple[str, ...] = ()


class PlainConverter:
    """Declines a tensor whose columns are not laid out plainly, or hold a row that breaks a precondition."""

    def __init__(self, tensors: list[PlainTensor], columns: list[str]) -> None:
        self._names = [tensor.name for tensor in tensors]
        self._native: Any = None if core is None else core.PlainConverter(tensors, columns)

    def convert(self, batch: pa.RecordBatch, threads: int) -> tuple[dict[str, Any], list[str]]:
        """Every tensor by name, and the names of those that are declined, and so are None."""
        capsules = None if self._native is None else exported(batch)
        if capsules is None:
            return dict.fromkeys(self._names), list(self._names)
        return self._native.convert(*capsules, threads)  # type: ignore[no-any-return]

    def clears(self, batch: pa.RecordBatch) -> list[bool]:
        """For each tensor, whether it would be converted."""
        capsules = None if self._native is None else exported(batch)
        return [False] * len(self._names) if capsules is None else self._native.clears(*capsules)
