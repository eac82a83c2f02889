"""What the forms of a report share: the verdict, findings by feature, and the words for them."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from tfmeta.findings import Anomaly, Example, Measurement, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import cut, printable, sentence_text, told_apart, value_text
from tfmeta.report.partitions import partition_name
from tfmeta.wording import CONTROL_NAMES, DISTANCE_NAMES, counted, listed, percent

Found = TypeVar("Found", Anomaly, Measurement, Unchecked)

_LONGEST_LABEL = 60


def by_feature(findings: Iterable[Found]) -> dict[FeaturePath, list[Found]]:
    """The findings on the data set as a whole come first; the rest keep their order."""
    groups: dict[FeaturePath, list[Found]] = {(): []}
    for finding in findings:
        groups.setdefault(finding.feature, []).append(finding)
    return {path: group for path, group in groups.items() if group}


def verdict(report: ReportContents) -> tuple[str, str]:
    """For example ("FAILED", "2 errors and 1 warning in 15,000 rows")."""
    errors = sum(anomaly.severity == "ERROR" for anomaly in report.anomalies)
    tallies = {"error": errors, "warning": len(report.anomalies) - errors}
    found = listed([counted(count, noun) for noun, count in tallies.items() if count]) or "no anomalies"
    rows = counted(report.rows, "row")
    summary = f"{found} in {rows}" if report.complete else f"{found}; stopped early, after {rows}"
    if report.bad_rows:
        summary += f", {report.bad_rows:,} of them bad ({percent(report.bad_rows / report.rows)})"
    if failed := sum(not partition.ok for partition in report.partitions):
        summary += f"; {failed:,} of {counted(len(report.partitions), 'partition')} failed"
    elif report.partitions:
        summary += f"; {counted(len(report.partitions), 'partition')} passed"
    if report.unchecked:
        summary += f"; {counted(len(report.unchecked), 'constraint')} not checked"
    return "FAILED" if errors else "OK", summary


def anomaly_sentence(anomaly: Anomaly) -> str:
    """The message and the first example, for where there is room for one line only."""
    first = "".join(f" (first at {place_text(e)}: {value_text(e.value)})" for e in anomaly.examples[:1])
    return _in_partition(anomaly) + sentence_text(anomaly.message) + first


def _in_partition(finding: Anomaly | Measurement) -> str:
    return "" if finding.partition is None else f"in partition {partition_name(finding.partition)}, "


def place_text(example: Example) -> str:
    """For example 'a.csv, line 7 (id 17, shop "b")'."""
    ids = ", ".join(f"{printable(name)} {value_text(value, 40)}" for name, value in (example.id or {}).items())
    return printable(example.place) + (f" ({ids})" if ids else "")


def type_text(anomaly: Anomaly) -> str:
    """For example "INT_TYPE_BIG_INT", or "CUSTOM_VALIDATION (mean_change)"."""
    return anomaly.type if anomaly.rule is None else f"{anomaly.type} ({printable(anomaly.rule)})"


def rows_not_shown(anomaly: Anomaly) -> int:
    return max((anomaly.count or 0) - len(anomaly.examples), 0) if anomaly.examples else 0


def measurement_text(measurement: Measurement) -> str:
    """For example "L-infinity distance 0.21 from the previous data, above the threshold of 0.1"."""
    value, threshold = told_apart(measurement.value, measurement.threshold)
    return (
        f"{DISTANCE_NAMES.get(measurement.type, measurement.type)} {value} from the {CONTROL_NAMES[measurement.kind]} "
        f"data, {'within' if measurement.ok else 'above'} the threshold of {threshold}"
    )


def measurement_sentence(measurement: Measurement) -> str:
    """The measurement with its note, for where there is room for one line only."""
    sentence = "; ".join(filter(None, [measurement_text(measurement), measurement.note]))
    return _in_partition(measurement) + sentence_text(sentence)


def measurements_behind(anomaly: Anomaly, drift: Iterable[Measurement]) -> list[Measurement]:
    """Of a feature's measurements, those that the anomaly is about. They say all that its message says, in parts."""
    failed = (measured for measured in drift if not measured.ok and measured.partition == anomaly.partition)
    return [measured for measured in failed if anomaly.type == f"COMPARATOR_{measured.type}_HIGH"]


def moves(measurement: Measurement) -> Iterator[tuple[str, str, str, bool]]:
    """What moved, its share before and now, and whether it rose. Moves that are tiny beside the largest are noise."""
    sizes = [abs(shift.share - shift.control_share) for shift in measurement.shifts]
    for shift, size in zip(measurement.shifts, sizes, strict=True):
        if size > max(sizes) / 50:
            label = cut(printable(shift.label), _LONGEST_LABEL)
            yield label, percent(shift.control_share), percent(shift.share), shift.share > shift.control_share
