"""The embedded world: a robot and a scene at a table, in SAPIEN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from wsp_core.cameras import CameraChoice
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.embodiment import Embodiment, SimulatedArm
from wsp_core.geometry import rotations
from wsp_core.geometry.transforms import TransformTree
from wsp_core.looks import Look
from wsp_core.records import Pose
from wsp_core.robot import Camera, Vector
from wsp_core.scene import TABLE_HEIGHT_M, SceneSpec, SceneState
from wsp_core.world import FrameState, RgbImage, Sample, World, tick_targets
from wsp_sim.rendering.cameras import Preset, SceneCamera
from wsp_sim.rendering.lighting import light
from wsp_sim.robots.cameras import with_cameras
from wsp_sim.robots.kinematics import UrdfKinematics, start_joints, to_pose, to_sapien
from wsp_sim.tasks import Task
from wsp_sim.worlds import scenery
from wsp_sim.worlds.articulations import add_robot
from wsp_sim.worlds.contacts import ArmBodies, frame_state
from wsp_sim.worlds.props import Props
from wsp_sim.worlds.pushes import Overlap, read_overlaps, read_pushes

_SETTLE_TICKS = 50


class EmbeddedWorld(World):
    """A `World`, at rest with its arms at the scene's start.

    Success is judged by the scene's own predicates, or else by `task`. With neither it is unknown.
    With no `preset` it cannot draw, and needs no Vulkan.
    """

    table_height_m = TABLE_HEIGHT_M

    def __init__(
        self,
        spec: SceneSpec,
        embodiment: Embodiment,
        task: Task | None = None,
        cameras: CameraChoice | None = None,
        preset: Preset | None = None,
        *,
        look: Look | None = None,
        settle_ticks: int = _SETTLE_TICKS,
    ) -> None:
        embodiment = self._embodiment = with_cameras(embodiment, spec.cameras)
        robot = self.robot = embodiment.describe(cameras or CameraChoice())
        self.urdf = embodiment.urdf
        self.kinematics = UrdfKinematics(self.urdf, robot)
        self.home = start_joints(embodiment, self.kinematics, spec)
        self._spec, self._task, self._look = spec, task, look or Look()

        # Bags replay exactly only while the bodies enter the scene in this order.
        scene = self.scene = scenery.empty_scene(visible=preset is not None)
        surfaces = ({"table": spec.table} if spec.table else {}) | self._look.surfaces
        for item in (*(room := scenery.room(surfaces)), *embodiment.stands):
            scenery.add_object(scene, item, visible=preset is not None)
        self.props = Props(scene, spec, preset)
        self._articulation = add_robot(scene, embodiment, preset)

        self._links = {link.name: link for link in self._articulation.links}
        self._joints = self._articulation.active_joints
        # An arm without a gripper keeps that joint's place, where it is always measured as sent.
        absent = [arm.gripper.joint for arm in robot.arms if not arm.gripper.present]
        self._absent = self.home[[robot.joint_names.index(name) for name in absent]].tolist()
        self._joint_names = [*(joint.name for joint in self._joints), *absent]
        # Each joint follows one column of a joint vector. Both fingers follow the same.
        mimics = {j.name: j.mimic for j in TransformTree(self.urdf).joints if j.mimic}
        rules = [mimics.get(joint.name, (joint.name, 1.0, 0.0)) for joint in self._joints]
        leaders, factors, offsets = zip(*rules, strict=True)
        self._columns = [robot.joint_names.index(name) for name in leaders]
        self._factors, self._offsets = np.array(factors), np.array(offsets)

        if preset and (spec.success or look or not embodiment.follows_scene):
            scenery.add_other_walls(scene, room[-1])  # The built-in tasks keep their usual look.
        self._shader = light(scene, preset, self._look) if preset else ""
        self._optical_links = {c.name: self._links[c.optical_frame] for c in robot.cameras}
        self._cameras = {c.name: self._new_camera(c) for c in robot.cameras if preset}

        self._place(self.home)
        self.advance(self.home, self.home, ticks=settle_ticks)

    def _new_camera(self, camera: Camera) -> SceneCamera:
        lens = (camera.size_px, camera.fovy_deg)
        return SceneCamera(self.scene, self._shader, *lens, calibrated_px=camera.calibrated_px)

    def _optical_pose(self, camera: str) -> Any:
        pose, offset = (
            self._optical_links[camera].entity_pose,
            self._look.camera_offsets.get(camera),
        )
        return pose * to_sapien(offset) if offset else pose

    def _place(self, joints: Vector) -> None:
        self._articulation.set_qpos(joints[self._columns] * self._factors + self._offsets)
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
        targets = (positions[self._columns] * self._factors + self._offsets).tolist()
        speeds = (velocities[self._columns] * self._factors).tolist()
        for joint, position, velocity in zip(self._joints, targets, speeds, strict=True):
            joint.set_drive_target(position)
            joint.set_drive_velocity_target(velocity)
        self.scene.step()

    def travel_m(self) -> float:
        """How far out the drawer is, or 0 if there is none."""
        return self.props.travel_m()

    def overlaps(self) -> list[Overlap]:
        """The pairs of shapes that lie in each other after the last tick."""
        return read_overlaps(self.scene)

    @override
    def sample(self) -> Sample:
        return Sample(
            joint_names=self._joint_names,
            positions=self._articulation.get_qpos().tolist() + self._absent,
            velocities=self._articulation.get_qvel().tolist() + [0.0] * len(self._absent),
            objects=self.props.states(),
        )

    @override
    def survey(self) -> FrameState:
        pushes, movable = read_pushes(self.scene, lambda entity: entity.name), self.props.movable
        pairs = ({first, second} for first, second, _, _ in pushes)
        touched = any(p & self._links.keys() and p.intersection(movable) for p in pairs)
        arms = {arm.arm.name: self._bodies(arm) for arm in self._embodiment.arms}
        poses = {name: to_pose(self._optical_pose(name)) for name in self._optical_links}
        return frame_state(arms, pushes, movable, poses, self._succeeded(touched=touched))

    def _succeeded(self, *, touched: bool) -> bool | None:
        states = self.props.states()
        state = SceneState({item.role: item for item in states}, touched)
        if not self._spec.success:
            return bool(self._task.succeeded(state)) if self._task else None
        if not state.settled:
            return False
        bodies = self.props.bodies(states)
        return all(predicate.holds(bodies) for predicate in self._spec.success)

    def _bodies(self, arm: SimulatedArm) -> ArmBodies:
        tool = self._links[arm.arm.tool_frame].entity_pose
        links = [name for name in self._links if name in arm.links]
        axes = {n: rotations.rotate(tool.q.tolist(), axis) for n, axis in arm.finger_axes.items()}
        return ArmBodies(to_pose(tool), links, axes)

    @override
    def render(self, camera: str) -> RgbImage:
        return self._cameras[camera].capture(self._optical_pose(camera))

    @override
    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        return SceneCamera.begin_captures(
            [(self._cameras[n], self._optical_pose(n)) for n in cameras]
        )

    @override
    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        if camera.name not in self._cameras:
            self._cameras[camera.name] = self._new_camera(camera)
        return self._cameras[camera.name].capture(to_sapien(optical_pose))

    @override
    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        return self._cameras[camera].layers(self._optical_pose(camera), self._links.values())

    def object_mask(self, camera: str) -> NDArray[np.uint8]:
        """Each pixel's object, by its place from 1 in a sample's `objects`, or 0 for none."""
        numbers = {state.name: number for number, state in enumerate(self.props.states(), 1)}
        entities, _ = self._cameras[camera].entities_and_depth(self._optical_pose(camera))
        table = np.zeros(max(e.per_scene_id for e in self.scene.entities) + 1, np.uint8)
        for entity in self.scene.entities:
            table[entity.per_scene_id] = numbers.get(entity.name, 0)
        return table[entities]

    @override
    def arrange(self, sample: Sample) -> None:
        self._articulation.set_qpos(sample.positions[: len(self._joints)])
        self.props.arrange(sample.objects)

    @override
    def close(self) -> None:
        self._cameras.clear()
