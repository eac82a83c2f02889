"""Cutting a batch into one slice for each value of a feature."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfmeta.columns import Column, Columns, Indices, Kind, LogicalType, to_arrow, to_numpy
from tfmeta.columns.layouts import takeable
from tfmeta.columns.spelling import time_text
from tfmeta.errors import UsageError
from tfmeta.io.batch import Batch, ParseFailure
from tfmeta.statistics.strings import decimal_text

MAX_SLICES = 1000


def check_slice_count(count: int, name: str) -> None:
    if count > MAX_SLICES:
        raise UsageError(
            f"{name!r} has more than {MAX_SLICES:,} values, and each slice takes the memory of whole statistics; "
            "slice by a feature with fewer values"
        )


def slices(batch: Batch, name: str) -> Iterator[tuple[bytes, Batch]]:
    """Each value of the feature, with the rows that hold it. A row with several values is in several slices."""
    column = _find(batch.columns(), name)
    if column is None or not column.value_count:
        return
    if column.kind not in (Kind.BYTES, Kind.INT, Kind.FLOAT):
        raise UsageError(f"{name!r} holds neither strings nor numbers; slice by a feature that does, such as a child")
    values, codes = _coded_values(column)
    check_slice_count(len(values), name)
    slots = np.arange(len(column.values)) if column.valid is None else np.flatnonzero(column.valid)
    pairs = np.unique(codes.astype(np.int64) * column.rows + column.rows_of(slots))
    rows, bounds = pairs % column.rows, pairs.searchsorted(np.arange(len(values) + 1) * column.rows)
    arrays = [takeable(array) for array in batch.data.columns]
    data = pa.RecordBatch.from_arrays(arrays, batch.data.schema.names)
    for value, start, stop in zip(values, bounds[:-1], bounds[1:], strict=True):
        chosen = rows[start:stop]
        failures = tuple(_within(failure, chosen) for failure in batch.failures)
        yield value, Batch(data.take(to_arrow(chosen)), failures=failures)


def slice_label(value: bytes, logical: LogicalType | None) -> str:
    """A slice's value in its name. Under a logical type, a count of days or microseconds is spelled in ISO 8601."""
    if logical is not None and logical.unit is not None and _is_integer(value) and abs(int(value)) < 2**63:
        return time_text(int(value), logical.unit, logical)
    return value.decode(errors="backslashreplace")


def _is_integer(value: bytes) -> bool:
    return len(value) <= 20 and value.removeprefix(b"-").isdigit()


def _find(columns: Columns, name: str) -> Column | None:
    return columns[name] if name in columns else columns.find(tuple(name.split(".")))


def _coded_values(column: Column) -> tuple[list[bytes], Indices]:
    """The distinct values as text, and the place among them of each value that is not null."""
    if column.kind is Kind.BYTES:
        words = column.values.drop_null()
        words = words if column.codes is None else words.dictionary_decode()
    else:
        words = decimal_text(column.valid_numbers)
    coded = pc.dictionary_encode(words)
    return coded.dictionary.cast(pa.large_binary()).to_pylist(), to_numpy(coded.indices)


def _within(failure: ParseFailure, rows: Indices) -> ParseFailure:
    _, places, kept = np.intersect1d(rows, failure.rows, assume_unique=True, return_indices=True)
    return replace(failure, rows=places, raw=failure.raw.take(to_arrow(kept)))


def numbers_in_order(value: bytes) -> tuple[Any, ...]:
    """Hour 9 before hour 10."""
    return (0, int(value), value) if _is_integer(value) else (1, value)
