"""Fits the whole G1 to poses of its links, within its joint limits, through mink."""

import math
from collections.abc import Mapping
from xml.etree import ElementTree as ET

import mink
import mujoco
import numpy as np

from wsp_core.geometry import rotations
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_humanoid import g1
from wsp_humanoid.control.reference import STANDING_HEIGHT_M
from wsp_humanoid.sim import model

_POSTURE_COST = 0.3
_DAMPING = 1.0
_SETTLED = 0.01  # The largest change in an iteration, in radians or metres.


def _free_model() -> mujoco.MjModel:
    """Kinematics alone. MuJoCo's simulation is not used."""
    tree = model.without("visual", "collision")
    ET.SubElement(tree, "link", name="world")
    joint = ET.SubElement(tree, "joint", name="root", type="floating")
    ET.SubElement(joint, "parent", link="world")
    ET.SubElement(joint, "child", link=model.ROOT_LINK)
    ET.SubElement(ET.SubElement(tree, "mujoco"), "compiler", fusestatic="false")
    return mujoco.MjModel.from_xml_string(ET.tostring(tree, encoding="unicode"))


class IkSolver:
    """Differential inverse kinematics, which starts each fit from the last one's answer."""

    def __init__(self, costs: Mapping[str, tuple[float, float]]) -> None:
        """`costs` gives, for each link, the cost of a metre and of a radian of error."""
        free = _free_model()
        self._costs = costs
        self._columns = [int(free.joint(name).qposadr[0]) for name in g1.JOINT_NAMES]
        self._configuration = mink.Configuration(free)
        self._limits = [mink.ConfigurationLimit(free)]
        self._tasks = {link: mink.FrameTask(link, "body", *cost) for link, cost in costs.items()}
        # It decides what the poses leave open, such as the turn of a straight arm.
        self._posture = mink.PostureTask(free, _POSTURE_COST)
        self.place(Pose(xyz_m=(0, 0, STANDING_HEIGHT_M)), g1.DEFAULT_POSE_RAD)
        self._posture.set_target_from_configuration(self._configuration)

    def place(self, root: Pose, joints_rad: Vector) -> None:
        """Sets the pose that the next fit starts from."""
        q = np.zeros(self._configuration.nq)
        q[:7], q[self._columns] = root.as_list(), joints_rad
        self._configuration.update(q)

    @property
    def joints_rad(self) -> Vector:
        """The present answer, in the order of `g1.JOINT_NAMES`."""
        return np.array(self._configuration.q[self._columns])

    def pose(self, link: str) -> Pose:
        """A link's world pose in the present answer."""
        body = self._configuration.data.body(link)
        return Pose(xyz_m=body.xpos.tolist(), quat_wxyz=body.xquat.tolist())

    def fit(self, targets: Mapping[str, Pose], most_iterations: int) -> tuple[float, float]:
        """Moves the links towards world poses. Returns the mean errors, in metres and radians."""
        for link, task in self._tasks.items():
            task.set_target(mink.SE3(np.array([*targets[link].quat_wxyz, *targets[link].xyz_m])))
        tasks = [*self._tasks.values(), self._posture]
        for _ in range(most_iterations):
            try:
                change = mink.solve_ik(
                    self._configuration, tasks, 1.0, "daqp", _DAMPING, limits=self._limits
                )
            except mink.NoSolutionFound:
                break  # It stays where it was, and the errors say so.
            self._configuration.integrate_inplace(change, 1.0)
            if np.abs(change).max() < _SETTLED:
                break
        errors_m, errors_rad = [], []
        for link, (per_m, per_rad) in self._costs.items():
            found, wanted = self.pose(link), targets[link]
            if per_m:
                errors_m.append(math.dist(found.xyz_m, wanted.xyz_m))
            if per_rad:
                turn_rad = rotations.turn_between(found.quat_wxyz, wanted.quat_wxyz)
                errors_rad.append(math.hypot(*turn_rad))
        return float(np.mean(errors_m)), float(np.mean(errors_rad))
