"""Which rows are bad, and why."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.buffers import splits_of
from tfmeta.errors import UsageError
from tfmeta.io.batch import ParseFailure
from tfmeta.io.byte_pieces import texts
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.frames import as_frame_table, open_frame_table
from tfmeta.io.sources.opening import open_source
from tfmeta.io.subsets import rows_at
from tfmeta.jobs.keys import with_key_marks
from tfmeta.validation import Rules, Scan, Violation
from tfmeta.validation.lookahead import with_input_types

REASONS_TYPE = pa.large_list(pa.large_string())
_REASON_BYTES = 4 << 20


def bad_rows(marks: Iterable[Violation], row_count: int) -> Mask:
    is_bad = np.zeros(row_count, np.bool_)
    for found in marks:
        is_bad |= found.rows
    return is_bad


def reasons_of(marks: Iterable[Violation], rows: Indices) -> pa.Array:
    """For each of these rows, the list of its reasons."""
    return reason_lists(((found.cause.reason, np.flatnonzero(found.rows[rows])) for found in marks), len(rows))


def reason_lists(reasons: Iterable[tuple[str, Indices]], row_count: int) -> pa.Array:
    """From reasons, each with the rows that it applies to, to a list for every row, in alphabetical order."""
    blamed: dict[str, Indices] = {}
    for reason, rows in reasons:
        blamed[reason] = np.union1d(blamed[reason], rows) if reason in blamed else rows
    ordered = sorted(blamed)
    rows = np.concatenate([np.zeros(0, np.int64), *(blamed[reason] for reason in ordered)])
    codes = np.repeat(np.arange(len(ordered)), [len(blamed[reason]) for reason in ordered])
    items = texts(ordered).take(to_arrow(codes[np.argsort(rows, kind="stable")]))
    return pa.LargeListArray.from_arrays(to_arrow(splits_of(np.bincount(rows, minlength=row_count))), items)


def by_reason_bytes(marks: Sequence[Violation], rows: Indices) -> list[Indices]:
    """The rows in runs whose reasons fit in memory: one row may break hundreds of rules."""
    lengths = [len(found.cause.reason) for found in marks]
    if sum(lengths) * len(rows) <= _REASON_BYTES:
        return [rows]
    sizes = np.zeros(len(rows), np.int64)
    for found, length in zip(marks, lengths, strict=True):
        sizes += found.rows[rows] * length
    runs = np.cumsum(sizes) // _REASON_BYTES
    return np.split(rows, np.flatnonzero(np.diff(runs)) + 1)


def added_prefix(columns: Iterable[str]) -> str:
    """How the names of added columns start: in a way that none of the data's does, in any case."""
    prefix, names = "tfmeta_", [name.lower() for name in columns]
    while any(name.startswith(prefix) for name in names):
        prefix = f"_{prefix}"
    return prefix


def split(rules: Rules, data: Any, request: ReadRequest) -> tuple[Any, Any]:
    """The good rows and the bad, which have their reasons in one more column.

    A record batch gives record batches. A table, or anything else that holds Arrow data in memory, gives tables.
    """
    frame = None
    if not isinstance(data, pa.RecordBatch | pa.Table):
        if not hasattr(data, "__arrow_c_stream__"):
            raise UsageError(
                f"split takes a record batch, a table or a data frame, not a {type(data).__name__}; "
                "to split files, pass good= and bad= to validate"
            )
        frame = as_frame_table(data, request, keep_index=True)
        data = pa.RecordBatchReader.from_stream(data).read_all() if frame is None else frame.table
    source = open_source(data, request) if frame is None else open_frame_table(frame, request)
    rules, source = with_key_marks(with_input_types(rules, source), source)
    masks, lists = [np.zeros(0, np.bool_)], [pa.nulls(0, REASONS_TYPE)]
    for batch in source.batches():
        marks = Scan(rules, batch).marks()
        masks.append(bad_rows(marks, batch.data.num_rows))
        if marks:
            lists.append(reasons_of(marks, np.flatnonzero(masks[-1])))
    is_bad, reasons = np.concatenate(masks), pa.concat_arrays(lists)
    prefix, failures = added_prefix(data.schema.names), [] if frame is None else frame.failures
    good = _with_raw_cells(data, np.flatnonzero(~is_bad), failures, prefix)
    bad = _with_raw_cells(data, np.flatnonzero(is_bad), failures, prefix)
    return good, bad.append_column(f"{prefix}reasons", reasons)


def _with_raw_cells(data: Any, rows: Indices, failures: Sequence[ParseFailure], prefix: str) -> Any:
    """These rows. If a data frame's cell in them could not be read, and so is null, one more column has its text."""
    chosen = rows_at(data, rows)
    if not any(np.isin(failure.rows, rows).any() for failure in failures):
        return chosen
    texts_by_row: dict[int, list[str]] = {}
    for failure in failures:
        for row, text in zip(failure.rows.tolist(), failure.raw.to_pylist(), strict=True):
            texts_by_row.setdefault(row, []).append(text)
    holders = np.array(sorted(texts_by_row))
    raw = texts(["\t".join(texts_by_row[row]) for row in holders.tolist()])
    return chosen.append_column(f"{prefix}raw", raw.take(to_arrow(holders.searchsorted(rows), np.isin(rows, holders))))
