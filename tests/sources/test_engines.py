"""Every engine gives what this machine's threads give. Dask and Spark are real, and listen on the loopback only."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from fsspec.implementations.local import LocalFileSystem

import tfmeta
from tests.sources.samples import SMALL_X, parquet_bytes, places, put, read, xs
from tests.support import command, schema_of
from tests.tables import lakes

SCHEMA = schema_of("""
    feature { name: "x" type: INT int_domain { max: 99 } }
    feature { name: "score" type: FLOAT drift_comparator { jensen_shannon_divergence { threshold: 0.01 } } }
    feature {
        name: "word" type: BYTES string_domain { value: "a" value: "b" }
        drift_comparator { infinity_norm { threshold: 0.01 } }
    }
    feature { name: "day" type: INT }
""")
SHARDS, ROWS = 40, 300
ROOT = str(Path(__file__).parents[2])


def shard(seed, shift=0.0):
    random = np.random.default_rng(seed)
    words = random.choice(["a", "b", "c"], ROWS, p=[0.5 + shift, 0.49 - shift, 0.01])
    return pa.table({"x": random.integers(0, 101, ROWS), "score": random.normal(shift * 5, 1, ROWS), "word": words})


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    tables = [shard(index) for index in range(SHARDS)]
    for index, table in enumerate(tables):
        content = table.to_pandas().to_csv(index=False) if index % 4 == 0 else parquet_bytes(table, row_group_size=100)
        put(folder / f"now/day={index // 10}/part-{index:02}", content)
    rows = pa.concat_tables(tables).to_pylist()
    return SimpleNamespace(
        now=folder / "now",
        before=put(folder / "before.parquet", shard(99, shift=0.2)),
        good=[row["score"] for row in rows if row["x"] <= 99 and row["word"] != "c"],
    )


def dask_cluster():
    from distributed import LocalCluster

    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    return LocalCluster(n_workers=2, threads_per_worker=1, **loopback)


@pytest.fixture(scope="module")
def dask():
    with dask_cluster() as cluster, cluster.get_client() as client:
        yield client


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", ROOT, prepend=os.pathsep)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
        }
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture(
    params=["threads", "processes", *(pytest.param(name, marks=pytest.mark.heavy) for name in ("dask", "spark"))]
)
def engine(request):
    return request.getfixturevalue(request.param)


def test_the_report_is_the_same_byte_for_byte(data, engine):
    here, there = (tfmeta.validate(data.now, SCHEMA, previous=data.before, engine=one) for one in (None, engine))
    assert there.to_json() == here.to_json()
    assert (there.rows, len(there.drift)) == (SHARDS * ROWS, 2)
    assert {found.feature[0] for found in there.anomalies} == {"x", "score", "word"}


def test_a_fit_is_the_same_byte_for_byte(data, engine):
    schema = schema_of(f"""{SCHEMA}
        transform {{ name: "ids" input: ["x", "word"] step {{ vocabulary {{ top_k: 30 }} }} }}
        transform {{ name: "z" input: "score" step {{ fill {{ statistic: MEDIAN }} }} step {{ z_score {{}} }} }}
        transform {{ name: "half" sql: "score / 2" step {{ min_max {{}} }} }}""")
    with pytest.warns(tfmeta.Notice, match="skipped"):
        here, there = (tfmeta.fit(data.now, schema, on_invalid="skip", engine=one) for one in (None, engine))
    assert there.SerializeToString() == here.SerializeToString()
    assert sum(tfmeta.vocabulary(there, "ids:word")["count"].to_pylist()) == len(data.good)


def test_partitions_are_judged_alike(data, engine, tmp_path):
    schema = schema_of(f'{SCHEMA} unique_key {{ name: "once" column: "x" }}')
    options = {"per": "day", "previous": data.before, "max_bad": 0.99, "id_columns": ["score"]}
    here = tfmeta.validate(data.now, schema, bad=tmp_path / "here.jsonl", **options)
    there = tfmeta.validate(data.now, schema, bad=tmp_path / "there.jsonl", engine=engine, **options)
    assert there.to_json() == here.to_json()
    assert (tmp_path / "there.jsonl").read_text() == (tmp_path / "here.jsonl").read_text()
    assert [(each.value, each.rows) for each in there.partitions] == [(str(day), 10 * ROWS) for day in range(4)]
    assert [found.partition for found in there.anomalies if found.rule == "once"] == ["0", "1", "2", "3"]


def test_statistics_and_inference_are_the_same(data, engine):
    statistics = tfmeta.compute_statistics(data.now, engine=engine)
    assert statistics.SerializeToString() == tfmeta.compute_statistics(data.now).SerializeToString()
    assert statistics.datasets[0].num_examples == SHARDS * ROWS
    assert tfmeta.infer_schema(data.now, engine=engine) == tfmeta.infer_schema(data.now)


def test_tables_are_read_by_the_workers(tmp_path, engine):
    rows = lakes.plays(range(12), bad=[3, 4])
    path = lakes.delta(tmp_path, rows, "day", configuration={"delta.enableDeletionVectors": "true"})
    first_day = next(add for add in lakes.delta_actions(path, "add") if "03-01" in add["path"])
    lakes.delta_delete(path, first_day, [1])
    table = lakes.iceberg_table(tmp_path, rows.schema)
    table.append(rows)
    lakes.iceberg_delete(table, next(iter(table.scan().plan_files())), [3])
    table.update_spec().add_identity("day").commit()
    for source in (path, table.scan("id >= 0")):
        report = tfmeta.validate(source, lakes.SCHEMA, read_options={"where": "day<2026-03-03"}, engine=engine)
        assert (report.rows, lakes.blamed_ids(report)) == (7, [4])


def test_text_is_typed_from_all_its_files(tmp_path, engine):
    put(tmp_path / "a.csv", "zip\n501\n")
    put(tmp_path / "b.csv", "zip\n00501\n")
    assert tfmeta.infer_schema(tmp_path, engine=engine).feature[0].type == tfmeta.proto.FeatureType.BYTES


def split(data, folder, **options):
    folder.mkdir()
    report = tfmeta.validate(data, SCHEMA, good=folder / "good.parquet", bad=folder / "bad.jsonl", **options)
    assert sorted(file.name for file in folder.iterdir()) == ["bad.jsonl", "good.parquet"]
    return report.to_json(), read(folder / "good.parquet").to_pydict(), (folder / "bad.jsonl").read_text()


def test_the_same_rows_are_set_aside(data, engine, tmp_path):
    there = split(data.now, tmp_path / "there", engine=engine)
    assert there == split(data.now, tmp_path / "here")
    assert there[1]["score"] == data.good


def test_sql_rules_are_judged_over_all_shards(data, engine):
    schema = schema_of("""
        rule { name: "strict" sql: "x < 100" }
        rule { name: "share" where: "word = 'a'" sql: "100 // x > 1" min_fraction: 0.9 }
    """)
    schema.feature.extend(SCHEMA.feature)
    here, there = (tfmeta.validate(data.now, schema, engine=one) for one in (None, engine))
    assert there.to_json() == here.to_json()
    assert {found.rule for found in there.anomalies} == {None, "strict", "share"}


KEYS = schema_of("""
    feature { name: "x" type: INT }
    unique_key { name: "once" column: "x" }
    foreign_key { name: "known" column: "x" reference: "xs" }
""")


@pytest.mark.parametrize("memory", [100, 1 << 20], ids=["spilled", "in memory"])
def test_keys_span_the_shards_of_all_workers(tmp_path, monkeypatch, engine, memory):
    monkeypatch.setattr("tfmeta.validation.keys.store.MEMORY_BYTES", memory)
    files = [
        put(tmp_path / "a.csv", "x\n1\n2\n"),
        put(tmp_path / "b.parquet", xs(3, 2, 9)),
        put(tmp_path / "c.parquet", xs(1, 4)),
    ]
    options = {"references": {"xs": xs(1, 2, 3, 4)}, "good": tmp_path / "good.parquet"}
    report = tfmeta.validate(files, KEYS, engine=engine, **options)
    assert read(tmp_path / "good.parquet")["x"].to_pylist() == [1, 2, 3, 4]
    assert {
        found.rule: [(each.row, each.first and each.first.line) for each in found.examples]
        for found in report.anomalies
    } == {"once": [(1, 3), (0, 2)], "known": [(2, None)]}
    assert report.to_json() == tfmeta.validate(files, KEYS, **options).to_json()


@pytest.mark.heavy
def test_keys_span_the_partitions_of_a_spark_frame(spark, tmp_path):
    frame = spark.range(0, 30, numPartitions=3).selectExpr("id % 25 as x")
    report = tfmeta.validate(frame, KEYS, good=tmp_path / "good.parquet")
    assert [(each.place, each.first.place) for each in report.anomalies[0].examples[:1]] == [
        ("partition 2, row 5", "partition 0, row 0")
    ]
    assert read(tmp_path / "good.parquet")["x"].to_pylist() == list(range(25))
    assert places(tfmeta.validate(xs(24, 25), KEYS, references={"xs": frame})) == [(None, 1)]


def test_data_in_memory_goes_to_the_workers(engine):
    values = np.zeros(600_000, np.int64)
    values[[5, 599_999]] = 100
    assert places(tfmeta.validate(pa.table({"x": values}), SMALL_X, engine=engine)) == [(None, 5), (None, 599_999)]


def test_a_damaged_file_is_the_same_error(tmp_path, engine):
    put(tmp_path / "a.parquet", xs(1))
    for name in "bc":
        put(tmp_path / f"{name}.parquet", parquet_bytes(xs(1))[:-9])
    with pytest.raises(tfmeta.ReadError, match=r"b\.parquet: the Parquet footer"):
        tfmeta.validate(tmp_path, SMALL_X, engine=engine)


def test_a_workers_notice_reaches_the_caller(tmp_path, engine):
    file = put(tmp_path / "a.csv", "x,city\n1,Zürich\n2,São Paulo\n".encode("cp1252"))
    for _ in range(2):
        with pytest.warns(tfmeta.Notice, match="1252"):
            tfmeta.validate(file, SMALL_X, engine=engine)


def test_a_large_parquet_file_is_shared_out_by_row_groups(tmp_path, monkeypatch, threads):
    monkeypatch.setattr("tfmeta.io.sources.shards.SHARD_BYTES", 1000)
    file = put(tmp_path / "data", parquet_bytes(xs(*[0, 0, 100] * 33), row_group_size=7))
    for engine in (None, threads):
        report = tfmeta.validate(file, SMALL_X, engine=engine, max_examples=50)
        assert (report.rows, [row for _, row in places(report)]) == (99, list(range(2, 99, 3)))


def test_failing_fast_stops_handing_out_work(tmp_path):
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *arguments):
            self.submitted += 1
            return super().submit(*arguments)

    (batch,) = xs(*[100] * 10_000).to_batches()
    with Counting(1) as pool:
        report = tfmeta.validate([batch] * 100, SMALL_X, engine=pool, fail_fast=True)
    assert (report.rows, pool.submitted) == (10_000, 4)


@pytest.mark.parametrize("engine", ["dask", 4])
def test_what_is_no_engine_is_refused(engine):
    with pytest.raises(tfmeta.UsageError, match="must be a Dask client"):
        tfmeta.validate(xs(1), SMALL_X, engine=engine)


def test_an_engine_that_takes_no_more_work_is_an_error():
    pool = ThreadPoolExecutor(1)
    pool.shutdown()
    with pytest.raises(tfmeta.Error, match=r"the executor could not run the job.*shutdown"):
        tfmeta.validate(xs(1), SMALL_X, engine=pool)


class Fatal(LocalFileSystem):
    """Kills the Dask worker that first opens one chosen file, after it has done earlier shards of the same task."""

    def __init__(self, marker, **options):
        super().__init__(**options)
        self.marker = marker

    def _open(self, path, *arguments, **options):
        splitting = any(name.endswith(".parts") for name in os.listdir(Path(self.marker).parent / "there"))
        if (
            path.endswith("part-21")
            and splitting
            and multiprocessing.parent_process()
            and not os.path.exists(self.marker)
        ):
            Path(self.marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super()._open(path, *arguments, **options)


@pytest.mark.heavy
def test_killing_a_dask_worker_midway_changes_nothing(data, tmp_path):
    options = {"filesystem": Fatal(str(tmp_path / "killed"))}
    with dask_cluster() as cluster, cluster.get_client() as client:
        there = split(data.now, tmp_path / "there", engine=client, read_options=options)
    assert (tmp_path / "killed").exists()
    assert there == split(data.now, tmp_path / "here")


@pytest.mark.heavy
def test_a_spark_frame_is_checked_where_it_is(spark, tmp_path):
    frame = spark.range(0, 120, numPartitions=3).selectExpr("id as x")
    report = tfmeta.validate(frame, SMALL_X, max_examples=2, good=tmp_path / "good.parquet")
    assert (report.rows, report.anomalies[0].count) == (120, 20)
    assert places(report) == [("partition 2", 20), ("partition 2", 21)]
    assert read(tmp_path / "good.parquet")["x"].to_pylist() == list(range(100))
    assert tfmeta.compute_statistics(frame).datasets[0].features[0].num_stats.max == 119
    assert [found.type for found in tfmeta.validate(frame.limit(0), SMALL_X).anomalies] == ["NO_DATA_IN_SPAN"]
    with pytest.raises(tfmeta.UsageError, match="toArrow"):
        tfmeta.read(frame).read_all()


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["dask", "dask-address", "spark"])
def test_the_command_opens_an_engine(data, tmp_path, request, name):
    tfmeta.save_schema(SCHEMA, tmp_path / "schema.pbtxt")
    arguments = [
        "validate",
        data.now / "day=[01]/*[01]",
        "--schema",
        tmp_path / "schema.pbtxt",
        "--output-format",
        "json",
    ]
    address = ["--address", request.getfixturevalue("dask").scheduler.address] if name == "dask-address" else []
    done = command(*arguments, "--engine", name.partition("-")[0], *address)
    assert (done.returncode, done.stdout) == (1, command(*arguments).stdout), done.stderr


@pytest.mark.heavy
def test_the_commands_own_workers_keep_their_logs_to_themselves(data, tmp_path):
    # Dask logs this when a worker is retired in the middle of a heartbeat, which a test cannot time.
    preload = f"""
import logging, pathlib
def dask_teardown(worker):
    logging.getLogger("distributed.worker").error("Failed to communicate with scheduler", exc_info=OSError())
    pathlib.Path({str(tmp_path / "logged")!r}).touch()
"""
    (tmp_path / "preload.py").write_text(preload)
    tfmeta.save_schema(SCHEMA, tmp_path / "schema.pbtxt")
    environment = {**os.environ, "DASK_DISTRIBUTED__WORKER__PRELOAD": repr([str(tmp_path / "preload.py")])}
    done = command("validate", data.now, "--schema", tmp_path / "schema.pbtxt", "--engine", "dask", env=environment)
    assert (tmp_path / "logged").exists()
    assert done.returncode == 1
    assert "distributed" not in done.stderr


@pytest.mark.heavy
def test_a_spark_frame_may_have_any_column_names(spark):
    names = ["a.b", "c`d", "*", "A.B"]
    frame = spark.range(98, 101, numPartitions=1).selectExpr(*["id"] * 4).toDF(*names)
    schema = tfmeta.proto.Schema(feature=[{"name": name, "type": "INT", "int_domain": {"max": 99}} for name in names])
    found = {anomaly.feature: anomaly.count for anomaly in tfmeta.validate(frame, schema).anomalies}
    assert found == {(name,): 1 for name in names}
