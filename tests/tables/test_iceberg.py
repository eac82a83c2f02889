import gzip
import pickle
import shutil
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import pyarrow as pa
import pytest
from pyiceberg import transforms, types

import tfmeta
from tests.sources.samples import put, read
from tests.support import schema_of
from tests.tables.lakes import SCHEMA, blamed_ids, by_id, iceberg_delete, iceberg_table, ids_in, plays
from tfmeta.io.sources.opening import open_source


def folder_of(table):
    return Path(table.location().removeprefix("file://"))


def metadata_of(table):
    return Path(table.metadata_location.removeprefix("file://"))


@pytest.fixture
def table(tmp_path):
    """The ids 0 to 8 in three partitions, less 1 and 7, which were deleted."""
    made = iceberg_table(tmp_path, plays([0]).schema, "day")
    made.append(plays(range(9), bad=[1, 4, 8]))
    made.delete("id in (1, 7)")
    return made


LIVE = [0, 2, 3, 4, 5, 6, 8]


def test_a_table_is_its_live_rows(table, tmp_path):
    for data in (folder_of(table), table.location(), tmp_path, metadata_of(table), table, table.scan()):
        assert read(data).sort_by("id").equals(plays(LIVE, bad=[4, 8]))
        report = tfmeta.validate(data, SCHEMA)
        assert (report.snapshot, blamed_ids(report)) == (str(table.current_snapshot().snapshot_id), [4, 8])


def test_snapshots_have_the_schema_of_their_time(table):
    first = table.snapshots()[0].snapshot_id
    table.update_schema().rename_column("x", "y").commit()
    for data in (folder_of(table), table):
        assert read(data, snapshot=first).sort_by("id").equals(plays(range(9), bad=[1, 4, 8]))
        for unknown in (0, first + 1):
            with pytest.raises(tfmeta.ReadError, match=f"no snapshot {unknown}; .*{first}"):
                read(data, snapshot=unknown)


@pytest.mark.parametrize(
    ("name", "hint"), [("v2.metadata.json", "2\n"), ("v2.gz.metadata.json", "2"), (None, "2"), (None, "the name")]
)
def test_the_version_hint_decides(table, name, hint):
    (earlier,) = folder_of(table).glob("metadata/00002-*.json")
    if name:
        put(earlier.with_name(name), gzip.compress(earlier.read_bytes()) if ".gz" in name else earlier.read_bytes())
    put(earlier.with_name("version-hint.text"), hint.replace("the name", earlier.name))
    assert ids_in(folder_of(table)) == list(range(9))


def test_versions_count_as_numbers_and_a_tie_is_refused(table):
    (earlier,) = folder_of(table).glob("metadata/00002-*.json")
    shutil.copy(earlier, earlier.with_name("v9.metadata.json"))
    shutil.copy(metadata_of(table), earlier.with_name("v10.metadata.json"))
    assert ids_in(folder_of(table)) == LIVE
    shutil.copy(earlier, earlier.with_name("00010-a.metadata.json"))
    with pytest.raises(tfmeta.ReadError, match="only the table's catalog knows"):
        read(folder_of(table))


def test_a_copy_reads_its_own_files_and_a_copied_metadata_file_the_tables(table, tmp_path):
    assert ids_in(shutil.copy(metadata_of(table), tmp_path / "pinned.metadata.json")) == LIVE
    moved = shutil.move(folder_of(table), tmp_path / "moved")
    assert ids_in(moved) == ids_in(moved / "metadata" / metadata_of(table).name) == LIVE


@pytest.mark.parametrize(
    "options",
    [
        {"row_filter": "id > 2 and x = 1", "selected_fields": ("id",)},
        {"row_filter": "word like 'b%' or s.a is null", "selected_fields": ("id", "s.b")},
        {"row_filter": "word not in ('ab')"},
        {"row_filter": "ID = 3", "case_sensitive": False},
        {"row_filter": "false"},
        {"limit": 2},
    ],
    ids=str,
)
def test_a_scan_keeps_its_filter_and_columns(tmp_path, options):
    rows = plays(range(6), bad=[4]).append_column("word", [["ab", "bc", None] * 2])
    rows = rows.append_column("s", [[{"a": 1, "b": 2}] * 5 + [{"a": None, "b": 3}]])
    table = iceberg_table(tmp_path, rows.schema)
    table.append(rows)
    assert by_id(read(table.scan(**options))) == by_id(table.scan(**options).to_arrow())


def test_an_incremental_scan(table):
    before = table.current_snapshot().snapshot_id
    table.append(plays([20]))
    assert ids_in(table.incremental_append_scan(from_snapshot_id_exclusive=before)) == [20]


def test_an_added_column_has_its_default_in_older_files(table):
    table.update_schema().add_column("land", types.StringType(), default_value="no").commit()
    assert read(folder_of(table))["land"].to_pylist() == ["no"] * len(LIVE)


def test_columns_are_found_by_id(tmp_path):
    rows = pa.table({"id": [1], "a": ["a"], "b": ["b"], "gone": [5], "n": pa.array([7], "int32"), "l": [[{"p": 1}]]})
    table = iceberg_table(tmp_path, rows.schema)
    table.append(rows)
    table.update_schema().rename_column("a", "c").delete_column("gone").rename_column("l.element.p", "q").commit()
    table.update_schema().rename_column("b", "a").update_column("n", types.LongType()).commit()
    table.update_schema().add_column("gone", types.LongType()).add_column(("l", "r"), types.StringType()).commit()
    wanted = {"id": 1, "c": "a", "a": "b", "n": 7, "l": [{"q": 1, "r": None}], "gone": None}
    assert read(folder_of(table)).to_pylist() == [wanted]
    schema = schema_of('feature { name: "a" type: BYTES string_domain { value: "b" } }')
    assert read(table, schema).to_pylist() == [{"a": "b"}]
    assert {found.type for found in tfmeta.validate(table, schema).anomalies} == {"SCHEMA_NEW_COLUMN"}


def test_files_without_ids_are_read_by_the_name_mapping(tmp_path):
    table = iceberg_table(tmp_path, plays([0]).schema)
    table.add_files([str(put(tmp_path / "else where/a.parquet", plays([1, 2])))])
    table.update_schema().rename_column("x", "y").commit()
    assert read(folder_of(table)).equals(plays([1, 2]).rename_columns(["id", "y", "day"]))


def test_partition_values_of_every_type(tmp_path):
    keys = {"text": "a b/c%20#?", "flag": True, "price": Decimal("1.50"), "at": datetime(2026, 3, 1, tzinfo=UTC)}
    keys |= {"clock": time(12, 30), "share": 0.5, "raw": b"ab"}
    rows = pa.table({"id": [1, 2], **{name: [value, None] for name, value in keys.items()}})
    table = iceberg_table(tmp_path, rows.schema, *keys)
    table.append(rows)
    assert by_id(read(folder_of(table))) == rows.to_pylist()
    where = ["text=a b/c%20#?", "flag=true", "price=1.5", "at=2026-03-01T01:00+01:00", "clock>12:00", "share=.5"]
    assert ids_in(folder_of(table), where=[*where, "raw=ab"]) == [1]


def test_uuids(tmp_path):
    rows = pa.table({"id": [1], "key": pa.array([UUID(int=7).bytes], pa.uuid())})
    table = iceberg_table(tmp_path, rows.schema)
    table.append(rows)
    assert read(table).to_pylist() == [{"id": 1, "key": UUID(int=7)}]


MOMENTS = [datetime(2025, 12, 31, 23, tzinfo=UTC), datetime(2026, 3, 1, 9, tzinfo=UTC), None]


@pytest.mark.parametrize(
    ("transform", "source", "text", "values"),
    [
        (transforms.DayTransform(), "at", "2026-03-01", [date(2025, 12, 31), date(2026, 3, 1)]),
        (transforms.HourTransform(), "at", "2026-03-01-09", ["2025-12-31-23", "2026-03-01-09"]),
        (transforms.MonthTransform(), "at", "2026-03", ["2025-12", "2026-03"]),
        (transforms.YearTransform(), "at", "2026", ["2025", "2026"]),
        (transforms.TruncateTransform(1), "word", "b", ["a", "b"]),
        (transforms.IdentityTransform(), "word", "bc", ["ab", "bc"]),
    ],
    ids=str,
)
def test_hidden_partitions_and_the_files_before_them(tmp_path, transform, source, text, values):
    def rows(first):
        return pa.table({"id": range(first, first + 3), "at": MOMENTS, "word": ["ab", "bc", None]})

    table = iceberg_table(tmp_path, rows(0).schema)
    table.append(rows(0))
    name = "word" if isinstance(transform, transforms.IdentityTransform) else "part"
    table.update_spec().add_field(source, transform, name).commit()
    table.append(rows(3))
    assert read(table).column_names == ["id", "at", "word"]
    assert ids_in(table, SCHEMA, where=[f"{name}={text}"]) == [1, 4]
    assert ids_in(folder_of(table), where=[f"{name}!={text}"]) == [0, 3]
    found = {
        value: sorted(each for batch in part.batches() for each in batch.data["id"].to_pylist())
        for value, part in pickle.loads(pickle.dumps(open_source(table).partitions(name)))
    }
    assert list(found.items()) == [(values[0], [0, 3]), (values[1], [1, 4]), (None, [2, 5])]
    with pytest.raises(tfmeta.UsageError, match=f"'at' is no partition column; the data is partitioned by '{name}'"):
        read(table, where=["at>2026-01-01"])
    with pytest.raises(tfmeta.UsageError, match="does not select"):
        read(table.scan(selected_fields=("id",)), where=[f"{name}={text}"])


@pytest.mark.parametrize("form", ["PARQUET", "PUFFIN"])
def test_position_deletes_and_deletion_vectors(tmp_path, form):
    table = iceberg_table(tmp_path, plays([0]).schema)
    table.append(plays(range(9), bad=[3, 4]))
    (task,) = table.scan().plan_files()
    table.append(plays([20, 21]))
    iceberg_delete(table, task, [1, 3], form)
    iceberg_delete(table, task, [3, 8], form)
    assert ids_in(folder_of(table)) == sorted(table.scan().to_arrow()["id"].to_pylist()) == [0, 2, 4, 5, 6, 7, 20, 21]
    assert blamed_ids(tfmeta.validate(table.scan("id > 0"), SCHEMA)) == [4]
    next(folder_of(table).rglob("*.deletes-1")).unlink()
    with pytest.raises(tfmeta.ReadError, match=r"deletes-1: .*No such file"):
        read(table)


def test_equality_deletes_are_refused_by_name(table):
    iceberg_delete(table, next(iter(table.scan().plan_files())), [0], content="EQUALITY_DELETES")
    with pytest.raises(tfmeta.ReadError, match="equality delete files"):
        read(folder_of(table))


def test_a_table_that_was_never_written_to(tmp_path):
    table = iceberg_table(tmp_path, plays([0]).schema)
    assert read(folder_of(table)).equals(plays([0]).slice(0, 0))
    assert not tfmeta.validate(table, SCHEMA).ok


@pytest.mark.parametrize(
    "pattern", ["metadata/00003-*.json", "metadata/snap-*.avro", "metadata/*-m?.avro", "*/*/*.parquet"]
)
@pytest.mark.parametrize(
    "damage", [Path.unlink, lambda file: file.write_bytes(file.read_bytes()[:99])], ids=["gone", "cut"]
)
def test_damage_is_a_read_error(table, pattern, damage):
    put(folder_of(table) / "metadata/version-hint.text", "3")
    for file in folder_of(table).glob(pattern):
        damage(file)
    with pytest.raises(tfmeta.ReadError, match=f"^{folder_of(table)}"):
        tfmeta.validate(folder_of(table), SCHEMA)


def test_the_extra_is_named(table, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyiceberg", None)
    with pytest.raises(tfmeta.MissingExtraError, match=r"Iceberg table.*\[iceberg\]"):
        read(folder_of(table))
