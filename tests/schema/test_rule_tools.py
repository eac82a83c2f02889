"""Lint, diff, update and export, on rules, keys and the other fields that TFDV lacks."""

import pyarrow as pa
import pytest
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import schema_pb2 as theirs

import tfmeta
from tests.support import command, schema_of

AB = 'feature { name: "a" type: INT } feature { name: "b" type: INT } '
OURS = """
feature { name: "a" type: INT severity: WARNING drift_comparator { mean_change { threshold: 1 } } }
feature { name: "s" type: STRUCT
          struct_domain { feature { name: "t" type: BYTES string_constraints { max_length: 2 } } } }
rule { name: "positive" sql: "a > 0" }
unique_key { name: "once" column: "a" }
"""


def rule(text):
    return f'{AB} rule {{ name: "r" {text} }}'


def key(text):
    return f'{AB} unique_key {{ name: "k" {text} }}'


def feature(text):
    return f'feature {{ name: "a" type: {text} }}'


@pytest.mark.parametrize(
    ("loose", "tight"),
    [
        (AB, rule('sql: "a > 0"')),
        (rule('sql: "a > 0" min_fraction: 0.9'), rule('sql: "a > 0"')),
        (rule('sql: "a > 0" severity: WARNING'), rule('sql: "a > 0"')),
        (key('column: ["a", "b"]'), key('column: "a"')),
        (feature("INT severity: WARNING"), feature("INT")),
        (feature("BYTES"), feature('BYTES string_constraints { pattern: "a" }')),
        (feature("BYTES string_constraints { max_length: 3 }"), feature("BYTES string_constraints { max_length: 2 }")),
        (feature("BYTES"), feature("BYTES time_constraints {}")),
        (feature('INT time_constraints { max_age: "2d" }'), feature('INT time_constraints { max_age: "36h" }')),
        (
            feature('INT time_constraints { min: "2020-01-01T02:00+03:00" }'),
            feature('INT time_constraints { min: "2020-01-01" }'),
        ),
        (
            feature("INT statistic_constraints { statistic: MEAN min: -2 }"),
            feature("INT statistic_constraints { statistic: MEAN min: -1 }"),
        ),
        (feature("INT"), feature("INT statistic_constraints { statistic: QUANTILE quantile: 0.5 max: 1 }")),
    ],
)
def test_tightening_is_breaking_and_loosening_is_not(loose, tight):
    assert any(change.breaking for change in tfmeta.diff_schemas(schema_of(loose), schema_of(tight)))
    assert {change.breaking for change in tfmeta.diff_schemas(schema_of(tight), schema_of(loose))} == {False}


def test_changed_sql_is_breaking_and_a_description_is_not():
    old = schema_of(rule('sql: "a > 0"'))
    assert [change.breaking for change in tfmeta.diff_schemas(old, schema_of(rule('sql: "a > -1"')))] == [True]
    described = schema_of(rule('sql: "a > 0" description: "why"'))
    assert [change.breaking for change in tfmeta.diff_schemas(old, described)] == [False]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (rule('sql: "c > 0"'), "rule 'r'"),
        (rule('sql: "a + b"'), "must be true or false"),
        (rule('sql: "a > 0" where: "abs(b)"'), "must be true or false"),
        (rule('sql: "a > 0" min_fraction: 2'), "no share"),
        (rule('sql: "a > 0"') + 'unique_key { name: "r" column: "a" }', "2 rules or keys"),
        (feature("BYTES string_constraints { min_length: 3 max_length: 2 }"), "above the upper"),
    ],
)
def test_lint_lists_the_error(text, words):
    assert [(each.severity, words in each.message) for each in tfmeta.lint_schema(schema_of(text))] == [("ERROR", True)]


def test_update_keeps_rules_and_names_those_that_still_fail():
    schema = schema_of(feature("INT int_domain { max: 5 }") + 'rule { name: "small" sql: "a  <  5" }')
    with pytest.warns(tfmeta.Notice, match="small"):
        updated = tfmeta.update_schema(schema, pa.table({"a": [9]}))
    assert (updated.feature[0].int_domain.max, updated.rule) == (9, schema.rule)


def test_the_export_parses_as_tfdvs_schema_and_lists_what_it_lacks(tmp_path):
    (tmp_path / "ours.pbtxt").write_text(OURS)
    done = command("schema", "export", tmp_path / "ours.pbtxt", "--to", "tfdv", "-o", tmp_path / "theirs.pbtxt")
    exported = text_format.Parse((tmp_path / "theirs.pbtxt").read_text(), theirs.Schema())
    assert exported.feature[1].struct_domain.feature[0].name == "t"
    names = ["severity", "drift_comparator.mean_change", "string_constraints", "rule 'positive'", "unique_key 'once'"]
    assert [name for name in names if name not in done.stderr] == []


def test_the_baseline_of_the_anomalies_is_the_export():
    with pytest.warns(tfmeta.Notice, match="string_constraints of 's.t'"):
        exported = tfmeta.export_schema(schema_of(OURS))
    report = tfmeta.validate(pa.table({"a": [1]}), schema_of(OURS))
    assert report.to_proto().baseline == exported != report.schema


@pytest.mark.parametrize("sql", ["a AND b", "a[1]", "a[1][2]", "s.flag", "year(a[1]) > 0", "b - a < INTERVAL 1 DAY"])
def test_lint_accepts_sql_that_suits_some_type_of_its_columns(sql):
    struct = 'feature { name: "s" type: STRUCT struct_domain { feature { name: "flag" type: INT } } }'
    assert tfmeta.lint_schema(schema_of(struct + rule(f'sql: "{sql}"'))) == []


@pytest.mark.parametrize(
    ("columns", "breaks"),
    [
        ('column: ["a", "b"] reference_column: ["a", "b"]', False),
        ('column: ["b", "a"]', False),
        ('column: ["a", "b"] reference_column: ["b", "a"]', True),
    ],
)
def test_a_foreign_key_breaks_only_if_it_pairs_other_columns(columns, breaks):
    old, new = (f'{AB} foreign_key {{ name: "k" reference: "r" {text} }}' for text in ('column: ["a", "b"]', columns))
    assert {change.breaking for change in tfmeta.diff_schemas(schema_of(old), schema_of(new))} == {breaks}
