"""Reads very wide data a few hundred columns at a time, which statistics can do since they measure each by itself.

Cut by rows, its batches would be so short that the cost for each column outweighs the work, and a Parquet reader
would hold a page of every column at once.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.sources.memory import MemorySource, batch_split, batches_in, numbered, selected
from tfmeta.io.split import Split

_COLUMNS = 256


@dataclass(frozen=True, slots=True, kw_only=True)
class Strip(Batch):
    """Rows with only some of `all_columns`. A row comes in several strips, and is counted in the last."""

    all_columns: Container[str]
    is_last: bool

    def lacks(self, column: str) -> bool:
        return self.is_last and column not in self.all_columns


class StripSource(MemorySource):
    """A table or a batch in memory, which comes in strips if it is very wide."""

    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        chosen = selected(self.data, self.request)
        if not is_wide(chosen.schema.names, chosen.get_total_buffer_size()):
            yield from super().shards()
            return
        all_columns = frozenset(chosen.schema.names)
        for positions, is_last in cut(chosen.num_columns):
            block = partial(numbered, batches_in(chosen.select(positions)), self.request)
            yield from map(batch_split, as_strips(block, all_columns, is_last))


def is_wide(names: Sequence[str], size: int) -> bool:
    return len(names) >= 2 * _COLUMNS and size > sizing.batch_bytes(len(names))


def cut(columns: int) -> Iterator[tuple[list[int], bool]]:
    """The positions of each strip's columns, and whether that strip is the last."""
    for start in range(0, columns, _COLUMNS):
        stop = min(start + _COLUMNS, columns)
        yield list(range(start, stop)), stop == columns


def as_strips(block: Block, all_columns: Container[str], is_last: bool) -> Iterator[Batch]:
    for batch in block():
        place = batch.file, batch.first_row
        yield Strip(batch.data, *place, batch.failures, size=batch.size, all_columns=all_columns, is_last=is_last)
