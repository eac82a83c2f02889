"""One fixed Arrow schema for batches that differ, and each batch fitted to it."""

from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial, reduce
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.concurrency import ordered_map
from tfmeta.errors import DataError
from tfmeta.findings import CONCEALED
from tfmeta.io.batch import Batch, Block
from tfmeta.io.far_times import without_overflow
from tfmeta.io.fitting import fit
from tfmeta.io.recast import recast_schemas
from tfmeta.io.sources.base import Source
from tfmeta.io.unify import filled, shown_type, unify
from tfmeta.io.valueless import without_idle_types
from tfmeta.paths import SEQUENCE_COLUMN, FeaturePath, dotted
from tfmeta.schema.sensitivity import Sensitivity


class _FileSchema(NamedTuple):
    """The types of a file or a batch, and their `shown_schema`."""

    file: str | None
    typed: pa.Schema
    shown: pa.Schema
    exact_kinds: bool = False


def fixed_schema(source: Source) -> tuple[Source, pa.Schema]:
    """The source to read from, and one schema that all its batches fit. Text and TFRecord files take a pass."""
    source = source.with_inferred_types()
    whole, last = pa.schema([]), None
    guesses: list[pa.Schema] = []
    stored = recast_schemas(source.stored_schemas(), source.request.types)
    for name, typed, shown, exact_kinds in _schemas(source, stored):
        if last is None or not shown.equals(last):
            try:
                whole, last = unify(whole, shown, exact_kinds=exact_kinds), shown
            except DataError as error:
                raise DataError(f"{name or 'the data'}: {error}") from None
        if not typed.equals(shown) and guesses[-1:] != [typed]:
            guesses.append(typed)
    return source, without_overflow(source, stored, reduce(filled, guesses, whole))


def _schemas(source: Source, stored: list[pa.Schema | None]) -> Iterator[_FileSchema]:
    names = [file.name for file in source.files] if len(source.files) == len(stored) else repeat(None)
    undeclared = {name for name, schema in zip(names, stored, strict=False) if schema is None}
    found: dict[str | None, list[_FileSchema]] = {}
    blocks = (block for _, block in source.only(undeclared).blocks()) if undeclared else ()
    with closing(ordered_map(_schemas_in, blocks)) as results:
        for seen in chain.from_iterable(results):
            if (known := found.setdefault(seen.file, []))[-1:] != [seen]:
                known.append(seen)
    for name, schema, shown in zip(names, stored, without_idle_types(source, stored), strict=False):
        yield from found.get(name, []) if schema is None else [_FileSchema(name, schema, shown)]


def _schemas_in(block: Block) -> list[_FileSchema]:
    return [_FileSchema(batch.file, batch.data.schema, shown_schema(batch), batch.has_only_lists) for batch in block()]


def shown_schema(batch: Batch) -> pa.Schema:
    """The batch's types, with null in the place of any that a text reader had to choose without a value."""
    if batch.original is None or batch.has_only_lists:
        return batch.data.schema
    return pa.schema(zip(batch.data.schema.names, map(shown_type, batch.data.columns), strict=True))


def place_of(batch: Batch, row: int) -> str:
    """For example "a.csv, line 7 (row 5)"."""
    (example,) = batch.examples(np.array([row]), [None])
    where = f"row {example.row}" if example.line is None else f"line {example.line} (row {example.row})"
    return where if example.file is None else f"{example.file}, {where}"


def raise_failures(batch: Batch, sensitivity: Sensitivity) -> None:
    """Raise a DataError for the first cell or row of the batch that could not be read, if there is one."""
    failures = [failure for failure in batch.failures if len(failure.rows)]
    if not failures:
        return
    failure = min(failures, key=lambda failure: int(failure.rows[0]))
    holder = f"feature {dotted(failure.feature)!r}" if failure.feature else "the row"
    raw = failure.raw[0].as_py()
    with suppress(UnicodeDecodeError):
        raw = raw.decode() if isinstance(raw, bytes) else raw
    found, hint = (str(CONCEALED), None) if sensitivity.touches(failure.feature) else (repr(raw), failure.hint)
    raise DataError(
        f"{place_of(batch, int(failure.rows[0]))}: {holder} holds {failure.cause}: "
        f"{found[:80]}{'...' * (len(found) > 80)}"
        f"; {hint or 'validate the data to find every such row, or to set them aside'}"
    )


def conform(batch: Batch | pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The rows in the columns of `schema`, null where the batch lacks one. A value that would change is a DataError.

    Columns and struct children that `schema` lacks are left out.
    """
    batch = batch if isinstance(batch, Batch) else Batch(batch)
    data = batch.data
    if data.schema.equals(schema):
        return data if not len(schema) else pa.RecordBatch.from_arrays(data.columns, schema=schema)
    if not len(schema):
        return data.select([])
    columns = dict(zip(data.schema.names, data.columns, strict=True))
    if batch.has_only_lists and SEQUENCE_COLUMN not in columns:
        # Every record has the struct of feature lists, if only with null children.
        columns[SEQUENCE_COLUMN] = pa.Array.from_buffers(pa.struct([]), data.num_rows, [None], children=[])
    fitted = [
        _column(batch, columns[field.name], field) if field.name in columns else pa.nulls(data.num_rows, field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(fitted, schema=schema)


def _column(batch: Batch, array: pa.Array, field: pa.Field) -> pa.Array:
    attempt = partial(_try_fitting, target=field.type, path=(field.name,))
    if not isinstance(fitted := attempt(array), str):
        return fitted
    low, high = 0, len(array)  # The first row at fault is in low:high.
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if isinstance(attempt(array.slice(low, middle - low)), str) else (middle, high)
    raise DataError(f"{place_of(batch, low)}: {fitted}")


def _try_fitting(array: pa.Array, target: pa.DataType, path: FeaturePath) -> Any:
    """The array as `target`, or why it cannot be."""
    try:
        return fit(array, target)
    except pa.ArrowException:  # Arrow's own text quotes the value, which may be sensitive.
        return f"column {dotted(path)!r} holds {array.type}, which cannot become {target} unchanged"
