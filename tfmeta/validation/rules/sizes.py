"""How many values a feature has: value counts, fixed shapes and embedding lengths."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np

from tfmeta.columns import Column, Indices, Kind, Mask
from tfmeta.columns.buffers import sums_between
from tfmeta.columns.shapes import RESHAPE_HINT, shapes_clash
from tfmeta.findings import Finding
from tfmeta.lazy import lazy
from tfmeta.schema.domains import (
    FloatValues,
)
from tfmeta.schema.model import CompiledFeature
from tfmeta.validation.rule import FeatureRule, RuleContext, Totals
from tfmeta.validation.violations import (
    BAD_SHAPE,
    Cause,
    Tallies,
    Tally,
    Violation,
    violation,
)
from tfmeta.wording import between, counted

if TYPE_CHECKING:
    from tfmeta._native.screen import Screen
    from tfmeta.statistics.stored import StoredDataset, StoredFeature

TOO_FEW = "FEATURE_TYPE_LOW_NUMBER_VALUES"
TOO_MANY = "FEATURE_TYPE_HIGH_NUMBER_VALUES"


class _ListLengths(tuple[int, ...]):
    """The label of rows whose lists have these lengths, level by level."""


def lists_where(column: Column, level: int, marked: Mask) -> Mask:
    """The marked lists of a level, less the null ones."""
    present = column.levels[level].present if column.levels else column.valid
    return marked if present is None else marked & present


def build(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if feature.shape is not None:
        yield Shape(feature.path, feature.shape)
    if feature.value_counts:
        yield ValueCounts(feature.path, tuple((count.min, count.max) for count in feature.value_counts))


def build_embeddings(feature: CompiledFeature, context: RuleContext) -> Iterator[FeatureRule]:
    if isinstance(feature.domain, FloatValues) and feature.domain.embedding_dim > 0:
        yield EmbeddingLength(feature.path, feature.domain.embedding_dim)


@dataclass(frozen=True)
class ValueCounts(FeatureRule):
    """The column has a level of lists for each of `bounds`, with lengths inside them. A flat column has one."""

    name = "value_count"
    reads_values = False
    bounds: tuple[tuple[int, int | None], ...]

    def violations(self, column: Column) -> Iterator[Violation]:
        depth = len(column.levels) or 1
        if not self._fits_depth(depth, column.kind):
            yield from violation(self._wrong_depth(depth), column, column.present_mask(), 0)
            return
        for level, (least, most) in enumerate(self.bounds[:depth]):
            lengths = column.lengths(level)
            if least and (short := lists_where(column, level, lengths < least)).any():
                yield from violation(self._too_few(level), column, short, level)
            if most is not None and (long := lengths > most).any():
                yield from violation(self._too_many(level), column, long, level)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        for depth in (len(stored.levels), *stored.other_depths):
            if not self._fits_depth(depth, stored.kind):
                yield self._wrong_depth(depth).in_statistics()
                return
        for level, (seen, (least, most)) in enumerate(zip(stored.levels, self.bounds, strict=False)):
            if seen.present and seen.shortest < least:
                yield self._too_few(level).in_statistics(f"the shortest has {seen.shortest:,}")
            if most is not None and seen.longest > most:
                yield self._too_many(level).in_statistics(f"the longest has {seen.longest:,}")

    def narrow(self, screen: Screen) -> bool:
        screen.limit_lengths(*self.bounds[0])
        return len(self.bounds) == 1

    def _fits_depth(self, depth: int, kind: Kind) -> bool:
        # Lists that are all empty do not show how deep they would go.
        return depth == len(self.bounds) or (kind is Kind.NULL and depth < len(self.bounds))

    def _wrong_depth(self, depth: int) -> Cause:
        found = "a value or a plain list" if depth == 1 else f"lists nested {depth} deep"
        expected = f"{counted(len(self.bounds), 'level')} of lists"
        hint = "give the feature value_counts with one entry for each level, or reshape the column"
        return Cause(self.feature, "VALUE_NESTEDNESS_MISMATCH", found, expected, hint)

    def _too_few(self, level: int) -> Cause:
        return self._cause(TOO_FEW, level, f"fewer than {counted(self.bounds[level][0], 'value')}")

    def _too_many(self, level: int) -> Cause:
        return self._cause(TOO_MANY, level, f"more than {counted(self.bounds[level][1] or 0, 'value')}")

    def _cause(self, anomaly_type: str, level: int, found: str) -> Cause:
        least, most = self.bounds[level]
        where = f" in a list of level {level + 1}" if len(self.bounds) > 1 else ""
        expected = f"a number of values {between(least or None, most)}{where}"
        return Cause(self.feature, anomaly_type, found + where, expected, "correct the rows, or widen value_count")


@dataclass(frozen=True)
class Shape(FeatureRule):
    """Every row holds a full grid with as many values as `dimensions`, and all rows nest theirs alike."""

    name = "shape"
    reads_values = False
    blames_nulls = True

    dimensions: tuple[int, ...]

    @lazy
    def size(self) -> int:
        return math.prod(self.dimensions)

    @lazy
    def null_cause(self) -> Cause:
        hint = "fill in the missing values, or replace the shape with a value_count"
        return self._cause("the value that a fixed shape needs")._replace(verb="lack", hint=hint, is_null=True)

    def violations(self, column: Column) -> Iterator[Violation]:
        yield from violation(self.null_cause, column, column.missing, 0)
        if not column.levels:
            if self.size != 1:
                yield from violation(self._cause("values of another shape"), column, column.present_mask(), 0)
            return
        if column.type.shape is not None and shapes_clash(column.type.shape, self.dimensions):
            yield from violation(self._other_tensors(column.type.shape), column, column.present_mask(), 0)
            return
        fitting, layouts = self._grids(column)
        yield from violation(self._cause("values of another shape"), column, lists_where(column, 0, ~fitting), 0)
        if len(column.levels) > 1:
            yield from self._by_layout(column, fitting, layouts)

    def judge(self, state: Tallies, totals: Totals) -> list[Tally]:
        """Blame the rows of every layout but one: that of the dimensions, or else the most common."""
        if not state:
            return []
        layouts = {label: tally for label, tally in state.items() if isinstance(label, _ListLengths)}
        usual = max(layouts, key=lambda layout: (layout == self.dimensions, layouts[layout].rows, layout))
        return [tally for layout, tally in layouts.items() if layout != usual]

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        levels = stored.levels
        if dataset.share_present(stored) < 1:
            yield self.null_cause.in_statistics()
        uneven = any(level.shortest != level.longest for level in levels) or any(level.missing for level in levels[1:])
        if uneven or stored.null_values or math.prod(level.longest for level in levels) != self.size:
            lengths = " by ".join(between(level.shortest, level.longest) for level in levels)
            yield self._cause("values of another shape").in_statistics(f"lengths are {lengths}")
        for shape in stored.tensor_shapes:
            if shapes_clash(shape, self.dimensions):
                yield self._other_tensors(shape).in_statistics()

    def narrow(self, screen: Screen) -> bool:
        screen.allows_nulls = False
        screen.limit_lengths(self.size, self.size)
        screen.shapes += (self.dimensions,)
        return True

    def _grids(self, column: Column) -> tuple[Mask, list[Indices]]:
        """Which entries are full grids of the right size, and the length of each level in those."""
        splits = column.levels[0].splits
        layout = [np.diff(splits)]
        fitting = column.present_mask()
        for level in column.levels[1:]:
            # Each inner list must be as long as the first one of its entry. A null one has no length.
            lengths = level.lengths
            first = np.append(lengths, 0)[splits[:-1]]
            unlike = lengths != np.repeat(first, np.diff(splits))
            fitting = fitting & (sums_between(unlike, splits) == 0)
            layout.append(first)
            splits = level.splits[splits]
        if column.valid is not None:
            fitting = fitting & (sums_between(~column.valid, splits) == 0)
        return fitting & (np.diff(splits) == self.size), layout

    def _by_layout(self, column: Column, remaining: Mask, lengths: list[Indices]) -> Iterator[Violation]:
        """Tally the rows by layout: grids of 2 by 3 and of 3 by 2 each fit the shape, but not together."""
        while remaining.any():
            layout = tuple(int(level[remaining.argmax()]) for level in lengths)
            alike = reduce(np.logical_and, (level == size for level, size in zip(lengths, layout, strict=True)))
            cause = self._cause(f"lists nested as {list(layout)}")
            yield from violation(cause, column, remaining & alike, 0, _ListLengths(layout))
            remaining = remaining & ~alike

    def _other_tensors(self, shape: tuple[int, ...]) -> Cause:
        return self._cause(f"tensors of shape {list(shape)}")._replace(hint=RESHAPE_HINT)

    def _cause(self, found: str) -> Cause:
        expected = f"shape {list(self.dimensions)}: {counted(self.size, 'value')} in every row, none of them null"
        return Cause(self.feature, BAD_SHAPE, found, expected, "pad or cut the rows, or use value_count instead")


@dataclass(frozen=True)
class EmbeddingLength(FeatureRule):
    """Every innermost list holds a whole number of embeddings."""

    name = "embedding_dim"

    dimension: int

    @lazy
    def cause(self) -> Cause:
        found = f"a number of values that is no multiple of {self.dimension:,}"
        expected = f"whole embeddings of {counted(self.dimension, 'value')}"
        return Cause(self.feature, "EMBEDDING_SHAPE_INVALID", found, expected, "correct the rows, or embedding_dim")

    def violations(self, column: Column) -> Iterable[Violation]:
        level = max(len(column.levels) - 1, 0)
        return violation(self.cause, column, column.lengths(level) % self.dimension != 0, level)

    def judge_stored(self, stored: StoredFeature, dataset: StoredDataset) -> Iterator[Finding]:
        lists = stored.levels[-1]
        if uneven := [length for length in (lists.shortest, lists.longest) if length % self.dimension]:
            yield self.cause.in_statistics(f"one has {uneven[0]:,}")
        elif lists.shortest != lists.longest and self.dimension > 1:
            yield self.cause.unsettled(self.name, "hold only the shortest and longest length")
