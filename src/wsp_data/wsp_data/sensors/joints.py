"""Checks a recorded take's joints."""

from wsp_data.bags.take import RecordedTake
from wsp_data.sensors.report import SensorReport


def check_joints(take: RecordedTake) -> SensorReport:
    """What the raw streams show of each joint."""
    return SensorReport()
