"""The tracker: the humanoid's policy, physics and bag, against the wall clock."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from wsp_msgs import msg, srv

from wsp.recording import humanoid_messages as messages
from wsp.recording.humanoid_recorder import HumanoidRecorder
from wsp.recording.interfaces import message_class
from wsp.recording.messages import header
from wsp.recording.serializing import from_cdr
from wsp.ros.publishers import Publishers
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp.workflows.humanoid import setup
from wsp_core import topics
from wsp_core.clock import SAMPLE_S, WINDOW_TICKS
from wsp_core.errors import WspError
from wsp_core.takes import EndState
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Tracker
from wsp_humanoid.sim.startup import build_world
from wsp_humanoid.streams import INPUTS, OUTPUTS

_log = logging.getLogger(__name__)


_MOST_BEHIND_S = 0.1  # Further than this is written off, so the clock runs slow.
_MOST_STEPS_AT_ONCE = 3
_INPUT_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)


class _TrackerNode:
    """A take's clock starts with its first reference."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, settings, node = runtime, runtime.settings, runtime.node
        self._conditions, self._network = setup.conditions_of(settings), Network(settings.policy)
        self._recorder = HumanoidRecorder(settings, Publishers(node, OUTPUTS).publish)
        self._recorder.recover()
        self._renderer = setup.renderer(settings)
        self._is_open = False
        self._earlier_ns = range(0)  # The stamps of the take before.
        self._due_s = 0.0
        self._operator_name = ""  # As the page last gave it.

        self._clock = node.create_publisher(Clock, topics.CLOCK, 1)
        self._timer = node.create_timer(SAMPLE_S, self._tick, autostart=False)
        self._open()
        for stream in INPUTS:
            kind, on_input = message_class(stream.type), partial(self._on_input, stream.topic)
            node.create_subscription(kind, stream.topic, on_input, _INPUT_QOS, raw=True)
        node.create_subscription(String, topics.OPERATOR_NAME, self._on_name, LATCHED_QOS)
        runtime.serve(srv.StartTake, topics.START_TAKE, self._start)
        runtime.serve(srv.EndTake, topics.FINISH_TAKE, partial(self._end, "finished"))
        runtime.serve(srv.EndTake, topics.DISCARD_TAKE, partial(self._end, "discarded"))

    def _open(self) -> None:
        settings, conditions = self._runtime.settings, self._conditions
        name = Path(settings.motion).stem
        info = setup.new_info(name, settings, self._network, conditions, self._renderer)
        self._earlier_ns = range(self._earlier_ns.stop or info.start_stamp_ns, info.start_stamp_ns)
        self._world = build_world(info.start_pose_rad, info.camera)
        self._tracker = Tracker(self._world, self._network, conditions)
        try:
            self._recorder.open(info)
            self._recorder.add(self._tracker.last, self._world.render)
        except OSError as error:
            raise WspError(f"cannot write the bag ({error}): check --bag-root") from error
        self._is_open = True

    async def _start(self, request: Any, response: Any) -> None:
        if request.resume_bag:
            raise WspError("a humanoid's take cannot be continued: start a new one")
        self.close("finished")
        self._open()
        response.take_id = self._recorder.info.take_id

    async def _end(self, state: EndState, request: Any, response: Any) -> None:
        if not self._is_open:
            raise WspError("no take is open: start one first")
        response.take_id = self._recorder.info.take_id
        response.bag = str(self.close(state, operator_name=request.operator_name) or "")

    def _on_name(self, message: Any) -> None:
        self._operator_name = message.data

    def _on_input(self, topic: str, cdr: bytes) -> None:
        if not self._is_open:
            return
        is_waiting = self._timer.is_canceled()
        if topic == topics.REFERENCE:
            frame = messages.to_frame(from_cdr(cdr, msg.Reference))
            if is_waiting and frame.stamp_ns in self._earlier_ns:
                return  # It was on its way while this take opened.
            self._tracker.submit(frame)
            if is_waiting:
                self._due_s = time.monotonic() + SAMPLE_S
                self._timer.reset()
        elif is_waiting:
            return
        with self._writing():
            self._recorder.store(topic, cdr)

    def _tick(self) -> None:
        self._due_s = max(self._due_s, time.monotonic() - _MOST_BEHIND_S)
        for _ in range(_MOST_STEPS_AT_ONCE):
            if not self._is_open or self._due_s > time.monotonic() + SAMPLE_S / 2:
                return
            self._due_s += SAMPLE_S
            with self._writing():
                self._step()

    def _step(self) -> None:
        step = self._tracker.step()
        self._recorder.add(step, self._world.render)
        self._clock.publish(Clock(clock=header(self._recorder.info.stamp_ns(step.tick)).stamp))
        if step.mode == "fallen":
            self.close("finished", cause="the robot fell")
        elif step.tick % WINDOW_TICKS == 0 and (problem := self._recorder.space_problem()):
            self.close("interrupted", cause=problem)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.close("interrupted", cause=f"writing the bag failed ({error.strerror or error})")

    def close(self, state: EndState, *, operator_name: str = "", cause: str = "") -> Path | None:
        """Ends the take, if one is open, and returns its bag unless its clock never ran."""
        was_open, self._is_open = self._is_open, False
        self._timer.cancel()
        if not was_open:
            return None
        name = operator_name or self._operator_name or self._runtime.settings.operator_name
        end, folder = self._recorder.close(state, self._tracker.guard.skipped, name, cause)
        if folder:
            _log.info(f"{end.state} take{f' ({end.cause})' if end.cause else ''}: {folder}")
        return folder


def _run(runtime: Runtime) -> None:
    tracker = _TrackerNode(runtime)
    try:
        runtime.spin()
    finally:
        tracker.close("interrupted", cause="wsp was stopped")


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("tracker", _run)


if __name__ == "__main__":
    main()
