"""The one fold that every engine shares: batches into blocks, blocks into shards, shards into the whole."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from typing import Any

from tfmeta.concurrency import ordered_map
from tfmeta.engines.job import Job, State
from tfmeta.io.batch import Block
from tfmeta.io.progress import Meter
from tfmeta.io.request import ReadRequest
from tfmeta.io.sources.base import Source
from tfmeta.io.split import Split

# A Dask client, a SparkSession or a concurrent.futures.Executor. None and "local" are this machine's threads.
EngineLike = Any


def is_local(engine: EngineLike, source: Source) -> bool:
    """Whether all of a job would run in this process. A Spark DataFrame never does, and a pipe always."""
    if source.distributed:
        return False
    return engine is None or (isinstance(engine, str) and engine == "local") or not source.portable


def run(
    job: Job[State],
    source: Source,
    engine: EngineLike = None,
    *,
    until: Callable[[State], bool] | None = None,
    spare_thread: bool = False,
    large_states: bool = False,
    follow: Callable[[State], None] | None = None,
) -> State:
    """The state of all the data, or of as much as it takes for `until` to hold.

    `until` is asked about runs of consecutive rows, not only about all rows so far. `large_states` says that the
    states of shards grow with their rows, so that a driver must not be sent many at once. On this machine's
    threads, `follow` is shown the state of each block in the data's order, before it is merged.
    """
    if source.single is not None and engine is None:
        return job.scan(source.single)
    if is_local(engine, source):
        states = _shard_states(job, source.with_inferred_types(), until, spare_thread, follow)
    else:
        from tfmeta.engines.clusters import map_shards

        source = source.with_inferred_types(partial(map_shards, engine=engine))
        states = map_shards(partial(_shard_state, job, source.request), source, engine, large_states)
    whole = job.empty()
    with closing(states):
        for state in states:
            whole = job.merge(whole, state)
            if until is not None and until(whole):
                break
    return whole


def _folded(job: Job[State], states: Iterable[State]) -> State:
    remaining = iter(states)
    for whole in remaining:
        for state in remaining:
            whole = job.merge(whole, state)
        return whole
    return job.empty()


def _shard_state(job: Job[State], request: ReadRequest, shard: Split) -> State:
    """On a worker, where the cluster has already given this task one core."""
    return _folded(job, (_folded(job, map(job.scan, block())) for block in shard.blocks(request)))


def _block_state(job: Job[State], numbered: tuple[int, Block]) -> tuple[int, State, int]:
    size = 0

    def scans() -> Iterable[State]:
        nonlocal size
        for batch in numbered[1]():
            size += batch.size
            yield job.scan(batch)

    return numbered[0], _folded(job, scans()), size


def _shard_states(
    job: Job[State],
    source: Source,
    until: Callable[[State], bool] | None,
    spare_thread: bool,
    follow: Callable[[State], None] | None,
) -> Generator[State, None, None]:
    """Threads take blocks whichever shard they are of, so that one large file and many small ones both fill them."""
    meter = Meter(source.size)
    current: tuple[int, State] | None = None
    scan = partial(_block_state, job)
    with closing(ordered_map(scan, source.blocks(), spare_thread, may_be_quick=source.has_small_blocks)) as results:
        for number, state, size in results:
            meter.add(size)
            if follow is not None:
                follow(state)
            if current is not None and current[0] != number:
                yield current[1]
                current = None
            current = (number, state if current is None else job.merge(current[1], state))
            if until is not None and until(current[1]):
                break
    if current is not None:
        yield current[1]
