"""Reads a LeRobot device at its rate, for as long as its node runs."""

import logging
from collections.abc import Callable, Mapping
from contextlib import closing

from wsp.devices.adapter import DeviceReading, LeRobotDevice, ReadFailed
from wsp.ros.runtime import Runtime

_log = logging.getLogger(__name__)


def run_device(
    runtime: Runtime,
    device: LeRobotDevice,
    rate_hz: float,
    publish: Callable[[DeviceReading], None],
    action: Callable[[], Mapping[str, float] | None] = lambda: None,
) -> None:
    """A read that fails publishes nothing, so the guards hold the arm as for any silence."""
    failure = ""

    def step() -> None:
        nonlocal failure
        try:
            publish(device.step(action()))
        except ReadFailed as error:
            if failure != (failure := str(error)):
                _log.warning(failure)
        else:
            failure = ""

    with closing(device):
        runtime.node.create_timer(1 / rate_hz, step)
        _log.info(f"connected, through LeRobot {device.version}")
        runtime.spin()
