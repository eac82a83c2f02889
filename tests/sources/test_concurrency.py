"""Quick tasks run on the caller's thread, and slow ones move to others without a result being lost."""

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
