"""Batches long enough for whole words of a bitmap, and for whole vectors of indices."""

import numpy as np
import pyarrow as pa
import pytest
from google.protobuf import text_format

import tfmeta

ROWS, SKIPPED = 300, 5
PLACES = [0, 2, 3, 66, 67, 150, ROWS - 1]
DENSE = 'dense_tensor { column_name: "x" shape { dim { size: 2 } } default_value { int_value: -1 } }'
SPARSE = """sparse_tensor { dense_shape { dim { size: 60 } } index_column_names: "x" value_column_name: "x"
            already_sorted: true }"""


def converted(representation, rows, nulls=()):
    """The rows are a slice, and the null ones keep their values."""
    rows = [[7]] * SKIPPED + rows
    mask = pa.array(np.isin(np.arange(len(rows)) - SKIPPED, nulls))
    lists = pa.array(rows, pa.list_(pa.int64()))
    batch = pa.record_batch({"x": pa.ListArray.from_arrays(lists.offsets, lists.values, mask=mask)}).slice(SKIPPED)
    wanted = {"t": text_format.Parse(representation, tfmeta.proto.TensorRepresentation())}
    return tfmeta.TensorConverter(batch.schema, wanted).convert(batch)["t"]


@pytest.mark.parametrize("hidden", [[], [8, 9]], ids=["null-is-empty", "null-hides-values"])
@pytest.mark.parametrize("place", PLACES)
def test_a_null_row_takes_the_default(place, hidden):
    rows = [hidden if row == place else [row, -row] for row in range(ROWS)]
    expected = [[-1, -1] if row == place else [row, -row] for row in range(ROWS)]
    assert converted(DENSE, rows, [place]).tolist() == expected


@pytest.mark.parametrize("misfit", [[], [1], [1, 2, 3]])
@pytest.mark.parametrize("place", PLACES)
def test_a_row_of_another_length_does_not_pass_for_a_null(place, misfit):
    rows = [misfit if row == place else [] if row == 100 else [1, 2] for row in range(ROWS)]
    with pytest.raises(tfmeta.DataError, match=f"row {place}:"):
        converted(DENSE, rows, [100])


@pytest.mark.parametrize("representation", ['varlen_sparse_tensor { column_name: "x" }', SPARSE])
def test_rows_of_every_length_get_their_indices(representation):
    rows = [list(range(row * 7 % 61)) for row in range(ROWS)]
    tensor = converted(representation, rows)
    assert tensor.indices.tolist() == [[row, place] for row in range(ROWS) for place in rows[row]]
    assert tensor.dense_shape.tolist() == [ROWS, 60]


@pytest.mark.parametrize("misfit", [[5, 4], [5, 60], [-1, 5]], ids=["falls", "too-large", "negative"])
@pytest.mark.parametrize("place", PLACES)
def test_one_bad_index_among_many_is_found(place, misfit):
    with pytest.raises(tfmeta.DataError, match=f"row {place}:"):
        converted(SPARSE, [misfit if row == place else [1, 9, 30] for row in range(ROWS)])


def test_threads_build_the_same_tensors_and_name_the_same_row(monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "3")
    rows = [list(range(row * 7 % 13)) for row in range(5000)]
    pairs = [None if row % 9 == 0 else [row, -row] for row in range(5000)]
    texts = {
        "dense": DENSE.replace('"x"', '"pairs"'),
        "sparse": SPARSE,
        "varlen": 'varlen_sparse_tensor { column_name: "x" }',
    }
    wanted = {name: text_format.Parse(text, tfmeta.proto.TensorRepresentation()) for name, text in texts.items()}
    batch = pa.record_batch({"x": rows, "pairs": pairs})
    converter = tfmeta.TensorConverter(batch.schema, wanted)
    tensors = converter.convert(batch)
    indices = [[row, place] for row, places in enumerate(rows) for place in places]
    assert list(tensors) == list(texts)
    assert tensors["sparse"].indices.tolist() == tensors["varlen"].indices.tolist() == indices
    assert tensors["dense"].tolist() == [pair or [-1, -1] for pair in pairs]
    rows[4321] = [60]
    with pytest.raises(tfmeta.DataError, match="row 4321:"):
        converter.convert(pa.record_batch({"x": rows, "pairs": pairs}))


def test_new_arrays_can_be_made_writable_again():
    tensor = converted('varlen_sparse_tensor { column_name: "x" }', [[1, 2], [3]])
    tensor.indices.setflags(write=False)
    tensor.indices.setflags(write=True)
    assert tensor.indices.flags.writeable
    assert not tensor.values.flags.writeable
