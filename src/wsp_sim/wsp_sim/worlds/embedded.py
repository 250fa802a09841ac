"""The embedded world: the WidowX pair at a table, in SAPIEN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sapien
from numpy.typing import NDArray

from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.geometry import rotations
from wsp_core.records import CameraState, ObjectState, Pose
from wsp_core.robot import Arm, Camera, Robot, Vector
from wsp_core.world import FrameState, RgbImage, Sample, tick_targets
from wsp_sim.rendering import cameras as rendering
from wsp_sim.robots import widowx
from wsp_sim.robots.kinematics import UrdfKinematics, to_pose, to_sapien
from wsp_sim.tasks.built_in import Box, Task
from wsp_sim.worlds import scenery
from wsp_sim.worlds.contacts import ArmBodies, arm_contacts, touching_pairs
from wsp_sim.worlds.pushes import Overlap, read_overlaps, read_pushes

START_OPENING = 0.8  # Not fully open, so that `open` has room too.

_ELBOW_UP_SEED_RAD = np.array([0.0, 1.4, 1.2, -1.3, 0.0, 0.0])
_SETTLE_TICKS = 50


class EmbeddedWorld:
    """With no `preset` there are no cameras, and no need for Vulkan."""

    def __init__(
        self, task: Task, seed: int, robot: Robot, preset: rendering.Preset | None
    ) -> None:
        self.robot = robot
        self.urdf = widowx.urdf()
        self.table_height_m = widowx.TABLE_HEIGHT_M
        self._task = task
        visible = preset is not None
        # The default solver, TGS, reports 1 cm/s for a stack that stands still.
        sapien.physx.set_scene_config(enable_tgs=False)
        sapien.physx.set_body_config(solver_position_iterations=16, solver_velocity_iterations=2)
        systems = [sapien.physx.PhysxCpuSystem()]
        self.scene = sapien.Scene(systems + ([sapien.render.RenderSystem()] if visible else []))
        self.scene.set_timestep(TICK_S)
        scenery.add_room(self.scene, visible=visible)
        self._boxes = [
            (box, scenery.add_task_box(self.scene, box, visible=visible))
            for box in task.layout(seed)
        ]
        placed = task.cabinet(seed)
        self._cabinet: Any = placed and scenery.add_cabinet(self.scene, placed, visible=visible)
        self._articulation = scenery.add_robot(self.scene, self.urdf, preset)
        self.kinematics = UrdfKinematics(self.urdf, robot)
        self._links = {link.name: link for link in self._articulation.links}
        self._joints = self._articulation.active_joints
        self._joint_names = [joint.name for joint in self._joints]
        # The column of a joint vector that drives each joint. Both fingers share one.
        self._columns = [
            robot.joint_names.index(name.replace("right_carriage", "left_carriage"))
            for name in self._joint_names
        ]

        self._shader = scenery.light(self.scene, preset) if preset else ""
        self._cameras: dict[str, rendering.SceneCamera] = {}
        for camera in robot.cameras if preset else ():
            self._add_camera(camera)

        self.home = robot.to_joints([v for arm in robot.arms for v in self._home_action(arm)])
        self._place(self.home)
        self.advance(self.home, self.home, ticks=_SETTLE_TICKS)

    def _add_camera(self, camera: Camera) -> None:
        size_px = (camera.width_px, camera.height_px)
        self._cameras[camera.name] = rendering.SceneCamera(
            self.scene, self._shader, size_px, camera.fovy_deg
        )

    def _home_action(self, arm: Arm) -> list[float]:
        pose = self._task.start_pose(arm.name)
        joints_rad = self.kinematics.inverse(arm, pose, _ELBOW_UP_SEED_RAD)
        if joints_rad is None:
            raise RuntimeError(f"the {arm.name} arm cannot reach its start pose")
        return [*joints_rad, START_OPENING]

    def _place(self, joints: Vector) -> None:
        self._articulation.set_qpos(joints[self._columns])
        self._articulation.set_qvel(np.zeros(len(self._columns)))

    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        for positions, velocities in tick_targets(start, end, ticks):
            if force:
                self._place(positions)
            self.drive(positions, np.zeros_like(velocities) if force else velocities)
            if force:
                self._place(positions)

    def drive(self, positions: Vector, velocities: Vector) -> None:
        """One tick, with these joint vectors as the drives' targets."""
        targets = (vector[self._columns].tolist() for vector in (positions, velocities))
        for joint, position, velocity in zip(self._joints, *targets, strict=True):
            joint.set_drive_target(position)
            joint.set_drive_velocity_target(velocity)
        self.scene.step()

    def travel_m(self) -> float:
        return float(self._cabinet.get_qpos()[0]) if self._cabinet else 0.0

    def overlaps(self) -> list[Overlap]:
        return read_overlaps(self.scene)

    def sample(self) -> Sample:
        return Sample(
            joint_names=self._joint_names,
            positions=self._articulation.get_qpos().tolist(),
            velocities=self._articulation.get_qvel().tolist(),
            objects=self._objects(),
        )

    def _objects(self) -> tuple[ObjectState, ...]:
        boxes = (_object_state(box, entity) for box, entity in self._boxes)
        return (*boxes, *(_cabinet_states(self._cabinet) if self._cabinet else ()))

    def survey(self) -> FrameState:
        pairs = touching_pairs(read_pushes(self.scene, lambda entity: entity.name))
        movable = [box.name for box, _ in self._boxes if box.mass_kg]
        movable += ["drawer"] if self._cabinet else []
        arms = self.robot.arms
        found = {arm.name: arm_contacts(pairs, self._bodies(arm), movable) for arm in arms}
        touched = any(pair.body in self._links and pair.other in movable for pair in pairs)
        return FrameState(
            tool_poses={arm.name: to_pose(self._links[arm.tool_frame].entity_pose) for arm in arms},
            holding={name: held for name, (held, _) in found.items()},
            contacts={name: contacts for name, (_, contacts) in found.items()},
            cameras=tuple(
                CameraState(name=c.name, optical_pose=to_pose(self._optical_pose(c.name)))
                for c in self.robot.cameras
            ),
            success=self._task.succeeded(self._objects(), touched),
        )

    def _bodies(self, arm: Arm) -> ArmBodies:
        tool_wxyz = self._links[arm.tool_frame].entity_pose.q.tolist()
        return ArmBodies(
            links=[name for name in self._links if name.startswith(f"{arm.name}_")],
            finger_opening_axes={
                f"{arm.name}_{finger}": rotations.rotate(tool_wxyz, (0, side, 0))
                for finger, side in zip(widowx.FINGER_LINKS, (1, -1), strict=True)
            },
        )

    def render(self, camera: str) -> RgbImage:
        return self._cameras[camera].capture(self._optical_pose(camera))

    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        shots = [(self._cameras[name], self._optical_pose(name)) for name in cameras]
        return rendering.SceneCamera.begin_captures(shots)

    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        if camera.name not in self._cameras:
            self._add_camera(camera)
        return self._cameras[camera.name].capture(to_sapien(optical_pose))

    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        return self._cameras[camera].layers(self._optical_pose(camera), self._links.values())

    def _optical_pose(self, camera: str) -> Any:
        return self._links[f"{camera}_optical_frame"].entity_pose

    def arrange(self, sample: Sample) -> None:
        self._articulation.set_qpos(sample.positions)
        boxes = sample.objects
        if self._cabinet:
            boxes, (carcass, _) = boxes[:-2], boxes[-2:]
            self._cabinet.set_qpos(carcass.joint_positions)
        for (_, entity), state in zip(self._boxes, boxes, strict=True):
            entity.set_pose(to_sapien(state.pose))

    def close(self) -> None:
        self._cameras.clear()


def _cabinet_states(articulation: Any) -> list[ObjectState]:
    """The cabinet has the drawer's travel as its joint. The drawer's pose is its handle's."""
    return [
        ObjectState(
            role=link.name,
            name=link.name,
            pose=to_pose(link.entity_pose),
            linear_velocity_m_s=link.linear_velocity.tolist(),
            angular_velocity_rad_s=link.angular_velocity.tolist(),
            joint_positions=articulation.get_qpos().tolist() if link.is_root else (),
        )
        for link in articulation.links
    ]


def _object_state(box: Box, entity: Any) -> ObjectState:
    body = entity.find_component_by_type(sapien.physx.PhysxRigidDynamicComponent)
    return ObjectState(
        role=box.role,
        name=box.name,
        pose=to_pose(entity.pose),
        linear_velocity_m_s=body.linear_velocity.tolist() if body else (0, 0, 0),
        angular_velocity_rad_s=body.angular_velocity.tolist() if body else (0, 0, 0),
    )
