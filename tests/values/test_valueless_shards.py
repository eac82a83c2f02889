"""A shard that has no values in a column has no say in its type."""

import pyarrow as pa
import pytest

import tfmeta
from tests.values.support import HOLDERS, found, in_memory, in_parquet, read

FILLED = [["a", "b"], [2**60 + 1], [[1, 2]], [{"y": "a"}], pa.array([5], pa.timestamp("ms"))]
IDLE = [pa.float64(), pa.string(), pa.timestamp("ns"), pa.list_(pa.list_(pa.bool_())), pa.struct({"y": pa.int8()})]


@pytest.mark.parametrize("rows", [0, 2])
@pytest.mark.parametrize("idle", IDLE, ids=str)
@pytest.mark.parametrize("filled", list(map(pa.array, FILLED)), ids=lambda array: str(array.type))
def test_whatever_its_stored_type(tmp_path, filled, idle, rows):
    data = in_parquet(tmp_path / "in", pa.nulls(rows, idle), filled)
    schema, expected = tfmeta.infer_schema(data, tensors=True), [None] * rows + filled.to_pylist()
    assert read(data).to_pylist() == read(data, schema).to_pylist() == expected
    assert read(data).type == filled.type
    assert found(data, schema, good=tmp_path / "good.parquet") == []
    assert read(tmp_path / "good.parquet").to_pylist() == expected
    assert len(list(tfmeta.materialize(data, schema))) == 1


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("filled", "idle"),
    [
        pytest.param([["a"]], pa.array([[], [None]], pa.list_(pa.float64())), id="in-a-list"),
        pytest.param([{"y": "a"}], pa.array([{"y": None}], pa.struct({"y": pa.float64()})), id="in-a-struct"),
    ],
)
def test_below_lists_and_structs(tmp_path, holder, filled, idle):
    assert read(holder(tmp_path, filled, idle)).to_pylist() == filled + idle.to_pylist()


def test_beside_a_text_file(tmp_path):
    (in_parquet(tmp_path, pa.nulls(1, pa.float64())) / "1.csv").write_text("x\nspring\n")
    assert read([tmp_path / "0.parquet", tmp_path / "1.csv"]).to_pylist() == [None, "spring"]


def test_where_no_shard_has_values_the_first_type_stands():
    assert read(in_memory(None, pa.nulls(1, pa.string()), pa.nulls(1, pa.float64()))).type == pa.string()
