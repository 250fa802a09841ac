"""The YAML file that describes a real robot."""

from collections import Counter
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveFloat, model_validator

from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.inputs.tracking import HeadLimits
from wsp_core.io.documents import NAME_PATTERN
from wsp_core.records import Pose, Record
from wsp_core.safety.limits import Limits
from wsp_core.topics import camera_info_beside

Name = Annotated[str, Field(pattern=NAME_PATTERN)]
TopicName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]

GRIPPER_ACTIONS = ("gripper_action", "parallel_gripper_action")


class Section(Record):
    """A part of the file, which refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Mount(Section):
    """A pose in a link's frame. With no link, in the world's."""

    link: str = ""
    xyz_m: Vec3 = (0.0, 0.0, 0.0)
    rpy_rad: Vec3 = (0.0, 0.0, 0.0)

    @property
    def pose(self) -> Pose:
        """The same, with the rotation as a quaternion."""
        return Pose(xyz_m=self.xyz_m, quat_wxyz=rotations.from_roll_pitch_yaw(self.rpy_rad))


class GripperConfig(Section):
    """The joint that drives the fingers, and its positions at the two ends of its travel."""

    joint: str
    closed: float  # In the joint's own unit.
    open: float

    @model_validator(mode="after")
    def _has_travel(self) -> "GripperConfig":
        if self.closed == self.open:
            raise ValueError("closed and open must differ")
        return self

    @property
    def travel(self) -> float:
        """How far the joint moves between closed and open."""
        return abs(self.open - self.closed)


class ArmConfig(Section):
    """An arm's joints from the base outwards, and where its tool is."""

    joints: tuple[str, ...] = Field(min_length=1)
    tool: Mount
    gripper: GripperConfig | None = None


class ControllerConfig(Section):
    """A controller of the robot's own stack, and the topic or action that commands it."""

    type: Literal[
        "joint_trajectory",
        "forward_position",
        "gripper_action",
        "parallel_gripper_action",
        "moveit_servo",
    ]
    topic: TopicName
    joints: tuple[str, ...] = Field(min_length=1)  # In the order of the controller's own list.
    max_effort: PositiveFloat = 20.0
    preempts: bool = False  # Whether a gripper's new goal replaces the one that is running.
    slack_rad: NonNegativeFloat = 0.0  # The lead that a soft joint needs before it moves.


class CameraConfig(Section):
    """A camera's image topic, and where the camera is if that is known."""

    topic: TopicName
    info_topic: TopicName | None = None
    optical_pose: Mount | None = None

    @property
    def camera_info_topic(self) -> str:
        """`info_topic`, or by default `camera_info` beside the image topic."""
        return self.info_topic or camera_info_beside(self.topic)


class HeadConfig(HeadLimits):
    """A pan and tilt head with two cameras, which follows a headset."""

    controller: ControllerConfig  # Of the yaw joint and then the pitch joint.
    signs: tuple[Literal[1, -1], Literal[1, -1]] = (1, 1)  # With 1, positive is left and down.
    eyes: tuple[Name, Name]  # The left and the right camera.
    calibration: str = ""

    @model_validator(mode="after")
    def _has_two_joints(self) -> "HeadConfig":
        controller = self.controller
        if len(controller.joints) != 2 or controller.type in (*GRIPPER_ACTIONS, "moveit_servo"):
            raise ValueError("give it a position or trajectory controller of [yaw, pitch]")
        return self


class PartConfig(Section):
    """One of several robots with a URDF each, such as two arms that are launched apart."""

    urdf: str = ""  # A file, or empty to read `description_topic`.
    description_topic: TopicName = "/robot_description"
    prefix: str = ""  # It is put before the name of each of its links and joints.
    base: Mount = Field(default_factory=Mount)  # Its root, in the frame of the whole robot.


class MockConfig(Section):
    """The mock robot's URDF, if it is not the config's own, and its joints' start positions."""

    urdf: str = ""
    home: dict[str, float] = Field(default_factory=dict)


class RobotConfig(Section):
    """The whole file. Each of the arms' joints must have exactly one controller."""

    name: Name
    launch: str = ""  # How the robot's own stack is started. It is only shown, and never run.
    urdf: str = ""  # A file, or empty to read `description_topic`.
    description_topic: TopicName = "/robot_description"
    parts: tuple[PartConfig, ...] = ()  # In place of those two.
    joint_state_topics: tuple[TopicName, ...] = ("/joint_states",)
    base: Mount = Field(default_factory=Mount)  # The URDF's root, in the world.
    table_height_m: float
    arms: dict[Literal["left", "right"], ArmConfig] = Field(min_length=1)
    controllers: tuple[ControllerConfig, ...]
    cameras: dict[Name, CameraConfig] = Field(min_length=1)
    head: HeadConfig | None = None
    limits: Limits = Field(default_factory=Limits)
    tasks: dict[Name, str] = Field(default_factory=lambda: {"demonstration": ""}, min_length=1)
    mock: MockConfig = Field(default_factory=MockConfig)

    @property
    def grippers(self) -> list[GripperConfig]:
        """Those of the arms that have one."""
        return [arm.gripper for arm in self.arms.values() if arm.gripper]

    @property
    def all_controllers(self) -> list[ControllerConfig]:
        """`controllers`, and the head's."""
        return [*self.controllers, *([self.head.controller] if self.head else ())]

    @property
    def top_speeds_rad_s(self) -> dict[str, float]:
        """The speed limit of each joint of the arms and the head."""
        joints = (name for arm in self.arms.values() for name in arm.joints)
        speeds = dict.fromkeys(joints, self.limits.max_joint_speed_rad_s)
        if head := self.head:
            speeds |= dict.fromkeys(head.controller.joints, head.max_speed_rad_s)
        return speeds

    @property
    def joint_names(self) -> list[str]:
        """The joints of all arms, and then those of their grippers."""
        grippers = [gripper.joint for gripper in self.grippers]
        return [*(name for arm in self.arms.values() for name in arm.joints), *grippers]

    @property
    def measured_joints(self) -> list[str]:
        """The joints whose states must be published: `joint_names`, and the head's."""
        return [*self.joint_names, *(self.head.controller.joints if self.head else ())]

    @model_validator(mode="after")
    def _has_one_description(self) -> "RobotConfig":
        if self.urdf and self.parts:
            raise ValueError("urdf and parts both describe the robot: keep one")
        return self

    @model_validator(mode="after")
    def _head_is_its_own(self) -> "RobotConfig":
        if head := self.head:
            if len(set(head.eyes) & set(self.cameras)) != 2:
                raise ValueError(f"head.eyes must be two of the cameras, {', '.join(self.cameras)}")
            if len({*head.controller.joints} - {*self.joint_names}) != 2:
                raise ValueError("head.controller must have two joints that no arm has")
        return self

    @model_validator(mode="after")
    def _each_joint_has_one_controller(self) -> "RobotConfig":
        counts = Counter(name for controller in self.controllers for name in controller.joints)
        for name, uses in Counter(self.joint_names).items():
            if uses > 1:
                raise ValueError(f"{name} is in the arms twice: name each joint once")
            if (count := counts.pop(name, 0)) != 1:
                raise ValueError(f"{name} is in {count} controllers: put it in exactly one")
        if counts:
            raise ValueError(
                f"{next(iter(counts))} has a controller, but is in no arm: add it to one"
            )
        whole_arms = [arm.joints for arm in self.arms.values()]
        fingers = [(gripper.joint,) for gripper in self.grippers]
        for controller in self.controllers:
            if controller.type in GRIPPER_ACTIONS and controller.joints not in fingers:
                raise ValueError(
                    f"{controller.topic} is a gripper action: give it one joint, a gripper's"
                )
            if controller.type == "moveit_servo" and controller.joints not in whole_arms:
                raise ValueError(f"{controller.topic} takes twists: give it one arm's joints")
        return self
