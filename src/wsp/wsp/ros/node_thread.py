"""A further node with a thread of its own, for what no other work may delay, such as the stop."""

from rclpy.executors import SingleThreadedExecutor

from wsp.ros.runtime import Runtime, SteadyNode
from wsp.ros.side_thread import SideThread


class NodeThread(SideThread):
    """Spins a node beside a runtime's own."""

    def __init__(self, runtime: Runtime, purpose: str) -> None:
        self.node = SteadyNode(
            f"{runtime.node.get_name()}_{purpose}",
            namespace=runtime.node.get_namespace(),
            use_global_arguments=False,  # They would give it the first node's name.
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._wake = self.node.create_guard_condition(lambda: None)
        super().__init__(runtime)

    def _turn(self) -> None:
        self._executor.spin_once()  # A timeout would cost a new timer at each turn.

    def close(self) -> None:
        """Ends the thread and its node, and raises whatever ended them early."""
        self._closing.set()
        self._wake.trigger()
        try:
            super().close()
        finally:
            self.node.destroy_node()
