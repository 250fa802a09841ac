"""Owns the take, and runs commands in a world: the simulator's or a real robot's."""

import contextlib
import logging
import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from std_msgs.msg import String
from wsp_msgs import msg, srv

from wsp.backends import Backend, camera_choice
from wsp.recording import messages
from wsp.ros.operator_link import timing_of
from wsp.ros.realtime import RealTime
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime
from wsp.ros.streams import Streams
from wsp.ros.vr_teleop import StereoHead, VrTeleop
from wsp.session.open_take import OpenTake
from wsp.session.take_setup import set_up_take
from wsp.settings.parameters import PARAMETERS
from wsp_core import topics
from wsp_core.clock import TICK_HZ
from wsp_core.control.history import Checkpoint
from wsp_core.control.timeline import Hardware
from wsp_core.errors import WspError
from wsp_core.records import Command
from wsp_core.safety.interlock import Interlock
from wsp_core.takes import TakeInfo, TakeSettings
from wsp_core.world import World

_log = logging.getLogger(__name__)


_RECORDER_DEADLINE_S = 600.0  # It may be copying a long take.
_MATCH_DEADLINE_S = 5.0

# After an undo, physics catches up in slices, once no further undo seems to be coming.
_UNDO_PAUSE_S = 0.3
_SLICE_S = 0.05

_REAL_TIME_SIZE = "320x240"

_NO_STEPS = "this take is continuous: start one in step mode"
_NO_TAKE = "no take is open: start one first"


class SessionServer:
    """Its callbacks share one group, so a command or a change of take finishes before the next."""

    def __init__(
        self,
        runtime: Runtime,
        backend: Backend,
        settings: TakeSettings,
        streams: Streams,
        interlock: Interlock,
        head: StereoHead | None,
    ) -> None:
        self._runtime = runtime
        self._backend = backend
        self._settings = settings
        self._take: OpenTake | None = None
        self._last_stamp_ns = 0
        self._undone_s = 0.0
        self._commanded_until_s = 0.0
        node = runtime.node
        self._streams = streams
        self._interlock = interlock
        self._immersion = VrTeleop(streams, head)
        self.real_time = RealTime(runtime, streams, interlock, self._immersion)
        self._takes = node.create_publisher(msg.Take, topics.TAKE, LATCHED_QOS)
        self._undos = node.create_publisher(msg.Undo, topics.UNDOS, STREAM_QOS)
        self._description = node.create_publisher(
            String, streams.source(topics.ROBOT_DESCRIPTION), LATCHED_QOS
        )
        self._open_bag, self._rewind_bag, self._close_bag = (
            node.create_client(kind, name, callback_group=runtime.background)
            for kind, name in (
                (srv.OpenBag, topics.OPEN_BAG),
                (srv.RewindBag, topics.REWIND_BAG),
                (srv.CloseBag, topics.CLOSE_BAG),
            )
        )
        self._catching_up = node.create_timer(_SLICE_S / 10, self._catch_up, autostart=False)
        node.create_subscription(msg.Command, topics.COMMANDS, self._on_command, STREAM_QOS)
        node.create_subscription(
            msg.RecorderStatus, topics.RECORDER_STATUS, self._on_recorder_status, LATCHED_QOS
        )
        node.create_subscription(msg.LinkReport, topics.LINK_REPORTS, self._on_report, STREAM_QOS)
        runtime.serve(srv.ListTasks, topics.LIST_TASKS, self._list_tasks)
        runtime.serve(srv.GetEpisode, topics.GET_EPISODE, self._get_episode)
        runtime.serve(srv.StartTake, topics.START_TAKE, self._start)
        runtime.serve(srv.UndoCommand, topics.UNDO, self._undo)
        runtime.serve(srv.EndTake, topics.FINISH_TAKE, self._finish)
        runtime.serve(srv.EndTake, topics.DISCARD_TAKE, self._discard)

    def listen_for_stop(self, node: Any) -> None:
        """On hardware, `node` is one that a running command does not block."""
        self.real_time.inputs.listen_for_stop(node, lambda: self._interlock.act("stop"))
        self._runtime.serve(srv.SetSafety, topics.SET_SAFETY, self._set_safety, node)

    async def _set_safety(self, request: Any, _response: Any) -> None:
        self._interlock.act(request.action.strip().lower())

    def _hardware(self, _info: TakeInfo) -> Hardware | None:
        return None

    async def _on_command(self, message: Any, delivery: Any) -> None:
        await self._replay_for(math.inf)
        command, take = Command.model_validate(message), self._take
        if take is None or take.continuous:
            self._streams.refusal_outside_take(command, _NO_STEPS if take else _NO_TAKE)
            return
        self._streams.link.unanswered = [timing_of(message, delivery, self._commanded_until_s)]
        result = take.execute(command, time.time())
        self._streams.link.unanswered.clear()  # If it was refused.
        self._commanded_until_s = time.time()
        self._last_stamp_ns = max(self._last_stamp_ns, take.info.stamp_ns(result.after.tick))
        self._streams.result(result)

    def _on_report(self, report: Any) -> None:
        if self._take is not None:
            self._streams.link.hear_report(report)

    async def _on_recorder_status(self, status: Any) -> None:
        if status.error and self._take and self._take.info.take_id == status.take_id:
            with contextlib.suppress(WspError):  # The recorder has said why.
                await self._close("", discard=False)

    async def _list_tasks(self, request: Any, response: Any) -> None:
        listings = self._backend.tasks(details=request.details)
        response.tasks_json = f"[{','.join(task.model_dump_json() for task in listings)}]"

    async def _get_episode(self, request: Any, response: Any) -> None:
        source = self._backend.source(request.episode_id)
        response.episode_json = source.episode.model_dump_json()
        response.video_path = str(source.video)

    async def _start(self, request: Any, response: Any) -> None:
        # The new world comes first: if the request is bad, the open take goes on.
        if request.resume_bag:
            response.take_id = await self._resume(Path(request.resume_bag).expanduser())
            return
        settings, cameras = self._runtime.settings, None
        mode = PARAMETERS["mode"].check(request.mode or self._settings.mode)
        is_built_in = self._backend.name == "embedded"
        if mode == "continuous" and is_built_in and settings.head_camera_size == "auto":
            cameras = camera_choice(replace(settings, head_camera_size=_REAL_TIME_SIZE))
        if self._take and self._take.continuous:  # It has yet to come to rest.
            reached_ns = self._take.info.stamp_ns(self._take.timeline.tick + 2 * TICK_HZ)
            self._last_stamp_ns = max(self._last_stamp_ns, reached_ns)
        stage = set_up_take(
            self._backend,
            request.episode_id,
            request.frame_id,
            settings=self._settings.model_copy(update={"mode": mode}),
            frame_ticks=TICK_HZ // settings.camera_fps,
            cameras=cameras,
            after_ns=self._last_stamp_ns,
        )
        await self._open(stage.info, stage.world)
        self._take = self.real_time.take = OpenTake.begin(
            self._backend, stage, self._streams, self._interlock, self._hardware(stage.info)
        )
        response.take_id = stage.info.take_id
        response.annotation = stage.annotation
        response.annotation_created = stage.annotation_created

    async def _resume(self, path: Path) -> str:
        take, bag, end = OpenTake.resume(self._backend, path, self._streams, self._interlock)
        assert take.world is not None
        await self._open(take.info, take.world, str(bag))
        self._take = self.real_time.take = take
        self._undos.publish(_undo_message(take.info, end, take.undos))
        take.show(end)
        return take.info.take_id

    async def _open(self, info: TakeInfo, world: World, resume_bag: str = "") -> None:
        streams, opening = self._streams, messages.take_message(info, None, info.start_stamp_ns)
        try:
            if self._take is not None:
                await self._close("", discard=False)
            streams.begin(info, self._immersion.topics(info))
            await self._ask_recorder(
                self._open_bag,
                take=opening,
                robot_description=world.urdf,
                streams=streams.manifest(),
                resume_bag=resume_bag,
            )
        except WspError:
            world.close()
            raise
        self._last_stamp_ns = max(self._last_stamp_ns, info.start_stamp_ns)
        # If a listener never matches, go on: anything that the recorder misses is counted.
        await self._runtime.until(
            lambda: streams.heard_by("recorder") and streams.heard_by("validator", topics.RESULTS),
            _MATCH_DEADLINE_S,
        )
        self._description.publish(String(data=world.urdf))
        self._takes.publish(opening)

    async def _undo(self, _request: Any, response: Any) -> None:
        if (take := self._take) is None:
            raise WspError(_NO_TAKE)
        undo = response.undo = _undo_message(take.info, take.last_checkpoint(), take.undos + 1)
        await self._ask_recorder(self._rewind_bag, undo=undo, streams=self._streams.manifest())
        self._undos.publish(undo)
        take.undo()
        self._undone_s = time.monotonic()
        self._catching_up.reset()

    async def _catch_up(self) -> None:
        if self._take is None or self._take.goal is None:
            self._catching_up.cancel()
        elif time.monotonic() > self._undone_s + _UNDO_PAUSE_S:
            await self._replay_for(_SLICE_S)

    async def _replay_for(self, most_s: float) -> None:
        try:
            if self._take is not None:
                self._take.catch_up(most_s)
        except WspError as error:
            _log.warning(f"{error}. It is finished where the undo left it")
            await self._close("", discard=False)

    async def _finish(self, request: Any, response: Any) -> None:
        closed = await self._close(request.operator_name, discard=False)
        response.take_id, response.bag = closed.take.take_id, closed.bag

    async def _discard(self, request: Any, response: Any) -> None:
        closed = await self._close(request.operator_name, discard=True)
        response.take_id, response.bag = closed.take.take_id, closed.bag

    async def _close(self, operator_name: str, *, discard: bool) -> Any:
        if self._take is None:
            raise WspError(_NO_TAKE)
        self.real_time.finish()
        self._last_stamp_ns = max(
            self._last_stamp_ns, self._take.info.stamp_ns(self._take.timeline.tick)
        )
        self._take.close()
        self._take = None
        closed = await self._ask_recorder(
            self._close_bag,
            discard=discard,
            operator_name=operator_name,
            streams=self._streams.manifest(),
        )
        self._takes.publish(closed.take)
        return closed

    async def _ask_recorder(self, client: Any, **fields: object) -> Any:
        if await self._runtime.until(client.service_is_ready, _RECORDER_DEADLINE_S):
            future = client.call_async(client.srv_type.Request(**fields))
            if await self._runtime.until(future.done, _RECORDER_DEADLINE_S):
                if not future.result().success:
                    raise WspError(future.result().message)
                return future.result()
        raise WspError("the recorder does not answer: check that its node is running")


def _undo_message(info: TakeInfo, mark: Checkpoint, undos: int) -> Any:
    at = messages.header(info.stamp_ns(mark.tick))
    return msg.Undo(header=at, take_id=info.take_id, number=mark.number, undos=undos)
