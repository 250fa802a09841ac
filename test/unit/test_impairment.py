"""The faults that are put into the operator's link, against a clock that the test sets."""

from functools import partial
from types import SimpleNamespace

import pytest

from wsp_console.video.impairment import Impairment
from wsp_core.inputs.operator_link import Injection


@pytest.fixture
def loop(monkeypatch):
    loop = SimpleNamespace(now_s=100.0, timers=[], time=lambda: loop.now_s)
    loop.call_at = lambda due_s, callback: loop.timers.append((due_s, callback))
    monkeypatch.setattr("asyncio.get_running_loop", lambda: loop)
    return loop


@pytest.mark.parametrize("path", ["video", "input"])
def test_messages_wait_for_the_delay_and_at_most_the_jitter_and_keep_their_order(loop, path):
    injection = Injection(inject_path="both", inject_delay_ms=150, inject_jitter_ms=4)
    impairment, delivered, waits_ms = Impairment(injection, path), [], []
    for number in range(50):
        loop.now_s += 0.002
        impairment.carry(partial(delivered.append, number))
        waits_ms.append(1000 * (loop.timers[-1][0] - loop.now_s))
    assert 150 <= min(waits_ms) < 151 < 153 < max(waits_ms) <= 154 and delivered == []
    for _, callback in reversed(loop.timers):
        callback()
    assert delivered == list(range(50))


@pytest.mark.parametrize(
    "injection", [Injection(), Injection(inject_path="video", inject_delay_ms=150, inject_loss=0.9)]
)
def test_a_path_with_no_fault_delivers_at_once_and_loses_nothing(loop, injection):
    impairment, delivered = Impairment(injection, "input"), []
    impairment.carry(partial(delivered.append, "key"))
    assert (delivered, loop.timers) == (["key"], [])
    assert not any(impairment.loses() for _ in range(50))
