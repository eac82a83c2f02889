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


class LogicalType(enum.Enum):
    """What a feature's values stand for. These have the names and numbers of the schema's LogicalType."""

    TIMESTAMP = 1
    LOCAL_TIMESTAMP = 2
    DATE = 3
    DECIMAL = 4
    BOOLEAN = 5
    STRING = 6

    @property
    def arrow_type(self) -> pa.DataType:
        """The type of its values once they are read. A stored zone is kept, and so are the digits of a decimal."""
        return _LOGICAL_ARROW_TYPES[self]

    @property
    def kind(self) -> Kind:
        return column_type(self.arrow_type).kind

    @property
    def unit(self) -> str | None:
        return column_type(self.arrow_type).unit

    @property
    def noun(self) -> str:
        return "timestamp without a zone" if self is LogicalType.LOCAL_TIMESTAMP else self.name.lower()


_LOGICAL_ARROW_TYPES = {
    LogicalType.TIMESTAMP: pa.timestamp("us", "UTC"),
    LogicalType.LOCAL_TIMESTAMP: pa.timestamp("us"),
    LogicalType.DATE: pa.date32(),
    LogicalType.DECIMAL: pa.decimal128(20, 0),  # It holds any integer of 64 bits.
    LogicalType.BOOLEAN: pa.bool_(),
    LogicalType.STRING: pa.string(),
}
# Decimals on their way to a text file: strings that JSON must not put in quotes.
DIGITS = pa.opaque(pa.large_string(), "digits", "tfmeta")


@dataclass(frozen=True, slots=True)
class ColumnType:
    """`depth` counts list levels, 0 for a flat column. `dtype` is that of the values in a tensor.

    `unit` is what the integers of a date, time or duration count: "day", "s", "ms", "us" or "ns".
    `whole_decimals` marks decimal(p, 0), which is FLOAT here but also fits an INT feature.
    `shape` is that of the innermost list, if that is a fixed-shape tensor.
    `logical` is the logical type that the Arrow type is, if it is one.
    """

    kind: Kind
    dtype: np.dtype[Any] | None = None
    depth: int = 0
    children: Mapping[str, "ColumnType"] = field(default_factory=dict, hash=False)
    unit: str | None = None
    whole_decimals: bool = False
    shape: tuple[int, ...] | None = None
    logical: LogicalType | None = field(default=None, compare=False)

    def fits(self, logical: LogicalType) -> bool:
        """Whether a feature of that logical type takes such a column. Binary must also turn out to be UTF-8."""
        if self.logical is not None or self.kind is Kind.NULL:
            return self.logical in (logical, None)
        if logical is LogicalType.DECIMAL:
            return self.kind is Kind.INT and self.unit is None
        return logical is LogicalType.STRING and self.kind is Kind.BYTES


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
    for dtype in map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"])
} | dict.fromkeys(_TEXT_IDS, ColumnType(Kind.BYTES, np.dtype(object)))
_PLAIN[pa.bool_().id] = ColumnType(Kind.INT, np.dtype(np.bool_), logical=LogicalType.BOOLEAN)
_PLAIN |= {
    text.id: ColumnType(Kind.BYTES, np.dtype(object), logical=LogicalType.STRING)
    for text in (pa.string(), pa.large_string(), pa.string_view())
}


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
        is_whole = arrow_type.scale == 0
        return ColumnType(Kind.FLOAT, np.dtype(np.float64), whole_decimals=is_whole, logical=LogicalType.DECIMAL)
    if pa.types.is_temporal(arrow_type) and not pa.types.is_interval(arrow_type):
        unit = getattr(arrow_type, "unit", "day" if pa.types.is_date32(arrow_type) else "ms")
        return ColumnType(Kind.INT, np.dtype(f"int{arrow_type.bit_width}"), unit=unit, logical=_time_kind(arrow_type))
    return ColumnType(Kind.NULL if pa.types.is_null(arrow_type) else Kind.UNSUPPORTED)


def _time_kind(time_type: pa.DataType) -> LogicalType | None:
    if pa.types.is_timestamp(time_type):
        return LogicalType.TIMESTAMP if time_type.tz else LogicalType.LOCAL_TIMESTAMP
    return LogicalType.DATE if pa.types.is_date(time_type) else None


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
