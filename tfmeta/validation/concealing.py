"""Findings and marks without the values of sensitive features. Rules know nothing of this: it is done after them."""

from dataclasses import replace
from typing import Any

from tfmeta.findings import Anomaly, Example, Finding, Measurement
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import CompiledSchema
from tfmeta.validation.violations import CUSTOM, Violation

CONCEALED_STATISTICS = "the statistics hold no values of the feature, since it is sensitive"
_WITHHELD = "the figures are not shown, since the feature is sensitive"


def concealed_finding(finding: Finding, schema: CompiledSchema) -> Finding:
    is_sensitive = schema.sensitivity.covers(finding.feature)
    if isinstance(finding, Measurement) and is_sensitive:
        return replace(finding, shifts=(), note=None)
    if not isinstance(finding, Anomaly):
        return finding
    anomaly = replace(finding, examples=tuple(_example(each, finding.feature, schema) for each in finding.examples))
    return _without_figures(anomaly) if is_sensitive and anomaly.count is None else anomaly


def concealed_mark(mark: Violation, schema: CompiledSchema) -> Violation:
    return replace(mark, value_at=lambda row: _value(mark.value_at(row), mark.cause.feature, schema))


def _example(example: Example, feature: FeaturePath, schema: CompiledSchema) -> Example:
    ids = example.id and {name: _value({name: value}, (), schema)[name] for name, value in example.id.items()}
    # Most sources have renamed their files already, but not a dataset that pyarrow reads for us.
    file = example.file and schema.sensitivity.concealed_folders(example.file)
    first = example.first and _example(example.first, feature, schema)
    return replace(example, file=file, value=_value(example.value, feature, schema), id=ids, first=first)


def _value(value: object, feature: FeaturePath, schema: CompiledSchema) -> Any:
    """The value of a sparse or weighted feature is an object of its columns, as that of a rule or key is."""
    is_composite = feature not in schema.by_path and any(each.path == feature for each in schema.all_composites)
    return schema.sensitivity.concealed(value, () if is_composite else feature)


def _without_figures(anomaly: Anomaly) -> Anomaly:
    """An anomaly that counts rows is worded from the schema alone. Any other may quote the data, so it is cut.

    Those of TFDV's types give what was seen after a colon. A comparator's hint may give the range of the values.
    """
    if anomaly.type == CUSTOM:
        return replace(anomaly, message=f"it fails the check {anomaly.rule!r}; {_WITHHELD}", hint=None)
    found, colon, _ = anomaly.message.partition(": ")
    hint = None if anomaly.type.startswith("COMPARATOR_") else anomaly.hint
    return replace(anomaly, message=f"{found}; {_WITHHELD}" if colon else found, hint=hint)
