"""`tfmeta materialize` and load_tensors."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import command, schema_of
from tests.tensors.plain import arrays_of, declared, dense, ragged
from tfmeta import RaggedTensor, SparseTensor

SCHEMA = """
    feature { name: "ok" type: INT presence { min_fraction: 1 } shape {} }
    feature { name: "../a:b" type: BYTES presence { min_fraction: 1 } shape { dim { size: 2 } } }
    feature { name: "tags" type: BYTES }
    feature { name: "x" type: FLOAT }
""" + declared(steps=ragged(narrow=True))
ROWS = {
    "ok": [True, False, True],
    "../a:b": [[b"", b"a\0"], [b"\xff", b"b"], [b"c", b"d"]],
    "tags": [["p"], None, ["q", "é"]],
    "x": pa.array([[[1], []], None, [[2, 3]]], pa.list_(pa.list_(pa.float32()))),
}
EXPECTED = {
    "steps": RaggedTensor(np.float32([1, 2, 3]), [np.int32([0, 2, 2, 3]), np.int32([0, 1, 1, 3])]),
    "ok": np.array(ROWS["ok"]),
    "../a:b": np.array(ROWS["../a:b"], object),
    "tags": SparseTensor([[0, 0], [2, 0], [2, 1]], ["p", "q", "é"], [3, 2]),
}


def run(folder, output, *options, schema=SCHEMA, tables=None):
    (folder / "data").mkdir(exist_ok=True)
    for number, table in enumerate(tables or [pa.table(ROWS).slice(0, 2), pa.table(ROWS).slice(2)]):
        pq.write_table(table, folder / "data" / f"{number}.parquet")
    tfmeta.save_schema(schema_of(schema), folder / "schema.pb")
    return command("materialize", "data", "--schema", "schema.pb", "-o", output, *options, cwd=folder)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    for name in ("t.npz", "t.safetensors"):
        done = run(folder, name)
        assert (done.returncode, done.stderr) == (0, f"wrote 4 tensors of 3 rows to {name}\n")
    return folder


@pytest.mark.parametrize("name", ["t.npz", "t.safetensors"])
def test_every_kind_comes_back(written, name):
    loaded = tfmeta.load_tensors(written / name)
    assert list(loaded) == list(EXPECTED)
    assert list(map(arrays_of, loaded.values())) == list(map(arrays_of, EXPECTED.values()))


def test_other_libraries_see_the_documented_layout(written):
    from safetensors import safe_open

    with np.load(written / "t.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    manifest = json.loads(arrays.pop("__tfmeta__").tobytes())
    assert (manifest["format_version"], manifest["rows"]) == (1, 3)
    assert manifest["tensors"]["tags"] == {"kind": "sparse", "dtype": "bytes", "shape": [None, None], "ragged_rank": 0}
    assert {key: array.tolist() for key, array in arrays.items()} == {
        "ok": [True, False, True],
        "..%2Fa%3Ab:lengths": [[0, 2], [1, 1], [1, 1]],
        "..%2Fa%3Ab:bytes": list(b"a\0\xffbcd"),
        "tags:indices": [[0, 0], [2, 0], [2, 1]],
        "tags:lengths": [1, 1, 2],
        "tags:bytes": list("pqé".encode()),
        "tags:dense_shape": [3, 2],
        "steps:values": [1, 2, 3],
        "steps:row_splits_0": [0, 2, 2, 3],
        "steps:row_splits_1": [0, 1, 1, 3],
    }
    with safe_open(written / "t.safetensors", "numpy") as file:
        assert json.loads(file.metadata()["tfmeta"]) == manifest
        assert sorted(file.keys()) == sorted(arrays)
        assert all(arrays_of(file.get_tensor(key)) == arrays_of(array) for key, array in arrays.items())


@pytest.mark.parametrize("name", ["t.npz", "t.safetensors"])
def test_a_cut_or_changed_file_never_gives_a_traceback(written, tmp_path, name):
    content, damaged = (written / name).read_bytes(), tmp_path / name
    for length in range(0, len(content), 97):
        damaged.write_bytes(content[:length])
        with pytest.raises(tfmeta.ReadError, match=name):
            tfmeta.load_tensors(damaged)
    refused = 0
    for place in range(0, len(content), 13):
        damaged.write_bytes(content[:place] + bytes([content[place] ^ 0x11]) + content[place + 1 :])
        try:
            tfmeta.load_tensors(damaged)
        except tfmeta.ReadError:
            refused += 1
    assert refused > len(content) // 13 // 2


def rewritten(written, folder, **changes):
    with np.load(written / "t.npz") as archive:
        np.savez(folder / "changed.npz", **{**archive, **changes})
    return folder / "changed.npz"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        pytest.param({"ok": np.array([{}] * 3)}, "not the array of numbers", id="pickled"),
        pytest.param({"ok": np.ones(4, bool)}, "not what the manifest says", id="other-rows"),
        pytest.param({"tags:dense_shape": np.array([3, 1])}, "outside its dense_shape", id="index-outside"),
        pytest.param({"tags:lengths": np.array([5, -1, 0])}, "do not add up", id="negative-length"),
        pytest.param({"__tfmeta__": np.frombuffer(b'{"format_version": 2}', "u1")}, "version 2.*upgrade", id="newer"),
    ],
)
def test_a_file_that_lies_is_refused(written, tmp_path, changes, message):
    with pytest.raises(tfmeta.ReadError, match=message):
        tfmeta.load_tensors(rewritten(written, tmp_path, **changes))


def test_a_foreign_or_absent_file_is_named(tmp_path):
    np.savez(tmp_path / "other.npz", x=[1])
    with pytest.raises(tfmeta.ReadError, match=r"other\.npz: is no \.npz or \.safetensors file that"):
        tfmeta.load_tensors(tmp_path / "other.npz")
    with pytest.raises(tfmeta.ReadError, match=r"absent\.npz: cannot be read"):
        tfmeta.load_tensors(tmp_path / "absent.npz")


def test_an_invalid_row_leaves_no_file_unless_it_is_skipped(tmp_path):
    tables = [pa.table({**ROWS, "ok": [None] * 3})]
    done = run(tmp_path, "t.npz", tables=tables)
    assert done.returncode == 1
    assert "0.parquet, row 0: feature 'ok' lacks a value" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "schema.pb"]
    assert "skipped 3 of 3 rows" in run(tmp_path, "t.npz", "--on-invalid", "skip", tables=tables).stderr
    assert tfmeta.load_tensors(tmp_path / "t.npz")["../a:b"].shape == (0, 2)


def test_a_tensor_past_the_limit_is_refused_before_it_is_allocated(tmp_path):
    schema = 'feature { name: "x" type: FLOAT }' + declared(t=dense(10_000, 10_000, default="float_value: 0"))
    done = run(tmp_path, "t.npz", schema=schema, tables=[pa.table({"x": pa.nulls(100_000)})])
    assert done.returncode == 2
    assert "tensor 't' would take 36.4 TiB or more, which is past the limit of 4 GiB; raise --max-size" in done.stderr
    assert "past the limit of 30 bytes" in run(tmp_path, "t.npz", "--max-size", "30").stderr
    assert not (tmp_path / "t.npz").exists()


def test_an_unknown_suffix_is_refused(tmp_path):
    done = run(tmp_path, "t.npy")
    assert done.returncode == 2
    assert "must end in .npz or .safetensors" in done.stderr


@pytest.mark.parametrize(("sizes", "row"), [([0], []), ([2, 0], [[], []]), ([0, 2], [])])
def test_a_table_holds_an_axis_of_size_zero(tmp_path, sizes, row):
    shape = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    schema = f'feature {{ name: "x" type: INT presence {{ min_fraction: 1 }} shape {{ {shape} }} }}'
    run(tmp_path, "out.parquet", schema=schema, tables=[pa.table({"x": pa.array([[]] * 3, pa.list_(pa.int64()))})])
    assert pq.read_table(tmp_path / "out.parquet")["x"].to_pylist() == [row] * 3
