"""Which tensors come out, and that validation blames just the rows that cannot give them."""

import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import command, schema_of
from tests.transforms.support import LISTS, declared, feature, invalid_rows, of_x, plain, specs, tensors, transform, xs


def test_a_declared_default_fills_a_null_row_and_counts_as_an_id():
    text = feature("x", "INT") + transform("x", "x", "bucketize { boundary: 5 }")
    schema = schema_of(text + declared("d", 'dense_tensor { column_name: "x" default_value { int_value: 2 } }'))
    data = xs([9, None, 1])
    assert {name: plain(tensor) for name, tensor in tensors(data, schema).items()} == {"d": [1, 2, 0]}
    assert (specs(data, schema)["d"].num_ids, invalid_rows(data, schema)) == (3, [])


def test_a_declared_tensor_may_mix_a_feature_with_a_transform():
    text = feature("w", "FLOAT", LISTS) + feature("k", "BYTES", LISTS)
    text += transform("i", "k", 'vocabulary { value: ["a", "b"] reserved: 0 }')
    text += declared(
        "s", 'sparse_tensor { value_column_name: "w" index_column_names: "i" dense_shape { dim { size: 3 } } }'
    )
    data = pa.table({"w": [[0.5, 2.0], [1.0]], "k": [["b", "a"], []]})
    assert invalid_rows(data, schema_of(text), group=None) == [1]
    assert tensors(data[:1], schema_of(text))["s"].to_dense().tolist() == [[0, 2, 0.5]]


def test_a_null_is_laid_at_its_own_input():
    schema = schema_of(feature("a", "INT") + feature("b", "INT") + transform("t", ["a", "b"], "log1p {}"))
    (anomaly,) = tfmeta.validate(pa.table({"a": [1, 2], "b": [1, None]}), schema, group="").anomalies
    assert (anomaly.feature, anomaly.tensor, anomaly.count, "fill" in anomaly.hint) == (("b",), "t", 1, True)


def test_without_a_group_only_declared_tensors_are_checked():
    assert tfmeta.validate(xs([-5.0]), of_x("FLOAT", "log1p {}")).ok


def test_an_unfitted_schema_validates_with_a_group_and_says_what_it_left_out():
    report = tfmeta.validate(xs([1]), of_x("INT", "z_score {}"), group="")
    assert (report.ok, ["fit" in each.reason for each in report.unchecked]) == (True, [True])


def test_a_step_that_does_not_suit_the_data_fails_validation():
    schema = of_x("INT", "pad { length: 2 }", size="")
    assert tfmeta.validate(xs([[1]]), schema, group="").ok
    assert [each.tensor for each in tfmeta.validate(xs([1]), schema, group="").anomalies] == ["t"]


def test_fit_settles_whether_an_input_is_flat():
    fitted = tfmeta.fit(xs([0, 2]), of_x("INT", "min_max {}", size=""))
    assert tensors(xs([[1], [2]]), fitted)["t"].tolist() == [0.5, 1]
    assert invalid_rows(xs([[1], [], [1, 2]]), fitted) == [1, 2]
    fitted = tfmeta.fit(xs([[0, 2]]), of_x("INT", "min_max {}", size=""))
    assert plain(tensors(xs([1, None]), fitted)["t"]) == [[0.5], []]
    assert invalid_rows(xs([[[1]], []]), fitted) == [0]


@pytest.mark.parametrize("key", ["input", "sql"])
def test_a_float_is_rounded_to_the_width_that_fit_saw(key):
    schema = schema_of(feature("x", "FLOAT") + transform("t", "x", "bucketize { count: 2 }", key=key))
    fitted = tfmeta.fit(xs([0.0, 0.1], pa.float32()), schema)
    assert tensors(xs([0.1]), fitted)["t"].tolist() == [1]  # As a double, 0.1 is below the float32 0.1.


def test_an_integer_need_fit_the_width_that_fit_saw_only_if_it_keeps_it():
    narrow, wide = xs([1], pa.int8()), xs([1000])
    assert tensors(wide, tfmeta.fit(narrow, of_x("INT", "z_score {}")))["t"].tolist() == [999]
    assert invalid_rows(wide, tfmeta.fit(narrow, of_x("INT", "clip { min: 0 }"))) == [0]


def test_times_are_counted_in_the_unit_that_fit_saw():
    days = [datetime.datetime(2026, 1, day) for day in (1, 2, 3)]
    fitted = tfmeta.fit(xs(days, pa.timestamp("ms")), of_x("INT", "min_max {}"))
    for unit in ("s", "ns"):
        assert tensors(xs(days, pa.timestamp(unit)), fitted)["t"].tolist() == [0, 0.5, 1]


def test_nested_lists_are_not_folded_into_another_shape():
    schema = of_x("INT", "clip { max: 9 }", size="shape { dim { size: 3 } dim { size: 2 } }")
    assert invalid_rows(xs([[[1, 2], [3, 4], [5, 6]], [[1, 2, 3], [4, 5, 6]]]), schema) == [1]


def test_every_format_gives_the_same_tensors_and_invalid_rows(tmp_path):
    text = feature("x", "FLOAT") + feature("y", "BYTES", LISTS) + transform("t", "x", "log1p {}", "z_score {}")
    text += transform("ids", "y", "vocabulary {}") + transform("twice", "2 * x", "clip { min: 0 }", key="sql")
    data = pa.table({"x": pa.array([0.5, 7, -2, None], pa.float32()), "y": [["a"], None, ["b", "a"], []]})
    fitted = tfmeta.fit(data, schema_of(text))
    for extension in ("parquet", "arrow", "csv", "jsonl", "tfrecord"):
        tfmeta.validate(data, fitted, good=(path := tmp_path / f"all.{extension}"))
        assert invalid_rows(path, fitted) == [2, 3]
        for schema in (fitted, tfmeta.fit(path, fitted)):
            with pytest.warns(tfmeta.Notice, match="skipped 2"):
                found = {name: plain(each) for name, each in tensors(path, schema, on_invalid="skip").items()}
            assert found == {"t": [-1, 1], "ids": [[2], []], "twice": [1, 14]}


def test_a_field_of_a_struct_is_an_input():
    text = f'feature {{ name: "s" type: STRUCT struct_domain {{ {feature("a", "INT")} {feature("b", "INT")} }} }}'
    schema = schema_of(text + transform("t", "s.a", "fill { number: 7 }"))
    for rows, expected in [([{"a": 1, "b": 2}, None], [1, 7]), ([[{"a": None, "b": 2}], None], [[7], []])]:
        batch = tensors(pa.table({"s": rows}), schema)
        assert (set(batch), plain(batch["t"])) == ({"t", "s.b"}, expected)


def test_an_unreadable_cell_is_never_filled(tmp_path):
    (path := tmp_path / "a.csv").write_text("x\n1\noops\n")
    for more in ("", "deprecated: true", "severity: WARNING"):
        schema = schema_of(feature("x", "INT", more) + transform("t", "x", "fill { number: 0 }"))
        assert not tfmeta.validate(path, schema, group="").ok
        with pytest.raises(tfmeta.DataError, match="line 3"):
            tensors(path, schema)


def test_a_sensitive_value_stays_out_of_the_error():
    schema = schema_of(feature("x", "FLOAT", "sensitive: true") + transform("t", "x", "log1p {}"))
    with pytest.raises(tfmeta.DataError) as raised:
        tensors(xs([-1234.5]), schema)
    assert "1234" not in str(raised.value)


@pytest.mark.parametrize("sql", ["x", "x * 1", "x[1]"])
def test_sql_on_lists_of_one_value_is_flat_and_keeps_its_type(sql):
    schema, data = schema_of(feature("x", "FLOAT") + transform("t", sql, key="sql")), xs([[0.5], [1.5]])
    assert tensors(data, tfmeta.fit(data, schema))["t"].tolist() == [0.5, 1.5]


def test_without_data_sql_takes_lists_from_the_schema():
    text = feature("x", "INT", LISTS) + transform("t", "x[2:]", "pad { length: 2 }", key="sql")
    assert tfmeta.lint_schema(schema_of(text)) == []
    assert tfmeta.lint_schema(schema_of(text.replace("x[2:]", "x"))) == []


def test_sql_may_give_lists_and_its_failures_are_invalid_rows():
    text = feature("x", "BYTES") + transform("t", "string_split(x, ',')::BIGINT[]", "pad { length: 2 }", key="sql")
    data = xs(["1,2,3", None, "a"])
    assert invalid_rows(data, schema_of(text)) == [2]
    assert tensors(data[:2], schema_of(text))["t"].tolist() == [[1, 2], [0, 0]]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (transform("t", "x") * 2, "two transforms named 't'"),
        (transform("t", "xx"), "did you mean 'x'"),
        ('transform { name: "t" }', "either input or sql"),
        (transform("t", ["x", "many"]), "must be flat"),
        (transform("t", ["x", "word"]), "both strings and numbers"),
    ],
)
def test_faulty_transforms(text, complaint):
    features = feature("x", "INT") + feature("many", "INT", LISTS) + feature("word", "BYTES")
    with pytest.raises(tfmeta.SchemaError, match=complaint):
        tensors(xs([1]), schema_of(features + text))


def test_a_converter_is_not_given_a_tensor_that_it_would_build_from_raw_values():
    with pytest.raises(tfmeta.SchemaError, match="Preprocessor"):
        tfmeta.tensor_representations(schema_of(feature("x", "INT") + transform("x", "x", "log1p {}")))


def test_parquet_has_a_column_for_each_tensor(tmp_path):
    text = feature("x", "BYTES", LISTS) + feature("deep", "INT", "") + feature("at", "INT", LISTS)
    text += transform("box", "x", "pad { length: 2 }") + transform("half", "at", 'cast { dtype: "float16" }')
    text += declared(
        "s", 'sparse_tensor { value_column_name: "x" index_column_names: "at" dense_shape { dim { size: 9 } } }'
    )
    tfmeta.save_schema(schema_of(text), tmp_path / "s.pb")
    pq.write_table(pa.table({"x": [["a"], None], "deep": [[[1], []], None], "at": [[4], []]}), tmp_path / "in.parquet")
    assert command("materialize", "in.parquet", "--schema", "s.pb", "-o", "out.parquet", cwd=tmp_path).returncode == 0
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.schema.field("half").type.value_type == pa.from_numpy_dtype(np.float16)
    assert table.to_pydict() == {
        "s": [{"indices_0": [4], "values": [b"a"]}, {"indices_0": [], "values": []}],
        "box": [[b"a", b""], [b"", b""]],
        "half": [[4], []],
        "deep": [[[1], []], []],
    }
