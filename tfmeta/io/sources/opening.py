"""Any data that a user may pass, as a source."""

import importlib
import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Protocol

import pyarrow as pa

from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.base import Source, is_of
from tfmeta.proto import Schema

__all__ = ["DataLike", "Source", "open_source"]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Datasets and Spark's DataFrames are data too, but naming them would import them.
DataLike = str | os.PathLike[str] | ArrowStream | Iterable[Any] | Any


def _names_files(data: Any) -> bool:
    items = data if isinstance(data, list | tuple | set | frozenset) else [data]
    return any(isinstance(item, str | os.PathLike) for item in items)


# The first line whose test the data passes names the function in this package that opens it. That is called with
# the data, the request, and whether to infer the types of text.
_SOURCES: tuple[tuple[Callable[[Any], bool], str], ...] = (
    (lambda data: type(data) in (pa.RecordBatch, pa.Table), "memory.open_table"),
    (_names_files, "files.open_files"),
    (lambda data: is_of(data, "pyspark", "DataFrame"), "frames.open_spark_frame"),
    (lambda data: is_of(data, "pyarrow", "Dataset"), "datasets.open_dataset"),
    (lambda data: True, "frames.open_object"),
)


@cache
def _opener(name: str) -> Callable[[Any, ReadRequest, bool], Source]:
    module, function = name.split(".")
    opener: Callable[..., Source] = getattr(importlib.import_module(f"tfmeta.io.sources.{module}"), function)
    return opener


def open_source(
    data: DataLike,
    schema: Schema | ReadRequest | None = None,
    read_options: ReadOptionsLike = None,
    *,
    keep_others: bool = True,
    infer_types: bool = False,
) -> Source:
    """Find the files, or take hold of the data in memory. No rows are read yet.

    A ready `ReadRequest` stands for the schema, the options and `keep_others`, which says whether to read columns
    that the schema lacks. With `infer_types`, a first pass types text columns from the whole input.
    """
    if isinstance(schema, ReadRequest):
        request = schema
    else:
        request = ReadRequest(as_read_options(read_options), expected_types(schema), keep_others)
    name = next(name for takes, name in _SOURCES if takes(data))
    return _opener(name)(data, request, infer_types)
