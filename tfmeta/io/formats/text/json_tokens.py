"""JSON taken apart one level at a time, into columns of tokens that are not yet typed."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import text as kernels
from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.buffers import splits_of, text_offsets, validity
from tfmeta.io.formats.text import pieces
from tfmeta.io.formats.text.lines import Spans, bytes_of, strings_of
from tfmeta.io.limits import MAX_COLUMNS, MAX_NESTING

# The kernel uses the same numbers. A BROKEN token is a string that no UTF-8 can hold, or a cell that is no JSON.
NULL, BOOLEAN, NUMBER, STRING, ARRAY, OBJECT, BROKEN = range(7)


class TooWide(Exception):
    """The objects have too many keys among them to be held as columns. Fewer of them at a time may do."""


@dataclass(frozen=True, slots=True)
class Tokens:
    """A column of JSON values. `texts` has strings without their escapes, null for NULL, and all else as written."""

    kinds: NDArray[np.uint8]
    texts: pa.Array

    def __len__(self) -> int:
        return len(self.kinds)

    def holds(self, kind: int) -> bool:
        return kind in self.kinds.tobytes()

    def spans(self) -> Spans:
        offsets = text_offsets(self.texts).astype(np.int64)
        return Spans(bytes_of(self.texts), offsets[:-1], offsets[1:])

    def without(self, dropped: Mask) -> "Tokens":
        """The same, with these made null."""
        if not dropped.any():
            return self
        kinds = self.kinds * ~dropped
        return Tokens(kinds, self.texts.take(to_arrow(np.arange(len(self)), kinds != NULL)))


def cell_tokens(cells: pa.Array, brackets: bool) -> Tokens:
    """CSV cells as strings or, with `brackets`, as the arrays and objects that they start like."""
    valid = validity(cells)
    kinds = np.full(len(cells), STRING, np.uint8) if valid is None else valid * np.uint8(STRING)
    if brackets and cells.null_count < len(cells):
        first = np.frombuffer(bytes_of(cells), np.uint8).take(text_offsets(cells)[:-1], mode="clip")
        kinds[(first == ord("[")) & (kinds == STRING)] = ARRAY
        kinds[(first == ord("{")) & (kinds == STRING)] = OBJECT
    return Tokens(kinds, cells)


def members(spans: Spans, chosen: Mask) -> tuple[dict[str, Tokens], Mask]:
    """The value of each key in each chosen span, and which of those are not one object with distinct keys."""
    most_keys = min(MAX_COLUMNS, pieces.MAX_BATCH_CELLS // max(len(spans), 1))
    if kernels.AVAILABLE:
        found = kernels.json_members(spans.text, spans.starts, spans.ends, chosen, MAX_NESTING, most_keys)
        if found is None:
            raise TooWide
        return {key: Tokens(*tokens) for key, tokens in found[0].items()}, found[1]
    from tfmeta.io.formats.text.json_fallback import opened

    columns: dict[str, list[tuple[int, bytes | None]]] = {}
    broken = np.zeros(len(spans), np.bool_)
    for row in np.flatnonzero(chosen).tolist():
        inside = opened(spans.at(row), "{")
        broken[row] = inside is None
        for key, token in inside or ():
            if key not in columns:
                if len(columns) == most_keys:
                    raise TooWide
                columns[key] = [(NULL, None)] * len(spans)
            columns[key][row] = token
    return {key: _tokens_of(column) for key, column in columns.items()}, broken


def some_keys(spans: Spans, chosen: Mask) -> list[str]:
    """Keys that `members` would find, where that is quick to tell. They let a file with too many be refused early."""
    if not kernels.AVAILABLE:
        return []
    return kernels.json_keys(spans.text, spans.starts, spans.ends, chosen, MAX_NESTING, MAX_COLUMNS)


def items(tokens: Tokens) -> tuple[Indices, Tokens, Mask]:
    """Splits and items of each array, and which arrays are no JSON and so have none. Any other value is its own."""
    spans = tokens.spans()
    if kernels.AVAILABLE:
        splits, found, broken = kernels.json_items(spans.text, spans.starts, spans.ends, tokens.kinds, MAX_NESTING)
        return splits, Tokens(*found), broken
    from tfmeta.io.formats.text.json_fallback import opened

    flat: list[tuple[int, bytes | None]] = []
    lengths, broken = np.zeros(len(tokens), np.int64), np.zeros(len(tokens), np.bool_)
    for row, kind in enumerate(tokens.kinds.tolist()):
        inside = opened(spans.at(row), "[") if kind == ARRAY else [("", (kind, spans.at(row)))] * (kind != NULL)
        broken[row], lengths[row] = inside is None, len(inside or ())
        flat.extend(token for _, token in inside or ())
    return splits_of(lengths), _tokens_of(flat), broken


def nests_too_deeply(text: bytes) -> bool:
    if text.count(b"[") + text.count(b"{") <= MAX_NESTING:
        return False
    depth = 0
    for found in re.finditer(rb'([\[{])|([\]}])|"[^"\\]*(?:\\.[^"\\]*)*"?', text):
        depth += {1: 1, 2: -1, None: 0}[found.lastindex]
        if depth > MAX_NESTING:
            return True
    return False


def _tokens_of(tokens: list[tuple[int, bytes | None]]) -> Tokens:
    return Tokens(np.array([kind for kind, _ in tokens], np.uint8), strings_of([text for _, text in tokens]))
