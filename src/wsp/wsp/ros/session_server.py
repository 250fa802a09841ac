"""A `Session` on the graph: its services and commands, as ROS messages and back."""

import contextlib
import time
from functools import partial
from pathlib import Path
from typing import Any

from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.ros.graph_output import GraphOutput
from wsp.ros.operator_link import timing_of
from wsp.ros.real_time import RealTimeLoop
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime
from wsp.ros.sensor_notices import SensorNotices
from wsp.ros.vr_teleop import VrTeleop
from wsp.session.session import Session
from wsp_core import topics
from wsp_core.errors import Refusal, WspError
from wsp_core.records import Command
from wsp_core.takes import EndState

# After an undo, physics catches up in slices, once no further undo seems to be coming.
_UNDO_PAUSE_S = 0.3
_SLICE_S = 0.05


class SessionServer:
    """Its callbacks run one at a time, so a command or a change of take ends before the next."""

    def __init__(
        self, runtime: Runtime, session: Session, output: GraphOutput, stop_node: Any
    ) -> None:
        """`stop_node` listens for the stop. It has a thread of its own, which no command blocks."""
        self._session, self._output, node = session, output, runtime.node
        self._backend, self._interlock = session.parts.backend, session.parts.interlock
        self._undone_s = self._commanded_until_s = 0.0
        self._loop = loop = RealTimeLoop(runtime, session.pacer, output, VrTeleop(output))
        SensorNotices(output, self._interlock, loop.publish_safety)
        self._catching_up = node.create_timer(_SLICE_S / 10, self._catch_up, autostart=False)
        node.create_subscription(msg.Command, topics.COMMANDS, self._on_command, STREAM_QOS)
        node.create_subscription(
            msg.RecorderStatus, topics.RECORDER_STATUS, self._on_recorder_status, LATCHED_QOS
        )
        node.create_subscription(msg.LinkReport, topics.LINK_REPORTS, self._on_report, STREAM_QOS)
        runtime.serve(srv.ListTasks, topics.LIST_TASKS, self._list_tasks)
        runtime.serve(srv.GetEpisode, topics.GET_EPISODE, self._get_episode)
        runtime.serve(srv.StartTake, topics.START_TAKE, self._start)
        runtime.serve(srv.SetDriver, topics.SET_DRIVER, self._set_driver)
        runtime.serve(srv.UndoCommand, topics.UNDO, partial(self._undo, True))
        runtime.serve(srv.UndoCommand, topics.UNDO_ONE, partial(self._undo, False))
        runtime.serve(srv.EndTake, topics.FINISH_TAKE, partial(self._end, "finished"))
        runtime.serve(srv.EndTake, topics.DISCARD_TAKE, partial(self._end, "discarded"))
        loop.inputs.listen_for_stop(stop_node, partial(self._act, "stop"))
        set_safety = node.resolve_service_name(topics.SET_SAFETY)  # With this node's remapping.
        runtime.serve(srv.SetSafety, set_safety, self._set_safety, stop_node)

    def _act(self, action: str) -> None:
        self._interlock.act(action)
        self._loop.publish_safety()

    async def _set_safety(self, request: Any, _response: Any) -> None:
        self._act(request.action.strip().lower())

    async def _set_driver(self, request: Any, _response: Any) -> None:
        self._loop.steer(request.action.strip().lower())

    def _on_command(self, message: Any, delivery: Any) -> None:
        command, link = Command.model_validate(message), self._output.link
        link.unanswered.append(timing := timing_of(message, delivery, self._commanded_until_s))
        try:
            self._session.execute(command, timing.arrived_unix_s)
            self._commanded_until_s = time.time()
            if take := self._session.take:  # Here, as a Session must not fork its user's program.
                take.keep_snapshot()
        except Refusal as error:  # Any other error, such as RoboTwin's death, stops the node.
            self._output.refusal_outside_take(command, str(error))
        if timing in link.unanswered:  # It was refused, so no joint targets followed.
            link.unanswered.remove(timing)

    def _on_report(self, report: Any) -> None:
        if self._session.take:
            self._output.link.record_report(report)

    def _on_recorder_status(self, status: Any) -> None:
        if status.error and (take := self._session.take) and take.info.take_id == status.take_id:
            with contextlib.suppress(WspError):  # The recorder has said why.
                self._session.end_take("finished")

    async def _list_tasks(self, request: Any, response: Any) -> None:
        listings = self._backend.tasks(details=request.details)
        response.tasks_json = f"[{','.join(task.model_dump_json() for task in listings)}]"

    async def _get_episode(self, request: Any, response: Any) -> None:
        reference = self._backend.reference(request.episode_id)
        response.episode_json = reference.episode.model_dump_json()
        response.video_path = str(reference.video)

    async def _start(self, request: Any, response: Any) -> None:
        if request.resume_bag:
            started = self._session.resume_take(Path(request.resume_bag).expanduser())
        else:
            started = self._session.start_take(request.episode_id, request.frame_id, request.mode)
            if self._session.parts.policy and not self._interlock.is_hardware:
                with contextlib.suppress(Refusal):  # While the stop is on, it stays paused.
                    self._loop.steer("hand_back")
        messages.fill(response, started)

    async def _undo(self, past_refusals: bool, _request: Any, response: Any) -> None:
        self._session.undo(past_refusals=past_refusals)
        response.undo, self._undone_s = self._output.last_undo, time.monotonic()
        self._catching_up.reset()

    def _catch_up(self) -> None:
        if self._session.take is None or self._session.take.goal is None:
            self._catching_up.cancel()
        elif time.monotonic() > self._undone_s + _UNDO_PAUSE_S:
            self._session.catch_up(_SLICE_S)

    async def _end(self, state: EndState, request: Any, response: Any) -> None:
        take = self._session.take
        response.bag = str(self._session.end_take(state, request.operator_name) or "")
        response.take_id = take.info.take_id if take else ""
