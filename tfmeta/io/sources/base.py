"""What all sources have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Container, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import pyarrow as pa

from tfmeta.concurrency import ordered_map, ordered_stream
from tfmeta.io.batch import Batch, Block
from tfmeta.io.files import InputFile
from tfmeta.io.progress import Meter
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.where import PartitionColumn, PartitionFilter, column_named
from tfmeta.io.split import Split
from tfmeta.storage.filetypes import Format

# Applies a function to each shard of a source, somewhere, and gives the results in order.
ShardMap = Callable[[Callable[[Split], Any], "Source"], Iterable[Any]]


class Source(ABC):
    """Data, ready to be read.

    Attributes:
        size: The bytes of all its files, if it is files.
        files: Those files.
        rereadable: False for a stream, which gives its rows once.
        portable: False if other processes could not read its shards.
        distributed: True if its rows live on a cluster, which must then run every job on them.
        partitioned: Whether any column comes from the names of directories.
        partition_columns: What its files are laid out by: keys of directories, or partition columns of a table.
        snapshot: The version that is read, if it has one Delta or Iceberg table.
        single: All of the data, if that is one small batch in memory.
    """

    request: ReadRequest
    size: int | None = None
    files: Sequence[InputFile] = ()
    rereadable: bool = True
    portable: bool = True
    distributed: bool = False
    partitioned: bool = False
    partition_columns: Mapping[str, PartitionColumn] = {}
    snapshot: str | None = None
    single: Batch | None = None

    @property
    def has_small_blocks(self) -> bool:
        """Whether most blocks are small local files, which one thread may well read faster than several."""
        return False

    @abstractmethod
    def shards(self, *, finest: bool = False) -> Iterator[Split]:
        """The splits that engines hand to workers, found without reading rows: in order, and alike in every process.

        `finest` cuts a Parquet file into up to 256.
        """

    def splits(self, size: int) -> Iterator[Split]:
        """The data in counted splits of about `size` stored bytes, in order, to be read with `request` in any order.

        Files that do not list their rows take one pass, several at a time.
        """
        shards, are_small = self.shards(), self.has_small_blocks
        for found in ordered_map(lambda shard: list(shard.divided(self.request, size)), shards, may_be_quick=are_small):
            yield from found

    @abstractmethod
    def stored_schemas(self) -> Iterator[pa.Schema | None]:
        """The types of each file or piece, read from no row. None for a format that does not declare them.

        Of a stream that has no schema of its own, only the first batch's is known.
        """

    def with_inferred_types(self, shard_map: ShardMap | None = None) -> "Source":
        """The source after the first pass over text that it was opened with, if any. By default that runs here."""
        return self

    def with_request(self, request: ReadRequest) -> "Source":
        """The same data, read as another request says. That must choose and type the columns as before."""
        source = copy.copy(self)
        source.request = request
        return source

    def where(self, conditions: Sequence[PartitionFilter]) -> "Source":
        """The rows that meet every condition on the `partition_columns`. No other file is opened."""
        return self

    def partitions(self, name: str) -> list[tuple[Any, "Source"]]:
        """Each value of a partition column with the source of its rows, rising by the column's type, null last.

        Values are Python's: numbers, text, dates or None. Nothing is opened but files that are older than the
        column, which serve each value that they hold. A name that is no partition column is a UsageError.
        """
        column_named(name, self.partition_columns)
        return []

    def concealing(self, keys: Collection[str]) -> "Source":
        """The same data, with the values of these partition columns left out of the names of its files."""
        return self

    def holds_only(self, file_format: Format) -> bool:
        """Whether the data is files, and all of this format."""
        return False

    def only(self, names: Container[str | None]) -> "Source":
        """The source without the files that have other names."""
        return self

    def blocks(self) -> Iterator[tuple[int, Block]]:
        """Every block, with its shard's number. A failure to make one is raised by a block, and so keeps its turn."""
        number = 0
        try:
            for number, shard in enumerate(self.shards()):
                for block in shard.blocks(self.request):
                    yield number, block
        except Exception as error:
            yield number, partial(_fail, error)

    def batches(self) -> Generator[Batch, None, None]:
        """Every batch in order, decoded on all cores a little ahead of the consumer."""
        if self.single is not None:
            yield self.single
            return
        source = self.with_inferred_types()
        meter = Meter(source.size)
        batches = ordered_stream(lambda numbered: numbered[1](), source.blocks(), source.has_small_blocks)
        with closing(batches):
            for batch in batches:
                meter.add(batch.size)
                yield batch


def is_of(data: Any, library: str, name: str) -> bool:
    """`isinstance` for a class of a library that may not be installed."""
    return any(kind.__name__ == name and kind.__module__.startswith(library) for kind in type(data).__mro__)


def _fail(error: Exception) -> Iterator[Batch]:
    raise error
