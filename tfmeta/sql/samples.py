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
        self._columns: dict[str, Column] = {}

    def of(self, paths: Iterable[FeaturePath], row: int) -> dict[str, object]:
        """By the features' dotted names, as SQL saw them. Dates and timestamps are in ISO 8601."""
        values = {}
        for path in paths:
            column = self._column(path[0])
            values[dotted(path)] = _shown(sample(column, row, 0), column, path[1:])
        return values

    def _column(self, name: str) -> Column:
        if name not in self._columns:
            column = Column(self._inputs.column(name), (name,))
            is_decimal = pa.types.is_decimal(column.exact_values.type)
            # The digits that the file has do not depend on the scale of the batch.
            self._columns[name] = self._stored.get(name, column) if is_decimal else column
        return self._columns[name]


def _shown(value: object, column: Column, fields: FeaturePath) -> object:
    """A sample of the column, narrowed to the field that `fields` lead to, with its times as text."""
    if isinstance(value, list):
        return [_shown(item, column, fields) for item in value]
    if isinstance(value, dict):
        if fields:
            return _shown(value[fields[0]], column.children[fields[0]], fields[1:])
        return {name: _shown(item, column.children[name], ()) for name, item in value.items()}
    if isinstance(value, int) and pa.types.is_timestamp(column.exact_values.type):
        return iso_time_text(value * 1000)
    if isinstance(value, int) and pa.types.is_date(column.exact_values.type):
        return str(np.datetime64(value, "D"))
    return value
