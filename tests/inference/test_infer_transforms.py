"""What `infer --transforms` proposes can be fitted, and turns every row of its data into numbers."""

import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.transforms.support import plain, tensors


def proposed(column, **options):
    data = pa.table({"x": column})
    fitted = tfmeta.fit(data, tfmeta.infer_schema(data, transforms=True, **options))
    assert tfmeta.validate(data, fitted, group="").ok
    return fitted, tensors(data, fitted)


@pytest.mark.parametrize("declares", [False, True])
@pytest.mark.parametrize(
    ("column", "dtype", "values"),
    [
        pytest.param(["b", None, "b", "a"], np.int64, [2, 0, 2, 3], id="strings"),
        pytest.param([["a"], [], None], np.int64, [[2], [], []], id="lists-of-strings"),
        pytest.param([0.5, 2.0], np.float32, [[0.5], [2]], id="doubles"),
        pytest.param([1.0, None, math.nan, 3.0], np.float32, [1, 2, 2, 3], id="gaps-in-floats"),
        pytest.param([2, None, 4, 90], np.float32, [2, 4, 4, 90], id="gaps-in-a-quantity"),
        pytest.param([2**53 + 1, None], np.int64, [2**53 + 1, 0], id="gaps-in-large-ids"),
        pytest.param([True, None], np.bool_, [True, False], id="gaps-in-flags"),
        pytest.param([[7, None], [8]], np.int64, [[7, 0], [8]], id="lists-of-integers"),
    ],
)
def test_a_model_can_take_the_tensor(column, dtype, values, declares):
    tensor = proposed(column, tensors=declares)[1]["x"]
    assert (tensor.dtype, plain(tensor)) == (dtype, values)


def test_integers_without_gaps_need_no_transform():
    assert not proposed([1, 2])[0].transform


VALUES = {
    pa.string(): st.sampled_from(["a", "7", ""]),
    pa.int8(): st.integers(-1, 3),
    pa.float64(): st.sampled_from([0.5, 1e300, math.nan, math.inf]),
    pa.timestamp("ms"): st.integers(0, 10**12),
}


@given(st.data(), st.sampled_from(list(VALUES)), st.lists(st.sampled_from(["list", "struct"]), max_size=2))
def test_any_column_becomes_numbers(data, arrow_type, wrappers):
    cell = st.none() | VALUES[arrow_type] | VALUES[arrow_type]
    for wrapper in wrappers:
        arrow_type = pa.list_(arrow_type) if wrapper == "list" else pa.struct({"y": arrow_type})
        cell = st.none() | (st.lists(cell, max_size=2) if wrapper == "list" else st.fixed_dictionaries({"y": cell}))
    (tensor,) = proposed(pa.array(data.draw(st.lists(cell, min_size=1, max_size=4)), arrow_type))[1].values()
    assert tensor.dtype in (np.int8, np.int64, np.float32)
    assert not isinstance(tensor, tfmeta.SparseTensor)
