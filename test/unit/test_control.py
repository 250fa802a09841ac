"""Control is a lease, and changes hands only when someone asks."""

import asyncio
from contextlib import asynccontextmanager, closing

import pytest

from support.console import in_event_loop, open_console, served
from wsp_console.operator import control_lock
from wsp_console.operator.idle_watch import ABSENT_S, IDLE_S, IdleWatch


@asynccontextmanager
async def console(folder):
    with closing((handler := open_console(folder)).store):
        async with served(handler) as server:
            server.calls, server.viewers = handler.graph.calls, handler.state.clients.viewers
            yield server


def page(server, tab, browser=None, known=False):
    return server.socket(f"?detail&tab={tab}&browser={browser or tab}{'&known' if known else ''}")


async def leave(server, socket):
    before = len(server.viewers)
    await socket.raw.close()
    while len(server.viewers) == before:
        await asyncio.sleep(0)


@in_event_loop
async def test_a_watcher_can_only_stop_until_control_is_handed_over(tmp_path):
    async with console(tmp_path) as server:
        first, second = await page(server, "a"), await page(server, "b")
        assert "someone else has control" in await second.error("command", command="lift")
        await second.send("stop")
        await second.send("take_control")
        assert (await second.role(), await first.role()) == (("other", "you"), ("you", "other"))
        assert server.calls == [("stop",)]

        await first.send("release_control")
        assert await first.role() == ("other", "nobody")
        await second.send("command", command="up")
        assert await second.role() == ("you", "nobody") and server.calls[1][1].name == "up"


@pytest.mark.parametrize("kind", ["keydown", "undo", "redo", "next", "finish", "discard", "drive"])
@in_event_loop
async def test_nothing_that_a_watcher_sends_counts_while_the_holder_is_away(tmp_path, kind):
    async with console(tmp_path) as server:
        holder, watcher = await page(server, "a", "one"), await page(server, "b", "one")
        await leave(server, holder)
        assert "press Take control" in await watcher.error(kind, code="KeyQ", take_id="open")
        reloaded_watcher, stranger = await page(server, "b", "one", True), await page(server, "c")
        for other in (reloaded_watcher, stranger):
            assert await other.role() == ("other", "nobody")
        assert await (await page(server, "a", "one", True)).role() == ("you", "nobody")
        assert server.calls == []


@in_event_loop
async def test_a_new_tab_of_the_same_browser_takes_over_from_one_that_was_closed(tmp_path):
    async with console(tmp_path) as server:
        await leave(server, await page(server, "a", "one"))
        assert await (await page(server, "new", "one")).role() == ("you", "nobody")


@in_event_loop
async def test_a_reload_replaces_a_socket_that_is_still_open(tmp_path):
    async with console(tmp_path) as server:
        stale, fresh = await page(server, "a"), await page(server, "a", known=True)
        assert [(await socket.role())[0] for socket in (fresh, stale)] == ["you", "other"]


@in_event_loop
async def test_a_request_is_not_granted_by_a_reload_and_can_be_withdrawn(tmp_path):
    async with console(tmp_path) as server:
        holder, asker = await page(server, "a"), await page(server, "b")
        await asker.send("take_control")
        assert await asker.role() == ("other", "you")
        await leave(server, holder)
        holder = await page(server, "a", known=True)
        assert await holder.role() == ("you", "other")
        await asker.send("withdraw")
        assert (await asker.role(), await holder.role()) == (("other", "nobody"), ("you", "nobody"))


@in_event_loop
async def test_a_request_expires(tmp_path, monkeypatch):
    monkeypatch.setattr(control_lock, "ASK_S", 0.01)
    async with console(tmp_path) as server:
        _, asker = await page(server, "a"), await page(server, "b")
        await asker.send("take_control")
        while (await asker.until("control"))["asker"] != "you":
            pass
        while (last := await asker.until("control"))["asker"] == "you":
            pass
        assert (last["holder"], last["asker"]) == ("other", "nobody")


@pytest.mark.parametrize("holder_is", ["idle", "away"])
@in_event_loop
async def test_asking_succeeds_at_once_if_the_holder_cannot_answer(
    tmp_path, monkeypatch, holder_is
):
    async with console(tmp_path) as server:
        holder, other = await page(server, "a"), await page(server, "b")
        if holder_is == "idle":
            monkeypatch.setattr(control_lock, "IDLE_S", -1.0)
        else:
            await leave(server, holder)
        await other.send("take_control")
        assert await other.role() == ("you", "nobody")
        assert (await (await page(server, "a", known=True)).role())[0] == "other"


@in_event_loop
async def test_the_lease_outlives_a_restart_whoever_reconnects_first(tmp_path):
    async with console(tmp_path) as server:
        await (await page(server, "a", "one")).sync()
    async with console(tmp_path) as server:
        watcher = await page(server, "b", "one", known=True)
        assert "someone else has control" in await watcher.error("keydown", code="KeyQ")
        assert await (await page(server, "a", "one", known=True)).role() == ("you", "nobody")


@in_event_loop
async def test_control_that_was_given_up_goes_to_no_watcher_unasked(tmp_path):
    async with console(tmp_path) as server:
        holder, watcher = await page(server, "a"), await page(server, "b")
        await holder.send("release_control")
        assert await holder.role() == ("nobody", "nobody")
        assert "nobody has control" in await watcher.error("keydown", code="KeyQ")
        assert await (await page(server, "b", known=True)).role() == ("nobody", "nobody")


@in_event_loop
async def test_a_program_drives_once_the_page_has_gone_but_not_if_it_was_watching(tmp_path):
    async with console(tmp_path) as server:
        holder, watching = await page(server, "a"), await server.socket()
        await leave(server, holder)
        assert "send take_control" in await watching.error("command", command="up")
        started = await server.socket()
        await started.send("command", command="lift")
        await started.sync()
        returned = await page(server, "a", known=True)
        assert (await returned.role())[0] == "other"
        await leave(server, started)
        assert (await returned.role())[0] == "you"
        assert [command.name for _, command in server.calls] == ["lift"]


def test_a_take_ends_soon_after_its_operator_has_gone_and_later_if_they_only_idle(monkeypatch):
    def reasons(attended, *times_s, take_id="t"):
        return [watch.reason_to_end(take_id, attended=attended, now_s=t) for t in times_s]

    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    (watch := IdleWatch()).note_input("t")
    assert reasons(False, ABSENT_S - 1, ABSENT_S + 1) == ["", "its operator had been gone for 15 s"]
    assert reasons(True, IDLE_S - 1, IDLE_S + 1) == ["", "nothing had moved for 300 s"]
    assert reasons(False, 1000, take_id="driven by a ROS device alone") == [""]
    monkeypatch.setattr("time.monotonic", lambda: 1000.0)
    watch.note_motion()
    assert reasons(False, 1001) == [""]
