"""What the module of a format offers."""

import importlib
from collections.abc import Callable, Iterator
from typing import Any, Protocol, cast

import pyarrow as pa

from tfmeta.io.batch import Block
from tfmeta.io.extent import Extent
from tfmeta.io.files import InputFile
from tfmeta.io.request import ReadRequest
from tfmeta.storage.filetypes import Format


class FormatReader(Protocol):
    """A module with the first two of these functions, and with the others if its `Format` says so."""

    def blocks(self, file: InputFile, request: ReadRequest, extent: Extent) -> Iterator[Block]:
        """The rows of the whole file, or of one of its `extents`."""

    def extents(self, file: InputFile, request: ReadRequest, size: int) -> list[Extent]:
        """An uncompressed file in counted parts of about `size` bytes, or the least that can be read alone.

        There are none if the file can only be read from its start.
        """

    def declared_schema(self, file: InputFile, request: ReadRequest) -> pa.Schema:
        """If the format `declares_types`: those of the columns that the request wants."""

    def inference_tasks(self, file: InputFile, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        """If the format `is_text`: for each block, a function that finds the types in it."""


def reader_of(file_format: Format) -> FormatReader:
    return cast(FormatReader, importlib.import_module(f"tfmeta.io.formats.{file_format.reader}"))
