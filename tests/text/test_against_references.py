"""Random files read as the plain references read them, however they are cut."""

import csv
import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from tests.text import reference
from tests.text.support import cells_file, checked, column, found, rows_of, saved, x_of
from tfmeta.io.formats.text import pieces

TWO_STRINGS = 'feature { name: "x" type: BYTES } feature { name: "y" type: BYTES }'
PIECE_SIZES = st.sampled_from([1, 7, 1 << 20])
NUMBERS = st.one_of(
    st.floats().map(repr),
    st.integers(-(2**64), 2**64).map(str),
    st.from_regex(r"-?[0-9]{0,9}[.,]?[0-9]{0,10}(e-?[0-9]{1,3})?", fullmatch=True).filter(bool),
)


@given(st.lists(st.tuples(*[st.text('a ,"\r\n\té', min_size=1)] * 2), min_size=1), PIECE_SIZES)
def test_what_the_csv_module_quotes_is_read_back(tmp_path_factory, rows, size):
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows([("x", "y"), *rows])
    with patch.object(pieces, "PIECE_BYTES", size):
        read = rows_of(saved(tmp_path_factory.mktemp("csv"), out.getvalue()), TWO_STRINGS)
    assert [(row["x"], row["y"]) for row in read] == rows


@given(st.lists(st.sampled_from([*'aa,,"" \n\n\r', '","', "a,a\n"]), max_size=40).map("".join), PIECE_SIZES)
def test_malformed_rows_are_those_of_the_reference(tmp_path_factory, body, size):
    body += "\nlast,row"
    rows = reference.csv_rows(body, ",", 2)
    path = saved(tmp_path_factory.mktemp("csv"), body)
    with patch.object(pieces, "PIECE_BYTES", size):
        report = checked(path, TWO_STRINGS, column_names=["x", "y"], delimiter=",")
    assert report.rows == len(rows)
    assert [line for line, _ in found(report).get(("", "UNEXPECTED_DATA_TYPE"), [])] == [
        line for line, cells in rows if cells is None
    ]


@given(st.lists(NUMBERS, min_size=1), st.sampled_from(".,"), st.sampled_from(["INT", "FLOAT"]))
def test_numbers_are_those_of_the_reference(tmp_path_factory, cells, mark, kind):
    folder, parse = tmp_path_factory.mktemp("csv"), reference.integer_of if kind == "INT" else reference.float_of
    numbers = [cell for cell in cells if parse(cell, mark) is not None]
    report = checked(cells_file(folder, cells), column(kind), decimal=mark)
    assert [cell for _, cell in found(report).get(("x", "UNEXPECTED_DATA_TYPE"), [])] == [
        cell for cell in cells if cell not in numbers
    ]
    read = x_of(cells_file(folder, numbers), column(kind), decimal=mark)
    assert list(map(repr, read)) == [repr(parse(cell, mark)) for cell in numbers]
