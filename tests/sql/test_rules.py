"""Which rows a rule blames."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.sql.support import offenders, rule, schema_with

BIGGEST = 2**63 - 1
ID = "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"
NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
TIME = 'time_constraints { min: "2000-01-01" }'


def checked(number):
    if abs(number) > BIGGEST:
        raise ValueError("overflow")
    return number


def either(*truths):
    return True if True in truths else None if None in truths else False


def is_positive(text):
    return None if text is None else int(text) > 0


# A ValueError stands for a failure in SQL.
MEANINGS = {
    "a > 0": lambda a, s: None if a is None else a > 0,
    "a IS NOT NULL": lambda a, s: a is not None,
    "a + 1 > 2": lambda a, s: None if a is None else checked(a + 1) > 2,
    "s::INT > 0": lambda a, s: is_positive(s),
    "s::INT IN (1, 2, 3, 4, 5, 6, 7)": lambda a, s: None if s is None else 1 <= int(s) <= 7,
    "s = 'x' OR s::INT > 0": lambda a, s: either(None if s is None else s == "x", is_positive(s)),
    "s <> 'x' AND s::INT > 0": lambda a, s: is_positive(s),
    "CASE WHEN s <> 'x' THEN s::INT > 0 END": lambda a, s: None if s == "x" else is_positive(s),
    "TRY_CAST(s AS INT) IS NULL": lambda a, s: s in (None, "x"),
}


def passes(row, sql, where):
    """None if the row is out of scope."""
    try:
        return MEANINGS[sql](*row) is not False if where is None or MEANINGS[where](*row) else None
    except ValueError:
        return False


expressions = st.sampled_from(list(MEANINGS))
cells = st.tuples(st.sampled_from([None, -1, 1, 5, BIGGEST]), st.sampled_from([None, "x", "0", "7", "8"]))
entries = st.tuples(expressions, st.none() | expressions, st.sampled_from(["1", "1", "0.7", "0.5", "0"]))


@settings(max_examples=40)
@given(st.lists(cells, min_size=1, max_size=10), st.lists(entries, min_size=1, max_size=3), st.sampled_from([1, 3, 99]))
def test_rules_agree_with_a_reference(rows, rules, batch_rows):
    table = pa.table(list(zip(*rows, strict=True)), pa.schema({"a": pa.int64(), "s": pa.string()}).names)
    texts, wanted, bad = [], {}, set()
    for number, (sql, where, share) in enumerate(rules):
        texts.append(rule(sql, f"r{number}", where, f"min_fraction: {share}"))
        verdicts = [passes(row, sql, where) for row in rows]
        if verdicts.count(True) < Fraction(share) * (len(rows) - verdicts.count(None)):
            wanted[f"r{number}"] = [row for row, verdict in enumerate(verdicts) if verdict is False]
            bad.update(wanted[f"r{number}"] if share == "1" else ())
    schema = schema_with(*texts, a="INT", s="BYTES", row="INT")
    assert offenders(iter(table.to_batches(batch_rows)), schema) == wanted
    numbered = table.append_column("row", pa.array(range(len(rows))))
    assert tfmeta.Validator(schema).split(numbered)[1]["row"].to_pylist() == sorted(bad)


@pytest.mark.parametrize(
    ("feature", "values", "seen", "shown"),
    [
        ("INT", pa.array([-7], pa.int8()), "BIGINT", -7),
        ("INT", pa.array([7], pa.uint32()), "BIGINT", 7),
        ("INT", pa.array([2**64 - 1], pa.uint64()), "UBIGINT", 2**64 - 1),
        ("INT", pa.array([7], pa.int16()).dictionary_encode(), "BIGINT", 7),
        ("INT", [True], "BOOLEAN", True),
        ("INT bool_domain {}", [0], "BOOLEAN", False),
        ("FLOAT", pa.array([0.5], pa.float32()).cast(pa.float16()), "DOUBLE", 0.5),
        ("FLOAT", pa.array([Decimal("1.10")], pa.decimal256(5, 2)), "DECIMAL(5,2)", 1.1),
        ("FLOAT", pa.array([Decimal("1.5")], pa.decimal256(50, 2)), "DOUBLE", 1.5),
        ("BYTES", pa.array(["é".encode()], pa.binary(2)), "VARCHAR", "é"),
        ("BYTES", [b"\xff"], "VARCHAR", None),
        ("BYTES", pa.array([bytes(16), UUID(ID).bytes], pa.uuid())[1:], "VARCHAR", ID),
        ("BYTES", pa.array([None], pa.uuid()), "VARCHAR", None),
        (
            "BYTES",
            pa.ListArray.from_arrays([0, 2], pa.array([None, UUID(ID).bytes], pa.uuid())),
            "VARCHAR[]",
            [None, ID],
        ),
        ("BYTES", pa.array(["a", "b"]).dictionary_encode()[1:], "VARCHAR", "b"),
        ("BYTES", pa.array(["a"], pa.string_view()), "VARCHAR", "a"),
        ("INT", pa.array([date(2026, 3, 1)], pa.date64()), "DATE", "2026-03-01"),
        ("INT", pa.array([-1], pa.timestamp("ns")), "TIMESTAMP", "1969-12-31T23:59:59.999999Z"),
        ("INT", pa.array([NOON], pa.timestamp("s", "+09:00")), "TIMESTAMP WITH TIME ZONE", "2026-03-01T12:00:00Z"),
        ("INT", pa.array([time(0, 0, 1)], pa.time32("s")), "TIME", 10**6),
        ("INT", pa.array([timedelta(seconds=1)], pa.duration("ms")), "INTERVAL", 10**6),
        (f"INT {TIME}", [date(2026, 3, 1)], "TIMESTAMP", "2026-03-01T00:00:00Z"),
        (f"BYTES {TIME}", ["2026-03-01T14:00+02:00"], "TIMESTAMP", "2026-03-01T12:00:00Z"),
        (f"BYTES {TIME}", ["soon"], "TIMESTAMP", None),
        ("INT time_domain { integer_format: UNIX_DAYS }", [1], "TIMESTAMP", "1970-01-02T00:00:00Z"),
        ("INT", pa.array([[0], [1, None]], pa.list_view(pa.int8()))[1:], "BIGINT[]", [1, None]),
        ("INT", pa.array([[[1]]], pa.list_(pa.list_(pa.int8()), 1)), "BIGINT[][]", [[1]]),
        ("BYTES", [[]], "VARCHAR[]", []),
        ("FLOAT", [None], "DOUBLE", None),
        (
            'STRUCT struct_domain { feature { name: "y" type: FLOAT } feature { name: "z" type: INT } }',
            pa.array([{"z": 1}], pa.struct({"z": pa.int8()})),
            "STRUCT(y DOUBLE, z BIGINT)",
            {"y": None, "z": 1},
        ),
        (
            'STRUCT struct_domain { feature { name: "value" type: INT } feature { name: "key" type: BYTES } }',
            pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
            "MAP(VARCHAR, BIGINT)",
            [{"key": "k", "value": 1}],
        ),
    ],
)
def test_the_type_that_sql_sees_and_the_value_that_is_shown(feature, values, seen, shown):
    report = tfmeta.validate(pa.table({"x": values}), schema_with(rule(f"typeof(x) <> '{seen}'"), x=feature))
    assert [a.examples[0].value for a in report.anomalies if a.rule == "r"] == [{"x": shown}]


def test_nan_exceeds_every_number():
    assert offenders({"x": [float("nan"), 1e308]}, schema_with(rule("x <= 'inf'::DOUBLE"), x="FLOAT")) == {"r": [0]}


def test_a_failure_that_try_lets_through_blames_only_its_row():
    schema = schema_with(
        rule("hour(timezone(zone, TIMESTAMPTZ '2026-01-01')) = 0"), rule("zone > 'B'", "b"), zone="BYTES"
    )
    assert offenders({"zone": ["UTC", "Nowhere", "Asia/Tokyo", "UTC"]}, schema) == {"r": [1, 2], "b": [2]}


@pytest.mark.parametrize("sql", ["x > 0", "len(x) > 0", "x[1][1] > 0", "year(x) > 0", "x - y > INTERVAL 1 DAY", "x"])
def test_a_column_that_the_data_lacks_is_null_of_whatever_type_the_sql_needs(sql):
    schema = schema_with(rule(f"({sql}) IS NOT NULL"), rule("x + 1 > 0", "other"), x="INT", y="INT", z="INT")
    assert offenders({"z": [1, 2]}, schema) == {"r": [0, 1]}


def test_a_column_of_nulls_is_null_whatever_its_type():
    assert offenders({"a": pa.array([None], pa.float64())}, schema_with(rule("a IS NOT NULL"), a="INT")) == {"r": [0]}


def test_a_field_of_a_struct_is_read_and_shown_alone():
    fields = 'STRUCT struct_domain { feature { name: "at" type: INT } feature { name: "other" type: INT } }'
    data = pa.table({"p": [{"at": NOON, "other": "of the wrong type"}, None]})
    report = tfmeta.validate(data, schema_with(rule('hour(P."at") < 12'), p=fields))
    assert [e.value for a in report.anomalies if a.rule for e in a.examples] == [{"p.at": "2026-03-01T12:00:00Z"}]


def test_names_stay_names():
    odd = 'x" FROM batch; --'
    features = {odd: "INT", "é": "INT", "a": "INT", "A": "INT", "current_date": "INT", "batch": "INT", "#0": "INT"}
    sql = '"x"" FROM batch; --" + é + A + "A" + a + current_date + batch + "#0" <> 31111'
    data = {odd: [1, 0], "é": [10, 0], "a": [100, 0], "A": [500, 0], "current_date": [10**4, 0], "batch": [10**4, 0]}
    assert offenders(data | {"#0": [10**4, 0]}, schema_with(rule(sql), **features)) == {"r": [0]}


def test_malformed_rows_are_out_of_scope_and_unreadable_cells_are_null(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n1,1\n1,2,3\nx,1\n")
    rules = rule("a IS NOT NULL"), rule("a IS NOT NULL", "half", more="min_fraction: 0.51")
    assert offenders(path, schema_with(*rules, a="INT", b="INT")) == {"r": [2], "half": [2]}


def test_only_the_shard_with_a_wrong_type_is_unchecked(tmp_path):
    for name, values in {"1": [0, 1], "2": ["x"], "3": [0]}.items():
        pq.write_table(pa.table({"a": values}), tmp_path / f"{name}.parquet")
    report = tfmeta.validate(tmp_path, schema_with(rule("a > 0"), a="INT"))
    assert [(a.rule, a.count) for a in report.anomalies] == [("r", 2), (None, 1)]
    assert [(u.constraint, u.reason.endswith("2.parquet")) for u in report.unchecked] == [("r", True)]


@pytest.mark.parametrize(
    ("feature", "reason"),
    [("INT deprecated: true", "deprecated"), ('INT not_in_environment: "S"', "environment"), (f"INT {TIME}", "unit")],
)
def test_a_rule_that_cannot_read_its_column_is_unchecked(feature, reason):
    schema = schema_with('default_environment: "S"', rule("a IS NULL"), a=feature)
    report = tfmeta.validate(pa.table({"a": [1]}), schema, environment="S")
    assert [reason in found.reason for found in report.unchecked if found.constraint == "r"] == [True]
    assert not any(anomaly.rule for anomaly in report.anomalies)


def test_single_values_of_tfrecord_are_flat(tmp_path):
    path = tmp_path / "a.tfrecord"
    tfmeta.validate(pa.table({"a": [[1], [], [1, 1], [0]]}), schema_with(a="INT"), good=path)
    assert offenders(path, schema_with(rule("coalesce(a, 0) = 1"), a="INT value_count { max: 1 }")) == {"r": [1, 2, 3]}


def test_a_tables_copy_of_tfrecord_meets_the_same_rules():
    rules = rule("a > 0 AND s = 'x'"), rule("len(a) = 1", "as_list")
    schema = schema_with(*rules, a="INT value_count { max: 1 }", s="BYTES shape {}")
    assert offenders({"a": [[1], [0], []], "s": [["x"]] * 3}, schema) == {"r": [1], "as_list": [2]}


def test_materialize_stops_at_or_skips_the_rows_of_a_strict_rule():
    lenient = rule("a > 5", "warning", more="severity: WARNING"), rule("a > 5", "share", more="min_fraction: 0.9")
    schema = schema_with(rule("a <> b"), *lenient, a="INT shape {} presence { min_fraction: 1 }", b="INT")
    data = pa.table({"a": [1, 2, 3], "b": [0, 2, 0]})
    with pytest.raises(tfmeta.DataError, match="row 1: the row breaks the rule 'r'"):
        list(tfmeta.materialize(data, schema))
    with pytest.warns(tfmeta.Notice, match="skipped 1"):
        assert [batch["a"].tolist() for batch in tfmeta.materialize(data, schema, on_invalid="skip")] == [[1, 3]]


def test_materialize_gives_one_notice_of_a_rule_that_it_cannot_check():
    schema = schema_with(rule("year(t) > 2000"), t=f"INT {TIME}")
    with pytest.warns(tfmeta.Notice) as notices:
        assert len(list(tfmeta.materialize(iter(pa.table({"t": [1, 2]}).to_batches(1)), schema, batch_size=1))) == 2
    assert sorted(str(notice.message).split()[0] for notice in notices) == ["'r'", "'time_constraints'"]


@pytest.mark.parametrize("sql", ["year(a) + year(b) + year(c) + year(d) + year(e) > f", "year(a) + b[1] + c > year(d)"])
def test_many_absent_columns_are_null_whatever_types_the_sql_wants(sql):
    schema = schema_with(rule(sql), **dict.fromkeys("abcdef", "INT"))
    assert offenders({"f": [1]}, schema) == {}


def test_more_rules_than_a_session_keeps_prepared():
    for limit in [*range(70), 0]:
        assert offenders({"x": [0, limit, 70]}, schema_with(rule(f"x <= {limit}"), x="INT")) == {"r": [2]}


@pytest.mark.parametrize("sql", ["t = '{}'", "t IN ('{}')", "t BETWEEN TIMESTAMP '{}' AND '2027-01-01'"])
def test_an_offset_that_duckdb_would_drop_is_noticed(sql):
    noon = "2026-03-01T14:00:00+02:00"
    schema = schema_with(rule(sql.format(noon)), t=f"INT {TIME}")
    with pytest.warns(tfmeta.Notice, match="ignores the offset.*write TIMESTAMPTZ"):
        tfmeta.Validator(schema)
    assert [(each.severity, "ignores the offset" in each.message) for each in tfmeta.lint_schema(schema)] == [
        ("WARNING", True)
    ]


@pytest.mark.parametrize("noon", ["TIMESTAMPTZ '2026-03-01T14:00:00+02:00'", "'2026-03-01T12:00:00+00:00'"])
def test_an_offset_that_counts_is_not_noticed(noon):
    schema = schema_with(rule(f"t = {noon}"), t=f"INT {TIME}")
    assert (offenders({"t": [NOON]}, schema), tfmeta.lint_schema(schema)) == ({}, [])


@pytest.mark.parametrize(
    ("sql", "severity", "words"),
    [
        ("s", "ERROR", "gives VARCHAR"),
        ("coalesce(f, f)", "ERROR", "gives DOUBLE"),
        ("s > 3", "WARNING", "does not fit its columns"),
        ("regexp_matches(s, '(')", "WARNING", "fails even on a row of nulls"),
        ("t > '2020-13-01'", "WARNING", "fails even on a row of nulls"),
    ],
)
def test_lint_finds_sql_that_can_never_work(sql, severity, words):
    schema = schema_with(rule(sql), s="BYTES", f="FLOAT", t=f"INT {TIME}")
    assert [(each.severity, words in each.message) for each in tfmeta.lint_schema(schema)] == [(severity, True)]
