"""Clears the columns of row groups without decoding them, for a job that only validates. Arrow reads the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, product
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta._native.parquet import Excerpt, LocalFile, PageScreener, Screened
from tfmeta._native.screen import Screener
from tfmeta.columns import Kind, column_type, to_arrow
from tfmeta.columns.buffers import bitmap_of
from tfmeta.concurrency import ordered_map, thread_count
from tfmeta.io.batch import Batch, Block, Sifted
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks, is_long, runs_of
from tfmeta.io.sizing import MAX_ROWS

# A column with more suspects than this is as quickly decoded.
_ROWS_FOR_EACH_SUSPECT = 8
_FEW_SUSPECTS = 64
_SUSPECTS_IN_ALL = 1 << 20
_STRETCH_BYTES = 32 << 20
_TASKS_FOR_EACH_THREAD = 8
_NO_COLUMNS = pa.RecordBatch.from_struct_array(pa.Array.from_buffers(pa.struct([]), MAX_ROWS, [None], children=[]))


class Sieve:
    def __init__(self, footer: Footer, source: Any, pages: PageScreener) -> None:
        self._footer, self._source, self._pages = footer, source, pages

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        # One thread decodes what is left of a stretch, so it is kept short where something always is.
        takes_all = len(self._pages.columns) == len(self._footer.layout.names)
        stretches = _stretches if takes_all else partial(runs_of, self._footer)
        for are_long, alike in groupby(groups, partial(is_long, self._footer)):
            if are_long:
                yield from self._long_blocks([[group] for group in alike])
            else:
                yield from (partial(self._batches, stretch) for stretch in stretches(alike))

    def _batches(self, stretch: Sequence[Group]) -> Iterator[Batch]:
        for block in self._blocks_after(stretch, [self._screen(stretch, self._pages.columns)]):
            yield from block()

    def _long_blocks(self, stretches: Sequence[Sequence[Group]]) -> Iterator[Block]:
        count = min(len(self._pages.columns), thread_count() * _TASKS_FOR_EACH_THREAD)
        shares = [self._pages.columns[first::count] for first in range(count)]
        screened = ordered_map(lambda task: self._screen(*task), product(stretches, shares))
        for stretch in stretches:
            yield from self._blocks_after(stretch, list(islice(screened, count)))

    def _screen(self, stretch: Sequence[Group], columns: Sequence[int]) -> Screened:
        share = sum(group.rows for group in stretch) // _ROWS_FOR_EACH_SUSPECT
        room = max(min(share, _SUSPECTS_IN_ALL // len(self._pages.columns)), _FEW_SUSPECTS)
        return self._pages.sift([(group.index, group.rows) for group in stretch], columns, room)

    def _blocks_after(self, stretch: Sequence[Group], screened: Sequence[Screened]) -> Iterator[Block]:
        """Blocks that read the columns which were not cleared, and carry what is known of the others."""
        schema, names = self._footer.layout.schema, self._footer.layout.names
        feature_counts = np.concatenate([part.feature_counts for part in screened])
        suspects = {
            names[position]: (excerpt.rows, _values(excerpt, schema.field(position).type))
            for part in screened
            for position, excerpt in part.excerpts.items()
        }
        sifted = Sifted(names, feature_counts[:, 1:], suspects)
        start, rows = stretch[0].first_row, sum(group.rows for group in stretch)

        def completed(block: Block) -> Iterator[Batch]:
            for batch in block():
                first, length = batch.first_row - start, batch.data.num_rows
                yield replace(batch, sifted=sifted if length == rows else sifted.between(first, first + length))

        def without_columns() -> Iterator[Batch]:
            for first in range(0, rows, MAX_ROWS):
                data = _NO_COLUMNS.slice(0, min(rows - first, MAX_ROWS))
                size = stretch[0].stored * data.num_rows // stretch[0].rows
                yield Batch(data, self._footer.file.name, start + first, size=size)

        if len(feature_counts) == len(names):
            return iter([partial(completed, without_columns)])
        rest = self._footer.only(sorted(set(range(len(names))).difference(feature_counts[:, 0].tolist())))
        return (partial(completed, block) for block in group_blocks(rest, self._source, stretch))


def _stretches(groups: Iterator[Group]) -> Iterator[list[Group]]:
    """Neighbours are screened together, since each column with suspects then costs Python's time only once."""
    stretch: list[Group] = []
    rows = size = 0
    for group in groups:
        if stretch and (rows + group.rows > MAX_ROWS or size + group.stored > _STRETCH_BYTES):
            yield stretch
            stretch, rows, size = [], 0, 0
        stretch.append(group)
        rows, size = rows + group.rows, size + group.stored
    yield stretch


def open_sieve(footer: Footer, source: Any, screener: Screener, file: pa.Buffer | LocalFile) -> Sieve | None:
    """None if no column could be cleared."""
    leaves = [span.start for span in footer.layout.spans]
    pages = PageScreener(file, screener, footer.layout.schema, leaves)
    return Sieve(footer, source, pages) if pages.columns else None


def _values(excerpt: Excerpt, arrow_type: pa.DataType) -> pa.Array:
    rows, valid, offsets, values = excerpt
    described, mask = column_type(arrow_type), None if valid.all() else valid
    if described.kind is Kind.BYTES:
        buffers = [bitmap_of(mask), pa.py_buffer(offsets), pa.py_buffer(values)]
        return pa.Array.from_buffers(pa.large_binary(), len(rows), buffers)
    if len(values) == len(rows) * (dtype := np.dtype(described.dtype)).itemsize:
        return to_arrow(np.frombuffer(values, dtype), mask)
    return to_arrow(np.frombuffer(values, np.int32).astype(dtype), mask)  # Parquet has no narrower integers.
