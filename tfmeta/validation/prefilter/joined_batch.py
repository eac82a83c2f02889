"""A batch with the rows of several small files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, to_arrow
from tfmeta.findings import Example
from tfmeta.io.batch import Batch
from tfmeta.paths import FeaturePath
from tfmeta.validation.prefilter.batch import Prefiltered, suspects_between

_NO_COUNTS = np.zeros((0, 3), np.int64)


@dataclass(frozen=True, slots=True)
class Run:
    """Files whose rows are numbered through, so that each one `starts` where the last ends.

    `first_filled` gives a row of the first file with values of a feature that was cleared, if any was.
    """

    names: Sequence[str]
    starts: Indices
    first_filled: Callable[[FeaturePath], int] | None

    def files_of(self, rows: Indices) -> Indices:
        return self.starts.searchsorted(rows, "right") - 1

    def place_of(self, row: int) -> tuple[str, int]:
        number = int(self.starts.searchsorted(row, "right")) - 1
        return self.names[number], row - int(self.starts[number])


@dataclass(frozen=True, slots=True, kw_only=True)
class JoinedBatch(Prefiltered):
    """`file` and `first_row` place only its first row, which is row `start` of its run."""

    run: Run
    start: int

    @classmethod
    def of(cls, batch: Batch, run: Run, size: int) -> "JoinedBatch":
        """From a batch of the one file that has all the run's row groups."""
        plain = {"file_schema": batch.data.schema, "file_times": {}, "feature_counts": _NO_COUNTS, "suspects": {}}
        own: dict[str, Any] = plain | {field.name: getattr(batch, field.name) for field in fields(batch)}
        own["file"], own["first_row"] = run.place_of(batch.first_row)
        own["size"] = size
        return cls(**own, run=run, start=batch.first_row)

    def rows_in_file(self, rows: Indices) -> Indices:
        return rows + self.start - self.run.starts[self.run.files_of(rows + self.start)]

    def examples(self, rows: Indices, values: Sequence[object]) -> tuple[Example, ...]:
        places = (self.run.place_of(self.start + row) for row in rows.tolist())
        return tuple(Example(*place, None, value) for place, value in zip(places, values, strict=True))

    def first_file_with(self, feature: FeaturePath) -> str:
        if (column := self.columns().find(feature)) is None:
            assert self.run.first_filled is not None
            return self.run.place_of(self.run.first_filled(feature))[0]
        first_slot = 0 if column.valid is None else column.valid.argmax()
        return self.run.place_of(self.start + int(column.rows_of(np.array([first_slot]))[0]))[0]

    def with_values_by_file(self, columns: Mapping[str, pa.Array]) -> "JoinedBatch":
        """With other values in these of its columns: each array has one for each file of the run."""
        data = self.data
        files = to_arrow(self.run.files_of(np.arange(self.start, self.start + data.num_rows)))
        for name, values in columns.items():
            if (position := data.schema.get_field_index(name)) >= 0:
                data = data.set_column(position, data.schema.field(position).with_type(values.type), values.take(files))
        return replace(self, data=data)

    def by_file(self) -> Iterator["JoinedBatch"]:
        """Batches of one file each. The first has the counts and the size of all."""
        starts, rows = self.run.starts - self.start, self.data.num_rows
        counts, size = self.feature_counts, self.size
        for first, stop in pairwise([0, *starts[(starts > 0) & (starts < rows)].tolist(), rows]):
            file, first_row = self.run.place_of(self.start + first)
            failures = (failure.between(first, stop) for failure in self.failures)
            yield replace(
                self,
                data=self.data.slice(first, stop - first),
                file=file,
                first_row=first_row,
                failures=tuple(failure for failure in failures if len(failure.rows)),
                size=0 if first else size,
                feature_counts=counts * (1, 0, 0) if first else counts,
                suspects=suspects_between(self.suspects, first, stop),
                start=self.start + first,
            )
