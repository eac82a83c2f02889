"""What is known of a tensor before any data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tfmeta.tensors.arrays import Array, dtype_name
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor

Tensor = Array | SparseTensor | RaggedTensor


@dataclass(frozen=True, slots=True)
class TensorSpec:
    """What every batch of a tensor has in common.

    `kind` tells the type: a numpy array, a SparseTensor (varlen or not) or a RaggedTensor. `dtype` is that of the
    values, `object` for strings. `shape` has None for the rows and for every other size that the data decides.
    A ragged tensor has `ragged_rank` arrays of splits, of `row_splits_dtype`; the other kinds have 0 and None.

    Where a transform gives ids, `num_ids` is the number of rows that an embedding table needs for them.
    `num_ids_by_input` has that number for each of the transform's inputs, which are the columns of a
    `[rows, inputs]` tensor, and is empty for other tensors.
    """

    kind: Literal["dense", "sparse", "ragged"]
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    ragged_rank: int = 0
    row_splits_dtype: np.dtype[Any] | None = None
    num_ids: int | None = None
    num_ids_by_input: tuple[int, ...] = ()

    def __str__(self) -> str:
        """For example "dense float32 [?, 64]"."""
        sizes = ", ".join("?" if size is None else str(size) for size in self.shape)
        narrow = " with int32 splits" if self.row_splits_dtype == np.dtype(np.int32) else ""
        return f"{self.kind} {dtype_name(self.dtype)} [{sizes}]{narrow}"


def is_plain(spec: TensorSpec) -> bool:
    """Whether a tensor is an array of numbers."""
    return spec.kind == "dense" and spec.dtype.kind != "O"


def row_shape(plain: TensorSpec) -> list[int]:
    return [size for size in plain.shape if size is not None]


def record_bytes(specs: Mapping[str, TensorSpec]) -> int:
    """What the plain tensors take for each row."""
    return sum(math.prod(row_shape(spec)) * spec.dtype.itemsize for spec in specs.values() if is_plain(spec))
