"""Other libraries' tables, and iterables of anything, as sources. None of those libraries is imported here."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from tfmeta.errors import ReadError, UsageError
from tfmeta.io.batch import ParseFailure
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema
from tfmeta.io.sources.base import Source, is_of
from tfmeta.io.sources.frame_tables import FrameTable, from_pandas, from_polars, is_plain_polars
from tfmeta.io.sources.memory import ORIGIN, BatchSplit, MemorySource, StreamSource, batches_in, open_table
from tfmeta.io.split import Split
from tfmeta.storage import cause_of

_ACCEPTED = "a path, a pyarrow table, batch, reader or dataset, a data frame, or an iterable of record batches"
_END = object()


class SparkSource(Source):
    """A Spark DataFrame. It has no shards to hand out: an engine takes the job to its partitions."""

    distributed = True

    def __init__(self, frame: Any, request: ReadRequest) -> None:
        self.frame, self.request = frame, request

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        raise UsageError(
            "a Spark DataFrame can be validated, split and measured where it is, but not read here; "
            "pass frame.toArrow(), or the files that it was written to"
        )

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        schema = self.frame.limit(0).toArrow().schema
        yield chosen_schema(schema, chosen_columns(schema, self.request, ORIGIN))


class FrameSource(Source):
    """Rows in memory, with the parse failures of the data frames that they came from.

    The rows of `failures` count from the start of the data. A stream adds to the list as it is read.
    """

    def __init__(self, rows: MemorySource | StreamSource, failures: list[ParseFailure]) -> None:
        self._rows, self._failures = rows, failures
        self.request, self.rereadable = rows.request, rows.rereadable

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        for shard in self._rows.shards():
            assert isinstance(shard, BatchSplit)
            start = shard.batch.first_row
            stop = start + shard.batch.data.num_rows
            found = (failure.between(start, stop) for failure in self._failures)
            failures = tuple(failure for failure in found if len(failure.rows))
            if not self.rereadable:
                self._failures[:] = [failure for failure in self._failures if failure.rows[-1] >= stop]
            yield replace(shard, batch=replace(shard.batch, failures=shard.batch.failures + failures))

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        return self._rows.stored_schemas()


def open_spark_frame(frame: Any, request: ReadRequest, infer_types: bool) -> Source:
    if frame.isStreaming:
        raise UsageError("a streaming DataFrame has no end to report on; validate each batch in foreachBatch")
    return SparkSource(frame, request)


def open_object(data: Any, request: ReadRequest, infer_types: bool) -> Source:
    """Anything that can be turned into Arrow, or an iterable of such things."""
    if (frame := as_frame_table(data, request)) is not None:
        return open_frame_table(frame, request)
    if (arrow := _as_arrow(data)) is None:
        return _open_iterable(data, request, infer_types)
    if isinstance(arrow, pa.RecordBatchReader):
        return StreamSource(batches_in(arrow), request, arrow.schema)
    return open_table(arrow, request)


def as_frame_table(data: Any, request: ReadRequest, *, keep_index: bool = False) -> FrameTable | None:
    """None unless the data is a pandas frame, or a polars frame with a column that Arrow has no type for."""
    with _converting(data):
        if is_of(data, "pandas", "DataFrame"):
            return from_pandas(data, request, keep_index=keep_index)
        if is_of(data, "polars", "DataFrame") and not is_plain_polars(data):
            return from_polars(data, request)
    return None


def open_frame_table(frame: FrameTable, request: ReadRequest) -> Source:
    rows = open_table(frame.table, request)
    return FrameSource(rows, frame.failures) if frame.failures else rows


def _open_iterable(data: Any, request: ReadRequest, infer_types: bool) -> Source:
    if isinstance(data, Mapping | bytes | bytearray) or hasattr(data, "read") or not isinstance(data, Iterable):
        raise _refusal(data, "the data")
    if isinstance(data, list | tuple) and all(isinstance(item, pa.RecordBatch | pa.Table) for item in data):
        return MemorySource(list(data), request)
    items = iter(data)
    if (first := next(items, _END)) is _END:
        return MemorySource([], request)
    if isinstance(first, str | os.PathLike) and isinstance(data, Iterator):  # Such as pathlib's glob, in no order.
        from tfmeta.io.sources.files import open_files

        return open_files(sorted([first, *items], key=os.fspath), request, infer_types)
    failures: list[ParseFailure] = []
    return FrameSource(StreamSource(_batches_of_items(chain([first], items), request, failures), request), failures)


def _batches_of_items(
    items: Iterable[Any], request: ReadRequest, failures: list[ParseFailure]
) -> Iterator[pa.RecordBatch]:
    """The items' batches. The parse failures of a data frame are added to `failures` before its rows come."""
    rows = 0
    for index, item in enumerate(items):
        if type(item) is pa.RecordBatch:
            arrow = item
        elif (frame := as_frame_table(item, request)) is not None:
            failures += [replace(failure, rows=failure.rows + rows) for failure in frame.failures]
            arrow = frame.table
        elif (arrow := _as_arrow(item)) is None:
            raise _refusal(item, f"item {index:,} of the data")
        for batch in batches_in(arrow):
            rows += batch.num_rows
            yield batch


def _as_arrow(data: Any) -> Any:
    """A table, a batch or a reader. None if the data is no kind of table."""
    if isinstance(data, pa.RecordBatch | pa.Table | pa.RecordBatchReader):
        return data
    if is_of(data, "dask", "DataFrame"):
        raise UsageError(
            "the data is a Dask DataFrame, which holds no rows yet; pass frame.compute(), or its files and engine="
        )
    with _converting(data):
        if is_of(data, "pyarrow", "Scanner"):
            return data.to_reader()
        if hasattr(type(data), "__arrow_c_stream__"):
            stream = pa.RecordBatchReader.from_stream(data)
            return stream.read_all() if is_of(data, "polars", "DataFrame") else stream  # Its rows are all at hand.
        return pa.record_batch(data) if hasattr(type(data), "__arrow_c_array__") else None


@contextmanager
def _converting(data: Any) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        cause = "; ".join(map(str, error.args)) if len(error.args) > 1 else cause_of(error)
        raise ReadError(f"{ORIGIN}, a {type(data).__name__}, cannot be taken as a table of columns: {cause}") from None


def _refusal(data: Any, what: str) -> UsageError:
    advice = ""
    if isinstance(data, Mapping):
        advice = "; pyarrow.table(columns) makes a table of columns, and pyarrow.Table.from_pylist(rows) one of rows"
    return UsageError(f"{what} is of type {type(data).__name__}, but must be {_ACCEPTED}{advice}")
