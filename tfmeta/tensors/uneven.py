"""Sparse and ragged tensors, which convert into each other."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tfmeta.errors import DataError, UsageError
from tfmeta.extras import require
from tfmeta.tensors.arrays import MAX_BYTES, Array, as_integers, as_values, brief, dtype_name, filled, same
from tfmeta.tensors.pytorch import TorchRagged, dense_to_torch, load_torch


class SparseTensor:
    """`values[k]` stands at position `indices[k]` of an array of shape `dense_shape`.

    `indices` is int64 of shape [entries, rank], `values` has shape [entries], and `dense_shape` is int64 of shape
    [rank]. Every index lies inside its dimension; a dimension of -1 has no known end. Entries may come in any
    order, and those that share a position add up. The arrays are not copied where they need no conversion.
    """

    __slots__ = ("dense_shape", "indices", "values")
    __array_ufunc__ = None  # Makes numpy leave `array + tensor` to us.

    indices: NDArray[np.int64]
    values: Array
    dense_shape: NDArray[np.int64]

    def __init__(self, indices: ArrayLike, values: ArrayLike, dense_shape: ArrayLike) -> None:
        self.indices = as_integers(indices, "a sparse tensor's indices")
        self.values = as_values(values, "a sparse tensor's values")
        self.dense_shape = as_integers(dense_shape, "a sparse tensor's dense_shape")
        if self.indices.shape == (0,):
            self.indices = self.indices.reshape(0, self.dense_shape.size)
        self._check_shapes()
        self._check_bounds()

    def _check_shapes(self) -> None:
        if self.dense_shape.ndim != 1 or (self.dense_shape < -1).any():
            raise DataError(f"dense_shape must be a list of sizes, or -1 for unknown, not {brief(self.dense_shape)}")
        if self.values.ndim != 1:
            raise DataError(f"a sparse tensor's values must be one-dimensional, not of shape {list(self.values.shape)}")
        if self.indices.shape != (wanted := (len(self.values), self.ndim)):
            raise DataError(
                f"a sparse tensor's indices must have a row for each value and a column for each dimension, "
                f"so shape {list(wanted)}, not {list(self.indices.shape)}"
            )

    def _check_bounds(self) -> None:
        for axis, size in enumerate(self.dense_shape.tolist()):
            # Read as unsigned, a negative index is past every end.
            along, end = self.indices[:, axis].view(np.uint64), 2**63 if size == -1 else size
            if len(along) and along.max() >= end:
                entry = int(np.argmax(along >= end))
                raise DataError(
                    f"entry {entry} of a sparse tensor has index {self.indices[entry].tolist()}, "
                    f"which is outside its dense_shape {self.dense_shape.tolist()}"
                )

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.values.dtype

    @property
    def ndim(self) -> int:
        return len(self.dense_shape)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """`dense_shape` as a tuple, with None for an unknown dimension."""
        return tuple(None if size == -1 else size for size in self.dense_shape.tolist())

    def __repr__(self) -> str:
        return (
            f"SparseTensor(indices={brief(self.indices)}, values={brief(self.values)}, "
            f"dense_shape={self.dense_shape.tolist()}, dtype={dtype_name(self.dtype)})"
        )

    def __eq__(self, other: object) -> bool:
        """Whether both store the same entries in the same order, with the same shape and dtype. NaN equals NaN."""
        if not isinstance(other, SparseTensor):
            return NotImplemented
        return all(same(getattr(self, name), getattr(other, name)) for name in self.__slots__)

    def __add__(self, other: object) -> Any:
        """`ops.sparse_add` with another sparse tensor, `ops.sparse_dense_add` with an array."""
        if not isinstance(other, SparseTensor | np.ndarray):
            return NotImplemented
        ops = importlib.import_module("tfmeta").ops  # The ops stand on this module, so they load only now.
        return ops.sparse_add(self, other) if isinstance(other, SparseTensor) else ops.sparse_dense_add(self, other)

    __radd__ = __add__

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseTensor, (self.indices, self.values, self.dense_shape)

    def astype(self, dtype: DTypeLike) -> SparseTensor:
        """The same entries with their values cast, as `numpy.ndarray.astype` casts them."""
        return SparseTensor(self.indices, self.values.astype(dtype), self.dense_shape)

    def coalesce(self) -> SparseTensor:
        """The same tensor with its entries in row-major order, and those that share a position added up."""
        indices, values = self.indices, self.values
        if (steps := order_steps(indices)).min(initial=0) < 0:
            order = np.lexsort(indices.T[::-1])
            indices, values = indices[order], values[order]
            steps = order_steps(indices)
        if not steps.all():
            if self.dtype.kind == "O":
                raise DataError(f"position {indices[np.argmin(steps)].tolist()} holds two strings, which do not add up")
            firsts = np.flatnonzero(np.concatenate([[1], steps]))
            indices, values = indices[firsts], np.add.reduceat(values, firsts, dtype=self.dtype)
        return unchecked_sparse(indices, values, self.dense_shape)

    def to_dense(self, default: object = None, *, max_bytes: int = MAX_BYTES) -> Array:
        """A new array, with `default` (zero or b"" if not given) wherever there is no entry."""
        dense = filled(self._known_shape("to_dense"), self.dtype, default, max_bytes)
        unique = self.coalesce()
        if len(unique.values):
            dense[tuple(unique.indices.T)] = unique.values if self.ndim else unique.values[0]
        return dense

    def to_ragged(self) -> RaggedTensor:
        """The inverse of `RaggedTensor.to_sparse`: each list ends at its last entry.

        Along the last axis the entries must start at 0 and leave no gaps, since lists cannot hold gaps.
        """
        if self.ndim < 2 or self.dense_shape[0] == -1:
            raise UsageError(f"to_ragged needs two or more dimensions, the first of them known, not {self.shape}")
        unique = self.coalesce()
        lists, slots, nested_splits = int(self.dense_shape[0]), unique.indices[:, 0], []
        for along in unique.indices.T[1:]:
            splits = filled([lists + 1], np.dtype(np.int64), None, MAX_BYTES)
            np.maximum.at(splits[1:], slots, np.minimum(along, MAX_BYTES) + 1)  # The cap keeps the sum in range.
            nested_splits.append(np.cumsum(splits, out=splits))
            lists, slots = int(splits[-1]), splits[slots] + along
        if lists != len(slots):
            after_gap = unique.indices[np.argmax(slots != np.arange(len(slots)))].tolist()
            raise DataError(f"the entry at {after_gap} follows a gap, which a ragged tensor cannot hold")
        return unchecked_ragged(unique.values, tuple(nested_splits))

    def to_scipy(self) -> Any:
        """A `scipy.sparse.coo_array` with its own copy of the entries."""
        scipy_sparse = require("scipy.sparse", "scipy", "to_scipy")
        shape = self._known_shape("to_scipy")
        if self.dtype.kind == "O" or self.dtype == np.float16:
            raise UsageError(f"SciPy has no sparse arrays of {dtype_name(self.dtype)}")
        try:
            return scipy_sparse.coo_array((self.values, tuple(self.indices.T)), shape=shape, copy=True)
        except (TypeError, ValueError) as error:
            raise UsageError(f"SciPy cannot hold a sparse array of shape {list(shape)}: {error}") from None

    def to_torch(self) -> Any:
        """A coalesced `torch.sparse_coo_tensor` that shares no memory with this tensor.

        Torch has no unknown dimensions, so one of -1 ends after its largest index.
        """
        coalesced, shape = self.coalesce(), self.dense_shape.tolist()
        for axis in (axis for axis, size in enumerate(self.shape) if size is None):
            shape[axis] = int(self.indices[:, axis].max(initial=-1)) + 1
        if math.prod(shape) >= 2**63:
            raise UsageError(f"torch cannot hold a sparse tensor of shape {shape}: it counts the cells in int64")
        indices, values = dense_to_torch(coalesced.indices.T), dense_to_torch(coalesced.values)
        return load_torch().sparse_coo_tensor(indices, values, shape, is_coalesced=True, check_invariants=False)

    def _known_shape(self, method: str) -> list[int]:
        shape: list[int] = self.dense_shape.tolist()
        if -1 in shape:
            raise UsageError(
                f"{method} needs every dimension, but dense_shape is {shape}; "
                "give the index feature an int_domain, or build the tensor again with its size"
            )
        return shape


def unchecked_sparse(indices: NDArray[np.int64], values: Array, dense_shape: NDArray[np.int64]) -> SparseTensor:
    """A sparse tensor of arrays that the caller has proved to meet its invariants."""
    tensor = SparseTensor.__new__(SparseTensor)
    tensor.indices, tensor.values, tensor.dense_shape = indices, values, dense_shape
    return tensor


def order_steps(indices: NDArray[np.int64]) -> NDArray[np.int64]:
    """From each entry to the next: positive if it moves on in row-major order, 0 if it stays, else negative."""
    steps = np.zeros(max(len(indices) - 1, 0), np.int64)
    for along in indices.T:
        np.subtract(along[1:], along[:-1], out=steps, where=steps == 0)
    return steps


class RaggedTensor:
    """Lists of different lengths, nested to any depth, over `flat_values`.

    `nested_row_splits` has one array for each level, outermost first. List `i` of a level holds the items
    `splits[i]:splits[i + 1]` of the next level, or of `flat_values`. So each array starts at 0, never falls, and
    ends at the number of those items. The splits are int32 if all were given so, and otherwise int64.
    `flat_values` may have more dimensions than one. The arrays are not copied where they need no conversion.
    """

    __slots__ = ("flat_values", "nested_row_splits")
    __array_ufunc__ = None

    flat_values: Array
    nested_row_splits: tuple[Array, ...]

    def __init__(self, flat_values: ArrayLike, nested_row_splits: Iterable[ArrayLike]) -> None:
        self.flat_values = as_values(flat_values, "a ragged tensor's flat_values")
        given: list[Any] = list(nested_row_splits) if isinstance(nested_row_splits, Iterable) else []
        if not all(isinstance(splits, np.ndarray) and splits.dtype == np.int32 for splits in given):
            given = [as_integers(splits, "a ragged tensor's row splits") for splits in given]
        self.nested_row_splits = tuple(given)
        self._check()

    def _check(self) -> None:
        if not self.flat_values.ndim:
            raise DataError("a ragged tensor's flat_values must be an array, not a scalar")
        if not self.nested_row_splits or any(splits.ndim != 1 for splits in self.nested_row_splits):
            raise DataError("nested_row_splits must be a list of one or more arrays of splits, such as [[0, 2, 3]]")
        items = len(self.flat_values)
        for level, splits in reversed(list(enumerate(self.nested_row_splits))):
            if not len(splits) or splits[0] != 0 or splits[-1] != items or (splits[1:] < splits[:-1]).any():
                raise DataError(
                    f"the row splits of level {level} must start at 0, never fall, and end at {items}, "
                    f"the number of items that they divide; they are {brief(splits)}"
                )
            items = len(splits) - 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.flat_values.dtype

    @property
    def ragged_rank(self) -> int:
        return len(self.nested_row_splits)

    @property
    def row_splits(self) -> Array:
        """The outermost splits."""
        return self.nested_row_splits[0]

    @property
    def shape(self) -> tuple[int | None, ...]:
        """The number of rows, None for each level of splits, then the inner dimensions of `flat_values`."""
        return (len(self), *[None] * self.ragged_rank, *self.flat_values.shape[1:])

    def bounding_shape(self) -> tuple[int, ...]:
        """The smallest dense shape that holds every value."""
        longest = (int(np.diff(splits).max(initial=0)) for splits in self.nested_row_splits)
        return (len(self), *longest, *self.flat_values.shape[1:])

    def __len__(self) -> int:
        return len(self.row_splits) - 1

    def __repr__(self) -> str:
        splits = ", ".join(map(brief, self.nested_row_splits))
        return (
            f"RaggedTensor(flat_values={brief(self.flat_values)}, nested_row_splits=[{splits}], "
            f"shape={self.shape}, dtype={dtype_name(self.dtype)})"
        )

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same lists, with the same dtypes of values and splits. NaN equals NaN."""
        if not isinstance(other, RaggedTensor):
            return NotImplemented
        return (
            self.ragged_rank == other.ragged_rank
            and same(self.flat_values, other.flat_values)
            and all(map(same, self.nested_row_splits, other.nested_row_splits))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return RaggedTensor, (self.flat_values, self.nested_row_splits)

    def astype(self, dtype: DTypeLike) -> RaggedTensor:
        """The same lists with their values cast, as `numpy.ndarray.astype` casts them."""
        return RaggedTensor(self.flat_values.astype(dtype), self.nested_row_splits)

    def to_list(self) -> list[Any]:
        """The rows as nested Python lists."""
        items: list[Any] = self.flat_values.tolist()
        for splits in reversed(self.nested_row_splits):
            items = [items[start:stop] for start, stop in pairwise(splits.tolist())]
        return items

    def to_dense(
        self, default: object = None, *, shape: Sequence[int | None] | None = None, max_bytes: int = MAX_BYTES
    ) -> Array:
        """A new array in which each list is padded at its end with `default` (zero or b"" if not given).

        `shape` sets each dimension, cutting off what lies beyond it; None there stands for the longest list.
        """
        bounds = self.bounding_shape()
        sizes = bounds if shape is None else _resolved(shape, bounds)
        dense = filled(sizes, self.dtype, default, max_bytes)
        coordinates, values, outer = self._coordinates(), self.flat_values, self.ragged_rank + 1
        if any(size < bound for size, bound in zip(sizes[:outer], bounds, strict=False)):
            inside = np.all([along < size for along, size in zip(coordinates, sizes, strict=False)], axis=0)
            coordinates, values = [along[inside] for along in coordinates], values[inside]
        inner = [slice(min(pair)) for pair in zip(sizes[outer:], bounds[outer:], strict=True)]
        places: tuple[Any, ...] = (*coordinates, *inner)
        dense[places] = values[(slice(None), *inner)]
        return dense

    def to_sparse(self) -> SparseTensor:
        """Every value at its position in `bounding_shape()`, in row-major order."""
        values, bounds = self.flat_values, self.bounding_shape()
        indices = np.empty((*values.shape, len(bounds)), np.int64)
        outer = [along.reshape(-1, *[1] * (values.ndim - 1)) for along in self._coordinates()]
        for axis, along in enumerate([*outer, *np.indices(values.shape[1:], sparse=True)]):
            indices[..., axis] = along
        return unchecked_sparse(indices.reshape(values.size, len(bounds)), values.ravel(), np.array(bounds, np.int64))

    def to_scipy(self) -> Any:
        """`to_sparse()` as a `scipy.sparse.coo_array`."""
        return self.to_sparse().to_scipy()

    def to_torch(self, layout: Literal["offsets", "jagged"] = "offsets") -> Any:
        """Torch tensors that share no memory with this tensor.

        "offsets" gives a `TorchRagged`, whose `values` and `offsets` are the arguments of `nn.EmbeddingBag`.
        "jagged" gives a nested tensor of layout `torch.jagged`, which has room for one ragged dimension.
        """
        if layout not in ("offsets", "jagged"):
            raise UsageError(f"layout must be 'offsets' or 'jagged', not {layout!r}")
        values, splits = dense_to_torch(self.flat_values), tuple(map(dense_to_torch, self.nested_row_splits))
        if layout == "offsets":
            return TorchRagged(values, splits[-1][:-1].clone(), splits)
        if self.ragged_rank > 1:
            raise UsageError(f"a jagged tensor has one ragged dimension, not {self.ragged_rank}; use layout 'offsets'")
        return load_torch().nested.nested_tensor_from_jagged(values, splits[0])

    def _coordinates(self) -> list[NDArray[np.int64]]:
        """For each of `flat_values`, its row and its position in each level of lists."""
        coordinates = [np.arange(len(self))]
        for splits in self.nested_row_splits:
            lengths = np.diff(splits)
            positions = np.arange(splits[-1], dtype=np.int64) - np.repeat(splits[:-1], lengths)
            coordinates = [*(np.repeat(along, lengths) for along in coordinates), positions]
        return coordinates


def unchecked_ragged(flat_values: Array, nested_row_splits: tuple[Array, ...]) -> RaggedTensor:
    """A ragged tensor of arrays that the caller has proved to meet its invariants."""
    tensor = RaggedTensor.__new__(RaggedTensor)
    tensor.flat_values, tensor.nested_row_splits = flat_values, nested_row_splits
    return tensor


def _resolved(shape: Sequence[int | None], bounds: tuple[int, ...]) -> tuple[int, ...]:
    sizes = list(shape) if isinstance(shape, Iterable) else []
    sound = all(size is None or (isinstance(size, int | np.integer) and size >= 0) for size in sizes)
    if not sound or len(sizes) != len(bounds):
        raise UsageError(f"shape must be {len(bounds)} sizes, each None or at least 0, not {shape!r}")
    return tuple(bound if size is None else int(size) for size, bound in zip(sizes, bounds, strict=True))
