"""A node and a thread that hear nothing but the stop, so that no other work can delay it."""

import threading

import rclpy
from rclpy.executors import SingleThreadedExecutor

from wsp.ros.runtime import Runtime

_WAIT_S = 0.5


class StopThread:
    """Spins a second node beside a runtime's own. If that fails, the runtime fails with it."""

    def __init__(self, runtime: Runtime) -> None:
        self.node = rclpy.create_node(
            f"{runtime.node.get_name()}_stop",
            namespace=runtime.node.get_namespace(),
            use_global_arguments=False,  # They would give it the first node's name.
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._runtime = runtime
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._closing = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        try:
            while not self._closing:
                self._executor.spin_once(timeout_sec=_WAIT_S)
        except Exception as error:  # noqa: BLE001 - `close` raises it in the main thread.
            self._failure, self._runtime.stopping = error, True

    def close(self) -> None:
        """Ends the thread, and raises whatever ended it early."""
        self._closing = True
        self._executor.wake()
        self._thread.join()
        self.node.destroy_node()
        if self._failure:
            raise self._failure
