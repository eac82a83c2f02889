"""Screens many small Parquet files as one, since opening a file takes Python far longer than checking it.

Whatever goes wrong here, the files are read again one by one. So every error is that of a single file.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache, partial
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, to_arrow
from tfmeta.errors import ReadError
from tfmeta.findings import Example
from tfmeta.io.batch import Batch
from tfmeta.io.formats.parquet import open_groups
from tfmeta.io.formats.parquet.footer import Group
from tfmeta.io.formats.parquet.joining import JoinedFile, runs_alike
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.shards import FileSplit
from tfmeta.paths import FeaturePath
from tfmeta.validation.prefilter.batch import Prefiltered
from tfmeta.validation.prefilter.pages import PagePrefilter

_DECODED_BYTES = 64 << 20  # The batches of a run are held until the last has been read.
_NO_COUNTS = np.zeros((0, 3), np.int64)


@dataclass(frozen=True, slots=True)
class _Run:
    """Files whose rows are numbered through. `first_filled` gives the first row group with values of a feature."""

    wholes: Sequence[FileSplit]
    starts: Indices
    first_filled: Callable[[FeaturePath], Group]

    def numbers_of(self, rows: Indices | int) -> Any:
        return self.starts.searchsorted(rows, "right") - 1

    def name_at(self, row: int) -> str:
        return self.wholes[self.numbers_of(row)].file.name


@dataclass(frozen=True, slots=True, kw_only=True)
class JoinedBatch(Prefiltered):
    """Rows of several files. Its `first_row` counts through all of the run, so only its methods tell a row's place."""

    run: _Run

    def rows_in_file(self, rows: Indices) -> Indices:
        in_run = rows + self.first_row
        numbers: Indices = in_run - self.run.starts[self.run.numbers_of(in_run)]
        return numbers

    def examples(self, rows: Indices, values: Sequence[object]) -> tuple[Example, ...]:
        files = self.run.numbers_of(rows + self.first_row).tolist()
        places = zip(files, self.rows_in_file(rows).tolist(), values, strict=True)
        return tuple(Example(self.run.wholes[file].file.name, row, None, value) for file, row, value in places)

    def first_file_with(self, feature: FeaturePath) -> str:
        if (column := self.columns().find(feature)) is None:
            return self.run.name_at(self.run.first_filled(feature).first_row)
        first_slot = 0 if column.valid is None else column.valid.argmax()
        return self.run.name_at(self.first_row + column.rows_of(np.array([first_slot]))[0])


def read_group(wholes: Sequence[FileSplit], request: ReadRequest) -> Iterator[Batch]:
    """The rows of some small files, of which neighbours that are alike share their batches."""
    for numbers, joined in runs_alike([whole.file for whole in wholes], _partition_labels(wholes)):
        alike = wholes[numbers.start : numbers.stop]
        try:
            batches = None if joined is None else _joined_batches(joined, alike, request)
        except ReadError:
            batches = None
        yield from batches or (batch for whole in alike for batch in whole.batches(request))


def _partition_labels(wholes: Sequence[FileSplit]) -> list[Hashable]:
    """The columns that each file's folders add. None where a folder's name could not be read."""
    return [
        None
        if any(each.unreadable is not None for each in whole.partitions)
        else tuple((each.name, each.value.type) for each in whole.partitions)
        if whole.partitions
        else ()
        for whole in wholes
    ]


def _joined_batches(joined: JoinedFile, wholes: Sequence[FileSplit], request: ReadRequest) -> list[Batch] | None:
    reader = open_groups(joined.file, request)
    if not joined.reads_as_its_parts(reader.footer):
        return None
    if isinstance(reader, PagePrefilter):
        groups = reader.footer.unmeasured_groups()
        blocks, first_filled = reader.blocks_at_once(groups), cache(partial(reader.first_filled, groups))
    else:
        blocks, first_filled = reader.blocks(reader.footer.groups(0, None)), cache(_nothing_was_cleared)
    run = _Run(wholes, np.array([0, *accumulate(map(sum, joined.group_rows))]), first_filled)
    batches: list[Batch] = []
    decoded = 0
    for batch in (batch for block in blocks for batch in block()):
        if (decoded := decoded + batch.data.get_total_buffer_size()) > _DECODED_BYTES:
            return None
        size = 0 if batches else sum(whole.file.size for whole in wholes)
        batches.append(recast(_with_partitions(_in_run(batch, run, size)), request.types))
    return batches


def _nothing_was_cleared(feature: FeaturePath) -> Group:
    raise AssertionError(feature)


def _in_run(batch: Batch, run: _Run, size: int) -> JoinedBatch:
    nothing_cleared = {"file_schema": batch.data.schema, "file_times": {}, "feature_counts": _NO_COUNTS}
    own = {field.name: getattr(batch, field.name) for field in fields(batch)}
    return JoinedBatch(**{**nothing_cleared, "suspects": {}, **own, "size": size}, run=run)


def _with_partitions(batch: JoinedBatch) -> JoinedBatch:
    wholes, data = batch.run.wholes, batch.data
    if not wholes[0].partitions:
        return batch
    files = batch.run.numbers_of(np.arange(batch.first_row, batch.first_row + data.num_rows))
    own = wholes[files[0] : files[-1] + 1]
    for place, partition in enumerate(wholes[0].partitions):
        if batch.lacks(partition.name):
            values = pa.concat_arrays([whole.partitions[place].value for whole in own])
            data = data.append_column(partition.field, values.take(to_arrow(files - files[0])))
    return replace(batch, data=data)
