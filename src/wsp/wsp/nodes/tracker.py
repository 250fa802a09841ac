"""The tracker: the humanoid's policy, physics and bag, against the wall clock."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from wsp_msgs import msg, srv

from wsp.recording import humanoid_messages as messages
from wsp.recording.humanoid import INPUTS, OUTPUTS, HumanoidRecording, bag_root
from wsp.recording.interfaces import message_class
from wsp.recording.messages import header
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime, run_node
from wsp.workflows.humanoid import setup as setting
from wsp_core import topics
from wsp_core.clock import SAMPLE_S, WINDOW_TICKS
from wsp_core.errors import WspError
from wsp_core.takes import EndState
from wsp_data.bags.cdr import TF_TYPE
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Tracker
from wsp_humanoid.data.recovery import recover_crashed

_log = logging.getLogger(__name__)


_MOST_BEHIND_S = 0.1  # Further than this is written off, so the clock runs slow.
_MOST_STEPS_AT_ONCE = 3
_INPUT_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
_NO_TAKE = "no take is open: start one first"


class TrackerNode:
    """A take's clock starts with its first reference."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, settings, node = runtime, runtime.settings, runtime.node
        self._conditions, self._network = setting.conditions_of(settings), Network(settings.policy)
        _log.info(f"recording to {bag_root(settings)}")
        recover_crashed(bag_root(settings))
        self._renderer = setting.renderer(settings)
        self._recording: HumanoidRecording | None = None
        self._earlier_ns = range(0)  # The stamps of the take before.
        self._due_s = 0.0
        self._publishers = {}
        frames = {topics.TF: (TF_TYPE, False), topics.TF_STATIC: (TF_TYPE, True)}
        for topic, (kind, latched) in (OUTPUTS | frames).items():
            with suppress(ImportError):  # The wheels have no tf2_msgs.
                qos = LATCHED_QOS if latched else STREAM_QOS
                self._publishers[topic] = node.create_publisher(message_class(kind), topic, qos)
        self._clock = node.create_publisher(Clock, topics.CLOCK, 1)
        self._timer = node.create_timer(SAMPLE_S, self._tick, autostart=False)
        self._open()
        for topic, kind in INPUTS.items():
            hear = partial(self._hear, topic)
            node.create_subscription(message_class(kind), topic, hear, _INPUT_QOS, raw=True)
        runtime.serve(srv.StartTake, topics.START_TAKE, self._start)
        runtime.serve(srv.EndTake, topics.FINISH_TAKE, partial(self._end, "finished"))
        runtime.serve(srv.EndTake, topics.DISCARD_TAKE, partial(self._end, "discarded"))

    def _publish(self, topic: str, message: Any) -> None:
        if topic in self._publishers:
            self._publishers[topic].publish(message)

    def _open(self) -> None:
        settings, conditions = self._runtime.settings, self._conditions
        name = Path(settings.motion).stem
        info = setting.new_info(name, settings, self._network, conditions, self._renderer)
        self._earlier_ns = range(self._earlier_ns.stop or info.start_stamp_ns, info.start_stamp_ns)
        self._world = setting.build_world(info.start_pose_rad, info.camera)
        self._tracker = Tracker(self._world, self._network, conditions)
        try:
            recording = HumanoidRecording(info, settings, self._publish)
            recording.add(self._tracker.last, self._world.render)
        except OSError as error:
            raise WspError(f"cannot write the bag ({error}): check --bag-root") from error
        self._recording = recording

    async def _start(self, request: Any, response: Any) -> None:
        if request.resume_bag:
            raise WspError("a humanoid's take cannot be continued: start a new one")
        self.close("finished")
        self._open()
        assert self._recording is not None
        response.take_id = self._recording.info.take_id

    async def _end(self, state: EndState, request: Any, response: Any) -> None:
        if self._recording is None:
            raise WspError(_NO_TAKE)
        response.take_id = self._recording.info.take_id
        response.bag = str(self.close(state, operator_name=request.operator_name) or "")

    def _hear(self, topic: str, cdr: bytes) -> None:
        if (recording := self._recording) is None:
            return
        is_waiting = self._timer.is_canceled()
        if topic == topics.REFERENCE:
            frame = messages.to_frame(deserialize_message(cdr, msg.Reference))
            if is_waiting and frame.stamp_ns in self._earlier_ns:
                return  # It was on its way while this take opened.
            self._tracker.hear(frame)
            if is_waiting:
                self._due_s = time.monotonic() + SAMPLE_S
                self._timer.reset()
        elif is_waiting:
            return
        with self._writing():
            recording.store(topic, cdr)

    def _tick(self) -> None:
        self._due_s = max(self._due_s, time.monotonic() - _MOST_BEHIND_S)
        for _ in range(_MOST_STEPS_AT_ONCE):
            if self._recording is None or self._due_s > time.monotonic() + SAMPLE_S / 2:
                return
            self._due_s += SAMPLE_S
            with self._writing():
                self._step(self._recording)

    def _step(self, recording: HumanoidRecording) -> None:
        step = self._tracker.step()
        recording.add(step, self._world.render)
        self._clock.publish(Clock(clock=header(recording.info.stamp_ns(step.tick)).stamp))
        if step.mode == "fallen":
            self.close("finished", cause="the robot fell")
        elif step.tick % WINDOW_TICKS == 0 and (problem := recording.space_problem()):
            self.close("interrupted", cause=problem)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close("interrupted", cause=f"writing the bag failed ({error.strerror or error})")

    def close(self, state: EndState, *, operator_name: str = "", cause: str = "") -> Path | None:
        recording, self._recording = self._recording, None
        self._timer.cancel()
        if recording is None:
            return None
        name = operator_name or self._runtime.settings.operator_name
        end = recording.ending(state, self._tracker.guard.skipped, name, cause)
        try:
            folder = recording.close(end)
        except OSError as error:
            recording.abandon()
            cause = f"writing the bag failed ({error.strerror or error}): run wsp recover on it"
            folder = recording.folder
            end = end.model_copy(update={"state": "interrupted", "cause": cause})
        self._publish(topics.HUMANOID_TAKE, messages.of_take(recording.info, end))
        if folder:
            _log.info(f"{end.state} take{f' ({cause})' if cause else ''}: {folder}")
        return folder


def _run(runtime: Runtime) -> None:
    tracker = TrackerNode(runtime)
    try:
        runtime.spin()
    finally:
        tracker.close("interrupted", cause="wsp was stopped")


def main() -> None:
    run_node("tracker", _run)


if __name__ == "__main__":
    main()
