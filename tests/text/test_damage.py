"""A malformed row costs one row, and input past a limit is refused."""

import pytest

import tfmeta
from tests.text.support import PEOPLE, checked, found, rows_of, saved
from tfmeta.io.formats.text import pieces

MALFORMED = ("", "UNEXPECTED_DATA_TYPE")
TOO_OLD = ("age", "INT_TYPE_BIG_INT")


@pytest.mark.usefixtures("_any_piece_size")
@pytest.mark.parametrize(
    ("row", "later", "hint"),
    [
        pytest.param("Bo,1", "Cy", "has 2 cells", id="short"),
        pytest.param("Bo,1,2,3", "Cy", "has 4 cells", id="long"),
        pytest.param('"Bo,1,2', "Cy", "quote", id="open-quote"),
        pytest.param('"Bo,1,2', '"Cy"', "quote", id="open-quote-above-a-quoted-cell"),
        pytest.param('Bo,1,"2', 'Cy 5"', "quote", id="open-quote-above-an-inch-mark"),
        pytest.param('"Bo" Li,1,2', "Cy", "quote", id="text-after-a-quote"),
        pytest.param("\0\0\0", "Cy", "has 1 cell", id="zeros"),
    ],
)
def test_a_malformed_csv_row_costs_one_row(tmp_path, row, later, hint):
    report = checked(saved(tmp_path, f"name,age,score\nAl,1,1\n{row}\nDi,130,1\n{later},140,1\n"), PEOPLE)
    assert (report.rows, found(report)) == (4, {MALFORMED: [(3, row)], TOO_OLD: [(4, 130), (5, 140)]})
    assert hint in next(anomaly.hint for anomaly in report.anomalies if not anomaly.feature)


@pytest.mark.usefixtures("_any_piece_size")
@pytest.mark.parametrize("after", ["", "y\n1,Di\n"], ids=["at-the-end", "over-some-rows"])
def test_a_stretch_of_zeros_in_a_text_cell_is_damage(tmp_path, after):
    report = checked(saved(tmp_path, "age,name\n" + "1,Al\n" * 200 + "2,B" + "\0" * 4096 + after), PEOPLE)
    ((example,),) = [anomaly.examples for anomaly in report.anomalies]
    assert (report.anomalies[0].feature, example.line) == ((), 202)
    assert "zero bytes" in report.anomalies[0].hint


@pytest.mark.usefixtures("_any_piece_size")
def test_a_short_row_of_several_lines_is_one_row(tmp_path):
    report = checked(saved(tmp_path, 'name,age,score\n"Bo\nLi",1\nDi,130,1\n'), PEOPLE)
    assert (report.rows, found(report)) == (2, {MALFORMED: [(2, '"Bo\nLi",1')], TOO_OLD: [(4, 130)]})


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("data.csv", b"name,age,score\nZo\xc3\xab,1,1\nB\xff,1,1\nDi,130,1\n", id="csv"),
        pytest.param("data.jsonl", b'\n{"name": "Zo\xc3\xab"}\n{"name": "B\xff"}\n{"age": 130}\n', id="jsonl"),
    ],
)
def test_a_row_that_is_not_utf8_is_malformed(tmp_path, name, content):
    report = checked(saved(tmp_path, content, name), PEOPLE)
    assert {key: [line for line, _ in rows] for key, rows in found(report).items()} == {MALFORMED: [3], TOO_OLD: [4]}


def test_the_text_of_a_malformed_row_does_not_depend_on_its_neighbours(tmp_path):
    path = saved(tmp_path, b'{"name": "Zo\xc3\xab"}\n{\n{\xff\n', "data.jsonl")
    assert found(checked(path, PEOPLE))[MALFORMED][0] == (2, "{")


def test_lines_that_chain_their_quotes_each_cost_one_row(tmp_path):
    report = checked(saved(tmp_path, "name,age,score\n" + 'a","b\n' * 2000 + "Di,130,1\n"), PEOPLE)
    assert (report.rows, found(report)[TOO_OLD]) == (2001, [(2002, 130)])


@pytest.mark.parametrize("rows_before", [1, 100], ids=["few-rows", "enough-rows-for-arrow"])
@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(['{"name": "B'], id="cut"),
        pytest.param(['{"age": 1}{"age": 2}'], id="two-on-a-line"),
        pytest.param(['{"age":', "1}"], id="one-on-two-lines"),
        pytest.param(['{"age": 1} {"age":', '1}, {"age": 2}'], id="as-many-objects-as-lines"),
        pytest.param(['{"age": 1, "age": 2}'], id="key-twice"),
        pytest.param(['{"age": 01}', '{"age": 1,}', "{'age': 1}", '{"name": "a\tb"}', '{"name": "\\x"}'], id="lax"),
        pytest.param(["null", "[1]", "7", '"text"'], id="no-objects"),
    ],
)
def test_a_malformed_json_line_costs_one_row(tmp_path, lines, rows_before):
    content = "\n".join([*['{"name": "Al", "age": 1}'] * rows_before, *lines, '{"age": 130}'])
    report = checked(saved(tmp_path, content, "data.jsonl"), PEOPLE)
    assert report.rows == rows_before + len(lines) + 1
    assert found(report) == {MALFORMED: list(enumerate(lines, rows_before + 1)), TOO_OLD: [(report.rows, 130)]}


@pytest.fixture
def _small_limit(monkeypatch):
    monkeypatch.setattr(pieces, "MAX_RECORD_BYTES", 1 << 20)


@pytest.mark.usefixtures("_small_limit")
def test_a_quote_that_stays_open_past_the_limit_costs_one_row(tmp_path):
    filler = f"{'a' * 1000},1,1\n" * 3000
    report = checked(saved(tmp_path, f'name,age,score\nAl,1,1\n"Bo,1,1\n{filler}Di",130,1\n'), PEOPLE)
    assert (report.rows, found(report)) == (3003, {MALFORMED: [(3, '"Bo,1,1')], TOO_OLD: [(3004, 130)]})


@pytest.mark.usefixtures("_small_limit")
@pytest.mark.parametrize(
    ("name", "before", "line"),
    [("data.csv", "", 1), ("data.csv", "name\nAl\n", 3), ("data.jsonl", "{}\n", 2), ("data.json", '[{},\n{},{"', 2)],
)
def test_a_record_past_the_limit_is_refused(tmp_path, name, before, line):
    with pytest.raises(tfmeta.ReadError, match=f"{name}, line {line}: .*limit of 1 MB"):
        checked(saved(tmp_path, before + "a" * (3 << 20), name), PEOPLE)


def test_a_record_larger_than_a_piece_is_read(tmp_path):
    text = "a line,\n" * (pieces.PIECE_BYTES // 7)
    assert rows_of(saved(tmp_path, f'x,y\n"{text}",1\nb,2')) == [{"x": text, "y": 1}, {"x": "b", "y": 2}]


@pytest.mark.parametrize(("opening", "closing"), [("", ""), ("[", "]")], ids=["lines", "array"])
def test_nesting_is_limited(tmp_path, opening, closing):
    def nested(levels):
        record = '{"name": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"
        return saved(tmp_path, f"{opening}\n{record}{closing}", "data.json")

    assert checked(nested(64), PEOPLE).ok
    for levels in (65, 100_000):
        with pytest.raises(tfmeta.ReadError, match=r"line 2: .*limit of 64 levels"):
            checked(nested(levels), PEOPLE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("data.csv", lambda keys: ",".join(keys), id="csv"),
        pytest.param("data.jsonl", lambda keys: '{"' + '":1,"'.join(keys) + '":1}', id="jsonl"),
    ],
)
def test_columns_are_limited(tmp_path, name, content):
    with pytest.raises(tfmeta.ReadError, match=f"{name}.*limit of 100,000"):
        checked(saved(tmp_path, content(map(str, range(100_001))), name), PEOPLE)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("data.csv", "name,age,score\n" + "x\n" * 40 + "Di,130,1\n", id="short-rows"),
        pytest.param("data.jsonl", "\n" + '{"name": "a", "score": 1}\n' * 40 + '{"age": 130}\n', id="sparse-keys"),
    ],
)
def test_rows_that_are_too_many_cells_at_once_are_still_located(tmp_path, monkeypatch, name, content):
    monkeypatch.setattr(pieces, "MAX_BATCH_CELLS", 10)
    report = checked(saved(tmp_path, content, name), PEOPLE)
    (example,) = next(anomaly.examples for anomaly in report.anomalies if anomaly.feature)
    assert (report.rows, example.row, example.line) == (41, 40, 42)


def test_reading_shows_a_malformed_row_as_text(tmp_path):
    with pytest.raises(tfmeta.DataError, match=r"line 3 .*cells: 'Zoë,1';"):
        rows_of(saved(tmp_path, "name,age,score\nAl,1,1\nZoë,1\n"), PEOPLE)
