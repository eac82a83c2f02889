"""Tables that are partitioned by a date or a timestamp."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.values.support import feature, found, read

TIMES = [datetime(1969, 12, 31, 23, 59, 59, 250_000), datetime(2024, 1, 2, 12)]
COLUMNS = {
    "date": pa.array([date(1969, 1, 1), date(2024, 1, 2), None]),
    "ms": pa.array([*TIMES, None], pa.timestamp("ms")),
    "us": pa.array([*TIMES, None], pa.timestamp("us")),
    "ns": pa.array([*TIMES, None], pa.timestamp("ns")),
    "zoned": pa.array([*TIMES, None], pa.timestamp("us", "Asia/Kolkata")),
}


def by_pyarrow(table, folder):
    pq.write_to_dataset(table, folder, partition_cols=["x"])


def by_polars(table, folder):
    pytest.importorskip("polars").from_arrow(table).write_parquet(folder, partition_by=["x"])


def by_duckdb(table, folder):
    with pytest.importorskip("duckdb").connect() as connection:
        connection.from_arrow(table).write_parquet(str(folder), partition_by=["x"])


def folders(root, *names):
    for name in names:
        (root / f"x={name}").mkdir()
        pq.write_table(pa.table({"n": [1]}), root / f"x={name}" / "part.parquet")
    return root


@pytest.mark.parametrize("write", [by_pyarrow, by_polars, by_duckdb])
@pytest.mark.parametrize("name", COLUMNS)
def test_a_table_passes_its_own_schema(tmp_path, write, name):
    table = pa.table({"n": [0, 2, 3], "x": COLUMNS[name]})
    write(table, tmp_path / "t")
    schema = tfmeta.infer_schema(table, ranges=write is not by_duckdb)  # DuckDB's names do not show the unit.
    routes = [tmp_path / "t"]
    if write is not by_polars:  # Its files have the column too, which pyarrow cannot merge with the folders' text.
        dataset = ds.dataset(tmp_path / "t", partitioning="hive")
        routes += [dataset, dataset.filter(ds.field("n") >= 0)]
    for data in routes:
        assert found(data, schema) == []
        assert tfmeta.read(data, schema).read_all().sort_by("n")["x"].to_pylist() == table["x"].to_pylist()


def test_sparks_spelling_is_in_microseconds(tmp_path):
    column = read(folders(tmp_path, "2024-01-02 12%3A00%3A00", "2024-01-02 12%3A00%3A00.5"), feature("type: INT"))
    assert column.type == pa.timestamp("us")
    assert sorted(column.to_pylist()) == [TIMES[1], TIMES[1].replace(microsecond=500_000)]


def test_a_time_domain_gives_the_unit(tmp_path):
    schema = feature("type: INT time_domain { integer_format: UNIX_SECONDS }")
    column = read(folders(tmp_path, "2024-01-02T13%3A00%3A00+01"), schema)
    assert (column.type.unit, column.to_pylist()) == ("s", [TIMES[1].replace(tzinfo=UTC)])


@pytest.mark.parametrize("names", [("2024-01-01", "2024-02-30"), ("1", "2", "2024-01-01")])
def test_a_name_unlike_the_others_is_blamed(tmp_path, names):
    anomalies = tfmeta.validate(folders(tmp_path, *names), feature("type: INT")).anomalies
    assert [(each.count, each.examples[0].value) for each in anomalies if each.feature == ("x",)] == [(1, names[-1])]


@pytest.mark.parametrize(
    ("name", "ticks"),
    [("12%3A00%3A00", 1), ("12%3A00%3A00", 10**3), ("12%3A00%3A00", 10**9), ("12%3A00%3A00.125", 10**6)],
)
def test_bounds_show_the_unit_that_names_do_not(tmp_path, name, ticks):
    new_year = 1_704_067_200 * ticks
    schema = feature(f"type: INT int_domain {{ min: {new_year} max: {2 * new_year} }}")
    with pytest.warns(tfmeta.Notice, match="'x' is counted in"):
        anomalies = tfmeta.validate(folders(tmp_path, f"2023-12-31 {name}", f"2024-01-02 {name}"), schema).anomalies
    assert [(each.type, each.count) for each in anomalies if each.feature == ("x",)] == [("INT_TYPE_SMALL_INT", 1)]
