"""A client of the console's WebSocket that is not the page."""

import json
import re
import time

from websockets.sync.client import connect


class Client:
    def __init__(self, url, route="ws", **options):
        address = url.replace("http", "ws", 1) + route
        self._connection = connect(address, proxy=None, max_size=None, **options)
        self.seen = []

    def __enter__(self):
        self.socket = self._connection.__enter__()
        self.first = self.until("status")
        return self

    def __exit__(self, *details):
        if details[0] is None:  # The server may hear of the next client before this one's end.
            self.send("release_control")
            while not re.match('{"type": "(control|error)', str(self.socket.recv(timeout=90))):
                pass
        self._connection.__exit__(*details)

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def until(self, kind, condition=lambda _: True):
        deadline_s = time.monotonic() + 90
        while True:
            data = self.socket.recv(timeout=deadline_s - time.monotonic())
            message = (
                {"type": "image", "jpeg": data} if isinstance(data, bytes) else json.loads(data)
            )
            self.seen.append(message)
            assert kind == "error" or message["type"] != "error", message
            if message["type"] == kind and condition(message):
                return message

    def ask(self, kind, reply, **fields):
        self.send(kind, **fields)
        return self.until(reply)

    def start(self, episode_id, frame_id=0):
        self.send("start_session", episode_id=episode_id, frame_id=frame_id)
        self.until("status", lambda status: status["state"] == "initializing")
        return self.until("status", lambda status: status["state"] == "ready")

    def do(self, arm, command, **fields):
        """Returns the status once the command is saved."""
        self.send("command", arm=arm, command=command, **fields)
        number = self.until("status", lambda status: status["state"] == "running")["received"] + 1
        return self.until("status", lambda s: s["state"] == "ready" and s["saved"] >= number)

    def undo(self):
        return self.ask("undo", "undone")

    @property
    def picture(self):
        return next(m["jpeg"] for m in reversed(self.seen) if m["type"] == "image")
