"""An open output file."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO, Protocol

import pyarrow as pa

from tfmeta.errors import Notice, WriteError
from tfmeta.io.byte_pieces import Unwritable, content, join
from tfmeta.io.writers import csv, examples, jsonl
from tfmeta.io.writers.ipc import ArrowSink
from tfmeta.io.writers.parquet import Beginning, ParquetSink, RowGroup, RowGroupEncoder
from tfmeta.io.writers.targets import Target, target_of
from tfmeta.storage import Location, PathLike, atomic_output, cause_of
from tfmeta.storage.filetypes import JSONL, PARQUET, TSV
from tfmeta.wording import listed

# A huge batch is encoded in slices, so that memory does not follow it.
_SLICE_ROWS = 1 << 15


class _Sink(Protocol):
    def append(self, encoded: Any) -> None: ...

    def finish(self) -> None: ...


class Writer:
    """Takes batches of one schema. `write` is `encode`, which any thread may call, and then `append`."""

    def __init__(
        self, target: Target, schema: pa.Schema, file: BinaryIO, sink: _Sink, delimiter: str, guarded: Collection[str]
    ) -> None:
        self.target, self.schema, self.append = target, schema, sink.append
        self.rows = 0
        self._file, self._sink, self._finished = file, sink, False
        self._delimiter, self._guarded = delimiter.encode(), guarded
        self._with_empty_text: set[str] = set()
        if target.is_delimited and schema.names:
            sink.append(csv.header(schema.names, self._delimiter, guarded))

    def write(self, batch: pa.RecordBatch) -> None:
        for start in range(0, batch.num_rows, _SLICE_ROWS):
            part = batch.slice(start, _SLICE_ROWS)
            with refusals(self.target, lambda row: f"row {self.rows + row}"):
                self.append(self.encode(part))
            self.rows += part.num_rows

    def encode(self, batch: pa.RecordBatch) -> Any:
        if not batch.num_columns and (self.target.format is PARQUET or self.target.is_delimited):
            raise WriteError(f"{self.target.name}: rows without any column cannot be written in this format")
        if self.target.is_columnar:
            return batch
        if not self.target.is_delimited:
            return self.encode_records(records_of(batch, self.target))
        lines, with_empty_text = csv.lines(batch, self._delimiter, self._guarded)
        self._with_empty_text.update(with_empty_text)
        return content(lines)

    def encode_row_group(self, batches: Sequence[pa.RecordBatch]) -> RowGroup:
        """The same for all the rows of one of Parquet's row groups, which leaves `append` only bytes to copy."""
        assert isinstance(self._sink, ParquetSink)
        return self._sink.encoder.encode([self.encode(batch) for batch in batches])

    def encode_records(self, records: pa.Array) -> Any:
        """The same for rows that are already JSON objects, or serialized Examples."""
        return content(join(records, b"\n")) if self.target.format is JSONL else examples.framed(records)

    def finish(self) -> None:
        """Complete the content, which the end of the block does too. The file gets its name only then."""
        if not self._finished:
            self._finished = True
            self._sink.finish()
            self._file.flush()

    def give_notices(self) -> None:
        if names := [repr(name) for name in self.schema.names if name in self._with_empty_text]:
            text = f'{self.target.name}: empty text in {listed(names)} is written as "", which reads back as missing'
            warnings.warn(f"{text}; any format but CSV keeps the two apart", Notice, stacklevel=2)


@contextmanager
def open_writer(
    path: PathLike | Location,
    schema: pa.Schema,
    *,
    guarded: Collection[str] = (),
    delimiter: str | None = None,
    filesystem: Any = None,
    beginning: Beginning | None = None,
) -> Iterator[Writer]:
    """A writer whose file appears whole when the block ends, or not at all.

    In CSV, no cell of a `guarded` column can be taken for a formula. What the format cannot hold is a WriteError.
    A Parquet file may go on from a `beginning` in the same columns.
    """
    target = target_of(path)
    if repeated := [repr(name) for name, count in Counter(schema.names).items() if count > 1]:
        raise WriteError(f"{target.name}: more than one column is named {listed(repeated)}")
    begun = None if beginning is None else beginning.path
    with atomic_output(path, filesystem=filesystem, begun=begun) as file, refusals(target):
        sink = _sink(target, file, schema, beginning)
        writer = Writer(target, schema, file, sink, "\t" if target.format is TSV else delimiter or ",", guarded)
        yield writer
        writer.finish()
    writer.give_notices()


def records_of(batch: pa.RecordBatch, target: Target) -> pa.Array:
    """Each row as a JSON object, or as a serialized Example."""
    return jsonl.objects(batch) if target.format is JSONL else examples.serialized(batch)


@contextmanager
def refusals(target: Target, place: Callable[[int], str] | None = None) -> Iterator[None]:
    """Reports what the format cannot hold. `place` says where a row of the batch at hand came from."""
    try:
        yield
    except Unwritable as refusal:
        where = "" if refusal.rows is None or place is None else f" ({place(int(refusal.rows.argmax()))})"
        remedy = ".arrow" if target.is_columnar else ".parquet or .arrow"
        holder = f"{target.format.name} stream" if target.is_stream else target.format.name
        cause = f"{refusal.cause}{where}, which {holder} cannot hold"
        raise WriteError(f"{target.name}: {cause}; write {remedy} instead") from None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError, pa.ArrowCapacityError) as error:
        raise WriteError(f"{target.name}: Arrow cannot write these rows: {cause_of(error)}") from None


def _sink(target: Target, file: BinaryIO, schema: pa.Schema, beginning: Beginning | None) -> _Sink:
    if target.format is PARQUET:
        return ParquetSink(file, RowGroupEncoder(schema), beginning)
    if target.is_columnar:
        return ArrowSink(file, schema, stream=target.is_stream)
    return _ByteSink(file, target.compression)


class _ByteSink:
    def __init__(self, file: BinaryIO, compression: str | None) -> None:
        self._file, self._compressor = file, None if compression is None else _compressor(compression)

    def append(self, encoded: Any) -> None:
        self._file.write(encoded if self._compressor is None else self._compressor.compress(encoded))

    def finish(self) -> None:
        if self._compressor is not None:
            self._file.write(self._compressor.flush())


def _compressor(compression: str) -> Any:
    if compression == "zstd":
        return _ZstdFrames()
    if compression == "bzip2":
        import bz2

        return bz2.BZ2Compressor()
    import zlib

    return zlib.compressobj(wbits=zlib.MAX_WBITS + (16 if compression == "gzip" else 0))


class _ZstdFrames:
    """A zstd file is any number of frames, but at least one."""

    def __init__(self) -> None:
        self._empty = True

    def compress(self, data: Any) -> Any:
        self._empty = False
        return pa.compress(data, "zstd")

    def flush(self) -> Any:
        return self.compress(b"") if self._empty else b""
