"""A pass in the data's own order. It needs no buffer."""

from collections.abc import Generator, Iterator
from contextlib import closing

import numpy as np
import pyarrow as pa

from tfmeta.columns import Mask
from tfmeta.concurrency import ordered_map
from tfmeta.io.batch import Block
from tfmeta.jobs.materialize.feed import rows_for
from tfmeta.loading.catalog import changed_error
from tfmeta.loading.parts import Tensors, cut
from tfmeta.loading.reader import RowReader
from tfmeta.loading.shares import Share


def batches_in_order(
    reader: RowReader, share: Share, numbers: range, threads: int
) -> Generator[list[Tensors], None, None]:
    """These batches of a rank, a few at a time. All before the one with an invalid row come out, and then its error."""
    place, end = share.edges(range(numbers.start, numbers.start))[0], share.edges(range(numbers.stop, numbers.stop))[0]
    number = numbers.start
    waiting: list[Tensors] = []  # The rows of batch `number` so far.
    with closing(_converted_rows(reader, range(share.start + place, share.start + end), threads)) as converted:
        for rows, tensors in converted:
            reach = range(number, min(number + rows // share.batch_size + 2, numbers.stop))
            ends = [edge - place for edge in share.edges(reach)[1:] if edge <= place + rows]
            *whole, rest = cut(tensors, [0, *ends, rows])
            if whole:
                whole[0], waiting = reader.maker.conversion.join([*waiting, whole[0]]), []
            if rows > max(ends, default=0):
                waiting.append(rest)
            yield whole
            place, number = place + rows, number + len(whole)


def _converted_rows(reader: RowReader, wanted: range, threads: int) -> Generator[tuple[int, Tensors], None, None]:
    """The wanted rows in runs of any length, each with its number of rows."""
    row = wanted.start
    with closing(_checked_rows(reader, wanted, threads)) as checked:
        for data, invalid in checked:
            valid_rows = data.num_rows if invalid is None or not invalid.any() else int(invalid.argmax())
            for part in reader.maker.parts(data.slice(0, valid_rows), None):
                yield part.rows, part.tensors
            row += valid_rows
            if valid_rows < data.num_rows:
                raise reader.fault_in(row)


def _checked_rows(
    reader: RowReader, wanted: range, threads: int
) -> Generator[tuple[pa.RecordBatch, Mask | None], None, None]:
    """Blocks are checked whole, since only those before one tell where its rows stand."""
    catalog, maker = reader.catalog, reader.maker

    def checked(block: Block) -> list[tuple[pa.RecordBatch, Mask | None]]:
        found = []
        for batch in block():
            reader.columns_seen.update(batch.data.schema.names)
            found.append(maker.checked(batch))
        return found

    def blocks() -> Iterator[Block]:
        for block in reader.blocks(splits):
            if reader.stopping.is_set():
                return
            yield block

    splits = range(reader.read_of(wanted.start).splits.start, reader.read_of(wanted.stop - 1).splits.stop)
    stored = int(catalog.stored_edges[splits.start])
    with closing(ordered_map(checked, blocks(), threads=threads)) as results:
        for data, invalid in (each for found in results for each in found):
            first, kept = catalog.kept_among(stored, data.num_rows)
            stored += data.num_rows
            places = np.flatnonzero(kept)[max(wanted.start - first, 0) : wanted.stop - first]
            if len(places) == data.num_rows:
                yield data, invalid
            else:
                yield rows_for(maker.conversion, data, places), None if invalid is None else invalid[places]
            if first + np.count_nonzero(kept) >= wanted.stop:
                return
    raise changed_error(catalog.splits[splits.start])
