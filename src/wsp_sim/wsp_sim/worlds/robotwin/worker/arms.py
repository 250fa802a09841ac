"""One side of RoboTwin's robot."""

import os
from typing import Any

import numpy as np
import sapien

from wsp_core.clock import TICK_S
from wsp_sim.worlds.robotwin.worker.objects import pose_list


class SceneArm:
    """One arm. Poses are `[x, y, z, qw, qx, qy, qz]`, and vectors end with the gripper."""

    def __init__(self, robot: Any, side: str) -> None:
        self.side = side
        self._robot = robot
        self.entity = self._part("entity")
        # Two single arms have the same names, so each gets its side's.
        self.prefix = "" if robot.left_entity is robot.right_entity else f"{side}_"
        self.joints = self._part("arm_joints")
        self.fingers = self._part("gripper")  # Each joint, with its factor and offset.
        self.closed_m, self.open_m = map(float, self._part("gripper_scale"))
        self.camera_link = self._part("camera")
        flange = self._part("ee")
        self._flange_link = flange.child_link
        turn = np.eye(4)
        turn[:3, :3] = self._part("global_trans_matrix") @ self._part("delta_matrix")
        reach = sapien.Pose([self._part("gripper_bias"), 0, 0])
        self._tool_in_flange = flange.pose_in_child * sapien.Pose(turn) * reach

    def _part(self, name: str) -> Any:
        return getattr(self._robot, f"{self.side}_{name}")

    def describe(self) -> dict[str, Any]:
        """Its joints, gripper, links and model, from which wsp makes an `Arm` and a URDF."""

        def joint(item: Any) -> tuple[str, float, float]:
            return (self.prefix + item.name, *item.limits[0].tolist())

        first = self.joints[0].child_link
        return {
            "name": self.side,
            "prefix": self.prefix,
            "urdf_path": os.path.abspath(self._part("urdf_path")),  # noqa: PTH100 - keeps links.
            "root_pose": pose_list(self.entity.root_pose),
            "joints": [joint(item) for item in self.joints],
            "home_rad": [float(value) for value in self._part("homestate")],
            "gripper": joint(self.fingers[0][0]),
            "gripper_scale_m": (self.closed_m, self.open_m),
            "flange": self.prefix + self._flange_link.name,
            "tool_in_flange": pose_list(self._tool_in_flange),
            "links": [self.prefix + link.name for link in _subtree(first)],
        }

    def drive(self, positions: list[float], velocities: list[float]) -> None:
        """Sets the drives' targets for the next tick. The gripper's are in metres."""
        self._robot.set_arm_joints(positions[:-1], velocities[:-1], self.side)
        opening = round((positions[-1] - self.closed_m) / (self.open_m - self.closed_m), 12)
        self._robot.set_gripper(opening, self.side, gripper_eps=0)
        for joint, factor, _ in self.fingers:  # Or its heavy damping would leave it 0.2 s behind.
            lower, upper = joint.limits[0]
            target = joint.drive_target[0]
            free = lower <= target <= upper or lower <= target - velocities[-1] * TICK_S <= upper
            joint.set_drive_velocity_target(velocities[-1] * factor if free else 0.0)

    def place(self, positions: list[float]) -> None:
        """Puts the joints at these positions, at rest, without physics."""
        values = list(zip(self.joints, positions[:-1], strict=True))
        values += [
            (joint, np.clip(positions[-1] * factor + offset, *joint.limits[0]))
            for joint, factor, offset in self.fingers
        ]
        qpos, qvel = self.entity.get_qpos(), self.entity.get_qvel()
        active = self.entity.get_active_joints()
        for joint, value in values:
            qpos[active.index(joint)], qvel[active.index(joint)] = value, 0.0
        self.entity.set_qpos(qpos)
        self.entity.set_qvel(qvel)

    def tool_pose(self) -> list[float]:
        """The measured pose of the point between the fingers, in the world."""
        return pose_list(self._flange_link.entity_pose * self._tool_in_flange)

    def finger_opening_axes(self) -> dict[str, list[float]]:
        """By link: the way that it moves as the gripper opens. SAPIEN's joints run along x."""
        axes = {}
        for joint, factor, _ in self.fingers:
            frame = joint.global_pose.to_transformation_matrix()
            axis = frame[:3, 0]
            if joint.type != "prismatic":
                axis = np.cross(axis, np.subtract(self.tool_pose()[:3], frame[:3, 3]))
            axis = axis * np.sign(factor * (self.open_m - self.closed_m))
            for link in _subtree(joint.child_link):
                axes[self.prefix + link.name] = (axis / (np.linalg.norm(axis) or 1)).tolist()
        return axes


def _subtree(link: Any) -> list[Any]:
    return [link, *(item for child in link.children for item in _subtree(child))]
