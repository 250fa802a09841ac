"""A thread beside a node's main one."""

import threading
from abc import ABC, abstractmethod

from wsp.ros.runtime import Runtime


class SideThread(ABC):
    """Starts at once, and repeats `_turn` until it is closed. If that fails, the runtime stops."""

    def __init__(self, runtime: Runtime) -> None:
        self.failure: Exception | None = None
        self._runtime, self._closing = runtime, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @abstractmethod
    def _turn(self) -> None:
        """Waits for work, and does it."""

    def _run(self) -> None:
        try:
            while not self._closing.is_set():
                self._turn()
        except Exception as error:  # noqa: BLE001 - `close` raises it in the main thread.
            self.failure = error
            self._stop_owner()

    def _stop_owner(self) -> None:
        self._runtime.stopping = True

    def close(self) -> None:
        """Ends the thread, and raises whatever ended it early."""
        self._closing.set()
        self._thread.join()
        if self.failure:
            raise self.failure
