"""The controller on real physics, measured with SciPy."""

import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.physics import BUILT_IN_TASKS, ROBOT, Rig
from support.product import ALL_COMMANDS
from support.stacking import TABLE_M, stack_green_on_red
from wsp_core.errors import WspError

SHIFTS_M = {
    "up": (0, 0.06, 0),
    "down": (0, -0.06, 0),
    "left": (-0.06, 0, 0),
    "right": (0.06, 0, 0),
    "lift": (0, 0, 0.02),
    "delift": (0, 0, -0.02),
}
TURNS_DEG = {
    f"{name}_{side}": sign * 8 * np.eye(3)[axis]
    for axis, name in enumerate(("roll", "pitch", "yaw"))
    for side, sign in (("neg", -1), ("pos", 1))
}


def orientation(arm):
    return Rotation.from_quat(arm.tool_pose.quat_wxyz, scalar_first=True)


def assert_landed(result):
    command = result.command
    assert result.refusal == ""
    before, after = result.before.arm(command.arm), result.after.arm(command.arm)
    shift_m = np.subtract(after.tool_pose.xyz_m, before.tool_pose.xyz_m)
    asked_m = np.multiply(SHIFTS_M.get(command.name, (0, 0, 0)), command.scale)
    turn_deg = np.multiply(TURNS_DEG.get(command.name, (0, 0, 0)), command.scale)
    asked = orientation(before) * Rotation.from_rotvec(turn_deg, degrees=True)
    assert np.linalg.norm(shift_m - asked_m) < 0.002
    assert np.degrees((asked.inv() * orientation(after)).magnitude()) < 0.5
    opening = {"open": 0.2, "close": -0.2}.get(command.name, 0) * command.scale
    assert after.gripper_opening - before.gripper_opening == pytest.approx(opening, abs=0.01)


@pytest.mark.parametrize("task", BUILT_IN_TASKS)
@pytest.mark.parametrize("name", ALL_COMMANDS)
def test_every_command_has_room_at_the_start_and_lands_where_asked(task, name):
    rig = Rig(task)
    for arm in ("left", "right"):
        assert_landed(rig.do(arm, name))
    assert [verdict.status for verdict in rig.verdicts] == ["pass", "pass"]


@pytest.mark.parametrize("scale", [0.05, 0.7])
def test_smaller_steps_land_and_pass(scale):
    rig = Rig()
    for name in ALL_COMMANDS:
        assert_landed(rig.do("right", name, scale))
    assert {verdict.status for verdict in rig.verdicts} == {"pass"}


def test_steps_from_a_tilted_pose_hold_orientation_and_do_not_drift():
    rig = Rig()
    for name in ("pitch_neg", "pitch_neg", "yaw_pos", "roll_pos"):
        assert_landed(rig.do("left", name))
    ends_m = []
    for _ in range(10):
        for name in ("up", "right", "lift", "down", "left", "delift"):
            assert_landed(rig.do("left", name))
        ends_m.append(rig.now.arm("left").tool_pose.xyz_m)
    np.testing.assert_allclose(ends_m[-1], ends_m[0], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "scale", "reason"),
    [
        ("up", 1, "joint_2 would pass its limit of 135"),
        ("lift", 4, "limit of -?90 degrees"),
        ("roll_pos", 4, "joint_5"),
    ],
)
def test_an_arm_stays_within_its_limits_and_then_refuses_without_moving(name, scale, reason):
    rig = Rig()
    while not (result := rig.do("right", name, scale)).refusal:
        assert_landed(result)
    assert result.index == 0
    assert re.search(reason, result.refusal)
    assert result.after == result.before == rig.now
    assert rig.samples[-1][0] == result.before.tick

    right = ROBOT.arm("right")
    targets = np.array([row for _, row, _ in rig.samples])[:, ROBOT.joint_slice(right)]
    assert (np.abs(np.diff(targets, axis=0)) / 0.02 <= 2.5).all()
    assert (targets >= [joint.lower_rad for joint in right.joints]).all()
    assert (targets <= [joint.upper_rad for joint in right.joints]).all()


@pytest.mark.parametrize(
    ("arm", "name", "scale", "words"),
    [
        ("rigth", "up", 1, "left, right"),
        ("left", "jump", 1, "up, down"),
        ("left", "up", -1, "0.05 to 4"),
        ("left", "up", float("nan"), "0.05 to 4"),
    ],
)
def test_a_bad_command_is_refused_with_the_valid_values(arm, name, scale, words):
    rig = Rig()
    assert words in rig.do(arm, name, scale).refusal
    assert rig.now.tick == 0
    assert rig.verdicts[0].status == "refused"


def press_on_table(rig):
    return [rig.do("right", "delift") for _ in range(10)][-1]


def test_pressed_on_the_table_the_action_is_the_target_and_the_state_is_the_blocked_arm():
    rig = Rig()
    arm = press_on_table(rig).after.arm("right")
    target = rig.world.kinematics.forward(ROBOT.arm("right"), np.array(arm.joint_targets_rad))
    assert arm.tool_pose.xyz_m[2] == pytest.approx(TABLE_M, abs=0.003)
    assert target.xyz_m[2] == pytest.approx(TABLE_M - 0.02, abs=0.003)
    assert rig.verdicts[-1].status == "warning"
    assert "stopped by table" in rig.verdicts[-1].messages[0]

    # Pressing did not wind the target up, so one lift is one step clear.
    lifted = rig.do("right", "lift").after.arm("right")
    assert lifted.tool_pose.xyz_m[2] == pytest.approx(TABLE_M + 0.02, abs=0.003)
    assert "fail" not in {verdict.status for verdict in rig.verdicts}


def test_force_qpos_goes_through_the_table():
    arm = press_on_table(Rig(runtime_execution_mode="force_qpos")).after.arm("right")
    assert arm.tool_pose.xyz_m[2] == pytest.approx(TABLE_M - 0.06, abs=0.001)


def position(rig, role):
    return next(item.pose.xyz_m for item in rig.now.objects if item.role == role)


def test_a_block_is_carried_by_friction_and_falls_when_let_go():
    rig = Rig(frame=7)
    assert rig.now.arm("left").holding == "red block"
    for _ in range(4):
        rig.do("left", "lift")
    assert position(rig, "block1")[2] > TABLE_M + 0.1
    for _ in range(3):
        rig.do("left", "open")
    rig.do("right", "up")
    assert position(rig, "block1")[2] == pytest.approx(TABLE_M + 0.025, abs=0.002)
    assert rig.now.arm("left").holding == ""


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 3])  # Both blocks are on one arm's side.
def test_an_operator_can_stack_with_full_and_quarter_steps(seed):
    rig = Rig(seed=seed)
    arm = "left" if position(rig, "block1")[0] + position(rig, "block2")[0] < 0 else "right"
    stack_green_on_red(
        lambda name, scale: rig.do(arm, name, scale),
        lambda: rig.now.arm(arm).tool_pose.xyz_m,
        lambda role: position(rig, role),
    )
    assert rig.now.success
    assert {verdict.status for verdict in rig.verdicts} <= {"pass", "warning"}


def test_samples_and_frames_lie_on_their_grids_and_repeat_exactly():
    first, second = Rig(), Rig()
    for rig in (first, second):
        for name in ("up", "close", "yaw_pos"):
            assert rig.do("left", name).after.tick % 25 == 0
    assert [tick for tick, *_ in first.samples] == list(range(0, first.now.tick + 1, 5))
    assert [frame.tick for frame in first.frames] == list(range(0, first.now.tick + 1, 25))
    assert first.frames == second.frames


def test_only_a_device_that_names_the_open_take_is_human():
    rig = Rig()
    assert rig.do("left", "open", human=True, take_id=rig.info.take_id).human
    assert not rig.do("left", "open", human=True, take_id="played back from a bag").human
    assert not rig.do("left", "open", take_id=rig.info.take_id).human


@pytest.mark.parametrize("frame", [-1, 50])
def test_a_frame_outside_the_episode_is_refused(frame):
    with pytest.raises(WspError, match="use 0 to 49"):
        Rig(frame=frame)


def test_a_refusal_on_the_way_across_the_table_names_the_other_arm():
    def first_refusal(name):
        rig = Rig()
        return next(filter(None, (rig.do("left", name).refusal for _ in range(20))))

    assert first_refusal("right").endswith("go on from here with the right arm")
    assert "right arm" not in first_refusal("up")
