"""JSON taken apart one level at a time, into columns of tokens that are not yet typed."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfmeta._native import text as kernels
from tfmeta.columns import Indices, Mask, to_arrow
from tfmeta.columns.buffers import splits_of, text_offsets, validity
from tfmeta.io.formats.text import pieces
from tfmeta.io.formats.text.json_values import ARRAY, NULL, OBJECT, STRING, opened
from tfmeta.io.formats.text.lines import Spans, bytes_of, strings_of
from tfmeta.io.limits import MAX_COLUMNS, MAX_NESTING


class TooWide(Exception):
    """The objects have too many keys among them to be held as columns. Fewer of them at a time may do."""


@dataclass(frozen=True, slots=True)
class JsonTokens:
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

    def without(self, dropped: Mask) -> "JsonTokens":
        """The same, with these made null."""
        if not dropped.any():
            return self
        kinds = self.kinds * ~dropped
        return JsonTokens(kinds, self.texts.take(to_arrow(np.arange(len(self)), kinds != NULL)))


def cell_tokens(cells: pa.Array, brackets: bool) -> JsonTokens:
    """CSV cells as strings or, with `brackets`, as the arrays and objects that they start like."""
    valid = validity(cells)
    kinds = np.full(len(cells), STRING, np.uint8) if valid is None else valid * np.uint8(STRING)
    if brackets and cells.null_count < len(cells):
        first = np.frombuffer(bytes_of(cells), np.uint8).take(text_offsets(cells)[:-1], mode="clip")
        kinds[(first == ord("[")) & (kinds == STRING)] = ARRAY
        kinds[(first == ord("{")) & (kinds == STRING)] = OBJECT
    return JsonTokens(kinds, cells)


def members(spans: Spans, chosen: Mask) -> tuple[dict[str, JsonTokens], Mask]:
    """The value of each key in each chosen span, and which of those are not one object with distinct keys."""
    most_keys = min(MAX_COLUMNS, pieces.MAX_BATCH_CELLS // max(len(spans), 1))
    if kernels.AVAILABLE:
        found = kernels.json_members(spans.text, spans.starts, spans.ends, chosen, MAX_NESTING, most_keys)
        if found is None:
            raise TooWide
        return {key: JsonTokens(*tokens) for key, tokens in found[0].items()}, found[1]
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


def items(tokens: JsonTokens) -> tuple[Indices, JsonTokens, Mask]:
    """The splits and items of each array, and which arrays are malformed. A plain value counts as one item."""
    spans = tokens.spans()
    if kernels.AVAILABLE:
        splits, found, broken = kernels.json_items(spans.text, spans.starts, spans.ends, tokens.kinds, MAX_NESTING)
        return splits, JsonTokens(*found), broken
    flat: list[tuple[int, bytes | None]] = []
    lengths, broken = np.zeros(len(tokens), np.int64), np.zeros(len(tokens), np.bool_)
    for row, kind in enumerate(tokens.kinds.tolist()):
        inside = opened(spans.at(row), "[") if kind == ARRAY else [("", (kind, spans.at(row)))] * (kind != NULL)
        broken[row], lengths[row] = inside is None, len(inside or ())
        flat.extend(token for _, token in inside or ())
    return splits_of(lengths), _tokens_of(flat), broken


def _tokens_of(tokens: list[tuple[int, bytes | None]]) -> JsonTokens:
    return JsonTokens(np.array([kind for kind, _ in tokens], np.uint8), strings_of([text for _, text in tokens]))
