"""One Arrow type that holds the values of two, where that loses nothing."""

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind, column_type
from tfmeta.columns.types import logical_shape
from tfmeta.errors import DataError
from tfmeta.paths import FeaturePath, dotted

_LARGE = {pa.large_string().id, pa.large_binary().id, pa.string_view().id, pa.binary_view().id}
_STRINGS = {pa.string().id, pa.large_string().id, pa.string_view().id}
_PLAIN_LISTS = (pa.ListType, pa.LargeListType)
_UNITS = ["s", "ms", "us", "ns"]
_DECIMAL128_DIGITS, _DECIMAL256_DIGITS = 38, 76
_INTEGER_DIGITS = 20  # Of the greatest uint64.


def unify(earlier: pa.Schema, later: pa.Schema, *, exact_kinds: bool = False) -> pa.Schema:
    """The columns of both by name, in order of appearance. With `exact_kinds`, integers never become floats."""
    return pa.schema(_fields(list(earlier), list(later), (), exact_kinds))


def _fields(earlier: list[pa.Field], later: list[pa.Field], parent: FeaturePath, exact_kinds: bool) -> list[pa.Field]:
    types = {field.name: field.type for field in earlier}
    for field in later:
        known = types.get(field.name, field.type)
        types[field.name] = _common(known, field.type, (*parent, field.name), exact_kinds)
    return [pa.field(name, arrow_type) for name, arrow_type in types.items()]


def shown_type(array: pa.Array) -> pa.DataType:
    """The array's type as far as its values show it. Lists that are all empty do not show how deep they would go."""
    if array.null_count == len(array):
        return pa.null()
    if isinstance(array.type, pa.StructType):
        return pa.struct(zip(array.type.names, map(shown_type, array.flatten()), strict=True))
    return _lists_like(array.type, shown_type(array.flatten())) if isinstance(array.type, _PLAIN_LISTS) else array.type


def filled(shown: pa.Schema, guessed: pa.Schema) -> pa.Schema:
    """`shown`, with what `guessed` has in the place of each null type."""
    return pa.schema(filled_type(pa.struct(shown), pa.struct(guessed)))


def filled_type(shown: pa.DataType, guessed: pa.DataType) -> pa.DataType:
    if isinstance(shown, pa.StructType) and isinstance(guessed, pa.StructType):
        types = {child.name: child.type for child in guessed}
        return pa.struct(
            [child.with_type(filled_type(child.type, types.get(child.name, pa.null()))) for child in shown]
        )
    if isinstance(shown, _PLAIN_LISTS) and isinstance(guessed, _PLAIN_LISTS):
        return _lists_like(shown, filled_type(shown.value_type, guessed.value_type))
    return guessed if pa.types.is_null(shown) else shown


def _lists_like(lists: pa.DataType, item: pa.DataType) -> pa.DataType:
    return pa.large_list(item) if isinstance(lists, pa.LargeListType) else pa.list_(item)


def decoded_type(arrow_type: pa.DataType) -> pa.DataType:
    """The type without an outer extension, dictionary or run-end encoding."""
    while isinstance(arrow_type, pa.BaseExtensionType | pa.DictionaryType | pa.RunEndEncodedType):
        is_extension = isinstance(arrow_type, pa.BaseExtensionType)
        arrow_type = arrow_type.storage_type if is_extension else arrow_type.value_type
    return arrow_type


def logical_order(tensor: pa.FixedShapeTensorType) -> pa.FixedShapeTensorType:
    """The type of the same tensors, stored in the order of their logical dimensions."""
    if not tensor.permutation or list(tensor.permutation) == sorted(tensor.permutation):
        return tensor
    return pa.fixed_shape_tensor(tensor.value_type, logical_shape(tensor))


def item_type(arrow_type: pa.DataType) -> pa.DataType | None:
    """What a list or map holds. None for any other type."""
    if isinstance(arrow_type, pa.StructType | pa.UnionType) or not arrow_type.num_fields:
        return None
    return arrow_type.field(0).type


def _common(a: pa.DataType, b: pa.DataType, path: FeaturePath, exact_kinds: bool) -> pa.DataType:
    if a == b or pa.types.is_null(b):
        return a
    if pa.types.is_null(a):
        return b
    if isinstance(a, pa.FixedShapeTensorType) and isinstance(b, pa.FixedShapeTensorType):
        if logical_shape(a) != logical_shape(b):
            raise _clash(a, b, path)
        return pa.fixed_shape_tensor(_common(a.value_type, b.value_type, path, exact_kinds), logical_shape(a))
    if (decoded_type(a), decoded_type(b)) != (a, b):
        return _common(decoded_type(a), decoded_type(b), path, exact_kinds)
    if isinstance(a, pa.MapType) and isinstance(b, pa.MapType):
        keys = _common(a.key_type, b.key_type, (*path, "key"), exact_kinds)
        return pa.map_(keys, _common(a.item_type, b.item_type, (*path, "value"), exact_kinds))
    if item_type(a) is not None or item_type(b) is not None:
        return _common_list(a, b, path, exact_kinds)
    if isinstance(a, pa.StructType) and isinstance(b, pa.StructType):
        return pa.struct(_fields(list(a), list(b), path, exact_kinds))
    if (common := common_flat(a, b, exact_kinds)) is None:
        raise _clash(a, b, path)
    return common


def _clash(a: pa.DataType, b: pa.DataType, path: FeaturePath) -> DataError:
    return DataError(f"column {dotted(path)!r} holds {b} here, but {a} earlier, and no type holds both unchanged")


def _common_list(a: pa.DataType, b: pa.DataType, path: FeaturePath, exact_kinds: bool) -> pa.DataType:
    """A flat value is a list of one. Lists of different depths have nothing in common, unless one holds only nulls."""
    first, second = item_type(a), item_type(b)
    if (first is None or second is None) and max(column_type(a).depth, column_type(b).depth) > 1:
        raise _clash(a, b, path)
    if first is not None and second is not None:
        shallow, deep = sorted([column_type(first), column_type(second)], key=lambda item: item.depth)
        if shallow.depth != deep.depth and shallow.kind is not Kind.NULL:
            raise _clash(a, b, path)
    item = _common(a if first is None else first, b if second is None else second, path, exact_kinds)
    if isinstance(a, pa.FixedSizeListType) and isinstance(b, pa.FixedSizeListType) and a.list_size == b.list_size:
        return pa.list_(item, a.list_size)
    large = any(isinstance(one, pa.LargeListType | pa.LargeListViewType) for one in (a, b))
    return pa.large_list(item) if large else pa.list_(item)


def common_flat(a: pa.DataType, b: pa.DataType, exact_kinds: bool = False) -> pa.DataType | None:
    if column_type(a).kind is column_type(b).kind is Kind.BYTES:
        large = a.id in _LARGE or b.id in _LARGE
        if a.id in _STRINGS and b.id in _STRINGS:
            return pa.large_string() if large else pa.string()
        return pa.large_binary() if large else pa.binary()
    if _is_number(a) and _is_number(b):
        return _common_number(a, b, exact_kinds)
    if pa.types.is_decimal(a) and pa.types.is_decimal(b):
        scale = max(a.scale, b.scale)
        digits = max(a.precision - a.scale, b.precision - b.scale) + scale
        wide = pa.decimal128 if digits <= _DECIMAL128_DIGITS else pa.decimal256
        return wide(digits, scale) if digits <= _DECIMAL256_DIGITS else None
    if (pa.types.is_integer(a) and pa.types.is_decimal(b)) or (pa.types.is_decimal(a) and pa.types.is_integer(b)):
        return common_flat(*(pa.decimal128(_INTEGER_DIGITS, 0) if pa.types.is_integer(one) else one for one in (a, b)))
    return _common_time(a, b)


def _common_time(a: pa.DataType, b: pa.DataType) -> pa.DataType | None:
    """The finer unit. A timestamp without a zone counts as UTC beside one with a zone, as it does in every rule."""
    if pa.types.is_date(a) and pa.types.is_date(b):
        return pa.date64()
    if not any(test(a) and test(b) for test in (pa.types.is_timestamp, pa.types.is_duration, pa.types.is_time)):
        return None
    finer = max(a, b, key=lambda one: _UNITS.index(one.unit))
    return pa.timestamp(finer.unit, finer.tz or a.tz or b.tz) if pa.types.is_timestamp(finer) else finer


def _is_number(arrow_type: pa.DataType) -> bool:
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type) or pa.types.is_boolean(arrow_type))


def _common_number(a: pa.DataType, b: pa.DataType, exact_kinds: bool) -> pa.DataType | None:
    """Where no type holds every value of both, the likeliest is chosen, and each value is checked as it is cast."""
    first, second = column_type(a), column_type(b)
    if first.kind is not second.kind:
        return None if exact_kinds else pa.float64()
    assert first.dtype is not None
    assert second.dtype is not None
    dtype = np.promote_types(first.dtype, second.dtype)
    return pa.int64() if first.kind is Kind.INT and dtype.kind == "f" else pa.from_numpy_dtype(dtype)
