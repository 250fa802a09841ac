"""A WebXR sample as the page sends it, and the same in the robot's axes."""

import math
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.inputs.tracking import Hand, Tracking, is_pose
from wsp_core.records import Pose

# JSON has no NaN, so that arrives as null.
_Numbers = Annotated[tuple[float | None, ...], Field(max_length=75)]

_NO_POSE = Pose(quat_wxyz=(0, 0, 0, 0))


class _XrHand(BaseModel):
    side: Literal["left", "right"]
    kind: Literal["controller", "hand"]
    pose: _Numbers | None = None  # x, y, z and a scalar-last quaternion. None if it is not tracked.
    squeeze: float | None = 0.0
    trigger: float | None = 0.0
    joints: _Numbers = ()  # In the same space as the pose.


class XrSample(BaseModel):
    """In a WebXR reference space: x right, y up and z back."""

    model_config = ConfigDict(str_max_length=100, allow_inf_nan=False)

    session: str
    origin_m: Vec3 = (0.0, 0.0, 0.0)  # Where the head was at recentring,
    heading_rad: float = 0.0  # and how far to the left it faced.
    scale: float = Field(default=1.0, ge=0.05, le=4)
    head: _Numbers | None = None
    hands: tuple[_XrHand, ...] = Field(default=(), max_length=2)

    def tracking(self) -> Tracking:
        """The sample with x forward, y left and z up, from where the operator recentred."""
        origin = Pose(
            xyz_m=_in_robot_axes(*self.origin_m),
            quat_wxyz=rotations.from_rotation_vector((0, 0, self.heading_rad)),
        )
        return Tracking(
            session=self.session,
            scale=self.scale,
            head_tracked=self.head is not None,
            head=_seen_from(origin, _pose(self.head)),
            hands=tuple(_hand(hand, origin) for hand in self.hands),
        )


def _in_robot_axes(x: float, y: float, z: float) -> Vec3:
    return (-z, -x, y)


def _floats(numbers: _Numbers) -> list[float]:
    return [math.nan if number is None else number for number in numbers]


def _pose(numbers: _Numbers | None) -> Pose:
    if numbers is None or len(numbers) != 7:
        return _NO_POSE
    *xyz_m, x, y, z, w = _floats(numbers)
    return Pose(xyz_m=_in_robot_axes(*xyz_m), quat_wxyz=(w, *_in_robot_axes(x, y, z)))


def _seen_from(origin: Pose, pose: Pose) -> Pose:
    if not is_pose(pose):
        return _NO_POSE
    turn = rotations.multiply(rotations.inverse(origin.quat_wxyz), pose.quat_wxyz)
    return Pose(xyz_m=origin.to_local(pose.xyz_m), quat_wxyz=turn)


def _hand(hand: _XrHand, origin: Pose) -> Hand:
    pose, joints = _pose(hand.pose), _floats(hand.joints)
    points_m = (_in_robot_axes(*joints[at : at + 3]) for at in range(0, len(joints) - 2, 3))
    squeeze, trigger = _floats((hand.squeeze, hand.trigger))
    return Hand(
        side=hand.side,
        kind=hand.kind,
        tracked=hand.pose is not None,
        # Recentring would hide that a runtime had given its origin for a hand.
        pose=_seen_from(origin, pose) if any(pose.xyz_m) else _NO_POSE,
        squeeze=squeeze,
        trigger=trigger,
        landmarks_m=tuple(value for point_m in points_m for value in pose.to_local(point_m)),
    )
