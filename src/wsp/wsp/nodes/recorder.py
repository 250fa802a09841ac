"""The recorder: one bag for each take, from the streams on the graph."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from wsp_msgs import srv

from wsp.recording.arm_recorder import ArmRecorder
from wsp.recording.interfaces import message_class
from wsp.ros.publishers import Publishers
from wsp.ros.runtime import QUIET_SUBSCRIPTION, STREAM_QOS, Runtime, run_node
from wsp.ros.waiting import drain
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.streams import TRANSFORMS, StreamSpec
from wsp_core.takes import TakeInfo

_STATUS = StreamSpec(topics.RECORDER_STATUS, "wsp_msgs/msg/RecorderStatus", latched=True)
_MATCH_DEADLINE_S = 20.0
_STRAGGLER_DEADLINE_S = 10.0
_QUIET_S = 0.3
_LOOK_S, _LULL_S, _BURST_S = 0.004, 0.025, 0.05


class _RecorderNode:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._recorder = ArmRecorder(runtime.settings, self._publish)
        self._recorder.recover()
        self._publishers = Publishers(runtime.node, [_STATUS, *TRANSFORMS])
        self._subscriptions: dict[str, Any] = {}
        self._last_message_s, self._on_hardware = 0.0, False
        runtime.serve(srv.OpenBag, topics.OPEN_BAG, self._open)
        runtime.serve(srv.RewindBag, topics.REWIND_BAG, self._rewind)
        runtime.serve(srv.CloseBag, topics.CLOSE_BAG, self._close)

    def _publish(self, topic: str, cdr: bytes) -> None:
        if topic == _STATUS.topic or not self._on_hardware:  # A real robot has its own transforms.
            self._publishers.publish(topic, cdr)

    async def _open(self, request: Any, _response: Any) -> None:
        for stream in request.streams:
            if stream.topic not in self._subscriptions:
                self._subscriptions[stream.topic] = self._runtime.node.create_subscription(
                    message_class(stream.type),
                    stream.source,
                    partial(self._on_message, stream.topic),
                    STREAM_QOS,
                    callback_group=self._runtime.background,
                    event_callbacks=QUIET_SUBSCRIPTION,
                    raw=True,
                )

        def unpublished() -> list[str]:
            return [t for t, s in self._subscriptions.items() if not s.get_publisher_count()]

        if not await self._runtime.until(lambda: not unpublished(), _MATCH_DEADLINE_S):
            raise WspError(
                f"nothing publishes {unpublished()[0]}: check that every node is running"
            )
        self._on_hardware = TakeInfo.model_validate_json(request.take.info_json).on_hardware
        streams = [StreamSpec(stream.topic, stream.type) for stream in request.streams]
        resumed = Path(request.resume_bag) if request.resume_bag else None
        self._recorder.open(request.take, request.robot_description, streams, resumed)

    def store_waiting(self) -> None:
        """While messages flow, it looks now and then, and is not woken for each."""
        until_s = time.monotonic() + _BURST_S
        while (
            self._recorder.recording and self._last_message_s + _LULL_S > time.monotonic() < until_s
        ):
            if not drain(*self._subscriptions.values()):
                time.sleep(_LOOK_S)

    def _on_message(self, topic: str, cdr: bytes, _delivery: Any) -> None:
        self._last_message_s = time.monotonic()
        self._recorder.store(topic, cdr)

    async def _wait_for_stragglers(self, request: Any) -> dict[str, int]:
        sent, recorder = {stream.topic: stream.sent for stream in request.streams}, self._recorder
        await self._runtime.until(
            lambda: not recorder.recording or recorder.recording.has_all(sent),
            _STRAGGLER_DEADLINE_S,
        )
        return sent

    async def _rewind(self, request: Any, _response: Any) -> None:
        await self._wait_for_stragglers(request)
        self._recorder.rewind(request.undo)

    async def _close(self, request: Any, response: Any) -> None:
        sent = await self._wait_for_stragglers(request)
        response.take, bag = self._recorder.close(
            "discarded" if request.discard else "finished", sent, request.operator_name
        )
        response.bag = str(bag or "")

    def shut_down(self) -> None:
        """Stores what is still on its way, and closes the bag."""
        self._last_message_s = time.monotonic()
        give_up_s = self._last_message_s + _STRAGGLER_DEADLINE_S / 3
        while self._recorder.recording:
            if time.monotonic() < min(give_up_s, self._last_message_s + _QUIET_S):
                self._runtime.executor.spin_once(timeout_sec=_QUIET_S)
            else:
                self._recorder.interrupt("wsp was stopped")


def _run(runtime: Runtime) -> None:
    node = _RecorderNode(runtime)
    runtime.spin(node.store_waiting)
    node.shut_down()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("recorder", _run)


if __name__ == "__main__":
    main()
