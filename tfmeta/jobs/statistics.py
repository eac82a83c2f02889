"""Statistics of any data, on any engine."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tfmeta import engines
from tfmeta.errors import DataError, UsageError
from tfmeta.io.files import InputFile
from tfmeta.io.options import ReadOptionsLike, as_read_options, refuse_choosing
from tfmeta.io.request import Expected, ReadRequest
from tfmeta.io.sources.memory import MemorySource
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.paths import FeaturePath
from tfmeta.proto import DatasetFeatureStatisticsList
from tfmeta.schema.model import CompiledSchema
from tfmeta.statistics.custom import STATE
from tfmeta.statistics.job import StatisticsJob, StatisticsState
from tfmeta.statistics.loading import opened_statistics
from tfmeta.statistics.merging import MergedDataset, MergedStatistics
from tfmeta.statistics.recognition import each_statistics, statistics_among
from tfmeta.statistics.state.decoding import measures_of
from tfmeta.statistics.stored import StoredDataset, judged
from tfmeta.statistics.strips import StripSource


def compute(
    data: DataLike,
    schema: CompiledSchema | None,
    slice_by: str | None,
    read_options: ReadOptionsLike,
    engine: engines.EngineLike,
    state: bool,
) -> DatasetFeatureStatisticsList:
    if statistics_among(data) is not None:
        raise UsageError("the data is itself statistics; load_statistics reads those, and merge_statistics merges them")
    if not isinstance(slice_by, str | None):
        raise UsageError(f"slice_by is {slice_by!r}; it must be the name of one feature, such as 'user.land'")
    job = StatisticsJob(schema, slice_by=slice_by, stores_state=state)
    source = open_source(data, schema, read_options, infer_types=True)
    return job.finish(*_run(job, source, engine))


def refuse_no_match(read_options: ReadOptionsLike, rows: int) -> None:
    """A mistyped day must not leave a baseline or a schema of nothing."""
    if as_read_options(read_options).where and not rows:
        raise DataError("no row matches --where, so there is no data to describe")


def facts_of(
    data_or_statistics: DataLike,
    schema: CompiledSchema | None,
    *,
    features: Collection[FeaturePath] | None = None,
    read_options: ReadOptionsLike = None,
    engine: engines.EngineLike = None,
) -> StoredDataset:
    """Stored statistics as they are, or those of data: of all its columns, or of some `features` of the schema."""
    if (stored := stored_facts(data_or_statistics, features)) is not None:
        refuse_choosing(read_options)
        return stored
    everything = features is None
    job = StatisticsJob(schema, features=features, stores_state=not everything)
    source = open_source(data_or_statistics, schema, read_options, keep_others=everything, infer_types=everything)
    dataset = job.facts(*_run(job, source, engine))
    refuse_no_match(read_options, dataset.proto.num_examples)
    return dataset


def facts_of_source(source: Source, engine: engines.EngineLike) -> StoredDataset:
    """Those of all the columns of data that was opened with no schema, with strings told from binary."""
    job = StatisticsJob(stores_state=False, tells_strings=True)
    return job.facts(*_run(job, source, engine))


def stored_facts(argument: DataLike, features: Collection[FeaturePath] | None = None) -> StoredDataset | None:
    """Stored statistics or, of several, their merge. None if the argument is data. Only `features` will be read."""
    if (items := statistics_among(argument)) is None:
        return None
    if len(items) == 1:
        with opened_statistics(items[0]) as statistics:
            dataset = judged(statistics)
            for path in dataset.features.keys() & (features or ()):
                if STATE in dataset.features[path].custom:
                    measures_of(dataset.features[path])  # Here, the error for a damaged state can name its file.
            return dataset
    window = MergedDataset(features)
    for item in items:
        with opened_statistics(item) as statistics:
            window.add(judged(statistics))
    return window.facts()


def merge(items: Iterable[object], state: bool) -> DatasetFeatureStatisticsList:
    merged, count = MergedStatistics(), 0
    for item in (each for given in items for each in each_statistics([given])):
        with opened_statistics(item) as statistics:
            merged.add(statistics)
        count += 1
    if not count:
        raise UsageError("there are no statistics to merge; give at least one file or message")
    return merged.finish(state=state)


def _run(
    job: StatisticsJob, source: Source, engine: engines.EngineLike
) -> tuple[StatisticsState, Mapping[str, Expected]]:
    if job.takes_strips:
        source = _in_strips(source)
    state = engines.run(job, source, engine)
    job.warn_of_failures(state)
    return state, source.with_inferred_types().request.types


def _in_strips(source: Source) -> Source:
    """The same data, of which very wide Parquet files and tables come in strips, and sparse keys scattered."""
    if isinstance(source, MemorySource) and isinstance(source.data, pa.Table | pa.RecordBatch):
        return StripSource(source.data, source.request) if source.single is None else source
    return source.with_request(replace(source.request, row_group_reader=_open_in_strips, scatterable=_any_column))


def _any_column(name: str | None) -> bool:
    return True


def _open_in_strips(file: InputFile, request: ReadRequest) -> Any:
    from tfmeta.statistics.parquet_strips import StripReader  # Only once there is a Parquet file.

    return StripReader(file, request)
