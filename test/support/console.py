"""The console's server in the test's own process, with a double in place of the graph."""

import asyncio
import functools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from aiohttp import WSMsgType, web
from aiohttp.test_utils import TestClient, TestServer

from support.recorded import STEPS
from wsp.settings.models import Settings
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.operator.options import Options
from wsp_console.operator.requests import TeleopRequestHandler
from wsp_console.operator.state import ConsoleState
from wsp_console.server.app import make_app
from wsp_console.server.routes import teleop_routes
from wsp_core.episodes import ListedEpisode, TaskListing
from wsp_core.errors import WspError
from wsp_core.records import Safety
from wsp_data.bags.take import load_take
from wsp_data.export.task3.live_keys import LiveKeys

TASKS = ("stack_blocks_two", "stack_blocks_three")


@functools.cache
def recorded_take():
    return load_take(STEPS)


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

    def drive(self, drive, _sampled_ns):
        self.calls.append(("drive", drive))

    def name_operator(self, name):
        self.calls.append(("name", name))

    async def tasks(self, details=False):
        episodes = [ListedEpisode(index=n, video_path="", annotated=False) for n in range(3)]
        return [TaskListing(task=task, label=task, episodes=episodes) for task in TASKS]

    async def episode(self, _episode_id):
        raise WspError("the double has no episodes")

    async def start(self, _episode_id, _frame_id):
        self.calls.append(("start",))

    async def end(self, operator_name, *, discard=False):
        await asyncio.sleep(0)
        self.calls.append(("discard" if discard else "finish", operator_name))


def open_console(folder, graph=None, queue=(), **options):
    """The arms' request handler on the bags under `folder`, with a take open. Close its store."""
    settings = Settings(
        bag_root=str(folder / "bags"), output_root=str(folder / "out"), allow_scripted=True
    )
    state = ConsoleState(LiveKeys(Path()), {})
    state.on_take(recorded_take().info.model_copy(update={"take_id": "open"}), None)
    state.activity, state.safety = None, Safety(armed=True)
    state.control.keep_in(folder / "control")
    chosen = Options.model_validate(settings).model_copy(update=options)
    store = DiskTakeStore(settings, "arm_bag")
    return TeleopRequestHandler(graph or GraphDouble(), store, state, chosen, list(queue))


@contextmanager
def serving(handler, port=0):
    """For a browser, from a thread. Yields the address, and a function that calls in its loop."""
    loop = asyncio.new_event_loop()
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()

    def wait_for(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result(60)

    async def begin():
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        handler.opened.set()

    async def end():
        await runner.cleanup()
        for task in asyncio.all_tasks() - {asyncio.current_task()}:
            task.cancel()

    runner = web.AppRunner(make_app(handler, teleop_routes(handler), ""), shutdown_timeout=0.2)
    wait_for(begin())
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/", loop.call_soon_threadsafe
    finally:
        wait_for(end())
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        handler.store.close()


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

    async def role(self):
        """Who has control and who asks for it, as this page was last told."""
        await self.send("ping")
        await self.until("pong")
        last = [message for message in self.seen if message["type"] == "control"][-1]
        return last["holder"], last["asker"]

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
