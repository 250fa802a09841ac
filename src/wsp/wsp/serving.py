"""What the nodes that serve the page share."""

import asyncio
import signal
import socket
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from aiohttp import web
from sensor_msgs.msg import CompressedImage
from wsp_msgs import msg

from wsp.ros import messages
from wsp.ros.bridge import Bridge
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, Runtime
from wsp_console.access import token_for
from wsp_console.board import Board
from wsp_console.listening import address_of, listen
from wsp_console.server import make_app
from wsp_console.sockets import Clerk
from wsp_core import topics
from wsp_core.records import Telemetry
from wsp_core.takes import TakeEnd, TakeInfo

Body = Callable[[Runtime, socket.socket], Coroutine[Any, Any, None]]


def follow_pictures(bridge: Bridge, board: Board) -> None:
    """The take, its cameras and its telemetry."""
    cameras: set[str] = set()

    def on_image(camera: str, message: Any) -> None:
        board.on_image(camera, messages.stamp_ns(message), bytes(message.data))

    def on_take(message: Any) -> None:
        info = TakeInfo.model_validate_json(message.info_json)
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        board.on_take(info, end)
        for name in {camera.name for camera in info.robot.cameras} - cameras:
            cameras.add(name)
            bridge.subscribe(
                CompressedImage, topics.preview(name), partial(on_image, name), PREVIEW_QOS
            )

    def on_telemetry(message: Any) -> None:
        board.on_telemetry(Telemetry.model_validate(message))

    bridge.subscribe(msg.Take, topics.TAKE, on_take, LATCHED_QOS)
    bridge.subscribe(msg.Telemetry, topics.TELEMETRY_PREVIEW, on_telemetry, LATCHED_QOS)


@asynccontextmanager
async def page_served(
    runtime: Runtime, listener: socket.socket, clerk: Clerk, routes: Iterable[web.RouteDef] = ()
) -> AsyncIterator[None]:
    token = token_for(listener.getsockname()[0])
    runner = web.AppRunner(make_app(clerk, routes, token), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        runtime.say(f"the console is at {address_of(listener, token)}")
        yield
    finally:
        await runner.cleanup()


def serve_until_stopped(body: Body, runtime: Runtime) -> None:
    async def serve() -> None:
        serving, stop = asyncio.create_task(body(runtime, listener)), asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        serving.add_done_callback(lambda _: stop.set())
        await stop.wait()
        serving.cancel()
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()

    listener = listen(runtime.values["host"], runtime.values["port"])
    asyncio.run(serve())
