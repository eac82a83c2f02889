import base64
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.quarantine.rows import FORMATS, SCHEMA, quarantined, rows_of, texts_of
from tests.support import schema_of
from tests.tfrecord.wire import example, framed

CSV = "id,age\n007,30.0\nb,130\nc,forty\n\nd,1,extra\n,5\nf,\n"
JSONL = '{"id":"007","age":30}\n{"id":"b","age":130}\n{"id":"c","age":"forty"}\n\n{"id":"d",\n{"age":5}\n{"id":"f"}\n'


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    ("name", "content", "first_line"), [("in.csv", CSV, 2), ("in.jsonl", JSONL, 1)], ids=["csv", "jsonl"]
)
def test_each_row_lands_once_with_its_origin_and_raw_text(tmp_path, name, content, first_line, extension):
    good, bad = quarantined(saved(tmp_path, name, content), tmp_path, extension)
    assert texts_of(good, "id") == ["007", "f"]
    assert set(rows_of(good)[0]) == {"id", "age"}
    assert texts_of(bad, "id") == ["b", "c", "", ""]
    assert texts_of(bad, "tfmeta_row") == ["1", "2", "3", "4"]
    assert texts_of(bad, "tfmeta_line") == [str(first_line + offset) for offset in (1, 2, 4, 5)]
    assert texts_of(bad, "tfmeta_file") == [str(tmp_path / name)] * 4
    untypable, _, malformed = content.splitlines()[first_line + 1 : first_line + 4]
    same_format = name.endswith(extension)
    assert texts_of(bad, "tfmeta_raw") == ["", "" if same_format else untypable, malformed, ""]
    assert texts_of(bad, "age") == ["130", "forty" if same_format else "", "", "5"]
    types = ["INT_TYPE_BIG_INT", "UNEXPECTED_DATA_TYPE", "UNEXPECTED_DATA_TYPE", "FEATURE_TYPE_LOW_FRACTION_PRESENT"]
    assert all(wanted in reasons for wanted, reasons in zip(types, texts_of(bad, "tfmeta_reasons"), strict=True))
    assert tfmeta.validate(good, SCHEMA).ok


def test_csv_keeps_its_cells_and_its_delimiter(tmp_path):
    schema = schema_of('feature { name: "x" type: FLOAT float_domain { max: 9 } } feature { name: "s" type: BYTES }')
    data = saved(tmp_path, "in.csv", 'x;s\n1,50;"a;""b"""\n10,5;c\n+2,0E0;00501\n')
    good, _ = quarantined(data, tmp_path, "csv", schema, read_options={"delimiter": ";", "decimal": ","})
    assert good.read_text() == 'x;s\n1,50;"a;""b"""\n+2,0E0;00501\n'


def test_json_lines_keep_their_spelling(tmp_path):
    kept, faulty = '{ "age" : 3.00e1, "id": "\\u00e9", "more": {"a": [1]} }', '{"age": 1e3 ,"id":"}"\t}  '
    good, bad = quarantined(saved(tmp_path, "in.jsonl", f"{kept}\n{faulty}\n{{ }}\n"), tmp_path, "jsonl")
    assert good.read_text() == f"{kept}\n"
    assert bad.read_text().startswith('{"age": 1e3 ,"id":"}","tfmeta_reasons":["age holds')
    assert texts_of(bad, "tfmeta_row") == ["1", "2"]


def test_tfrecord_keeps_its_records_and_the_bytes_of_a_malformed_one(tmp_path):
    kept, wrong_kind = example(id=[b"a"], age=[1]) + b"\x28\x01", example(id=[b"b"], age=[1.5])
    data = saved(tmp_path, "in.tfrecord", framed(kept, wrong_kind, b"\xff\xff"))
    good, bad = quarantined(data, tmp_path, "tfrecord")
    assert good.read_bytes() == framed(kept)
    assert wrong_kind in bad.read_bytes()
    assert [(row["age"], row["tfmeta_raw_bytes"]) for row in rows_of(bad)] == [([1.5], None), (None, [b"\xff\xff"])]
    assert [row["tfmeta_raw_bytes"] for row in rows_of(quarantined(data, tmp_path, "parquet")[1])] == [
        wrong_kind,
        b"\xff\xff",
    ]
    encoded = texts_of(quarantined(data, tmp_path, "jsonl")[1], "tfmeta_raw_bytes")
    assert list(map(base64.b64decode, encoded)) == [wrong_kind, b"\xff\xff"]


@pytest.mark.parametrize("extension", ["parquet", "arrow"])
def test_parquet_keeps_its_types(tmp_path, extension):
    table = pa.table(
        {
            "id": pa.array(["a", "b", "c"], pa.large_string()),
            "age": pa.array([1, 121, None], pa.int8()),
            "at": pa.array([1, 2, 3], pa.timestamp("ns", "UTC")),
            "tags": pa.array([[{"k": "x"}], None, []]),
        }
    )
    table = table.append_column(pa.field("n", pa.int8(), nullable=False), pa.array([1, 2, 3], pa.int8()))
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=2)
    good, _ = quarantined(tmp_path / "in.parquet", tmp_path, extension)
    written = pq.ParquetFile(good).read() if extension == "parquet" else pa.ipc.open_file(good).read_all()
    assert written.equals(table.take([0, 2]))


@pytest.mark.parametrize("extension", FORMATS)
def test_shards_may_differ_in_columns_and_formats(tmp_path, extension):
    pq.write_table(pa.table({"age": pa.array([1], pa.int8()), "id": ["a"]}), tmp_path / "0.parquet")
    shards = [
        tmp_path / "0.parquet",
        saved(tmp_path, "1.csv", "id,note\nb,hi\n"),
        saved(tmp_path, "2.jsonl", '{"id":"c","age":2}'),
    ]
    good, bad = quarantined(shards, tmp_path, extension)
    assert [texts_of(good, name) for name in ("id", "age", "note")] == [["a", "b", "c"], ["1", "", "2"], ["", "hi", ""]]
    assert rows_of(bad) == []


def test_types_that_cannot_share_a_column_become_text_with_a_notice(tmp_path):
    batches = [pa.record_batch({"id": ["a", "b"], "age": [5, 200]}), pa.record_batch({"id": ["c"], "age": ["old"]})]
    with pytest.warns(tfmeta.Notice, match="'age' is int64 and string in different rows"):
        good, bad = quarantined(iter(batches), tmp_path, "parquet")
    assert rows_of(good) == [{"id": "a", "age": 5}]
    assert [row["age"] for row in rows_of(bad)] == ["200", "old"]


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize(
    ("name", "content"),
    [("p.csv", "id\na\n"), ("p.jsonl", '{"id":"a"}\n'), ("p.tfrecord", framed(example(id=[b"a"])))],
    ids=["csv", "jsonl", "tfrecord"],
)
def test_partition_columns_go_with_their_rows(tmp_path, name, content, extension):
    saved(tmp_path, f"in/age=7/{name}", content)
    saved(tmp_path, f"in/age=700/{name}", content)
    good, bad = quarantined(tmp_path / "in", tmp_path, extension)
    assert (texts_of(good, "age"), texts_of(bad, "age")) == (["7"], ["700"])


def test_row_that_is_bad_for_a_value_that_the_format_cannot_hold_keeps_its_record(tmp_path):
    schema = schema_of('feature { name: "id" type: BYTES string_domain { value: "a" } }')
    not_text = example(id=[b"\xff"], n=[1])
    data = saved(tmp_path, "in.tfrecord", framed(not_text, example(id=[b"b"], n=[2])))
    assert [
        (row["id"], row["n"], row["tfmeta_raw_bytes"])
        for row in rows_of(quarantined(data, tmp_path, "jsonl", schema)[1])
    ] == [
        (None, [1], base64.b64encode(not_text).decode()),
        (["b"], [2], None),
    ]


def test_stray_key_of_a_bad_row_is_no_column_of_the_good(tmp_path):
    data = saved(tmp_path, "in.jsonl", '{"id":"a"}\n{"id":"b","age":-1,"stray":true}\n')
    good, bad = quarantined(data, tmp_path, "parquet")
    assert tfmeta.validate(good, SCHEMA).ok
    assert rows_of(bad)[0]["stray"]


def test_untypable_cell_of_an_unchecked_feature_is_good_and_is_not_lost(tmp_path):
    schema = schema_of('feature { name: "id" type: BYTES } feature { name: "old" type: INT deprecated: true }')
    with pytest.warns(tfmeta.Notice, match="tfmeta_raw keeps"):
        good, _ = quarantined(saved(tmp_path, "in.csv", "id,old\na,1\nb,n/a?\n"), tmp_path, "parquet", schema)
    assert texts_of(good, "tfmeta_raw") == ["", "b,n/a?"]


@pytest.mark.parametrize("extension", FORMATS)
def test_added_columns_never_take_a_name_of_the_data(tmp_path, extension):
    _, bad = quarantined(pa.table({"id": ["a"], "age": [200]}), tmp_path, extension)
    (tmp_path / "again").mkdir()
    _, again = quarantined(bad, tmp_path / "again", extension)
    assert texts_of(again, "tfmeta_file") == [""]
    assert texts_of(again, "_tfmeta_file") == [str(bad)]


@pytest.mark.parametrize("guard_cells", [False, True])
def test_added_csv_columns_are_never_formulas_and_cells_on_request(tmp_path, monkeypatch, guard_cells):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, "=in.csv", "id,age\n=1+1,5\n@a,-5\n=cmd(),1,2\n")
    good, bad = quarantined("=in.csv", tmp_path, "csv", guard_cells=guard_cells)
    mark = "'" * guard_cells
    assert rows_of(good) == [{"id": f"{mark}=1+1", "age": "5"}]
    assert [(row["id"], row["age"], row["tfmeta_file"], row["tfmeta_raw"]) for row in rows_of(bad)] == [
        (f"{mark}@a", "-5", "'=in.csv", ""),
        ("", "", "'=in.csv", "'=cmd(),1,2"),
    ]
    assert json.loads(rows_of(bad)[0]["tfmeta_reasons"])[0].endswith("(INT_TYPE_SMALL_INT)")


@pytest.mark.parametrize("side", ["good", "bad"])
def test_either_output_may_be_given_alone(tmp_path, side):
    tfmeta.validate(pa.table({"id": ["good", "bad"], "age": [1, -1]}), SCHEMA, **{side: tmp_path / "out.csv"})
    assert texts_of(tmp_path / "out.csv", "id") == [side]
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize("extension", FORMATS)
def test_data_without_rows_gives_valid_empty_files(tmp_path, extension):
    for output in quarantined(saved(tmp_path, "in.csv", "id,age\n"), tmp_path, extension):
        assert rows_of(output) == []


def test_lowered_finding_sets_no_row_aside(tmp_path):
    good, _ = quarantined(pa.table({"id": ["a"], "age": [200]}), tmp_path, "jsonl", warn=["INT_TYPE_BIG_INT"])
    assert rows_of(good) == [{"id": "a", "age": 200}]


@given(ages=st.lists(st.none() | st.integers(-3, 123), max_size=30), batch_rows=st.integers(1, 9))
def test_outputs_and_split_equal_a_row_by_row_sorting(tmp_path_factory, ages, batch_rows):
    rows = [{"id": None if row % 7 == 6 else str(row), "age": age} for row, age in enumerate(ages)]
    table = pa.Table.from_pylist(rows, pa.schema({"id": pa.string(), "age": pa.int64()}))
    faults = [(row["id"] is None) + (row["age"] is not None and not 0 <= row["age"] <= 120) for row in rows]
    table = pa.Table.from_batches(table.to_batches(batch_rows), table.schema)
    written = map(rows_of, quarantined(table, tmp_path_factory.mktemp("any"), "arrow"))
    for good, bad in (written, [side.to_pylist() for side in tfmeta.Validator(SCHEMA).split(table)]):
        assert good == [row for row, count in zip(rows, faults, strict=True) if not count]
        assert [({"id": row["id"], "age": row["age"]}, len(row["tfmeta_reasons"])) for row in bad] == [
            (row, count) for row, count in zip(rows, faults, strict=True) if count
        ]


@pytest.mark.parametrize(
    "other",
    [
        pytest.param(pa.array(["x", "y", "z"], pa.string_view()), id="string-view"),
        pytest.param(pa.array([["x"], None, []], pa.large_list(pa.string_view())), id="list-of-views"),
        pytest.param(pa.array(["x", "y", "x"]).dictionary_encode(), id="dictionary"),
        pytest.param(pa.RunEndEncodedArray.from_arrays([2, 3], ["x", "y"]), id="runs"),
    ],
)
@pytest.mark.parametrize("container", [pa.record_batch, pa.table])
def test_split_keeps_the_container_and_the_types(other, container):
    data = container({"id": ["a", "b", "c"], "age": [1, 200, 3], "other": other})
    good, bad = tfmeta.Validator(SCHEMA).split(data)
    assert (type(good), good.schema) == (type(data), data.schema)
    assert good["other"].to_pylist() == other.to_pylist()[::2]
    assert bad.schema.names == ["id", "age", "other", "tfmeta_reasons"]
    assert bad["tfmeta_reasons"].to_pylist() == [["age holds values above the maximum of 120 (INT_TYPE_BIG_INT)"]]


@pytest.mark.parametrize(
    ("inputs", "good", "notice"),
    [
        pytest.param(["commas.csv"], "good.tsv", "keep their decimal commas", id="without-semicolons"),
        pytest.param(["commas.csv", "points.csv"], "good.csv", "differ in their decimal marks", id="mixed"),
    ],
)
def test_decimal_commas_that_may_not_read_back_are_told(tmp_path, inputs, good, notice):
    (tmp_path / "commas.csv").write_text("id;age\na;1,0\n")
    (tmp_path / "points.csv").write_text("id,age\nb,2.0\n")
    with pytest.warns(tfmeta.Notice, match=notice):
        tfmeta.validate([tmp_path / name for name in inputs], SCHEMA, good=tmp_path / good)


@pytest.mark.parametrize("hollow", [[], None])
def test_a_file_without_values_does_not_turn_nested_lists_into_text(tmp_path, hollow):
    rows = [{"x": hollow}, {"x": [[1], []]}]
    paths = [saved(tmp_path, f"{number}.jsonl", json.dumps(row)) for number, row in enumerate(rows)]
    tfmeta.validate(paths, schema_of('feature { name: "x" type: INT }'), good=tmp_path / "good.parquet")
    assert pq.read_table(tmp_path / "good.parquet").to_pylist() == rows


def test_batches_with_their_own_dictionaries_of_float16_keep_their_values(tmp_path):
    halves = [pa.array(np.array(values, np.float16)) for values in ([-1.25, 0], [0.5, -1.25])]
    batches = [pa.record_batch({"v": pa.DictionaryArray.from_arrays([0, 1], words)}) for words in halves]
    schema = schema_of('feature { name: "v" type: FLOAT float_domain { max: 1 } }')
    assert tfmeta.validate(iter(batches), schema, good=tmp_path / "good.parquet").ok
    assert pq.ParquetFile(tmp_path / "good.parquet").read()["v"].to_pylist() == [-1.25, 0, 0.5, -1.25]


def test_a_dictionary_may_hold_lists_of_views(tmp_path):
    lists = pa.array([["a"], ["b", "c"]], pa.large_list(pa.string_view()))
    schema = schema_of('feature { name: "v" type: BYTES value_count { max: 1 } }')
    table = pa.table({"v": pa.DictionaryArray.from_arrays([1, 0], lists)})
    tfmeta.validate(table, schema, good=tmp_path / "good.parquet")
    assert pq.ParquetFile(tmp_path / "good.parquet").read()["v"].to_pylist() == [["a"]]
