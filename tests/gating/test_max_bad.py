"""A share of bad rows may pass, and examples name their rows by id."""

import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmeta
from tests.support import schema_of

ID = 'feature { name: "id" type: INT }'
SMALL = 'feature { name: "n" type: INT int_domain { max: 9 } presence { min_fraction: 1 } description: "Parcels" }'
KEY = 'unique_key { name: "once" column: "id" description: "One row an order" }'


def severities(report):
    return {anomaly.rule or anomaly.type: anomaly.severity for anomaly in report.anomalies}


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.sampled_from([1, 1, 1, 50, None])), min_size=1, max_size=20),
    st.integers(0, 100),
    st.integers(1, 7),
)
def test_against_a_count_row_by_row(rows, percent, group_rows):
    ids, ns = zip(*rows, strict=True)
    bad = sum(n != 1 or key in ids[:row] for row, (key, n) in enumerate(rows))
    data = pa.table({"id": ids, "n": pa.array(ns, pa.int64())})
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(data, path := Path(folder, "a.parquet"), row_group_size=group_rows)
        for given_as in (path, iter(data.to_batches(group_rows))):
            report = tfmeta.validate(given_as, schema_of(ID + SMALL + KEY), max_bad=f"{percent}%", id_columns=["id"])
            assert (report.bad_rows, report.ok) == (bad, bad * 100 <= percent * len(rows))
            examples = [example for anomaly in report.anomalies for example in anomaly.examples]
            assert [example.id for example in examples] == [{"id": ids[example.row]} for example in examples]


def test_anomalies_that_send_no_row_to_bad_stay_errors(tmp_path):
    schema = schema_of(SMALL + 'feature { name: "rare" type: INT presence { min_fraction: 0.9 } }')
    data = pa.table({"n": [50, 1, 1, 1], "rare": [1, None, 1, 1], "new": [1] * 4})
    report = tfmeta.validate(data, schema, max_bad=0.5, bad=tmp_path / "bad.parquet")
    assert severities(report) == {
        "INT_TYPE_BIG_INT": "WARNING",
        "FEATURE_TYPE_LOW_FRACTION_PRESENT": "ERROR",
        "SCHEMA_NEW_COLUMN": "ERROR",
    }
    assert report.to_dict()["bad_rows"] == pq.read_table(tmp_path / "bad.parquet").num_rows == 1


def test_unreadable_rows_are_bad_and_warnings_are_not(tmp_path):
    (path := tmp_path / "a.csv").write_text("id,n\n1,1\n2,x\n3,1,1\n4,50\n")
    report = tfmeta.validate(path, schema_of(ID + SMALL), max_bad=0.5, warn=["INT_TYPE_BIG_INT"])
    assert (report.ok, report.bad_rows) == (True, 2)
    assert "4 rows, 2 of them bad (50%)" in str(report)


def test_fail_fast_does_not_stop_at_rows_that_later_ones_may_outweigh():
    batches = pa.table({"n": [50] + [1] * 9}).to_batches(1)
    report = tfmeta.validate(batches, schema_of(SMALL), max_bad=0.1, fail_fast=True)
    assert (report.ok, report.complete) == (True, True)


def test_a_batch_of_a_stream_that_lacks_the_column_is_bad_rows():
    batches = [pa.record_batch({"id": [1, 2, 3], "n": [1, 1, 1]}), pa.record_batch({"id": [4]})]
    report = tfmeta.validate(iter(batches), schema_of(ID + SMALL), max_bad=0.25)
    assert (severities(report), report.bad_rows) == ({"FEATURE_TYPE_LOW_FRACTION_PRESENT": "WARNING"}, 1)


def test_no_data_is_never_ok():
    report = tfmeta.validate(pa.table({"n": pa.array([], pa.int64())}), schema_of(SMALL), max_bad=1)
    assert (report.ok, report.bad_rows) == (False, 0)


@pytest.mark.parametrize("share", [5, -0.1, float("nan"), True, "1", "5", "101%", "a%", "", [0.1]])
def test_what_is_no_share_is_refused(share):
    with pytest.raises(tfmeta.UsageError, match="must be a share"):
        tfmeta.validate(pa.table({"n": [1]}), schema_of(SMALL), max_bad=share)


def test_statistics_have_no_bad_rows():
    with pytest.raises(tfmeta.UsageError, match="how many rows are bad"):
        tfmeta.validate(tfmeta.compute_statistics(pa.table({"n": [1]})), schema_of(SMALL), max_bad=0.1)


@pytest.mark.parametrize("suffix", ["parquet", "csv", "jsonl", "tfrecord", "arrow"])
def test_ids_are_alike_in_every_format(suffix, tmp_path):
    data = pa.table({"id": [7, 8, None], "shop": ["a", "b", "c"], "n": [1, 50, 60]})
    loose = schema_of(ID + 'feature { name: "shop" type: BYTES } feature { name: "n" type: INT }')
    tfmeta.validate(data, loose, good=(path := tmp_path / f"a.{suffix}"))
    report = tfmeta.validate(path, schema_of(ID + SMALL), id_columns=["id", "shop"])
    assert [each.id for each in report.anomalies[0].examples] == [{"id": 8, "shop": "b"}, {"id": None, "shop": "c"}]


def test_a_misspelt_id_column_is_refused_before_any_output_is_written(tmp_path):
    with pytest.raises(tfmeta.UsageError, match=r"id column 'idd'.*'id'"):
        tfmeta.validate(pa.table({"id": [1]}), schema_of(ID), id_columns="idd", good=tmp_path / "good.parquet")
    assert not list(tmp_path.iterdir())


def test_descriptions_are_in_every_form():
    report = tfmeta.validate(pa.table({"id": [1, 1], "n": [1, 50]}), schema_of(ID + SMALL + KEY))
    infos = [report.to_proto().dataset_anomaly_info, report.to_proto().anomaly_info["n"]]
    for form in (report, report.to_json(), report.to_junit(), report.to_html(), infos):
        assert "Parcels" in str(form)
        assert "One row an order" in str(form)
