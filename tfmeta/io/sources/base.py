"""What all sources have in common."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tfmeta.concurrency import ordered_stream
from tfmeta.io.batch import Batch, Block, Shard
from tfmeta.io.progress import Meter
from tfmeta.io.request import ReadRequest

if TYPE_CHECKING:
    from tfmeta.io.files import InputFile

# Applies a function to each shard of a source, somewhere, and gives the results in order.
ShardMap = Callable[[Callable[[Shard], Any], "Source"], Iterable[Any]]


class Source(ABC):
    """Data, ready to be read.

    Attributes:
        size: The bytes of all its files, if it is files.
        files: Those files.
        rereadable: False for a stream, which gives its rows once.
        portable: False if other processes could not read its shards.
        partitioned: Whether any column comes from the names of directories.
        single: All of the data, if that is one small batch in memory.
    """

    request: ReadRequest
    size: int | None = None
    files: Sequence["InputFile"] = ()
    rereadable: bool = True
    portable: bool = True
    partitioned: bool = False
    single: Batch | None = None

    @abstractmethod
    def shards(self, *, finest: bool = False) -> Iterator[Shard]:
        """In data order, and the same in every process. `finest` cuts a Parquet file into up to 256 shards."""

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

    def holds_only(self, format_name: str) -> bool:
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
                for block in shard.blocks():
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
        with closing(ordered_stream(lambda numbered: numbered[1](), source.blocks())) as batches:
            for batch in batches:
                meter.add(batch.size)
                yield batch


def _fail(error: Exception) -> Iterator[Batch]:
    raise error
