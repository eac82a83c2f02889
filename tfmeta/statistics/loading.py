"""Statistics from a file or from either library's message."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias

import pyarrow as pa
from google.protobuf.message import Message

from tfmeta import storage
from tfmeta.errors import ReadError
from tfmeta.io.files import InputFile
from tfmeta.io.formats.statistics_files import Form, statistics_form
from tfmeta.proto import DatasetFeatureStatistics, DatasetFeatureStatisticsList
from tfmeta.schema.forms import binary
from tfmeta.schema.forms.fields import Misread
from tfmeta.schema.messages import adopt, parse_message
from tfmeta.statistics.custom import STATE
from tfmeta.statistics.recognition import is_named_as_statistics

StatisticsLike: TypeAlias = Message | storage.PathLike

_FILE = (str, os.PathLike, storage.Location)


def as_statistics(statistics: object) -> DatasetFeatureStatisticsList:
    """Our message itself, a copy of tensorflow_metadata's, or what a file holds."""
    if isinstance(statistics, list | tuple) and len(statistics) == 1:
        statistics = statistics[0]
    if isinstance(statistics, _FILE):
        return load_statistics(statistics)
    return adopt(statistics, DatasetFeatureStatisticsList)


@contextmanager
def opened_statistics(item: object) -> Iterator[DatasetFeatureStatisticsList]:
    """One message or file. An error about what a file holds gains its name."""
    statistics = as_statistics(item)
    try:
        yield statistics
    except ReadError as error:
        if not isinstance(item, _FILE):
            raise
        raise ReadError(f"{storage.locate(item).name}: {error}") from None


def without_state(statistics: DatasetFeatureStatisticsList) -> DatasetFeatureStatisticsList:
    """The same message, with its states removed."""
    for feature in (feature for dataset in statistics.datasets for feature in dataset.features):
        for statistic in [each for each in feature.custom_stats if each.name == STATE]:
            feature.custom_stats.remove(statistic)
    return statistics


def load_statistics(path: storage.PathLike | storage.Location) -> DatasetFeatureStatisticsList:
    content = storage.read_bytes(path)
    file = InputFile(storage.locate(path), len(content), content=pa.py_buffer(content))
    form = statistics_form(file.head())
    if form == "tfrecord":
        return _from_records(file)
    nothing = f"{file.name}: holds no statistics; `tfmeta stats DATA -o FILE` writes a file that does"
    if file.compression:
        if form is None and not is_named_as_statistics(file.name):  # It may be gigabytes of data.
            raise ReadError(nothing)
        with file.stream() as stream:
            content = stream.read()
    statistics = _parsed(content, file.name, form)
    if form is None and not any(dataset.num_examples or dataset.features for dataset in statistics.datasets):
        raise ReadError(nothing)
    return statistics


def _parsed(content: bytes, name: str, form: Form | None) -> DatasetFeatureStatisticsList:
    if form == "binary":  # Trying it as text first would take longer than parsing it.
        statistics = DatasetFeatureStatisticsList()
        with suppress(Misread):
            if not binary.read(content, statistics).notices:
                return statistics
    return parse_message(content, name, DatasetFeatureStatisticsList)


def _from_records(file: InputFile) -> DatasetFeatureStatisticsList:
    """TFDV may spread the features of a data set over several records."""
    from tfmeta.io.formats.tfrecord import records

    datasets: dict[str, DatasetFeatureStatistics] = {}
    for record in records(file):
        for dataset in parse_message(record, file.name, DatasetFeatureStatisticsList).datasets:
            datasets.setdefault(dataset.name, DatasetFeatureStatistics()).MergeFrom(dataset)
    return DatasetFeatureStatisticsList(datasets=datasets.values())
