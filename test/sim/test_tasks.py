import math
from itertools import cycle
from xml.etree import ElementTree as ET

import numpy as np
import pytest

from support.physics import BUILT_IN_TASKS, MODEL, ROBOT, BlindWorld, Rig, expert_actions
from wsp_core.episodes import play_rows
from wsp_sim.robots import widowx


@pytest.mark.parametrize(
    ("task", "seed"),
    [
        *((task, 0) for task in BUILT_IN_TASKS),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in zip(BUILT_IN_TASKS, cycle((7, 23, 49)))
        ),
    ],
)
def test_the_expert_solves_a_task_that_began_unsolved(task, seed):
    world = BlindWorld(task, seed)
    assert not world.survey().success
    holders = set()
    for _ in play_rows(world, [ROBOT.to_joints(row) for row in expert_actions(task, seed)]):
        holders.add(tuple(arm for arm, held in world.survey().holding.items() if held))
    assert world.survey().success
    assert (("left", "right") in holders) == (task == "handover_block")


def test_a_later_start_frame_replays_the_episode_up_to_there():
    start, middle, end = Rig(), Rig(frame=24), Rig(frame=49)
    assert math.dist(start.now.objects[0].pose.xyz_m[:2], (0, -0.13)) > 0.1
    assert math.dist(middle.now.objects[0].pose.xyz_m[:2], (0, -0.13)) < 0.003
    assert (middle.now.success, end.now.success) == (False, True)
    assert middle.info.start_row == 72


def test_the_urdf_has_the_kinematics_that_mujoco_reads_from_the_original_model():
    import mujoco

    folder = widowx.assets_folder()
    model = mujoco.MjModel.from_xml_path(str(folder / "wxai_follower.xml"))
    data, world = mujoco.MjData(model), BlindWorld("stack_blocks_two", 0)
    for joints_rad in np.random.default_rng(1).uniform(0, 1.5, (10, 6)):
        data.qpos[:6] = joints_rad
        mujoco.mj_kinematics(model, data)
        x, y, z = data.site("ee_site").xpos
        found = world.kinematics.forward(ROBOT.arm("right"), joints_rad).xyz_m
        np.testing.assert_allclose(found, (0.3 - y, -0.42 + x, 0.86 + z), atol=1e-5)
    meshes = {mesh.get("filename") for mesh in ET.fromstring(MODEL.urdf).iter("mesh")}
    assert len(meshes) == 12
    assert all((folder / uri.removeprefix(widowx.MESH_URI)).is_file() for uri in meshes)
