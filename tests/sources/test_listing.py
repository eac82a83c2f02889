import os
import threading

import pyarrow as pa
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, arrow_bytes, parquet_bytes, places, put, read, xs
from tests.support import command, schema_of

TREE = {
    "data/b.parquet": 2,
    "data/a.parquet": 1,
    "data/sub/c.parquet": 3,
    "data/sub/deep/d.parquet": 4,
    "data/_temporary/e.parquet": 5,
    "data/.hidden.parquet": 6,
    "data/_f.parquet": 7,
    "odd[1].parquet": 8,
    "odd1.parquet": 9,
    "run[2]/g.parquet": 10,
}


@pytest.fixture(params=["local", "pyarrow", "fsspec"])
def store(request, tmp_path, monkeypatch):
    """Read options under which the names of TREE can be found."""
    for name, value in TREE.items():
        put(tmp_path / name, xs(value))
    if request.param == "local":
        monkeypatch.chdir(tmp_path)
        return {}
    if request.param == "pyarrow":
        from pyarrow import fs

        return {"filesystem": fs.SubTreeFileSystem(str(tmp_path), fs.LocalFileSystem())}
    from fsspec.implementations.dirfs import DirFileSystem
    from fsspec.implementations.local import LocalFileSystem

    return {"filesystem": DirFileSystem(str(tmp_path), LocalFileSystem())}


@pytest.mark.parametrize(
    ("data", "values"),
    [
        pytest.param("data", [1, 2, 3, 4], id="directory-skips-hidden"),
        pytest.param("data/", [1, 2, 3, 4], id="trailing-slash"),
        pytest.param("data/*.parquet", [1, 2], id="star-stays-in-one-directory"),
        pytest.param("data/?.parquet", [1, 2], id="question-mark"),
        pytest.param("data/[b-z].parquet", [2], id="range"),
        pytest.param("data/**/*.parquet", [1, 2, 3, 4], id="any-depth"),
        pytest.param("data/**", [1, 2, 3, 4], id="bare-double-star"),
        pytest.param("data/s*", [3, 4], id="glob-matches-a-directory"),
        pytest.param("d*/*/c.parquet", [3], id="wildcard-in-first-step"),
        pytest.param("data/_*.parquet", [7], id="hidden-when-asked-for"),
        pytest.param("data/_f.parquet", [7], id="hidden-by-name"),
        pytest.param("odd[1].parquet", [8], id="existing-name-is-no-glob"),
        pytest.param("run[2]/*.parquet", [10], id="brackets-in-a-directory"),
        pytest.param(["data/b.parquet", "data/sub", "data/a.parquet"], [2, 3, 4, 1], id="list-keeps-its-order"),
    ],
)
def test_names_stand_for_files(store, data, values):
    assert read(data, **store)["x"].to_pylist() == values


@pytest.mark.parametrize(
    ("data", "cause"),
    [("absent.parquet", "No such file"), ("data/*.csv", "no files match"), ("absent/*.csv", "no files match")],
)
def test_a_name_without_files_is_refused(store, data, cause):
    with pytest.raises(tfmeta.ReadError, match=cause) as caught:
        read(data, **store)
    assert str(caught.value).startswith(data)


def test_directory_of_bookkeeping_alone_is_refused(tmp_path):
    put(tmp_path / "_SUCCESS", b"")
    with pytest.raises(tfmeta.ReadError, match="holds no files"):
        read(tmp_path)


def test_links_are_followed_but_not_in_circles(tmp_path):
    put(tmp_path / "elsewhere/a.parquet", xs(1))
    put(tmp_path / "data/b.parquet", xs(2))
    (tmp_path / "data/a").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/loop").symlink_to(tmp_path / "data")
    assert read(tmp_path / "data")["x"].to_pylist() == [1, 2]
    (tmp_path / "data/broken.parquet").symlink_to(tmp_path / "gone")
    with pytest.raises(tfmeta.ReadError, match=r"broken\.parquet"):
        read(tmp_path / "data")


def test_pathlib_glob_and_file_url(tmp_path):
    for value in (3, 1, 2):
        put(tmp_path / f"a b{value}.parquet", xs(value))
    assert read(tmp_path.glob("*.parquet"))["x"].to_pylist() == [1, 2, 3]
    assert read((tmp_path / "a b2.parquet").as_uri())["x"].to_pylist() == [2]


def test_rows_count_within_each_file(tmp_path):
    files = [put(tmp_path / f"{index:02}.parquet", xs(*[0] * index, 100)) for index in range(12)]
    report = tfmeta.validate(tmp_path, SMALL_X, max_examples=20)
    assert places(report) == [(str(file), index) for index, file in enumerate(files)]


def test_the_first_damaged_file_is_the_one_named(tmp_path):
    content = parquet_bytes(xs(*range(99)), write_page_checksum=True, compression="none", use_dictionary=False)
    put(tmp_path / "a.parquet", content[:300] + b"\xff" + content[301:])
    put(tmp_path / "b.parquet", content[:-1])
    with pytest.raises(tfmeta.ReadError, match=r"a\.parquet"):
        tfmeta.validate(tmp_path, SMALL_X)


def test_standard_input(tmp_path):
    schema = tmp_path / "schema.pbtxt"
    tfmeta.save_schema(SMALL_X, schema)
    spools = tmp_path / "spools"
    spools.mkdir()
    options = {"input": parquet_bytes(xs(1, 100)), "text": False, "env": {**os.environ, "TMPDIR": str(spools)}}
    done = command("validate", "-", "--schema", schema, **options)
    assert (done.returncode, b"<stdin>" in done.stdout, list(spools.iterdir())) == (1, True, [])


def test_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[parquet_bytes(xs(1, 2))], daemon=True).start()
    assert read(pipe)["x"].to_pylist() == [1, 2]


def test_partition_columns_without_a_schema(tmp_path):
    put(tmp_path / "run=7/year=2024/zip=00501/city=S%C3%A3o%2FPaulo/a.parquet", xs(1, 2))
    put(tmp_path / "run=7/year=__HIVE_DEFAULT_PARTITION__/zip=12/city=a+b/a.parquet", xs(3))
    assert read(tmp_path / "run=7").to_pydict() == {
        "x": [1, 2, 3],
        "year": [2024, 2024, None],
        "zip": ["00501", "00501", "12"],
        "city": ["São/Paulo", "São/Paulo", "a+b"],
    }


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("BYTES", "12", "12"),
        ("INT", "007", 7),
        ("INT", "true", 1),
        ("INT", "3.0", 3),
        ("FLOAT", "1", 1.0),
        ("INT", "", None),
    ],
)
def test_the_schema_types_a_partition_column(tmp_path, kind, text, value):
    file = put(tmp_path / f"key={text}/a.parquet", xs(1))
    found = read(file, schema_of(f'feature {{ name: "key" type: {kind} }}')).to_pydict()
    assert repr(found) == repr({"key": [value]})


def test_partitions_survive_a_shell_glob(tmp_path):
    files = [put(tmp_path / f"user=me/day={day}/a.parquet", xs(day)) for day in (1, 2)]
    assert read(files).to_pydict() == {"x": [1, 2], "day": [1, 2]}


def test_a_column_of_the_file_wins_over_its_directory(tmp_path):
    put(tmp_path / "x=5/a.parquet", xs(100))
    assert read(tmp_path).to_pydict() == {"x": [100]}


def test_an_untypable_partition_blames_its_rows(tmp_path):
    put(tmp_path / "x=1/a.parquet", pa.table({"y": [1]}))
    bad = put(tmp_path / "x=one/a.parquet", pa.table({"y": [1, 2]}))
    report = tfmeta.validate(tmp_path, schema_of('feature { name: "x" type: INT } feature { name: "y" type: INT }'))
    assert [(found.type, found.count) for found in report.anomalies] == [("UNEXPECTED_DATA_TYPE", 2)]
    assert places(report) == [(str(bad), 0), (str(bad), 1)]
    with pytest.raises(tfmeta.DataError, match=r"x=one.*row 0.*no integer"):
        read(tmp_path, SMALL_X)


LOGS = {"Delta": "_delta_log/0.json", "Hudi": ".hoodie/hoodie.properties", "Iceberg": "metadata/v1.metadata.json"}


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize(
    "data", ["lake/t/data", "lake/t/data/day=1/", "lake/t/*/*/*.parquet", "lake/t/data/*", "lake/**/*.parquet"]
)
def test_part_of_a_table_is_refused(store, tmp_path, kind, data):
    put(tmp_path / "lake/t" / LOGS[kind], "{}")
    put(tmp_path / "lake/t/data/day=1/a.parquet", xs(1))
    with pytest.raises(tfmeta.ReadError, match=rf"inside the {kind} table \S*lake/t,"):
        read(data, **store)
    with pytest.warns(tfmeta.Notice, match=kind):
        assert read("lake/t/data/day=1/a.parquet", **store).num_rows == 1


@pytest.mark.parametrize("data", ["lake/t", "lake", "lake/*", "l*/**"])
def test_a_hudi_table_is_refused_from_above(store, tmp_path, data):
    put(tmp_path / "lake/t" / LOGS["Hudi"], "")
    put(tmp_path / "lake/t/a.parquet", xs(1))
    with pytest.raises(tfmeta.ReadError, match=r"^lake/t: .*Hudi"):
        read(data, **store)


def test_a_link_into_a_table_is_refused(tmp_path):
    put(tmp_path / "t" / LOGS["Delta"], "{}")
    put(tmp_path / "t/day=1/a.parquet", xs(1))
    (tmp_path / "links").mkdir()
    (tmp_path / "links/latest").symlink_to(tmp_path / "t/day=1")
    for name in ("links", "links/latest", "links/*/*"):
        with pytest.raises(tfmeta.ReadError, match="inside the Delta table"):
            read(tmp_path / name)


def test_a_directory_named_metadata_makes_no_table(tmp_path):
    put(tmp_path / "metadata/report.pdf.metadata.json", "{}")
    put(tmp_path / "data/a.parquet", xs(1))
    assert read(tmp_path / "data").num_rows == 1


@pytest.mark.parametrize("shard", [parquet_bytes(xs(1)), arrow_bytes(xs(1), stream=True)], ids=["parquet", "arrow"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("dataset_dict.json", '{"splits": ["train"]}'),
        ("train/dataset_info.json", '{\n  "features": {}\n}\n'),
        ("train/export.json", '[\n{"url": "a"},\n{"url": "b"}\n]'),
        ("train/manifest.jsonl", '{"url": "a"}\n{"url": "b"}\n'),
        ("train/manifest", '{"entries": []}'),
        ("train/label.labels.txt", "cat\ndog\n"),
        ("train/b.csv._COPYING_", "x\n2"),
        ("train/b.parquet.tmp", "PAR1"),
    ],
)
def test_files_that_are_no_data_are_skipped_with_a_notice(store, tmp_path, shard, name, content):
    put(tmp_path / "saved/train/data-00000", shard)
    put(tmp_path / "saved" / name, content)
    with pytest.warns(tfmeta.Notice, match=f"skipped .*saved/{name}"):
        assert read("saved", **store).to_pydict() == {"x": [1]}


def test_a_saved_hugging_face_dataset_after_a_shell_glob(tmp_path):
    for name in ("data-00000-of-00001.arrow", "cache-0123456789abcdef.arrow"):
        put(tmp_path / name, arrow_bytes(xs(1), stream=True))
    put(tmp_path / "state.json", '{"_split": null}')
    with pytest.warns(tfmeta.Notice):
        assert read(sorted(tmp_path.iterdir())).to_pydict() == {"x": [1]}
    assert read(tmp_path / "state.json").column_names == ["_split"]


def test_json_that_is_data_stays(tmp_path):
    put(tmp_path / "mixed/a.parquet", xs(1))
    put(tmp_path / "mixed/b.json", '{"x": 2}\n{"x": 3}\n')
    put(tmp_path / "text/a.csv", "x\n4\n")
    put(tmp_path / "text/b.json", '{"x": 5}\n')
    assert [read(tmp_path / name)["x"].to_pylist() for name in ("mixed", "text")] == [[1, 2, 3], [4, 5]]


def test_a_directory_of_unfinished_copies_alone_is_refused(tmp_path):
    file = put(tmp_path / "a.csv._COPYING_", "x\n1\n")
    with pytest.raises(tfmeta.ReadError, match="still being written"):
        read(tmp_path)
    assert read(file).num_rows == 1


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt", ".json"])
def test_several_files_of_statistics_are_named_as_such(tmp_path, suffix):
    files = [tmp_path / f"{day}{suffix}" for day in "ab"]
    for file in files:
        tfmeta.save_statistics(tfmeta.compute_statistics(xs(1)), file)
    for data in (files, tmp_path, tmp_path / "*"):
        with pytest.raises(tfmeta.ReadError, match="file of statistics"):
            tfmeta.validate(data, SMALL_X)
