"""The unit of reading: some rows of the data, with their address."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfmeta.io.batch import Batch, Block
from tfmeta.io.extent import WHOLE, Extent
from tfmeta.io.request import ReadRequest


@dataclass(frozen=True, slots=True, kw_only=True)
class Split(ABC):
    """Consecutive rows that can be read alone, in any process, and keep their row numbers.

    It pickles, and is small unless its rows are in memory. What to read of it is left to a request, which one job
    sends once for all its splits.

    Attributes:
        extent: Where the rows are in their file or stream, and how many, if known.
        seekable: False if `divided` found that these rows can only be read from the first on, as in a gzip file.
    """

    extent: Extent = WHOLE
    seekable: bool = True

    @property
    def file_count(self) -> int:
        """How many files are opened to read it, at most."""
        return 1

    @abstractmethod
    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        """The work of reading it, cut up for threads."""

    def batches(self, request: ReadRequest) -> Iterator[Batch]:
        """Its rows, read on this thread."""
        for block in self.blocks(request):
            yield from block()

    def divided(self, request: ReadRequest, size: int) -> Iterator["Split"]:
        """The same rows as counted splits of about `size` bytes. What cannot be cut is read, to count it."""
        rows = sum(batch.data.num_rows for batch in self.batches(request))
        yield replace(self, extent=self.extent._replace(rows=rows), seekable=False)
