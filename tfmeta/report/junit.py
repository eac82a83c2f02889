"""The report as JUnit XML, which CI systems show as tests: one for the data set, and each feature, rule and key."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tfmeta.findings import Anomaly, Measurement, Unchecked
from tfmeta.paths import FeaturePath, serialize_path
from tfmeta.report.contents import ReportContents
from tfmeta.report.display import feature_name, printable, sentence_text
from tfmeta.report.outline import by_feature, measurement_sentence
from tfmeta.report.rules import rule_of, rule_texts
from tfmeta.report.text import TextLayout

_DATA_SET = feature_name(())


def report_xml(report: ReportContents) -> str:
    rules = rule_texts(report.schema)
    layout, drift = TextLayout(rules=rules), by_feature(report.drift)
    anomalies = by_feature(found for found in report.anomalies if rule_of(found, rules) is None)
    unchecked = by_feature(found for found in report.unchecked if rule_of(found, rules) is None)
    suites = Element("testsuites", name="tfmeta")
    suite = SubElement(suites, "testsuite", name="tfmeta")
    SubElement(SubElement(suite, "properties"), "property", name="rows", value=str(report.rows))
    stopped = None if report.complete else "validation stopped at the first error, before the end of the data"
    for path in dict.fromkeys([(), *report.features, *anomalies, *drift, *unchecked]):
        case = SubElement(suite, "testcase", classname="tfmeta", name=_case_name(path), time="0")
        _fill(case, layout, anomalies.get(path, ()), drift.get(path, ()), unchecked.get(path, ()), stopped)
    for rule in rules.values():
        case = SubElement(suite, "testcase", classname="tfmeta.rules", name=rule.title, time="0")
        broken = [found for found in report.anomalies if rule_of(found, rules) is rule]
        skipped = [found for found in report.unchecked if rule_of(found, rules) is rule]
        _fill(case, layout, broken, (), skipped, sentence_text(skipped[0].reason) if skipped else stopped)
    totals = {"tests": "testcase", "failures": "testcase/failure", "skipped": "testcase/skipped"}
    for element in (suites, suite):
        element.attrib.update(
            {name: str(len(suite.findall(tag))) for name, tag in totals.items()}, errors="0", time="0"
        )
    ElementTree.indent(suites)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(suites, encoding="unicode")


def _fill(
    case: Element,
    layout: TextLayout,
    anomalies: Sequence[Anomaly],
    drift: Sequence[Measurement],
    unchecked: Sequence[Unchecked],
    why_skipped: str | None,
) -> None:
    """Errors fail a case, and the other findings are its output. One without errors is skipped if there is a reason."""
    errors = [anomaly for anomaly in anomalies if anomaly.severity == "ERROR"]
    if errors:
        _add_failure(case, errors, layout.anomalies(errors, drift))
    elif why_skipped is not None:
        SubElement(case, "skipped", message=why_skipped)
    remarks = layout.anomalies([anomaly for anomaly in anomalies if anomaly.severity != "ERROR"], drift)
    remarks += (measurement_sentence(measurement) for measurement in drift if measurement.ok)
    remarks += (sentence_text(f"not checked: {skipped.constraint}: {skipped.reason}") for skipped in unchecked)
    if remarks:
        SubElement(case, "system-out").text = "\n".join(remarks)


def _case_name(path: FeaturePath) -> str:
    """CI systems tell cases apart by name, so a column "a.b" and the field b of a struct a must differ."""
    name = printable(serialize_path(path)) if path else _DATA_SET
    return f"'{name}'" if path and name == _DATA_SET else name


def _add_failure(case: Element, errors: Sequence[Anomaly], lines: Sequence[str]) -> None:
    """One element for all errors, because many CI systems show only a case's first."""
    message = "; ".join(sentence_text(error.message) for error in errors)
    types = " ".join(error.type for error in errors)
    SubElement(case, "failure", message=message, type=types).text = "\n".join(lines)
