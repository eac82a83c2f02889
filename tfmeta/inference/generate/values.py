"""Makers of a feature's values, given the lists that are to hold them."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, to_arrow
from tfmeta.columns.buffers import splits_of
from tfmeta.inference.generate import pools
from tfmeta.inference.generate.pools import Pool
from tfmeta.schema.bounds import Multiples


class Slots(NamedTuple):
    """The places for values in one batch. Null entries have none, and are not counted."""

    batch: int
    lengths: Indices  # Of each innermost list.
    totals: Indices  # The values of each entry.
    sums: Indices | None  # What each innermost list must add up to, if it holds row lengths.


class ValueMaker(Protocol):
    def make(self, slots: Slots) -> pa.Array: ...


def positions(lengths: Indices) -> Indices:
    """Each value's place in its list."""
    splits = splits_of(lengths)
    return np.arange(splits[-1]) - np.repeat(splits[:-1], lengths)


class Sampled:
    """Draws values from a pool: first its edges and as many distinct values as are needed, then at random."""

    def __init__(self, pool: Pool, distinct: Multiples, random: np.random.Generator) -> None:
        self._pool, self._random = pool, random
        self._size = min(pool.size, distinct.most)
        self._opening = min(max(pool.edges, min(distinct.least, pool.size)), distinct.most)
        self._made = 0

    def make(self, slots: Slots) -> pa.Array:
        return self.take(int(slots.lengths.sum()))

    def take(self, count: int) -> pa.Array:
        numbers = self._random.integers(self._size, size=count, dtype=np.uint64)
        opening = np.arange(self._made, min(self._made + count, self._opening), dtype=np.uint64)
        numbers[: len(opening)] = opening
        self._made += count
        return self._pool.take(numbers)


class RowLengths:
    """Lists of integers within `each` that have the sums that a ragged tensor needs."""

    def __init__(self, each: Multiples, random: np.random.Generator) -> None:
        self._each, self._random = each, random

    def make(self, slots: Slots) -> pa.Array:
        assert slots.sums is not None
        lengths, place = slots.lengths, positions(slots.lengths)
        share, rest = np.divmod(slots.sums, np.maximum(lengths, 1))
        values = np.repeat(share, lengths) + (place < np.repeat(rest, lengths))
        takers = np.flatnonzero(place % 2)
        room = np.minimum(values[takers - 1] - self._each.least, self._each.most - values[takers])
        moved = self._random.integers(room + 1)
        values[takers - 1] -= moved
        values[takers] += moved
        return to_arrow(values)


class Coordinates:
    """The indices of sparse tensors: in row-major order, and without repeats in any list that has room."""

    def __init__(self, axes: Sequence[Multiples], random: np.random.Generator) -> None:
        widest = 2 ** (62 // len(axes))  # So that a cell's number fits in int64.
        usual = [pools.usual_range(axis) for axis in axes]
        self._firsts = [axis.least for axis in usual]
        self._sizes = [min(axis.most - axis.least + 1, widest) for axis in usual]
        self.cells = math.prod(self._sizes)
        self._random = random
        self._edges = [0, self.cells - 1]
        self._last: tuple[int, list[Indices]] | None = None

    def along(self, axis: int, slots: Slots) -> pa.Array:
        if self._last is None or self._last[0] != slots.batch:
            cells, indices = self._cells(slots.lengths), []
            for first, size in zip(reversed(self._firsts), reversed(self._sizes), strict=True):
                cells, index = np.divmod(cells, size)
                indices.append(index + first)
            self._last = slots.batch, indices[::-1]
        return to_arrow(self._last[1][axis])

    def _cells(self, lengths: Indices) -> Indices:
        """A rising choice of cells for each list: the cells are cut into equal stretches, and each gives one."""
        count, place = np.repeat(lengths, lengths), positions(lengths)
        width, rest = np.divmod(self.cells, count)
        start = place * width + np.minimum(place, rest)
        cells: Indices = np.minimum(
            start + self._random.integers(np.maximum(width + (place < rest), 1)), self.cells - 1
        )
        if self._edges and len(cells):
            ends = np.flatnonzero(place == count - 1)
            if len(self._edges) == 2:
                cells[0], ends = self._edges.pop(0), ends[ends > 0]
            if len(ends):
                cells[ends[0]] = self._edges.pop()
        return cells


class Axis(NamedTuple):
    coordinates: Coordinates
    axis: int

    def make(self, slots: Slots) -> pa.Array:
        return self.coordinates.along(self.axis, slots)
