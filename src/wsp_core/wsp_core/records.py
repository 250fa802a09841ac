"""What a take is made of. Each record mirrors the wsp_msgs message of the same name.

`Record.model_validate` reads any object with those attributes, so a live ROS message and one
decoded from a bag go through the same code. The message files describe the fields.
"""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import QuatWxyz, Vec3

Status = Literal["pass", "warning", "fail", "refused"]


class Record(BaseModel):
    """An immutable model, which can be read from any object that has its attributes."""

    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)


class Pose(Record):
    """A position and a scalar-first unit quaternion, in the world frame unless stated otherwise."""

    xyz_m: Vec3 = (0.0, 0.0, 0.0)
    quat_wxyz: QuatWxyz = (1.0, 0.0, 0.0, 0.0)

    @model_validator(mode="before")
    @classmethod
    def _from_ros(cls, value: Any) -> Any:
        if not hasattr(value, "orientation"):
            return value
        p, q = value.position, value.orientation
        return {"xyz_m": (p.x, p.y, p.z), "quat_wxyz": (q.w, q.x, q.y, q.z)}

    def towards(self, end: "Pose", share: float) -> "Pose":
        """That share of the way to `end`, along a straight line and the shortest turn."""
        turn_rad = rotations.scaled(rotations.turn_between(self.quat_wxyz, end.quat_wxyz), share)
        shift_m = rotations.scaled(rotations.subtract(end.xyz_m, self.xyz_m), share)
        turned = rotations.multiply(rotations.from_rotation_vector(turn_rad), self.quat_wxyz)
        return Pose(xyz_m=rotations.add(self.xyz_m, shift_m), quat_wxyz=turned)

    def as_list(self) -> list[float]:
        """`[x, y, z, qw, qx, qy, qz]`, as in Task 3 and RoboTwin."""
        return [*self.xyz_m, *self.quat_wxyz]

    def to_local(self, world_xyz_m: Sequence[float]) -> Vec3:
        """A point of the world frame, in the frame that this pose describes."""
        offset_m = rotations.subtract(world_xyz_m, self.xyz_m)
        return rotations.rotate(rotations.inverse(self.quat_wxyz), offset_m)

    def to_world(self, local_xyz_m: Sequence[float]) -> Vec3:
        """A point of the frame that this pose describes, in the world frame."""
        return rotations.add(self.xyz_m, rotations.rotate(self.quat_wxyz, local_xyz_m))

    def then(self, local: "Pose") -> "Pose":
        """A pose in the frame that this one describes, in the world frame."""
        turn = rotations.multiply(self.quat_wxyz, local.quat_wxyz)
        return Pose(xyz_m=self.to_world(local.xyz_m), quat_wxyz=turn)


class Command(Record):
    """One discrete step of one arm, and where it came from. `scale` multiplies the step's size."""

    arm: str
    name: str
    scale: float = 1.0
    human: bool = False
    take_id: str = ""
    source: str = ""
    operator_name: str = ""
    key_code: str = ""
    client_time_ms: float = 0.0
    sender: str = ""
    sequence: int = 0


class ArmState(Record):
    """One arm's targets and measured state. A gripper runs from 0 (closed) to 1 (open)."""

    name: str
    tool_pose: Pose
    joint_targets_rad: tuple[float, ...]
    joint_positions_rad: tuple[float, ...]
    gripper_target: float
    gripper_opening: float
    gripper_stops: tuple[float, float]
    tool_uv_px: tuple[float, float]
    tool_depth_m: float
    holding: str

    @property
    def action(self) -> list[float]:
        """The joint targets in radians, then the gripper's."""
        return [*self.joint_targets_rad, self.gripper_target]

    @property
    def measured(self) -> list[float]:
        """The measured joint angles in radians, then the gripper's opening."""
        return [*self.joint_positions_rad, self.gripper_opening]


class ObjectState(Record):
    """One object of the scene. Its pose and velocities are in the world frame."""

    role: str
    name: str
    pose: Pose
    linear_velocity_m_s: Vec3
    angular_velocity_rad_s: Vec3
    joint_positions: tuple[float, ...] = ()


class CameraState(Record):
    """A camera's optical frame in the world: z forward, x right and y down."""

    name: str
    optical_pose: Pose


class Contact(Record):
    """A force on `body`, which is a link or a held object, from `other`, in the world frame."""

    body: str
    other: str
    point_m: Vec3
    force_n: Vec3
    opening_force_n: float = 0.0
    on_finger: bool = False
    grip: bool = False


class Telemetry(Record):
    """The robot and the scene at one camera frame, `tick` physics steps into the take."""

    tick: int
    arms: tuple[ArmState, ...]
    objects: tuple[ObjectState, ...]
    cameras: tuple[CameraState, ...]
    success_known: bool
    success: bool

    def arm(self, name: str) -> ArmState:
        """The state of the arm with this name, which the robot must have."""
        return next(arm for arm in self.arms if arm.name == name)

    @property
    def action(self) -> list[float]:
        """Every arm's `action`, one after another."""
        return [value for arm in self.arms for value in arm.action]

    @property
    def outcome(self) -> bool | None:
        """Whether the task has succeeded, or None if it cannot tell."""
        return self.success if self.success_known else None


class Travel(Record):
    """What one arm was asked to do, and was sent to do, in a window of continuous motion."""

    arm: str
    requested_shift_m: Vec3
    requested_turn_rad: Vec3
    sent_before: Pose
    sent_after: Pose
    sent_path_m: float
    measured_path_m: float
    peak_m_s: float
    peak_rad_s: float
    peak_gripper_per_s: float
    contacts: tuple[Contact, ...]
    guards: tuple[str, ...]


class CommandResult(Record):
    """What became of one command, refused or not, or of one window of continuous motion.

    `number` counts all of the take's commands from 1, and `index` those that ran. A window has
    `travels`, and so has a step that was cut short, with the cause as its one guard.
    """

    take_id: str
    number: int
    index: int
    command: Command
    human: bool
    refusal: str
    step: float
    on_screen: bool
    received_unix_s: float
    before: Telemetry
    after: Telemetry
    planned_tool_pose: Pose
    contacts: tuple[Contact, ...]
    contacts_known: bool = True
    wall_s: float = 0.0
    lag_s: float = 0.0
    travels: tuple[Travel, ...] = ()

    @property
    def is_window(self) -> bool:
        """Whether it is of continuous motion, which unlike a step names no arm."""
        return bool(self.travels) and not self.command.arm

    @property
    def cut_short_by(self) -> str:
        """What ended a step early, `emergency stop` or `disarmed`, or else empty."""
        return "" if self.is_window else ", ".join(g for t in self.travels for g in t.guards)


class Verdict(Record):
    """The validator's judgement of the result with this `number`, with a message for each check."""

    take_id: str
    number: int
    status: Status
    checks: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()


class RecorderStatus(Record):
    """How far the recorder has got: every command up to the number `saved` is on disk."""

    take_id: str = ""
    bag: str = ""
    saved: int = 0
    undos: int = 0
    warning: str = ""
    error: str = ""


class Playback(Record):
    """Where the player is in its bag. `number` is that of the last result played."""

    position_s: float = 0.0
    duration_s: float = 0.0
    rate: float = 1.0
    paused: bool = False
    number: int = 0


class ArmDrive(Record):
    """One arm's part of a `Drive`. Velocities are along and about forward, left and up."""

    arm: str
    source: str = ""
    linear_m_s: Vec3 = (0.0, 0.0, 0.0)
    angular_rad_s: Vec3 = (0.0, 0.0, 0.0)
    gripper_per_s: float = 0.0
    gripper: float = -1.0
    clutch: bool = False
    pose: Pose = Field(default_factory=Pose)


class Drive(Record):
    """One reading of an operator's continuous input, in the world, camera or tool `frame`."""

    frame: str = "world"
    arms: tuple[ArmDrive, ...] = ()
    hold: str = ""
    human: bool = False
    take_id: str = ""
    operator_name: str = ""
    raw_json: str = ""


class ArmRequest(Record):
    """What an arm's input asked for at one sample, and the guards that then changed it."""

    arm: str
    source: str
    tool_pose: Pose
    gripper: float
    guards: tuple[str, ...]


class Safety(Record):
    """What is holding the robot back: the emergency stop, arming, and the guards acting now."""

    stopped: bool = False
    is_hardware: bool = False
    armed: bool = True
    cause: str = ""
    guards: tuple[str, ...] = ()
    real_time_factor: float = 0.0
