"""Statistics as tables for a terminal: one of the numeric features, and one of all others."""

from tfmeta.cli import terminal
from tfmeta.columns import Kind
from tfmeta.proto import DatasetFeatureStatisticsList
from tfmeta.report.display import cut, feature_name, printable, value_text
from tfmeta.report.scales import scale_of, type_name
from tfmeta.statistics import custom
from tfmeta.statistics.stored import StoredDataset, StoredFeature, read_dataset
from tfmeta.wording import counted, percent

_COMMON = ("feature", "type", "missing")
_PLACEHOLDERS = {custom.NOT_UTF8: "(not UTF-8)", custom.TOO_LONG: "(a long value)"}
_VALUES_SHOWN, _VALUE_WIDTH = 2, 24


def print_statistics(statistics: DatasetFeatureStatisticsList) -> None:
    for place, dataset in enumerate(map(read_dataset, statistics.datasets)):
        name = f"{printable(dataset.proto.name)}: " if dataset.proto.name else ""
        size = f"{counted(dataset.proto.num_examples, 'row')}, {counted(len(dataset.features), 'feature')}"
        terminal.print_result("\n" * bool(place) + terminal.paint(name + size, "bold"))
        _print_dataset(dataset)


def _print_dataset(dataset: StoredDataset) -> None:
    numeric, others = [], []
    for feature in dataset.features.values():
        missing = percent(1 - dataset.share_present(feature))
        common = [feature_name(feature.path), _type_text(feature), missing]
        if feature.proto.HasField("num_stats"):
            numeric.append(common + _number_cells(feature))
        else:
            others.append(common + _value_cells(feature))
    for headings, rows, right in (
        (("min", "median", "mean", "max", "std dev", "zeros"), numeric, range(2, 9)),
        (("distinct", "most frequent"), others, (2, 3)),
    ):
        if rows:
            terminal.print_result("\n")
            terminal.print_table([*_COMMON, *headings], rows, right=right)
    if notes := [note for feature in dataset.features.values() for note in _notes(feature)]:
        terminal.print_result("\n" + "\n".join(notes))


def _type_text(feature: StoredFeature) -> str:
    """For example "int", or "float[1-8]" for lists of 1 to 8."""
    text = type_name(feature)
    if not feature.present or [(level.shortest, level.longest) for level in feature.levels] == [(1, 1)]:
        return text
    lengths = (dict.fromkeys((level.shortest, level.longest)) for level in feature.levels)
    return text + "".join(f"[{'-'.join(map(str, ends))}]" for ends in lengths)


def _number_cells(feature: StoredFeature) -> list[str]:
    if feature.range is None:
        return [""] * 6
    stats, (low, high) = feature.proto.num_stats, feature.range
    zeros = percent(stats.num_zeros / feature.common.tot_num_values) if feature.common.tot_num_values else ""
    scale = scale_of(feature)
    return [*map(scale.text, (low, stats.median, stats.mean, high)), scale.length_text(stats.std_dev), zeros]


def _value_cells(feature: StoredFeature) -> list[str]:
    if feature.unique is None or not feature.value_count:
        return ["", ""]
    shown = []
    for label, count in list(feature.listed_counts.items())[:_VALUES_SHOWN]:
        is_text = feature.kind is Kind.BYTES
        text = value_text(cut(label, _VALUE_WIDTH)) if is_text else printable(scale_of(feature).label_text(label))
        shown.append(f"{_PLACEHOLDERS.get(label, text)} {percent(count / feature.value_count)}")
    return ["~" * feature.unique_is_estimate + f"{feature.unique:,}", ", ".join(shown)]


def _notes(feature: StoredFeature) -> list[str]:
    """What the tables' cells leave out."""
    facts = [
        f"{counted(round(count), noun)} {what}"
        for count, noun, what in (
            (feature.nan_count, "value", "NaN"),
            (feature.invalid_utf8_count, "value", "not UTF-8"),
            (feature.null_values, "null", "inside lists"),
            (feature.unreadable_rows, "row", "unreadable"),
            *((rows, "row", f"of type {kind.lower()}") for kind, rows in feature.other_types.items()),
            *(
                (rows, "row", f"with {counted(depth, 'level')} of lists")
                for depth, rows in feature.other_depths.items()
            ),
        )
        if count
    ]
    if feature.is_concealed:
        facts.append("sensitive, so only counted")
    if feature.unique_is_estimate:
        facts.append("too many distinct values to count exactly, so ~ marks an estimate")
    return [f"{feature_name(feature.path)}: {', '.join(facts)}"] if facts else []
