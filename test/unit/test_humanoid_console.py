"""The humanoid's page without a graph."""

import asyncio
import math

import pytest

from support.console import GraphDouble, in_event_loop, served
from wsp_console.operator.humanoid import HumanoidPageState, HumanoidReading, HumanoidRequestHandler
from wsp_core.records import Pose

SAMPLE = {"session": "s", "head": [0, 1.6, 0, 0, 0, 0, 1]}


@pytest.fixture
def handler():
    handler = HumanoidRequestHandler(GraphDouble(), None, HumanoidPageState())
    handler.state.on_take("recording", {"take_id": "t"}, None)
    return handler


def step(state, tick, mode="tracking", **fields):
    """Gives the page a step stamped with its tick, and returns the one that it then shows."""
    root = Pose(xyz_m=(0, 0, 0.75))
    state.on_step(tick, HumanoidReading(tick=tick, root=root, mode=mode, **fields))
    return state.status()["step"]


@in_event_loop
async def test_a_program_gets_the_newest_picture_and_every_status(handler):
    handler.state.on_image("follow_camera", b"jpeg")
    async with served(handler) as server:
        assert "wsp console: humanoid" in await (await server.get("/vr")).text()
        client = await server.socket()
        status = {"type": "status", "state": "recording", "take": {"take_id": "t"}, "end": None}
        status["ended_because"] = ""
        assert await client.sync() == [status, {"type": "image", "jpeg": b"jpeg"}]
        for tick in (25, 50):
            step(handler.state, tick)
        assert [message["step"]["time_s"] for message in await client.sync()] == [0.1, 0.2]


@in_event_loop
async def test_requests_run_in_order_and_a_start_finishes_the_take_in_the_operators_name(handler):
    async with served(handler) as server:
        client = await server.socket()
        await client.send("start_session", operator_name="Ada")
        await client.send("discard")
        for kind in ("undo", "command"):
            assert f"a humanoid has no {kind}" in await client.error(kind)
        assert handler.graph.calls == [("finish", "Ada"), ("start",), ("discard", "")]


@in_event_loop
async def test_only_the_holders_headset_moves_the_robot_and_only_in_an_open_take(handler):
    async with served(handler) as server:
        holder, watcher = await server.socket("?detail"), await server.socket("?detail")
        assert "someone else has control" in await watcher.error("tracking", xr=SAMPLE)
        await holder.send("tracking", xr=SAMPLE, human=True, operator_name="Ada")
        await holder.sync()
        handler.state.on_take("finished", {"take_id": "t"}, {})
        await holder.send("tracking", xr=SAMPLE)
        await holder.sync()
    ((_, tracking),) = handler.graph.calls
    assert (tracking.take_id, tracking.human, tracking.operator_name) == ("t", True, "Ada")
    assert tracking.head.xyz_m == pytest.approx((0, 0, 1.6))


@in_event_loop
async def test_the_holders_name_goes_to_the_tracker_before_any_take_ends(handler):
    async with served(handler) as server:
        holder, watcher = await server.socket("?detail"), await server.socket("?detail")
        await watcher.error("name", operator_name="Bo")
        await holder.send("name", operator_name="Ada", request_id="1")
        await holder.until("done")
    assert handler.graph.calls == [("name", "Ada")]


@in_event_loop
async def test_a_second_of_samples_at_120_hz_all_arrive_while_a_take_is_being_saved(handler):
    handler.graph.end = lambda *_, **__: asyncio.Event().wait()
    async with served(handler) as server:
        page = await server.socket("?detail")
        await page.send("finish")
        for _ in range(120):
            await page.send("tracking", xr=SAMPLE)
        assert "error" not in {message["type"] for message in await page.sync()}
    assert [kind for kind, _ in handler.graph.calls] == ["track"] * 120


def test_one_step_is_shown_for_each_frame_and_a_fall_or_a_seek_back_at_once(handler):
    shown = {step(handler.state, tick)["time_s"] for tick in range(0, 80, 5)}
    assert sorted(shown) == pytest.approx([0, 0.02, 0.1, 0.2, 0.3])
    assert step(handler.state, 80, "fallen")["mode"] == "fallen"
    assert step(handler.state, 25)["time_s"] == 0.1


def test_the_errors_are_those_of_the_steps_own_joints_in_whichever_order_they_come(handler):
    state = handler.state
    assert step(state, 25, live_joints_rad=(0.1, 0.3))["joint_error_live"] is None
    state.on_joints(25, (0.0, 0.6))
    shown = state.status()["step"]
    assert (shown["joint_error_live"], shown["joint_error_received"]) == (pytest.approx(0.2), None)
    state.on_joints(50, (1.0, 1.0))
    assert state.status()["step"] == shown
    assert step(state, 50, received_joints_rad=(0.5, 1.0))["joint_error_received"] == 0.25


@pytest.mark.parametrize(
    ("fit", "is_shown"), [((1, 2, 3), True), ((0, 0, 0), False), ((math.nan, 2, 3), False)]
)
def test_a_fit_is_shown_only_if_it_was_measured(handler, fit, is_shown):
    handler.state.on_fit(*fit)
    step(handler.state, 25)
    expected = {"error_m": 1, "error_rad": 2, "solve_s": 3} if is_shown else None
    assert handler.state.status()["fit"] == expected
