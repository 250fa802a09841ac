"""BVH files, clips and retargeting."""

import contextlib
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from support.humanoid import bvh_text
from support.product import ROOT, shared
from wsp.settings.models import Settings
from wsp.workflows.humanoid.setup import open_motion
from wsp_core.errors import Refusal, WspError
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.inputs.tracking import Hand, Tracking
from wsp_core.records import Pose
from wsp_humanoid import g1
from wsp_humanoid.bodies import BodyFrame
from wsp_humanoid.motions.bvh import parse_bvh
from wsp_humanoid.sim import model

# They need the humanoid extra.
UpperBody = pytest.importorskip("wsp_humanoid.retargeting.upper_body").UpperBody
Retargeter = pytest.importorskip("wsp_humanoid.retargeting.whole_body").Retargeter

WHOLE = Settings()
ARMS_DOWN = {"LeftArm": (-80, 0, 0), "RightArm": (80, 0, 0)}
BENDS = (("UpLeg", -35), ("Leg", 70), ("Foot", -35))
FIRST_ROW = len(bvh_text([{}]).splitlines())
TREE = TransformTree(model.urdf())


@pytest.fixture
def read(tmp_path):
    def read(text, *changes, **values):
        mapping = (ROOT / "config/skeletons/cmu.yaml").read_text().replace("0.056444", "0.01")
        for old, new in changes:
            mapping = mapping.replace(old, new)
        (tmp_path / "mine.yaml").write_text(mapping)
        (tmp_path / "m.bvh").write_text(text)
        settings = Settings(**{"skeleton": str(tmp_path / "mine.yaml")} | values)
        return open_motion(tmp_path / "m.bvh", settings)

    return read


def link(frame, name):
    """In the pelvis's frame, by wsp's URDF reader and not by the solver's."""
    moving = TREE.moving(dict(zip(g1.JOINT_NAMES, frame.joints_rad, strict=True)))
    return chain_to(name, [*moving, *TREE.fixed()])


def joint(frame, name):
    return frame.joints_rad[g1.JOINT_NAMES.index(f"{name}_joint")]


def retarget(motion):
    retargeter = Retargeter()
    return list(filter(None, map(retargeter.follow, motion.frames())))


def test_bodies_come_out_in_metres_and_ros_axes(read):
    turned = {"at": (10, 96, 200), "Hips": (0, 0, 90), "LeftUpLeg": (0, -90, 0)}
    rest, moved = (frame.poses for frame in read(bvh_text([{}, turned])).frames())
    assert rest["left_hand"].as_list() == pytest.approx([0, 0.71, 1.43, 1, 0, 0, 0])
    # Facing left, with the left leg held out in front.
    assert moved["left_foot"].xyz_m == pytest.approx((2 - 0.09, 0.1 + 0.84, 0.91))
    assert moved["pelvis"].quat_wxyz == pytest.approx((0.5**0.5, 0, 0, 0.5**0.5))


@given(st.permutations("XYZ"), st.tuples(*[st.floats(-180, 180)] * 3))
def test_channels_turn_in_the_order_that_the_file_gives(order, degrees):
    channels = " ".join(f"{axis}rotation" for axis in order)
    text = f"HIERARCHY\nROOT a {{\nOFFSET 0 0 0\nCHANNELS 3 {channels}\n"
    text += "End Site { OFFSET 1 2 3 } }\nMOTION\nFrames: 1\nFrame Time: .01\n"
    bvh = parse_bvh(text + " ".join(map(str, degrees)), "text")
    expected = Rotation.from_euler("".join(order), degrees, degrees=True).apply([1, 2, 3])
    assert bvh.poses(bvh.rows)[1][0][0] == pytest.approx(expected, abs=1e-9)


def test_another_skeleton_gives_the_same_bodies_through_its_mapping(read):
    usual = read(bvh_text([{"LeftArm": (-90, 0, 0)}] * 2)).rows
    # In millimetres, under other names, and with that arm hanging at rest.
    offsets = {"LeftForeArm": (0, -28, 0), "LeftHand": (0, -25, 0)}
    text = bvh_text([{}] * 2, scale=10, offsets=offsets).replace("Spine1", "rig:upper back")
    other = read(text, ("0.01", "0.001"), ("Spine1", "Upper Back")).rows
    assert other == pytest.approx(usual)
    text = bvh_text([{}] * 2, offsets=offsets).replace("Spine1", "Spine2")
    rigged = read(text.replace("JOINT ", "JOINT mixamorig:"), skeleton="mixamo").rows
    assert rigged == pytest.approx(usual)


def test_a_rest_frame_stands_in_for_a_hierarchy_that_faces_elsewhere(read):
    text = bvh_text([{"Hips": (0, 0, 90)}] * 2)
    with pytest.raises(WspError, match="does not stand upright and face forward"):
        read(text, ("forward: z", "forward: x"))
    poses = next(read(text, ("forward: z", "forward: x\nrest_frame: 0")).frames()).poses
    assert poses["left_hand"].as_list() == pytest.approx([0, 0.71, 1.43, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Frames: 2", "Frames: 3", "has 2 frames and says 3"),
        ("0.0 96.0", "0,0 96.0", f"line {FIRST_ROW}: '0,0' is not a number"),
        ("0.0 96.0", "96.0", f"line {FIRST_ROW} has 44 values for 45 channels"),
        ("0.0083333", "120", "Frame Time of 120"),
        ("Xposition", "Xscale", "line 5: 'xscale' is no position"),
        ("}\nMOTION", "MOTION", "unfinished"),
        ("LeftHand", "L_Hand", "another --skeleton, for left_hand"),
        ("-42.0", "-420.0", "mend the skeleton's unit_m"),
    ],
)
def test_a_faulty_bvh_file_is_refused_with_the_place(read, old, new, words):
    with pytest.raises(WspError, match=words):
        read(bvh_text([{}, {}]).replace(old, new, 1))


@given(st.integers(0, 2500), st.integers(0, 40), st.text("{}\n 0.-eMOTIONnaf", max_size=8))
def test_no_damage_to_a_bvh_file_crashes_the_reader(at, length, inserted):
    text = bvh_text([{}, {}])
    with contextlib.suppress(WspError):
        bvh = parse_bvh(text[:at] + inserted + text[at + length :], "text")
        assert all(np.isfinite(xyz).all() for xyz, _ in bvh.poses(bvh.rows))


def test_a_stretch_is_cut_out_and_thinned_to_120_hz(read):
    text = bvh_text([{"at": (0, 96, n)} for n in range(240)], frame_s=1 / 240)
    motion = read(text, motion_from=0.25, motion_to=0.5)
    assert motion.rows[:, 0, 0] == pytest.approx(np.arange(60, 120, 2) / 100)
    assert motion.frame_s == pytest.approx(1 / 120, rel=1e-4)
    with pytest.raises(WspError, match=r"lasts 1\.00 s"):
        read(text, motion_from=5)


def test_a_clip_has_scalar_last_quaternions_and_is_checked(tmp_path):
    path = tmp_path / "clip.npz"
    clip = {"fps": 30, "root_pos": np.ones((2, 3)), "root_rot": [[0, 0, 0.6, 0.8]] * 2}
    np.savez(path, **clip, dof_pos=np.zeros((2, 29)))
    second = list(open_motion(path, WHOLE).frames())[1]
    assert (second.stamp_ns, second.root.quat_wxyz) == (33_333_333, (0.8, 0, 0, 0.6))
    for more, words in (({}, "lacks dof_pos"), ({"dof_pos": np.zeros((2, 23))}, "frames x 29")):
        np.savez(path, **clip, **more)
        with pytest.raises(WspError, match=words):
            open_motion(path, WHOLE)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(WspError, match="not an npz file"):
        open_motion(path, WHOLE)


def test_retargeting_gives_a_persons_angles_at_50_hz_whatever_their_size(read):
    squat = {f"{side}{part}": (0, x, 0) for side in ("Left", "Right") for part, x in BENDS}
    frames = [{**ARMS_DOWN, **squat, "Spine1": (0, 0, 25), "at": (0, 80, n)} for n in range(120)]
    adult, child = (retarget(read(bvh_text(frames, scale=scale))) for scale in (1.0, 0.6))
    assert len(adult) == 50
    last = adult[-1]
    assert joint(last, "left_knee") == pytest.approx(math.radians(70), abs=0.05)
    assert joint(last, "right_hip_pitch") == pytest.approx(math.radians(-35), abs=0.08)
    assert joint(last, "waist_yaw") == pytest.approx(math.radians(25), abs=0.03)
    foot_m = last.root.xyz_m[2] + link(last, "left_ankle_roll_link").xyz_m[2]
    assert foot_m == pytest.approx(0.035, abs=0.01)
    # The G1's legs are 0.63 m long, and this person's 0.84 m.
    assert last.root.xyz_m[0] - adult[0].root.xyz_m[0] == pytest.approx(1.18 * 0.75, abs=0.03)
    assert child[-1].joints_rad == pytest.approx(last.joints_rad, abs=1e-6)
    assert child[-1].root.xyz_m == pytest.approx(last.root.xyz_m, abs=1e-6)


def test_a_pose_that_the_robot_cannot_take_stays_within_its_limits_and_shows_as_error(read):
    easy, hard = (
        retarget(read(bvh_text([{**ARMS_DOWN, "Spine1": (0, bow, 0)}] * 30)))[-1] for bow in (0, 80)
    )
    lower, upper = model.limits_rad().T
    assert (lower - 1e-6 <= hard.joints_rad).all() and (hard.joints_rad <= upper + 1e-6).all()
    assert joint(hard, "waist_pitch") == pytest.approx(0.52, abs=1e-3)
    assert hard.fit.error_rad > easy.fit.error_rad + 0.05


def test_body_poses_that_are_not_a_person_are_refused(read):
    poses = next(read(bvh_text([{}, {}])).frames()).poses
    for bad, words in (
        ({k: v for k, v in poses.items() if k != "chest"}, "lack chest"),
        (poses | {"left_hand": Pose(xyz_m=(math.nan, 0, 0))}, "left_hand has no pose"),
        (poses | {"left_foot": poses["left_shank"]}, "left_shank lies at left_foot"),
    ):
        with pytest.raises(Refusal, match=words):
            Retargeter().follow(BodyFrame(0, bad))


def test_real_motion_capture_is_retargeted_limb_for_limb():
    motion = open_motion(shared("humanoid/bvh/01_01.bvh"), Settings(motion_from=1, motion_to=3))
    person = {frame.stamp_ns: frame.poses for frame in motion.frames()}
    angles = []
    for frame in retarget(motion):
        to_world = Rotation.from_quat(np.roll(frame.root.quat_wxyz, -1))
        for bodies, links in (
            (("left_shank", "left_foot"), ("left_knee_link", "left_ankle_roll_link")),
            (("right_forearm", "right_hand"), ("right_elbow_link", "right_wrist_yaw_link")),
        ):
            theirs = np.subtract(*(person[frame.stamp_ns][body].xyz_m for body in bodies))
            ours = to_world.apply(np.subtract(*(link(frame, name).xyz_m for name in links)))
            angles.append(Rotation.align_vectors([ours], [theirs])[0].magnitude())
    assert len(angles) == 200 and np.mean(angles) < 0.05


def test_a_headset_moves_the_waist_and_arms_and_leaves_the_legs():
    upper, stamps_ns = UpperBody(), iter(range(0, 10**10, 20_000_000))

    def hold(left_m, yaw_rad=0.0, tracked=True):
        head = Pose(quat_wxyz=(math.cos(yaw_rad / 2), 0, 0, math.sin(yaw_rad / 2)))
        hand = Hand(side="left", kind="hand", tracked=tracked, pose=Pose(xyz_m=left_m))
        tracking = Tracking(head_tracked=True, head=head, hands=(hand,))
        return [upper.follow(tracking, next(stamps_ns), human=False) for _ in range(8)][-1]

    low, high = hold((0.3, 0.2, -0.4)), hold((0.3, 0.2, -0.1))
    wrists = [link(frame, "left_wrist_yaw_link") for frame in (low, high)]
    assert np.subtract(wrists[1].xyz_m, wrists[0].xyz_m) == pytest.approx((0, 0, 0.195), abs=0.01)
    palm = Rotation.from_quat(np.roll(wrists[1].quat_wxyz, -1)).apply((0, -1, 0))
    assert palm[2] < -0.9
    assert high.joints_rad[:12] == pytest.approx(g1.DEFAULT_POSE_RAD[:12], abs=1e-3)
    assert hold((9, 9, 9), tracked=False).joints_rad == pytest.approx(high.joints_rad, abs=0.05)
    assert joint(hold((0.3, 0.3, -0.3), yaw_rad=0.8), "waist_yaw") == pytest.approx(0.4, abs=0.05)
    assert upper.follow(Tracking(), next(stamps_ns), human=False) is None
