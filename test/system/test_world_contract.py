"""One contract for every world: the embedded one, and RoboTwin's through the adapter."""

import math
from xml.etree import ElementTree as ET

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from support import robotwin
from support.physics import Rig
from support.product import ALL_COMMANDS, SMALL
from wsp_core.control.commands import COMMANDS
from wsp_core.errors import WspError

STEPS = {"planar": 0.06, "vertical": 0.02, "rotation": math.radians(8)}


@pytest.fixture(scope="module", params=["embedded", "one model", "two 7-joint models"])
def backend(request, episode_root, tmp_path_factory):
    if request.param == "embedded":
        return robotwin.backend(episode_root=episode_root, head_camera_size=SMALL[-1])
    folder = tmp_path_factory.mktemp("contract")
    if request.param == "one model":
        return robotwin.backend(robotwin.build_checkout(folder / "older", real_shader=True))
    return robotwin.backend(robotwin.build_checkout(folder / "newer", newer=True), "seven_clean")


def turn(pose):
    return Rotation.from_quat(pose.quat_wxyz, scalar_first=True)


@pytest.mark.parametrize("arm", ["left", "right"])
def test_each_command_lands_where_it_was_sent_and_passes(backend, arm):
    rig = Rig(backend=backend)
    for name in ALL_COMMANDS:
        result, motion = rig.do(arm, name), COMMANDS[name]
        before, after = result.before.arm(arm), result.after.arm(arm)
        shift_m = np.subtract(after.tool_pose.xyz_m, before.tool_pose.xyz_m)
        turn_rad = (turn(before.tool_pose).inv() * turn(after.tool_pose)).as_rotvec()
        asked = np.multiply(motion.axis, STEPS.get(motion.family, 0))
        turns = motion.family == "rotation"
        assert np.linalg.norm(shift_m - asked * (not turns)) < 0.002, name
        assert np.linalg.norm(turn_rad - asked * turns) < math.radians(0.5), name
        if motion.family == "gripper":
            change = after.gripper_opening - before.gripper_opening
            assert change == pytest.approx(0.2 * motion.axis[0], abs=0.02)
    assert [verdict.status for verdict in rig.verdicts] == ["pass"] * 14


def test_the_gripper_passes_from_end_to_end(backend):
    rig = Rig(backend=backend)
    for name in ["close"] * 6 + ["open"] * 6:
        rig.do("right", name)
    assert {verdict.status for verdict in rig.verdicts} == {"pass"}


def test_an_impossible_command_is_refused_and_moves_nothing(backend):
    rig = Rig(backend=backend)
    result = next(r for _ in range(6) if (r := rig.do("left", "up", 4)).refusal)
    assert result.after == result.before == rig.now
    for joint in rig.world.robot.arms[0].joints:
        assert joint.upper_rad - joint.lower_rad < 6.3 and joint.max_speed_rad_s < 5


def test_the_same_commands_give_the_same_bits(backend):
    def run():
        rig = Rig(backend=backend, frame=7)
        for name in ("lift", "right", "open"):
            rig.do("left", name)
        return [sample for _, _, sample in rig.samples]

    assert run() == run()


def test_a_later_frame_starts_at_that_row_of_the_episode(backend):
    rig = Rig(backend=backend, frame=7)
    row = backend.reference(rig.info.episode.episode_id).actions[21]
    assert rig.info.start_row == 21
    assert rig.now.action == pytest.approx(row)
    left = rig.now.arm("left")
    assert left.joint_positions_rad == pytest.approx(left.joint_targets_rad, abs=0.01)


def test_objects_have_roles_and_the_episode_ends_in_success(backend):
    start = Rig(backend=backend)
    assert [item.role for item in start.now.objects] == ["block1", "block2"]
    assert [item.pose.xyz_m[2] for item in start.now.objects] == pytest.approx(
        [0.765] * 2, abs=1e-3
    )
    assert start.now.outcome is False
    if len(start.now.action) == 14:  # The 7-joint episode only sways.
        assert Rig(backend=backend, frame=7).now.arm("left").holding == start.now.objects[0].name
        assert Rig(backend=backend, frame=49).now.outcome is True


def test_the_urdf_names_every_joint_and_frame(backend):
    world = Rig(backend=backend).world
    urdf = ET.fromstring(world.urdf)
    links = [link.get("name") for link in urdf.iterfind("link")]
    assert set(world.sample().joint_names) <= {j.get("name") for j in urdf.iterfind("joint")}
    assert {camera.optical_frame for camera in world.robot.cameras} < set(links)
    assert len(set(links)) == len(links) == len(urdf.findall("joint")) + 1


def test_pictures_have_true_colours_a_robot_mask_and_depth_and_follow_a_sample(backend):
    rig = Rig(backend=backend)
    world, first, start = rig.world, rig.samples[0][2], rig.now
    del world.render  # The rig had turned it off.
    camera, eye = world.robot.cameras[0], start.cameras[0].optical_pose
    top_m = eye.to_local(np.add(start.objects[1].pose.xyz_m, (0, 0, 0.025)))
    u, v = (int(value) for value in camera.project(top_m))
    rgb, (mask, depth_mm) = world.render(camera.name), world.layers(camera.name)
    assert rgb.shape == (120, 160, 3)
    assert rgb[v, u, 1] > max(rgb[v, u, 0], rgb[v, u, 2]) + 50
    assert depth_mm[v, u] == pytest.approx(top_m[2] * 1000, abs=8)
    assert not mask[v, u] and 0.002 < mask.mean() < 0.5

    rig.do("left", "right")
    assert not np.array_equal(world.render(camera.name), rgb)
    world.arrange(first)
    assert np.abs(world.render(camera.name).astype(int) - rgb).mean() < 0.05


def test_a_picture_is_of_the_moment_it_was_begun_though_physics_goes_on(backend):
    source = backend.reference("stack_blocks_two__000000")
    world = backend.build(source)
    camera, start = world.robot.cameras[-1].name, world.robot.to_joints(source.actions[0])
    before, (picture,) = world.render(camera), world.begin_renders([camera])
    world.advance(start, start + 0.1, ticks=50)
    assert np.array_equal(picture(), before) and not np.array_equal(world.render(camera), before)
    world.close()


def test_with_no_reference_a_take_is_as_from_frame_0_or_is_refused(backend):
    def run(reference):
        rig = Rig(backend=backend, reference=reference)
        rig.do("left", "delift")
        return [(targets.tobytes(), sample) for _, targets, sample in rig.samples]

    if backend.can.any_seed:
        assert run(False) == run(True)
    else:
        with pytest.raises(WspError, match="needs a reference episode"):
            run(False)
