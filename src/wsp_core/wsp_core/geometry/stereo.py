"""A stereo pair, in the terms of ROS's `CameraInfo`."""

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.inputs.tracking import Angles
from wsp_core.records import Pose, Record
from wsp_core.robot import Camera

EYES = ("stereo_left", "stereo_right")

_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
_LEVEL_ALONG_Y_WXYZ = (0.5**0.5, -(0.5**0.5), 0.0, 0.0)  # An optical frame.


class Lens(Record):
    """One camera of the pair. `k` and `r` (3 x 3) and `p` (3 x 4) are listed row by row."""

    width: int
    height: int
    distortion_model: str = "plumb_bob"
    d: tuple[float, ...] = (0.0,) * 5
    k: tuple[float, ...]
    r: tuple[float, ...] = _IDENTITY
    p: tuple[float, ...]

    @classmethod
    def of_pinhole(cls, camera: Camera, right_of_first_m: float = 0.0) -> "Lens":
        """An ideal camera, which stands `right_of_first_m` to the right of the left one."""
        k = camera.intrinsics
        p = [*k[:3], 0.0 - k[0] * right_of_first_m, *k[3:6], 0.0, *k[6:], 0.0]
        return cls(width=camera.width_px, height=camera.height_px, k=k, p=p)

    @property
    def baseline_m(self) -> float:
        """The distance from the left camera, which is 0 for that camera itself."""
        return -self.p[3] / self.p[0] if self.p[0] else 0.0

    @property
    def is_rectified(self) -> bool:
        """Whether the raw image needs no undistorting, turning or rescaling."""
        projection = (*self.p[:3], *self.p[4:7], *self.p[8:11])
        return not any(self.d) and self.r == _IDENTITY and self.k == projection

    @property
    def bounds(self) -> list[float]:
        """The rectified image's left, right, top and bottom edges, on the plane z = 1."""
        fx, cx, fy, cy = (self.p[at] for at in (0, 2, 5, 6))
        return [-cx / fx, (self.width - cx) / fx, -cy / fy, (self.height - cy) / fy]


def eye_poses(centre_m: Vec3, gaze_rad: Angles, baseline_m: float) -> list[Pose]:
    """The world poses of the left and right optical frames, turned about `centre_m`.

    `gaze_rad` is a yaw to the left and a pitch downwards. At zero, both look level along y.
    """
    yaw_rad, pitch_rad = gaze_rad
    turn = rotations.multiply(
        rotations.from_roll_pitch_yaw((-pitch_rad, 0.0, yaw_rad)), _LEVEL_ALONG_Y_WXYZ
    )
    return [
        Pose(xyz_m=rotations.add(centre_m, rotations.rotate(turn, (x_m, 0, 0))), quat_wxyz=turn)
        for x_m in (-baseline_m / 2, baseline_m / 2)
    ]
