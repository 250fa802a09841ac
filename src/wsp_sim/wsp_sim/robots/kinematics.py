"""Forward and inverse kinematics through SAPIEN's Pinocchio."""

from functools import lru_cache, partial
from typing import Any
from xml.etree import ElementTree as ET

import numpy as np
import sapien
from sapien.wrapper.pinocchio_model import PinocchioModel
from typing_extensions import override

from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Robot, Vector
from wsp_core.scene import START_OPENING, SceneSpec
from wsp_core.world import Kinematics
from wsp_sim.robots.urdf import joints_above, link_of


def to_pose(pose: Any) -> Pose:
    """From a `sapien.Pose`, whose single-precision quaternion is normalised again."""
    return Pose(xyz_m=pose.p.tolist(), quat_wxyz=rotations.normalised(pose.q.tolist()))


def to_sapien(pose: Pose) -> Any:
    """As a `sapien.Pose`, which has single precision."""
    return sapien.Pose(pose.xyz_m, pose.quat_wxyz)


def start_joints(embodiment: Embodiment, kinematics: Kinematics, scene: SceneSpec) -> Vector:
    """The joint vector at a scene's start. Raises `WspError` if a start pose is out of reach."""
    joints: list[float] = []
    for simulated in embodiment.arms:
        arm, home_rad = simulated.arm, np.array(simulated.home_rad)
        joints_rad: Vector | None = home_rad
        if embodiment.follows_scene:
            pose = scene.start_poses.get(arm.name)
            joints_rad = kinematics.inverse(arm, pose, home_rad) if pose else None
        if joints_rad is None:
            raise WspError(f"the {arm.name} arm has no start pose in reach: give the scene one")
        joints += [*joints_rad, arm.gripper.position_m(START_OPENING)]
    return np.array(joints)


class UrdfKinematics(Kinematics):
    """For a URDF whose root is the world. Joints between the root and an arm stand at zero."""

    def __init__(self, urdf: str, robot: Robot) -> None:
        self._chains = {arm.name: _chain_model(urdf, arm) for arm in robot.arms}
        # A controller asks for the same few poses several times in each sample.
        self._tool_pose = lru_cache(8)(partial(_tool_pose, self._chains))

    @override
    def forward(self, arm: Arm, joints_rad: Vector) -> Pose:
        return self._tool_pose(arm.name, np.asarray(joints_rad, np.float64).tobytes())

    @override
    def inverse(self, arm: Arm, tool_pose: Pose, seed_rad: Vector) -> Vector | None:
        solution, converged, _ = self._chains[arm.name].compute_inverse_kinematics(
            0,
            to_sapien(tool_pose),
            initial_qpos=seed_rad,
            eps=1e-6,
            max_iterations=100,
            dt=0.7,
            damp=1e-6,
        )
        return np.array(solution, dtype=np.float64) if converged else None

    @override
    def jacobian(self, arm: Arm, joints_rad: Vector) -> Vector:
        model = self._chains[arm.name]
        local = np.array(model.compute_single_link_local_jacobian(joints_rad, 0))
        model.compute_forward_kinematics(joints_rad)
        turn = model.get_link_pose(0).to_transformation_matrix()[:3, :3]
        return np.vstack([turn @ local[:3], turn @ local[3:]])

    @override
    def skeleton(self, arm: Arm, joints_rad: Vector) -> Vector:
        model = self._chains[arm.name]
        model.compute_forward_kinematics(joints_rad)
        order = (*range(1, len(arm.joints) + 1), 0)
        return np.array([model.get_link_pose(link).p for link in order], dtype=np.float64)


def _tool_pose(chains: dict[str, Any], arm: str, joints: bytes) -> Pose:
    chains[arm].compute_forward_kinematics(np.frombuffer(joints))
    return to_pose(chains[arm].get_link_pose(0))


def _chain_model(urdf: str, arm: Arm) -> Any:
    """Only the joints from the root to the tool."""
    names = [joint.name for joint in arm.joints]
    chain, moved = ET.Element("robot", name=arm.name), {}
    ET.SubElement(chain, "link", name=arm.tool_frame)
    for source in joints_above(ET.fromstring(urdf), arm.tool_frame):
        name = source.attrib["name"]
        kind = source.attrib["type"].replace("continuous", "revolute") if name in names else "fixed"
        joint = ET.SubElement(chain, "joint", name=name, type=kind)
        joint.extend(part for part in source if part.tag in ("parent", "child", "origin", "axis"))
        ET.SubElement(joint, "limit", effort="1", velocity="1")  # The parser insists on one.
        ET.SubElement(chain, "link", name=link_of(source, "parent"))
        moved[name] = link_of(source, "child")
    model = PinocchioModel(ET.tostring(chain, encoding="unicode"), [0, 0, -9.81])
    model.set_joint_order(names)
    model.set_link_order([arm.tool_frame, *(moved[name] for name in names)])
    return model
