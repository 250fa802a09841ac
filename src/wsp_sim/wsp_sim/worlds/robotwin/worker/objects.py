"""Finds a task's objects among its attributes, which also give them their roles."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sapien

_FURNITURE = ("table", "wall", "ground")


def pose_list(pose: Any) -> list[float]:
    """A `sapien.Pose` as `[x, y, z, qw, qx, qy, qz]`."""
    return [*pose.p.tolist(), *pose.q.tolist()]


@dataclass
class TaskObject:
    """One of a task's bodies. Its role is the name of the attribute that holds it."""

    role: str
    name: str
    body: Any  # An entity or an articulation.

    @property
    def jointed(self) -> bool:
        """Whether it is an articulation, and not one rigid body."""
        return isinstance(self.body, sapien.physx.PhysxArticulation)

    @property
    def entities(self) -> list[Any]:
        """Its rigid parts, with the root first."""
        return [link.entity for link in self.body.links] if self.jointed else [self.body]

    def state(self) -> dict[str, Any]:
        """The fields of its `ObjectState`, as plain values."""
        moving = self.entities[0].find_component_by_type(sapien.physx.PhysxRigidBodyComponent)
        return {
            "role": self.role,
            "name": self.name,
            "pose": pose_list(self.body.get_pose()),
            "linear_velocity_m_s": moving.linear_velocity.tolist() if moving else [0.0] * 3,
            "angular_velocity_rad_s": moving.angular_velocity.tolist() if moving else [0.0] * 3,
            "joint_positions": self.body.get_qpos().tolist() if self.jointed else [],
        }

    def arrange(self, pose: list[float], joint_positions: list[float]) -> None:
        """Puts it where a sample has it, to be drawn."""
        self.body.set_pose(sapien.Pose(pose[:3], pose[3:]))
        if self.jointed:
            arrange_joints(self.body, joint_positions)


def arrange_joints(articulation: Any, positions: list[float]) -> None:
    """Sets the joints, and moves what is drawn to match."""
    if positions:
        articulation.set_qpos(positions)
    for link in articulation.links:
        link.entity.set_pose(link.pose)  # What is drawn follows physics only at a step.


def find_objects(task: Any) -> list[TaskObject]:
    """The bodies that the task holds in attributes, then any clutter. No robot or furniture."""
    taken = [task.robot.left_entity, task.robot.right_entity]
    taken += [body for name in _FURNITURE for _, body in _bodies(name, vars(task).get(name))]
    named = [pair for name, value in vars(task).items() for pair in _bodies(name, value)]
    everything = [*task.scene.get_all_actors(), *task.scene.get_all_articulations()]
    found = []
    for role, body in named + [(f"other{n}", body) for n, body in enumerate(everything)]:
        if not any(body is other for other in taken) and body.name not in _FURNITURE:
            taken.append(body)
            found.append(TaskObject(role, body.name, body))
    uses = Counter(item.name for item in found)
    for item in found:  # Every block is called "box".
        item.name = item.name if item.name and uses[item.name] == 1 else item.role
    return found


def _bodies(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    items = value if isinstance(value, list | tuple) else [value]
    for number, item in enumerate(items, start=1):
        body = getattr(item, "actor", item)
        if isinstance(body, sapien.Entity | sapien.physx.PhysxArticulation):
            yield (f"{name}{number}" if items is value else name), body
