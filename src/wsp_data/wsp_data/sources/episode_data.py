"""Any source as rows at a fixed rate: each the observation before an action, and that action."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

from wsp_core.errors import WspError, unknown_name
from wsp_core.records import Record
from wsp_core.robot import Vector
from wsp_core.world import RgbImage

Frames = Callable[[], Iterator[RgbImage]]


class Sampling(Record):
    """How sources become rows. What is empty is left to the source."""

    fps: str = ""
    cameras: tuple[str, ...] = ()
    convention: Literal["measured", "next_target"] = "measured"
    size: str = ""
    render_preset: str = ""
    gaze: bool = False  # A headset take's head pose, pan-tilt angles and stereo pair.
    mapping: dict[str, Any] | None = None  # For other people's bags.


@dataclass(frozen=True)
class EpisodeData:
    instruction: str
    robot_type: str | None
    fps: Fraction
    state: Vector
    action: Vector
    state_names: list[str]
    action_names: list[str]
    cameras: dict[str, Frames]  # Each gives one frame for each row.
    provenance: dict[str, Any]
    extras: dict[str, tuple[list[str], Vector]] = field(default_factory=dict)  # Names and rows.


def channel_names(joints_by_arm: dict[str, int]) -> list[str]:
    return [
        name
        for arm, count in joints_by_arm.items()
        for name in (*(f"{arm}_joint_{n}" for n in range(count)), f"{arm}_gripper")
    ]


def chosen_cameras(cut: Sampling, available: Sequence[str], source: object) -> list[str]:
    for name in cut.cameras:
        if name not in available:
            raise WspError(f"{source}: {unknown_name('camera', name, available)}")
    return list(cut.cameras or available)


def repeats(items: Sequence[object]) -> int:
    """Rows that show the same frame as the row before."""
    return sum(a == b for a, b in pairwise(items))
