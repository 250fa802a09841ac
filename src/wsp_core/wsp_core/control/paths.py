"""Straight paths, as joint positions within the arm's limits."""

import math

import numpy as np

from wsp_core.errors import Refusal
from wsp_core.geometry import rotations, short_arms
from wsp_core.records import Pose
from wsp_core.robot import Arm, Vector
from wsp_core.safety.limits import Limits
from wsp_core.world import Kinematics

# Stretching a move mends a fast joint, but not a jump between two solutions.
_STRETCH_TRIES = 3
_MAX_STRETCH = 6.0
_USUAL_RAD_S = 2.5  # An arm with lower limits needs more stretching, wherever it is.
_PEAK_OVER_MEAN_SPEED = 1.875

# For an arm of fewer than six joints.
_MOST_MISSED_SHARE = 0.5  # Of a turn. The nearest one is then about an axis 30 degrees away.
_LEAST_TURN_RAD = 1e-6  # Less is the rounding of a goal that asks for none.
_REACHED_M = 1e-6
_REACH_TRIES = 20


def ease(rows: int) -> Vector:
    """Minimum-jerk progress from 0 to 1, at the end of each of `rows` equal periods."""
    t = np.arange(1, rows + 1, dtype=np.float64) / rows
    return t**3 * (10 - 15 * t + 6 * t**2)


def straight_path(
    kinematics: Kinematics, arm: Arm, start_rad: Vector, goal: Pose, duration_s: float, row_s: float
) -> Vector:
    """Joint angles that take the tool in a straight line to `goal`, in the world frame.

    The result is rows x joints, a row each `row_s`, without the start. It lasts longer than
    `duration_s` if the joints' speed limits need that. Raises `Refusal` for a goal that is out of
    reach, past a joint's limit, or too near a singularity.

    An arm of fewer than six joints ends at the goal's position, and turns as `short_arms`
    describes. It refuses a turn that it cannot nearly make.
    """
    solve = _solve_short if short_arms.is_short(arm) else _solve
    rows = max(1, math.ceil(duration_s / row_s - 1e-9))
    slowest_rad_s = min(joint.max_speed_rad_s for joint in arm.joints)
    most_rows = rows * _MAX_STRETCH * max(1.0, _USUAL_RAD_S / slowest_rad_s)
    max_change_rad = np.array([joint.max_speed_rad_s * row_s for joint in arm.joints])
    for _ in range(_STRETCH_TRIES):
        path = solve(kinematics, arm, start_rad, goal, rows)
        excess = float((np.abs(np.diff(path, axis=0, prepend=[start_rad])) / max_change_rad).max())
        if excess <= 1.0:
            return path
        rows = math.ceil(rows * excess * 1.05)
        if rows > most_rows:
            break
    raise Refusal(f"the {arm.name} arm is too near a singularity: move it the other way first")


def _solve(kinematics: Kinematics, arm: Arm, start_rad: Vector, goal: Pose, rows: int) -> Vector:
    start = kinematics.forward(arm, start_rad)
    shift_m = rotations.subtract(goal.xyz_m, start.xyz_m)
    turn_rad = rotations.turn_between(start.quat_wxyz, goal.quat_wxyz)
    path = [start_rad]
    for progress in ease(rows).tolist():
        turn = rotations.from_rotation_vector(rotations.scaled(turn_rad, progress))
        pose = Pose(
            xyz_m=rotations.add(start.xyz_m, rotations.scaled(shift_m, progress)),
            quat_wxyz=rotations.multiply(turn, start.quat_wxyz),
        )
        solution = kinematics.inverse(arm, pose, path[-1])
        if solution is None:
            raise _out_of_reach(arm)
        _check_limits(arm, path[-1], solution)
        path.append(solution)
    return np.array(path[1:])


def _solve_short(
    kinematics: Kinematics, arm: Arm, start_rad: Vector, goal: Pose, rows: int
) -> Vector:
    start, jacobian = kinematics.forward(arm, start_rad), kinematics.jacobian(arm, start_rad)
    shift_m = np.subtract(goal.xyz_m, start.xyz_m)
    turn_rad = np.array(rotations.turn_between(start.quat_wxyz, goal.quat_wxyz))
    missed_rad = math.dist(turn_rad, jacobian[3:] @ short_arms.turning(jacobian) @ turn_rad)
    if missed_rad > _MOST_MISSED_SHARE * math.hypot(*turn_rad) + _LEAST_TURN_RAD:
        raise Refusal(
            f"{short_arms.has_only(arm)}, so it cannot turn its tool about that axis from here: "
            "turn about another, or move the tool sideways and its yaw will follow"
        )
    path, progress = [start_rad], ease(rows)
    for done, share in zip(progress, np.diff(progress, prepend=0.0), strict=True):
        turned = short_arms.turning(kinematics.jacobian(arm, path[-1])) @ turn_rad * share
        solution = reach_point(kinematics, arm, path[-1] + turned, start.xyz_m + shift_m * done)
        _check_limits(arm, path[-1], solution)
        path.append(solution)
    return np.array(path[1:])


def reach_point(kinematics: Kinematics, arm: Arm, joints_rad: Vector, xyz_m: Vector) -> Vector:
    """The joint angles, near these, that put a short arm's tool at a point. Raises `Refusal`."""
    for _ in range(_REACH_TRIES):
        error_m = xyz_m - kinematics.forward(arm, joints_rad).xyz_m
        if math.hypot(*error_m) < _REACHED_M:
            return joints_rad
        jacobian = kinematics.jacobian(arm, joints_rad)
        joints_rad = joints_rad + short_arms.shifting(jacobian) @ error_m
    raise _out_of_reach(arm)


def _out_of_reach(arm: Arm) -> Refusal:
    if problem := short_arms.shift_problem(arm):
        return Refusal(problem)
    return Refusal(f"that is out of the {arm.name} arm's reach: try a smaller step")


def joint_path(
    arm: Arm, start_rad: Vector, end_rad: Vector, duration_s: float, row_s: float
) -> Vector:
    """Like `straight_path`, but straight in joint space. Raises `Refusal` past a limit."""
    _check_limits(arm, start_rad, end_rad)
    speeds_rad_s = np.array([joint.max_speed_rad_s for joint in arm.joints])
    quickest_s = _PEAK_OVER_MEAN_SPEED * float((np.abs(end_rad - start_rad) / speeds_rad_s).max())
    rows = math.ceil(max(duration_s, quickest_s) / row_s - 1e-9)
    return end_rad - np.outer(1 - ease(rows), end_rad - start_rad)


def slowed(start_rad: Vector, path: Vector, row_s: float, limits: Limits, least: float) -> Vector:
    """The same eased path with at least `least` times its rows, and enough for the limits.

    Raises `Refusal` if no stretching brings it within the joints' speed and acceleration limits.
    """
    points, progress = np.vstack([start_rad, path]), np.append(0.0, ease(len(path)))
    rows = max(len(path), math.ceil(len(path) * least))
    for _ in range(_STRETCH_TRIES * 3):
        path = np.column_stack([np.interp(ease(rows), progress, joint) for joint in points.T])
        speeds = np.diff(np.vstack([start_rad, start_rad, path, path[-1]]), axis=0) / row_s
        acceleration = np.abs(np.diff(speeds, axis=0)).max() / row_s
        excess = max(
            np.abs(speeds).max() / limits.max_joint_speed_rad_s,
            math.sqrt(acceleration / limits.max_joint_accel_rad_s2),
        )
        if excess <= 1:
            return path
        rows = math.ceil(rows * excess * 1.02)
    raise Refusal("that step is too abrupt for the acceleration limit: try a smaller one")


def _check_limits(arm: Arm, before_rad: Vector, after_rad: Vector) -> None:
    """An episode may leave a joint past its limit. It may stay there, or come back."""
    for joint, before, after in zip(arm.joints, before_rad, after_rad, strict=True):
        if not min(joint.lower_rad, before) <= after <= max(joint.upper_rad, before):
            limit_rad = joint.lower_rad if after < joint.lower_rad else joint.upper_rad
            raise Refusal(
                f"{joint.name} would pass its limit of {math.degrees(limit_rad):.0f} degrees: "
                "try a smaller step or another direction"
            )
