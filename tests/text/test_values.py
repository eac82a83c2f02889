"""The schema types the cells."""

import math
import re

import pytest

import tfmeta
from tests.text.support import cells_file, checked, column, found, rows_of, saved, values_file, x_of

UNTYPED = ("x", "UNEXPECTED_DATA_TYPE")
MISNESTED = ("x", "VALUE_NESTEDNESS_MISMATCH")
MANY = "value_count { min: 1 }"
ONE = "shape { dim { size: 1 } }"
POINT = 'struct_domain { feature { name: "n" type: INT int_domain { max: 9 } } }'


def test_integers_in_every_spelling(tmp_path):
    spellings = dict.fromkeys(["480", "480.0", "480.", "480.000000", "4.8e2", "+480", " 480 ", "0480"], 480)
    spellings |= {"\u2212480": -480, "1,234,567": 1234567, "1'234": 1234, "12,34,567": 1234567, "": None}
    spellings |= {str(2**63 - 1): 2**63 - 1, str(-(2**63)): -(2**63), "9007199254740993.0": 2**53 + 1}
    spellings |= {"9.007199254740993e15": 2**53 + 1, "0e99999999999999999999": 0, "TRUE": 1, "false": 0}
    spellings |= {"+0e+9223372036854775808": 0}
    assert x_of(cells_file(tmp_path, spellings), column("INT")) == list(spellings.values())


def test_floats_are_the_nearest_doubles(tmp_path):
    cells = ["0.1", "-0", ".5", "5.", "1e-320", "1e23", "9007199254740993", "0.30000000000000004", "1234567.12345678"]
    cells += ["2.2250738585072011e-308", "1" + "0" * 308, "nan", "-Infinity", "INF", "1e-999"]
    assert list(map(repr, x_of(cells_file(tmp_path, cells), column("FLOAT")))) == [repr(float(cell)) for cell in cells]


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *(("INT", cell) for cell in ["0x10", "0xFFFFFFFFFFFFFFFF", str(2**63), "1.5", "nan", "1_0", "-", "1e19", "٣"]),
        *(("INT", cell) for cell in ["1.00000000000000001e0", "18446744073709551617", "yes", "1-2", "{}", "[1"]),
        *(("FLOAT", cell) for cell in ["1e999", "nan(1)", "1e", ".", "1.2.3", "NA", "true", "(5)", "1,23.5"]),
    ],
)
def test_a_cell_of_another_type_is_located_and_hides_nothing(tmp_path, kind, cell):
    domain = f"{kind.lower()}_domain {{ max: 9 }} presence {{ min_fraction: 1 }}"
    report = checked(cells_file(tmp_path, ["1", cell, "10"]), column(kind, domain))
    assert found(report) == {UNTYPED: [(3, cell)], ("x", f"{kind}_TYPE_BIG_{kind}"): [(4, 10)]}


@pytest.mark.parametrize(
    ("kind", "more", "cells", "hint"),
    [
        pytest.param("INT", "", ["N/A"], "--null-token", id="null-word"),
        pytest.param("FLOAT", "", ["0.5", "2.5", "1,5"], "--decimal", id="other-decimal-mark"),
        pytest.param("FLOAT", "", [*["1"] * 3000, "1,234"], "ambiguous.*--decimal", id="ambiguous-far-down"),
        pytest.param("FLOAT", "", [*["1.234"] * 9, "1,5"], "--decimal", id="a-stray-comma-makes-no-thousands"),
        pytest.param("INT", "", ["2.5"], "FLOAT", id="fraction"),
        pytest.param("INT", "int_domain { max: 120 }", ["true"], "bool_domain", id="truth-among-counts"),
        pytest.param("BYTES", MANY, ["['a', 'b']"], "JSON array", id="python-list"),
    ],
)
def test_a_hint_names_the_remedy(tmp_path, kind, more, cells, hint):
    (anomaly,) = checked(cells_file(tmp_path, cells), column(kind, more)).anomalies
    assert (anomaly.count, anomaly.examples[0].value) == (1, cells[-1])
    assert re.search(hint, anomaly.hint)


@pytest.mark.parametrize(
    ("cells", "delimiter", "options", "values"),
    [
        pytest.param(["1.234"], ",", {}, [1.234], id="point-between-commas"),
        pytest.param(["1.234", "0.5"], ";", {}, [1.234, 0.5], id="point-shown-by-another-cell"),
        pytest.param(["1.234", "0,5"], ";", {}, [1234, 0.5], id="comma-shown-by-another-cell"),
        pytest.param(["1,234", "0.5"], ",", {}, [1234, 0.5], id="thousands-shown-by-another-cell"),
        pytest.param(["1,234", "1.000"], ";", {"decimal": ","}, [1.234, 1000], id="comma-by-option"),
        pytest.param(["1,234", "1.000"], ";", {"decimal": "."}, [1234, 1], id="point-by-option"),
        pytest.param(["0,5", "[1.5, 2.125]"], ";", {}, [[0.5], [1.5, 2.125]], id="json-keeps-its-point"),
    ],
)
def test_the_decimal_mark(tmp_path, cells, delimiter, options, values):
    assert x_of(cells_file(tmp_path, cells, delimiter), column("FLOAT"), **options) == values


def test_a_bool_domain_takes_words(tmp_path):
    path = cells_file(tmp_path, ["True", "no", "Y", "0", "Ja", "nein"])
    assert x_of(path, column("INT", 'bool_domain { true_value: "ja" false_value: "nein" }')) == [1, 0, 1, 0, 1, 0]


@pytest.mark.parametrize(
    ("kind", "more", "cells", "values"),
    [
        pytest.param("INT", "", ["[1, 2.0]", "3", "[]", "", "[null]"], [[1, 2], [3], [], None, [None]], id="integers"),
        pytest.param("FLOAT", "", ["[[1], [-Infinity]]"], [[[1], [-math.inf]]], id="nested"),
        pytest.param("INT", "shape { dim { size: 2 } }", ["1"], [[1]], id="lists-by-schema"),
        pytest.param("BYTES", MANY, ['["a", 1]', "b", "[removed]"], [["a", "1"], ["b"], ["[removed]"]], id="strings"),
        pytest.param("BYTES", "", ['["a", "b"]', "[]", "c"], [["a", "b"], [], ["c"]], id="mostly-lists"),
        pytest.param("BYTES", "", ["a", "b", '["c"]'], None, id="mostly-text"),
        pytest.param("BYTES", "", ["[1, 2]", '[{"a": 1}]', '{"a": 1}'], None, id="other-json"),
        pytest.param("BYTES", ONE, ['["a", "b"]', '["c", "d"]'], None, id="one-value-by-schema"),
        pytest.param("BYTES", ONE, ['["a"]', '["b"]'], [["a"], ["b"]], id="lists-of-one"),
        pytest.param("BYTES", 'string_domain { value: "[]" }', ["[]"], None, id="bracket-in-the-domain"),
        pytest.param("BYTES", 'string_domain { value: "a" }', ["a", "a", '["a"]'], [["a"]] * 3, id="by-domain"),
        pytest.param("BYTES", MANY + ' annotation { tag: "json_text" }', ['["a"]'], None, id="tagged-as-text"),
        pytest.param("STRUCT", POINT, ['{"n": 1}', "", "{}"], [{"n": 1}, None, {"n": None}], id="structs"),
    ],
)
def test_json_in_cells(tmp_path, kind, more, cells, values):
    """`values` is None where the cells stay as typed."""
    assert x_of(cells_file(tmp_path, cells), column(kind, more)) == (values or cells)


@pytest.mark.usefixtures("_any_piece_size")
@pytest.mark.parametrize(
    ("kind", "written", "values"),
    [
        pytest.param("INT", ["1", "1.0", "1e2", '"7"', "true", '""', "null"], [1, 1, 100, 7, 1, None, None], id="int"),
        pytest.param("FLOAT", ["1", "1.5", "Infinity", str(10**30)], [1, 1.5, math.inf, 1e30], id="float"),
        pytest.param("BYTES", ["1.50", "false", '""', '"2020-01-01"'], ["1.50", "false", "", "2020-01-01"], id="bytes"),
        pytest.param("BYTES", [r'"\u00e9\ud83d\ude00\n\"\\\/"', '" a "'], ['é😀\n"\\/', " a "], id="escapes"),
        pytest.param("BYTES", ['"[1]"', '"a"'], ["[1]", "a"], id="strings-are-never-parsed-again"),
        pytest.param("INT", ["1", "[2, 3]", '""'], [[1], [2, 3], None], id="scalar-among-lists"),
    ],
)
def test_json_values(tmp_path, kind, written, values):
    assert x_of(values_file(tmp_path, written), column(kind)) == values


@pytest.mark.usefixtures("_any_piece_size")
@pytest.mark.parametrize(
    ("kind", "more", "written", "blamed"),
    [
        pytest.param("INT", "", ["[1]", '[2, "x"]'], {UNTYPED: [(2, '[2, "x"]')]}, id="item"),
        pytest.param("FLOAT", "", ["1", "1e999"], {UNTYPED: [(2, "1e999")]}, id="overflow"),
        pytest.param("BYTES", "", ['"a"', '{"b": 1}'], {UNTYPED: [(2, '{"b": 1}')]}, id="object-for-string"),
        pytest.param("BYTES", "", [r'"\ud83d"'], {UNTYPED: [(1, r'"\ud83d"')]}, id="half-a-pair"),
        pytest.param("STRUCT", POINT, ["{}", "5"], {UNTYPED: [(2, "5")]}, id="number-for-struct"),
        pytest.param("STRUCT", POINT, ['{"n": 1, "n": 2}'], {UNTYPED: [(1, '{"n": 1, "n": 2}')]}, id="key-twice"),
        pytest.param(
            "STRUCT",
            POINT,
            ['[{"n": 1}]', '[{"n": "a"}, {"n": "b"}, {"n": 10}]'],
            {("x.n", "UNEXPECTED_DATA_TYPE"): [(2, "a")], ("x.n", "INT_TYPE_BIG_INT"): [(2, 10)]},
            id="child-in-a-list",
        ),
        pytest.param("INT", MANY, ["[1]", "[[2]]", "3"], {MISNESTED: [(2, "[[2]]")]}, id="too-deep"),
        pytest.param(
            "INT",
            "value_counts { value_count {} value_count {} }",
            ["[[1]]", "[2]", "[]"],
            {MISNESTED: [(2, "[2]")]},
            id="too-shallow",
        ),
    ],
)
def test_json_values_of_another_type_are_located(tmp_path, kind, more, written, blamed):
    assert found(checked(values_file(tmp_path, written), column(kind, more))) == blamed


def test_null_tokens_hold_in_json_too(tmp_path):
    assert x_of(values_file(tmp_path, ['"NA"', "-999", "1"]), column("INT"), null_tokens=["NA", "-999"]) == [
        None,
        None,
        1,
    ]


def test_read_stops_at_a_cell_that_it_cannot_type(tmp_path):
    with pytest.raises(tfmeta.DataError, match=r"data\.csv, line 3.*'forty'"):
        rows_of(saved(tmp_path, "id,x\na,1\nb,forty\n"), column("INT"))
