"""Paths of an arm whose first three joints are simply the tool's x, y and z."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.gantries import LIMITS, ROBOT, Gantries, take_info
from wsp_core.control.paths import ease, joint_path, slowed, straight_path
from wsp_core.errors import Refusal
from wsp_core.records import Command, Pose
from wsp_core.robot import Arm, Gripper, Joint
from wsp_core.safety.interlock import Interlock
from wsp_core.safety.limits import Limits

ARM = Arm(
    name="left",
    joints=[Joint(name=name, lower_rad=-1, upper_rad=1, max_speed_rad_s=2) for name in "xyzabc"],
    gripper=Gripper(joint="finger", closed_m=0, open_m=0.04),
    tool_frame="tool",
)
ROW_S = 0.02
ORIGIN = np.zeros(6)

points = st.tuples(*[st.floats(-0.99, 0.99)] * 6).map(np.array)


class Gantry:
    def forward(self, arm, joints):
        return Pose(xyz_m=tuple(joints[:3]))

    def inverse(self, arm, pose, seed):
        return np.array([*pose.xyz_m, 0, 0, 0]) if pose.xyz_m[2] > -0.5 else None


def speeds(start, path):
    return np.diff([start, *path], axis=0) / ROW_S


def test_easing_is_the_minimum_jerk_curve():
    assert ease(4).tolist() == [53 / 512, 0.5, 459 / 512, 1]


def test_a_straight_path_is_eased_along_the_line_in_the_time_given():
    path = straight_path(Gantry(), ARM, ORIGIN, Pose(xyz_m=(0.02, -0.04, 0)), 0.08, ROW_S)
    np.testing.assert_allclose(path[:, :2], np.outer([53 / 512, 0.5, 459 / 512, 1], (0.02, -0.04)))
    assert not path[:, 2:].any()


def test_a_straight_path_is_stretched_to_just_within_the_speed_limit():
    path = straight_path(Gantry(), ARM, ORIGIN, Pose(xyz_m=(0.5, 0, 0)), 0.2, ROW_S)
    assert 1.8 < speeds(ORIGIN, path).max() <= 2 and path[-1].tolist() == [0.5, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("goal_m", "duration_s", "words"),
    [
        ((0, 0, -0.6), 1, "out of the left arm's reach"),
        ((0, -1.1, 0), 1, "y would pass its limit of -57 degrees"),
        ((0.9, 0, 0), 0.04, "too near a singularity"),
    ],
)
def test_a_straight_path_that_cannot_be_followed_is_refused(goal_m, duration_s, words):
    with pytest.raises(Refusal, match=words):
        straight_path(Gantry(), ARM, ORIGIN, Pose(xyz_m=goal_m), duration_s, ROW_S)


def test_a_joint_past_its_limit_may_come_back_but_not_go_further():
    start = np.array([1.2, 0, 0, 0, 0, 0])
    assert joint_path(ARM, start, np.array([1.1, 0, 0, 0, 0, 0]), 0.2, ROW_S)[-1, 0] == 1.1
    with pytest.raises(Refusal, match="x would pass its limit of 57 degrees"):
        joint_path(ARM, start, np.array([1.21, 0, 0, 0, 0, 0]), 0.2, ROW_S)


@given(points, points)
def test_a_joint_path_ends_exactly_at_its_goal_within_the_speed_limit(start, end):
    path = joint_path(ARM, start, end, 0.1, ROW_S)
    assert len(path) >= 5 and (path[-1] == end).all()
    assert np.abs(speeds(start, path)).max() <= 2 + 1e-9


@given(points, st.floats(0.5, 3))
def test_a_slowed_path_keeps_its_goal_and_meets_the_limits(end, least):
    limits = Limits(max_joint_speed_rad_s=0.8, max_joint_accel_rad_s2=3)
    quick = joint_path(ARM, ORIGIN, end, 0.1, ROW_S)
    path = slowed(ORIGIN, quick, ROW_S, limits, least)
    from_rest_to_rest = speeds(ORIGIN, [ORIGIN, *path, end])
    assert len(path) >= len(quick) * max(1, least) and (path[-1] == end).all()
    assert np.abs(from_rest_to_rest).max() <= 0.8
    assert np.abs(np.diff(from_rest_to_rest, axis=0)).max() / ROW_S <= 3


def test_a_low_speed_limit_makes_a_path_slow_and_is_not_taken_for_a_singularity():
    joints = tuple(joint.model_copy(update={"max_speed_rad_s": 0.1}) for joint in ARM.joints)
    slow = ARM.model_copy(update={"joints": joints})
    path = straight_path(Gantry(), slow, ORIGIN, Pose(xyz_m=(0.1, 0, 0)), 0.12, ROW_S)
    assert 0.09 < speeds(ORIGIN, path).max() <= 0.1 and path[-1].tolist() == [0.1, 0, 0, 0, 0, 0]


def test_a_slow_arms_step_through_the_top_of_the_workspace_names_the_workspace():
    arm, world, info = ROBOT.arms[0], Gantries(), take_info("step")
    joints = tuple(joint.model_copy(update={"max_speed_rad_s": 0.03}) for joint in arm.joints)
    arms = (arm.model_copy(update={"joints": joints}), ROBOT.arms[1])
    world.robot = ROBOT.model_copy(update={"arms": arms})
    limits = LIMITS.model_copy(update={"workspace_max_m": (9, 9, 0.01)})
    settings = info.settings.model_copy(update={"guard_steps": True, "limits": limits})
    take = world.open(info.model_copy(update={"settings": settings}), Interlock())
    assert "the workspace guard" in take.execute(Command(arm="left", name="lift"), 0.0).refusal
