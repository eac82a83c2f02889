"""The report as JUnit XML, which CI systems show as tests: one for each feature, and one for the data set."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tfmeta.findings import Anomaly
from tfmeta.paths import FeaturePath, serialize_path
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import feature_name, printable, sentence_text
from tfmeta.report.outline import by_feature, measurement_sentence
from tfmeta.report.text import TextLayout

_DATA_SET = feature_name(())


def report_xml(report: ReportContents) -> str:
    anomalies, drift, unchecked = by_feature(report.anomalies), by_feature(report.drift), by_feature(report.unchecked)
    layout = TextLayout()
    suites = Element("testsuites", name="tfmeta")
    suite = SubElement(suites, "testsuite", name="tfmeta")
    SubElement(SubElement(suite, "properties"), "property", name="rows", value=str(report.rows))
    for path in dict.fromkeys([(), *report.features, *anomalies, *drift, *unchecked]):
        case = SubElement(suite, "testcase", classname="tfmeta", name=_case_name(path), time="0")
        errors = [anomaly for anomaly in anomalies.get(path, ()) if anomaly.severity == "ERROR"]
        warnings = [anomaly for anomaly in anomalies.get(path, ()) if anomaly.severity != "ERROR"]
        if errors:
            _add_failure(case, errors, layout.anomalies(errors, drift.get(path, ())))
        elif not report.complete:
            SubElement(case, "skipped", message="validation stopped at the first error, before the end of the data")
        remarks = layout.anomalies(warnings, drift.get(path, ()))
        remarks += (measurement_sentence(measurement) for measurement in drift.get(path, ()) if measurement.ok)
        remarks += (sentence_text(f"not checked: {u.constraint}: {u.reason}") for u in unchecked.get(path, ()))
        if remarks:
            SubElement(case, "system-out").text = "\n".join(remarks)
    totals = {"tests": "testcase", "failures": "testcase/failure", "skipped": "testcase/skipped"}
    for element in (suites, suite):
        element.attrib.update(
            {name: str(len(suite.findall(tag))) for name, tag in totals.items()}, errors="0", time="0"
        )
    ElementTree.indent(suites)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(suites, encoding="unicode")


def _case_name(path: FeaturePath) -> str:
    """CI systems tell cases apart by name, so a column "a.b" and the field b of a struct a must differ."""
    name = printable(serialize_path(path)) if path else _DATA_SET
    return f"'{name}'" if path and name == _DATA_SET else name


def _add_failure(case: Element, errors: Sequence[Anomaly], lines: Sequence[str]) -> None:
    """One element for all errors, because many CI systems show only a case's first."""
    message = "; ".join(sentence_text(error.message) for error in errors)
    types = " ".join(error.type for error in errors)
    SubElement(case, "failure", message=message, type=types).text = "\n".join(lines)
