"""The text kernels, with types. Where they are not `AVAILABLE`, Arrow's readers and plain Python stand in."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import core

AVAILABLE = hasattr(core, "csv_columns")
PORTABLE = False  # Tests set it, to reach the code that runs on other CPUs.

Bytes = Any  # Whatever has the buffer protocol.
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
TokenColumn = tuple[NDArray[np.uint8], pa.Array]


# What a CSV column may be read as. The kernel knows each by its place here.
CELL_TYPES = (pa.string(), pa.int64(), pa.float64())


class Cells(NamedTuple):
    """A CSV column, with null for empty. Without `brackets`, none of its strings starts with [ or {."""

    array: pa.Array
    brackets: bool


class CsvMarks(Protocol):
    """What the kernels need to know of a `CsvSyntax`."""

    @property
    def delimiter(self) -> bytes: ...
    @property
    def quote(self) -> bytes: ...
    @property
    def escape(self) -> bytes: ...
    @property
    def padding(self) -> bytes: ...
    @property
    def width(self) -> int: ...


def count_lines(text: Bytes) -> int:
    return int(core.count_lines(text))


def is_plain_ascii(text: Bytes) -> bool:
    return bool(core.is_plain_ascii(text))


def line_ends(text: Bytes) -> Indices:
    return np.frombuffer(core.line_ends(text), np.int64)


def csv_cut(text: Bytes, syntax: CsvMarks) -> int:
    return int(core.csv_cut(text, _compiled(syntax)))


def csv_records(text: Bytes, syntax: CsvMarks) -> tuple[Indices, Indices, Indices]:
    starts, ends, counts = np.frombuffer(core.csv_records(text, _compiled(syntax)), np.int64).reshape(-1, 3).T
    return starts, ends, counts


def csv_columns(
    text: Bytes, syntax: CsvMarks, wanted: Mapping[int, int], mark: str, doubtful: bool
) -> tuple[int, list[Cells]] | None:
    """`wanted` maps places in a row to places in CELL_TYPES. A column is of numbers only if all its cells are plain."""
    found = core.csv_columns(text, _compiled(syntax), list(wanted), list(wanted.values()), mark, doubtful)
    return None if found is None else (found[0], [_cells(found[0], *column) for column in found[1]])


def plain_integers(texts: pa.Array, mark: str) -> tuple[Indices, Mask]:
    """The numbers of the form -12 or -12.0, and which texts have it."""
    numbers, parsed = np.empty(len(texts), np.int64), np.empty(len(texts), np.bool_)
    core.plain_integers(*texts.__arrow_c_array__(), mark, False, numbers, parsed)
    return numbers, parsed


def plain_floats(texts: pa.Array, mark: str, doubtful: bool) -> tuple[NDArray[np.float64], Mask]:
    """The numbers of the form -1.5e3, and which texts have it. With `doubtful`, three decimals are not plain."""
    numbers, parsed = np.empty(len(texts), np.float64), np.empty(len(texts), np.bool_)
    core.plain_floats(*texts.__arrow_c_array__(), mark, doubtful, numbers, parsed)
    return numbers, parsed


def json_members(
    text: Bytes, starts: Indices, ends: Indices, chosen: Mask, max_nesting: int, most_keys: int
) -> tuple[dict[str, TokenColumn], Mask] | None:
    """None where there are more than `most_keys`."""
    found = core.json_members(text, *map(np.ascontiguousarray, (starts, ends, chosen)), max_nesting, most_keys)
    if found is None:
        return None
    return {key.decode(): _tokens(*column) for key, column in found[0]}, np.frombuffer(found[1], np.bool_)


def json_keys(text: Bytes, starts: Indices, ends: Indices, chosen: Mask, max_nesting: int, enough: int) -> list[str]:
    return list(core.json_keys(text, *map(np.ascontiguousarray, (starts, ends, chosen)), max_nesting, enough))


def json_items(
    text: Bytes, starts: Indices, ends: Indices, kinds: NDArray[np.uint8], max_nesting: int
) -> tuple[Indices, TokenColumn, Mask]:
    splits, column, broken = core.json_items(text, *map(np.ascontiguousarray, (starts, ends, kinds)), max_nesting)
    return np.frombuffer(splits, np.int64), _tokens(*column), np.frombuffer(broken, np.bool_)


def _compiled(syntax: CsvMarks) -> Any:
    return core.CsvSyntax(syntax.delimiter, syntax.quote, syntax.escape, syntax.padding, syntax.width, PORTABLE)


def _cells(rows: int, form: int, parts: tuple[Any, ...]) -> Cells:
    if not form:
        return Cells(_strings(*parts[0]), parts[1])
    nulls, validity, values = parts
    buffers = [pa.py_buffer(validity) if nulls else None, pa.py_buffer(values)]
    return Cells(pa.Array.from_buffers(CELL_TYPES[form], rows, buffers, nulls), False)


def _strings(length: int, nulls: int, validity: Bytes, offsets: Bytes, text: Bytes) -> pa.Array:
    buffers = [pa.py_buffer(validity) if nulls else None, pa.py_buffer(offsets), pa.py_buffer(text)]
    return pa.Array.from_buffers(pa.string(), length, buffers, nulls)


def _tokens(kinds: Bytes, strings: tuple[Any, ...]) -> TokenColumn:
    return np.frombuffer(kinds, np.uint8), _strings(*strings)
