"""Validating each value of a partition column as a data set of its own, with every file read once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tfmeta import engines
from tfmeta.engines.job import Job
from tfmeta.findings import NULL_PARTITION, Anomaly, Finding, PartitionVerdict, Unchecked
from tfmeta.io.progress import Meter, reporting
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.where import column_named
from tfmeta.jobs.partition_series import NamedPartition, each_in_order, partition_series, with_types_from
from tfmeta.jobs.validate import Controls, Examination, Settings, examine, report_of, shown_statistics
from tfmeta.report import Report
from tfmeta.report.partitions import partition_name
from tfmeta.validation import Rules
from tfmeta.validation.ids import refuse_unknown_ids
from tfmeta.validation.verdict import NO_DATA, STOPPED_EARLY
from tfmeta.wording import counted, listed

if TYPE_CHECKING:
    from tfmeta.jobs.quarantine import Quarantine


def validate_partitions(
    rules: Rules, source: Source, settings: Settings, quarantine: Quarantine | None = None, *, column: str
) -> Report:
    """Only reports, and the statistics of the partition before, are kept from one partition to the next."""
    column_named(column, source.partition_columns)
    series = partition_series(with_types_from(source, settings.engine), column, rules.schema.sensitivity)
    controls = settings.controls or Controls()
    each = replace(settings, with_statistics=False, controls=controls if rules.has_comparators else None)
    others: dict[str, Job[Any]] = {}
    if settings.with_statistics:
        from tfmeta.statistics.job import StatisticsJob

        others["whole"] = statistics = StatisticsJob(rules.schema)
        measures = statistics.empty()
    quarantine = quarantine and quarantine.without_drafts()
    sorted_rows = quarantine and quarantine.empty()
    newest = next((partition for partition in reversed(series) if partition.name != NULL_PARTITION), None)

    def examined(partition: NamedPartition) -> Examination:
        if partition.source is None:
            return Examination(0, [replace(NO_DATA, message=partition.absence)])
        with reporting(None):
            return examine(rules, partition.source, each, others, quarantine)

    reports: dict[int, Report] = {}
    previous, meter = controls.previous, Meter(source.size)
    with closing(each_in_order(examined, series, engines.is_local(settings.engine, source))) as examinations:
        for place, (partition, examination) in enumerate(zip(series, examinations, strict=False)):
            if partition is not newest:
                examination.findings = [found for found in examination.findings if not _is_of_freshness(found)]
            before = None if partition.name == NULL_PARTITION else previous  # Null has no place in the order.
            reports[place] = report_of(rules, examination, replace(each, controls=replace(controls, previous=before)))
            reports[place].baselines = {}
            if examination.rows:
                previous = examination.current
            if partition.source is not None:
                meter.add(partition.source.size or 0)
                if quarantine is not None:
                    sorted_rows = quarantine.merge(sorted_rows or [], examination.sorted_rows)
                if settings.with_statistics:
                    measures = statistics.merge(measures, examination.states["whole"])
            if settings.fail_fast and not reports[place].ok:
                break
    report = _joined(rules, series, list(reports.values()), settings)
    report.partition_column, report.snapshot = column, source.snapshot
    if report.rows and report.complete:
        refuse_unknown_ids(settings.id_columns, rules.schema, report.anomalies)
    if settings.with_statistics and report.complete:
        report.statistics = shown_statistics(rules, statistics.facts(measures))
    if quarantine is not None:
        quarantine.finish(sorted_rows or [])
    return report


def _is_of_freshness(finding: Finding) -> bool:
    """Whether it is of a feature's max_age, by which every partition but the newest would be stale."""
    if isinstance(finding, Unchecked):
        return bool(finding.feature) and finding.constraint.endswith("max_age")
    return isinstance(finding, Anomaly) and bool(finding.feature) and finding.rule == "max_age"


def _joined(rules: Rules, series: Sequence[NamedPartition], reports: Sequence[Report], settings: Settings) -> Report:
    """One report from those of the first partitions, or of all."""
    joined = report_of(rules, Examination(0, [NO_DATA]), settings)
    if not reports:
        return joined
    named = [(partition.name, report) for partition, report in zip(series, reports, strict=False)]
    joined.rows = sum(report.rows for report in reports)
    joined.anomalies = [replace(found, partition=name) for name, report in named for found in report.anomalies]
    joined.drift = [replace(measured, partition=name) for name, report in named for measured in report.drift]
    joined.unchecked = list(_unchecked(named))
    joined.partitions = [_verdict(name, report) for name, report in named]
    joined.complete = len(reports) == len(series) and all(report.complete for report in reports)
    if not joined.complete:
        joined.unchecked.append(STOPPED_EARLY)
    if settings.max_bad is not None:
        joined.bad_rows = sum(report.bad_rows or 0 for report in reports)
    return joined


def _verdict(name: str, report: Report) -> PartitionVerdict:
    errors = sum(anomaly.severity == "ERROR" for anomaly in report.anomalies)
    return PartitionVerdict(
        None if name == NULL_PARTITION else name, report.rows, errors, len(report.anomalies) - errors
    )


def _unchecked(named: Sequence[tuple[str, Report]]) -> Iterator[Unchecked]:
    """Each once. One that does not hold of all partitions with rows names those of which it does."""
    names: dict[Unchecked, list[str]] = {}
    for name, report in named:
        for unchecked in report.unchecked:
            names.setdefault(unchecked, []).append(name)
    names.pop(STOPPED_EARLY, None)
    with_rows = {name for name, report in named if report.rows}
    for unchecked, some in names.items():
        if with_rows.issubset(some):
            yield unchecked
        else:
            which = "partition" if len(some) == 1 else f"{counted(len(some), 'partition')}:"
            yield replace(unchecked, reason=f"{unchecked.reason} (in {which} {listed([*map(partition_name, some)])})")
