"""The screens of a schema's features, and the pass over a batch that applies them."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native.screen import Screen, Screener
from tfmeta.columns import ColumnType, Indices, Kind
from tfmeta.columns.layouts import taken
from tfmeta.io.batch import Batch
from tfmeta.lazy import lazy
from tfmeta.validation.prefilter.batch import Prefiltered
from tfmeta.validation.prefilter.stored_types import StoredTypes
from tfmeta.validation.rule import FeatureRule

# By column name: the few rows that may break a rule, ascending, and their values.
Suspects = dict[str, tuple[Indices, pa.Array]]


class Prefilter:
    """Clears the columns, or all but a few of their rows, that break none of their features' rules."""

    def __init__(
        self,
        features: Mapping[str, tuple[int, Kind | None, Sequence[FeatureRule]] | None],
        needed_whole: Collection[str],
    ) -> None:
        """Each feature is its index, type and rules, or None if it is not checked.

        `needed_whole` names the columns that other rules read, which a reader must therefore decode.
        """
        self._needed_whole = needed_whole
        screens = {}
        for name, feature in features.items():
            screen = Screen()
            if feature is None:
                screens[name] = 0, screen
                continue
            feature_index, kind, rules = feature
            if kind is not None and all(rule.narrow(screen) for rule in rules):
                screens[name] = feature_index, screen
        self._screener = Screener(screens)
        self.stored_types = StoredTypes(screens)

    @lazy
    def for_pages(self) -> Screener:
        """The screens of the columns that a Parquet reader may clear without decoding them."""
        return self._screener.without(self._needed_whole)

    def sift(
        self, batch: Batch, feature_counts: NDArray[np.int64]
    ) -> tuple[list[str], Suspects, Mapping[str, ColumnType]]:
        """The columns to examine in full, the suspects of the others, and the types of those that hold times.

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
        suspects: Suspects = {}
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
                suspects[name] = rows, taken(batch.data.column(name), rows)
        return in_full, suspects, {name: own for name, own in times.items() if name not in in_full}

    def _sift_with_failures(self, batch: Batch, feature_counts: NDArray[np.int64]) -> dict[str, Indices | None]:
        malformed = [failure.rows for failure in batch.failures if not failure.feature]
        excused = np.unique(np.concatenate(malformed)).astype(np.int64) if malformed else None
        # A screen knows nothing of unreadable cells, which it would count as missing.
        unreadable = {failure.feature[0] for failure in batch.failures if failure.feature}
        unclear = self._screener.sift(batch.data, feature_counts, excused)
        return unclear | dict.fromkeys(name for name in batch.data.schema.names if name in unreadable)
