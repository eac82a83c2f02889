"""Decodes a row group with our own decoder, and with Arrow's the columns that ours declines."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import pyarrow as pa

from tfmeta._native import core
from tfmeta._native.decoder import FileDecoder, GroupDecoder, Wanted, form_of
from tfmeta._native.parquet import LocalFile
from tfmeta.concurrency import ordered_map
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet.footer import Footer, Group, open_reader
from tfmeta.lazy import lazy

_MOST_OPEN_COLUMNS = 256  # Between the batches of a group, each holds a page and what was read ahead.
_SHARES_FOR_EACH_THREAD = 4


class Piece(NamedTuple):
    """Decoded rows. The columns that are `to_check` came from Arrow, and may be unsafe."""

    first_row: int
    data: pa.RecordBatch
    to_check: Sequence[int]


class OpenFile:
    """A file as both decoders read it. Blocks share it and read at offsets of their own, and the last closes it."""

    def __init__(self, file: InputFile) -> None:
        self._file, self._status = file, None
        if file.content is None and not file.is_remote and hasattr(os, "pread"):
            with suppress(OSError, ValueError):  # Opening it says what is wrong.
                self._status = os.stat(file.location.path)
        self.arrow: Any = file.open()

    @lazy
    def decoder(self) -> FileDecoder | None:
        """None in a store, from which a declined column would come twice, and where another file has taken its name."""
        if core is not None and self._file.content is not None:
            return FileDecoder(self._file.content)
        if core is not None and self._status is not None:
            with suppress(OSError):
                local = LocalFile(self._file.location.path)
                if os.path.samestat(local.status, self._status) and local.status.st_size == self.arrow.size():
                    return FileDecoder(local)
        return None


def place_of(group: Group) -> str:
    return f"row group {group.index:,} (rows {group.first_row:,} to {group.first_row + group.rows - 1:,})"


def decoded_pieces(
    footer: Footer,
    source: OpenFile,
    group: Group,
    rows: int,
    by_arrow: Callable[[Footer], Iterator[Piece]],
    threads: int = 1,
) -> Iterator[Piece]:
    """A group in pieces of `rows` rows. `by_arrow` gives such pieces too, of the columns that a footer has."""
    done = 0
    if (rows >= group.rows or len(footer.layout.names) <= _MOST_OPEN_COLUMNS) and source.decoder is not None:
        with footer.file.reading(place_of(group)):
            schema = _schema_of(footer, source, group)
            columns = _OwnColumns(footer, source.decoder, group, schema, threads)
        for piece in _completed(footer, group, schema, columns.batches(rows), by_arrow):
            yield piece
            done += piece.data.num_rows
    if done < group.rows:
        yield from _from_row(by_arrow(footer), group.first_row + done)


def _schema_of(footer: Footer, source: OpenFile, group: Group) -> pa.Schema:
    """That of the batches which Arrow would give."""
    whole = footer.schema
    if group.dictionaries:
        whole = open_reader(source.arrow, metadata=footer.metadata, read_dictionary=group.dictionaries).schema_arrow
    return whole if footer.layout.leaves is None else pa.schema(map(whole.field, footer.layout.names), whole.metadata)


class _OwnColumns:
    """The columns of a group that our decoder takes on, shared out among threads."""

    def __init__(self, footer: Footer, file: FileDecoder, group: Group, schema: pa.Schema, threads: int) -> None:
        self._file, self._group, self._threads = footer.file, group, threads
        described = footer.metadata.row_group(group.index)
        wanted = {}
        for position, (arrow_type, span) in enumerate(zip(schema.types, footer.layout.spans, strict=True)):
            if (form := form_of(arrow_type)) is not None:
                text_bytes = described.column(span.start).total_uncompressed_size if form.spells_strings else 0
                wanted[position] = Wanted(span.start, arrow_type, form, text_bytes)
        count = min(len(wanted), 1 if threads == 1 else threads * _SHARES_FOR_EACH_THREAD)
        shares = [list(wanted)[first::count] for first in range(count)]
        self._positions = [position for share in shares for position in share]
        self._decoders = [GroupDecoder(file, group.index, group.rows, [wanted[at] for at in own]) for own in shares]

    def batches(self, rows: int) -> Iterator[tuple[int, dict[int, pa.Array]]]:
        """The length of each batch, and its arrays by their positions. They end early if all columns are declined."""
        for start in range(0, self._group.rows, rows):
            count = min(rows, self._group.rows - start)
            if not (arrays := self._take(count)):
                return
            yield count, arrays

    def _take(self, rows: int) -> dict[int, pa.Array]:
        with self._file.reading(place_of(self._group)):
            shares = ordered_map(lambda decoder: decoder.take(rows), self._decoders, threads=self._threads)
            arrays = [array for share in shares for array in share]
        return {position: array for position, array in zip(self._positions, arrays, strict=True) if array is not None}


def _completed(
    footer: Footer,
    group: Group,
    schema: pa.Schema,
    batches: Iterator[tuple[int, dict[int, pa.Array]]],
    by_arrow: Callable[[Footer], Iterator[Piece]],
) -> Iterator[Piece]:
    """Our batches with Arrow's other columns, for as long as Arrow's are of the same length."""
    first_row, left_to_arrow = group.first_row, list[int]()
    others: Iterator[Piece] = iter(())
    for rows, arrays in batches:
        missing = [position for position in range(len(schema)) if position not in arrays]
        if missing != left_to_arrow:
            left_to_arrow, others = missing, _from_row(by_arrow(footer.only(missing)), first_row)
        to_check = []
        if missing:
            other = next(others, None)
            if other is None or other.data.num_rows != rows:
                return
            arrays |= zip(missing, other.data.columns, strict=True)
            to_check = [missing[place] for place in other.to_check]
        data = pa.RecordBatch.from_arrays([arrays[position] for position in range(len(schema))], schema=schema)
        yield Piece(first_row, data, to_check)
        first_row += rows
    if first_row == group.first_row + group.rows:
        next(others, None)  # It raises if Arrow's columns go on.


def _from_row(pieces: Iterator[Piece], first_row: int) -> Iterator[Piece]:
    """Arrow can only start with the first row of a group."""
    for piece in pieces:
        if piece.first_row >= first_row:
            yield piece
        elif (rest := piece.data.slice(first_row - piece.first_row)).num_rows:
            yield Piece(first_row, rest, piece.to_check)
