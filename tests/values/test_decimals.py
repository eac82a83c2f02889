"""decimal(p, 0), the integer of warehouses."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.values.support import HOLDERS, child, feature, found, in_memory, measured, read, tensor

ID = 2**53 + 1  # The first integer that no double holds.
WHOLE = pa.decimal128(38, 0)
SCALAR = "presence { min_fraction: 1 } shape {}"


def decimals(*values):
    return pa.array(values, WHOLE)


@pytest.mark.parametrize("holder", HOLDERS)
def test_they_meet_an_int_feature_exactly(tmp_path, holder):
    data, schema = holder(tmp_path / "in", decimals(ID - 1, ID)), feature(f"type: INT {SCALAR}")
    assert found(data, feature(f"type: INT int_domain {{ max: {ID - 1} }}")) == [("INT_TYPE_BIG_INT", 1)]
    assert found(data, feature("type: INT int_domain { is_categorical: true } unique_constraints { min: 2 }")) == []
    assert tensor(data, schema).tolist() == read(data, schema).to_pylist() == [ID - 1, ID]
    assert found(data, schema, good=tmp_path / "good.parquet") == []
    assert pq.read_table(tmp_path / "good.parquet")["x"].combine_chunks() == decimals(ID - 1, ID)


def test_they_are_inferred_as_int_and_still_meet_float():
    data, schema = pa.table({"x": decimals(3, ID)}), feature(f"type: FLOAT {SCALAR} float_domain {{ min: 3 }}")
    (inferred,) = tfmeta.infer_schema(data, ranges=True).feature
    assert (inferred.type, inferred.int_domain.max) == (tfmeta.proto.FeatureType.INT, ID)
    assert found(data, schema) == found(tfmeta.compute_statistics(data), schema) == []
    assert tensor(data, schema).dtype == "float64"
    assert read(data).type == read(data, schema).type == WHOLE


@pytest.mark.parametrize("kind", ["INT", "FLOAT"])
def test_their_statistics_serve_as_previous_under_either_type(kind):
    data = pa.table({"x": decimals(*range(20))})
    schema = feature(f"type: {kind} drift_comparator {{ jensen_shannon_divergence {{ threshold: 0.01 }} }}")
    statistics = tfmeta.compute_statistics(data)
    for current in (data, statistics):
        assert tfmeta.validate(current, schema, previous=statistics).drift[0].ok


def test_beside_shards_with_fractions_they_are_floats():
    data = in_memory(None, decimals(3), pa.array([Decimal("0.5")]))
    assert found(data, tfmeta.infer_schema(data)) == []
    assert (measured(data).num_stats.min, measured(data).num_stats.max) == (0.5, 3)
    assert tfmeta.infer_schema(data).feature[0].type == tfmeta.proto.FeatureType.FLOAT


def test_beside_shards_of_integers_they_are_integers():
    data = in_memory(None, decimals(ID), pa.array([1]))
    assert tensor(data, tfmeta.infer_schema(data)).ravel().tolist() == read(data).to_pylist() == [ID, 1]


@given(
    st.sampled_from([pa.decimal32(9, 0), pa.decimal64(18, 0), WHOLE, pa.decimal256(60, 0)]),
    st.lists(st.none() | st.integers() | st.sampled_from([2**63 - 1, 2**63, -(2**63), -(2**63) - 1, 2**64, 2**128])),
)
def test_past_int64_is_located(stored, numbers):
    numbers = [0, *(number for number in numbers if number is None or abs(number) < 10**stored.precision)]
    data, schema = pa.table({"x": pa.array([7, *numbers], stored)}).slice(1), feature("type: INT")
    expected = [(row, str(number)) for row, number in enumerate(numbers) if not -(2**63) <= (number or 0) < 2**63]
    anomalies = tfmeta.validate(data, schema, max_examples=len(numbers)).anomalies
    assert [(example.row, example.value) for anomaly in anomalies for example in anomaly.examples] == expected
    if not expected:
        assert read(data, schema).to_pylist() == numbers


def test_without_a_schema_past_int64_is_measured_as_float_with_a_notice():
    with pytest.warns(tfmeta.Notice, match="row 1 holds a whole number that does not fit"):
        schema = tfmeta.infer_schema(pa.table({"x": decimals(1, 2**64)}))
    assert schema.feature[0].type == tfmeta.proto.FeatureType.FLOAT


def test_below_lists_structs_and_maps():
    rows = [[{"y": ID}, None], None, [{"y": None}, {"y": 2**63}]]
    data = pa.table({"x": pa.array(rows, pa.list_(pa.struct({"y": WHOLE})))})
    anomalies = tfmeta.validate(data, child(f"type: INT int_domain {{ max: {ID - 1} }}")).anomalies
    assert [(each.type, each.examples[0].row) for each in anomalies] == [
        ("INT_TYPE_BIG_INT", 0),
        ("UNEXPECTED_DATA_TYPE", 2),
    ]
    data = pa.table({"x": pa.array([[(ID, 2)], None], pa.map_(WHOLE, WHOLE))})
    assert read(data, tfmeta.infer_schema(data)).to_pylist() == [[{"key": ID, "value": 2}], None]
    data = pa.table({"x": pa.array([[("k", ID)], None], pa.map_(pa.string(), WHOLE))})
    assert read(data, tfmeta.infer_schema(data)).to_pylist() == [[("k", ID)], None]


def test_a_converter_gives_integers_unless_its_default_is_a_float():
    def convert(column, **dense):
        batch = pa.record_batch({"x": column})
        representation = tfmeta.proto.TensorRepresentation(dense_tensor={"column_name": "x", **dense})
        return tfmeta.TensorConverter(batch.schema, {"t": representation}).convert(batch)["t"].tolist()

    assert convert(decimals(None, ID), default_value={"int_value": -1}) == [-1, ID]
    assert convert(decimals(None, 3), default_value={"float_value": 0.5}) == [0.5, 3]
    with pytest.raises(tfmeta.DataError, match=r"row 1: .* does not fit in 64 bits"):
        convert(decimals(1, 2**63))
