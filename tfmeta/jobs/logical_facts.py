"""Statistics for inferring logical types: text that looks like times is read again, as times."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from tfmeta import engines
from tfmeta.columns import LogicalType
from tfmeta.inference.infer_logical import declaring, worth_trying
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.request import expected_types
from tfmeta.io.sources.opening import DataLike, Source, open_source
from tfmeta.jobs.statistics import facts_of, facts_of_source, refuse_no_match
from tfmeta.paths import FeaturePath
from tfmeta.statistics.job import StatisticsJob
from tfmeta.statistics.logical import logical_type_of
from tfmeta.statistics.recognition import statistics_among
from tfmeta.statistics.stored import StoredDataset


def logical_facts(data: DataLike, read_options: ReadOptionsLike, engine: engines.EngineLike) -> StoredDataset:
    """As `facts_of`, with each column measured in a logical type if all of its values fit one."""
    if statistics_among(data) is not None:
        return facts_of(data, None, read_options=read_options)
    source = open_source(data, None, read_options, infer_types=True)
    dataset = facts_of_source(source, engine)
    refuse_no_match(read_options, dataset.proto.num_examples)
    features = dict(dataset.features)
    untried = {path: worth_trying(stored) for path, stored in features.items()} if source.rereadable else {}
    while trial := {path: types.pop(0) for path, types in untried.items() if types}:
        job = StatisticsJob(declaring(trial), features=trial, stores_state=False)
        measured = job.facts(engines.run(job, _reopened(data, source, trial, read_options), engine)).features
        for path, logical in trial.items():
            if (stored := measured.get(path)) and logical_type_of(stored) is logical and not stored.unreadable_rows:
                features[path] = stored
            if stored is None or not stored.unreadable_rows:  # It fits, or is stored as strings and never will.
                del untried[path]
    return replace(dataset, features=features)


def _reopened(
    data: DataLike, source: Source, types: Mapping[FeaturePath, LogicalType], read_options: ReadOptionsLike
) -> Source:
    """Just these columns. Folders' names are typed when data is opened, but a pipe can be opened only once."""
    if isinstance(data, Iterator) or any(file.spooled for file in source.files):
        return source.with_request(replace(source.request, types=expected_types(declaring(types)), keep_others=False))
    return open_source(data, declaring(types), read_options, keep_others=False)
