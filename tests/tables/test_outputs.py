"""Outputs inside key=value folders."""

import shutil
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.sources.samples import put, read
from tests.support import command, schema_of
from tests.tables.lakes import SCHEMA, delta, hive, plays

FORMATS = pytest.mark.parametrize("suffix", ["parquet", "arrow", "csv", "jsonl", "tfrecord"])
KEYED = schema_of("""
    feature { name: "x" type: INT int_domain { max: 99 } }
    feature { name: "land" type: BYTES }
    feature { name: "hour" type: INT }""")


def stored(file, tmp_path):
    """The file's own columns, seen away from its folders."""
    return read(shutil.copy(file, tmp_path / file.name)).to_pydict()


def flat(values):
    values = [value[0] if isinstance(value, list) else value for value in values]
    return [value.decode() if isinstance(value, bytes) else value for value in values]


@FORMATS
@pytest.mark.parametrize("in_records", [False, True])
def test_a_column_is_left_out_only_if_every_row_has_the_folders_value(tmp_path, suffix, in_records):
    for hour, xs in {8: [1, 100], 9: [2]}.items():
        more = f', "land": "a b", "hour": {hour}' * in_records
        name = f"{hour}.jsonl" if in_records else f"land=a%20b/hour={hour}/a.jsonl"
        put(tmp_path / "in" / name, "".join(f'{{"x": {x}{more}}}\n' for x in xs))
    good, bad = (tmp_path / f"{name}/land=a%20b/hour=08/{name}.{suffix}" for name in ("good", "bad"))
    tfmeta.validate(tmp_path / "in", KEYED, good=good, bad=bad)
    assert {name: flat(values) for name, values in stored(good, tmp_path).items()} == {"x": [1, 2], "hour": [8, 9]}
    assert [name for name in stored(bad, tmp_path) if not name.startswith("tfmeta_")] == ["x"]
    assert flat(read(tmp_path / "good", KEYED)["land"].to_pylist()) == ["a b", "a b"]


@pytest.mark.parametrize("layout", [hive, delta])
def test_a_day_of_a_table_becomes_a_day_of_a_folder_that_pyarrow_reads(tmp_path, layout):
    data = layout(tmp_path, plays(range(6), bad=[4]), "day")
    for day in ("2026-03-02", "2026-03-03"):
        good = tmp_path / f"clean/day={day}/part-0.parquet"
        tfmeta.validate(data, SCHEMA, read_options={"where": f"day={day}"}, good=good)
    assert pq.read_table(tmp_path / "clean").to_pydict() == {
        "id": [1, 2, 5],
        "x": [1, 1, 1],
        "day": ["2026-03-02", "2026-03-03", "2026-03-03"],
    }


@pytest.mark.parametrize(
    ("folder", "values", "is_kept"),
    [
        ("__HIVE_DEFAULT_PARTITION__", [None, None], False),
        ("__HIVE_DEFAULT_PARTITION__", [[1, 2], None], True),
        ("1", [1, None], True),
        ("one", [1, 1], True),
        ("true", [True, True], False),
        ("2026-03-01", [date(2026, 3, 1)] * 2, False),
    ],
)
def test_values_are_compared_by_their_type(tmp_path, folder, values, is_kept):
    tfmeta.validate(pa.table({"x": [1, 2], "k": values}), KEYED, good=(good := tmp_path / f"k={folder}/a.parquet"))
    assert pq.read_schema(good).names == ["x", "k"][: 1 + is_kept]


@pytest.mark.parametrize(("most", "names"), [(5, ["x"]), (6, ["x", "hour"])])
def test_generated_rows(tmp_path, most, names):
    schema = schema_of(f"""
        feature {{ name: "x" type: INT }}
        feature {{ name: "hour" type: INT presence {{ min_fraction: 1 }} shape {{}}
                   int_domain {{ min: 5 max: {most} }} }}""")
    tfmeta.save_schema(schema, tmp_path / "schema.pbtxt")
    output = tmp_path / "out/hour=5/a.parquet"
    assert command("generate", "--schema", tmp_path / "schema.pbtxt", "--rows", 50, "-o", output).returncode == 0
    assert (pq.read_schema(output).names, tfmeta.validate(tmp_path / "out", schema).ok) == (names, True)
