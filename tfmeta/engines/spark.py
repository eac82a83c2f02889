"""Spark, through `mapInArrow` alone, which classic sessions and Spark Connect both have."""

import pickle
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from tfmeta.engines.tasks import UNKNOWN_SLOTS, Outcome, Task, failing, perform, perform_on
from tfmeta.io.selection import no_rows
from tfmeta.io.sources.frames import SparkSource
from tfmeta.io.sources.memory import StreamSplit

_WAVE_BYTES = 256 << 20


def slots(session: Any) -> int:
    with failing("Spark"):
        is_remote = "connect" in type(session).__module__
        return UNKNOWN_SLOTS if is_remote else int(session.sparkContext.defaultParallelism)


def over_tasks(
    work: bytes, tasks: Iterator[Task], session: Any, wave_size: int, large_results: bool
) -> Generator[Outcome, None, None]:
    """One Spark job for each wave of tasks, which bounds the states that the driver holds."""
    while wave := list(_up_to(islice(tasks, wave_size), _WAVE_BYTES)):
        numbers = session.range(len(wave), numPartitions=len(wave))
        yield from _collected(numbers, partial(_perform_numbered, work, wave), large_results)


def _up_to(tasks: Iterable[Task], size: int) -> Iterator[Task]:
    """Shards of data in memory carry their rows, so a wave is bounded in bytes too."""
    for task in tasks:
        yield task
        if (size := size - len(task)) <= 0:
            return


def over_frame(work: bytes, source: SparkSource, large_results: bool) -> Generator[Outcome, None, None]:
    frame, request = source.frame, source.request
    # `mapInArrow` parses each name as an expression, so the columns travel under plain names and get theirs back.
    names = {f"c{position}": name for position, name in enumerate(frame.columns)}
    wanted = {plain: name for plain, name in names.items() if request.wants(name)} or names
    frame = frame.toDF(*names).select(*wanted)
    # Partitions without rows give no batch, so the columns of a frame without rows are seen here.
    columns = [no_rows(schema) for schema in source.stored_schemas()]
    yield pickle.loads(perform_on(work, [StreamSplit(lambda: columns, None)]))
    yield from _collected(frame, partial(_perform_partition, work, list(wanted.values())), large_results)


def _collected(
    frame: Any, function: Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]], large_results: bool
) -> Iterator[Outcome]:
    """Large results are worked out all at once too, but wait on the executors, and come a partition at a time."""
    with failing("Spark"):
        outcomes = frame.mapInArrow(function, "number long, outcome binary")
        if large_results:
            rows = outcomes.localCheckpoint().toLocalIterator()
        else:
            rows = sorted(outcomes.collect(), key=lambda row: row.number)
        for row in rows:
            yield pickle.loads(row.outcome)


def _row(number: int, outcome: bytes) -> pa.RecordBatch:
    return pa.record_batch({"number": pa.array([number], pa.int64()), "outcome": pa.array([outcome], pa.binary())})


def _perform_numbered(work: bytes, wave: list[Task], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for number in batch.column(0).to_pylist():
            yield _row(number, perform(work, wave[number]))


def _perform_partition(work: bytes, names: list[str], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    from pyspark import TaskContext

    number = TaskContext.get().partitionId()
    named = (batch.rename_columns(names) for batch in batches)
    outcome = perform_on(work, [StreamSplit(lambda: named, f"partition {number}")])
    for _ in batches:  # After an error. Spark does not reuse a worker that left input unread.
        pass
    yield _row(number, outcome)
