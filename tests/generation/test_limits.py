"""Generated rows meet rules, keys and the limits on strings, times and statistics, or a notice says which not."""

import json
import warnings

import pytest

import tfmeta
from tests.support import schema_of
from tfmeta.jobs.generate import write_generated

NOW = "2026-03-01T06:00Z"
FRESH = 'time_constraints { max_age: "36h" max_ahead: "5m" }'
YEAR = 'time_constraints { min: "1999-01-01" max: "1999-12-31" }'


def feature(text, name="x"):
    return f'feature {{ name: "{name}" {text} }}'


def pattern(text, more=""):
    return feature(f"type: BYTES string_constraints {{ pattern: {json.dumps(text, ensure_ascii=False)} {more} }}")


def statistic(kind, *bounds):
    return feature(f"type: {kind} " + "".join(f"statistic_constraints {{ statistic: {text} }} " for text in bounds))


MET = [
    *map(
        pattern, [r"[A-Z]{2}-\d{3}", r"[^@ ]+@[^@ ]+\.(com|org)", r"^(?i)a|(?:b\p{Greek}?)*c$", r"\Qa.\E[[:punct:]]é"]
    ),
    pattern("[a-f]+", "min_length: 20 max_length: 22"),
    feature("type: BYTES string_constraints { max_length: 2 }"),
    feature('type: BYTES string_domain { value: ["a", "long"] } string_constraints { min_length: 2 }'),
    *(
        feature(f"{kind} {limits}")
        for limits in (FRESH, YEAR)
        for kind in (
            "type: INT",
            "type: BYTES",
            "logical_type: DATE",
            "type: INT time_domain { integer_format: UNIX_SECONDS }",
            'type: BYTES time_domain { string_format: "%d/%m/%Y" }',
            'type: INT time_domain { string_format: "%Y%m%d" }',
        )
    ),
    statistic("FLOAT", "MEAN min: 20.1 max: 200", "QUANTILE quantile: 0.99 max: 150.1"),
    statistic("INT", "MIN min: -3 max: -1", "MAX min: 5000"),
    statistic("INT", "SUM max: 900"),
    feature("type: INT") + 'unique_key { name: "k" column: "x" }',
    pattern("[a-z]{6}") + feature("type: INT bool_domain {}", "y") + 'unique_key { name: "k" column: ["y", "x"] }',
    feature(f"type: INT {YEAR} presence {{ min_fraction: 0.9 }}")
    + feature(f"type: INT {YEAR}", "y")
    + 'rule { name: "a" sql: "x <= y" } rule { name: "b" sql: "month(x) > 3 AND y IS NOT NULL" }',
]


@pytest.mark.filterwarnings("error::tfmeta.Notice")
@pytest.mark.parametrize("text", MET)
def test_constraints_are_met(text):
    report = tfmeta.validate(tfmeta.generate(schema_of(text), 300, now=NOW), schema_of(text), now=NOW)
    assert (report.anomalies, report.unchecked) == ([], [])


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_times_are_written_so_that_they_are_checked_when_read_back(tmp_path, extension):
    schema, path = schema_of(feature(f"type: INT {FRESH}") + feature("type: INT", "y")), tmp_path / f"rows.{extension}"
    write_generated(schema, 50, path, seed=0, extremes=False, environment=None, group=None, now=NOW)
    report = tfmeta.validate(path, schema, now=NOW)
    assert (report.anomalies, report.unchecked) == ([], [])


def test_a_notice_names_what_is_not_met():
    schema = schema_of(
        feature("type: INT int_domain { min: 0 max: 3 } presence { min_fraction: 1 }")
        + feature("type: FLOAT statistic_constraints { statistic: STD_DEV min: 99 }", "y")
        + 'unique_key { name: "crowded" column: "x" } rule { name: "never" sql: "x > 3" }'
        + 'foreign_key { name: "linked" column: "x" reference: "other" }'
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(tfmeta.generate(schema, 20)) == 20
    said = " ".join(str(notice.message) for notice in caught)
    assert [name for name in ("'crowded'", "'never'", "'linked'", "std_dev of 'y'") if name not in said] == []
