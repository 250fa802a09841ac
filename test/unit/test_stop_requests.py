"""The console passes a stop on whatever else is going on, and nothing older undoes it."""

import asyncio
import json
from pathlib import Path

import pytest

from support.console import GraphDouble, in_event_loop, served
from support.recorded import STEPS
from wsp.settings.models import Settings
from wsp_console.operator.options import Options
from wsp_console.operator.requests import TeleopRequestHandler
from wsp_console.operator.state import ConsoleState
from wsp_console.server.sockets import MOST_SOCKETS
from wsp_console.video.operator_link import ConsoleLink
from wsp_core.inputs.operator_link import Injection
from wsp_data.bags.take import load_take
from wsp_data.export.task3.live_keys import LiveKeys

INFO = load_take(STEPS).info


class Graph(GraphDouble):
    def __init__(self):
        super().__init__()
        self.may_undo = asyncio.Event()

    async def set_safety(self, action):
        self.calls.append((action,))

    async def set_driver(self, action):
        self.calls.append((action,))

    async def undo(self, only_one):
        await self.may_undo.wait()
        return 0


@pytest.fixture
def handler():
    state = ConsoleState(LiveKeys(Path()), {})
    state.on_take(INFO, None)
    state.activity = None
    return TeleopRequestHandler(Graph(), None, state, Options.model_validate(Settings()), [])


def calls(handler):
    return [call[0] for call in handler.graph.calls]


@in_event_loop
async def test_a_stop_and_a_disarm_get_past_the_rate_limit_and_a_full_queue(handler):
    handler.opened.set()
    async with served(handler) as server:
        page = await server.socket("?detail")
        for kind in ["undo"] * 8 + ["keydown"] * 1000 + ["disarm", "stop"]:
            await page.send(kind)
        await page.until("stop_heard")
        assert any("slow down" in message.get("message", "") for message in page.seen)
        assert calls(handler) == ["disarm", "stop"]


@pytest.mark.parametrize(
    "fields", [{"sampled_ms": -1}, {"operator_name": "x" * 201}, {"pad": "x" * 20_000}], ids=len
)
@in_event_loop
async def test_a_watchers_stop_counts_whatever_is_wrong_with_its_other_fields(handler, fields):
    async with served(handler) as server:
        _, watcher = await server.socket("?detail"), await server.socket()
        await watcher.send("stop", **fields)
        assert [message["type"] for message in await watcher.sync()] == ["status"]
        assert calls(handler) == ["stop"]


@pytest.mark.parametrize("kind", ["stop", "disarm"])
@in_event_loop
async def test_a_numbered_halt_is_answered_and_is_obeyed_each_time(handler, kind):
    handler.opened.set()
    async with served(handler) as server:
        client = await server.socket()
        for sent in (kind, "recall", kind):
            await client.send(sent, request_id="a")
        assert (await client.sync())[1:] == [{"type": "done", "request_id": "a"}] * 3
        assert calls(handler) == [kind, kind]


@in_event_loop
async def test_only_a_messages_type_makes_it_a_stop(handler):
    async with served(handler) as server:
        client = await server.socket()
        await client.send("keydown", code="KeyQ", operator_name="stop")
        await client.raw.send_str(json.dumps(["stop"]))
        await client.until("error")
        assert calls(handler) == ["send"]


@in_event_loop
async def test_a_client_that_gets_no_socket_can_stop_over_http(handler):
    async with served(handler) as server:
        _sockets = [await server.socket() for _ in range(MOST_SOCKETS)]
        assert (await server.post("/api/stop")).status == 200 and calls(handler) == ["stop"]


@in_event_loop
async def test_steps_that_wait_behind_an_undo_are_dropped_by_a_stop(handler):
    handler.opened.set()
    async with served(handler) as server:
        client = await server.socket()
        for kind in ("undo", "keydown", "stop", "reset_stop"):
            await client.send(kind, code="KeyQ")
        await client.sync()
        handler.graph.may_undo.set()
        await client.until("undone")
        assert calls(handler) == ["stop", "reset"]


@in_event_loop
async def test_a_reset_that_waited_for_the_robot_does_not_undo_a_later_stop(handler):
    async with served(handler) as server:
        client = await server.socket()
        for kind in ("reset_stop", "arm", "stop"):
            await client.send(kind)
        await client.sync()
        handler.opened.set()
        await client.sync()
        assert calls(handler) == ["stop"]


@in_event_loop
async def test_a_motion_on_a_delayed_link_does_not_outlive_the_stop_that_overtook_it(handler):
    state, injection = handler.state, Injection(inject_delay_ms=500, inject_path="input")
    state.link = ConsoleLink(state.clients, injection, 1000, lambda _: None)
    handler.opened.set()
    async with served(handler) as server:
        client = await server.socket()
        for kind, name in (("command", "up"), ("hand_back", ""), ("stop", ""), ("command", "lift")):
            await client.send(kind, command=name)
        await state.until(lambda: state.pending)
        assert [command.name for command in state.pending] == ["lift"]
        assert calls(handler) == ["stop", "send"]
