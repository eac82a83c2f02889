"""Each partition is judged as a data set of its own."""

import tempfile
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of

SMALL = 'feature { name: "n" type: INT int_domain { max: 9 } } feature { name: "by" type: BYTES }'
NO_DATA = "NO_DATA_IN_SPAN"


def lake(folder, partitions):
    for value, ns in partitions.items():
        (folder / f"by={value}").mkdir(parents=True)
        pq.write_table(pa.table({"n": pa.array(ns, pa.int64())}), folder / f"by={value}" / "a.parquet")
    return folder


def found(report):
    return [(anomaly["partition"], anomaly.get("rule", anomaly["type"])) for anomaly in report.to_dict()["anomalies"]]


def listed(report):
    return [tuple(partition.values()) for partition in report.to_dict()["partitions"]]


@settings(max_examples=15)
@given(
    st.dictionaries(st.integers(-3, 12), st.lists(st.none() | st.integers(7, 11), max_size=5), min_size=1, max_size=4)
)
def test_the_same_as_validating_each_by_itself(partitions):
    schema = schema_of("""
        feature { name: "n" type: INT int_domain { max: 10 } presence { min_fraction: 0.6 }
                  statistic_constraints { statistic: MEAN max: 9 } }
        feature { name: "by" type: INT } unique_key { name: "once" column: "n" }
        dataset_constraints { min_examples_count: 2 }""")
    with tempfile.TemporaryDirectory() as folder:
        data = lake(Path(folder, "t"), partitions)
        report = tfmeta.validate(data, schema, per="by", max_bad=0.25).to_dict()
        alone = {
            str(by): tfmeta.validate(data / f"by={by}", schema, max_bad=0.25).to_dict() for by in sorted(partitions)
        }
    assert report["anomalies"] == [each | {"partition": by} for by, own in alone.items() for each in own["anomalies"]]
    assert report["partitions"] == [{"value": by, "rows": own["rows"], "ok": own["ok"]} for by, own in alone.items()]
    assert report["bad_rows"] == sum(own["bad_rows"] for own in alone.values())


def test_absent_days_and_the_partition_of_nulls(tmp_path):
    data = lake(tmp_path, {"2026-02-27": [1], "2026-03-02": [1, 2], "__HIVE_DEFAULT_PARTITION__": [50]})
    report = tfmeta.validate(data, schema_of(SMALL), per="by")
    assert found(report) == [("2026-02-28", NO_DATA), ("2026-03-01", NO_DATA), (None, "INT_TYPE_BIG_INT")]
    assert [rows for _, rows, _ in listed(report)] == [1, 0, 0, 2, 1]
    assert listed(report)[-1] == (None, 1, False)
    message = report.to_proto()
    assert not message.data_missing
    assert "in partition 2026-02-28, there is no partition for this day" in message.dataset_anomaly_info.description


def test_a_day_that_where_leaves_out_is_not_absent(tmp_path):
    data = lake(tmp_path, {f"2026-03-0{day}": [1] for day in (1, 2, 4)})
    report = tfmeta.validate(data, schema_of(SMALL), per="by", read_options={"where": ["by!=2026-03-02"]})
    assert found(report) == [("2026-03-03", NO_DATA)]


def test_a_stray_date_gives_one_anomaly(tmp_path):
    report = tfmeta.validate(lake(tmp_path, {"0001-01-01": [1], "2026-03-01": [1]}), schema_of(SMALL), per="by")
    assert found(report) == [("0001-01-02", NO_DATA)]


def test_only_the_last_partition_must_be_fresh(tmp_path):
    schema = schema_of("""feature { name: "n" type: INT }
        feature { name: "by" type: INT logical_type: DATE time_constraints { max_age: "36h" } }""")
    data = lake(tmp_path, {f"2026-03-0{day}": [1] for day in (1, 2, 3)})
    report = tfmeta.validate(data, schema, per="by", now="2026-03-04T06:00Z")
    assert (found(report), report.to_dict()["now"][:13]) == ([], "2026-03-04T06")
    assert found(tfmeta.validate(data, schema, per="by", now="2026-03-09")) == [("2026-03-03", "max_age")]


def test_rows_are_compared_with_the_last_partition_that_had_any(tmp_path):
    schema = schema_of(SMALL + "dataset_constraints { num_examples_drift_comparator { min_fraction_threshold: 0.6 } }")
    report = tfmeta.validate(lake(tmp_path, {"a": [1] * 4, "b": [], "c": [1] * 2, "d": [1] * 2}), schema, per="by")
    assert found(report) == [("b", NO_DATA), ("c", "COMPARATOR_LOW_NUM_EXAMPLES")]
    assert [each.reason for each in report.unchecked] == ["no previous data was given to compare with (in partition a)"]


def test_good_and_bad_rows_with_a_key_in_each_partition(tmp_path):
    data, outputs = lake(tmp_path / "t", {"a": [1, 1, 50], "b": [1, 2]}), {"good": tmp_path / "good.parquet"}
    schema = schema_of(SMALL + 'unique_key { name: "once" column: "n" }')
    report = tfmeta.validate(data, schema, per="by", bad=tmp_path / "bad.parquet", with_statistics=True, **outputs)
    assert pq.read_table(outputs["good"]).to_pydict() == {"n": [1, 1, 2], "by": ["a", "b", "b"]}
    assert pq.read_table(tmp_path / "bad.parquet")["n"].to_pylist() == [1, 50]
    assert report.statistics.datasets[0].num_examples == report.rows == 5


def test_fail_fast_stops_at_the_first_partition_that_fails(tmp_path):
    report = tfmeta.validate(
        lake(tmp_path, {"a": [1], "b": [50], "c": [50]}), schema_of(SMALL), per="by", fail_fast=True
    )
    assert (listed(report), report.complete) == ([("a", 1, True), ("b", 1, False)], False)


def test_without_a_match_there_is_no_data(tmp_path):
    with pytest.warns(tfmeta.Notice, match="no partition has"):
        report = tfmeta.validate(
            lake(tmp_path, {"a": [1]}), schema_of(SMALL), per="by", read_options={"where": ["by=b"]}
        )
    assert ([anomaly.type for anomaly in report.anomalies], listed(report)) == ([NO_DATA], [])


def test_what_has_no_such_partition_column_is_refused(tmp_path):
    table = pa.table({"n": [1]})
    for data, column in ((lake(tmp_path, {"a": [1]}), "n"), (table, "n"), (tfmeta.compute_statistics(table), "by")):
        with pytest.raises(tfmeta.UsageError, match="partition"):
            tfmeta.validate(data, schema_of(SMALL), per=column)


def test_a_long_report_stays_short(tmp_path):
    days = [date(2026, 1, 1) + timedelta(day) for day in range(60)]
    data = lake(tmp_path, {day: [50 if day.month == 2 else 1] for day in days})
    report = tfmeta.validate(data, schema_of(SMALL), per="by")
    assert str(report).splitlines()[:6] == [
        "FAILED: 28 errors in 60 rows; 28 of 60 partitions failed",
        "",
        "  by                        rows  verdict",
        "  2026-01-01 to 2026-01-31    31  ok in each of 31",
        "  2026-02-01 to 2026-02-28    28  1 error in each of 28",
        "  2026-03-01                   1  ok",
    ]
    assert "26 more partitions: 2026-02-03, " in str(report)
    assert report.to_html().count('<li class="error" title="2026-02-') == 28
