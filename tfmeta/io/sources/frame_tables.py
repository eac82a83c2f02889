"""pandas and polars frames as Arrow tables, with a parse failure for each cell that Arrow cannot hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.io.batch import ParseFailure
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.cells import REFUSALS, from_objects


class FrameTable(NamedTuple):
    """The rows of a failure count from the table's start."""

    table: pa.Table
    failures: list[ParseFailure]


def from_pandas(frame: Any, request: ReadRequest, *, keep_index: bool = False) -> FrameTable:
    """Named levels of the index are columns, even if they count 0, 1, 2, which pyarrow would keep as metadata only.

    With `keep_index`, the table has the whole index in the form from which pandas restores it.
    """
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named and not keep_index:
        frame = frame.reset_index(named)
    if not request.keep_others:  # What is not read need not convert.
        frame = frame.loc[:, [request.wants(str(name)) for name in frame.columns]]
    if not len(frame.columns) and not keep_index:
        return FrameTable(_no_columns(len(frame)), [])
    preserve_index = (True if named else None) if keep_index else False
    try:
        return _converted(frame, request, preserve_index, trusts_plain=True)
    except REFUSALS:  # Perhaps for an integer past 64 bits or a lone surrogate, which must then be located.
        return _converted(frame, request, preserve_index, trusts_plain=False)


def _converted(frame: Any, request: ReadRequest, preserve_index: bool | None, *, trusts_plain: bool) -> FrameTable:
    """With `trusts_plain`, columns of plain objects are left to pyarrow, which is much quicker."""
    frame, cells = frame.copy(deep=False), {}
    for position, dtype in enumerate(frame.dtypes):
        if hasattr(dtype, "fill_value"):  # It is sparse.
            frame.isetitem(position, frame.iloc[:, position].sparse.to_dense())
            dtype = frame.iloc[:, position].dtype
        if not _holds_objects(dtype):
            continue
        column = frame.iloc[:, position]
        if not (trusts_plain and _holds_plain_objects(column)):
            objects, missing = column.to_numpy(object), column.isna().to_numpy()
            cells[position] = (np.where(missing, np.array(None), objects) if missing.any() else objects).tolist()
            frame.isetitem(position, np.full(len(frame), None))
    return _with_cells(pa.Table.from_pandas(frame, preserve_index=preserve_index), cells, request)


def _holds_plain_objects(column: Any) -> bool:
    """Whether a pandas column has objects of one plain class, none of which pyarrow would bend."""
    from pandas.api.types import infer_dtype  # type: ignore[import-untyped]

    plain = ("string", "bytes", "integer", "floating", "boolean")
    return bool(column.dtype == np.object_ and infer_dtype(column, skipna=True) in plain)


def _holds_objects(dtype: Any) -> bool:
    """Whether a pandas column has no type that pyarrow could take its word for."""
    if (categories := getattr(dtype, "categories", None)) is not None:
        return _holds_objects(categories.dtype) and categories.inferred_type not in ("string", "bytes", "empty")
    return isinstance(dtype, np.dtype) and (dtype.kind in "Oc" or dtype.char == "g" or not dtype.isnative)


def from_polars(frame: Any, request: ReadRequest) -> FrameTable:
    if not (names := [name for name in frame.columns if request.wants(name)]):
        return FrameTable(_no_columns(len(frame)), [])
    columns, cells = [], {}
    for position, name in enumerate(names):
        column = frame.get_column(name)
        if _has_no_arrow_type(column.dtype):
            cells[position] = column.to_list()
        columns.append(pa.nulls(len(frame)) if position in cells else pa.table(column.to_frame()).column(0))
    return _with_cells(pa.table(columns, names), cells, request)


def is_plain_polars(frame: Any) -> bool:
    """Whether polars can hand over all of the frame by itself."""
    return not any(map(_has_no_arrow_type, frame.dtypes))


def _has_no_arrow_type(dtype: Any) -> bool:
    """polars exports an Object as its address in memory, and 128-bit integers under a type of its own."""
    if hasattr(dtype, "inner"):
        return _has_no_arrow_type(dtype.inner)
    if hasattr(dtype, "fields"):
        return any(_has_no_arrow_type(field.dtype) for field in dtype.fields)
    return str(dtype) in ("Object", "Int128", "UInt128")


def _no_columns(rows: int) -> pa.Table:
    return pa.table([pa.nulls(rows)], ["rows"]).select([])


def _with_cells(table: pa.Table, cells: dict[int, list[Any]], request: ReadRequest) -> FrameTable:
    """The table with the columns at these positions made from Python objects."""
    if not cells:
        return FrameTable(table, [])
    fields, columns = list(table.schema), table.columns
    failures = []
    for position, values in cells.items():
        name = fields[position].name
        columns[position], misfits = from_objects(values, request.types.get(name))
        fields[position] = pa.field(name, columns[position].type)
        failures += _failures(name, values, misfits)
    return FrameTable(pa.table(columns, schema=pa.schema(fields, table.schema.metadata)), failures)


def _failures(name: str, values: Sequence[Any], misfits: dict[int, str]) -> list[ParseFailure]:
    rows_by_cause: dict[str, list[int]] = {}
    for row in sorted(misfits):
        rows_by_cause.setdefault(misfits[row], []).append(row)
    return [
        ParseFailure((name,), np.array(rows), pa.array([_text(values[row]) for row in rows], pa.large_string()), cause)
        for cause, rows in rows_by_cause.items()
    ]


def _text(value: Any) -> str:
    try:
        text = str(value)
    except (RecursionError, ValueError):  # Nested too deeply, or an integer of thousands of digits.
        text = f"<{type(value).__name__}>"
    return text.encode(errors="backslashreplace").decode()
