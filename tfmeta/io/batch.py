"""What every reader yields: rows that know where they came from, and what could not be read of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pyarrow as pa

from tfmeta.columns import Columns, Indices
from tfmeta.columns.spelling import NO_SPELLING, Spelling
from tfmeta.findings import Example
from tfmeta.paths import FeaturePath
from tfmeta.storage.filetypes import TFRECORD, Format


@dataclass(frozen=True, slots=True)
class ParseFailure:
    """Rows of a batch in which a feature could not be typed, and so is null.

    With an empty `feature` the rows are malformed, and null in every column. `rows` ascends, and `raw` holds
    what was found in each, as strings or binary. `cause` completes "3 rows hold ...": "text that is no integer".
    `type` and `rule` are those of its anomaly.
    """

    feature: FeaturePath
    rows: Indices
    raw: pa.Array
    cause: str
    hint: str | None = None
    type: str = "UNEXPECTED_DATA_TYPE"
    rule: str | None = None

    def between(self, start: int, stop: int) -> "ParseFailure":
        """The part in a range of rows, numbered from its start. It may have no rows."""
        first, last = self.rows.searchsorted((start, stop)).tolist()
        return replace(self, rows=self.rows[first:last] - start, raw=self.raw[first:last])


class Original(Protocol):
    """A batch's records as they stand in a text or TFRecord file. Each answer is worked out only when asked for."""

    @property
    def format(self) -> Format:
        """The format of the records. It is CSV whatever the delimiter."""

    def lines(self, rows: Indices) -> Indices | None:
        """The line on which each of these rows of the batch starts, from 1. None in a format without lines."""

    def records(self, rows: Indices) -> pa.Array:
        """Each of these rows as large_binary: its UTF-8 text without the line end, or its serialized Example."""

    def cells(self) -> pa.RecordBatch | None:
        """For CSV, every cell of the batch as untyped text, in the columns of the batch."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Rows of one file or stream. `first_row` counts from that file's or stream's start.

    The rows are consecutive, unless some were left out: then `row_numbers` has the number of each that is left.

    `data` holds only columns that the input has, so batches of one job may differ in columns and types.
    Names are unique, and the arrays are safe to hand to any kernel. `size` is the batch's share of its file's
    bytes, for showing progress. If columns were recast to fit their features, `stored` is the data before that.
    `spelling` says which of them examples and text outputs show as text.

    `scattered` has further columns, for a job that asks with `ReadRequest.scatterable`: each as the rows that have
    it, ascending, and their lists. These hold no nulls, have no parse failures, and need no recasting.
    """

    data: pa.RecordBatch
    file: str | None = None
    first_row: int = 0
    failures: tuple[ParseFailure, ...] = ()
    original: Original | None = None
    size: int = 0
    stored: pa.RecordBatch | None = None
    row_numbers: Indices | None = None
    spelling: Spelling = NO_SPELLING
    scattered: Mapping[str, tuple[Indices, pa.Array]] | None = None

    @property
    def record_format(self) -> Format | None:
        """The format of the `original` records, if the rows were read from any."""
        return None if self.original is None else self.original.format

    @property
    def has_only_lists(self) -> bool:
        """Whether the format stores even a single value as a list."""
        return self.record_format is TFRECORD

    def rows_in_file(self, rows: Indices) -> Indices:
        """The numbers that these rows of the batch have in their file or stream."""
        return rows + self.first_row if self.row_numbers is None else self.row_numbers[rows]

    def first_file_with(self, feature: FeaturePath) -> str | None:
        """The file of the first row with a value of the feature, given that some row has one."""
        return self.file

    def lacks(self, column: str) -> bool:
        """Whether the input itself has no such column, so that a directory's name may supply it."""
        return self.data.schema.get_field_index(column) < 0 and column not in (self.scattered or ())

    def columns(self) -> Columns:
        unreadable: dict[FeaturePath, Indices] = {}
        for failure in self.failures:
            earlier = unreadable.get(failure.feature)
            unreadable[failure.feature] = failure.rows if earlier is None else np.union1d(earlier, failure.rows)
        return Columns(self.data, unreadable, self.spelling)

    def examples(self, rows: Indices, values: Sequence[object]) -> tuple[Example, ...]:
        """Where these rows of the batch stand in the input."""
        lines = None if self.original is None or not len(rows) else self.original.lines(rows)
        return tuple(
            Example(self.file, row, None if lines is None else int(lines[index]), values[index])
            for index, row in enumerate(self.rows_in_file(rows).tolist())
        )


# A piece of a split that one thread decodes. Making blocks is serial and cheap; calling them is the real work.
# The blocks of a split are called in order, each at most once, so a block may wait for the one before it.
Block = Callable[[], Iterator[Batch]]
