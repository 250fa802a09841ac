"""Calls the recorder node's services, and waits for the answer."""

from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from wsp_msgs import srv

from wsp.ros.runtime import Runtime
from wsp_core import topics
from wsp_core.errors import WspError

_DEADLINE_S = 600.0  # It may be copying a long take.
_SERVICES = {
    topics.OPEN_BAG: srv.OpenBag,
    topics.REWIND_BAG: srv.RewindBag,
    topics.CLOSE_BAG: srv.CloseBag,
}


class RecorderClient:
    """It has a hidden node of its own, so that a callback of the main one can wait for it."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        node = rclpy.create_node(
            f"_{runtime.node.get_name()}_recorder_client",
            namespace=runtime.node.get_namespace(),
            use_global_arguments=False,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._clients = {  # By the main node's names, so that its remappings apply.
            name: node.create_client(kind, runtime.node.resolve_service_name(name))
            for name, kind in _SERVICES.items()
        }
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)

    def call(self, service: str, **fields: object) -> Any:
        """Returns the response. Raises `WspError` if the recorder refuses, or does not answer."""
        client, wait, spin = self._clients[service], self._runtime.wait, self._executor.spin_once
        if wait(client.service_is_ready, _DEADLINE_S):
            future = client.call_async(client.srv_type.Request(**fields))
            if wait(future.done, _DEADLINE_S, spin):
                if not future.result().success:
                    raise WspError(future.result().message)
                return future.result()
        raise WspError("the recorder does not answer: check that its node is running")
