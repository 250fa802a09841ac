"""The YAML file that describes a robot, to the robot bridge and to the simulator."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from wsp_core.errors import Mistake
from wsp_core.inputs.tracking import HeadLimits
from wsp_core.lerobot_config import COMMANDS_TOPIC, JOINT_STATES_TOPIC, LeRobotConfig, camera_topic
from wsp_core.safety.limits import Limits
from wsp_core.sections import CameraSection, Mount, Name, Section
from wsp_core.topics import camera_info_beside

TopicName = Annotated[str, Field(pattern=r"^/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*$")]

GRIPPER_ACTIONS = ("gripper_action", "parallel_gripper_action")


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

    @property
    def joint_names(self) -> list[str]:
        """Its joints, and its gripper's."""
        return [*self.joints, *([self.gripper.joint] if self.gripper else ())]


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


class CameraConfig(CameraSection):
    """Where its pictures come from on the real robot. With no such place, it is only simulated."""

    topic: TopicName = ""
    lerobot_key: str = ""  # In place of a topic: its key in a LeRobot robot's observation.
    info_topic: TopicName | None = None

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


class SimulationConfig(Section):
    """What the simulator and the mock need to know beyond what the bridge does."""

    urdf: str = ""  # For a robot whose own stack publishes its description.
    home: dict[str, float] = Field(default_factory=dict)  # The joints' start positions.
    # Where the origin of this file's frame is on the simulator's table, as x and y. By default the
    # tools start over the middle of the tasks' objects.
    origin_m: tuple[float, float] | None = None
    grip_force_n: PositiveFloat = 20.0  # The most, at the tool.


class RobotConfig(Section):
    """The whole file. If it has controllers, each of the arms' joints must have exactly one."""

    name: Name
    launch: str = ""  # How the robot's own stack is started. It is only shown, and never run.
    urdf: str = ""  # A file, or empty to read `description_topic`.
    description_topic: TopicName = "/robot_description"
    parts: tuple[PartConfig, ...] = ()  # In place of those two.
    joint_state_topics: tuple[TopicName, ...] = ("/joint_states",)
    base: Mount = Field(default_factory=Mount)  # The URDF's root, in the world.
    table_height_m: float
    arms: dict[Literal["left", "right"], ArmConfig] = Field(min_length=1)
    controllers: tuple[ControllerConfig, ...] = ()
    lerobot: LeRobotConfig | None = None  # In place of controllers and topics.
    cameras: dict[Name, CameraConfig] = Field(default_factory=dict)
    head: HeadConfig | None = None
    limits: Limits = Field(default_factory=Limits)
    tasks: dict[Name, str] = Field(default_factory=lambda: {"demonstration": ""}, min_length=1)
    simulation: SimulationConfig | None = None
    mock: SimulationConfig | None = None  # Another name for that section.

    @property
    def simulated(self) -> SimulationConfig:
        """The section `simulation`, under either of its names."""
        return self.simulation or self.mock or SimulationConfig()

    @property
    def simulated_key(self) -> str:
        """The name that this file gives that section."""
        return "mock" if self.mock else "simulation"

    def for_bridge(self) -> "RobotConfig":
        """With a LeRobot robot's topics filled in, and without cameras that are only simulated.

        Raises `Mistake` if that leaves nothing to command, or nothing to see by.
        """
        if not (self.controllers or self.lerobot):
            fix = "add it or lerobot, or simulate with --embodiment"
            raise Mistake(f"is missing: {fix}", "controllers")
        cameras = {
            name: camera.model_copy(update={"topic": camera.topic or camera_topic(name)})
            for name, camera in self.cameras.items()
            if camera.topic or camera.lerobot_key
        }
        if not cameras:
            key = "lerobot_key" if self.lerobot else "topic"
            raise Mistake(f"a real robot needs one that has a {key}: add it", "cameras")
        changes: dict[str, Any] = {"cameras": cameras}
        if self.lerobot:
            own = ControllerConfig(
                type="forward_position", topic=COMMANDS_TOPIC, joints=self.joint_names
            )
            changes |= {"controllers": (own,), "joint_state_topics": (JOINT_STATES_TOPIC,)}
        return self.model_copy(update=changes)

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
            raise Mistake("urdf and parts both describe the robot: keep one", "parts")
        if self.simulation and self.mock:
            raise Mistake("is another name for simulation: keep one of them", "mock")
        return self

    @model_validator(mode="after")
    def _lerobot_has_every_joint(self) -> "RobotConfig":
        for name, camera in self.cameras.items():
            if camera.lerobot_key and (camera.topic or not self.lerobot):
                problem = "it needs the section lerobot, and no topic: give it or a topic"
                raise Mistake(problem, "cameras", name, "lerobot_key")
        if self.lerobot is None:
            return self
        if self.controllers or self.head:
            raise Mistake("it drives the whole robot: remove controllers and head", "lerobot")
        mapped = {entry.joint: key for key, entry in self.lerobot.joints.items()}
        if strangers := [name for name in mapped if name not in self.joint_names]:
            place = ("lerobot", "joints", mapped[strangers[0]])
            raise Mistake(f"{strangers[0]} is in no arm: name a joint that is", *place)
        if absent := [name for name in self.joint_names if name not in mapped]:
            raise Mistake(f"no value is for {absent[0]}: add one", "lerobot", "joints")
        return self

    @model_validator(mode="after")
    def _head_is_its_own(self) -> "RobotConfig":
        if head := self.head:
            if len(set(head.eyes) & set(self.cameras)) != 2:
                raise Mistake(
                    f"must be two of the cameras, {', '.join(self.cameras)}", "head", "eyes"
                )
            if len({*head.controller.joints} - {*self.joint_names}) != 2:
                raise Mistake("must have two joints that no arm has", "head", "controller")
        return self

    @model_validator(mode="after")
    def _each_joint_has_one_controller(self) -> "RobotConfig":
        counts = Counter(name for controller in self.controllers for name in controller.joints)
        for name, uses in Counter(self.joint_names).items():
            if uses > 1:
                raise Mistake(f"{name} is in the arms twice: name each joint once", "arms")
            if (count := counts.pop(name, 0)) != 1 and self.controllers:
                raise Mistake(
                    f"{name} is in {count} controllers: put it in exactly one", "controllers"
                )
        if counts:
            raise Mistake(
                f"{next(iter(counts))} has a controller, but is in no arm: add it to one",
                "controllers",
            )
        whole_arms = [arm.joints for arm in self.arms.values()]
        fingers = [(gripper.joint,) for gripper in self.grippers]
        for at, controller in enumerate(self.controllers):
            if controller.type in GRIPPER_ACTIONS and controller.joints not in fingers:
                raise Mistake(
                    f"{controller.topic} is a gripper action: give it one joint, a gripper's",
                    "controllers",
                    at,
                )
            if controller.type == "moveit_servo" and controller.joints not in whole_arms:
                raise Mistake(
                    f"{controller.topic} takes twists: give it one arm's joints", "controllers", at
                )
        return self
