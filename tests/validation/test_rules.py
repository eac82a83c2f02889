"""Several rules on one column, and marks that do not depend on how the rows are cut."""

import json
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import schema_of
from tfmeta._native.screen import WordSet
from tfmeta.validation.rules import numbers, sizes, strings, table

X = ("x",)
# The strict rule, a loose one on the same column, a value that passes both, and one that only the loose one allows.
PAIRS = {
    "integers": ("INT", numbers.IntRange(X, 0, 5), numbers.IntRange(X, -9, 9), 1, 7),
    "one-bound-each": ("INT", numbers.IntRange(X, 0, None), numbers.IntRange(X, None, 9), 1, -1),
    "floats": ("FLOAT", numbers.FloatRange(X, 0.0, 5.0), numbers.FloatRange(X, -9.0, 9.0), 1.0, 7.0),
    "nan": ("FLOAT", numbers.FloatRange(X, None, None, False), numbers.FloatRange(X, 0.0, 9.0), 1.0, math.nan),
    "words": (
        "BYTES",
        strings.InDomain(X, WordSet("a"), 1, None),
        strings.InDomain(X, WordSet("ab"), 1, None),
        "a",
        "b",
    ),
    "counts": ("INT", sizes.ValueCounts(X, ((1, 2),)), sizes.ValueCounts(X, ((0, 9),)), [1], [1, 2, 3]),
}


@pytest.mark.parametrize("in_parquet", [False, True])
@pytest.mark.parametrize("step", [1, -1], ids=["strict-first", "strict-last"])
@pytest.mark.parametrize("pair", PAIRS)
def test_two_rules_on_one_column_both_hold(pair, step, in_parquet, monkeypatch, tmp_path):
    kind, strict, loose, good, bad = PAIRS[pair]
    builders = [*table.FEATURE_RULES, lambda feature, context: [strict, loose][::step]]
    monkeypatch.setattr("tfmeta.validation.compiler.FEATURE_RULES", builders)
    data = pa.table({"x": [good] * 5000 + [bad]})
    if in_parquet:
        pq.write_table(data, data := tmp_path / "x.parquet")
    (anomaly,) = tfmeta.validate(data, schema_of(f'feature {{ name: "x" type: {kind} }}')).anomalies
    assert [example.row for example in anomaly.examples] == [5000]


def written(rows, folder, suffix, size):
    """The rows in shards of a size, each with only the columns that its rows have."""
    folder.mkdir()
    for start in range(0, len(rows), size):
        part, path = rows[start : start + size], folder / f"{start}.{suffix}"
        if suffix == "jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in part))
        else:
            pq.write_table(pa.Table.from_struct_array(pa.array(part)), path)
    return folder


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("demand", "last", "expected"),
    [
        ("shape {}", {"x": 1}, dict.fromkeys((0, 1), "INVALID_FEATURE_SHAPE")),
        ("shape {}", {}, {}),
        ("presence { min_fraction: 1 }", {"x": 1}, dict.fromkeys((0, 1), "FEATURE_TYPE_LOW_FRACTION_PRESENT")),
        ("presence { min_fraction: 1 }", {}, dict.fromkeys((0, 1, 2), "SCHEMA_MISSING_COLUMN")),
    ],
)
def test_bad_rows_are_those_of_the_report_whichever_shards_lack_the_column(
    demand, last, expected, suffix, size, tmp_path
):
    schema = schema_of(f'feature {{ name: "id" type: INT }} feature {{ name: "x" type: INT {demand} }}')
    data = written([{"id": 0}, {"id": 1}, {"id": 2, **last}], tmp_path / "in", suffix, size)
    report = tfmeta.validate(data, schema, bad=tmp_path / "bad.jsonl")
    bad = [json.loads(line) for line in (tmp_path / "bad.jsonl").read_text().splitlines()]
    found = {row["id"]: [reason.rpartition("(")[2][:-1] for reason in row["tfmeta_reasons"]] for row in bad}
    assert found == {row: [anomaly_type] for row, anomaly_type in expected.items()}
    assert {anomaly.type for anomaly in report.anomalies} == set(expected.values())


def test_reasons_stay_with_their_rows_when_they_fill_many_parts(monkeypatch, tmp_path):
    monkeypatch.setattr("tfmeta.jobs.quarantine.sorting._REASON_BYTES", 200)
    schema = schema_of(" ".join(f'feature {{ name: "{name}" type: INT int_domain {{ max: 0 }} }}' for name in "ab"))
    data = pa.table({"a": [row % 2 for row in range(30)], "b": [row % 3 for row in range(30)]})
    tfmeta.validate(data, schema, bad=tmp_path / "bad.parquet")
    bad = pq.read_table(tmp_path / "bad.parquet").to_pylist()
    assert [row["tfmeta_row"] for row in bad] == [row for row in range(30) if row % 6]
    for row in bad:
        assert [reason[0] for reason in row["tfmeta_reasons"]] == [name for name in "ab" if row[name]]
