"""What a schema's SQL may not do."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pytest

import tfmeta
from tests.sql.support import offenders, rule, schema_with
from tfmeta.sql import connect

FEATURES = {
    "a": "INT",
    "s": "BYTES",
    "l": "INT",
    "t": 'INT time_constraints { min: "2000-01-01" }',
    "p": 'STRUCT struct_domain { feature { name: "x" type: INT } }',
}


def never_read():
    raise AssertionError("data was read")
    yield


@pytest.mark.parametrize("field", ["sql", "where"])
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a >", "cannot be parsed"),
        ("a > 0) OR (true", "cannot be parsed"),
        ("a > 0 /* open", "cannot be parsed"),
        (" ", "is empty"),
        ("-- nothing", "cannot be parsed|more than one"),
        ("a > 0; SELECT 1", "second statement"),
        ("a > 0;", "more than one expression"),
        ("a > 0, a < 9", "more than one expression"),
        ("a > 0 AS b", "more than one expression"),
        ("a > 0 FROM batch", "more than one expression"),
        ("true UNION SELECT false", "more than one expression"),
        ("SELECT true", "is a query"),
        ("a IN (SELECT 1)", "subquery"),
        ("a = ANY(l)", "x IN list"),
        ("EXISTS (FROM batch)", "subquery"),
        ("format_type(a, 1) = ''", "across rows"),
        ("a <= max(a)", "across rows"),
        ("count(*) > 0", "across rows"),
        ("a.sum() > 0", "across rows"),
        ("geomean(a) > 0", "across rows"),
        ("lag(a) OVER () < a", "window"),
        ("unnest(l) > 0", "several rows"),
        ("generate_subscripts(l, 1) > 0", "several rows"),
        ("COLUMNS(*) IS NULL", "name each column"),
        ("#1 > 0", "position"),
        ("a > $1", "parameter"),
        ("aa > 0", "did you mean 'a'"),
        ("batch.a > 0", "no feature"),
        ("p.y > 0", "'p.y', which is no feature"),
        ("b.abs() > 0", "no feature"),
        ("len(list_filter(l, lambda x: x > y)) > x", "no feature"),
        ("lenght(s) > 0", "did you mean 'length'"),
        ("RANDOM() < 2", "not fixed"),
        ("uuid() IS NULL", "not fixed"),
        ("t < now()", "not fixed"),
        ("t < today()", "not fixed"),
        ("t < current_date", "clock"),
        ("t < localtimestamp", "clock"),
        ("t < ago(INTERVAL 1 DAY)", "not fixed"),
        ("age(t) > INTERVAL 1 DAY", "not fixed"),
        ("t.age() > INTERVAL 1 DAY", "not fixed"),
        ("t < pg_postmaster_start_time()", "not fixed"),
        ("pg_sleep(1) IS NULL", "not fixed"),
        ("current_setting('threads') = 1", "not fixed"),
        ("len(system.main.range(a)) > 0", "prefix"),
        ("len([range(9) for x in range(9)]) > 0", "too much"),
        pytest.param("(" * 2000 + "true" + ")" * 2000 + " AND" + " NOT" * 2000 + " true", "parsed|deep", id="deep"),
    ],
)
def test_unsound_sql_is_refused_before_any_data(text, complaint, field):
    entry = rule(text) if field == "sql" else rule("true", where=text)
    with pytest.raises(tfmeta.SchemaError, match=f"the {field} of rule 'r' .*({complaint})"):
        tfmeta.validate(never_read(), schema_with(entry, **FEATURES))


@pytest.mark.parametrize(
    "text",
    [
        "true",
        "NULL",
        "A > 0 -- why",
        "s <> ';' /* ); */",
        "year(t + INTERVAL 1 DAY) > 2000 AND age(t, t) = INTERVAL 0 DAY",
        "extract(year FROM t) > 2000 AND date(t) > DATE '2001-01-01' AND t AT TIME ZONE 'Asia/Tokyo' IS NOT NULL",
        "s.upper().lower() = s AND p.x.abs() = 1",
        "list_sum([x * 2 for x in l if x > a]) = 4 AND list_reduce(l, lambda x, y: x + y) = 3",
        "nullif(a, 0) = if(a > 0, 1, 0) AND ifnull(a, 0) = 1 AND TRY(a) = 1",
        "trim(BOTH 'y' FROM s) = 'x' AND position('x' IN s) = 1 AND substring(s FROM 1 FOR 1) SIMILAR TO 'x'",
        "a IN l AND s NOT ILIKE 'y%' ESCAPE '!' AND l[1:1] = [1]",
        "('{\"k\": 1}'::JSON -> 'k') = '1' AND {'k': a}.k = 1",
        "repeat(s, 2) = 'xx' AND lpad(s, 2, '0') = '0x' AND list_resize(l, 3, 0) = [1, 2, 0]",
        "repeat([a], 2) = [1, 1]",
        "range(3) = generate_series(0, 2) AND range(4, 0, -2) = [4, 2] AND bitstring('1', 2) = '01'::BIT",
        "len(range(t, t + INTERVAL 2 DAY, INTERVAL 1 DAY)) = 2 AND len(range(t::DATE, t::DATE, INTERVAL 1 DAY)) = 0",
    ],
)
def test_sound_sql_is_accepted(text):
    data = {"a": [1], "s": ["x"], "l": [[1, 2]], "t": pa.array([10**9], pa.timestamp("s")), "p": [{"x": 1}]}
    schema = schema_with(rule(text), rule(f"({text}\n) IS FALSE", "opposite"), **FEATURES)
    assert offenders(data, schema) == {"opposite": [0]}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("a + 1", "gives BIGINT"), ("s", "gives VARCHAR"), ("s + 1 > 0", "does not fit")],
)
def test_sql_must_suit_the_types(text, complaint):
    with pytest.raises(tfmeta.SchemaError, match=f"rule 'r' {complaint}"):
        offenders({"a": [1], "s": ["x"]}, schema_with(rule(text), **FEATURES))


@pytest.mark.parametrize(
    "call",
    [
        "repeat(s, a)",
        "range(a)",
        "range(0, -a, -1)",
        "generate_series(1, a)",
        "rpad(s, a::INT, s)",
        "list_resize([1], a)",
    ],
)
def test_a_rule_that_asks_for_too_much_is_an_error(call):
    schema = schema_with(rule("a > 0", "modest"), rule(f"len({call}) > 0"), **FEATURES)
    with pytest.raises(tfmeta.SchemaError, match="rule 'r' asks for too much"):
        offenders({"a": [1, 10**6], "s": ["x", "x"]}, schema)
    assert offenders({"a": [1, 100], "s": ["x", "x"]}, schema) == {}


def test_the_connection_touches_no_file_and_keeps_its_settings(tmp_path):
    (present := tmp_path / "present.csv").write_text("a\n1\n")
    connection = connect()
    for statement in (
        f"FROM read_csv('{present}')",
        f"COPY (SELECT 1) TO '{tmp_path / 'out.csv'}'",
        f"ATTACH '{tmp_path / 'out.db'}'",
        f"LOAD '{present}'",
        "SET enable_external_access = true",
        "SET memory_limit = '9GB'",
        "SET TimeZone = 'Asia/Tokyo'",
    ):
        with pytest.raises(duckdb.Error, match=r"disabled|locked"):
            connection.execute(statement).fetchall()
    assert list(tmp_path.iterdir()) == [present]


def test_without_duckdb_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(tfmeta.MissingExtraError, match=r"rule 'r'.*\[sql\]"):
        offenders({"a": [1]}, schema_with(rule("a > 0"), a="INT"))
    assert offenders({"a": [1]}, schema_with(a="INT")) == {}


def count_of(validator, rows):
    return validator.validate(pa.table({"a": [0] * rows + [1]})).anomalies[0].count


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_validator_works_on_threads_in_a_fork_and_unpickled():
    validator = tfmeta.Validator(schema_with(rule("a > 0"), a="INT"))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count_of, [validator] * 20, range(1, 21))) == list(range(1, 21))
    assert count_of(pickle.loads(pickle.dumps(validator)), 2) == 2
    with multiprocessing.get_context("fork").Pool(1) as children:
        assert children.apply_async(count_of, (validator, 3)).get(60) == 3
