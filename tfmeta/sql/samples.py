"""The values that an expression read in one row, as a report shows them."""

from collections.abc import Iterable

import pyarrow as pa

from tfmeta.columns import Column, Columns
from tfmeta.columns.samples import sample
from tfmeta.columns.spelling import time_texts
from tfmeta.paths import FeaturePath, dotted
from tfmeta.sql.inputs import Inputs


def values_read(inputs: Inputs, stored: Columns, paths: Iterable[FeaturePath], row: int) -> dict[str, object]:
    """By the features' dotted names, as SQL saw them. Dates and timestamps are in ISO 8601."""
    return {dotted(path): _value(inputs, stored, path, row) for path in paths}


def _value(inputs: Inputs, stored: Columns, path: FeaturePath, row: int) -> object:
    column = Column(inputs.column(path[0]).slice(row, 1), path[:1])
    for name in path[1:]:
        if column.levels or name not in column.children:
            break
        column = column.children[name]
    seen = column.exact_values.type
    if pa.types.is_decimal(seen) and (written := stored.find(column.path)) is not None:
        return sample(written, row, 0)  # It has the digits of the file, whatever the scale of the batch.
    if pa.types.is_timestamp(seen) or pa.types.is_date(seen):
        column = column.with_values(time_texts(column.values))
    return sample(column, 0, 0)
