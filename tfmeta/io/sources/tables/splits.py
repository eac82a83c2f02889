"""A table's data file, read as the table has it: with the table's columns, and without its deleted rows."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask
from tfmeta.errors import ReadError, UsageError
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats import parquet
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema
from tfmeta.io.sources.partitions import Partition, with_partitions
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.sources.tables.columns import TableColumn, id_of, is_as_stored, positions_of, projected
from tfmeta.io.sources.where import PartitionColumn
from tfmeta.io.subsets import subset
from tfmeta.storage.filetypes import PARQUET, Format


class RowFilter(Protocol):
    """The filter of an Iceberg scan."""

    @property
    def columns(self) -> Sequence[TableColumn]: ...

    def rows_in(self, data: pa.RecordBatch) -> Mask:
        """Which rows pass, given their `columns`."""


@dataclass(frozen=True, slots=True)
class _Match:
    """How the fields of a file stand to the columns that a request wants of its table.

    Attributes:
        wanted: Those columns, each with its name in the file, or None if the file lacks it.
        filtered: The same for the columns of the table's filter.
        request: What to ask the Parquet reader for.
        is_direct: The file has the table's names and values, so the job may read it as it would any file.
    """

    wanted: Sequence[tuple[TableColumn, str | None]]
    filtered: Sequence[tuple[TableColumn, str | None]]
    request: ReadRequest
    is_direct: bool
    to_cast: Sequence[TableColumn]


class TableLayout:
    """What the data files of one table have in common. `unread` are sources of partition fields that are no column."""

    def __init__(
        self, columns: Sequence[TableColumn], row_filter: RowFilter | None = None, unread: Collection[str] = ()
    ) -> None:
        self.columns, self.row_filter, self.unread = columns, row_filter, unread
        self.schema = pa.schema([(column.name, column.type) for column in columns])
        self._last: tuple[pa.Schema, ReadRequest, _Match] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return TableLayout, (self.columns, self.row_filter, self.unread)

    def match(self, stored: pa.Schema, request: ReadRequest, name: str) -> _Match:
        """Remembers the last answer, since thousands of files mostly share one schema."""
        last = self._last
        if last is None or last[1] is not request or not last[0].equals(stored, check_metadata=True):
            last = self._last = stored, request, self._work_out(stored, request, name)
        return last[2]

    def _work_out(self, stored: pa.Schema, request: ReadRequest, name: str) -> _Match:
        if not any(column.stored_names for column in self.columns) and all(id_of(own) is None for own in stored):
            raise ReadError(f"{name}: the file has no field ids, and its table no name mapping to stand in for them")
        chosen = chosen_columns(self.schema, request, name)
        wanted = _paired(self.columns if chosen is None else [self.columns[at] for at in chosen], stored)
        filtered = _paired(self.row_filter.columns if self.row_filter else (), stored)
        present = [(column, stored.field(own)) for column, own in wanted if own is not None]
        to_cast = [column for column, field in present if not is_as_stored(column, field.type)]
        is_direct = (
            self.row_filter is None
            and all(column.name == field.name for column, field in present)
            and len(present) == sum(map(request.wants, stored.names))
            and all(_lacks_only_a_zone(stored.field(column.name).type, column.type) for column in to_cast)
        )
        names = {own: Expected(None) for _, own in (*wanted, *filtered) if own is not None}
        return _Match(wanted, filtered, ReadRequest(types=names, keep_others=False), is_direct, to_cast)


def _paired(columns: Sequence[TableColumn], stored: pa.Schema) -> list[tuple[TableColumn, str | None]]:
    names = [None if position is None else stored.field(position).name for position in positions_of(columns, stored)]
    return list(zip(columns, names, strict=True))


def _lacks_only_a_zone(stored: pa.DataType, wanted: pa.DataType) -> bool:
    """As Spark's INT96 does."""
    return isinstance(wanted, pa.TimestampType) and bool(stored == pa.timestamp(wanted.unit))


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSplit(FileSplit):
    """Rows of a table's file, with what the table's log says of it.

    Attributes:
        stored_rows: How many rows it stores, deleted ones too, if the log knows.
        constants: The values of the columns by which it is partitioned, each as an array of one.
        deleted: Gives the numbers of its deleted rows, ascending.
    """

    layout: TableLayout
    stored_rows: int | None
    constants: Mapping[str, pa.Array]
    deleted: Callable[[], Indices] | None

    @property
    def drops_rows(self) -> bool:
        return bool(self.conditions) or self.deleted is not None or self.layout.row_filter is not None

    def format_in(self, file: InputFile, request: ReadRequest) -> Format:
        return PARQUET

    def check_has(self, column: PartitionColumn) -> None:
        if column.source in self.layout.unread:
            raise UsageError(
                f"{self.file.name}: is older than the partition column {column.name!r}, so its rows must be told "
                f"apart by {column.source!r}, which is nested or which the scan does not select"
            )

    def declared_schema(self, request: ReadRequest) -> pa.Schema:
        return chosen_schema(self.layout.schema, chosen_columns(self.layout.schema, request, self.file.name))

    def inference_tasks(self, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        return iter(())

    def stored_blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]:
        reader = parquet.open_groups(file, request)
        if self.stored_rows not in (None, rows := reader.footer.metadata.num_rows):
            raise ReadError(
                f"{file.name}: the file holds {rows:,} rows, but its table's log counts {self.stored_rows:,}; "
                "something other than the table's library has changed it"
            )
        match = self.layout.match(reader.footer.schema, request, file.name)
        if match.is_direct and self.deleted is None:
            finish = partial(self._completed, match)
        else:
            reader = parquet.open_groups(file, match.request)
            finish = partial(self._projected, match, None if self.deleted is None else self.deleted())
        for block in parquet.blocks_of(reader, self.extent):
            yield partial(_finished, block, finish)

    def _completed(self, match: _Match, batch: Batch) -> Batch:
        """A batch under the table's names, with the columns that its file lacks, in the table's order."""
        for column in match.to_cast:
            if (position := batch.data.schema.get_field_index(column.name)) >= 0:
                values = _projected(batch, column.name, column)
                batch = replace(batch, data=batch.data.set_column(position, column.name, values))
        absent = [Partition(column.name, self._constant(column)) for column, own in match.wanted if own is None]
        batch = with_partitions(batch, absent) if absent else batch
        names = batch.data.schema.names
        order = sorted(names, key=self.layout.schema.get_field_index)
        return batch if order == names else replace(batch, data=batch.data.select(order))

    def _constant(self, column: TableColumn) -> pa.Array:
        return self.constants.get(column.name, column.filler)

    def _projected(self, match: _Match, deleted: Indices | None, batch: Batch) -> Batch:
        live = np.ones(batch.data.num_rows, np.bool_)
        if deleted is not None:
            start, stop = deleted.searchsorted((batch.first_row, batch.first_row + len(live)))
            live[deleted[start:stop] - batch.first_row] = False
        if self.layout.row_filter is not None:
            live &= self.layout.row_filter.rows_in(self._in_columns(batch, match.filtered))
        return subset(replace(batch, data=self._in_columns(batch, match.wanted)), live)

    def _in_columns(self, batch: Batch, columns: Sequence[tuple[TableColumn, str | None]]) -> pa.RecordBatch:
        rows = batch.data.num_rows
        arrays = [
            pa.repeat(self._constant(column)[0], rows) if own is None else _projected(batch, own, column)
            for column, own in columns
        ]
        return pa.record_batch(arrays, [column.name for column, _ in columns]) if arrays else batch.data.select([])


def _finished(block: Block, finish: Callable[[Batch], Batch]) -> Iterator[Batch]:
    return map(finish, block())


def _projected(batch: Batch, stored_name: str, column: TableColumn) -> pa.Array:
    try:
        return projected(batch.data[stored_name], column)
    except pa.ArrowException:
        raise ReadError(
            f"{batch.file}: the file stores column {column.name!r} as {batch.data[stored_name].type}, "
            f"with values that are not of the table's type, {column.type}"
        ) from None
