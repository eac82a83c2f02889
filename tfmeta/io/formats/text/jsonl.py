"""JSON Lines files, and JSON files that hold an array of objects."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tfmeta._native import text as kernels
from tfmeta.columns import Indices
from tfmeta.io.batch import Block, ParseFailure
from tfmeta.io.extent import Extent
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text import pieces, reading
from tfmeta.io.formats.text.depths import Depths
from tfmeta.io.formats.text.dialect import read_dialect
from tfmeta.io.formats.text.extents import text_extents
from tfmeta.io.formats.text.json_layouts import Lines, too_deep
from tfmeta.io.formats.text.json_values import nests_too_deeply
from tfmeta.io.formats.text.lines import NOT_UTF8, Spans, Text, TextOriginal, count_lines, is_one_a_line, is_valid_utf8
from tfmeta.io.formats.text.names import note_near_misses
from tfmeta.io.formats.text.pieces import TextFeed, TextPiece
from tfmeta.io.formats.text.reading import Rows
from tfmeta.io.formats.text.values import Conventions
from tfmeta.io.limits import MAX_NESTING
from tfmeta.io.request import ReadRequest, each_expected
from tfmeta.storage.filetypes import JSONL

if TYPE_CHECKING:
    from tfmeta.io.formats.text.type_inference import SeenValues

_SAMPLE_RECORDS = 64


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    # The kernel is faster than Arrow's reader, and Arrow's reader is far faster than the kernel's fallback.
    return reading.blocks(file, request, extent, JsonReader if kernels.AVAILABLE else ArrowJsonReader)


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    return text_extents(file, request, size, JsonReader)


def inference_tasks(file: InputFile, request: ReadRequest) -> Iterator[Callable[[], SeenValues]]:
    return reading.inference_tasks(file, request, JsonReader)


class JsonOriginal(TextOriginal):
    format = JSONL

    def records(self, rows: Indices) -> pa.Array:
        """Each on one line, also where the file spreads it over several."""
        records = super().records(rows)
        if not len(records) or not any(end in records.buffers()[2].to_pybytes() for end in (b"\n", b"\r")):
            return records
        import pyarrow.compute as pc

        return pc.replace_substring_regex(records, r"[\r\n][\r\n\t ]*", " ")

    def cells(self) -> None:
        return None


class JsonReader:
    """The `TextReader` of one JSON file."""

    holds_cells = False

    def __init__(self, feed: TextFeed, request: ReadRequest) -> None:
        dialect = read_dialect(feed, request, "jsonl")
        self._feed, self._layout, self.request = feed, dialect.layout, request
        self.conventions = Conventions(feed.name, dialect.notation, request.options.null_tokens)

    def columns(self) -> Collection[str] | None:
        return None if self.request.keep_others else self.request.types

    def pieces(self) -> Iterator[TextPiece]:
        return pieces.pieces(self._feed, self._layout.cut, len(self.request.types))

    def records(self, text: Text) -> Spans:
        return self._layout.records(text)

    def rows(self, text: Text, lines: int, typed: bool = True) -> Rows:
        spans = self.records(text)
        rows = (typed and self._read_typed(spans)) or self._read(spans)
        return replace(rows, one_a_line=isinstance(self._layout, Lines) and is_one_a_line(text, lines, rows.count))

    def _read_typed(self, spans: Spans) -> Rows | None:
        return None

    def _read(self, spans: Spans) -> Rows:
        readable = spans.hold_utf8()
        keys, broken = self.conventions.members(spans, readable, ())
        note_near_misses(self._feed.name, keys, self.request)
        wanted = {key: tokens for key, tokens in keys.items() if self.request.wants(key)}
        malformed = np.flatnonzero(broken | ~readable)
        return Rows(len(spans), wanted, _failure(spans, malformed) if len(malformed) else None)

    def original(self, text: Text, rows: Rows, lines_before: int) -> JsonOriginal:
        return JsonOriginal(partial(self.records, text), lines_before, rows.one_a_line)


class ArrowJsonReader(JsonReader):
    """Types the first records of a piece itself, and lets Arrow read the piece if all the others are like them."""

    def _read_typed(self, spans: Spans) -> Rows | None:
        if any(expected.is_spelled for _, expected in each_expected(self.request.types)):
            return None  # Arrow takes other spellings of times than we do.
        if len(spans) > _SAMPLE_RECORDS and not self.conventions.null_tokens and _are_objects(spans):
            sample = self._read(spans[:_SAMPLE_RECORDS])
            first, failures = reading.type_rows(sample, self.request, self.conventions, Depths())
            fits = not failures and len(spans) * first.num_columns <= pieces.MAX_BATCH_CELLS
            if fits and (typed := self._read_by_arrow(spans, first.schema)) is not None:
                return Rows(len(spans), {}, typed=typed)
        return None

    def _read_by_arrow(self, spans: Spans, schema: pa.Schema) -> pa.RecordBatch | None:
        import pyarrow.json

        text = spans.text if isinstance(self._layout, Lines) else spans.joined()
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(schema, newlines_in_values=True, unexpected_field_behavior="error"),
            )
            table.validate(full=True)
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return None
        # No object runs from one record into the next, so equal counts mean that each record is one object.
        return table.combine_chunks().to_batches()[0] if table.num_rows == len(spans) and table.num_columns else None


def _are_objects(spans: Spans) -> bool:
    codes = np.frombuffer(spans.text, np.uint8)
    return bool(np.all((codes[spans.starts] == ord("{")) & (codes[spans.ends - 1] == ord("}"))))


def _failure(spans: Spans, rows: Indices) -> ParseFailure:
    """The parse failure of these malformed records. One that nests past the limit refuses the whole file."""
    for row in rows[(spans.ends - spans.starts)[rows] > MAX_NESTING].tolist():
        if nests_too_deeply(spans.at(row)):
            raise too_deep(count_lines(spans.text[: spans.starts[row]]))
    return ParseFailure(
        (), rows, spans.binary(rows), "text that is no JSON object", f"the first {_flaw(spans.at(rows[0]))}"
    )


def _flaw(record: bytes) -> str:
    if not is_valid_utf8(record):
        return NOT_UTF8
    try:
        pairs = json.loads(record.decode(), object_pairs_hook=tuple, parse_int=len)
    except json.JSONDecodeError as error:
        cause = "more follows the first value" if error.msg == "Extra data" else error.msg.removesuffix(" at").lower()
        return f"stops being JSON at character {error.pos + 1:,} ({cause}); each line holds one whole object"
    if not isinstance(pairs, tuple):
        return 'is another kind of JSON value; each record is an object, such as {"name": 1}'
    seen = set()
    for key, _ in pairs:
        if key in seen:
            return f"has the key {key!r} more than once"
        seen.add(key)
    return "has half of a surrogate pair in a key"
