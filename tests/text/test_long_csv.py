"""Files long or wide enough for the quick ways through a CSV file, and what makes a reader leave those."""

import math
from decimal import Context, Decimal
from random import Random

import pytest

import tfmeta
from fuzz import text_kernels as fuzzing
from tests.support import schema_of
from tests.text.support import PEOPLE, checked, found, rows_of, saved
from tfmeta._native import text as kernels
from tfmeta.io.formats.text import pieces

UNTYPED = "UNEXPECTED_DATA_TYPE"
SCORES = ["0.1", "-0.0", "123456789.012345", "9007199254740993", "-.5", "7.", "0.30000000000000004", "1e-3", ""]
AGES = ["0", "120", "007", "12.0", ""]


def people(rows):
    return [[f"person {row}" * (row % 9), AGES[row % len(AGES)], SCORES[row % len(SCORES)]] for row in range(rows)]


def text_of(rows, style="{}", end="\n"):
    return "".join(",".join(map(style.format, row)) + end for row in [["name", "age", "score"], *rows])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
@pytest.mark.parametrize("style", ["{}", '"{}"', " {} ", ' "{}" '], ids=["bare", "quoted", "padded", "both"])
def test_cells_are_what_python_makes_of_them(tmp_path, style, end):
    rows = people(200)
    expected = [
        {"name": name or None, "age": int(float(age)) if age else None, "score": float(score) if score else None}
        for name, age, score in rows
    ]
    assert repr(rows_of(saved(tmp_path, text_of(rows, style, end)), PEOPLE)) == repr(expected)


def test_many_digits_give_the_nearest_double(tmp_path):
    """Numbers next to halfway between two doubles are those that rounding twice gets wrong."""
    random, scores = Random(0), []
    for _ in range(3000):
        number = random.choice([-1, 1]) * random.uniform(1, 10) * 10 ** random.randrange(17)
        halfway = (Decimal(number) + Decimal(math.nextafter(number, 0))) / 2
        scores += [f"{Context(prec=digits).plus(halfway):f}" for digits in (14, 16, 17, 19)]
    path = saved(tmp_path, text_of([["x", "1", score] for score in scores]))
    assert [row["score"] for row in rows_of(path, PEOPLE)] == list(map(float, scores))


@pytest.mark.parametrize("cell", ["-", ".", "1.2.3", "1-2", "--1", "1/2", "1:2", "0x10", '"1""2"', "1 2"])
def test_one_odd_cell_far_down_a_column_of_numbers_is_blamed(tmp_path, cell):
    rows = people(200)
    rows[130][1] = rows[150][2] = cell
    raw = cell.strip('"').replace('""', '"')
    report = checked(saved(tmp_path, text_of(rows)), PEOPLE)
    assert found(report) == {("age", UNTYPED): [(132, raw)], ("score", UNTYPED): [(152, raw)]}


def test_a_repeated_header_of_numbers_is_told(tmp_path):
    schema = 'feature { name: "2023" type: INT } feature { name: "2024" type: INT }'
    with pytest.warns(tfmeta.Notice, match="repeats the header"):
        checked(saved(tmp_path, "2023,2024\n1,2\n" * 2), schema)


@pytest.mark.filterwarnings("ignore::tfmeta.Notice")
@pytest.mark.parametrize("good", [0, 3], ids=["all-malformed", "some-whole"])
def test_malformed_rows_too_many_to_hold_as_columns(tmp_path, monkeypatch, good):
    schema = PEOPLE.replace("FLOAT", "FLOAT presence { min_fraction: 1 }") + 'feature { name: "z" type: INT }'
    path = saved(tmp_path, "name,age,score,z,extra\n" + "a,1,2\n" * 90 + "a,1,2,3,4\n" * good)

    def outcome():
        report = tfmeta.validate(path, schema_of(schema), bad=tmp_path / "bad.csv")
        return report.to_dict(), (tmp_path / "bad.csv").read_text(), tfmeta.compute_statistics(path)

    whole = outcome()
    monkeypatch.setattr(pieces, "MAX_BATCH_CELLS", 50)
    assert outcome() == whole
    assert {anomaly["type"]: anomaly["count"] for anomaly in whole[0]["anomalies"]}[UNTYPED] == 90


@pytest.mark.skipif(not kernels.AVAILABLE, reason="needs the native module")
class TestKernels:
    def test_they_agree_with_their_fallbacks_on_fuzzed_tables(self):
        for seed in range(40):
            _, check = fuzzing.fuzz_tables(Random(seed))
            check()

    def test_they_agree_with_their_fallbacks_on_json_records_that_are_alike(self):
        for seed in range(60):
            _, check = fuzzing.fuzz_like_records(Random(seed))
            check()
