"""Without value counts, most rows of a file's first block say how deep a feature's lists go."""

import json
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of
from tests.text.support import cells_file, checked, column, found, values_file
from tfmeta.io.formats.text import pieces

MISNESTED = ("x", "VALUE_NESTEDNESS_MISMATCH")
NESTED = st.recursive(st.sampled_from([1, None]), lambda items: st.lists(items, max_size=2), max_leaves=3)


@pytest.mark.usefixtures("_any_piece_size")
@pytest.mark.parametrize(("write", "first_line"), [(values_file, 1), (cells_file, 2)], ids=["json", "csv"])
@pytest.mark.parametrize(
    ("values", "blamed"),
    [
        pytest.param(["[1, 2]", "[[1]]", "[3]", "[]"], [1], id="stray-is-deeper"),
        pytest.param(["[[1], [2]]", "[1, 2]", "[[3]]", "[]"], [1], id="stray-is-shallower"),
        pytest.param(["1", "[[1]]", "[2]"], [1], id="plain-values-are-lists-of-one"),
        pytest.param([*["1"] * 150, "[[1]]"], [150], id="late-stray"),
        pytest.param(["[]", "[null]", "[[]]", "[[[1]]]", "[[1]]"], [4], id="empty-lists-leave-it-open"),
    ],
)
def test_rows_of_another_depth_than_the_first_are_blamed(tmp_path, write, first_line, values, blamed):
    (anomaly,) = checked(write(tmp_path, values), column("INT")).anomalies
    assert (anomaly.type, anomaly.count) == (MISNESTED[1], len(blamed))
    assert [(e.line, e.value) for e in anomaly.examples] == [(row + first_line, values[row]) for row in blamed][:100]
    assert "value_counts" in anomaly.hint


@pytest.mark.parametrize(
    ("first", "others", "more"),
    [
        ('"n/a"', "[[1, 2], [3, 4]]", ""),
        ("[1, 2]", "[[1, 2], [3, 4]]", "shape { dim { size: 2 } dim { size: 2 } }"),
        ("[[1, 2], [3, 4]]", "[1, 2]", "shape { dim { size: 2 } }"),
        ("[[1, 2]]", "5", ""),
    ],
)
def test_a_stray_first_row_does_not_condemn_the_others(tmp_path, first, others, more):
    report = checked(values_file(tmp_path, [first, *[others] * 200]), column("INT", more))
    assert [(anomaly.count, anomaly.examples[0].line) for anomaly in report.anomalies] == [(1, 1)]


def test_a_block_of_empty_lists_is_as_deep_as_the_blocks_before(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 11)
    path = values_file(tmp_path, [*["[[1, 2], [3]]"] * 50, *["[]"] * 1000])
    statistics = tfmeta.compute_statistics(path, schema_of(column("INT")))
    assert tfmeta.validate_statistics(statistics, tfmeta.infer_schema(path)).ok


def test_a_block_of_regular_records_is_held_to_the_blocks_before(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1 << 11)
    path = values_file(tmp_path, [*['{"n": [[1]]}'] * 100, *['{"n":[1]}'] * 400])
    (anomaly,) = checked(path, column("STRUCT", 'struct_domain { feature { name: "n" type: INT } }')).anomalies
    assert (anomaly.feature, anomaly.count, anomaly.examples[0].line) == (("x", "n"), 400, 101)


def misnested_rows(values):
    has_lists = {}
    for row, value in enumerate(values):
        level, items = 1, value if isinstance(value, list) else [value]
        while items := [item for item in items if item is not None]:
            deeper = has_lists.setdefault(level, isinstance(items[0], list))
            if any(isinstance(item, list) != deeper for item in items):
                yield row
                break
            level, items = level + 1, [inner for item in items if deeper for inner in item]


@given(st.lists(NESTED, min_size=1), NESTED.filter(lambda value: "1" in str(value)), st.sampled_from([1, 60, 1 << 20]))
def test_the_rows_blamed_are_those_of_a_row_by_row_reading(tmp_path_factory, others, usual, size):
    assume(not list(misnested_rows([usual])))
    values = [*[usual] * (len(others) + 1), *others]
    with patch.object(pieces, "PIECE_BYTES", size):
        report = checked(values_file(tmp_path_factory.mktemp("json"), map(json.dumps, values)), column("INT"))
    assert [line - 1 for line, _ in found(report).get(MISNESTED, [])] == list(misnested_rows(values))
