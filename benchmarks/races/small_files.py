"""Validation of thousands of small Parquet files, against lazy polars that counts the same faults and names no rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.race import Race, Side, Work
from benchmarks.races import validation_shapes as shapes
from benchmarks.races.validation import bad_rows, table_faults, table_schema

FILES, ROWS = 2_000, 100
INTEGERS = [f"c{i}" for i in range(5)]


def table_parts(bad_share: float) -> Iterator[Any]:
    import pyarrow as pa

    whole = pa.Table.from_batches(table.batches(FILES * ROWS, bad_share))
    return (whole.slice(part * ROWS, ROWS) for part in range(FILES))


def integer_parts() -> Iterator[Any]:
    import pyarrow as pa

    for part in range(FILES):
        yield pa.table({name: shapes.integers(ROWS, 5 * part + i) for i, name in enumerate(INTEGERS)})


def table_counts() -> list[Any]:
    return [fault.sum() for fault in table_faults()]


def daily_schema() -> Any:
    schema = table_schema()
    schema.feature.add(name="day", type="INT", presence={"min_fraction": 1}, int_domain={"min": 0, "max": 365})
    return schema


def daily_faults() -> list[Any]:
    import polars as pl

    return [*table_counts(), (~pl.col("day").is_between(0, 365)).sum()]


@dataclass(frozen=True)
class Folder:
    """With `files_a_day`, the files lie in folders named day=N."""

    name: str
    parts: Callable[[], Iterator[Any]]
    schema: Callable[[], Any]
    faults: Callable[[], list[Any]]
    files_a_day: int | None = None
    compression: str = "snappy"

    def prepare(self, folder: Path) -> None:
        import pyarrow.parquet as pq

        if (folder / self.name).exists():
            return
        unfinished = folder / f"{self.name}.partial"
        for number, part in enumerate(self.parts()):
            place = unfinished / f"day={number // self.files_a_day}" if self.files_a_day else unfinished
            place.mkdir(parents=True, exist_ok=True)
            pq.write_table(part, place / f"part-{number:05}.parquet", compression=self.compression)
        unfinished.rename(folder / self.name)

    def ours(self, folder: Path) -> Work:
        import tfmeta

        return Work(partial(tfmeta.validate, folder / self.name, self.schema()), bad_rows)

    def on_polars(self, engine: Any, folder: Path) -> Work:
        import polars as pl

        faults = self.faults()

        def count() -> Any:
            rows = pl.scan_parquet(folder / self.name, hive_partitioning=bool(self.files_a_day))
            return rows.select(faults).collect(engine=engine)

        return Work(count, lambda counts: sum(counts.row(0)))

    def race(self) -> Race:
        peers = [
            Side(f"polars, {engine}", partial(self.on_polars, engine), floor=0.7, goal=1.5, repeats=3)
            for engine in ("streaming", "in-memory")
        ]
        return Race(f"validate-{self.name}", [Side("tfmeta", self.ours, repeats=3), *peers], self.prepare)


FOLDERS = [
    Folder("small-files-table", partial(table_parts, 0.0), table_schema, table_counts),
    Folder("small-files-integers", integer_parts, shapes.five_integers, shapes.integer_faults),
    Folder("small-files-by-day-1%-bad", partial(table_parts, 0.01), daily_schema, daily_faults, files_a_day=10),
    Folder("small-files-zstd", partial(table_parts, 0.0), table_schema, table_counts, compression="zstd"),
]
RACES = [folder.race() for folder in FOLDERS]
