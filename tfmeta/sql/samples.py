"""The values that an expression read in one row, as a report shows them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column
from tfmeta.columns.samples import sample
from tfmeta.paths import FeaturePath, dotted
from tfmeta.sql.inputs import Inputs

_NUMPY_UNITS = {"day": "D", "us": "us"}


def values_read(inputs: Inputs, paths: Iterable[FeaturePath], row: int) -> dict[str, object]:
    """By the features' dotted names, as SQL saw them. Dates and timestamps are in ISO 8601."""
    return {dotted(path): _value(Column(inputs.column(path[0]).slice(row, 1)), path[1:]) for path in paths}


def _value(column: Column, fields: FeaturePath) -> object:
    if fields and not column.levels and fields[0] in column.children:
        return _value(column.children[fields[0]], fields[1:])
    stored = column.exact_values.type
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        column = column.with_values(_iso_text(column))
    return sample(column, 0, 0)


def _iso_text(times: Column) -> pa.Array:
    unit = _NUMPY_UNITS[str(times.type.unit)]
    texts = np.datetime_as_string(times.numbers.astype(np.int64).view(f"datetime64[{unit}]")).tolist()
    if unit != "D":
        texts = [text.removesuffix(".000000") + "Z" for text in texts]
    valid = [True] * len(texts) if times.valid is None else times.valid
    return pa.array([text if is_valid else None for text, is_valid in zip(texts, valid, strict=True)], pa.string())
