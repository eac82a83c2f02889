"""The screens of a schema's features, and the pass over a batch that applies them."""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tfmeta._native.screen import Screen, Screener
from tfmeta.columns import ColumnType, Indices, Kind, column_type
from tfmeta.columns.layouts import taken
from tfmeta.io.batch import Batch
from tfmeta.lazy import lazy
from tfmeta.paths import FeaturePath
from tfmeta.validation.prefilter.batch import Prefiltered, Suspects
from tfmeta.validation.prefilter.scattered import scatterable, sift_scattered
from tfmeta.validation.prefilter.stored_types import StoredTypes, checked_features
from tfmeta.validation.rule import ClearedColumn, FeatureRule, Rule


class Plan(Protocol):
    """What the prefilter needs of a feature's plan. A child that is None is not checked."""

    @property
    def feature_index(self) -> int: ...
    @property
    def kind(self) -> Kind | None: ...
    @property
    def rules(self) -> Sequence[FeatureRule]: ...
    @property
    def children(self) -> Mapping[str, "Plan | None"]: ...


def _screens_of(plans: Mapping[str, Plan | None]) -> dict[str, tuple[int, Screen]]:
    """Each with its feature's index. A struct has a screen only if all its fields do."""
    screens = {}
    for name, plan in plans.items():
        screen = Screen()
        if plan is None:
            screens[name] = 0, screen
        elif plan.kind is not None and all(rule.narrow(screen) for rule in plan.rules):
            screen.fields = _screens_of(plan.children)
            if len(screen.fields) == len(plan.children):
                screens[name] = plan.feature_index, screen
    return screens


class PageScreens(NamedTuple):
    """`shared` has the feature index of each screened column that a rule of the data set reads too.

    `scatterable` are the columns of which the rules need only the rows that have them.
    """

    screener: Screener
    stored_types: StoredTypes
    shared: Mapping[str, int]
    scatterable: frozenset[str]


class Prefilter:
    """Clears the columns, or all but a few of their rows, that break none of their features' rules."""

    def __init__(self, plans: Mapping[str, Plan | None], others: Sequence[Rule], ids: Collection[str]) -> None:
        """`others` are the rules of the data set. A reader must decode the columns that they need, and the `ids`."""
        self._others, self._ids = others, ids
        self._screens = screens = _screens_of(plans)
        self._screener = Screener(screens)
        self.stored_types = StoredTypes(screens)

    @lazy
    def for_pages(self) -> PageScreens:
        """The screens of the columns that a Parquet reader may clear without decoding them."""
        read = {*self._ids, *(path[0] for rule in self._others for path in rule.columns if path)}
        if not read:
            return PageScreens(self._screener, self.stored_types, {}, scatterable(self._screens, read))
        whole = {*self._ids, *(name for rule in self._others for name in rule.needed_whole())}
        screens = {name: own for name, own in self._screens.items() if name not in whole}
        shared = {}
        for rule in self._others:
            for name in screens.keys() & {path[0] for path in rule.columns if path}:
                index, screen = screens.pop(name)
                if not screen.kind:  # It clears every row unseen.
                    continue
                rule.narrow_column(name, narrowed := copy.copy(screen))
                shared[name], screens[name] = index, (index, narrowed)
        return PageScreens(Screener(screens), StoredTypes(screens), shared, scatterable(self._screens, read))

    def cleared_columns(
        self, batch: Batch, feature_counts: NDArray[np.int64], suspects: Suspects
    ) -> dict[str, ClearedColumn]:
        """After `sift`: the columns that rules of the data set read, and that were not decoded."""
        if not isinstance(batch, Prefiltered):
            return {}
        stored, decoded = batch.file_schema, batch.data.schema
        return {
            name: ClearedColumn(
                column_type(stored.field(name).type), feature_counts[index, 2] > 0, suspects.get((name,))
            )
            for name, index in self.for_pages.shared.items()
            if decoded.get_field_index(name) < 0 <= stored.get_field_index(name)
        }

    def sift(
        self, batch: Batch, feature_counts: NDArray[np.int64]
    ) -> tuple[list[str], Suspects, Mapping[FeaturePath, ColumnType]]:
        """The columns to examine in full, the suspects of the others, and the types of their features that hold times.

        `feature_counts` are filled in for all but the first.
        """
        if batch.failures:
            unclear = self._sift_with_failures(batch, feature_counts)
        else:
            unclear = self._screener.sift(batch.data, feature_counts)
        times, misfits = self.stored_types.of(batch.data.schema)
        for name in misfits:
            unclear[name] = None
        in_full: list[str] = []
        suspects = sift_scattered(batch.scattered, self._screener, feature_counts) if batch.scattered else {}
        if isinstance(batch, Prefiltered):
            cleared = batch.feature_counts[:, 0]
            feature_counts[cleared, 0] = 1
            feature_counts[cleared, 1:] = batch.feature_counts[:, 1:]
            suspects.update(batch.suspects)
            times = {**batch.file_times, **times}
        for name, rows in unclear.items():
            if rows is None:
                in_full.append(name)
            else:
                values = taken(batch.data.column(name), rows)
                for path, _, _ in checked_features((name,), column_type(values.type), self._screens[name][1]):
                    suspects[path] = rows, values
        return in_full, suspects, {path: own for path, own in times.items() if path[0] not in in_full}

    def _sift_with_failures(self, batch: Batch, feature_counts: NDArray[np.int64]) -> dict[str, Indices | None]:
        malformed = [failure.rows for failure in batch.failures if not failure.feature]
        excused = np.unique(np.concatenate(malformed)).astype(np.int64) if malformed else None
        # A screen knows nothing of unreadable cells, which it would count as missing.
        unreadable = {failure.feature[0] for failure in batch.failures if failure.feature}
        unclear = self._screener.sift(batch.data, feature_counts, excused)
        return unclear | dict.fromkeys(name for name in batch.data.schema.names if name in unreadable)
