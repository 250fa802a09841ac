"""The motion player: a BVH file as body poses, or a clip as references, once in each take.

It keeps to the tracker's clock, so a machine that is too slow does not speed the motion up.
"""

import logging
from typing import Any

from wsp_msgs import msg, srv

from wsp.recording import humanoid_messages as messages
from wsp.recording.messages import stamp_ns
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime, run_node
from wsp.workflows.humanoid import setup
from wsp_core import topics
from wsp_core.clock import TICK_NS, TICK_S
from wsp_humanoid.control.faults import Conditions

_log = logging.getLogger(__name__)


_REPEAT_S = 0.5


class _MotionPlayer:
    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        motion = self._motion = setup.open_motion(settings.motion, settings)
        self._end_s = (
            motion.duration_s + Conditions(delay_s=settings.delay, jitter_s=settings.jitter).tail_s
        )
        self._start_ns, self._tick, self._is_over = 0, 0, True
        kind, topic = (
            (msg.BodyPoses, topics.BODY_POSES)
            if motion.is_of_person
            else (msg.Reference, topics.REFERENCE)
        )
        self._publisher = node.create_publisher(kind, topic, STREAM_QOS)
        self._finish = node.create_client(srv.EndTake, topics.FINISH_TAKE)
        self._repeating = node.create_timer(_REPEAT_S, self._repeat_first)
        node.create_subscription(
            msg.HumanoidState, topics.HUMANOID_STATE, self._on_state, LATCHED_QOS
        )
        _log.info(f"playing {motion.duration_s:.1f} s of {motion.name} in each take")

    def _repeat_first(self) -> None:
        """The first frame starts the clock. It is repeated, as a node may not be listening yet."""
        if not self._is_over and not self._tick:
            self._publisher.publish(self._first)

    def _on_state(self, state: Any) -> None:
        now_ns, self._tick = stamp_ns(state), state.tick
        if (start_ns := now_ns - state.tick * TICK_NS) != self._start_ns:
            self._start_ns, self._is_over = start_ns, False
            self._frames = self._motion.frames(start_ns)
            self._first = messages.of_frame(next(self._frames))
            self._upcoming = next(self._frames, None)
            self._repeating.reset()
            self._repeat_first()
        while self._upcoming and self._upcoming.stamp_ns <= now_ns:
            self._publisher.publish(messages.of_frame(self._upcoming))
            self._upcoming = next(self._frames, None)
        if state.tick * TICK_S >= self._end_s and not self._is_over:
            self._is_over = True
            self._finish.call_async(srv.EndTake.Request())


def _run(runtime: Runtime) -> None:
    _MotionPlayer(runtime)
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("motion_player", _run)


if __name__ == "__main__":
    main()
