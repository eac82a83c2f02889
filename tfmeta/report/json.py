"""The report for programs: values that every JSON parser accepts."""

import math
from contextlib import suppress
from typing import Any

from tfmeta.findings import CONCEALED, NULL_PARTITION, Anomaly, Example, Measurement, Unchecked
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import integer_text, well_formed

FORMAT_VERSION = 1


def report_dict(report: ReportContents) -> dict[str, Any]:
    fields = {
        "format_version": FORMAT_VERSION,
        "ok": report.ok,
        "rows": report.rows,
        "complete": report.complete,
        "anomalies": [_anomaly(anomaly) for anomaly in report.anomalies],
        "drift": [_measurement(measurement) for measurement in report.drift],
        "unchecked": [_unchecked(unchecked) for unchecked in report.unchecked],
    }
    if report.snapshot is not None:
        fields["snapshot"] = report.snapshot
    if report.now is not None:
        fields["now"] = report.now
    if report.bad_rows is not None:
        fields["bad_rows"] = report.bad_rows
    if report.partition_column is not None:
        fields["partitions"] = [{"value": each.value, "rows": each.rows, "ok": each.ok} for each in report.partitions]
    return {key: _strict(value) for key, value in fields.items()}


def _anomaly(anomaly: Anomaly) -> dict[str, Any]:
    return {
        "feature": anomaly.feature,
        "type": anomaly.type,
        "severity": anomaly.severity,
        "message": anomaly.message,
        "count": anomaly.count,
        "examples": [_example(example) for example in anomaly.examples],
        "expected": anomaly.expected,
        "hint": anomaly.hint,
        **({} if anomaly.tensor is None else {"tensor": anomaly.tensor}),
        **({} if anomaly.rule is None else {"rule": anomaly.rule}),
        **({} if anomaly.description is None else {"description": anomaly.description}),
        **_partition(anomaly.partition),
    }


def _partition(value: str | None) -> dict[str, Any]:
    return {} if value is None else {"partition": None if value == NULL_PARTITION else value}


def _example(example: Example) -> dict[str, Any]:
    fields = {"file": example.file, "row": example.row, "line": example.line, "value": example.value}
    if example.id is not None:
        fields["id"] = dict(example.id)
    if (first := example.first) is not None:
        fields["first"] = {"file": first.file, "row": first.row, "line": first.line}
    if isinstance(example.value, bytes) and not _is_utf8(example.value):
        import base64

        fields["value_base64"] = base64.b64encode(example.value).decode()
    return fields


def _is_utf8(value: bytes) -> bool:
    with suppress(UnicodeDecodeError):
        value.decode()
        return True
    return False


def _measurement(measurement: Measurement) -> dict[str, Any]:
    return {
        "feature": measurement.feature,
        "kind": measurement.kind,
        "type": measurement.type,
        "value": measurement.value,
        "threshold": measurement.threshold,
        "ok": measurement.ok,
        "shifts": [{"label": s.label, "control_share": s.control_share, "share": s.share} for s in measurement.shifts],
        "note": measurement.note,
        **_partition(measurement.partition),
    }


def _unchecked(unchecked: Unchecked) -> dict[str, Any]:
    return {"feature": unchecked.feature, "constraint": unchecked.constraint, "reason": unchecked.reason}


def _strict(value: Any) -> Any:
    """The value in JSON's own types. What JSON cannot hold becomes a string."""
    if value is CONCEALED:
        return None
    match value:
        case None | bool():
            return value
        case str():
            return well_formed(value)
        case bytes():
            return value.decode(errors="backslashreplace")
        case int():
            return value if -(2**63) <= value < 2**64 else integer_text(value)
        case float() if math.isnan(value):
            return "NaN"
        case float():
            return float(value) if math.isfinite(value) else "Infinity" if value > 0 else "-Infinity"
        case list() | tuple():
            return [_strict(item) for item in value]
        case dict():
            return {str(_strict(key)): _strict(item) for key, item in value.items()}
    if type(value).__module__ == "numpy":
        return _strict(value.tolist())
    return well_formed(str(value))
