"""What a page says of one feature."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tfmeta.columns import Kind
from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath
from tfmeta.report.display import number_text, range_text
from tfmeta.report.html.charts import NumberChart, ValueChart, number_chart, value_chart
from tfmeta.report.scales import scale_of, type_name
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.wording import percent


@dataclass(frozen=True, slots=True)
class Card:
    path: FeaturePath
    type: str
    facts: list[tuple[str, str]]
    numbers: NumberChart | None
    values: ValueChart | None
    overlays: list[str]
    is_concealed: bool = False


def feature_card(
    feature: StoredFeature, baselines: Mapping[str, StoredDataset], anomalies: Sequence[Anomaly] = ()
) -> Card:
    """`baselines` are overlaid on the chart, each under its name."""
    if feature.is_concealed:
        return Card(feature.path, _type_text(feature), list(_facts(feature)), None, None, [], is_concealed=True)
    sides = {name: side.features[feature.path] for name, side in baselines.items() if feature.path in side.features}
    numbers = number_chart(feature, sides)
    values = value_chart(feature, sides, _outside_the_domain(anomalies)) if feature.is_categorical else None
    overlays = list(numbers.overlays if numbers else values.rows[0].overlays if values else ())
    return Card(feature.path, _type_text(feature), list(_facts(feature)), numbers, values, overlays)


def _outside_the_domain(anomalies: Sequence[Anomaly]) -> set[str]:
    values = (e.value for a in anomalies if a.type == "ENUM_TYPE_UNEXPECTED_STRING_VALUES" for e in a.examples)
    return {value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values}


def _type_text(feature: StoredFeature) -> str:
    """For example "int", or "int, lists of 1 to 5"."""
    lengths = [(level.shortest, level.longest) for level in feature.levels]
    if not feature.present or lengths == [(1, 1)]:
        return type_name(feature)
    return f"{type_name(feature)}, lists of {' by '.join(range_text(*ends) for ends in lengths)}"


def _facts(feature: StoredFeature) -> Iterator[tuple[str, str]]:
    total, scale = feature.present + feature.missing, scale_of(feature)
    yield "missing", percent(feature.missing / total) if total else "100%"
    if feature.unique is not None and feature.present:
        yield "distinct", "≈" * feature.unique_is_estimate + number_text(feature.unique)
    if feature.range is not None:
        yield from zip(("min", "max"), scale.told_apart(*feature.range), strict=True)
    if feature.range is not None and feature.proto.HasField("num_stats"):
        numbers = feature.proto.num_stats.weighted_numeric_stats if feature.weighted else feature.proto.num_stats
        yield "median", scale.text(numbers.median)
        yield "mean", scale.text(numbers.mean)
        yield "std dev", scale.length_text(numbers.std_dev)
    if feature.kind is Kind.BYTES and feature.is_categorical and feature.present and not feature.is_concealed:
        yield "mean bytes", number_text(feature.proto.string_stats.avg_length)
    flaws = {"NaN": feature.nan_count, "unreadable": feature.unreadable_rows, "not UTF-8": feature.invalid_utf8_count}
    yield from ((name, number_text(count)) for name, count in flaws.items() if count)
