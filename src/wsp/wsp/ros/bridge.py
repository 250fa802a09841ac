"""A node for asyncio programs."""

import asyncio
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from wsp_msgs import msg

from wsp.ros.runtime import QUIET_SUBSCRIPTION, STREAM_QOS, Runtime
from wsp.ros.side_thread import SideThread
from wsp.ros.waiting import drain, wait_for_messages
from wsp_core.errors import WspError
from wsp_core.records import Record

_POLL_S = 0.02
_WAIT_S = 1.0
_GONE_AFTER_S = 10.0

_R = TypeVar("_R", bound=Record)


class AsyncNode(SideThread):
    """Spins the node in a thread, and calls subscribers back on the event loop.

    If the thread fails, the task that made this is cancelled, and `close` raises the cause.
    """

    def __init__(self, runtime: Runtime, peer: str, services: Mapping[str, Any]) -> None:
        """`peer` is the node that has the services."""
        self._peer = peer
        self._loop, self._owner = asyncio.get_running_loop(), asyncio.current_task()
        self._subscriptions: list[Any] = []
        self._clients = {
            name: runtime.node.create_client(kind, name) for name, kind in services.items()
        }
        self._calls: dict[Any, asyncio.Event] = {}  # By rclpy's future, until it is answered.
        self._wake = runtime.node.create_guard_condition(lambda: None)
        super().__init__(runtime)

    def _turn(self) -> None:
        ready, has_calls = wait_for_messages([*self._subscriptions], self._runtime.node, _WAIT_S)
        drain(*ready)
        if has_calls or not ready:
            self._runtime.executor.spin_once(timeout_sec=0)
            drain(*self._subscriptions)  # What was published before an answer is heard before it.
        for future, answered in self._calls.copy().items():
            if future.done():
                del self._calls[future]
                self._loop.call_soon_threadsafe(answered.set)

    def _stop_owner(self) -> None:
        if self._owner:
            self._loop.call_soon_threadsafe(self._owner.cancel)

    def close(self) -> None:
        """Ends the thread, and raises whatever ended it early."""
        self._closing.set()
        self._wake.trigger()
        super().close()

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any = STREAM_QOS
    ) -> None:
        """Calls back on the event loop with each message of a ROS message class."""

        def relay(message: Any, _delivery: Any) -> None:
            self._loop.call_soon_threadsafe(callback, message)

        self._subscriptions.append(
            self._runtime.node.create_subscription(
                kind, topic, relay, qos, event_callbacks=QUIET_SUBSCRIPTION
            )
        )
        self._wake.trigger()

    def follow(
        self, kind: type[_R], topic: str, callback: Callable[[_R], None], qos: Any = STREAM_QOS
    ) -> None:
        """Subscribes to the wsp_msgs message that a record mirrors, and calls back with records."""
        message_class = getattr(msg, kind.__name__)
        self.subscribe(message_class, topic, lambda m: callback(kind.model_validate(m)), qos)

    def _is_connected(self) -> bool:
        return all(client.service_is_ready() for client in self._clients.values()) and all(
            subscription.get_publisher_count() for subscription in self._subscriptions
        )

    async def connected(self) -> None:
        """Waits for every service and publisher, with no limit: a driver may be downloading."""
        while not self._is_connected():
            await asyncio.sleep(_POLL_S)

    async def call(self, service: str, **fields: object) -> Any:
        """A service's response. Raises `WspError` if it refuses, or its node is absent."""
        client, answered = self._clients[service], asyncio.Event()
        if not client.service_is_ready():
            raise WspError(f"the {self._peer} is not ready: wait a moment, or look at its terminal")
        future = client.call_async(client.srv_type.Request(**fields))
        self._calls[future] = answered
        self._wake.trigger()  # The answer may have come already.
        while not answered.is_set():
            try:
                await asyncio.wait_for(answered.wait(), _GONE_AFTER_S)
            except asyncio.TimeoutError:
                if not client.service_is_ready():
                    raise WspError(f"the {self._peer} has gone: look at its terminal") from None
        response = future.result()
        if not response.success:
            raise WspError(response.message)
        return response
