"""Reads busy topics in a thread, without rclpy's executor.

With joint states at up to 1 kHz, the executor would fall behind them, and leave the take's own
thread too little of Python's time.
"""

from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup

from wsp.ros.runtime import QUIET_SUBSCRIPTION, Runtime
from wsp.ros.side_thread import SideThread
from wsp.ros.waiting import drain


class _NeverExecuted(CallbackGroup):  # type: ignore[misc]
    def can_execute(self, _entity: Any) -> bool:
        return False


class Poller(SideThread):
    """Every `period_s`, reads what has arrived and then calls each of `after_each`."""

    def __init__(self, runtime: Runtime, node: Any, period_s: float) -> None:
        self.after_each: list[Callable[[], None]] = []
        self._node, self._period_s = node, period_s
        self._subscriptions: list[Any] = []
        super().__init__(runtime)

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any, Any], None], qos: Any
    ) -> None:
        """The callback gets each message and its delivery info."""
        options = {"callback_group": _NeverExecuted(), "event_callbacks": QUIET_SUBSCRIPTION}
        subscription = self._node.create_subscription(kind, topic, callback, qos, **options)
        self._subscriptions.append(subscription)

    def _turn(self) -> None:
        if not self._closing.wait(self._period_s):
            drain(*self._subscriptions)
            for callback in self.after_each:
                callback()
