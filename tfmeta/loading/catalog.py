"""Where each row of the data is. Rows are numbered through all the splits, without those that are skipped."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfmeta.columns import Indices, Mask
from tfmeta.columns.buffers import splits_of
from tfmeta.concurrency import ordered_map
from tfmeta.errors import ReadError
from tfmeta.io.extent import joined
from tfmeta.io.formats.detection import format_named
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.memory import BatchSplit
from tfmeta.io.sources.shards import FileSplit
from tfmeta.io.split import Split
from tfmeta.jobs.materialize.feed import Feed, RowCounts

# Text is cut finely enough that a piece wastes little of the splits at its two ends.
_TEXT_SPLITS_IN_A_BUFFER = 512
_TEXT_SPLIT_BYTES = range(1 << 12, 1 << 22)


class Read(NamedTuple):
    """One call on a reader: a run of splits by their numbers, and the rows that are wanted of it, in order."""

    splits: range
    pieces: tuple[range, ...]

    @property
    def rows(self) -> int:
        return sum(map(len, self.pieces))


@dataclass(frozen=True)
class Catalog:
    """The splits of the data, listed once. It pickles.

    Attributes:
        stored_edges: How many rows, skipped ones too, come before each split, and after the last.
        skipped: The skipped rows, in that same count.
        edges: How many rows that are not skipped come before each split, and after the last.
        group_edges: Those of `edges` that the data itself has: of files, row groups and the like.
        is_grouped: For each split, whether it is one of those, and can only be read from its first row on.
    """

    splits: list[Split]
    stored_edges: Indices
    skipped: Indices
    edges: Indices
    group_edges: Indices
    is_grouped: list[bool]

    @property
    def rows(self) -> int:
        return int(self.edges[-1])

    def sample_at(self, row: int, most: int) -> range:
        """Some rows from `row` on, or from the start of its row group, where no others are cheap to reach."""
        group = int(self.group_edges.searchsorted(row, "right")) - 1
        start = int(self.group_edges[group]) if self.is_grouped[self.split_at(row)] else row
        return range(start, min(start + most, int(self.group_edges[group + 1])))

    def split_at(self, row: int) -> int:
        return int(self.edges.searchsorted(row, "right")) - 1

    def reads(self, pieces: Iterable[range], enough_rows: int) -> Iterator[Read]:
        """How to read pieces that are in order. No split is read twice, and neighbours are read together."""
        first = last = rows = 0
        wanted: list[range] = []
        for number, part in self._parts_in_splits(pieces):
            if wanted and number != last and (number > last + 1 or rows + len(part) > enough_rows):
                yield Read(range(first, last + 1), tuple(wanted))
                wanted, rows = [], 0
            if not wanted:
                first = number
            wanted.append(part)
            last, rows = number, rows + len(part)
        if wanted:
            yield Read(range(first, last + 1), tuple(wanted))

    def _parts_in_splits(self, pieces: Iterable[range]) -> Iterator[tuple[int, range]]:
        for piece in pieces:
            start = piece.start
            while start < piece.stop:
                number = self.split_at(start)
                stop = min(piece.stop, int(self.edges[number + 1]))
                yield number, range(start, stop)
                start = stop

    def joined_splits(self, numbers: range, most_bytes: float = math.inf) -> Iterator[tuple[Split, range]]:
        """These splits, with those that follow each other in one file as one. Each comes with its stored rows."""
        first, size = numbers.start, 0
        for number in numbers:
            split, following = self.splits[number], number + 1
            size += split.extent.size or 0
            if following == numbers.stop or size >= most_bytes or not _continues(split, self.splits[following]):
                stored = range(int(self.stored_edges[first]), int(self.stored_edges[following]))
                yield _as_one(self.splits[first:following]), stored
                first, size = following, 0

    def kept_among(self, stored_start: int, count: int) -> tuple[int, Mask]:
        """For `count` stored rows in a row: the number of the first that is not skipped, and which are not."""
        first, last = self.skipped.searchsorted((stored_start, stored_start + count)).tolist()
        kept = np.ones(count, np.bool_)
        kept[self.skipped[first:last] - stored_start] = False
        return stored_start - first, kept


def _continues(earlier: Split, later: Split) -> bool:
    if not (isinstance(earlier, FileSplit) and isinstance(later, FileSplit)):
        return False
    return earlier.file is later.file and earlier.extent.stop == later.extent.start


def _as_one(run: list[Split]) -> Split:
    return run[0] if len(run) == 1 else replace(run[0], extent=joined([split.extent for split in run]))


def changed_error(split: Split) -> ReadError:
    name = split.file.name if isinstance(split, FileSplit) else "the data"
    return ReadError(f"{name}: it changed after its rows were counted; make a new loader")


def make_catalog(feed: Feed, buffer_bytes: int) -> Catalog:
    """Reads the files that do not list their rows, and all of the data if invalid rows are to be skipped."""
    request = feed.source.request
    text_bytes = min(max(buffer_bytes // _TEXT_SPLITS_IN_A_BUFFER, _TEXT_SPLIT_BYTES.start), _TEXT_SPLIT_BYTES.stop)
    listed = ordered_map(lambda shard: _splits_of(shard, request, text_bytes), feed.source.shards())
    found = [each for shard in listed for each in shard if each.split.extent.rows]
    splits, is_grouped = [each.split for each in found], [each.is_grouped for each in found]
    stored_edges = splits_of(np.array([split.extent.rows for split in splits], np.int64))
    catalog = Catalog(splits, stored_edges, np.empty(0, np.int64), stored_edges, stored_edges, is_grouped)
    skipped = _invalid_rows(feed, catalog) if feed.on_invalid == "skip" else catalog.skipped
    edges = stored_edges - skipped.searchsorted(stored_edges)
    is_group_edge = np.array([*(each.is_grouped or each.starts_file for each in found), True])
    return replace(catalog, skipped=skipped, edges=edges, group_edges=np.unique([0, *edges[is_group_edge]]))


class _Listed(NamedTuple):
    """A split, and whether the data itself gives it its edges. How we cut text or memory must not change the order."""

    split: Split
    is_grouped: bool
    starts_file: bool


def _splits_of(shard: Split, request: ReadRequest, text_bytes: int) -> list[_Listed]:
    if isinstance(shard, BatchSplit):
        return [_Listed(shard, is_grouped=False, starts_file=False)]
    has_groups = False
    if isinstance(shard, FileSplit):
        file_format = format_named(shard.file, request.options) or shard.format_in(shard.file.fresh(), request)
        has_groups = file_format.declares_types
    splits = shard.divided(request, 1 if has_groups else text_bytes)
    return [_Listed(split, has_groups or not split.seekable, not number) for number, split in enumerate(splits)]


def _invalid_rows(feed: Feed, catalog: Catalog) -> Indices:
    def invalid_in(read: Read) -> tuple[list[Indices], str | None]:
        found, first_fault = [], None
        for split, stored in catalog.joined_splits(read.splits):
            start = stored.start
            for marked in map(feed.mark, split.batches(feed.source.request)):
                if marked.invalid is not None and len(rows := np.flatnonzero(marked.invalid)):
                    found.append(start + rows)
                    first_fault = first_fault or marked.explain(int(rows[0]))
                start += marked.batch.data.num_rows
            if start != stored.stop:
                raise changed_error(split)
        return found, first_fault

    counts, invalid = RowCounts(), [catalog.skipped]
    with closing(ordered_map(invalid_in, catalog.reads([range(catalog.rows)], 1 << 17))) as results:
        for found, first_fault in results:
            invalid += found
            counts.first_skipped = counts.first_skipped or first_fault
    counts.skipped = sum(map(len, invalid))
    counts.rows = catalog.rows - counts.skipped
    counts.announce()
    return np.concatenate(invalid)
