"""The same rules, judged by stored statistics in place of rows."""

from collections.abc import Iterator, Mapping

from tfmeta.columns import Kind
from tfmeta.findings import Anomaly, Example, Finding, Unchecked
from tfmeta.paths import FeaturePath
from tfmeta.schema.model import CompiledFeature
from tfmeta.statistics.logical import misfits
from tfmeta.statistics.stored import StoredDataset, StoredFeature
from tfmeta.validation.compiled import FeaturePlan, Rules
from tfmeta.validation.concealing import CONCEALED_STATISTICS
from tfmeta.validation.rules.uniques import Uniques
from tfmeta.validation.rules.units import OneUnit
from tfmeta.validation.unknown_columns import with_unknown_columns
from tfmeta.validation.verdict import NO_DATA
from tfmeta.validation.violations import WRONG_TYPE, Cause


def judge_statistics(rules: Rules, dataset: StoredDataset) -> list[Finding]:
    if not dataset.rows:
        return [NO_DATA]
    findings: list[Finding] = list(rules.contradictions_among(lambda feature: feature in dataset.features))
    if dataset.malformed_rows:
        findings.append(Cause((), WRONG_TYPE, "text that cannot be parsed").in_statistics(rows=dataset.malformed_rows))
    findings += _among(rules, rules.plans, (), dataset)
    for feature in rules.schema.walk():
        if feature.path in rules.by_path and feature.path in dataset.features:
            findings += _annotations(feature, dataset.features[feature.path])
    for rule in rules.dataset_rules:
        findings += rule.judge_statistics(dataset)
    return findings


def _among(
    rules: Rules, plans: Mapping[str, FeaturePlan | None], parent: FeaturePath, dataset: StoredDataset
) -> list[Finding]:
    """The findings on the top-level features, or on the children of one struct."""
    columns = {stored.path[-1]: stored for stored in dataset.children(parent)}
    findings: list[Finding] = []
    for name, plan in plans.items():
        if plan is None:
            continue
        stored = columns.get(name)
        if stored is not None and stored.unreadable_rows:
            cause = Cause(plan.path, WRONG_TYPE, "values that cannot be typed")
            findings.append(cause.in_statistics(rows=stored.unreadable_rows))
        is_typed = stored is not None and stored.kind in (plan.kind, Kind.NULL)
        if stored is not None and plan.path in rules.logical_types and misfits(stored, rules.logical_types[plan.path]):
            is_typed = False
        is_concealed = stored is not None and stored.is_concealed and stored.present
        for rule in plan.rules:
            if is_typed and is_concealed and rule.reads_values and not isinstance(rule, OneUnit | Uniques):
                findings.append(Unchecked(plan.path, rule.name, CONCEALED_STATISTICS))
            elif is_typed or not rule.reads_values:
                findings += rule.judge_statistics(dataset)
        if stored is not None and stored.kind is plan.kind is Kind.STRUCT:
            findings += _among(rules, plan.children, plan.path, dataset)
    unknown: dict[FeaturePath, tuple[Example, ...]] = {(*parent, name): () for name in columns if name not in plans}
    return with_unknown_columns(findings, unknown, [(*parent, name) for name in plans if name not in columns])


def _annotations(feature: CompiledFeature, stored: StoredFeature) -> Iterator[Anomaly]:
    """What TFDV noted of a column that the schema does not say."""
    if not stored.present:
        return
    if "domain_info" in stored.custom and feature.domain_field is None:
        message = f"the statistics detected a domain that the schema lacks: {stored.custom['domain_info']}"
        yield Anomaly(stored.path, "SEMANTIC_DOMAIN_UPDATE", message, hint="add that domain to the feature")
    if stored.proto.HasField("validation_derived_source") and not feature.is_derived:
        message = "the statistics are of a derived feature, but the schema gives it no source"
        yield Anomaly(stored.path, "DERIVED_FEATURE_INVALID_SOURCE", message, hint="set its validation_derived_source")
