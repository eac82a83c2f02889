"""Any data that a user may pass, as a source."""

import importlib
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, Protocol

import pyarrow as pa

from tfmeta.errors import Notice, UsageError
from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.base import Source, is_of
from tfmeta.io.sources.where import condition_in, sensitive_keys
from tfmeta.schema.model import CompiledSchema

__all__ = ["DataLike", "Source", "open_source"]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Datasets and Spark's DataFrames are data too, but naming them would import them.
DataLike = str | os.PathLike[str] | ArrowStream | Iterable[Any] | Any


def _names_files(data: Any) -> bool:
    items = data if isinstance(data, list | tuple | set | frozenset) else [data]
    return any(isinstance(item, str | os.PathLike) for item in items)


def _is_iceberg_table(data: Any) -> bool:
    return any(is_of(data, "pyiceberg", name) for name in ("Table", "DataScan", "IncrementalAppendScan"))


# The first line whose test the data passes names the function in this package that opens it. That is called with
# the data, the request, and whether to infer the types of text.
_SOURCES: tuple[tuple[Callable[[Any], bool], str], ...] = (
    (lambda data: type(data) in (pa.RecordBatch, pa.Table), "memory.open_table"),
    (_names_files, "files.open_files"),
    (lambda data: is_of(data, "pyspark", "DataFrame"), "frames.open_spark_frame"),
    (lambda data: is_of(data, "pyarrow", "Dataset"), "datasets.open_dataset"),
    (lambda data: is_of(data, "deltalake", "DeltaTable"), "table_objects.open_delta_table"),
    (_is_iceberg_table, "table_objects.open_iceberg_table"),
    (lambda data: is_of(data, "polars", "LazyFrame"), "lazy_frames.open_lazy_frame"),
    (lambda data: True, "frames.open_object"),
)


@cache
def _opener(name: str) -> Callable[[Any, ReadRequest, bool], Source]:
    module, function = name.split(".")
    opener: Callable[..., Source] = getattr(importlib.import_module(f"tfmeta.io.sources.{module}"), function)
    return opener


def open_source(
    data: DataLike,
    schema: CompiledSchema | ReadRequest | None = None,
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
    source = _opener(name)(data, request, infer_types)
    if request.options.snapshot is not None and source.snapshot is None:
        raise UsageError("a snapshot is a version of a Delta or Iceberg table, but the data is none")
    if request.options.where:
        source = _matching(source, request.options.where)
    keys = sensitive_keys(source.partition_columns, request.sensitivity()) if source.partition_columns else ()
    return source.concealing(keys) if keys else source


def _matching(source: Source, expressions: Sequence[str]) -> Source:
    conditions = [condition_in(expression, source.partition_columns) for expression in expressions]
    chosen = source.where(conditions)
    if not chosen.files:
        concealed = sensitive_keys(source.partition_columns, source.request.sensitivity())
        wanted = " and ".join(
            f"{condition.column.name}{condition.sign}#" if condition.column.name in concealed else expression
            for expression, condition in zip(expressions, conditions, strict=True)
        )
        warnings.warn(f"no partition has {wanted}, so there is no data", Notice, stacklevel=2)
    return chosen
