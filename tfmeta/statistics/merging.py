"""Finished statistics merged into those of all their rows. They come one at a time, which bounds the memory."""

import math
import os
import warnings
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from tfmeta.columns import Kind
from tfmeta.columns.times import UNIT_NAMES
from tfmeta.errors import Notice, UsageError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import CustomStatistic, DatasetFeatureStatistics, DatasetFeatureStatisticsList, FeatureNameStatistics
from tfmeta.statistics import custom
from tfmeta.statistics.concealing import conceal_feature
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.reconciling import lie_apart
from tfmeta.statistics.slices import numbers_in_order
from tfmeta.statistics.state.decoding import measures_of
from tfmeta.statistics.stored import CountsOnDemand, StoredDataset, StoredFeature, read_dataset
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import FeatureSummary, Measured, Summary
from tfmeta.statistics.writing import Declared, write_dataset
from tfmeta.wording import listed

_FLAGS = (custom.JSON_TEXT, custom.MIXED_LAYOUTS, custom.SENSITIVE)  # Each holds of the whole if it holds of a part.
_AGREEMENT_MERGES: dict[str, Callable[[list[float]], float]] = {"missing_value": sum}
for _missing, _least, _most in custom.STORED_AS.values():
    _AGREEMENT_MERGES |= {_missing: sum, _least: min, _most: max}


@dataclass(slots=True)
class MergedFeature:
    """One feature of the parts so far. `shared` are the measures that every part has of its values of each kind."""

    summary: FeatureSummary = field(default_factory=FeatureSummary)
    shared: dict[Kind, set[type]] = field(default_factory=dict)
    kinds: set[Kind] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)

    def add(self, stored: StoredFeature) -> None:
        part = measures_of(stored)
        for kind in {layout.kind for layout, lists in part.lists.items() if lists.values}:
            measures = {key.measure for key in part.values if key.kind is kind}
            if measures:
                self.shared[kind] = self.shared.get(kind, measures) & measures
        if stored.present and (kind := stored.kind) is not Kind.NULL:
            self.kinds.add(kind)
        self.flags.update(flag for flag in _FLAGS if flag in stored.custom)
        self.summary.merge(part)

    def finished(self, path: FeaturePath) -> tuple[FeatureSummary, Kind | None]:
        """The measures that cover all the values, and the kind to describe, if the parts settle that."""
        if custom.SENSITIVE in self.flags:  # Some part has no values, so those of the others describe nothing.
            return replace(self.summary, values={}), next(iter(self.kinds)) if len(self.kinds) == 1 else None
        values = self.summary.values
        values = {key: each for key, each in values.items() if key.measure in self.shared.get(key.kind, [key.measure])}
        integers, floats = Measured(Kind.INT, Numbers, None), Measured(Kind.FLOAT, Numbers, None)
        kinds = self.kinds
        # In text files, a column of floats is read as integers on a day when all its values are whole.
        if kinds == {Kind.INT, Kind.FLOAT} and values.keys() == {integers, floats}:
            values, kinds = {floats: values[floats].merge(values[integers].as_floats())}, {Kind.FLOAT}
        for kind, measures in self.shared.items():
            numbers = [each for key, each in values.items() if key[:2] == (kind, Numbers)]
            if not measures or (Strings not in measures and any(math.isnan(each.moments.mean) for each in numbers)):
                raise UsageError(
                    f"the statistics of {dotted(path)!r} cannot be merged, since only some count its single values; "
                    "compute all of them with the same schema"
                )
        if len(kinds) > 1:
            names = listed(sorted(kind.name for kind in kinds))
            _notice(f"{dotted(path)!r} is {names} in different statistics; only the commonest type is described")
        self._notice_unknown_units(path)
        return replace(self.summary, values=values), next(iter(kinds)) if len(kinds) == 1 else None

    def _notice_unknown_units(self, path: FeaturePath) -> None:
        values = self.summary.values
        if (plain := values.get(Measured(Kind.INT, Numbers, None))) is None:
            return
        for key, times in values.items():
            if key.unit is not None and key.measure is Numbers and lie_apart(plain.range, times.range):
                _notice(
                    f"{dotted(path)!r} counts in {UNIT_NAMES[key.unit]} in some statistics, and others do not say "
                    "their unit; if that is another, compute those again from columns of times"
                )


class MergedDataset:
    """One data set, or one slice, of the parts so far. With `features`, only those and the structs above them."""

    def __init__(self, features: Collection[FeaturePath] | None = None) -> None:
        self.parts = 0
        self._wanted = None if features is None else {path[: end + 1] for path in features for end in range(len(path))}
        self._summary = Summary()
        self._features: dict[FeaturePath, MergedFeature] = {}
        self._declared = Declared()
        self._agreements: dict[FeaturePath, list[CustomStatistic]] | None = None

    def add(self, dataset: StoredDataset) -> None:
        if dataset.weighted:
            _notice("example weights are left out of merged statistics, in which each row counts once")
        self.parts += 1
        self._summary.rows += dataset.proto.num_examples
        self._summary.malformed_rows += dataset.malformed_rows
        for path, stored in dataset.features.items():
            if self._wanted is None or path in self._wanted:
                if path not in self._features:
                    self._features[path] = MergedFeature()
                self._features[path].add(stored)
                if stored.proto.HasField("validation_derived_source"):
                    self._declared.derived[path] = _copy(stored.proto).validation_derived_source
        if dataset.proto.num_examples:
            self._add_agreements(dataset)

    def _add_agreements(self, dataset: StoredDataset) -> None:
        """Those of sparse and weighted features. One that a part lacks is not known of the whole."""
        found = {
            path: [each for each in _copy(stored.proto).custom_stats if each.name in _AGREEMENT_MERGES]
            for path, stored in dataset.composites.items()
        }
        if self._agreements is not None:
            for path, mine in self._agreements.items():
                found[path] = list(_merged_agreement(mine, found.get(path, [])))
            found = {path: found[path] for path in self._agreements}
        self._agreements = {path: figures for path, figures in found.items() if figures}

    def facts(self) -> StoredDataset:
        """The data set as a window, with the counts of all values wherever they are exact."""
        dataset = DatasetFeatureStatistics()
        return replace(read_dataset(dataset, self.write(dataset)), parts=self.parts)

    def write(
        self, dataset: DatasetFeatureStatistics, whole: "MergedDataset | None" = None, *, state: bool = True
    ) -> dict[FeaturePath, CountsOnDemand]:
        """Fill `dataset`, once. A slice takes the units of `whole`, which is written first."""
        for path, feature in self._features.items():
            self._summary.features[path], kind = feature.finished(path)
            if kind is not None:
                self._declared.kinds[path] = kind
        all_counts = write_dataset(
            self._summary, self._declared, dataset, whole._summary if whole else None, state=state
        )
        entries = {tuple(entry.path.step): entry for entry in dataset.features}
        for path, entry in entries.items():
            for flag in sorted(self._features[path].flags - {each.name for each in entry.custom_stats}):
                entry.custom_stats.add(name=flag, num=1)
            if custom.SENSITIVE in self._features[path].flags:
                conceal_feature(entry)
                all_counts.pop(path, None)
        for path, figures in (self._agreements or {}).items():
            (entries.get(path) or dataset.features.add(path={"step": path})).custom_stats.extend(figures)
        return all_counts


class MergedStatistics:
    """Whole files of statistics. Their slices merge by name, and a file's only data set is that of all its rows."""

    def __init__(self) -> None:
        self._datasets: dict[str, MergedDataset] = {}
        self._whole_names: set[str] = set()
        self._unsliced_rows = 0

    def add(self, statistics: DatasetFeatureStatisticsList) -> None:
        for dataset in statistics.datasets:
            name = dataset.name
            if len(statistics.datasets) == 1:
                self._whole_names.add(name)
                self._unsliced_rows += dataset.num_examples * (name != custom.ALL_EXAMPLES)
                name = custom.ALL_EXAMPLES
            self._datasets.setdefault(name, MergedDataset()).add(read_dataset(dataset))

    def finish(self, *, state: bool = True) -> DatasetFeatureStatisticsList:
        statistics, slices = DatasetFeatureStatisticsList(), dict(self._datasets)
        if (whole := slices.pop(custom.ALL_EXAMPLES, None)) is not None:
            own_name = next(iter(self._whole_names)) if len(self._whole_names) == 1 else ""
            whole.write(statistics.datasets.add(name=custom.ALL_EXAMPLES if slices else own_name), state=state)
        if slices and self._unsliced_rows:
            _notice(f"some statistics have no slices, so their rows are only in {custom.ALL_EXAMPLES!r}")
        start = os.path.commonprefix(list(slices)).rfind("_") + 1  # noqa: RUF071 (these are no paths)
        for name in sorted(slices, key=lambda name: numbers_in_order(name[start:].encode())):
            slices[name].write(statistics.datasets.add(name=name), whole, state=state)
        return statistics


def _merged_agreement(mine: list[CustomStatistic], theirs: list[CustomStatistic]) -> Iterator[CustomStatistic]:
    def outline(figures: list[CustomStatistic]) -> dict[str, set[str]]:
        return {each.name: {bucket.label for bucket in each.rank_histogram.buckets} for each in figures}

    if outline(mine) != outline(theirs):
        return
    others = {each.name: each for each in theirs}
    for figure in mine:
        merge, other = _AGREEMENT_MERGES[figure.name], others[figure.name]
        if figure.HasField("num"):
            figure.num = merge([figure.num, other.num])
        counts = {bucket.label: bucket.sample_count for bucket in other.rank_histogram.buckets}
        for bucket in figure.rank_histogram.buckets:
            bucket.sample_count = merge([bucket.sample_count, counts[bucket.label]])
        yield figure


def _copy(entry: FeatureNameStatistics) -> FeatureNameStatistics:
    """A piece of a message would keep its whole file in memory."""
    return FeatureNameStatistics.FromString(entry.SerializeToString())


def _notice(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=3)
