"""A torch IterableDataset that deals rows among ranks and workers. Importing this module imports torch."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.errors import UsageError
from tfmeta.io.split import Split
from tfmeta.jobs.materialize.batches import Batching
from tfmeta.jobs.materialize.feed import Feed, RowCounts
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.pytorch import load_torch

torch = load_torch()


class _Share(NamedTuple):
    """The rows of a shard whose numbers leave the remainder `turn` when divided by `turns`."""

    shard: Split
    turn: int = 0
    turns: int = 1


def _dealt(shares: Sequence[_Share], player: int, players: int) -> list[_Share]:
    """One player's hand. Shares are dealt whole in full rounds, and each one left over is divided by rows."""
    left_over = len(shares) % players
    hand = list(shares[player : len(shares) - left_over : players])
    if left_over:
        shard, turn, turns = shares[len(shares) - left_over + player % left_over]
        sharers = range(player % left_over, players, left_over)
        hand.append(_Share(shard, turn + turns * sharers.index(player), turns * len(sharers)))
    return hand


class TorchDataset(torch.utils.data.IterableDataset):  # type: ignore[name-defined, misc]
    """Yields whole batches, so give it to a DataLoader with `batch_size=None`."""

    def __init__(self, feed: Feed, batching: Batching, rank: int | None, world_size: int | None) -> None:
        if not feed.source.rereadable:
            raise UsageError(
                "a dataset is read by each worker and in each epoch, but this data is a stream that can be read once; "
                "pass files or a table, or use materialize"
            )
        if (rank is None) != (world_size is None) or (rank is not None and rank not in range(world_size or 0)):
            raise UsageError(f"give both rank and world_size, with 0 <= rank < world_size, not {rank} and {world_size}")
        self._feed, self._batching = feed, batching
        self._given = None if rank is None or world_size is None else (rank, world_size)
        self._inherited = (0, 1)

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape that each tensor has in every batch, in every worker."""
        return self._feed.specs

    def _rank(self) -> tuple[int, int]:
        if self._given is None and torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank(), torch.distributed.get_world_size()
        return self._given or self._inherited

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker is in no process group, so it takes its parent's rank along."""
        return {**vars(self), "_inherited": self._rank()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        counts = RowCounts()
        yield from self._batching.batches(self._own_rows(counts), self._feed.conversion)
        counts.announce()

    def _own_rows(self, counts: RowCounts) -> Iterator[pa.RecordBatch]:
        shares = _dealt(list(map(_Share, self._feed.source.shards(finest=True))), *self._rank())
        if (worker := torch.utils.data.get_worker_info()) is not None:
            shares = _dealt(shares, worker.id, worker.num_workers)
        for shard, turn, turns in shares:
            for batch in shard.batches(self._feed.source.request):
                own = None if turns == 1 else (batch.first_row + np.arange(batch.data.num_rows)) % turns == turn
                yield from self._feed.valid_rows(self._feed.mark(batch), counts, own)
