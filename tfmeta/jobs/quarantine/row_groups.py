"""Parts that are row groups already, in the columns that the output would have if their batch were all the data.

Nearly always it does have those, and their bytes are only copied. Otherwise they are read back like any other part.
"""

from collections.abc import Callable
from typing import Generic, TypeVar

import pyarrow as pa

from tfmeta.columns.types import PLAIN_TEXT
from tfmeta.io.sizing import size_of
from tfmeta.io.writers.types import as_parquet_stores, holds, plain_type

Made = TypeVar("Made")

_MOST_SCHEMAS = 8
_FEWEST_ROWS, _FEWEST_BYTES = 1 << 15, 6 << 20
_KEPT_TYPES = (
    pa.types.is_primitive,
    pa.types.is_decimal128,
    pa.types.is_fixed_size_binary,
    pa.types.is_list,
    pa.types.is_large_list,
    pa.types.is_map,
)


class BySchema(Generic[Made]):
    """What was made for the latest schemas, so that each batch need not make it again."""

    def __init__(self) -> None:
        self._made: dict[bytes, Made] = {}

    def of(self, schema: pa.Schema, make: Callable[[pa.Schema], Made]) -> Made:
        key = schema.serialize().to_pybytes()
        if (made := self._made.get(key)) is None:
            if len(self._made) >= _MOST_SCHEMAS:
                self._made.clear()
            made = self._made[key] = make(schema)
        return made


def makes_a_row_group(data: pa.RecordBatch, rows: int) -> bool:
    """Whether so many of these rows are enough for one, and would be read back from it as they are."""
    is_enough = rows >= _FEWEST_ROWS or (rows > 0 and size_of(data) * rows >= _FEWEST_BYTES * data.num_rows)
    return is_enough and data.num_columns > 0 and all(map(_survives_parquet, data.columns))


def _survives_parquet(array: pa.Array) -> bool:
    if holds(array.type, _is_awkward):
        return False
    arrow_type = plain_type(array.type)
    if isinstance(arrow_type, pa.FixedSizeListType) and arrow_type.list_size and not array.null_count:
        arrow_type = arrow_type.value_type  # Arrow cannot always read back a null one.
    return not holds(arrow_type, _may_change) and bool(as_parquet_stores(arrow_type) == arrow_type)


def _is_awkward(part: pa.DataType) -> bool:
    is_coded_otherwise = isinstance(part, pa.DictionaryType) and part.value_type.id not in PLAIN_TEXT
    return is_coded_otherwise or isinstance(part, pa.BaseExtensionType | pa.RunEndEncodedType)


def _may_change(part: pa.DataType) -> bool:
    if isinstance(part, pa.StructType):
        return not part.num_fields
    return pa.types.is_interval(part) or not (part.id in PLAIN_TEXT or any(test(part) for test in _KEPT_TYPES))
