"""Validation screens a Parquet file's pages itself, and must say just what it says of the decoded rows."""

import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.sources.parquet_cases import damaged, outcome, random_file
from tests.sources.samples import SMALL_X, parquet_bytes, put, xs
from tests.support import blamed, schema_of
from tfmeta._native import core
from tfmeta.proto import Schema

seeds = st.integers(0, 2**32)
BIG = ("x", "INT_TYPE_BIG_INT")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("pages") / "a.parquet"


@settings(max_examples=max(200, settings().max_examples))
@given(seeds)
def test_the_report_is_that_of_the_decoded_rows(path, seed):
    schema, content = random_file(random.Random(seed), 1500)
    put(path, content)
    report = outcome(path, schema, decoded=False)
    assert report is not None
    assert report == outcome(path, schema, decoded=True)


@given(seeds)
def test_damage_is_refused_or_read_as_arrow_does(path, seed):
    chance = random.Random(seed)
    schema, content = random_file(chance, 30)
    for _ in range(10):
        put(path, damaged(content, chance))
        assert outcome(path, schema, decoded=False) == outcome(path, schema, decoded=True)


@pytest.mark.skipif(core is None, reason="without the native module, Arrow decodes every column")
@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("compression", ["none", "snappy"])
def test_usual_columns_are_never_decoded(path, compression, version, use_dictionary):
    numbers = np.random.default_rng(0).integers(0, 100, 200_000)
    numbers[150_000] = 100
    table = pa.table(
        {
            "x": pa.array(numbers, mask=numbers == 7),
            "word": pa.array(["a", "bé"]).take(numbers % 2),
            "flag": numbers > 50,
            "scores": pa.ListArray.from_arrays(np.arange(200_001) // 2 * 2, numbers / 100),
        }
    )
    options = {"compression": compression, "data_page_version": version, "use_dictionary": use_dictionary}
    put(path, parquet_bytes(table, write_page_checksum=True, **options))
    schema = schema_of("""
        feature { name: "x" type: INT int_domain { max: 99 } }
        feature { name: "word" type: BYTES string_domain { value: ["a", "bé"] } }
        feature { name: "flag" type: INT }
        feature { name: "scores" type: FLOAT value_count { max: 2 } float_domain { max: 1 } }
    """)
    before = pa.default_memory_pool().total_bytes_allocated()
    assert blamed(tfmeta.validate(path, schema)) == {BIG: [150_000]}
    fetched = path.stat().st_size if path.stat().st_size <= 1 << 20 else 0
    assert pa.default_memory_pool().total_bytes_allocated() - before - fetched < 200_000


@pytest.mark.parametrize("distinct", [1, 2, 3, 9, 200, 600, 5000, 70_000, 140_000])
@pytest.mark.parametrize("strangers", [1, 3])
def test_codes_of_every_width_are_found(path, distinct, strangers):
    values = -(np.arange(150_000) % distinct)
    rows = [3, 777, 149_999]
    values[rows] = 100 + np.arange(3) % strangers
    put(path, parquet_bytes(pa.table({"x": pa.array(values, pa.int32())})))
    (anomaly,) = tfmeta.validate(path, SMALL_X).anomalies
    assert [(example.row, example.value) for example in anomaly.examples] == [(row, values[row]) for row in rows]
    assert anomaly.count == 3


@pytest.mark.parametrize("row_group_size", [1000, 100_000, 600_000, 1_300_000])
@pytest.mark.parametrize("beside", [None, "struct", "absent"])
def test_rows_keep_their_numbers_in_groups_of_any_size(path, row_group_size, beside):
    rows = [0, 262_143, 262_144, 599_999, 600_000, 1_299_999]
    values = np.arange(1_300_000) % 100
    values[rows] = 100
    columns = {"x": pa.array(values, mask=values == 5)}
    text = 'feature { name: "x" type: INT int_domain { max: 99 } presence { min_count: 1287001 } }'
    expected = {BIG: rows, ("x", "FEATURE_TYPE_LOW_NUMBER_PRESENT"): []}
    if beside == "struct":
        columns["s"] = pa.StructArray.from_arrays([values], ["x"])
        text += (
            'feature { name: "s" type: STRUCT struct_domain { feature { name: "x" type: INT int_domain { max: 99 }}}}'
        )
        expected["s.x", BIG[1]] = rows
    if beside == "absent":
        text += 'feature { name: "y" type: INT presence { min_fraction: 1 } }'
        expected["y", "SCHEMA_MISSING_COLUMN"] = []
    put(path, parquet_bytes(pa.table(columns), row_group_size=row_group_size))
    report = tfmeta.validate(path, schema_of(text), max_examples=9)
    assert (report.rows, blamed(report)) == (1_300_000, expected)
    assert any("present 1,287,000 times" in anomaly.message for anomaly in report.anomalies)


@pytest.mark.parametrize("length", [1, 7, 8, 9, 15, 16, 17, 500])
def test_a_changed_byte_fails_its_pages_checksum(path, length):
    content = parquet_bytes(
        xs(*[77] * length), compression="none", use_dictionary=False, write_statistics=False, write_page_checksum=True
    )
    assert tfmeta.validate(put(path, content), SMALL_X).ok
    place = content.rindex(b"M" + bytes(7))
    with pytest.raises(tfmeta.ReadError, match="checksum"):
        tfmeta.validate(put(path, content[:place] + b"L" + content[place + 1 :]), SMALL_X)


def decodes_nothing(path, schema):
    """The report, of a validation that has Arrow take no more memory than a small file's own bytes."""
    before = pa.default_memory_pool().total_bytes_allocated()
    report = tfmeta.validate(path, schema)
    assert core is None or pa.default_memory_pool().total_bytes_allocated() - before < path.stat().st_size + 100_000
    return report


def test_checksums_of_pages_of_any_length_are_right(path):
    codes = np.zeros(40_000, np.int32)
    table = pa.table({f"c{length}": pa.DictionaryArray.from_arrays(codes, [b"x" * length]) for length in range(150)})
    put(path, parquet_bytes(table, compression="none", write_page_checksum=True, write_statistics=False))
    schema = schema_of(" ".join(f'feature {{ name: "{name}" type: BYTES }}' for name in table.column_names))
    assert decodes_nothing(path, schema).ok


def test_a_word_is_not_taken_for_a_like_one_that_was_cleared(path):
    words = ["", "a", "abcdefgh", "abcdefghijklmno", "abcdefghijklmnop", "abcdefghijklmnopq"]
    strangers = ["\0", "a\0", "abcdefg", "abcdefgh\0", "abcdefghijklmnO", "abcdefghijklmnoP", "abcdefghijklmnopQ"]
    put(path, parquet_bytes(pa.table({"x": words * 4_000 + strangers * 2}), use_dictionary=False))
    schema = Schema(feature=[{"name": "x", "type": "BYTES", "string_domain": {"value": words}}])
    (anomaly,) = decodes_nothing(path, schema).anomalies
    assert (anomaly.count, anomaly.examples[0].row) == (14, 24_000)


@pytest.mark.parametrize(("present", "types"), [(5, []), (4, ["FEATURE_TYPE_LOW_NUMBER_PRESENT"])])
def test_a_column_that_may_be_mostly_null_is_not_decoded(path, present, types):
    put(path, xs(*[None] * 50_000, *[1] * present))
    report = decodes_nothing(path, schema_of('feature { name: "x" type: INT presence { min_count: 5 } }'))
    assert [anomaly.type for anomaly in report.anomalies] == types


@pytest.mark.parametrize("compression", ["zstd", "snappy"])
def test_a_file_that_polars_wrote(path, compression):
    import polars as pl

    rows = [{"x": 100 if row in (5, 9000) else row % 50 or None, "y": [row % 7] * (row % 3)} for row in range(10_000)]
    pl.DataFrame(rows).write_parquet(path, compression=compression, row_group_size=4000)
    schema = schema_of(f'{SMALL_X} feature {{ name: "y" type: INT value_count {{ max: 2 }} int_domain {{ max: 6 }} }}')
    assert blamed(tfmeta.validate(path, schema)) == {BIG: [5, 9000]}


def test_the_statistics_of_a_file_are_not_trusted(path):
    content = parquet_bytes(xs(1, 2, 100), compression="none")
    greatest, claimed = (100).to_bytes(8, "little"), (2).to_bytes(8, "little")
    dictionary, _, rest = content.partition(greatest)
    put(path, dictionary + greatest + rest.replace(greatest, claimed))
    assert pq.read_metadata(path).row_group(0).column(0).statistics.max == 2
    assert blamed(tfmeta.validate(path, SMALL_X)) == {BIG: [2]}


def test_a_files_own_column_wins_over_its_directory(tmp_path):
    put(tmp_path / "x=500" / "a.parquet", xs(1, 100))
    assert blamed(tfmeta.validate(tmp_path, SMALL_X)) == {BIG: [1]}


def test_columns_that_go_together_are_still_seen_together(path):
    schema = schema_of("""
        feature { name: "i" type: INT }
        feature { name: "v" type: FLOAT }
        feature { name: "x" type: INT int_domain { max: 99 } }
        sparse_feature { name: "s" index_feature { name: "i" } value_feature { name: "v" } }
    """)
    put(path, pa.table({"i": [[0], [1, 2]], "v": [[0.5], [0.5]], "x": [100, 1]}))
    expected = {BIG: [0], ("s", "SPARSE_FEATURE_LENGTH_MISMATCH"): [1]}
    assert blamed(tfmeta.validate(path, schema)) == expected
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert blamed(tfmeta.validate(path, schema, engine=pool)) == expected
