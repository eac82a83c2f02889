"""Files pass both ways between tfmeta and the real TFDV, and tfmeta shares a process with TensorFlow."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import tfmeta
from benchmarks.peers import python_of
from tests.support import blamed, command

pytestmark = pytest.mark.peers

PROJECT = Path(__file__).parents[2]
SCHEMA, CLEAN, FAULTY = (
    PROJECT / name for name in ("schemas/listens.pbtxt", "examples/listens-clean.jsonl", "examples/listens.jsonl")
)
PLANTED = {
    ("hour", "INT_TYPE_BIG_INT"),
    ("device", "ENUM_TYPE_UNEXPECTED_STRING_VALUES"),
    ("taste", "INVALID_FEATURE_SHAPE"),
    ("genres", "SPARSE_FEATURE_LENGTH_MISMATCH"),
}
TFDV = """
import json
import tensorflow_data_validation as tfdv
from tensorflow_metadata.proto.v0 import anomalies_pb2

def show(anomalies):
    name = anomalies_pb2.AnomalyInfo.Type.Name
    print(json.dumps([[key, name(r.type)] for key, info in anomalies.anomaly_info.items() for r in info.reason]))
"""


def in_peer(environment, script, folder, **variables):
    """The JSON values that the script prints, one a line."""
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        [python_of(environment), "-c", script], cwd=folder, env=inherited | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_tfdv_loads_our_schema_statistics_and_anomalies(tmp_path):
    tfmeta.save_schema(SCHEMA, tmp_path / "schema.pbtxt")
    statistics = tfmeta.compute_statistics(FAULTY, SCHEMA)
    for name in ("stats.pb", "stats.pbtxt"):
        tfmeta.save_statistics(statistics, tmp_path / name)
    (tmp_path / "anomalies.pbtxt").write_text(
        command("validate", FAULTY, "--schema", SCHEMA, "--output-format", "pbtxt").stdout
    )
    script = """
schema = tfdv.load_schema_text("schema.pbtxt")
show(tfdv.validate_statistics(tfdv.load_stats_binary("stats.pb"), schema))
show(tfdv.validate_statistics(tfdv.load_stats_text("stats.pbtxt"), schema))
show(tfdv.load_anomalies_text("anomalies.pbtxt"))
"""
    assert [set(map(tuple, found)) for found in in_peer("tfdv", TFDV + script, tmp_path)] == [PLANTED] * 3


def test_a_merged_state_passes_through_tfdv(tmp_path):
    merged = tfmeta.merge_statistics(tfmeta.compute_statistics(data, SCHEMA) for data in (CLEAN, FAULTY))
    assert "tfmeta.state" in str(merged)
    for name in ("stats.pb", "stats.pbtxt"):
        tfmeta.save_statistics(merged, tmp_path / name)
    script = f"""
for statistics in (tfdv.load_stats_binary("stats.pb"), tfdv.load_stats_text("stats.pbtxt")):
    show(tfdv.validate_statistics(statistics, tfdv.load_schema_text({str(SCHEMA)!r})))
tfdv.write_stats_text(statistics, "back.pbtxt")
"""
    assert [set(map(tuple, found)) for found in in_peer("tfdv", TFDV + script, tmp_path)] == [PLANTED] * 2
    assert tfmeta.merge_statistics([tmp_path / "back.pbtxt"]) == tfmeta.merge_statistics([merged])


def test_tfdv_loads_an_export_a_binary_schema_with_our_fields_and_their_anomalies(tmp_path):
    schema = PROJECT / "schemas/orders.pbtxt"
    assert command("schema", "export", schema, "--to", "tfdv", "-o", tmp_path / "exported.pbtxt").returncode == 0
    tfmeta.save_schema(schema, tmp_path / "whole.pb")
    data = PROJECT / "examples/orders.csv"
    tfmeta.save_statistics(tfmeta.compute_statistics(data, schema), tmp_path / "stats.pb")
    report = command("validate", data, "--schema", schema, "--now", "2026-03-01T06:00Z", "--output-format", "pbtxt")
    (tmp_path / "anomalies.pbtxt").write_text(report.stdout)
    script = """
exported = tfdv.load_schema_text("exported.pbtxt")
whole = type(exported).FromString(open("whole.pb", "rb").read())
for schema in (exported, whole):
    show(tfdv.validate_statistics(tfdv.load_stats_binary("stats.pb"), schema))
show(tfdv.load_anomalies_text("anomalies.pbtxt"))
whole.DiscardUnknownFields()
print(json.dumps([whole == exported, len(exported.feature)]))
"""
    assert in_peer("tfdv", TFDV + script, tmp_path) == [[], [], [["email", "CUSTOM_VALIDATION"]], [True, 7]]


def test_we_load_tfdvs_schema_statistics_and_anomalies(tmp_path):
    tfmeta.validate(FAULTY, SCHEMA, warn=sorted({name for _, name in PLANTED}), good=tmp_path / "all.tfrecord")
    script = f"""
schema = tfdv.load_schema_text({str(SCHEMA)!r})
options = tfdv.StatsOptions(schema=schema)
statistics = tfdv.generate_statistics_from_tfrecord("all.tfrecord", "stats.tfrecord", options)
tfdv.write_stats_text(statistics, "stats.pbtxt")
tfdv.write_schema_text(tfdv.infer_schema(tfdv.generate_statistics_from_tfrecord("all.tfrecord")), "inferred.pbtxt")
anomalies = tfdv.validate_statistics(statistics, schema)
tfdv.write_anomalies_text(anomalies, "anomalies.pbtxt")
show(anomalies)
"""
    (written,) = in_peer("tfdv", TFDV + script, tmp_path)
    for name in ("stats.tfrecord", "stats.pbtxt"):
        assert set(blamed(tfmeta.validate_statistics(tmp_path / name, SCHEMA))) == PLANTED
    merged = tfmeta.merge_statistics([tmp_path / "stats.tfrecord", tmp_path / "stats.pbtxt"])
    assert set(blamed(tfmeta.validate_statistics(merged, SCHEMA))) == PLANTED
    loaded = tfmeta.load_anomalies(tmp_path / "anomalies.pbtxt").anomaly_info
    name = tfmeta.proto.AnomalyInfo.Type.Name
    assert sorted([key, name(reason.type)] for key, info in loaded.items() for reason in info.reason) == sorted(written)
    assert {"hour", "device", "taste"} <= set(loaded)
    assert tfmeta.validate(tmp_path / "all.tfrecord", tmp_path / "inferred.pbtxt").ok


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that holds tfmeta alone, for the peer's Python to import."""
    folder = tmp_path_factory.mktemp("site")
    subprocess.run(
        [python_of(None), "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder, PROJECT], check=True
    )
    return folder


@pytest.mark.parametrize("imports", ["tensorflow as tf, tfmeta.proto", "tfmeta.proto, tensorflow as tf"])
def test_one_process_with_tensorflow(imports, site, tmp_path):
    script = f"""
import json, {imports}
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import schema_pb2

schema = text_format.Parse(open({str(SCHEMA)!r}).read(), schema_pb2.Schema())
tfmeta.validate({str(CLEAN)!r}, schema, good="rows.tfrecord").raise_for_errors()
(batch,) = tfmeta.materialize("rows.tfrecord", schema, batch_size=60)
records = next(iter(tf.data.TFRecordDataset("rows.tfrecord").batch(60)))
features = {{"taste": tf.io.FixedLenFeature([4], tf.float32), "track_ids": tf.io.RaggedFeature(tf.int64)}}
parsed, ids = tf.io.parse_example(records, features), batch["track_ids"]
ragged = tf.RaggedTensor.from_nested_row_splits(ids.flat_values, ids.nested_row_splits)
print(json.dumps([tf.constant(batch["taste"]).numpy().tolist(), ragged.to_list()]))
print(json.dumps([parsed["taste"].numpy().tolist(), parsed["track_ids"].to_list()]))
"""
    ours, tensorflows = in_peer("tensorflow", script, tmp_path, PYTHONPATH=str(site))
    assert ours == tensorflows
    assert len(ours[0]) == 60
