"""The shape that a fixed_shape_tensor column states."""

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.values.support import HOLDERS, child, feature, found, in_memory, read, tensor

BAD_SHAPE = "INVALID_FEATURE_SHAPE"
VALUES = np.arange(96, dtype=np.float32)


def images(shape=(4, 4, 3), permutation=None):
    kind = pa.fixed_shape_tensor(pa.float32(), shape, permutation=permutation)
    return pa.ExtensionArray.from_storage(kind, pa.FixedSizeListArray.from_arrays(VALUES, 48))


def shaped(*sizes):
    dimensions = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return f"type: FLOAT presence {{ min_fraction: 1 }} shape {{ {dimensions} }}"


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("shape", [(4, 4, 3), (48,), (16, 3), (1, 4, 4, 3), (2, 2, 4, 3)])
def test_dimensions_may_be_joined_or_split(tmp_path, holder, shape):
    data, schema = holder(tmp_path, images()), feature(shaped(*shape))
    assert found(data, schema, group="") == found(tfmeta.compute_statistics(data), schema) == []
    assert tensor(data, schema).tolist() == VALUES.reshape(2, *shape).tolist()


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("shape", [(3, 4, 4), (3, 16), (1, 3, 4, 4)])
def test_another_order_is_refused(tmp_path, holder, shape):
    data, schema = holder(tmp_path, images()), feature(shaped(*shape))
    assert found(data, schema) == found(data, schema, group="") == [(BAD_SHAPE, 2)]
    assert found(tfmeta.compute_statistics(data), schema) == [(BAD_SHAPE, None)]
    with pytest.raises(tfmeta.DataError, match=r"shape \[4, 4, 3\]"):
        tensor(data, schema)


def test_a_converter_refuses_another_order():
    batch = pa.record_batch({"x": images()})
    converter = tfmeta.TensorConverter(batch.schema, tfmeta.tensor_representations(feature(shaped(3, 4, 4))))
    with pytest.raises(tfmeta.DataError, match=r"row 0: .* shape \[4, 4, 3\]"):
        converter.convert(batch)


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_permuted_column_has_its_logical_shape(tmp_path, holder):
    data = holder(tmp_path, images(permutation=[2, 0, 1]), images((3, 4, 4)))
    expected = np.concatenate([VALUES.reshape(2, 4, 4, 3).transpose(0, 3, 1, 2), VALUES.reshape(2, 3, 4, 4)])
    schema = tfmeta.infer_schema(data)
    assert [dimension.size for dimension in schema.feature[0].shape.dim] == [3, 4, 4]
    assert tensor(data, schema).tolist() == read(data).combine_chunks().to_numpy_ndarray().tolist() == expected.tolist()
    assert found(data, feature(shaped(4, 4, 3))) == [(BAD_SHAPE, 4)]


def test_below_a_list_or_a_struct():
    listed = pa.table({"x": pa.ListArray.from_arrays([0, 2], images())})
    assert found(listed, feature(shaped(2, 4, 4, 3)), group="") == found(listed, tfmeta.infer_schema(listed)) == []
    assert found(listed, feature(shaped(2, 3, 4, 4))) == [(BAD_SHAPE, 1)]
    nested = pa.table({"x": pa.StructArray.from_arrays([images()], ["y"])})
    assert found(nested, child(shaped(3, 4, 4))) == [(BAD_SHAPE, 2)]


def test_shards_of_two_shapes_are_not_one_column():
    with pytest.raises(tfmeta.DataError, match="no type holds both"):
        read(in_memory(None, images(), images((3, 4, 4))))


def test_an_update_takes_the_columns_shape():
    data = pa.table({"x": images()})
    assert found(data, tfmeta.update_schema(feature(shaped(3, 4, 4)), data)) == []
