"""Each built-in input device, from a message's fields to intents."""

import json
from types import SimpleNamespace as Fields

import pytest

from support.recorded import CONTINUOUS
from wsp.settings.configuration import find_config
from wsp_core.errors import Refusal
from wsp_core.inputs.devices import INPUTS, InputOptions
from wsp_core.records import ArmDrive, Drive
from wsp_data.bags.take import load_take

TAKE = load_take(CONTINUOUS).info


def device(name, *human):
    return INPUTS.load(name)(InputOptions(find_config("joy", "gamepad"), frozenset(human)))


def message(frame_id="", **fields):
    return Fields(header=Fields(stamp=Fields(sec=2, nanosec=5), frame_id=frame_id), **fields)


def xyz(x=0.0, y=0.0, z=0.0, **w):
    return Fields(x=x, y=y, z=z, **w)


def test_no_two_devices_share_a_topic():
    topics = [topic for name in INPUTS for topic in device(name).topics]
    assert len(topics) == len(set(topics)) == 11


def test_the_gamepad_mapping():
    joy = device("joy", "joy")

    def read(axes, buttons=(0,) * 8):
        return joy.read("joy", message(axes=axes, buttons=buttons), TAKE).intents[0]

    assert read([0.1, 0, 1, 0, 0, 1, 0, 0]).is_neutral
    pushed = read([1, 0.56, 1, 0, 0, -1, 0, 0], [0, 0, 0, 1])
    assert (pushed.arm, pushed.gripper_per_s, pushed.human) == ("right", -1, True)
    assert pushed.linear_m_s == pytest.approx((-0.15, 0.075, 0))
    with pytest.raises(Refusal, match="2 axes"):
        read([0, 0])


@pytest.mark.parametrize(
    ("frame_id", "frame"),
    [("", "world"), ("head_camera_optical_frame", "camera"), ("right_tool", "tool")],
)
def test_a_twist_keeps_its_frame_and_its_raw_values(frame_id, frame):
    twist = message(frame_id, twist=Fields(linear=xyz(z=0.1), angular=xyz(x=0.2)))
    parsed = device("cartesian").read("wsp/right/twist", twist, TAKE)
    (intent,) = parsed.intents
    assert (intent.arm, intent.frame, intent.human) == ("right", frame, False)
    assert (intent.linear_m_s, intent.angular_rad_s) == ((0, 0, 0.1), (0.2, 0, 0))
    raw = {"stamp_ns": 2_000_000_005, "frame_id": frame_id}
    assert json.loads(parsed.raw_json) == raw | {"linear": [0, 0, 0.1], "angular": [0.2, 0, 0]}


def test_a_pose_counts_only_while_its_own_clutch_is_held_even_if_that_changed_between_takes():
    cartesian = device("cartesian", "pose")
    pose = message(pose=Fields(position=xyz(x=0.3), orientation=xyz(w=1.0)))

    def asked(arm):
        return cartesian.read(f"wsp/{arm}/target_pose", pose, TAKE).intents

    cartesian.observe("wsp/left/clutch", Fields(data=True))
    assert [(i.pose.xyz_m, i.human) for i in asked("left")] == [((0.3, 0, 0), True)]
    assert not asked("right")
    cartesian.observe("wsp/left/clutch", Fields(data=False))
    assert not asked("left")


def test_joint_targets_go_by_name_and_need_a_whole_arm():
    arm = TAKE.robot.arm("right")
    names = [joint.name for joint in arm.joints]

    def read(given):
        joints = message(name=list(given), position=list(given.values()))
        return device("joints").read("wsp/joint_targets", joints, TAKE).intents

    backwards = dict(zip(reversed(names), range(6), strict=True))
    (intent,) = read(backwards | {arm.gripper.joint: arm.gripper.open_m})
    assert (intent.arm, intent.joints_rad, intent.gripper) == ("right", (5, 4, 3, 2, 1, 0), 1)
    with pytest.raises(Refusal, match=f"lacks {names[1]}: give a whole arm"):
        read({names[0]: 0.0})
    with pytest.raises(Refusal, match=r"has elbow, \.\.\.: use the robot's"):
        read({"elbow": 0.0})


@pytest.mark.parametrize(("take_id", "human"), [(TAKE.take_id, True), ("an earlier take", False)])
def test_the_browser_counts_as_human_only_for_the_take_that_it_names(take_id, human):
    forward = ArmDrive(arm="left", linear_m_s=(0.1, 0, 0))
    drive = message(**vars(Drive(arms=(forward,), human=True, take_id=take_id, hold="blur")))
    parsed = device("browser").read("wsp/drive", drive, TAKE)
    assert [(i.linear_m_s, i.human) for i in parsed.intents] == [((0, 0.1, 0), human)]
    assert parsed.holds == {"": "blur"}
