"""The values of logical types for the formats that store no types, with all the digits that the input has."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import pyarrow as pa

from tfmeta.columns import ColumnType, Kind, LogicalType, column_type
from tfmeta.io.batch import Batch
from tfmeta.io.conversions import for_text_output
from tfmeta.io.recast import converted
from tfmeta.io.request import Expected


def for_text(batch: Batch, expected: Mapping[str, Expected]) -> Batch:
    """The batch with its times in ISO 8601 and its decimals as digits."""
    data = _restored(batch.data, batch.spelling.digits, expected, lambda *_: True)
    data = _restored(data, batch.stored, expected, lambda own, feature: bool(feature.logical) and own.unit == "ns")
    return converted(replace(batch, data=data), expected, for_text_output)


def for_tfrecord(batch: Batch, expected: Mapping[str, Expected]) -> Batch:
    """The batch with the integers of a DECIMAL as integers again, since TFRecord's floats are not exact."""

    def were_integers(own: ColumnType, feature: Expected) -> bool:
        return feature.logical is LogicalType.DECIMAL and own.kind is Kind.INT

    return replace(batch, data=_restored(batch.data, batch.stored, expected, were_integers))


def _restored(
    data: pa.RecordBatch,
    earlier: pa.RecordBatch | None,
    expected: Mapping[str, Expected],
    is_wanted: Callable[[ColumnType, Expected], bool],
) -> pa.RecordBatch:
    """The data with some of its features' columns as they were before a conversion."""
    for field, array in () if earlier is None else zip(earlier.schema, earlier.columns, strict=True):
        position = data.schema.get_field_index(field.name)
        if position >= 0 and field.name in expected and is_wanted(column_type(field.type), expected[field.name]):
            data = data.set_column(position, field, array)
    return data
