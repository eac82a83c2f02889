"""An array as another Arrow type, with no value changed."""

from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow, to_mask, to_numpy
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.layouts import fields_of, row_major, takeable, without_null_buffers
from tfmeta.columns.types import logical_shape
from tfmeta.io.unify import common_flat, item_type, logical_order


def fit(array: pa.Array, target: pa.DataType) -> pa.Array:
    """The same values as the target type. Raises one of Arrow's errors if a value would change."""
    source = array.type
    if source == target:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), target)
    if isinstance(source, pa.DictionaryType) and not isinstance(target, pa.DictionaryType):
        return fit(takeable(array.dictionary).take(array.indices), target)
    if isinstance(source, pa.RunEndEncodedType):
        return fit(takeable(array), target)
    if isinstance(source, pa.FixedShapeTensorType):
        if isinstance(target, pa.FixedShapeTensorType) and logical_shape(source) != logical_shape(target):
            raise pa.ArrowInvalid("their shapes differ")
        if isinstance(target, pa.FixedShapeTensorType) and logical_order(target) != target:
            raise pa.ArrowInvalid("its dimensions are stored in another order")
        return fit(row_major(array), target)
    if isinstance(source, pa.BaseExtensionType):
        return fit(array.storage, target)
    if isinstance(target, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(target, fit(array, target.storage_type))
    if isinstance(target, pa.DictionaryType):
        return fit(array, target.value_type).dictionary_encode().cast(target)
    if isinstance(target, pa.StructType) and isinstance(source, pa.StructType):
        return _fit_struct(array, target)
    if (item := item_type(target)) is not None:
        return _fit_list(array, target, item)
    return _cast(array, target)


def _fit_struct(array: pa.StructArray, target: pa.StructType) -> pa.Array:
    own = {field.name: array.field(index) for index, field in enumerate(array.type)}
    if array.null_count:  # What hides behind a null need not fit.
        own = dict(zip(own, fields_of(array), strict=True))
    children = [
        fit(own[field.name], field.type) if field.name in own else pa.nulls(len(array), field.type) for field in target
    ]
    return pa.Array.from_buffers(target, len(array), [_bitmap(array)], children=children)


def _bitmap(array: pa.Array) -> pa.Buffer | None:
    return to_arrow(to_mask(array.is_valid())).buffers()[1] if array.null_count else None


def _fit_list(array: pa.Array, target: pa.DataType, item: pa.DataType) -> pa.Array:
    lengths, values = _opened(array)
    if isinstance(target, pa.FixedSizeListType):
        present = to_mask(array.is_valid())
        if (lengths[present] != target.list_size).any():
            raise pa.ArrowInvalid(f"a list does not have {target.list_size} values")
        slots = np.repeat(present, target.list_size)
        values = takeable(values).take(to_arrow(np.cumsum(slots) - 1, slots)) if array.null_count else values
        return pa.Array.from_buffers(target, len(array), [_bitmap(array)], children=[fit(values, item)])
    large = isinstance(target, pa.LargeListType | pa.LargeListViewType)
    buffers = [to_arrow(splits_of(lengths)).cast(pa.int64() if large else pa.int32()).buffers()[1]]
    if isinstance(target, pa.ListViewType | pa.LargeListViewType):
        buffers.append(pa.py_buffer(lengths.astype(np.int64 if large else np.int32)))
    return pa.Array.from_buffers(target, len(array), [_bitmap(array), *buffers], children=[fit(values, item)])


def _opened(array: pa.Array) -> tuple[Any, pa.Array]:
    """The length of each list and their values end to end. A flat value is a list of one."""
    if (item := item_type(array.type)) is None:
        return to_mask(array.is_valid()).astype(np.int64), takeable(array).drop_null()
    if isinstance(array.type, pa.MapType):
        # An older Arrow's `view` loses the children of an extension type.
        array = pa.Array.from_buffers(pa.list_(item), len(array), array.buffers()[:2], -1, array.offset, [array.values])
    return to_numpy(array.value_lengths()) * to_mask(array.is_valid()), array.flatten()


def _cast(array: pa.Array, target: pa.DataType) -> pa.Array:
    """Arrow would also spell numbers out, parse strings and round floats."""
    if common_flat(array.type, target) is None:
        raise pa.ArrowInvalid("they are different kinds of value")
    cast = without_null_buffers(array.cast(target))
    if pa.types.is_floating(target) or pa.types.is_boolean(target):
        before, after = to_numpy(array), to_numpy(cast)
        if ((before != after) & (before == before) & to_mask(array.is_valid())).any():
            raise pa.ArrowInvalid("a value would be rounded")
    return cast
