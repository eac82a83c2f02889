"""Files from R's write.table, whose header has no name for the row names."""

import pytest

import tfmeta
from tests.text.support import rows_of, saved


@pytest.mark.parametrize(
    "content",
    [
        pytest.param('"a","b"\n"1",31,0.5\n', id="one-row"),
        pytest.param('"a"\n"1",31\n', id="one-cell"),
        pytest.param('"a","b"\n"1",31,\n', id="one-row-with-a-gap"),
        pytest.param('"a","b"\n"4",31,\n"7",32,\n', id="empty-last-column"),
        pytest.param("a,b\n" + "".join(f"car{row},31,\n" for row in range(99)) + "van,32,1\n", id="late-last-value"),
    ],
)
def test_row_names_are_refused_with_options_that_read_them(tmp_path, content):
    path = saved(tmp_path, content)
    with pytest.raises(tfmeta.ReadError, match="one cell more") as refusal:
        rows_of(path)
    assert rows_of(path, skip_rows=1, column_names=str(refusal.value).split()[-1].split(","))[0]["a"] == 31


@pytest.mark.parametrize(
    "content",
    ["a,b\n1,31,\n2,32,\n", '"a","b"\n"Fiat",31,\n"Saab",32,\n', "a,b\nFiat,31,\nSaab,32,\n", "a,b\n4,31,\n7,32,\n"],
)
def test_rows_that_may_as_well_end_in_a_delimiter_are_read_with_a_notice(tmp_path, content):
    with pytest.warns(tfmeta.Notice, match="row name"):
        assert tfmeta.read(saved(tmp_path, content)).read_all()["b"].to_pylist() == [31, 32]


def test_the_schema_tells_row_names_from_a_last_delimiter(tmp_path):
    path = saved(tmp_path, "a,b\nFiat,31,\nSaab,32,\nAudi,33,\n")
    with pytest.raises(tfmeta.ReadError, match="--column-names row,a,b"):
        rows_of(path, 'feature { name: "a" type: INT } feature { name: "b" type: FLOAT }')
    words_first = 'feature { name: "a" type: BYTES } feature { name: "b" type: INT }'
    assert rows_of(path, words_first)[0] == {"a": "Fiat", "b": 31}


@pytest.mark.filterwarnings("error")
def test_first_cells_that_repeat_are_no_row_names(tmp_path):
    assert tfmeta.read(saved(tmp_path, "a,b\nFiat,31,\nFiat,32,\n")).read_all()["b"].to_pylist() == [31, 32]


def test_spaces_between_quoted_names_are_named_as_the_cause(tmp_path):
    path = saved(tmp_path, '"a" "b"\n31 "x y"\n')
    with pytest.raises(tfmeta.ReadError, match="--delimiter ' '"):
        rows_of(path)
    assert rows_of(path, delimiter=" ") == [{"a": 31, "b": "x y"}]
