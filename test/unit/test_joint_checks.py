"""The checks of joints' readings: on arrays with known faults, and on recorded takes."""

import json
from dataclasses import replace

import numpy as np
import pytest

from support.bags import read_bag, rewrite_bag
from support.commands import wsp
from support.faults import Fault, SoundTake
from support.product import ROOT
from support.recorded import CONTINUOUS, CRASHED, HUMANOID, ROBOT, STEPS
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_data.bags.reader import Bag, BagMessage
from wsp_data.bags.take import load_take
from wsp_data.bags.unpacking import Unpacker, unpack
from wsp_data.export.task3.report import validate_take, validate_trace
from wsp_data.export.task3.trace import build_trace
from wsp_data.review.takes import review_take
from wsp_data.sensors.columns import check_columns
from wsp_data.sensors.joint_grippers import check_gripper
from wsp_data.sensors.joint_tracking import JointRows, Tracking
from wsp_data.sensors.joints import check_joints, following_of
from wsp_humanoid.data.sensors import check_humanoid_sensors
from wsp_humanoid.data.take import load_humanoid_take

SAMPLE = ROOT / "bags" / "sample"
NAMES = ["a", "b", "c", "d", "e"]
TIMES_S = np.arange(400) * 0.02
TARGETS = np.arange(1, 6) * 0.4 + 0.3 * np.sin(np.outer(TIMES_S, [1.0, 1.3, 1.7, 2.1, 2.6]))
FREE, HELD = np.ones(400, bool), np.zeros(400, bool)
SPAN = slice(100, 201)  # From 2 s to 4 s.


@pytest.fixture(scope="module")
def robots():
    return following_of(load_take(ROBOT).info)


@pytest.fixture(scope="module")
def sample():
    return SoundTake(SAMPLE)


def late(table, rows):
    return table[(np.arange(len(table)) - rows).clip(0)]


def spoiled(kind, measured):
    measured = measured.copy()
    measured[SPAN, 1:3] = {
        "joint_stuck": lambda b, c: np.c_[np.full_like(b, b[0]), c],
        "joint_flipped": lambda b, c: np.c_[-b, c],
        "joint_offset": lambda b, c: np.c_[b + 0.2, c],
        "joint_swapped": lambda b, c: np.c_[c, b],
    }[kind](*measured[SPAN, 1:3].T)
    return measured


def failures(measured, following, free=FREE, targets=TARGETS):
    return Tracking(JointRows(NAMES, 0.02, targets, measured), following).check(free).failures


def named(findings):
    return {(found.check, found.subject) for found in findings}


KINDS = ["joint_stuck", "joint_flipped", "joint_offset", "joint_swapped"]


@pytest.mark.parametrize("free", [FREE, HELD])
@pytest.mark.parametrize("kind", KINDS)
def test_a_fault_is_named_with_its_span_even_during_a_contact(robots, kind, free):
    found = failures(spoiled(kind, late(TARGETS, 3)), robots, free)
    assert named(found) == {(kind, name) for name in ("bc" if kind == "joint_swapped" else "b")}
    assert (found[0].start_s, found[0].end_s) == pytest.approx((2, 4), abs=0.05)
    assert "from 2.0 s to 4.0 s" in found[0].message


def test_a_smooth_shortfall_fails_only_if_nothing_held_the_arm(robots):
    pressed = TARGETS.copy()
    pressed[SPAN, 1] += 0.2 * np.hanning(101)
    assert failures(pressed, robots, HELD) == ()
    assert named(failures(pressed, robots, FREE)) == {("joint_offset", "b")}


@pytest.mark.parametrize("seed", range(10))
def test_late_repeated_noisy_or_sagging_states_of_a_robot_are_sound(robots, seed):
    random = np.random.default_rng(seed)
    noisy = late(TARGETS, random.integers(25)) + random.normal(0, 0.001, TARGETS.shape)
    noisy[:, 1] -= 0.04
    heard = np.maximum.accumulate(np.arange(400) * (random.random(400) < 0.1))
    assert failures(noisy, robots) == ()
    assert failures(noisy[heard].round(3), replace(robots, stale_s=3)) == ()


def test_a_robot_whose_states_may_be_old_is_not_stuck_while_all_of_them_are(robots):
    stalled = TARGETS.copy()
    stalled[SPAN] = stalled[100]
    assert failures(stalled, replace(robots, stale_s=3)) == ()
    assert {found.check for found in failures(stalled, robots)} == {"joint_stuck"}


def test_a_joint_that_stays_behind_in_steps_is_stuck_though_the_state_repeats_between(robots):
    ramps = np.interp(np.arange(70), [0, 5, 35, 40], [0, 1, 1, 2])
    measured = np.outer(ramps, [0.04, 0, 0.04, 0.04, 0.04])
    targets = measured + np.outer(1 - abs(ramps - 1), [0, 0.045, 0, 0, 0])  # Each step starts anew.
    found = failures(measured, replace(robots, stale_s=2), FREE[:70], targets)
    assert named(found) == {("joint_stuck", "b")}


def test_the_only_joint_that_moves_is_stuck_if_the_others_are_still_being_measured(robots):
    targets = np.where([0, 1, 0, 0, 0], TARGETS, 0)
    measured = spoiled("joint_stuck", targets + np.random.default_rng(0).normal(0, 1e-5, (400, 5)))
    assert named(failures(measured, robots, targets=targets)) == {("joint_stuck", "b")}


CLOSING = np.interp(TIMES_S, [1, 2, 5, 6], [0.8, 0.1, 0.1, 0.8])


@pytest.mark.parametrize(
    ("target", "reading", "free", "expected"),
    [
        (CLOSING, late(CLOSING, 40), None, set()),
        (CLOSING, CLOSING.clip(0.5), None, set()),
        (CLOSING, CLOSING.clip(0.5), HELD, set()),
        (CLOSING, CLOSING.clip(0.5), FREE, {"joint_stuck"}),
        (CLOSING, CLOSING[np.arange(400) // 50 * 50], None, set()),
        (CLOSING - 0.1, np.full(400, 0.8), None, set()),  # It was squeezing from the start.
        (CLOSING, np.full(400, 0.8), None, {"gripper_dead"}),
        (CLOSING, np.full(400, 0.8), HELD, {"gripper_dead"}),
        (CLOSING, np.minimum.accumulate(CLOSING), None, {"joint_stuck"}),
        (CLOSING, np.where((TIMES_S > 0.5) & (TIMES_S < 4), 0.8, CLOSING), None, {"joint_stuck"}),
    ],
)
def test_a_gripper_may_be_slow_or_hold_something_but_must_answer(target, reading, free, expected):
    report = check_gripper(JointRows(["g"], 0.02, target[:, None], reading[:, None]), free)
    assert {found.check for found in report.failures} == expected


@pytest.mark.parametrize("kind", KINDS)
def test_columns_in_any_unit_are_paired_by_name(kind):
    state = np.degrees(np.c_[spoiled(kind, late(TARGETS, 6)), TIMES_S])
    report = check_columns(0.02, [*NAMES, "time"], state, NAMES[::-1], np.degrees(TARGETS)[:, ::-1])
    assert named(report.failures) - {(kind, "c")} == {(kind, "b")}
    assert [found.subject for found in report.not_checked] == ["time"]


def test_a_foreign_joint_at_its_limit_is_a_warning_and_a_dead_gripper_a_failure():
    names, action = [*NAMES, "gripper"], np.c_[TARGETS, 100 * CLOSING]
    state = np.c_[TARGETS.clip(0.3), np.full(400, 80)]
    report = check_columns(0.02, names, state, names, action)
    assert named(report.failures) == {("gripper_dead", "gripper")}
    assert named(report.warnings) == {("joint_stuck", "a")}


@pytest.mark.parametrize("bag", [STEPS, CONTINUOUS, ROBOT, CRASHED, SAMPLE], ids=lambda b: b.name)
def test_a_sound_take_passes(bag):
    assert check_joints(load_take(bag)).failures == ()


def test_what_never_moved_is_said_to_be_not_checked(sample):
    assert "not checked: " in wsp("validate", ROBOT).stdout
    idle = {found.subject for found in check_joints(load_take(SAMPLE)).not_checked}
    assert set(sample.joints[6:]) <= idle and sample.joints[1] not in idle


@pytest.mark.parametrize("derived", [False, True])
@pytest.mark.parametrize("kind", ["stuck", "flipped", "offset", "joints_swapped", "dead_gripper"])
def test_a_planted_fault_fails_whether_or_not_its_copies_agree(sample, kind, derived):
    subjects, span_s = sample.joints[1 : 3 if "swapped" in kind else 2], (1, 4)
    if kind == "dead_gripper":
        subjects, span_s = list(sample.grippers)[:1], (0, 60)
    planted = sample.plant(Fault(kind, tuple(subjects), *span_s, 0.05, derived))
    found = check_joints(load_take(planted.bag())).failures
    own = {f.subject for f in found if f.check != "joint_mismatch" and f.subject in subjects}
    assert own == set(subjects)
    assert any(f.check == "joint_mismatch" for f in found) != derived


def test_a_failure_reaches_the_report_the_trace_and_the_timeline(sample):
    take = load_take(sample.plant(Fault("flipped", (sample.joints[1],), 1, 3, 0, True)).bag())
    first = validate_take(take)["failures"][0]
    assert first | {"message": ""} == {
        "check": "joint_flipped",
        "index": None,
        "message": "",
        "subject": sample.joints[1],
        "start_s": 1.0,
        "end_s": 3.0,
    }
    assert validate_trace(json.loads(json.dumps(build_trace(take))))["failures"][0] == first
    mark = {"start": 10, "end": 30, "label": first["message"], "tone": "fail"}
    assert mark in review_take(take).marks


@pytest.mark.parametrize(
    ("topic", "check"), [("/wsp/left/tool_pose", "tool_mismatch"), ("/tf", "joint_mismatch")]
)
def test_a_wrong_pose_beside_sound_joints_fails(tmp_path, topic, check):
    def shift(name, _, message):
        if name == topic:
            place = (
                message.transforms[0].transform.translation
                if name == "/tf"
                else message.pose.position
            )
            place.x += 0.02
        return message

    (found,) = check_joints(load_take(rewrite_bag(ROBOT, tmp_path / "bag", shift))).failures
    assert found.check == check and topic in found.message


def test_a_reading_that_is_not_a_number_fails(tmp_path):
    def spoil(topic, position, message):
        if topic == "/joint_states" and position == 7:
            message.position = np.r_[np.nan, message.position[1:]]
        return message

    found = check_joints(load_take(rewrite_bag(ROBOT, tmp_path / "bag", spoil))).failures
    assert [(f.check, f.start_s) for f in found] == [("non_finite", 0.14)]


@pytest.mark.parametrize("kind", ["stuck", "flipped", "offset"])
def test_the_humanoids_joints_are_checked(kind):
    assert check_humanoid_sensors(load_humanoid_take(Bag(HUMANOID))).failures == ()
    planted = SoundTake(HUMANOID).plant(Fault(kind, ("left_knee_joint",), 0.4, 1.4, 0.2))
    found = check_humanoid_sensors(load_humanoid_take(planted.bag())).failures
    own = "joint_stuck" if kind == "stuck" else "joint_offset"
    assert (
        {(own, "left_knee_joint")}
        <= named(found)
        <= {(c, "left_knee_joint") for c in (own, "joint_mismatch")}
    )


def test_the_quick_readers_agree_with_another_library():
    theirs, bag = read_bag(STEPS), Bag(STEPS)

    def last(topic, read):
        return unpack(list(bag.messages(topic))[-1], read), theirs[f"/{topic}"][-1]

    ours, state = last(topics.JOINT_STATES, Unpacker.joint_state)
    assert ours == dict(zip(state.name, state.position, strict=True))
    ours, telemetry = last(topics.TELEMETRY, Unpacker.telemetry)
    for (name, (xyz_m, turn), measured), arm in zip(ours, telemetry.arms, strict=True):
        pose = arm.tool_pose
        assert (name, xyz_m[2], turn[0]) == (arm.name, pose.position.z, pose.orientation.w)
        assert measured == (*arm.joint_positions_rad, arm.gripper_opening)
    ours, telemetry = last(topics.TELEMETRY, Unpacker.scene)
    poses = [o.pose for o in telemetry.objects] + [c.optical_pose for c in telemetry.cameras]
    assert ours.objects
    assert [(xyz_m[0], turn[3]) for xyz_m, turn in ours.objects + ours.cameras] == [
        (pose.position.x, pose.orientation.z) for pose in poses
    ]
    whole = next(bag.messages(topics.TF))
    with pytest.raises(WspError, match="malformed"):
        unpack(BagMessage(whole.topic, 0, whole.cdr[:99], whole.described), Unpacker.transforms)


def test_a_foreign_bag_is_validated_through_its_mapping(sample, tmp_path):
    planted = sample.plant(Fault("flipped", (sample.joints[1],), 1, 3)).write(tmp_path / "take")
    for name, source in (("sound", SAMPLE), ("faulty", planted)):
        rewrite_bag(source, tmp_path / name, lambda t, _, m: m if "joint_" in t else None)
    mapping = {"instruction": "Stack."} | {
        role: [{"topic": topic, "names": sample.joints}]
        for role, topic in (("state", "/joint_states"), ("action", "/wsp/joint_actions"))
    }
    (tmp_path / "map.yaml").write_text(json.dumps(mapping))
    flags = ("--mapping", tmp_path / "map.yaml")
    assert wsp("validate", tmp_path / "sound", *flags).returncode == 0
    done = wsp("validate", tmp_path / "faulty", *flags)
    said = f"{sample.joints[1]} is flipped from 1.0 s to 3.0 s"
    assert done.returncode == 1 and said in done.stdout
    exported = wsp(
        "export", "lerobot", tmp_path / "faulty", *flags, "--out", tmp_path / "out", "--json"
    )
    assert exported.returncode == 0 and said in exported.json["warnings"][0]["message"]
    assert "leave out --mapping" in wsp("validate", SAMPLE, *flags).stderr
    assert "--mapping FILE" in wsp("validate", tmp_path / "sound").stderr
