"""Parquet files."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa

from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import no_rows


class RowGroupReader:
    """An open Parquet file, whose row groups Arrow decodes.

    A job that can do with less than whole rows names a subclass in `ReadRequest.row_group_reader`.
    """

    def __init__(self, file: InputFile, request: ReadRequest) -> None:
        self.source = file.open()  # Shared by the blocks, which read at offsets of their own. The last closes it.
        self.footer = Footer(file, self.source, request)

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        return group_blocks(self.footer, self.source, groups)


def declared_schema(file: InputFile, request: ReadRequest) -> pa.Schema:
    file = file.decompressed()
    with file.open() as source:
        return Footer(file, source, request).layout.schema


def group_count(file: InputFile, request: ReadRequest) -> int:
    with file.open() as source:
        return int(Footer(file, source, request).metadata.num_row_groups)


def blocks(file: InputFile, request: ReadRequest, part: int = 0, parts: int = 1) -> Iterator[Block]:
    """The blocks of one of `parts` equal runs of the file's row groups."""
    file = file.decompressed()
    reader = (request.row_group_reader or RowGroupReader)(file, request)
    footer = reader.footer
    if not footer.metadata.num_rows and not part:
        yield partial(iter, [Batch(no_rows(footer.layout.schema), file.name, size=file.size)])
    yield from reader.blocks(footer.groups(part, parts))
