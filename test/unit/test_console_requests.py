"""What the console answers, and which episode it goes on to, with a double for the graph."""

import asyncio
import shutil

import pytest

from support import folders
from support.console import GraphDouble, in_event_loop, open_console, recorded_take, served
from support.recorded import CRASHED, ROBOT, STEPS
from wsp.workflows import api
from wsp_console.operator import idle_watch
from wsp_console.protocol import Request
from wsp_core.episodes import parse_episode_id
from wsp_core.errors import WspError
from wsp_core.takes import Started

TWO, THREE = "stack_blocks_two__00000", "stack_blocks_three__00000"


class Graph(GraphDouble):
    """It opens and closes takes at once. A take that it closes leaves `bag`."""

    state = bag = None

    def __init__(self):
        super().__init__()
        self.may_end = asyncio.Event()
        self.may_end.set()

    def show(self, take_id, episode_id=TWO + "0", moved=False):
        take = recorded_take()
        episode = dict(zip(("task", "index"), parse_episode_id(episode_id), strict=True))
        changes = {"take_id": take_id, "episode": take.info.episode.model_copy(update=episode)}
        self.state.on_take(take.info.model_copy(update=changes), None)
        self.state.on_telemetry(take.results[-1].after if moved else take.first_telemetry)
        self.state.on_image("head_camera", take.info.start_stamp_ns, b"")

    async def start(self, episode_id, _frame_id, _mode):
        self.calls.append(("start", episode_id))
        self.show(take_id := f"take {len(self.calls)}", episode_id)
        return Started(take_id=take_id)

    async def resume(self, bag):
        self.calls.append(("resume", bag.name))
        self.show(api.open(bag).summary().id)
        self.state.log.received = 2

    async def end(self, _operator_name, *, discard=False):
        self.calls.append(("end",))
        await self.may_end.wait()
        self.state.on_take(self.state.info, recorded_take().end)
        return self.bag


@pytest.fixture(scope="module")
def succeeded(tmp_path_factory):
    return folders.altered(tmp_path_factory.mktemp("takes"), "succeeded", success=True)


@pytest.fixture
def start(tmp_path):
    handlers = []

    def start(*bags, **options):
        for bag in bags:
            folders.copy(bag, tmp_path / "bags")
        handlers.append(handler := open_console(tmp_path, Graph(), **options))
        handler.graph.state = handler.state
        handler.opened.set()
        return handler

    yield start
    for handler in handlers:
        handler.store.close()


async def ask(handler, kind, **fields):
    return await handler.handle(Request(type=kind, **fields))


@in_event_loop
async def test_every_numbered_request_is_answered_even_a_malformed_one(start):
    async with served(start()) as server:
        page = await server.socket("?detail&tab=a")
        await page.send("keydown", code="KeyQ", request_id="1")
        await page.send("keydown", code="F1", request_id="2")
        await page.send("command", scale="wide", request_id="3")
        await page.send("redo", request_id="4")
        answers = {m["request_id"]: m["type"] for m in await page.sync() if "request_id" in m}
        assert answers == {"1": "done", "2": "done", "3": "error", "4": "error"}


@in_event_loop
async def test_a_request_that_comes_twice_runs_once_and_gets_the_same_answer(start):
    async with served(handler := start()) as server:
        page = await server.socket("?detail&tab=a")
        for _ in range(2):
            await page.send("keydown", code="KeyQ", request_id="1")
            assert (await page.until("done"))["request_id"] == "1"
        assert len(handler.graph.calls) == 1


@pytest.mark.parametrize("answered", ["while the link is down", "after it is back"])
@in_event_loop
async def test_an_answer_outlives_the_link_that_its_request_came_on(start, answered):
    handler = start(STEPS)
    handler.graph.may_end.clear()
    async with served(handler) as server:
        page = await server.socket("?detail&tab=a")
        await page.send("finish", request_id="1")
        await page.sync()
        await page.raw.close()
        if answered == "while the link is down":
            handler.graph.may_end.set()
            await handler.state.until(lambda: handler.state.notes)
        page = await server.socket("?detail&tab=a&known")
        await page.send("recall", request_id="1")
        handler.graph.may_end.set()
        assert (await page.until("ended"))["request_id"] == "1"


@in_event_loop
async def test_a_request_that_was_reported_unsent_never_runs_late(start):
    async with served(handler := start()) as server:
        page = await server.socket("?detail&tab=a")
        await page.send("recall", request_id="1")
        assert (await page.until("error"))["unsent"]
        await page.send("keydown", code="KeyQ", request_id="1")
        await page.sync()
        assert handler.graph.calls == []


@pytest.mark.parametrize(
    ("kind", "take_id", "calls"),
    [
        ("finish", "open", [("end",)]),
        ("next", "open", [("end",), ("start", TWO + "1")]),
        ("continue", "crashed", [("resume", "crashed")]),
        ("discard", "crashed", []),
    ],
)
@in_event_loop
async def test_a_double_click_is_one_action_and_no_error(start, kind, take_id, calls):
    handler = start(CRASHED)
    handler.graph.show("open", moved=True)
    await asyncio.gather(*(ask(handler, kind, take_id=take_id) for _ in range(2)))
    await ask(handler, kind, take_id=take_id)
    assert handler.graph.calls == calls


@in_event_loop
async def test_a_watcher_curates_closed_takes_but_cannot_touch_the_open_one(start, tmp_path):
    async with served(start(STEPS)) as server:
        _, watcher = await server.socket("?detail&tab=a"), await server.socket("?detail&tab=b")
        for kind, fields in (
            ("label", {"label": "bad"}),
            ("label", {"note": "n"}),
            ("discard", {}),
        ):
            await watcher.send(kind, take_id="steps", **fields)
            await watcher.until("shelved")
        assert "someone else has control" in await watcher.error("discard", take_id="open")
    (take,) = api.takes(tmp_path / "bags", discarded=True)
    assert (take.label, take.note) == ("bad", "n")


@in_event_loop
async def test_finishing_gives_the_verdict_of_validation_and_not_of_the_live_checks(
    start, tmp_path
):
    handler = start()
    handler.graph.bag = folders.altered(tmp_path / "bags", "gap", drop="/joint_states")
    ended = await ask(handler, "finish")
    assert (ended["kept"], ended["status"]) == (True, "failed")
    assert "off its grid" in ended["reasons"][0]


@in_event_loop
async def test_a_take_that_went_straight_to_the_bin_is_not_called_saved(start, tmp_path):
    handler = start()
    handler.graph.bag = folders.copy(STEPS, tmp_path / "bags" / ".discarded")
    assert not (await ask(handler, "finish"))["kept"]


@in_event_loop
async def test_an_interrupted_take_stays_so_and_can_go_on_after_it_is_exported(start):
    handler = start(CRASHED)
    assert (await ask(handler, "export_trace", take_id="crashed"))["status"] == "interrupted"
    offer = handler.state.status()["resumable"]
    assert (offer["status"], offer["exported"]) == ("interrupted", True)
    await ask(handler, "continue", take_id="crashed")
    assert handler.graph.calls == [("resume", "crashed")]


@in_event_loop
async def test_only_a_usable_take_of_this_origin_counts_for_the_queue(start, succeeded, tmp_path):
    async def done(handler):
        return (await handler.queue.notes())["queue"]["done"]

    queue = [(TWO + "0", 7), (THREE + "0", 0)]
    handler = start(STEPS, CRASHED, ROBOT, queue=queue)  # Not done, interrupted, and the mock's.
    assert await done(handler) == 0
    assert await done(start(queue=queue, origin="mock")) == 1
    assert await done(start(queue=queue, origin="robot")) == 0
    assert await done(start(queue=queue, origin="mock", robot_name="panda")) == 0
    bag = folders.copy(succeeded, tmp_path / "bags")
    assert await done(handler) == 1
    api.label(bag, "bad")
    assert await done(handler) == 0


@in_event_loop
async def test_after_a_restart_next_goes_on_with_the_task_that_was_being_collected(start):
    handler = start(STEPS)
    await handler.queue.go_on_from_last_take()
    await ask(handler, "start_session")
    assert handler.state.status()["queue"]["next"] == TWO + "1"
    await ask(handler, "next")
    await ask(handler, "start_session", episode_id=THREE + "0")
    await ask(handler, "next")
    started = [name for _, name in handler.graph.calls]
    assert started == [THREE + "0", TWO + "1", THREE + "0", THREE + "1"]


@in_event_loop
async def test_a_task_that_can_no_longer_be_read_is_no_finished_queue(start):
    handler = start()
    handler.graph.show("take", "with_a_typo__000000")
    with pytest.raises(WspError, match="the double has no episodes"):
        await ask(handler, "next")


@in_event_loop
async def test_a_rewind_that_cannot_go_on_names_the_take_and_leaves_no_copy(start, tmp_path):
    async def refuse(bag):
        raise WspError(f"{bag.name} was made with panda")

    handler = start()
    copy = folders.copy(STEPS, tmp_path / "bags")
    handler.store.fork, handler.graph.resume = lambda *_: copy, refuse
    with pytest.raises(WspError, match=r"^rollout was made with panda"):
        await ask(handler, "correct", take_id="rollout", seek_s=1.0)
    assert not copy.exists() and (copy.parent / ".discarded" / copy.name).is_dir()


@in_event_loop
async def test_a_finished_queue_starts_nothing_and_says_that_it_is_done(start, succeeded):
    handler = start(succeeded, queue=[(TWO + "0", 7)])
    with pytest.raises(WspError, match="the queue is done"):
        await ask(handler, "next")
    await handler.refresh_progress()
    queue = handler.state.status()["queue"]
    assert (queue["done"], queue["total"], queue["given"], handler.graph.calls) == (1, 1, True, [])


@in_event_loop
async def test_a_running_take_whose_page_has_closed_is_finished_and_says_why(start, monkeypatch):
    monkeypatch.setattr(idle_watch, "ABSENT_S", 0.02)
    state = (handler := start()).state
    handler.graph.show("open", moved=True)
    state.idle.note_input("open")
    watching = asyncio.create_task(handler.finish_when_left())
    await state.until(lambda: not state.is_open)
    watching.cancel()
    assert "its operator had been gone" in state.status()["ended_because"]


@in_event_loop
async def test_a_take_that_was_deleted_by_hand_is_named_in_the_refusal(start, tmp_path):
    handler = start(CRASHED)
    await handler.refresh_progress()
    shutil.rmtree(tmp_path / "bags" / "crashed")
    with pytest.raises(WspError, match=r"crashed is no take in .*: it may have been moved"):
        await ask(handler, "continue", take_id="crashed")
