"""Every setting, declared once with its type. Flags and ROS parameters are made from these.

They are dataclasses, as `wsp --help` would otherwise wait for pydantic to load.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

DEFAULT_EPISODE_ID = "stack_blocks_three__000000"

_SIZE = (r"auto|[1-9]\d{0,2}[02468]x[1-9]\d{0,2}[02468]", "auto, or even numbers such as 640x480")

_PAGES = "console monitor humanoid_console"
_ARMS = "simulator robot_bridge"
_LINK = f"console {_ARMS}"


def _setting(default: object, nodes: str, description: str, **rules: object) -> Any:
    """`nodes` declare it as a ROS parameter. `rules` are further fields of `Parameter`."""
    return field(default=default, metadata={"nodes": nodes, "description": description, **rules})


# fmt: off
@dataclass(frozen=True)
class ConsoleSettings:
    """Where the console listens, and which takes it opens and exports."""

    host: str = _setting(
        "127.0.0.1", _PAGES, "Address of the console; any but loopback needs a token")
    port: int = _setting(8791, _PAGES, "Port of the console; 0 picks a free one", limits=(0, 65535))
    https: bool = _setting(
        False, _PAGES,
        "Serve HTTPS with a generated certificate and a token, for a headset on the LAN")
    output_root: str = _setting(
        "outputs/task3_operator", "console humanoid_console",
        "Folder that the Export button writes to")
    allow_scripted: bool = _setting(False, "console", "Let the Export button export scripted takes")
    operator_name: str = _setting(
        "", "console tracker", "Operator's name, unless the page gives one")
    episode_id: str = _setting(DEFAULT_EPISODE_ID, "console", "Episode of the first take")
    seed: str = _setting(
        "", "console", "Scene of the first take; if empty, 0 for a given task, or episode_id's",
        pattern=("[0-9]{0,9}", "a whole number from 0 to 999999999"))
    frame_id: int = _setting(0, "console", "Start frame of the first take", limits=(0, 1_000_000))
    queue: str = _setting(
        "", "console", "File listing the episodes to collect; if empty, all of the open task's")
    prewarm_default: bool = _setting(
        False, "console", "With RoboTwin, open the first take without waiting for a page")
    audit_config: str = _setting(
        "", "console", "File of the audit's limits; if empty, config/audit.yaml")


@dataclass(frozen=True)
class RecordingSettings:
    """Where and how bags are written."""

    bag_root: str = _setting(
        "bags", "recorder console tracker humanoid_console", "Folder of the bags")
    bag_writer: Literal["auto", "rosbag2_py", "mcap"] = _setting(
        "auto", "recorder tracker",
        "Library that writes bags; auto is rosbag2_py if installed, else mcap")
    low_space_mb: int = _setting(
        1024, "recorder", "Warn when free disk space falls below this, MB", limits=(0, 1e9))
    least_space_mb: int = _setting(
        32, "recorder tracker", "Stop the take when free disk space falls below this, MB",
        limits=(0, 1e9))
    jpeg_quality: int = _setting(
        90, "simulator robot_bridge lerobot_robot tracker", "JPEG quality of the recorded frames",
        limits=(30, 100))


@dataclass(frozen=True)
class PlaybackSettings:
    """Playing a bag on the graph."""

    bag: str = _setting("", "player monitor", "The bag to play")
    rate: float = _setting(
        1.0, "player", "Playback speed, as a multiple of real time", limits=(0.05, 16))
    paused: bool = _setting(False, "player monitor", "Start the playback paused")


@dataclass(frozen=True)
class WorldSettings:
    """Which world a take runs in: the built-in one, RoboTwin's, or a real robot."""

    task: str = _setting(
        "", "simulator console", "Task of the first take, by name or file; if empty, episode_id's")
    embodiment: str = _setting(
        "", "simulator console", "Simulated robot, by name or file; if empty, widowx_ai_pair")
    episode_root: str = _setting(
        "", "simulator", "Folder of the scripted expert's episodes; if empty, the cache")
    robotwin_root: str = _setting(
        "", "simulator console", "A RoboTwin checkout to run, in place of the built-in tasks",
        variable="ROBOTWIN_ROOT")
    robotwin_python: str = _setting(
        "", "simulator", "Python that runs RoboTwin; if empty, wsp's own",
        variable="ROBOTWIN_PYTHON")
    task_config: str = _setting(
        "cross_clean_50", "simulator", "Name of RoboTwin's task config, and of its data folder")
    annotation_root: str = _setting(
        "outputs/task3_annotations", "simulator console",
        "Folder of the RoboTwin episodes' annotations",
        variable="WORLDSIMPROBE_TASK3_ANNOTATION_ROOT")
    prefix_replay_steps_per_action: int = _setting(
        0, "simulator",
        "Physics steps for each episode row before the start frame; 0 is the episode's own",
        limits=(0, 1000))
    down_sample: int = _setting(
        3, "simulator console", "Episode rows between one start frame and the next",
        limits=(1, 1000))
    robot: str = _setting(
        "", "robot_bridge mock_robot lerobot_robot console",
        "Config of a real robot, by name or path; mock or mock:CONFIG rehearses")
    lerobot_python: str = _setting(
        "", f"lerobot_robot lerobot_teleoperator {_ARMS}",
        "Python that runs LeRobot; if empty, wsp's own", variable="LEROBOT_PYTHON")
    discovery_timeout: float = _setting(
        15.0, "robot_bridge", "Seconds to wait for the robot's topics", limits=(1, 3600))
    # No node declares it, as it must be in a process's environment before ROS starts there.
    discovery_range: Literal["LOCALHOST", "SUBNET", "SYSTEM_DEFAULT"] = _setting(
        "LOCALHOST", "", "How far ROS discovery reaches; SUBNET finds a robot on another computer")


@dataclass(frozen=True)
class ControlSettings:
    """How inputs move the robot."""

    mode: Literal["step", "continuous"] = _setting(
        "step", _ARMS, "Move by discrete steps, or in real time")
    linear_speed: float = _setting(
        0.15, f"{_ARMS} lerobot_teleoperator", "Tool speed for a held key or a full stick, m/s",
        limits=(0.001, 2))
    angular_speed: float = _setting(
        0.8, _ARMS, "Turning speed for a held key or a full stick, rad/s", limits=(0.01, 6))
    joy_config: str = _setting(
        "gamepad", _ARMS,
        "Mapping of the joy topic: gamepad, game_controller, spacemouse or a file")
    device: str = _setting(
        "", "lerobot_teleoperator", "A LeRobot teleoperator, such as a leader arm, by name or file")
    human_inputs: str = _setting(
        "", _ARMS, "ROS inputs that a person works: any of joy, twist, pose, gripper, joints",
        pattern=(r"((joy|twist|pose|gripper|joints)([ ,]+|$))*", "such as joy,pose"))
    guard_config: str = _setting("", "simulator", "File of limits for the guards")
    guard_steps: bool = _setting(
        False, "simulator", "Guard discrete steps and a policy's actions too, as on a real robot")
    planar_step: float = _setting(0.06, _ARMS, "Step along the table, m", limits=(0.005, 0.2))
    lateral_step_mult: float = _setting(
        1.0, _ARMS, "Factor applied to the steps left and right", limits=(0.1, 4))
    vertical_step: float = _setting(0.02, _ARMS, "Step of lift and delift, m", limits=(0.006, 0.2))
    rotate_deg: float = _setting(8.0, _ARMS, "Step of a turn, degrees", limits=(1, 40))
    gripper_step: float = _setting(
        0.2, _ARMS, "Step of open and close, as a share of the gripper's travel", limits=(0.02, 1))
    move_frame: Literal["world", "screen"] = _setting(
        "world", _ARMS,
        "Whose axes up, down, left and right follow; screen is the head camera's image")
    screen_step_px: float = _setting(
        24.0, "simulator robot_bridge validator", "Step when move_frame is screen, pixels",
        limits=(1, 1000))
    control_mode: Literal["calibrated", "fixed_delta"] = _setting(
        "calibrated", "simulator",
        "How a step is planned; fixed_delta repeats the joint changes of a trace")
    fixed_delta_source: str = _setting(
        "", "simulator", "Trace whose joint changes fixed_delta repeats")
    runtime_execution_mode: Literal["physical_drive_target", "force_qpos"] = _setting(
        "physical_drive_target", "simulator",
        "force_qpos places the joints without physics, for debugging, and marks the take")


@dataclass(frozen=True)
class CameraSettings:
    """Which cameras there are, and how they are drawn."""

    show_video_overlay: bool = _setting(
        False, _ARMS, "Caption teleoperation.mp4 with each command; the raw video stays clean")
    camera_fps: Literal[10, 50] = _setting(
        10, "simulator", "Frames recorded for each second of physics")
    cameras: str = _setting(
        "all", "simulator", "Cameras to record; the head camera is always included")
    head_camera_size: str = _setting(
        "auto", "simulator",
        "Head camera's size; auto is its own, or else 640x480 (320x240 in continuous mode)",
        pattern=_SIZE)
    wrist_camera_size: str = _setting(
        "auto", "simulator", "Other cameras' size; auto is their own, or else 320x240",
        pattern=_SIZE)
    stereo_size: str = _setting(
        "auto", "simulator",
        "Size of each eye's image in VR; auto is 320x240, or the calibration's", pattern=_SIZE)
    stereo_fps: int = _setting(
        25, "simulator", "Highest rate of stereo pairs in VR, per second", limits=(5, 50))
    stereo_calibration: str = _setting(
        "", "simulator",
        "Kalibr or OpenCV calibration of a stereo camera for the simulator to imitate")
    render_preset: Literal["auto", "fast", "shadows", "rt"] = _setting(
        "auto", "simulator",
        "Rendering quality; auto is fast, or for RoboTwin rt on a GPU and shadows on a CPU")
    software_render: bool = _setting(
        False, "simulator mock_robot tracker", "Skip the system's Vulkan drivers")
    render_timeout: float = _setting(
        30.0, "simulator mock_robot tracker", "Seconds allowed for a test frame", limits=(1, 3600))


@dataclass(frozen=True)
class InjectionSettings:
    """Faults that are put into the operator's link on purpose."""

    inject_path: Literal["video", "input", "both"] = _setting(
        "video", _LINK, "Which direction of the operator's link gets the injected faults")
    inject_delay_ms: float = _setting(0.0, _LINK, "Delay to inject, ms", limits=(0, 5000))
    inject_jitter_ms: float = _setting(
        0.0, _LINK, "Largest random extra delay to inject, ms", limits=(0, 5000))
    inject_loss: float = _setting(
        0.0, _LINK, "Share of the frames or motion inputs to drop", limits=(0, 1))
    inject_seed: int = _setting(0, _LINK, "Seed of the injected jitter and loss", limits=(0, 2**31))


@dataclass(frozen=True)
class PolicySettings:
    """The policy that drives, what it is shown, and how its actions are played."""

    policy: str = _setting(
        "", f"{_ARMS} tracker",
        "For arms, an address, a checkpoint or module:object; for the humanoid, an ONNX file")
    policy_dataset: str = _setting(
        "", _ARMS, "LeRobot dataset that it was trained on, which gives its rate and cameras")
    policy_layout: Literal["auto", "lerobot", "aloha", "droid", "xpolicylab"] = _setting(
        "auto", _ARMS, "Keys and units of its observations and actions; auto is usually lerobot")
    policy_fps: str = _setting(
        "", _ARMS, "Its rows a second; if empty, its dataset's or its layout's, usually 10")
    policy_rows: int = _setting(
        0, _ARMS, "Rows of each chunk to play; 0 is its layout's number, usually all",
        limits=(0, 10_000))
    policy_convention: Literal["auto", "measured", "next_target"] = _setting(
        "auto", _ARMS, "What its state is; auto is its dataset's, or else measured")
    policy_object_poses: bool = _setting(
        False, "simulator", "Show it the objects' poses, as observation.environment_state")
    policy_timeout: float = _setting(
        30.0, _ARMS, "Seconds that it may take over one answer", limits=(0.01, 3600))
    policy_max_seconds: float = _setting(
        60.0, _ARMS, "Seconds of the take for which it may drive at a stretch", limits=(0.1, 86400))
    charge_inference: bool = _setting(
        False, "simulator", "Let physics run on while it thinks, as a real robot's time does")


@dataclass(frozen=True)
class WorldModelSettings:
    """WorldSimProbe's workers, whose predictions the console shows."""

    task3_lingbot_endpoint: str = _setting(
        "", "console", "Address of the worker that runs LingBot-VA",
        variable="WORLDSIMPROBE_TASK3_LINGBOT_ENDPOINT")
    task3_ctrlworld_endpoint: str = _setting(
        "", "console", "Address of the worker that runs Ctrl-World",
        variable="WORLDSIMPROBE_TASK3_CTRLWORLD_ENDPOINT")
    task3_model_timeout: float = _setting(
        900.0, "console", "Seconds that one prediction may take", limits=(0.01, 86400))


@dataclass(frozen=True)
class HumanoidSettings:
    """The humanoid's motion, and the conditions that it runs under."""

    motion: str = _setting(
        "", "motion_player tracker", "A BVH file or a retargeted clip (npz) to play")
    skeleton: str = _setting("cmu", "motion_player", "Mapping of a BVH skeleton, by name or path")
    motion_from: float = _setting(
        0.0, "motion_player", "Time in the motion file to start at, s", limits=(0, 1e6))
    motion_to: float = _setting(
        0.0, "motion_player", "Time in the motion file to stop at, s; 0 is its end",
        limits=(0, 1e6))
    delay: float = _setting(
        0.0, "tracker motion_player", "Delay added to the humanoid's reference, s", limits=(0, 10))
    jitter: float = _setting(
        0.0, "tracker motion_player", "Largest random extra delay of a reference frame, s",
        limits=(0, 10))
    action_delay: float = _setting(
        0.0, "tracker", "Delay between the policy and the joints, s, in multiples of 0.02",
        limits=(0, 1))
    push: float = _setting(
        0.0, "tracker", "Force of random pushes on the hands, N", limits=(0, 1000))
    predict: bool = _setting(False, "tracker", "Predict the reference, to make up for its delay")
    follow_camera_size: str = _setting(
        "480x360", "tracker", "Size of the camera that follows the humanoid", pattern=_SIZE)
# fmt: on


@dataclass(frozen=True)
class Settings(
    ConsoleSettings,
    RecordingSettings,
    PlaybackSettings,
    WorldSettings,
    ControlSettings,
    CameraSettings,
    InjectionSettings,
    PolicySettings,
    WorldModelSettings,
    HumanoidSettings,
):
    """All of them. `wsp.settings.configuration.resolve` makes one from what the user gave."""


GROUPS = Settings.__bases__


def size_px(text: str) -> tuple[int, int] | None:
    """The width and height in a size setting, such as `640x480`. None for `auto`."""
    width, _, height = text.partition("x")
    return (int(width), int(height)) if height else None
