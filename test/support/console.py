"""The console's server in the test's own process, with a double in place of the graph."""

import asyncio
import functools
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from aiohttp import WSMsgType
from aiohttp.test_utils import TestClient, TestServer

from wsp_console.server.app import make_app


def in_event_loop(test):
    """The loop has a thread of its own, as Playwright may have left one running in this thread."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, asyncio.wait_for(test(*arguments, **fixtures), 30)).result()

    return run


class GraphDouble:
    """Keeps each call, and never finishes a command."""

    def __init__(self):
        self.calls = []

    def send(self, command, _sampled_ns):
        self.calls.append(("send", command))
        return command

    def track(self, tracking, _sampled_ns):
        self.calls.append(("track", tracking))

    def stop(self):
        self.calls.append(("stop",))

    async def start(self, _episode_id, _frame_id):
        self.calls.append(("start",))

    async def end(self, operator_name, *, discard=False):
        await asyncio.sleep(0)
        self.calls.append(("discard" if discard else "finish", operator_name))


class Socket:
    def __init__(self, raw):
        self.raw, self.seen = raw, []

    async def send(self, kind, **fields):
        await self.raw.send_json({"type": kind, **fields})

    async def until(self, kind):
        while True:
            data = await self.raw.receive()
            is_image = data.type == WSMsgType.BINARY
            message = {"type": "image", "jpeg": data.data} if is_image else json.loads(data.data)
            self.seen.append(message)
            if message["type"] == kind:
                return message

    async def error(self, kind, **fields):
        await self.send(kind, **fields)
        return (await self.until("error"))["message"]

    async def sync(self):
        """Returns what has arrived by the time the server has read all that was sent."""
        self.seen = []
        await self.send("ping")
        await self.until("pong")
        return self.seen[:-1]


class Served(TestClient):
    async def socket(self, query=""):
        return Socket(await self.ws_connect(f"/ws{query}"))

    async def status_of(self, route, **options):
        return (await self.get(route, **options)).status


@asynccontextmanager
async def served(handler, routes=(), token=""):
    async with Served(TestServer(make_app(handler, routes, token))) as client:
        yield client
