"""Parquet files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa

from tfmeta.io import sizing
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import Extent, joined_up_to, numbered_extents
from tfmeta.io.files import InputFile
from tfmeta.io.formats.parquet.decoding import OpenFile
from tfmeta.io.formats.parquet.footer import Footer, Group
from tfmeta.io.formats.parquet.reading import group_blocks
from tfmeta.io.request import ReadRequest
from tfmeta.io.selection import no_rows


class RowGroupReader:
    """An open Parquet file, whose row groups are decoded.

    A job that can do with less than whole rows names a subclass in `ReadRequest.row_group_reader`.
    """

    def __init__(self, file: InputFile, request: ReadRequest) -> None:
        self.source = OpenFile(file)
        self.footer = Footer(file, self.source.arrow, request)

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        return group_blocks(self.footer, self.source, groups)


class ShortBatchReader(RowGroupReader):
    """For a job that wants only the first rows of a row group: it decodes about `rows` at a time."""

    def __init__(self, file: InputFile, request: ReadRequest, rows: int) -> None:
        super().__init__(file, request)
        self._rows = rows

    def blocks(self, groups: Sequence[Group]) -> Iterator[Block]:
        # A group is cut into batches by its decoded size.
        limit = sizing.batch_bytes(len(self.footer.layout.schema))
        return super().blocks(
            [replace(own, decoded=max(own.decoded, own.rows // self._rows * limit)) for own in groups]
        )


def declared_schema(file: InputFile, request: ReadRequest) -> pa.Schema:
    file = file.decompressed()
    with file.open() as source:
        footer = Footer(file, source, request)
    return footer.layout.schema if footer.index is None else footer.layout.schema.append(footer.index.field)


def extents(file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
    """Runs of row groups."""
    with file.open() as source:
        groups = numbered_extents(Footer(file, source, request).group_rows(), file.size)
    return list(joined_up_to(groups, size)) if size else groups


def blocks(file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
    reader = open_groups(file, request)
    index = reader.footer.index
    for block in blocks_of(reader, extent):
        yield block if index is None else partial(index.added_to, block)


def open_groups(file: InputFile, request: ReadRequest) -> RowGroupReader:
    reader: RowGroupReader = (request.row_group_reader or RowGroupReader)(file.decompressed(), request)
    return reader


def blocks_of(reader: RowGroupReader, extent: Extent) -> Iterator[Block]:
    """The columns that the file stores. One without rows has a block too, so that its columns are seen."""
    footer = reader.footer
    if footer.metadata.num_rows:
        return reader.blocks(footer.groups(extent.start, extent.stop))
    footer.group_rows()  # It refuses row groups that do have rows.
    return iter([partial(iter, [Batch(no_rows(footer.layout.schema), footer.file.name, size=footer.file.size)])])
