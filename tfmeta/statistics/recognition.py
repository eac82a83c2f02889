"""Telling statistics from data, at next to no cost to a run on data."""

import os
from typing import Any

from tfmeta.errors import ReadError
from tfmeta.io.compression import SUFFIXES
from tfmeta.io.formats.statistics_files import statistics_form
from tfmeta.schema.messages import without_query
from tfmeta.storage import locate

_DATA_SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".ndjson", ".arrow", ".feather")
_STATISTICS_SUFFIXES = (".pb", ".binpb", ".pbtxt", ".txtpb", ".textproto", "stats_tfrecord")


def is_statistics(argument: Any) -> bool:
    """Whether the argument is a statistics message, or the path (alone or in a list) of a file that holds one."""
    if isinstance(argument, list | tuple) and len(argument) == 1:
        argument = argument[0]
    if not isinstance(argument, str | os.PathLike):
        return getattr(getattr(type(argument), "DESCRIPTOR", None), "name", None) == "DatasetFeatureStatisticsList"
    path = os.fspath(argument)
    if _uncompressed(path.lower()).endswith(_DATA_SUFFIXES):
        return False
    if not os.path.isfile(path):  # A pipe can be read only once, and a look into an object store is slow.
        return "://" in path and is_named_as_statistics(path)
    from tfmeta.io.files import InputFile

    try:
        return statistics_form(InputFile(locate(path), os.path.getsize(path)).head()) is not None
    except (OSError, ReadError):
        return False  # Reading it as data says why.


def is_named_as_statistics(name: str) -> bool:
    return _uncompressed(without_query(name)).endswith(_STATISTICS_SUFFIXES)


def _uncompressed(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix in SUFFIXES else name
