"""Tensors as Arrow columns, with a level of lists for each further axis."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.tensors.arrays import Array
from tfmeta.tensors.spec import Tensor
from tfmeta.tensors.uneven import RaggedTensor, SparseTensor


def as_arrow(tensor: Tensor) -> pa.Array:
    """A row of a sparse tensor becomes a list of its entries, each with its `index` within the row and its `value`."""
    if isinstance(tensor, RaggedTensor):
        array = _dense(tensor.flat_values)
        for splits in reversed(tensor.nested_row_splits):
            array = _lists(splits, array)
        return array
    if isinstance(tensor, SparseTensor):
        entries = pa.StructArray.from_arrays([_dense(tensor.indices[:, 1:]), _dense(tensor.values)], ["index", "value"])
        return _lists(tensor.indices[:, 0].searchsorted(np.arange(tensor.dense_shape[0] + 1)), entries)
    return _dense(tensor)


def _dense(values: Array) -> pa.Array:
    flat = values.reshape(-1)
    array = pa.array(flat, pa.large_binary()) if flat.dtype.kind == "O" else to_arrow(flat)
    for axis in reversed(range(1, values.ndim)):
        if size := values.shape[axis]:
            array = pa.FixedSizeListArray.from_arrays(array, size)
        else:  # Parquet cannot hold lists whose fixed size is 0.
            array = _lists(np.zeros(np.prod(values.shape[:axis], dtype=np.int64) + 1, np.int64), array)
    return array


def _lists(splits: Array, values: pa.Array) -> pa.Array:
    return pa.LargeListArray.from_arrays(to_arrow(splits.astype(np.int64, copy=False)), values)
