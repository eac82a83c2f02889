import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor

import fsspec
import pyarrow as pa
import pytest
from pyarrow import fs

import tfmeta
from tests.quarantine.rows import SCHEMA, SCHEMA_TEXT, quarantined, texts_of
from tests.support import command
from tfmeta.io.formats.text.csv import CsvReader

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "schema.pbtxt").write_text(SCHEMA_TEXT)
    (tmp_path / "in.csv").write_text("id,age\n" + "".join(f"u{row},{row % 130}\n" for row in range(3000)))
    return tmp_path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        pytest.param("in.csv", None, "overwrite the input", id="input"),
        pytest.param(None, "link.csv", "overwrite the input", id="link-to-input"),
        pytest.param("out.csv", "./out.csv", "same file", id="each-other"),
        pytest.param("out.csv", "out.xlsx", "what format", id="unknown-format"),
    ],
)
def test_outputs_that_would_do_harm_are_refused_before_any_work(folder, monkeypatch, good, bad, cause):
    monkeypatch.chdir(folder)
    (folder / "link.csv").symlink_to("in.csv")
    before = (folder / "in.csv").read_bytes()
    with pytest.raises(tfmeta.UsageError, match=cause):
        tfmeta.validate("in.csv", SCHEMA, good=good, bad=bad)
    assert (names_in(folder), (folder / "in.csv").read_bytes()) == (["in.csv", "link.csv", "schema.pbtxt"], before)


def test_damaged_input_leaves_earlier_outputs_as_they_were(folder):
    (folder / "cut.tfrecord").write_bytes(b"\x05\0\0")
    (folder / "good.csv").write_text("earlier")
    with pytest.raises(tfmeta.ReadError):
        quarantined([folder / "in.csv", folder / "cut.tfrecord"], folder, "csv")
    assert (folder / "good.csv").read_text() == "earlier"
    assert names_in(folder) == ["cut.tfrecord", "good.csv", "in.csv", "schema.pbtxt"]


def test_good_file_does_not_appear_if_the_bad_one_cannot_be_written(tmp_path):
    batches = [
        pa.record_batch({"id": ["a"]}),
        pa.record_batch({"id": ["b"], "age": [-1], "odd": pa.array([{}], pa.struct([]))}),
    ]
    with pytest.raises(tfmeta.WriteError, match="'odd'"):
        quarantined(iter(batches), tmp_path, "parquet")
    assert names_in(tmp_path) == []


def test_value_that_the_format_cannot_hold_is_traced_to_its_input_row(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"id":"a","age":-1}\n{"id":"b","x":0.5}\n{"id":"c","x":1e300}\n')
    with pytest.raises(tfmeta.WriteError, match=r"good\.tfrecord: column 'x' .*in\.jsonl, line 3"):
        quarantined(tmp_path / "in.jsonl", tmp_path, "tfrecord")


@posix_only
@pytest.mark.parametrize("limit", [pytest.param(1000, id="during-the-pass"), pytest.param(50_000, id="while-joining")])
def test_full_disk_leaves_nothing(folder, monkeypatch, limit):
    import resource

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Under the limit Python would cache cut bytecode.
    (folder / "in.csv").write_text("id,age\n" + f"{'u' * 200},1\n" * 1000)
    arguments = ["validate", "in.csv", "--schema", "schema.pbtxt", "--good", "good.csv", "--bad", "bad.parquet"]
    done = command(*arguments, cwd=folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert done.returncode == 2
    assert "good.csv: cannot be written" in done.stderr
    assert names_in(folder) == ["in.csv", "schema.pbtxt"]


@posix_only
def test_kill_leaves_nothing_under_the_final_names(folder):
    program = """if True:
        import os, signal, tfmeta
        from tfmeta.io.writers import Writer
        Writer.finish = lambda self: os.kill(os.getpid(), signal.SIGKILL)
        tfmeta.validate("in.csv", "schema.pbtxt", good="good.csv", bad="bad.csv")
    """
    assert subprocess.run([sys.executable, "-c", program], cwd=folder).returncode == -signal.SIGKILL
    assert [name for name in names_in(folder) if not name.startswith(".")] == ["in.csv", "schema.pbtxt"]


class Repeating(ProcessPoolExecutor):
    """Runs every task twice and drops the first result, as a cluster does when a worker dies."""

    def submit(self, function, /, *arguments, **options):
        super().submit(function, *arguments, **options).result()
        return super().submit(function, *arguments, **options)


def test_shards_that_are_run_twice_in_other_processes_give_the_same_files(folder):
    shards = [folder / f"{shard}.jsonl" for shard in range(6)]
    for shard, path in enumerate(shards):
        path.write_text("".join(f'{{"id":"{shard}-{row}","age":{119 + row}}}\n' for row in range(3)))
    local = [path.read_bytes() for path in quarantined(shards, folder, "csv")]
    with Repeating(2, multiprocessing.get_context("spawn")) as engine:
        good, bad = quarantined(shards, folder, "csv", engine=engine)
    assert [good.read_bytes(), bad.read_bytes()] == local
    assert texts_of(bad, "id") == [f"{shard}-2" for shard in range(6)]
    assert not [name for name in names_in(folder) if name.startswith(".")]


def test_outputs_may_be_in_an_fsspec_file_system(folder):
    memory = pytest.importorskip("fsspec").filesystem("memory")
    tfmeta.validate(folder / "in.csv", SCHEMA, bad=f"memory://{folder.name}/bad.jsonl")
    assert memory.find(folder.name) == [f"/{folder.name}/bad.jsonl"]
    assert memory.cat(f"{folder.name}/bad.jsonl").count(b"\n") == 23 * 9


@pytest.mark.parametrize(
    "view",
    [
        pytest.param(lambda folder: fs.SubTreeFileSystem(str(folder), fs.LocalFileSystem()), id="pyarrow"),
        pytest.param(lambda folder: fsspec.filesystem("dir", path=str(folder), target_protocol="file"), id="fsspec"),
    ],
)
@pytest.mark.parametrize("good", ["./in.csv", "link.csv"])
def test_an_input_is_not_overwritten_through_a_view_of_its_directory(folder, view, good):
    (folder / "link.csv").symlink_to("in.csv")
    with pytest.raises(tfmeta.UsageError, match="overwrite the input"):
        tfmeta.validate("in.csv", SCHEMA, good=good, read_options={"filesystem": view(folder)})


def test_outputs_are_paths_in_the_given_file_system(tmp_path):
    store, folder = fsspec.filesystem("memory"), f"/{tmp_path.name}"
    store.pipe(f"{folder}/in.csv", b"id,age\na,1\nb,500\n")
    tfmeta.validate(f"{folder}/in.csv", SCHEMA, good=f"{folder}/good.csv", read_options={"filesystem": store})
    assert store.cat(f"{folder}/good.csv") == b"id,age\na,1\n"


def test_a_csv_file_that_the_schema_types_is_gone_through_once(folder, monkeypatch):
    passes, pieces = [], CsvReader.pieces
    monkeypatch.setattr(CsvReader, "pieces", lambda reader: passes.append(reader) or pieces(reader))
    good, _ = quarantined(folder / "in.csv", folder, "parquet")
    assert len(passes) == 1
    assert texts_of(good, "id") == [f"u{row}" for row in range(3000) if row % 130 <= 120]
