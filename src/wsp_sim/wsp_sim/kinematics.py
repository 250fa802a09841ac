"""Forward and inverse kinematics through SAPIEN's Pinocchio."""

from typing import Any

import numpy as np
import sapien

from wsp_core import rotations
from wsp_core.records import Pose
from wsp_core.robot import Arm, Vector


def to_pose(pose: Any) -> Pose:
    return Pose(xyz_m=pose.p.tolist(), quat_wxyz=rotations.normalised(pose.q.tolist()))


def to_sapien(pose: Pose) -> Any:
    return sapien.Pose(pose.xyz_m, pose.quat_wxyz)


class ArticulationKinematics:
    """For the arms of one articulation whose root does not move."""

    def __init__(self, articulation: Any) -> None:
        self._model = articulation.create_pinocchio_model()
        self._root = articulation.root_pose
        self._links = {link.name: index for index, link in enumerate(articulation.links)}
        self._joints = {joint.name: i for i, joint in enumerate(articulation.active_joints)}

    def _spread(self, arm: Arm, joints_rad: Vector) -> tuple[Vector, list[int]]:
        indices = [self._joints[joint.name] for joint in arm.joints]
        positions = np.zeros(len(self._joints))
        positions[indices] = joints_rad
        return positions, indices

    def forward(self, arm: Arm, joints_rad: Vector) -> Pose:
        self._model.compute_forward_kinematics(self._spread(arm, joints_rad)[0])
        return to_pose(self._root * self._model.get_link_pose(self._links[arm.tool_frame]))

    def inverse(self, arm: Arm, tool_pose: Pose, seed_rad: Vector) -> Vector | None:
        seed, indices = self._spread(arm, seed_rad)
        free = np.zeros(len(seed), dtype=np.int32)
        free[indices] = 1
        solution, converged, _ = self._model.compute_inverse_kinematics(
            self._links[arm.tool_frame],
            self._root.inv() * to_sapien(tool_pose),
            initial_qpos=seed,
            active_qmask=free,
            eps=1e-6,
            max_iterations=100,
            dt=0.7,
            damp=1e-6,
        )
        return np.array(solution[indices], dtype=np.float64) if converged else None
