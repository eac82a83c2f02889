import os
import stat
import threading

import fsspec
import pytest

import tfmeta
from tests.sources.samples import SMALL_X, put, read, xs
from tests.support import command


def infer_to(output, data, **options):
    return command("infer", data, "-o", output, **options)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    output = put(tmp_path / "schema.pbtxt", "old")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(tfmeta.WriteError, match=r"schema\.pbtxt: cannot be written: No space left"):
        tfmeta.save_schema(SMALL_X, output)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"schema.pbtxt": "old"}


def test_a_link_and_the_permissions_of_its_target_stay(tmp_path):
    target = put(tmp_path / "target.pbtxt", "old")
    target.chmod(0o600)
    (link := tmp_path / "link.pbtxt").symlink_to(target)
    tfmeta.save_schema(SMALL_X, link)
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o600)
    assert tfmeta.load_schema(target) == SMALL_X


def test_the_longest_name(tmp_path):
    tfmeta.save_schema(SMALL_X, output := tmp_path / ("é" * 124 + ".pbtxt"))
    assert tfmeta.load_schema(output) == SMALL_X


@pytest.mark.parametrize(("name", "cause"), [("folder.pbtxt", "is a directory"), ("file/a.pbtxt", "Not a directory")])
def test_a_place_that_cannot_be_written(tmp_path, name, cause):
    (tmp_path / "folder.pbtxt").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(tfmeta.WriteError, match=cause):
        tfmeta.save_schema(SMALL_X, tmp_path / name)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.pbtxt")
    writer = threading.Thread(target=tfmeta.save_schema, args=[SMALL_X, pipe], daemon=True)
    writer.start()
    assert tfmeta.load_schema(pipe) == SMALL_X
    writer.join()
    assert pipe.is_fifo()


def test_standard_output_is_appended_to(tmp_path):
    data, log = put(tmp_path / "data.parquet", xs(1)), put(tmp_path / "log", "before\n")
    with log.open("a") as output:
        assert infer_to("/dev/stdout", data, capture_output=False, stdout=output).returncode == 0
    assert log.read_text().startswith("before\nfeature {")


@pytest.mark.parametrize("output", ["data/a.parquet", "data/../data/a.parquet", "link.parquet", "hard.parquet"])
def test_an_input_is_never_overwritten(tmp_path, output):
    file = put(tmp_path / "data/a.parquet", xs(1, 100))
    (tmp_path / "link.parquet").symlink_to(file)
    (tmp_path / "hard.parquet").hardlink_to(file)
    with pytest.raises(tfmeta.UsageError, match="would overwrite the input"):
        tfmeta.validate(tmp_path / "data", SMALL_X, good=tmp_path / output)
    assert read(file).equals(xs(1, 100))


def test_two_outputs_are_never_one_file(tmp_path):
    with pytest.raises(tfmeta.UsageError, match="are the same file"):
        tfmeta.validate(xs(1), SMALL_X, good=tmp_path / "a.csv", bad=f"{tmp_path}/./a.csv")


def test_any_fsspec_url_serves_for_data_schemas_and_outputs(tmp_path):
    import fsspec

    store, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    store.pipe(f"{root}/in/day=1/a.csv", b"x\n1\n100\n")
    tfmeta.save_schema(SMALL_X, f"{root}/schema.pbtxt")
    report = tfmeta.validate(f"{root}/in/day=1/*.csv", f"{root}/schema.pbtxt", good=f"{root}/good.parquet")
    assert report.anomalies[0].examples[0].file == f"{root}/in/day=1/a.csv"
    assert read(f"{root}/good.parquet").to_pydict() == {"x": [1]}
    assert read(f"{root}/in").to_pydict() == {"x": [1, 100], "day": [1, 1]}
    assert sorted(os.path.basename(name) for name in store.ls(root, detail=False)) == [
        "good.parquet",
        "in",
        "schema.pbtxt",
    ]


def test_an_unknown_scheme_is_refused():
    with pytest.raises(tfmeta.ReadError, match=r"nosuchstore://a/b\.csv: cannot be reached") as caught:
        read("nosuchstore://me:secret@a/b.csv")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("name", ["good[1].csv", "good?.csv", "good*.csv"])
def test_an_output_in_fsspec_may_have_a_wildcard_in_its_name(tmp_path, name):
    store, folder = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    tfmeta.validate(xs(1, 100), SMALL_X, good=f"memory:/{folder}/{name}")
    assert store.find(folder) == [f"{folder}/{name}"]
    assert store.cat_file(f"{folder}/{name}") == b"x\n1\n"


def test_folders_on_the_way_are_made_but_not_for_a_failure(tmp_path):
    from pyarrow.fs import LocalFileSystem

    with pytest.raises(tfmeta.ReadError):
        tfmeta.validate(put(tmp_path / "cut.parquet", b"PAR1"), SMALL_X, good=tmp_path / "a/b/good.csv")
    assert os.listdir(tmp_path) == ["cut.parquet"]
    tfmeta.validate(xs(1, 100), SMALL_X, good=tmp_path / "a/b/good.csv")
    tfmeta.validate(xs(2), SMALL_X, good=str(tmp_path / "a/c/good.csv"), read_options={"filesystem": LocalFileSystem()})
    tfmeta.save_schema(SMALL_X, tmp_path / "d/e/schema.pbtxt")
    assert (read(tmp_path / "a").to_pydict(), tfmeta.load_schema(tmp_path / "d/e/schema.pbtxt")) == (
        {"x": [1, 2]},
        SMALL_X,
    )


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
@pytest.mark.parametrize("folder", ["t", "t/day=1/new", "link"])
def test_nothing_is_written_inside_a_table(tmp_path, log, folder):
    put(tmp_path / "t" / log, "{}")
    (tmp_path / "link").symlink_to(tmp_path / "t")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(tfmeta.UsageError, match=r"inside the \w+ table"):
        tfmeta.validate(xs(1), SMALL_X, bad=tmp_path / folder / "bad.parquet")
    with pytest.raises(tfmeta.UsageError, match=r"inside the \w+ table"):
        tfmeta.save_schema(SMALL_X, tmp_path / folder / "schema.pbtxt")
    assert sorted(tmp_path.rglob("*")) == before
