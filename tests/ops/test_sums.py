import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tfmeta import OpError, SparseTensor, ops

DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def sparse(entries, shape, dtype="f4"):
    entries = list(entries.items() if isinstance(entries, dict) else entries)
    indices = np.array([index for index, _ in entries], np.int64).reshape(len(entries), len(shape))
    return SparseTensor(indices, np.array([value for _, value in entries]).astype(dtype), shape)


@st.composite
def pairs(draw):
    """Two tensors of any dtype and rank, empty shapes included, with entries in any order and repeated."""
    shape, dtype = draw(st.lists(st.integers(0, 3), max_size=4)), draw(st.sampled_from(DTYPES))
    values = st.builds(complex, st.integers(-4, 4), st.integers(-4, 4)) if "c" in dtype else st.integers(-100, 100)
    entries = st.just([])
    if all(shape):
        entries = st.lists(st.tuples(st.tuples(*(st.integers(0, size - 1) for size in shape)), values), max_size=12)
        entries |= entries.map(lambda given: sorted(dict(given).items()))
    return sparse(draw(entries), shape, dtype), sparse(draw(entries), shape, dtype)


def by_position(tensor):
    sums = {}
    for index, value in zip(map(tuple, tensor.indices.tolist()), tensor.values, strict=True):
        sums[index] = np.add(sums[index], value) if index in sums else value
    return sums


@given(pairs(), st.sampled_from([0, -1, 1, 5, 40.5, 128, math.inf]))
def test_sparse_add_equals_a_sum_of_dicts(pair, threshold):
    x, y = pair
    left, right = by_position(x), by_position(y)
    expected = left | right
    for index in left.keys() & right.keys():
        expected[index] = np.add(left[index], right[index])
        if abs(expected[index].item()) < threshold:
            del expected[index]
    total = ops.sparse_add(x, y, threshold)
    assert list(map(tuple, total.indices.tolist())) == sorted(expected)
    assert total.values.tolist() == [expected[index].item() for index in sorted(expected)]
    assert (total.dtype, total.shape) == (x.dtype, x.shape)


@given(pairs())
def test_sparse_dense_add_equals_a_loop(pair):
    x, dense = pair[0], pair[1].to_dense().copy(order="F")
    before, expected = dense.copy(), dense.copy()
    for index, value in zip(map(tuple, x.indices), x.values, strict=True):
        expected[index] = np.add(expected[index], value)
    np.testing.assert_array_equal(ops.sparse_dense_add(x, dense), expected, strict=True)
    np.testing.assert_array_equal(dense, before)


def random_cells(seed, low, high, count):
    return low + np.sort(np.random.default_rng(seed).choice(high - low, count, replace=False))


def large(cells, shape, seed):
    values = np.random.default_rng(seed).integers(-3, 4, len(cells)).astype("f4")
    return SparseTensor(np.stack(np.unravel_index(cells, shape), axis=1), values, shape)


@pytest.mark.parametrize("shape", [(600_000,), (600, 1000), (60, 100, 100)], ids=len)
@pytest.mark.parametrize(
    ("left", "right"),
    [
        pytest.param((1, 0, 600_000, 150_000), (2, 0, 600_000, 150_001), id="overlapping"),
        pytest.param((1, 0, 600_000, 150_001), (1, 0, 600_000, 150_001), id="same-positions"),
        pytest.param((1, 300_000, 600_000, 140_000), (2, 0, 300_000, 140_000), id="one-after-the-other"),
        pytest.param((1, 0, 600_000, 3), (2, 0, 600_000, 280_000), id="lopsided"),
    ],
)
def test_large_sums_on_several_threads(shape, left, right, monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "3")
    left, right = random_cells(*left), random_cells(*right)
    x, y = large(left, shape, 3), large(right, shape, 4)
    dense = np.zeros(600_000, "f4")
    dense[right] = y.values
    added = ops.sparse_dense_add(x, dense.reshape(shape))
    dense[left] += x.values
    np.testing.assert_array_equal(added.ravel(), dense)
    stored = np.bincount(np.concatenate([left, right]), minlength=len(dense))
    kept = np.flatnonzero((stored == 1) | (stored == 2) & (abs(dense) >= 2))
    total = ops.sparse_add(x, y, 2)
    np.testing.assert_array_equal(np.ravel_multi_index(total.indices.T, shape), kept)
    np.testing.assert_array_equal(total.values, dense[kept])


@pytest.mark.parametrize("disorder", ["shuffled", "one-swap", "outside"])
def test_threads_add_entries_in_any_order_to_a_dense_array(disorder, monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "3")
    cells = np.arange(0, 1_000_000, 50).repeat(2)
    cells[[100, -100]] = cells[[-100, 100]]
    if disorder == "shuffled":
        np.random.default_rng(0).shuffle(cells)
    x, dense = SparseTensor(cells[:, None], np.ones(len(cells), "f4"), [1_000_000]), np.ones(1_000_000, "f4")
    if disorder == "outside":
        x.indices[20_000] = 1_000_000
        with pytest.raises(OpError, match="entry 20000 of x"):
            ops.sparse_dense_add(x, dense)
    else:
        np.testing.assert_array_equal(ops.sparse_dense_add(x, dense), 1 + np.bincount(cells, minlength=len(dense)))


@pytest.mark.parametrize("entry", [0, 4094, 4095, 4096, 8191, 19_998])
def test_two_neighbours_out_of_order_are_noticed_anywhere(entry):
    x, y = large(np.arange(20_000) * 2, (200, 200), 1), large(np.arange(20_000) * 2 + 1, (200, 200), 2)
    order = np.arange(20_000)
    order[[entry, entry + 1]] = entry + 1, entry
    assert SparseTensor(x.indices[order], x.values[order], x.dense_shape) + y == x + y


@pytest.mark.parametrize("shape", [[2**62, 2**62], [2, -1]])
@pytest.mark.parametrize("far", [7, 2**62 - 1])
def test_shapes_whose_cells_cannot_be_numbered(shape, far):
    last = shape[0] - 1
    total = ops.sparse_add(sparse({(0, far): 1, (last, 0): 2}, shape), sparse({(0, 1): 4, (last, 0): 8}, shape))
    assert total == sparse({(0, 1): 4, (0, far): 1, (last, 0): 10}, shape)


@pytest.mark.parametrize(
    ("dtype", "left", "right", "threshold", "kept"),
    [
        pytest.param("f4", 1, -1, 0, [0], id="cancellation-stays"),
        pytest.param("f4", math.inf, -math.inf, 0, [], id="nan-goes"),
        pytest.param("f4", 0.7, 0, 0.7, [np.float32(0.7)], id="threshold-is-rounded"),
        pytest.param("f4", 1, 1, 10**400, [], id="threshold-past-floats"),
        pytest.param("i1", 127, 1, 128, [-128], id="wraps-to-the-least"),
        pytest.param("i8", -(2**63), 0, 2**63, [-(2**63)], id="magnitude-past-int64"),
        pytest.param("i8", 2**53, 0, 2**53 + 1, [], id="threshold-past-doubles"),
        pytest.param("u8", 2**64 - 1, 0, 2**64 - 1, [2**64 - 1], id="largest-threshold"),
        pytest.param("c8", 3, 4j, 5, [3 + 4j], id="complex-magnitude"),
    ],
)
def test_threshold(dtype, left, right, threshold, kept):
    x, y = (SparseTensor([[0]], np.array([value], dtype), [1]) for value in (left, right))
    assert ops.sparse_add(x, y, threshold).values.tolist() == kept


def test_strided_and_swapped_arrays_and_plus():
    x = sparse({(0, 1): 1, (1, 0): 2}, [2, 2])
    x.indices, x.values = np.asfortranarray(x.indices.astype(">i4")), np.array([1, 9, 2], ">f4")[::2]
    assert x + x == sparse({(0, 1): 2, (1, 0): 4}, [2, 2])
    assert (np.ones((2, 2), "f4") + x).tolist() == [[1, 2], [3, 1]]


def test_a_sum_shares_no_memory_with_its_operands():
    x, nothing = sparse({(0,): 1}, [2]), sparse({}, [2])
    total = x + nothing
    total.indices[:], total.values[:], total.dense_shape[:] = 1, 5, 9
    assert x == sparse({(0,): 1}, [2])


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize(
    ("part", "value", "message"),
    [
        ("indices", [[0, 0], [0, 3]], r"entry 1 of x has index \[0, 3\], outside shape \[2, 3\]"),
        ("indices", [[-1, 0], [1, 1]], r"entry 0 of x has index \[-1, 0\]"),
        ("indices", [[0, 0], [2**62, 1]], "entry 1 of x"),
        ("indices", [[0, 0]], r"x.indices has shape \[1, 2\]"),
        ("indices", [[0.0, 0], [1, 1]], "x.indices must hold integers"),
        ("values", [[1, 2]], "x.values must have rank 1"),
        ("dense_shape", [2, -3], "x.dense_shape"),
    ],
)
def test_a_tensor_that_was_changed_after_it_was_built(dtype, part, value, message):
    x, y = (sparse({(0, 0): 1, (1, 1): 2}, [2, 3], dtype) for _ in range(2))
    setattr(x, part, np.array(value))
    for other, op in ((y, "sparse_add"), (y.to_dense(), "sparse_dense_add")):
        with pytest.raises(OpError, match=f"{op}: {message}"):
            x + other


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ops.sparse_add(x, sparse({}, [1, 3])), r"y has shape \[1, 3\], but x has \[2, 3\]"),
        (lambda x: ops.sparse_add(x, sparse({}, [2, 3], "f8")), "y has dtype float64, but x has float32"),
        (lambda x: ops.sparse_add(x, x.to_dense()), "y must be a SparseTensor"),
        (lambda x: ops.sparse_add(x, x, math.nan), "threshold is NaN"),
        (lambda x: ops.sparse_add(x, x, [1]), "threshold must be one number"),
        (lambda x: ops.sparse_add(x, x, 1j), "threshold must hold integers or floats"),
        (lambda x: ops.sparse_add(tfmeta.SparseTensor([[0]], [b"a"], [1]), x), "x.values must hold numbers"),
        (lambda x: ops.sparse_dense_add(x, np.zeros(3, "f4")), r"y has shape \[3\]"),
        (lambda x: ops.sparse_dense_add(x, np.zeros((2, 3))), "y has dtype float64"),
        (lambda x: ops.sparse_dense_add(x, x), "y must be a dense array"),
        (lambda x: ops.sparse_dense_add(x, np.ma.zeros((2, 3), "f4")), "y must be a dense array"),
    ],
)
def test_wrong_operands_are_named(call, message):
    with pytest.raises(OpError, match=message):
        call(sparse({(0, 0): 1}, [2, 3]))


def test_an_unknown_dimension_takes_the_dense_operands():
    x = sparse({(0, 2): 1}, [1, -1])
    assert ops.sparse_dense_add(x, np.ones((1, 3), "f4")).tolist() == [[1, 1, 2]]
    with pytest.raises(OpError, match=r"outside shape \[1, 2\]"):
        ops.sparse_dense_add(x, np.ones((1, 2), "f4"))
