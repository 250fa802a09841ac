"""Several viewers, a stalled simulator, many takes and the token, on the real graph."""

import json
import socket
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request

import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus

from support.page import Console
from support.product import EPISODE, SMALL, Teleop, fetch, suspended, wait_until
from support.sockets import Client


@pytest.fixture(scope="module")
def teleop(tmp_path_factory, episode_root):
    with Teleop(tmp_path_factory.mktemp("stress"), episode_root, *SMALL) as running:
        yield running


@pytest.fixture
def client(teleop):
    with Client(teleop.url) as client:
        client.start(EPISODE)
        yield client


def test_a_second_tab_watches_until_control_is_handed_over(teleop, browser):
    with Console(browser, teleop.url) as first:
        first.start_take()
        with Console(browser, teleop.url) as second:
            expect(second.page.locator("#chip-control")).to_have_text("Watching")
            second.page.keyboard.press("w")
            expect(second.page.locator("#toast")).to_contain_text("Someone else has control")
            first.page.reload()
            first.wait_until_live()
            assert first.press("q") == ("left · lift", "pass")
            expect(second.page.locator("#command-1")).to_contain_text("left · lift")

            second.page.click("#control")
            expect(first.page.locator("#control")).to_have_text("Hand over")
            first.page.click("#control")
            expect(first.page.locator("#chip-control")).to_have_text("Watching")
            expect(first.page.locator("#finish")).to_be_disabled()
            second.sent = 1
            assert second.press("e") == ("left · delift", "pass")


def test_key_mashing_builds_no_backlog(teleop, client):
    with suspended(teleop.node("simulator")):
        for _ in range(100):
            client.send("keydown", code="KeyQ", scale=0.1)
        for _ in range(96):
            assert "4 commands behind" in client.until("error")["message"]
    assert client.until("status", lambda status: status["state"] == "ready")["received"] == 4


def test_a_viewer_that_never_reads_slows_nobody(teleop, client):
    address = urlsplit(teleop.url)
    with socket.socket() as stuck:
        stuck.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stuck.connect((address.hostname, address.port))
        headers = f"Host: {address.netloc}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        headers += f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n"
        stuck.sendall(f"GET /ws?detail HTTP/1.1\r\n{headers}\r\n".encode())
        assert stuck.recv(12) == b"HTTP/1.1 101"
        for number in range(1, 31):
            assert client.do("left", ("open", "close")[number % 2], scale=4)["saved"] == number


def test_memory_threads_and_files_are_flat_over_40_takes(teleop, client):
    def usage():
        nodes = [teleop.node(name) for name in ("simulator", "recorder", "validator", "console")]
        return [(n.memory_info().rss, n.num_threads(), n.num_fds()) for n in nodes]

    # A world that is kept costs 3 MB, so fifteen of them are several times the allowance.
    readings = []
    for number in range(1, 41):
        client.start(EPISODE)
        if number in (10, 25, 40):
            readings.append(usage())
    for first, middle, last in zip(*readings, strict=True):
        # A leak grows in both halves. The console's background work takes memory just once.
        assert min(middle[0] / first[0], last[0] / middle[0]) < 1.025
        # The console's pool of threads, and its sockets, come and go by ones.
        assert last[1] <= first[1] + 4 and last[2] <= first[2] + 2


def test_with_a_token_nothing_is_served_without_it(tmp_path, episode_root, browser):
    with Teleop(tmp_path, episode_root, *SMALL, env={"WSP_TOKEN": "a secret"}) as teleop:
        bare = teleop.url.partition("?")[0]
        for route in ("", "status", "static/main.js", "status?token=wrong"):
            with pytest.raises(HTTPError, match="401"):
                fetch(bare + route)
        with pytest.raises(InvalidStatus, match="401"), Client(bare):
            pass
        asked = Request(bare + "status", headers={"Authorization": "Bearer a secret"})
        assert json.load(fetch(asked))["state"] == "ready"
        with Console(browser, teleop.url) as console:
            console.wait_until_live()
            assert console.press("q") == ("left · lift", "pass")
            wait_until(lambda: console.page.url == bare, "the token to leave the address bar")
