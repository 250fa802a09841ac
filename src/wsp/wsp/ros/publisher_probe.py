"""Run as a child before a graph starts: prints whether any node publishes a topic."""

import os
import sys
import time

import rclpy

from wsp.ros.runtime import hasten_discovery


def main(topic: str, wait_s: float) -> None:
    """DDS never says that discovery is complete, so silence for `wait_s` counts as nobody."""
    hasten_discovery()
    rclpy.init(args=[])
    node = rclpy.create_node(
        f"_wsp_probe_{os.getpid()}", start_parameter_services=False, enable_rosout=False
    )
    deadline_s = time.monotonic() + wait_s
    while not node.count_publishers(topic) and time.monotonic() < deadline_s:
        time.sleep(0.02)
    print("published" if node.count_publishers(topic) else "free")
    node.destroy_node()
    rclpy.try_shutdown()


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
