"""Takes with no physics on arms of under six joints, measured by the test's own kinematics."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support.gantries import LIMITS, Gantries, take_info
from wsp_core.inputs.intents import Intent
from wsp_core.records import CameraState, Command, Pose
from wsp_core.robot import Arm, Gripper, Joint
from wsp_core.safety.guards import Guards
from wsp_core.safety.interlock import Interlock
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds
from wsp_core.world import FrameState, Sample
from wsp_data.export.task3.entries import log_entry
from wsp_data.export.task3.report import validate_trace
from wsp_sim.robots.kinematics import UrdfKinematics

X, Y, Z = np.eye(3)
# Each joint's place on the one before it, and its axis. The arm reaches along the world's y.
CHAIN = {
    "pan": (0.06 * Z, Z),
    "lift": (0.03 * Y + 0.05 * Z, -X),
    "elbow": (0.14 * Z, -X),
    "flex": (0.16 * Y, -X),
    "roll": (0.06 * Y, Y),
}
SLANTED, DOWN = (0, 0, 0, 0.8, 0), (0, 0, 0, np.pi / 2, 0)
SO_101_TOOL_M = (0, 0.098, -0.008)  # Its fixed jaw is beside the axis of the roll.


class ShortArm(Gantries):
    """An open take of an arm with as many joints as `home` has values."""

    def __init__(self, mode, home=SLANTED, tool_m=(0, 0.06, 0)):
        super().__init__()
        self._chain, self._tool_m = dict(list(CHAIN.items())[: len(home)]), tool_m
        self.arm = Arm(
            name="left",
            joints=[
                Joint(name=name, lower_rad=-2.5, upper_rad=2.5, max_speed_rad_s=2.5)
                for name in self._chain
            ],
            gripper=Gripper(joint="finger", closed_m=0, open_m=0.04),
            tool_frame="tool",
        )
        self.robot = self.robot.model_copy(update={"arms": (self.arm,)})
        self.kinematics = UrdfKinematics(self._urdf(), self.robot)
        self.joints = np.array([*home, 0.04])
        info = take_info(mode)
        settings = info.settings.model_copy(update={"guard_steps": True, "move_frame": "world"})
        self.info = info.model_copy(update={"robot": self.robot, "settings": settings})
        self.take, self.start = self.open(self.info, Interlock()), self.tool()
        self.results, self._clock_s = [], 0.0

    def _urdf(self):
        text, parent = '<robot name="arm"><link name="world"/>', "world"
        for name, (xyz_m, axis) in (self._chain | {"tool": (self._tool_m, X)}).items():
            kind, yaw_rad = ("fixed", np.pi / 2) if name == "tool" else ("revolute", 0)
            text += (
                f'<link name="{name}"/><joint name="{name}" type="{kind}">'
                f'<parent link="{parent}"/><child link="{name}"/>'
                f'<origin xyz="{" ".join(map(str, xyz_m))}" rpy="0 0 {yaw_rad}"/>'
                f'<axis xyz="{" ".join(map(str, axis))}"/></joint>'
            )
            parent = name
        return text + "</robot>"

    def tool(self, joints=None):
        xyz_m, turn = np.zeros(3), Rotation.identity()
        angles_rad = (self.joints if joints is None else joints)[:-1]
        for (offset_m, axis), angle_rad in zip(self._chain.values(), angles_rad, strict=True):
            xyz_m = xyz_m + turn.apply(offset_m)
            turn = turn * Rotation.from_rotvec(axis * angle_rad)
        return xyz_m + turn.apply(self._tool_m), turn * Rotation.from_rotvec(Z * np.pi / 2)

    def moved(self, joints=None):
        """The tool's shift and its rotation vector since the start, in the world frame."""
        xyz_m, turn = self.tool(joints)
        return xyz_m - self.start[0], (turn * self.start[1].inv()).as_rotvec()

    def sample(self):
        return Sample(self.robot.joint_names, self.joints.tolist(), [0.0] * len(self.joints), ())

    def survey(self):
        xyz_m, turn = self.tool()
        tool = Pose(xyz_m=tuple(xyz_m), quat_wxyz=tuple(turn.as_quat(scalar_first=True)))
        camera = CameraState(name="head_camera", optical_pose=Pose(xyz_m=(0, 0, -1)))
        return FrameState({"left": tool}, {"left": ""}, {"left": ()}, (camera,), None)

    def do(self, name, scale=1.0):
        self.results.append(self.take.execute(Command(arm="left", name=name, scale=scale), 0.0))
        return self.results[-1]

    def stream(self, seconds, intent):
        """Submit an intent, or a function of time that gives one, and then half a second's rest."""
        for sample in range(round(seconds * 50) + 25):
            now = intent(sample / 50) if callable(intent) else intent
            now = now if sample < seconds * 50 else Intent("left", now.source)
            self.take.continuous.submit([now], self._clock_s)
            self._clock_s += 0.02
            if result := self.take.continuous.step(self._clock_s, 0.0):
                self.results.append(result)

    @property
    def findings(self):
        verdicts = map(LiveJudge(Thresholds()).verdict, self.results)
        return [f"{v.status}: {message}" for v in verdicts for message in v.messages]

    @property
    def guards(self):
        return {name for arms in self.requested for name in arms[0].guards}


def twist(linear=(0, 0, 0), angular=(0, 0, 0), frame="world"):
    return Intent("left", "twist", frame=frame, linear_m_s=linear, angular_rad_s=angular)


def bearing_rad(rig):
    """How far the tool now is round the base, to the left of straight ahead."""
    x_m, y_m, _ = rig.tool()[0]
    return np.arctan2(-x_m, y_m)


STEPS_M = {"left": -0.06 * X, "right": 0.06 * X, "down": -0.06 * Y, "lift": 0.02 * Z}
HOMES = [SLANTED, DOWN, (0, 0, 0, 1.55, 0.7), (0, 0, 0, 0, -1), SLANTED[:4]]


@pytest.mark.parametrize("home", HOMES)
@pytest.mark.parametrize("name", STEPS_M)
def test_a_step_goes_straight_and_keeps_the_tilt_while_the_yaw_follows(home, name):
    rig = ShortArm("step", home)
    planned = rig.do(name).planned_tool_pose
    shift_m, turn_rad = rig.moved()
    assert shift_m == pytest.approx(STEPS_M[name], abs=1e-5) and rig.findings == []
    assert turn_rad == pytest.approx(Z * bearing_rad(rig), abs=1e-4)
    assert max(np.linalg.norm(np.cross(rig.moved(row)[0], shift_m)) for row in rig.sent[1:]) < 1e-6
    planned_turn = Rotation.from_quat(planned.quat_wxyz, scalar_first=True)
    assert planned_turn.approx_equal(rig.tool()[1], atol=1e-5)


@pytest.mark.parametrize("home", [SLANTED, DOWN, (0, 0, 0, 1.55, 0.7)])
def test_a_tool_beside_the_roll_axis_goes_round_a_square_and_hardly_rolls(home):
    rig = ShortArm("step", home, SO_101_TOOL_M)
    for name in ("left", "down", "right", "right", "up", "left"):
        rig.do(name)
    shift_m, turn_rad = rig.moved()
    assert [*shift_m, *turn_rad[:2]] == pytest.approx([0] * 5, abs=0.001) and rig.findings == []
    assert max(abs(row[4] - home[4]) for row in rig.sent[1:]) < 0.05


def test_three_joints_hold_the_position_alone():
    rig = ShortArm("step", (0, 0, 0), (0, 0.16, 0))
    for name in ("left", "lift"):
        rig.do(name)
    assert rig.moved()[0] == pytest.approx([-0.06, 0, 0.02], abs=1e-5) and rig.findings == []
    assert "has only three joints" in rig.do("pitch_pos").refusal


def test_two_joints_are_told_what_they_lack():
    refusal = ShortArm("step", (0, 0)).do("left").refusal
    assert "has only two joints" in refusal and "wsp/joint_targets" in refusal


@pytest.mark.parametrize(
    ("home", "name", "axis"),
    [
        (SLANTED, "roll_neg", -X),
        (SLANTED, "pitch_pos", Y),
        (DOWN, "roll_pos", X),
        ((0.4, 0, 0, 0.8, np.pi / 2), "yaw_pos", Z),
        (SLANTED[:4], "pitch_neg", -Y),
    ],
)
def test_a_turn_that_the_joints_allow_is_made_on_the_spot(home, name, axis):
    rig = ShortArm("step", home)
    rig.do(name)
    shift_m, turn_rad = rig.moved()
    assert shift_m == pytest.approx(0, abs=1e-5) and rig.findings == []
    assert turn_rad == pytest.approx(rig.start[1].apply(axis) * np.radians(8), abs=1e-4)


@pytest.mark.parametrize("scale", [0.05, 1])
@pytest.mark.parametrize(
    ("home", "name", "count"),
    [
        (SLANTED, "yaw_pos", "five"),
        (DOWN, "yaw_neg", "five"),
        ((0, 0, 0, 0.8, 0.6), "pitch_pos", "five"),
        (SLANTED[:4], "roll_pos", "four"),
    ],
)
def test_a_turn_that_needs_another_joint_is_refused_for_that_reason(home, name, count, scale):
    rig = ShortArm("step", home)
    assert f"the left arm has only {count} joints, so it cannot turn" in rig.do(name, scale).refusal
    assert tuple(rig.joints[:-1]) == home


def test_a_step_that_is_too_far_is_not_blamed_on_the_joints():
    assert "out of the left arm's reach" in ShortArm("step").do("up", 4).refusal


def test_steps_outwards_keep_the_tilt_until_they_are_refused():
    rig = ShortArm("step")
    refusals = [rig.do("up", 0.1).refusal for _ in range(20)]
    assert "singularity" in refusals[-1]
    shift_m, turn_rad = rig.moved()
    assert shift_m[1] > 0.07 and turn_rad == pytest.approx(0, abs=0.001)


@pytest.mark.parametrize("home", HOMES)
def test_a_twist_moves_the_tool_and_the_yaw_that_follows_is_no_fault(home):
    rig = ShortArm("continuous", home)
    rig.stream(1.5, twist((-0.1, -0.02, 0.01)))
    shift_m, turn_rad = rig.moved()
    assert shift_m == pytest.approx([-0.15, -0.03, 0.015], abs=0.002)
    assert turn_rad == pytest.approx(Z * bearing_rad(rig), abs=0.002)
    assert rig.findings == [] and rig.guards <= {"acceleration"}


def test_a_held_pose_shifts_and_pitches_the_tool_anew_at_each_clutch():
    def hand(time_s):
        done = min(time_s, 0.8) / 0.8
        quat = Rotation.from_rotvec(-0.2 * done * X).as_quat(scalar_first=True)
        return Intent("left", "pose", pose=Pose(xyz_m=(-0.1 * done, 0, 0), quat_wxyz=tuple(quat)))

    rig = ShortArm("continuous")
    rig.stream(1, hand)
    expected = Rotation.from_rotvec(Z * bearing_rad(rig)) * Rotation.from_rotvec(-0.2 * X)
    assert rig.moved()[0] == pytest.approx([-0.1, 0, 0], abs=1e-4)
    assert rig.moved()[1] == pytest.approx(expected.as_rotvec(), abs=0.002)
    assert rig.findings == []
    before = rig.joints
    rig.stream(0.5, hand(0))
    assert rig.joints == pytest.approx(before, abs=1e-5)


def test_a_tool_that_points_down_yaws_on_the_spot():
    rig = ShortArm("continuous", DOWN)
    rig.stream(1, twist(angular=(0, 0, 0.3)))
    assert np.concatenate(rig.moved()) == pytest.approx([0, 0, 0, 0, 0, 0.3], abs=0.003)
    assert rig.findings == []


def test_a_twist_that_needs_another_joint_moves_nothing_and_warns():
    rig = ShortArm("continuous")
    rig.stream(0.5, twist(angular=(0, 0, 0.4), frame="tool"))
    assert np.concatenate(rig.moved()) == pytest.approx(0, abs=1e-4)
    assert rig.findings == [
        "warning: held back by too few joints: the left tool is 11 degrees from its request"
    ]


@pytest.mark.parametrize(
    ("home", "velocity_m_s"),
    [(SLANTED, 0.1 * Y), ((0, -0.6, 0, 0, 0), -0.1 * Y), ((0, -1, 0, 0.2, 0), -0.1 * Y)],
)
def test_it_stops_short_of_a_singularity_and_can_leave(home, velocity_m_s):
    rig = ShortArm("continuous", home)
    rig.stream(3, twist(tuple(velocity_m_s)))
    stopped_m, turn_rad = rig.moved()
    assert "singularity" in rig.guards and turn_rad == pytest.approx(0, abs=0.005)
    assert rig.tool()[0][1] > 0.005 and not any(f.startswith("fail") for f in rig.findings)
    rig.stream(0.5, twist(tuple(-velocity_m_s)))
    assert rig.moved()[0] - stopped_m == pytest.approx(-0.5 * velocity_m_s, abs=0.015)


def test_dexterity_is_lost_over_the_base_and_at_full_stretch_but_not_pointing_down():
    rig = ShortArm("step")
    guards = Guards(rig.robot, rig.kinematics, LIMITS, -9)
    lean_rad = -np.arcsin(0.03 / 0.14)  # The elbow is over the base.
    over_base = (0, lean_rad, -np.pi / 2 - lean_rad + 0.6, -0.6 - np.arcsin(np.sin(0.6) * 4 / 3), 0)
    assert rig.tool([*over_base, 0])[0][:2] == pytest.approx(0, abs=1e-9)
    for singular in (over_base, (0, 1, -np.pi / 2, 0.8, 0)):
        assert guards.dexterity(rig.arm, np.array(singular)) < 1e-5
    assert guards.dexterity(rig.arm, np.array(DOWN)) > LIMITS.singular_slow


@pytest.mark.parametrize(("joint", "slip_rad"), [(None, 0), (0, -0.1), (4, 0.2)])
def test_a_window_still_fails_if_a_joint_slips(joint, slip_rad):
    rig = ShortArm("continuous")
    rig.stream(0.5, twist((-0.1, 0, 0)))
    entry = json.loads(json.dumps(log_entry(rig.results[0], rig.info)))
    xyz_m, turn = rig.tool(rig.sent[25] + slip_rad * (np.arange(6) == joint))
    pose = [*xyz_m.tolist(), *turn.as_quat(scalar_first=True).tolist()]
    entry["window"]["arms"][0]["measured_after"] = pose
    failures = validate_trace({"command_log": [entry]})["failures"]
    assert [failure["check"] for failure in failures] == (["tracking"] if slip_rad else [])


def test_a_sideways_step_still_fails_if_the_base_does_not_turn():
    rig = ShortArm("step")

    def jam():
        rig.joints = rig.joints * (np.arange(6) > 0)

    rig.after_each_sample = jam
    rig.do("left")
    assert rig.findings == ["fail: moved 0.0 mm, and 5.0 is the least"]
