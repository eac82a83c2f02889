"""The place in an epoch, and the state that holds it."""

import json
import shutil
from itertools import islice

import pytest

import tfmeta
from tests.loading.rows import FLAT, SCHEMA, SMALL, TEXT, files, ids_by_batch, state_after, table
from tests.support import schema_of


def loader_of(data=None, schema=SCHEMA, **options):
    return tfmeta.Loader(table(range(50)) if data is None else data, schema, **{"batch_size": 8, **options})


def place(loader):
    state = loader.state_dict()
    return state["epoch"], state["batches"]


def test_a_whole_pass_moves_on_and_a_broken_one_starts_afresh():
    loader = loader_of()
    first, start = ids_by_batch(loader), ids_by_batch(islice(loader, 3))
    assert (loader.epoch, place(loader)) == (1, (1, 3))
    second = ids_by_batch(loader)
    assert start == second[:3] != first[:3]
    loader.set_epoch(0)
    assert ids_by_batch(loader) == first


def test_set_epoch_keeps_a_loaded_place_only_in_its_own_epoch():
    loader = loader_of()
    loader.set_epoch(4)
    state = state_after(loader, 5)
    for epoch, left in [(4, 2), (5, 7)]:
        loader.load_state_dict(state)
        assert loader.state_dict() == state
        loader.set_epoch(epoch)
        assert len(list(loader)) == left


def test_a_peek_in_the_middle_of_a_pass_does_not_disturb_it():
    loader, seen = loader_of(), []
    for batch in loader:
        seen.append(batch)
        if len(seen) == 3:
            next(iter(loader))
    assert (ids_by_batch(seen), loader.epoch) == (ids_by_batch(loader_of()), 1)


def test_the_world_size_may_change_between_epochs():
    loader, larger = loader_of(rank=0, world_size=2), loader_of(rank=2, world_size=3)
    with pytest.raises(tfmeta.UsageError, match=r"world_size \(2 there, 3 here\)"):
        larger.load_state_dict(state_after(loader, 1))
    larger.load_state_dict(state_after(loader, len(loader)))
    assert place(larger) == (1, 0)


@pytest.mark.filterwarnings("ignore::tfmeta.Notice")
@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"data": table(range(51))}, r"number of rows \(50 there, 51 here\)"),
        ({"data": table(range(50), invalid={1}), "on_invalid": "skip"}, r"valid rows \(50 there, 49 here\)"),
        ({"schema": schema_of(FLAT)}, "tensors: their names"),
        ({"schema": schema_of(TEXT.replace("shape {}", "shape { dim { size: 1 } }"))}, "tensors: their kinds"),
        ({"seed": 2}, "seed"),
        ({"batch_size": 9}, "batch_size"),
        ({"last": "pad"}, "last"),
        ({"shuffle": False}, "shuffle"),
        ({"buffer_bytes": SMALL}, "buffer_bytes"),
    ],
)
def test_a_difference_is_named(other, said):
    with pytest.raises(tfmeta.UsageError, match=said):
        loader_of(**other).load_state_dict(loader_of().state_dict())


def test_files_may_move_together_but_not_change(tmp_path):
    data = files(tmp_path / "here", [20, 30])
    state = state_after(loader_of(data), 2)
    moved = shutil.copytree(data, tmp_path / "far" / "away")
    loader_of(moved).load_state_dict(state)
    (moved / "01.parquet").rename(moved / "02.parquet")
    for other, said in [(moved, "other names"), (files(tmp_path / "cut", [30, 20]), "other sizes")]:
        with pytest.raises(tfmeta.UsageError, match=said):
            loader_of(other).load_state_dict(state)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (json.dumps, "no state"),
        (lambda state: {"model": state}, "no state"),
        (lambda state: state | {"version": 2}, "version 2"),
        (lambda state: state | {"epoch": "1"}, "damaged"),
        (lambda state: state | {"batches": -1}, "damaged"),
        (lambda state: state | {"batches": 7}, "damaged"),
        (lambda state: {key: state[key] for key in state if key != "seed"}, "damaged"),
    ],
)
def test_what_is_no_state_is_refused_and_changes_nothing(spoil, said):
    loader = loader_of()
    state = state_after(loader, 2)
    with pytest.raises(tfmeta.UsageError, match=said):
        loader.load_state_dict(spoil(state))
    assert loader.state_dict() == state
