"""A headset's head and hands as the G1's waist and arms. Its legs stand still."""

import math
import time

import numpy as np

from wsp_core.geometry import rotations as r
from wsp_core.inputs.tracking import Hand, Tracking, is_pose
from wsp_core.records import Pose
from wsp_humanoid import g1
from wsp_humanoid.control.reference import STANDING_HEIGHT_M, Fit, RateLimiter, ReferenceFrame
from wsp_humanoid.retargeting.solver import IkSolver

_ROOT = Pose(xyz_m=(0, 0, STANDING_HEIGHT_M))
_COSTS = {
    "pelvis": (300.0, 100.0),
    "torso_link": (0.0, 20.0),
    **{f"{side}_wrist_yaw_link": (30.0, 1.5) for side in g1.SIDES},
}
_ITERATIONS = 4

# A headset does not see the shoulders, so these are a typical adult's.
_LEFT_SHOULDER_FROM_EYES_M = (-0.1, 0.18, -0.22)
_ARM_SCALE = 0.65

# The chest takes this share of the head's roll, pitch and yaw, up to the limit.
_CHEST_SHARES = np.array([0.3, 0.4, 0.5])
_CHEST_LIMITS_RAD = np.array([0.2, 0.35, 0.8])

# A controller's handle points up out of the fist.
_FINGERS_IN_GRIP = r.from_rotation_vector((0, math.radians(60), 0))


class UpperBody:
    """Retargets a headset's samples, one after another."""

    def __init__(self) -> None:
        self._solver = IkSolver(_COSTS)
        self.restart()

    def restart(self) -> None:
        """Goes back to the default pose, for a new take."""
        self._limiter = RateLimiter()
        self._solver.place(_ROOT, g1.DEFAULT_POSE_RAD)
        self._targets = {link: self._solver.pose(link) for link in _COSTS}
        self._waist = self._targets["torso_link"]
        self._shoulders_m = {
            side: self._waist.to_local(self._solver.pose(f"{side}_shoulder_roll_link").xyz_m)
            for side in g1.SIDES
        }

    def follow(self, tracking: Tracking, stamp_ns: int, *, human: bool) -> ReferenceFrame | None:
        """A frame at 50 Hz at most, while the head is tracked. A hand that is lost stays put."""
        if not tracking.has_head or self._limiter.take(stamp_ns) is None:
            return None
        began_s = time.perf_counter()
        head_rad = np.array(r.to_roll_pitch_yaw(r.normalised(tracking.head.quat_wxyz)))
        chest_rad = (head_rad * _CHEST_SHARES).clip(-_CHEST_LIMITS_RAD, _CHEST_LIMITS_RAD)
        chest = r.from_roll_pitch_yaw(chest_rad.tolist())
        self._targets["torso_link"] = Pose(xyz_m=self._waist.xyz_m, quat_wxyz=chest)
        for hand in tracking.hands:
            if hand.side in g1.SIDES and hand.tracked and is_pose(hand.pose):
                self._targets[f"{hand.side}_wrist_yaw_link"] = self._wrist(hand, tracking, chest)
        errors = self._solver.fit(self._targets, _ITERATIONS)
        fit = Fit(*errors, solve_s=time.perf_counter() - began_s)
        return ReferenceFrame(stamp_ns, _ROOT, self._solver.joints_rad, human, fit)

    def _wrist(self, hand: Hand, tracking: Tracking, chest: r.QuatWxyz) -> Pose:
        outwards = 1 if hand.side == "left" else -1
        x_m, y_m, z_m = _LEFT_SHOULDER_FROM_EYES_M
        theirs_m = r.add(tracking.head.xyz_m, r.rotate(chest, (x_m, outwards * y_m, z_m)))
        ours_m = r.add(self._waist.xyz_m, r.rotate(chest, self._shoulders_m[hand.side]))
        reach_m = r.scaled(r.subtract(hand.pose.xyz_m, theirs_m), _ARM_SCALE)
        # Unturned, a bare hand has its palm down, and the robot's has it inwards.
        palm_down = r.from_rotation_vector((outwards * math.pi / 2, 0, 0))
        turn = palm_down if hand.kind == "hand" else _FINGERS_IN_GRIP
        return Pose(
            xyz_m=r.add(ours_m, reach_m),
            quat_wxyz=r.normalised(r.multiply(hand.pose.quat_wxyz, turn)),
        )
