"""Under a null struct, Arrow fills a required field with the code 0, even where its dictionary has no word."""

from collections.abc import Iterable

import pyarrow as pa

from tfmeta.columns import Kind, column_type
from tfmeta.columns.strings import strings_of


def may_have_fillers(field: pa.Field, is_under_null: bool = False) -> bool:
    """Whether it has required strings in a struct, or in a list of fixed size, that may be null."""
    own = field.type
    if not own.num_fields:
        return is_under_null and not field.nullable and column_type(own).kind is Kind.BYTES
    keeps_slots = isinstance(own, pa.StructType | pa.FixedSizeListType)
    is_under_null = keeps_slots and (is_under_null or field.nullable)
    return any(may_have_fillers(own.field(place), is_under_null) for place in range(own.num_fields))


def mended(data: pa.RecordBatch, names: Iterable[str]) -> pa.RecordBatch:
    """A batch as Arrow read it, made valid: in these columns, an empty dictionary gets a word for its fillers."""
    for name in names:
        if (position := data.schema.get_field_index(name)) >= 0 and _lacks_words(column := data.column(position)):
            data = data.set_column(position, data.schema.field(position), _with_words(column))
    return data


def _children(array: pa.Array) -> list[pa.Array]:
    if isinstance(array, pa.StructArray):
        return list(map(array.field, range(array.type.num_fields)))
    return [array.values] if array.type.num_fields else []


def _lacks_words(array: pa.Array) -> bool:
    if isinstance(array, pa.DictionaryArray):
        return bool(not len(array.dictionary) and array.null_count < len(array))
    return any(map(_lacks_words, _children(array)))


def _with_words(array: pa.Array) -> pa.Array:
    if not _lacks_words(array):
        return array
    own, children = array.type, list(map(_with_words, _children(array)))
    if isinstance(array, pa.DictionaryArray):
        return pa.DictionaryArray.from_arrays(array.indices, strings_of([""]).cast(own.value_type), ordered=own.ordered)
    if isinstance(array, pa.StructArray):
        nulls = array.is_null() if array.null_count else None  # An older Arrow aborts if a map's entries have a mask.
        return pa.StructArray.from_arrays(children, fields=list(own), mask=nulls)
    buffers = array.buffers()[: own.num_buffers]
    return pa.Array.from_buffers(own, len(array), buffers, offset=array.offset, children=children)
