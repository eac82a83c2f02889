"""A file, or a part of one, as a split."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import pyarrow as pa

from tfmeta.io import progress
from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import Extent, joined
from tfmeta.io.files import InputFile
from tfmeta.io.formats.detection import format_of
from tfmeta.io.formats.reader import reader_of
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.partitions import Partition, with_partitions
from tfmeta.io.split import Split

SMALL_FILE_BYTES = 1 << 20
SHARD_BYTES = 256 << 20
_FINEST_PARTS = 256
_MANY_FILES = 8


@dataclass(frozen=True, slots=True)
class FileSplit(Split):
    """Rows of one file. A file that is `one_of_many` small ones is a single block, which opens it as well."""

    file: InputFile
    partitions: tuple[Partition, ...] = ()
    one_of_many: bool = False

    def shards(self, request: ReadRequest, *, finest: bool) -> list["FileSplit"]:
        """This whole file in equal runs of row groups. They depend only on the file, so every engine has the same."""
        if not finest and self.file.size <= SHARD_BYTES:
            return [self]
        file = self.file.fresh()
        file_format = format_of(file, request.options)
        if not file_format.is_indexed or file.compression:
            return [self]
        parts = reader_of(file_format).extents(file, request, 0)
        count = min(len(parts), _FINEST_PARTS if finest else -(-file.size // SHARD_BYTES))
        if count < 2:
            return [self]
        edges = [len(parts) * number // count for number in range(count + 1)]
        return [replace(self, extent=joined(parts[start:stop]), one_of_many=False) for start, stop in pairwise(edges)]

    def divided(self, request: ReadRequest, size: int) -> Iterator[Split]:
        file = self._opened()
        extents = [] if file.compression else reader_of(format_of(file, request.options)).extents(file, request, size)
        if not extents:
            return Split.divided(self, request, size)
        return (replace(self, extent=extent, one_of_many=False) for extent in extents)

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        if self.one_of_many:
            return iter([partial(replace(self, one_of_many=False).batches, request)])
        return self._blocks(self._opened(), request)

    def completed(self, batch: Batch) -> Batch:
        """A batch as the file has it, turned into a batch of the data."""
        return with_partitions(batch, self.partitions) if self.partitions else batch

    def _opened(self) -> InputFile:
        is_small_and_whole = self.file.size <= SMALL_FILE_BYTES and self.extent.stop is None
        return self.file.fetched() if is_small_and_whole else self.file.fresh()

    def _blocks(self, file: InputFile, request: ReadRequest) -> Iterator[Block]:
        blocks = reader_of(format_of(file, request.options)).blocks(file, request, self.extent)
        stored_share = file.stored_share() if progress.listener() is not None else 1.0
        for block in blocks:
            yield partial(self._completed_batches, block, request, stored_share)

    def _completed_batches(self, block: Block, request: ReadRequest, stored_share: float) -> Iterator[Batch]:
        for read in block():
            batch = recast(self.completed(read), request.types)
            yield batch if stored_share == 1.0 else replace(batch, size=round(batch.size * stored_share))

    def stored_schema(self, request: ReadRequest) -> pa.Schema | None:
        """The file's own types, partition columns included, if its format declares them."""
        file = self._opened()
        file_format = format_of(file, request.options)
        if not file_format.declares_types:
            return None
        schema = reader_of(file_format).declared_schema(file, request)
        for partition in self.partitions:
            if schema.get_field_index(partition.name) < 0:
                schema = schema.append(partition.field)
        return schema

    def inference_tasks(self, request: ReadRequest) -> Iterator[Callable[[], Any]]:
        """For a text file, what finds the types of each block."""
        file = self._opened()
        file_format = format_of(file, request.options)
        if file_format.is_text:
            yield from reader_of(file_format).inference_tasks(file, request)


def whole_files(files: Sequence[InputFile], partitions: Sequence[tuple[Partition, ...]]) -> list[FileSplit]:
    many = len(files) >= _MANY_FILES
    return [
        FileSplit(file, own, many and file.size <= SMALL_FILE_BYTES, extent=Extent(size=file.size))
        for file, own in zip(files, partitions, strict=True)
    ]
