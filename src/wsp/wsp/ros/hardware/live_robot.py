"""A take on a real robot: its pace, and its free-running cameras in the take's time."""

import logging
import time

from typing_extensions import override
from wsp_msgs import msg

from wsp.ros.graph_output import GraphOutput
from wsp.ros.hardware.world import RobotWorld
from wsp_core import topics
from wsp_core.clock import SAMPLE_S
from wsp_core.control.timeline import Hardware
from wsp_core.robot import Vector
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)

_MOST_MADE_UP_S = 0.1


class LiveRobot(Hardware):
    """Paces a take by the wall clock, and records the robot's cameras as their frames come."""

    def __init__(self, world: RobotWorld, output: GraphOutput) -> None:
        self._world, self._output = world, output

    def begin(self, info: TakeInfo) -> "LiveRobot":
        """Starts afresh for a take, and returns itself."""
        self._info, self._due_s = info, 0.0
        self._last_ns: dict[str, int] = {}
        self._shown: dict[str, float] = {}
        return self

    @override
    def standing_targets(self) -> Vector:
        return self._world.drives.standing_targets()

    @override
    def is_catching_up(self) -> bool:
        return self._world.drives.is_catching_up()

    @override
    def wait_for_sample(self) -> None:
        now_s = time.monotonic()
        self._due_s += SAMPLE_S
        if self._due_s < now_s - _MOST_MADE_UP_S:  # More is written off.
            self._due_s = now_s
        time.sleep(max(0.0, self._due_s - now_s))

    @override
    def restart_pace(self) -> None:
        self._due_s = time.monotonic()

    @override
    def record_frames(self, tick: int) -> None:
        now_s = time.monotonic()
        for feed in self._world.feeds:
            frames = [feed.unrecorded.popleft() for _ in range(len(feed.unrecorded))]
            for captured_s, image in [feed.newest] if tick == 0 and feed.newest else frames:
                stamp_ns = self._info.stamp_ns(tick) - round((now_s - captured_s) * 1e9)
                if stamp_ns <= self._last_ns.get(feed.name, 0):
                    continue  # From while the clock stood still.
                self._last_ns[feed.name] = stamp_ns = max(stamp_ns, self._info.start_stamp_ns)
                self._output.native_image(feed.name, stamp_ns, image, feed.calibration)
        self.preview(tick)
        self.tell_events(record=True)

    def tell_events(self, *, record: bool) -> None:
        """Logs what has gone wrong with the robot, and with `record`, adds it to the open take."""
        while self._world.drives.events:
            _log.warning(event := self._world.drives.events.popleft())
            if record:
                self._output.record(topics.ROBOT_EVENTS, msg.RobotEvent(text=event))

    def preview(self, tick: int) -> None:
        """Shows each camera's newest frame, if it has not been shown."""
        for feed in self._world.feeds:
            if (frame := feed.newest) and frame[0] != self._shown.get(feed.name):
                self._shown[feed.name] = frame[0]
                self._output.native_preview(feed.name, tick, frame[1], feed.unix_s(frame[0]))
