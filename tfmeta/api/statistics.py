"""Computing, merging, loading and saving statistics."""

from collections.abc import Iterable

from tfmeta import storage
from tfmeta.engines import EngineLike
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.proto import DatasetFeatureStatisticsList
from tfmeta.schema.loading import SchemaLike, as_compiled
from tfmeta.schema.messages import save_message
from tfmeta.statistics import loading


def compute_statistics(
    data: DataLike,
    schema: SchemaLike | None = None,
    *,
    slice_by: str | None = None,
    read_options: ReadOptionsLike = None,
    engine: EngineLike = None,
    state: bool = True,
) -> DatasetFeatureStatisticsList:
    """Statistics of every column, in one streamed pass, as the message that TFDV loads.

    Counts and extremes are exact, quantiles are within 1% of the ranks, and distinct values are exact up to
    32 MiB a feature. A schema types the cells of text files, makes integers categorical, and adds the statistics
    of its sparse, weighted, language and image features. `slice_by` names a feature: the result then holds
    "All Examples" and one data set for each of its values. Without `state`, the result is smaller, but merges
    only roughly, and serves no Kolmogorov-Smirnov comparator.
    """
    from tfmeta.jobs.statistics import compute

    return compute(data, None if schema is None else as_compiled(schema), slice_by, read_options, engine, state)


def merge_statistics(
    statistics: Iterable[loading.StatisticsLike] | storage.PathLike, *, state: bool = True
) -> DatasetFeatureStatisticsList:
    """The statistics of all the rows behind some messages, files, globs or folders of statistics.

    Slices merge by name, and the result merges again unless `state` is false. Statistics without a state give their
    counts, extremes, mean and deviation exactly, and the rest as marked estimates.

    Raises:
        ReadError: A file is absent or holds no statistics, or a state is damaged.
    """
    from tfmeta.jobs.statistics import merge

    if isinstance(statistics, str) or not isinstance(statistics, Iterable):
        statistics = [statistics]
    return merge(statistics, state)


def load_statistics(path: storage.PathLike) -> DatasetFeatureStatisticsList:
    """The statistics in a binary, text, JSON or TFRecord-wrapped file, compressed or not, from tfmeta or TFDV."""
    return loading.load_statistics(path)


def save_statistics(statistics: loading.StatisticsLike, path: storage.PathLike) -> None:
    """Write statistics whole or not at all: binary for .pb, JSON for .json, and text for .pbtxt."""
    save_message(loading.as_statistics(statistics), path)
