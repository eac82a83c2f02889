"""Inferring a schema, and fitting one to new data."""

from collections.abc import Iterable, Sequence

from tfmeta.engines import EngineLike
from tfmeta.inference.infer import Extras, infer
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.jobs.statistics import facts_of
from tfmeta.proto import Schema
from tfmeta.schema.loading import SchemaLike, as_schema
from tfmeta.statistics.loading import StatisticsLike


def infer_schema(
    data_or_statistics: DataLike | StatisticsLike,
    *,
    ranges: bool = False,
    tensors: bool = False,
    drift_threshold: float | None = None,
    logical_types: bool = False,
    transforms: bool = False,
    by: str | None = None,
    read_options: ReadOptionsLike = None,
    engine: EngineLike = None,
) -> Schema:
    """A schema that the data fits: by default, the one that TFDV infers.

    Args:
        data_or_statistics: Any data that `validate` takes, or statistics, or a file of them.
        ranges: Bound each numeric feature by the least and the greatest value seen.
        tensors: Declare a dense, sparse or ragged tensor for each feature, in the default group.
        drift_threshold: Give each feature a drift comparator with this threshold, such as 0.1.
        logical_types: Declare timestamps, dates, decimals, booleans and strings, as they are stored. Text in
            ISO 8601 is read a second time, to see that all of it is dates or timestamps.
        transforms: Propose a transform for each feature that a model cannot take as it is: strings become ids, gaps
            are filled, lists are ragged and floats are float32. The schema then needs `fit`.
        by: A partition column, such as "dt". Its partitions, three at least, are taken as examples of good data,
            and the schema is one for a single partition to come. It has logical types, and learns its own bounds
            and thresholds, so `ranges` and `drift_threshold` do not go with it.
        read_options: A ReadOptions, or a dict of its fields, to override what is worked out about files.
        engine: A Dask client, a SparkSession or an Executor. By default, this machine's cores.
    """
    extras = Extras(ranges, tensors, drift_threshold, logical_types, transforms)
    if by is not None:
        from tfmeta.jobs.learn import learn

        return learn(data_or_statistics, by, extras, read_options, engine).schema()
    if logical_types:
        from tfmeta.jobs.logical_facts import logical_facts

        return infer(logical_facts(data_or_statistics, read_options, engine), extras)
    return infer(facts_of(data_or_statistics, None, read_options=read_options, engine=engine), extras)


def update_schema(
    schema: SchemaLike,
    data_or_statistics: DataLike | StatisticsLike,
    *,
    features: Iterable[str | Sequence[str]] | None = None,
    environment: str | None = None,
    read_options: ReadOptionsLike = None,
    engine: EngineLike = None,
) -> Schema:
    """A copy of the schema, loosened just enough for the data to fit. A second update changes nothing.

    Data is read again after each round of repairs, so a stream that comes only once is held in memory.

    Args:
        schema: A Schema message or the path of one. It is not changed.
        data_or_statistics: Any data that `validate` takes, or statistics, or a file of them.
        features: Repair only these, each a dotted name or the steps of a path. A struct includes its children.
        environment: The environment that the data is in. A missing feature then leaves only that one.
        read_options: A ReadOptions, or a dict of its fields, to override what is worked out about files.
        engine: A Dask client, a SparkSession or an Executor. By default, this machine's cores.

    Raises:
        DataError: The data has no rows.
    """
    from tfmeta.jobs.update import update

    return update(as_schema(schema), data_or_statistics, features, environment, read_options, engine)
