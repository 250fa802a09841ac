"""Any source as rows at a fixed rate: each the observation before an action, and that action."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, Literal

from numpy.typing import NDArray
from pydantic import field_validator

from wsp_core.errors import WspError, unknown_name
from wsp_core.looks import Randomization
from wsp_core.records import Record
from wsp_core.robot import Vector
from wsp_core.world import RgbImage
from wsp_data.media.alignment import align
from wsp_data.media.depth import DepthImage, as_rgb

Frames = Callable[[], Iterator[RgbImage]]
DepthFrames = Callable[[], Iterator[DepthImage]]

INTERVENTION = "intervention"  # Among an episode's extras, the one that is true or false.

_MOST_FPS = 1000


class Sampling(Record):
    """How a source becomes rows. What is empty is left to the source.

    Raises `WspError` if `fps` is not a rate above 0.
    """

    fps: str = ""  # Rows a second. A number may be given, and is kept as text: "25", or "50/3".
    cameras: tuple[str, ...] = ()
    convention: Literal["measured", "next_target"] = "measured"  # The state: measured, or targets.
    size: str = ""  # WxH in pixels, at which a simulated take is drawn again.
    render_preset: str = ""
    randomization: Randomization | None = None  # Of a simulated take's look.
    depth: bool = False  # Whether each simulated camera gets a `<name>_depth` beside it,
    masks: bool = False  # and a `<name>_mask`, which is white where the robot is.
    gaze: bool = False  # A headset take's head pose, pan-tilt angles and stereo pair.
    object_poses: bool = False  # A simulated take's, as `observation.environment_state`.
    intervention: bool = False  # Whether a person drove each row, and not a policy.
    corrections_only: bool = False  # Each stretch that an operator took over is an episode.
    mapping: dict[str, Any] | None = None  # A `TopicMapping`, for a foreign bag.
    # Chooses frames as version 0.1.0 did, so that its datasets can be verified.
    as_first_released: bool = False

    @property
    def needs_simulator(self) -> bool:
        """Whether it asks for what only a simulated take of arms can give."""
        return bool(self.randomization or self.depth or self.masks or self.object_poses)

    def layers_of(self, camera: str) -> dict[str, str]:
        """The names of a camera's further pictures, by `depth` and `mask`."""
        wanted = {"depth": self.depth, "mask": self.masks}
        return {layer: f"{camera}_{layer}" for layer, is_wanted in wanted.items() if is_wanted}

    @field_validator("fps", mode="before")
    @classmethod
    def _rate_as_text(cls, fps: object) -> str:
        if fps == "":
            return ""
        with suppress(ValueError, ZeroDivisionError):
            rate = Fraction(str(fps))
            if (rate := rate.limit_denominator(1001) if isinstance(fps, float) else rate) > 0:
                return str(rate)
        raise WspError(f"fps cannot be {fps!r}: use a rate above 0, such as 25 or '50/3'")


def export_rate(fps: object) -> str:
    """As `Sampling` keeps it. Raises `WspError` unless it is a whole number, or RoboTwin's 50/3."""
    with suppress(WspError):
        rate = Fraction(Sampling.model_validate({"fps": fps}).fps or 0)
        if (rate.denominator == 1 and 0 < rate <= _MOST_FPS) or rate == Fraction(50, 3):
            return str(rate)
    raise WspError(f"fps cannot be {fps!r}: use a whole number from 1 to {_MOST_FPS}, or 50/3")


@dataclass(frozen=True)
class EpisodeData:
    """One episode. Row n has what was observed at n / fps seconds, and the action taken then."""

    instruction: str
    robot_type: str | None
    fps: Fraction
    state: Vector  # (rows, len(state_names)). For arms: radians, and a gripper from 0 to 1 (open).
    action: Vector  # (rows, len(action_names)): the targets that were reached for by the next row.
    state_names: list[str]
    action_names: list[str]
    # Each call gives one (height, width, 3) uint8 RGB frame for each row.
    cameras: dict[str, Frames] = field(default_factory=dict)
    provenance: dict[str, Any] = field(default_factory=dict)  # JSON, which the dataset keeps.
    extras: dict[str, tuple[list[str], Vector]] = field(default_factory=dict)  # Names and rows.
    # Those of `cameras` that measure depth, which are grey there. Here each frame is
    # (height, width) uint16 millimetres, with 0 where there is no reading.
    depths: dict[str, DepthFrames] = field(default_factory=dict)

    def with_warnings(self, warnings: Iterable[str]) -> "EpisodeData":
        """With these added to its provenance's `warnings`, which an export reports."""
        if not (added := list(warnings)):
            return self
        known = self.provenance.get("warnings", ())
        return replace(self, provenance=self.provenance | {"warnings": [*known, *added]})


def shown_as_rgb(pixels: Callable[[], Iterator[NDArray[Any]]]) -> Frames:
    """For `EpisodeData.cameras`, from a function that gives frames of colour or of depth."""
    return partial(_as_rgb, pixels)


def _as_rgb(pixels: Callable[[], Iterator[NDArray[Any]]]) -> Iterator[RgbImage]:
    return map(as_rgb, pixels())


def channel_names(joints_by_arm: dict[str, int]) -> list[str]:
    """The names of an action's columns: each arm's joints, and then its gripper."""
    return [
        name
        for arm, count in joints_by_arm.items()
        for name in (*(f"{arm}_joint_{n}" for n in range(count)), f"{arm}_gripper")
    ]


def names_gripper(column: str) -> bool:
    """Whether a column of this name is taken for a gripper's, where nothing else says."""
    return any(word in column.lower() for word in ("grip", "finger", "knuckle", "jaw", "carriage"))


def chosen_cameras(sampling: Sampling, available: Sequence[str], source: object) -> list[str]:
    """Those asked for, or all. Raises `WspError`, naming `source`, for one that it lacks."""
    for name in sampling.cameras:
        if name not in available:
            raise WspError(
                f"{source}: {unknown_name('camera', name, available)}. "
                "If it is the dataset's other episodes that have that camera, use another --out"
            )
    return list(sampling.cameras or available)


def repeats(items: Sequence[object]) -> int:
    """Rows that show the same frame as the row before."""
    return sum(a == b for a, b in pairwise(items))


def frame_timing(stamps_ns: Iterable[int], grid_ns: Iterable[int]) -> dict[str, Any]:
    """For provenance: how well a camera that ran at its own rate fits the rows."""
    shown = list(align(((stamp_ns, stamp_ns) for stamp_ns in stamps_ns), grid_ns))
    return {
        "repeated_frames": repeats([stamp_ns for stamp_ns, _ in shown]),
        "frame_ages_sec": [age_ns / 1e9 for _, age_ns in shown],
    }
