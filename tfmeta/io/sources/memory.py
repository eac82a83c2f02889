"""Record batches in memory, or streaming from the caller."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa

from tfmeta.errors import ReadError
from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import Extent
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import chosen_columns, chosen_schema, no_rows
from tfmeta.io.sources.base import Source
from tfmeta.io.split import Split
from tfmeta.storage import cause_of

ORIGIN = "the data"

_last_choice: tuple[pa.Schema, ReadRequest, list[int] | None] | None = None


def _chosen(schema: pa.Schema, request: ReadRequest) -> list[int] | None:
    """Remembers the last answer, since a server's requests and a stream's batches mostly share one schema."""
    global _last_choice
    last = _last_choice
    if last is None or last[1] is not request or not last[0].equals(schema):
        last = _last_choice = (schema, request, chosen_columns(schema, request, ORIGIN))
    return last[2]


def selected(data: pa.RecordBatch, request: ReadRequest) -> pa.RecordBatch:
    chosen = _chosen(data.schema, request)
    return data if chosen is None else data.select(chosen)


def small_batch(data: pa.RecordBatch | pa.Table, request: ReadRequest) -> Batch | None:
    """The data as one batch, if it is too little for threads to pay."""
    if data.num_rows >= sizing.FEW_ROWS:
        return None
    if type(data) is pa.Table:
        if len(pieces := data.to_batches()) != 1:
            return None
        data = pieces[0]
    if data.num_rows > 64 and data.get_total_buffer_size() > sizing.batch_bytes(data.num_columns):
        return None
    return recast(Batch(selected(data, request)), request.types)


def batches_in(data: Any) -> Iterator[pa.RecordBatch]:
    """The batches of a batch, a table or a reader. There is at least one, so that the columns are seen."""
    if isinstance(data, pa.RecordBatch):
        yield data
        return
    rows, empty = 0, True
    try:
        for batch in data.to_reader() if isinstance(data, pa.Table) else data:
            yield batch
            rows, empty = rows + batch.num_rows, False
    except (pa.ArrowException, OSError) as error:
        raise ReadError(f"{ORIGIN}: the stream failed after {rows:,} rows: {cause_of(error)}") from error
    if empty:
        yield no_rows(data.schema)


def numbered(batches: Iterable[pa.RecordBatch], request: ReadRequest, file: str | None = None) -> Iterator[Batch]:
    """The chosen columns of a stream, in batches of a good size that know their first row."""
    first_row = 0
    for data in sizing.resized(selected(data, request) for data in batches):
        yield recast(Batch(data, file, first_row), request.types)
        first_row += data.num_rows


@dataclass(frozen=True, slots=True)
class BatchSplit(Split):
    """Rows that are in memory already."""

    batch: Batch

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        yield partial(iter, [self.batch])

    def divided(self, request: ReadRequest, size: int) -> Iterator[Split]:
        whole, rows = self.batch, self.batch.data.num_rows
        step = max(rows * size // max(sizing.size_of(whole.data), 1), 1)
        for start in range(0, max(rows, 1), step):
            yield batch_split(_between(whole, start, start + step))

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling a slice would take the whole table's buffers along.
        batch = self.batch
        stored = None if batch.stored is None else _packed(batch.stored)
        return _received, (_packed(batch.data), stored, replace(batch, data=None, stored=None))


def batch_split(batch: Batch) -> BatchSplit:
    start, rows = batch.first_row, batch.data.num_rows
    return BatchSplit(batch, extent=Extent(start, start + rows, start, rows))


def _between(batch: Batch, start: int, stop: int) -> Batch:
    failures = (failure.between(start, stop) for failure in batch.failures)
    return replace(
        batch,
        data=batch.data[start:stop],
        stored=None if batch.stored is None else batch.stored[start:stop],
        first_row=batch.first_row + start,
        failures=tuple(failure for failure in failures if len(failure.rows)),
    )


def _packed(data: pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, data.schema) as writer:
        writer.write_batch(data)
    return sink.getvalue()


def _unpacked(stream: pa.Buffer | None) -> pa.RecordBatch | None:
    return None if stream is None else pa.ipc.open_stream(stream).read_next_batch()


def _received(data: pa.Buffer, stored: pa.Buffer | None, without_data: Batch) -> BatchSplit:
    return batch_split(replace(without_data, data=_unpacked(data), stored=_unpacked(stored)))


@dataclass(frozen=True, slots=True)
class StreamSplit(Split):
    """Batches that something else reads, wherever the split runs."""

    read: Callable[[], Iterable[pa.RecordBatch]]
    name: str | None

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        return (partial(iter, [batch]) for batch in numbered(self.read(), request, self.name))


class MemorySource(Source):
    """A table, a batch, or a list of them."""

    def __init__(self, data: Any, request: ReadRequest, single: Batch | None = None) -> None:
        self.data, self.request, self.single = data, request, single

    def _pieces(self) -> list[Any]:
        return self.data if isinstance(self.data, list) else [self.data]

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        if self.single is not None:
            return iter([batch_split(self.single)])
        return map(batch_split, numbered(chain.from_iterable(map(batches_in, self._pieces())), self.request))

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        return (chosen_schema(piece.schema, _chosen(piece.schema, self.request)) for piece in self._pieces())


def open_table(data: pa.RecordBatch | pa.Table, request: ReadRequest, infer_types: bool = False) -> MemorySource:
    return MemorySource(data, request, small_batch(data, request))


class StreamSource(Source):
    """Batches that can be had only once."""

    rereadable = False

    def __init__(
        self, batches: Iterator[pa.RecordBatch], request: ReadRequest, schema: pa.Schema | None = None
    ) -> None:
        self._batches, self.request, self._schema = batches, request, schema

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        return map(batch_split, numbered(self._batches, self.request))

    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        if self._schema is None and (first := next(self._batches, None)) is not None:
            self._schema, self._batches = first.schema, chain([first], self._batches)
        if self._schema is not None:
            yield chosen_schema(self._schema, _chosen(self._schema, self.request))
