"""A pass in the data's own order. It needs no buffer."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, groupby

import numpy as np
import pyarrow as pa

from tfmeta.columns import Mask
from tfmeta.concurrency import ordered_map
from tfmeta.io.batch import Block
from tfmeta.jobs.materialize.feed import rows_for
from tfmeta.loading.batches import Tensors, cut
from tfmeta.loading.catalog import changed_error
from tfmeta.loading.reader import RowReader
from tfmeta.loading.shares import Share

# The columns that the tensors read, and which of their rows are invalid.
_Checked = tuple[pa.RecordBatch, Mask | None]


@dataclass(frozen=True)
class OrderedPass:
    """Some of a rank's batches, read on `threads` in steps of about `step_bytes` of a file."""

    reader: RowReader
    share: Share
    threads: int
    step_bytes: int

    def batches(self, numbers: range) -> Generator[Iterable[Tensors], None, None]:
        """A few at a time. All before the one with an invalid row come out, and then its error."""
        share, number = self.share, numbers.start
        place, end = share.edge(numbers.start), share.edge(numbers.stop)
        waiting: list[Tensors] = []  # The rows of batch `number` so far.
        with closing(self._converted(range(share.start + place, share.start + end))) as converted:
            for rows, tensors in converted:
                reach = range(number, min(number + rows // share.batch_size + 2, numbers.stop))
                ends = [edge - place for edge in share.edges(reach)[1:] if edge <= place + rows]
                if ends:
                    first, waiting = self.reader.maker.conversion.join([*waiting, *cut(tensors, [0, ends[0]])]), []
                    yield chain([first], cut(tensors, ends))
                if rows > (done := max(ends, default=0)):
                    waiting += cut(tensors, [done, rows])
                place, number = place + rows, number + len(ends)

    def _converted(self, wanted: range) -> Generator[tuple[int, Tensors], None, None]:
        """The wanted rows in runs of any length, each with its number of rows."""
        row = wanted.start
        with closing(self._checked(wanted)) as checked:
            for data, invalid in checked:
                valid_rows = data.num_rows if invalid is None or not invalid.any() else int(invalid.argmax())
                yield from self.reader.maker.converted(data.slice(0, valid_rows))
                row += valid_rows
                if valid_rows < data.num_rows:
                    raise self.reader.fault_in(row)

    def _checked(self, wanted: range) -> Generator[_Checked, None, None]:
        """Blocks are checked whole, since only those before one tell where its rows stand."""
        reader, catalog = self.reader, self.reader.catalog
        numbers = range(catalog.split_at(wanted.start), catalog.split_at(wanted.stop - 1) + 1)
        steps = list(catalog.joined_splits(numbers, self.step_bytes))

        def blocks() -> Iterator[tuple[int, Block]]:
            for step, (split, _) in enumerate(steps):
                own = reader.blocks(split)
                yield step, next(own, lambda: iter(()))  # Even with no block, so that its lost rows are noticed.
                yield from ((step, block) for block in own)

        with closing(ordered_map(self._check, blocks(), threads=self.threads)) as results:
            for step, found in groupby(results, lambda result: result[0]):
                split, stored = steps[step]
                place = stored.start
                for data, invalid in (each for _, own in found for each in own):
                    first, kept = catalog.kept_among(place, data.num_rows)
                    if (place := place + data.num_rows) > stored.stop:
                        break
                    if kept.all() and wanted.start <= first and first + len(kept) <= wanted.stop:
                        yield data, invalid
                    else:
                        rows = np.flatnonzero(kept)[max(wanted.start - first, 0) : wanted.stop - first]
                        yield rows_for(reader.maker.conversion, data, rows), None if invalid is None else invalid[rows]
                    if first + np.count_nonzero(kept) >= wanted.stop or reader.stopping.is_set():
                        return
                if place != stored.stop:
                    raise changed_error(split)

    def _check(self, numbered: tuple[int, Block]) -> tuple[int, list[_Checked]]:
        step, block = numbered
        found = []
        for batch in block():
            self.reader.columns_seen.update(batch.data.schema.names)
            found.append(self.reader.maker.checked(batch))
        return step, found
