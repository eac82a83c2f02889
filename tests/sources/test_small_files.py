"""Small Parquet files are validated by the group, and the report must be that of reading them one by one."""

import random
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from decimal import Decimal
from multiprocessing import get_context

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.sources.parquet_cases import damaged
from tests.sources.samples import SMALL_X, parquet_bytes, places, put, xs
from tests.sources.small_file_cases import random_folder, verdict
from tests.support import schema_of
from tfmeta._native import core
from tfmeta.io import progress

pytestmark = pytest.mark.skipif(core is None, reason="without the native module, every file is read by itself")
seeds = st.integers(0, 2**32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("small") / "files"


def write(folder, tables, **options):
    return [str(put(folder / f"{at:03}.parquet", parquet_bytes(table, **options))) for at, table in enumerate(tables)]


def checked(data, schema, **options):
    assert verdict(data, schema, one_by_one=False, **options) == verdict(data, schema, one_by_one=True, **options)
    return tfmeta.validate(data, schema, **options)


@given(seeds, st.sampled_from([{}, {"max_bad": 0.1}, {"id_columns": ["c0"]}, {"group": ""}]))
def test_the_report_is_that_of_single_files(folder, seed, options):
    _, schema = random_folder(random.Random(seed), folder)
    if seed % 3 == 0:  # A rule in SQL sees the files one by one.
        schema.rule.add(name="filled", sql="c0 IS NOT NULL")
    assert verdict(folder, schema, one_by_one=False, **options) == verdict(folder, schema, one_by_one=True, **options)


@given(seeds)
def test_a_damaged_file_is_refused_or_read_as_it_is_alone(folder, seed):
    chance = random.Random(seed)
    paths, schema = random_folder(chance, folder)
    path = chance.choice(paths)
    put(path, damaged(path.read_bytes(), chance))
    assert verdict(folder, schema, one_by_one=False) == verdict(folder, schema, one_by_one=True)


@pytest.mark.parametrize("from_pandas", [False, True])
def test_arrow_opens_groups_and_not_files(tmp_path, monkeypatch, from_pandas):
    table = xs(*[1] * 301, 100, *[1] * 298)
    parts = [table.slice(start, 3) for start in range(0, 600, 3)]
    if from_pandas:  # Each file's metadata has its own range of the index.
        frame = pytest.importorskip("pandas").DataFrame(table.to_pydict())
        parts = [pa.Table.from_pandas(frame.iloc[start : start + 3]) for start in range(0, 600, 3)]
    for number, part in enumerate(parts):
        put(tmp_path / f"day={number // 50}" / f"{number:03}.parquet", part)
    opened, reader = [], pq.ParquetReader
    monkeypatch.setattr(pq, "ParquetReader", lambda: opened.append(None) or reader())
    schema = schema_of('feature { name: "x" type: INT int_domain { max: 99 } } feature { name: "day" type: INT }')
    assert places(tfmeta.validate(tmp_path, schema)) == [(str(tmp_path / "day=2" / "100.parquet"), 1)]
    assert len(opened) < 30


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("compression", ["snappy", "gzip"])
def test_a_clash_of_units_names_the_first_files_with_values(tmp_path, compression, nested):
    def times(unit, value):
        column = pa.array([None, value], pa.timestamp(unit))
        return pa.table({"s": pa.StructArray.from_arrays([column], ["t"])} if nested else {"t": column})

    tables = [times(unit, value) for unit in ("ms", "us") for value in (None, None, 5, None, 6)]
    names = write(tmp_path, tables, compression=compression)
    feature = 'feature { name: "t" type: INT int_domain { max: 99 } }'
    schema = schema_of(f'feature {{ name: "s" type: STRUCT struct_domain {{ {feature} }} }}' if nested else feature)
    (anomaly,) = checked(tmp_path, schema).anomalies
    assert f"milliseconds in {names[2]} and microseconds in {names[7]}" in anomaly.message


def test_a_clash_of_units_in_files_that_each_lack_a_needed_field(tmp_path):
    def structs(unit, entry):
        return pa.table({"s": pa.array([entry], pa.struct({"t": pa.timestamp(unit), "x": pa.int64()}))})

    names = write(tmp_path, [structs(unit, entry) for unit in ("ms", "us") for entry in [{"x": 1}, {"t": 1}] * 2])
    schema = schema_of("""
        feature { name: "s" type: STRUCT struct_domain {
          feature { name: "t" type: INT int_domain { max: 99 } }
          feature { name: "x" type: INT presence { min_count: 1 } }
        } }
    """)
    (anomaly,) = checked(tmp_path, schema).anomalies
    assert f"milliseconds in {names[1]} and microseconds in {names[5]}" in anomaly.message


@pytest.mark.filterwarnings("ignore::tfmeta.Notice")
@pytest.mark.parametrize("by_arrow", [False, True])
@pytest.mark.parametrize("last_year", [2030, 9999])
def test_int96_times_are_counted_file_by_file(tmp_path, last_year, by_arrow):
    for number, year in enumerate([*[2020] * 6, last_year, 2020, 2020]):
        table = pa.table({"t": pa.array([datetime(year, 1, 1)], pa.timestamp("us"))})
        content = parquet_bytes(table, use_deprecated_int96_timestamps=True, store_schema=False)
        put(tmp_path / f"{number}.parquet", content if by_arrow else content.replace(b"parquet-cpp", b"parquet-mrx"))
    schema = schema_of('feature { name: "t" type: INT int_domain { max: 1700000000000000000 } }')
    assert (str(tmp_path / "6.parquet"), 0) in places(checked(tmp_path, schema))


def test_a_named_range_index_is_each_files_own(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"y": range(120)}).rename_axis("x")
    names = write(tmp_path, [pa.Table.from_pandas(frame.iloc[start : start + 10]) for start in range(0, 120, 10)])
    schema = schema_of('feature { name: "x" type: INT int_domain { max: 118 } } feature { name: "y" type: INT }')
    assert places(checked(tmp_path, schema)) == [(names[11], 9)]


def test_files_that_differ_only_in_their_stored_types(tmp_path):
    kinds = [pa.int64()] * 4 + [pa.duration("s")] * 4 + [pa.duration("ms")] * 4  # All are plain INT64 to Parquet.
    names = write(tmp_path, [pa.table({"x": pa.array([1], kind)}) for kind in kinds])
    (anomaly,) = checked(tmp_path, SMALL_X).anomalies
    assert f"seconds in {names[4]} and milliseconds in {names[8]}" in anomaly.message


def test_values_that_cannot_be_recast_keep_their_places(tmp_path):
    values = [Decimal(2**70 if number == 5 else number) for number in range(9)]
    names = write(tmp_path, [pa.table({"x": pa.array([None, value], pa.decimal128(30, 0))}) for value in values])
    assert places(checked(tmp_path, SMALL_X)) == [(names[5], 1)]


@pytest.mark.parametrize("options", [{}, {"max_bad": 0.5}])
def test_keys_name_their_own_files(tmp_path, options):
    names = write(tmp_path, [xs(2 * number, 2 * number + 1) for number in range(9)] + [xs(50, 7)])
    schema = schema_of('feature { name: "x" type: INT } unique_key { name: "id" column: "x" }')
    assert (names[9], 1) in places(checked(tmp_path, schema, **options))


def test_other_formats_under_parquets_name_and_files_without_one(tmp_path):
    names = [put(tmp_path / f"00000{number}_0", xs(1, 100 * (number == 2))) for number in range(9)]
    text = put(tmp_path / "000004_1.parquet", "x,y\n100,1\n")
    assert {(str(names[2]), 1), (str(text), 0)} <= set(places(checked(tmp_path, SMALL_X)))


def test_progress_and_workers(tmp_path):
    names = write(tmp_path, [xs(1, 100 * (number % 7 == 3)) for number in range(30)])
    seen = []
    with progress.reporting(lambda done, total: seen.append((done, total))):
        report = tfmeta.validate(tmp_path, SMALL_X)
    assert places(report) == [(name, 1) for name in names[3::7]]
    assert seen[-1] == (sum(path.stat().st_size for path in tmp_path.iterdir()),) * 2
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert tfmeta.validate(tmp_path, SMALL_X, engine=pool).to_json() == report.to_json()


def test_workers_without_the_native_module(tmp_path, monkeypatch):
    names = write(tmp_path, [xs(1, 100 * (number == 3)) for number in range(9)])
    monkeypatch.setenv("TFMETA_NO_NATIVE", "1")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert places(tfmeta.validate(tmp_path, SMALL_X, engine=pool)) == [(names[3], 1)]


def test_small_zstandard_pages_are_decompressed_together(tmp_path, monkeypatch):
    names = write(tmp_path, [xs(*range(number, number + 9)) for number in range(93)], compression="zstd")
    calls, decompress = [], pa.decompress
    monkeypatch.setattr(pa, "decompress", lambda *given, **more: calls.append(None) or decompress(*given, **more))
    assert places(tfmeta.validate(tmp_path, SMALL_X)) == [(names[92], 8)]
    assert len(calls) < 20


def test_pages_whose_wrong_sizes_add_up_are_refused(tmp_path):
    content = parquet_bytes(xs(*[0] * 5), compression="zstd", use_dictionary=False, write_statistics=False)
    for number, error in enumerate([0, 0, 1, -1, 0, 0, 0, 0]):
        put(tmp_path / f"{number}.parquet", content[:7] + bytes([content[7] + 2 * error]) + content[8:])
    with pytest.raises(tfmeta.ReadError, match=r"2\.parquet: row group 0"):
        tfmeta.validate(tmp_path, SMALL_X)
