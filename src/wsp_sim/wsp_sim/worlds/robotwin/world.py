"""A scene in the RoboTwin worker, as a `World`."""

import contextlib
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from typing_extensions import override

from wsp_core.cameras import CameraChoice
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.records import ObjectState, Pose
from wsp_core.robot import Camera, Vector
from wsp_core.world import FrameState, RgbImage, Sample, World, tick_targets
from wsp_sim.robots.kinematics import UrdfKinematics
from wsp_sim.worlds.contacts import ArmBodies, frame_state
from wsp_sim.worlds.robotwin.embodiment import describe_robot, merged_urdf, pose_of
from wsp_sim.worlds.robotwin.process import Worker

_SAME_PLACE_M = 0.002


class RoboTwinWorld(World):
    """Opens a scene in the worker, and stands its robot at `first_action`."""

    def __init__(
        self,
        worker: Worker,
        arguments: dict[str, Any],
        first_action: Vector,
        cameras: CameraChoice,
        preset: str,
    ) -> None:
        self._worker = worker
        self._scene, found = worker.open_scene(arguments, preset)
        try:
            self.robot = describe_robot(arguments["embodiment_name"], found, cameras)
            self.urdf = merged_urdf(self.robot, found)
            self.kinematics = UrdfKinematics(self.urdf, self.robot)
            self.table_height_m = found["table_height_m"]
            self._joint_names: list[str] = found["joint_names"]
            self._links = [arm["links"] for arm in found["arms"]]
            self._sizes_px = {c.name: c.size_px for c in self.robot.cameras}
            self._stand_at(first_action)
        except WspError:
            self.close()
            raise

    def _stand_at(self, action: Vector) -> None:
        robot = self.robot
        if len(action) != len(robot.joint_names):
            raise WspError(
                f"the episode has {len(action)} action columns, but {robot.name} has "
                f"{len(robot.joint_names)}: use the task config that it was collected with"
            )
        joints = robot.to_joints(action)
        self.advance(joints, joints, ticks=1, force=True)
        tool_poses = self.survey().tool_poses
        for arm in robot.arms:
            predicted = self.kinematics.forward(arm, joints[robot.joint_slice(arm)])
            if (gap_m := math.dist(predicted.xyz_m, tool_poses[arm.name].xyz_m)) > _SAME_PLACE_M:
                raise WspError(
                    f"at the episode's first row the {arm.name} tool is {gap_m * 1000:.0f} mm from "
                    f"where the URDF puts it: check that the episode is one of {robot.name}"
                )

    def _call(self, method: str, **arguments: object) -> Any:
        return self._worker.call(self._scene, method, **arguments)

    @override
    def advance(
        self, start: Vector, end: Vector, *, ticks: int = SAMPLE_TICKS, force: bool = False
    ) -> None:
        positions, velocities = zip(*tick_targets(start, end, ticks), strict=True)
        rows = [row.tolist() for row in positions]
        self._call("advance", positions=rows, velocities=velocities[0].tolist(), force=force)

    @override
    def sample(self) -> Sample:
        found = self._call("sample")
        objects = (
            ObjectState(**item | {"pose": pose_of(item["pose"])}) for item in found["objects"]
        )
        return Sample(self._joint_names, found["positions"], found["velocities"], tuple(objects))

    @override
    def survey(self) -> FrameState:
        found = self._call("survey", cameras=list(self._sizes_px))
        tools, axes = map(pose_of, found["tool_poses"]), found["finger_opening_axes"]
        bodies = map(ArmBodies, tools, self._links, axes)
        arms = {arm.name: body for arm, body in zip(self.robot.arms, bodies, strict=True)}
        poses = dict(zip(self._sizes_px, map(pose_of, found["cameras"]), strict=True))
        return frame_state(arms, found["pushes"], found["objects"], poses, found["success"])

    def _picture(self, method: str, size_px: tuple[int, int], **arguments: object) -> RgbImage:
        data = self._call(method, size_px=size_px, **arguments)
        return np.frombuffer(data, np.uint8).reshape(size_px[1], size_px[0], 3)

    @override
    def render(self, camera: str) -> RgbImage:
        return self._picture("render", self._sizes_px[camera], camera=camera)

    @override
    def begin_renders(self, cameras: Sequence[str]) -> list[Callable[[], RgbImage]]:
        return [partial(np.asarray, self.render(camera)) for camera in cameras]

    @override
    def look(self, camera: Camera, optical_pose: Pose) -> RgbImage:
        pose = optical_pose.as_list()
        return self._picture("look", camera.size_px, fovy_deg=camera.fovy_deg, optical_pose=pose)

    @override
    def layers(self, camera: str) -> tuple[NDArray[np.bool_], NDArray[np.uint16]]:
        width, height = size_px = self._sizes_px[camera]
        mask, depth = self._call("layers", camera=camera, size_px=size_px)
        return (
            np.frombuffer(mask, np.bool_).reshape(height, width),
            np.frombuffer(depth, np.uint16).reshape(height, width),
        )

    @override
    def arrange(self, sample: Sample) -> None:
        objects = [(item.pose.as_list(), list(item.joint_positions)) for item in sample.objects]
        self._call("arrange", positions=list(sample.positions), objects=objects)

    @override
    def close(self) -> None:
        with contextlib.suppress(WspError):  # A worker that has died holds nothing.
            self._call("close")
