"""What the nodes that serve the page share."""

import asyncio
import hashlib
import io
import logging
import os
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web
from sensor_msgs.msg import CompressedImage, JointState
from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, Runtime, run_node
from wsp.settings.models import Settings
from wsp_console.operator.humanoid import HumanoidPageState, HumanoidReading
from wsp_console.operator.state import ConsoleState
from wsp_console.server.access import is_loopback, token_for
from wsp_console.server.app import make_app
from wsp_console.server.invitation import invitation_routes
from wsp_console.server.listening import address_of, hosts_of, listen
from wsp_console.server.sockets import RequestHandler
from wsp_core import extras, topics
from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder
from wsp_core.records import Telemetry
from wsp_core.takes import TakeEnd, TakeInfo
from wsp_humanoid.takes import CAMERA_NAME, parse_take

_log = logging.getLogger(__name__)


def follow_arms(bridge: AsyncNode, state: ConsoleState) -> None:
    """Subscribes a page's state to an arm's take, its cameras and its telemetry."""
    cameras: set[str] = set()

    def on_image(camera: str, message: Any) -> None:
        state.on_image(camera, messages.stamp_ns(message), bytes(message.data))

    def on_take(message: Any) -> None:
        info = TakeInfo.model_validate_json(message.info_json)
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        state.on_take(info, end)
        for name in {camera.name for camera in info.robot.cameras} - cameras:
            cameras.add(name)
            bridge.subscribe(
                CompressedImage, topics.preview(name), partial(on_image, name), PREVIEW_QOS
            )

    bridge.subscribe(msg.Take, topics.TAKE, on_take, LATCHED_QOS)
    bridge.follow(Telemetry, topics.TELEMETRY_PREVIEW, state.on_telemetry, LATCHED_QOS)


def follow_humanoid(bridge: AsyncNode, state: HumanoidPageState) -> None:
    """Subscribes a page's state to a humanoid's take, its steps and its camera."""

    def on_take(message: Any) -> None:
        info, end = parse_take(message, topics.HUMANOID_TAKE)
        state.on_take(message.state, info.model_dump(), end.model_dump() if end else None)

    def on_step(message: Any) -> None:
        state.on_step(messages.stamp_ns(message), HumanoidReading.model_validate(message))

    def on_joints(message: Any) -> None:
        state.on_joints(messages.stamp_ns(message), message.position)

    def on_reference(message: Any) -> None:
        state.on_fit(message.fit_error_m, message.fit_error_rad, message.solve_s)

    def on_image(message: Any) -> None:
        state.on_image(CAMERA_NAME, bytes(message.data))

    bridge.subscribe(msg.Take, topics.HUMANOID_TAKE, on_take, LATCHED_QOS)
    bridge.subscribe(msg.HumanoidState, topics.HUMANOID_STATE, on_step, LATCHED_QOS)
    bridge.subscribe(JointState, topics.JOINT_STATES, on_joints, 1)
    bridge.subscribe(msg.Reference, topics.REFERENCE, on_reference, 1)
    bridge.subscribe(CompressedImage, topics.image(CAMERA_NAME), on_image, LATCHED_QOS)


def _invite_headset(listener: socket.socket, address: str) -> ssl.SSLContext:
    extras.require("headset", "cryptography", "segno")
    import segno

    from wsp_console.server.certificate import tls_context

    try:
        tls, fingerprint = tls_context(cache_folder() / "tls", hosts_of(listener))
    except OSError as error:
        raise WspError(f"cannot keep the certificate ({error}): set XDG_CACHE_HOME") from error
    code, drawing = segno.make_qr(address), io.StringIO()
    code.terminal(drawing, compact=True, border=2)
    _log.info(f"a headset opens {address}\n{drawing.getvalue().rstrip()}")
    _log.info(f"it will warn of the certificate, whose SHA-256 is {fingerprint}")
    if is_loopback(listener.getsockname()[0]):
        _log.warning("only this machine can reach it: for the LAN, add --host 0.0.0.0")
    return tls


def lease_file(settings: Settings, listener: socket.socket) -> Path:
    """Where a console keeps who has control, for its next run on this port and bag folder."""
    digest = hashlib.sha256(os.fsencode(Path(settings.bag_root).expanduser().resolve()))
    return cache_folder() / "control" / f"{digest.hexdigest()[:16]}-{listener.getsockname()[1]}"


@asynccontextmanager
async def page_served(
    runtime: Runtime,
    listener: socket.socket,
    handler: RequestHandler,
    routes: Iterable[web.RouteDef] = (),
) -> AsyncIterator[None]:
    """Serves the handler's page and these further routes for as long as the block runs."""
    https = runtime.settings.https
    token = token_for(listener.getsockname()[0], always=https)
    scheme = "https" if https else "http"
    address = address_of(listener, token, scheme, "/vr")
    tls = _invite_headset(listener, address) if https else None
    is_reachable = https and not is_loopback(listener.getsockname()[0])
    routes = [*routes, *invitation_routes(address, is_reachable=is_reachable)]
    runner = web.AppRunner(make_app(handler, routes, token), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener, ssl_context=tls).start()
        _log.info(f"the console is at {address_of(listener, token, scheme)}")
        yield
    finally:
        await runner.cleanup()


def run_page_node(
    name: str, body: Callable[[Runtime, socket.socket], Coroutine[Any, Any, None]]
) -> None:
    """As `run_node`, but opens the port, and runs `body` until that ends or a signal arrives."""

    async def serve(runtime: Runtime) -> None:
        listener = listen(runtime.settings.host, runtime.settings.port)
        serving, stop = asyncio.create_task(body(runtime, listener)), asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        serving.add_done_callback(lambda _: stop.set())
        await stop.wait()
        serving.cancel()
        await asyncio.wait([serving])
        if not serving.cancelled():
            serving.result()

    run_node(name, lambda runtime: asyncio.run(serve(runtime)))
