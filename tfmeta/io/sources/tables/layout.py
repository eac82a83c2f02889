"""What the data files of one table have in common, and how the fields of each stand to the table's columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import pyarrow as pa

from tfmeta.columns import Mask
from tfmeta.errors import ReadError
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.selection import chosen_columns
from tfmeta.io.sources.tables.columns import TableColumn, id_of, is_as_stored, positions_of


class RowFilter(Protocol):
    """The filter of an Iceberg scan."""

    @property
    def columns(self) -> Sequence[TableColumn]: ...

    def rows_in(self, data: pa.RecordBatch) -> Mask:
        """Which rows pass, given their `columns`."""


@dataclass(frozen=True, slots=True)
class Match:
    """How the fields of a file stand to the columns that a request wants of its table.

    Attributes:
        wanted: Those columns, each with its name in the file, or None if the file lacks it.
        filtered: The same for the columns of the table's filter.
        request: What to ask the Parquet reader for.
        has_same_names: The file has just the table's names for what is wanted.
        to_cast: The columns that it stores in another type.
    """

    wanted: Sequence[tuple[TableColumn, str | None]]
    filtered: Sequence[tuple[TableColumn, str | None]]
    request: ReadRequest
    has_same_names: bool
    to_cast: Sequence[TableColumn]


class TableLayout:
    """What the data files of one table have in common. `unread` are sources of partition fields that are no column."""

    def __init__(
        self, columns: Sequence[TableColumn], row_filter: RowFilter | None = None, unread: Collection[str] = ()
    ) -> None:
        self.columns, self.row_filter, self.unread = columns, row_filter, unread
        self.schema = pa.schema([(column.name, column.type) for column in columns])
        self._last: tuple[pa.Schema, ReadRequest, Match] | None = None
        self._untyped: tuple[ReadRequest, ReadRequest] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return TableLayout, (self.columns, self.row_filter, self.unread)

    def untyped(self, request: ReadRequest) -> ReadRequest:
        """A request for the same columns, whose features have no say in how they are decoded: the table has."""
        last = self._untyped
        if last is None or last[0] is not request:
            last = self._untyped = request, replace(request, types=dict.fromkeys(request.types, Expected(None)))
        return last[1]

    def match(self, stored: pa.Schema, request: ReadRequest, name: str) -> Match:
        """Remembers the last answer, since thousands of files mostly share one schema."""
        last = self._last
        if last is None or last[1] is not request or not last[0].equals(stored, check_metadata=True):
            last = self._last = stored, request, self._work_out(stored, request, name)
        return last[2]

    def _work_out(self, stored: pa.Schema, request: ReadRequest, name: str) -> Match:
        if not any(column.stored_names for column in self.columns) and all(id_of(own) is None for own in stored):
            raise ReadError(f"{name}: the file has no field ids, and its table no name mapping to stand in for them")
        chosen = chosen_columns(self.schema, request, name)
        wanted = _paired(self.columns if chosen is None else [self.columns[at] for at in chosen], stored)
        filtered = _paired(self.row_filter.columns if self.row_filter else (), stored)
        present = [(column, stored.field(own)) for column, own in wanted if own is not None]
        to_cast = [column for column, field in present if not is_as_stored(column, field.type)]
        has_same_names = all(column.name == field.name for column, field in present) and len(present) == sum(
            map(request.wants, stored.names)
        )
        names = {own: Expected(None) for _, own in (*wanted, *filtered) if own is not None}
        return Match(wanted, filtered, ReadRequest(types=names, keep_others=False), has_same_names, to_cast)


def _paired(columns: Sequence[TableColumn], stored: pa.Schema) -> list[tuple[TableColumn, str | None]]:
    names = [None if position is None else stored.field(position).name for position in positions_of(columns, stored)]
    return list(zip(columns, names, strict=True))
