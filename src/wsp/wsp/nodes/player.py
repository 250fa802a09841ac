"""The player: publishes a take's bag, with pause, rate and seek."""

import logging
import time
from typing import Any

from rosgraph_msgs.msg import Clock
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.recording.interfaces import message_class
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, STREAM_QOS, Runtime, run_node
from wsp.settings.parameters import PARAMETERS
from wsp.workflows.playback import PlaybackCursor, playable_take, preview_topics
from wsp_core import topics

_log = logging.getLogger(__name__)


_PERIOD_S = 0.02
_MONITOR_DEADLINE_S = 20.0


class _Player:
    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        take = playable_take(settings.bag)
        self._cursor = PlaybackCursor(take, settings.rate, paused=settings.paused)
        previews = preview_topics(take)
        self._publishers: dict[str, list[Any]] = {}
        for topic in take.bag.topics.values():
            name = topic.name.lstrip("/")
            try:
                kind = message_class(topic.type)
            except ImportError:
                _log.warning(f"{topic.name} is not published, as {topic.type} is not installed")
                continue
            qos = LATCHED_QOS if topic.latched else STREAM_QOS
            self._publishers[name] = [node.create_publisher(kind, name, qos)]
            if name in previews:
                self._publishers[name].append(
                    node.create_publisher(kind, previews[name], PREVIEW_QOS)
                )
        self._clock = node.create_publisher(Clock, topics.CLOCK, 1)
        self._playback = node.create_publisher(msg.Playback, topics.PLAYBACK, LATCHED_QOS)
        runtime.serve(srv.SetPlayback, topics.SET_PLAYBACK, self._set_playback)
        self._begin_by_s = time.monotonic() + _MONITOR_DEADLINE_S
        self._last_s: float | None = None
        self._timer = node.create_timer(_PERIOD_S, self._tick)

    def _tick(self) -> None:
        now_s = time.monotonic()
        if (
            self._last_s is None
            and now_s < self._begin_by_s
            and not self._playback.get_subscription_count()
        ):
            return  # Or the start would be played to nobody.
        for topic, cdr in self._cursor.advance(now_s - (self._last_s or now_s)):
            for publisher in self._publishers.get(topic, ()):
                publisher.publish(cdr)
        self._last_s = now_s
        self._clock.publish(Clock(clock=messages.header(self._cursor.stamp_ns).stamp))
        self._playback.publish(messages.to_message(self._cursor.state))
        if self._cursor.paused:
            self._timer.cancel()

    async def _set_playback(self, request: Any, _response: Any) -> None:
        rate, cursor = float(PARAMETERS["rate"].check(request.rate)), self._cursor
        if self._last_s is None:  # The first messages are latched ones, which a seek would skip.
            self._begin_by_s = 0.0
            self._tick()
        state = cursor.state
        if request.seek_s >= 0:
            cursor.seek(request.seek_s)
        elif not request.paused and state.position_s == state.duration_s:
            cursor.seek(0.0)
        cursor.rate, cursor.paused = rate, request.paused
        self._last_s = time.monotonic()
        self._timer.reset()


def _run(runtime: Runtime) -> None:
    _Player(runtime)
    runtime.spin()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("player", _run)


if __name__ == "__main__":
    main()
