"""Setting apart the bad rows, from Parquet to Parquet, beside two filters and `sink_parquet` in polars.

Both sides write Snappy. polars gives no reasons, writes no checksums, and does not wait for the disk.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import clicks, table
from benchmarks.race import Race, Side, Work

BAD_SHARE = 0.01
LONGEST_DWELL = 140  # About 1% of the clicks dwell longer.
CLICK_SCHEMA = f"""
feature {{ name: "id" type: INT presence {{ min_fraction: 1 }} }}
feature {{ name: "user" type: BYTES presence {{ min_fraction: 1 }} }}
feature {{ name: "item" type: BYTES presence {{ min_fraction: 1 }} }}
feature {{ name: "history" type: BYTES value_count {{ max: {clicks.LONGEST_HISTORY} }} }}
feature {{ name: "price" type: FLOAT float_domain {{ min: 0 }} }}
feature {{ name: "discount" type: FLOAT float_domain {{ min: 0 }} }}
feature {{ name: "dwell" type: FLOAT float_domain {{ min: 0 max: {LONGEST_DWELL} }} }}
feature {{ name: "shown" type: INT }}
feature {{ name: "clicked" type: INT }}
"""

Locate = Callable[[Path], Path]


def sorting(folder: Path, sort: Callable[[Path, Path], object]) -> Work:
    import pyarrow.parquet as pq

    def run() -> list[int]:
        with tempfile.TemporaryDirectory(dir=folder) as outputs:
            sort(*(paths := [Path(outputs, "good.parquet"), Path(outputs, "bad.parquet")]))
            return [pq.read_metadata(path).num_rows for path in paths]

    return Work(run)


def with_tfmeta(data: Locate, schema_text: str, folder: Path) -> Work:
    from google.protobuf import text_format

    import tfmeta

    schema = text_format.Parse(schema_text, tfmeta.proto.Schema())
    return sorting(folder, lambda good, bad: tfmeta.validate(data(folder), schema, good=good, bad=bad))


def with_polars(data: Locate, demands: Callable[[], list[Any]], scans_once: bool, folder: Path) -> Work:
    import polars as pl

    is_good = pl.all_horizontal(demands())

    def scan_twice(good: Path, bad: Path) -> None:
        rows = pl.scan_parquet(data(folder))
        rows.filter(is_good).sink_parquet(good, compression="snappy")
        rows.filter(~is_good).sink_parquet(bad, compression="snappy")

    def scan_once(good: Path, bad: Path) -> None:
        rows = pl.scan_parquet(data(folder)).with_columns(is_good=is_good).cache()
        sinks = [
            rows.filter(is_good=wanted).drop("is_good").sink_parquet(path, compression="snappy", lazy=True)
            for wanted, path in [(True, good), (False, bad)]
        ]
        pl.collect_all(sinks, engine="streaming")

    return sorting(folder, scan_once if scans_once else scan_twice)


def table_demands() -> list[Any]:
    import polars as pl

    ranges = (table.FLOATS | table.INTS).items()
    within = [pl.col(name).is_between(*bounds).fill_null(name in table.NULLABLE) for name, bounds in ranges]
    return within + [pl.col(name).is_in(words).fill_null(False) for name, words in table.STRINGS.items()]


def click_demands() -> list[Any]:
    import polars as pl

    optional = [
        pl.col("history").list.len() <= clicks.LONGEST_HISTORY,
        pl.col("price", "discount") >= 0,
        pl.col("dwell").is_between(0, LONGEST_DWELL),
    ]
    return [pl.col("id", "user", "item").is_not_null(), *(demand.fill_null(True) for demand in optional)]


def race(name: str, data: Locate, schema_text: str, demands: Callable[[], list[Any]], prepare: Locate) -> Race:
    peers = [
        Side(f"polars, {way}", partial(with_polars, data, demands, way == "one scan"), floor=0.6, goal=1.5, repeats=3)
        for way in ("one scan", "two scans")
    ]
    ours = Side("tfmeta", partial(with_tfmeta, data, schema_text), repeats=3, memory_limit_mb=500)
    return Race(name, [ours, *peers], prepare)


RACES = [
    race(
        "quarantine-parquet",
        partial(table.parquet_path, bad_share=BAD_SHARE),
        table.schema_text(),
        table_demands,
        partial(table.write_parquet, bad_share=BAD_SHARE),
    ),
    race(
        "quarantine-clicks",
        partial(clicks.log_path, has_faults=True),
        CLICK_SCHEMA,
        click_demands,
        partial(clicks.write, has_faults=True),
    ),
]
