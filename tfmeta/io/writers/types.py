"""Other Arrow types for the same values, where a format or a kernel cannot take a column as it is."""

from collections.abc import Callable

import pyarrow as pa

from tfmeta.columns import column_type
from tfmeta.columns.layouts import takeable
from tfmeta.columns.types import FOR_VIEWS, with_leaves
from tfmeta.io.byte_pieces import Unwritable
from tfmeta.io.fitting import fit

_DECIMAL128_DIGITS, _DECIMAL256_DIGITS = 38, 76


def plain_type(arrow_type: pa.DataType) -> pa.DataType:
    """The type without dictionaries, runs or views at any depth. An extension type stays, unless it holds those."""
    return with_leaves(arrow_type, _plain_leaf)


def retyped(schema: pa.Schema, change: Callable[[pa.DataType], pa.DataType]) -> pa.Schema:
    return pa.schema([field.with_type(change(field.type)) for field in schema], schema.metadata)


def holds(arrow_type: pa.DataType, test: Callable[[pa.DataType], bool]) -> bool:
    """Whether the type, or any within it, meets the test."""
    if test(arrow_type):
        return True
    if isinstance(arrow_type, pa.BaseExtensionType):
        return holds(arrow_type.storage_type, test)
    if isinstance(arrow_type, pa.DictionaryType):
        return holds(arrow_type.value_type, test)
    return any(holds(arrow_type.field(index).type, test) for index in range(arrow_type.num_fields))


def portable_type(arrow_type: pa.DataType) -> pa.DataType:
    """The type, or its plain one where Arrow cannot filter it or read it back from its own files.

    Those are dictionaries and runs of anything but flat values, and runs within another type.
    """

    def is_awkward(part: pa.DataType) -> bool:
        if isinstance(part, pa.RunEndEncodedType):
            return part != arrow_type or not _is_flat(part.value_type)
        return isinstance(part, pa.DictionaryType) and not _is_flat(part.value_type)

    return plain_type(arrow_type) if holds(arrow_type, is_awkward) else arrow_type


def _is_flat(arrow_type: pa.DataType) -> bool:
    return not (arrow_type.num_fields or isinstance(arrow_type, pa.BaseExtensionType | pa.DictionaryType))


def fitted(array: pa.Array, target: pa.DataType, name: str) -> pa.Array:
    """The same values in another type, or Unwritable."""
    if array.type == target:
        return array
    decoded = takeable(array) if holds(array.type, pa.types.is_run_end_encoded) else array
    try:
        return fit(decoded, target)
    except pa.ArrowException:
        raise Unwritable((name,), f"values of type {array.type}") from None


def as_parquet_stores(arrow_type: pa.DataType) -> pa.DataType:
    """A plain type as Parquet gives it back.

    Parquet has no times in seconds, counts all dates in days, and takes only scales from 0 to a decimal's precision.
    """

    def stored(leaf: pa.DataType) -> pa.DataType:
        if pa.types.is_decimal(leaf) and not 0 <= leaf.scale <= leaf.precision:
            digits = min(max(leaf.precision - min(leaf.scale, 0), leaf.scale), _DECIMAL256_DIGITS)
            return (pa.decimal128 if digits <= _DECIMAL128_DIGITS else pa.decimal256)(digits, max(leaf.scale, 0))
        if pa.types.is_decimal(leaf) and leaf.bit_width < 128 and pa.cpp_version_info.major < 22:
            return pa.decimal128(leaf.precision, leaf.scale)  # Its writer knows no narrower ones.
        if pa.types.is_timestamp(leaf) and leaf.unit == "s":
            return pa.timestamp("ms", leaf.tz)
        if leaf == pa.time32("s"):
            return pa.time32("ms")
        return pa.date32() if pa.types.is_date64(leaf) else leaf

    return _with_stored_leaves(arrow_type, stored)


def without_size_zero(arrow_type: pa.DataType) -> pa.DataType:
    """A plain type with ordinary lists for those of the fixed size 0, into each of which Arrow would write a null."""
    if not holds(arrow_type, lambda part: isinstance(part, pa.FixedSizeListType) and not part.list_size):
        return arrow_type
    if isinstance(arrow_type, pa.BaseExtensionType):
        return without_size_zero(arrow_type.storage_type)
    fields = [arrow_type.field(index) for index in range(arrow_type.num_fields)]
    fields = [field.with_type(without_size_zero(field.type)) for field in fields]
    if isinstance(arrow_type, pa.StructType):
        return pa.struct(fields)
    if isinstance(arrow_type, pa.MapType):
        return pa.map_(*fields[0].type)
    size = arrow_type.list_size if isinstance(arrow_type, pa.FixedSizeListType) else 0
    return pa.list_(fields[0], size) if size else pa.large_list(fields[0])


def with_integer_times(arrow_type: pa.DataType) -> pa.DataType:
    """A plain type with the integers that a schema sees in the place of its times."""

    def counted(leaf: pa.DataType) -> pa.DataType:
        found = column_type(leaf)
        return leaf if found.unit is None else pa.from_numpy_dtype(found.dtype)

    return _with_stored_leaves(arrow_type, counted)


def decimals_as_text(array: pa.Array, name: str) -> pa.Array:
    if not holds(array.type, pa.types.is_decimal):
        return array
    return with_cast_leaves(array, name, lambda leaf: pa.large_string() if pa.types.is_decimal(leaf) else leaf)


def with_cast_leaves(array: pa.Array, name: str, change: Callable[[pa.DataType], pa.DataType]) -> pa.Array:
    """The array in a plain type, with its values cast to the types that `change` gives for theirs."""
    stored = fitted(array, storage_type(array.type), name)
    return stored.cast(with_leaves(stored.type, change))


def storage_type(arrow_type: pa.DataType) -> pa.DataType:
    """The `plain_type` without any extension type."""
    return with_leaves(
        plain_type(arrow_type),
        lambda leaf: storage_type(leaf.storage_type) if isinstance(leaf, pa.BaseExtensionType) else leaf,
    )


def _with_stored_leaves(arrow_type: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """`with_leaves`, which also looks into extension types, and drops those whose storage changes."""

    def changed(leaf: pa.DataType) -> pa.DataType:
        if not isinstance(leaf, pa.BaseExtensionType):
            return change(leaf)
        stored = with_leaves(leaf.storage_type, changed)
        return leaf if stored == leaf.storage_type else stored

    return with_leaves(arrow_type, changed)


def _plain_leaf(leaf: pa.DataType) -> pa.DataType:
    if isinstance(leaf, pa.DictionaryType | pa.RunEndEncodedType):
        return plain_type(leaf.value_type)
    if isinstance(leaf, pa.ListViewType | pa.LargeListViewType):
        return plain_type(pa.large_list(leaf.value_field))
    if isinstance(leaf, pa.BaseExtensionType) and (stored := plain_type(leaf.storage_type)) != leaf.storage_type:
        return stored
    return FOR_VIEWS.get(leaf.id, leaf)
