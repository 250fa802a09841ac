"""A take on a real robot: its pace, and its free-running cameras in the take's time."""

import time

from wsp.ros.hardware.world import RobotWorld
from wsp.ros.streams import Streams
from wsp_core.clock import SAMPLE_S
from wsp_core.robot import Vector
from wsp_core.takes import TakeInfo


class LiveRobot:
    """The timeline's `Hardware`."""

    def __init__(self, world: RobotWorld, streams: Streams, info: TakeInfo) -> None:
        self._world, self._streams, self._info = world, streams, info
        self._due_s = 0.0
        self._last_ns: dict[str, int] = {}
        self._shown: dict[str, float] = {}

    def standing_targets(self) -> Vector:
        return self._world.drives.standing_targets()

    def wait_for_sample(self) -> None:
        now_s = time.monotonic()
        self._due_s = max(self._due_s, now_s - SAMPLE_S / 2) + SAMPLE_S  # Never rushes to catch up.
        time.sleep(self._due_s - now_s)

    def film(self, tick: int) -> None:
        now_s = time.monotonic()
        for feed in self._world.feeds:
            frames = [feed.unrecorded.popleft() for _ in range(len(feed.unrecorded))]
            for captured_s, image in [feed.newest] if tick == 0 and feed.newest else frames:
                stamp_ns = self._info.stamp_ns(tick) - round((now_s - captured_s) * 1e9)
                if stamp_ns <= self._last_ns.get(feed.name, 0):
                    continue  # From while the clock stood still.
                self._last_ns[feed.name] = stamp_ns = max(stamp_ns, self._info.start_stamp_ns)
                self._streams.native_image(feed.name, stamp_ns, image, feed.calibration)
        self.preview(tick)

    def preview(self, tick: int) -> None:
        for feed in self._world.feeds:
            if (frame := feed.newest) and frame[0] != self._shown.get(feed.name):
                self._shown[feed.name] = frame[0]
                self._streams.native_preview(feed.name, tick, frame[1], feed.unix_s(frame[0]))
