"""`wsp robot init` drafts the shipped configs' facts from what their stacks would show."""

from dataclasses import replace

import pytest

from support.bench_robot import shipped
from wsp.settings.configuration import find_config, read_robot_config
from wsp.workflows.robot_draft import FoundController, Stack, StateTopic, write_draft
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.hardware.controller_state import ControllerState
from wsp_core.robot_config import GRIPPER_ACTIONS, PartConfig
from wsp_sim.robots import configured


def stack_of(name, state="active"):
    config, path = shipped(name)[0], find_config("robots", name)
    descriptions = {
        f"/{part.prefix}robot_description": configured.joined_urdf(
            "wxai", [(PartConfig(prefix=part.prefix), configured.read_urdf(part.urdf, path))]
        )
        .replace("wsp_part_1", f"{part.prefix}mount")
        .replace("part_1_world", f"{part.prefix}stand")
        for part in config.parts
    } or {"/robot_description": configured.read_urdf(config.simulated.urdf, path)}
    controllers = []
    for given in config.controllers:
        joints = list(given.joints)
        parameters = {"joint": joints[0]} if given.type in GRIPPER_ACTIONS else {"joints": joints}
        node = ControllerState(given.topic.rpartition("/")[0], parameters, "/manager", state)
        controllers.append(FoundController(given.type, given.topic, node))
    positions = dict.fromkeys(config.joint_names, 0.1)
    states = {
        "/copy": StateTopic(["/joint_state_publisher"], positions, 1000),
        "/driver": StateTopic(["/joint_state_broadcaster"], positions, 100),
    }
    return Stack(descriptions, states, controllers, ["/cam/image_raw"])


def pointing(tool):
    return rotations.rotate(tool.pose.quat_wxyz, (1, 0, 0))


@pytest.mark.parametrize("name", ["franka", "ur5e", "ur5e_arm", "widowx_ai", "widowx_ai_pair"])
def test_a_draft_finds_the_arms_tools_and_controllers(tmp_path, name):
    edits = write_draft(stack_of(name), out := tmp_path / "new folder" / "lab.yaml")
    draft, known = read_robot_config(out), shipped(name)[0]
    assert draft.joint_state_topics == ("/driver",) and draft.limits.max_joint_speed_rad_s == 0.5
    assert {(c.type, c.topic, c.joints) for c in draft.controllers} == {
        (c.type, c.topic, c.joints) for c in known.controllers
    }
    by_joints = {arm.joints: arm for arm in draft.arms.values()}
    for arm in known.arms.values():
        found = by_joints[arm.joints]
        assert found.tool.link == arm.tool.link
        assert pointing(found.tool) == pytest.approx(pointing(arm.tool), abs=1e-3)
        fingertips_m = (0, 0, 0.14) if name.startswith("ur5e") else (0, 0, 0)  # In the mock's URDF.
        assert found.tool.xyz_m == pytest.approx(fingertips_m)
        assert (found.gripper is None) == (arm.gripper is None)
        if arm.gripper:
            ends = (arm.gripper.closed, arm.gripper.open)
            assert (found.gripper.closed, found.gripper.open) == pytest.approx(ends, abs=0.011)
    assert len(edits) == 1 + len(draft.parts) and edits[-1].startswith("table_height_m: 0.0")
    urdf = configured.read_urdf(draft.simulated.urdf, out)
    assert len(configured.describe(draft, configured.framed_urdf(draft, urdf), ()).arms) == len(
        known.arms
    )


def test_a_draft_never_replaces_a_file(tmp_path):
    (out := tmp_path / "lab.yaml").write_text("mine")
    with pytest.raises(WspError, match=r"lab\.yaml exists"):
        write_draft(stack_of("ur5e"), out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_draft_without_a_camera_asks_for_one(tmp_path):
    edits = write_draft(replace(stack_of("ur5e"), cameras=[]), tmp_path / "lab.yaml")
    assert "no camera was running" in edits[-1]


@pytest.mark.parametrize(
    ("stack", "words"),
    [
        (stack_of("ur5e", "inactive"), "--activate forward_position_controller"),
        (replace(stack_of("ur5e"), states={}), "no topic gives the state of shoulder_pan_joint"),
        (replace(stack_of("ur5e"), descriptions=stack_of("franka").descriptions), "no published"),
        (replace(stack_of("ur5e"), descriptions={"/robot_description": "<robot"}), "not valid XML"),
    ],
)
def test_a_stack_that_cannot_be_driven_is_explained(tmp_path, stack, words):
    with pytest.raises(WspError, match=words):
        write_draft(stack, tmp_path / "lab.yaml")
    assert list(tmp_path.iterdir()) == []
