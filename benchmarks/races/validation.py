"""Validation of Parquet files and of single requests."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table, table_peers
from benchmarks.race import Race, Side, Work
from benchmarks.races.against_polars import polars_sides

ROWS = 2_000_000
REQUESTS = 200


def table_schema() -> Any:
    from google.protobuf import text_format

    from tfmeta.proto import Schema

    return text_format.Parse(table.schema_text(), Schema())


def bad_rows(report: Any) -> int:
    """No row of the table breaks two rules, so the counts add up."""
    return sum(anomaly.count for anomaly in report.anomalies)


def ours(folder: Path, rows: int = ROWS, bad_share: float = 0.0) -> Work:
    import tfmeta

    return Work(partial(tfmeta.validate, table.parquet_path(folder, rows, bad_share), table_schema()), bad_rows)


def on_polars(checker: Callable[[], Callable[[Any], int]], folder: Path, bad_share: float = 0.0) -> Work:
    import polars as pl

    check = checker()
    return Work(lambda: check(pl.read_parquet(table.parquet_path(folder, ROWS, bad_share))))


def table_faults() -> list[Any]:
    import polars as pl

    fits = {name: pl.col(name).is_between(*bounds) for name, bounds in (table.FLOATS | table.INTS).items()}
    fits |= {name: pl.col(name).is_in(words) for name, words in table.STRINGS.items()}
    return [~fit if name in table.NULLABLE else ~fit.fill_null(False) for name, fit in fits.items()]


def lazy_polars(bad_share: float, **bars: float) -> list[Side]:
    return polars_sides(partial(table.parquet_path, rows=ROWS, bad_share=bad_share), table_faults, **bars)


def read_table(folder: Path) -> Work:
    import pyarrow.parquet as pq

    return Work(lambda: pq.read_table(table.parquet_path(folder)).num_rows)


def our_requests(folder: Path) -> Work:
    import tfmeta

    validator, rows = tfmeta.Validator(table_schema()), next(table.batches(REQUESTS))
    requests = [rows.take([row]) for row in range(REQUESTS)]
    return Work(lambda: sum(bad_rows(validator.validate(request)) for request in requests))


def pandera_requests(folder: Path) -> Work:
    import polars as pl

    check, rows = table_peers.pandera_checker(), next(table.batches(REQUESTS))
    requests = [pl.from_arrow(rows.take([row])) for row in range(REQUESTS)]
    return Work(lambda: sum(map(check, requests)))


def peers(bad_share: float, floor: float | None, goal: float | None) -> list[Side]:
    checkers = {"pandera": table_peers.pandera_checker, "dataframely": table_peers.dataframely_checker}
    return [
        Side(name, partial(on_polars, checker, bad_share=bad_share), name, floor, goal)
        for name, checker in checkers.items()
    ]


def write(*files: tuple[int, float]) -> Callable[[Path], object]:
    return lambda folder: [table.write_parquet(folder, *file) for file in files]


RACES = [
    Race(
        "validate-parquet",
        [
            Side("tfmeta", ours, memory_limit_mb=400),
            *peers(0.0, floor=1.5, goal=3),
            *lazy_polars(0.0, floor=2, goal=4),
            Side("pyarrow read_table alone", read_table, floor=1, same_answer=False),
        ],
        write((ROWS, 0.0)),
    ),
    Race(
        "validate-parquet-1%-bad",
        [
            Side("tfmeta", partial(ours, bad_share=0.01)),
            Side("tfmeta on clean rows", ours, floor=1 / 1.5, same_answer=False),
            *peers(0.01, floor=None, goal=None),
        ],
        write((ROWS, 0.0), (ROWS, 0.01)),
    ),
    Race(
        "validate-parquet-all-bad",
        [
            Side("tfmeta", partial(ours, bad_share=1.0), memory_limit_mb=400),
            *peers(1.0, floor=None, goal=3),
            *lazy_polars(1.0),
        ],
        write((ROWS, 1.0)),
    ),
    Race(
        "validate-parquet-ten-times",
        [
            Side("tfmeta on 20M rows", partial(ours, rows=10 * ROWS), memory_limit_mb=400),
            Side("tfmeta on 2M rows", ours, floor=1 / 12),
        ],
        write((ROWS, 0.0), (10 * ROWS, 0.0)),
    ),
    Race(
        "validate-200-requests", [Side("tfmeta", our_requests), Side("pandera", pandera_requests, "pandera", floor=40)]
    ),
]
