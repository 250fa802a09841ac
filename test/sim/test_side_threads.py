"""A node's further threads, when their work fails."""

import asyncio
import queue
import time
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from support.console import in_event_loop
from wsp.ros.bridge import AsyncNode
from wsp.ros.sensor_notices import SensorNotices
from wsp_core.safety.interlock import Interlock


def fail(*_):
    raise ArithmeticError


def test_the_operator_is_told_while_the_sensors_cannot_be_checked():
    output = SimpleNamespace(watch=SimpleNamespace(look=fail))
    interlock, shown = Interlock(), queue.Queue()
    SensorNotices(output, interlock, lambda: shown.put(list(interlock.notices.values())))
    assert shown.get(timeout=30) == ["the sensors are not being checked: see the terminal"]
    output.watch = SimpleNamespace(look=lambda: {"head": "camera head is black"})
    assert shown.get(timeout=30) == ["camera head is black"]
    output.watch = None
    assert shown.get(timeout=30) == []


@in_event_loop
async def test_a_page_that_no_longer_hears_the_graph_stops_with_the_cause(monkeypatch):
    monkeypatch.setattr("wsp.ros.bridge.wait_for_messages", fail)
    runtime = SimpleNamespace(node=Mock())
    with pytest.raises(ArithmeticError), closing(AsyncNode(runtime, "simulator", {})):
        await asyncio.Event().wait()


@in_event_loop
async def test_an_answer_that_came_at_once_is_noticed_while_messages_stream(monkeypatch):
    monkeypatch.setattr("wsp.ros.bridge.wait_for_messages", lambda *_: (["a topic"], False))
    monkeypatch.setattr("wsp.ros.bridge.drain", lambda *_: time.sleep(0.001))
    runtime = SimpleNamespace(node=Mock())  # Its futures are done from the start.
    with closing(AsyncNode(runtime, "simulator", {"finish": None})) as node:
        assert await asyncio.wait_for(node.call("finish"), 30)
