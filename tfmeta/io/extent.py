"""The address of some rows within a file."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfmeta.columns import Indices


class Extent(NamedTuple):
    """Consecutive rows of one file or stream. `Extent()` is all of it, not yet counted.

    Attributes:
        start, stop: Where they are, in the format's own unit: row groups of Parquet, record batches of Arrow,
            bytes of text and TFRecord, and rows in memory. Without a `stop`, the extent is the whole.
        first_row: How many rows come before them.
        rows: How many they are, if that is known.
        size: About how many bytes of a file they take. None for rows that are in no file.
        first_line: How many lines of a text file come before them.
    """

    start: int = 0
    stop: int | None = None
    first_row: int = 0
    rows: int | None = None
    size: int | None = None
    first_line: int = 0


WHOLE = Extent()


def numbered_extents(rows: list[int], file_size: int) -> list[Extent]:
    """An extent for each part of a file, such as each row group, given the rows of each."""
    extents, first_row, all_rows = [], 0, max(sum(rows), 1)
    for number, own_rows in enumerate(rows):
        extents.append(Extent(number, number + 1, first_row, own_rows, file_size * own_rows // all_rows))
        first_row += own_rows
    return extents


def joined(run: list[Extent]) -> Extent:
    """Consecutive, counted extents as one."""
    rows, size = sum(each.rows or 0 for each in run), sum(each.size or 0 for each in run)
    return run[0]._replace(stop=run[-1].stop, rows=rows, size=size)


def joined_up_to(extents: Iterable[Extent], size: int) -> Iterator[Extent]:
    """Consecutive extents, joined for as long as they stay within `size` bytes."""
    run: list[Extent] = []
    run_size = 0
    for extent in extents:
        if run and run_size + (extent.size or 0) > size:
            yield joined(run)
            run, run_size = [], 0
        run.append(extent)
        run_size += extent.size or 0
    if run:
        yield joined(run)


def record_extents(edges: Indices, first_byte: int, first_row: int, size: int) -> Iterator[Extent]:
    """Byte ranges of about `size`, over records of which number `i` lies from `edges[i]` to `edges[i + 1]`."""
    row, rows = 0, len(edges) - 1
    while row < rows:
        end_row = max(int(edges.searchsorted(int(edges[row]) + size, "right")) - 1, row + 1)
        start, stop = first_byte + int(edges[row]), first_byte + int(edges[end_row])
        yield Extent(start, stop, first_row + row, end_row - row, stop - start)
        row = end_row
