"""Validation from end to end: one pass gathers evidence, and statistics and quarantined rows where asked."""

# Statistics and quarantine are imported on use: a plain run must start quickly.
from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tfmeta import engines
from tfmeta.engines.job import Job
from tfmeta.findings import Anomaly, Finding, Measurement, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.io.request import expected_types
from tfmeta.io.sources.opening import Source
from tfmeta.jobs.keys import with_key_marks
from tfmeta.jobs.together import Together
from tfmeta.report import Report
from tfmeta.validation import Evidence, Rules, Scan
from tfmeta.validation.lookahead import looked_ahead
from tfmeta.validation.rules.units import unsettled_fractions
from tfmeta.validation.verdict import NO_DATA, STOPPED_EARLY, certain_anomalies, judge, one_of_each

if TYPE_CHECKING:
    from tfmeta.jobs.quarantine import Quarantine
    from tfmeta.proto import DatasetFeatureStatisticsList
    from tfmeta.statistics.stored import StoredDataset


@dataclass(frozen=True)
class ValidationJob:
    """Scans each batch once, for the evidence and for the marks by which a `quarantine` sorts its rows.

    Its state is the evidence, and the quarantine's state or None.
    """

    rules: Rules
    max_examples: int
    quarantine: Quarantine | None = None

    def empty(self) -> tuple[Evidence, Any]:
        return Evidence.empty(self.rules), self.quarantine and self.quarantine.empty()

    def scan(self, batch: Batch) -> tuple[Evidence, Any]:
        scan = Scan(self.rules, batch, self.max_examples)
        return scan.evidence(), self.quarantine and self.quarantine.sort(batch, scan.marks())

    def merge(self, earlier: tuple[Evidence, Any], later: tuple[Evidence, Any]) -> tuple[Evidence, Any]:
        return earlier[0].merge(later[0], self.rules), self.quarantine and self.quarantine.merge(earlier[1], later[1])

    def has_failed(self, evidence: Evidence) -> bool:
        anomalies = certain_anomalies(self.rules, evidence)
        return any(not self.rules.leniency.lowers(anomaly) for anomaly in anomalies)


@dataclass(frozen=True)
class Controls:
    """The data sets that comparators hold the current one to."""

    previous: StoredDataset | None = None
    serving: StoredDataset | None = None
    previous_version: StoredDataset | None = None


@dataclass(frozen=True)
class Settings:
    """How to validate, beyond what the rules say."""

    max_examples: int = 5
    controls: Controls | None = None
    fail_fast: bool = False
    with_statistics: bool = False
    engine: engines.EngineLike = None


def validate_source(rules: Rules, source: Source, settings: Settings, quarantine: Quarantine | None = None) -> Report:
    return validate_beside(rules, source, settings, {}, quarantine)[0]


def validate_beside(
    rules: Rules,
    source: Source,
    settings: Settings,
    others: Mapping[str, Job[Any]],
    quarantine: Quarantine | None = None,
) -> tuple[Report, dict[str, Any]]:
    """Validate in one pass with other jobs, and give their states too."""
    if quarantine is not None:
        rules, source = with_key_marks(rules, source, settings.engine)
        rules = looked_ahead(rules, source)
    validation = ValidationJob(rules, settings.max_examples, quarantine)
    jobs: dict[str, Job[Any]] = {"validation": validation, **others}
    if settings.with_statistics or settings.controls is not None:
        from tfmeta.statistics.job import StatisticsJob
        from tfmeta.validation.comparators import compared_features

        compared = (compared_features(rules.schema, rules.environment, kind) for kind in ("drift", "skew"))
        features = None if settings.with_statistics else frozenset().union(*compared)
        jobs["statistics"] = statistics = StatisticsJob(rules.schema, features=features)
    until = (lambda states: validation.has_failed(states["validation"][0])) if settings.fail_fast else None
    is_alone = len(jobs) == 1 and quarantine is None
    # The prefilter takes many row groups at a time, so fail-fast would stop later than it can.
    if is_alone and not settings.fail_fast and source.files:
        from tfmeta.validation.prefilter.source import prefiltered

        source = prefiltered(source, rules.prefilter.for_pages, rules.prefilter.stored_types)
    states = engines.run(Together(jobs), source, settings.engine, until=until, spare_thread=is_alone)
    evidence, sorted_rows = states["validation"]
    findings: list[Finding]
    if settings.fail_fast and evidence.rows and validation.has_failed(evidence):
        findings, current = [*certain_anomalies(rules, evidence), STOPPED_EARLY], None
    else:
        findings = judge(rules, evidence, source.rereadable)
        current = statistics.facts(states["statistics"]) if "statistics" in jobs else None
    report = _report(rules, evidence.rows, findings, current, settings)
    report.snapshot = source.snapshot
    if quarantine is not None:
        quarantine.finish(sorted_rows)
    return report, states


def validate_stored(rules: Rules, dataset: StoredDataset, settings: Settings) -> Report:
    from tfmeta.statistics.converting import as_declared
    from tfmeta.validation.stored import judge_statistics

    declared = as_declared(dataset, expected_types(rules.schema))
    findings = [*judge_statistics(rules, declared), *unsettled_fractions(dataset, declared)]
    return _report(rules, dataset.proto.num_examples, findings, declared, settings)


def _report(
    rules: Rules, rows: int, found: Iterable[Finding], current: StoredDataset | None, settings: Settings
) -> Report:
    findings = [*found, *rules.unchecked]
    complete = STOPPED_EARLY not in findings
    controls = settings.controls or Controls()
    if complete and rules.has_comparators and NO_DATA not in findings:
        from tfmeta.validation.comparators import compare

        compared = controls.previous, controls.serving, controls.previous_version
        findings += compare(rules.schema, rules.environment, current, *compared)
    baselines = {"drift": controls.previous, "skew": controls.serving}
    return Report(
        rows=rows,
        anomalies=_in_order(rules, [finding for finding in findings if isinstance(finding, Anomaly)]),
        drift=[finding for finding in findings if isinstance(finding, Measurement)],
        unchecked=dict.fromkeys(finding for finding in findings if isinstance(finding, Unchecked)),
        schema=rules.schema.proto,
        features=rules.features,
        statistics=_as_list(current) if current is not None and settings.with_statistics else None,
        baselines={kind: _as_list(dataset) for kind, dataset in baselines.items() if dataset is not None},
        complete=complete,
    )


def _in_order(rules: Rules, anomalies: list[Anomaly]) -> list[Anomaly]:
    """The data set's first, then those of features in the schema's order, then the rest by name."""

    def place(anomaly: Anomaly) -> tuple[Any, ...]:
        feature_index = rules.feature_indexes.get(anomaly.feature, len(rules.by_path))
        return bool(anomaly.feature), feature_index, anomaly.feature, anomaly.type, anomaly.rule or ""

    return sorted(map(rules.leniency.apply, one_of_each(anomalies)), key=place)


def _as_list(dataset: StoredDataset) -> DatasetFeatureStatisticsList:
    from tfmeta.proto import DatasetFeatureStatisticsList

    return DatasetFeatureStatisticsList(datasets=[dataset.proto])
