"""string_constraints, time_constraints and statistic_constraints, on rows and on stored statistics."""

import itertools
import json
import math
import pickle
import statistics
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of

NOW = datetime(2026, 3, 1, 6, tzinfo=UTC)
SINCE_2000 = 'time_constraints { min: "2000-01-01" }'


def schema_with(text):
    return schema_of(f'feature {{ name: "x" {text} }}')


def outcome(data, text, **options):
    """The rows of each anomaly by its rule, and "unchecked" if anything is."""
    data = pa.table({"x": data}) if isinstance(data, list | pa.Array) else data
    report = tfmeta.validate(data, schema_with(text), max_examples=100, **{"now": NOW, **options})
    found = {
        anomaly.rule or anomaly.type: [example.row for example in anomaly.examples] for anomaly in report.anomalies
    }
    return found | ({"unchecked": []} if report.unchecked else {})


def stored(values, text):
    return outcome(tfmeta.compute_statistics(pa.table({"x": values}), schema_with(text)), text).keys()


def bound(statistic, text):
    return f" statistic_constraints {{ statistic: {statistic} {text} }}"


def csv_of(tmp_path, *cells):
    (path := tmp_path / "data.csv").write_text("\n".join(["x", *cells]) + "\n")
    return path


@pytest.mark.parametrize(
    ("pattern", "values", "rows"),
    [
        pytest.param("a|ab", ["ab", "abc", "a\n", None, ""], [1, 2, 4], id="whole-value"),
        pytest.param("(?m)a$", ["a", "a\nb"], [1], id="flags-do-not-reach-the-anchors"),
        pytest.param(r"\Qa)", ["a)", "a"], [1], id="open-quotation"),
        pytest.param(".", ["é".encode(), b"\xff", b"ab"], [1, 2], id="binary-is-matched-as-text"),
        pytest.param("a", pa.array(["a", "b", None, "b"]).dictionary_encode(), [1, 3], id="dictionary"),
        pytest.param("a", [["a"], ["b", "b"], [None], []], [1], id="lists"),
    ],
)
def test_a_pattern_blames_the_rows_that_do_not_match(pattern, values, rows):
    assert outcome(values, f"type: BYTES string_constraints {{ pattern: {json.dumps(pattern)} }}") == {"pattern": rows}


@given(st.lists(st.binary(max_size=5) | st.text(max_size=5).map(str.encode), min_size=1))
def test_lengths_count_code_points_or_else_bytes(values):
    def length(value):
        try:
            return len(value.decode())
        except UnicodeDecodeError:
            return len(value)

    short = [row for row, value in enumerate(values) if length(value) < 2]
    long = [row for row, value in enumerate(values) if length(value) > 3]
    wanted = {rule: rows[:100] for rule, rows in {"min_length": short, "max_length": long}.items() if rows}
    assert outcome(values, "type: BYTES string_constraints { min_length: 2 max_length: 3 }") == wanted


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('type: BYTES string_constraints { pattern: "a)(b" }', "does not compile"),
        ("type: INT string_constraints { max_length: 2 }", "need BYTES"),
        ('type: INT time_constraints { min: "soon" }', "is no time"),
        ('type: INT time_constraints { max_age: "1.5h" }', "is no duration"),
        ("type: BYTES" + bound("MEAN", "max: 1"), "need INT or FLOAT"),
        ("type: INT" + bound("QUANTILE", "quantile: 99 max: 1"), "from 0 to 1"),
        ("type: INT" + bound("SUM", "max: nan"), "NaN"),
    ],
)
def test_a_malformed_constraint_is_refused_and_linted(text, message):
    with pytest.raises(tfmeta.SchemaError, match=f"feature 'x'.*{message}"):
        tfmeta.Validator(schema_with(text))
    assert [message in problem.message for problem in tfmeta.lint_schema(schema_with(text))] == [True]


ZONES = st.none() | st.integers(-1439, 1439).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@given(
    st.datetimes(datetime(1000, 1, 2), datetime(9999, 12, 30), timezones=ZONES), st.sampled_from("T "), st.booleans()
)
def test_iso_text_is_the_instant_that_python_reads(time, separator, beside_other_text):
    instant = time.astimezone(UTC) if time.tzinfo else time
    values = [time.isoformat(separator), *(["soon"] * beside_other_text)]
    text = f'type: BYTES time_constraints {{ min: "{instant.isoformat()}" max: "{instant.isoformat()}" }}'
    assert outcome(values, text) == ({"time_format": [1]} if beside_other_text else {})


@pytest.mark.parametrize(
    "text", ["", "20260301", "2026-02-30", "2026-3-1", "2026-03-01T24:00", "2026-03-01T06:00:00.", "2026-03-01Z"]
)
def test_text_that_is_no_time_offends_only_the_format(text):
    assert outcome([text], f"type: BYTES {SINCE_2000}") == {"time_format": [0]}


@pytest.mark.parametrize(
    ("form", "text"),
    [
        ("%d/%m/%y %I:%M %p", "1/3/26 6:00 am"),
        ("%Y %j %H", "2026 060 06"),
        ("%FT%H:%M:%E*S%z", "2026-03-01T05:00:00.0-0100"),
        ("%d %b %Y %R %Z", "01 Mar 2026 06:00 GMT"),
        ("%s", "1772344800"),
    ],
)
def test_a_string_format_gives_the_instant(form, text):
    exactly = 'time_constraints { max_ahead: "0s" max_age: "0s" }'
    assert outcome([text], f'type: BYTES time_domain {{ string_format: "{form}" }} {exactly}') == {}


def test_bounds_are_exact_to_the_nanosecond_and_far_from_1970():
    limits = 'type: INT time_constraints { min: "1970-01-01" max: "1970-01-01T00:00:00.000000001" }'
    assert outcome(pa.array([-1, 0, 1, 2], pa.timestamp("ns")), limits) == {"time_min": [0], "time_max": [3]}
    assert outcome(pa.array([-(2**62), 2**62], pa.timestamp("s")), limits) == {"time_min": [0], "time_max": [1]}


def test_freshness_needs_a_column_unless_the_environment_leaves_it_out():
    schema = schema_of(
        'default_environment: ["A", "B"] feature { name: "y" type: INT } '
        'feature { name: "x" type: INT not_in_environment: "B" time_constraints { max_age: "1d" } }'
    )
    data = pa.table({"y": [1]})
    assert [(each.rule, each.count) for each in tfmeta.validate(data, schema).anomalies] == [("max_age", None)]
    left_out = tfmeta.validate(data, schema, environment="B")
    assert (left_out.ok, [each.constraint for each in left_out.unchecked]) == (True, ["time_constraints"])
    assert "now" not in left_out.to_dict()
    with pytest.warns(tfmeta.Notice, match="'time_constraints' of feature 'x' is not checked"):
        tfmeta.materialize(data, schema, environment="B")


def test_a_validator_reads_the_clock_at_each_call():
    validator = pickle.loads(
        pickle.dumps(tfmeta.Validator(schema_with('type: INT time_constraints { max_ahead: "0s" }')))
    )
    present = pa.table({"x": [datetime.now(UTC)]})
    assert validator.validate(present).ok
    assert validator.split(present)[0].num_rows == 1


def test_iso_cells_of_an_int_are_times_and_digits_are_integers(tmp_path):
    text = f"type: INT {SINCE_2000}"
    assert outcome(csv_of(tmp_path, "1999-12-31", "2026-03-01T06:00+02:00", "soon", "true"), text) == {
        "time_min": [0],
        "time_format": [2, 3],
    }
    assert outcome(csv_of(tmp_path, "19991231", "20260301"), text) == {"unchecked": []}


def test_the_first_value_of_a_file_decides_for_all_its_blocks(tmp_path):
    path = csv_of(tmp_path, "2026-03-01", *["0" * 40] * 100_000)
    (anomaly,) = tfmeta.validate(path, schema_with(f"type: INT {SINCE_2000}")).anomalies
    assert (anomaly.rule, anomaly.count) == ("time_min", 100_000)


@pytest.mark.parametrize("name", ["good.csv", "good.jsonl"])
@pytest.mark.parametrize("values", [[NOW, NOW.replace(year=1999)], [date(2026, 3, 1), date(1999, 1, 1)]])
def test_text_outputs_keep_times_checkable(tmp_path, name, values):
    pq.write_table(pa.table({"x": values}), tmp_path / "data.parquet")
    assert outcome(tmp_path / "data.parquet", f"type: INT {SINCE_2000}", good=tmp_path / name) == {"time_min": [1]}
    assert "2026-03-01" in (tmp_path / name).read_text()
    assert outcome(tmp_path / name, f"type: INT {SINCE_2000}") == {}


def test_materialize_says_that_integers_without_a_unit_are_not_checked():
    with pytest.warns(tfmeta.Notice, match="'time_constraints' of feature 'x'"):
        list(tfmeta.materialize(pa.table({"x": [1, 2]}), schema_with(f"type: INT {SINCE_2000}")))


NUMBERS = st.lists(st.floats(-1e150, 1e150), min_size=1) | st.lists(st.integers(-(2**44), 2**44), min_size=1)


@given(NUMBERS, st.integers(1, 5))
def test_moments_are_exact_in_batches_of_any_size(values, batch_rows):
    exact = list(map(Fraction, values))
    facts = {"SUM": float(sum(exact)), "MEAN": float(sum(exact) / len(exact)), "STD_DEV": statistics.pstdev(values)}
    batches = pa.table({"x": values}).to_batches(batch_rows)
    kind = "type: INT" if isinstance(values[0], int) else "type: FLOAT"
    met = "".join(bound(name, f"min: {value!r} max: {value!r}") for name, value in facts.items())
    missed = "".join(bound(name, f"min: {math.nextafter(value, math.inf)!r}") for name, value in facts.items())
    assert outcome(iter(batches), kind + met) == {}
    assert outcome(iter(batches), kind + missed) == {"sum": [], "mean": [], "std_dev": []}


@pytest.mark.parametrize(
    ("values", "text", "found"),
    [
        pytest.param([2**63 - 1] * 3, "type: INT" + bound("SUM", "min: 2e19"), [], id="sum-past-int64"),
        pytest.param([2**53 + 1], "type: INT" + bound("MAX", f"max: {2**53}"), ["max"], id="past-doubles"),
        pytest.param(
            [Decimal("-0.10"), None, Decimal("0.40")],
            "type: FLOAT" + bound("SUM", "min: 0.3 max: 0.3") + bound("STD_DEV", "min: 0.25 max: 0.25"),
            [],
            id="decimals",
        ),
        pytest.param([math.inf], "type: FLOAT" + bound("SUM", "max: 1"), ["sum"], id="infinite"),
        pytest.param([True, False], "type: INT" + bound("MEAN", "min: 0.5 max: 0.5"), [], id="booleans"),
        pytest.param([math.inf, -math.inf], "type: FLOAT" + bound("MEAN", "max: 1"), ["mean"], id="undefined"),
        pytest.param([[1, 2], [], [9]], "type: INT" + bound("MEAN", "max: 3.9"), ["mean"], id="lists"),
        pytest.param([math.nan], "type: FLOAT" + bound("MIN", "min: 1"), ["unchecked"], id="no-values"),
        pytest.param(
            pa.array([0.1], pa.float32()),
            "type: FLOAT" + bound("MAX", "max: 0.1") + bound("QUANTILE", "quantile: 0.5 min: 0.1 max: 0.1"),
            [],
            id="float32-as-it-prints",
        ),
        pytest.param(
            list(range(100)), "type: INT" + bound("QUANTILE", "quantile: 0.07 max: 6"), [], id="share-as-written"
        ),
        pytest.param(
            [1, 2], "type: INT" + bound("QUANTILE", "quantile: 0.4 min: 1.5"), ["quantile_0.4"], id="quantile"
        ),
    ],
)
def test_statistics_at_their_edges(values, text, found):
    assert list(outcome(values, text)) == found


@pytest.mark.parametrize(
    ("values", "text", "found"),
    [
        (["a", "bb"], 'type: BYTES string_constraints { pattern: "a+" max_length: 2 }', {"pattern"}),
        ([f"a{n}" for n in range(3000)], 'type: BYTES string_constraints { pattern: "a.*" }', {"unchecked"}),
        (["1999-01-01", "soon"], f"type: BYTES {SINCE_2000}", {"time_min", "time_format"}),
        ([NOW.replace(year=1999), NOW], f"type: INT {SINCE_2000}", {"time_min"}),
        ([NOW - timedelta(days=2)], 'type: INT time_constraints { max_age: "1d" }', {"max_age"}),
        (
            [NOW.replace(year=1999), NOW, NOW.replace(year=2030)],
            'type: INT time_constraints { max_age: "1d" max_ahead: "1d" }',
            {"max_ahead", "unchecked"},
        ),
        ([5], f"type: INT {SINCE_2000}", {"unchecked"}),
        ([1, 2, 4], "type: INT" + bound("SUM", "min: 7 max: 7") + bound("STD_DEV", "max: 1"), {"std_dev"}),
        ([1, 2, 4], "type: INT" + bound("QUANTILE", "quantile: 0.5 max: 2"), {"unchecked"}),
        ([1, 2, 4], "type: INT" + bound("QUANTILE", "quantile: 0.5 max: 0"), {"quantile_0.5"}),
        ([1, 1, 4], "type: INT int_domain { is_categorical: true }" + bound("MEAN", "max: 1.9"), {"mean"}),
    ],
)
def test_stored_statistics_answer_where_they_can(values, text, found):
    assert stored(values, text) == found


def test_a_features_severity_spares_all_but_what_a_tensor_needs():
    schema = schema_with(
        "type: INT severity: WARNING presence { min_fraction: 1 } shape { dim { size: 2 } } int_domain { max: 1 }"
    )
    report = tfmeta.validate(pa.table({"x": [[5, 5], [1]]}), schema, group="")
    severities = {anomaly.type: anomaly.severity for anomaly in report.anomalies}
    assert severities == {"INT_TYPE_BIG_INT": "WARNING", "INVALID_FEATURE_SHAPE": "ERROR"}
    (batch,) = tfmeta.materialize(pa.table({"x": [[5, 5]]}), schema)
    assert batch["x"].tolist() == [[5, 5]]


def test_an_unreadable_cell_that_a_tensor_needs_is_an_error_whatever_the_severity(tmp_path):
    schema, path = schema_with("type: INT severity: WARNING"), csv_of(tmp_path, "1", "one")
    assert (tfmeta.validate(path, schema).ok, tfmeta.validate(path, schema, group="").ok) == (True, False)


@pytest.mark.parametrize("cells", list(itertools.permutations(["0", "1999-12-31", "2026-03-01"])))
def test_a_number_among_times_is_judged_alike_in_any_row(tmp_path, cells):
    early = [row for row, cell in enumerate(cells) if cell != "2026-03-01"]
    assert outcome(csv_of(tmp_path, *cells), f"type: INT {SINCE_2000}") == {"time_min": early}


def test_a_small_quantile_is_named_without_an_exponent():
    schema = schema_with("type: INT statistic_constraints { statistic: QUANTILE quantile: 0.00001 min: 5 }")
    assert [found.rule for found in tfmeta.validate(pa.table({"x": [1]}), schema).anomalies] == ["quantile_0.00001"]
