"""A person's motion as the G1's, frame by frame, with no look at the future.

Each of the robot's limbs is aimed along the person's and keeps its own length, and distances
walked are scaled by leg length. So any person fits, with no calibration.
"""

import math
import time

import numpy as np

from wsp_core.errors import Refusal
from wsp_core.geometry import rotations as r
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.bodies import ARM, BODY_NAMES, LEG, BodyFrame
from wsp_humanoid.control.reference import Fit, RateLimiter, ReferenceFrame
from wsp_humanoid.retargeting.solver import IkSolver

# Each body's link, what a metre of its error costs, and a radian.
_PARTS = {
    "pelvis": ("pelvis", 30.0, 10.0),
    "chest": ("torso_link", 0.0, 10.0),
    "thigh": ("hip_roll_link", 0.0, 0.0),
    "shank": ("knee_link", 20.0, 1.0),
    "foot": ("ankle_roll_link", 60.0, 8.0),
    "upper_arm": ("shoulder_roll_link", 0.0, 0.0),
    "forearm": ("elbow_link", 20.0, 0.0),
    "hand": ("wrist_yaw_link", 20.0, 1.5),
}
_LINKS, _COSTS = {}, {}
for _body in BODY_NAMES:
    _side, _, _part = _body.partition("_")
    _link, *_cost = _PARTS[_part or _body]
    _LINKS[_body] = f"{_side}_{_link}" if _part else _link
    if any(_cost):
        _COSTS[_LINKS[_body]] = (_cost[0], _cost[1])

_ANKLE_HEIGHT_M = 0.035
_FLOOR_RISE_M_S = 0.1
_LEAST_BONE_M = 0.01
_ITERATIONS, _FIRST_ITERATIONS = 4, 30


class Retargeter:
    """Retargets body poses, one after another."""

    def __init__(self) -> None:
        self._solver = IkSolver(_COSTS)
        self._solver.place(Pose(), _t_pose_rad())
        self._t_pose = {body: self._solver.pose(link) for body, link in _LINKS.items()}
        self._leg_m = _leg_m(self._t_pose)
        self.restart()

    def restart(self) -> None:
        """Forgets the person's size and the floor's height, for a new take."""
        self._limiter = RateLimiter()
        self._scale = self._floor_m = 0.0

    def follow(self, frame: BodyFrame) -> ReferenceFrame | None:
        """A frame at 50 Hz, and None between. Raises `Refusal` for poses that are no person."""
        poses = _checked(frame)
        if (elapsed_s := self._limiter.take(frame.stamp_ns)) is None:
            return None
        began_s, is_first = time.perf_counter(), math.isinf(elapsed_s)
        if is_first:
            self._scale = self._leg_m / _leg_m(poses)
        targets = self._targets(poses, elapsed_s)
        if is_first:
            self._solver.place(targets["pelvis"], g1.DEFAULT_POSE_RAD)
        errors = self._solver.fit(
            {_LINKS[body]: pose for body, pose in targets.items()},
            _FIRST_ITERATIONS if is_first else _ITERATIONS,
        )
        root, joints_rad = self._solver.pose("pelvis"), self._solver.joints_rad
        fit = Fit(*errors, solve_s=time.perf_counter() - began_s)
        return ReferenceFrame(frame.stamp_ns, root, joints_rad, frame.human, fit)

    def _targets(self, poses: dict[str, Pose], elapsed_s: float) -> dict[str, Pose]:
        rest = self._t_pose

        def carried(point_m: r.Vec3, by: str, origin_m: r.Vec3) -> r.Vec3:
            return r.rotate(poses[by].quat_wxyz, r.subtract(point_m, origin_m))

        hips_m = r.scaled(_hips_m(poses), self._scale)
        at = {"pelvis": r.add(hips_m, carried(rest["pelvis"].xyz_m, "pelvis", _hips_m(rest)))}
        for trunk, bodies in (
            ("pelvis", ("chest", "left_thigh", "right_thigh")),
            ("chest", ("left_upper_arm", "right_upper_arm")),
        ):
            for body in bodies:
                at[body] = r.add(at[trunk], carried(rest[body].xyz_m, trunk, rest[trunk].xyz_m))
        for start, end in _BONES:
            bone_m = r.subtract(poses[end].xyz_m, poses[start].xyz_m)
            length_m = math.dist(rest[end].xyz_m, rest[start].xyz_m)
            at[end] = r.add(at[start], r.scaled(bone_m, length_m / math.hypot(*bone_m)))

        # The floor is where the lower foot has lately been, whatever the source takes for it.
        lowest_m = min(at[f"{side}_foot"][2] for side in g1.SIDES) - _ANKLE_HEIGHT_M
        self._floor_m = min(lowest_m, self._floor_m + _FLOOR_RISE_M_S * elapsed_s)
        return {
            body: Pose(
                xyz_m=r.subtract(xyz_m, (0, 0, self._floor_m)),
                quat_wxyz=r.normalised(r.multiply(poses[body].quat_wxyz, rest[body].quat_wxyz)),
            )
            for body, xyz_m in at.items()
        }


_BONES = [
    (f"{side}_{limb[n]}", f"{side}_{limb[n + 1]}")
    for side in g1.SIDES
    for limb in (LEG, ARM)
    for n in (0, 1)
]


def _t_pose_rad() -> Vector:
    """At zero the forearms point forward."""
    quarters = {
        "left_shoulder_roll": 1,
        "right_shoulder_roll": -1,
        "left_elbow": 1,
        "right_elbow": 1,
    }
    return np.array(
        [quarters.get(n.removesuffix("_joint"), 0) * math.pi / 2 for n in g1.JOINT_NAMES]
    )


def _hips_m(poses: dict[str, Pose]) -> r.Vec3:
    return r.scaled(r.add(poses["left_thigh"].xyz_m, poses["right_thigh"].xyz_m), 0.5)


def _leg_m(poses: dict[str, Pose]) -> float:
    legs = [(start, end) for start, end in _BONES if start.endswith(LEG)]
    return sum(math.dist(poses[start].xyz_m, poses[end].xyz_m) for start, end in legs) / 2


def _checked(frame: BodyFrame) -> dict[str, Pose]:
    poses = frame.poses
    if missing := [name for name in BODY_NAMES if name not in poses]:
        raise Refusal(f"body poses that lack {', '.join(missing)} are skipped: send every body")
    for name in BODY_NAMES:
        is_near = all(abs(value) < 1e6 for value in poses[name].xyz_m)
        if not (is_near and abs(math.hypot(*poses[name].quat_wxyz) - 1) < 0.01):
            raise Refusal(f"body poses are skipped when {name} has no pose: check the sender")
    for start, end in _BONES:
        if math.dist(poses[start].xyz_m, poses[end].xyz_m) < _LEAST_BONE_M:
            raise Refusal(f"body poses are skipped when {start} lies at {end}: check the sender")
    return poses
