"""Which rows are bad, and why."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.buffers import splits_of
from tfmeta.columns.layouts import taken
from tfmeta.errors import UsageError
from tfmeta.io.batch import Batch
from tfmeta.io.sources.opening import open_source
from tfmeta.io.writers.pieces import texts
from tfmeta.validation import Rules

REASONS_TYPE = pa.large_list(pa.large_string())


class Verdicts(NamedTuple):
    """`reasons` has a list for each bad row, in alphabetical order."""

    is_bad: Mask
    reasons: pa.Array


def judge(rules: Rules, batch: Batch) -> Verdicts:
    faults = ((violation.cause.reason, np.flatnonzero(violation.rows)) for violation in rules.violations(batch))
    return verdicts_of(faults, batch.data.num_rows)


def verdicts_of(faults: Iterable[tuple[str, Indices]], row_count: int) -> Verdicts:
    """Each fault is a reason, and the rows that it applies to."""
    blamed: dict[str, Indices] = {}
    for reason, rows in faults:
        blamed[reason] = np.union1d(blamed[reason], rows) if reason in blamed else rows
    if not blamed:
        return Verdicts(np.zeros(row_count, np.bool_), pa.nulls(0, REASONS_TYPE))
    reasons = sorted(blamed)
    rows = np.concatenate([blamed[reason] for reason in reasons])
    codes = np.repeat(np.arange(len(reasons)), [len(blamed[reason]) for reason in reasons])
    counts = np.bincount(rows, minlength=row_count)
    items = texts(reasons).take(to_arrow(codes[np.argsort(rows, kind="stable")]))
    return Verdicts(counts > 0, pa.LargeListArray.from_arrays(to_arrow(splits_of(counts[counts > 0])), items))


def added_prefix(columns: Iterable[str]) -> str:
    """How the names of added columns start: in a way that none of the data's does, in any case."""
    prefix, names = "tfmeta_", [name.lower() for name in columns]
    while any(name.startswith(prefix) for name in names):
        prefix = f"_{prefix}"
    return prefix


def rows_at(data: Any, rows: Indices) -> Any:
    """These rows of a record batch or table. They ascend."""
    if len(rows) in (0, data.num_rows) or not data.num_columns:
        return data.slice(0, len(rows))
    return type(data).from_arrays([taken(column, rows) for column in data.columns], schema=data.schema)


def split(rules: Rules, data: Any) -> tuple[Any, Any]:
    """The good rows and the bad, which have their reasons in one more column.

    A record batch gives record batches. A table, or anything else that holds Arrow data in memory, gives tables.
    """
    if not isinstance(data, pa.RecordBatch | pa.Table):
        if not hasattr(data, "__arrow_c_stream__"):
            raise UsageError(
                f"split takes a record batch, a table or a data frame, not a {type(data).__name__}; "
                "to split files, pass good= and bad= to validate"
            )
        data = pa.RecordBatchReader.from_stream(data).read_all()
    verdicts = [judge(rules, batch) for batch in open_source(data).batches()]
    is_bad = np.concatenate([np.zeros(0, np.bool_), *(verdict.is_bad for verdict in verdicts)])
    reasons = pa.concat_arrays([pa.nulls(0, REASONS_TYPE), *(verdict.reasons for verdict in verdicts)])
    bad = rows_at(data, np.flatnonzero(is_bad)).append_column(f"{added_prefix(data.schema.names)}reasons", reasons)
    return rows_at(data, np.flatnonzero(~is_bad)), bad
