"""Simulated cameras as data: where each one is, and which of them a world should have."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wsp_core.errors import WspError, unknown_name
from wsp_core.records import Pose, Record
from wsp_core.robot import Camera, Robot
from wsp_core.topics import WORLD_FRAME

SizePx = tuple[int, int]  # Width and height.

_USUAL_OTHER_PX = (320, 240)


class CameraSpec(Record):
    """A pinhole camera of a robot or a task."""

    name: str
    link: str = WORLD_FRAME
    pose: Pose | None = None  # Of its optical frame, in the link's. None if the link is that frame.
    size_px: SizePx | None = None  # None leaves it to the `CameraChoice`.
    fovy_deg: float
    calibrated_px: tuple[float, float, float, float] | None = None  # fx, fy, cx, cy at `size_px`.

    def at_size(self, size_px: SizePx) -> Camera:
        """It sees as far up and down at any size. Another shape crops or widens its view."""
        camera = Camera.of(self.name, self.link, size_px, self.fovy_deg)
        if not (self.calibrated_px and self.size_px):
            return camera
        scale = size_px[1] / self.size_px[1]
        fx, fy, cx, cy = (value * scale for value in self.calibrated_px)
        cx += (size_px[0] - self.size_px[0] * scale) / 2
        return camera.model_copy(update={"calibrated_px": (fx, fy, cx, cy)})


def fovy_deg(height_px: int, fy_px: float) -> float:
    """The vertical field of view of a centred camera with this focal length."""
    return math.degrees(2 * math.atan2(height_px / 2, fy_px))


@dataclass(frozen=True)
class CameraChoice:
    """Which cameras a world should have. The first, or head camera, is always among them."""

    names: Sequence[str] | None = None  # None for all.
    head_size_px: SizePx | None = None
    wrist_size_px: SizePx | None = None  # Of all the others.
    sizes_px: Mapping[str, SizePx] = field(default_factory=dict)  # By name, if those are None.
    usual_head_px: SizePx = (640, 480)  # For a head camera that is given no size anywhere.

    @classmethod
    def of(cls, robot: Robot) -> "CameraChoice":
        """What to ask a world for, to get a robot's cameras again."""
        sizes_px = {camera.name: camera.size_px for camera in robot.cameras}
        return cls(list(sizes_px), sizes_px=sizes_px)

    def size_px(self, name: str, *, is_head: bool) -> SizePx | None:
        """The size that is asked for a camera, if any is."""
        return (self.head_size_px if is_head else self.wrist_size_px) or self.sizes_px.get(name)

    def choose(self, specs: Sequence[CameraSpec]) -> tuple[Camera, ...]:
        """Raises `WspError` if a name is not among them."""
        known = [spec.name for spec in specs]
        for name in self.names or ():
            if name not in known:
                raise WspError(unknown_name("camera", name, known))
        chosen = []
        for spec in specs:
            is_head = spec is specs[0]
            if is_head or self.names is None or spec.name in self.names:
                usual_px = spec.size_px or (self.usual_head_px if is_head else _USUAL_OTHER_PX)
                chosen.append(spec.at_size(self.size_px(spec.name, is_head=is_head) or usual_px))
        return tuple(chosen)
