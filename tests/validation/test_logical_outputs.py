"""Logical types in keys, in the names of slices, and in text outputs."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import tfmeta
from tests.scoring.fixtures import echo
from tests.support import schema_of

AMOUNT = 'feature { name: "m" type: FLOAT logical_type: DECIMAL }'
SCHEMA = schema_of(
    AMOUNT
    + """feature { name: "id" type: INT presence { min_fraction: 1 } shape {} }
    feature { name: "at" type: INT logical_type: TIMESTAMP } feature { name: "day" type: INT logical_type: DATE }"""
)
DATA = pa.table(
    {
        "id": [1, 2],
        "at": pa.array([datetime(2026, 3, 1, 12, 0, 0, 250_000, UTC), None], pa.timestamp("ms", "UTC")),
        "day": [date(2026, 3, 2), date(1969, 12, 31)],
        "m": [Decimal("0.0000001"), None],
    }
)


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("scores.csv", ["at,day,m,y", "2026-03-01T12:00:00.25Z,2026-03-02,0.0000001,1", ",1969-12-31,,2"]),
        (
            "scores.jsonl",
            [
                '{"at":"2026-03-01T12:00:00.25Z","day":"2026-03-02","m":0.0000001,"y":1}',
                '{"at":null,"day":"1969-12-31","m":null,"y":2}',
            ],
        ),
        ("day=2026-03-02/scores.csv", ["at,m,y", "2026-03-01T12:00:00.25Z,0.0000001,1"]),
    ],
)
def test_kept_columns_are_spelled_in_text_outputs(name, lines, tmp_path):
    data = DATA[:1] if name.startswith("day=") else DATA
    tfmeta.run_model(echo("int64[N] id"), data, SCHEMA, tmp_path / name, keep=["at", "day", "m"])
    assert (tmp_path / name).read_text().splitlines() == lines


@pytest.mark.parametrize(
    ("feature", "names"), [("day", ["day_1969-12-31", "day_2026-03-02"]), ("at", ["at_2026-03-01T12:00:00.25Z"])]
)
def test_slices_are_named_by_their_times(feature, names):
    statistics = tfmeta.compute_statistics(DATA, SCHEMA, slice_by=feature)
    assert [dataset.name for dataset in statistics.datasets] == ["All Examples", *names]


def test_a_day_that_only_the_first_rows_share_with_their_folder_is_spelled(tmp_path):
    good = tmp_path / "day=2026-03-02" / "good.jsonl"
    tfmeta.validate([DATA[:1].select(["id", "day"]), DATA[1:].select(["day", "id"])], SCHEMA, good=good)
    assert [json.loads(line)["day"] for line in good.read_text().splitlines()] == ["2026-03-02", "1969-12-31"]


def test_decimal_keys_are_equal_by_value_whatever_their_scale(tmp_path):
    (text := tmp_path / "a.csv").write_text("m\n1.5\n100\n1\n1.500\n9007199254740993\n9007199254740992\n0\n-0.0\n")
    (unique,) = tfmeta.validate(text, schema_of(AMOUNT + 'unique_key { name: "once" column: "m" }')).anomalies
    assert [(example.row, example.value) for example in unique.examples] == [(3, {"m": "1.5"}), (7, {"m": "0"})]

    schema = schema_of(AMOUNT + 'foreign_key { name: "known" column: "m" reference: "prices" }')
    (foreign,) = tfmeta.validate(text, schema, references={"prices": pa.table({"m": [0, 100, 2**53]})}).anomalies
    assert [example.row for example in foreign.examples] == [0, 2, 3, 4]
