"""One arm's next joint targets in continuous motion, as far towards a goal as the guards allow."""

import math
from collections.abc import Sequence

import numpy as np

from wsp_core.clock import SAMPLE_S
from wsp_core.geometry import rotations, short_arms
from wsp_core.records import Pose
from wsp_core.robot import Arm, Vector
from wsp_core.safety import guards as named
from wsp_core.safety.guards import WEIGHTS, Guards, breaches

_DAMPING = 0.002
_LONGEST_REACH_M = 0.05  # For one linear step. A further goal is approached along the way.
_BRAKING_SHARE = 0.8  # Of the acceleration limit, when slowing down to arrive at a goal.
_BLOCKED_M = 0.012  # A tool this far behind its target, beyond its lag, is blocked.
_MISSED_M = 0.001  # Of a weighted error. Lacking the joints for more than this is reported.
_SHARES = (1.0, 0.5, 0.2)  # Of the wanted velocity, tried in turn until one stays in bounds.


class Servo:
    """Steers one arm's joint targets, and remembers their velocity from sample to sample."""

    def __init__(self, arm: Arm, guards: Guards) -> None:
        self._arm = arm
        self._guards = guards
        self._limits = guards.limits
        fastest_rad_s = guards.limits.max_joint_speed_rad_s
        self._max_rad_s = np.minimum([joint.max_speed_rad_s for joint in arm.joints], fastest_rad_s)
        self.velocity_rad_s = np.zeros(len(arm.joints))

    def stopping_point(self, now_rad: Vector, velocity: Vector | None = None) -> Vector:
        """The joint angles at rest, after one more sample at `velocity` and then braking."""
        velocity = self.velocity_rad_s if velocity is None else velocity
        braking_s = float(np.abs(velocity).max()) / (2 * self._limits.max_joint_accel_rad_s2)
        return now_rad + velocity * (SAMPLE_S + braking_s)

    def halt(self) -> None:
        """Set the velocity to zero at once, without braking."""
        self.velocity_rad_s = np.zeros(len(self._arm.joints))

    def step(
        self, now_rad: Vector, goal: Pose | Vector | None, measured: Pose, others: Sequence[Vector]
    ) -> tuple[Vector, list[str]]:
        """The next sample's joint targets, and the names of the guards that acted.

        `goal` is a tool pose in the world frame, joint angles in radians, or None to brake.
        `measured` is the tool's measured pose, and `others` are the other arms, as `Guards.body`
        gives them.
        """
        acting: list[str] = []
        if goal is not None:
            wanted = self._wanted_velocity(now_rad, goal, measured, acting)
            margins = self._guards.margins(self._arm, now_rad, others)
            for share in _SHARES:
                velocity, limited = self._accelerate(wanted * share)
                # Check where the arm could stop, so that a boundary never needs harder braking.
                stop_rad = self.stopping_point(now_rad, velocity)
                found = breaches(margins, self._guards.margins(self._arm, stop_rad, others))
                acting += found or ([named.ACCELERATION] if limited else [])
                if not found:
                    self.velocity_rad_s = velocity
                    return now_rad + velocity * SAMPLE_S, list(dict.fromkeys(acting))
        self.velocity_rad_s, _ = self._accelerate(np.zeros(len(now_rad)))
        return now_rad + self.velocity_rad_s * SAMPLE_S, list(dict.fromkeys(acting))

    def _accelerate(self, wanted: Vector) -> tuple[Vector, bool]:
        change = wanted - self.velocity_rad_s
        excess = np.abs(change).max() / (self._limits.max_joint_accel_rad_s2 * SAMPLE_S)
        return (wanted, False) if excess <= 1 else (self.velocity_rad_s + change / excess, True)

    def _wanted_velocity(
        self, now_rad: Vector, goal: Pose | Vector, measured: Pose, acting: list[str]
    ) -> Vector:
        arm, limits, kinematics = self._arm, self._limits, self._guards.kinematics
        sent, jacobian = kinematics.forward(arm, now_rad), kinematics.jacobian(arm, now_rad)
        if isinstance(goal, Pose):
            xyz_m, clamped = self._guards.clamp(goal.xyz_m)
            acting += clamped
            turn_rad = rotations.turn_between(sent.quat_wxyz, goal.quat_wxyz)
            error = np.array([*rotations.subtract(xyz_m, sent.xyz_m), *turn_rad]) * WEIGHTS
            error /= max(1.0, float(np.linalg.norm(error)) / _LONGEST_REACH_M)
            if short_arms.is_short(arm):
                change_rad = _short_change(jacobian, error / WEIGHTS, acting)
            else:
                weighted = jacobian * WEIGHTS[:, None]
                damped = weighted @ weighted.T + _DAMPING**2 * np.eye(6)
                change_rad = weighted.T @ np.linalg.solve(damped, error)
        else:
            change_rad = goal - now_rad
        furthest_rad = float(np.abs(change_rad).max())
        braking_rad_s2 = _BRAKING_SHARE * limits.max_joint_accel_rad_s2
        arriving_rad_s = math.sqrt(2 * braking_rad_s2 * furthest_rad)
        velocity: Vector = change_rad * min(1 / SAMPLE_S, arriving_rad_s / (furthest_rad or 1))

        twist = jacobian @ velocity
        excesses = {
            named.JOINT_SPEED: float((np.abs(velocity) / self._max_rad_s).max()),
            named.TOOL_SPEED: max(
                math.hypot(*twist[:3]) / limits.max_tool_speed_m_s,
                math.hypot(*twist[3:]) / limits.max_tool_turn_rad_s,
            ),
        }
        acting += [name for name, excess in excesses.items() if excess > 1]
        velocity /= max(1.0, *excesses.values())

        ahead_m = np.subtract(sent.xyz_m, measured.xyz_m)
        lag_m = limits.lag_s * math.hypot(*(jacobian @ self.velocity_rad_s)[:3])
        if math.hypot(*ahead_m) > _BLOCKED_M + lag_m and ahead_m @ twist[:3] > 0:
            acting.append(named.BLOCKED)
            return velocity * 0
        return velocity * self._singular_share(now_rad, velocity, acting)

    def _singular_share(self, now_rad: Vector, velocity: Vector, acting: list[str]) -> float:
        limits = self._limits
        ahead = self._guards.dexterity(self._arm, now_rad + velocity * SAMPLE_S)
        if ahead >= limits.singular_slow or ahead >= self._guards.dexterity(self._arm, now_rad):
            return 1.0
        acting.append(named.SINGULARITY)
        span = limits.singular_slow - limits.singular_stop
        return max(0.0, (ahead - limits.singular_stop) / span)


def _short_change(jacobian: Vector, error: Vector, acting: list[str]) -> Vector:
    """The change of a short arm's joints that does most for an error of position and of turn."""
    shift_rad = short_arms.shifting(jacobian) @ error[:3]
    turn_rad = short_arms.turning(jacobian) @ error[3:]
    made = np.concatenate([jacobian[:3] @ shift_rad, jacobian[3:] @ turn_rad])
    if np.linalg.norm((error - made) * WEIGHTS) > _MISSED_M:
        acting.append(named.FEW_JOINTS)
    return shift_rad + turn_rad
