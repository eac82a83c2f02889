"""What travels to a worker, and what comes back."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tfmeta.engines.notices import collecting
from tfmeta.errors import Error, UsageError
from tfmeta.io.batch import Block
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.io.split import Split
from tfmeta.storage import cause_of

# For a cluster that cannot say how large it is, or that starts its workers only once there is work.
UNKNOWN_SLOTS = 32
_MAX_SHARDS = 64
_TASK_BYTES = 64 << 20
_ROUNDS = 8

# Consecutive shards, pickled. A scheduler then has nothing to look into, and needs no tfmeta of its own for them.
Task = bytes


@dataclass(slots=True)
class Outcome:
    """The results of a task's shards, up to the first that failed with `error`."""

    results: list[Any] = field(default_factory=list)
    size: int = 0
    notices: list[str] = field(default_factory=list)
    error: Exception | None = None


@dataclass(frozen=True, slots=True)
class _Failed(Split):
    """In place of the shards that could not be made, so that the error keeps its turn."""

    error: Error

    def blocks(self, request: ReadRequest) -> Iterator[Block]:
        raise self.error


def packed(value: object) -> bytes:
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise UsageError(f"the work cannot be sent to the engine, since it does not pickle: {error}") from None


def tasks_of(source: Source, slots: int) -> Iterator[Task]:
    """Small files go several to a task. Each still has a result of its own, so no result depends on `slots`."""
    most = min(max(len(source.files) // (slots * _ROUNDS), 1), _MAX_SHARDS)
    shards: list[Split] = []
    files = size = 0
    for shard in _shards(source):
        shards.append(shard)
        files += shard.file_count
        size += _TASK_BYTES if shard.extent.size is None else shard.extent.size
        if files >= most or size >= _TASK_BYTES:
            yield packed(shards)
            shards, files, size = [], 0, 0
    if shards:
        yield packed(shards)


def _shards(source: Source) -> Iterator[Split]:
    try:
        yield from source.shards()
    except Error as error:
        yield _Failed(error)


@lru_cache(maxsize=1)
def _unpacked(work: bytes) -> Callable[[Split], Any]:
    """Once for each worker, since a job may hold a large domain."""
    function: Callable[[Split], Any] = pickle.loads(work)
    return function


def perform(work: bytes, task: Task) -> bytes:
    return perform_on(work, pickle.loads(task))


def perform_on(work: bytes, shards: Iterable[Split]) -> bytes:
    """Our own errors travel as values: a scheduler would wrap them, and try a damaged file again."""
    function, outcome = _unpacked(work), Outcome()
    with collecting(outcome.notices):
        try:
            for shard in shards:
                outcome.results.append(function(shard))
                outcome.size += shard.extent.size or 0
        except Error as error:
            outcome.error = error
    return pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)


@contextmanager
def failing(engine: str) -> Iterator[None]:
    """Turns whatever a scheduler's client raises into an Error."""
    try:
        yield
    except Exception as error:
        cause = cause_of(error)
        advice = "; install the same tfmeta on every worker" if "No module named" in cause else ""
        raise Error(f"{engine} could not run the job: {type(error).__name__}: {cause[:1000]}{advice}") from error
