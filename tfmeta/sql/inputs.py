"""A batch's columns in the types that SQL sees, which are the same whatever the format of the data."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Kind, Level, LogicalType, to_arrow
from tfmeta.columns.buffers import bitmap_of, nulls_of, splits_of, text_offsets, view
from tfmeta.columns.instants import instants_of_counts
from tfmeta.columns.layouts import fields_of, in_lists
from tfmeta.columns.strings import is_utf8
from tfmeta.columns.times import times_in_unit
from tfmeta.paths import FeaturePath, dotted
from tfmeta.schema.domains import BoolValues
from tfmeta.schema.feature_times import feature_timestamps, holds_times
from tfmeta.schema.model import CompiledFeature, CompiledSchema, first_of_each_name

_TIMESTAMP = pa.timestamp("us")
_PLAIN_TYPES = {Kind.INT: pa.int64(), Kind.FLOAT: pa.float64(), Kind.BYTES: pa.large_string()}
_MAX_DECIMAL_DIGITS = 38
# By the id of each usual flat type: its kind, and the type that SQL sees if that is another.
_USUAL_TYPES = {
    pa.int64().id: (Kind.INT, None),
    pa.int32().id: (Kind.INT, pa.int64()),
    pa.float64().id: (Kind.FLOAT, None),
    pa.float32().id: (Kind.FLOAT, pa.float64()),
    pa.string().id: (Kind.BYTES, None),
    pa.large_string().id: (Kind.BYTES, None),
}
_HEX_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)
_UUID_DASHES = [8, 12, 16, 20]


class UnfitColumn(Exception):
    """A column cannot be given to SQL as its feature asks. The message says which, and why."""


class Inputs:
    """The columns of one batch, each converted when it is first read.

    The list of a feature with a scalar shape stands for its one value. With `has_only_lists`, as in TFRecord, so does
    that of any feature which holds at most one.
    """

    def __init__(self, data: pa.RecordBatch, schema: CompiledSchema, has_only_lists: bool = False) -> None:
        self.rows: int = data.num_rows
        self._data, self._schema, self._has_only_lists = data, schema, has_only_lists
        self._converted: dict[str, pa.Array] = {}
        self._unfit: dict[FeaturePath, str] = {}

    def column(self, name: str) -> pa.Array:
        """A top-level feature's values. They are null if the data lacks its column."""
        if (array := self._converted.get(name)) is None:
            position = self._data.schema.get_field_index(name)
            stored = pa.nulls(self.rows) if position < 0 else self._data.column(position)
            array = self._converted[name] = self._convert(stored, self._schema.by_path[name,])
        return array

    def require(self, paths: Iterable[FeaturePath]) -> None:
        """Raises UnfitColumn if one of these features, or a struct above or a field below it, has the wrong type."""
        for path in paths:
            self.column(path[0])
            for unfit, trouble in self._unfit.items():
                if path[: len(unfit)] == unfit[: len(path)]:
                    raise UnfitColumn(f"{dotted(unfit)!r} {trouble}")

    def possible_types(self, name: str) -> tuple[pa.DataType, ...]:
        """The column's type, and then others in which SQL may want it.

        A column of nulls could be of several, and lists of one value may be a table's copy of TFRecord's flat values.
        """
        array = self.column(name)
        if array.null_count < len(array):
            may_be_flat = pa.types.is_large_list(array.type) and _holds_one_value(self._schema.by_path[name,])
            return (array.type, array.type.value_type) if may_be_flat else (array.type,)
        times = [_TIMESTAMP] if array.type == pa.int64() else []
        flags = _with_booleans(array.type)
        rarer = flags, pa.large_list(flags), pa.large_list(pa.large_list(flags))
        return tuple(dict.fromkeys([array.type, pa.large_list(array.type), *times, pa.null(), *rarer]))

    def column_as(self, name: str, arrow_type: pa.DataType) -> pa.Array:
        """The column in one of its `possible_types`."""
        array = self.column(name)
        if array.type == arrow_type:
            return array
        if array.null_count == len(array):
            return pa.nulls(self.rows, arrow_type)
        return _only_values(Column(array).levels[0], array.values)

    def _convert(self, stored: pa.Array, feature: CompiledFeature) -> pa.Array:
        if (usual := _if_usual(stored, feature)) is not None:
            return usual
        column = Column(stored)
        if isinstance(_innermost(stored.type), pa.UuidType) and column.codes is None:
            column = column.with_values(_uuid_texts(column))
        values, levels = self._values(column, feature), column.levels
        if len(levels) == 1 and (feature.shape == () or (self._has_only_lists and _holds_one_value(feature))):
            return _only_values(levels[0], values)
        if levels and _ends_in_maps(stored.type) and _can_be_map(values):
            values, levels = _maps(levels[-1], values), levels[:-1]
        return in_lists(levels, values)

    def _values(self, column: Column, feature: CompiledFeature) -> pa.Array:
        size = len(column.exact_values)
        if column.kind is Kind.NULL or feature.kind not in (None, column.kind) or column.kind is Kind.UNSUPPORTED:
            if column.value_count:
                self._unfit[feature.path] = "has the wrong type"
            return pa.nulls(size, _type_without_data(feature))
        if feature.logical_type not in (None, LogicalType.STRING):
            return self._logical(column, feature)
        if column.kind is Kind.STRUCT:
            return self._structs(column, feature)
        if holds_times(feature):
            if (times := feature_timestamps(feature, column)) is None:
                self._unfit[feature.path] = "holds values that are no times, or that no time_domain gives a unit"
            return pa.nulls(size, _TIMESTAMP) if times is None else times
        if column.kind is Kind.BYTES:
            return _text(column)
        if column.kind is Kind.INT and isinstance(feature.domain, BoolValues):
            return to_arrow(column.numbers != 0, column.valid)
        return _numbers(column)

    def _logical(self, column: Column, feature: CompiledFeature) -> pa.Array:
        if column.type.logical is not feature.logical_type:
            if column.value_count:
                self._unfit[feature.path] = "has the wrong type"
            return pa.nulls(len(column.exact_values), _type_without_data(feature))
        if feature.logical_type is LogicalType.DECIMAL and 0 <= column.exact_values.type.scale <= _MAX_DECIMAL_DIGITS:
            with suppress(pa.ArrowInvalid):  # One width, so that arithmetic overflows alike in every format.
                return column.exact_values.cast(pa.decimal128(_MAX_DECIMAL_DIGITS, column.exact_values.type.scale))
        return _numbers(column)

    def _structs(self, column: Column, feature: CompiledFeature) -> pa.Array:
        """The fields in the schema's order, with nulls for those that the data lacks, and then any others."""
        stored = dict(zip(column.type.children, fields_of(column.values), strict=True))
        fields = first_of_each_name(feature.children)
        fields |= {name: CompiledFeature((*feature.path, name), None) for name in stored if name not in fields}
        if not fields:
            return pa.nulls(len(column.values))
        absent = pa.nulls(len(column.values))
        arrays = [self._convert(stored.get(name, absent), field) for name, field in fields.items()]
        return pa.StructArray.from_arrays(arrays, list(fields), mask=nulls_of(column.valid))


def _if_usual(stored: pa.Array, feature: CompiledFeature) -> pa.Array | None:
    """The quick way, for a flat column of whose values the feature says nothing that would change them."""
    arrow_type = stored.type
    kind, wider = (Kind.INT, None) if arrow_type == _TIMESTAMP else _USUAL_TYPES.get(arrow_type.id, (Kind.NULL, None))
    is_plain = feature.logical_type is None and not isinstance(feature.domain, BoolValues) and not holds_times(feature)
    if kind is not feature.kind or not is_plain:
        return None
    return stored if wider is None else stored.cast(wider)


def _innermost(stored: pa.DataType) -> pa.DataType:
    return _innermost(stored.value_type) if hasattr(stored, "value_type") else stored


def _uuid_texts(column: Column) -> pa.Array:
    """As a text file has them. Their 16 bytes are seldom UTF-8, and so would be null."""
    present = column.words.drop_null()
    content = view(present.buffers()[2], np.uint8, int(text_offsets(present)[0]), 16 * len(present))
    digits = _HEX_DIGITS[np.stack([content >> 4, content & 15], axis=1)].reshape(-1, 32)
    spelled = np.ascontiguousarray(np.insert(digits, _UUID_DASHES, ord("-"), axis=1))
    valid = np.ones(len(column.words), np.bool_) if column.valid is None else column.valid
    offsets = splits_of(valid * spelled.shape[1])
    buffers = [bitmap_of(column.valid), pa.py_buffer(offsets), pa.py_buffer(spelled)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def _holds_one_value(feature: CompiledFeature) -> bool:
    if feature.shape is not None:
        return feature.shape in ((), (1,))
    return len(feature.value_counts) == 1 and feature.value_counts[0].max == 1


def _only_values(lists: Level, values: pa.Array) -> pa.Array:
    """The value of each list that has exactly one, and null for the others."""
    return values.take(to_arrow(lists.splits[:-1], lists.lengths == 1))


def _type_without_data(feature: CompiledFeature) -> pa.DataType:
    if feature.kind is Kind.STRUCT and feature.children:
        return pa.struct({name: _type_without_data(f) for name, f in first_of_each_name(feature.children).items()})
    if feature.logical_type not in (None, LogicalType.STRING):
        return feature.logical_type.arrow_type
    if holds_times(feature):
        return _TIMESTAMP
    if feature.kind is Kind.INT and isinstance(feature.domain, BoolValues):
        return pa.bool_()
    return _PLAIN_TYPES.get(feature.kind or Kind.NULL, pa.null())


def _with_booleans(arrow_type: pa.DataType) -> pa.DataType:
    """The type with booleans for its integers, as any INT feature may be stored."""
    if pa.types.is_struct(arrow_type):
        return pa.struct({field.name: _with_booleans(field.type) for field in arrow_type})
    return pa.bool_() if arrow_type == pa.int64() else arrow_type


def _text(column: Column) -> pa.Array:
    """Strings, with null for bytes that are not UTF-8. DuckDB trusts what it is given to be UTF-8."""
    words = column.words
    if pa.types.is_binary(words.type) or pa.types.is_large_binary(words.type):
        if not (is_text := is_utf8(words)).all():
            words = words.take(to_arrow(np.arange(len(words)), is_text))
        words = words.view(pa.string() if pa.types.is_binary(words.type) else pa.large_string())
    # A dictionary's words, once repeated, may pass the 2 GB that a plain string array holds.
    return words if column.codes is None else words.cast(pa.large_string()).take(column.values.indices)


def _numbers(column: Column) -> pa.Array:
    exact = column.exact_values
    stored = exact.type
    if pa.types.is_decimal(stored):
        fits = 0 <= stored.scale <= stored.precision <= _MAX_DECIMAL_DIGITS
        return exact.cast(pa.decimal128(stored.precision, stored.scale)) if fits else column.values
    if column.type.unit is not None:
        return _times(column, column.type.unit)
    if stored in (pa.int64(), pa.uint64(), pa.float64(), pa.bool_()):
        return exact
    return to_arrow(column.numbers.astype(np.int64 if column.kind is Kind.INT else np.float64), column.valid)


def _times(column: Column, unit: str) -> pa.Array:
    """Dates as they are, and timestamps, times of day and durations in whole microseconds."""
    stored = column.values.type
    if pa.types.is_date(stored):
        return times_in_unit(column.values, "day")[0]
    microseconds = to_arrow(instants_of_counts(column.numbers, unit).microseconds, column.valid)
    if pa.types.is_timestamp(stored):
        return microseconds.view(pa.timestamp("us", "UTC" if stored.tz else None))
    return microseconds.view(pa.duration("us") if pa.types.is_duration(stored) else pa.time64("us"))


def _ends_in_maps(stored: pa.DataType) -> bool:
    """Whether the innermost level of lists is that of a map's entries."""
    while not pa.types.is_map(stored) and hasattr(stored, "value_type"):
        stored = stored.value_type
    return bool(pa.types.is_map(stored))


def _can_be_map(entries: pa.Array) -> bool:
    return entries.type.num_fields == 2 and not entries.field("key").null_count


def _maps(level: Level, entries: pa.Array) -> pa.Array:
    offsets = to_arrow(level.splits.astype(np.int32))
    return pa.MapArray.from_arrays(offsets, entries.field("key"), entries.field("value"), mask=nulls_of(level.present))
