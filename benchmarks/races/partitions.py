"""A year of daily partitions, each judged as a data set of its own."""

import shutil
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table, table_peers
from benchmarks.race import Race, Side, Work
from benchmarks.races.validation import table_schema

ROWS_A_DAY = 5_000
YEAR, TENTH = 365, 36


def write_days(folder: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if (folder / "year").exists():
        return
    shutil.rmtree(unfinished := folder / "year.partial", ignore_errors=True)
    rows = pa.Table.from_batches(table.batches(YEAR * ROWS_A_DAY, bad_share=0.0001))
    for day in range(YEAR):
        (partition := unfinished / f"day={date(2025, 1, 1) + timedelta(day)}").mkdir(parents=True)
        pq.write_table(rows.slice(day * ROWS_A_DAY, ROWS_A_DAY), partition / "part-0.parquet")
    unfinished.rename(folder / "year")


def daily_schema(*, compared: bool = False) -> Any:
    schema = table_schema()
    for feature in schema.feature if compared else ():
        feature.drift_comparator.jensen_shannon_divergence.threshold = 0.5
    schema.feature.add(name="day", type="INT", logical_type="DATE")
    return schema


def ours(folder: Path, *, per: str | None = "day", days: int = YEAR, compared: bool = False) -> Work:
    import tfmeta

    options = {"where": [f"day<{date(2025, 1, 1) + timedelta(days)}"]}
    run = partial(tfmeta.validate, folder / "year", daily_schema(compared=compared), per=per, read_options=options)
    return Work(run, lambda report: [partition.ok for partition in report.partitions])


def a_call_a_day(folder: Path) -> Work:
    import tfmeta

    validator, days = tfmeta.Validator(daily_schema()), sorted((folder / "year").iterdir())
    return Work(lambda: [validator.validate(day).ok for day in days])


def pandera(folder: Path) -> Work:
    import polars as pl

    check, files = table_peers.pandera_checker(), sorted((folder / "year").glob("*/*.parquet"))
    return Work(lambda: [not check(pl.read_parquet(file)) for file in files])


RACES = [
    Race(
        "validate-per-day",
        [
            Side("tfmeta --per", ours, memory_limit_mb=200, repeats=3),
            Side("tfmeta, a call a day", a_call_a_day, repeats=3),
            Side("tfmeta on the year as a whole", partial(ours, per=None), same_answer=False, repeats=3),
            Side("pandera, a call a day", pandera, "pandera", repeats=1),
        ],
        write_days,
    ),
    Race(
        "validate-per-day-with-drift",
        [
            Side("365 days", partial(ours, compared=True), memory_limit_mb=250, repeats=1),
            Side("36 days", partial(ours, days=TENTH, compared=True), same_answer=False, repeats=1),
        ],
        write_days,
    ),
]
