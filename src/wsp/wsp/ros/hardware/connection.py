"""The robot's side of the graph."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from wsp.recording.interfaces import message_class
from wsp.ros.node_thread import NodeThread
from wsp.ros.poller import Poller
from wsp.ros.runtime import Runtime
from wsp_core.errors import WspError

_POLL_S = 0.01
_OUR_START_S = 600.0  # A first start may be fetching a Vulkan driver, or importing torch.


def mock_topic(topic: str) -> str:
    """Under the graph's own namespace, so that rehearsing can never command real hardware."""
    return f"mock/{topic.lstrip('/')}"


def node_of(endpoint: Any) -> str:
    """The full name of the node that has a publisher or a subscription."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


class RobotConnection:
    """Finds and subscribes to the robot's topics, or to the mock's in their place.

    `node` has a thread that no command can block. Joint states have another, and pictures a third.
    """

    def __init__(self, runtime: Runtime, *, is_mock: bool, is_ours: bool = False) -> None:
        """`is_ours` says that a node of this graph serves the topics, and will if it lives."""
        self.is_mock = is_mock
        self.timeout_s = _OUR_START_S if is_mock or is_ours else runtime.settings.discovery_timeout
        self._main_node, io = runtime.node, NodeThread(runtime, "io")
        self.node = io.node
        self._states, self._pictures = (Poller(runtime, io.node, _POLL_S) for _ in range(2))
        self._threads = (io, self._states, self._pictures)

    def after_each_poll(self, callback: Callable[[], None]) -> None:
        """Calls back 100 times a second, when the joint states have just been read."""
        self._states.after_each.append(callback)

    def close(self) -> None:
        """Ends its threads, and raises whatever ended one early."""
        with ExitStack() as stack:
            for thread in self._threads:
                stack.callback(thread.close)

    def name(self, topic: str) -> str:
        """A topic's full name on the graph, after the remaps that this process was given."""
        return str(self._main_node.resolve_topic_name(mock_topic(topic) if self.is_mock else topic))

    def wait_for(self, problem: Callable[[], str]) -> None:
        """Waits until `problem` returns nothing. After the timeout, raises it as a `WspError`."""
        deadline_s = time.monotonic() + self.timeout_s
        while found := problem():
            for failure in filter(None, (thread.failure for thread in self._threads)):
                raise failure
            if time.monotonic() > deadline_s:
                raise WspError(found)
            time.sleep(_POLL_S)

    def others(self, types: Sequence[str], in_use: Callable[[str], object] | None = None) -> str:
        """What the graph has of these types, for a message about a topic that it lacks.

        By default, a topic is `in_use` if something publishes it.
        """
        in_use = in_use or self.node.count_publishers
        found = [
            name
            for name, kinds in self.node.get_topic_names_and_types()
            if set(kinds) & set(types) and "/wsp/" not in name and in_use(name)
        ]
        if found:
            return f"the graph has {', '.join(sorted(found)[:8])}"
        return (
            f"the graph has no {types[0]}: check ROS_DOMAIN_ID, "
            "and pass --discovery-range SUBNET if the robot is on another computer"
        )

    def publishers(self, name: str) -> list[str]:
        """The nodes that publish a topic, given its full name."""
        return sorted(map(node_of, self.node.get_publishers_info_by_topic(name)))

    def subscribe(
        self, topic: str, types: Sequence[str], callback: Callable[..., None], depth: int
    ) -> str:
        """With the type and QoS that its publishers offer. Returns the topic's full name.

        The callback for joint states also gets the message's delivery info.
        """
        name = self.name(topic)

        def offers() -> list[Any]:
            return list(self.node.get_publishers_info_by_topic(name))

        self.wait_for(lambda: "" if offers() else f"nothing publishes {name}: {self.others(types)}")
        if (kind := offers()[0].topic_type) not in types:
            raise WspError(f"{name} is {kind}, not {' or '.join(types)}: {self.others(types)}")
        offered = [offer.qos_profile for offer in offers()]
        qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        # Joint states stay best effort: a publisher that joins later may be.
        if "JointState" not in kind and all(
            o.reliability == ReliabilityPolicy.RELIABLE for o in offered
        ):
            qos.reliability = ReliabilityPolicy.RELIABLE
            if all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offered):
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if "JointState" in kind:
            self._states.subscribe(message_class(kind), name, callback, qos)
        else:
            self._pictures.subscribe(message_class(kind), name, lambda got, _: callback(got), qos)
        return name
