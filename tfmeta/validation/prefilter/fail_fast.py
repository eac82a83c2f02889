"""The page prefilter for a job that may stop after any block. Its blocks have the rows that decoded ones would."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from tfmeta._native.parquet import ClearedPages
from tfmeta.io import sizing
from tfmeta.io.batch import Block
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks, is_long, runs_of, sampled_for_swelling
from tfmeta.validation.prefilter.pages import PagePrefilter


class StepwisePrefilter(PagePrefilter):
    @staticmethod
    def stretches(footer: Footer, groups: Sequence[Group]) -> Iterator[list[Group]]:
        return runs_of(footer, groups)

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        if self.footer.far_columns:
            yield from group_blocks(self.footer, self.source, groups)
            return
        for run in runs_of(self.footer, sampled_for_swelling(self.footer, self.source, groups)):
            if not is_long(self.footer, run[0]):
                yield partial(self._batches, run)
            elif run[0].may_swell or not self._keeps_batch_length(run[0]):
                yield from group_blocks(self.footer, self.source, run)
            else:
                yield from self._long_blocks([run])

    def _keeps_batch_length(self, group: Group) -> bool:
        """Whether batches are as long with fewer columns. Those of a very wide table are not."""
        return self._batch_rows([group]) == sizing.batch_rows(group.rows, group.decoded, 1)

    def _narrowed(self, positions: list[int], stretch: Sequence[Group]) -> tuple[Footer, Sequence[Group]]:
        return self.footer.only(positions), stretch

    def _batch_rows(self, stretch: Sequence[Group]) -> int:
        first = stretch[0]
        if not is_long(self.footer, first):
            return super()._batch_rows(stretch)
        return sizing.batch_rows(first.rows, first.decoded, len(self.footer.layout.names))

    def _screen(self, stretch: Sequence[Group], columns: Sequence[int]) -> ClearedPages:
        """A long group's counts come with its first block, which is too early for a column with faults."""
        screened = super()._screen(stretch, columns)
        if not (screened.excerpts and is_long(self.footer, stretch[0])):
            return screened
        counts = screened.feature_counts
        return ClearedPages(counts[~np.isin(counts[:, 0], [each.position for each in screened.excerpts])], [])
