"""Tensors as Arrow columns with a row for each of theirs, and back."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta import columns
from tfmeta.errors import UsageError
from tfmeta.tensors.arrays import Array, as_values
from tfmeta.tensors.pytorch import TorchRagged
from tfmeta.tensors.spec import Tensor, TensorSpec
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor, unchecked_ragged, unchecked_sparse

_INT32_MAX = 2**31 - 1


def to_arrow(batch: Mapping[str, Any]) -> pa.RecordBatch:
    """A batch of tensors as a record batch, with a column for each.

    A dense tensor has a level of fixed-size lists for each dimension after the row, and a ragged one is lists.
    A sparse one is a struct of the lists `indices_0`, `indices_1`... and `values`, and loses its `dense_shape`.
    Strings are binary. The tensors may also be torch's or JAX's, as `materialize` gives them.
    """
    if not isinstance(batch, Mapping):
        raise UsageError(f"to_arrow takes one batch, which is a dict of tensors, not {type(batch).__name__}")
    arrays = {name: column_of(_in_numpy(name, tensor)) for name, tensor in batch.items()}
    if len({len(array) for array in arrays.values()}) > 1:
        lengths = ", ".join(f"{name!r} has {len(array):,}" for name, array in arrays.items())
        raise UsageError(f"the tensors of a batch must have one number of rows, but {lengths}")
    return pa.record_batch(arrays)


def _in_numpy(name: str, tensor: Any) -> Tensor:
    found: Tensor
    if isinstance(tensor, TorchRagged) or type(tensor).__module__.partition(".")[0] == "torch":
        tensor = _from_torch(tensor)
    if isinstance(tensor, RaggedTensor):
        found = unchecked_ragged(np.asarray(tensor.flat_values), tuple(map(np.asarray, tensor.nested_row_splits)))
    elif isinstance(tensor, SparseTensor):
        found = unchecked_sparse(np.asarray(tensor.indices, np.int64), np.asarray(tensor.values), tensor.dense_shape)
    else:
        found = as_values(tensor, f"tensor {name!r}")
    if not found.shape or found.shape[0] is None:
        raise UsageError(f"tensor {name!r} has the shape {list(found.shape)}, which tells no number of rows")
    if found.dtype.kind == "c":
        raise UsageError(f"tensor {name!r} holds complex numbers, for which Arrow has no type")
    return found


def _from_torch(tensor: Any) -> Any:
    if isinstance(tensor, TorchRagged):
        return unchecked_ragged(_from_torch(tensor.values), tuple(map(_from_torch, tensor.nested_row_splits)))
    if tensor.is_sparse:
        tensor = tensor.coalesce()
        return SparseTensor(_from_torch(tensor.indices()).T, _from_torch(tensor.values()), list(tensor.shape))
    return tensor.numpy(force=True)


def column_of(tensor: Tensor, *, large: bool = False) -> pa.Array:
    """Lists and strings have 64-bit offsets where they need them, and everywhere if `large`."""
    if isinstance(tensor, RaggedTensor):
        return in_lists(_dense_column(tensor.flat_values, large), tensor.nested_row_splits, large=large)
    if isinstance(tensor, SparseTensor):
        return _sparse_column(tensor, large)
    return _dense_column(tensor, large)


def _dense_column(values: Array, large: bool) -> pa.Array:
    flat = values.reshape(-1)
    if flat.dtype.kind == "O":
        array = pa.array(flat, pa.large_binary())
        if not large and array.nbytes <= _INT32_MAX:
            array = array.cast(pa.binary())
    else:
        array = columns.to_arrow(flat)
    return in_fixed_lists(array, values.shape)


def in_fixed_lists(values: pa.Array, shape: Sequence[int]) -> pa.Array:
    """The flat values of an array of this shape, under a level of lists for each dimension after the first."""
    for axis in reversed(range(1, len(shape))):
        list_type = pa.list_(values.type, shape[axis])
        values = pa.Array.from_buffers(list_type, math.prod(shape[:axis]), [None], children=[values])
    return values


def in_lists(values: pa.Array, nested_splits: Sequence[Array], *, large: bool) -> pa.Array:
    for splits in reversed(nested_splits):
        values = _lists(splits, values, large)
    return values


def _sparse_column(tensor: SparseTensor, large: bool) -> pa.Array:
    indices, values = tensor.indices, tensor.values
    if (np.diff(indices[:, 0]) < 0).any():
        by_row = np.argsort(indices[:, 0], kind="stable")
        indices, values = indices[by_row], values[by_row]
    splits = indices[:, 0].searchsorted(np.arange(tensor.dense_shape[0] + 1))
    fields = {f"indices_{axis}": along for axis, along in enumerate(indices.T[1:])} | {"values": values}
    lists = [_lists(splits, _dense_column(field, large), large) for field in fields.values()]
    return pa.StructArray.from_arrays(lists, list(fields))


def _lists(splits: Array, values: pa.Array, large: bool) -> pa.Array:
    if large or len(values) > _INT32_MAX:
        return pa.LargeListArray.from_arrays(columns.to_arrow(splits.astype(np.int64, copy=False)), values)
    return pa.ListArray.from_arrays(columns.to_arrow(splits.astype(np.int32, copy=False)), values)


def tensor_of(column: pa.Array, spec: TensorSpec) -> Tensor:
    """The inverse of `column_of`."""
    if spec.kind == "dense":
        return _dense_tensor(column)
    if spec.kind == "sparse":
        return _sparse_tensor(column, spec)
    levels = []
    for _ in range(spec.ragged_rank):
        levels.append(_splits(column).astype(spec.row_splits_dtype, copy=False))
        column = column.flatten()
    return unchecked_ragged(_dense_tensor(column), tuple(levels))


def _dense_tensor(column: pa.Array) -> Array:
    shape = [len(column)]
    while isinstance(column, pa.FixedSizeListArray):
        shape.append(column.type.list_size)
        column = column.flatten()
    is_text = column.type in (pa.binary(), pa.large_binary())
    flat: Array = column.to_numpy(zero_copy_only=False) if is_text else columns.to_numpy(column)
    return flat.reshape(shape)


def _sparse_tensor(column: pa.StructArray, spec: TensorSpec) -> SparseTensor:
    *index_lists, value_lists = column.flatten()
    rows = np.repeat(np.arange(len(column), dtype=np.int64), np.diff(_splits(value_lists)))
    indices = np.stack([rows, *(columns.to_numpy(lists.flatten()) for lists in index_lists)], axis=1)
    dense_shape = np.array([len(column), *(-1 if size is None else size for size in spec.shape[1:])], np.int64)
    return unchecked_sparse(indices, _dense_tensor(value_lists.flatten()), dense_shape)


def _splits(lists: pa.Array) -> Array:
    offsets = columns.to_numpy(lists.offsets)
    splits: Array = offsets - offsets[0]
    return splits
