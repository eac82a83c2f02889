"""What CSV and JSON share: pieces become untyped columns, and those become batches or inferred types."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from tfmeta.columns import Kind
from tfmeta.columns.spelling import Spelling
from tfmeta.errors import ReadError
from tfmeta.io.batch import Batch, Block, Original, ParseFailure
from tfmeta.io.conversions import for_digits
from tfmeta.io.extent import Extent
from tfmeta.io.files import InputFile
from tfmeta.io.formats.text.depths import Depths
from tfmeta.io.formats.text.json_tokens import JsonTokens, TooWide
from tfmeta.io.formats.text.lines import Spans, Text, count_lines
from tfmeta.io.formats.text.pieces import TextError, TextFeed, TextPiece, open_feed
from tfmeta.io.formats.text.values import Conventions, Typing, too_many_columns
from tfmeta.io.recast import converted
from tfmeta.io.request import ReadRequest
from tfmeta.io.row_offsets import Position, RowOffsets

if TYPE_CHECKING:
    from tfmeta.io.formats.text.type_inference import SeenValues

Outcome = TypeVar("Outcome")


@dataclass(frozen=True, slots=True)
class Rows:
    """The wanted columns of some records, with nulls in malformed rows. `typed` has them if Arrow typed them all."""

    count: int
    columns: Mapping[str, JsonTokens | pa.Array]  # An array is a column of numbers that needs no more typing.
    malformed: ParseFailure | None = None
    one_a_line: bool = False
    typed: pa.RecordBatch | None = None
    abridged: bool = False  # All rows are malformed, and most columns are left out.

    def arrays(self) -> dict[str, pa.Array]:
        """The columns that are typed already."""
        if self.typed is not None:
            return dict(zip(self.typed.schema.names, self.typed.columns, strict=True))
        return {name: column for name, column in self.columns.items() if not isinstance(column, JsonTokens)}


class TextReader(Protocol):
    """One file, once its start has shown how it is laid out. Any text that it is given starts at a record."""

    request: ReadRequest
    conventions: Conventions
    holds_cells: bool  # Whether a string may stand for a number, as in CSV, where JSON would have a number.

    def columns(self) -> Collection[str] | None:
        """All that it may yield, if that is known before the rows are read."""

    def pieces(self) -> Iterator[TextPiece]: ...

    def records(self, text: Text) -> Spans: ...

    def rows(self, text: Text, lines: int, typed: bool = True) -> Rows:
        """`lines` counts the text's line ends. With `typed`, columns that are plainly right may come typed.

        Raises TooWide if the columns would be too large to hold at once.
        """

    def original(self, text: Text, rows: Rows, lines_before: int) -> Original: ...


Opener = Callable[[TextFeed, ReadRequest], TextReader]
Work = Callable[[TextReader, Text, Rows, Position], Outcome]


def blocks(file: InputFile, request: ReadRequest, extent: Extent, opener: Opener) -> Iterator[Block]:
    with open_feed(file, request.options) as feed:
        reader = opener(feed, request)
        depths = None
        for piece in reader.pieces() if extent.stop is None else [_piece_at(file, extent)]:
            depths = Depths(depths)
            yield partial(_batches, reader, piece, depths)


def _piece_at(file: InputFile, extent: Extent) -> TextPiece:
    text = file.read_range(extent)
    return TextPiece(text, count_lines(text), RowOffsets(extent.first_row, extent.first_line).next_block())


def _batches(reader: TextReader, piece: TextPiece, depths: Depths) -> Iterator[Batch]:
    left = len(piece.text)
    try:
        for batch in _read(reader, piece, partial(_batch, depths=depths)):
            if not (left := left - batch.size):
                depths.finish()  # Later blocks need not wait for whoever takes the batch.
            yield batch
    finally:
        depths.finish()


def inference_tasks(file: InputFile, request: ReadRequest, opener: Opener) -> Iterator[Callable[[], SeenValues]]:
    """A task for each piece, which looks at its values. There are none if the schema types every column."""
    typed = {name for name, expected in request.types.items() if expected.kind not in (None, Kind.STRUCT)}
    with open_feed(file, request.options) as feed:
        reader = opener(feed, request)
        if (columns := reader.columns()) is None or not typed.issuperset(columns):
            for piece in reader.pieces():
                yield partial(_seen_values, reader, piece)


def _seen_values(reader: TextReader, piece: TextPiece) -> SeenValues:
    from tfmeta.io.formats.text import type_inference

    def look(reader: TextReader, text: Text, rows: Rows, start: Position) -> SeenValues:
        return type_inference.of_columns(rows.columns, reader.request, reader.conventions, reader.holds_cells)

    return type_inference.merge_all(_read(reader, piece, look))


def _read(reader: TextReader, piece: TextPiece, work: Work[Outcome]) -> Iterator[Outcome]:
    rows = None
    with piece.block_offset:
        with suppress(TooWide, TextError, ReadError):  # Each comes again below, in its turn and with its place.
            rows = reader.rows(piece.text, piece.lines)
        count = len(reader.records(piece.text)) if rows is None else rows.count
        start = piece.block_offset.advance(count, piece.lines)
    if piece.refusal is not None:
        raise piece.refusal.located(reader.conventions.file, start.line)
    yield from _whole_or_halved(reader, piece.text, rows, start, work)


def _whole_or_halved(
    reader: TextReader, text: Text, rows: Rows | None, start: Position, work: Work[Outcome]
) -> Iterator[Outcome]:
    """Does the work on all of the text or, if its columns are too large to hold at once, on each half."""
    try:
        rows = rows or reader.rows(text, count_lines(text))
        # A file's first row has every column, so that none seems missing.
        outcomes = [] if rows.abridged and not start.row else [work(reader, text, rows, start)]
    except TextError as refusal:
        raise refusal.located(reader.conventions.file, start.line) from None
    except TooWide:
        outcomes = []
    if outcomes:
        yield outcomes.pop()
        return
    starts = reader.records(text).starts
    if len(starts) < 2:
        raise too_many_columns(reader.conventions.file)
    half = 1 if rows and rows.abridged else len(starts) // 2
    first, second = text[: starts[half]], text[starts[half] :]
    del starts, rows
    yield from _whole_or_halved(reader, first, None, start, work)
    yield from _whole_or_halved(reader, second, None, Position(start.row + half, start.line + count_lines(first)), work)


def type_rows(
    rows: Rows, request: ReadRequest, conventions: Conventions, depths: Depths
) -> tuple[pa.RecordBatch, list[ParseFailure]]:
    if rows.typed is not None:
        return rows.typed, []
    typing = Typing(conventions, depths)
    struct = typing.struct(rows.columns, request.types, (), np.arange(rows.count), np.ones(rows.count, np.bool_))
    return pa.RecordBatch.from_struct_array(struct), [*filter(None, [rows.malformed]), *typing.failures]


def _batch(reader: TextReader, text: Text, rows: Rows, start: Position, depths: Depths) -> Batch:
    if not depths.allow(rows.arrays(), reader.request.types):
        rows = reader.rows(text, count_lines(text), typed=False)
    data, failures = type_rows(rows, reader.request, reader.conventions, depths)
    original = reader.original(text, rows, start.line)
    batch = Batch(data, reader.conventions.file, start.row, tuple(failures), original, len(text))
    with_decimals = converted(batch, reader.request.types, for_digits)
    return batch if with_decimals is batch else replace(with_decimals, spelling=Spelling(digits=data))
