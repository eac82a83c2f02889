"""From measures to the statistics proto."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial, reduce

import pyarrow as pa

from tfmeta.columns import Kind
from tfmeta.io.request import Expected
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath
from tfmeta.proto import (
    CommonStatistics,
    DatasetFeatureStatistics,
    DerivedFeatureSource,
    FeatureNameStatistics,
    Histogram,
)
from tfmeta.schema.model import Composite
from tfmeta.statistics import custom
from tfmeta.statistics.composites import write_agreement
from tfmeta.statistics.distinct import Counts, Estimate
from tfmeta.statistics.histograms import Ranks
from tfmeta.statistics.labels import Listing, label_of, write_most_frequent
from tfmeta.statistics.lists import Lengths, ListCounts
from tfmeta.statistics.media import Images, LanguageCounts
from tfmeta.statistics.numbers import Numbers
from tfmeta.statistics.reconciling import common_unit, reconciled, rows_by_unit
from tfmeta.statistics.state.encoding import encode
from tfmeta.statistics.stored import EXACT_DOUBLES, CountsOnDemand
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import FeatureSummary, Measured, Summary

_TYPES = {
    Kind.INT: FeatureNameStatistics.INT,
    Kind.FLOAT: FeatureNameStatistics.FLOAT,
    Kind.STRUCT: FeatureNameStatistics.STRUCT,
}


@dataclass(frozen=True)
class Declared:
    """What statistics tell beside the measures: from the schema, and the `types` that a reader settled on."""

    kinds: dict[FeaturePath, Kind] = field(default_factory=dict)
    derived: dict[FeaturePath, DerivedFeatureSource] = field(default_factory=dict)
    composites: Sequence[Composite] = ()
    types: Mapping[str, Expected] = field(default_factory=dict)


def write_dataset(
    summary: Summary,
    declared: Declared,
    dataset: DatasetFeatureStatistics,
    whole: Summary | None = None,
    *,
    state: bool,
) -> dict[FeaturePath, CountsOnDemand]:
    """Fill `dataset`, and give the counts of all values for each feature that has them exactly.

    If the summary is of a slice, `whole` is that of all the data, whose units of time it takes.
    """
    dataset.num_examples = summary.rows
    all_counts: dict[FeaturePath, CountsOnDemand] = {}
    entries: dict[FeaturePath, FeatureNameStatistics] = {}
    holders: dict[FeaturePath, int] = {(): summary.rows - summary.malformed_rows}
    for path in _parents_first(summary.features):
        if path[:-1] not in holders:  # Its parent is a struct only in a lesser part of the data.
            continue
        if path == (SEQUENCE_COLUMN,) and path not in declared.kinds and _is_empty_struct(path, summary):
            continue
        unit = common_unit((whole or summary).features.get(path, summary.features[path]))
        feature, entry = reconciled(path, summary.features[path], unit), dataset.features.add()
        entries[path] = entry
        entry.path.step.extend(path)
        kind = _main_kind(feature, declared.kinds.get(path))
        listing = _write_values(feature, kind, entry)
        if listing is not None and isinstance(counts := _strings_of(feature, kind).distinct.settled(), Counts):
            all_counts[path] = partial(_all_counts, counts)
        lists = _write_lists(feature, kind, holders[path[:-1]], entry)
        _write_storage(feature, kind, unit, entry)
        if kind is Kind.STRUCT:
            holders[path] = lists.values
        if summary.malformed_rows and len(path) == 1:
            entry.custom_stats.add(name=custom.MALFORMED_ROWS, num=summary.malformed_rows)
        if _is_json_text(path, declared.types):
            entry.custom_stats.add(name=custom.JSON_TEXT, num=1)
        if path in declared.derived:
            entry.validation_derived_source.CopyFrom(declared.derived[path])
        if state:
            entry.custom_stats.add(name=custom.STATE, str=encode(feature, kind, unit, listing))
    for composite in declared.composites:
        shared = entries.get(composite.path)
        entry = dataset.features.add(path={"step": composite.path}) if shared is None else shared
        write_agreement(composite, summary.agreements.get(composite), entry)
    return all_counts


def _is_empty_struct(path: FeaturePath, summary: Summary) -> bool:
    is_struct = all(layout.kind is Kind.STRUCT for layout in summary.features[path].lists)
    return is_struct and not any(other[:-1] == path for other in summary.features)


def _is_json_text(path: FeaturePath, types: Mapping[str, Expected]) -> bool:
    if (expected := types.get(path[0])) is None:
        return False
    return expected.verbatim if len(path) == 1 else _is_json_text(path[1:], expected.children)


def _parents_first(features: Mapping[FeaturePath, object]) -> list[FeaturePath]:
    """Each struct followed by its children, also by those that first appear in a later batch."""
    order = {path: place for place, path in enumerate(features)}
    return sorted(features, key=lambda path: [order.get(path[: end + 1], -1) for end in range(len(path))])


def _main_kind(feature: FeatureSummary, declared: Kind | None) -> Kind:
    """Where batches differ: the schema's kind if the data has it, or else that of the most entries."""
    if len(feature.lists) == 1:
        return next(iter(feature.lists)).kind
    entries = Counter[Kind]()
    for layout, lists in feature.lists.items():
        if layout.kind is not Kind.NULL:
            entries[layout.kind] += lists.present
    if declared is not None and entries[declared]:
        return declared
    if not entries.total() and any(lists.present for lists in feature.lists.values()):
        return Kind.NULL  # The only entries that are there have no type.
    return max(entries, key=entries.__getitem__, default=Kind.NULL)


def _write_values(feature: FeatureSummary, kind: Kind, entry: FeatureNameStatistics) -> Listing | None:
    measured = {key.measure: value for key, value in feature.values.items() if key.kind is kind}
    entry.type = _TYPES.get(kind, FeatureNameStatistics.STRING)
    listing = None
    if kind is Kind.STRUCT:
        entry.struct_stats.SetInParent()
    elif Images in measured or kind is Kind.UNSUPPORTED:
        entry.type = FeatureNameStatistics.BYTES
        entry.bytes_stats.SetInParent()
    elif Strings in measured or kind in (Kind.NULL, Kind.BYTES):
        listing = _write_strings(_strings_of(feature, kind), entry)
    if kind in (Kind.INT, Kind.FLOAT):
        _write_numbers(measured.get(Numbers) or Numbers(), entry)
    for measure in (Images, LanguageCounts):
        if measure in measured:
            measured[measure].write(entry)
    if kind is Kind.NULL:
        entry.custom_stats.add(name=custom.UNTYPED, num=1)
    return listing


def _strings_of(feature: FeatureSummary, kind: Kind) -> Strings:
    return feature.values.get(Measured(kind, Strings, None)) or Strings()


def _write_numbers(numbers: Numbers, entry: FeatureNameStatistics) -> None:
    ends, categorical = numbers.range, entry.HasField("string_stats")
    if ends and (categorical or (entry.type == entry.INT and max(map(abs, ends)) >= EXACT_DOUBLES)):
        entry.custom_stats.add(name=custom.MINIMUM, str=repr(ends[0]))
        entry.custom_stats.add(name=custom.MAXIMUM, str=repr(ends[1]))
    if categorical:
        return
    stats = entry.num_stats
    stats.SetInParent()
    if not ends and not numbers.nans:
        return
    ranks = Ranks(numbers)
    stats.min, stats.max = map(float, ends or (0, 0))
    stats.mean, stats.std_dev = numbers.moments.mean, numbers.moments.deviation
    if infinities := [end for end in ends or () if math.isinf(end)]:
        stats.mean, stats.std_dev = infinities[0] if len(set(infinities)) == 1 else math.nan, math.nan
    stats.num_zeros, stats.median = numbers.zeros, ranks.median
    ranks.write_standard(stats.histograms.add())
    ranks.write_quantiles(stats.histograms.add())
    if error := numbers.quantiles.error:
        entry.custom_stats.add(name=custom.RANK_ERROR, num=error)
    if numbers.is_recovered:
        entry.custom_stats.add(name=custom.QUANTILES_ARE_ESTIMATES, num=1)


def _write_strings(strings: Strings, entry: FeatureNameStatistics) -> Listing:
    stats, settled = entry.string_stats, strings.distinct.settled()
    stats.avg_length = strings.total_bytes / strings.count if strings.count else 0
    stats.invalid_utf8_count = strings.invalid_utf8
    if isinstance(settled, Estimate):
        stats.unique, listable = min(settled.unique, strings.count), settled.frequent
        entry.custom_stats.add(name=custom.UNIQUE_IS_ESTIMATE, num=1)
        entry.custom_stats.add(name=custom.FREQUENCY_ERROR, num=min(settled.error, strings.count))
    else:
        stats.unique, listable = len(settled.counts), settled
    return write_most_frequent(listable, stats)


def _all_counts(counts: Counts) -> Mapping[str, float]:
    ranked = counts.take(counts.order())
    try:
        return dict(zip(ranked.words.cast(pa.large_string()).to_pylist(), ranked.counts.tolist(), strict=True))
    except pa.ArrowInvalid:
        summed = Counter[str]()
        for word, count in zip(ranked.words.to_pylist(), ranked.counts.tolist(), strict=True):
            summed[label_of(word)] += count
        return dict(summed.most_common())


def _write_lists(feature: FeatureSummary, kind: Kind, holders: int, entry: FeatureNameStatistics) -> ListCounts:
    """Presence and lengths. `holders` are the rows, or the structs, that could have the feature."""
    seen = {layout: lists for layout, lists in feature.lists.items() if lists.present} or feature.lists
    # Lists of Arrow's null type do not show how deep they would go.
    typed = {layout: lists for layout, lists in seen.items() if layout.kind is not Kind.NULL}
    deepest = max((layout.depth for layout in seen), default=1)
    depth = max(typed, key=lambda layout: (layout.kind is kind, typed[layout].present)).depth if typed else deepest
    others: dict[str, dict[str, int]] = {custom.OTHER_TYPES: defaultdict(int), custom.OTHER_DEPTHS: defaultdict(int)}
    for layout, lists in seen.items():
        if layout.kind is Kind.UNSUPPORTED or layout.kind not in (kind, Kind.NULL):
            others[custom.OTHER_TYPES][layout.kind.name] += lists.present
        if layout.depth > depth or (layout.depth < depth and layout in typed):
            others[custom.OTHER_DEPTHS][str(layout.depth)] += lists.present
    lists = reduce(ListCounts.merge, seen.values()) if seen else ListCounts()
    common = getattr(entry, entry.WhichOneof("stats") or "").common_stats
    _write_common(lists, depth, max(holders - lists.present - feature.excused, 0), common)
    for name, count in ((custom.NULL_VALUES, lists.null_values), (custom.UNREADABLE_ROWS, feature.unreadable_rows)):
        if count:
            entry.custom_stats.add(name=name, num=count)
    if len({(layout.kind, layout.dtype, layout.levels) for layout in typed if not layout.is_recovered}) > 1:
        entry.custom_stats.add(name=custom.MIXED_LAYOUTS, num=1)
    for name, counts in others.items():
        _write_ranked(name, counts, entry)
    return lists


def _write_ranked(name: str, counts: Mapping[str, int], entry: FeatureNameStatistics) -> None:
    if buckets := [{"label": label, "sample_count": count} for label, count in counts.items() if count]:
        entry.custom_stats.add(name=name, rank_histogram={"buckets": buckets})


def _write_storage(feature: FeatureSummary, kind: Kind, unit: str | None, entry: FeatureNameStatistics) -> None:
    """What TFDV's types cannot say: units of time, logical types, decimals, and the shapes of tensors."""
    if kind is Kind.INT and unit is not None:
        entry.custom_stats.add(name=custom.UNIT, str=unit)
        others = rows_by_unit(feature)
        del others[unit]
        _write_ranked(custom.OTHER_UNITS, others, entry)
    filled = {layout: lists for layout, lists in feature.lists.items() if lists.present} or feature.lists
    if kind is Kind.INT and all(layout.whole_decimals for layout in filled):
        entry.custom_stats.add(name=custom.WHOLE_DECIMALS, num=1)
    if any(layout.logical for layout in filled):
        types = defaultdict[str, int](int)
        for layout, lists in filled.items():
            types[(layout.logical or layout.kind).name] += lists.present
        types.pop(Kind.NULL.name, None)
        _write_ranked(custom.LOGICAL_TYPES, types, entry)
    shapes = defaultdict[str, int](int)
    for layout, lists in filled.items():
        if layout.shape is not None:
            shapes[",".join(map(str, layout.shape))] += lists.present
    _write_ranked(custom.TENSOR_SHAPES, shapes, entry)


def _write_common(lists: ListCounts, depth: int, missing: int, common: CommonStatistics) -> None:
    common.SetInParent()
    common.num_non_missing, common.num_missing = lists.present, missing
    if not lists.present:
        return
    sizes = lists.sizes
    shortest, longest = (1, 1) if sizes is None else (int(sizes.low), int(sizes.high))
    common.min_num_values, common.max_num_values = shortest, longest
    common.tot_num_values, common.avg_num_values = lists.values, lists.values / lists.present
    if sizes is None or shortest == longest:
        common.num_values_histogram.CopyFrom(_equal_lengths(shortest, lists.present))
    else:
        Ranks(sizes).write_quantiles(common.num_values_histogram)
    slots = lists.present + missing
    for level in (*lists.levels, *[Lengths()] * depth)[:depth] if depth > 1 else ():
        common.presence_and_valency_stats.add(
            num_non_missing=level.lists,
            num_missing=max(slots - level.lists, 0),
            min_num_values=min(level.shortest, level.longest),
            max_num_values=level.longest,
            tot_num_values=level.items,
        )
        slots = level.items


@lru_cache(maxsize=16)
def _equal_lengths(length: int, lists: int) -> Histogram:
    """Most columns of a wide table share this histogram."""
    histogram = Histogram()
    Ranks(Numbers.repeating(length, lists)).write_quantiles(histogram)
    return histogram
