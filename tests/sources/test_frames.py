"""Data frames whose cells are Python objects, or whose columns have types that Arrow lacks."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.sources.samples import SMALL_X, read
from tests.support import blamed, schema_of

ODD = ("x", "UNEXPECTED_DATA_TYPE")
NOON = dt.datetime(2024, 5, 1, 12)
NAN = float("nan")


def objects(*cells):
    column = np.empty(len(cells), object)
    for row, cell in enumerate(cells):
        column[row] = cell
    return pd.DataFrame({"x": pd.Series(column, dtype=object)})


def polars_objects(*cells):
    return pl.DataFrame({"x": pl.Series(cells, dtype=pl.Object)})


def x_of(demands):
    return schema_of(f'feature {{ name: "x" {demands} }}')


@pytest.mark.parametrize("frame_of", [objects, polars_objects])
@pytest.mark.parametrize(
    ("kind", "cells", "rows"),
    [
        pytest.param("INT", [1, None, "three", 4], [2], id="word-among-integers"),
        pytest.param("INT", ["one", "two", 3], [0, 1], id="the-schema-outvotes-the-cells"),
        pytest.param("BYTES", ["a", 2, 3], [1, 2], id="numbers-among-text"),
        pytest.param("INT", [NOON, 5, NOON], [1], id="number-among-datetimes"),
        pytest.param("INT", [1.5, NOON], [0], id="number-before-a-datetime"),
        pytest.param("INT", [NOON.date(), NOON.date(), NOON], [2], id="datetime-among-dates"),
        pytest.param("INT", [NOON, NOON.replace(tzinfo=dt.UTC), NOON], [1], id="one-zoned-time"),
        pytest.param("INT", [dt.timedelta(1), 3], [1], id="number-among-durations"),
        pytest.param("INT", [[NOON], [NOON, 5], []], [1], id="inside-a-list"),
        pytest.param("INT", [[1], 2, [3]], [1], id="number-among-lists"),
        pytest.param("INT", [-1, 2**64, 2**63], [1, 2], id="beyond-64-bits"),
        pytest.param("INT", [2**53 + 1, 2.5], [1], id="fraction-beside-a-large-integer"),
        pytest.param("FLOAT", [2**53 + 1, 2.5], [0], id="integer-that-would-be-rounded"),
        pytest.param("BYTES", ["a", "\ud800"], [1], id="half-a-character"),
        pytest.param("FLOAT", [1j, None, object()], [0, 2], id="no-arrow-type"),
        pytest.param("STRUCT", [{"a": 1}, {"a": "b"}, {"a": 2}, {3: 4}], [1, 3], id="inside-a-dict"),
    ],
)
def test_an_odd_cell_is_located(frame_of, kind, cells, rows):
    assert blamed(tfmeta.validate(frame_of(*cells), x_of(f"type: {kind}")))[ODD] == rows


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        pytest.param([1, NAN, pd.NA, None], [1, None, None, None], id="missing"),
        pytest.param([["a", NAN, pd.NA], NAN], [["a", None, None], None], id="missing-text-in-a-list"),
        pytest.param([[NOON, pd.NaT]], [[NOON, None]], id="missing-time-in-a-list"),
        pytest.param([2**63, 1], [2**63, 1], id="unsigned"),
        pytest.param([Decimal("1.5"), 2.5], [1.5, 2.5], id="decimal-and-float"),
        pytest.param([pd.Timestamp(1), NOON], [pd.Timestamp(1), NOON], id="nanoseconds"),
        pytest.param([np.ma.array([1, 2], mask=[0, 1])], [[1, None]], id="masked"),
        pytest.param([np.array([1], ">i4"), None], [[1], None], id="big-endian"),
        pytest.param([np.array(["a"]), ("b",)], [["a"], ["b"]], id="arrays-and-tuples"),
        pytest.param([np.eye(2, dtype=int).T, None], [[[1, 0], [0, 1]], None], id="matrices"),
        pytest.param([np.ones((1, 2)), np.ones((2, 1))], [[[1, 1]], [[1], [1]]], id="matrices-of-two-shapes"),
        pytest.param([{"a": 1}, None, {"b": "c"}], [{"a": 1, "b": None}, None, {"a": None, "b": "c"}], id="dicts"),
    ],
)
def test_cells_keep_their_values(cells, expected):
    assert read(objects(*cells))["x"].to_pylist() == expected


def test_an_empty_array_keeps_its_type():
    assert read(objects(np.zeros(0, np.float32))).schema.types == [pa.list_(pa.float32())]


@pytest.mark.parametrize("cell", [np.array([NAN, 1], np.float32), [NAN, 1.0], [NAN], np.array([NAN], object)])
def test_nan_inside_a_cell_is_nan_and_a_whole_cell_is_missing(cell):
    frame = objects([0.5], cell, NAN)
    report = tfmeta.validate(frame, x_of("type: FLOAT float_domain { disallow_nan: true }"))
    assert blamed(report) == {("x", "FLOAT_TYPE_HAS_NAN"): [1]}
    assert read(frame)["x"].null_count == 1


def test_matrices_meet_their_shape_and_no_other():
    boxes = np.arange(24).reshape(3, 2, 4)
    demands = "type: INT presence {{ min_fraction: 1 }} shape {{ dim {{ size: {} }} dim {{ size: {} }} }}"
    (batch,) = tfmeta.materialize(objects(*boxes), x_of(demands.format(2, 4)))
    assert batch["x"].tolist() == boxes.tolist()
    assert not tfmeta.validate(objects(*boxes), x_of(demands.format(4, 3))).ok


def test_columns_that_pyarrow_refuses_are_read():
    frame = pd.get_dummies(pd.Series(["a", "b"]), sparse=True)
    frame["gaps"] = pd.arrays.SparseArray([NAN, 1.5])
    frame["swapped"] = np.array([1, 2], ">i4")
    expected = {"a": [True, False], "b": [False, True], "gaps": [None, 1.5], "swapped": [1, 2]}
    assert read(frame).to_pydict() == expected
    assert isinstance(frame["a"].dtype, pd.SparseDtype)
    assert blamed(tfmeta.validate(objects(1, "a", 1).astype("category"), SMALL_X)) == {ODD: [1]}


def test_polars_integers_of_128_bits():
    frame = pl.DataFrame({"x": [1, 100, 2**100], "y": [[1], None, []]}, {"x": pl.Int128, "y": pl.List(pl.Int128)})
    assert blamed(tfmeta.validate(frame.select("x"), SMALL_X)) == {ODD: [2], ("x", "INT_TYPE_BIG_INT"): [1]}
    assert read(frame.head(2).with_columns(z=7)).to_pydict() == {"x": [1, 100], "y": [[1], None], "z": [7, 7]}


def test_every_route_locates_the_cell(tmp_path):
    frame = objects(1, "two", 3)
    with pytest.raises(tfmeta.DataError, match=r"row 1: feature 'x' holds a value that is not a number: 'two'"):
        read(frame)
    with pytest.raises(tfmeta.DataError, match="row 1"):
        list(tfmeta.materialize(frame, SMALL_X))
    tfmeta.validate(frame, SMALL_X, good=tmp_path / "good.parquet", bad=tmp_path / "bad.parquet")
    assert read(tmp_path / "good.parquet").to_pydict() == {"x": [1, 3]}
    assert read(tmp_path / "bad.parquet")["tfmeta_raw"].to_pylist() == ["two"]


def test_rows_count_through_a_long_frame():
    cells = [0] * 300_000
    cells[5] = cells[299_999] = "word"
    assert blamed(tfmeta.validate(pd.DataFrame({"x": cells}), SMALL_X)) == {ODD: [5, 299_999]}


@given(st.lists(st.lists(st.sampled_from([1, 100, None, "word", 1j]), max_size=4), min_size=1, max_size=4))
def test_a_stream_of_frames_agrees_with_a_look_at_each_cell(parts):
    parts = [[0, *part] for part in parts]
    cells = [cell for part in parts for cell in part]
    expected = {
        ODD: [row for row, cell in enumerate(cells) if cell in ("word", 1j)],
        ("x", "INT_TYPE_BIG_INT"): [row for row, cell in enumerate(cells) if cell == 100],
    }
    report = tfmeta.validate((objects(*part) for part in parts), SMALL_X, max_examples=20)
    assert blamed(report) == {anomaly: rows for anomaly, rows in expected.items() if rows}


def test_split_sets_an_odd_cell_aside_and_keeps_its_text():
    frame = objects(1, "two", 100, 4).assign(note=["a", "b", "c", 5]).rename_axis("id")
    good, bad = tfmeta.Validator(schema_of(f'{SMALL_X} feature {{ name: "id" type: INT }}')).split(frame)
    assert good.to_pydict() == {"x": [1, 4], "note": ["a", None], "id": [0, 3], "tfmeta_raw": [None, "5"]}
    assert bad.select(["x", "tfmeta_raw"]).to_pydict() == {"x": [None, 100], "tfmeta_raw": ["two", None]}
    assert "UNEXPECTED_DATA_TYPE" in bad["tfmeta_reasons"][0][0].as_py()


def test_split_keeps_an_index_without_a_name():
    good, _ = tfmeta.Validator(SMALL_X).split(pd.DataFrame({"x": [1, 100, 3]}, [7, 9, 8]))
    assert good.to_pandas().index.tolist() == [7, 8]


def test_a_dataset_scan_says_that_it_loses_a_range_index(tmp_path):
    pd.DataFrame({"n": [1, 2]}, index=pd.RangeIndex(5, 7, name="x")).to_parquet(tmp_path / "a.parquet")
    with pytest.warns(tfmeta.Notice, match="leaves out 'x'"):
        tfmeta.validate(ds.dataset(tmp_path).filter(ds.field("n") > 1), x_of("type: INT"))


def test_a_few_floats_do_not_turn_integers_into_floats():
    assert read(objects([1, NAN], [2**53 + 1]))["x"].to_pylist() == [[1, None], [2**53 + 1]]
    (anomaly,) = tfmeta.validate(objects(1, 2, 2.5, 4.0, 5), x_of("type: INT")).anomalies
    assert [example.row for example in anomaly.examples] == [2]
    (anomaly,) = tfmeta.validate(objects([1, NAN]), x_of("type: FLOAT float_domain { disallow_nan: true }")).anomalies
    assert anomaly.type == "FLOAT_TYPE_HAS_NAN"


def test_numpy_days_are_times():
    assert read(objects(np.datetime64("2024-05-01"), None))["x"].to_pylist() == [dt.datetime(2024, 5, 1), None]


def test_an_extension_type_may_lie_over_another():
    ids = pa.ExtensionArray.from_storage(pa.opaque(pa.uuid(), "id", "shop"), pa.array([b"0" * 16], pa.uuid()))
    schema = x_of("type: BYTES presence { min_fraction: 1 } shape {}")
    assert tfmeta.validate(pa.table({"x": ids}), schema).ok
    (batch,) = tfmeta.materialize(pa.table({"x": ids}), schema)
    assert batch["x"].tolist() == [b"0" * 16]
