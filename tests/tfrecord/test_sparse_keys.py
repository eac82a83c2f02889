"""Records that each have a few of many keys. Their columns are held as only the rows that have them."""

import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from random import Random

import pytest

import tfmeta
from tests.support import schema_of
from tests.tfrecord.wire import example, feature_lists, framed
from tfmeta.io.formats.tfrecord import examples, framing

KEYS = 120
DEMANDS = [
    "type: INT int_domain { min: 0 max: 5 }",
    "type: FLOAT float_domain { max: 5 } value_count { min: 1 max: 2 }",
    'type: BYTES string_domain { value: ["0", "1", "2", "3", "4", "5"] }',
    "type: INT presence { min_fraction: 0.03 min_count: 8 }",
    "type: FLOAT shape { dim { size: 1 } }",
    'type: BYTES string_domain { value: ["0", "1"] } distribution_constraints { min_domain_mass: 0.3 }',
    "type: INT unique_constraints { max: 4 }",
    "type: FLOAT deprecated: true",
    'type: BYTES string_constraints { pattern: "[0-5]" }',
    "type: INT logical_type: DATE",
    "type: FLOAT presence { min_fraction: 1 }",
    "",
]
FEATURES = "".join(f'feature {{ name: "k{key}" {DEMANDS[key % len(DEMANDS)]} }}' for key in range(KEYS - 2))

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")


def sparse_file(folder, seed, odd_share=0.0):
    """Key `k` holds integers, floats or bytes in turn. An odd one has another kind, no kind, or no record around it."""
    random = Random(seed)

    def values(key):
        if random.random() < odd_share:
            return None
        kind = [int, float, lambda number: b"%d" % number][(key + (random.random() < odd_share)) % 3]
        return [kind(random.randrange(7)) for _ in range(random.choice([1, 1, 1, 2, 3]))]

    def record():
        if random.random() < odd_share:
            return b"\xff" if random.random() < 0.5 else feature_lists(steps=[[1], [2]])
        return example(**{f"k{key}": values(key) for key in random.sample(range(KEYS), 3)})

    path = folder / "data.tfrecord"
    path.write_bytes(framed(*(record() for _ in range(300))))
    return path


def same_in_whole_columns(monkeypatch, work):
    scattered = work()
    monkeypatch.setattr(examples, "_LATE_NAMES", KEYS + 2)
    return scattered == work()


def test_a_rare_key_is_blamed_in_its_own_row(tmp_path):
    records = [example(**{f"k{row % KEYS}": [9 if row == 247 else 1]}) for row in range(300)]
    (tmp_path / "data.tfrecord").write_bytes(framed(*records))
    schema = "".join(f'feature {{ name: "k{key}" type: INT int_domain {{ max: 5 }} }}' for key in range(KEYS))
    (anomaly,) = tfmeta.validate(tmp_path / "data.tfrecord", schema_of(schema)).anomalies
    assert (anomaly.feature, [(each.row, each.value) for each in anomaly.examples]) == (("k7",), [(247, 9)])
    features = tfmeta.compute_statistics(tmp_path / "data.tfrecord").datasets[0].features
    (seventh,) = (feature.num_stats for feature in features if feature.path.step == ["k7"])
    assert (seventh.common_stats.num_non_missing, seventh.common_stats.num_missing, seventh.max) == (3, 297, 9)


@pytest.mark.parametrize("odd_share", [0, 0.03])
@pytest.mark.parametrize(
    ("more", "options"),
    [
        pytest.param("", {}, id="plain"),
        pytest.param("", {"id_columns": ["k0"]}, id="ids"),
        pytest.param("", {"max_bad": 0.5}, id="max-bad"),
        pytest.param("", {"fail_fast": True}, id="fail-fast"),
        pytest.param(
            'weighted_feature { name: "w" feature { step: "k0" } weight_feature { step: "k1" } }', {}, id="pair"
        ),
    ],
)
def test_the_report_is_that_of_whole_columns(tmp_path, monkeypatch, more, options, odd_share):
    path, schema = sparse_file(tmp_path, 1, odd_share), schema_of(FEATURES + more)
    assert same_in_whole_columns(monkeypatch, lambda: tfmeta.validate(path, schema, **options).to_dict())


@pytest.mark.parametrize("odd_share", [0, 0.03])
@pytest.mark.parametrize("schema", [None, FEATURES], ids=["no-schema", "schema"])
def test_the_statistics_are_those_of_whole_columns(tmp_path, monkeypatch, schema, odd_share):
    path = sparse_file(tmp_path, 2, odd_share)
    assert same_in_whole_columns(monkeypatch, lambda: tfmeta.compute_statistics(path, schema and schema_of(schema)))


@pytest.mark.parametrize(
    ("module", "limits"),
    [
        pytest.param(examples, {"_BATCH_CELLS": 4000}, id="few-cells"),
        pytest.param(framing, {"_RUN_BYTES": 6000, "_LONGEST_RUN_BYTES": 9000}, id="short-runs"),
    ],
)
def test_the_report_does_not_depend_on_batches(tmp_path, monkeypatch, module, limits):
    lists = 'feature { name: "##SEQUENCE##" type: STRUCT struct_domain { feature { name: "steps" type: INT } } }'
    path, schema = sparse_file(tmp_path, 3, 0.03), schema_of(FEATURES + lists)
    whole = tfmeta.validate(path, schema).to_dict()
    for name, limit in limits.items():
        monkeypatch.setattr(module, name, limit)
    assert tfmeta.validate(path, schema).to_dict() == whole


def test_another_process_gives_the_same(tmp_path):
    path, schema = sparse_file(tmp_path, 4), schema_of(FEATURES)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert tfmeta.validate(path, schema, engine=pool).to_dict() == tfmeta.validate(path, schema).to_dict()
        assert tfmeta.compute_statistics(path, engine=pool) == tfmeta.compute_statistics(path)


def test_a_folder_supplies_only_a_column_that_the_file_lacks(tmp_path, monkeypatch):
    (folder := tmp_path / "day=1" / "k0=3").mkdir(parents=True)
    sparse_file(folder, 5)
    assert same_in_whole_columns(monkeypatch, lambda: tfmeta.validate(tmp_path, schema_of(FEATURES)).to_dict())


def test_keys_without_any_list_do_not_fill_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(examples, "_BATCH_CELLS", 1 << 17)
    path = tmp_path / "data.tfrecord"
    schema = schema_of("".join(f'feature {{ name: "k{key}" type: INT }}' for key in range(KEYS)))
    one_of_each = framed(*(example(**{f"k{key}": None}) for key in range(KEYS)))
    path.write_bytes(one_of_each)
    tfmeta.validate(path, schema)  # So that imports do not count.
    path.write_bytes(one_of_each * 200)
    tracemalloc.start()
    try:
        assert tfmeta.validate(path, schema).rows == KEYS * 200
        assert tracemalloc.get_traced_memory()[1] < 10 << 20  # An offset for each row and key would take 22 MB.
    finally:
        tracemalloc.stop()


def test_the_statistics_of_a_folders_column_come_last(tmp_path):
    (folder := tmp_path / "day=1").mkdir()
    sparse_file(folder, 5)
    assert tfmeta.compute_statistics(tmp_path).datasets[0].features[-1].path.step == ["day"]
