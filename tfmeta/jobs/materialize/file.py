"""All valid rows of a source into one file of tensors."""

import os
from collections.abc import Callable, Generator
from contextlib import closing

import pyarrow as pa

from tfmeta import storage
from tfmeta.errors import DataError, UsageError
from tfmeta.io.writers.output import open_writer
from tfmeta.jobs.materialize.feed import Feed, RowCounts
from tfmeta.tensors import Tensor
from tfmeta.tensors.arrow import column_of
from tfmeta.tensors.builder import Builder
from tfmeta.tensors.conversion import Conversion
from tfmeta.tensors.files import TensorWriter

# Defaults can make a tensor far larger than its rows, so those are converted a few at a time.
_FILLED_BYTES_AT_ONCE = 32 << 20


def check_suffix(path: storage.PathLike) -> str:
    name = storage.locate(path).name
    if (suffix := os.path.splitext(name)[1].lower()) not in (".npz", ".safetensors", ".parquet"):
        raise UsageError(f"{name}: a file of tensors must end in .npz or .safetensors, or in .parquet for a table")
    return suffix


def write_tensors(feed: Feed, path: storage.PathLike, max_bytes: int) -> RowCounts:
    """`max_bytes` limits each tensor of a file that is loaded whole, which Parquet is not."""
    counts = RowCounts()
    if check_suffix(path) == ".parquet":
        _write_table(feed, path, counts)
    else:
        with TensorWriter(path, feed.specs, max_bytes) as writer:
            with closing(_converted(feed, feed.conversion, counts, writer.expect)) as batches:
                for tensors in batches:
                    writer.add(tensors)
            writer.finish(counts.rows)
    counts.announce()
    return counts


def _converted(
    feed: Feed, conversion: Conversion, counts: RowCounts, expect: Callable[[int], None] = lambda rows: None
) -> Generator[dict[str, Tensor], None, None]:
    """At least one batch of tensors. `expect` is told how many rows there are so far, before they are converted."""
    step = max(1, _FILLED_BYTES_AT_ONCE // max(conversion.filled_bytes, 1))
    with closing(feed.all_valid_rows(counts)) as batches:
        for data in batches:
            expect(counts.rows)
            for start in range(0, max(data.num_rows, 1), step):
                yield conversion.convert(data.slice(start, step))
    if not counts.rows + counts.skipped:
        raise DataError("the data has no rows, so there are no tensors to write")


def _write_table(feed: Feed, path: storage.PathLike, counts: RowCounts) -> None:
    if not feed.specs:
        raise UsageError("the schema gives no tensors in this group and environment, so the table would have no column")
    conversion = Conversion(map(Builder.as_lists, feed.conversion.builders.values()))
    with closing(_converted(feed, conversion, counts)) as batches:
        first = _as_batch(next(batches))
        with open_writer(path, first.schema) as writer:
            writer.write(first)
            for tensors in batches:
                writer.write(_as_batch(tensors))


def _as_batch(tensors: dict[str, Tensor]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([column_of(tensor, large=True) for tensor in tensors.values()], list(tensors))
