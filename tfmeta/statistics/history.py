"""The few figures of stored statistics that are followed from run to run."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tfmeta.columns import LogicalType
from tfmeta.errors import UsageError
from tfmeta.paths import dotted
from tfmeta.statistics import custom
from tfmeta.statistics.loading import opened_statistics
from tfmeta.statistics.logical import logical_type_of
from tfmeta.statistics.recognition import each_statistics
from tfmeta.statistics.stored import StoredDataset, StoredFeature, judged
from tfmeta.storage import PathLike, locate
from tfmeta.wording import suggestion


class Figures(NamedTuple):
    """One feature in one run. A figure is None where it does not apply, or is not finite."""

    missing: float | None = None
    mean: float | None = None
    median: float | None = None
    min: float | None = None
    max: float | None = None
    distinct: int | None = None


@dataclass(frozen=True, slots=True)
class PastRun:
    """One file of statistics.

    For its features of times, `units` say what the numbers count, and `logical_types` what they stand for.
    """

    file: str
    rows: int
    features: Mapping[str, Figures]
    units: Mapping[str, str] = field(default_factory=dict)
    logical_types: Mapping[str, LogicalType | None] = field(default_factory=dict)

    def figures_of(self, name: str) -> Figures:
        """A run without the column lacks it in every row."""
        return self.features.get(name) or Figures(missing=1.0 if self.rows else None)


@dataclass(frozen=True, slots=True)
class History:
    runs: Sequence[PastRun]
    names: Sequence[str]  # The features to show.

    def series(self, name: str) -> dict[str, list[float | None]]:
        """Each figure that some run has of the feature, with its value in every run."""
        by_figure = zip(Figures._fields, zip(*(run.figures_of(name) for run in self.runs), strict=True), strict=True)
        return {figure: list(values) for figure, values in by_figure if any(value is not None for value in values)}


def read_history(paths: Sequence[PathLike], names: Sequence[str] = ()) -> History:
    """The runs in the order given, with the features that `names` choose or else all.

    A feature that is sensitive in one run shows only its counts in all, as it does when statistics are merged.
    """
    runs = []
    sensitive: set[str] = set()
    known: dict[str, None] = {}
    for file in each_statistics(paths):
        with opened_statistics(file) as statistics:
            dataset = judged(statistics)
            stored = {dotted(path): feature for path, feature in dataset.features.items()}
            chosen = {name: feature for name, feature in stored.items() if not names or name in names}
            figures = {name: _figures(feature, dataset) for name, feature in chosen.items()}
            units = {name: feature.unit for name, feature in chosen.items() if feature.unit}
            logical_types = {name: logical_type_of(chosen[name]) for name in units}
        runs.append(PastRun(locate(file).name, dataset.proto.num_examples, figures, units, logical_types))
        known |= dict.fromkeys(stored)
        sensitive |= {name for name, feature in chosen.items() if custom.SENSITIVE in feature.custom}
    for name in names:
        if name not in known:
            raise UsageError(f"none of the statistics has a feature {name!r}{suggestion(name, known)}")
    return History([_concealed(run, sensitive) for run in runs], list(dict.fromkeys(names or known)))


def _concealed(run: PastRun, names: set[str]) -> PastRun:
    counts = {name: Figures(own.missing, distinct=own.distinct) for name, own in run.features.items() if name in names}
    return replace(run, features={**run.features, **counts})


def _figures(feature: StoredFeature, dataset: StoredDataset) -> Figures:
    missing = round(1 - dataset.share_present(feature), 15) if dataset.expected_count(feature.path) else None
    low, high = feature.range or (None, None)
    mean = median = None
    if feature.range is not None and feature.proto.HasField("num_stats"):
        numbers = feature.proto.num_stats.weighted_numeric_stats if feature.weighted else feature.proto.num_stats
        mean, median = numbers.mean, numbers.median
    mean, median, low, high = (None if n is None or not math.isfinite(n) else n for n in (mean, median, low, high))
    return Figures(missing, mean, median, low, high, None if custom.UNTYPED in feature.custom else feature.unique)
