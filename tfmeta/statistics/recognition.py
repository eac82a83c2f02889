"""Telling statistics from data, at next to no cost to a run on data."""

import glob
import os
from collections.abc import Iterable
from typing import Any

from tfmeta.errors import ReadError
from tfmeta.io.compression import SUFFIXES
from tfmeta.io.formats.statistics_files import statistics_form
from tfmeta.schema.messages import without_query
from tfmeta.storage import expand, locate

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


def statistics_among(argument: Any) -> list[Any] | None:
    """The messages and files, in order, if the argument is statistics or a list, glob or folder of them."""
    items = list(argument) if isinstance(argument, list | tuple) else [argument]
    if not items or not _leads_to_statistics(items[0]):
        return None
    return each_statistics(items)


def each_statistics(items: Iterable[Any]) -> list[Any]:
    """Messages and files as they are, and in place of each glob or folder its files, in order of their names."""
    found = []
    for item in items:
        if isinstance(item, str | os.PathLike) and (os.path.isdir(item) or _is_glob(os.fspath(item))):
            found += [entry.location for entry in expand(locate(item))]
        else:
            found.append(item)
    return found


def _is_glob(path: str) -> bool:
    return glob.escape(name := without_query(path)) != name and not os.path.exists(path)


def _leads_to_statistics(item: Any) -> bool:
    """Of a local glob or folder only one file is looked at, since it may be a whole lake of data."""
    if not isinstance(item, str | os.PathLike):
        return is_statistics(item)
    path = os.fspath(item)
    if os.path.isdir(path):
        return is_statistics(min(glob.iglob(os.path.join(glob.escape(path), "[!_]*")), default=None))
    if "://" in path or not _is_glob(path) or _uncompressed(path.lower()).endswith(_DATA_SUFFIXES):
        return is_statistics(path)
    return is_statistics(next(glob.iglob(path, recursive=True), None))


def is_named_as_statistics(name: str) -> bool:
    return _uncompressed(without_query(name)).endswith(_STATISTICS_SUFFIXES)


def _uncompressed(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix in SUFFIXES else name
