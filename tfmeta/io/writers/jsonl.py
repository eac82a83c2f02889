"""Columns as JSON text."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfmeta.columns import Column, ColumnType, Kind, column_type, to_mask
from tfmeta.columns.strings import is_utf8
from tfmeta.columns.types import DIGITS, with_leaves
from tfmeta.io.byte_pieces import (
    Piece,
    Unwritable,
    choose,
    content,
    filled,
    join,
    join_lists,
    large,
    number_text,
    refuse_any,
    repeated,
)
from tfmeta.io.writers.types import decimals_as_text

# The backslash comes first, since the other escapes add some.
_ESCAPES = {code: json.dumps(chr(code))[1:-1].encode() for code in [*b'\\"', *range(32)]}


def objects(batch: pa.RecordBatch) -> pa.Array:
    """Each row as a JSON object."""
    members = {
        name: json_text(*exact_column(array, name))
        for name, array in zip(batch.schema.names, batch.columns, strict=True)
    }
    return _objects(members, batch.num_rows)


def extended(records: pa.Array, batch: pa.RecordBatch) -> pa.Array:
    """JSON objects with the batch's columns as further members."""
    text = records.view(pa.large_string())
    unclosed = pc.binary_slice(large(pc.ascii_rtrim_whitespace(text)), 0, -1)
    opened = large(pc.ascii_rtrim_whitespace(unclosed.view(text.type)))
    comma = choose(to_mask(pc.ends_with(opened, "{")), b"", b",")
    return join(opened, comma, pc.binary_replace_slice(objects(batch), 0, 1, ""))


def exact_column(array: pa.Array, name: str) -> tuple[Column, ColumnType]:
    """The column with its decimals as text, so that they keep every digit, and its type as it was."""
    as_numbers = with_leaves(array.type, lambda leaf: pa.float64() if leaf == DIGITS else leaf)
    return Column(decimals_as_text(array, name), (name,)), column_type(as_numbers)


def json_text(column: Column, original: ColumnType) -> pa.Array:
    """Each entry as JSON, or null."""
    text = _json_values(column, original)
    for level in reversed(column.levels):
        text = choose(level.present, join(b"[", join_lists(filled(text, b"null"), level.splits, b","), b"]"), None)
    return text


def plain_values(column: Column) -> pa.Array:
    """The values of a column that is no struct as text, unquoted. Of strings with codes, only the words."""
    if column.kind is Kind.UNSUPPORTED:
        raise Unwritable(column.path, f"values of type {column.values.type}")
    if column.kind is Kind.NULL:
        return pa.nulls(len(column.values), pa.large_binary())
    if column.kind is not Kind.BYTES:
        return number_text(column.values)
    if (binary := column.values_where(lambda words: ~is_utf8(words))) is not None:
        refuse_any(column, binary, "bytes that are not UTF-8 text")
    return large(column.words)


def spread(column: Column, text: pa.Array) -> pa.Array:
    """From what `plain_values` gave, or what was made of that, one piece for each value."""
    return text if column.codes is None else text.take(column.values.indices)


def _json_values(column: Column, original: ColumnType) -> pa.Array:
    if column.kind is Kind.STRUCT:
        members = {name: json_text(child, original.children[name]) for name, child in column.children.items()}
        return choose(column.valid, _objects(members, len(column.values)), None)
    text = plain_values(column)
    if original.kind is Kind.BYTES:
        text = join(b'"', _escaped(text), b'"')
    elif column.kind is Kind.FLOAT and not np.isfinite(column.numbers).all():
        text = pc.replace_substring(pc.replace_substring(text, "nan", "NaN"), "inf", "Infinity")
    return spread(column, text)


def _objects(members: dict[str, pa.Array], rows: int) -> pa.Array:
    pieces: list[Piece] = []
    for name, text in members.items():
        pieces += [f"{',' if pieces else '{'}{json.dumps(name, ensure_ascii=False)}:".encode(), filled(text, b"null")]
    return join(*pieces, b"}") if pieces else repeated(b"{}", rows)


def _escaped(text: pa.Array) -> pa.Array:
    data = content(text)
    found = set(np.unique(data[(data < 32) | (data == ord('"')) | (data == ord("\\"))]).tolist())
    for code, escape in _ESCAPES.items():
        if code in found:
            text = pc.replace_substring(text, bytes([code]), escape)
    return text
