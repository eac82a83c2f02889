"""materialize, and what validate says of the same data."""

import json
import pickle

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import blamed, schema_of
from tests.tensors.plain import declared, dense, ragged, rows_of, sparse, varlen

LABEL = 'feature { name: "y" type: INT presence { min_fraction: 1 } shape {} int_domain { max: 99 } }'
INTS = 'feature { name: "x" type: INT }'


def shards(folder, *tables):
    for number, table in enumerate(tables):
        pq.write_table(pa.table(table), folder / f"part-{number}.parquet")
    return folder


def only_tensor(data, schema, **options):
    assert tfmeta.validate(data, schema, group="", **options).ok
    (batch,) = tfmeta.materialize(data, schema, **options)
    return batch["t"]


@pytest.mark.parametrize(("drop_last", "sizes"), [(False, [4, 4, 2]), (True, [4, 4])])
def test_batches_have_the_exact_size_across_shards(tmp_path, drop_last, sizes):
    parts = [range(3), range(0), range(3, 4), range(4, 10)]
    data = shards(
        tmp_path, *({"y": pa.array(part, "int64"), "x": [[row] * (row % 3) for row in part]} for part in parts)
    )
    batches = list(tfmeta.materialize(data, schema_of(LABEL + INTS), batch_size=4, drop_last=drop_last))
    assert [len(batch["y"]) for batch in batches] == sizes
    assert batches[0]["y"].tolist() == [0, 1, 2, 3]
    assert batches[0]["x"] == tfmeta.SparseTensor([[1, 0], [2, 0], [2, 1]], [1, 2, 2], [4, 2])


def test_raise_names_file_row_and_cause_after_the_full_batches(tmp_path):
    data = shards(tmp_path, {"y": [1, 2, 3]}, {"y": [4, 5, 100, None]})
    batches = tfmeta.materialize(data, schema_of(LABEL), batch_size=2)
    assert [next(batches)["y"].tolist() for _ in range(2)] == [[1, 2], [3, 4]]
    with pytest.raises(tfmeta.DataError, match=r"part-1\.parquet, row 2: feature 'y' holds .* maximum of 99: 100"):
        next(batches)


def test_skip_drops_rows_and_says_how_many(tmp_path):
    (data := tmp_path / "a.csv").write_text("y\n1\n100\nmany\n2\n3,4\n5\n")
    batches = tfmeta.materialize(data, schema_of(LABEL), batch_size=2, on_invalid="skip")
    with pytest.warns(tfmeta.Notice, match=r"skipped 3 of 6 rows as invalid; the first was .*a\.csv, line 3"):
        assert [batch["y"].tolist() for batch in batches] == [[1, 2], [5]]
    assert (batches.rows, batches.skipped) == (3, 3)


def test_an_unreadable_cell_never_takes_the_default_even_in_a_deprecated_feature(tmp_path):
    (data := tmp_path / "a.csv").write_text("x\n1\nmany\n")
    schema = schema_of('feature { name: "x" type: INT deprecated: true }' + declared(t=dense(default="int_value: 0")))
    assert blamed(tfmeta.validate(data, schema)) == {("x", "UNEXPECTED_DATA_TYPE"): [1]}
    with pytest.raises(tfmeta.DataError, match="line 3"):
        list(tfmeta.materialize(data, schema))


def test_skipping_rows_of_short_string_views():
    """Before pyarrow 25, what is left of them has a null buffer, which Arrow's C interface crashes on."""
    words = pa.table({"x": pa.array([["a"], ["no"], ["b"]], pa.large_list(pa.string_view()))})
    schema = schema_of('feature { name: "x" type: BYTES string_domain { value: ["a", "b"] } }')
    with pytest.warns(tfmeta.Notice, match="skipped 1"):
        (batch,) = tfmeta.materialize(words, schema, on_invalid="skip")
    assert batch["x"].values.tolist() == [b"a", b"b"]


def test_tolerated_faults_do_not_stop_it():
    schema = schema_of(
        """feature { name: "x" type: BYTES presence { min_fraction: 0.5 } string_domain { value: "a" }
                     distribution_constraints { min_domain_mass: 0.5 } }"""
        + declared(t=dense(default='bytes_value: ""'))
    )
    assert only_tensor(pa.table({"x": ["a", "b", None]}), schema).tolist() == [b"a", b"b", b""]


def test_a_tolerance_does_not_excuse_what_a_tensor_needs():
    schema = schema_of('feature { name: "x" type: INT presence { min_fraction: 0.5 } }' + declared(t=dense()))
    (anomaly,) = tfmeta.validate(pa.table({"x": [1, None, 3]}), schema).anomalies
    assert (anomaly.type, anomaly.tensor, anomaly.count) == ("FEATURE_TYPE_LOW_FRACTION_PRESENT", "t", 1)
    assert anomaly.examples[0].row == 1


def test_an_absent_optional_column_is_null_in_every_row():
    schema = schema_of(LABEL + 'feature { name: "x" type: FLOAT }' + declared(t=dense(2, default="float_value: 1")))
    with pytest.warns(tfmeta.Notice, match="no column 'x'"):
        tensor = only_tensor(pa.table({"y": [1]}), schema)
    assert (tensor.dtype, tensor.tolist()) == (np.float32, [[1, 1]])


def test_tensors_outside_the_environment_are_left_out():
    schema = schema_of(
        'default_environment: ["TRAINING", "SERVING"]' + LABEL[:-1] + 'not_in_environment: "SERVING" }' + INTS
    )
    data = pa.table({"x": [1]})
    assert tfmeta.validate(data, schema, group="", environment="SERVING").ok
    assert list(tfmeta.materialize(data, schema, environment="SERVING").specs) == ["x"]
    with pytest.raises(tfmeta.DataError, match="row 0: feature 'y' lacks"):
        list(tfmeta.materialize(data, schema, environment="TRAINING"))


@pytest.mark.parametrize(
    ("first", "second", "dtype", "rows"),
    [
        pytest.param(pa.array([1], "int8"), [[2**40]], "int64", [[1], [2**40]], id="narrow-flat-then-wide-list"),
        pytest.param(pa.array([255], "uint8"), pa.array([-1], "int8"), "int16", [[255], [-1]], id="signs-differ"),
        pytest.param(pa.array([[]], pa.list_(pa.int64())), [[[1]]], "int64", [[], [[1]]], id="empty-then-nested"),
        pytest.param(pa.nulls(1), [[[1]]], "int64", [[], [[1]]], id="null-typed-then-nested"),
        pytest.param(
            pa.nulls(1, pa.float64()), pa.array([1], "int8"), "int8", [[], [1]], id="all-null-of-another-type"
        ),
        pytest.param(pa.nulls(1, pa.list_(pa.int64())), [[[1]]], "int64", [[], [[1]]], id="all-null-of-another-depth"),
    ],
)
def test_shards_of_different_types_give_one_dtype_and_rank(tmp_path, first, second, dtype, rows):
    tensor = only_tensor(shards(tmp_path, {"x": first}, {"x": second}), schema_of(INTS + declared(t=ragged())))
    assert (tensor.dtype, tensor.to_list()) == (np.dtype(dtype), rows)


@pytest.mark.parametrize(
    ("first", "second", "anomaly_type"),
    [
        pytest.param([[1]], [None, [[1]]], "VALUE_NESTEDNESS_MISMATCH", id="depths"),
        pytest.param([-1], pa.array([None, 2**63], "uint64"), "UNEXPECTED_DATA_TYPE", id="no-common-integer"),
        pytest.param(
            pa.array([1], "timestamp[ms]"), pa.array([None, 1], "timestamp[us]"), "UNEXPECTED_DATA_TYPE", id="units"
        ),
    ],
)
def test_shards_that_no_one_spec_fits_are_reported_where_they_fail(tmp_path, first, second, anomaly_type):
    data, schema = shards(tmp_path, {"x": first}, {"x": second}), schema_of(INTS + declared(t=ragged()))
    (anomaly,) = tfmeta.validate(data, schema).anomalies
    assert (anomaly.type, anomaly.tensor, anomaly.count) == (anomaly_type, "t", 1)
    assert anomaly.examples[0].place.endswith("part-1.parquet, row 1")
    with pytest.raises(tfmeta.DataError, match=r"part-1\.parquet, row 1: "):
        list(tfmeta.materialize(data, schema))


def test_a_stream_has_the_types_of_its_first_batch():
    batches = [pa.record_batch({"x": pa.array([1], "int8")}), pa.record_batch({"x": [1000]})]
    schema = schema_of(INTS + declared(t=dense()))
    assert only_tensor(batches, schema).tolist() == [1, 1000]
    assert blamed(tfmeta.validate(iter(batches), schema)) == {("x", "UNEXPECTED_DATA_TYPE"): [1]}
    with pytest.raises(tfmeta.DataError, match="row 1: feature 'x' holds int64 values"):
        list(tfmeta.materialize(iter(batches), schema))


def test_the_depth_of_text_is_found_however_late_it_shows(tmp_path):
    for name, row in [("a", {"y": 1}), ("b", {"y": 2, "x": [[0.1], []]})]:
        (tmp_path / f"{name}.jsonl").write_text(json.dumps(row) + "\n")
    schema = schema_of(LABEL + 'feature { name: "x" type: FLOAT }' + declared(t=ragged()))
    assert only_tensor(tmp_path, schema).to_list() == [[], [[0.1], []]]


def test_tfrecord_keeps_float32_and_sequences_have_two_levels(tmp_path):
    schema = schema_of(
        """feature { name: "x" type: FLOAT }
        feature { name: "##SEQUENCE##" type: STRUCT struct_domain { feature { name: "steps" type: INT } } }"""
    )
    table = pa.table({"x": [[0.5], None], "##SEQUENCE##": [{"steps": None}, {"steps": [[1], [2, 3]]}]})
    assert tfmeta.validate(table, schema, group="", good=tmp_path / "a.tfrecord").ok
    (batch,) = tfmeta.materialize(tmp_path / "a.tfrecord", schema)
    assert (batch["x"].dtype, rows_of(batch["x"])) == (np.float32, [[((0,), 0.5)], []])
    assert batch["##SEQUENCE##.steps"].to_list() == [[], [[1], [2, 3]]]


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        pytest.param(INTS + declared(t=varlen("z")), [1], "'z', which the schema lacks", id="dangling"),
        pytest.param('feature { name: "x" type: INT shape {} }', [1], "may be missing", id="optional-shape"),
        pytest.param(INTS + declared(t=dense(-1)), [1], "must be known", id="unknown-dimension"),
        pytest.param(
            INTS + declared(t=dense(default="int_value: -1")), pa.array([1], "uint8"), "fit in uint8", id="default"
        ),
    ],
)
def test_a_tensor_that_cannot_be_built_fails_both(text, column, message):
    data, schema = pa.table({"x": column}), schema_of(text)
    (anomaly,) = tfmeta.validate(data, schema, group="").anomalies
    assert message in anomaly.message
    assert anomaly.tensor is not None
    with pytest.raises(tfmeta.SchemaError, match=message):
        tfmeta.materialize(data, schema)


def test_implied_and_named_tensors_are_checked_only_with_their_group():
    schema, data = schema_of(INTS + declared("model", t=dense(3))), pa.table({"x": [[1, None], [1, 2]]})
    assert tfmeta.validate(data, schema).ok
    assert blamed(tfmeta.validate(data, schema, group="")) == {("x", "INVALID_FEATURE_SHAPE"): [0]}
    assert blamed(tfmeta.validate(data, schema, group="model")) == {("x", "INVALID_FEATURE_SHAPE"): [0, 1]}


def test_a_sparse_feature_and_its_tensor_make_one_anomaly_of_one_fault():
    schema = schema_of(
        INTS
        + 'feature { name: "i" type: INT }'
        + 'sparse_feature { name: "s" index_feature { name: "i" } value_feature { name: "x" } }'
    )
    (anomaly,) = tfmeta.validate(pa.table({"x": [[1]], "i": [[0, 1]]}), schema, group="").anomalies
    assert (anomaly.feature, anomaly.tensor, anomaly.message) == (("s",), "s", "1 row holds lists of unequal lengths")


def test_of_two_features_with_one_name_the_first_counts():
    schema = schema_of('feature { name: "t" type: INT } feature { name: "t" type: FLOAT shape {} }')
    assert rows_of(only_tensor(pa.table({"t": [1]}), schema)) == [[((0,), 1)]]


def test_a_used_validator_pickles_and_splits_by_tensors():
    validator, batch = tfmeta.Validator(schema_of(INTS + declared(t=dense(2)))), pa.record_batch({"x": [[1], [2, 3]]})
    assert not validator.validate(batch).ok
    good, bad = pickle.loads(pickle.dumps(validator)).split(batch)
    assert (good["x"].to_pylist(), bad["x"].to_pylist()) == ([[2, 3]], [[1]])


@pytest.mark.parametrize(
    ("text", "anomalies", "unchecked"),
    [
        pytest.param(dense(2, default="int_value: 0"), [], 0, id="holds"),
        pytest.param(dense(3), ["FEATURE_TYPE_LOW_FRACTION_PRESENT", "INVALID_FEATURE_SHAPE"], 0, id="broken"),
        pytest.param(sparse(), [], 1, id="unknown"),
    ],
)
def test_stored_statistics_settle_what_they_can(text, anomalies, unchecked):
    statistics = tfmeta.compute_statistics(pa.table({"x": [[1, 2], None]}))
    report = tfmeta.validate_statistics(statistics, schema_of(INTS + declared(t=text)))
    assert ([anomaly.type for anomaly in report.anomalies], len(report.unchecked)) == (anomalies, unchecked)


@pytest.mark.parametrize("option", [{"batch_size": 0}, {"batch_size": 1.5}, {"to": "tf"}, {"on_invalid": "drop"}])
def test_wrong_arguments_are_refused_at_the_call(option):
    with pytest.raises(tfmeta.UsageError, match=next(iter(option))):
        tfmeta.materialize(pa.table({"y": [1]}), schema_of(LABEL), **option)


def test_data_without_rows_gives_a_notice():
    with pytest.warns(tfmeta.Notice, match="no rows"):
        assert not list(tfmeta.materialize(pa.table({"y": pa.array([], "int64")}), schema_of(LABEL)))


def test_an_absent_label_points_to_environments():
    with pytest.raises(tfmeta.DataError, match=r"row 0: feature 'y' lacks .* name an environment"):
        list(tfmeta.materialize(pa.table({"x": [1]}), schema_of(LABEL + INTS)))


@pytest.mark.parametrize("layout", ["runs", "extension"])
def test_rows_are_skipped_in_layouts_that_arrow_cannot_take_from(layout):
    words = pa.array(["a", None, "b", "c"], pa.string_view())
    if layout == "runs":
        words = pa.RunEndEncodedArray.from_arrays([1, 2, 3, 4], words.cast(pa.string()))
    else:
        words = pa.ExtensionArray.from_storage(pa.json_(words.type), words)
    data = pa.table({"x": pa.ListArray.from_arrays([0, 1, 2, 4], words)})
    schema = schema_of('feature { name: "x" type: BYTES }' + declared(t=ragged()))
    with pytest.warns(tfmeta.Notice, match="skipped 1 of 3"):
        (batch,) = tfmeta.materialize(data, schema, on_invalid="skip")
    assert batch["t"].to_list() == [[b"a"], [b"b", b"c"]]


@pytest.mark.parametrize(("drop_last", "rows"), [(False, 23), (True, 21)])
def test_many_batches_of_numbers_from_each_shard(tmp_path, drop_last, rows):
    parts = [range(10), range(10, 11), range(11, 23)]
    data = shards(tmp_path, *({"y": part, "x": [[row, -row] for row in part]} for part in parts))
    schema = schema_of(LABEL + 'feature { name: "x" type: INT presence { min_fraction: 1 } shape { dim { size: 2 } } }')
    batches = tfmeta.materialize(data, schema, batch_size=3, drop_last=drop_last)
    expected = [range(rows)[start : start + 3] for start in range(0, rows, 3)]
    assert [(batch["y"].tolist(), batch["x"].tolist()) for batch in batches] == [
        (list(own), [[row, -row] for row in own]) for own in expected
    ]
