"""A file, or a part of one, as a split."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from tfmeta.io import progress
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import Extent, joined
from tfmeta.io.files import InputFile
from tfmeta.io.formats.detection import format_of
from tfmeta.io.formats.reader import reader_of
from tfmeta.io.recast import recast
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.partitions import Partition, with_partitions
from tfmeta.io.sources.where import PartitionColumn, PartitionFilter
from tfmeta.io.split import Split
from tfmeta.io.subsets import subset
from tfmeta.storage.filetypes import Format

if TYPE_CHECKING:
    from tfmeta.io.formats.parquet import RowGroupReader

Completion = Callable[[Batch], Batch]

SMALL_FILE_BYTES = 1 << 20
SHARD_BYTES = 256 << 20
_FINEST_PARTS = 256
_MANY_FILES = 8


@dataclass(frozen=True, slots=True)
class FileSplit(Split):
    """Rows of one file.

    Attributes:
        partitions: The columns that its folders add.
        one_of_many: It is one of many small files, and so a single block, which opens it as well.
        partition_values: Its value of each partition column, but for those that it is older than.
        conditions: What its rows must meet, on columns that it is older than.
    """

    file: InputFile
    partitions: tuple[Partition, ...] = ()
    one_of_many: bool = False
    partition_values: Mapping[str, Any] = field(default_factory=dict, compare=False)
    conditions: tuple[PartitionFilter, ...] = ()

    @property
    def drops_rows(self) -> bool:
        """Whether the file may store rows that are no part of the data."""
        return bool(self.conditions)

    def format_in(self, file: InputFile, request: ReadRequest) -> Format:
        return format_of(file, request.options)

    def check_has(self, column: PartitionColumn) -> None:
        """Raise if the column's values could not be read from the rows. In a plain file they are at worst null."""

    def shards(self, request: ReadRequest, *, finest: bool) -> list["FileSplit"]:
        """This whole file in equal runs of row groups. They depend only on the file, so every engine has the same."""
        if not finest and self.file.size <= SHARD_BYTES:
            return [self]
        file = self.file.fresh()
        file_format = self.format_in(file, request)
        if not file_format.is_indexed or file.compression:
            return [self]
        parts = reader_of(file_format).extents(file, request, 0)
        count = min(len(parts), _FINEST_PARTS if finest else -(-file.size // SHARD_BYTES))
        if count < 2:
            return [self]
        edges = [len(parts) * number // count for number in range(count + 1)]
        return [replace(self, extent=joined(parts[start:stop]), one_of_many=False) for start, stop in pairwise(edges)]

    def divided(self, request: ReadRequest, size: int) -> Iterator[Split]:
        file = self._opened()
        extents = [] if file.compression else reader_of(self.format_in(file, request)).extents(file, request, size)
        if not extents:
            return Split.divided(self, request, size)
        splits = (replace(self, extent=extent, one_of_many=False) for extent in extents)
        return (split._recounted(request) for split in splits) if self.drops_rows else splits

    def _recounted(self, request: ReadRequest) -> "FileSplit":
        rows = sum(batch.data.num_rows for batch in self.batches(request))
        return replace(self, extent=self.extent._replace(rows=rows))

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        if self.one_of_many:
            return iter([partial(replace(self, one_of_many=False).batches, request)])
        return self._blocks(self._opened(), request)

    def completed(self, batch: Batch) -> Batch:
        """A batch as the file has it, turned into a batch of the data."""
        return with_partitions(batch, self.partitions) if self.partitions else batch

    @property
    def family(self) -> Hashable:
        """Files of one family are read in the same way."""
        return None

    def added_values(self) -> Mapping[str, pa.Array] | None:
        """Its value of each column that may be added to its own, as an array of one. None if one cannot be read."""
        if any(partition.unreadable is not None for partition in self.partitions):
            return None
        return {partition.name: partition.value for partition in self.partitions}

    def may_hold(self, rows: int) -> bool:
        """False if it is known to store another number of rows."""
        return True

    def open_as_is(self, file: InputFile, request: ReadRequest) -> "tuple[RowGroupReader, Completion] | None":
        """The job's own reader for a Parquet file like this one, and what completes its batches, if that will do."""
        from tfmeta.io.formats.parquet import open_groups

        return open_groups(file, request), self.completed

    def _opened(self) -> InputFile:
        is_small_and_whole = self.file.size <= SMALL_FILE_BYTES and self.extent.stop is None
        return self.file.fetched() if is_small_and_whole else self.file.fresh()

    def stored_blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]:
        """Its rows before any condition is applied, or any folder's column added."""
        return reader_of(self.format_in(file, request)).blocks(file, request, self.extent)

    def _blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]:
        blocks = self.stored_blocks(file, self._with_tested_columns(request) if self.conditions else request)
        stored_share = file.stored_share() if progress.listener() is not None else 1.0
        for block in blocks:
            yield partial(self._completed_batches, block, request, stored_share)

    def _with_tested_columns(self, request: ReadRequest) -> ReadRequest:
        """A request for whole rows, with the columns of the conditions among them."""
        for condition in self.conditions:
            self.check_has(condition.column)
        unwanted = {each.column.source for each in self.conditions if not request.wants(each.column.source)}
        types = {**request.types, **dict.fromkeys(unwanted, Expected(None))}
        return replace(request, types=types, row_group_reader=None, scatterable=None)

    def _matching(self, batch: Batch, request: ReadRequest) -> Batch:
        kept = np.logical_and.reduce([condition.rows_in(batch.data) for condition in self.conditions])
        wanted = list(filter(request.wants, batch.data.schema.names))
        failures = tuple(each for each in batch.failures if not each.feature or request.wants(each.feature[0]))
        return subset(replace(batch, data=batch.data.select(wanted), failures=failures), kept)

    def _completed_batches(self, block: Block, request: ReadRequest, stored_share: float) -> Iterator[Batch]:
        for read in block():
            batch = recast(self.completed(self._matching(read, request) if self.conditions else read), request.types)
            yield batch if stored_share == 1.0 else replace(batch, size=round(batch.size * stored_share))

    def declared_schema(self, request: ReadRequest) -> pa.Schema | None:
        file = self._opened()
        file_format = self.format_in(file, request)
        return reader_of(file_format).declared_schema(file, request) if file_format.declares_types else None

    def stored_schema(self, request: ReadRequest) -> pa.Schema | None:
        """The file's own types, partition columns included, if its format declares them."""
        if (schema := self.declared_schema(request)) is None:
            return None
        for partition in self.partitions:
            if schema.get_field_index(partition.name) < 0:
                schema = schema.append(partition.field)
        return schema

    def inference_tasks(self, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        """For a text file, what finds the types of each block."""
        file = self._opened()
        file_format = self.format_in(file, request)
        if file_format.is_text:
            yield from reader_of(file_format).inference_tasks(file, request)


def sized(wholes: Sequence[FileSplit]) -> list[FileSplit]:
    """Splits of whole files, each told its size and whether it is one of many small ones."""
    many = len(wholes) >= _MANY_FILES
    return [
        replace(whole, one_of_many=many and whole.file.size <= SMALL_FILE_BYTES, extent=Extent(size=whole.file.size))
        for whole in wholes
    ]
