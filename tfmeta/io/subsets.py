"""Some rows of a batch, which keep the numbers that they have in their file."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.layouts import taken
from tfmeta.io.batch import Batch, Original, ParseFailure
from tfmeta.storage.filetypes import Format


def subset(batch: Batch, kept: Mask) -> Batch:
    if kept.all():
        return batch
    rows, digits = np.flatnonzero(kept), batch.spelling.digits
    failures = (_failure_among(failure, kept, rows) for failure in batch.failures)
    return replace(
        batch,
        data=rows_at(batch.data, rows),
        stored=None if batch.stored is None else rows_at(batch.stored, rows),
        spelling=batch.spelling._replace(digits=None if digits is None else rows_at(digits, rows)),
        row_numbers=batch.rows_in_file(rows),
        failures=tuple(failure for failure in failures if len(failure.rows)),
        original=None if batch.original is None else _SomeRecords(batch.original, rows),
    )


def rows_at(data: Any, rows: Indices) -> Any:
    """These rows of a record batch or table. They ascend."""
    if len(rows) in (0, data.num_rows) or not data.num_columns:
        return data.slice(0, len(rows))
    return type(data).from_arrays([taken(column, rows) for column in data.columns], schema=data.schema)


def _failure_among(failure: ParseFailure, kept: Mask, rows: Indices) -> ParseFailure:
    stays = kept[failure.rows]
    return replace(failure, rows=rows.searchsorted(failure.rows[stays]), raw=failure.raw.filter(to_arrow(stays)))


class _SomeRecords(NamedTuple):
    """The Original of a subset."""

    whole: Original
    rows: Indices

    @property
    def format(self) -> Format:
        return self.whole.format

    def __getattr__(self, name: str) -> Any:
        """What holds for all of a file's records, such as the delimiter of CSV."""
        return getattr(self.whole, name)

    def lines(self, rows: Indices) -> Indices | None:
        return self.whole.lines(self.rows[rows])

    def records(self, rows: Indices) -> pa.Array:
        return self.whole.records(self.rows[rows])

    def cells(self) -> pa.RecordBatch | None:
        cells = self.whole.cells()
        return None if cells is None else rows_at(cells, self.rows)
