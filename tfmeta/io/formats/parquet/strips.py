"""A wide Parquet file, some columns at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfmeta.io.batch import Batch, Block, Strip
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks
from tfmeta.io.sizing import FEW_ROWS
from tfmeta.io.strips import strips


def strip_blocks(footer: Footer, source: Any, groups: Sequence[Group]) -> Iterator[Block]:
    # A store's small row groups are fetched together and whole, which every strip would do again.
    is_scattered = footer.file.is_remote and sum(group.rows < FEW_ROWS for group in groups) > 1
    cut = [] if is_scattered else strips(footer.layout.names, sum(group.decoded for group in groups))
    if not cut:
        yield from group_blocks(footer, source, groups)
    for positions, strip in cut:
        narrow, own_groups = footer.strip(positions, groups)
        yield from (partial(_marked, block, strip) for block in group_blocks(narrow, source, own_groups))


def _marked(block: Block, strip: Strip) -> Iterator[Batch]:
    return (replace(batch, strip=strip) for batch in block())
