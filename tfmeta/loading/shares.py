"""Which rows of an epoch are a rank's, and how they fall into batches. No rank needs to ask another."""

import sys
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tfmeta.errors import UsageError
from tfmeta.tensors.arrays import positive
from tfmeta.wording import counted

Last = Literal["short", "drop", "pad"]


class Rank(NamedTuple):
    """One of the `world_size` processes that train together."""

    number: int
    world_size: int

    @classmethod
    def checked(cls, rank: object, world_size: object) -> "Rank":
        world_size = positive("world_size", world_size)
        if isinstance(rank, bool) or not isinstance(rank, int | np.integer) or not 0 <= int(rank) < world_size:
            raise UsageError(f"rank must be a whole number with 0 <= rank < world_size = {world_size}, not {rank!r}")
        return cls(int(rank), world_size)


def distributed_rank() -> Rank | None:
    """This process's rank in `torch.distributed`, if that is running. torch is never imported to find out."""
    distributed = sys.modules.get("torch.distributed")
    if distributed is None or not (distributed.is_available() and distributed.is_initialized()):
        return None
    return Rank(distributed.get_rank(), distributed.get_world_size())


@dataclass(frozen=True)
class Share:
    """A rank's run of the `all_rows` of an epoch. The runs of two ranks differ by at most one row.

    With `last` None, a rank's batches simply end with its rows, so ranks may differ by a batch.
    """

    all_rows: int
    rank: Rank
    batch_size: int
    last: Last | None

    def __post_init__(self) -> None:
        if self.last == "short" and self.all_rows < self.batches * self.rank.world_size:
            raise UsageError(
                f"{counted(self.all_rows, 'row')} cannot give each of {self.rank.world_size:,} ranks "
                f"{counted(self.batches, 'batch', 'batches')} with a row in every one; "
                'use last="pad", which fills batches up with masked copies'
            )

    @property
    def start(self) -> int:
        """How many rows of the epoch belong to lower ranks."""
        each, left_over = divmod(self.all_rows, self.rank.world_size)
        return each * self.rank.number + min(self.rank.number, left_over)

    @property
    def rows(self) -> int:
        each, left_over = divmod(self.all_rows, self.rank.world_size)
        return each + (self.rank.number < left_over)

    @property
    def batches(self) -> int:
        if self.last is None:
            return -(-self.rows // self.batch_size)
        full, rest = divmod(self.all_rows, self.rank.world_size * self.batch_size)
        return full + (rest > 0 and self.last != "drop")

    def edge(self, batch: int) -> int:
        """Where a batch starts among the rank's rows."""
        return self.edges(range(batch, batch))[0]

    def edges(self, batches: range) -> list[int]:
        """Where each of these batches starts among the rank's rows, and where the last of them ends."""
        rows, size, final = self.rows, self.batch_size, self.batches - 1
        edges = [min(number * size, rows) for number in range(batches.start, batches.stop + 1)]
        if self.last == "short" and final * size == rows and batches.start <= final <= batches.stop:
            edges[final - batches.start] -= size // 2  # The last batch would be empty, so it gets half of another.
        return edges
