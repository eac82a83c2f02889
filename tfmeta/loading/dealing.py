"""Deals uncounted shards among ranks and workers, for a dataset that asks for neither shuffling nor even ranks."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tfmeta.io.split import Split
from tfmeta.jobs.materialize.batches import Batching
from tfmeta.jobs.materialize.feed import Feed, RowCounts
from tfmeta.loading.shares import Rank


class _Portion(NamedTuple):
    """The rows of a shard whose numbers leave the remainder `turn` when divided by `turns`."""

    shard: Split
    turn: int = 0
    turns: int = 1


def _dealt(portions: Sequence[_Portion], player: int, players: int) -> list[_Portion]:
    """One player's hand. Portions are dealt whole in full rounds, and each one left over is divided by rows."""
    left_over = len(portions) % players
    hand = list(portions[player : len(portions) - left_over : players])
    if left_over:
        shard, turn, turns = portions[len(portions) - left_over + player % left_over]
        sharers = range(player % left_over, players, left_over)
        hand.append(_Portion(shard, turn + turns * sharers.index(player), turns * len(sharers)))
    return hand


def dealt_batches(
    feed: Feed, shards: Sequence[Split], batching: Batching, rank: Rank, worker: Rank
) -> Iterator[dict[str, Any]]:
    """The batches of one worker of one rank, in the data's order."""
    counts = RowCounts()
    portions = _dealt(_dealt(list(map(_Portion, shards)), *rank), *worker)
    yield from batching.batches(_valid_rows(feed, portions, counts), feed.conversion)
    counts.announce()


def _valid_rows(feed: Feed, portions: list[_Portion], counts: RowCounts) -> Iterator[pa.RecordBatch]:
    for shard, turn, turns in portions:
        for batch in shard.batches(feed.source.request):
            own = None if turns == 1 else batch.rows_in_file(np.arange(batch.data.num_rows)) % turns == turn
            yield from feed.valid_rows(feed.mark(batch), counts, own)
