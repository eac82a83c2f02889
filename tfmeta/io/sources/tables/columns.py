"""The columns of a table, and how to find them in a data file that was written under an older schema."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from tfmeta.io.unify import item_type

_FIELD_ID = b"PARQUET:field_id"
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass(frozen=True, slots=True)
class TableColumn:
    """A column of a table, or a field inside one.

    Attributes:
        id: What a data file knows it by, if both have ids.
        stored_names: What a data file may call it otherwise.
        children: The fields of a struct, the item of a list, or the key and the value of a map.
        default: As an array of one, its value in files that lack it. Without one, that is null.
    """

    name: str
    type: pa.DataType
    id: int | None
    stored_names: tuple[str, ...]
    children: tuple["TableColumn", ...] = ()
    default: pa.Array | None = None

    @property
    def filler(self) -> pa.Array:
        return pa.nulls(1, self.type) if self.default is None else self.default


def plain_type(arrow_type: pa.DataType, children: Sequence[TableColumn]) -> pa.DataType:
    """A library's type without its notes on each field, and in Arrow's usual layouts."""
    if isinstance(arrow_type, pa.StructType):
        return pa.struct([(child.name, child.type) for child in children])
    if isinstance(arrow_type, pa.MapType):
        return pa.map_(children[0].type, children[1].type)
    if children:
        return pa.list_(children[0].type)
    return pa.string() if arrow_type in _STRINGS else pa.binary() if arrow_type in _BYTES else arrow_type


def inner_fields(arrow_type: pa.DataType) -> list[pa.Field]:
    if isinstance(arrow_type, pa.MapType):
        return [arrow_type.key_field, arrow_type.item_field]
    return [arrow_type.field(index) for index in range(arrow_type.num_fields)]


def id_of(field: pa.Field) -> int | None:
    number = (field.metadata or {}).get(_FIELD_ID)
    return None if number is None else int(number)


def positions_of(columns: Sequence[TableColumn], stored: Iterable[pa.Field]) -> list[int | None]:
    """Where each column is among a file's fields. Names may differ in case, as they do for Spark."""
    fields = list(stored)
    by_id = {id_of(field): position for position, field in enumerate(fields)}
    by_name = {field.name.casefold(): position for position, field in enumerate(fields)}
    by_name |= {field.name: position for position, field in enumerate(fields)}

    def position_of(column: TableColumn) -> int | None:
        if column.id is not None and column.id in by_id:
            return by_id[column.id]
        names = [*column.stored_names, *(name.casefold() for name in column.stored_names)]
        named = (by_name[name] for name in names if name in by_name)
        # A field with another id is a dropped column, whose name has been used again.
        return next((position for position in named if column.id is None or id_of(fields[position]) is None), None)

    return [position_of(column) for column in columns]


def is_as_stored(column: TableColumn, stored: pa.DataType) -> bool:
    """Whether a file's values are the column's as they stand, with no field to rename, add, drop or cast."""
    if not column.children:
        return _holds_the_same(stored, column.type)
    if not _is_nested_alike(stored, column.type):
        return False
    fields = inner_fields(stored)
    if isinstance(stored, pa.StructType):
        in_place = positions_of(column.children, fields) == list(range(len(fields)))
        if not in_place or [field.name for field in fields] != [child.name for child in column.children]:
            return False
    return all(is_as_stored(child, field.type) for child, field in zip(column.children, fields, strict=True))


def _holds_the_same(stored: pa.DataType, wanted: pa.DataType) -> bool:
    if isinstance(stored, pa.DictionaryType):
        stored = stored.value_type
    return bool(stored == wanted or any(stored in kin and wanted in kin for kin in (_STRINGS, _BYTES)))


def _is_nested_alike(stored: pa.DataType, wanted: pa.DataType) -> bool:
    if isinstance(wanted, pa.StructType | pa.MapType):
        return isinstance(stored, type(wanted))
    return item_type(stored) is not None and not isinstance(stored, pa.MapType)


def projected(array: pa.Array, column: TableColumn) -> pa.Array:
    """A file's values as the table's column. Arrow raises where they cannot be."""
    if is_as_stored(column, array.type):
        return array
    if isinstance(array, pa.ExtensionArray):
        return projected(array.storage, column)
    if not column.children or not _is_nested_alike(array.type, column.type):
        # Tables count in microseconds, and their libraries cut off what is finer.
        return array.cast(column.type, safe=not pa.types.is_timestamp(array.type))
    if isinstance(array, pa.StructArray):
        children = [
            pa.repeat(child.filler[0], len(array)) if position is None else projected(array.field(position), child)
            for child, position in zip(column.children, positions_of(column.children, array.type), strict=True)
        ]
        return pa.StructArray.from_arrays(children, [child.name for child in column.children], mask=array.is_null())
    if isinstance(array, pa.MapArray):
        keys, items = (projected(array.values.field(side), column.children[side]) for side in (0, 1))
        outer = pa.map_(keys.type, items.type)
        values = pa.StructArray.from_arrays([keys, items], fields=inner_fields(outer))
    else:
        if not isinstance(array, pa.ListArray | pa.LargeListArray):
            array = array.cast(pa.large_list(array.type.value_field))
        values = projected(array.values, column.children[0])
        outer = (pa.large_list if isinstance(array, pa.LargeListArray) else pa.list_)(values.type)
    return pa.Array.from_buffers(outer, len(array), array.buffers()[:2], offset=array.offset, children=[values])
