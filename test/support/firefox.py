"""The system's own Firefox, through WebDriver BiDi. Playwright drives only its patched build."""

import itertools
import json
import shutil
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

from support.product import Running, wait_until

PREFERENCES = {
    # These let a page plug a gamepad into the browser's own service. The second is what Mozilla
    # calls the switch of its test mode, which holds only in this profile and only offline.
    "dom.gamepad.test.enabled": True,
    "security.turn_off_all_security_so_that_viruses_can_take_over_this_computer": True,
    # Everything but loopback goes to a closed port there, so Firefox reports to nobody.
    "network.proxy.type": 1,
    "network.proxy.socks": "127.0.0.1",
    "network.proxy.socks_port": 1,
    "network.proxy.socks5_remote_dns": True,
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
    "network.trr.mode": 5,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, itertools.count()
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=90))
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.context}
        found = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return found["result"].get("value")

    def until(self, expression):
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), expression)

    def press(self, key):
        actions = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self.call("input.performActions", context=self.context, actions=[keyboard])


@contextmanager
def firefox(profile):
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("Firefox is not installed")
    profile.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = ["--headless", "--no-remote", "--profile", str(profile), "--remote-debugging-port=0"]
    offline = {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"}
    with Running([program, *flags], offline) as running:
        address = running.expect(r"listening on (ws://\S+)")[1]
        with connect(f"{address}/session", proxy=None, max_size=None) as socket:
            yield Firefox(socket)
