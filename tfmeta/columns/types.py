"""What an Arrow type is to a schema: a kind of value under some levels of lists."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa


class Kind(enum.Enum):
    """The first four have the names and numbers of the schema's FeatureType."""

    BYTES = 1
    INT = 2
    FLOAT = 3
    STRUCT = 4
    NULL = -1  # Arrow's null type, which fits any feature.
    UNSUPPORTED = -2  # Unions and intervals, which fit none.


@dataclass(frozen=True, slots=True)
class ColumnType:
    """`depth` counts list levels, 0 for a flat column. `dtype` is that of the values in a tensor.

    `unit` is what the integers of a date, time or duration count: "day", "s", "ms", "us" or "ns".
    `whole_decimals` marks decimal(p, 0), which is FLOAT here but also fits an INT feature.
    `shape` is that of the innermost list, if that is a fixed-shape tensor.
    """

    kind: Kind
    dtype: np.dtype[Any] | None = None
    depth: int = 0
    children: Mapping[str, "ColumnType"] = field(default_factory=dict, hash=False)
    unit: str | None = None
    whole_decimals: bool = False
    shape: tuple[int, ...] | None = None


PLAIN_TEXT = {text.id for text in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())}
FOR_VIEWS = {pa.string_view().id: pa.large_string(), pa.binary_view().id: pa.large_binary()}
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
_TEXT_IDS = {
    text.id
    for text in (
        pa.string(),
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.large_binary(),
        pa.binary_view(),
        pa.binary(1),
    )
}
_PLAIN = {
    pa.from_numpy_dtype(dtype).id: ColumnType(Kind.FLOAT if dtype.kind == "f" else Kind.INT, dtype)
    for dtype in map(np.dtype, ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
} | dict.fromkeys(_TEXT_IDS, ColumnType(Kind.BYTES, np.dtype(object)))


def column_type(arrow_type: pa.DataType) -> ColumnType:
    if plain := _PLAIN.get(arrow_type.id):
        return plain
    if isinstance(arrow_type, pa.FixedShapeTensorType):
        return replace(column_type(arrow_type.storage_type), shape=logical_shape(arrow_type))
    if isinstance(arrow_type, pa.BaseExtensionType):  # Those defined in Python cannot be hashed.
        return column_type(arrow_type.storage_type)
    return _composite_type(arrow_type)


def logical_shape(tensor: pa.FixedShapeTensorType) -> tuple[int, ...]:
    """The shape that the user means. Arrow's `shape` has the dimensions in the order in which they are stored."""
    return tuple(tensor.shape[axis] for axis in tensor.permutation or range(len(tensor.shape)))


@lru_cache(maxsize=1024)
def _composite_type(arrow_type: pa.DataType) -> ColumnType:
    if isinstance(arrow_type, pa.MapType):
        entry = {"key": column_type(arrow_type.key_type), "value": column_type(arrow_type.item_type)}
        return ColumnType(Kind.STRUCT, depth=1, children=entry)
    if isinstance(arrow_type, _LISTS):
        inner = column_type(arrow_type.value_type)
        return replace(inner, depth=inner.depth + 1)
    if isinstance(arrow_type, pa.DictionaryType | pa.RunEndEncodedType):
        return column_type(arrow_type.value_type)
    if isinstance(arrow_type, pa.StructType):
        return ColumnType(Kind.STRUCT, children={child.name: column_type(child.type) for child in arrow_type})
    if pa.types.is_decimal(arrow_type):
        return ColumnType(Kind.FLOAT, np.dtype(np.float64), whole_decimals=arrow_type.scale == 0)
    if pa.types.is_temporal(arrow_type) and not pa.types.is_interval(arrow_type):
        unit = getattr(arrow_type, "unit", "day" if pa.types.is_date32(arrow_type) else "ms")
        return ColumnType(Kind.INT, np.dtype(f"int{arrow_type.bit_width}"), unit=unit)
    return ColumnType(Kind.NULL if pa.types.is_null(arrow_type) else Kind.UNSUPPORTED)


def with_leaves(arrow_type: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The type with `change` applied to all that its plain lists, structs and maps hold, or else to itself."""

    def changed(child: pa.Field) -> pa.Field:
        return child.with_type(with_leaves(child.type, change))

    if isinstance(arrow_type, pa.MapType):
        return pa.map_(changed(arrow_type.key_field), changed(arrow_type.item_field), arrow_type.keys_sorted)
    if isinstance(arrow_type, pa.StructType):
        return pa.struct(map(changed, arrow_type))
    if isinstance(arrow_type, pa.LargeListType):
        return pa.large_list(changed(arrow_type.value_field))
    if isinstance(arrow_type, pa.ListType | pa.FixedSizeListType):
        return pa.list_(changed(arrow_type.value_field), getattr(arrow_type, "list_size", -1))
    return change(arrow_type)


def without_views(arrow_type: pa.DataType) -> pa.DataType:
    """The type with plain strings in the place of string views."""
    return with_leaves(arrow_type, lambda leaf: FOR_VIEWS.get(leaf.id, leaf))
