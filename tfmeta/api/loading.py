"""The public Loader, and the dataset for torch."""

import warnings
import weakref
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, Self

from tfmeta.errors import Notice, UsageError
from tfmeta.io.options import ReadOptionsLike
from tfmeta.io.sources.opening import DataLike
from tfmeta.jobs.materialize import Batching, Framework, OnInvalid, open_feed
from tfmeta.jobs.references import ReferencesLike
from tfmeta.loading.epochs import BUFFER_BYTES, Epochs, Ordering, check_last, checked_epoch
from tfmeta.loading.shares import Last, Rank, distributed_rank
from tfmeta.loading.state import Cursor, cursor_of, state_of
from tfmeta.schema.loading import SchemaLike, as_compiled
from tfmeta.tensors import TensorSpec
from tfmeta.tensors.arrays import MAX_BYTES
from tfmeta.validation.clock import NowLike

__all__ = ["Loader", "torch_dataset"]


class Loader:
    """Epochs of checked batches for training: shuffled, as many on every rank, and resumable.

    The batches are dicts of tensors, as from `materialize`. They depend only on the data, the schema, these
    arguments and the epoch. The loader reads ahead on threads of its own, which end with each pass.

    Args:
        data: Anything that can be read twice: files, a table or a data frame, but no stream.
        shuffle: False gives the rows in the data's order.
        seed: With the epoch, it decides the order. It must be the same on every rank.
        last: What to do with the rows that fill no batch on every rank. "short" gives them in smaller batches,
            "drop" leaves them out, and "pad" fills up with copies and adds the boolean tensor `tfmeta_mask`.
        rank, world_size: By default those of `torch.distributed` where that is running, and else 0 and 1.
        buffer_bytes: How much decoded data is shuffled together. Memory is about twice this.
        to: "numpy", "torch" or "jax".
        on_invalid: "raise" gives a DataError in place of the batch that has an invalid row, on its rank alone.
            "skip" finds such rows in a first pass, and leaves them out of every epoch.
        tensors: The names of the tensors to give, if not all. Only their columns are read and checked.

    The other arguments are those of `materialize`.
    """

    def __init__(
        self,
        data: DataLike,
        schema: SchemaLike,
        *,
        batch_size: int = 1024,
        shuffle: bool = True,
        seed: int = 0,
        last: Last = "short",
        rank: int | None = None,
        world_size: int | None = None,
        buffer_bytes: int = BUFFER_BYTES,
        to: Framework = "numpy",
        group: str = "",
        environment: str | None = None,
        on_invalid: OnInvalid = "raise",
        read_options: ReadOptionsLike = None,
        max_bytes: int = MAX_BYTES,
        tensors: Sequence[str] | None = None,
        references: ReferencesLike = None,
        now: NowLike = None,
    ) -> None:
        check_last(last)
        ordering = Ordering.checked(seed, batch_size, last, shuffle, buffer_bytes)
        batching = Batching(batch_size, to, False, max_bytes)
        default = distributed_rank() or Rank(0, 1)
        self._assumes_one_rank = world_size is None and default.world_size == 1
        own_rank = Rank.checked(
            default.number if rank is None else rank, default.world_size if world_size is None else world_size
        )
        settings: dict[str, Any] = {"group": group, "environment": environment, "read_options": read_options}
        settings |= {"on_invalid": on_invalid, "tensors": tensors, "references": references, "now": now}
        self._epochs = Epochs(open_feed(data, as_compiled(schema), rereads=True, **settings), batching, ordering)
        self._share = self._epochs.share(own_rank)
        self._epochs.announce_if_empty(self._share)
        self._description = {**self._epochs.description, "world_size": own_rank.world_size}
        self._cursor, self._closings = Cursor(), 0
        self._passes: weakref.WeakSet[Generator[dict[str, Any], None, None]] = weakref.WeakSet()

    @property
    def specs(self) -> dict[str, TensorSpec]:
        """The kind, dtype and shape that each tensor has in every batch."""
        return dict(self._epochs.specs)

    @property
    def skipped(self) -> int:
        """How many rows of all the data are invalid, and left out under `on_invalid="skip"`."""
        return len(self._epochs.catalog.skipped)

    @property
    def epoch(self) -> int:
        """The epoch that is under way or comes next. It moves on when the last batch of a pass is handed out."""
        return self._cursor.epoch

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass. A place that was loaded is kept only if it is in that epoch."""
        if (epoch := checked_epoch(epoch)) != self._cursor.epoch:
            self._cursor = Cursor(epoch)

    def state_dict(self) -> dict[str, Any]:
        """The epoch and the batches handed out so far, as plain JSON. It is the same on every rank."""
        return state_of(self._cursor, self._description)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Let the next pass give the batches that were still to come. A state that does not fit is a UsageError."""
        self._cursor = cursor_of(state, self._description, max(len(self) - 1, 0))

    def __len__(self) -> int:
        """The batches of one epoch, on this and every other rank."""
        return self._share.batches

    def __iter__(self) -> Iterator[dict[str, Any]]:
        if self._assumes_one_rank and (now := distributed_rank()) is not None and now.world_size > 1:
            warnings.warn(
                f"this loader was made before init_process_group, so each of the {now.world_size:,} ranks gets all the "
                "rows; make it afterwards, or pass rank and world_size",
                Notice,
                stacklevel=2,
            )
        if not self._cursor.is_loaded:
            self._cursor.batches = 0
        one_pass = self._pass(self._cursor, self._cursor.epoch, self._cursor.batches)
        self._passes.add(one_pass)  # Weakly, so that a `break` ends the pass and its threads.
        return one_pass

    def _pass(self, cursor: Cursor, epoch: int, done: int) -> Generator[dict[str, Any], None, None]:
        count, closings = len(self), self._closings
        with closing(self._epochs.batches(self._share, epoch, range(done, count))) as batches:
            for number, batch in enumerate(batches, done + 1):
                if closings != self._closings:
                    break
                cursor.epoch, cursor.batches = (epoch, number) if number < count else (epoch + 1, 0)
                cursor.is_loaded = False
                yield batch
        if closings != self._closings:
            self._epochs.release()
        elif not count:
            cursor.epoch = epoch + 1

    def close(self) -> None:
        """End any pass with its threads, and free the buffer. The place is kept, and the loader can be used again."""
        self._closings += 1
        for one_pass in list(self._passes):
            with suppress(ValueError):  # A signal's handler may find it waiting for a batch. It ends once that comes.
                one_pass.close()
        self._epochs.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_passes"}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, _passes=weakref.WeakSet())

    def __repr__(self) -> str:
        share = self._share
        return (
            f"<Loader of {len(self):,} batches an epoch from {share.all_rows:,} rows, "
            f"rank {share.rank.number} of {share.rank.world_size}, at epoch {self.epoch}>"
        )


def torch_dataset(
    data: DataLike,
    schema: SchemaLike,
    *,
    batch_size: int = 1024,
    group: str = "",
    environment: str | None = None,
    on_invalid: OnInvalid = "raise",
    drop_last: bool = False,
    rank: int | None = None,
    world_size: int | None = None,
    read_options: ReadOptionsLike = None,
    max_bytes: int = MAX_BYTES,
    references: ReferencesLike = None,
    now: NowLike = None,
    shuffle: bool = False,
    seed: int = 0,
    last: Last | None = None,
    buffer_bytes: int = BUFFER_BYTES,
    tensors: Sequence[str] | None = None,
) -> Any:
    """A `torch.utils.data.IterableDataset` of batches of torch's tensors, for code that needs a DataLoader.

    Give it to one with `batch_size=None`. Ranks and their workers share the rows, with none lost or repeated.
    `rank` and `world_size` are those of `torch.distributed` unless they are given. The data must be files or a
    table, since a stream is read only once.

    `shuffle`, `seed`, `last` and `buffer_bytes` are the Loader's, and each worker has a buffer of its own. With
    `last` the dataset has a length, which is the same on every rank. Without it ranks may differ in their batches,
    and each worker may end on one that is not full. Call `set_epoch` before each pass, or the order repeats.
    torchdata's StatefulDataLoader can save and restore the place.
    """
    if last is not None:
        check_last(last)
    if drop_last and last not in (None, "drop"):
        raise UsageError(f"drop_last=True contradicts last={last!r}; give only last")
    if (rank is None) != (world_size is None):
        raise UsageError(f"give both rank and world_size, with 0 <= rank < world_size, not {rank} and {world_size}")
    own_rank = None if rank is None else Rank.checked(rank, world_size)
    ordering = Ordering.checked(seed, batch_size, "drop" if drop_last and shuffle else last, shuffle, buffer_bytes)
    batching = Batching(batch_size, "torch", drop_last, max_bytes)
    from tfmeta.loading.dataset import SizedTorchDataset, TorchDataset

    settings: dict[str, Any] = {"group": group, "environment": environment, "read_options": read_options}
    settings |= {"on_invalid": on_invalid, "tensors": tensors, "references": references, "now": now}
    feed = open_feed(data, as_compiled(schema), rereads=True, **settings)
    return (TorchDataset if last is None else SizedTorchDataset)(feed, batching, ordering, own_rank)
