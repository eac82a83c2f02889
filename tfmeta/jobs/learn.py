"""Learning a schema from past partitions: a look at a few of them, and then one pass over all."""

import re
import warnings
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from tfmeta import engines
from tfmeta.columns import Kind, LogicalType
from tfmeta.errors import Notice, UsageError
from tfmeta.findings import NULL_PARTITION
from tfmeta.inference.infer import Extras
from tfmeta.inference.infer_logical import declaring
from tfmeta.inference.learning.candidates import Sample, propose
from tfmeta.inference.learning.history import History
from tfmeta.inference.learning.learner import LearnedSchema, Learner
from tfmeta.inference.learning.measuring import CandidateJob
from tfmeta.io.batch import Batch
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.progress import Meter, reporting
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.io.sources.where import column_named
from tfmeta.jobs.partition_series import NamedPartition, each_in_order, partition_series, with_types_from
from tfmeta.jobs.together import Together
from tfmeta.proto import RowRule, Schema
from tfmeta.schema.compiler import compile_schema
from tfmeta.statistics.job import StatisticsJob, StatisticsState
from tfmeta.statistics.recognition import statistics_among
from tfmeta.wording import counted

_LEAST_PARTITIONS = 3
_SAMPLED_ROWS = 16_384


def learn(
    data: DataLike, by: str, extras: Extras, read_options: ReadOptionsLike, engine: engines.EngineLike
) -> LearnedSchema:
    if not isinstance(by, str):
        raise UsageError(f"by is {by!r}; it must be the name of one partition column, such as 'dt'")
    if extras.ranges or extras.drift_threshold is not None:
        raise UsageError("--by learns bounds and thresholds itself, so leave out --ranges and --drift-threshold")
    if extras.tensors or extras.transforms:
        raise UsageError("--by writes a gate, which declares no tensors; infer those without --by, and copy them in")
    if statistics_among(data) is not None:
        raise UsageError("learning by partition reads rows, which statistics do not hold; give the data itself")
    source = open_source(data, None, read_options, infer_types=True)
    column_named(by, source.partition_columns)
    source = with_types_from(source, engine)
    series = partition_series(source, by, compile_schema(Schema()).sensitivity)
    partitions = [each for each in series if each.source is not None and each.name != NULL_PARTITION]
    _refuse_too_few(len(partitions), by)
    if any(each.name == NULL_PARTITION for each in series):
        warnings.warn(
            f"the rows in which {by!r} is null belong to no partition, and are left out", Notice, stacklevel=2
        )
    days = _days([each.name for each in partitions])
    history = History(by, propose(_samples(partitions, days), by), are_days=bool(days))
    statistics = StatisticsJob(stores_state=False)

    def measured(partition: NamedPartition) -> dict[str, Any]:
        assert partition.source is not None
        job = Together({"statistics": statistics, "tested": CandidateJob(history.candidates, days.get(partition.name))})
        with reporting(None):
            states = engines.run(job, partition.source, engine)
        return states | {"statistics": statistics.summary(states["statistics"])}

    meter = Meter(source.size)
    with closing(each_in_order(measured, partitions, engines.is_local(engine, source))) as results:
        for place, (partition, states) in enumerate(zip(partitions, results, strict=True)):
            if states["statistics"].rows:
                position = days[partition.name].toordinal() if days else place
                history.add(partition.name, position, states["statistics"], states["tested"])
            else:
                warnings.warn(f"{by}={partition.name} has no rows, and is left out", Notice, stacklevel=2)
            meter.add(partition.source.size or 0 if partition.source else 0)
    _refuse_too_few(len(history.rows), by)
    whole = StatisticsState(history.whole)
    statistics.warn_of_failures(whole)
    dataset = statistics.facts(whole, source.request.types)
    is_text = (by,) in dataset.features and dataset.features[by,].kind is Kind.BYTES
    reads_as_date = is_text and bool(days) and "-" in history.names[0] and _reads_as_date(data, by, read_options)
    learned = Learner(history, dataset, reads_as_date=reads_as_date).learn()
    _tell_limits(learned, history)
    return learned


def _refuse_too_few(count: int, by: str) -> None:
    if count < _LEAST_PARTITIONS:
        raise UsageError(
            f"the data has {counted(count, 'partition')} by {by!r} with rows, and learning needs at least "
            f"{_LEAST_PARTITIONS} to see how they differ; give more, or infer without --by"
        )


def _days(names: Sequence[str]) -> dict[str, date]:
    """The date of each partition, if all are named as 2026-03-01 or as 20260301."""
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d|(19|20)\d{6}", name) for name in names):
        with suppress(ValueError):
            return {name: datetime.fromisoformat(name).date() for name in names}
    return {}


def _samples(partitions: Sequence[NamedPartition], days: dict[str, date]) -> list[Sample]:
    """The first rows of the first, the middle and the last partition."""
    samples = []
    for partition in (partitions[0], partitions[len(partitions) // 2], partitions[-1]):
        if partition.source is not None and (batch := _first_rows(partition.source)) is not None:
            samples.append(Sample(batch, days.get(partition.name)))
    return samples


def _first_rows(source: Source) -> Batch | None:
    with reporting(None), closing(source.batches()) as batches:
        batch = next((batch for batch in batches if batch.data.num_rows), None)
    return batch and replace(batch, data=batch.data.slice(0, _SAMPLED_ROWS), failures=())


def _reads_as_date(data: DataLike, by: str, read_options: ReadOptionsLike) -> bool:
    """A folder's name does. Strings that a Parquet file holds under the same name do not."""
    dated = open_source(data, declaring({(by,): LogicalType.DATE}), read_options, keep_others=False)
    batch = _first_rows(dated)
    return batch is not None and by in batch.columns() and batch.columns()[by].type.fits(LogicalType.DATE)


def _tell_limits(learned: LearnedSchema, history: History) -> None:
    if history.are_days and len({position % 7 for position in history.rows}) < 7:
        message = f"{learned.period} do not show every day of the week, so the others may raise alarms; 14 are enough"
        warnings.warn(message, Notice, stacklevel=2)
    if rules := sum(isinstance(each, RowRule) for each, _ in learned.named):
        message = f"the schema has {counted(rules, 'rule')} in SQL, so validating with it needs the extra `sql`"
        warnings.warn(message, Notice, stacklevel=2)
