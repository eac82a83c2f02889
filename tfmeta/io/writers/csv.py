"""Columns as CSV cells, and cells as lines."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfmeta.columns import Kind
from tfmeta.columns.buffers import text_offsets, validity
from tfmeta.columns.strings import byte_lengths, matches
from tfmeta.io.byte_pieces import choose, content, filled, holding, join, large, texts
from tfmeta.io.writers.jsonl import exact_column, json_text, plain_values, spread

# What a spreadsheet may take for a formula, full-width signs included, and the mark that guards against that.
# Guarding the mark as well lets a reader undo the guard by dropping one.
_FORMULA = r"^(['\t\r\n]|\s*([=+\-@]|\xef\xbc[\x9d\x8b\x8d\xa0]))"
_NUMBER = r"^[+-]?(([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?)$"


def cells(array: pa.Array, name: str) -> pa.Array:
    """The text of each cell, unquoted, or null. Lists and structs are JSON."""
    column, original = exact_column(array, name)
    if column.levels or column.kind is Kind.STRUCT:
        return json_text(column, original)
    return spread(column, plain_values(column))


def lines(batch: pa.RecordBatch, delimiter: bytes, guarded: Collection[str]) -> tuple[pa.Array, list[str]]:
    """Each row with its line end, and the columns that hold empty text. No `guarded` cell reads as a formula."""
    fields, with_empty_text, blank = [], [], np.ones(batch.num_rows, np.bool_)
    for name, array in zip(batch.schema.names, batch.columns, strict=True):
        text = cells(array, name)
        valid = validity(text)
        blank &= False if valid is None else ~valid
        if not (pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
            if np.count_nonzero(byte_lengths(text)) < len(text) - text.null_count:
                with_empty_text.append(name)
            text = _quoted(_guarded(text) if name in guarded else text, delimiter)
        fields.append(filled(text, b""))
    if blank.any():  # A line of nothing, or of nothing but delimiters, would be taken for no row.
        fields[0] = choose(blank, b'""', fields[0])
    return join(*fields[:-1], join(fields[-1], b"\n"), separator=delimiter), with_empty_text


def header(names: list[str], delimiter: bytes, guarded: Collection[str]) -> bytes:
    text = large(texts(names))
    text = choose(np.array([name in guarded for name in names]), _guarded(text), text)
    return delimiter.join(_quoted(text, b"," + delimiter).to_pylist()) + b"\n"


def _guarded(text: pa.Array) -> pa.Array:
    risky = matches(text, _FORMULA)
    return choose(risky & ~matches(text, _NUMBER), join(b"'", text), text) if risky.any() else text


def _quoted(text: pa.Array, separators: bytes) -> pa.Array:
    """Quotes go round what a reader could take for a separator, for padding or for a missing value."""
    needed, offsets, data = holding(text, b'";|\t\r\n' + separators), text_offsets(text), content(text)
    needed |= byte_lengths(text) == 0
    if len(data):
        for edge in (offsets[:-1], offsets[1:] - 1):
            needed |= data.take(edge - offsets[0], mode="clip") <= ord(" ")
    if not needed.any():
        return text
    return choose(needed, join(b'"', pc.replace_substring(text, '"', '""'), b'"'), text)
