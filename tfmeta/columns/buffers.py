"""Between Arrow buffers and numpy, by routes that copy little and never make pyarrow import pandas."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta.columns.types import column_type

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]


def view(buffer: pa.Buffer | None, dtype: Any, offset: int, length: int) -> NDArray[Any]:
    """A read-only view of `length` items of a buffer, from item `offset` on."""
    if buffer is None or length == 0:
        return np.empty(0, dtype)
    items = np.frombuffer(buffer, dtype, length, offset * np.dtype(dtype).itemsize)
    items.flags.writeable = False
    return items


def _bits(buffer: pa.Buffer | None, offset: int, length: int) -> Mask:
    skipped = offset % 8
    packed = view(buffer, np.uint8, offset // 8, (skipped + length + 7) // 8 if length else 0)
    return np.unpackbits(packed, bitorder="little")[skipped : skipped + length].view(np.bool_)


def validity(array: pa.Array) -> Mask | None:
    """Which slots are not null, by the array's own bitmap. None where all are valid."""
    if array.null_count == 0:
        return None
    if array.null_count == len(array):
        return np.zeros(len(array), np.bool_)
    return _bits(array.buffers()[0], array.offset, len(array))


def bitmap_of(valid: Mask | None) -> pa.Buffer | None:
    """The inverse of `validity`."""
    return None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """The slots of an array of numbers, times or booleans. Null slots hold anything."""
    dtype = column_type(array.type).dtype
    if dtype == np.bool_:
        return _bits(array.buffers()[1], array.offset, len(array))
    return view(array.buffers()[1], dtype, array.offset, len(array))


def to_mask(array: pa.Array) -> Mask:
    """A boolean array as a mask, with null as false."""
    valid = validity(array)
    return to_numpy(array) if valid is None else to_numpy(array) & valid


def to_arrow(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    """A one-dimensional array of numbers or booleans as an Arrow array, null where `valid` is false."""
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap_of(valid), pa.py_buffer(data)])


def nulls_of(valid: Mask | None) -> pa.Array | None:
    """The `mask` that Arrow's `from_arrays` takes."""
    return None if valid is None else to_arrow(~valid)


def text_offsets(array: pa.Array) -> NDArray[Any]:
    """Where each value of a plain string or binary array starts in its data buffer, and where the last ends."""
    if len(array) == 0:
        return np.zeros(1, np.int64)
    large = pa.types.is_large_string(array.type) or pa.types.is_large_binary(array.type)
    return view(array.buffers()[1], np.int64 if large else np.int32, array.offset, len(array) + 1)


def splits_of(lengths: NDArray[Any]) -> Indices:
    """[0, *cumsum(lengths)]"""
    splits = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=splits[1:])
    return splits


def sums_between(counts: NDArray[Any], splits: NDArray[Any]) -> Indices:
    """The sum of `counts[splits[i]:splits[i + 1]]` for each `i`. Of a mask, how many are marked."""
    before = splits_of(counts).take(splits)
    return before[1:] - before[:-1]
