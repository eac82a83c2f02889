"""polars and DuckDB read what we write, and lose no row when they skip row groups by its statistics."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tfmeta._native import core
from tfmeta.io.writers import open_writer

duckdb = pytest.importorskip("duckdb")
pl = pytest.importorskip("polars")

ROWS = 6000
RANDOM = np.random.default_rng(0)
# The values of a column, and the least and the greatest that its statistics must have.
EXTREMES = {
    "negative-floats": (pa.array([-1.5, None, -math.inf, -0.0], pa.float32()), -math.inf, 0.0),
    "zero-first": (pa.array([0.0, 2.5]), -0.0, 2.5),
    "uint8": (pa.array([200, 1], pa.uint8()), 1, 200),
    "uint32": (pa.array([2**32 - 1, 1], pa.uint32()), 1, 2**32 - 1),
    "uint64": (pa.array([2**63, 1], pa.uint64()), 1, 2**63),
    "int16": (pa.array([-300, None, 7], pa.int16()), -300, 7),
    "strings": (pa.array(["eight by", "éight bytes", "Zebra crossing", None]), "Zebra crossing", "éight bytes"),
    "booleans": (pa.array([True, None, False]), False, True),
}


def written(folder, table):
    with open_writer(path := folder / "out.parquet", table.schema) as writer:
        for batch in table.to_batches():
            writer.write(batch)
    return path


def test_other_readers_find_the_same_values(tmp_path):
    def some(values):
        return values.take(RANDOM.integers(0, len(values), ROWS).repeat(RANDOM.choice([1, 1, 50], ROWS))[:ROWS])

    columns = {name: some(values) for name, (values, *_) in EXTREMES.items()} | {
        "distinct": RANDOM.integers(-(2**62), 2**62, ROWS),
        "words": pa.array(RANDOM.random(ROWS)).cast(pa.string()),
        "one-word": ["same"] * ROWS,
        "no-value": pa.nulls(ROWS, pa.int32()),
        "lists": some(pa.array([["a", None], [], None, ["b"] * 9])),
        "structs": some(pa.array([{"x": 1}, None])),
    }
    table = pa.table(columns)
    path, rows = written(tmp_path, table), table.to_pylist()
    assert pl.read_parquet(path).to_dicts() == rows
    assert duckdb.read_parquet(str(path)).fetchall() == [tuple(row.values()) for row in rows]


@pytest.mark.parametrize(("values", "least", "greatest"), EXTREMES.values(), ids=EXTREMES)
def test_filters_on_the_extremes_find_their_rows(tmp_path, values, least, greatest):
    path = written(tmp_path, pa.table({"v": values}))
    statistics = pq.read_metadata(path).row_group(0).column(0).statistics
    assert repr((statistics.min, statistics.max)) == repr((least, greatest))
    for extreme in (least, greatest):
        assert pl.scan_parquet(path).filter(pl.col("v") == extreme).collect().height == 1
        assert duckdb.execute("SELECT count(*) FROM read_parquet(?) WHERE v = ?", [str(path), extreme]).fetchone() == (
            1,
        )


@pytest.mark.skipif(core is None, reason="Arrow's encoder stores the extremes of the other values")
def test_a_nan_is_not_hidden_by_statistics(tmp_path):
    path = written(tmp_path, pa.table({"v": [1.0, math.nan, 2.0]}))
    assert not pq.read_metadata(path).row_group(0).column(0).statistics.has_min_max
    assert pl.scan_parquet(path).filter(pl.col("v").is_nan()).collect().height == 1
    assert duckdb.execute("SELECT count(*) FROM read_parquet(?) WHERE isnan(v)", [str(path)]).fetchone() == (1,)
