"""A table's data file, read as the table has it: with the table's columns, and without its deleted rows."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices
from tfmeta.errors import ReadError, UsageError
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats import parquet
from tfmeta.io.formats.parquet.footer import Footer
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema
from tfmeta.io.sources.inventory import Inventory
from tfmeta.io.sources.partitions import Partition, with_partitions
from tfmeta.io.sources.shards import Completion, FileSplit
from tfmeta.io.sources.tables.columns import TableColumn, projected
from tfmeta.io.sources.tables.layout import Match, TableLayout
from tfmeta.io.sources.tables.string_keys import strings_among, typed_column, typed_schema, with_typed_keys
from tfmeta.io.sources.where import PartitionColumn
from tfmeta.io.subsets import subset
from tfmeta.storage.filetypes import PARQUET, Format


def _is_int96(footer: Footer, name: str) -> bool:
    """As Spark stores times. The prefilter leaves those to Arrow, so they can still be cast."""
    span = footer.layout.spans[footer.layout.names.index(name)]
    return all(footer.metadata.schema.column(leaf).physical_type == "INT96" for leaf in span)


def _is_as_table(match: Match, footer: Footer) -> bool:
    """Whether the job's own reader will do."""
    return match.has_same_names and all(_is_int96(footer, each.name) for each in match.to_cast)


@dataclass(frozen=True, slots=True, kw_only=True)
class TableSplit(FileSplit):
    """Rows of a table's file, with what the table's log says of it.

    Attributes:
        stored_rows: How many rows it stores, deleted ones too, if the log knows.
        constants: The values of the columns by which it is partitioned, each as an array of one.
        deleted: Gives the numbers of its deleted rows, ascending.
        string_keys: The partition columns of strings that are read as their features' logical types.
    """

    layout: TableLayout
    stored_rows: int | None
    constants: Mapping[str, pa.Array]
    deleted: Callable[[], Indices] | None
    string_keys: Mapping[str, Expected] = field(default_factory=dict, compare=False)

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
        schema = chosen_schema(self.layout.schema, chosen_columns(self.layout.schema, request, self.file.name))
        return typed_schema(self.string_keys, schema, self.constants)

    def completed(self, batch: Batch) -> Batch:
        return FileSplit.completed(self, with_typed_keys(self.string_keys, batch) if self.string_keys else batch)

    def inference_tasks(self, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        return iter(())

    @property
    def family(self) -> Hashable:
        return self.layout

    def added_values(self) -> Mapping[str, pa.Array] | None:
        return None if self.partitions or self.string_keys else self.constants

    def may_hold(self, rows: int) -> bool:
        return self.stored_rows in (None, rows)

    def open_as_is(self, file: InputFile, request: ReadRequest) -> tuple[parquet.RowGroupReader, Completion] | None:
        reader = parquet.open_groups(file, self.layout.untyped(request))
        match = self.layout.match(reader.footer.schema, request, file.name)
        return (reader, partial(self._completed, match)) if _is_as_table(match, reader.footer) else None

    def stored_blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]:
        reader = parquet.open_groups(file, self.layout.untyped(request))
        if not self.may_hold(rows := reader.footer.metadata.num_rows):
            raise ReadError(
                f"{file.name}: the file holds {rows:,} rows, but its table's log counts {self.stored_rows:,}; "
                "something other than the table's library has changed it"
            )
        match = self.layout.match(reader.footer.schema, request, file.name)
        if _is_as_table(match, reader.footer) and self.deleted is None and self.layout.row_filter is None:
            finish = partial(self._completed, match)
        else:
            reader = parquet.open_groups(file, match.request)
            finish = partial(self._projected, match, None if self.deleted is None else self.deleted())
        for block in parquet.blocks_of(reader, self.extent):
            yield partial(_finished, block, finish)

    def _completed(self, match: Match, batch: Batch) -> Batch:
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

    def _projected(self, match: Match, deleted: Indices | None, batch: Batch) -> Batch:
        live = np.ones(batch.data.num_rows, np.bool_)
        if deleted is not None:
            start, stop = deleted.searchsorted((batch.first_row, batch.first_row + len(live)))
            live[deleted[start:stop] - batch.first_row] = False
        if self.layout.row_filter is not None:
            live &= self.layout.row_filter.rows_in(self._in_columns(batch, match.filtered))
        names = {own: column.name for column, own in match.wanted}
        failures = tuple(
            replace(failure, feature=(names[failure.feature[0]], *failure.feature[1:]))
            for failure in batch.failures
            if failure.feature[0] in names
        )
        return subset(replace(batch, data=self._in_columns(batch, match.wanted), failures=failures), live)

    def _in_columns(self, batch: Batch, columns: Sequence[tuple[TableColumn, str | None]]) -> pa.RecordBatch:
        rows = batch.data.num_rows
        arrays = [
            pa.repeat(self._constant(column)[0], rows) if own is None else _projected(batch, own, column)
            for column, own in columns
        ]
        return pa.record_batch(arrays, [column.name for column, _ in columns]) if arrays else batch.data.select([])


def with_string_keys(inventory: Inventory, keys: Mapping[str, Expected]) -> Inventory:
    """The files, with those of these partition columns that tables hold as strings in their logical types."""
    columns = dict(inventory.partition_columns)
    wholes: list[FileSplit] = []
    for whole in inventory.wholes:
        if isinstance(whole, TableSplit) and (own := strings_among(keys, whole.layout.schema)):
            columns |= {name: typed_column(columns[name], expected) for name, expected in own.items()}
            values = whole.partition_values
            typed = {name: columns[name].value_of(values[name]) for name in own if name in values}
            wholes.append(replace(whole, string_keys=own, partition_values={**values, **typed}))
        else:
            wholes.append(whole)
    return replace(inventory, wholes=wholes, partition_columns=columns)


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
