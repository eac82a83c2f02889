"""One logical type for every format: what fits it, what its values count, and how they are shown."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfmeta
from tests.support import blamed, schema_of

NOON, NOON_MICROS = datetime(2026, 3, 1, 12, tzinfo=UTC), 1_772_366_400_000_000
TIMESTAMP, LOCAL = "type: INT logical_type: TIMESTAMP", "type: INT logical_type: LOCAL_TIMESTAMP"
DATE, BOOLEAN = "type: INT logical_type: DATE", "type: INT logical_type: BOOLEAN"
DECIMAL, STRING = "type: FLOAT logical_type: DECIMAL", "type: BYTES logical_type: STRING"
WRONG = ("x", "UNEXPECTED_DATA_TYPE")

STORED = {
    "zoned": (pa.array([1000], pa.timestamp("ms", "Europe/Oslo")), TIMESTAMP),
    "zoned-us": (pa.array([1], pa.timestamp("us", "UTC")), TIMESTAMP),
    "naive": (pa.array([1000], pa.timestamp("ns")), LOCAL),
    "naive-us": (pa.array([1], pa.timestamp("us")), LOCAL),
    "date32": (pa.array([1], pa.date32()), DATE),
    "date64": (pa.array([86_400_000], pa.date64()), DATE),
    "decimal32": (pa.array([Decimal("1.5")], pa.decimal32(4, 1)), DECIMAL),
    "decimal256": (pa.array([Decimal(1)], pa.decimal256(60, 0)), DECIMAL),
    "int8": (pa.array([1], pa.int8()), DECIMAL),
    "uint64": (pa.array([2**64 - 1], pa.uint64()), DECIMAL),
    "bool": (pa.array([True]), BOOLEAN),
    "string": (pa.array(["2026-03-01"]), STRING),
    "coded": (pa.array([b"1"]).dictionary_encode(), STRING),
    "fixed": (pa.array([b"ab"], pa.binary(2)), STRING),
    "float": (pa.array([1.0], pa.float32()), None),
    "duration": (pa.array([1], pa.duration("us")), None),
    "time": (pa.array([1], pa.time64("us")), None),
}


def declared(text, more=""):
    return schema_of(f'feature {{ name: "x" {text} }} {more}')


def values(report, kind):
    return [
        example.value for found in report.anomalies if kind in (found.type, found.rule) for example in found.examples
    ]


def read(data, schema):
    return tfmeta.read(data, schema).read_all()["x"]


def written(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", STORED)
def test_a_stored_type_fits_one_logical_type(name, tmp_path):
    array, fitting = STORED[name]
    if name == "decimal32" and pa.cpp_version_info.major < 22:
        pytest.skip("this pyarrow cannot write the type to Parquet")
    flat, lists = pa.table({"x": array}), pa.table({"x": pa.ListArray.from_arrays([0, 1], array)})
    pq.write_table(flat, tmp_path / "a.parquet")
    for text in (TIMESTAMP, LOCAL, DATE, BOOLEAN, DECIMAL, STRING):
        for data in (flat, lists, tmp_path / "a.parquet"):
            assert blamed(tfmeta.validate(data, declared(text))) == ({} if text == fitting else {WRONG: [0]})
        report = tfmeta.validate_statistics(tfmeta.compute_statistics(flat), declared(text))
        assert (report.ok and not report.unchecked) == (text == fitting)


def test_no_other_rule_reads_a_column_that_does_not_fit():
    schema = declared(f"{TIMESTAMP} int_domain {{ max: 0 }}")
    table = pa.table({"x": pa.array([5], pa.timestamp("us"))})
    assert blamed(tfmeta.validate(table, schema)) == {WRONG: [0]}
    assert list(blamed(tfmeta.validate_statistics(tfmeta.compute_statistics(table), schema))) == [WRONG]
    with pytest.raises(tfmeta.DataError):
        read(table, schema)


CELLS = {
    TIMESTAMP: {
        "2026-03-01T13:00:00+01:00": NOON,
        "2026-03-01 12:00": NOON,
        "2026-03-01": NOON.replace(hour=0),
        "1772366400": None,
        "2026-03-01T25:00:00Z": None,
    },
    LOCAL: {"2026-03-01 12:00:00": NOON.replace(tzinfo=None), "2026-03-01T12:00Z": None, "2026-03-01 12:00-01": None},
    DATE: {"2024-02-29": date(2024, 2, 29), "2026-02-29": None, "2026-03-01T00:00": None, "20260301": None},
    BOOLEAN: {"yes": True, "F": False, "1": True, "2": None, "maybe": None},
    DECIMAL: {
        "12345678901234567890.02": Decimal("12345678901234567890.02"),
        "+.5": Decimal("0.5"),
        "007": Decimal(7),
        "1e-7": Decimal("1e-7"),
        "nan": None,
        "1e38": None,
        "1e-39": None,
    },
}


@pytest.mark.parametrize("form", ["csv", "jsonl", "lists", "structs", "folders", "delta"])
@pytest.mark.parametrize("text", CELLS)
def test_cells_parse_alike_wherever_they_stand(text, form, tmp_path):
    cells, schema, key = CELLS[text], declared(text, 'feature { name: "id" type: INT }'), WRONG
    data = tmp_path / "t"
    if form == "csv":
        data = written(tmp_path / "a.csv", "x,id\n" + "".join(f"{cell},{n}\n" for n, cell in enumerate(cells)))
    elif form == "folders":
        for number, cell in enumerate(cells):
            written(data / f"id={number}" / f"x={cell.replace(':', '%3A')}" / "a.jsonl", "{}")
    elif form == "delta":
        table = pa.table({"x": list(cells), "id": range(len(cells))})
        pytest.importorskip("deltalake").write_deltalake(data, table, partition_by=["x"])
    else:
        wrap = {"jsonl": lambda cell: cell, "lists": lambda cell: [cell], "structs": lambda cell: {"y": cell}}[form]
        lines = [json.dumps({"x": wrap(cell), "id": number}) for number, cell in enumerate(cells)]
        data = written(tmp_path / "a.jsonl", "\n".join(lines))
        if form == "structs":
            struct = f'type: STRUCT struct_domain {{ feature {{ name: "y" {text} }} }}'
            schema, key = declared(struct, 'feature { name: "id" type: INT }'), ("x.y", WRONG[1])
    report = tfmeta.validate(data, schema, good=tmp_path / "good.parquet")
    assert {found: len(rows) for found, rows in blamed(report).items()} == {key: [*cells.values()].count(None)}
    good = pq.read_table(tmp_path / "good.parquet").sort_by("id")["x"].to_pylist()
    unwrap = {"lists": lambda cell: cell[0], "structs": lambda cell: cell["y"]}.get(form, lambda cell: cell)
    assert list(map(unwrap, good)) == [value for value in cells.values() if value is not None]
    assert tfmeta.validate(tmp_path / "good.parquet", schema).ok


def test_a_tables_string_partitions_are_chosen_and_read_as_their_type(tmp_path):
    table = pa.table({"x": ["9.5", "10.25"], "id": [1, 2]})
    pytest.importorskip("deltalake").write_deltalake(tmp_path, table, partition_by=["x"])
    assert sorted(read(tmp_path, declared(DECIMAL)).to_pylist()) == [Decimal("9.5"), Decimal("10.25")]
    chosen = tfmeta.read(tmp_path, declared(DECIMAL), read_options={"where": ["x>10"]}).read_all()
    assert chosen["x"].to_pylist() == [Decimal("10.25")]


def test_the_page_prefilter_leaves_a_tables_recast_columns_alone(tmp_path):
    pytest.importorskip("deltalake").write_deltalake(tmp_path, pa.table({"x": [b"ok", b"\xff"]}))
    assert blamed(tfmeta.validate(tmp_path, declared(STRING))) == {WRONG: [1]}


@pytest.mark.parametrize("text", [TIMESTAMP, LOCAL])
def test_int96_fits_both_kinds_of_timestamp(text, tmp_path):
    moments = [datetime(1960, 1, 1, 1, 1, 1, 5, UTC), NOON, None]
    for name, own in {"near": moments, "far": [*moments, datetime(9999, 12, 31, tzinfo=UTC)]}.items():
        path = tmp_path / f"{name}.parquet"
        pq.write_table(pa.table({"x": own}), path, use_deprecated_int96_timestamps=True, store_schema=False)
        report = tfmeta.validate(path, declared(f"{text} int_domain {{ max: {NOON_MICROS - 1} }}"))
        assert blamed(report) == {("x", "INT_TYPE_BIG_INT"): [1, 3][: len(own) - 2]}
        found = read(path, declared(text))
        assert found.type == pa.timestamp("us", "UTC" if text == TIMESTAMP else None)
        assert found.cast(pa.timestamp("us", "UTC")).to_pylist() == own


def test_the_integers_of_tfrecord(tmp_path):
    path = tmp_path / "a.tfrecord"
    tfmeta.validate(pa.table({"x": [1, 2, 2**40]}), declared("type: INT"), good=path)
    bad_rows = {TIMESTAMP: [], DECIMAL: [], DATE: [2], BOOLEAN: [1, 2], LOCAL: [0, 1, 2]}
    for text, rows in bad_rows.items():
        assert blamed(tfmeta.validate(path, declared(text))) == ({WRONG: rows} if rows else {})
    assert read(path, declared(TIMESTAMP))[0].as_py() == [datetime(1970, 1, 1, 0, 0, 0, 1, UTC)]
    assert read(path, declared(DECIMAL)).to_pylist() == [[1], [2], [2**40]]


def test_a_time_that_microseconds_cannot_count_is_located_or_noticed(tmp_path):
    far = pa.table({"x": pa.array([0, 2**62], pa.timestamp("s", "UTC"))})
    assert blamed(tfmeta.validate(far, declared(TIMESTAMP))) == {WRONG: [1]}
    fine = pa.table({"x": pa.array([-1, 1999], pa.timestamp("ns", "UTC"))})
    with pytest.warns(tfmeta.Notice, match="'x' has times finer"):
        assert read(fine, declared(TIMESTAMP)).cast(pa.int64()).to_pylist() == [-1, 1]
    with pytest.warns(tfmeta.Notice, match="'x' has times finer"):
        assert tfmeta.validate(fine, declared(TIMESTAMP), good=tmp_path / "a.csv").ok
    assert (tmp_path / "a.csv").read_text().split()[1:] == [
        "1969-12-31T23:59:59.999999999Z",
        "1970-01-01T00:00:00.000001999Z",
    ]


def test_data_frames():
    schema = declared(f"{TIMESTAMP} int_domain {{ max: {NOON_MICROS - 1} }}")
    for frame in (pd.DataFrame({"x": [NOON]}), pl.DataFrame({"x": [NOON]}), pl.LazyFrame({"x": [NOON]})):
        assert values(tfmeta.validate(frame, schema), "INT_TYPE_BIG_INT") == ["2026-03-01T12:00:00Z"]
    mixed = pd.DataFrame({"x": [b"ok", b"\xff", 5]})
    assert blamed(tfmeta.validate(mixed, declared(STRING))) == {WRONG: [1, 2]}


def test_examples_are_dates_through_both_prefilters(tmp_path):
    table = pa.table({"x": pa.array([0] * 999 + [20_514], pa.date32())})
    pq.write_table(table, tmp_path / "a.parquet")
    for data in (table, tmp_path / "a.parquet"):
        (found,) = tfmeta.validate(data, declared(f"{DATE} int_domain {{ max: 20513 }}")).anomalies
        assert (found.examples[0].value, found.expected) == ("2026-03-02", "times up to 2026-03-01")


def test_text_outputs_hold_iso_times_and_every_digit(tmp_path):
    kinds = {"at": TIMESTAMP, "day": DATE, "sum": DECIMAL}
    schema = schema_of("".join(f'feature {{ name: "{name}" {text} }}' for name, text in kinds.items()))
    table = pa.table({"at": [NOON, None], "day": [[NOON.date()], []], "sum": [Decimal("1e-7"), Decimal("-12.5")]})
    tfmeta.validate(table, schema, good=tmp_path / "a.jsonl")
    assert (tmp_path / "a.jsonl").read_text().splitlines() == [
        '{"at":"2026-03-01T12:00:00Z","day":["2026-03-01"],"sum":0.0000001}',
        '{"at":null,"day":[],"sum":-12.5000000}',
    ]
    for name in ("a.csv", "a.arrow"):
        tfmeta.validate(tmp_path / "a.jsonl", schema, good=tmp_path / name)
        assert tfmeta.read(tmp_path / name, schema).read_all().to_pylist() == table.to_pylist()


def test_a_cell_keeps_its_own_digits_whatever_its_neighbours_have(tmp_path):
    path = written(tmp_path / "a.csv", "x\n19.90\n0.125\n")
    schema = declared(f'{DECIMAL} decimal_constraints {{ max: "1" }}')
    assert values(tfmeta.validate(path, schema), "decimal_max") == ["19.90"]
    tfmeta.validate(path, declared(DECIMAL), good=tmp_path / "a.jsonl")
    assert (tmp_path / "a.jsonl").read_text().split() == ['{"x":19.90}', '{"x":0.125}']


def test_decimal_commas(tmp_path):
    path = written(tmp_path / "a.csv", "x;id\n1.234,50;1\n0,25;2\n")
    assert read(path, declared(DECIMAL)).to_pylist() == [Decimal("1234.5"), Decimal("0.25")]


def test_sql_sees_the_type_itself(tmp_path):
    cases = {DATE: ("2026-03-01", "DATE"), BOOLEAN: ("no", "BOOLEAN"), DECIMAL: ("0.1", "DECIMAL(38,1)")}
    for text, (cell, name) in cases.items():
        schema = declared(text, f"""rule {{ name: "other" sql: "typeof(x) <> '{name}'" }}""")
        assert [
            found.rule for found in tfmeta.validate(written(tmp_path / "a.csv", f"x\n{cell}\n"), schema).anomalies
        ] == ["other"]


def test_statistics_and_tensors_agree_across_units(tmp_path):
    files = [written(tmp_path / "a.csv", "x\n2026-03-01 13:00:00+01:00\n"), tmp_path / "a.parquet"]
    pq.write_table(pa.table({"x": pa.array([NOON], pa.timestamp("ms", "UTC"))}), files[1])
    bounds = f"int_domain {{ min: {NOON_MICROS} max: {NOON_MICROS} }}"
    schema = declared(f"{TIMESTAMP} presence {{ min_fraction: 1 }} shape {{}} {bounds}")
    assert [value for batch in tfmeta.materialize(files, schema) for value in batch["x"]] == [NOON_MICROS] * 2
    for statistics in (
        tfmeta.merge_statistics([tfmeta.compute_statistics(file, schema) for file in files]),
        tfmeta.compute_statistics(files[1]),
        tfmeta.compute_statistics(pa.table({"x": pa.array([NOON], pa.timestamp("ns", "UTC"))})),
    ):
        report = tfmeta.validate_statistics(statistics, schema)
        assert (report.ok, list(report.unchecked)) == (True, [])


def test_tensors_have_one_dtype_in_every_format(tmp_path):
    kinds = {"at": TIMESTAMP, "day": DATE, "paid": BOOLEAN, "sum": DECIMAL}
    dense = "presence { min_fraction: 1 } shape {}"
    schema = schema_of("".join(f'feature {{ name: "{name}" {text} {dense} }}' for name, text in kinds.items()))
    table = pa.table({"at": [NOON], "day": [NOON.date()], "paid": [True], "sum": [2**24 + 1]})
    paths = [tmp_path / f"a.{suffix}" for suffix in ("parquet", "csv", "jsonl", "tfrecord")]
    for path in paths:
        tfmeta.validate(table, schema, good=path)
    for data in (*paths, paths):
        batch = next(iter(tfmeta.materialize(data, schema)))
        assert {name: (tensor.dtype.name, tensor[-1]) for name, tensor in batch.items()} == {
            "at": ("int64", NOON_MICROS),
            "day": ("int32", 20_513),
            "paid": ("bool", True),
            "sum": ("float64", 2**24 + 1),
        }


def test_a_shard_that_does_not_fit_has_no_say_in_a_tensors_unit():
    shards = [pa.table({"x": [NOON.date()]}), pa.table({"x": [NOON]})]
    schema = declared(f"{TIMESTAMP} presence {{ min_fraction: 1 }} shape {{}}")
    with pytest.warns(tfmeta.Notice, match="skipped 1 of 2"):
        assert [batch["x"].tolist() for batch in tfmeta.materialize(shards, schema, on_invalid="skip")] == [
            [NOON_MICROS]
        ]


@pytest.mark.parametrize(
    "text",
    [
        "type: BYTES logical_type: DATE",
        f"{TIMESTAMP} time_domain {{ integer_format: UNIX_SECONDS }}",
        'type: BYTES decimal_constraints { max: "1" }',
        'type: FLOAT decimal_constraints { max: "1,5" }',
        'type: FLOAT decimal_constraints { min: "2" max: "1.9" }',
        "type: FLOAT decimal_constraints { scale: -1 }",
    ],
)
def test_a_faulty_declaration_is_refused(text):
    assert "INVALID_SCHEMA_SPECIFICATION" in [found.type for found in tfmeta.lint_schema(declared(text))]
    with pytest.raises(tfmeta.SchemaError, match="feature 'x'"):
        tfmeta.validate(pa.table({"x": [1]}), declared(text))
