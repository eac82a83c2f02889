"""Any data that a user may pass, as shards."""

import os
from collections.abc import Iterable
from typing import Any, Protocol

import pyarrow as pa

from tfmeta.errors import UsageError
from tfmeta.io.options import ReadOptionsLike, as_read_options
from tfmeta.io.request import ReadRequest, expected_types
from tfmeta.io.sources.base import Source
from tfmeta.proto import Schema

__all__ = ["DataLike", "Source", "open_source"]


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


# Datasets and Spark's DataFrames are data too, but naming them would import them.
DataLike = str | os.PathLike[str] | ArrowStream | Iterable[Any] | Any


def open_source(
    data: DataLike,
    schema: Schema | ReadRequest | None = None,
    read_options: ReadOptionsLike = None,
    *,
    keep_others: bool = True,
    infer_types: bool = False,
) -> Source:
    """Find the files, or take hold of the data in memory. No rows are read yet.

    A ready `ReadRequest` stands for the schema, the options and `keep_others`, which says whether to
    read columns that the schema lacks. With `infer_types`, a first pass types text columns from the whole input.
    """
    if isinstance(schema, ReadRequest):
        request = schema
    else:
        request = ReadRequest(as_read_options(read_options), expected_types(schema), keep_others)
    if (kind := type(data)) is pa.RecordBatch or kind is pa.Table:
        from tfmeta.io.sources import memory

        return memory.MemorySource(data, request, memory.small_batch(data, request))
    if (paths := _paths_in(data)) is not None:
        from tfmeta.io.sources.files import open_files

        return open_files(paths, request, infer_types)
    from tfmeta.io.sources.frames import open_object

    return open_object(data, request, infer_types)


def _paths_in(data: Any) -> list[Any] | None:
    if isinstance(data, str | os.PathLike):
        return [data]
    if not isinstance(data, list | tuple | set | frozenset):
        return None
    paths = [item for item in data if isinstance(item, str | os.PathLike)]
    if paths and len(paths) < len(data):
        raise UsageError("the data is a list of both paths and other things; pass either paths or record batches")
    return (paths if isinstance(data, list | tuple) else sorted(paths, key=os.fspath)) or None
