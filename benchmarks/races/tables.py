"""Delta and Iceberg tables against their files read as a folder, one partition of many, and a LazyFrame's memory."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import table
from benchmarks.race import Race, Side, Work
from benchmarks.races.validation import ROWS, bad_rows, table_schema, write

PARTITIONS = 16
MANY_PARTITIONS = 1000


def rows_in(parts: int, rows: int) -> Any:
    import numpy as np
    import pyarrow as pa

    whole = pa.Table.from_batches(table.batches(rows, bad_share=0.001))
    return whole.append_column("part", [np.arange(rows) * parts // rows])


def write_delta(path: Path, rows: Any) -> None:
    from deltalake import write_deltalake

    write_deltalake(path / "table", rows, partition_by=["part"])
    shutil.copytree(path / "table", path / "folder", ignore=shutil.ignore_patterns("_delta_log"))


def write_iceberg(path: Path, rows: Any) -> None:
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("race", uri="sqlite:///:memory:", warehouse=path.as_uri())
    catalog.create_namespace("db")
    made = catalog.create_table("db.table", rows.schema, location=(path / "table").as_uri())
    made.update_spec().add_identity("part").commit()
    made.append(rows)
    shutil.copytree(path / "table/data", path / "folder")


def prepare(name: str, writer: Callable[[Path, Any], None], parts: int, rows: int, folder: Path) -> None:
    if not (folder / name).exists():
        unfinished = (folder / f"{name}.partial").resolve()
        shutil.rmtree(unfinished, ignore_errors=True)
        writer(unfinished, rows_in(parts, rows))
        unfinished.rename(folder / name)


def validating(name: str, where: str | None, folder: Path) -> Work:
    import tfmeta

    schema = table_schema()
    schema.feature.add(name="part", type="INT")
    return Work(partial(tfmeta.validate, folder / name, schema, read_options={"where": where}), bad_rows)


def against_folder(name: str, writer: Callable[[Path, Any], None], parts: int, rows: int, where: str | None) -> Race:
    sides = [
        Side("tfmeta on the table", partial(validating, f"{name}/table", where)),
        Side("its files as a folder", partial(validating, f"{name}/folder", where), floor=None if where else 1 / 1.2),
    ]
    return Race(f"validate-{name}", sides, partial(prepare, name, writer, parts, rows), rounds=1 if where else 3)


def lazy_frame(rows: int, folder: Path) -> Work:
    import polars as pl

    import tfmeta

    frame = pl.scan_parquet(table.parquet_path(folder, rows)).filter(pl.col("i0") >= 0)
    return Work(partial(tfmeta.validate, frame, table_schema()), bad_rows)


RACES = [
    against_folder("delta-table", write_delta, PARTITIONS, ROWS, None),
    against_folder("iceberg-table", write_iceberg, PARTITIONS, ROWS, None),
    against_folder("delta-one-partition", write_delta, MANY_PARTITIONS, 100_000, "part=500"),
    against_folder("iceberg-one-partition", write_iceberg, MANY_PARTITIONS, 100_000, "part=500"),
    Race(
        "validate-lazy-frame",
        [
            Side("2M rows", partial(lazy_frame, ROWS), repeats=3),
            # No more memory than for 2M, with a tenth allowed for the noise of allocators.
            Side("20M rows", partial(lazy_frame, 10 * ROWS), memory_ratio_limit=1.1, repeats=1),
        ],
        write((ROWS, 0.0), (10 * ROWS, 0.0)),
    ),
]
