"""Plain facts about each feature, read from statistics that TFDV or tfmeta stored."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError

from tfmeta.columns import Kind
from tfmeta.columns.times import UNIT_NAMES
from tfmeta.errors import ReadError
from tfmeta.paths import FeaturePath, dotted
from tfmeta.proto import (
    CommonStatistics,
    DatasetFeatureStatistics,
    DatasetFeatureStatisticsList,
    FeatureNameStatistics,
    Histogram,
    NaturalLanguageStatistics,
    RankHistogram,
)
from tfmeta.statistics import custom
from tfmeta.wording import listed

EXACT_DOUBLES = 2**53  # Every integer of a smaller size is a double, and no other integer rounds to it.

CountsOnDemand = Callable[[], Mapping[str, float]]

_KINDS = {
    FeatureNameStatistics.INT: Kind.INT,
    FeatureNameStatistics.FLOAT: Kind.FLOAT,
    FeatureNameStatistics.STRING: Kind.BYTES,
    FeatureNameStatistics.BYTES: Kind.BYTES,
    FeatureNameStatistics.STRUCT: Kind.STRUCT,
}


@dataclass(frozen=True, slots=True)
class StoredLevel:
    """One level of lists: how many are there and how many null, and the least and most items that one holds."""

    present: float
    missing: float
    shortest: int
    longest: int


@dataclass(frozen=True)
class StoredFeature:
    """What is known of one feature. With `weighted`, every count is a sum of example weights.

    `all_counts` is given where the statistics were just computed, and counted every value exactly.
    """

    path: FeaturePath
    proto: FeatureNameStatistics
    weighted: bool = False
    all_counts: CountsOnDemand | None = None

    @cached_property
    def custom(self) -> Mapping[str, Any]:
        """Custom statistics by name: a float, a str, a Histogram, a RankHistogram or an Any."""
        return {
            statistic.name: getattr(statistic, statistic.WhichOneof("val") or "num")
            for statistic in self.proto.custom_stats
        }

    def ranked(self, name: str) -> dict[str, float]:
        """A custom rank histogram as counts by label. Empty where there is none."""
        return {bucket.label: bucket.sample_count for bucket in getattr(self.custom.get(name), "buckets", ())}

    @cached_property
    def language(self) -> NaturalLanguageStatistics | None:
        """None unless the statistics were computed under a natural-language domain."""
        if (packed := self.custom.get(custom.LANGUAGE)) is None:
            return None
        try:
            return NaturalLanguageStatistics.FromString(packed.value)
        except (AttributeError, DecodeError):
            raise self._damaged(custom.LANGUAGE) from None

    def _damaged(self, names: str) -> ReadError:
        return ReadError(f"the statistics of {dotted(self.path)!r} are damaged in {names}; compute them again")

    @property
    def is_column(self) -> bool:
        """False for the entry of a sparse or weighted feature, which has custom statistics only."""
        return self.proto.WhichOneof("stats") is not None or not self.custom

    @property
    def is_concealed(self) -> bool:
        """Whether all that tells of its values was left out, because the feature is sensitive."""
        return custom.SENSITIVE in self.custom

    @property
    def kind(self) -> Kind:
        """Kind.NULL fits any feature."""
        return Kind.NULL if custom.UNTYPED in self.custom else _KINDS.get(self.proto.type, Kind.UNSUPPORTED)

    @property
    def common(self) -> CommonStatistics:
        common: CommonStatistics = getattr(self.proto, self.proto.WhichOneof("stats") or "num_stats").common_stats
        return common

    @cached_property
    def levels(self) -> tuple[StoredLevel, ...]:
        """Outermost first, and at least one: a flat value is a list of one."""
        common = self.common
        plain: Sequence[Any] = common.presence_and_valency_stats or [common]
        counts = plain
        if self.weighted:
            nested = common.weighted_presence_and_valency_stats
            counts = nested if len(nested) == len(plain) else [common.weighted_common_stats, *plain[1:]]
        return tuple(
            StoredLevel(count.num_non_missing, count.num_missing, level.min_num_values, level.max_num_values)
            for count, level in zip(counts, plain, strict=True)
        )

    @property
    def present(self) -> float:
        """The rows that have the feature or, for a struct's child, the structs that do."""
        return (self.common.weighted_common_stats if self.weighted else self.common).num_non_missing

    @property
    def missing(self) -> float:
        return (self.common.weighted_common_stats if self.weighted else self.common).num_missing

    @cached_property
    def value_count(self) -> float:
        """How many innermost values there are. Old files have only the average, and some only their histograms."""
        common = self.common.weighted_common_stats if self.weighted else self.common
        if stated := common.tot_num_values or common.avg_num_values * common.num_non_missing:
            return stated
        numbers = self.histogram(Histogram.STANDARD) or self.histogram(Histogram.QUANTILES) or Histogram()
        return sum(self.listed_counts.values()) or numbers.num_nan + sum(each.sample_count for each in numbers.buckets)

    @property
    def null_values(self) -> int:
        """Nulls inside lists. Only tfmeta counts them."""
        return int(self.custom.get(custom.NULL_VALUES, 0))

    @property
    def unreadable_rows(self) -> int:
        return int(self.custom.get(custom.UNREADABLE_ROWS, 0))

    @property
    def other_types(self) -> dict[str, float]:
        """Rows by the name of each Kind, other than `kind`, that the column has in part of the data."""
        return self.ranked(custom.OTHER_TYPES)

    @property
    def other_depths(self) -> dict[int, float]:
        """Rows by each list depth, other than that of `levels`, that the column has in part of the data."""
        return {int(depth): rows for depth, rows in self.ranked(custom.OTHER_DEPTHS).items()}

    @property
    def unit(self) -> str | None:
        """What the numbers of a time count. None for other numbers, and where the statistics do not say."""
        unit = self.custom.get(custom.UNIT)
        if unit is not None and not (isinstance(unit, str) and unit in UNIT_NAMES):
            raise self._damaged(custom.UNIT)
        return unit

    @property
    def other_units(self) -> dict[str, float]:
        """Rows by each coarser unit that the column has in part of the data."""
        return self.ranked(custom.OTHER_UNITS)

    @property
    def tensor_shapes(self) -> list[tuple[int, ...]]:
        """The shapes that the column has, wherever it is a fixed-shape tensor."""
        try:
            return [tuple(map(int, filter(None, shape.split(",")))) for shape in self.ranked(custom.TENSOR_SHAPES)]
        except ValueError:
            raise self._damaged(custom.TENSOR_SHAPES) from None

    @property
    def nan_count(self) -> int:
        if self.kind is Kind.FLOAT and self.is_categorical:
            return int(self.counts.get("nan", 0))
        return max((histogram.num_nan for histogram in self.proto.num_stats.histograms), default=0)

    @cached_property
    def range(self) -> tuple[float, float] | None:
        """The least and greatest number, as ints for INT. None where there is no number, or they are not stored."""
        if custom.MINIMUM in self.custom:
            parse = int if self.kind is Kind.INT else float
            try:
                return parse(self.custom[custom.MINIMUM]), parse(self.custom[custom.MAXIMUM])
            except (KeyError, TypeError, ValueError):
                raise self._damaged(f"{custom.MINIMUM} and {custom.MAXIMUM}") from None
        numbers = self.proto.num_stats
        ends = numbers.min, numbers.max
        if self.is_concealed or not self.proto.HasField("num_stats") or any(map(math.isnan, ends)):
            return None
        if ends == (0, 0) and not numbers.num_zeros and (self.nan_count or not self.common.max_num_values):
            return None  # Without numbers, the fields hold 0.
        if self.kind is Kind.INT and all(map(math.isfinite, ends)):
            return int(numbers.min), int(numbers.max)
        return ends

    @property
    def range_is_exact(self) -> bool:
        """False where integer extremes are known only as the doubles nearest to them."""
        if self.kind is not Kind.INT or self.range is None or custom.MINIMUM in self.custom:
            return True
        return max(map(abs, self.range)) < EXACT_DOUBLES

    def histogram(self, histogram_type: int) -> Histogram | None:
        """The histogram of the numbers that has a Histogram.HistogramType."""
        numbers = self.proto.num_stats
        histograms = numbers.weighted_numeric_stats.histograms if self.weighted else numbers.histograms
        return next((histogram for histogram in histograms if histogram.type == histogram_type), None)

    @property
    def is_categorical(self) -> bool:
        """Whether values were counted one by one: strings, and numbers that the schema called categorical."""
        return self.proto.HasField("string_stats")

    @cached_property
    def counts(self) -> Mapping[str, float]:
        """How often each known value occurs, most frequent first. Numbers are listed by their decimal text.

        Values that are not UTF-8 are summed under the label custom.NOT_UTF8.
        """
        return self.listed_counts if self.all_counts is None else self.all_counts()

    @property
    def counts_are_complete(self) -> bool:
        """Whether `counts` lists every value, with its true count."""
        return self.all_counts is not None or self.list_is_complete

    @cached_property
    def listed_counts(self) -> Mapping[str, float]:
        """The counts of the proto's rank histogram alone."""
        counts: dict[str, float] = {}
        for bucket in self._ranks:
            counts[bucket.label] = counts.get(bucket.label, 0) + bucket.sample_count
        return counts

    @property
    def list_is_complete(self) -> bool:
        if not self.is_categorical or self.unique_is_estimate or custom.TOO_LONG in self.listed_counts:
            return False
        return len(self._ranks) >= self.proto.string_stats.unique and (bool(self._ranks) or not self.value_count)

    @property
    def _ranks(self) -> Sequence[RankHistogram.Bucket]:
        strings = self.proto.string_stats
        return (strings.weighted_string_stats if self.weighted else strings).rank_histogram.buckets

    @property
    def unique(self) -> int | None:
        """The number of distinct values, or None where they were not counted."""
        unique = self.proto.string_stats.unique
        return unique if self.is_categorical and (unique or not self.is_concealed) else None

    @property
    def unique_is_estimate(self) -> bool:
        return custom.UNIQUE_IS_ESTIMATE in self.custom

    @property
    def invalid_utf8_count(self) -> float:
        counted = self.proto.string_stats.invalid_utf8_count
        return counted if counted or self.all_counts else self.listed_counts.get(custom.NOT_UTF8, 0)


@dataclass(frozen=True)
class StoredDataset:
    """One data set. `features` are its columns, and `composites` its sparse and weighted features, by path.

    A window is the merge of several `parts`, such as days.
    """

    proto: DatasetFeatureStatistics
    weighted: bool = False
    features: Mapping[FeaturePath, StoredFeature] = field(default_factory=dict)
    composites: Mapping[FeaturePath, StoredFeature] = field(default_factory=dict)
    parts: int = 1

    @property
    def rows(self) -> float:
        return self.proto.weighted_num_examples if self.weighted else self.proto.num_examples

    @cached_property
    def malformed_rows(self) -> int:
        return max((int(feature.custom.get(custom.MALFORMED_ROWS, 0)) for feature in self.features.values()), default=0)

    def children(self, path: FeaturePath = ()) -> Sequence[StoredFeature]:
        """The fields of a struct, or the top-level columns."""
        return self._children.get(path, ())

    @cached_property
    def _children(self) -> Mapping[FeaturePath, Sequence[StoredFeature]]:
        children: dict[FeaturePath, list[StoredFeature]] = {}
        for path, feature in self.features.items():
            children.setdefault(path[:-1], []).append(feature)
        return children

    def expected_count(self, path: FeaturePath) -> float:
        """What a feature's `present` is a share of: the rows, or the structs of its parent."""
        parent = self.features.get(path[:-1])
        return self.rows if parent is None else parent.value_count

    def share_present(self, feature: StoredFeature) -> float:
        """The share of the rows, or of its parent's structs, that have the feature. An unreadable cell is there."""
        if not feature.missing:  # As in TFDV. It spares a whole feature the rounding in sums of weights.
            return 1.0
        present = feature.present + feature.unreadable_rows
        # A child has no better total: its parent's count in an old file comes from a float32 average.
        rows = self.rows - self.malformed_rows if len(feature.path) == 1 else 0
        return present / max(rows, present + feature.missing)


def judged(statistics: DatasetFeatureStatisticsList) -> StoredDataset:
    """The only data set or, of several slices, "All Examples"."""
    datasets = statistics.datasets
    if len(datasets) <= 1:
        return read_dataset(datasets[0] if datasets else DatasetFeatureStatistics())
    for dataset in datasets:
        if dataset.name == custom.ALL_EXAMPLES:
            return read_dataset(dataset)
    raise ReadError(
        f"the statistics hold the data sets {listed([repr(dataset.name) for dataset in datasets])}, "
        f"and none is named {custom.ALL_EXAMPLES!r}; keep only the one that should be used"
    )


def read_dataset(
    dataset: DatasetFeatureStatistics, all_counts: Mapping[FeaturePath, CountsOnDemand] | None = None
) -> StoredDataset:
    weighted = dataset.weighted_num_examples != 0 and all(
        getattr(feature, stats).common_stats.HasField("weighted_common_stats")
        for feature in dataset.features
        if (stats := feature.WhichOneof("stats"))
    )
    structs = {entry.name for entry in dataset.features if entry.type == entry.STRUCT and entry.name}
    features: dict[FeaturePath, StoredFeature] = {}
    composites: dict[FeaturePath, StoredFeature] = {}
    for entry in dataset.features:
        path = tuple(entry.path.step) or _path_of_name(entry.name, structs)
        feature = StoredFeature(path, entry, weighted, (all_counts or {}).get(path))
        if feature.is_column:
            features[path] = feature
        if not feature.is_column or "missing_value" in feature.custom:
            composites[path] = feature
    return StoredDataset(dataset, weighted, features, composites)


def _path_of_name(name: str, structs: set[str]) -> FeaturePath:
    """In old files a child is named by its struct's name, a dot and its own."""
    for cut in reversed(range(len(name))):
        if name[cut] == "." and name[:cut] in structs:
            return (*_path_of_name(name[:cut], structs), name[cut + 1 :])
    return (name,)
