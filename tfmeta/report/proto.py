"""The report as the Anomalies message of TFDV and TFX."""

from tfmeta.findings import Anomaly
from tfmeta.paths import serialize_path
from tfmeta.proto import Anomalies, AnomalyInfo, DriftSkewInfo
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import well_formed
from tfmeta.report.outline import anomaly_sentence, by_feature
from tfmeta.schema.exporting import without_own_fields

_NO_DATA = "NO_DATA_IN_SPAN"
_MEASUREMENT_TYPES = frozenset(DriftSkewInfo.Measurement.Type.keys())


def anomalies_message(report: ReportContents) -> Anomalies:
    baseline = None if report.schema is None else without_own_fields(report.schema)[0]
    message = Anomalies(baseline=baseline, anomaly_name_format=Anomalies.SERIALIZED_PATH)
    # An empty partition is a fault of the data set. To TFX, `data_missing` says that there is no data at all.
    found = [anomaly for anomaly in report.anomalies if anomaly.type != _NO_DATA or anomaly.partition is not None]
    if len(found) < len(report.anomalies):
        message.data_missing = True
    for path, anomalies in by_feature(found).items():
        steps = [well_formed(step) for step in path]
        info = message.anomaly_info[serialize_path(steps)] if path else message.dataset_anomaly_info
        if path:
            info.path.step.extend(steps)
        _describe(info, anomalies)
    for path, measurements in by_feature(report.drift).items():
        distances = message.drift_skew_info.add(path={"step": map(well_formed, path)})
        for measured in measurements:
            field = distances.drift_measurements if measured.kind == "drift" else distances.skew_measurements
            # TFDV could not load a type that it does not know.
            known = measured.type if measured.type in _MEASUREMENT_TYPES else "UNKNOWN"
            field.add(type=known, value=measured.value, threshold=measured.threshold)
    return message


def _describe(info: AnomalyInfo, anomalies: list[Anomaly]) -> None:
    for anomaly in anomalies:
        title = well_formed(anomaly.rule or anomaly.type.replace("_", " ").capitalize())
        info.reason.add(type=anomaly.type, short_description=title, description=anomaly_sentence(anomaly) + ".")
    info.severity = AnomalyInfo.ERROR if any(a.severity == "ERROR" for a in anomalies) else AnomalyInfo.WARNING
    info.short_description = info.reason[0].short_description if len(anomalies) == 1 else "Multiple errors"
    about = dict.fromkeys(f"({well_formed(anomaly.description)})" for anomaly in anomalies if anomaly.description)
    info.description = " ".join([*(reason.description for reason in info.reason), *about])
