"""Statistics of any data, on any engine."""

from collections.abc import Collection, Mapping

from tfmeta import engines
from tfmeta.errors import UsageError
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.request import Expected
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.paths import FeaturePath
from tfmeta.proto import DatasetFeatureStatisticsList, Schema
from tfmeta.statistics.job import StatisticsJob, StatisticsState
from tfmeta.statistics.loading import as_statistics
from tfmeta.statistics.recognition import is_statistics
from tfmeta.statistics.stored import StoredDataset, judged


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
    source = open_source(data, schema, read_options, infer_types=True, in_strips=job.takes_strips)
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
    source = open_source(
        data_or_statistics,
        schema,
        read_options,
        keep_others=everything,
        infer_types=everything,
        in_strips=job.takes_strips,
    )
    return job.facts(*_run(job, source, engine))


def stored_facts(argument: DataLike) -> StoredDataset | None:
    """None if the argument is data."""
    return judged(as_statistics(argument)) if is_statistics(argument) else None


def _run(
    job: StatisticsJob, source: Source, engine: engines.EngineLike
) -> tuple[StatisticsState, Mapping[str, Expected]]:
    state = engines.run(job, source, engine)
    job.warn_of_failures(state)
    return state, source.with_inferred_types().request.types
