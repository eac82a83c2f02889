"""An ordered map over shards on someone else's scheduler, with a bounded number of tasks in flight."""

import pickle
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from typing import Any

from tfmeta.concurrency import thread_count
from tfmeta.engines.tasks import UNKNOWN_SLOTS, Outcome, Task, failing, packed, perform, tasks_of
from tfmeta.errors import Notice, UsageError
from tfmeta.io.progress import Meter
from tfmeta.io.sources.base import Source, is_of
from tfmeta.io.sources.frames import SparkSource
from tfmeta.io.split import Split

_TASKS_FOR_EACH_SLOT = 4


def map_shards(
    function: Callable[[Split], Any], source: Source, engine: Any, large_results: bool = False
) -> Generator[Any, None, None]:
    """`function` of each shard, in order. The error of a shard is raised in its turn, as it is on one machine."""
    meter = Meter(source.size)
    with closing(_outcomes(packed(function), source, engine, large_results)) as outcomes:
        for outcome in outcomes:
            meter.add(outcome.size)
            for notice in outcome.notices:
                warnings.warn(notice, Notice, stacklevel=2)
            yield from outcome.results
            if outcome.error is not None:
                raise outcome.error


def _outcomes(work: bytes, source: Source, engine: Any, large_results: bool) -> Generator[Outcome, None, None]:
    is_spark = is_of(engine, "pyspark", "SparkSession")
    if isinstance(source, SparkSource):
        from tfmeta.engines import spark

        if not (engine is None or is_spark):
            raise UsageError("a Spark DataFrame is checked where it is, by its own session; leave `engine` out")
        return spark.over_frame(work, source, large_results)
    if is_spark:
        from tfmeta.engines import spark

        slots = spark.slots(engine)
        return spark.over_tasks(work, tasks_of(source, slots), engine, slots * _TASKS_FOR_EACH_SLOT, large_results)
    if is_of(engine, "distributed", "Client"):
        return _on_dask(work, source, engine)
    if isinstance(engine, Executor):
        slots = getattr(engine, "_max_workers", None) or thread_count()  # The standard pools do not tell otherwise.
        return _in_order(
            lambda task: engine.submit(perform, work, task), tasks_of(source, slots), slots, "the executor"
        )
    advice = "; the command's --engine takes names, but here pass the live object" if isinstance(engine, str) else ""
    raise UsageError(
        f"engine is {engine!r}, but must be a Dask client, a SparkSession or a concurrent.futures.Executor{advice}"
    )


def _on_dask(work: bytes, source: Source, client: Any) -> Generator[Outcome, None, None]:
    # The work travels once, as a task's result: unlike scattered data, that is made again if its worker dies.
    with failing("Dask"):
        shared = client.submit(bytes, work, pure=False)
        slots = sum(client.nthreads().values()) or UNKNOWN_SLOTS
    submit = partial(client.submit, perform, shared, pure=False)
    yield from _in_order(submit, tasks_of(source, slots), slots, "Dask")


def _in_order(
    submit: Callable[[Task], Any], tasks: Iterable[Task], slots: int, name: str
) -> Generator[Outcome, None, None]:
    running: deque[Any] = deque()
    try:
        for task in tasks:
            with failing(name):
                running.append(submit(task))
            if len(running) >= slots * _TASKS_FOR_EACH_SLOT:
                yield _awaited(running, name)
        while running:
            yield _awaited(running, name)
    finally:
        for future in running:
            future.cancel()


def _awaited(running: deque[Any], name: str) -> Outcome:
    with failing(name):
        outcome: Outcome = pickle.loads(running[0].result())
    running.popleft()
    return outcome
