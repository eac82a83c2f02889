"""What a cluster pays beyond reading: the size of a shard's state, and the driver's time to take one in.

python -m benchmarks.shard_states
"""

import pickle
import time
from concurrent.futures import Executor, Future
from typing import Any

import tfmeta
from benchmarks import table
from benchmarks.__main__ import DATA
from benchmarks.races.validation import table_schema
from tfmeta.io.sources.shards import SHARD_BYTES

SHARDS = 100
TERABYTE, WORKERS = 10**12, 100


class Replaying(Executor):
    """Runs the first task and answers the others with its result, so that all other time is the driver's own."""

    def __init__(self) -> None:
        self.result, self.seconds, self.task_bytes = b"", 0.0, 0

    def submit(self, function: Any, /, *arguments: Any, **keywords: Any) -> Future[Any]:
        if not self.result:
            start = time.process_time()
            self.result = function(*arguments)
            self.seconds, self.task_bytes = time.process_time() - start, len(pickle.dumps(arguments[-1]))
        future: Future[Any] = Future()
        future.set_result(self.result)
        return future


def measure(name: str, job: Any, file: Any) -> None:
    job([file], engine=Replaying())  # Pays for the imports.
    engine, start = Replaying(), time.process_time()
    job([file] * SHARDS, engine=engine)
    merge = (time.process_time() - start - engine.seconds) / SHARDS
    rate = file.stat().st_size / engine.seconds
    print(
        f"{name:24}{engine.task_bytes:9,} B{len(engine.result):11,} B{merge * 1000:9.2f} ms{rate / 1e6:8.0f} MB/s"
        f"{TERABYTE / rate / WORKERS:11.0f} s{TERABYTE / SHARD_BYTES * merge:9.1f} s"
    )


def main() -> None:
    DATA.mkdir(parents=True, exist_ok=True)
    schema, clean, bad = table_schema(), table.write_parquet(DATA), table.write_parquet(DATA, bad_share=0.01)
    print(f"{'':24}{'task':>11}{'state':>13}{'merge':>12}{'one core':>13}{'1 TB: workers':>15}{'driver':>9}")
    measure("validate, clean", lambda data, engine: tfmeta.validate(data, schema, engine=engine), clean)
    measure("validate, 1% bad", lambda data, engine: tfmeta.validate(data, schema, engine=engine), bad)
    measure("statistics", tfmeta.compute_statistics, clean)
    print(f"The last two are estimates for {WORKERS} workers of one core that never wait for the store. They overlap.")


if __name__ == "__main__":
    main()
