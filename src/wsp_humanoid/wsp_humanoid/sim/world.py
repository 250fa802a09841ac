"""The G1 with a free base on a level floor, in SAPIEN."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sapien
from numpy.typing import NDArray

from wsp_core.clock import SAMPLE_TICKS, TICK_S
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import Pose
from wsp_core.robot import Camera, Vector
from wsp_core.world import RgbImage
from wsp_humanoid import g1
from wsp_humanoid.sim import model
from wsp_humanoid.takes import CAMERA_NAME
from wsp_sim.meshes.lightening import lighter
from wsp_sim.rendering import cameras as rendering
from wsp_sim.rendering.lighting import light
from wsp_sim.robots.kinematics import to_pose, to_sapien
from wsp_sim.worlds import scenery
from wsp_sim.worlds.articulations import load_urdf

_FRICTION = 1.0
_BEARING_N = 30.0  # A tenth of the robot's weight.

# The room goes with the robot. A line for each metre of the floor stays behind, so motion shows.
_ROOM_M = 5

# The camera keeps its heading, and its height, so that a turn or a fall is seen as one.
_CAMERA_OFFSET_M = (2.0, -1.15, 1.15)
_CAMERA_AIM_HEIGHT_M = 0.68


class HumanoidWorld:
    """A `Body` for the tracker, and a `StateRenderer`. With no `camera` it needs no Vulkan."""

    def __init__(self, start_pose_rad: Sequence[float] | Vector, camera: Camera | None) -> None:
        self.limits_rad = model.limits_rad()
        self._scene = scenery.empty_scene(visible=camera is not None, tgs=True, iterations=(8, 1))
        material = sapien.physx.PhysxMaterial(_FRICTION, _FRICTION, 0.0)
        self._scene.add_ground(0.0, render=False, material=material)
        self._robot = _add_robot(self._scene, visible=camera is not None)
        by_name = {joint.name: joint for joint in self._robot.active_joints}
        self._joints = [by_name[name] for name in g1.JOINT_NAMES]
        self._columns = [list(by_name).index(name) for name in g1.JOINT_NAMES]
        self._hands = [self._robot.find_link_by_name(name) for name in model.HAND_LINKS]
        self._feet = [self._robot.find_link_by_name(name) for name in model.FOOT_LINKS]
        for joint, motor in zip(self._joints, g1.MOTORS, strict=True):
            joint.set_drive_properties(motor.stiffness, motor.damping, motor.torque_nm)
            joint.set_armature([motor.armature])
            joint.set_friction(0.0)
        self._place(sapien.Pose([0, 0, g1.SPAWN_HEIGHT_M]), start_pose_rad)
        if camera:
            self._lines, self._room = _add_scenery(self._scene)
            size_px = (camera.width_px, camera.height_px)
            self._camera = rendering.SceneCamera(
                self._scene, light(self._scene), size_px, camera.fovy_deg, near_m=0.1
            )

    def _place(self, root: Any, joints_rad: Sequence[float] | Vector) -> None:
        positions = np.zeros(len(self._columns))
        positions[self._columns] = joints_rad
        self._robot.set_root_pose(root)
        self._robot.set_qpos(positions)

    def advance(self, targets_rad: Vector, hand_forces_n: Vector) -> None:
        """Runs one control step of physics, with 29 joint targets and (2, 3) world forces."""
        for joint, target_rad in zip(self._joints, targets_rad.tolist(), strict=True):
            joint.set_drive_target(target_rad)
        pushes = [(hand, f) for hand, f in zip(self._hands, hand_forces_n, strict=True) if f.any()]
        for _ in range(SAMPLE_TICKS):
            for hand, force_n in pushes:
                hand.add_force_torque(force_n, np.zeros(3))
            self._scene.step()

    def state(self) -> g1.State:
        """The robot as it is measured now."""
        robot = self._robot
        return g1.State(
            root=to_pose(robot.get_root_pose()),
            linear_velocity_m_s=tuple(robot.get_root_linear_velocity().tolist()),
            angular_velocity_rad_s=tuple(robot.get_root_angular_velocity().tolist()),
            joints_rad=robot.get_qpos()[self._columns].astype(np.float64),
            joints_rad_s=robot.get_qvel()[self._columns].astype(np.float64),
        )

    def foot_slips_m_s(self) -> list[float]:
        """For each foot that bears weight, how fast it slides where it presses on the floor."""
        slips_m_s = []
        for foot in self._feet:
            contacts = (c for c in self._scene.get_contacts() if foot in c.bodies)
            points = [point for contact in contacts for point in contact.points]
            loads_n = [abs(point.impulse[2]) / TICK_S for point in points]
            if sum(loads_n) > _BEARING_N:
                pressed_m = np.average([point.position for point in points], 0, loads_n)
                lever_m = pressed_m - (foot.entity_pose * foot.cmass_local_pose).p
                velocity_m_s = foot.linear_velocity + np.cross(foot.angular_velocity, lever_m)
                slips_m_s.append(math.hypot(*velocity_m_s[:2]))
        return slips_m_s

    def arrange(self, state: g1.State) -> None:
        """Poses the robot for drawing. Physics would not go on from here as it did."""
        self._place(to_sapien(state.root), state.joints_rad)

    def render(self, _camera: str = CAMERA_NAME) -> RgbImage:
        """What the follow camera sees: (height, width, 3)."""
        return self._camera.capture(self._follow())

    def layers(self, _camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        """Which pixels are the robot, and each pixel's depth in millimetres."""
        return self._camera.layers(self._follow(), self._robot.links)

    def optical_pose(self, _camera: str) -> Pose:
        """The follow camera's optical frame, in the world frame."""
        return to_pose(self._follow())

    def close(self) -> None:
        """Frees the scene."""
        self._scene.clear()

    def _follow(self) -> Any:
        """Moves the room to the robot, and returns the camera's optical pose."""
        root = self._robot.get_root_pose()
        self._room.set_pose(sapien.Pose([*root.p[:2], 0]))
        self._lines.set_pose(sapien.Pose([*root.p[:2].round(), 0]))
        return _optical_pose(root.p)


def _optical_pose(root_m: Sequence[float]) -> Any:
    x_m, y_m, z_m = _CAMERA_OFFSET_M
    pitch_rad = math.atan2(z_m - _CAMERA_AIM_HEIGHT_M, math.hypot(x_m, y_m))
    turn = rotations.from_roll_pitch_yaw((0, pitch_rad, math.atan2(-y_m, -x_m)))
    body = sapien.Pose([root_m[0] + x_m, root_m[1] + y_m, z_m], turn)
    return body * rendering.BODY_IN_OPTICAL.inv()


def _add_robot(scene: Any, *, visible: bool) -> Any:
    tree = model.without() if visible else model.without("visual")
    for mesh in tree.iter("mesh"):
        mesh.set("filename", str(lighter(model.mesh_file(mesh.attrib["filename"]))))
    # Every link meets the floor, but not the others: convex hulls overlap where real links do not.
    return load_urdf(scene, tree, _FRICTION, fixed=False)


def _add_scenery(scene: Any) -> tuple[Any, Any]:
    """The lines on the floor, and the floor with its walls. Both are only drawn."""

    def slabs(rgb: Sequence[float], *boxes: tuple[Vec3, Vec3]) -> Any:
        builder = scene.create_actor_builder()
        material = sapien.render.RenderMaterial(base_color=[*rgb, 1.0])
        for xyz_m, half_m in boxes:
            builder.add_box_visual(sapien.Pose(xyz_m), half_m, material)
        return builder.build_kinematic()

    far_m, across_m = _ROOM_M, range(-_ROOM_M - 1, _ROOM_M + 2)
    lines = slabs(
        (0.25, 0.3, 0.36),
        *(((at_m, 0, -0.001), (0.012, far_m + 1, 0.001)) for at_m in across_m),
        *(((0, at_m, -0.001), (far_m + 1, 0.012, 0.001)) for at_m in across_m),
    )
    room = slabs(
        (0.13, 0.16, 0.21),
        ((0, 0, -0.01), (far_m, far_m, 0.005)),
        ((-far_m, 0, 0), (0.01, far_m, far_m)),
        ((0, far_m, 0), (far_m, 0.01, far_m)),
    )
    return lines, room
