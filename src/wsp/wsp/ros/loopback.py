"""Run as a child of `wsp doctor`: sends itself one message over DDS."""

import os

from rclpy.utilities import get_rmw_implementation_identifier
from wsp_msgs import msg

from wsp.ros.runtime import LATCHED_QOS, Runtime


def main() -> None:
    """Prints the middleware's name once the message has arrived."""
    runtime = Runtime("doctor", f"/wsp_doctor_{os.getpid()}")
    received: list[object] = []
    runtime.node.create_subscription(msg.Stream, "probe", received.append, LATCHED_QOS)
    runtime.node.create_publisher(msg.Stream, "probe", LATCHED_QOS).publish(msg.Stream())
    while not received:
        runtime.executor.spin_once(timeout_sec=0.1)
    print(get_rmw_implementation_identifier())
    runtime.close()


if __name__ == "__main__":
    main()
