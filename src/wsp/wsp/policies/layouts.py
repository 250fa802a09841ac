"""The keys and units in which a policy is shown a row, and gives its actions."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from PIL import Image
from typing_extensions import override

from wsp.policies.observations import Observation
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.policies.chunks import as_rows
from wsp_core.policies.records import PolicyError
from wsp_core.records import Pose
from wsp_core.robot import Arm, Robot, Vector
from wsp_core.world import Kinematics, RgbImage
from wsp_data.export.lerobot.layout import video_key
from wsp_data.sources.observations import OBJECT_POSES, STATE

_OPENPI_SIDE_PX = 224


class Layout(ABC):
    """Making one raises `WspError` if it does not fit the robot or its cameras."""

    usual_fps: ClassVar[str] = "10"
    usual_rows: ClassVar[int] = 0  # How many of a chunk's are played. 0 is all.

    def __init__(self, robot: Robot, cameras: Sequence[str], fps: str) -> None:
        self._robot, self._fps = robot, float(Fraction(fps))
        self.cameras = self._choose(cameras)  # Each one's key, by its name in the take.

    @abstractmethod
    def _choose(self, cameras: Sequence[str]) -> dict[str, str]: ...

    @abstractmethod
    def request(self, seen: Observation) -> dict[str, Any]:
        """What `Policy.infer` is given."""

    def actions(self, answer: Any, seen: Observation, kinematics: Kinematics) -> Vector:
        """The `actions` of a policy's reply as rows of wsp's own. Raises `PolicyError`."""
        return as_rows(answer, len(seen.action))

    def _require_joints(self, name: str, *joints: int) -> None:
        if (ours := tuple(len(arm.joints) for arm in self._robot.arms)) != joints:
            wanted, have = (" and ".join(map(str, counts)) for counts in (joints, ours))
            raise WspError(
                f"the {name} layout needs arms of {wanted} joints, but {self._robot.name} has "
                f"{have}: use another robot or layout"
            )


class LeRobotLayout(Layout):
    """The features of a LeRobot export, and `prompt`."""

    def _choose(self, cameras: Sequence[str]) -> dict[str, str]:
        return {name: video_key(name) for name in cameras}

    @override
    def request(self, seen: Observation) -> dict[str, Any]:
        images = {key: seen.images[name] for name, key in self.cameras.items()}
        poses = {} if seen.object_poses is None else {OBJECT_POSES: seen.object_poses}
        return {STATE: seen.state, **poses, **images, "prompt": seen.instruction}


class AlohaLayout(Layout):
    """openpi's, for two arms of six joints."""

    usual_fps, usual_rows = "50", 25

    def _choose(self, cameras: Sequence[str]) -> dict[str, str]:
        self._require_joints("aloha", 6, 6)
        return _head_and_wrists(cameras, "cam_high")

    @override
    def request(self, seen: Observation) -> dict[str, Any]:
        images = {k: _square(seen.images[n]).transpose(2, 0, 1) for n, k in self.cameras.items()}
        return {"state": seen.state, "images": images, "prompt": seen.instruction}


class DroidLayout(Layout):
    """openpi's, for one arm of seven joints. Its gripper is 1 when shut."""

    usual_fps, usual_rows = "15", 8

    def _choose(self, cameras: Sequence[str]) -> dict[str, str]:
        self._require_joints("droid", 7)
        if len(cameras) < 2:
            raise WspError("the droid layout needs a wrist camera after the head camera: add one")
        wrist = next((name for name in cameras[1:] if "wrist" in name), cameras[1])
        return {
            cameras[0]: "observation/exterior_image_1_left",
            wrist: "observation/wrist_image_left",
        }

    @override
    def request(self, seen: Observation) -> dict[str, Any]:
        return {
            **{key: _square(seen.images[name]) for name, key in self.cameras.items()},
            "observation/joint_position": seen.state[:-1],
            "observation/gripper_position": 1 - seen.state[-1:],
            "prompt": seen.instruction,
        }

    @override
    def actions(self, answer: Any, seen: Observation, kinematics: Kinematics) -> Vector:
        """Its joint velocities are taken for radians a second, from the targets in force."""
        rows = as_rows(answer, len(seen.action))
        moved_rad = np.cumsum(rows[:, :-1].clip(-1, 1), axis=0) / self._fps
        return np.column_stack([seen.action[:-1] + moved_rad, rows[:, -1] <= 0.5])


class XPolicyLabLayout(Layout):
    """Nested maps, with one map of joints or of tool poses for each action."""

    def _choose(self, cameras: Sequence[str]) -> dict[str, str]:
        return _head_and_wrists(cameras, "cam_head")

    def _prefix(self, arm: Arm) -> str:
        return f"{arm.name}_" if len(self._robot.arms) > 1 else ""

    @override
    def request(self, seen: Observation) -> dict[str, Any]:
        state: dict[str, Any] = {}
        for arm in self._robot.arms:
            prefix, joints = self._prefix(arm), self._robot.joint_slice(arm)
            state[f"{prefix}arm_joint_state"] = seen.state[joints]
            state[f"{prefix}ee_joint_state"] = seen.state[joints.stop : joints.stop + 1]
            state[f"{prefix}ee_pose"] = np.array(seen.tool_poses[arm.name].as_list(), np.float32)
        return {
            "instruction": seen.instruction,
            "vision": {key: {"color": seen.images[name]} for name, key in self.cameras.items()},
            "state": state,
            "additional_info": {"frequency": int(self._fps) if self._fps % 1 == 0 else self._fps},
        }

    @override
    def actions(self, answer: Any, seen: Observation, kinematics: Kinematics) -> Vector:
        if not isinstance(answer, list | tuple) or not all(isinstance(s, Mapping) for s in answer):
            raise PolicyError("its actions are no list of maps: send one map for each step")
        rows = [seen.action]
        for step in answer:
            rows.append(row := rows[-1].copy())
            for arm in self._robot.arms:
                joints = self._robot.joint_slice(arm)
                row[joints] = self._joints(step, arm, row[joints], kinematics)
                row[joints.stop] = _vector(step, f"{self._prefix(arm)}ee_joint_state", 1)[0]
        return as_rows(rows[1:], len(seen.action))

    def _joints(
        self, step: Mapping[str, Any], arm: Arm, before_rad: Vector, kinematics: Kinematics
    ) -> Vector:
        by_joints, by_pose = (self._prefix(arm) + key for key in ("arm_joint_state", "ee_pose"))
        if by_joints in step or by_pose not in step:
            return _vector(step, by_joints, len(arm.joints))
        x, y, z, *quaternion = _vector(step, by_pose, 7).tolist()
        if not 0.5 < np.linalg.norm(quaternion) < 2:
            raise PolicyError(f"its {by_pose} has no unit quaternion: send x y z qw qx qy qz")
        pose = Pose(xyz_m=(x, y, z), quat_wxyz=rotations.normalised(quaternion))
        solution = kinematics.inverse(arm, pose, before_rad)
        return before_rad if solution is None else solution  # Out of reach, the arm waits.


LAYOUTS: dict[str, type[Layout]] = {
    "lerobot": LeRobotLayout,
    "aloha": AlohaLayout,
    "droid": DroidLayout,
    "xpolicylab": XPolicyLabLayout,
}


def _vector(step: Mapping[str, Any], key: str, width: int) -> Vector:
    if key not in step:
        raise PolicyError(f"an action of its has no {key}: send the keys of the state")
    values = step[key]
    rows = as_rows([values] if np.isscalar(values) else values, width, f"values of {key}")
    if len(rows) > 1:
        raise PolicyError(f"its {key} has {len(rows)} rows: send one map for each step")
    row: Vector = rows[0]
    return row


def _head_and_wrists(cameras: Sequence[str], head_key: str) -> dict[str, str]:
    """The first camera, and after it the first with `left` and with `right` in its name."""
    keys = {cameras[0]: head_key} if cameras else {}
    for side in ("left", "right"):
        if name := next((name for name in cameras[1:] if side in name and name not in keys), ""):
            keys[name] = f"cam_{side}_wrist"
    return keys


def _square(rgb: RgbImage) -> RgbImage:
    """Scaled to fit openpi's square, and centred on black. Sides are rounded down, as there."""
    shrink = max(rgb.shape[:2]) / _OPENPI_SIDE_PX
    height, width = (max(1, int(side / shrink)) for side in rgb.shape[:2])
    top, left = (_OPENPI_SIDE_PX - height) // 2, (_OPENPI_SIDE_PX - width) // 2
    square = np.zeros((_OPENPI_SIDE_PX, _OPENPI_SIDE_PX, 3), np.uint8)
    scaled = Image.fromarray(rgb).resize((width, height), Image.Resampling.BILINEAR)
    square[top : top + height, left : left + width] = np.asarray(scaled)
    return square
