"""What a loader reads, and that its threads end."""

import io
import os
import shutil
import signal
import threading
import time
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.local import LocalFileSystem

import tfmeta
from tests.loading.rows import FLAT, SCHEMA, SMALL, WIDE, files, ids_of, our_threads, state_after, table, wide
from tests.support import schema_of

BUFFER = 2**20
BUFFERS = 8


class Counting(LocalFileSystem):
    """It also calls `before_read` and `after_seek`, which a test may set."""

    cachable = False
    protocol = "counting"
    bytes_read = 0
    before_read = after_seek = staticmethod(lambda: None)

    def _open(self, path, *_, **__):
        system = self

        class File(io.FileIO):
            def read(self, size=-1):
                system.before_read()
                content = super().read(size)
                system.bytes_read += len(content)
                return content

            def seek(self, *place):
                position = super().seek(*place)
                system.after_seek()
                return position

        return File(path)


def counted_loader(folder, group, **options):
    if not (path := folder / "a.parquet").exists():
        pq.write_table(wide(BUFFERS * BUFFER // 256), path, group, use_dictionary=False, compression=None)
    system = Counting()
    filesystem = pa.fs.PyFileSystem(pa.fs.FSSpecHandler(system))
    options |= {"batch_size": 128, "buffer_bytes": BUFFER, "read_options": {"filesystem": filesystem}}
    loader = tfmeta.Loader(str(path), WIDE, **options)
    system.bytes_read = 0
    return loader, system


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_rank_reads_its_share_and_resuming_one_buffer(tmp_path, monkeypatch, shuffle):
    monkeypatch.setenv("TFMETA_THREADS", "2")
    options = {"group": 128, "rank": 1, "world_size": 2, "shuffle": shuffle}
    loader, system = counted_loader(tmp_path, **options)
    state = state_after(loader, len(loader) - 1)
    assert 0.95 < system.bytes_read / (BUFFERS * BUFFER / 2) < 1.25
    loader, system = counted_loader(tmp_path, **options)
    loader.load_state_dict(state | {"batches": 50})
    next(iter(loader))
    assert system.bytes_read < 1.6 * BUFFER


def test_one_long_row_group_is_decoded_once_unless_the_disk_is_full(tmp_path, monkeypatch):
    loader, system = counted_loader(tmp_path, group=None)
    expected = ids_of(loader)
    assert system.bytes_read < 2.2 * BUFFERS * BUFFER  # Once more for the sample of its rows.
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    loader, system = counted_loader(tmp_path, group=None)
    assert ids_of(loader) == expected
    assert system.bytes_read > 5 * BUFFERS * BUFFER


def stop_by_break(loader):
    for _ in loader:
        assert our_threads()
        break


def stop_by_close(loader):
    batches = iter(loader)
    next(batches)
    loader.close()
    return batches


def stop_by_interrupt(loader):
    def train():
        for _ in loader:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        train()
    return caught


@pytest.mark.parametrize("stop", [stop_by_break, stop_by_close, stop_by_interrupt])
@pytest.mark.parametrize("shuffle", [False, True])
def test_threads_end_with_the_pass(tmp_path, stop, shuffle):
    loader = tfmeta.Loader(files(tmp_path, [100] * 3), SCHEMA, batch_size=8, buffer_bytes=SMALL, shuffle=shuffle)
    before = our_threads()
    _still_held = stop(loader)
    assert our_threads() <= before
    assert loader.state_dict()["batches"] == 1


def watched_loader(folder, shuffle):
    system = Counting()
    options = {"filesystem": pa.fs.PyFileSystem(pa.fs.FSSpecHandler(system))}
    pq.write_table(wide(8192), path := folder / "a.parquet", 128, use_dictionary=False, compression=None)
    loader = tfmeta.Loader(str(path), WIDE, batch_size=64, shuffle=shuffle, buffer_bytes=2**17, read_options=options)
    return loader, system


def signal_once_in_a_read(system):
    once = threading.Lock()

    def on_read():
        if threading.current_thread() is not threading.main_thread() and once.acquire(blocking=False):
            time.sleep(0.05)  # The loop is then waiting for a batch.
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.05)

    system.before_read = on_read


@pytest.fixture
def sigint_handler():
    before = signal.getsignal(signal.SIGINT)
    yield partial(signal.signal, signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no signal to oneself")
@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("closes", [False, True], ids=["ctrl-c", "a-handler-closes"])
def test_a_signal_while_waiting_ends_the_threads_and_keeps_the_place(tmp_path, sigint_handler, shuffle, closes):
    loader, system = watched_loader(tmp_path, shuffle)
    before, seen = our_threads(), []
    sigint_handler((lambda *_: loader.close()) if closes else signal.default_int_handler)
    with nullcontext() if closes else pytest.raises(KeyboardInterrupt):
        for batch in loader:
            seen.append(batch)
            if len(seen) == 3:
                signal_once_in_a_read(system)
    assert our_threads() <= before
    assert (loader.epoch, loader.state_dict()["batches"]) == (0, len(seen))
    loader.load_state_dict(loader.state_dict())
    assert sorted(ids_of(seen) + ids_of(loader)) == list(range(8192))


@pytest.mark.parametrize("shuffle", [False, True])
def test_no_thread_moves_a_python_file_that_another_is_reading(tmp_path, monkeypatch, shuffle):
    monkeypatch.setenv("TFMETA_THREADS", "4")
    loader, system = watched_loader(tmp_path, shuffle)
    system.after_seek = lambda: time.sleep(0.001)
    assert sorted(ids_of(loader)) == list(range(8192))


@pytest.mark.parametrize("shuffle", [False, True])
@pytest.mark.parametrize("damage", ["cut", "gone", "fewer rows", "more rows"])
def test_a_read_error_reaches_the_loop(tmp_path, shuffle, damage):
    loader = tfmeta.Loader(files(tmp_path, [60] * 3), SCHEMA, batch_size=8, buffer_bytes=SMALL, shuffle=shuffle)
    before, path = our_threads(), tmp_path / "01.parquet"
    if damage == "gone":
        path.unlink()
    elif damage == "cut":
        path.write_bytes(path.read_bytes()[:-20])
    else:
        pq.write_table(table(range(60, 100 if damage == "fewer rows" else 150)), path, 10)
    with pytest.raises(tfmeta.ReadError, match=r"01\.parquet"):
        list(loader)
    assert our_threads() <= before


@pytest.mark.parametrize("batches_of", [tfmeta.materialize, tfmeta.Loader])
@pytest.mark.parametrize("form", ["table", "csv"])
def test_chosen_tensors_are_all_that_is_checked(tmp_path, batches_of, form):
    data = table(range(5), invalid={2}).select(["id", "digit"])
    if form == "csv":
        (data := tmp_path / "a.csv").write_text("id,digit\n0,0\n1,x\n2,10\n3,\n4,4\n")
    schema = schema_of(FLAT + 'feature { name: "gone" type: INT presence { min_fraction: 1 } }')
    batches = batches_of(data, schema, tensors=["id"])
    assert (list(batches.specs), sorted(ids_of(batches))) == (["id"], [0, 1, 2, 3, 4])
    with pytest.raises(tfmeta.DataError, match="'digit'"):
        list(batches_of(data, schema, tensors=["digit"]))
    with pytest.raises(tfmeta.UsageError, match=r"no tensor 'digits'.*'digit'"):
        batches_of(data, schema, tensors=["digits"])


def test_chosen_tensors_are_all_that_is_read(tmp_path):
    loader, system = counted_loader(tmp_path, group=8192, tensors=["id"])
    assert len(list(loader)) == 256
    assert system.bytes_read < BUFFERS * BUFFER / 8
