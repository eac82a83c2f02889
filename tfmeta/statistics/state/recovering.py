"""A feature's measures, as far as finished statistics without a state still tell them."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfmeta.columns import Indices, Kind
from tfmeta.errors import ReadError
from tfmeta.paths import dotted
from tfmeta.proto import Histogram
from tfmeta.statistics import custom
from tfmeta.statistics.distinct import Counts, Distinct, Estimate
from tfmeta.statistics.labels import PLACEHOLDERS, named_values
from tfmeta.statistics.lists import Lengths, ListCounts
from tfmeta.statistics.logical import logical_type_of
from tfmeta.statistics.media import Images
from tfmeta.statistics.numbers import Moments, Numbers
from tfmeta.statistics.quantiles import Quantiles, SortedValues
from tfmeta.statistics.stand_ins import hashes_of
from tfmeta.statistics.stored import StoredFeature
from tfmeta.statistics.strings import Strings
from tfmeta.statistics.summary import ColumnLayout, FeatureSummary, Measured

_STEPS = np.arange(1, 17) / 16  # Where a bucket's values are taken to lie within it.


def recover(feature: StoredFeature) -> FeatureSummary:
    """Counts, extremes and moments are exact. So are the counts of values, if the rank histogram lists them all."""
    plain = replace(feature, weighted=False)
    try:
        values = {Measured(plain.kind, type(measure), plain.unit): measure for measure in _measures(plain)}
        return FeatureSummary(_lists(plain), values, plain.unreadable_rows, plain.unreadable_rows)
    except (KeyError, OverflowError, TypeError, ValueError):
        raise ReadError(f"the statistics of {dotted(feature.path)!r} are damaged; compute them again") from None


def _lists(feature: StoredFeature) -> dict[ColumnLayout, ListCounts]:
    common, shapes, values = feature.common, feature.tensor_shapes, round(feature.value_count)
    stored: Any = common.presence_and_valency_stats or [common]
    levels = [
        Lengths(level.num_non_missing, level.min_num_values, level.max_num_values, level.tot_num_values or values)
        if level.num_non_missing
        else Lengths()
        for level in stored
    ]
    whole_decimals, shape = custom.WHOLE_DECIMALS in feature.custom, shapes[0] if shapes else None
    layout = ColumnLayout(feature.kind, None, len(levels), feature.unit, whole_decimals, shape, is_recovered=True)
    layout = layout._replace(logical=logical_type_of(feature))
    # Of the rows with another type or depth only the number is known, so their lengths stay with the main layout.
    others = {
        layout._replace(kind=Kind[name], unit=None, logical=None): rows for name, rows in feature.other_types.items()
    }
    others |= {layout._replace(levels=depth): rows for depth, rows in feature.other_depths.items()}
    found = {}
    for other, rows in others.items():
        moved = min(round(rows), levels[0].lists)
        found[other] = ListCounts((replace(levels[0], lists=moved, items=0),), Numbers())
        levels[0] = replace(levels[0], lists=levels[0].lists - moved)
    return {layout: ListCounts(tuple(levels), _sizes(feature), values, feature.null_values), **found}


def _sizes(feature: StoredFeature) -> Numbers:
    common = feature.common
    low, high, count = common.min_num_values, common.max_num_values, common.num_non_missing
    if low == high or not count:
        return Numbers.repeating(low, count)
    run = _run_of_histograms([common.num_values_histogram], low, high, count)
    return Numbers(low, high, 0, Moments(count, 0, common.avg_num_values), Quantiles((run,)), is_recovered=True)


def _measures(feature: StoredFeature) -> list[Any]:
    if not feature.value_count or feature.is_concealed:
        return []
    if feature.proto.HasField("num_stats"):
        return [recovered_numbers(feature)]
    if feature.proto.HasField("bytes_stats"):
        stats, count = feature.proto.bytes_stats, round(feature.value_count)
        longest = stats.max_num_bytes_int or round(stats.max_num_bytes)
        sizes = Lengths(count, round(stats.min_num_bytes), longest, round(stats.avg_num_bytes * count))
        formats = {name: round(images) for name, images in feature.ranked(custom.IMAGE_FORMATS).items()}
        return [Images(sizes, Counter(formats))]
    if not feature.is_categorical:
        return []
    strings = _strings(feature)
    return [strings, *(_numbers_of_labels(feature, strings) if feature.kind in (Kind.INT, Kind.FLOAT) else ())]


def recovered_numbers(feature: StoredFeature) -> Numbers:
    """Of a feature with numeric statistics. Where those are weighted, so are the moments and the quantiles."""
    stats, standard = feature.proto.num_stats, feature.histogram(Histogram.STANDARD) or Histogram()
    if feature.range is None:
        return Numbers(nans=feature.nan_count)
    total = feature.common.tot_num_values or round(replace(feature, weighted=False).value_count)
    count = total - feature.nan_count
    if feature.other_types:  # Those rows are among the values, but not among the numbers.
        count = round(sum(bucket.sample_count for bucket in standard.buckets))
    (low, high), below, above = feature.range, 0, 0
    moments = stats.weighted_numeric_stats if feature.weighted else stats
    mean, deviation = moments.mean, moments.std_dev
    if math.isinf(low) or math.isinf(high):
        below, above = (_infinities(standard, end) if end in (low, high) else 0 for end in (-math.inf, math.inf))
        edges = [edge for each in standard.buckets for edge in (each.low_value, each.high_value) if math.isfinite(edge)]
        low, high = min(edges, default=0.0), max(edges, default=0.0)
        count, mean, deviation = count - below - above, 0.0, 0.0  # Beside an infinity, neither is ever shown.
    if count <= 0:
        return Numbers(nans=feature.nan_count, negative_infinities=below, positive_infinities=above)
    deciles = feature.histogram(Histogram.QUANTILES) or Histogram()
    histograms = [standard] if below or above else [deciles, standard]
    quantiles = Quantiles((_run_of_histograms(histograms, low, high, count),))
    special = feature.nan_count, below, above
    return Numbers(low, high, stats.num_zeros, Moments(count, 0, mean, deviation), quantiles, *special, True)


def _infinities(histogram: Histogram, end: float) -> int:
    counts = [bucket.sample_count for bucket in histogram.buckets if bucket.low_value == bucket.high_value == end]
    return max(round(sum(counts)), 1)


def _run_of_histograms(histograms: list[Histogram], low: float, high: float, count: int) -> SortedValues:
    """Numbers that have the histograms' counts up to each edge, and lie evenly between one edge and the next."""
    knots = [(float(low), 0.0), (float(high), 1.0)]  # Each edge, with the share of the numbers up to it.
    for histogram in histograms:
        buckets = [each for each in histogram.buckets if math.isfinite(each.high_value - each.low_value)]
        up_to = np.cumsum([bucket.sample_count for bucket in buckets])
        if buckets and up_to[-1] > 0:
            edges = (min(max(bucket.high_value, float(low)), float(high)) for bucket in buckets)
            knots += zip(edges, (up_to / up_to[-1]).tolist(), strict=True)
    ends, shares = np.array(sorted(knots)).T
    ranks = np.maximum.accumulate(shares) * count
    values = np.maximum.accumulate(np.minimum(_subdivided(ends), ends[-1]))
    weights: Indices = np.diff(np.round(_subdivided(ranks)), prepend=0).astype(np.int64)
    if isinstance(low, int):
        values = np.ceil(values)
    return SortedValues(values[weights > 0], weights[weights > 0], count, math.ceil(np.diff(ranks).max(initial=0)))


def _subdivided(points: NDArray[np.float64]) -> NDArray[np.float64]:
    starts, stops = points[:-1, np.newaxis], points[1:, np.newaxis]
    return np.append(points[0], np.where(starts == stops, stops, starts * (1 - _STEPS) + stops * _STEPS))


def _strings(feature: StoredFeature) -> Strings:
    stats, count = feature.proto.string_stats, round(feature.value_count)
    known = named_values(stats.rank_histogram.buckets)
    if known.counts.sum() == count or (feature.list_is_complete and len(known.counts) == stats.unique):
        count, distinct = int(known.counts.sum()), Distinct.of(known)
    else:
        listed = [(bucket.label, round(bucket.sample_count)) for bucket in stats.rank_histogram.buckets]
        rarest = min((times for _, times in listed), default=count)
        error = max([rarest, *(times for label, times in listed if label in PLACEHOLDERS)])
        error += round(feature.custom.get(custom.FREQUENCY_ERROR, 0))
        estimate = Estimate(np.sort(hashes_of(known.words)), known, error, least_unique=stats.unique)
        distinct = Distinct(estimate=estimate)
    return Strings(count, round(stats.avg_length * count), round(feature.invalid_utf8_count), distinct)


def _numbers_of_labels(feature: StoredFeature, strings: Strings) -> list[Numbers]:
    """Categorical numbers are known if all their labels are. Otherwise only their extremes may be."""
    known = strings.distinct.settled()
    if isinstance(known, Counts):
        parse = int if feature.kind is Kind.INT else float
        try:
            return [Numbers.of_counted([parse(word) for word in known.words.to_pylist()], known.counts)]
        except ValueError:
            return []
    if feature.range is None:
        return []
    return [Numbers(*feature.range, 0, Moments(strings.count, 0, math.nan, math.nan), is_recovered=True)]
