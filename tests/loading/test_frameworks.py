"""With the real torch, torchdata and JAX."""

import json
import os
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import tfmeta
from tests.loading.rows import FLAT, ID, MASK, SCHEMA, SMALL, TEXT, files, ids_by_batch, ids_of, table
from tests.support import schema_of

pytestmark = [
    pytest.mark.heavy,
    pytest.mark.filterwarnings("ignore:.*(multi-threaded|multithreaded|worker processes|set_vital)"),
]


def trainer(*arguments):
    command = [sys.executable, "-m", "tests.loading.training", *map(str, arguments)]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], env=environment, stdout=subprocess.PIPE)


def test_two_ranks_on_uneven_files_finish_without_join(tmp_path):
    data = files(tmp_path / "data", [171, 20])
    ranks = [trainer(data, tmp_path, "rank", rank) for rank in range(2)]
    try:
        (weights, seen), (other_weights, other_seen) = (json.loads(rank.communicate(timeout=200)[0]) for rank in ranks)
    finally:
        for rank in ranks:
            rank.kill()
    assert (weights, len(seen), len(other_seen)) == (other_weights, 24, 24)
    assert sorted(row for ids in seen + other_seen for row in ids) == sorted([*range(191)] * 2)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(tmp_path):
    from tests.loading.training import train

    data = files(tmp_path / "data", [100, 20])
    weights, seen = train(data, tmp_path)
    with trainer(data, tmp_path, "die-at", 23) as doomed:
        assert doomed.wait(200) == -signal.SIGKILL
    assert train(data, tmp_path) == (weights, seen[21:])


def dataset_of(data, **options):
    return tfmeta.torch_dataset(data, SCHEMA, **{"batch_size": 8, "buffer_bytes": SMALL, "shuffle": True, **options})


@pytest.mark.parametrize(("last", "workers"), [("short", 3), ("pad", 2), ("drop", 2), ("short", 0)])
def test_a_rank_has_the_loaders_batches_with_any_number_of_workers(tmp_path, last, workers):
    from torch.utils.data import DataLoader

    data, options = files(tmp_path, [90, 7]), {"last": last, "rank": 1, "world_size": 2}
    expected = ids_by_batch(tfmeta.Loader(data, SCHEMA, batch_size=8, buffer_bytes=SMALL, **options))
    batches = DataLoader(dataset_of(data, **options), batch_size=None, num_workers=workers)
    found = ids_by_batch(batches)
    assert (len(batches), sorted(found)) == (len(expected), sorted(expected))
    assert found[-2:] == expected[-2:]


def test_set_epoch_reaches_persistent_workers(tmp_path):
    from torch.utils.data import DataLoader

    dataset = dataset_of(files(tmp_path, [60]))
    batches, orders = DataLoader(dataset, batch_size=None, num_workers=2, persistent_workers=True), []
    for epoch in (0, 1, 0):
        dataset.set_epoch(epoch)
        orders.append(ids_of(batches))
    assert orders[0] == orders[2] != orders[1]
    assert sorted(orders[1]) == list(range(60))
    assert not hasattr(dataset, "__len__")


@pytest.mark.parametrize(
    ("start", "options", "taken"),
    [
        (None, {"last": "short"}, 5),
        ("fork", {"last": "short"}, 5),
        ("fork", {"last": "pad"}, 12),
        ("fork", {"shuffle": False}, 5),
        ("spawn", {"last": "short"}, 5),
    ],
)
def test_a_stateful_data_loader_resumes(tmp_path, start, options, taken):
    from torchdata.stateful_dataloader import StatefulDataLoader

    data = files(tmp_path, [70, 30])

    def data_loader(start):
        dataset = dataset_of(data, **options)
        return StatefulDataLoader(
            dataset, batch_size=None, num_workers=2 if start else 0, multiprocessing_context=start
        )

    first, resumed = data_loader(start and "fork"), data_loader(start)
    first.dataset.set_epoch(3)
    batches = iter(first)
    seen, state = ids_by_batch(islice(batches, taken)), first.state_dict()
    rest = ids_by_batch(batches)
    resumed.load_state_dict(state)
    assert ids_by_batch(resumed) == rest
    assert sorted(row for ids in seen + rest for row in ids) == list(range(100))


@pytest.mark.parametrize("workers", [0, 2])
def test_a_state_from_after_an_epoch_leads_to_the_next(tmp_path, workers):
    from torchdata.stateful_dataloader import StatefulDataLoader

    data = files(tmp_path, [40])
    first, resumed = (StatefulDataLoader(dataset_of(data), batch_size=None, num_workers=workers) for _ in range(2))
    before = ids_of(first)
    resumed.load_state_dict(first.state_dict())
    for each in (first, resumed):
        each.dataset.set_epoch(1)
    assert ids_of(resumed) == ids_of(first) != before


def test_jax_traces_once_over_a_padded_epoch():
    import jax

    traces = []

    @jax.jit
    def total(batch):
        traces.append(batch)
        return (batch["id"] * batch[MASK]).sum()

    loader = tfmeta.Loader(table(range(50)), schema_of(FLAT), batch_size=16, last="pad", to="jax")
    assert (sum(map(total, loader)), len(traces)) == (sum(range(50)), 1)


def test_ragged_and_sparse_tensors_are_pytrees_and_strings_stay():
    import jax

    schema = type(SCHEMA).FromString(SCHEMA.SerializeToString())
    schema.MergeFrom(schema_of('feature { name: "v" type: FLOAT }'))
    (batch,) = tfmeta.materialize(table(range(3)).append_column("v", [[[0.5], [], [1.5, 2]]]), schema, to="jax")
    assert all(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves([batch[name] for name in ("id", "x", "v")]))
    assert isinstance(batch["word"], np.ndarray)
    assert isinstance(batch["tags"].values, np.ndarray)
    row_sums = jax.jit(lambda own: jax.ops.segment_sum(own.values, own.indices[:, 0], own.shape[0]))
    assert row_sums(batch["v"]).tolist() == [0.5, 0, 3.5]
    assert (
        jax.jit(lambda own: own)(batch["x"]).to_list() == tfmeta.to_arrow(batch)["x"].to_pylist() == [[], [1], [2, 2]]
    )


@pytest.mark.parametrize(("kind", "fits", "too_large"), [("INT", -(2**31), 2**31), ("FLOAT", float("inf"), 1e39)])
def test_jax_narrows_no_value_that_does_not_fit(kind, fits, too_large):
    import jax

    def through_jax(value):
        return next(tfmeta.materialize(pa.table({"id": [value]}), schema_of(ID.replace("INT", kind)), to="jax"))["id"]

    assert through_jax(fits).tolist() == [fits]
    with pytest.raises(tfmeta.DataError, match=r"'id'.*jax_enable_x64"):
        through_jax(too_large)
    with jax.enable_x64(True):
        assert through_jax(too_large).tolist() == [too_large]


def test_a_loader_from_before_the_process_group_says_that_it_is_not_divided(monkeypatch):
    from torch import distributed

    early, alone = (tfmeta.Loader(table(range(4)), SCHEMA, **options) for options in ({}, {"world_size": 1}))
    for name, answer in (("is_initialized", True), ("get_rank", 1), ("get_world_size", 2)):
        monkeypatch.setattr(distributed, name, lambda answer=answer: answer)
    with pytest.warns(tfmeta.Notice, match="each of the 2 ranks gets all the rows") as notices:
        assert [len(ids_of(loader)) for loader in (early, alone)] == [4, 4]
    assert len(notices) == 1


def test_a_data_loader_pins_every_tensor_of_a_batch(monkeypatch):
    """There is no accelerator here, so pinning only takes note."""
    import torch

    pinned = []
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda tensor: pinned.append(tensor) or tensor)
    schema = schema_of(TEXT + 'feature { name: "y" type: INT }')
    data = table(range(6)).append_column("y", pa.array([[7], []] * 3))
    dataset = tfmeta.torch_dataset(data, schema, batch_size=8, shuffle=True, last="pad")
    (batch,) = torch.utils.data.DataLoader(dataset, batch_size=None, pin_memory=True)
    ragged = batch["x"]
    tensors = [batch[name] for name in ("id", "digit", "y", MASK)] + [*ragged[:2], *ragged.nested_row_splits]
    assert set(map(id, pinned)) == set(map(id, tensors))
    assert sorted(ids_of([batch])) == list(range(6))
