"""All valid rows of a source into one file of tensors."""

from contextlib import closing

from tfmeta.errors import DataError
from tfmeta.jobs.materialize.feed import Feed, RowCounts
from tfmeta.tensors.files import TensorWriter

# Defaults can make a tensor far larger than its rows, so those are converted a few at a time.
_FILLED_BYTES_AT_ONCE = 32 << 20


def write_tensors(feed: Feed, writer: TensorWriter) -> RowCounts:
    conversion, counts = feed.conversion, RowCounts()
    step = max(1, _FILLED_BYTES_AT_ONCE // max(conversion.filled_bytes, 1))
    with closing(feed.all_valid_rows(counts)) as batches:
        for data in batches:
            writer.expect(counts.rows)
            for start in range(0, max(data.num_rows, 1), step):
                writer.add(conversion.convert(data.slice(start, step)))
    if not counts.rows + counts.skipped:
        raise DataError("the data has no rows, so there are no tensors to write")
    writer.finish(counts.rows)
    counts.announce()
    return counts
