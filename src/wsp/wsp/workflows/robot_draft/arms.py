"""Finds the arms, their grippers and their tools in a URDF."""

import math
import re
from collections.abc import Collection
from xml.etree import ElementTree as ET

import numpy as np

from wsp_core.geometry import rotations
from wsp_core.geometry.transforms import TransformTree, chain_to
from wsp_core.robot import Vector
from wsp_core.robot_config import ArmConfig, GripperConfig
from wsp_core.sections import Mount
from wsp_sim.robots.urdf import joints_above, link_of

_LEAST_JOINTS = 3  # A chain of fewer is a head or a lift.
_FINGERS = re.compile("grip|finger|jaw|carriage|knuckle", re.IGNORECASE)
_AT_FINGERTIPS = ("tcp", "grasp", "ee_gripper")  # Words in a tool link's name, the best first.
_AT_FLANGE = ("tool", "ee_", "flange", "hand")
_FINGER_M = 0.05

_QUARTER_RAD = round(math.pi / 2, 4)
# What turns the tool's x onto a link's x, y and z, and then onto their opposites.
_POINTING_RPY_RAD = (
    *((0, 0, 0), (0, 0, _QUARTER_RAD), (0, -_QUARTER_RAD, 0)),
    *((0, 0, 2 * _QUARTER_RAD), (0, 0, -_QUARTER_RAD), (0, _QUARTER_RAD, 0)),
)


class ArmFinder:
    """`commanded` are the joints with a controller, and `by_action` those of gripper actions."""

    def __init__(self, urdf: str, commanded: Collection[str], by_action: Collection[str]) -> None:
        self._model = ET.fromstring(urdf.strip())
        self._joints = {joint.attrib["name"]: joint for joint in self._model.iterfind("joint")}
        tree = TransformTree(urdf.strip())
        self._axes = {joint.name: joint.axis for joint in tree.joints}
        self._at_zero = [joint.origin for joint in tree.joints]
        known = [name for name in commanded if name in self._joints]
        self._fingers = [name for name in known if name in by_action or _FINGERS.search(name)]
        self._others = [name for name in known if name not in self._fingers]

    def arms(self) -> list[ArmConfig]:
        """Each chain from the root to a tip in which every joint is commanded."""
        chains = [self._chain(self._child(name)) for name in self._others]
        inner = {name for chain in chains for name in chain[:-1]}
        return [
            self._arm(chain)
            for chain in chains
            if len(chain) >= _LEAST_JOINTS
            and chain[-1] not in inner
            and {*chain} <= {*self._others}
        ]

    def reach_m(self, arm: ArmConfig) -> float:
        """The furthest that its tool could be from the root."""
        links = [link_of(joint, "child") for joint in joints_above(self._model, arm.tool.link)]
        points = [(0, 0, 0), *(chain_to(link, self._at_zero).xyz_m for link in reversed(links))]
        return sum(map(math.dist, points, points[1:])) + math.hypot(*arm.tool.xyz_m)

    def _child(self, joint: str) -> str:
        return link_of(self._joints[joint], "child")

    def _chain(self, link: str) -> tuple[str, ...]:
        moving = (j for j in joints_above(self._model, link) if j.get("type") != "fixed")
        return tuple(joint.attrib["name"] for joint in moving)[::-1]

    def _arm(self, chain: tuple[str, ...]) -> ArmConfig:
        fingers = (n for n in self._fingers if chain[-1] in self._chain(self._child(n)))
        gripper = next(map(self._gripper, fingers), None)
        return ArmConfig(joints=chain, tool=self._tool(chain), gripper=gripper)

    def _gripper(self, joint: str) -> GripperConfig:
        limit = next((element.attrib for element in self._joints[joint].iterfind("limit")), {})
        low, high = float(limit.get("lower", 0)), float(limit.get("upper", 1))
        if "knuckle" in joint:  # A Robotiq closes as its angle grows.
            return GripperConfig(joint=joint, closed=high, open=low)
        return GripperConfig(joint=joint, closed=low, open=high)

    def _tool(self, chain: tuple[str, ...]) -> Mount:
        chains = {link: self._chain(link) for link in map(self._child, self._joints)}
        rigid = [link for link, joints in chains.items() if joints == chain]
        fingers = [link for link, joints in chains.items() if chain[-1] in joints[:-1]]
        words = (*_AT_FINGERTIPS, *_AT_FLANGE)
        named = (link for word in words for link in rigid if word in link.lower())
        link = next(named, wrist := self._child(chain[-1]))

        pose, wrist_pose = (chain_to(name, self._at_zero) for name in (link, wrist))

        def seen(name: str) -> Vector:
            return np.array(pose.to_local(chain_to(name, self._at_zero).xyz_m))

        # It points along the last joint's axis, to the side on which the hand is.
        tip = rotations.add(
            pose.xyz_m, rotations.rotate(wrist_pose.quat_wxyz, self._axes[chain[-1]])
        )
        axis = np.array(pose.to_local(tip))
        hand_m = sum(seen(name) - seen(wrist) for name in (link, *fingers))
        axis = -axis if float(np.dot(hand_m, axis)) < -0.001 else axis
        along = int(np.argmax([*axis, *-axis]))
        outwards = np.vstack([np.eye(3), -np.eye(3)])[along]
        length_m = 0.0
        if fingers and not any(word in link.lower() for word in _AT_FINGERTIPS):
            length_m = max(float(seen(name) @ outwards) for name in fingers) + _FINGER_M
        xyz_m = (outwards * round(length_m, 3) + 0.0).tolist()
        return Mount(link=link, xyz_m=xyz_m, rpy_rad=_POINTING_RPY_RAD[along])
