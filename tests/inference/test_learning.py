"""infer --by: what is learned from past partitions, and that good partitions then pass."""

import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import tfmeta
from tfmeta.cli.infer import command

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")

FIRST = date(2026, 1, 5)


def day_of(n):
    return FIRST + timedelta(n)


def visits(n, rows=600):
    random = np.random.default_rng(n)
    rows = int(rows * (0.7 if n % 7 > 4 else 1))
    start = np.datetime64(day_of(n), "s") + np.sort(random.integers(0, 86_400, rows))
    return pa.table(
        {
            "visit": [f"V-{n * 1000 + row:07}" for row in range(rows)],
            "began": pa.array(start, pa.timestamp("s", "UTC")),
            "ended": pa.array(start + random.exponential(600, rows).astype(int), pa.timestamp("s", "UTC")),
            "door": random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
            "offer": random.choice(["none", f"week{n // 7}"], rows),
            "spent": pa.array(random.lognormal(3, 0.6, rows), mask=random.random(rows) < 0.02),
            "stars": random.integers(1, 6, rows),
            "total": 10_000 * n + random.integers(0, 5000, rows),
        }
    )


def write(folder, tables, by="dt", name=day_of, writer=pq.write_table, suffix="parquet"):
    for n, table in enumerate(tables):
        (folder / f"{by}={name(n)}").mkdir(parents=True)
        writer(table, folder / f"{by}={name(n)}" / f"rows.{suffix}")
    return folder


def errors(schema, n, table, previous=None):
    report = tfmeta.validate(table.append_column("dt", pa.repeat(day_of(n), len(table))), schema, previous=previous)
    return {found.rule or found.type: found for found in report.anomalies}


def replaced(table, name, values):
    return table.set_column(table.column_names.index(name), name, pa.array(values, table[name].type))


def assert_fits_its_partitions(folder, by="dt"):
    """The file reads as the function's schema, which lint accepts and each partition passes in full."""
    result = CliRunner().invoke(command, [str(folder), "--by", by, "-o", str(folder.parent / "learned.pbtxt")])
    assert result.exit_code == 0, result.exception
    schema = tfmeta.load_schema(folder.parent / "learned.pbtxt")
    assert schema == tfmeta.infer_schema(folder, by=by)
    report = tfmeta.validate(folder, schema, per=by)
    assert report.anomalies == []
    assert [
        each for each in report.unchecked if "comparator" not in each.constraint and each.feature != ("late",)
    ] == []
    return schema


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return write(tmp_path_factory.mktemp("visits") / "lake", map(visits, range(14)))


@pytest.fixture(scope="module")
def schema(lake):
    with warnings.catch_warnings(action="ignore"):
        return tfmeta.infer_schema(lake, by="dt")


def test_later_days_pass(schema):
    assert [errors(schema, n, visits(n), visits(n - 1)) for n in range(14, 22)] == [{}] * 8


@pytest.mark.parametrize(
    ("fault", "wanted"),
    [
        (lambda t: pa.concat_tables([t, t.slice(5, 1)]), "unique_visit"),
        (lambda t: t.slice(0, 400), "began_covers_the_end"),
        (lambda t: t.slice(0, 100), "DATASET_LOW_NUM_EXAMPLES"),
        (lambda t: visits(14), "began_fits_the_day"),
        (lambda t: replaced(t, "spent", t["spent"].to_numpy() * 2), "quantile_0.5"),
        (lambda t: replaced(t, "spent", [None] * 150 + [20.0] * 450), "FEATURE_TYPE_LOW_FRACTION_PRESENT"),
        (lambda t: replaced(t, "visit", ["v_1", *t["visit"].to_pylist()[1:]]), "pattern"),
        (lambda t: replaced(t, "door", ["east", *t["door"].to_pylist()[1:]]), "ENUM_TYPE_UNEXPECTED_STRING_VALUES"),
        (lambda t: replaced(t, "door", ["north", "south"] * 300), "FEATURE_TYPE_LOW_UNIQUE"),
        (lambda t: replaced(t, "stars", [6, *t["stars"].to_pylist()[1:]]), "INT_TYPE_BIG_INT"),
        (lambda t: replaced(t, "ended", t["began"].to_pylist()[::-1]), "ended_not_before_began"),
    ],
)
def test_a_fault_raises_an_alarm_with_its_evidence(schema, fault, wanted):
    assert errors(schema, 15, fault(visits(15)))[wanted].description.startswith("In 14 days: ")


def test_what_moves_by_nature_is_not_bounded(schema):
    for feature in schema.feature:
        if feature.name in ("began", "offer", "total", "dt"):
            assert not feature.statistic_constraints
            assert not feature.int_domain.HasField("max")
            assert not feature.HasField("string_domain")
            assert not feature.HasField("drift_comparator")


def test_the_file_is_short_and_gives_evidence(lake):
    assert_fits_its_partitions(lake)
    lines = (lake.parent / "learned.pbtxt").read_text().splitlines()
    assert len(lines) <= 10 * 9
    assert all("# 14 days: " in line for line in lines if "presence" in line or "_constraints { s" in line)
    assert any("420 to 600 rows" in line for line in lines)


def test_engines_agree(lake, schema):
    with ThreadPoolExecutor(2) as executor:
        assert tfmeta.infer_schema(lake, by="dt", engine=executor) == schema


def test_notices_name_the_extra_and_a_short_history(lake):
    with pytest.warns(tfmeta.Notice) as notices:
        tfmeta.infer_schema(lake, by="dt", read_options={"where": [f"dt<{day_of(4)}"]})
    said = " ".join(str(notice.message) for notice in notices)
    assert "extra `sql`" in said
    assert "every day of the week" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"by": "door"}, "'door' is no partition column"),
        ({"by": "dt", "read_options": {"where": [f"dt<{day_of(2)}"]}}, "2 partitions .* at least 3"),
        ({"by": "dt", "ranges": True}, "leave out --ranges"),
        ({"by": ["dt"]}, "one partition column"),
    ],
)
def test_refusals(lake, arguments, message):
    with pytest.raises(tfmeta.UsageError, match=message):
        tfmeta.infer_schema(lake, **arguments)


def test_a_table_in_memory_and_statistics_are_refused():
    with pytest.raises(tfmeta.UsageError, match="no partition column"):
        tfmeta.infer_schema(visits(0), by="door")
    with pytest.raises(tfmeta.UsageError, match="statistics"):
        tfmeta.infer_schema(tfmeta.compute_statistics(visits(0)), by="dt")


def write_json(table, path):
    path.write_text("".join(json.dumps(row, default=datetime.isoformat) + "\n" for row in table.to_pylist()))


@pytest.mark.parametrize(("writer", "suffix"), [(pyarrow.csv.write_csv, "csv"), (write_json, "jsonl")])
def test_times_in_text_are_learned(tmp_path, writer, suffix):
    lake = write(tmp_path / "lake", (visits(n, 200) for n in range(4)), writer=writer, suffix=suffix)
    assert {"began_fits_the_day", "ended_not_before_began"} <= {r.name for r in assert_fits_its_partitions(lake).rule}


@pytest.mark.parametrize(
    "stored",
    [lambda t: t.cast(pa.int64()), lambda t: t.cast(pa.string()), lambda t: t.cast(pa.timestamp("ns"))],
    ids=["epoch", "strings", "local"],
)
def test_times_in_other_types_are_learned(tmp_path, stored):
    lake = write(tmp_path / "lake", (pa.table({"at": stored(visits(n, 200)["began"])}) for n in range(4)))
    assert "at_fits_the_day" in {rule.name for rule in assert_fits_its_partitions(lake).rule}


@pytest.mark.parametrize("name", [lambda n: f"{day_of(n):%Y%m%d}", lambda n: n, "abcd".__getitem__])
def test_partitions_need_not_be_iso_dates(tmp_path, name):
    assert_fits_its_partitions(write(tmp_path / "lake", (visits(n, 200) for n in range(4)), "run", name), "run")


@pytest.mark.parametrize("stored", [lambda day: day, str])
def test_files_may_hold_the_partition_column_too(tmp_path, stored):
    tables = (visits(n, 100).append_column("dt", pa.repeat(stored(day_of(n)), 100)) for n in range(4))
    assert_fits_its_partitions(write(tmp_path / "lake", tables))


def oddities(n, rows):
    random = np.random.default_rng([n, rows])
    numbers = random.normal(size=rows)
    columns = {
        'quote " and\nbreak': numbers,
        "select": random.choice(["it's", 'a "b"', "back\\slash", "é\n"], rows),
        "Case": numbers * 3,
        "case": numbers * 2,
        "nothing": pa.nulls(rows),
        "no floats": pa.nulls(rows, pa.float64()),
        "nan": np.full(rows, np.nan),
        "some nan": np.where(numbers > 1, np.nan, numbers),
        "infinite": np.where(numbers > 1, np.inf, numbers),
        "huge": numbers * 1e300,
        "tiny": numbers * 1e-300,
        "unsigned": random.integers(2**63, 2**64 - 1, rows, np.uint64),
        "narrow": random.random(rows).astype(np.float32),
        "money": [Decimal(int(number * 100)) / 100 for number in numbers],
        "whole": pa.array(map(Decimal, range(rows)), pa.decimal128(10, 0)),
        "bytes": [random.bytes(4) for _ in range(rows)],
        "digits": random.choice(["0", "1"], rows),
        "path": [f"a.b\\{row:04}[{row % 7}]" for row in range(rows)],
        "coded": pa.array(random.choice(["x", "y", None], rows), pa.string()).dictionary_encode(),
        "wait": pa.array(random.integers(0, 100, rows), pa.duration("s")),
        "clock": pa.array(random.integers(0, 86_400, rows, np.int32), pa.time32("s")),
        "born": [date(1950, 1, 1) + timedelta(int(days)) for days in random.integers(0, 20_000, rows)],
        "until": [datetime(9999, 12, 31, tzinfo=UTC)] * rows,
        "tags": [["a", "b", "c"][: row % 4] if row % 5 else None for row in range(rows)],
        "gaps": [[1, None][: row % 3] for row in range(rows)],
        "grid": [[[1.0, 2.0], [3.0, number]] for number in numbers],
        "vector": [list(random.normal(size=8)) if row % 9 != 1 else None for row in range(rows)],
        "map": pa.array([[("k", row), ("l", 1)][: row % 3] for row in range(rows)], pa.map_(pa.string(), pa.int64())),
        "items": [[{"sku": f"S{row:03}", "n": row % 3}] * (1 + row % 3) for row in range(rows)],
    }
    return pa.table(columns | ({"late": numbers} if n else {}) | {"mixed": numbers if n else numbers.astype(str)})


@pytest.mark.parametrize("rows", [1, 7, 400])
def test_odd_columns_give_a_schema_that_they_fit(tmp_path, rows):
    assert_fits_its_partitions(write(tmp_path / "lake", (oddities(n, rows) for n in range(4))))


def test_lists_and_embeddings(tmp_path):
    def table(n, scale=1.0, longest=None):
        random = np.random.default_rng(n)
        vectors = random.normal(size=(300, 8))
        vectors *= scale / np.linalg.norm(vectors, axis=1, keepdims=True)
        return pa.table(
            {"vector": vectors.tolist(), "seen": [[1] * size for size in random.poisson(4, 300).clip(0, longest)]}
        )

    schema = tfmeta.infer_schema(write(tmp_path, map(table, range(7))), by="dt")
    assert errors(schema, 8, table(8)) == {}
    assert {"vector_norm", "seen_not_cut"} <= errors(schema, 8, table(8, 1.1, 2)).keys()


def test_a_key_that_is_unique_by_chance_tolerates_a_repeat(tmp_path):
    tables = [pa.table({"ticket": np.random.default_rng(n).choice(300_000, 300, replace=False)}) for n in range(8)]
    schema = tfmeta.infer_schema(write(tmp_path, tables[:7]), by="dt")
    assert errors(schema, 7, pa.concat_tables([tables[7], tables[7][:1]])) == {}
    assert "unique_ticket" in errors(schema, 7, pa.concat_tables([tables[7], tables[7][:9]]))


def test_a_count_that_happened_to_stay_small_has_no_maximum(tmp_path):
    retries = np.repeat([0, 1, 2], [900, 95, 5])
    schema = tfmeta.infer_schema(write(tmp_path, [pa.table({"retries": retries})] * 14), by="dt")
    assert errors(schema, 14, pa.table({"retries": np.append(retries, 3)})) == {}


def test_values_that_come_to_stay_add_up(tmp_path):
    def table(n):
        return pa.table({"shop": np.random.default_rng(n).integers(0, 150 + n // 2, 3000).astype(str)})

    schema = tfmeta.infer_schema(write(tmp_path, map(table, range(14))), by="dt")
    assert errors(schema, 34, table(34)) == {}
    assert "ENUM_TYPE_UNEXPECTED_STRING_VALUES" in errors(schema, 14, pa.table({"shop": ["1", "closed"] * 1500}))


def test_a_figure_that_moves_as_a_whole_must_keep_varying(tmp_path):
    def readings(n):
        random = np.random.default_rng(n)
        return pa.table({"humidity": random.uniform(35, 75) + random.normal(0, 5, 72)})

    schema = tfmeta.infer_schema(write(tmp_path, map(readings, range(14))), by="dt")
    assert [errors(schema, n, readings(n)) for n in range(14, 34)] == [{}] * 20
    as_shares = pa.table({"humidity": readings(14)["humidity"].to_numpy() / 100})
    assert list(errors(schema, 14, as_shares)) == ["std_dev"]
