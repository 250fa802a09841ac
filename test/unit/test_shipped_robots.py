"""Each shipped config against the names in its maker's stock bring-up."""

import pytest

from support.bench_robot import shipped
from wsp.settings.configuration import find_config
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.hardware.controller_state import ControllerState
from wsp_core.robot_config import ControllerConfig
from wsp_sim.robots import configured

UR = [f"{name}_joint" for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2")]
UR_ARM = {"/forward_position_controller/commands": [*UR, "wrist_3_joint"]}
UR_LAUNCH = ["ur_control.launch.py", "ur_type:=ur5e", "controller:=forward_position_controller"]


def trossen(namespace, prefix):
    return {
        f"{namespace}/arm_controller/joint_trajectory": [f"{prefix}joint_{n}" for n in range(6)],
        f"{namespace}/gripper_controller/gripper_cmd": [f"{prefix}left_carriage_joint"],
    }


# The words of its launch line, its state topics, and the joints of each command topic.
STOCK = {
    "franka": (
        ["franka_fr3_moveit_config moveit.launch.py"],
        ["/franka/joint_states", "/franka_gripper/joint_states"],
        {
            "/fr3_arm_controller/joint_trajectory": [f"fr3_joint{n}" for n in range(1, 8)],
            "/franka_gripper/gripper_action": ["fr3_finger_joint1"],
        },
    ),
    "ur5e_arm": (UR_LAUNCH, ["/joint_states"], UR_ARM),
    "ur5e": (
        [*UR_LAUNCH, "Robotiq"],
        ["/joint_states"],
        UR_ARM | {"/robotiq_gripper_controller/gripper_cmd": ["robotiq_85_left_knuckle_joint"]},
    ),
    "widowx_ai": ([" trossen_arm.launch.py"], ["/joint_states"], trossen("", "")),
    "widowx_ai_pair": (
        ["dual_trossen_arm.launch.py"],
        ["/trossen_arm_1/joint_states", "/trossen_arm_2/joint_states"],
        trossen("/trossen_arm_1", "trossen_arm_1/") | trossen("/trossen_arm_2", "trossen_arm_2/"),
    ),
}
TYPES = {
    "joint_trajectory": "joint_trajectory",
    "commands": "forward_position",
    "gripper_action": "gripper_action",
    "gripper_cmd": "parallel_gripper_action",
}


@pytest.mark.parametrize("path", [find_config("robots", name) for name in STOCK])
def test_a_shipped_config_has_its_makers_names(path):
    config, (words, states, commands) = shipped(path.stem)[0], STOCK[path.stem]
    assert [word for word in words if word not in config.launch] == []
    assert list(config.joint_state_topics) == states
    assert {c.topic: list(c.joints) for c in config.controllers} == commands
    assert all(c.type == TYPES[c.topic.rpartition("/")[2]] for c in config.controllers)
    assert config.cameras["head_camera"].camera_info_topic == "/camera/camera/color/camera_info"


def test_the_pairs_urdf_has_trossens_kinematics_and_layout():
    config = shipped("widowx_ai_pair")[0]
    tree = TransformTree(configured.whole_urdf(config, find_config("robots", config.name), str))
    at_zero = [joint.origin for joint in tree.joints]
    for arm, y_m in (("trossen_arm_1", -0.25), ("trossen_arm_2", 0.25)):
        tool = chain_to(f"{arm}/ee_gripper_link", at_zero)
        assert tool.xyz_m == pytest.approx((0.253762, y_m, 0.1635), abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "parameters", "words"),
    [
        ("forward_position", {"joints": ["a", "b"]}, ""),
        ("forward_position", {}, ""),
        ("forward_position", {"joints": ["b", "a"]}, "has the joints [b, a], and the config"),
        (
            "forward_position",
            {"joints": ["a", "b"], "interface_name": "velocity"},
            "takes velocity",
        ),
        ("joint_trajectory", {"joints": ["b", "a"]}, ""),
        ("joint_trajectory", {"joints": ["a", "b", "c"]}, "has the joints [a, b, c]"),
        ("joint_trajectory", {"joints": ["a", "b", "c"], "allow_partial_joints_goal": True}, ""),
        ("gripper_action", {"joint": "finger"}, "has the joints [finger]"),
    ],
)
def test_a_config_is_compared_with_the_controllers_own_parameters(kind, parameters, words):
    config = ControllerConfig(type=kind, topic="/arm/commands", joints=("a", "b"))
    misfit = ControllerState("/arm", parameters).misfit(config)
    assert words in misfit and bool(words) == bool(misfit)
