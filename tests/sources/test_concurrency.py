"""Quick tasks run on the caller's thread, and slow ones move to others without a result being lost."""

import subprocess
import sys
import threading
import time

import pytest

from tfmeta.concurrency import ordered_map, ordered_stream


def slow(number):
    time.sleep(0.021)
    return number, threading.current_thread() is threading.main_thread()


@pytest.mark.parametrize(
    "run",
    [
        pytest.param(lambda items: ordered_map(slow, items, may_be_quick=True), id="map"),
        pytest.param(lambda items: ordered_stream(lambda item: [slow(item)], items, may_be_quick=True), id="stream"),
    ],
)
def test_tasks_that_turn_out_slow_go_to_threads(run, monkeypatch):
    monkeypatch.setenv("TFMETA_THREADS", "2")
    assert list(run(range(7))) == [(number, number < 4) for number in range(7)]


def test_python_exits_only_once_the_tasks_of_a_half_read_stream_have_stopped(monkeypatch):
    """One that was still in native code would abort the process."""
    monkeypatch.setenv("TFMETA_THREADS", "2")
    program = """if True:
        import time
        from tfmeta.concurrency import ordered_stream

        def endless(seconds):
            time.sleep(seconds)
            print(seconds)
            yield from iter(int, 1)

        half_read = ordered_stream(endless, [0, 0.3])
        next(half_read)
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60, check=True)
    assert (ended.stdout.split(), ended.stderr) == (["0", "0.3"], "")
