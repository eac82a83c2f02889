"""What users stored with a release opens in every later one. The files under stored/ are never rewritten."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import pytest

import tfmeta
from tests.loading import rows as loaded_rows
from tests.statistics.reading import by_name, common, custom, ranked
from tests.support import schema_of

STORED = Path(__file__).parent / "stored" / "1"
ROWS = [json.loads(line) for line in (STORED / "input.jsonl").read_text().splitlines()]
GOOD = ROWS[:6] + ROWS[7:]  # Row 6 has the hour 24.
SCHEMA = STORED / "schema.pbtxt"


@pytest.mark.parametrize("name", ["schema.pbtxt", "schema.pb", "schema.json"])
def test_schema(name):
    schema = tfmeta.load_schema(STORED / name)
    assert [feature.name for feature in schema.feature] == list(ROWS[0])
    assert schema == type(schema).FromString((STORED / "schema.pb").read_bytes())


@pytest.mark.parametrize("name", ["statistics.pbtxt", "statistics.pb", "statistics.json"])
def test_statistics(name):
    statistics = tfmeta.load_statistics(STORED / name)
    assert statistics == type(statistics).FromString((STORED / "statistics.pb").read_bytes())
    report = tfmeta.validate_statistics(STORED / name, SCHEMA)
    assert (report.rows, [anomaly.type for anomaly in report.anomalies]) == (8, ["INT_TYPE_BIG_INT"])


@pytest.mark.parametrize("name", ["statistics.pbtxt", "statistics.pb", "statistics.json"])
def test_statistics_without_a_state_merge_and_serve_as_previous(name):
    fresh = tfmeta.compute_statistics(STORED / "input.jsonl", SCHEMA)
    hour = by_name(tfmeta.merge_statistics([STORED / name, fresh]))["hour"].num_stats
    hours = [row["hour"] for row in ROWS]
    assert (hour.common_stats.num_non_missing, hour.min, hour.max) == (16, min(hours), 24)
    assert hour.mean == pytest.approx(sum(hours) / 8)
    schema = schema_of('feature { name: "hour" type: INT drift_comparator { mean_change { threshold: 0.1 } } }')
    for previous in (STORED / name, [STORED / name, fresh]):
        assert tfmeta.validate(fresh, schema, previous=previous).drift[0].value == pytest.approx(0)


def statistics_with_every_measure():
    """What stored/2/statistics.pb was computed from."""
    rows = range(5500)
    columns = {
        "score": pa.array([row / 4 for row in rows], pa.float32()),
        "id": [f"id{row}" for row in rows],
        "blob": [[b"plain", b"\xff", b"long" * 300, None][row % 4] for row in rows],
        "at": pa.array([row % 10 for row in rows], pa.timestamp("s")),
        "tokens": [["a", "b"][: row % 3] for row in rows],
        "picture": [b"GIF89a"] * len(rows),
    }
    schema = schema_of("""
        feature { name: "tokens" type: BYTES natural_language_domain { token_constraints { string_value: "a" } } }
        feature { name: "picture" type: BYTES image_domain {} }""")
    return tfmeta.compute_statistics(pa.table(columns), schema)


def test_version_1_of_the_state():
    fresh = statistics_with_every_measure()
    merged = by_name(tfmeta.merge_statistics([STORED.with_name("2") / "statistics.pb", fresh]))
    assert merged["score"].num_stats.median == pytest.approx(5500 / 8, abs=5500 / 400)
    assert "tfmeta.quantiles_are_estimates" not in custom(merged["score"])
    assert merged["id"].string_stats.unique == 5500  # So the stored hashes are still today's.
    assert dict(ranked(merged["blob"])) == {"plain": 2750, "__BYTES_VALUE__": 2750, "__LARGE_BYTES__": 2750}
    assert (custom(merged["at"])["tfmeta.unit"], merged["at"].num_stats.mean) == ("s", 4.5)
    assert (common(merged["tokens"]).tot_num_values, "nl_statistics" in custom(merged["tokens"])) == (10_998, True)
    assert list(custom(merged["picture"])["image_format_histogram"].values()) == [11_000]


@pytest.mark.parametrize("name", ["fitted.pb", "fitted.pbtxt", "fitted.json"])
def test_version_1_of_a_fitted_schema(name):
    """It was fitted on the words b, b, a and é, beside the float32 numbers 0, 0, 4 and 4."""
    path = STORED.with_name("2") / name
    expected = {"id": [3, 4, 5], "value": ["b", "é", "a"], "count": [2, 1, 1]}
    assert tfmeta.vocabulary(path, "words").to_pydict() == expected
    (batch,) = tfmeta.materialize(pa.table({"word": ["a", None, "new"], "size": [None, 4 - 1e-9, 1.0]}), path)
    assert {name: tensor.tolist() for name, tensor in batch.items()} == {
        "word": [5, 0, 2],
        "scaled": [0, pytest.approx(1), -0.5],
        "share": [0.5, 1, 0.25],
        "bucket": [2, 1, 0],
    }


def test_version_1_of_a_fitted_schema_with_sql():
    """It was fitted on a decimal with two digits after the point, and a timestamp with a zone."""
    prepare = tfmeta.Preprocessor(STORED.with_name("2") / "fitted-sql.pb")
    assert prepare({"price": 0.1, "at": "2024-03-01T12:00:00"})["text"].tolist() == [b"0.10 2024-03-01 12:00:00+00"]


def loaders_of_each_order(folder):
    """What stored/2/loader.json was taken from: each way of ordering rows, by name."""
    table = loaded_rows.table(range(600), invalid={5, 77, 310})
    options = {"batch_size": 16, "seed": 7, "rank": 1, "world_size": 2, "on_invalid": "skip"}
    for name, data, own in [
        ("fits", table, {}),
        ("in order", table, {"shuffle": False}),
        ("table", table, {"buffer_bytes": 4096, "last": "drop"}),
        ("row groups", folder / "loader.parquet", {"buffer_bytes": 8192, "last": "pad"}),
        ("text", folder / "loader.csv", {"buffer_bytes": 2048, "tensors": ["id", "digit"]}),
    ]:
        yield name, tfmeta.Loader(data, loaded_rows.SCHEMA, **options, **own)


@pytest.mark.filterwarnings("ignore::tfmeta.Notice")
def test_version_1_of_a_loaders_state_and_the_batches_that_follow_it():
    stored = json.loads((STORED.with_name("2") / "loader.json").read_text())
    for name, loader in loaders_of_each_order(STORED.with_name("2")):
        loader.load_state_dict(stored[name]["state"])
        assert (loader.epoch, loaded_rows.ids_by_batch(loader)) == (3, stored[name]["batches"]), name


def test_anomalies():
    assert list(tfmeta.load_anomalies(STORED / "anomalies.pbtxt").anomaly_info) == ["hour"]


@pytest.mark.parametrize("name", ["tensors.npz", "tensors.safetensors"])
def test_tensors(name):
    tensors = tfmeta.load_tensors(STORED / name)
    assert sorted(tensors) == ["device", "genres", "hour", "liked", "taste", "track_ids", "volume"]
    assert tensors["device"].tolist() == [row["device"].encode() for row in GOOD]
    assert tensors["track_ids"].to_list() == [row["track_ids"] for row in GOOD]
    for dense in ("hour", "liked", "taste", "volume"):
        assert tensors[dense].tolist() == [row[dense] for row in GOOD]
    assert tensors["genres"].indices.tolist() == [[n, i] for n, row in enumerate(GOOD) for i in row["genre_ids"]]
    assert tensors["genres"].values.tolist() == [share for row in GOOD for share in row["genre_shares"]]


@pytest.mark.parametrize("extension", ["parquet", "arrow", "csv", "jsonl", "tfrecord"])
def test_quarantined_rows(extension):
    assert tfmeta.validate(STORED / f"good.{extension}", SCHEMA).ok
    assert tfmeta.read(STORED / f"good.{extension}", SCHEMA).read_all()["track_ids"].to_pylist() == [
        row["track_ids"] for row in GOOD
    ]
    (bad,) = tfmeta.read(STORED / f"bad.{extension}").read_all().to_pylist()
    expected = {"hour": 24, "tfmeta_row": 6, "tfmeta_line": 7}
    assert {name: bad[name][0] if extension == "tfrecord" else bad[name] for name in expected} == expected
    assert "INT_TYPE_BIG_INT" in str(bad["tfmeta_reasons"])


def keys_of(value, where=""):
    if isinstance(value, dict):
        return {path for key, item in value.items() for path in {f"{where}.{key}", *keys_of(item, f"{where}.{key}")}}
    return {path for item in value for path in keys_of(item, where)} if isinstance(value, list) else set()


def test_reports_keep_the_keys_and_elements_of_the_stored_ones():
    report = tfmeta.validate(STORED / "input.jsonl", SCHEMA, previous=STORED / "good.parquet")
    assert keys_of(json.loads((STORED / "report.json").read_text())) <= keys_of(report.to_dict())

    def outline(xml):
        return {(node.tag, node.get("name"), node.get("type")) for node in ElementTree.fromstring(xml.encode()).iter()}

    assert outline((STORED / "report.xml").read_text()) <= outline(report.to_junit())
