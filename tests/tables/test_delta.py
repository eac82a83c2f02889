import json
import shutil
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime
from decimal import Decimal
from multiprocessing import get_context

import fsspec
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, WriterProperties

import tfmeta
from tests.sources.samples import put, read
from tests.support import command, schema_of
from tests.tables import lakes
from tests.tables.lakes import SCHEMA, blamed_ids, by_id, delta, delta_actions, delta_commit, ids_in, plays
from tfmeta.io.sources.opening import open_source

VECTORS = {"delta.enableDeletionVectors": "true"}


@pytest.fixture
def changed(tmp_path):
    """Version 0 has the ids 0 to 5, 1 adds 6 to 8, and 2 deletes 1 and 7."""
    path = delta(tmp_path, plays(range(6), bad=[1, 4]), "day")
    delta(tmp_path, plays(range(6, 9), bad=[8]))
    DeltaTable(path).delete("id in (1, 7)")
    return path


def test_a_table_is_its_live_rows(changed):
    for data in (changed, changed.as_uri(), changed.parent, changed.parent / "d*", DeltaTable(changed)):
        assert read(data).sort_by("id").equals(plays([0, 2, 3, 4, 5, 6, 8], bad=[4, 8]))
        report = tfmeta.validate(data, SCHEMA)
        assert (report.rows, report.to_dict()["snapshot"], blamed_ids(report)) == (7, "2", [4, 8])


def test_versions(changed):
    assert ids_in(changed, snapshot=0) == ids_in(DeltaTable(changed, 0)) == list(range(6))
    assert ids_in(DeltaTable(changed, 0), snapshot="1") == list(range(9))
    for version in (3, -1):
        with pytest.raises(tfmeta.ReadError, match=f"no version {version}"):
            read(changed, snapshot=version)


def test_a_log_whose_early_commits_have_given_way_to_a_checkpoint(changed):
    DeltaTable(changed).create_checkpoint()
    delta(changed.parent, plays([9]))
    for version in (0, 1):
        _log(changed, version).unlink()
    assert ids_in(changed) == [0, 2, 3, 4, 5, 6, 8, 9]
    with pytest.raises(tfmeta.ReadError, match="no version 0"):
        read(changed, snapshot=0)


def test_a_widened_column_is_checked_as_its_new_type(tmp_path):
    path = delta(tmp_path, pa.table({"x": pa.array([3], pa.int32())}))
    (metadata,) = delta_actions(path, "metaData")
    delta_commit(
        path, {"metaData": {**metadata, "schemaString": metadata["schemaString"].replace("integer", "double")}}
    )
    report = tfmeta.validate(path, schema_of('feature { name: "x" type: FLOAT float_domain { max: 2 } }'))
    assert [found.type for found in report.anomalies] == ["FLOAT_TYPE_BIG_FLOAT"]


def test_a_snapshot_needs_one_table(changed, tmp_path):
    with pytest.raises(tfmeta.UsageError, match="the data is none"):
        read(plays([1]), snapshot=0)
    shutil.copytree(changed, tmp_path / "copy")
    with pytest.raises(tfmeta.UsageError, match="2 tables"):
        read(tmp_path, snapshot=0)
    assert tfmeta.validate(tmp_path, SCHEMA).snapshot is None


def test_controls_are_whole_and_current(changed):
    schema = schema_of("dataset_constraints { num_examples_drift_comparator { min_fraction_threshold: 0.3 } }")
    schema.MergeFrom(SCHEMA)
    chosen = {"snapshot": 0, "where": ["day=2026-03-01"]}
    report = tfmeta.validate(changed, schema, previous=changed, read_options=chosen)  # 2 rows against 7.
    assert (report.rows, [found.type for found in report.anomalies]) == (2, ["COMPARATOR_LOW_NUM_EXAMPLES"])


@pytest.mark.parametrize("folder", ["plain", "a b#é", "100%25"])
def test_partition_values_have_the_types_of_the_table(tmp_path, folder):
    keys = {
        "text": ["a b/c%20:é", "", None],
        "digits": ["007", "8", "9"],
        "flag": [True, False, None],
        "price": [Decimal("1.50"), Decimal("2.00"), None],
        "at": [datetime(2026, 3, 1, 1, 2, 3, 4, UTC)] * 3,
    }
    table = pa.table({**keys, "id": [1, 2, 3]})
    path = shutil.move(delta(tmp_path, table, *keys), tmp_path / folder)
    assert read(path).sort_by("id").equals(table)
    assert ids_in(path, where=["text=a b/c%20:é", "price<2", "flag=true", "at>2026-03-01"]) == [1]


def test_added_columns_and_fields_are_null_in_older_files(tmp_path):
    delta(tmp_path, pa.table({"id": [1], "s": [[{"a": 1}]]}))
    path = delta(tmp_path, pa.table({"id": [2], "s": [[{"a": 2, "b": "x"}]], "new": [0.5]}), schema_mode="merge")
    assert by_id(read(path)) == [
        {"id": 1, "s": [{"a": 1, "b": None}], "new": None},
        {"id": 2, "s": [{"a": 2, "b": "x"}], "new": 0.5},
    ]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping(tmp_path, mode):
    maps = pa.array([[("k", {"a": 1})], None], pa.map_(pa.string(), pa.struct({"a": pa.int64()})))
    table = pa.table({"id": [1, 2], "s": [{"a": 1}, None], "l": [None, [{"b": "x"}, None]], "m": maps, "k": [5, 6]})
    path = delta(tmp_path, table, "k", configuration={"delta.columnMapping.mode": mode})
    assert by_id(read(path)) == table.to_pylist()
    (metadata,) = delta_actions(path, "metaData")
    renamed = metadata["schemaString"].replace('"name":"s"', '"name":"t"').replace('"name":"b"', '"name":"c"')
    delta_commit(path, {"metaData": {**metadata, "schemaString": renamed}})
    assert [(row["t"], row["l"]) for row in by_id(read(path))] == [({"a": 1}, None), (None, [{"c": "x"}, None])]


def test_times_that_spark_stored_as_int96(tmp_path):
    table = pa.table({"id": [1], "at": [datetime(9999, 12, 31, tzinfo=UTC)]})
    (file,) = delta(tmp_path, table).glob("*.parquet")
    pq.write_table(table, file, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(file.parent).equals(table)


@pytest.fixture
def with_vector(tmp_path):
    """One file of five row groups, whose rows 0, 5, and 8 to 11 are deleted."""
    groups = WriterProperties(max_row_group_size=4)
    table = plays(range(20), bad=[5, 6, 19]).append_column("k", [["a b%"] * 20])
    path = delta(tmp_path, table, "k", configuration=VECTORS, writer_properties=groups)
    lakes.delta_delete(path, delta_actions(path, "add")[0], [0, 5, 8, 9, 10, 11])
    return path


LIVE = [1, 2, 3, 4, 6, 7, *range(12, 20)]


def test_deletion_vectors_hold_on_every_route(with_vector, tmp_path):
    schema = schema_of('feature { name: "k" type: BYTES }')
    schema.MergeFrom(SCHEMA)
    assert ids_in(with_vector) == sorted(lakes.delta_rows(with_vector)["id"].to_pylist()) == LIVE
    report = tfmeta.validate(with_vector, schema)
    assert (report.rows, blamed_ids(report)) == (14, [6, 19])
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert tfmeta.validate(with_vector, schema, engine=pool).to_dict() == report.to_dict()
    tfmeta.validate(with_vector, schema, bad=tmp_path / "bad.parquet")
    assert read(tmp_path / "bad.parquet")["tfmeta_row"].to_pylist() == [6, 19]
    assert tfmeta.compute_statistics(with_vector).datasets[0].num_examples == 14
    only_ids = schema_of('feature { name: "id" type: INT presence { min_fraction: 1 } shape {} }')
    assert [each for batch in tfmeta.materialize(with_vector, only_ids) for each in batch["id"].tolist()] == LIVE
    assert [split.extent.rows for split in open_source(with_vector).splits(1)] == [3, 3, 0, 4, 4]


@pytest.mark.heavy
def test_the_workers_of_a_data_loader_share_the_live_rows(with_vector):
    from torch.utils.data import DataLoader

    schema = schema_of('feature { name: "id" type: INT presence { min_fraction: 1 } shape {} }')
    loader = DataLoader(tfmeta.torch_dataset(with_vector, schema), None, num_workers=2, timeout=90)
    assert sorted(each for batch in loader for each in batch["id"].tolist()) == LIVE


def test_a_store_that_deltalake_has_no_client_for(with_vector, tmp_path):
    fsspec.filesystem("memory").put(str(with_vector), f"/{tmp_path.name}", recursive=True)
    assert ids_in(f"memory://{tmp_path.name}") == LIVE


def test_a_data_file_outside_the_table(tmp_path):
    path = delta(tmp_path, plays([1]))
    file = put(tmp_path / ".else where/a.parquet", plays([2]))
    added = {"path": file.as_uri(), "size": file.stat().st_size, "stats": None}
    delta_commit(path, {"add": delta_actions(path, "add")[0] | added})
    assert ids_in(path) == [1, 2]


def test_a_table_without_rows_has_its_columns(tmp_path):
    path = delta(tmp_path, plays([1]), "day")
    DeltaTable(path).delete()
    assert read(path).equals(plays([1]).slice(0, 0))
    assert [found.type for found in tfmeta.validate(path, SCHEMA).anomalies] == ["NO_DATA_IN_SPAN"]


def test_tables_in_partition_folders_beside_loose_files(tmp_path):
    delta(tmp_path / "land=no", plays([0, 1]), "day")
    put(tmp_path / "land=se/day=2026-03-02/a.parquet", plays([4]))
    put(tmp_path / "land=se/b.parquet", plays([6, 7]))
    assert [row["land"] for row in by_id(read(tmp_path))] == ["no", "no", "se", "se", "se"]
    assert ids_in(tmp_path, where=["day=2026-03-02"]) == [1, 4, 7]
    assert ids_in(tmp_path, where=["land=no"]) == [0, 1]
    assert [value for value, _ in open_source(tmp_path).partitions("day")] == [date(2026, 3, 1), date(2026, 3, 2)]


def test_part_of_a_table_gets_the_flags_that_were_meant(changed):
    with pytest.raises(tfmeta.ReadError, match=f"pass {changed} --where day=2026-03-02$"):
        read(changed / "day=2026-03-02")


def test_named_files_are_refused_if_a_glob_took_dead_ones(changed):
    with pytest.raises(tfmeta.ReadError, match="inside the Delta table"):
        read(list(changed.glob("*/*.parquet")))
    for version, ids in {0: [0, 1, 2, 3, 4, 5], 2: [0, 2, 3, 4, 5, 6, 8]}.items():
        with pytest.warns(tfmeta.Notice, match="without its log"):
            assert ids_in(DeltaTable(changed, version).file_uris()) == ids


def test_a_pyarrow_dataset_of_the_folder_is_refused_but_that_of_deltalake_is_not(changed):
    for options in ({}, {"schema": plays([0]).schema.remove(1)}):
        with pytest.raises(tfmeta.ReadError, match="inside the Delta table"):
            read(ds.dataset(changed, partitioning="hive", **options))
    with warnings.catch_warnings(action="error", category=tfmeta.Notice):
        assert ids_in(DeltaTable(changed).to_pyarrow_dataset()) == [0, 2, 3, 4, 5, 6, 8]


def _log(path, version):
    return path / "_delta_log" / f"{version:020}.json"


def _live_file(path):
    return DeltaTable(path).file_uris()[0]


UNKNOWN = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["future"], "writerFeatures": ["future"]}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        pytest.param(lambda path: _log(path, 2).write_text('{"add": {"pa'), "log of this Delta table", id="cut-commit"),
        pytest.param(lambda path: _log(path, 1).unlink(), "log of this Delta table", id="gap"),
        pytest.param(lambda path: [_log(path, n).unlink() for n in range(3)], "log of this Delta table", id="no-log"),
        pytest.param(lambda path: shutil.move(_live_file(path), path / "x"), r"\.parquet: .*No such file", id="gone"),
        pytest.param(lambda path: pq.write_table(plays(range(9)), _live_file(path)), "log counts", id="replaced"),
        pytest.param(lambda path: delta_commit(path, {"protocol": UNKNOWN}), "future", id="unknown-feature"),
    ],
)
def test_damage_is_a_read_error(changed, damage, message):
    damage(changed)
    with pytest.raises(tfmeta.ReadError, match=message):
        tfmeta.validate(changed, SCHEMA)


def test_an_empty_last_commit_is_damage(tmp_path):
    delta(tmp_path, plays([1]))
    _log(path := delta(tmp_path, plays([2])), 1).write_text("")
    with pytest.raises(tfmeta.ReadError, match="commit of the Delta table is empty"):
        read(path)
    assert ids_in(path, snapshot=0) == [1]


def test_a_missing_deletion_vector_is_a_read_error(with_vector):
    next(with_vector.glob("*.bin")).unlink()
    with pytest.raises(tfmeta.ReadError, match="deletion_vector"):
        read(with_vector)


def test_the_extra_is_named(changed, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(tfmeta.MissingExtraError, match=r"Delta table.*\[delta\]"):
        read(changed)


def test_the_command(changed, tmp_path):
    tfmeta.save_schema(SCHEMA, schema := tmp_path / "schema.pbtxt")
    arguments = ["validate", changed, "--schema", schema, "--output-format", "json"]
    done = command(*arguments, "--snapshot", 1, "--where", "day>2026-03-01", "--where", "day!=2026-03-03")
    assert (done.returncode, *map(json.loads(done.stdout).get, ("rows", "snapshot"))) == (1, 3, "1")
    assert command(*arguments, "--snapshot", 9).returncode == 2
