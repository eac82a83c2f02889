"""A torch IterableDataset of a rank's batches, shared among a DataLoader's workers. This module imports torch."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

from tfmeta.jobs.materialize import Batching, Feed
from tfmeta.loading.dealing import dealt_batches
from tfmeta.loading.epochs import Epochs, Ordering, checked_epoch
from tfmeta.loading.shares import Rank, distributed_rank
from tfmeta.loading.state import Cursor, cursor_of, describe_files, describe_tensors, state_of
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.pytorch import load_torch

torch = load_torch()

_UNSET = -1
_SHORT_BATCHES = 2


class TorchDataset(torch.utils.data.IterableDataset):  # type: ignore[name-defined, misc]
    """Yields whole batches, so give it to a DataLoader with `batch_size=None`.

    Only `set_epoch` changes the epoch, since each worker has a copy of the dataset and sees only its own batches.
    """

    def __init__(self, feed: Feed, batching: Batching, ordering: Ordering, rank: Rank | None) -> None:
        self._feed, self._batching, self._given, self._inherited = feed, batching, rank, Rank(0, 1)
        self._shared_epoch = torch.tensor(_UNSET).share_memory_()  # So that set_epoch reaches persistent workers.
        self._cursor = Cursor()
        self._loaded_state: object = None
        self._epochs = Epochs(feed, batching, ordering) if ordering.shuffle or ordering.last else None
        if self._epochs is None:
            source = feed.source
            self._shards = list(source.shards(finest=True)) if source.files else None
            rows = None if source.files else sum(shard.extent.rows or 0 for shard in source.shards())
            self._description = describe_files(source.files) | describe_tensors(feed.specs) | asdict(ordering)
            self._description["rows"] = rows
        else:
            self._description = self._epochs.description
            self._epochs.announce_if_empty(self._epochs.share(self._rank()))
            if ordering.shuffle and self._epochs.catalog.rows:
                self._epochs.row_size()  # Here, and not in each worker.

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape that each tensor has in every batch, in every worker."""
        return self._feed.specs if self._epochs is None else dict(self._epochs.specs)

    @property
    def epoch(self) -> int:
        """The epoch of the next pass."""
        return self._cursor.epoch if self._cursor.is_loaded else max(int(self._shared_epoch), 0)

    def set_epoch(self, epoch: int) -> None:
        """Choose the order of the next pass. Call it before iterating the DataLoader."""
        epoch = checked_epoch(epoch)
        self._shared_epoch.fill_(epoch)
        if epoch != self._cursor.epoch:
            self._cursor = Cursor(epoch)

    def state_dict(self) -> dict[str, Any]:
        """This worker's place. torchdata's StatefulDataLoader collects those of all workers."""
        return state_of(self._cursor, self._described())

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The next pass goes on from the state. Later ones keep the epoch of `set_epoch`, if that was called."""
        most = None if self._epochs is None else self._epochs.share(self._rank()).batches
        self._cursor = cursor_of(state, self._described(), most)
        if int(self._shared_epoch) == _UNSET:
            self._shared_epoch.fill_(self._cursor.epoch)
        self._loaded_state = state

    def _described(self) -> dict[str, Any]:
        return {**self._description, "world_size": self._rank().world_size, "worker": list(_worker())}

    def _rank(self) -> Rank:
        return self._given or distributed_rank() or self._inherited

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker is in no process group, so it takes its parent's rank along."""
        return {**vars(self), "_inherited": self._rank()}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        self.__dict__.update(attributes)
        self._shared_epoch.share_memory_()  # A plain pickle made it a private copy.

    def __iter__(self) -> Iterator[dict[str, Any]]:
        done = 0
        if self._cursor.is_loaded:  # The state may have been loaded in another process than this worker.
            done = cursor_of(self._loaded_state, self._described(), None).batches
        self._cursor = Cursor(self.epoch, done)
        return self._counted(self._cursor)

    def _counted(self, cursor: Cursor) -> Iterator[dict[str, Any]]:
        for batch in self._batches_after(cursor.epoch, cursor.batches):
            cursor.batches += 1
            yield batch

    def _batches_after(self, epoch: int, done: int) -> Iterator[dict[str, Any]]:
        epochs, worker = self._epochs, _worker()
        if epochs is None:
            shards = self._shards or list(self._feed.source.shards(finest=True))
            return islice(dealt_batches(self._feed, shards, self._batching, self._rank(), worker), done, None)
        share = epochs.share(self._rank())
        runs = _without_first(_runs_of(worker, share.batches), done)
        return chain.from_iterable(epochs.batches(share, epoch, run, worker.world_size) for run in runs)


class SizedTorchDataset(TorchDataset):
    """With `last`, every rank has a known number of batches."""

    def __len__(self) -> int:
        assert self._epochs is not None
        return self._epochs.share(self._rank()).batches


def _worker() -> Rank:
    info = torch.utils.data.get_worker_info()
    return Rank(0, 1) if info is None else Rank(info.id, info.num_workers)


def _runs_of(worker: Rank, batches: int) -> list[range]:
    """A worker's batches, by their numbers. It has one long run, so that it reads only its own windows.

    A DataLoader asks its workers in turn, so the batches that may be short go to those that it asks last.
    """
    if worker.world_size == 1:
        return [range(batches)]
    full = max(batches - _SHORT_BATCHES, 0)
    each, left_over = divmod(full, worker.world_size)
    start = each * worker.number + min(worker.number, left_over)
    last = [number for number in range(full, batches) if number % worker.world_size == worker.number]
    return [range(start, start + each + (worker.number < left_over)), *(range(number, number + 1) for number in last)]


def _without_first(runs: list[range], count: int) -> Iterator[range]:
    for run in runs:
        yield run[count:]
        count = max(count - len(run), 0)
