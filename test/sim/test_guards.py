"""Continuous motion in real physics, and every guard tripped. Time is the test's own."""

import json
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support.physics import BlindBackend, Rig
from wsp_core.inputs.intents import Intent
from wsp_core.records import Pose
from wsp_core.safety.limits import Limits
from wsp_data.export.task3.entries import log_entry
from wsp_data.export.task3.report import validate_trace

BACKEND = BlindBackend("stack_blocks_two", 0)


def continuous(**limits):
    return Rig(backend=BACKEND, mode="continuous", limits=Limits(**limits))


def twist(linear=(0, 0, 0), angular=(0, 0, 0), arm="left", **fields):
    return Intent(arm, "twist", linear_m_s=linear, angular_rad_s=angular, **fields)


def held_at(*xyz_m, quat=(1, 0, 0, 0)):
    return Intent("left", "pose", pose=Pose(xyz_m=xyz_m, quat_wxyz=quat))


def tool(rig, arm="left"):
    return np.array(rig.world.survey().tool_poses[arm].xyz_m)


def turn(pose):
    return Rotation.from_quat(pose.quat_wxyz, scalar_first=True)


def speeds(rig):
    return np.diff([targets for _, targets, _ in rig.samples], axis=0)[:, :6] / 0.02


def statuses(rig):
    return {verdict.status for verdict in rig.verdicts}


def test_both_arms_and_a_gripper_follow_their_velocities_at_once():
    rig = continuous()
    start = rig.now
    rig.stream(
        1, twist((0.05, 0.03, 0.02), gripper_per_s=-0.3), twist(angular=(0, 0, 0.4), arm="right")
    )
    rig.stream(0.5, twist(), twist(arm="right"))
    left, right = rig.now.arms
    assert tool(rig) - start.arms[0].tool_pose.xyz_m == pytest.approx([0.05, 0.03, 0.02], abs=0.001)
    turned = turn(right.tool_pose) * turn(start.arms[1].tool_pose).inv()
    assert turned.as_rotvec() == pytest.approx([0, 0, 0.4], abs=0.005)
    assert left.gripper_opening == pytest.approx(0.5, abs=0.01)
    assert statuses(rig) == {"pass"} and [r.after.tick for r in rig.results] == [125, 250, 375]


@pytest.mark.parametrize(
    ("frame", "world_m"),
    [
        ("world", (0, 0, 1)),
        ("tool", (0, 1, 0)),
        ("camera", (0, math.cos(0.6458), -math.sin(0.6458))),
    ],
)
def test_z_in_each_frame(frame, world_m):
    rig = continuous()
    start_m = tool(rig)
    rig.stream(0.5, twist((0, 0, 0.06), frame=frame))
    rig.stream(0.3, twist())
    assert tool(rig) - start_m == pytest.approx(np.multiply(world_m, 0.03), abs=0.001)


def test_a_pose_moves_the_tool_from_where_the_clutch_caught_it():
    rig = continuous()
    start_m = tool(rig)
    for origin_m in (5.0, -3.0):
        rig.stream(0.7, lambda t, x_m=origin_m: held_at(x_m + 0.05 * min(t, 0.4), 1, 1))
        rig.stream(0.1, Intent("left", "pose"))
    assert tool(rig) - start_m == pytest.approx([0.04, 0, 0], abs=0.001)
    assert statuses(rig) == {"pass"}


def test_a_leaders_joints_are_followed_and_a_far_one_is_not():
    rig = continuous()
    home = np.array(rig.now.arms[0].joint_targets_rad)
    rig.stream(0.2, Intent("left", "joints", joints_rad=tuple(home + 0.8)))
    assert not rig.take.continuous.running
    assert rig.take.continuous.guards(rig.clock_s) == ["left: input jump"]
    rig.stream(
        1,
        lambda t: Intent(
            "left", "joints", joints_rad=tuple(home + min(t, 0.5) * 0.2), gripper=0.25
        ),
    )
    assert rig.now.arms[0].measured == pytest.approx([*(home + 0.1), 0.25], abs=0.003)
    assert statuses(rig) == {"pass"}


def test_joint_speed_and_acceleration():
    rig = continuous(max_joint_speed_rad_s=0.4, max_joint_accel_rad_s2=2.0)
    rig.stream(1, twist((0.3, 0, 0)))
    rig.stream(1, twist((-0.3, 0, 0)))
    rig.stream(0.5, twist())
    assert np.abs(speeds(rig)).max() == pytest.approx(0.4)
    assert np.abs(np.diff(speeds(rig), axis=0)).max() / 0.02 == pytest.approx(2.0)
    assert rig.guards >= {"joint speed", "acceleration"}
    assert "held back by" in rig.verdicts[1].messages[0] and "fail" not in statuses(rig)


def test_tool_speed():
    rig = continuous(max_tool_speed_m_s=0.05)
    start_m = tool(rig)
    rig.stream(1, twist((1.0, 0, 0)))
    assert (tool(rig) - start_m)[0] == pytest.approx(0.05, abs=0.003) and "tool speed" in rig.guards


def test_a_joint_limit_is_reached_gently_and_can_be_left():
    rig = continuous()
    rig.stream(4, twist(angular=(1.5, 0, 0), frame="tool"))
    wrist = rig.world.robot.arms[0].joints[5]
    angles = [abs(targets[5]) for _, targets, _ in rig.samples]
    assert wrist.upper_rad - 0.05 < max(angles) <= wrist.upper_rad and "joint limit" in rig.guards
    assert np.abs(np.diff(speeds(rig), axis=0)).max() / 0.02 <= 25.001
    rig.stream(0.4, twist(angular=(-1, 0, 0), frame="tool"))
    assert abs(rig.samples[-1][1][5]) < max(angles) - 0.25


def test_the_tool_slides_along_the_workspace_and_the_table():
    rig = continuous(workspace_min_m=(-0.3, -0.7, 0), table_clearance_m=0.06)
    rig.stream(1.5, twist((-0.1, 0.03, -0.1)))
    assert tool(rig) == pytest.approx([-0.3, -0.115, 0.8], abs=0.003)
    assert min(frame.arms[0].tool_pose.xyz_m[2] for frame in rig.frames) > 0.799
    assert rig.guards >= {"workspace", "table clearance"} and "fail" not in statuses(rig)


def test_the_arms_keep_apart():
    rig = continuous()
    rig.stream(2, twist((0.15, 0, 0)), twist((-0.15, 0, 0), arm="right"))
    assert np.linalg.norm(tool(rig) - tool(rig, "right")) == pytest.approx(0.2 + 0.095, abs=0.006)
    assert not any(travel.contacts for result in rig.results for travel in result.travels)
    assert "arm clearance" in rig.guards


def test_it_slows_towards_a_singularity_and_leaves_at_full_speed():
    rig = continuous()
    home = np.array(rig.now.arms[0].joint_targets_rad)

    def wrist_at(angle_rad):  # At a quarter turn, the axes on either side of it line up.
        return Intent("left", "joints", joints_rad=tuple(home + np.eye(6)[4] * angle_rad))

    rig.stream(3, lambda t: wrist_at(min(t, 1.57)))
    reached_rad = rig.samples[-1][1][4]
    assert "singularity" in rig.guards and 1.45 < reached_rad < 1.55
    rig.stream(0.4, lambda t: wrist_at(reached_rad - t))
    assert speeds(rig)[-15:, 4] == pytest.approx(-1, abs=0.05)


def test_pressing_on_an_obstacle_does_not_wind_the_target_up():
    rig = continuous(table_clearance_m=-0.5)
    rig.stream(3, twist((-0.03, 0, -0.1)))
    target = rig.world.kinematics.forward(rig.world.robot.arms[0], rig.samples[-1][1][:6])
    assert 0.715 < target.xyz_m[2] < 0.735 and "blocked" in rig.guards
    assert statuses(rig) == {"pass", "warning"}


@pytest.mark.parametrize(
    ("bad", "guard"),
    [
        (held_at(0.5, 0, 0), "input jump"),
        (held_at(0, 0, 0, quat=(0, 1, 0, 0)), "input jump"),
        (held_at(0, 0, 0, quat=(0, 0, 0, 0)), "non-finite input"),
        (held_at(math.nan, 0, 0), "non-finite input"),
    ],
)
def test_a_bad_pose_holds_the_arm_until_the_clutch_is_pressed_again(bad, guard):
    rig = continuous()
    start_m = tool(rig)
    rig.stream(0.1, held_at(0, 0, 0))
    rig.stream(0.02, bad)
    rig.stream(1.5, lambda t: held_at(0.05 * t, 0, 0))
    assert tool(rig) == pytest.approx(start_m, abs=1e-4)
    assert rig.take.continuous.guards(rig.clock_s) == [f"left: {guard}"]
    rig.stream(0.02, Intent("left", "pose"))
    rig.stream(0.5, lambda t: held_at(0.05 * t, 0, 0))
    assert tool(rig)[0] > start_m[0] + 0.02


def test_a_non_finite_velocity_moves_nothing():
    rig = continuous()
    rig.stream(0.1, twist(gripper_per_s=0.1))
    rig.stream(0.2, twist((math.inf, 0, 0)))
    assert not speeds(rig).any() and "non-finite input" in rig.guards


def test_silence_holds_within_a_tenth_of_a_second():
    rig = continuous()
    rig.stream(0.5, twist((0.15, 0, 0)))
    rig.stream(0.3)
    cruising, silent = np.abs(speeds(rig)[24]).max(), np.abs(speeds(rig)[25:]).max(axis=1)
    assert cruising > 0.3 and not silent[4:].any() and "input silent" in rig.guards


def test_after_a_lost_link_a_pose_needs_the_clutch_again():
    rig = continuous()
    rig.stream(0.1, held_at(0, 0, 0))
    rig.stream(0.6)
    rig.stream(0.5, lambda t: held_at(0.05 * t, 0, 0))
    assert np.abs(speeds(rig)).max() < 1e-3 and "release the input" in rig.guards


def test_the_stop_latches_and_a_held_key_does_not_resume_after_a_reset():
    rig = continuous()
    rig.stream(0.2, twist((0.1, 0, 0)))
    rig.interlock.act("stop")
    rig.stream(0.3, twist((0.1, 0, 0)))
    rig.interlock.act("reset")
    rig.stream(0.6)  # A gap in the link is no letting go.
    rig.stream(0.3, twist((0.1, 0, 0)))
    assert not speeds(rig)[10:].any() and "emergency stop" in rig.guards
    rig.stream(0.02, twist())
    rig.stream(0.2, twist((0.1, 0, 0)))
    assert speeds(rig)[-1].any()

    steps = Rig(backend=BACKEND)
    steps.interlock.act("stop")
    assert "emergency stop" in steps.do("left", "lift").refusal


def test_a_leader_that_moved_during_the_stop_must_come_back_first():
    rig = continuous()
    home = np.array(rig.now.arms[0].joint_targets_rad)
    here, away = (Intent("left", "joints", joints_rad=tuple(home + gap)) for gap in (0, 0.3))
    rig.stream(0.1, here)
    rig.interlock.act("stop")
    rig.stream(0.1, away)
    rig.interlock.act("reset")
    rig.stream(0.4, away)
    assert not speeds(rig).any()
    rig.stream(0.02, here)
    rig.stream(0.1, away)
    assert speeds(rig).any()


def test_a_take_that_ends_at_speed_brakes_to_rest():
    rig = continuous(max_joint_accel_rad_s2=2.0)
    rig.stream(0.5, twist((0.2, 0, 0)))
    while rig.take.continuous.is_unfinished:
        rig.take.continuous.step(rig.clock_s, 0.0, ending=True)
    assert speeds(rig)[24].any() and not speeds(rig)[-1].any() and rig.samples[-1][0] % 25 == 0
    assert np.abs(np.diff(speeds(rig), axis=0)).max() / 0.02 <= 2.001


def test_a_frozen_arm_fails_though_it_is_only_sent_to_and_fro():
    rig = continuous(lag_s=0.2)
    rig.world.advance = lambda *_, **__: None
    rig.stream(2, lambda t: twist((0.07 * math.cos(2 * math.pi * t), 0, 0)))
    assert "fail" in statuses(rig)


def test_guarded_steps_are_refused_at_a_boundary_and_slowed_to_the_limits():
    limits = Limits(table_clearance_m=0.11, max_joint_accel_rad_s2=3.0)
    rig = Rig(backend=BACKEND, guard_steps=True, limits=limits)
    assert not rig.do("left", "delift").refusal
    assert "table clearance" in rig.do("left", "delift").refusal
    start_m = tool(rig)
    rig.do("left", "right")
    assert tool(rig) - start_m == pytest.approx([0.06, 0, 0], abs=0.002)
    assert 2 < np.abs(np.diff(speeds(rig), axis=0)).max() / 0.02 <= 3


def test_one_undeclared_input_makes_its_window_scripted():
    rig = continuous()
    rig.stream(1, twist((0.02, 0, 0), human=True))
    rig.stream(0.02, twist((0.02, 0, 0), arm="right"))
    rig.stream(0.48, twist(arm="right"))
    assert [result.human for result in rig.results] == [True, True, False]


@pytest.mark.parametrize(
    ("key", "value", "check"),
    [
        ("measured_after", "measured_before", "tracking"),  # A jam.
        ("requested_shift_m", [-0.05, 0, 0], "tracking"),
        ("requested_turn_rad", [0, 0, 0.3], "tracking"),
        ("gripper_before_after_measured", [0.2, 0.2, 0.8], "gripper"),
        ("measured_after", None, "missing_measurement"),
    ],
)
def test_a_window_fails_when_its_measurements_disagree(key, value, check):
    rig = continuous()
    rig.stream(0.5, twist((0.1, 0, 0)))
    entry = json.loads(json.dumps(log_entry(rig.results[0], rig.info)))
    assert validate_trace({"command_log": [entry]})["failures"] == []
    arm = entry["window"]["arms"][0]
    arm[key] = arm[value] if isinstance(value, str) else value
    assert [f["check"] for f in validate_trace({"command_log": [entry]})["failures"]] == [check]


@pytest.mark.parametrize(("target", "measured", "fails"), [(0.0, 0.5, False), (1.0, 0.5, True)])
def test_without_contact_sensing_only_a_closing_gripper_may_stop_short(target, measured, fails):
    rig = continuous()
    rig.stream(0.5, twist((0.1, 0, 0)))
    entry = json.loads(json.dumps(log_entry(rig.results[0], rig.info)))
    entry["window"]["contacts_known"] = False
    entry["window"]["arms"][0]["gripper_before_after_measured"] = [target, target, measured]
    failures = validate_trace({"command_log": [entry]})["failures"]
    assert [failure["check"] for failure in failures] == (["gripper"] if fails else [])


@pytest.mark.slow
@settings(max_examples=12)
@example([(0, 0, -2, 0, 0, 0)] * 3)  # Into the table.
@example([(2,) * 6, (-2,) * 6, (2, -2) * 3])
@given(st.lists(st.tuples(*[st.floats(-2, 2)] * 6), min_size=1, max_size=3))
def test_no_input_gets_past_the_limits(velocities):
    rig = continuous()
    for values in velocities:
        rig.stream(0.4, twist(values[:3], values[3:]))
    if len(rig.samples) > 2:
        assert np.abs(speeds(rig)).max() <= 2.5001
        assert np.abs(np.diff(speeds(rig), axis=0)).max() / 0.02 <= 25.001
    arm = rig.world.robot.arms[0]
    for _, targets, _ in rig.samples:
        assert all(
            j.lower_rad <= q <= j.upper_rad for j, q in zip(arm.joints, targets, strict=False)
        )
        assert rig.world.kinematics.forward(arm, targets[:6]).xyz_m[2] > 0.742


def test_the_jacobian_matches_finite_differences():
    world = continuous().world
    arm, kinematics = world.robot.arms[1], world.kinematics
    joints = np.array([0.3, 1.2, 0.9, -0.5, 0.4, 0.2])
    for column, step in zip(kinematics.jacobian(arm, joints).T, np.eye(6) * 0.005, strict=True):
        low, high = (kinematics.forward(arm, joints + sign * step) for sign in (-1, 1))
        change = [*np.subtract(high.xyz_m, low.xyz_m), *(turn(high) * turn(low).inv()).as_rotvec()]
        assert column == pytest.approx(np.divide(change, 0.01), abs=1e-3)
