"""Parquet files."""

import os
from collections.abc import Iterator
from functools import partial

import pyarrow as pa

from tfmeta._native.parquet import LocalFile
from tfmeta._native.screen import Screener
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet.footer import Footer
from tfmeta.io.formats.parquet.reading import group_blocks
from tfmeta.io.formats.parquet.sieve import open_sieve
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import no_rows


def declared_schema(file: InputFile, request: ReadRequest) -> pa.Schema:
    file = file.decompressed()
    with file.open() as source:
        return Footer(file, source, request).layout.schema


def group_count(file: InputFile, request: ReadRequest) -> int:
    with file.open() as source:
        return int(Footer(file, source, request).metadata.num_row_groups)


def blocks(
    file: InputFile, request: ReadRequest, part: int = 0, parts: int = 1, screener: Screener | None = None
) -> Iterator[Block]:
    """The blocks of one of `parts` equal runs of the file's row groups."""
    file = file.decompressed()
    stored = None if screener is None or screener.compiled is None else _at_hand(file)
    source = file.open()  # Shared by the blocks, which read at offsets of their own. The last to go closes it.
    if isinstance(stored, LocalFile) and not stored.is_still_there():  # It was replaced between the two openings.
        stored = None
    footer = Footer(file, source, request)
    if not footer.metadata.num_rows and not part:
        yield partial(iter, [Batch(no_rows(footer.layout.schema), file.name, size=file.size)])
    groups = footer.groups(part, parts)
    if request.in_strips:
        from tfmeta.io.formats.parquet.strips import strip_blocks

        yield from strip_blocks(footer, source, groups)
        return
    sieve = None if screener is None or stored is None else open_sieve(footer, source, screener, stored)
    yield from group_blocks(footer, source, groups) if sieve is None else sieve.blocks(groups)


def _at_hand(file: InputFile) -> pa.Buffer | LocalFile | None:
    """The bytes for a screen. None in a store, from which a column that fails it would be fetched twice."""
    if file.content is not None or file.is_remote or not hasattr(os, "pread"):
        return file.content
    with file.reading():
        return LocalFile(file.location.path)
