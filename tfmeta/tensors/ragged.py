"""Ragged tensors: flat values under levels of row splits."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from tfmeta.errors import DataError, UsageError
from tfmeta.tensors.arrays import MAX_BYTES, Array, as_integers, as_values, brief, dtype_name, filled, same
from tfmeta.tensors.pytorch import TorchRagged, dense_to_torch, load_torch
from tfmeta.tensors.sparse import SparseTensor, unchecked_sparse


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

    def astype(self, dtype: DTypeLike) -> "RaggedTensor":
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
