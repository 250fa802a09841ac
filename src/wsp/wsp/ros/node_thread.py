"""A further node with a thread of its own, for what no other work may delay, such as the stop."""

import threading

from rclpy.executors import SingleThreadedExecutor

from wsp.ros.runtime import Runtime, SteadyNode


class NodeThread:
    """Spins a node beside a runtime's own. If that fails, the runtime fails with it."""

    def __init__(self, runtime: Runtime, purpose: str) -> None:
        self.node = SteadyNode(
            f"{runtime.node.get_name()}_{purpose}",
            namespace=runtime.node.get_namespace(),
            use_global_arguments=False,  # They would give it the first node's name.
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._runtime = runtime
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._closing = False
        self._wake = self.node.create_guard_condition(lambda: None)
        self.failure: Exception | None = None
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        try:
            while not self._closing:
                self._executor.spin_once()  # A timeout would cost a new timer at each turn.
        except Exception as error:  # noqa: BLE001 - `close` raises it in the main thread.
            self.failure, self._runtime.stopping = error, True

    def close(self) -> None:
        """Ends the thread, and raises whatever ended it early."""
        self._closing = True
        self._wake.trigger()
        self._thread.join()
        self.node.destroy_node()
        if self.failure:
            raise self.failure
