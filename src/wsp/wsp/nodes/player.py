"""The player: publishes a take's bag, with pause, rate and seek."""

import logging
import time
from typing import Any

from rosgraph_msgs.msg import Clock
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.recording.interfaces import message_class
from wsp.ros.runtime import LATCHED_QOS, PREVIEW_QOS, STREAM_QOS, UNNAMED_NODE, Runtime, run_node
from wsp.settings.parameters import PARAMETERS
from wsp.workflows.playback import PlaybackCursor, playable_take, preview_topics
from wsp_core import topics

_log = logging.getLogger(__name__)


_PERIOD_S = 0.02
_WAITING_PERIOD_S = 0.25
_MONITOR_DEADLINE_S = 20.0


class _Player:
    def __init__(self, runtime: Runtime) -> None:
        node, settings = runtime.node, runtime.settings
        take = playable_take(settings.bag)
        self._node, self._cursor = node, PlaybackCursor(take, settings.rate, paused=True)
        self._is_waiting = not settings.paused  # For a page, or for another node that listens.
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
        self._waiting = node.create_timer(_WAITING_PERIOD_S, self._play_if_heard)

    def _play_if_heard(self) -> None:
        if not self._is_waiting:
            self._waiting.cancel()
        elif self._last_s is not None and self._has_listener():
            self._cursor.seek(0.0)  # The listener may have missed the first messages.
            self._steer(self._cursor.rate, paused=False)

    def _has_listener(self) -> bool:
        """Other than wsp's own nodes. The monitor asks for playback itself when its page opens."""
        recorded = (publishers[0] for publishers in self._publishers.values())
        return any(
            listener.node_name not in ("monitor", "player", UNNAMED_NODE)
            for publisher in (*recorded, self._clock, self._playback)
            for listener in self._node.get_subscriptions_info_by_topic(publisher.topic_name)
        )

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
        self._steer(rate, paused=request.paused)

    def _steer(self, rate: float, *, paused: bool) -> None:
        self._cursor.rate, self._cursor.paused, self._is_waiting = rate, paused, False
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
