"""Times in different units and zones, on every route."""

from datetime import UTC, date, datetime, time, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfmeta
from tests.values.support import HOLDERS, child, feature, found, in_memory, in_parquet, measured, read, tensor

EARLY, LATE, FAR = datetime(2024, 1, 1), datetime(2031, 1, 1), datetime(9999, 12, 31)
EARLY_S, LATE_S = 1_704_067_200, 1_924_992_000
SCALAR = "type: INT presence { min_fraction: 1 } shape {}"
CLASH = [("UNEXPECTED_DATA_TYPE", None)]
NANOSECONDS = {"DAYS": 86_400 * 10**9, "SECONDS": 10**9, "MILLISECONDS": 10**6, "MICROSECONDS": 10**3, "NANOSECONDS": 1}
STORED = {
    pa.date32(): "DAYS",
    pa.timestamp("s"): "SECONDS",
    pa.timestamp("ms", "UTC"): "MILLISECONDS",
    pa.duration("us"): "MICROSECONDS",
    pa.timestamp("ns"): "NANOSECONDS",
}


def stamps(unit, *values, zone=None):
    return pa.array(values, pa.timestamp(unit, zone))


def counting(unit):
    return f"time_domain {{ integer_format: UNIX_{unit} }}"


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("bound", [f"max: {EARLY_S * 10**6}", f"min: {EARLY_S * 10**3}"])
def test_a_bound_cannot_judge_shards_in_two_units(tmp_path, holder, order, bound):
    data = holder(tmp_path, *[stamps("us", EARLY), stamps("ms", LATE)][::order])
    (anomaly,) = tfmeta.validate(data, feature(f"type: INT int_domain {{ {bound} }}")).anomalies
    assert anomaly.type == "UNEXPECTED_DATA_TYPE"
    assert all(word in anomaly.message for word in ("milliseconds", "microseconds"))
    assert found(data, feature("type: INT")) == []


@pytest.mark.parametrize(
    ("coarse", "fine"),
    [
        pytest.param(pa.array([date(1970, 1, 2)]), pa.array([date(1970, 1, 2)], pa.date64()), id="dates"),
        pytest.param(pa.array([time(1)], pa.time32("s")), pa.array([time(1)], pa.time64("us")), id="times"),
        pytest.param(pa.array([timedelta(1)], "duration[s]"), pa.array([timedelta(1)], "duration[ms]"), id="durations"),
        pytest.param(pa.array([[EARLY]], pa.list_(pa.timestamp("s"))), pa.array([[EARLY]]), id="lists"),
    ],
)
def test_every_kind_of_time_is_measured_in_the_finer_unit(coarse, fine):
    data = in_memory(None, coarse, fine)
    assert measured(data).num_stats == measured(in_memory(None, fine, fine)).num_stats
    bounded = feature("type: INT int_domain { min: 0 }")
    assert found(data, bounded) == found(tfmeta.compute_statistics(data), bounded) == CLASH
    inferred = tfmeta.infer_schema(data, ranges=True)
    assert found(data, inferred, group="") == found(tfmeta.compute_statistics(data), inferred) == []
    assert tensor(data, inferred).tolist() == tensor(in_memory(None, fine, fine), inferred).tolist()


def test_a_clash_is_found_below_a_struct(tmp_path):
    columns = [pa.array([[{"y": EARLY}]], pa.list_(pa.struct({"y": pa.timestamp(unit)}))) for unit in ("ms", "us")]
    data = in_parquet(tmp_path, *columns)
    assert found(data, child("type: INT int_domain { min: 0 }")) == CLASH
    assert measured(data, child(f"type: INT {counting('SECONDS')}")).num_stats.max == EARLY_S


@pytest.mark.parametrize("holder", HOLDERS)
def test_the_unit_of_a_shard_without_values_does_not_count(tmp_path, holder):
    data = holder(tmp_path, stamps("ns", None), stamps("ms", EARLY))
    assert found(data, feature(f"type: INT int_domain {{ max: {EARLY_S * 1000} }}")) == []
    assert measured(data).num_stats.max == EARLY_S * 1000
    assert read(data).type == pa.timestamp("ms")


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_time_domain_brings_all_shards_to_its_unit(tmp_path, holder):
    data = holder(tmp_path / "in", stamps("ns", EARLY), stamps("ms", LATE))
    schema = feature(f"{SCALAR} {counting('SECONDS')}")
    assert found(data, schema, group="", good=tmp_path / "good.csv") == found(data, schema) == []
    assert (tmp_path / "good.csv").read_text().split() == ["x", str(EARLY_S), str(LATE_S)]
    assert tensor(data, schema).tolist() == [EARLY_S, LATE_S]
    assert read(data, schema).to_pylist() == [EARLY, LATE]
    assert measured(data, schema).num_stats.min == EARLY_S
    assert found(tfmeta.compute_statistics(data), schema) == []


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize(
    ("column", "unit"),
    [
        pytest.param(stamps("ms", 1000, 1500), "SECONDS", id="fraction"),
        pytest.param(stamps("us", EARLY, FAR), "NANOSECONDS", id="overflow"),
        pytest.param(pa.array([[0], [1000, 1]], pa.list_(pa.timestamp("ms"))), "SECONDS", id="in-a-list"),
    ],
)
def test_a_time_that_the_declared_unit_cannot_count_is_located(tmp_path, holder, column, unit):
    data, schema = holder(tmp_path / "in", column), feature(f"type: INT {counting(unit)}")
    (anomaly,) = tfmeta.validate(data, schema).anomalies
    assert (anomaly.type, anomaly.count, anomaly.examples[0].row) == ("UNEXPECTED_DATA_TYPE", 1, 1)
    with pytest.raises(tfmeta.DataError, match="row 1"):
        read(data, schema)
    tfmeta.validate(data, schema, bad=tmp_path / "bad.parquet")
    assert pq.read_table(tmp_path / "bad.parquet")["x"].to_pylist() == column[1:].to_pylist()


@given(
    st.sampled_from(list(STORED)),
    st.sampled_from(list(NANOSECONDS)),
    st.lists(st.none() | st.builds(lambda a, b: a * 10**b, st.integers(-864, 864), st.integers(0, 3)), min_size=1),
)
def test_conversion_is_exact_or_refused(stored, unit, counts):
    exact = [count and divmod(count * NANOSECONDS[STORED[stored]], NANOSECONDS[unit]) for count in counts]
    unfit = [row for row, pair in enumerate(exact) if pair and (pair[1] or abs(pair[0]) >= 2**63)]
    data = pa.table({"x": pa.array([7, *counts], stored)}).slice(1)
    schema = feature(f"type: INT {counting(unit)}")
    anomalies = tfmeta.validate(data, schema, max_examples=len(counts)).anomalies
    assert [row.row for each in anomalies if each.type == "UNEXPECTED_DATA_TYPE" for row in each.examples] == unfit
    if not unfit:
        column = read(data, schema).combine_chunks()
        assert column.view(f"int{column.type.bit_width}").to_pylist() == [pair and pair[0] for pair in exact]


@pytest.mark.parametrize(
    "comparator", ["jensen_shannon_divergence { threshold: 0.01 }", "infinity_norm { threshold: 0.01 }"]
)
@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize("order", [1, -1])
def test_drift_compares_times_not_their_integers(comparator, stored, order):
    domain = "int_domain { is_categorical: true }" * comparator.startswith("infinity")
    schema = feature(f"type: INT {domain} drift_comparator {{ {comparator} }}")
    days = [EARLY + timedelta(day) for day in range(20)]
    current, previous = in_memory(None, stamps("ms", *days), stamps("us", *days))[::order]
    previous = tfmeta.compute_statistics(previous, schema) if stored else previous
    assert tfmeta.validate(current, schema, previous=previous).drift[0].value == pytest.approx(0, abs=1e-6)
    assert not tfmeta.validate(current.slice(15), schema, previous=previous).ok


def test_statistics_that_name_no_unit_are_compared_as_they_are():
    schema = feature("type: INT drift_comparator { jensen_shannon_divergence { threshold: 0.1 } }")
    previous = tfmeta.compute_statistics(pa.table({"x": stamps("s", EARLY, LATE)}))
    del previous.datasets[0].features[0].custom_stats[:]
    assert found(pa.table({"x": stamps("s", EARLY, LATE)}), schema, previous=previous) == []
    (anomaly,) = tfmeta.validate(pa.table({"x": stamps("us", EARLY, LATE)}), schema, previous=previous).anomalies
    assert "does not say its unit" in anomaly.hint


def test_labels_and_slices_do_not_split_one_time_in_two():
    data = in_memory(None, stamps("s", 1), stamps("ms", 1000))
    (top,) = measured(data, feature("type: INT int_domain { is_categorical: true }")).string_stats.top_values
    assert (top.value, top.frequency) == ("1000", 2)
    with pytest.raises(tfmeta.DataError, match="seconds and milliseconds"):
        tfmeta.compute_statistics(data, slice_by="x")


@pytest.mark.parametrize("order", [1, -1])
def test_a_naive_timestamp_counts_as_utc_beside_a_zoned_one(tmp_path, order):
    data = in_parquet(tmp_path / "in", *[stamps("ms", EARLY), stamps("ms", EARLY, zone="UTC")][::order])
    schema = feature(f"{SCALAR} int_domain {{ min: {EARLY_S * 1000} max: {EARLY_S * 1000} }}")
    assert found(data, schema, good=tmp_path / "good.parquet") == []
    assert tensor(data, schema).tolist() == [EARLY_S * 1000] * 2
    assert read(data).to_pylist() == read(tmp_path / "good.parquet").to_pylist() == [EARLY.replace(tzinfo=UTC)] * 2


def test_times_too_far_off_for_nanoseconds_meet_them_in_microseconds(tmp_path):
    data = in_parquet(tmp_path, stamps("ns", EARLY), stamps("us", FAR))
    assert read(data).to_pylist() == [EARLY, FAR]
    assert tensor(data, tfmeta.infer_schema(data)).ravel().tolist() == [EARLY_S * 10**6, 253_402_214_400 * 10**6]


@pytest.mark.parametrize("rule", ["int_domain { min: 0 }", "bool_domain {}"])
def test_update_names_a_unit_where_shards_clash(tmp_path, rule):
    shards = in_parquet(tmp_path, pa.array([1000], pa.timestamp("us")), pa.array([1], pa.timestamp("ms")))
    with pytest.warns(tfmeta.Notice, match="several units"):
        updated = tfmeta.update_schema(feature(f"type: INT {rule}"), shards)
    assert updated == feature("type: INT time_domain { integer_format: UNIX_MICROSECONDS }")
