"""The geometry of a feature's chart. Positions and sizes are percentages of the plot."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import islice

from tfmeta.proto import Histogram
from tfmeta.report.display import cut
from tfmeta.report.scales import Scale, scale_of
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredFeature
from tfmeta.wording import percent

_TOP_VALUES = 6
_LONGEST_LABEL = 200
_PLACEHOLDERS = {custom.NOT_UTF8: "(not UTF-8)", custom.TOO_LONG: "(too long to store)", "": "(empty)"}
# A bucket that holds anything stays visible: one outlier is often what the reader is looking for.
_LEAST_SIZE = 2.0
_LONE_BAR_WIDTH = 10.0
_CROWDED_SHARE = 0.9


@dataclass(frozen=True, slots=True)
class Bucket:
    low: float
    high: float
    share: float


@dataclass(frozen=True, slots=True)
class Bar:
    left: float
    width: float
    height: float
    caption: str


@dataclass(frozen=True, slots=True)
class NumberChart:
    """A histogram. Each side keeps its own buckets, on one axis, and a bar's area is its share of its side."""

    bars: list[Bar]
    overlays: dict[str, list[Bar]]
    low: str
    high: str
    tallest: str
    bulk: str | None


@dataclass(frozen=True, slots=True)
class ValueRow:
    """`share` is None where the statistics do not list the value, and so is an overlay's."""

    label: str
    offends: bool
    share: float | None
    overlays: dict[str, float | None]


@dataclass(frozen=True, slots=True)
class ValueChart:
    rows: list[ValueRow]
    greatest_share: float


def number_chart(feature: StoredFeature, baselines: dict[str, StoredFeature]) -> NumberChart | None:
    own = _buckets(feature)
    if not own:
        return None
    others = {name: buckets for name, baseline in baselines.items() if (buckets := _buckets(baseline))}
    every = [bucket for buckets in (own, *others.values()) for bucket in buckets]
    low, high = min(bucket.low for bucket in every), max(bucket.high for bucket in every)
    densest = max(bucket.share / _extent(bucket, low, high)[1] for bucket in every)
    scale = scale_of(feature)
    bar = partial(_bar, low=low, high=high, densest=densest, scale=scale)
    overlays = {name: list(map(bar, buckets)) for name, buckets in others.items()}
    bars = list(map(bar, own))
    tallest = max(bucket.share for bucket in own)
    bulk = _bulk(feature) if tallest > _CROWDED_SHARE and low != high else None
    return NumberChart(bars, overlays, *scale.axis_ends(low, high), percent(tallest), bulk)


def _bulk(feature: StoredFeature) -> str | None:
    """Where outliers crowd nearly all values into one bar, the deciles still say where those lie."""
    deciles = feature.histogram(Histogram.QUANTILES)
    if deciles is None or len(deciles.buckets) != 10:
        return None
    return f"80% at {scale_of(feature).range_text(deciles.buckets[0].high_value, deciles.buckets[-1].low_value)}"


def _buckets(feature: StoredFeature) -> list[Bucket]:
    """The buckets that hold something. An infinite edge has no place on an axis, so it moves to the last finite one."""
    histogram = feature.histogram(Histogram.STANDARD)
    stored = [] if histogram is None else list(histogram.buckets)
    edges = [edge for bucket in stored for edge in (bucket.low_value, bucket.high_value) if math.isfinite(edge)]
    counts: dict[tuple[float, float], float] = {}
    for bucket in stored if edges else ():
        if 0 < bucket.sample_count < math.inf and bucket.low_value <= bucket.high_value:
            low, high = (min(max(edge, min(edges)), max(edges)) for edge in (bucket.low_value, bucket.high_value))
            counts[low, high] = counts.get((low, high), 0) + bucket.sample_count
    total = sum(counts.values())
    return [Bucket(low, high, count / total) for (low, high), count in counts.items()]


def _extent(bucket: Bucket, low: float, high: float) -> tuple[float, float]:
    """The left edge and the width of a bucket's bar, on an axis from `low` to `high`."""
    span = high / 2 - low / 2  # Halved, because the span of two doubles may itself be too large for one.
    if not span:
        return 50 - _LONE_BAR_WIDTH / 2, _LONE_BAR_WIDTH
    width = max((bucket.high / 2 - bucket.low / 2) / span * 100, _LEAST_SIZE)
    return min((bucket.low / 2 - low / 2) / span * 100, 100 - width), width


def _bar(bucket: Bucket, low: float, high: float, densest: float, scale: Scale) -> Bar:
    left, width = _extent(bucket, low, high)
    height = max(bucket.share / width / densest * 100, _LEAST_SIZE)
    caption = f"{scale.range_text(bucket.low, bucket.high)}: {percent(bucket.share)}"
    return Bar(round(left, 2), round(width, 2), round(height, 1), caption)


def value_chart(
    feature: StoredFeature, baselines: dict[str, StoredFeature], offenders: Collection[str]
) -> ValueChart | None:
    """The values that are most frequent on any side, so that one which has vanished shows too."""
    sides = {name: baseline for name, baseline in baselines.items() if baseline.is_categorical}
    labels = {label: None for side in (feature, *sides.values()) for label in islice(side.counts, _TOP_VALUES)}
    scale = scale_of(feature)
    rows = [
        ValueRow(
            _PLACEHOLDERS.get(label, cut(scale.label_text(label), _LONGEST_LABEL)),
            label in offenders,
            _share(feature, label),
            {name: _share(side, label) for name, side in sides.items()},
        )
        for label in labels
    ]
    top = sorted(rows, key=_greatest_share, reverse=True)[:_TOP_VALUES]
    if not top or not _greatest_share(top[0]):
        return None
    return ValueChart(sorted(top, key=lambda row: -(row.share or 0)), _greatest_share(top[0]))


def _greatest_share(row: ValueRow) -> float:
    return max(share or 0 for share in (row.share, *row.overlays.values()))


def _share(feature: StoredFeature, label: str) -> float | None:
    if label not in feature.counts:
        return 0 if feature.counts_are_complete else None
    count = feature.counts[label]
    return count / max(feature.value_count, count) if count > 0 else 0
