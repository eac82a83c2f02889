"""Makers of whole columns: nulls, lists and structs around the values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tfmeta.columns import to_arrow
from tfmeta.columns.buffers import splits_of
from tfmeta.inference.generate.layouts import ListLayout
from tfmeta.inference.generate.values import Slots, ValueMaker
from tfmeta.paths import FeaturePath
from tfmeta.schema.demands import SUM


@dataclass(frozen=True, slots=True)
class Structs:
    children: Mapping[str, "Maker"]

    def make(self, slots: Slots) -> pa.Array:
        count = int(slots.lengths.sum())
        arrays = {name: child.make(slots.batch, count) for name, child in self.children.items()}
        struct = pa.struct([(name, array.type) for name, array in arrays.items()])
        return pa.Array.from_buffers(struct, count, [None], children=list(arrays.values()))


@dataclass(frozen=True, slots=True)
class Maker:
    """Makes one feature's column, a batch at a time.

    `layouts` has one for each level of lists. A flat feature has one too, whose lengths are all 1.
    """

    path: FeaturePath
    layouts: Sequence[ListLayout]
    is_flat: bool
    values: ValueMaker
    has_sums: bool

    @property
    def weight(self) -> int:
        """How many values an entry may have, at most."""
        lists = math.prod(max(layout.greatest((self.path, level)), 1) for level, layout in enumerate(self.layouts))
        children = self.values.children.values() if isinstance(self.values, Structs) else ()
        return lists * max(sum(child.weight for child in children), 1)

    def make(self, batch: int, entries: int) -> pa.Array:
        draws, levels = [], []
        for level, layout in enumerate(self.layouts):
            draws.append(layout.draw(batch, entries))
            levels.append(lengths := layout.lengths((self.path, level), draws[-1]))
            entries = int(lengths.sum())
        totals = lengths
        for outer in reversed(levels[:-1]):
            totals = np.diff(splits_of(totals)[splits_of(outer)])
        sums = self.layouts[-1].lengths((self.path, SUM), draws[-1]) if self.has_sums else None
        array = self.values.make(Slots(batch, lengths, totals, sums))
        present = draws[0].present
        if self.is_flat:
            return array if present is None else array.take(to_arrow(np.cumsum(present) - present, present))
        for inner in reversed(levels[1:]):
            array = _lists(inner, array)
        if present is None:
            return _lists(levels[0], array)
        lengths = np.zeros(len(present), np.int64)
        lengths[present] = levels[0]
        return _lists(lengths, array, to_arrow(~present))


def _lists(lengths: np.ndarray, values: pa.Array, nulls: pa.Array | None = None) -> pa.Array:
    return pa.ListArray.from_arrays(to_arrow(splits_of(lengths).astype(np.int32)), values, mask=nulls)
