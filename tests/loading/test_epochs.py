"""Which rows each batch of each rank has, on every kind of data."""

import gzip
import json
import pickle
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import orc

import tfmeta
from tests.loading.rows import (
    FLAT,
    ID,
    MASK,
    SCHEMA,
    SMALL,
    WIDE,
    files,
    ids_by_batch,
    ids_of,
    state_after,
    table,
    wide,
)
from tests.support import schema_of
from tests.tables import lakes
from tests.tensors.cases import batch_of, cases
from tests.tensors.plain import arrays_of, declared, dense, ragged, rows_of

pytestmark = pytest.mark.filterwarnings("ignore::tfmeta.Notice")


@settings(max_examples=settings().max_examples // 2)
@given(
    st.lists(st.integers(0, 70), min_size=1, max_size=3),
    st.sets(st.integers(0, 120), max_size=30),
    st.integers(1, 3),
    st.sampled_from([1, 4, 16]),
    st.sampled_from(["short", "drop", "pad"]),
    st.booleans(),
    st.sampled_from([1, SMALL, 2**20]),
    st.integers(0, 100),
)
def test_ranks_keep_step_and_resume(sizes, invalid, ranks, size, last, shuffle, buffer_bytes, taken):
    valid = [row for row in range(sum(sizes)) if row not in invalid]
    steps = len(valid) // (ranks * size) if last == "drop" else -(-len(valid) // (ranks * size))
    options = {"batch_size": size, "last": last, "shuffle": shuffle, "buffer_bytes": buffer_bytes, "on_invalid": "skip"}
    with tempfile.TemporaryDirectory() as folder:
        data = files(Path(folder), sizes, invalid, group=25)
        if last == "short" and len(valid) < steps * ranks:
            with pytest.raises(tfmeta.UsageError, match='last="pad"'):
                tfmeta.Loader(data, SCHEMA, rank=0, world_size=ranks, **options)
            return
        loaders = [tfmeta.Loader(data, SCHEMA, rank=rank, world_size=ranks, **options) for rank in range(ranks)]
        state, seen = state_after(loaders[0], taken := taken % max(steps, 1)), []
        for loader in loaders:
            batches = list(loader)
            lengths = [len(batch["id"]) for batch in batches]
            assert (len(loader), len(batches), loader.skipped) == (steps, steps, sum(sizes) - len(valid))
            assert all(lengths)
            assert set(lengths[: -min(ranks, 2)] if last == "short" else lengths) <= {size}
            assert all(batch.keys() == loader.specs.keys() and set(batch["id"]) <= set(valid) for batch in batches)
            seen += ids_of(batches)
        loader.load_state_dict(json.loads(json.dumps(state)))
        assert ids_by_batch(loader) == ids_by_batch(batches[taken:])
    assert len(seen) == len(set(seen)) == (steps * ranks * size if last == "drop" else len(valid))
    assert shuffle or seen == sorted(seen)


@given(cases(), st.data())
def test_every_kind_of_tensor_is_that_of_materialize(case, data):
    rows = batch_of(data.draw, case, case.rows).append_column("id", pa.array(range(len(case.rows)), pa.int64()))
    kinds = {name: case.kind if name == "x" else "INT" for name in case.depths}
    features = "".join(f'feature {{ name: "{name}" type: {kind} }}' for name, kind in kinds.items())
    schema = schema_of(ID + features + declared("g", t=case.text, id=dense(column="id")))
    options = {"group": "g", "on_invalid": "skip", "batch_size": 3}
    expected = list(tfmeta.materialize(rows, schema, **options))
    in_order = tfmeta.Loader(rows, schema, shuffle=False, **options)
    assert [arrays_of(batch["t"]) for batch in in_order] == [arrays_of(batch["t"]) for batch in expected]
    by_id = {row: own for batch in expected for row, own in zip(batch["id"], rows_of(batch["t"]), strict=True)}
    for batch in tfmeta.Loader(rows, schema, last="pad", **options):
        assert rows_of(batch["t"]) == [by_id[row] for row in batch["id"]]
        assert batch["t"].dtype == in_order.specs["t"].dtype


def saved(folder, form):
    rows = table(range(300), invalid={7, 150})
    path = folder / f"data.{form}"
    if form == "orc":
        orc.write_table(rows, path, stripe_size=1, batch_size=64)
    elif form == "jsonl.gz":
        path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows.to_pylist())).encode()))
    elif form == "dataset":
        return pa.dataset.dataset(files(folder, [100, 200], {7, 150}))
    elif form == "frame":
        return rows.to_pandas()
    else:
        tfmeta.validate(rows, schema_of(ID), good=path, warn=["SCHEMA_NEW_COLUMN"])
    return path


FORMS = ["parquet", "arrow", "orc", "csv", "jsonl", "jsonl.gz", "tfrecord", "dataset", "frame"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("shuffle", [False, True])
def test_every_format_gives_each_row_once_and_names_a_bad_one(tmp_path, form, shuffle):
    data, schema = saved(tmp_path, form), schema_of(FLAT) if form == "csv" else SCHEMA
    options = {"batch_size": 32, "buffer_bytes": SMALL, "shuffle": shuffle, "world_size": 2}
    loaders = [tfmeta.Loader(data, schema, rank=rank, on_invalid="skip", **options) for rank in range(2)]
    assert sorted(ids_of(loaders[0]) + ids_of(loaders[1])) == [row for row in range(300) if row not in (7, 150)]
    with pytest.raises(tfmeta.DataError, match=r"row (7|150|50)\b.*'digit'"):
        list(tfmeta.Loader(data, schema, **options | {"world_size": 1}))


@pytest.mark.parametrize("buffer_bytes", [SMALL, 2**20])
@pytest.mark.parametrize("shuffle", [False, True])
def test_only_the_rank_that_meets_an_invalid_row_fails_and_only_at_its_batch(tmp_path, buffer_bytes, shuffle):
    options = {"batch_size": 8, "buffer_bytes": buffer_bytes, "shuffle": shuffle, "world_size": 2}
    clean, spoilt = files(tmp_path / "a", [100, 100], group=100), files(tmp_path / "b", [100, 100], {141}, group=100)
    for rank in range(2):
        expected = ids_by_batch(tfmeta.Loader(clean, SCHEMA, rank=rank, **options))
        batches = iter(tfmeta.Loader(spoilt, SCHEMA, rank=rank, **options))
        for ids in expected:
            if 141 in ids:
                with pytest.raises(tfmeta.DataError, match=r"01\.parquet.*row 41\b"):
                    next(batches)
                break
            assert ids_of([next(batches)]) == ids


def test_a_table_with_deleted_rows(tmp_path):
    path = lakes.delta(
        tmp_path, lakes.plays(range(200), bad=[50]), configuration={"delta.enableDeletionVectors": "true"}
    )
    lakes.delta_delete(path, lakes.delta_actions(path, "add")[0], range(0, 40, 2))
    options = {"batch_size": 16, "buffer_bytes": 512}
    schema = schema_of(ID + 'feature { name: "x" type: INT int_domain { max: 9 } }')
    batches = tfmeta.Loader(path, schema, on_invalid="skip", **options)
    assert sorted(row for batch in batches for row in batch["id"]) == [
        *range(1, 40, 2),
        *range(40, 50),
        *range(51, 200),
    ]
    with pytest.raises(tfmeta.DataError, match=r"row 50\b"):
        list(tfmeta.Loader(path, schema, **options))


@pytest.mark.parametrize("shuffle", [False, True])
def test_an_iceberg_table_and_a_scan_of_it(tmp_path, shuffle):
    made = lakes.iceberg_table(tmp_path, lakes.plays([0]).schema, "day")
    made.append(lakes.plays(range(100)))
    made.delete("id in (0, 1)")
    for data, ids in ((made, range(2, 100)), (made.scan(row_filter="id < 50"), range(2, 50))):
        loader = tfmeta.Loader(data, schema_of(ID), batch_size=16, buffer_bytes=256, shuffle=shuffle)
        assert sorted(ids_of(pickle.loads(pickle.dumps(loader)))) == list(ids)


def test_a_polars_frame_is_no_stream():
    frame = pytest.importorskip("polars").from_arrow(table(range(50)))
    options = {"batch_size": 8, "buffer_bytes": SMALL}
    loader, of_table = (tfmeta.Loader(data, SCHEMA, **options) for data in (frame, table(range(50))))
    assert [ids_of(loader) for _ in range(2)] == [ids_of(of_table) for _ in range(2)]


def test_transforms_and_unique_keys(tmp_path):
    text = FLAT + 'feature { name: "word" type: BYTES } unique_key { name: "once" column: "id" }'
    data = files(tmp_path, [90, 60])
    pq.write_table(table([3]), data / "again.parquet")
    text += 'transform { name: "code" input: "word" step { vocabulary {} } }'
    fitted = tfmeta.fit(table(range(150)), schema_of(text))

    def pairs(batches):
        return sorted(pair for batch in batches for pair in zip(batch["id"], rows_of(batch["code"]), strict=True))

    loader = tfmeta.Loader(data, fitted, batch_size=16, buffer_bytes=SMALL, on_invalid="skip")
    assert pairs(loader) == pairs(expected := tfmeta.materialize(data, fitted, on_invalid="skip"))
    assert (loader.skipped, loader.specs) == (expected.skipped, expected.specs)
    assert loader.skipped


def test_a_stretch_of_json_that_is_nested_too_deeply_stays_invalid_when_read_alone(tmp_path):
    lines = [{"id": row, "x": [[row]] if 600 <= row < 900 and row % 4 else [row] * (row % 3)} for row in range(1500)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    schema = schema_of(ID + 'feature { name: "x" type: INT }' + declared(x=ragged()))
    loader = tfmeta.Loader(path, schema, batch_size=500, buffer_bytes=SMALL, on_invalid="skip")
    assert sorted(ids_of(loader)) == ids_of(tfmeta.materialize(path, schema, on_invalid="skip"))


@pytest.mark.parametrize("group", [64, 8192])
@pytest.mark.parametrize("ranks", [1, 8])
def test_sorted_data_gives_mixed_batches_to_the_end(tmp_path, group, ranks):
    pq.write_table(wide(8192), tmp_path / "a.parquet", group)
    loader = tfmeta.Loader(tmp_path, WIDE, batch_size=256, buffer_bytes=2**19, rank=0, world_size=ranks)
    for batch in loader:
        assert np.bincount(batch["id"] // 2048, minlength=4).min() >= 25


def test_data_that_fits_is_shuffled_uniformly():
    loader = tfmeta.Loader(pa.table({"id": range(4)}), schema_of(ID))
    orders, counts = np.unique([ids_of(loader) for _ in range(480)], axis=0, return_counts=True)
    assert len(orders) == 24
    assert ((counts - 20) ** 2 / 20).sum() < 50  # Chi-square with 23 degrees of freedom passes this once in 1,000.


def test_the_order_ignores_threads_and_how_a_table_is_laid_out(monkeypatch):
    rows = table(range(400))
    chunked = pa.Table.from_batches(rows.set_column(2, "word", rows["word"].dictionary_encode()).to_batches(37))
    expected = ids_of(tfmeta.Loader(rows, SCHEMA, batch_size=50, buffer_bytes=4 * SMALL))
    for threads in "15":
        monkeypatch.setenv("TFMETA_THREADS", threads)
        assert ids_of(tfmeta.Loader(chunked, SCHEMA, batch_size=50, buffer_bytes=4 * SMALL)) == expected


def test_writing_to_a_batch_changes_no_later_epoch():
    loader = tfmeta.Loader(table(range(20)), SCHEMA, batch_size=8)
    for batch in loader:
        batch["id"][:] = -1
    assert sorted(ids_of(loader)) == sorted(ids_of(pickle.loads(pickle.dumps(loader)))) == list(range(20))


@pytest.mark.parametrize(
    ("rows", "options", "said"),
    [(0, {}, "no rows"), (5, {"last": "drop"}, "all of the 5 rows"), (1, {"on_invalid": "skip"}, "skipped 1 of 1")],
)
def test_no_batches_come_with_a_notice(rows, options, said):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        loader = tfmeta.Loader(table(range(rows), invalid={0}), SCHEMA, **options)
        assert (len(loader), list(loader), loader.epoch) == (0, [], 1)
    assert [said in str(notice.message) for notice in notices] == [True]


@pytest.mark.parametrize(
    "option",
    [
        {"seed": 1.5},
        {"seed": None},
        {"shuffle": "no"},
        {"last": None},
        {"rank": 1},
        {"rank": -1},
        {"world_size": 0},
        {"buffer_bytes": "1GB"},
        {"batch_size": True},
        {"to": "tf"},
        {"tensors": "id"},
        {"tensors": []},
    ],
)
def test_a_bad_argument_is_named(option):
    with pytest.raises(tfmeta.UsageError, match=next(iter(option))):
        tfmeta.Loader(table(range(3)), SCHEMA, **option)


def test_a_stream_is_refused_before_it_is_read():
    stream = table(range(3)).to_reader()
    with pytest.raises(tfmeta.UsageError, match="read once"):
        tfmeta.Loader(stream, schema_of(ID + 'unique_key { name: "once" column: "id" }'))
    assert stream.read_all().num_rows == 3


def test_the_mask_hides_no_tensor_of_the_schema():
    with pytest.raises(tfmeta.UsageError, match=MASK):
        tfmeta.Loader(pa.table({MASK: [1]}), schema_of(ID.replace('"id"', f'"{MASK}"')), last="pad")
