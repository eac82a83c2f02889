"""Logical types in infer, update, diff, generate and the table of statistics."""

from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import command, schema_of
from tfmeta.proto import LogicalType

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
STORED = pa.table(
    {
        "at": pa.array([NOON], pa.timestamp("ns", "UTC")),
        "local": pa.array([NOON.replace(tzinfo=None)], pa.timestamp("s")),
        "day": [[NOON.date()]],
        "sum": [Decimal(15)],
        "paid": [True],
        "note": ["2026-03-01"],
        "blob": [b"x"],
        "count": [5],
    }
)


def declared(text):
    return schema_of(f'feature {{ name: "x" {text} }}')


def logical_types(schema):
    leaves = [own for feature in schema.feature for own in feature.struct_domain.feature or [feature]]
    return [LogicalType.Name(feature.logical_type) if feature.logical_type else None for feature in leaves]


def test_infer_declares_what_is_stored():
    for data, string in ((STORED, "STRING"), (tfmeta.compute_statistics(STORED), None)):
        schema = tfmeta.infer_schema(data, logical_types=True, ranges=True, tensors=True)
        assert logical_types(schema) == [
            "TIMESTAMP",
            "LOCAL_TIMESTAMP",
            "DATE",
            "DECIMAL",
            "BOOLEAN",
            string,
            None,
            None,
        ]
        assert schema.feature[0].time_constraints.max == "2026-03-01T12:00:00Z"
        assert tfmeta.validate(STORED, schema).ok


def test_infer_declares_text_a_time_only_if_every_cell_is_one(tmp_path):
    days = np.arange("2020-01-01", "2024-01-01", dtype="M8[D]").astype(str).tolist() * 2
    lines = [f'{{"a": "{day}", "b": "{day}", "c": "{day}", "d": {{"e": ["{day} 01:00"]}}}}' for day in days]
    (tmp_path / "dt=2026-03-01").mkdir()
    (tmp_path / "dt=2026-03-01" / "a.jsonl").write_text("\n".join([*lines, '{"b": "2026-03-01T12:00Z", "c": "soon"}']))
    schema = tfmeta.infer_schema(tmp_path, logical_types=True)
    assert logical_types(schema) == ["DATE", "TIMESTAMP", "STRING", "LOCAL_TIMESTAMP", "DATE"]
    assert tfmeta.validate(tmp_path, schema).ok


def test_infer_reads_a_pipe_twice():
    assert "logical_type: DATE" in command("infer", "-", "--logical-types", input="x,n\n2026-03-01,1\n").stdout


@pytest.mark.parametrize(
    "values",
    [
        [Decimal("-0.125"), Decimal("12345678901234567890.02"), Decimal("12345678901234567890.03")],
        np.float32([0.7, -0.7, 0.001]),
        [float("inf"), 1 / 3],
    ],
)
def test_update_widens_decimal_constraints_until_the_data_fits(values):
    table = pa.table({"x": values})
    updated = tfmeta.update_schema(declared('type: FLOAT decimal_constraints { min: "0" max: "0.5" scale: 1 }'), table)
    assert tfmeta.validate(table, updated).ok
    assert updated.feature[0].decimal_constraints.HasField("min")
    assert tfmeta.update_schema(updated, table) == updated


def test_update_drops_a_logical_type_before_it_drops_a_feature():
    updated = tfmeta.update_schema(declared("type: FLOAT logical_type: DECIMAL"), pa.table({"x": [0.5]}))
    assert updated == declared("type: FLOAT")


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        ("type: INT", "type: INT logical_type: DATE", True),
        ("type: INT logical_type: DATE", "type: INT", True),
        ("type: BYTES logical_type: STRING", "type: BYTES", False),
        ('type: FLOAT decimal_constraints { max: "9" }', 'type: FLOAT decimal_constraints { max: "10" }', False),
        ('type: FLOAT decimal_constraints { min: "-2" }', 'type: FLOAT decimal_constraints { min: "-1.99" }', True),
        ("type: FLOAT decimal_constraints { scale: 3 }", "type: FLOAT decimal_constraints { scale: 0 }", True),
        ('type: FLOAT decimal_constraints { min: "1" scale: 0 }', "type: FLOAT", False),
    ],
)
def test_diff(old, new, breaks):
    changes = tfmeta.diff_schemas(declared(old), declared(new))
    assert changes
    assert any(change.breaking for change in changes) == breaks


GENERATED = """
feature { name: "at" type: INT logical_type: TIMESTAMP time_constraints { max: "1999-01-01" } }
feature { name: "local" type: INT logical_type: LOCAL_TIMESTAMP value_count { min: 1 max: 3 } }
feature { name: "day" type: INT logical_type: DATE int_domain { min: 30000 } }
feature { name: "paid" type: INT logical_type: BOOLEAN }
feature { name: "note" type: BYTES logical_type: STRING }
feature { name: "sum" type: FLOAT logical_type: DECIMAL decimal_constraints { min: "0.001" max: "0.004" } }
feature { name: "rate" type: FLOAT decimal_constraints { max: "-7.5" scale: 1 } }
feature { name: "count" type: INT decimal_constraints { min: "2.5" max: "4.5" } }
"""


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl"])
def test_generated_rows_fit(suffix, tmp_path):
    tfmeta.save_schema(schema_of(GENERATED), tmp_path / "a.pbtxt")
    done = command("generate", "--schema", tmp_path / "a.pbtxt", "--rows", 50, "-o", tmp_path / f"a.{suffix}")
    assert done.returncode == 0, done.stderr
    report = tfmeta.validate(tmp_path / f"a.{suffix}", schema_of(GENERATED))
    assert (report.ok, report.rows) == (True, 50)


def test_tables_and_charts_show_dates(tmp_path):
    pq.write_table(STORED, tmp_path / "a.parquet")
    shown = command("stats", tmp_path / "a.parquet", "--html", tmp_path / "a.html").stdout
    for text in (shown, (tmp_path / "a.html").read_text("utf-8")):
        assert "2026-03-01T12:00:00Z" in text
        assert "1,772,366,400" not in text


def test_a_history_shows_dates(tmp_path):
    tfmeta.save_statistics(tfmeta.compute_statistics(STORED), tmp_path / "a.pb")
    shown = command("history", tmp_path / "a.pb", "--feature", "day", "--html", tmp_path / "a.html").stdout
    assert all("2026-03-01" in text for text in (shown, (tmp_path / "a.html").read_text("utf-8")))
