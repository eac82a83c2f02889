"""A polars LazyFrame, as a stream of the frames that its query gives."""

from collections.abc import Iterator
from typing import Any

from tfmeta.errors import ReadError, UsageError
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.io.sources.frames import open_object
from tfmeta.storage import cause_of

_CHUNK_ROWS = 1 << 15


def open_lazy_frame(frame: Any, request: ReadRequest, infer_types: bool) -> Source:
    """It is read once, since a query that runs again need not give its rows in the same order."""
    if not hasattr(frame, "collect_batches"):
        raise UsageError("this version of polars cannot stream a LazyFrame; upgrade it, or pass frame.collect()")
    return open_object(_frames(frame, request), request, infer_types)


def _frames(frame: Any, request: ReadRequest) -> Iterator[Any]:
    import polars

    try:
        names = frame.collect_schema().names()
        wanted = [position for position, name in enumerate(names) if request.wants(name)]
        if 0 < len(wanted) < len(names):  # polars then does not read the others.
            frame = frame.select(polars.nth(wanted))
        yield polars.DataFrame(schema=frame.collect_schema())  # So that a query without rows has columns.
        yield from frame.collect_batches(chunk_size=_CHUNK_ROWS, engine="streaming")
    except (polars.exceptions.PolarsError, OSError) as error:
        if request.sensitivity():  # polars quotes the values that it fails on.
            raise ReadError(
                f"the query of the LazyFrame failed with a {type(error).__name__}, whose details may quote a "
                "sensitive feature and are not shown; run the query by itself to see them"
            ) from None
        raise ReadError(f"the query of the LazyFrame failed: {cause_of(error)}") from error
