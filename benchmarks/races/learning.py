"""Learning a gate from 14 days, beside computing the statistics of the same data."""

import warnings
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Race, Side, Work

DAYS = 14


def one_day(number: int, rows: int) -> Any:
    """Two keys, of which one has a pattern, two times, four floats, two integers and three categories."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from benchmarks.lakes.parts import SECONDS_A_DAY, labels, moments

    random, serial = np.random.default_rng(number), np.arange(rows) + number * rows
    seconds = np.sort(random.random(rows)) * SECONDS_A_DAY
    columns = {
        "id": serial,
        "code": pc.binary_join_element_wise("T-", pc.utf8_lpad(pa.array(serial).cast(pa.string()), 9, "0"), ""),
        "opened": moments(number, seconds),
        "closed": moments(number, seconds + random.exponential(900, rows)),
    }
    columns |= {f"amount{k}": random.lognormal(k, 1, rows) for k in range(4)}
    columns |= {f"count{k}": random.poisson(3 * 10**k, rows) for k in range(2)}
    columns |= {f"kind{k}": labels(random, rows, [f"kind-{own}" for own in range(5**k)]) for k in range(1, 4)}
    return pa.table(columns)


def write(rows: int, folder: Path) -> None:
    from benchmarks.gate import write_days
    from benchmarks.lakes.parts import FIRST_DAY

    if not (lake := folder / f"days-of-{rows}").exists():
        for number in range(DAYS):
            write_days(lake, {FIRST_DAY + timedelta(number): one_day(number, rows)})


def learning(rows: int, folder: Path) -> Work:
    import tfmeta

    warnings.simplefilter("ignore", tfmeta.Notice)
    return Work(partial(tfmeta.infer_schema, folder / f"days-of-{rows}", by="dt"), lambda found: len(found.feature))


def measuring(rows: int, folder: Path) -> Work:
    import tfmeta

    run: Callable[[], Any] = partial(tfmeta.compute_statistics, folder / f"days-of-{rows}")
    return Work(run, lambda found: len(found.datasets[0].features))


RACES = [
    Race(
        f"learn-{name}",
        [
            Side("tfmeta infer --by", partial(learning, rows), repeats=3, memory_limit_mb=600),
            Side("tfmeta stats", partial(measuring, rows), floor=1 / 3, repeats=3),
        ],
        partial(write, rows),
    )
    for name, rows in [("70k-rows", 5000), ("2m-rows", 150_000), ("14m-rows", 1_000_000)]
]
