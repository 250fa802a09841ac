"""The console: the operator's web page, joined to the graph."""

import asyncio
import logging
import socket
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from wsp_msgs import msg

from wsp.ros.client import GraphClient
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, Runtime
from wsp.ros.serving import follow_arms, lease_file, page_served, run_page_node
from wsp.settings.configuration import robot_choice, with_first_episode
from wsp.settings.models import DEFAULT_EPISODE_ID, Settings
from wsp.workflows.predicting import Predictions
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
from wsp_core.io.queues import Entry, read_queue
from wsp_core.policies.records import Driver
from wsp_core.records import CommandResult, RecorderStatus, Safety, Verdict
from wsp_data.bags.take import load_take
from wsp_data.export.task3.live_keys import LiveKeys
from wsp_data.library.library import Library
from wsp_sim.robots import robot_name

_log = logging.getLogger(__name__)

_INDEXING_SLICE_S = 2.0
_PROGRESS_PERIOD_S = 0.25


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
    client.follow(Driver, topics.DRIVER_PREVIEW, state.on_driver, LATCHED_QOS)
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


def _options(settings: Settings) -> Options:
    """With the origin and the backend that this graph's takes will have."""
    here = {"backend": "embedded", "robot_name": robot_name(settings.embodiment)}
    if settings.robotwin_root:
        here = {"backend": "robotwin"}
    if settings.robot:
        here = {
            "backend": "robot",
            "origin": "mock" if robot_choice(settings.robot)[1] else "robot",
        }
    return Options.model_validate(settings).model_copy(update=here)


async def _index(library: Library, state: ConsoleState, *, whole: bool) -> None:
    """A queue file needs every take counted first. Otherwise the rest is read between takes."""
    await asyncio.to_thread(library.catch_up, _INDEXING_SLICE_S)
    while whole and library.backlog:
        state.activity = f"Reading {library.backlog} earlier takes, to count them for the queue"
        state.announce()
        await asyncio.to_thread(library.catch_up, _INDEXING_SLICE_S)


async def _first_take(handler: TeleopRequestHandler, runtime: Runtime, given: list[Entry]) -> None:
    """Checks the episodes that the user named, and opens one. The default may be absent."""
    queue = handler.queue
    found = [episode_id(t.task, e.index) for t in await handler.graph.tasks() for e in t.episodes]
    known = {name.lower() for name in found}
    for name in {name for name, _ in given if name.lower() not in known}:
        await handler.graph.episode(name)  # Raises, unless an annotation defines the episode.
    if queue.default_episode_id != DEFAULT_EPISODE_ID or runtime.settings.task:
        await handler.graph.episode(queue.default_episode_id)
    elif not found:
        _log.warning("no task has episodes: collect some, or pass the --task-config that has them")
    elif not given:
        queue.default_episode_id = DEFAULT_EPISODE_ID if DEFAULT_EPISODE_ID in found else found[0]
        await queue.go_on_from_last_take()
    if given:
        try:
            await handler.start_next(Request(type="next"))
        except WspError as error:
            _log.warning(str(error))
    elif runtime.settings.prewarm_default or not handler.options.robotwin_root:
        await handler.start(Request(type="start_session"))


async def _keep_progress(handler: TeleopRequestHandler, library: Library) -> None:
    """A take may end from outside the console, and be labelled from anywhere."""
    state, shown = handler.state, None
    while True:
        take_id = state.info.take_id if state.info else None
        now = (take_id, state.is_open, state.has_moved, library.revision)
        if now != shown and not state.activity:
            shown = now
            with suppress(WspError):  # A node that has gone is reported by the supervisor.
                await handler.refresh_progress()
        await asyncio.sleep(_PROGRESS_PERIOD_S)


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    settings = with_first_episode(runtime.settings)
    options, given = _options(settings), read_queue(settings.queue) if settings.queue else []
    with (
        closing(DiskTakeStore(settings, "arm_bag")) as store,
        closing(GraphClient(runtime)) as client,
        ExitStack() as stack,
    ):
        idle = {"episode_id": options.episode_id, "frame_id": options.frame_id, "output_dir": None}
        state = ConsoleState(LiveKeys(store.output_root), idle)
        state.control.keep_in(lease_file(settings, listener))
        store.is_busy = lambda: state.is_open and state.has_moved
        injection = Injection.model_validate(settings)
        limit_ms = store.thresholds.max_delay_ms
        state.link = ConsoleLink(state.clients, injection, limit_ms, client.report)
        if injection.injected:
            _log.warning(f"injecting {injection.injected}")
        models = stack.enter_context(closing(Predictions(settings, state)))
        handler = TeleopRequestHandler(client, store, state, options, given, models)
        async with page_served(runtime, listener, handler, teleop_routes(handler)):
            follow_arms(client, state)
            _follow_commands(client, state)
            _follow_link(client, state.link)
            await asyncio.gather(
                client.connected(), _index(store.library, state, whole=bool(given))
            )
            await _first_take(handler, runtime, given)
            state.activity = None
            await handler.refresh_progress()
            handler.opened.set()
            _log.info("ready")
            await asyncio.gather(
                store.follow(),
                models.follow(),
                handler.finish_when_left(),
                _keep_progress(handler, store.library),
            )


def main() -> None:
    """Runs the node until it is stopped."""
    run_page_node("console", _serve)


if __name__ == "__main__":
    main()
