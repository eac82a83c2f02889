"""Statistics of any data, on any engine."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tfmeta import engines
from tfmeta.errors import UsageError
from tfmeta.io.files import InputFile
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.memory import MemorySource
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.paths import FeaturePath
from tfmeta.proto import DatasetFeatureStatisticsList, Schema
from tfmeta.statistics.job import StatisticsJob, StatisticsState
from tfmeta.statistics.loading import as_statistics
from tfmeta.statistics.recognition import is_statistics
from tfmeta.statistics.stored import StoredDataset, judged
from tfmeta.statistics.strips import StripSource


def compute(
    data: DataLike,
    schema: Schema | None,
    slice_by: str | None,
    read_options: ReadOptionsLike,
    engine: engines.EngineLike,
) -> DatasetFeatureStatisticsList:
    if is_statistics(data):
        raise UsageError("the data is itself statistics; load_statistics reads those")
    if not isinstance(slice_by, str | None):
        raise UsageError(f"slice_by is {slice_by!r}; it must be the name of one feature, such as 'user.land'")
    job = StatisticsJob(schema, slice_by=slice_by)
    source = open_source(data, schema, read_options, infer_types=True)
    return job.finish(*_run(job, source, engine))


def facts_of(
    data_or_statistics: DataLike,
    schema: Schema | None,
    *,
    features: Collection[FeaturePath] | None = None,
    read_options: ReadOptionsLike = None,
    engine: engines.EngineLike = None,
) -> StoredDataset:
    """Stored statistics as they are, or those of data: of all its columns, or of some `features` of the schema."""
    if (stored := stored_facts(data_or_statistics)) is not None:
        return stored
    everything = features is None
    job = StatisticsJob(schema, features=features)
    source = open_source(data_or_statistics, schema, read_options, keep_others=everything, infer_types=everything)
    return job.facts(*_run(job, source, engine))


def stored_facts(argument: DataLike) -> StoredDataset | None:
    """None if the argument is data."""
    return judged(as_statistics(argument)) if is_statistics(argument) else None


def _run(
    job: StatisticsJob, source: Source, engine: engines.EngineLike
) -> tuple[StatisticsState, Mapping[str, Expected]]:
    if job.takes_strips:
        source = _in_strips(source)
    state = engines.run(job, source, engine)
    job.warn_of_failures(state)
    return state, source.with_inferred_types().request.types


def _in_strips(source: Source) -> Source:
    """The same data, of which very wide Parquet files and tables come a few columns at a time."""
    if isinstance(source, MemorySource) and isinstance(source.data, pa.Table | pa.RecordBatch):
        return StripSource(source.data, source.request) if source.single is None else source
    return source.with_request(replace(source.request, row_group_reader=_open_in_strips))


def _open_in_strips(file: InputFile, request: ReadRequest) -> Any:
    from tfmeta.statistics.parquet_strips import StripReader  # Only once there is a Parquet file.

    return StripReader(file, request)
