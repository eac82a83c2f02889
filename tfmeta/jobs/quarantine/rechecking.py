"""Holding good rows to the rules again, in the form in which a reader of the output will find them."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace

import pyarrow as pa

from tfmeta import storage
from tfmeta.columns import Column, Kind, column_type
from tfmeta.errors import Error
from tfmeta.io.batch import Batch
from tfmeta.io.sources.opening import open_source
from tfmeta.storage.filetypes import CSV
from tfmeta.validation import Rules, Scan


def passes(rules: Rules, name: str, array: pa.Array) -> bool:
    """Whether no row of this one column breaks a rule of its feature."""
    if name not in rules.plans:
        return True
    batch = Batch(pa.RecordBatch.from_arrays([array], [name]))
    if rules.schema.rules:  # SQL reads whole rows, and may refuse a type that is only being tried out.
        rules = replace(rules, dataset_rules=tuple(rule for rule in rules.dataset_rules if rule.name != "rule"))
    violations = Scan(rules, batch).marks()
    return not any(found.cause.feature[:1] == (name,) and found.rows.any() for found in violations)


def misreading(rules: Rules, output: storage.Location, types: Mapping[str, list[pa.DataType]]) -> str | None:
    """What goes wrong first when a file of good rows is read back, if anything. `types` are those that were written.

    Text and TFRecord store no types, so reading is the only exact way to learn how their values will be taken.
    """
    options = {"filesystem": output.filesystem} if output.filesystem is not None else None
    try:
        with closing(open_source(output.path, rules.schema, options, keep_others=False).batches()) as batches:
            return next((text for batch in batches for text in _misreadings(rules, batch, types)), None)
    except Error as error:
        return f"it cannot be read back ({str(error).removeprefix(f'{output.path}: ')})"


def _misreadings(rules: Rules, batch: Batch, types: Mapping[str, list[pa.DataType]]) -> Iterator[str]:
    for found in Scan(rules, batch).marks():
        if found.rows.any():
            row = batch.first_row + int(found.rows.argmax())
            yield f"its row {row:,} will not pass when read back: {found.cause.reason}"
    if batch.record_format is CSV:
        for name, column in batch.columns().items():
            if _has_other_depth(column, types.get(name, [])):
                found_as = "text will be read back as lists" if column.levels else "lists will be read back as text"
                yield f"in column {name!r}, {found_as}"


def _has_other_depth(column: Column, written: list[pa.DataType]) -> bool:
    """A cell such as ["a"] may be a list, or text that looks like one."""
    if column.kind is not Kind.BYTES or not column.present_count:
        return False
    were_lists = {found.depth > 0 for found in map(column_type, written) if found.depth or found.kind is Kind.BYTES}
    return bool(were_lists) and were_lists != {bool(column.levels)}
