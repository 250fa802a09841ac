"""What the checks of the sensors found, as flags."""

from collections.abc import Collection

from wsp_core.quality.records import Assessment, Flag
from wsp_data.sensors.report import SensorReport


def with_findings(about: Assessment, report: SensorReport, cameras: Collection[str]) -> Assessment:
    """A finding about one of the `cameras` raises `video`, and any other `sensor`."""
    flags = (
        Flag(
            name="video" if found.subject in cameras or "camera" in found.check else "sensor",
            message=found.message,
            start_s=found.start_s,
            end_s=found.end_s,
        )
        for found in (*report.failures, *report.warnings)
    )
    unknown = (*about.not_checked, *(found.message for found in report.not_checked))
    added = {
        "flags": (*about.flags, *flags),
        "measures": about.measures
        | {"video_lag_s": max(report.video_lags_s, key=abs, default=None)},
        "not_checked": tuple(dict.fromkeys(unknown)),
    }
    return about.model_copy(update=added)
