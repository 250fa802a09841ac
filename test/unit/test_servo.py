"""The servo and the guards on an arm whose joints are the tool's position and rotation vector."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wsp_core.control.servo import Servo
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Gripper, Joint, Robot
from wsp_core.safety.guards import Guards, breaches
from wsp_core.safety.limits import Limits

ARM = Arm(
    name="left",
    joints=[
        Joint(name=name, lower_rad=-0.1, upper_rad=0.1, max_speed_rad_s=2) for name in "xyzabc"
    ],
    gripper=Gripper(joint="finger", closed_m=0, open_m=0.04),
    tool_frame="tool",
)
LIMITS = Limits(
    max_joint_speed_rad_s=0.5,
    max_joint_accel_rad_s2=5,
    workspace_min_m=(-0.05, -1, -1),
    table_clearance_m=0.01,
    hand_width_m=0,
    hand_back_m=0,
)


class Gantry:
    def forward(self, arm, joints):
        return Pose(xyz_m=tuple(joints[:3]), quat_wxyz=rotations.from_rotation_vector(joints[3:]))

    def jacobian(self, arm, joints):
        return np.eye(6)

    def skeleton(self, arm, joints):
        return joints[:3] + np.outer([0.2, 0.1, 0], [0, 0, 1])


GUARDS = Guards(Robot(name="gantry", arms=[ARM], cameras=[]), Gantry(), LIMITS, -0.04)


def follow(goals):
    """The targets of each sample from rest, and every guard that acted."""
    servo, rows, acted = Servo(ARM, GUARDS), [np.zeros(6)] * 2, set()
    for goal in goals:
        row, acting = servo.step(rows[-1], goal, Gantry().forward(ARM, rows[-1]), [])
        rows.append(row)
        acted.update(acting)
    return np.array(rows), acted


@pytest.mark.parametrize(
    ("point_m", "nearest_m", "guards"),
    [
        ((0, 0, 0), (0, 0, 0), []),
        ((0, 0, -5), (0, 0, -0.03), ["table clearance"]),
        ((-1, 0, 0), (-0.05, 0, 0), ["workspace"]),
        ((0, 9, -0.1), (0, 0.5, -0.03), ["table clearance", "workspace"]),
    ],
)
def test_a_goal_is_clamped_to_the_workspace_and_the_table(point_m, nearest_m, guards):
    assert GUARDS.clamp(point_m) == (pytest.approx(nearest_m), guards)


def test_an_arm_out_of_bounds_may_stay_or_come_back_but_not_go_further():
    def at(x_m):
        return GUARDS.margins(ARM, np.array([x_m, 0, 0, 0, 0, 0]), [])

    assert breaches(at(0), at(-0.2)) == ["joint limit", "workspace"]
    assert breaches(at(-0.07), at(-0.07)) == breaches(at(-0.07), at(-0.06)) == []
    assert breaches(at(-0.07), at(-0.08)) == ["workspace"]


def test_it_speeds_up_at_the_limit_and_comes_to_rest_on_its_goal():
    rows, acted = follow([np.array([0.08, 0, 0, 0, 0, 0])] * 25)
    assert np.diff(rows[1:7, 0]) / 0.02 == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.4])
    assert rows[-2:, 0] == pytest.approx(0.08)
    assert acted == {"acceleration", "joint speed", "tool speed"}


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.floats(-1, 1)] * 6), min_size=1, max_size=3))
def test_no_goal_gets_past_the_limits(goals):
    rows, _ = follow([np.array(goal) for goal in goals for _ in range(12)] + [None] * 6)
    speeds = np.diff(rows, axis=0) / 0.02
    assert np.abs(speeds).max() <= 0.5 + 1e-9 and not speeds[-1].any()
    assert np.abs(np.diff(speeds, axis=0)).max() / 0.02 <= 5 + 1e-6
    assert np.abs(rows).max() <= 0.1 + 1e-9
    assert rows[:, 0].min() >= -0.0501 and rows[:, 2].min() >= -0.0301
