"""A Parquet file as our decoder reads it, and as Arrow's does."""

from contextlib import ExitStack
from unittest import mock

import pyarrow as pa

import tfmeta
from tfmeta.io import sizing
from tfmeta.io.formats.parquet import decoding
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.opening import open_source


def batches(path, batch_rows, *, by_arrow):
    """Each batch's first row, schema and values, or the message with which the file is refused."""
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(sizing, "MAX_ROWS", batch_rows))
        if by_arrow:
            patches.enter_context(mock.patch.object(decoding, "core", None))
        try:
            found = list(open_source(path, ReadRequest()).batches())
        except tfmeta.ReadError as error:
            return str(error)
    return [(batch.first_row, batch.data.schema, *map(_values, batch.data.columns)) for batch in found]


def _values(array):
    """In a form in which NaN equals itself, and any integer is a time."""
    array.validate(full=True)
    if array.type.num_fields == 1 and not pa.types.is_struct(array.type):
        return array.value_lengths().to_pylist(), _values(array.flatten())
    if pa.types.is_temporal(array.type) or pa.types.is_floating(array.type):
        array = array.view(pa.binary(array.type.byte_width))
    return array.to_pylist()
