"""A request through a model."""

import pickle

import pyarrow as pa
import pytest

import tfmeta
from tests.scoring.fixtures import onnx_bytes
from tests.serving.support import blamed, refusal
from tests.support import schema_of
from tests.transforms.support import feature, transform, xs

REQUIRED = "presence { min_fraction: 1 } shape {}"
TEXT = feature("x", "BYTES") + transform("t", "x", "vocabulary {}")
FITTED = tfmeta.fit(xs(["a", "a", "b"]), schema_of(TEXT))


def lookup(batch="N", table="{10, 11, 12, 13}", last="Identity"):
    rows = table.count(",") + 1
    body = f"table = Constant <value = float[{rows}] {table}> () found = Gather (table, t) y = {last} (found)"
    return onnx_bytes(f"g (int64[{batch}] t) => (float[{batch}] y) {{ {body} }}")


@pytest.mark.parametrize("runtime", ["auto", "onnxruntime"])
@pytest.mark.parametrize("batch", ["N", 1, 2])
def test_each_request_gets_its_own_output(batch, runtime):
    predict = pickle.loads(pickle.dumps(tfmeta.Predictor(lookup(batch), FITTED, runtime=runtime)))
    requests = [{"x": "b"}, {}, {"x": "new"}]
    assert predict({"x": "a"})["y"].tolist() == [12]
    assert predict(requests)["y"].tolist() == predict(pa.Table.from_pylist(requests))["y"].tolist() == [13, 10, 11]
    assert predict([])["y"].shape == (0,)
    assert blamed(refusal(predict, [*requests, {"x": {}}]).report) == [("x", 3)]


def test_a_model_that_squeezes_keeps_the_axis_of_one_request():
    assert tfmeta.Predictor(lookup(last="Squeeze"), FITTED)({"x": "a"})["y"].tolist() == [12]


def test_a_table_that_is_too_small_is_refused_before_any_request():
    with pytest.raises(tfmeta.SchemaError, match="do not fit the model"):
        tfmeta.Predictor(lookup(table="{10, 11, 12}"), FITTED)


def test_tensors_that_the_model_does_not_take_are_not_needed():
    predict = tfmeta.Predictor(lookup(), tfmeta.fit(xs(["a"]), schema_of(TEXT + feature("label", "INT", "shape {}"))))
    assert predict({"x": "a"})["y"].tolist() == [12]


def test_a_value_that_an_input_cannot_take_is_a_bad_request():
    model = onnx_bytes("g (int32[N] n) => (int32[N] y) { y = Identity (n) }")
    with pytest.warns(tfmeta.Notice, match="casting"):
        predict = tfmeta.Predictor(model, schema_of(feature("n", "INT", REQUIRED)))
    assert blamed(refusal(predict, [{"n": 1}, {"n": 2**40}]).report) == [("n", 1)]
