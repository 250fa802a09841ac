"""The arms' console without a graph: its limits, and what it serves."""

import asyncio
import os
import socket
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import cv2
import numpy as np
import pytest
from aiohttp import WSServerHandshakeError

from support.commands import wsp
from support.console import in_event_loop, open_console, served
from support.product import shared
from wsp_console.operator.playback import PlaybackRequestHandler
from wsp_console.server.access import token_for
from wsp_console.server.invitation import invitation_routes
from wsp_console.server.listening import hosts_of
from wsp_console.server.routes import teleop_routes
from wsp_console.server.sockets import MOST_SOCKETS
from wsp_console.video.viewer import Viewer
from wsp_core.records import Playback


@pytest.fixture
def handler(tmp_path):
    with closing((handler := open_console(tmp_path)).store):
        yield handler


def sent(handler):
    return [call[1].name for call in handler.graph.calls if call[0] == "send"]


@in_event_loop
async def test_a_page_is_caught_up_and_a_program_gets_task3s_messages_alone(handler):
    handler.state.on_image("head_camera", handler.state.info.start_stamp_ns, b"jpeg")
    async with served(handler) as server:
        page, program = await server.socket("?detail"), await server.socket()
        assert [m["type"] for m in await page.sync()][:4] == ["status", "take", "image", "control"]
        assert [m["type"] for m in await program.sync()] == ["status"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"type": "command", "pad": "' + "x" * 20_000 + '"}', "over the limit of 16384 bytes"),
        ('{"type": "command", "pad": ' + "[" * 5000 + "]" * 5000 + "}", "recursion limit"),
        ('{"type": "command", "command": "up", "scale": NaN}', "finite"),
        ("[]", "object"),
        (b"\0", "not binary"),
    ],
    ids=["size", "nesting", "nan", "list", "binary"],
)
@in_event_loop
async def test_a_bad_message_is_refused_in_words_and_the_take_goes_on(handler, text, words):
    async with served(handler) as server:
        client = await server.socket()
        await (client.raw.send_bytes if isinstance(text, bytes) else client.raw.send_str)(text)
        assert words in (await client.until("error"))["message"]
        await client.send("command", arm="left", command="lift")
        assert (await client.until("status"))["state"] == "running" and sent(handler) == ["lift"]


@in_event_loop
async def test_a_step_is_refused_while_the_take_changes_or_the_arm_is_behind(handler):
    async with served(handler) as server:
        client = await server.socket()
        handler.state.activity = "Saving the take"
        assert "the key was ignored" in await client.error("keydown", code="KeyQ")
        handler.state.activity = None
        assert "step mode" in await client.error("drive")
        for _ in range(4):
            await client.send("keydown", code="KeyQ")
        assert "4 commands behind" in await client.error("keydown", code="KeyE")
        assert sent(handler) == ["lift"] * 4


@in_event_loop
async def test_a_flood_is_told_to_slow_down(handler):
    async with served(handler) as server:
        client = await server.socket()
        for _ in range(3000):
            await client.send("keydown", code="F1")
        assert "200 messages a second" in (await client.until("error"))["message"]


@in_event_loop
async def test_waiting_requests_and_open_sockets_are_limited(handler):
    async with served(handler) as server:
        client, *_others = [await server.socket() for _ in range(MOST_SOCKETS)]
        with pytest.raises(WSServerHandshakeError, match="503"):
            await server.socket()
        for _ in range(8):  # They wait for a simulator that never loads.
            await client.send("undo")
        assert "8 requests are waiting" in await client.error("undo")


@in_event_loop
async def test_a_bag_that_is_played_takes_no_request_but_playback(handler):
    asked = []

    async def set_playback(request):
        asked.append((request.rate, request.seek_s))

    async with served(PlaybackRequestHandler(handler.state, set_playback)) as server:
        client = await server.socket()
        await client.send("playback", rate=2, seek_s=1.5)
        for kind in ("command", "start_session"):
            assert "a bag is being played" in await client.error(kind)
        assert asked == [(2, 1.5)]


@pytest.mark.parametrize(("position_s", "plays"), [(0, True), (3, True), (1, False)])
@in_event_loop
async def test_playback_waits_for_the_first_page(handler, position_s, plays):
    asked = []

    async def set_playback(request):
        asked.append((request.paused, request.rate))

    player = PlaybackRequestHandler(handler.state, set_playback)
    handler.state.on_playback(Playback(paused=True, rate=2, position_s=position_s, duration_s=3))
    waiting = asyncio.create_task(player.play_for_first_viewer())
    async with served(player) as server:
        assert await server.status_of("/status") == 200 and not asked
        await server.socket("?detail")
        await waiting
    assert asked == ([(False, 2)] if plays else [])


@in_event_loop
async def test_the_headsets_address_is_given_as_text_and_as_a_code(handler):
    pytest.importorskip("segno")  # The headset extra.
    address = "http://127.0.0.1:8791/vr"
    async with served(handler, invitation_routes(address, is_reachable=False)) as server:
        assert (await (await server.get("/api/invitation")).json())["address"] == address
        picture = await (await server.get("/vr/code.png")).read()
    image = cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert cv2.QRCodeDetector().detectAndDecode(image)[0] == address


@in_event_loop
async def test_links_and_a_benchmarks_files_in_the_output_root_are_not_served(handler):
    root = handler.store.output_root
    (root / "hidden").mkdir(parents=True)
    (root / "link").symlink_to(__file__)
    for name in ("manifest.jsonl", "hidden/teleoperation_raw.mp4"):
        (root / name).touch()
    async with served(handler, teleop_routes(handler)) as server:
        for name in ("link", "manifest.jsonl", "hidden/teleoperation_raw.mp4"):
            assert await server.status_of(f"/artifact?path={name}") == 403


@in_event_loop
async def test_a_forwarded_port_may_differ_but_the_origin_may_not(handler):
    headers = {"Host": "localhost:18791", "Origin": "http://localhost:18791"}
    async with served(handler) as server:
        response = await server.get("/status", headers=headers)
        assert (await response.json())["server"] == "task3_operator"
        headers["Origin"] = "http://localhost:3000"
        assert await server.status_of("/status", headers=headers) == 403


@in_event_loop
async def test_a_client_that_has_stopped_reading_is_closed_and_troubles_nobody():
    viewer = Viewer(connection := mock.AsyncMock(), None, {})
    for item in ["text"] * 1001 + [b"jpeg"] * 20:
        viewer.put(item)
    await viewer.pump()
    assert connection.mock_calls == [mock.call.close(code=1013, drain=False)]


def test_a_second_address_of_an_interface_is_offered_too(monkeypatch):
    def at(address):
        return [SimpleNamespace(family=socket.AF_INET, address=address)]

    addresses = {"eth0:robot": at("192.0.2.2"), "eth1": at("192.0.2.3")}
    states = {"eth0": SimpleNamespace(isup=True), "eth1": SimpleNamespace(isup=False)}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: addresses)
    monkeypatch.setattr("psutil.net_if_stats", lambda: states)
    listener = SimpleNamespace(family=socket.AF_INET, getsockname=lambda: ("0.0.0.0", 8791))
    assert hosts_of(listener) == ["192.0.2.2", socket.gethostname()]


def test_off_loopback_there_is_always_a_token():
    assert token_for("127.0.0.1") == token_for("::1") == ""
    assert len({token_for("0.0.0.0"), token_for("192.0.2.1"), ""}) == 3


def test_a_trace_over_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "trace.json").touch()
    os.truncate(tmp_path / "trace.json", 600 << 20)
    done = wsp("validate", tmp_path / "trace.json")
    assert done.returncode == 2 and "512 MB" in done.stderr


def test_a_take_that_worldsimprobe_wrote_is_read_where_it_now_lies():
    report = wsp("validate", shared("reference_take"), "--json").json
    assert report["video"]["exists"] and report["order"]["command_count"] > 0
    assert report["failures"] == []
