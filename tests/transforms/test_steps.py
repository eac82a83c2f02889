"""Each step's results, the rows that it refuses, and the types that it does not take."""

import math

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.transforms.support import LISTS, invalid_rows, of_x, plain, specs, tensors, xs

NAN, INF = math.nan, math.inf
BIG = 2**53


@pytest.mark.parametrize(
    ("kind", "steps", "values", "dtype", "expected"),
    [
        pytest.param("INT", ["fill { number: 3 }"], pa.array([None, 1], pa.int8()), "int8", [3, 1], id="fill"),
        pytest.param("INT", ["fill { number: 1 }"], [None, False], "bool", [True, False], id="fill-booleans"),
        pytest.param("BYTES", ['fill { text: "é" }'], [None, "a"], "O", ["é".encode(), b"a"], id="fill-text"),
        pytest.param("FLOAT", ["fill { statistic: MEDIAN }"], [1.0, 2.0, NAN, 4.0, 90.0], "f4", [1, 2, 3, 4, 90]),
        pytest.param("FLOAT", ["is_missing {}"], [NAN, None, INF], "float32", [1, 1, 0], id="is-missing"),
        pytest.param("BYTES", ["is_missing {}"], ["", None], "float32", [0, 1], id="is-missing-text"),
        pytest.param("INT", ["clip { min: -0.5 max: 2.5 }"], [-4, 9], "int64", [0, 2], id="clip-whole"),
        pytest.param("INT", ["clip { min: 0 max: 1e30 }"], [-1, BIG + 1], "int64", [0, BIG + 1], id="clip-exact"),
        pytest.param("INT", ["clip { min: -5 }"], pa.array([2**64 - 1], pa.uint64()), "uint64", [2**64 - 1]),
        pytest.param("FLOAT", ["min_max {}"], [-1e308, 0.0, 1e308], "float32", [0, 0.5, 1], id="widest-range"),
        pytest.param("FLOAT", ["min_max {}"], [2.0, INF], "float32", [0.5, INF], id="no-range"),
        pytest.param("INT", [f"bucketize {{ boundary: {BIG + 4} }}"], [BIG + 3, BIG + 4], "int64", [0, 1]),
        pytest.param("INT", ["bucketize { count: 4 }"], [0] * 9 + [7, 50], "int64", [0] * 9 + [1, 1], id="zeros"),
        pytest.param("INT", ["bucketize { count: 4 }"], [5, 5], "int64", [0, 0], id="one-value"),
        pytest.param("INT", ["z_score { mean: 0 std_dev: 3 }", 'cast { dtype: "float64" }'], [1], "f8", [1 / 3]),
        pytest.param("FLOAT", ['cast { dtype: "float16" }', 'cast { dtype: "int32" }'], [2049.0], "int32", [2048]),
        pytest.param("INT", ["fill { number: -1 }", "z_score { mean: 0 std_dev: 1 }"], [None, True], "f4", [-1, 1]),
    ],
)
def test_results(kind, steps, values, dtype, expected):
    tensor = tensors(xs(values), tfmeta.fit(xs(values), of_x(kind, *steps)))["t"]
    assert (tensor.dtype, tensor.tolist()) == (np.dtype(dtype), expected)


def test_strings_are_padded_with_the_empty_string_and_later_steps_see_it():
    data = xs([["a"], None, ["b", "c", "d"]], pa.list_(pa.dictionary(pa.int8(), pa.string())))
    padded = tensors(data, of_x("BYTES", "pad { length: 2 side: LEFT keep: LAST }", size=LISTS))["t"]
    assert padded.tolist() == [[b"", b"a"], [b"", b""], [b"c", b"d"]]
    fitted = tfmeta.fit(data, of_x("BYTES", "pad { length: 2 }", "vocabulary { top_k: 1 }", size=LISTS))
    assert tfmeta.vocabulary(fitted, "t").to_pylist() == [{"id": 2, "value": "", "count": 3}]


def test_a_refused_value_counts_though_it_is_cut_but_a_null_does_not():
    schema = of_x("FLOAT", "log1p {}", "pad { length: 1 }", size=LISTS)
    assert invalid_rows(xs([[0.0, -3.0], [0.0, None], [None, 0.0]]), schema) == [0, 2]


def test_a_refused_value_is_not_filled_for_a_later_fit():
    schema = of_x("FLOAT", "log1p {}", "fill { number: 100 }", "min_max {}")
    fitted = tfmeta.fit(xs([0.0, -5.0, math.e - 1]), schema)
    assert tensors(xs([math.e - 1]), fitted)["t"].tolist() == [1]


@pytest.mark.parametrize(
    ("steps", "num_ids"),
    [
        (["hash { buckets: 5 reserved: 2 }", "pad { length: 2 }", 'cast { dtype: "int32" }'], 7),
        (["hash { buckets: 5 reserved: 0 }", "pad { length: 2 value: 5 }"], 6),
        (["bucketize { boundary: 1 }", "fill { number: 2 }"], 3),
        (["hash { buckets: 5 }", 'cast { dtype: "float32" }'], None),
        (["hash { buckets: 5 }", "log1p {}"], None),
    ],
)
def test_num_ids(steps, num_ids):
    assert specs(xs([[1]]), of_x("INT", *steps, size=LISTS))["t"].num_ids == num_ids


@pytest.mark.parametrize(
    ("kind", "step", "values", "complaint"),
    [
        ("INT", "fill { number: 0.5 }", [1], "int64 cannot hold 0.5"),
        ("INT", "fill { number: -1 }", pa.array([1], pa.uint8()), "uint8, which cannot hold -1"),
        ("FLOAT", "fill { number: 1e300 }", pa.array([1], pa.float32()), "float32, which cannot hold"),
        ("BYTES", "fill { number: 1 }", ["a"], "give it a text"),
        ("INT", "fill {}", [1], "needs a number"),
        ("INT", "clip { min: 2 max: 1 }", [1], "no number between"),
        ("INT", "clip { min: 0.2 max: 0.8 }", [1], "no int64 lies"),
        ("INT", "pad { length: 2 }", [1], "flat int64"),
        ("INT", "pad {}", [1], "needs the field length"),
        ("INT", "hash { buckets: 0 }", [1], "at least 1"),
        ("INT", "z_score { std_dev: -1 }", [1], "negative"),
        ("INT", "min_max { min: nan }", [1], "finite"),
        ("INT", "bucketize { boundary: [2, 1] }", [1], "rising order"),
        ("INT", "bucketize { count: 2 boundary: 1 }", [1], "either"),
        ("INT", 'vocabulary { value: ["1", "1"] }', [1], "twice"),
        ("INT", 'cast { dtype: "uint8" }', [1], "float16, float32"),
        ("BYTES", 'cast { dtype: "int64" }', ["1"], "takes numbers"),
        ("INT", "", [1], "no kind"),
    ],
)
def test_unsuited_steps_name_their_transform(kind, step, values, complaint):
    for attempt in (tfmeta.fit, tensors):
        with pytest.raises(tfmeta.SchemaError, match=f"'t'.*{complaint}"):
            attempt(xs(values), of_x(kind, step))


def test_padding_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(tfmeta.DataError, match="past the limit"):
        tensors(xs([[1]] * 1000), of_x("INT", "pad { length: 1000000 }", size=LISTS))


def test_steps_keep_nested_lists():
    data = xs([[[1, None], None], None, [[]]])
    assert plain(tensors(data, of_x("INT", "fill { number: 9 }", size=""))["t"]) == [[[1, 9], []], [], [[]]]
