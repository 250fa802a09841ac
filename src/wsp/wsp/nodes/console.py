"""The console: the operator's web page, joined to the graph."""

import asyncio
import signal
import socket
from functools import partial
from typing import Any

from aiohttp import web
from sensor_msgs.msg import CompressedImage
from wsp_msgs import msg

from wsp.console_backend import ConsoleBackend
from wsp.parameters import DEFAULT_EPISODE_ID
from wsp.ros import messages
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, Runtime, run_node
from wsp_console.board import Board
from wsp_console.desk import Desk
from wsp_console.listening import address_of, listen
from wsp_console.options import Options
from wsp_console.protocol import Request
from wsp_console.server import Server
from wsp_core import topics
from wsp_core.episodes import episode_id
from wsp_core.records import CommandResult, Telemetry, Verdict
from wsp_core.takes import TakeEnd, TakeInfo
from wsp_data.task3.live_keys import LiveKeys


def _follow_graph(backend: ConsoleBackend, board: Board) -> None:
    cameras: set[str] = set()

    def on_image(camera: str, message: Any) -> None:
        board.on_image(camera, messages.stamp_ns(message), bytes(message.data))

    def on_take(message: Any) -> None:
        info = TakeInfo.model_validate_json(message.info_json)
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        board.on_take(info, end)
        for name in {camera.name for camera in info.robot.cameras} - cameras:
            cameras.add(name)
            backend.subscribe(
                CompressedImage, topics.preview(name), partial(on_image, name), PREVIEW_QOS
            )

    def on_result(message: Any) -> None:
        result = CommandResult.model_validate(message)
        board.on_result(result, ours=result.command.sender == backend.sender)

    backend.subscribe(msg.Take, topics.TAKE, on_take, LATCHED_QOS)
    backend.subscribe(msg.CommandResult, topics.RESULTS, on_result)
    backend.subscribe(
        msg.Verdict, topics.VERDICTS, lambda m: board.on_verdict(Verdict.model_validate(m))
    )
    backend.subscribe(
        msg.Telemetry, topics.TELEMETRY, lambda m: board.on_telemetry(Telemetry.model_validate(m))
    )
    backend.subscribe(
        msg.RecorderStatus,
        topics.RECORDER_STATUS,
        lambda m: board.on_saved(m.take_id, m.saved),
        LATCHED_QOS,
    )


async def _settle_default_episode(desk: Desk, runtime: Runtime) -> None:
    """One that the user named must be there. A checkout may well lack the usual one."""
    if desk.default_episode_id != DEFAULT_EPISODE_ID:
        await desk.backend.episode(desk.default_episode_id)
        return
    found = [episode_id(t.task, e.index) for t in await desk.backend.tasks() for e in t.episodes]
    if not found:
        runtime.warn("no task has episodes: collect some, or pass the --task-config that has them")
    elif DEFAULT_EPISODE_ID not in found:
        desk.default_episode_id = found[0]


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    values, backend = runtime.values, ConsoleBackend(runtime)
    options = Options.model_validate(values)
    idle = {"episode_id": options.episode_id, "frame_id": options.frame_id, "output_dir": None}
    board = Board(LiveKeys(backend.output_root), idle)
    desk = Desk(backend, board, options)
    runner = web.AppRunner(Server(desk).app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        runtime.say(f"the console is at {address_of(listener)}")
        _follow_graph(backend, board)
        await backend.connected()
        await _settle_default_episode(desk, runtime)
        if values["prewarm_default"] or not options.robotwin_root:
            await desk.start(Request(type="start_session"))
        board.activity = None
        board.announce()
        desk.opened.set()
        runtime.say("ready")
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
        backend.close()


async def _serve_until_stopped(runtime: Runtime, listener: socket.socket) -> None:
    serving, stop = asyncio.create_task(_serve(runtime, listener)), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    serving.add_done_callback(lambda _: stop.set())
    await stop.wait()
    serving.cancel()
    await asyncio.wait([serving])
    if not serving.cancelled():
        serving.result()


def _run(runtime: Runtime) -> None:
    listener = listen(runtime.values["host"], runtime.values["port"])
    asyncio.run(_serve_until_stopped(runtime, listener))


def main() -> None:
    run_node("console", _run)


if __name__ == "__main__":
    main()
