"""Validation beyond the 20-column table. Each shape plants faults, and is raced against reading it with pyarrow.

The reader's side answers with the planted count, worked out from the table, so a check that is skipped would show.
Lazy polars counts the same faults, and names no rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import table
from benchmarks.race import Race, Side, Work

LIMIT = 999


@dataclass(frozen=True)
class Shape:
    """`write` makes the Parquet file or folder, and `bad_rows` counts the faults in it once it is a table.

    `faults` gives polars' expressions that count them. Like our schema, they are made before the clock starts.
    """

    name: str
    write: Callable[[Path], None]
    schema: Callable[[], Any]
    bad_rows: Callable[[Any], int]
    faults: Callable[[], list[Any]] | None = None

    def prepare(self, folder: Path) -> None:
        if not (folder / self.name).exists():
            self.write(folder / f"{self.name}.partial")
            (folder / f"{self.name}.partial").rename(folder / self.name)

    def ours(self, folder: Path) -> Work:
        import tfmeta

        run = partial(tfmeta.validate, folder / self.name, self.schema())
        return Work(run, lambda report: sum(anomaly.count for anomaly in report.anomalies))

    def read_only(self, folder: Path) -> Work:
        import pyarrow.parquet as pq

        return Work(partial(pq.read_table, folder / self.name), self.bad_rows)

    def on_polars(self, engine: Any, folder: Path) -> Work:
        import polars as pl

        assert self.faults is not None
        faults = self.faults()
        return Work(
            lambda: pl.scan_parquet(folder / self.name).select(faults).collect(engine=engine),
            lambda counts: sum(counts.row(0)),
        )

    def race(self) -> Race:
        engines = ("streaming", "in-memory") if self.faults else ()
        sides = [
            Side("tfmeta", self.ours, repeats=3),
            Side("pyarrow read_table alone", self.read_only, repeats=3),
            *(Side(f"polars, {engine}", partial(self.on_polars, engine), repeats=3) for engine in engines),
        ]
        return Race(f"validate-{self.name}", sides, self.prepare)


def ranged(name: str, **more: Any) -> dict[str, Any]:
    return {"name": name, "type": "INT", "presence": {"min_fraction": 1}, "int_domain": {"max": LIMIT}, **more}


def schema_of(features: list[dict[str, Any]]) -> Any:
    from tfmeta.proto import Schema

    return Schema(feature=features)


def integers(size: int, seed: int) -> Any:
    """One in 100,000 is above the limit."""
    random = np.random.default_rng(seed)
    return np.where(random.random(size) < 1e-5, LIMIT + 1, random.integers(0, LIMIT + 1, size))


def above_limit(data: Any) -> int:
    return sum(int((column.to_numpy() > LIMIT).sum()) for column in data.columns)


def integer_faults() -> list[Any]:
    import polars as pl

    return [(pl.all() > LIMIT).sum(), pl.all().null_count().name.suffix(" null")]


def write_table(path: Path, columns: dict[str, Any], row_group: int = table.ROW_GROUP) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table(columns), path, row_group_size=row_group)


def write_nested(path: Path) -> None:
    import pyarrow as pa

    splits = np.append(0, np.random.default_rng(0).integers(0, 21, 1_000_000).cumsum())
    events = pa.StructArray.from_arrays([integers(splits[-1], 1), integers(splits[-1], 2)], ["item", "seconds"])
    lists = {"ids": integers(splits[-1], 3), "events": events}
    write_table(path, {name: pa.LargeListArray.from_arrays(splits, values) for name, values in lists.items()})


def nested_schema() -> Any:
    counted = {"value_count": {"max": 20}}
    children = {"feature": [ranged("item"), ranged("seconds")]}
    return schema_of(
        [ranged("ids", **counted), {"name": "events", "type": "STRUCT", "struct_domain": children, **counted}]
    )


def nested_bad_rows(data: Any) -> int:
    import pyarrow.compute as pc

    rows = pc.list_parent_indices(data["ids"]).to_numpy()
    leaves = [pc.list_flatten(data["ids"]), *pc.list_flatten(data["events"]).flatten()]
    return sum(len(np.unique(rows[values.to_numpy() > LIMIT])) for values in leaves)


def write_small_files(folder: Path) -> None:
    folder.mkdir()
    for part in range(10_000):
        write_table(folder / f"part-{part:05}.parquet", {f"c{i}": integers(100, 5 * part + i) for i in range(5)})


def write_words(path: Path) -> None:
    write_table(
        path, {"word": np.char.add("word-", np.random.default_rng(0).integers(0, 1_000_010, 4_000_000).astype(str))}
    )


def words_schema() -> Any:
    return schema_of(
        [{"name": "word", "type": "BYTES", "string_domain": {"value": [f"word-{i}" for i in range(10**6)]}}]
    )


def word_faults() -> list[Any]:
    import polars as pl

    return [(~pl.col("word").is_in(pl.Series([f"word-{i}" for i in range(10**6)]).implode())).sum()]


def long_words(data: Any) -> int:
    return sum(len(word) > 11 for word in data["word"].to_pylist())


def five_integers() -> Any:
    return schema_of([ranged(f"c{i}") for i in range(5)])


def flat(name: str, columns: int, rows: int, row_group: int) -> Shape:
    return Shape(
        name,
        lambda path: write_table(path, {f"c{i}": integers(rows, i) for i in range(columns)}, row_group),
        lambda: schema_of([ranged(f"c{i}") for i in range(columns)]),
        above_limit,
        integer_faults,
    )


SHAPES = [
    Shape("lists-and-structs", write_nested, nested_schema, nested_bad_rows),
    flat("5000-columns", columns=5_000, rows=10_000, row_group=5_000),
    Shape("10000-files", write_small_files, five_integers, above_limit, integer_faults),
    flat("one-row-group", columns=10, rows=10_000_000, row_group=10_000_000),
    Shape("1M-string-domain", write_words, words_schema, long_words, word_faults),
]
RACES = [shape.race() for shape in SHAPES]
