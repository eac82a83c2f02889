"""How the time and memory of a unique key grow from 10M distinct keys to 100M.

python -m benchmarks.many_keys [sorted] [shuffled] [text]
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow as pa

import tfmeta
from tfmeta.proto import Schema

SIZES = 10_000_000, 100_000_000
ORDERS = "sorted", "shuffled", "text"
MOST_GROWTH, MOST_MEGABYTES = 12, 1000
_BATCH_ROWS = 250_000
_ODD = np.uint64(0xD1342543DE82EF95)


def batches(order: str, size: int) -> Iterator[pa.RecordBatch]:
    """`size` distinct keys, and then the first again, which the check must find."""
    for start, stop in [*((start, start + _BATCH_ROWS) for start in range(0, size, _BATCH_ROWS)), (0, 1)]:
        numbers = np.arange(start, stop, dtype=np.uint64)
        if order != "sorted":  # Both steps can be undone, so no two numbers meet.
            numbers *= _ODD
            numbers ^= numbers >> np.uint64(32)
        keys = pa.array(numbers.view(np.int64))
        yield pa.record_batch({"id": keys.cast(pa.string()) if order == "text" else keys})


def measure(order: str, size: int) -> tuple[float, float]:
    """The seconds and the peak megabytes, in a process of its own."""
    schema = Schema(
        feature=[{"name": "id", "type": "BYTES" if order == "text" else "INT"}],
        unique_key=[{"name": "once", "column": ["id"]}],
    )
    tfmeta.validate(batches(order, _BATCH_ROWS), schema)  # Pays for the imports.
    start = time.perf_counter()
    (anomaly,) = tfmeta.validate(batches(order, size), schema).anomalies
    seconds = time.perf_counter() - start
    if [(each.row, each.first and each.first.row) for each in anomaly.examples] != [(size, 0)]:
        raise SystemExit(f"wrong answer: {anomaly}")
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def main() -> None:
    missed = False
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for order in sys.argv[1:] or ORDERS:
            (few, few_peak), (many, peak) = (pool.submit(measure, order, size).result() for size in SIZES)
            missed |= many / few > MOST_GROWTH or peak > MOST_MEGABYTES
            sides = f"10M: {few:5.2f} s {few_peak:4.0f} MB   100M: {many:5.1f} s {peak:4.0f} MB"
            print(f"{order:10}{sides}   {many / few:.1f} times as long")
    sys.exit(missed)


if __name__ == "__main__":
    main()
