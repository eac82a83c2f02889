"""Sparse and weighted features: columns that must go together, row by row."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.columns import Column, Columns
from tfmeta.columns.alignment import aligned
from tfmeta.columns.samples import MAX_ITEMS, sample
from tfmeta.findings import Finding, Unchecked
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath, dotted
from tfmeta.statistics.custom import STORED_AS
from tfmeta.validation.rule import Rule, RuleBatch, RuleContext, Scanned
from tfmeta.validation.violations import Cause, Violation
from tfmeta.wording import listed

if TYPE_CHECKING:
    from tfmeta.statistics.stored import StoredDataset


def build(context: RuleContext) -> Iterator[Rule]:
    # Those inside structs come first, as the report lists them.
    for composite in sorted(context.schema.checked_composites, key=lambda composite: len(composite.path) == 1):
        path = composite.path
        if not any(path[:length] in context.collisions for length in range(1, len(path) + 1)):
            yield AlignedParts(path, composite.parts, "index" if composite.kind == "sparse" else "weight")


@dataclass(frozen=True)
class AlignedParts(Rule):
    """Wherever one of the `parts` is there, all are, and equally long.

    The first part holds the values. `role` says what the others hold: "index" or "weight".
    """

    joins_files = True
    parts: tuple[FeaturePath, ...]
    role: str

    @property
    def name(self) -> str:
        return "sparse_feature" if self.role == "index" else "weighted_feature"

    @property
    def columns(self) -> tuple[FeaturePath, ...]:
        return self.parts

    @lazy
    def _causes(self) -> tuple[Cause, Cause, Cause]:
        family = self.name.upper()
        names = listed([repr(dotted(path)) for path in self.parts])
        expected, hint = f"{names} together, and equally long", "write all of these columns in a row, or none"
        return (
            Cause(self.feature, f"{family}_MISSING_VALUE", "the value column", expected, hint, "lack"),
            Cause(self.feature, f"{family}_MISSING_{self.role.upper()}", f"the {self.role}", expected, hint, "lack"),
            Cause(self.feature, f"{family}_LENGTH_MISMATCH", "lists of unequal lengths", expected, hint),
        )

    def scan(self, batch: RuleBatch) -> Scanned:
        return None, list(self._violations(batch.columns))

    def _violations(self, columns: Columns) -> Iterator[Violation]:
        if (parts := aligned(columns, self.parts)) is None:
            return
        lengths = np.array(parts.lengths)
        lacks_value = ~parts.present[0]
        lacks_partner = ~np.array(parts.present)[1:].all(axis=0)
        is_uneven = (lengths != lengths[0]).any(axis=0)

        def row_of(row: int) -> object:
            return {dotted(path): _row_of(columns.find(path), row) for path in self.parts}

        for cause, marked in zip(self._causes, (lacks_value, lacks_partner, is_uneven), strict=True):
            if (judged := marked & parts.judged).any():
                yield Violation(cause, parts.rows_holding(judged), row_of)

    def judge_statistics(self, dataset: StoredDataset) -> Iterator[Finding]:
        stored = dataset.composites.get(self.feature)
        if stored is None:
            if any(path in dataset.features for path in self.parts):
                yield Unchecked(self.feature, self.name, "the statistics were computed without this schema")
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
