"""Parquet's INT96 timestamps, of which nanoseconds count only the years 1677 to 2262."""

import datetime as dt
import struct

import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.sources.parquet_wire import Group, column, file_of, page
from tests.sources.samples import parquet_bytes, put, read
from tests.support import blamed, schema_of

NOW, NEVER, FIRST = dt.datetime(2024, 5, 1, 12), dt.datetime(9999, 12, 31, 23, 59, 59, 999_999), dt.datetime(1, 1, 1)
NOW_NS, NEVER_NS = 1_714_564_800 * 10**9, 253_402_300_800 * 10**9 - 1000
DAY_NS, EPOCH_DAY, INT96 = 86_400 * 10**9, 2_440_588, 3
US = pa.timestamp("us")
BIG = ("x", "INT_TYPE_BIG_INT")


def written(path, values, arrow_type=US, **options):
    table = pa.table({"n": range(len(values)), "x": pa.array(values, arrow_type)})
    return put(path, parquet_bytes(table, use_deprecated_int96_timestamps=True, **options))


def by_hand(path, *nanoseconds, old_arrow=False):
    """As Spark and Hive write them, or as Arrow once did, with a negative time of day before 1970."""
    times = [divmod(time, DAY_NS) for time in nanoseconds]
    if old_arrow:
        times = [(day + 1, rest - DAY_NS) if day < 0 and rest else (day, rest) for day, rest in times]
    values = b"".join(struct.pack("<qi", rest, day + EPOCH_DAY) for day, rest in times)
    writer = b"parquet-cpp-arrow version 21.0.0" if old_arrow else b"parquet-mr version 1.13.1"
    return put(path, file_of(column(INT96), Group(len(times), len(times), page(len(times), values)), writer=writer))


def counted(path):
    times = read(path)["x"]
    return times.type.unit, times.cast(pa.int64()).to_pylist()


def x_of(demands):
    return schema_of(f'feature {{ name: "n" type: INT }} feature {{ name: "x" type: INT {demands} }}')


@pytest.mark.parametrize("old_arrow", [False, True])
def test_times_that_fit_nanoseconds_keep_every_digit(tmp_path, old_arrow):
    times = [NOW_NS + 1, 2**63 - 1, -(2**63) + 1, -384, -1]
    assert counted(by_hand(tmp_path / "a.parquet", *times, old_arrow=old_arrow)) == ("ns", times)


@pytest.mark.parametrize("old_arrow", [False, True])
@pytest.mark.parametrize("far", [NEVER_NS, 2**63 + 192, -(2**63) - 192, -62_135_596_799 * 10**9])
def test_one_far_time_makes_the_column_count_microseconds(tmp_path, far, old_arrow):
    times = [NOW_NS, -(10**17) - 1000, far]
    assert counted(by_hand(tmp_path / "a.parquet", *times, old_arrow=old_arrow)) == (
        "us",
        [time // 1000 for time in times],
    )


def test_old_arrow_s_times_before_1970_are_not_far(tmp_path):
    assert counted(by_hand(tmp_path / "a.parquet", -(10**17), old_arrow=True)) == ("ns", [-(10**17)])


def test_dropped_digits_get_a_notice(tmp_path):
    with pytest.warns(tfmeta.Notice, match=r"'x' has INT96 times outside 1677 to 2262.*digits"):
        assert counted(by_hand(tmp_path / "a.parquet", NOW_NS + 1, NEVER_NS)) == (
            "us",
            [NOW_NS // 1000, NEVER_NS // 1000],
        )


def test_a_time_beyond_microseconds_is_located(tmp_path):
    with pytest.raises(tfmeta.DataError, match=r"row 1: .*290,000 years"):
        read(by_hand(tmp_path / "a.parquet", NOW_NS, 2**63 * 2000))


@pytest.mark.parametrize("store_schema", [False, True])
@pytest.mark.parametrize(
    ("arrow_type", "values"),
    [
        (pa.list_(US), [[NOW, None], None, [], [NEVER]]),
        (pa.large_list(pa.list_(US, 2)), [[[NOW, FIRST]], []]),
        (pa.struct({"word": pa.string(), "at": US}), [{"word": "a", "at": NEVER}, None, {"word": "a", "at": None}]),
        (pa.map_(US, US), [[(NEVER, NOW)], None, [(NOW, FIRST)]]),
    ],
    ids=["list", "lists", "struct", "map"],
)
def test_nested_times(tmp_path, arrow_type, values, store_schema):
    assert (
        read(written(tmp_path / "a.parquet", values, arrow_type, store_schema=store_schema))["x"].to_pylist() == values
    )


def test_a_neighbour_keeps_its_nanoseconds(tmp_path):
    pair = pa.struct({"from": pa.timestamp("ns"), "to": US})
    found = read(written(tmp_path / "a.parquet", [{"from": NOW_NS + 1, "to": NEVER}], pair))["x"].combine_chunks()
    assert (found.field("from")[0].value, found.field("to")[0].as_py()) == (NOW_NS + 1, NEVER)


@given(st.lists(st.none() | st.datetimes(dt.datetime(1970, 1, 1)) | st.just(NOW), min_size=1), st.integers(1, 5))
def test_every_time_comes_back(tmp_path_factory, values, group):
    path = written(tmp_path_factory.mktemp("int96") / "a", values, row_group_size=group)
    assert read(path)["x"].cast(US).to_pylist() == values


@pytest.mark.parametrize("in_lists", [False, True])
def test_a_bound_in_nanoseconds_blames_the_far_times_too(tmp_path, in_lists):
    values = [NOW, NEVER, dt.datetime(2100, 1, 1), None, FIRST]
    values, arrow_type = ([[NOW, value] for value in values], pa.list_(US)) if in_lists else (values, US)
    path = written(tmp_path / "a.parquet", values, arrow_type, row_group_size=3)
    report = tfmeta.validate(path, x_of(f"int_domain {{ min: 0 max: {NOW_NS} }}"))
    assert blamed(report) == {BIG: [1, 2], ("x", "INT_TYPE_SMALL_INT"): [4]}


def test_a_bound_in_microseconds_holds_with_a_notice(tmp_path):
    with pytest.warns(tfmeta.Notice, match="counts microseconds, and so do the bounds"):
        report = tfmeta.validate(
            written(tmp_path / "a.parquet", [NOW, NEVER]), x_of(f"int_domain {{ max: {NOW_NS // 1000} }}")
        )
    assert blamed(report) == {BIG: [1]}


def test_shards_with_and_without_far_times_go_together(tmp_path):
    written(tmp_path / "t/a.parquet", [NOW])
    written(tmp_path / "t/b.parquet", [NOW, NEVER])
    assert read(tmp_path / "t")["x"].to_pylist() == [NOW, NOW, NEVER]
    assert read(ds.dataset(tmp_path / "t"))["x"].to_pylist() == [NOW, NOW, NEVER]
    assert tfmeta.validate(tmp_path / "t", tfmeta.infer_schema(tmp_path / "t")).ok
    assert tfmeta.validate(tmp_path / "t", x_of(""), good=tmp_path / "good.parquet").ok
    assert read(tmp_path / "good.parquet")["x"].to_pylist() == [NOW, NOW, NEVER]
    with_unit = x_of("presence { min_fraction: 1 } shape {} time_domain { integer_format: UNIX_MICROSECONDS }")
    found = [time for batch in tfmeta.materialize(tmp_path / "t", with_unit) for time in batch["x"].tolist()]
    assert found == [NOW_NS // 1000, NOW_NS // 1000, NEVER_NS // 1000]


def test_a_dataset_that_pyarrow_must_scan_never_wraps(tmp_path):
    path = written(tmp_path / "a.parquet", [NOW, NEVER])
    with pytest.raises(tfmeta.ReadError, match=r"'x' has INT96 times outside.*coerce_int96_timestamp_unit"):
        read(ds.dataset(path).filter(ds.field("n") > 0))
    in_microseconds = ds.dataset(path, format=ds.ParquetFileFormat(coerce_int96_timestamp_unit="us"))
    assert read(in_microseconds.filter(ds.field("n") > 0))["x"].to_pylist() == [NEVER]


def test_far_times_pass_their_own_ranges(tmp_path):
    path = written(tmp_path / "a.parquet", [FIRST, NOW, NEVER])
    assert tfmeta.validate(path, tfmeta.infer_schema(path, ranges=True)).ok


def test_statistics_of_far_times_do_not_pass_a_bound_in_nanoseconds(tmp_path):
    statistics = tfmeta.compute_statistics(written(tmp_path / "a.parquet", [NOW, NEVER]))
    (anomaly,) = tfmeta.validate_statistics(statistics, x_of(f"int_domain {{ max: {NOW_NS} }}")).anomalies
    assert "nanoseconds" in anomaly.message
