"""Validation from end to end: one pass gathers evidence, and statistics and quarantined rows where asked."""

# Statistics and quarantine are imported on use: a plain run must start quickly.
from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from tfmeta import engines
from tfmeta.engines.job import Job
from tfmeta.findings import Anomaly, Finding, Measurement, Unchecked
from tfmeta.io.batch import Batch
from tfmeta.io.request import expected_types
from tfmeta.io.sources.opening import Source
from tfmeta.jobs.keys import keys_judged_last, with_key_marks
from tfmeta.jobs.together import Together
from tfmeta.paths import FeaturePath
from tfmeta.report import Report
from tfmeta.validation import Evidence, Rules, Scan
from tfmeta.validation.bad_rows import BadRows
from tfmeta.validation.concealing import concealed_finding
from tfmeta.validation.ids import refuse_unknown_ids
from tfmeta.validation.lookahead import looked_ahead, with_input_types
from tfmeta.validation.rules.units import unsettled_fractions
from tfmeta.validation.verdict import NO_DATA, STOPPED_EARLY, certain_anomalies, judge, needs_cleared_rows, one_of_each
from tfmeta.validation.violations import AnomalyKey

if TYPE_CHECKING:
    from fractions import Fraction

    from tfmeta.jobs.quarantine import Quarantine
    from tfmeta.proto import DatasetFeatureStatisticsList
    from tfmeta.statistics.stored import StoredDataset

_NO_BAD_ROWS = BadRows()


class ValidationState(NamedTuple):
    """`sorted_rows` is the quarantine's state, if there is one."""

    evidence: Evidence
    bad_rows: BadRows
    sorted_rows: Any


@dataclass(frozen=True)
class ValidationJob:
    """Scans each batch once, for the evidence and for the marks of the bad rows.

    A `quarantine` sorts the rows by those marks, and with `counts_bad_rows` they are counted.
    """

    rules: Rules
    max_examples: int
    quarantine: Quarantine | None = None
    counts_bad_rows: bool = False
    _examples: Counter[AnomalyKey] = field(default_factory=Counter, init=False)
    _illustrated: set[AnomalyKey] = field(default_factory=set, init=False)

    def empty(self) -> ValidationState:
        return ValidationState(Evidence.empty(self.rules), _NO_BAD_ROWS, self.quarantine and self.quarantine.empty())

    def scan(self, batch: Batch) -> ValidationState:
        scan = Scan(self.rules, batch, self.max_examples)
        marks = scan.marks() if self.quarantine or self.counts_bad_rows else []
        bad_rows = BadRows.of(marks) if self.counts_bad_rows else _NO_BAD_ROWS
        evidence = scan.evidence(self._illustrated)
        return ValidationState(evidence, bad_rows, self.quarantine and self.quarantine.sort(batch, marks))

    def follow(self, state: ValidationState) -> None:
        """Takes note of each block in the data's order, so that later ones make no examples that would be dropped."""
        for key, tally in state.evidence.violations.items():
            self._examples[key] += len(tally.examples)
            if self._examples[key] >= self.max_examples:
                self._illustrated.add(key)
        if self.quarantine is not None:
            self.quarantine.advance(state.sorted_rows)

    def merge(self, earlier: ValidationState, later: ValidationState) -> ValidationState:
        return ValidationState(
            earlier.evidence.merge(later.evidence, self.rules),
            earlier.bad_rows.merge(later.bad_rows),
            self.quarantine and self.quarantine.merge(earlier.sorted_rows, later.sorted_rows),
        )

    def has_failed(self, state: ValidationState) -> bool:
        """Rows that are counted as bad fail nothing yet, since later rows may bring their share down."""
        anomalies = certain_anomalies(self.rules, state.evidence)
        return any(not (self.rules.leniency.lowers(each) or state.bad_rows.account_for(each)) for each in anomalies)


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
    max_bad: Fraction | None = None
    id_columns: tuple[FeaturePath, ...] = ()


@dataclass(slots=True)
class Examination:
    """What is known of some data before it is compared with any other.

    Attributes:
        current: Its statistics, if they were computed.
        states: The state of each job that shared the pass, by name.
        sorted_rows: The quarantine's state.
    """

    rows: int
    findings: list[Finding]
    current: StoredDataset | None = None
    bad_rows: BadRows = _NO_BAD_ROWS
    states: dict[str, Any] = field(default_factory=dict)
    sorted_rows: Any = None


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
    examination = examine(rules, source, settings, others, quarantine)
    report = report_of(rules, examination, settings)
    report.snapshot = source.snapshot
    if report.rows and report.complete:
        refuse_unknown_ids(settings.id_columns, rules.schema, report.anomalies)
    if quarantine is not None:
        quarantine.finish(examination.sorted_rows)
    return report, examination.states


def examine(
    rules: Rules, source: Source, settings: Settings, others: Mapping[str, Job[Any]], quarantine: Quarantine | None
) -> Examination:
    """The pass over the data, and the verdict of every rule."""
    if settings.id_columns:
        rules = replace(rules, id_columns=settings.id_columns)
        if rules.schema.unique_keys or rules.schema.foreign_keys:  # Their examples get their ids after the pass.
            from tfmeta.io.sources.spooled import repeatable

            source = repeatable(source)
    rules = with_input_types(rules, source)
    counts_bad_rows = settings.max_bad is not None
    if quarantine is not None or counts_bad_rows:
        rules, source = with_key_marks(rules, source, settings.engine)
        rules = looked_ahead(rules, source)
    validation = ValidationJob(rules, settings.max_examples, quarantine, counts_bad_rows)
    jobs: dict[str, Job[Any]] = {"validation": validation, **others}
    if settings.with_statistics or settings.controls is not None:
        from tfmeta.statistics.job import StatisticsJob
        from tfmeta.validation.comparators import compared_features

        compared = (compared_features(rules.schema, rules.environment, kind) for kind in ("drift", "skew"))
        features = None if settings.with_statistics else frozenset().union(*compared)
        jobs["statistics"] = statistics = StatisticsJob(rules.schema, features=features)
    until = (lambda states: validation.has_failed(states["validation"])) if settings.fail_fast else None
    is_alone = len(jobs) == 1 and quarantine is None
    scanned = source
    if is_alone and source.files:
        from tfmeta.validation.prefilter.source import prefiltered

        every_rule = [*rules.feature_rules, *rules.dataset_rules]
        scanned = prefiltered(source, rules.prefilter.for_pages, every_rule, may_stop=settings.fail_fast)

    def run(job: ValidationJob, data: Source) -> dict[str, Any]:
        return engines.run(
            Together(jobs | {"validation": job}),
            data,
            settings.engine,
            until=until,
            spare_thread=is_alone,
            large_states=bool(keys_judged_last(rules)),
            follow=lambda states: job.follow(states["validation"]),
        )

    states = run(validation, scanned)
    if scanned is not source and needs_cleared_rows(rules, states["validation"].evidence, source.rereadable):
        states = run(replace(validation), source)
    evidence, bad_rows, sorted_rows = state = states["validation"]
    findings: list[Finding]
    if settings.fail_fast and evidence.rows and validation.has_failed(state):
        findings, current = [*certain_anomalies(rules, evidence), STOPPED_EARLY], None
    else:
        findings = judge(rules, evidence, source.rereadable)
        current = statistics.facts(states["statistics"]) if "statistics" in jobs else None
    if settings.id_columns:
        from tfmeta.jobs.ids import with_late_ids

        findings = with_late_ids(findings, source, settings.id_columns, settings.engine)
    return Examination(evidence.rows, findings, current, bad_rows, states, sorted_rows)


def validate_stored(rules: Rules, dataset: StoredDataset, settings: Settings) -> Report:
    from tfmeta.statistics.converting import as_declared
    from tfmeta.validation.stored import judge_statistics

    declared = as_declared(dataset, expected_types(rules.schema))
    findings = [*judge_statistics(rules, declared), *unsettled_fractions(dataset, declared, rules.logical_types)]
    return report_of(rules, Examination(dataset.proto.num_examples, findings, declared), settings)


def report_of(rules: Rules, examination: Examination, settings: Settings) -> Report:
    """Compare with the controls, settle severities, and take out what is sensitive. Every report is made here."""
    findings, current = [*examination.findings, *rules.unchecked], examination.current
    complete = STOPPED_EARLY not in findings
    controls = settings.controls or Controls()
    if complete and rules.has_comparators and not any(map(_is_of_no_data, findings)):
        from tfmeta.validation.comparators import compare

        compared = controls.previous, controls.serving, controls.previous_version
        findings += compare(rules.schema, rules.environment, current, *compared)
    if settings.max_bad is not None and examination.bad_rows.count <= settings.max_bad * examination.rows:
        findings = examination.bad_rows.lowering(findings)
    if rules.schema.sensitivity:
        findings = [
            each if each in rules.contradictions else concealed_finding(each, rules.schema) for each in findings
        ]
    baselines = {"drift": controls.previous, "skew": controls.serving}
    report = Report(
        rows=examination.rows,
        anomalies=_in_order(rules, [_described(each, rules) for each in findings if isinstance(each, Anomaly)]),
        drift=[finding for finding in findings if isinstance(finding, Measurement)],
        unchecked=dict.fromkeys(finding for finding in findings if isinstance(finding, Unchecked)),
        schema=rules.schema.proto,
        features=rules.features,
        statistics=shown_statistics(rules, current) if current is not None and settings.with_statistics else None,
        baselines={kind: shown_statistics(rules, each) for kind, each in baselines.items() if each is not None},
        complete=complete,
    )
    if settings.max_bad is not None:
        report.bad_rows = examination.bad_rows.count
    return report


def _is_of_no_data(finding: Finding) -> bool:
    return isinstance(finding, Anomaly) and finding.type == NO_DATA.type


def _described(anomaly: Anomaly, rules: Rules) -> Anomaly:
    """With the description of its feature, rule or key, or that of the constraints on the number of rows."""
    if anomaly.type.endswith("_NUM_EXAMPLES"):
        return replace(anomaly, description=rules.schema.row_count_description)
    named = (each for each in rules.schema.named_constraints if each.name == anomaly.rule)
    subject = rules.schema.by_path.get(anomaly.feature) if anomaly.feature else next(named, None)
    return replace(anomaly, description=subject.description) if subject and subject.description else anomaly


def _in_order(rules: Rules, anomalies: list[Anomaly]) -> list[Anomaly]:
    """The data set's first, then those of features in the schema's order, then the rest by name."""

    def place(anomaly: Anomaly) -> tuple[Any, ...]:
        feature_index = rules.feature_indexes.get(anomaly.feature, len(rules.by_path))
        return bool(anomaly.feature), feature_index, anomaly.feature, anomaly.type, anomaly.rule or ""

    return sorted(map(rules.leniency.apply, one_of_each(anomalies)), key=place)


def shown_statistics(rules: Rules, dataset: StoredDataset) -> DatasetFeatureStatisticsList:
    from tfmeta.proto import DatasetFeatureStatisticsList
    from tfmeta.statistics.concealing import concealed

    return DatasetFeatureStatisticsList(datasets=[concealed(dataset, rules.schema.sensitivity).proto])
