"""Batches of tensors as Arrow."""

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tfmeta import RaggedTensor, SparseTensor


def sparse_type(value_type, rank):
    return pa.struct(
        {**{f"indices_{axis}": pa.list_(pa.int64()) for axis in range(rank)}, "values": pa.list_(value_type)}
    )


@pytest.mark.parametrize(
    ("tensor", "arrow_type", "rows"),
    [
        pytest.param(np.array([True, False]), pa.bool_(), [True, False], id="scalars"),
        pytest.param(np.array([b"a\0", b"\xff"], object), pa.binary(), [b"a\0", b"\xff"], id="strings"),
        pytest.param(
            np.arange(4, dtype=np.int8).reshape(2, 1, 2).T,
            pa.list_(pa.list_(pa.int8(), 2), 1),
            [[[0, 2]], [[1, 3]]],
            id="transposed",
        ),
        pytest.param(np.zeros((2, 0)), pa.list_(pa.float64(), 0), [[], []], id="no-values"),
        pytest.param(np.zeros((0, 3)), pa.list_(pa.float64(), 3), [], id="no-rows"),
        pytest.param(
            RaggedTensor([[1, 2], [3, 4]], [[0, 0, 2], [0, 2, 2]]),
            pa.list_(pa.list_(pa.list_(pa.int64(), 2))),
            [[], [[[1, 2], [3, 4]], []]],
            id="ragged",
        ),
        pytest.param(
            SparseTensor([[2, 5, 1], [0, 3, 0], [2, 4, 4]], ["c", "a", "b"], [4, 9, -1]),
            sparse_type(pa.binary(), 2),
            [
                {"indices_0": [3], "indices_1": [0], "values": [b"a"]},
                {"indices_0": [], "indices_1": [], "values": []},
                {"indices_0": [5, 4], "indices_1": [1, 4], "values": [b"c", b"b"]},
                {"indices_0": [], "indices_1": [], "values": []},
            ],
            id="sparse-out-of-order",
        ),
    ],
)
def test_each_kind(tensor, arrow_type, rows):
    batch = tfmeta.to_arrow({"t": tensor})
    batch.validate(full=True)
    assert (batch["t"].type, batch["t"].to_pylist()) == (arrow_type, rows)


@pytest.mark.parametrize(
    ("batch", "said"),
    [([np.zeros(1)], "dict"), ({"a": np.zeros(1), "b": np.zeros(2)}, "'b' has 2"), ({"a": np.float32(1)}, "rows")],
)
def test_what_is_no_batch_is_refused(batch, said):
    with pytest.raises(tfmeta.UsageError, match=said):
        tfmeta.to_arrow(batch)
