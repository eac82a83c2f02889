"""How requests are typed, and what bad ones get."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from functools import reduce
from types import MappingProxyType

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.serving.support import bits, blamed, refusal
from tests.support import schema_of
from tests.transforms.support import LISTS, feature, of_x, tensors, transform, xs

REQUIRED = "presence { min_fraction: 1 } shape {}"
GOOD = {"age": 30, "price": 2.5, "seen": ["a", "b"]}
SECOND = 1_767_225_600  # 2026-01-01.


@pytest.fixture(scope="module")
def fitted():
    text = feature("age", "INT", f"{REQUIRED} int_domain {{ min: 0 }}") + feature("price", "FLOAT")
    text += feature("seen", "BYTES", "") + transform("ids", "seen", "vocabulary {}", "pad { length: 3 }")
    text += transform("dense", ["age", "price"], "fill { number: 0 }", "log1p {}")
    return tfmeta.fit(pa.Table.from_pylist([GOOD]), schema_of(text))


@pytest.fixture(scope="module")
def prepare(fitted):
    return tfmeta.Preprocessor(fitted)


def both_ways(prepare, request):
    """The tensors of a dict, which must be those of any other mapping."""
    assert bits(prepare(request)) == bits(prepare(MappingProxyType(request)))
    return prepare(request)


def test_absent_keys_are_null_and_stray_ones_ignored(prepare):
    plain = both_ways(prepare, {"age": 3, "price": None, "seen": None})
    assert bits(both_ways(prepare, {"age": 3, "trace": object()})) == bits(plain)
    assert plain["ids"].tolist() == [[0, 0, 0]]
    assert blamed(refusal(prepare, {}).report) == [("age", 0)]


def test_no_requests_give_no_rows(prepare):
    assert {name: tensor.shape for name, tensor in prepare([]).items()} == {"ids": (0, 3), "dense": (0, 2)}


def test_threads_and_copies_give_the_same(prepare):
    requests = [GOOD | {"age": age, "seen": ["b"] * (age % 5)} for age in range(40)]
    with ThreadPoolExecutor(4) as pool:
        shared = [bits(each) for each in pool.map(prepare, requests)]
    copy = pickle.loads(pickle.dumps(prepare))
    assert shared == [bits(copy([request])) for request in requests]
    assert copy.specs == prepare.specs
    assert prepare.specs["ids"].num_ids == 4


def circular():
    items = []
    items += [items, items]
    return items


@pytest.mark.parametrize(
    ("name", "value"),
    [
        pytest.param("seen", "a,b", id="string-for-a-list"),
        pytest.param("seen", [["a"]], id="too-many-levels"),
        pytest.param("seen", reduce(lambda inner, _: [inner], range(5000), []), id="deep"),
        pytest.param("seen", circular(), id="circular"),
        pytest.param("seen", ["a"] * 2_000_000, id="huge"),
        pytest.param("seen", ["\ud800"], id="half-a-surrogate"),
        pytest.param("seen", {"a": 1}, id="object"),
        pytest.param("age", 2**64, id="past-64-bits"),
        pytest.param("age", 10**5000, id="past-what-python-prints"),
        pytest.param("age", 1.5, id="fraction"),
        pytest.param("age", -1, id="outside-the-domain"),
        pytest.param("age", {1}, id="no-json"),
        pytest.param("price", 10**400, id="past-a-double"),
        pytest.param("price", [1, 2], id="list-for-a-number"),
    ],
)
def test_a_bad_request_names_its_feature_and_row(fitted, prepare, name, value):
    bad = GOOD | {name: value}
    assert blamed(refusal(prepare, bad).report) == [(name, 0)]
    error = pickle.loads(pickle.dumps(refusal(prepare, [bad, GOOD, bad])))
    assert (blamed(error.report), error.report.ok) == ([(name, 0), (name, 2)], False)
    assert name in str(error)
    assert len(error.report.to_json()) < 5000
    assert blamed(tfmeta.Validator(fitted).validate([GOOD, bad])) == [(name, 1)]


@pytest.mark.parametrize(("body", "row"), [("text", 0), (None, 0), (7, 0), ([GOOD, [GOOD]], 1)])
def test_a_request_must_be_an_object(prepare, body, row):
    assert blamed(refusal(prepare, body).report) == [("", row)]


def test_the_report_of_a_bad_request_has_every_form(prepare):
    report = refusal(prepare, GOOD | {"price": -3}).report
    assert all("price" in str(form) for form in (report, report.to_html(), report.to_junit(), report.to_proto()))


def test_a_validator_judges_dicts_as_a_data_set(fitted):
    validator = tfmeta.Validator(fitted, group="")
    assert validator.validate([GOOD, GOOD | {"price": 3}]).ok
    assert [found.type for found in validator.validate([GOOD | {"new": 1}]).anomalies] == ["SCHEMA_NEW_COLUMN"]
    assert pickle.loads(pickle.dumps(validator)).validate([GOOD]).ok


def test_without_a_fit_tensors_are_those_of_json_lines(tmp_path):
    text = feature("x", "FLOAT", REQUIRED) + feature("n", "INT", "") + feature("word", "BYTES", LISTS)
    text += feature("grid", "INT", "value_counts { value_count {} value_count {} }")
    text += feature("user", "STRUCT", f"struct_domain {{ {feature('id', 'INT')} }}")
    text += feature("cost", "FLOAT", f"{REQUIRED} logical_type: DECIMAL") + feature("day", "INT", "logical_type: DATE")
    rows = [{"x": 0.1, "n": True, "word": ["é", 5], "grid": [[1], []], "user": {"id": 3}, "cost": "1.10"}]
    rows += [{"x": 2, "n": [4, "5"], "cost": 3, "day": "2026-01-02"}]
    (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert bits(tfmeta.Preprocessor(schema_of(text))(rows)) == bits(tensors(path, schema_of(text)))


def test_a_float_falls_in_the_bucket_that_it_had_in_training():
    schema = of_x("FLOAT", f"bucketize {{ boundary: {float(np.float32(0.1))} }}")
    for width, bucket in ((pa.float32(), 1), (pa.float64(), 0)):
        prepare = tfmeta.Preprocessor(tfmeta.fit(xs([0.1], width), schema))
        assert both_ways(prepare, {"x": 0.1})["t"].tolist() == [bucket]


@pytest.mark.parametrize(
    ("stored", "value", "too_large"),
    [
        (pa.float32(), 0.1, 1e39),
        (pa.float16(), 0.5, 1e5),
        (pa.int8(), -128, 128),
        (pa.bool_(), True, 2),
        (pa.uint64(), 2**64 - 1, 2**64),
    ],
)
def test_a_feature_with_no_transform_keeps_the_dtype_that_fit_saw(stored, value, too_large):
    data = xs(pa.array(np.array([value], stored.to_pandas_dtype())))
    fitted = tfmeta.fit(data, schema_of(feature("x", "FLOAT" if isinstance(value, float) else "INT", REQUIRED)))
    assert bits(both_ways(tfmeta.Preprocessor(fitted), {"x": value})) == bits(tensors(data, fitted))
    assert blamed(refusal(tfmeta.Preprocessor(fitted), {"x": too_large}).report) == [("x", 0)]


def test_an_id_that_is_wider_than_any_in_training_is_merely_unknown():
    prepare = tfmeta.Preprocessor(tfmeta.fit(xs([5], pa.int8()), of_x("INT", "vocabulary {}")))
    assert both_ways(prepare, {"x": 2**40})["t"].tolist() == [1]


@pytest.mark.parametrize(
    ("more", "stored", "count"),
    [
        ("", pa.timestamp("ms"), SECOND * 1000),
        ("", pa.date32(), SECOND // 86400),
        ("time_domain { integer_format: UNIX_SECONDS }", pa.int64(), SECOND),
        ("logical_type: TIMESTAMP", pa.timestamp("us", "UTC"), SECOND * 10**6),
        ('time_constraints { min: "2025-01-01" }', pa.timestamp("s"), SECOND),
    ],
)
def test_a_time_is_iso_8601_text(more, stored, count):
    data = xs([count], stored)
    prepare = tfmeta.Preprocessor(fitted := tfmeta.fit(data, schema_of(feature("x", "INT", f"{REQUIRED} {more}"))))
    texts = "2026-01-01T00:00:00Z", "2025-12-31T18:30:00.000-05:30", "2026-01-01T00:00:00", "2026-01-01 00:00Z"
    for time in (*texts, date(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC)):
        assert bits(both_ways(prepare, {"x": time})) == bits(tensors(data, fitted))
    for text in ("2026-02-30T00:00:00Z", "soon"):
        assert blamed(refusal(prepare, {"x": text}).report) == [("x", 0)]


def test_sql_sees_the_types_of_training():
    text = feature("at", "INT") + transform("hour", 'hour("at")', key="sql")
    text += 'rule { name: "known" sql: "\\"at\\" IS NOT NULL" }'
    prepare = tfmeta.Preprocessor(tfmeta.fit(pa.table({"at": pa.array([0], pa.timestamp("ms"))}), schema_of(text)))
    assert prepare({"at": "2026-01-01T09:30:00+02:00"})["hour"].tolist() == [7]
    assert "known" in [found.rule for found in refusal(prepare, {}).report.anomalies]


def test_only_the_rules_of_one_row_are_checked():
    text = (
        feature("id", "INT", "presence { min_fraction: 0.9 min_count: 50 }") + 'unique_key { name: "k" column: "id" }'
    )
    text += feature("at", "INT", 'logical_type: TIMESTAMP time_constraints { max_age: "1d" max_ahead: "1d" }')
    prepare = tfmeta.Preprocessor(schema_of(text + "dataset_constraints { min_examples_count: 50 }"))
    assert prepare([{"id": 1, "at": "2001-01-01T00:00:00Z"}, {"id": 1}, {}])["id"].values.tolist() == [1, 1]
    assert blamed(refusal(prepare, {"at": "2201-01-01T00:00:00Z"}).report) == [("at", 0)]


def test_a_sensitive_value_is_not_repeated():
    prepare = tfmeta.Preprocessor(of_x("FLOAT", "log1p {}", size="value_count { max: 1 } sensitive: true"))
    for secret in ("hunter2", -4242):
        error = refusal(prepare, {"x": secret})
        assert str(secret) not in str(error) + error.report.to_json()


def test_a_schema_that_is_not_fitted_is_refused():
    with pytest.raises(tfmeta.SchemaError, match="fit"):
        tfmeta.Preprocessor(of_x("INT", "z_score {}"))


@pytest.mark.heavy
def test_tensors_for_torch(fitted):
    assert tfmeta.Preprocessor(fitted, to="torch")(GOOD)["ids"].is_contiguous()
