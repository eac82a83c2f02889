"""Clears the columns of Parquet row groups without decoding them, for a job that only validates."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, islice, product

import numpy as np
import pyarrow as pa

from tfmeta._native.parquet import ClearedPages, LocalFile, PageScreener
from tfmeta.columns import ColumnType
from tfmeta.concurrency import ordered_map, thread_count
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet import RowGroupReader
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks, is_long, runs_of
from tfmeta.io.recast import Features, recast_types
from tfmeta.io.request import ReadRequest
from tfmeta.io.sizing import MAX_ROWS, batch_bytes
from tfmeta.paths import FeaturePath
from tfmeta.validation.prefilter.batch import Prefiltered, suspects_between
from tfmeta.validation.prefilter.excerpts import array_of, path_of
from tfmeta.validation.prefilter.screens import PageScreens

# A column with more suspects than this is as quickly decoded.
_ROWS_FOR_EACH_SUSPECT = 8
_FEW_SUSPECTS = 64
_SUSPECTS_IN_ALL = 1 << 20
_STRETCH_BYTES = 32 << 20
_TASKS_FOR_EACH_THREAD = 8
_NO_COLUMNS = pa.RecordBatch.from_struct_array(pa.Array.from_buffers(pa.struct([]), MAX_ROWS, [None], children=[]))


def _at_hand(file: InputFile) -> pa.Buffer | LocalFile | None:
    """The bytes of a file that is local or in memory, for native code."""
    if file.content is not None or not hasattr(os, "pread"):
        return file.content
    with file.reading():
        return LocalFile(file.location.path)


class PagePrefilter(RowGroupReader):
    """Checks columns in their encoded pages, and lets Arrow decode only those that it could not clear."""

    def __init__(self, opened: RowGroupReader, pages: PageScreener, times: Mapping[FeaturePath, ColumnType]) -> None:
        self._times = times
        self.footer, self.source, self._pages = opened.footer, opened.source, pages
        self._leaf_count = sum(len(self.footer.layout.spans[position]) for position in pages.columns)

    @classmethod
    def opened(cls, screens: PageScreens, features: Features, file: InputFile, request: ReadRequest) -> RowGroupReader:
        """The prefilter, or the plain reader where no column of the file could be cleared in its pages.

        `features` are those by which the batches will be recast. A table's own `request` leaves them out.
        """
        stored = _at_hand(file)
        reader = RowGroupReader(file, request)
        was_replaced = isinstance(stored, LocalFile) and not stored.is_still_there()  # Between the two openings.
        if stored is None or was_replaced:
            return reader
        layout = reader.footer.layout
        pages = PageScreener(stored, screens.screener, layout.schema, [span.start for span in layout.spans])
        times, misfits = screens.stored_types.of(layout.schema)
        if to_decode := {*misfits, *recast_types(layout.schema, features)}:
            pages.columns = [position for position in pages.columns if layout.names[position] not in to_decode]
        return cls(reader, pages, times) if pages.columns else reader

    @staticmethod
    def stretches(footer: Footer, groups: Sequence[Group]) -> Iterator[list[Group]]:
        """The most row groups that it would screen together."""
        for are_long, alike in groupby(groups, partial(is_long, footer)):
            if are_long:
                yield from ([group] for group in alike)
            else:
                yield from _stretches(alike)

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        # One thread decodes what is left of a stretch, so it is kept short where something always is.
        takes_all = len(self._pages.columns) == len(self.footer.layout.names)
        stretches = _stretches if takes_all else partial(runs_of, self.footer)
        for are_long, alike in groupby(groups, partial(is_long, self.footer)):
            if are_long:
                yield from self._long_blocks([[group] for group in alike])
            else:
                yield from (partial(self._batches, stretch) for stretch in stretches(alike))

    def blocks_at_once(self, groups: Sequence[Group]) -> Iterator[Block]:
        """For unmeasured groups, which are screened together, and measured only in the columns that are left."""
        screened = self._screen(groups, self._pages.columns)
        if left := sorted(set(range(len(self.footer.layout.names))).difference(screened.feature_counts[:, 0].tolist())):
            with self.footer.file.reading("the Parquet footer"):
                _, groups = self.footer.strip(left, groups)
        return self._blocks_after(groups, [screened])

    def first_filled(self, groups: Sequence[Group], feature: FeaturePath) -> int:
        """Where the first group with a value of a feature starts. It has some, and was cleared over all groups."""
        column, index = [self.footer.layout.names.index(feature[0])], self._pages.screener.feature_index(feature)

        def is_filled(group: Group) -> bool:
            counts = self._pages.sift([(group.index, group.rows)], column, _SUSPECTS_IN_ALL).feature_counts
            if len(counts):
                return bool(counts[counts[:, 1] == index, 3].any())
            # By itself a group may be declined, as it is where another field that needs a value has none.
            with self.footer.file.reading("the Parquet footer"):
                footer, measured = self.footer.strip(column, [group])
            batches = (batch for block in group_blocks(footer, self.source, measured) for batch in block())
            return any(own.value_count for batch in batches if (own := batch.columns().find(feature)) is not None)

        return next(filter(is_filled, groups)).first_row

    def _batches(self, stretch: Sequence[Group]) -> Iterator[Batch]:
        for block in self._blocks_after(stretch, [self._screen(stretch, self._pages.columns)]):
            yield from block()

    def _long_blocks(self, stretches: Sequence[Sequence[Group]]) -> Iterator[Block]:
        count = min(len(self._pages.columns), thread_count() * _TASKS_FOR_EACH_THREAD)
        shares = [self._pages.columns[first::count] for first in range(count)]
        screened = ordered_map(lambda task: self._screen(*task), product(stretches, shares))
        for stretch in stretches:
            yield from self._blocks_after(stretch, list(islice(screened, count)))

    def _screen(self, stretch: Sequence[Group], columns: Sequence[int]) -> ClearedPages:
        share = sum(group.rows for group in stretch) // _ROWS_FOR_EACH_SUSPECT
        room = max(min(share, _SUSPECTS_IN_ALL // self._leaf_count), _FEW_SUSPECTS)
        return self._pages.sift([(group.index, group.rows) for group in stretch], columns, room)

    def _blocks_after(self, stretch: Sequence[Group], screened: Sequence[ClearedPages]) -> Iterator[Block]:
        """Blocks that read the columns which were not cleared, and carry what is known of the others."""
        schema, names = self.footer.layout.schema, self.footer.layout.names
        feature_counts = np.concatenate([part.feature_counts for part in screened])
        excerpts = [(excerpt, schema.field(excerpt.position)) for part in screened for excerpt in part.excerpts]
        suspects = {path_of(excerpt, own): (excerpt.rows, array_of(excerpt, own)) for excerpt, own in excerpts}
        start, rows = stretch[0].first_row, sum(group.rows for group in stretch)

        def completed(block: Block) -> Iterator[Batch]:
            for batch in block():
                first, length = batch.first_row - start, batch.data.num_rows
                yield Prefiltered(
                    batch.data,
                    batch.file,
                    batch.first_row,
                    batch.failures,
                    size=batch.size,
                    file_schema=schema,
                    file_times=self._times,
                    # The first batch has the counts of the whole stretch.
                    feature_counts=feature_counts[:, 1:] * (1, 0, 0) if first else feature_counts[:, 1:],
                    suspects=suspects if length == rows else suspects_between(suspects, first, first + length),
                )

        def without_columns(first: int, length: int) -> Iterator[Batch]:
            data = _NO_COLUMNS.slice(0, min(rows - first, length))
            size = stretch[0].stored * data.num_rows // stretch[0].rows
            yield Batch(data, self.footer.file.name, start + first, size=size)

        cleared = set(feature_counts[:, 0].tolist())
        if len(cleared) == len(names):
            length = self._batch_rows(stretch)
            return (partial(completed, partial(without_columns, first, length)) for first in range(0, rows, length))
        rest, groups = self._narrowed(sorted(set(range(len(names))) - cleared), stretch)
        return (partial(completed, block) for block in group_blocks(rest, self.source, groups))

    def _batch_rows(self, stretch: Sequence[Group]) -> int:
        """The length of batches in which every column is cleared."""
        return MAX_ROWS

    def _narrowed(self, positions: list[int], stretch: Sequence[Group]) -> tuple[Footer, Sequence[Group]]:
        """For reading these columns alone. A group that all columns would cut into several batches may need fewer."""
        if all(group.decoded <= batch_bytes(len(positions)) for group in stretch):
            return self.footer.only(positions), stretch
        rest, groups = self.footer.strip(positions, stretch)
        return rest, [replace(own, stored=whole.stored) for own, whole in zip(groups, stretch, strict=True)]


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
