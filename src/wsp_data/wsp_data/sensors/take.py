"""All the checks of a recorded take's sensors."""

from wsp_data.bags.take import RecordedTake
from wsp_data.sensors.cameras import check_cameras
from wsp_data.sensors.joints import check_joints
from wsp_data.sensors.report import SensorReport


def check_sensors(take: RecordedTake) -> SensorReport:
    """Reads the take's joints and pictures on the first call, and keeps what it found."""
    if take.sensor_report is None:
        take.sensor_report = check_joints(take) + check_cameras(take)
    return take.sensor_report
