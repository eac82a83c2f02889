"""A few cells never change the reading of many, and a guess that cannot be made is refused by its cause."""

import re
import tracemalloc
import warnings
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.text.support import cells_file, checked, column, found, rows_of, saved, x_of
from tfmeta.io.formats.text import encoding, pieces

UNTYPED = "UNEXPECTED_DATA_TYPE"
TWO_STRINGS = 'feature { name: "x" type: BYTES } feature { name: "y" type: BYTES }'
BEYOND_THE_SAMPLE = 40_000


@pytest.mark.parametrize(("many", "few"), [(2, 1), (4, 1), (8, 3), (300, 20)])
@pytest.mark.parametrize("delimiter", [",", "\t", "|"])
def test_a_few_decimal_commas_make_no_thousands(tmp_path, many, few, delimiter):
    path = cells_file(tmp_path, ["12,5"] * few + ["1.234"] * many, delimiter)
    report = checked(path, column("FLOAT", "float_domain { max: 2 }"))
    assert found(report) == {("x", UNTYPED): [(line + 2, "12,5") for line in range(few)]}


@pytest.mark.parametrize(
    ("many", "stray", "delimiter"),
    [("1.234", "12,5", ";"), ("1.234", "0.5", ";"), ("1,234", "0.5", ","), ("1,234", "12,5", ",")],
)
def test_one_cell_does_not_settle_many_ambiguous_numbers(tmp_path, many, stray, delimiter):
    with pytest.raises(tfmeta.ReadError, match=f"line 3: '{many}'.*--decimal"):
        checked(cells_file(tmp_path, [stray, *[many] * 4], delimiter), column("FLOAT"))


@pytest.mark.parametrize("rows", [3000, BEYOND_THE_SAMPLE])
@pytest.mark.parametrize(("stray", "late", "delimiter"), [("12,5", "1.234", ";"), ("0.5", "1,234", ",")])
def test_one_cell_does_not_speak_for_rows_far_below(tmp_path, rows, stray, late, delimiter):
    path = cells_file(tmp_path, [stray, *["1"] * rows, late], delimiter)
    assert found(checked(path, column("FLOAT"))) == {("x", UNTYPED): [(rows + 3, late)]}


def test_three_decimals_are_settled_by_the_tenth_that_has_fewer(tmp_path):
    path = cells_file(tmp_path, [*["1,234"] * 9, "1,23"] * 10, ";")
    assert x_of(path, column("FLOAT")) == [*[1.234] * 9, 1.23] * 10


def test_one_word_does_not_silence_the_column_that_shows_the_mark(tmp_path):
    path = saved(tmp_path, "x\tprice\n" + "1.234\t0,5\n" * 5 + "1.234\tNA\n", "data.tsv")
    assert x_of(path) == ["1.234"] * 6
    assert x_of(path, null_tokens=["NA"], decimal=",") == [1234] * 6
    with pytest.raises(tfmeta.ReadError, match=r"line 2: '1.234'.*--decimal"):
        checked(path, 'feature { name: "x" type: FLOAT }')


def test_one_word_does_not_split_a_column_at_its_decimal_commas(tmp_path):
    path = saved(tmp_path, "x\n1,5\nn/a\n2,5\n3,25\n")
    assert found(checked(path, 'feature { name: "x" type: FLOAT }')) == {("x", UNTYPED): [(3, "n/a")]}


def test_one_word_does_not_make_text_of_the_lists_far_below(tmp_path):
    path = cells_file(tmp_path, ["none", *[""] * 3000, '["a", "b"]'])
    assert x_of(path, column("BYTES"))[-1] == ["a", "b"]


def test_one_stray_quote_does_not_turn_quoting_off(tmp_path):
    path = saved(tmp_path, 'x\ty\n"a" b\tc\n' + "a\tb\n" * 2000 + '"d"\te\n' * 9, "data.tsv")
    schema = TWO_STRINGS.replace("BYTES", 'BYTES string_domain { value: ["a", "d"] }', 1)
    assert found(checked(path, schema)) == {("", UNTYPED): [(2, '"a" b\tc')]}


def test_one_escaped_quote_does_not_halve_the_backslashes_of_other_rows(tmp_path):
    path = saved(tmp_path, 'x,y\n"a\\"b",c\n' + '"\\\\host",d\n' * 5)
    schema = TWO_STRINGS.replace("BYTES", r'BYTES string_domain { value: "\\\\host" }', 1)
    assert found(checked(path, schema)) == {("", UNTYPED): [(2, '"a\\"b",c')]}


def test_nor_of_rows_far_below(tmp_path):
    start = 'x,y\n"a\\"b",c\n' + "a,b\n" * BEYOND_THE_SAMPLE
    assert checked(saved(tmp_path, start), TWO_STRINGS).ok
    with pytest.raises(tfmeta.ReadError, match=f"line {BEYOND_THE_SAMPLE + 3}: two backslashes.*--escape"):
        checked(saved(tmp_path, start + '"\\\\host",d\n'), TWO_STRINGS)


def test_one_broken_row_does_not_hide_the_escape(tmp_path):
    path = saved(tmp_path, "x,y\n" + '"a\\"b",c\n' * 5 + '"a" b,c\n')
    assert found(checked(path, TWO_STRINGS)) == {("", UNTYPED): [(7, '"a" b,c')]}


def test_one_value_after_the_last_delimiter_does_not_break_the_other_rows(tmp_path):
    rows = rows_of(saved(tmp_path, "x,y\n" + "a,b,\n" * 4 + "a,b,note\n"))
    assert rows == [{"x": "a", "y": "b", "Unnamed: 2": note} for note in [None] * 4 + ["note"]]


@pytest.mark.filterwarnings("ignore::tfmeta.Notice")
@pytest.mark.parametrize("word", ["Зоя", "山田", "Wałęsa", "20°", "😀"])
def test_one_western_byte_does_not_garble_the_utf8_far_below(tmp_path, word):
    content = b"x,y\ncaf\xe9,b\n" + b"a,b\n" * BEYOND_THE_SAMPLE + f"{word},b\n".encode()
    with pytest.raises(tfmeta.ReadError, match="mixes two encodings"):
        checked(saved(tmp_path, content), TWO_STRINGS)


@pytest.mark.parametrize(
    ("content", "names"),
    [
        pytest.param('"x"\t"y"\n"1"\t31\t0.5\n"2"\t150\t0.9\n', "row,x,y", id="numbered"),
        pytest.param("x,y\nMazda,31,\nFiat,150,\nAudi,7,1\n", "row,x,y", id="named-and-mostly-missing"),
        pytest.param('"x"\n"1"\t31\n"2"\t150\n', "row,x", id="one-column"),
    ],
)
@pytest.mark.parametrize("schema", [None, 'feature { name: "x" type: INT }'], ids=["no-schema", "schema"])
def test_a_header_one_cell_short_is_refused_with_options_that_read_it(tmp_path, content, names, schema):
    path = saved(tmp_path, content, "data.tsv" if "\t" in content else "data.csv")
    with pytest.raises(tfmeta.ReadError, match=f"line 1: the header has .*--skip-rows 1 --column-names {names}$"):
        rows_of(path, schema)
    assert x_of(path, schema, skip_rows=1, column_names=names.split(","))[:2] == [31, 150]


@given(st.lists(st.sampled_from(["a,b", "a,", ",", " , ", ""])), st.sampled_from(["\n", "\r\n"]), st.integers(1, 9))
def test_blank_rows_are_left_out_only_at_the_end(tmp_path_factory, lines, end, size):
    rows = [line for line in lines if line]
    kept = max((place + 1 for place, row in enumerate(rows) if "a" in row), default=0)
    path = saved(tmp_path_factory.mktemp("csv"), end.join(["x,y", *lines]))
    with (
        patch.multiple(encoding, _EVIDENCE_BYTES=size, _READ_BYTES=size),
        patch.object(pieces, "PIECE_LINES", size),
        warnings.catch_warnings(record=True, action="always") as notices,
    ):
        report = checked(path, TWO_STRINGS, delimiter=",", skip_rows=0)
    left_out = sum(int(re.search(r"(\d+) rows? with no values", str(each.message))[1]) for each in notices)
    assert (report.rows, left_out) == (kept, len(rows) - kept)


def test_blank_rows_at_the_end_are_not_held_in_memory(tmp_path):
    path = saved(tmp_path, b"x,y\na,b\n" + b",\n" * 10_000_000)
    tracemalloc.start()
    try:
        with pytest.warns(tfmeta.Notice, match="10,000,000 rows with no values"):
            assert checked(path, TWO_STRINGS).rows == 1
        assert tracemalloc.get_traced_memory()[1] < 15 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("name", "first", "last"), [("a.csv", "x,y", "a"), ("a.jsonl", "{}", "{")])
def test_lines_are_counted_through_pieces_of_blank_lines(tmp_path, monkeypatch, name, first, last):
    monkeypatch.setattr(pieces, "PIECE_LINES", 100)
    report = checked(saved(tmp_path, first + "\n" * 1000 + last, name), TWO_STRINGS)
    assert found(report) == {("", UNTYPED): [(1001, last)]}
