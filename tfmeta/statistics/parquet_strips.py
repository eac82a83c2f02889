"""Reads a very wide Parquet file in strips of columns."""

from collections.abc import Iterator, Sequence
from functools import partial

from tfmeta.io import sizing
from tfmeta.io.batch import Block
from tfmeta.io.formats.parquet import RowGroupReader
from tfmeta.io.formats.parquet.footer import Group
from tfmeta.io.formats.parquet.reading import group_blocks
from tfmeta.statistics.strips import as_strips, cut, is_wide


class StripReader(RowGroupReader):
    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        names = self.footer.layout.names
        # A store's small row groups are fetched together and whole, which every strip would do again.
        is_scattered = self.footer.file.is_remote and sum(group.rows < sizing.FEW_ROWS for group in groups) > 1
        if is_scattered or not is_wide(names, sum(group.decoded for group in groups)):
            yield from super().blocks(groups)
            return
        all_columns = frozenset(names)
        for positions, is_last in cut(len(names)):
            narrow, own_groups = self.footer.strip(positions, groups)
            for block in group_blocks(narrow, self.source, own_groups):
                yield partial(as_strips, block, all_columns, is_last)
