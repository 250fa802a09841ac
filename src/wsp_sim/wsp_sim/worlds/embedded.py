"""The embedded world: a robot model and a scene at a table, in SAPIEN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sapien
from numpy.typing import NDArray
from typing_extensions import override

from wsp_core.clock import SAMPLE_TICKS
from wsp_core.geometry import rotations
from wsp_core.geometry.transforms import TransformTree
from wsp_core.records import ObjectState, Pose
from wsp_core.robot import Arm, Camera, CameraChoice, Vector
from wsp_core.scene import TABLE_HEIGHT_M, SceneSpec, SceneState
from wsp_core.world import FrameState, RgbImage, Sample, World, tick_targets
from wsp_sim.rendering.cameras import Preset, SceneCamera
from wsp_sim.robots import RobotModel
from wsp_sim.robots.kinematics import UrdfKinematics, start_joints, to_pose, to_sapien
from wsp_sim.tasks import Task
from wsp_sim.worlds import scenery
from wsp_sim.worlds.contacts import ArmBodies, frame_state
from wsp_sim.worlds.pushes import Overlap, read_overlaps, read_pushes

_SETTLE_TICKS = 50


class EmbeddedWorld(World):
    """A `World`, at rest with its arms at the scene's start poses.

    With no `task` its success is unknown. With no `preset` it cannot draw, and needs no Vulkan.
    """

    table_height_m = TABLE_HEIGHT_M

    def __init__(
        self,
        spec: SceneSpec,
        model: RobotModel,
        task: Task | None = None,
        cameras: CameraChoice | None = None,
        preset: Preset | None = None,
    ) -> None:
        robot = self.robot = model.describe(cameras or CameraChoice())
        self.urdf = model.urdf()
        self.kinematics = UrdfKinematics(self.urdf, robot)
        self.home = start_joints(model, robot, self.kinematics, spec)
        self._model, self._task = model, task

        # Bags replay exactly only while the bodies enter the scene in this order.
        visible = preset is not None
        scene = self.scene = scenery.empty_scene(visible=visible)
        for item in (*scenery.ROOM, *model.stands):
            scenery.add_object(scene, item, visible=visible)
        self._objects = [(o, scenery.add_object(scene, o, visible=visible)) for o in spec.objects]
        self._cabinet: Any = spec.cabinet and scenery.add_cabinet(
            scene, spec.cabinet, visible=visible
        )
        self._articulation = scenery.add_robot(scene, model, self.urdf, preset)

        self._movable = [item.name for item in spec.objects if item.mass_kg]
        self._movable += ["drawer"] if spec.cabinet else []
        self._links = {link.name: link for link in self._articulation.links}
        self._joints = self._articulation.active_joints
        self._joint_names = [joint.name for joint in self._joints]
        # The column of a joint vector that drives each joint. Both fingers share one.
        leaders = {j.name: j.mimic[0] for j in TransformTree(self.urdf).joints if j.mimic}
        self._columns = [robot.joint_names.index(leaders.get(n, n)) for n in self._joint_names]

        self._shader = scenery.light(scene, preset) if preset else ""
        self._optical_links = {c.name: self._links[c.optical_frame] for c in robot.cameras}
        self._cameras = {c.name: self._new_camera(c) for c in robot.cameras if preset}

        self._place(self.home)
        self.advance(self.home, self.home, ticks=_SETTLE_TICKS)

    def _new_camera(self, camera: Camera) -> SceneCamera:
        return SceneCamera(self.scene, self._shader, camera.size_px, camera.fovy_deg)

    def _place(self, joints: Vector) -> None:
        self._articulation.set_qpos(joints[self._columns])
        self._articulation.set_qvel(np.zeros(len(self._columns)))

    @override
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
        """Runs one tick, with these joint vectors as the drives' targets."""
        targets = (vector[self._columns].tolist() for vector in (positions, velocities))
        for joint, position, velocity in zip(self._joints, *targets, strict=True):
            joint.set_drive_target(position)
            joint.set_drive_velocity_target(velocity)
        self.scene.step()

    def travel_m(self) -> float:
        """How far out the drawer is, or 0 if there is none."""
        return float(self._cabinet.get_qpos()[0]) if self._cabinet else 0.0

    def overlaps(self) -> list[Overlap]:
        """The pairs of shapes that lie in each other after the last tick."""
        return read_overlaps(self.scene)

    @override
    def sample(self) -> Sample:
        return Sample(
            joint_names=self._joint_names,
            positions=self._articulation.get_qpos().tolist(),
            velocities=self._articulation.get_qvel().tolist(),
            objects=self._object_states(),
        )

    def _object_states(self) -> tuple[ObjectState, ...]:
        states = [_state(item.role, entity) for item, entity in self._objects]
        if self._cabinet:  # The cabinet has the drawer's travel as its joint.
            carcass, drawer = (link.entity for link in self._cabinet.links)
            states += [_state("cabinet", carcass, (self.travel_m(),)), _state("drawer", drawer)]
        return tuple(states)

    @override
    def survey(self) -> FrameState:
        pushes = read_pushes(self.scene, lambda entity: entity.name)
        pairs = ({first, second} for first, second, _, _ in pushes)
        touched = any(p & self._links.keys() and p.intersection(self._movable) for p in pairs)
        state = SceneState({item.role: item for item in self._object_states()}, touched)
        success = bool(self._task.succeeded(state)) if self._task else None
        arms = {arm.name: self._bodies(arm) for arm in self.robot.arms}
        poses = {name: to_pose(link.entity_pose) for name, link in self._optical_links.items()}
        return frame_state(arms, pushes, self._movable, poses, success)

    def _bodies(self, arm: Arm) -> ArmBodies:
        model, tool = self._model.arms[arm.name], self._links[arm.tool_frame].entity_pose
        links = [name for name in self._links if name.startswith(model.link_prefix)]
        axes = {n: rotations.rotate(tool.q.tolist(), axis) for n, axis in model.finger_axes.items()}
        return ArmBodies(to_pose(tool), links, axes)

    @override
    def render(self, camera: str) -> RgbImage:
        return self._cameras[camera].capture(self._optical_links[camera].entity_pose)

    @override
    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        shots = [(self._cameras[name], self._optical_links[name].entity_pose) for name in cameras]
        return SceneCamera.begin_captures(shots)

    @override
    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        if camera.name not in self._cameras:
            self._cameras[camera.name] = self._new_camera(camera)
        return self._cameras[camera.name].capture(to_sapien(optical_pose))

    @override
    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        pose = self._optical_links[camera].entity_pose
        return self._cameras[camera].layers(pose, self._links.values())

    @override
    def arrange(self, sample: Sample) -> None:
        self._articulation.set_qpos(sample.positions)
        states = sample.objects
        if self._cabinet:
            states, (carcass, _) = states[:-2], states[-2:]
            self._cabinet.set_qpos(carcass.joint_positions)
        for (_, entity), state in zip(self._objects, states, strict=True):
            entity.set_pose(to_sapien(state.pose))

    @override
    def close(self) -> None:
        self._cameras.clear()


def _state(role: str, entity: Any, joint_positions: tuple[float, ...] = ()) -> ObjectState:
    body = entity.find_component_by_type(sapien.physx.PhysxRigidBodyComponent)
    return ObjectState(
        role=role,
        name=entity.name,
        pose=to_pose(entity.pose),
        linear_velocity_m_s=body.linear_velocity.tolist() if body else (0, 0, 0),
        angular_velocity_rad_s=body.angular_velocity.tolist() if body else (0, 0, 0),
        joint_positions=joint_positions,
    )
