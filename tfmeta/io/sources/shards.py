"""A file, or a run of its row groups, as a shard."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pyarrow as pa

from tfmeta.io import progress
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.formats import detection
from tfmeta.io.recast import recast
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.partitions import Partition, with_partitions

SMALL_FILE_BYTES = 1 << 20
SHARD_BYTES = 256 << 20
_FINEST_PARTS = 256


@dataclass(frozen=True, slots=True)
class FileShard:
    """Part `part` of `parts`. A file that is `one_of_many` small ones is a single block, which opens it as well."""

    file: InputFile
    request: ReadRequest
    partitions: tuple[Partition, ...] = ()
    one_of_many: bool = False
    part: int = 0
    parts: int = 1

    @property
    def size(self) -> int:
        return self.file.size // self.parts

    def split(self, *, finest: bool) -> Iterator["FileShard"]:
        """The shards of this whole file. They depend on nothing but the file, so that every engine has the same."""
        parts = 1
        if finest or self.file.size > SHARD_BYTES:
            file = self.file.fresh()
            if detection.format_of(file, self.request.options) == "parquet" and not file.compression:
                from tfmeta.io.formats import parquet

                wanted = _FINEST_PARTS if finest else -(-file.size // SHARD_BYTES)
                parts = max(1, min(wanted, parquet.group_count(file, self.request)))
        if parts == 1:
            yield self
        else:
            yield from (replace(self, part=part, parts=parts) for part in range(parts))

    def blocks(self) -> Iterator[Block]:
        if self.one_of_many and self.parts == 1:
            return iter([self._all_batches])
        return self._blocks(self._opened())

    def _opened(self) -> InputFile:
        return self.file.fetched() if self.file.size <= SMALL_FILE_BYTES else self.file.fresh()

    def _all_batches(self) -> Iterator[Batch]:
        for block in self._blocks(self._opened()):
            yield from block()

    def _blocks(self, file: InputFile) -> Iterator[Block]:
        name = detection.format_of(file, self.request.options)
        reader: Any = detection.reader(name)
        blocks = reader.blocks(file, self.request, *((self.part, self.parts) if name == "parquet" else ()))
        share = file.stored_share() if progress.listener() is not None else 1.0
        for block in blocks:
            yield partial(self._finished, block, share)

    def _finished(self, block: Block, share: float) -> Iterator[Batch]:
        for batch in block():
            whole = with_partitions(batch, self.partitions) if self.partitions else batch
            whole = recast(whole, self.request.types)
            yield whole if share == 1.0 else replace(whole, size=round(batch.size * share))

    def stored_schema(self) -> pa.Schema | None:
        """The file's own types, partition columns included, if its format declares them."""
        file = self._opened()
        name = detection.format_of(file, self.request.options)
        if name not in detection.TYPED_FORMATS:
            return None
        reader: Any = detection.reader(name)
        schema = reader.declared_schema(file, self.request)
        for partition in self.partitions:
            if schema.get_field_index(partition.name) < 0:
                schema = schema.append(partition.field)
        return schema

    def inference_tasks(self) -> Iterator[Callable[[], Any]]:
        """For a text file, what finds the types of each block."""
        file = self._opened()
        name = detection.format_of(file, self.request.options)
        if name in detection.TEXT_FORMATS:
            reader: Any = detection.reader(name)
            yield from reader.inference_tasks(file, self.request)
