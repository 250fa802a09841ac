"""Checks a recorded take's cameras."""

from wsp_data.bags.take import RecordedTake
from wsp_data.sensors.report import SensorReport


def check_cameras(take: RecordedTake) -> SensorReport:
    """What the raw streams show of each camera."""
    return SensorReport()
