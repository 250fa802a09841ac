"""The console: the operator's web page, joined to the graph."""

import asyncio
import logging
import socket
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from wsp_msgs import msg

from wsp.ros.client import GraphClient
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, Runtime
from wsp.ros.serving import follow_arms, page_served, run_page_node
from wsp.settings.models import DEFAULT_EPISODE_ID
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.operator.command_log import CommandLog
from wsp_console.operator.options import Options
from wsp_console.operator.requests import TeleopRequestHandler
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_console.server.routes import teleop_routes
from wsp_console.video.operator_link import ConsoleLink
from wsp_console.video.stream import View
from wsp_core import topics
from wsp_core.episodes import episode_id
from wsp_core.errors import WspError
from wsp_core.inputs.operator_link import Injection, InputTiming
from wsp_core.io.queues import Entry, parse_queue
from wsp_core.io.text import read_text
from wsp_core.records import CommandResult, RecorderStatus, Safety, Verdict
from wsp_data.bags.take import load_take
from wsp_data.export.task3.live_keys import LiveKeys

_log = logging.getLogger(__name__)


def _follow_commands(client: GraphClient, state: ConsoleState) -> None:
    tasks: set[asyncio.Task[None]] = set()

    async def on_undo(undo: Any) -> None:
        await state.until(lambda: state.recorder.take_id == undo.take_id and state.is_open)
        log = state.log
        if undo.number > log.received:  # A take that goes on from an earlier run.
            take = await asyncio.to_thread(load_take, Path(state.recorder.bag))
            log = CommandLog(take.results, take.verdicts)
        state.show_log(log.up_to(undo.number), undo.undos)

    def relay_undo(undo: Any) -> None:
        tasks.add(task := asyncio.create_task(on_undo(undo)))
        task.add_done_callback(tasks.discard)

    client.follow(Safety, topics.SAFETY, state.on_safety, LATCHED_QOS)
    client.subscribe(msg.Undo, topics.UNDOS, relay_undo)
    client.follow(CommandResult, topics.RESULTS, state.on_result)
    client.follow(Verdict, topics.VERDICTS, state.on_verdict)
    client.follow(RecorderStatus, topics.RECORDER_STATUS, state.on_recorder, LATCHED_QOS)


def _follow_link(client: GraphClient, link: ConsoleLink) -> None:
    def on_view(kind: str, message: Any) -> None:
        view = View(
            take_id=message.take_id,
            sequence=message.sequence,
            tick=message.tick,
            captured_unix_s=message.captured_unix_s,
            gaze_rad=message.gaze_rad.tolist(),
            bounds=[picture.bounds.tolist() for picture in message.pictures],
            jpegs=[bytes(picture.data) for picture in message.pictures],
        )
        link.on_view(kind, view)

    for kind, topic in topics.VIEWS.items():
        client.subscribe(msg.View, topic, partial(on_view, kind), PREVIEW_QOS)
    client.follow(InputTiming, topics.INPUT_TIMINGS, link.on_input)


async def _first_take(handler: TeleopRequestHandler, runtime: Runtime, queue: list[Entry]) -> None:
    """Checks the episodes that the user named, and opens one. The default may be absent."""
    found = [episode_id(t.task, e.index) for t in await handler.graph.tasks() for e in t.episodes]
    known = {name.lower() for name in found}
    for name in {name for name, _ in queue if name.lower() not in known}:
        await handler.graph.episode(name)  # Raises, unless an annotation defines the episode.
    if handler.default_episode_id != DEFAULT_EPISODE_ID:
        await handler.graph.episode(handler.default_episode_id)
    elif not found:
        _log.warning("no task has episodes: collect some, or pass the --task-config that has them")
    elif DEFAULT_EPISODE_ID not in found:
        handler.default_episode_id = found[0]
    if queue:
        try:
            await handler.start_next(Request(type="next"))
        except WspError as error:
            _log.warning(str(error))
    elif runtime.settings.prewarm_default or not handler.options.robotwin_root:
        await handler.start(Request(type="start_session"))


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    options, path = Options.model_validate(runtime.settings), runtime.settings.queue
    queue = parse_queue(read_text(Path(path).expanduser()), path) if path else []
    with closing(DiskTakeStore(runtime.settings)) as store, closing(GraphClient(runtime)) as client:
        idle = {"episode_id": options.episode_id, "frame_id": options.frame_id, "output_dir": None}
        state = ConsoleState(LiveKeys(store.output_root), idle)
        injection = Injection.model_validate(runtime.settings)
        limit_ms = store.thresholds.max_delay_ms
        state.link = ConsoleLink(state.clients, injection, limit_ms, client.report)
        if injection.injected:
            _log.warning(f"injecting {injection.injected}")
        handler = TeleopRequestHandler(client, store, state, options, queue)
        async with page_served(runtime, listener, handler, teleop_routes(handler)):
            follow_arms(client, state)
            _follow_commands(client, state)
            _follow_link(client, state.link)
            await client.connected()
            await _first_take(handler, runtime, queue)
            state.activity = None
            await handler.refresh_progress()
            handler.opened.set()
            _log.info("ready")
            while True:  # A take may also end from outside the console.
                await state.until(lambda: state.is_open)
                await state.until(lambda: not state.is_open)
                await handler.refresh_progress()


def main() -> None:
    """Runs the node until it is stopped."""
    run_page_node("console", _serve)


if __name__ == "__main__":
    main()
