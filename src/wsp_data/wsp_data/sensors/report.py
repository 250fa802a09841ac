"""What the checks of the sensors found."""

from dataclasses import asdict, dataclass

from wsp_core.io.json_text import Json


@dataclass(frozen=True)
class SensorFinding:
    """Something about one camera or joint, between two times in seconds from the take's start.

    `message` stands alone, so it names the subject and, where that matters, the span.
    """

    check: str  # Such as `joint_stuck`.
    subject: str  # The name of the camera or the joint.
    start_s: float
    end_s: float
    message: str


@dataclass(frozen=True)
class SensorReport:
    """Any failure fails the take. `not_checked` has what the take could not show, and why."""

    failures: tuple[SensorFinding, ...] = ()
    warnings: tuple[SensorFinding, ...] = ()
    not_checked: tuple[SensorFinding, ...] = ()
    video_lags_s: tuple[float, ...] = ()  # Of the cameras that could be timed. Late is positive.

    def __add__(self, other: "SensorReport") -> "SensorReport":
        return SensorReport(
            (*self.failures, *other.failures),
            (*self.warnings, *other.warnings),
            (*self.not_checked, *other.not_checked),
            (*self.video_lags_s, *other.video_lags_s),
        )

    def as_json(self) -> Json:
        """A list of findings under each of the three names, as a Task 3 trace stores them."""
        kinds = ("failures", "warnings", "not_checked")
        return {kind: list(map(asdict, getattr(self, kind))) for kind in kinds}


def span_text(start_s: float, end_s: float) -> str:
    """A span as every message words it."""
    start, end = f"{start_s:.1f} s", f"{end_s:.1f} s"
    return f"at {start}" if start == end else f"from {start} to {end}"
