"""Sparse and weighted features: columns that must go together, row by row."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.columns import Column, Columns
from tfmeta.columns.alignment import aligned
from tfmeta.columns.samples import MAX_ITEMS, sample
from tfmeta.findings import Finding, Unchecked
from tfmeta.paths import FeaturePath, dotted
from tfmeta.statistics.custom import STORED_AS
from tfmeta.validation.constraint import Cause, Violation
from tfmeta.wording import listed

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset
    from tfmeta.validation.evidence import Tally


@dataclass(frozen=True)
class Composite:
    """Wherever one of the columns is there, all are, and equally long. `role` is "index" or "weight"."""

    feature: FeaturePath
    value: FeaturePath
    partners: tuple[FeaturePath, ...]
    role: str

    @property
    def paths(self) -> tuple[FeaturePath, ...]:
        return self.value, *self.partners

    @cached_property
    def _causes(self) -> tuple[Cause, Cause, Cause]:
        family = "SPARSE_FEATURE" if self.role == "index" else "WEIGHTED_FEATURE"
        names = listed([repr(dotted(path)) for path in self.paths])
        expected, hint = f"{names} together, and equally long", "write all of these columns in a row, or none"
        return (
            Cause(self.feature, f"{family}_MISSING_VALUE", "the value column", expected, hint, "lack"),
            Cause(self.feature, f"{family}_MISSING_{self.role.upper()}", f"the {self.role}", expected, hint, "lack"),
            Cause(self.feature, f"{family}_LENGTH_MISMATCH", "lists of unequal lengths", expected, hint),
        )

    def violations(self, columns: Columns) -> Iterator[Violation]:
        if (parts := aligned(columns, self.paths)) is None:
            return
        lengths = np.array(parts.lengths)
        faults = ~parts.present[0], ~np.array(parts.present)[1:].all(axis=0), (lengths != lengths[0]).any(axis=0)

        def row_of(row: int) -> object:
            return {dotted(path): _row_of(columns.find(path), row) for path in self.paths}

        for cause, marked in zip(self._causes, faults, strict=True):
            if (judged := marked & parts.judged).any():
                yield Violation(cause, parts.rows_holding(judged), row_of)

    def judge(self, tallies: Mapping[Hashable, Tally], rereadable: bool) -> Iterable[Finding]:
        return ()

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        stored = dataset.composites.get(self.feature)
        if stored is None:
            if any(path in dataset.features for path in self.paths):
                kind = "sparse_feature" if self.role == "index" else "weighted_feature"
                yield Unchecked(self.feature, kind, "the statistics were computed without this schema")
            return

        def nonzero(name: str) -> bool:
            statistic = stored.custom.get(name, 0.0)
            return bool(statistic) if isinstance(statistic, float) else any(stored.ranked(name).values())

        missing_partner, *differences = STORED_AS[self.role]
        broken = nonzero("missing_value"), nonzero(missing_partner), any(map(nonzero, differences))
        yield from (cause.in_statistics() for cause, is_so in zip(self._causes, broken, strict=True) if is_so)


def _row_of(column: Column | None, row: int) -> object:
    """The column's entry in a row or, under a list of structs, its first few."""
    if column is None:
        return None
    start, stop = column.row_splits(0)[row : row + 2].tolist()
    entries = [sample(column, entry, 0) for entry in range(start, min(stop, start + MAX_ITEMS))]
    return entries[0] if len(entries) == 1 else entries
