"""Single values of a column as plain Python, cut to a size that a report can show."""

from typing import Any

import numpy as np

from tfmeta.columns.column import Column, Columns
from tfmeta.columns.spelling import SPELLED_TYPES, spelled
from tfmeta.columns.types import Kind

MAX_ITEMS = 20
MAX_TEXT = 1000
MORE = "…"


def sample(column: Column, slot: int, level: int | None = None) -> object:
    """A slot of the column's `values`, or a list of a level. Level 0's are the entries."""
    if level is not None and level < len(column.levels):
        lists = column.levels[level]
        if lists.present is not None and not lists.present[slot]:
            return None
        start, stop = lists.splits[slot : slot + 2].tolist()
        items = [sample(column, item, level + 1) for item in range(start, min(stop, start + MAX_ITEMS))]
        return [*items, MORE] if stop - start > MAX_ITEMS else items
    if column.valid is not None and not column.valid[slot]:
        return None
    if column.kind is Kind.STRUCT:
        return {name: sample(child, slot, 0) for name, child in column.children.items()}
    if column.kind is Kind.BYTES:
        word = column.words[slot if column.codes is None else int(column.codes[slot])]
        return plain_text(word.as_buffer().to_pybytes())
    if column.path in column.spelling.paths and column.type.logical in SPELLED_TYPES:
        return _as_text(column, slot)
    return str(column.values[slot]) if column.kind is Kind.UNSUPPORTED else plain_number(column.numbers[slot])


def _as_text(column: Column, slot: int) -> object:
    """A time in ISO 8601, or a decimal in the digits that its file has."""
    written = None if column.spelling.digits is None else Columns(column.spelling.digits).find(column.path)
    if written is not None and written.kind is Kind.BYTES:
        return sample(written, slot)
    return spelled(column.exact_values.slice(slot, 1))[0].as_py()


def plain_text(text: bytes | str) -> bytes | str:
    """Bytes as a str where they are UTF-8."""
    if isinstance(text, bytes):
        try:
            text = text.decode()
        except UnicodeDecodeError:
            return text[:MAX_TEXT]
    return text[:MAX_TEXT] + MORE if len(text) > MAX_TEXT else text


def plain_number(number: Any) -> Any:
    """A numpy scalar as a Python number: a float32 as the 0.1 that it was written as."""
    return float(str(number)) if isinstance(number, np.floating) else number.item()
