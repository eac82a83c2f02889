"""The values that an expression read in one row, as a report shows them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from tfmeta.columns import Column, Columns
from tfmeta.columns.instants import iso_time_text
from tfmeta.columns.samples import sample
from tfmeta.paths import FeaturePath, dotted
from tfmeta.sql.inputs import Inputs


class RowValues:
    """Picks values from the `inputs` of a batch, which were converted from its `stored` columns."""

    def __init__(self, inputs: Inputs, stored: Columns) -> None:
        self._inputs, self._stored = inputs, stored
        self._columns: dict[FeaturePath, Column] = {}

    def of(self, paths: Iterable[FeaturePath], row: int) -> dict[str, object]:
        """By the features' dotted names, as SQL saw them. Dates and timestamps are in ISO 8601."""
        return {dotted(path): _shown(self._column(path), row) for path in paths}

    def _column(self, path: FeaturePath) -> Column:
        """A column with one entry a row: that of the path, or of the list of structs above it."""
        if path not in self._columns:
            column = Column(self._inputs.column(path[0]), path[:1])
            for name in path[1:]:
                if column.levels or name not in column.children:
                    break
                column = column.children[name]
            if pa.types.is_decimal(column.exact_values.type):  # The file's digits do not depend on the batch's scale.
                column = self._stored.find(column.path) or column
            self._columns[path] = column
        return self._columns[path]


def _shown(column: Column, row: int) -> object:
    seen = column.exact_values.type
    if not (pa.types.is_timestamp(seen) or pa.types.is_date(seen)):
        return sample(column, row, 0)
    return _with_times(sample(column, row, 0), is_date=pa.types.is_date(seen))


def _with_times(value: object, is_date: bool) -> object:
    """A sample of days or of microseconds since 1970, with text in the place of each."""
    if isinstance(value, list):
        return [_with_times(item, is_date) for item in value]
    if not isinstance(value, int):
        return value
    return str(np.datetime64(value, "D")) if is_date else iso_time_text(value * 1000)
