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
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp_console.board import Board
from wsp_console.desk import Desk
from wsp_console.listening import address_of, listen
from wsp_console.server import Server
from wsp_core import topics
from wsp_core.records import CommandResult, Telemetry, Verdict
from wsp_core.takes import TakeEnd, TakeInfo


def _follow_graph(backend: ConsoleBackend, board: Board) -> None:
    cameras: set[str] = set()

    def on_image(camera: str, message: Any) -> None:
        board.on_image(camera, bytes(message.data))

    def on_take(message: Any) -> None:
        info = TakeInfo.model_validate_json(message.info_json)
        end = TakeEnd.model_validate_json(message.end_json) if message.end_json else None
        board.on_take(info, end)
        for name in {camera.name for camera in info.robot.cameras} - cameras:
            cameras.add(name)
            # Latched: the clock stands still between commands, so no other frame is coming.
            backend.subscribe(
                CompressedImage, topics.preview(name), partial(on_image, name), LATCHED_QOS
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


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    values, board = runtime.values, Board()
    backend = ConsoleBackend(runtime)
    desk = Desk(backend, board, episode_id=values["episode_id"], frame_id=values["frame_id"])
    desk.operator_name = values["operator_name"]
    runner = web.AppRunner(Server(desk).app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        runtime.say(f"the console is at {address_of(listener)}")
        _follow_graph(backend, board)
        await backend.connected()
        await desk.start(desk.default_episode_id, desk.default_frame_id)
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
