"""Finished statistics in another unit of time, or as a schema's features count them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from tfmeta.columns import Kind, LogicalType
from tfmeta.columns.times import ticks_in
from tfmeta.io.request import Expected
from tfmeta.paths import FeaturePath
from tfmeta.proto import FeatureNameStatistics
from tfmeta.statistics import custom
from tfmeta.statistics.logical import misfits
from tfmeta.statistics.stored import StoredDataset, StoredFeature


def as_declared(dataset: StoredDataset, features: Mapping[str, Expected]) -> StoredDataset:
    """The statistics as if they had been computed under the schema. Its `proto` stays as it was stored."""
    converted = {path: _as_expected(stored, _expected_at(features, path)) for path, stored in dataset.features.items()}
    return replace(dataset, features=converted)


def _expected_at(features: Mapping[str, Expected], path: FeaturePath) -> Expected | None:
    expected = features.get(path[0])
    return expected if expected is None or len(path) == 1 else _expected_at(expected.children, path[1:])


def _as_expected(stored: StoredFeature, expected: Expected | None) -> StoredFeature:
    if expected is None:
        return stored
    if expected.logical is not None and misfits(stored, expected.logical):
        return stored
    are_decimals = custom.WHOLE_DECIMALS in stored.custom or expected.logical is LogicalType.DECIMAL
    if expected.kind is Kind.FLOAT and stored.kind is Kind.INT and are_decimals:
        proto = _copy(stored.proto)
        proto.type = FeatureNameStatistics.FLOAT
        if custom.LOGICAL_TYPES not in stored.custom:
            bucket = {"label": LogicalType.DECIMAL.name, "sample_count": stored.present}
            proto.custom_stats.add(name=custom.LOGICAL_TYPES, rank_histogram={"buckets": [bucket]})
        return replace(stored, proto=proto)
    if expected.unit is None:
        return stored
    return in_unit(stored, expected.unit, settled=True)


def in_unit(stored: StoredFeature, unit: str, *, settled: bool = False) -> StoredFeature:
    """The statistics of the same times in another unit. With `settled`, they no longer tell of shards' own units."""
    if (own := stored.unit) is None or (own == unit and not settled):
        return stored
    ratio = Fraction(ticks_in(own, "ns"), ticks_in(unit, "ns"))
    proto = _copy(stored.proto)
    _scale_numbers(proto, ratio)
    for bucket in proto.string_stats.rank_histogram.buckets:
        bucket.label = _scaled_label(bucket.label, ratio)
    for top in proto.string_stats.top_values:
        top.value = _scaled_label(top.value, ratio)
    outdated = (custom.UNIT, custom.MINIMUM, custom.MAXIMUM, *[custom.OTHER_UNITS] * settled)
    del proto.custom_stats[:]
    proto.custom_stats.extend(each for each in stored.proto.custom_stats if each.name not in outdated)
    proto.custom_stats.add(name=custom.UNIT, str=unit)
    for name, end in zip((custom.MINIMUM, custom.MAXIMUM), stored.range or (), strict=False):
        proto.custom_stats.add(name=name, str=str(math.floor(int(end) * ratio)))
    return replace(stored, proto=proto, all_counts=stored.all_counts and partial(_scaled_counts, stored, ratio))


def _copy(proto: FeatureNameStatistics) -> FeatureNameStatistics:
    copy = FeatureNameStatistics()
    copy.CopyFrom(proto)
    return copy


def _scale_numbers(proto: FeatureNameStatistics, ratio: Fraction) -> None:
    def scaled(number: float) -> float:
        return number * ratio.numerator / ratio.denominator

    if not proto.HasField("num_stats"):
        return
    numbers = proto.num_stats
    for field in ("min", "max", "mean", "std_dev", "median"):
        setattr(numbers, field, scaled(getattr(numbers, field)))
    for histogram in numbers.histograms:
        for bucket in histogram.buckets:
            bucket.low_value, bucket.high_value = scaled(bucket.low_value), scaled(bucket.high_value)


def _scaled_label(label: str, ratio: Fraction) -> str:
    return str(int(label) * ratio)


def _scaled_counts(stored: StoredFeature, ratio: Fraction) -> Mapping[str, float]:
    return {_scaled_label(label, ratio): count for label, count in stored.counts.items()}
