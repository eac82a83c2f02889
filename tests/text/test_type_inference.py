"""Columns without a schema are typed from the whole input."""

import warnings

import pyarrow as pa
import pytest

import tfmeta
from tests.text.support import cells_file, saved, values_file, x_of

pytestmark = pytest.mark.usefixtures("_any_piece_size")

CELLS = {
    "integers": (["1", "", "-2"], [1, None, -2]),
    "a-late-fraction": (["1", "2", "3", "2.5"], [1.0, 2.0, 3.0, 2.5]),
    "nan": (["1", "inf"], [1.0, float("inf")]),
    "a-late-word": (["1", "2", "3", "oops"], None),
    "leading-zeros": (["501", "00501"], None),
    "leading-zero-after-a-sign": (["-01"], None),
    "zeros-that-lead-nothing": (["0", "0.5", "-0e1"], [0.0, 0.5, -0.0]),
    "largest-integer": ([str(2**63 - 1)], [2**63 - 1]),
    "past-64-bits": (["1", str(2**63)], None),
    "past-64-bits-among-fractions": (["0.5", str(2**64)], None),
    "large-float": (["1e30"], [1e30]),
    "past-doubles": (["1", "1e999"], None),
    "hexadecimal": (["0x10"], None),
    "telephone-numbers": (["555 123 456"], None),
    "dates": (["2020-01-01"], None),
    "truths": (["true", "false"], None),
    "nothing": (["", ""], [None, None]),
    "lists": (["[1]", "2", "[3.5, 4]"], [[1.0], [2.0], [3.5, 4.0]]),
    "lists-of-strings": (['["a"]', "[]", '["b", "c"]'], [["a"], [], ["b", "c"]]),
    "lists-of-one-string": (['["a"]', '["b"]'], [["a"], ["b"]]),
    "structs": (['{"a": 1}', '{"b": "c"}'], [{"a": 1, "b": None}, {"a": None, "b": "c"}]),
    "brackets-in-prose": (["[removed]", "{name}", '["a'], None),
    "a-number-among-lists-of-strings": (["0", '["a"]'], None),
    "numbers-in-lists-of-strings": (['[1, "a"]', "[]"], None),
    "a-word-among-lists": (['["a"]', '["b"]', "none at all"], None),
}
VALUES = {
    "numbers": (["1", "null", "1.5"], [1.0, None, 1.5]),
    "truths": (["true", "false"], [True, False]),
    "digits-in-strings": (['"1"', '"2"'], ["1", "2"]),
    "dates": (['"2020-01-01"'], ["2020-01-01"]),
    "numbers-and-strings": (["1.50", '"a"', "true"], ["1.50", "a", "true"]),
    "past-64-bits": (["1", str(2**64)], None),
    "scalar-among-lists": (["1", "[2, 3]", "[]"], [[1], [2, 3], []]),
    "nested-lists": (["[]", "[[1], []]"], [[], [[1], []]]),
    "lists-of-structs": (['[{"a": [1]}]', '{"a": 2}'], [[{"a": [1]}], [{"a": [2]}]]),
    "objects-and-numbers": (["1", '{"a": 2}'], None),
    "uneven-nesting": (["[1]", "[[2]]"], None),
    "half-a-pair": ([r'"\ud83d"'], None),
}
CASES = [
    pytest.param(write, *case, id=f"{write.__name__}-{name}")
    for write, cases in ((cells_file, CELLS), (values_file, VALUES))
    for name, case in cases.items()
]


@pytest.mark.parametrize(("write", "written", "values"), CASES)
def test_types_lose_nothing(tmp_path, write, written, values):
    """`values` is None where only text can hold them."""
    assert repr(x_of(write(tmp_path, written))) == repr(values or written)


@pytest.mark.parametrize(("write", "written", "values"), CASES)
def test_data_fits_its_inferred_schema(tmp_path, write, written, values):
    path = write(tmp_path, written)
    with warnings.catch_warnings():
        warnings.simplefilter("error", tfmeta.Notice)
        assert not tfmeta.validate(path, tfmeta.infer_schema(path, ranges=True)).anomalies


def test_all_files_of_a_source_agree(tmp_path):
    saved(tmp_path, "x,y\n1,1\n", "a.csv")
    saved(tmp_path, '{"x": 2.5, "y": "b"}\n', "b.jsonl")
    assert tfmeta.read(tmp_path).read_all() == pa.table({"x": [1.0, 2.5], "y": ["1", "b"]})


@pytest.mark.parametrize(("cell", "remedy"), [("NA", "--null-token"), ("1,234", "--decimal")])
def test_numbers_that_stay_text_for_want_of_an_option_are_told(tmp_path, cell, remedy):
    with pytest.warns(tfmeta.Notice, match=f"'x' is read as text because it holds '{cell}'.*{remedy}"):
        assert tfmeta.read(cells_file(tmp_path, ["1", cell])).read_all()["x"].to_pylist() == ["1", cell]


@pytest.mark.parametrize(
    ("other", "values"),
    [
        pytest.param("1.5", ["9007199254740993", "1.5"], id="beside-a-fraction"),
        pytest.param("1", [9007199254740993, 1], id="beside-an-integer"),
    ],
)
@pytest.mark.parametrize("save", [cells_file, values_file], ids=["csv", "jsonl"])
def test_an_integer_that_no_double_holds_is_never_rounded(tmp_path, save, other, values):
    assert x_of(save(tmp_path, ["9007199254740993", other])) == values
