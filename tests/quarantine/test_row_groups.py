"""Long batches become row groups during the pass. Whatever the later ones hold, the file must come out right."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import schema_of

LONG = 34_000
SCHEMA = schema_of('feature { name: "flag" type: INT int_domain { max: 0 } }')


def shard(rows=LONG, **columns):
    """Every hundredth row is bad. Each column repeats the values that it is given."""
    repeated = {name: values.take(np.arange(rows) % len(values)) for name, values in columns.items()}
    return pa.table({"flag": (np.arange(rows) % 100 == 7).astype(np.int64), **repeated})


def good_rows(table):
    return table.filter(table["flag"].to_numpy() == 0)


def sort(folder, shards, name="good.parquet", **options):
    paths = [folder / f"in{number}.parquet" for number in range(len(shards))]
    for table, path in zip(shards, paths, strict=True):
        pq.write_table(table, path)
    tfmeta.validate(paths, SCHEMA, good=folder / name, **options)
    assert not [entry for entry in os.listdir(folder) if entry.startswith(".")]
    return folder / name


def test_long_and_short_shards_keep_their_order_types_and_metadata_on_any_engine(tmp_path):
    columns = {
        "word": pa.array(["a", None, "b"], pa.large_string()),
        "size": pa.DictionaryArray.from_arrays([2, 0], ["S", "M", "L"], ordered=True),
        "tags": pa.array([["x", None], [], None]),
        "point": pa.array([{"x": 1.5}, None]),
        "at": pa.array([1, 2], pa.timestamp("us", "Asia/Tokyo")),
        "vector": pa.array([[1, 2]], pa.list_(pa.float32(), 2)),
    }
    shards = [shard(rows, **columns).replace_schema_metadata({"k": "v"}) for rows in (LONG, LONG + 1, 50, LONG + 2, 9)]
    local = sort(tmp_path, shards)
    with ThreadPoolExecutor(2) as pool:
        assert sort(tmp_path, shards, "pooled.parquet", engine=pool).read_bytes() == local.read_bytes()
    found = pq.ParquetFile(local, page_checksum_verification=True).read()
    assert found.schema.metadata == {b"k": b"v"}
    assert found.equals(good_rows(pa.concat_tables(shards)))


@pytest.mark.parametrize("later_rows", [5, LONG])
@pytest.mark.parametrize(
    ("first", "later"),
    [
        pytest.param(pa.array([1, None], pa.int32()), pa.array([2**40]), id="wider"),
        pytest.param(pa.array([1], pa.duration("s")), pa.array([1], pa.duration("ms")), id="same-bytes-other-unit"),
        pytest.param(pa.nulls(1), pa.array([["a"], []]), id="no-value-at-first"),
        pytest.param(pa.array([["a"], None]), None, id="column-goes"),
        pytest.param(None, pa.array(["a"]), id="column-comes"),
    ],
)
def test_a_later_shard_may_change_the_columns(tmp_path, first, later, later_rows):
    columns = [{} if values is None else {"v": values} for values in (first, later)]
    shards = [shard(**columns[0]), shard(**columns[0]), shard(later_rows, **columns[1])]
    wanted = good_rows(pa.concat_tables(shards, promote_options="permissive"))
    assert pq.ParquetFile(sort(tmp_path, shards)).read().equals(wanted)


def test_a_later_shard_may_bring_nulls_to_a_required_column(tmp_path):
    first, later = shard(v=pa.array([1])), shard(v=pa.array([2, None]))
    required = first.cast(first.schema.set(1, pa.field("v", pa.int64(), nullable=False)))
    found = pq.ParquetFile(sort(tmp_path, [required, later])).read()
    assert found.equals(good_rows(pa.concat_tables([first, later])))


def test_batches_may_differ_in_types_that_parquet_stores_alike(tmp_path):
    layouts = pa.string_view(), pa.large_string()
    first, later = (shard(v=pa.array(["a", "b"])).cast(pa.schema({"flag": pa.int64(), "v": own})) for own in layouts)
    tfmeta.validate(iter([*first.to_batches(), *later.to_batches()]), SCHEMA, good=tmp_path / "good.parquet")
    wanted = good_rows(later)["v"].to_pylist() * 2
    assert pq.ParquetFile(tmp_path / "good.parquet").read()["v"].to_pylist() == wanted


def test_partitions_that_are_validated_side_by_side_keep_their_order(tmp_path, monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "4")
    shards = [shard(LONG * (1 if day % 2 else 6), v=pa.array([day])) for day in range(4)]
    for day, table in enumerate(shards):
        (folder := tmp_path / "data" / f"day={day}").mkdir(parents=True)
        pq.write_table(table, folder / "part.parquet", row_group_size=LONG)
    tfmeta.validate(tmp_path / "data", SCHEMA, per="day", good=tmp_path / "good.parquet")
    assert pq.ParquetFile(tmp_path / "good.parquet").read(["flag", "v"]).equals(good_rows(pa.concat_tables(shards)))


@pytest.mark.parametrize("rows", [9, LONG])
def test_a_folder_gives_the_null_of_a_column_that_a_shard_lacks(tmp_path, rows):
    shards = [shard(rows), shard(9, day=pa.nulls(1, pa.int64()))]
    good = sort(tmp_path, shards, "day=__HIVE_DEFAULT_PARTITION__/good.parquet")
    assert pq.read_schema(good).names == ["flag"]


def test_a_damaged_later_file_leaves_the_old_output(tmp_path):
    good = sort(tmp_path, [shard(), shard()])
    before = good.read_bytes()
    (tmp_path / "in1.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(tfmeta.ReadError):
        tfmeta.validate([tmp_path / "in0.parquet", tmp_path / "in1.parquet"], SCHEMA, good=good)
    assert good.read_bytes() == before
    assert sorted(os.listdir(tmp_path)) == ["good.parquet", "in0.parquet", "in1.parquet"]


def test_an_output_in_a_store_gets_its_row_groups_too(tmp_path):
    store = pytest.importorskip("fsspec").filesystem("memory")
    name, table = f"memory://{tmp_path.name}/good.parquet", shard(3 * LONG, v=pa.array(["a", "b"]))
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=LONG)
    tfmeta.validate(tmp_path / "in.parquet", SCHEMA, good=name)
    assert pq.ParquetFile(pa.py_buffer(store.cat(name))).read().equals(good_rows(table))
    store.rm(name)
