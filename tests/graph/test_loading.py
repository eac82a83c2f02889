import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import tfmeta
from tests.graph.models import model_of
from tfmeta import Error, OpError, ReadError
from tfmeta.graph import load_onnx

ADD = "g (float[2] x) => (float[2] y) { y = Add(x, w) }"
W, X = np.array([1, 2], "f4"), {"x": np.array([10, 20], "f4")}


def test_everything_unsupported_is_listed_at_once():
    text = """g (float[2] x, bfloat16[2] b) => (float[2] y) {
        a = Sinh(x) c = Sinh(a) d = other.Relu(c) e = Cast<to = 16>(d) f = Relu<slope = 2.0>(x)
        y = ATen<operator = "triu">(e) }"""
    with pytest.raises(OpError) as caught:
        load_onnx(model_of(text, domains=["other"]).SerializeToString())
    for part in ["Sinh (2 nodes)", "other.Relu", "ATen.triu", "to must be", "'slope'", "bfloat16", "onnxruntime"]:
        assert part in str(caught.value)


@pytest.mark.parametrize(("opset", "message"), [(8, "from opset 9"), (1000, "up to opset 29")])
def test_opsets_of_unknown_meaning_are_refused(opset, message):
    with pytest.raises(OpError, match=message):
        load_onnx(model_of(ADD, opset, w=W).SerializeToString())


def test_a_damaged_model_gives_only_our_errors():
    text = (
        "g (float[2] x) => (float[2] y) { c = Constant<value = float[1] {3}>() s = Mul(c, w) y = Softmax<axis=0>(s) }"
    )
    content = model_of(text, w=W).SerializeToString()
    for length in range(len(content) - 1):
        with pytest.raises(Error):
            load_onnx(content[:length])
    refused = 0
    for position in range(len(content)):
        for flip in (0x01, 0x08, 0x80):
            damaged = bytearray(content)
            damaged[position] ^= flip
            try:
                load_onnx(damaged).run(X)
            except Error:
                refused += 1
    assert refused > len(content)


@pytest.mark.parametrize("indices", [[1], [[1]]], ids=["flat", "coordinates"])
def test_a_sparse_initializer_is_made_dense(indices):
    model, values = model_of(ADD), numpy_helper.from_array(W[1:], "w")
    stored = helper.make_sparse_tensor(values, numpy_helper.from_array(np.array(indices, "i8")), [2])
    model.graph.sparse_initializer.append(stored)
    assert load_onnx(model.SerializeToString()).run(X)["y"].tolist() == [10, 22]


def external_model(folder, location, **entries):
    model = model_of(ADD, w=W)
    (tensor,) = model.graph.initializer
    tensor.ClearField("raw_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=str(value))
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


@pytest.fixture
def folder(tmp_path):
    """A model's folder with weights in it, beside a folder of a like name that holds others."""
    for name in ("model/data", "model-other"):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "w.bin").write_bytes(b"skip" + W.tobytes())
    (tmp_path / "model" / "inward").symlink_to("data/w.bin")
    (tmp_path / "model" / "outward").symlink_to("../model-other/w.bin")
    (tmp_path / "model" / "away").symlink_to("../model-other")
    return tmp_path / "model"


@pytest.mark.parametrize("location", ["data/w.bin", "inward"])
def test_external_weights_load_from_inside_the_folder(folder, location, monkeypatch):
    path = external_model(folder, location, offset=4, length=8)
    assert load_onnx(path).run(X)["y"].tolist() == [11, 22]
    monkeypatch.chdir(folder)
    assert load_onnx("model.onnx").run(X)["y"].tolist() == [11, 22]
    with pytest.raises(ReadError, match="from a local path"):
        load_onnx(path.read_bytes())


@pytest.mark.parametrize("location", ["../model-other/w.bin", "outward", "away/w.bin", "{folder}/data/w.bin"])
def test_external_weights_do_not_load_from_elsewhere(folder, location):
    with pytest.raises(ReadError, match="inside the model's folder"):
        load_onnx(external_model(folder, location.format(folder=folder), offset=4))


@pytest.mark.parametrize(
    ("location", "entries", "message"),
    [
        ("gone.bin", {}, "not a file"),
        ("data", {}, "not a file"),
        ("data/w.bin", {"offset": 5}, "needs 8 bytes"),
        ("data/w.bin", {"offset": -1}, "needs 8 bytes"),
        ("data/w.bin", {"length": 4}, "needs 8 bytes"),
        ("data/w.bin", {"offset": "x"}, "damaged"),
    ],
)
def test_missing_or_short_weights_are_named(folder, location, entries, message):
    with pytest.raises(ReadError, match=f"tensor 'w' .*{message}"):
        load_onnx(external_model(folder, location, **entries))


def test_the_password_in_a_models_url_is_not_shown():
    fsspec, url = pytest.importorskip("fsspec"), "memory://me:secret@models/cut.onnx"
    with fsspec.open(url, "wb") as file:
        file.write(b"cut")
    with pytest.raises(ReadError, match=r"^memory://models/cut\.onnx: is not an ONNX model"):
        load_onnx(url)


def test_a_programs_own_definition_of_a_common_op_holds():
    code = """if True:
        import numpy as np, tfmeta
        tfmeta.graph.register("Softplus", since=9)(lambda x: x + 1)
        graph = tfmeta.graph.Graph([tfmeta.graph.Operation("Softplus", "x", "y")], "x", "y")
        print(graph.run({"x": np.array(1.0)})["y"])"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2.0\n"


def test_a_loop_that_only_resembles_an_embedding_bag_is_unsupported():
    text = """
        g (float[5, 2] table, int64[K] ids, int64[N] starts, int64[N] ends, int64 count) => (float[N, 2] y)
        <bool yes = {1}, int64[1] first = {0}> {
            y = Loop(count, yes) <body = bag (int64 i, bool on) => (bool more, float[2] pooled) {
                s = Gather(starts, i) e = Gather(ends, i) start = Unsqueeze(s, first) end = Unsqueeze(e, first)
                own = Slice(ids, start, end, first) rows = Gather(table, own)
                pooled = REDUCE<keepdims = 0>(rows, first) more = Identity(yes)
            }>
        }"""
    graph = tfmeta.graph.load_onnx(model_of(text.replace("REDUCE", "ReduceSum")).SerializeToString())
    inputs = {"ids": [4, 1, 0], "starts": [0, 2, 2], "ends": [2, 2, 3], "count": 3}
    table = np.arange(10, dtype=np.float32).reshape(5, 2)
    assert graph.run({"table": table, **inputs})["y"].tolist() == [[10, 12], [0, 0], [0, 1]]
    with pytest.raises(tfmeta.OpError, match="Loop"):
        tfmeta.graph.load_onnx(model_of(text.replace("REDUCE", "ReduceProd")).SerializeToString())
