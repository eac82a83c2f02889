"""Structs and lists are screened in Parquet's pages and in memory, which must not change a word of the report."""

import random
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import tfmeta
from tests.sources.nested_cases import outcome, random_file, random_table
from tests.sources.parquet_cases import damaged
from tests.sources.samples import parquet_bytes, put
from tests.support import blamed, schema_of
from tfmeta._native import core

pytestmark = pytest.mark.skipif(core is None, reason="without the native module, nothing is screened")
seeds = st.integers(0, 2**32)
EVENTS = schema_of("""
    feature { name: "events" type: STRUCT value_count { max: 3 } presence { min_fraction: 1 } struct_domain {
        feature { name: "item" type: INT int_domain { max: 99 } presence { min_fraction: 1 } }
        feature { name: "tags" type: BYTES string_domain { value: ["a", "b"] } }
    } }
""")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("nested") / "a.parquet"


@settings(max_examples=max(100, settings().max_examples))
@given(seeds)
def test_a_files_report_is_that_of_all_its_rows(path, seed):
    schema, content = random_file(random.Random(seed))
    assert outcome(put(path, content), schema, is_screened=True) == outcome(path, schema, is_screened=False)


@given(seeds)
@example(seed=4710079)  # With pyarrow 21's bytes, a struct loses all its fields.
def test_damage_is_refused_or_read_as_arrow_does(path, seed):
    chance = random.Random(seed)
    schema, content = random_file(chance, 30)
    for _ in range(5):
        put(path, damaged(content, chance))
        assert outcome(path, schema, is_screened=True) == outcome(path, schema, is_screened=False)


@given(seeds)
def test_a_tables_report_is_that_of_all_its_rows(seed):
    chance = random.Random(seed)
    schema, table = random_table(chance, 100)
    table = pa.concat_tables([table] * chance.choice([1, 50])).combine_chunks().slice(chance.randrange(9))
    assert outcome(table, schema, is_screened=True) == outcome(table, schema, is_screened=False)


def faulty_events():
    usual = [{"item": 1, "tags": ["a", "b"]}, {"item": 2, "tags": None}]
    rows = [usual, [], usual[:1]] * 10_000
    rows[0] = [*usual, {"item": 100, "tags": []}]
    rows[7_777] = usual * 2
    rows[15_000] = None
    rows[20_001] = [None, {"item": None, "tags": ["a"]}]
    rows[29_999] = [{"item": 3, "tags": ["a", None, "c"]}]
    return pa.table({"events": rows})


def write_with(writer, table, path):
    if writer == "polars":
        import polars as pl

        pl.from_arrow(table).write_parquet(path, compression="snappy")
    elif writer == "duckdb":
        import duckdb

        duckdb.connect().from_arrow(table).write_parquet(str(path))
    else:
        put(path, parquet_bytes(table, data_page_version=writer, data_page_size=500, write_batch_size=100))


@pytest.mark.parametrize("writer", ["1.0", "2.0", "polars", "duckdb"])
def test_a_few_faults_are_found_without_decoding(path, writer):
    write_with(writer, faulty_events(), path)
    before = pa.default_memory_pool().total_bytes_allocated()
    report = tfmeta.validate(path, EVENTS)
    assert pa.default_memory_pool().total_bytes_allocated() - before - path.stat().st_size < 50_000
    assert blamed(report) == {
        ("events", "FEATURE_TYPE_HIGH_NUMBER_VALUES"): [7_777],
        ("events", "FEATURE_TYPE_LOW_FRACTION_PRESENT"): [15_000],
        ("events.item", "INT_TYPE_BIG_INT"): [0],
        ("events.item", "FEATURE_TYPE_LOW_FRACTION_PRESENT"): [20_001],
        ("events.tags", "ENUM_TYPE_UNEXPECTED_STRING_VALUES"): [29_999],
    }


@pytest.mark.parametrize("length", [3, 5_000, 30_000])
def test_a_fault_at_the_end_of_a_row_of_many_pages(path, length):
    values = np.zeros(3 * length, np.int64)
    values[2 * length - 1] = 100
    table = pa.table({"x": pa.ListArray.from_arrays(np.arange(4) * length, values)})
    put(path, parquet_bytes(table, use_dictionary=False, data_page_size=1, write_batch_size=length // 3))
    schema = schema_of(f'feature {{ name: "x" type: INT int_domain {{ max: 99 }} value_count {{ min: {length} }} }}')
    assert blamed(tfmeta.validate(path, schema)) == {("x", "INT_TYPE_BIG_INT"): [1]}


def test_the_first_bad_value_of_a_tensor_is_that_of_its_own_order(path):
    stored = pa.array([[0, 0, 0, 0], [0, 100, 200, 0]], pa.list_(pa.int64(), 4))
    tensors = pa.fixed_shape_tensor(pa.int64(), [2, 2], permutation=[1, 0]).wrap_array(stored)
    schema = schema_of('feature { name: "x" type: INT int_domain { max: 99 } }')
    (anomaly,) = tfmeta.validate(put(path, pa.table({"x": tensors})), schema).anomalies
    assert [(example.row, example.value) for example in anomaly.examples] == [(1, 200)]


def test_a_field_in_two_units_is_noticed(tmp_path):
    for unit in ("ms", "us"):
        times = pa.array([{"at": 5}], pa.struct([("at", pa.timestamp(unit))]))
        put(tmp_path / f"{unit}.parquet", pa.table({"s": times}))
    field = 'feature { name: "at" type: INT int_domain { max: 9 } }'
    schema = schema_of(f'feature {{ name: "s" type: STRUCT struct_domain {{ {field} }} }}')
    assert blamed(tfmeta.validate(tmp_path, schema)) == {("s.at", "UNEXPECTED_DATA_TYPE"): []}


def test_a_field_is_not_taken_for_one_whose_name_ends_at_its_zero_byte(path):
    schema = schema_of('feature { name: "s" type: STRUCT struct_domain { feature { name: "a" type: INT } } }')
    table = pa.table({"s": [{"a\0b": 1}]})
    for data in (table, put(path, table)):
        assert [anomaly.type for anomaly in tfmeta.validate(data, schema).anomalies] == ["SCHEMA_NEW_COLUMN"]


def test_the_fields_of_a_wide_struct_share_the_room_for_suspects(path):
    rows, names = 600_000, [f"f{number}" for number in range(50)]
    values = pa.array(np.where(np.arange(rows) % 10, 0, 100))
    put(path, pa.table({"s": pa.StructArray.from_arrays([values] * len(names), names)}))
    fields = " ".join(f'feature {{ name: "{name}" type: INT int_domain {{ max: 99 }} }}' for name in names)
    schema = schema_of(f'feature {{ name: "s" type: STRUCT struct_domain {{ {fields} }} }}')
    tracemalloc.start()
    try:
        report, (_, peak) = tfmeta.validate(path, schema), tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [anomaly.count for anomaly in report.anomalies] == [rows // 10] * len(names)
    assert peak < 30 << 20  # All suspects at once would take over 50 MB.
