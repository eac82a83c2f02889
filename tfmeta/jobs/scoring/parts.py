"""The arrays that a tensor can give to a model's input, and the casts between their dtypes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tfmeta.columns import Indices
from tfmeta.columns.buffers import splits_of
from tfmeta.graph.ports import Dimension
from tfmeta.tensors import RaggedTensor, SparseTensor, TensorSpec, unchecked_sparse
from tfmeta.tensors.arrays import Array

# Sizes that the number of rows in a batch decides, with what they add to it.
ROWS, ROWS_AND_ONE = "rows", "rows + 1"
EXTRA_ROWS: dict[Dimension, int] = {ROWS: 0, ROWS_AND_ONE: 1}

PADDED = "dense"

_INT64 = np.dtype(np.int64)


class UnfitError(Exception):
    """Some `items` hold what an input cannot take. All have the one `reason`, and `detail` tells of the first.

    Items are positions along an array's first axis. Each caller on the way up turns them into its own rows.
    """

    def __init__(self, reason: str, detail: str, items: Indices) -> None:
        super().__init__(f"{reason}: {detail}")
        self.reason, self.detail, self.items = reason, detail, items

    def among(self, rows: Indices) -> "UnfitError":
        """The same fault, where `rows` gives the row of each item."""
        return UnfitError(self.reason, self.detail, np.unique(rows[self.items]))


@dataclass(frozen=True, slots=True)
class TensorPart:
    """One array of a tensor. In `shape`, None is a size that the data decides.

    `rows` gives the row to which each of its items belongs. It is None for what describes the whole batch.
    """

    dtype: np.dtype[Any]
    shape: tuple[Dimension, ...]
    take: Callable[[Any], Any]
    rows: Callable[[Any], Indices] | None = None


def whole(spec: TensorSpec) -> TensorPart:
    return TensorPart(spec.dtype, (ROWS, *spec.shape[1:]), lambda tensor: tensor, _each_row)


def _each_row(tensor: Any) -> Indices:
    return np.arange(tensor.shape[0])


def _rows_of_entries(tensor: SparseTensor) -> Indices:
    return tensor.indices[:, 0]


def _rows_under(levels: int, tensor: RaggedTensor) -> Indices:
    """The row of each item that lies under this many levels of splits."""
    rows = _each_row(tensor)
    for splits in tensor.nested_row_splits[:levels]:
        rows = np.repeat(rows, np.diff(splits))
    return rows


def parts_of(spec: TensorSpec) -> dict[str, TensorPart]:
    """The named parts of a ragged or sparse tensor. A dense one has none."""
    if spec.kind == "dense":
        return {}
    parts = _ragged_parts(spec) if spec.kind == "ragged" else _sparse_parts(spec)
    return parts | {PADDED: padded(spec, "", ())}


def _ragged_parts(spec: TensorSpec) -> dict[str, TensorPart]:
    dtype, depth = spec.row_splits_dtype or _INT64, spec.ragged_rank
    levels = [
        TensorPart(dtype, (None if level else ROWS_AND_ONE,), partial(_level_of_splits, level))
        for level in range(depth)
    ]
    values_shape = (None, *spec.shape[depth + 1 :])
    return {
        "values": TensorPart(spec.dtype, values_shape, lambda tensor: tensor.flat_values, partial(_rows_under, depth)),
        **_list_parts(levels[-1], ROWS if depth == 1 else None, partial(_rows_under, depth - 1)),
        **({"row_splits": levels[0]} if depth == 1 else {}),
        **{f"row_splits_{level}": part for level, part in enumerate(levels)},
    }


def _level_of_splits(level: int, tensor: RaggedTensor) -> Array:
    return tensor.nested_row_splits[level]


def _sparse_parts(spec: TensorSpec) -> dict[str, TensorPart]:
    rank, splits = len(spec.shape), TensorPart(_INT64, (ROWS_AND_ONE,), _splits_by_row)
    columns = TensorPart(_INT64, (None,), lambda tensor: tensor.indices[:, 1], _rows_of_entries)
    return {
        "values": TensorPart(spec.dtype, (None,), lambda tensor: tensor.values, _rows_of_entries),
        "indices": TensorPart(_INT64, (None, rank), lambda tensor: tensor.indices, _rows_of_entries),
        "dense_shape": TensorPart(_INT64, (rank,), lambda tensor: tensor.dense_shape),
        **({"columns": columns} if rank == 2 else {}),
        **_list_parts(splits, ROWS, _each_row),
        "row_splits": splits,
    }


def _splits_by_row(tensor: SparseTensor) -> Array:
    return splits_of(np.bincount(tensor.indices[:, 0], minlength=tensor.dense_shape[0]))


def _list_parts(splits: TensorPart, count: Dimension, rows: Callable[[Any], Indices]) -> dict[str, TensorPart]:
    return {
        "offsets": TensorPart(splits.dtype, (count,), lambda tensor: splits.take(tensor)[:-1]),
        "lengths": TensorPart(splits.dtype, (count,), lambda tensor: np.diff(splits.take(tensor)), rows),
    }


def padded(spec: TensorSpec, name: str, wanted: Sequence[Dimension]) -> TensorPart:
    """The tensor filled out with zeros. A size that the data decides becomes the one that input `name` fixes."""
    sizes = list(spec.shape)
    for axis in range(1, len(sizes)) if len(wanted) == len(sizes) else ():
        if sizes[axis] is None and isinstance(size := wanted[axis], int):
            sizes[axis] = size
    fill = _padded_lists if spec.kind == "ragged" else _padded_entries
    return TensorPart(spec.dtype, (ROWS, *sizes[1:]), partial(fill, name, sizes), _each_row)


def _padded_lists(name: str, sizes: list[int | None], tensor: RaggedTensor) -> Array:
    for level, splits in enumerate(tensor.nested_row_splits):
        _check_reach(name, np.diff(splits), sizes[level + 1], partial(_rows_under, level, tensor))
    return tensor.to_dense(shape=sizes)


def _padded_entries(name: str, sizes: list[int | None], tensor: SparseTensor) -> Array:
    shape = []
    for size, known, along in zip(sizes, tensor.shape, tensor.indices.T, strict=True):
        reach = along.astype(np.uint64) + 1
        _check_reach(name, reach, size, partial(_rows_of_entries, tensor))
        shape.append(next(each for each in (size, known, int(reach.max(initial=0))) if each is not None))
    return unchecked_sparse(tensor.indices, tensor.values, np.array(shape, np.int64)).to_dense()


def _check_reach(name: str, reach: Array, size: int | None, rows: Callable[[], Indices]) -> None:
    if size is not None and len(too_far := np.flatnonzero(reach > size)):
        raise UnfitError(f"input {name!r}: the row is too long", f"only {size} places fit", too_far).among(rows())


def family(dtype: np.dtype[Any]) -> str:
    """The feature type that a dtype belongs to."""
    return "INT" if dtype.kind in "biu" else {"f": "FLOAT", "O": "BYTES"}.get(dtype.kind, dtype.name)


def describe_cast(source: np.dtype[Any], target: np.dtype[Any]) -> str | None:
    """What a cast does to values, or None where there is no cast."""
    if source == target:
        return None
    effect = "exact" if _is_exact(source, target) else "a value that would change is refused"
    return f"{source} to {target} ({'rounded' if _rounds(source, target) else effect})"


def _is_exact(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    # numpy calls the cast of 64-bit integers to float64 safe, though it rounds.
    return source.kind == "b" or (np.can_cast(source, target) and source.itemsize < target.itemsize)


def _rounds(source: np.dtype[Any], target: np.dtype[Any]) -> bool:
    return source.kind == target.kind == "f" and source.itemsize > target.itemsize


def cast_for(name: str, array: Array, dtype: np.dtype[Any]) -> Array:
    """The array as input `name` takes it. A float may be rounded, but no value may change in any other way."""
    if dtype.kind == "O":
        return _decoded(name, array)
    if array.dtype == dtype or _is_exact(array.dtype, dtype):
        return np.ascontiguousarray(array, dtype)
    with np.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
        changed = np.isinf(result) & np.isfinite(array) if _rounds(array.dtype, dtype) else _changed(array, result)
    if changed.any():
        raise UnfitError(f"input {name!r}: a value does not fit {dtype}", str(array[changed][0]), changed.nonzero()[0])
    return result


def _changed(before: Array, after: Array) -> Array:
    changed: Array = (after.astype(before.dtype) != before) | ((after < 0) != (before < 0))
    floats, others = (before, after) if before.dtype.kind == "f" else (after, before)
    if floats.dtype.kind == "f" and others.dtype.kind in "iu":
        # Past its range a cast to integers may saturate, and so seem to come back unchanged.
        changed |= np.isinf(floats) | (floats >= np.float64(np.iinfo(others.dtype).max + 1))
    return changed


def _decoded(name: str, strings: Array) -> Array:
    """ONNX's strings are text. Given bytes, onnxruntime would take their repr."""
    try:
        return np.fromiter(map(bytes.decode, strings.flat), object, strings.size).reshape(strings.shape)
    except UnicodeDecodeError as error:
        changed = np.array([text.decode(errors="ignore").encode() != text for text in strings.flat])
        items = changed.reshape(strings.shape).nonzero()[0]
        raise UnfitError(f"input {name!r}: a value is not UTF-8", f"{error.object!r:.80}", items) from None
