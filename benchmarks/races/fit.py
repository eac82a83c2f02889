"""Fitting the click log's vocabularies and scales beside the same counts by hand, and a vocabulary of 10M values."""

from pathlib import Path
from typing import Any

from benchmarks import clicks
from benchmarks.race import Race, Side, Work

FLOATS = ["price", "discount", "dwell"]
MANY = 10_000_000
_MANY_SCHEMA = """
feature { name: "user" type: BYTES presence { min_fraction: 1 } shape {} }
transform { name: "user" input: "user" step { vocabulary {} } }
"""


def _schema(text: str) -> Any:
    from google.protobuf import text_format

    from tfmeta.proto import Schema

    return text_format.Parse(text, Schema())


def _digest(values: list[str], counts: list[int]) -> list[int]:
    import zlib

    return [len(values), zlib.crc32("\n".join(values).encode()), sum(counts)]


def fit_with_tfmeta(folder: Path) -> Work:
    import tfmeta

    schema = _schema(clicks.FEATURES + clicks.TRANSFORMS)

    def answer(fitted: Any) -> Any:
        tables = [tfmeta.vocabulary(fitted, name).to_pydict() for name in ("user", "items")]
        scales = [number for learned in fitted.fitted.learned for number in learned.number]
        return [*(_digest(table["value"], table["count"]) for table in tables), scales]

    return Work(lambda: tfmeta.fit(clicks.log_path(folder), schema), answer)


def _fit_with_polars(folder: Path, engine: str) -> Work:
    import polars as pl

    def ranked(values: Any) -> Any:
        return values.drop_nulls().group_by("value").len().sort(["len", "value"], descending=True)

    def run() -> Any:
        log = pl.scan_parquet(clicks.log_path(folder) / "*.parquet")
        users = ranked(log.select(value="user")).filter(pl.col("len") >= 2)
        items = ranked(pl.concat([log.select(value="item"), log.select(value="history").explode("value")]))
        logs = {name: pl.col(name).cast(pl.Float64).log1p() for name in FLOATS}
        scales = log.select(
            each for name, x in logs.items() for each in (x.mean().alias(f"{name} mean"), x.std(0).alias(f"{name} std"))
        )
        return pl.collect_all([users, items.head(100_000), scales], engine=engine)

    def answer(frames: Any) -> Any:
        return [*(_digest(each["value"].to_list(), each["len"].to_list()) for each in frames[:2]), frames[2].row(0)]

    return Work(run, answer)


def _write_many(folder: Path) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    if not (path := folder / "many-users.parquet").exists():
        numbers = pa.array(np.random.default_rng(0).permutation(MANY) + 10**10).cast(pa.string())
        pq.write_table(pa.table({"user": pc.binary_join_element_wise("user", numbers, "-")}), path, 500_000)


def fit_many(folder: Path) -> Work:
    import tfmeta

    def run() -> None:
        tfmeta.save_schema(tfmeta.fit(folder / "many-users.parquet", _schema(_MANY_SCHEMA)), folder / "many-users.pb")

    return Work(run)


def load_many(folder: Path) -> Work:
    """Until the first row has its id, so that building the table counts."""
    import pyarrow as pa

    import tfmeta

    return Work(lambda: next(tfmeta.materialize(pa.table({"user": ["a"]}), folder / "many-users.pb"))["user"].tolist())


RACES = [
    Race(
        "fit-clicks",
        [
            Side("tfmeta", fit_with_tfmeta),
            Side("polars, streaming", lambda folder: _fit_with_polars(folder, "streaming"), floor=1, goal=2),
            Side("polars, in memory", lambda folder: _fit_with_polars(folder, "in-memory"), floor=1, goal=2),
        ],
        clicks.write,
        tolerance=1e-9,
    ),
    Race(
        "fit-10M-values",
        [
            Side("tfmeta, fit and save", fit_many, repeats=1, memory_limit_mb=2000),
            Side("tfmeta, load and look up", load_many, repeats=1, same_answer=False, memory_limit_mb=2000),
        ],
        _write_many,
    ),
]
