"""One RoboTwin task instance, as plain values in and out."""

import math
from typing import Any

import sapien

from wsp_sim.rendering.cameras import BODY_IN_OPTICAL, SceneCamera
from wsp_sim.worlds.pushes import read_pushes
from wsp_sim.worlds.robotwin.worker.arms import SceneArm
from wsp_sim.worlds.robotwin.worker.loading import load_task
from wsp_sim.worlds.robotwin.worker.objects import arrange_joints, find_objects, pose_list

_TABLE_HEIGHT_M = 0.74
_OPTICAL_IN_BODY = BODY_IN_OPTICAL.inv()

Rows = list[list[float]]


class TaskScene:
    """The worker's half of a `RoboTwinWorld`. A method named as in `World` does that one's work."""

    def __init__(self, arguments: dict[str, Any], preset: str) -> None:
        self._shader = "rt" if preset == "rt" else "default"
        task = self._task = load_task(arguments, self._shader)
        if preset != "rt":
            # On a CPU, the two point lights' shadows take most of a frame's time.
            directional = task.direction_light_lst if preset == "fast" else []
            for light in (*task.point_light_lst, *directional):
                light.shadow = False
        self._arms = [SceneArm(task.robot, side) for side in ("left", "right")]
        self._models = {arm.prefix: arm.entity for arm in self._arms}
        self._objects = find_objects(task)
        self._names = {e.per_scene_id: item.name for item in self._objects for e in item.entities}
        self._links = []
        for prefix, model in self._models.items():
            self._links += model.links
            self._names |= {link.entity.per_scene_id: prefix + link.name for link in model.links}

        theirs = task.cameras
        self._sources = dict(zip(theirs.static_camera_name, theirs.static_camera_list, strict=True))
        self._mounts = {}
        for arm in self._arms:
            if (camera := getattr(theirs, name := f"{arm.side}_camera", None)) is not None:
                self._sources[name], self._mounts[name] = camera, arm
        self._cameras: dict[tuple[str, tuple[int, int]], SceneCamera] = {}

    def describe(self) -> dict[str, Any]:
        """The arms, cameras, joint names and table height, which do not change."""
        cameras = {}
        for name, camera in self._sources.items():
            arm = self._mounts.get(name)
            cameras[name] = {
                "size_px": (camera.width, camera.height),
                "fovy_deg": round(math.degrees(camera.fovy), 4),
                "link": arm.prefix + arm.camera_link.name if arm else None,
                "optical_pose": pose_list(_OPTICAL_IN_BODY if arm else self._optical_pose(name)),
            }
        return {
            "arms": [arm.describe() for arm in self._arms],
            "cameras": cameras,
            "joint_names": [
                prefix + joint.name
                for prefix, model in self._models.items()
                for joint in model.get_active_joints()
            ],
            "table_height_m": _TABLE_HEIGHT_M + float(self._task.table_z_bias),
        }

    def _shares(self, vector: list[float]) -> Rows:
        middle = len(self._arms[0].joints) + 1
        return [vector[:middle], vector[middle:]]

    def _place(self, positions: list[float]) -> None:
        for arm, share in zip(self._arms, self._shares(positions), strict=True):
            arm.place(share)

    def advance(self, positions: Rows, velocities: list[float], force: bool) -> None:
        """Runs one tick for each joint vector in `positions`, all at the same velocities."""
        speeds = self._shares([0.0] * len(velocities) if force else velocities)
        for row in positions:
            for arm, share, speed in zip(self._arms, self._shares(row), speeds, strict=True):
                arm.drive(share, speed)
            if force:
                self._place(row)
            self._task.scene.step()
            if force:
                self._place(row)

    def sample(self) -> dict[str, Any]:
        """The positions and velocities of all joints, and the objects' states."""
        models = self._models.values()
        return {
            "positions": [value for model in models for value in model.get_qpos().tolist()],
            "velocities": [value for model in models for value in model.get_qvel().tolist()],
            "objects": [item.state() for item in self._objects],
        }

    def survey(self, cameras: list[str]) -> dict[str, Any]:
        """The poses of the tools and these cameras, the contacts, and the task's verdict."""

        def name_of(entity: Any) -> str:
            return self._names.get(entity.per_scene_id) or entity.name or "something"

        return {
            "tool_poses": [arm.tool_pose() for arm in self._arms],
            "finger_opening_axes": [arm.finger_opening_axes() for arm in self._arms],
            "pushes": read_pushes(self._task.scene, name_of),
            "objects": [item.name for item in self._objects],
            "cameras": [pose_list(self._optical_pose(name)) for name in cameras],
            "success": self._success(),
        }

    def _success(self) -> bool | None:
        try:
            verdict = self._task.check_success()
            return None if verdict is None else bool(verdict)
        except Exception:  # noqa: BLE001 - it may lean on anything that its expert would have set.
            return None

    def _optical_pose(self, name: str) -> Any:
        arm = self._mounts.get(name)
        body = arm.camera_link.entity_pose if arm else self._sources[name].entity.pose
        return body * _OPTICAL_IN_BODY

    def _camera(self, name: str, size_px: tuple[int, int]) -> SceneCamera:
        """RoboTwin's lens, at any size."""
        if (name, size_px) not in self._cameras:
            source = self._sources[name]
            self._cameras[name, size_px] = SceneCamera(
                self._task.scene, self._shader, size_px, math.degrees(source.fovy), source.near
            )
        return self._cameras[name, size_px]

    def render(self, camera: str, size_px: tuple[int, int]) -> bytes:
        """The bytes of an RGB picture, row by row."""
        self._task._update_render()  # Some configs change the lights at every frame.
        return self._camera(camera, size_px).capture(self._optical_pose(camera)).tobytes()

    def look(self, size_px: tuple[int, int], fovy_deg: float, optical_pose: list[float]) -> bytes:
        """As `render`, for a camera at any world pose."""
        if (key := (f"{fovy_deg} degrees", size_px)) not in self._cameras:
            self._cameras[key] = SceneCamera(self._task.scene, self._shader, size_px, fovy_deg)
        return self._cameras[key].capture(sapien.Pose(optical_pose[:3], optical_pose[3:])).tobytes()

    def layers(self, camera: str, size_px: tuple[int, int]) -> tuple[bytes, bytes]:
        """The bytes of the robot's mask, and of 16-bit depths in millimetres."""
        mask, depth = self._camera(camera, size_px).layers(self._optical_pose(camera), self._links)
        return mask.tobytes(), depth.tobytes()

    def arrange(
        self, positions: list[float], objects: list[tuple[list[float], list[float]]]
    ) -> None:
        """`objects` has the pose and joint positions of each, in the order of `sample`."""
        for model in self._models.values():
            arrange_joints(model, positions[: model.dof])
            positions = positions[model.dof :]
        for item, state in zip(self._objects, objects, strict=True):
            item.arrange(*state)

    def close(self) -> None:
        """Lets RoboTwin free the scene."""
        self._task.close_env()
