"""The table objects of deltalake and pyiceberg, as sources."""

from typing import Any

from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source, is_of
from tfmeta.io.sources.files import source_of
from tfmeta.io.sources.frames import open_object


def open_delta_table(table: Any, request: ReadRequest, infer_types: bool) -> Source:
    from tfmeta.io.sources.tables import delta

    return source_of(delta.snapshot_of(table, request.options.snapshot), request)


def open_iceberg_table(table: Any, request: ReadRequest, infer_types: bool) -> Source:
    """A table, or a scan of one."""
    from tfmeta.io.sources.tables import iceberg

    scan = table.scan() if is_of(table, "pyiceberg", "Table") else table
    if scan.limit is not None:  # Only pyiceberg can say which rows come within a limit.
        return open_object(scan.to_arrow_batch_reader(), request, infer_types)
    return source_of(iceberg.snapshot_of(scan, request.options.snapshot), request)
