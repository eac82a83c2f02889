"""Other libraries' tables, and iterables of anything, as sources. None of those libraries is imported here."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import pyarrow as pa

from tfmeta.errors import ReadError, UsageError
from tfmeta.io.batch import Shard
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.memory import ORIGIN, MemorySource, StreamSource, batches_in, small_batch
from tfmeta.storage import cause_of

_ACCEPTED = "a path, a pyarrow table, batch, reader or dataset, a data frame, or an iterable of record batches"
_END = object()


class SparkSource(Source):
    """A Spark DataFrame. It has no shards to hand out: an engine takes the job to its partitions."""

    def __init__(self, frame: Any, request: ReadRequest) -> None:
        self.frame, self.request = frame, request

    def shards(self, *, finest: bool = False) -> Iterator[Shard]:
        raise UsageError(
            "a Spark DataFrame can be validated, split and measured where it is, but not read here; "
            "pass frame.toArrow(), or the files that it was written to"
        )

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        schema = self.frame.limit(0).toArrow().schema
        yield chosen_schema(schema, chosen_columns(schema, self.request, ORIGIN))


def is_of(data: Any, library: str, name: str) -> bool:
    """`isinstance` for a class of a library that may not be installed."""
    return any(kind.__name__ == name and kind.__module__.startswith(library) for kind in type(data).__mro__)


def open_object(data: Any, request: ReadRequest, infer_types: bool) -> Source:
    if is_of(data, "pyspark", "DataFrame"):
        if data.isStreaming:
            raise UsageError("a streaming DataFrame has no end to report on; validate each batch in foreachBatch")
        return SparkSource(data, request)
    if is_of(data, "pyarrow", "Dataset"):
        from tfmeta.io.sources.datasets import open_dataset

        return open_dataset(data, request)
    if (arrow := _as_arrow(data, request)) is None:
        return _open_iterable(data, request, infer_types)
    if isinstance(arrow, pa.RecordBatchReader):
        return StreamSource(batches_in(arrow), request, arrow.schema)
    return MemorySource(arrow, request, small_batch(arrow, request))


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
    return StreamSource(_batches_of_items(chain([first], items), request), request)


def _batches_of_items(items: Iterable[Any], request: ReadRequest) -> Iterator[pa.RecordBatch]:
    for index, item in enumerate(items):
        if type(item) is pa.RecordBatch:
            yield item
        elif (arrow := _as_arrow(item, request)) is not None:
            yield from batches_in(arrow)
        else:
            raise _refusal(item, f"item {index:,} of the data")


def _as_arrow(data: Any, request: ReadRequest) -> Any:
    """A table, a batch or a reader. None if the data is no kind of table."""
    if isinstance(data, pa.RecordBatch | pa.Table | pa.RecordBatchReader):
        return data
    if is_of(data, "polars", "LazyFrame"):
        raise UsageError("the data is a polars LazyFrame, which holds no rows yet; pass frame.collect()")
    if is_of(data, "dask", "DataFrame"):
        raise UsageError(
            "the data is a Dask DataFrame, which holds no rows yet; pass frame.compute(), or its files and engine="
        )
    try:
        if is_of(data, "pandas", "DataFrame"):
            return _from_pandas(data, request)
        if is_of(data, "pyarrow", "Scanner"):
            return data.to_reader()
        if hasattr(type(data), "__arrow_c_stream__"):
            return pa.RecordBatchReader.from_stream(data)
        return pa.record_batch(data) if hasattr(type(data), "__arrow_c_array__") else None
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        cause = "; ".join(map(str, error.args)) if len(error.args) > 1 else cause_of(error)
        raise ReadError(f"{ORIGIN}, a {type(data).__name__}, cannot be taken as a table of columns: {cause}") from None


def _from_pandas(frame: Any, request: ReadRequest) -> pa.Table:
    """Named levels of the index are columns, even if they count 0, 1, 2, which pyarrow would keep as metadata only."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    if not request.keep_others:  # What is not read need not convert.
        frame = frame.loc[:, [request.wants(str(name)) for name in frame.columns]]
    if not len(frame.columns):
        return pa.table([pa.nulls(len(frame))], ["rows"]).select([])
    return pa.Table.from_pandas(frame, preserve_index=False)


def _refusal(data: Any, what: str) -> UsageError:
    advice = ""
    if isinstance(data, Mapping):
        advice = "; pyarrow.table(columns) makes a table of columns, and pyarrow.Table.from_pylist(rows) one of rows"
    return UsageError(f"{what} is of type {type(data).__name__}, but must be {_ACCEPTED}{advice}")
