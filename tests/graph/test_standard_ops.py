"""Corners that ONNX's cases and the comparison with onnxruntime do not reach."""

import math

import numpy as np
import pytest

import tfmeta
from tfmeta import OpError
from tfmeta.graph import Graph, Operation

LEAST = -(2**63)
TABLE = np.array([[1.0], [10.0], [100.0]])
BAG, NORM = "ATen.embedding_bag", "ATen.layer_norm"


def run(op, inputs, attributes):
    feeds = {f"x{number}": np.asarray(value) for number, value in enumerate(inputs) if value is not None}
    names = ["" if value is None else f"x{number}" for number, value in enumerate(inputs)]
    return Graph([Operation(op, names, "y", attributes, name="n")], list(feeds), "y").run(feeds)["y"]


def strings(*texts):
    return np.array(texts, object)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        pytest.param("Div", [[-7, 7, LEAST, LEAST], [2, -2, -1, 3]], {}, [-3, -3, LEAST, -(2**63 // 3)], id="div"),
        pytest.param("Pow", [[3, 2, -1, -2], [39, -1, -3, 3]], {}, [3**39, 0, -1, -8], id="pow-is-exact"),
        pytest.param("ReduceMean", [[2**63 - 1, 2**63 - 3]], {}, [2**63 - 2], id="mean-does-not-wrap"),
        pytest.param("ReduceSum", [np.ones((5000, 2), "f2"), [0]], {}, np.full((1, 2), 5000, "f2"), id="half-sum"),
        pytest.param("Gemm", [[[2**53 + 1]], [[1]], [1]], {"alpha": -2.0, "beta": 3.0}, [[1 - 2**54]], id="int-gemm"),
        pytest.param("Gemm", [[[2.0]], [[3.0]], [np.nan]], {"beta": 0.0}, [[6.0]], id="beta-0-drops-c"),
        pytest.param("Relu", [[np.nan, -np.inf, np.inf]], {}, [np.nan, 0, np.inf], id="relu-keeps-nan"),
        pytest.param("Sigmoid", [[-1e4, 1e4]], {}, [0.0, 1.0], id="sigmoid-saturates"),
        pytest.param("Slice", [[1, 2, 3], [-9], [LEAST], [0], [-1]], {}, [1], id="backward-from-before-the-start"),
        pytest.param("Gather", [TABLE.repeat(2, 1).T, [[2]]], {"axis": 1}, [[[100.0]]] * 2, id="gather-from-a-view"),
        pytest.param("Gather", [strings("a", "b"), -1], {}, np.array("b", object), id="gather-one-string"),
        pytest.param("NonZero", [5], {}, np.zeros((0, 1), "i8"), id="non-zero-of-a-scalar"),
        pytest.param("MaxPool", [[[[1, np.nan, 2, 3]]]], {"kernel_shape": [2]}, [[[np.nan, np.nan, 3]]], id="pool-nan"),
        pytest.param("Cast", [strings("1E2", "-INF", "NaN")], {"to": 11}, [100, -np.inf, np.nan], id="from-text"),
        pytest.param("Cast", [strings(str(2**53 + 1))], {"to": 7}, [2**53 + 1], id="integer-from-text"),
        pytest.param("Cast", [np.float32([0.1, -np.inf])], {"to": 8}, strings("0.1", "-INF"), id="to-text"),
        pytest.param("Cast", [[-0.9, 255.9]], {"to": 2}, np.uint8([0, 255]), id="truncates-into-range"),
        pytest.param("Constant", [], {"value_strings": ["a"]}, strings("a"), id="constant-strings"),
        pytest.param(BAG, [TABLE, [0, 1, 2], [0, 2, 2]], {"mode": 1}, [[5.5], [0], [100]], id="bag-mean"),
        pytest.param(BAG, [TABLE, [0, 1, 2], [0, 2]], {"include_last_offset": 1}, [[11.0]], id="bag-last-offset"),
        pytest.param(BAG, [TABLE, [[0, 2]], None, [[2.0, 3]]], {}, [[302.0]], id="bag-of-a-matrix"),
        pytest.param(
            NORM, [[[1.0, 5]], [2.0, 3], [1.0, 1]], {"normalized_shape": [2], "eps": 12.0}, [[0, 2.5]], id="layer-norm"
        ),
    ],
)
def test_result(op, inputs, attributes, expected):
    np.testing.assert_array_equal(run(op, inputs, attributes), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Add", [[1], [1.0]], {}, "B has dtype float64, but A has int64"),
        ("Add", [[True], [True]], {}, "A must hold integers or floats, not bool"),
        ("Mul", [[1, 2], [1, 2, 3]], {}, r"A \[2\] and B \[3\] do not broadcast"),
        ("Div", [[1], [0]], {}, "B holds a zero"),
        ("Pow", [[0], [-1]], {}, "division by zero"),
        ("Exp", [[1]], {}, "input must hold floats"),
        ("Cast", [[np.nan]], {"to": 7}, "input holds nan"),
        ("Cast", [[2.0**63]], {"to": 7}, "which int64 cannot hold"),
        ("Cast", [strings("one")], {"to": 1}, "input holds 'one'"),
        ("Cast", [strings("256")], {"to": 2}, "uint8 cannot hold"),
        ("Constant", [], {"value_int": 1, "value_float": 1.0}, "exactly one attribute"),
        ("ConstantOfShape", [[-1]], {}, "at least 0"),
        ("Concat", [[1], [1.0]], {"axis": 0}, "input 1 has dtype float64"),
        ("Concat", [[[1]], [[1, 2]]], {"axis": 0}, r"input 1 has shape \[1, 2\]"),
        ("Gather", [[1, 2], [-3]], {}, "indices holds -3"),
        ("Gemm", [[[1.0]], TABLE], {}, "differ in inner size"),
        ("Gemm", [[[1.0]], [[1.0]], TABLE], {}, r"C has shape \[3, 1\]"),
        ("Reshape", [[1, 2], [-2]], {}, r"cannot take the shape \[-2\]"),
        ("Reshape", [[1, 2], [2, 0]], {}, "cannot take the shape"),
        ("Squeeze", [TABLE, [0]], {}, "must have length 1"),
        ("Slice", [[1], [0], [1], [0], [0]], {}, "steps holds 0"),
        ("Transpose", [TABLE], {"perm": [0, 0]}, "no order"),
        ("ReduceMean", [np.zeros(0, "i8")], {}, "no mean"),
        ("MaxPool", [[[[1.0]]]], {"kernel_shape": [2]}, "a window of 2 does not fit"),
        ("MaxPool", [[[[1.0]]]], {"kernel_shape": [2], "dilations": [2], "pads": [1, 1]}, "only padding"),
        ("MaxPool", [[[[1.0]]]], {"kernel_shape": [1], "strides": [0]}, "strides must be"),
        ("BatchNormalization", [TABLE.T, *[[1.0]] * 4], {}, r"scale has shape \[1\]"),
        ("Dropout", [TABLE, 1.0], {}, "ratio is 1.0"),
        (BAG, [TABLE, [0, 1], [1]], {}, "offsets must start at 0"),
        (BAG, [TABLE, [0, 1], [0, 3]], {"include_last_offset": 1}, "offsets must"),
        (BAG, [TABLE, [0, 1]], {}, "comes with offsets"),
        (NORM, [TABLE], {"normalized_shape": [3]}, r"does not end in \[3\]"),
    ],
)
def test_refusal(op, inputs, attributes, message):
    with pytest.raises(OpError, match=f"{op} node 'n': .*{message}"):
        run(op, inputs, attributes)


def test_erf_has_double_precision():
    x = np.concatenate([np.linspace(-7, 7, 10_001), [0, 1e-300, np.inf, -np.inf, np.nan]])
    graph = tfmeta.graph.Graph([tfmeta.graph.Operation("Erf", "x", "y")], "x", "y")
    np.testing.assert_allclose(graph.run({"x": x})["y"], list(map(math.erf, x)), rtol=1e-15)
