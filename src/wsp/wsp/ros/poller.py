"""Reads busy topics in a thread, without rclpy's executor.

The executor builds its whole wait set anew for each message. With joint states at up to 1 kHz, it
would fall behind them, and leave the take's own thread too little of Python's time.
"""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.callback_groups import CallbackGroup

from wsp.ros.runtime import QUIET_SUBSCRIPTION, Runtime, drain


class _NeverExecuted(CallbackGroup):  # type: ignore[misc]
    def can_execute(self, _entity: Any) -> bool:
        return False


class Poller:
    """Every `period_s`, reads what has arrived and then calls each of `after_each`.

    If a callback fails, the runtime fails with it.
    """

    def __init__(self, runtime: Runtime, node: Any, period_s: float) -> None:
        self.after_each: list[Callable[[], None]] = []
        self.failure: Exception | None = None
        self._runtime, self._node, self._period_s = runtime, node, period_s
        self._subscriptions: list[Any] = []
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._poll, daemon=True)
        self._thread.start()

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any, Any], None], qos: Any
    ) -> None:
        """The callback gets each message and its delivery info."""
        options = {"callback_group": _NeverExecuted(), "event_callbacks": QUIET_SUBSCRIPTION}
        subscription = self._node.create_subscription(kind, topic, callback, qos, **options)
        self._subscriptions.append(subscription)

    def _poll(self) -> None:
        try:
            while not self._closing.wait(self._period_s):
                drain(*self._subscriptions)
                for callback in self.after_each:
                    callback()
        except Exception as error:  # noqa: BLE001 - `close` raises it in the main thread.
            self.failure, self._runtime.stopping = error, True

    def close(self) -> None:
        """Ends the thread, and raises whatever ended it early."""
        self._closing.set()
        self._thread.join()
        if self.failure:
            raise self.failure
