"""Every node parameter, declared once. Flags and launch arguments are made from this table."""

import math
import re
from dataclasses import dataclass

from wsp_core.errors import WspError, unknown_name

Value = bool | int | float | str

DEFAULT_EPISODE_ID = "stack_blocks_three__000000"

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_SIZE = (r"auto|[1-9]\d{0,2}[02468]x[1-9]\d{0,2}[02468]", "auto, or even numbers such as 640x480")
_LINK = "console simulator robot_bridge"


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Value
    nodes: str  # Space-separated.
    description: str
    limits: tuple[float, float] | None = None
    choices: tuple[Value, ...] = ()
    pattern: tuple[str, str] | None = None  # A regular expression, and the same in words.
    variable: str = ""  # In the environment.

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    def check(self, raw: object) -> Value:
        """The value in the parameter's type, from text or from YAML."""
        value = self._convert(raw)
        if self.choices and value not in self.choices:
            raise WspError(unknown_name(self.name, str(raw), map(str, self.choices)))
        if self.limits and not self.limits[0] <= float(value) <= self.limits[1]:
            low, high = self.limits
            raise WspError(f"{self.name} cannot be {raw}: use {low:g} to {high:g}")
        if self.pattern and not re.fullmatch(self.pattern[0], str(value)):
            raise WspError(f"{self.name} cannot be {raw!r}: use {self.pattern[1]}")
        return value

    def _convert(self, raw: object) -> Value:
        text = "" if raw is None else str(raw)
        if isinstance(self.default, str):
            if isinstance(raw, list):
                return ",".join(map(str, raw))
            return text.strip().lower() if self.choices or self.pattern else text
        if isinstance(self.default, bool):
            if (truth := _TRUTH.get(text.strip().lower())) is None:
                raise WspError(f"{self.name} cannot be {raw!r}: use true or false")
            return truth
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        if isinstance(self.default, float) and math.isfinite(number):
            return number
        if isinstance(self.default, int) and number.is_integer():
            return int(number)
        example = f"a {'whole ' * isinstance(self.default, int)}number, such as {self.default}"
        raise WspError(f"{self.name} cannot be {raw!r}: use {example}")


# fmt: off
_TABLE = (
    Parameter("host", "127.0.0.1", "console monitor humanoid_console",
              "Address that the console listens on; off loopback it needs a token"),
    Parameter("port", 8791, "console monitor humanoid_console",
              "Its port; 0 picks a free one", (0, 65535)),
    Parameter("https", False, "console monitor humanoid_console",
              "Serve HTTPS with a generated certificate and a token, for a headset on the LAN"),
    Parameter("bag_root", "bags", "recorder console tracker humanoid_console",
              "Folder of the bags"),
    Parameter("output_root", "outputs/task3_operator", "console", "Folder of the exported takes"),
    Parameter("allow_scripted", False, "console", "Let the Export button export scripted takes"),
    Parameter("operator_name", "", "console tracker",
              "Operator's name, unless the page gives one"),
    Parameter("episode_id", DEFAULT_EPISODE_ID, "console", "Episode of the first take"),
    Parameter("frame_id", 0, "console", "Start frame of the first take", (0, 1_000_000)),
    Parameter("queue", "", "console", "File of the episodes to collect; empty is the task's own"),
    Parameter("prewarm_default", False, "console",
              "With RoboTwin, open that take at once and not when the first page asks"),
    Parameter("bag_writer", "auto", "recorder tracker",
              "auto is rosbag2_py where installed, else mcap",
              choices=("auto", "rosbag2_py", "mcap")),
    Parameter("low_space_mb", 1024, "recorder", "Warn below this much free disk space", (0, 1e9)),
    Parameter("least_space_mb", 32, "recorder tracker", "Stop the take below this much", (0, 1e9)),
    Parameter("bag", "", "player monitor", "The bag to play"),
    Parameter("rate", 1.0, "player", "Speed of playing", (0.05, 16)),
    Parameter("paused", False, "player", "Wait at the start"),
    Parameter("episode_root", "", "simulator", "Folder of scripted episodes; empty is the cache"),
    Parameter("robotwin_root", "", "simulator console",
              "A RoboTwin checkout to run, in place of the built-in tasks",
              variable="ROBOTWIN_ROOT"),
    Parameter("robotwin_python", "", "simulator", "RoboTwin's interpreter; empty is wsp's own",
              variable="ROBOTWIN_PYTHON"),
    Parameter("task_config", "cross_clean_50", "simulator", "RoboTwin's config and data folder"),
    Parameter("annotation_root", "outputs/task3_annotations", "simulator console",
              "Folder of the RoboTwin episodes' annotations",
              variable="WORLDSIMPROBE_TASK3_ANNOTATION_ROOT"),
    Parameter("prefix_replay_steps_per_action", 15, "simulator",
              "Physics steps for each episode row before the start frame", (1, 1000)),
    Parameter("down_sample", 3, "simulator console", "Episode rows in a start frame", (1, 1000)),
    Parameter("robot", "", "robot_bridge mock_robot",
              "A robot's config, by name or path, in place of the simulator; mock or mock:CONFIG"),
    Parameter("discovery_timeout", 15.0, "robot_bridge",
              "Seconds to wait for the robot's topics", (1, 3600)),
    Parameter("mode", "step", "simulator robot_bridge", "Discrete steps, or motion in real time",
              choices=("step", "continuous")),
    Parameter("linear_speed", 0.15, "simulator robot_bridge",
              "Of a held key or a full stick, m/s", (0.001, 2)),
    Parameter("angular_speed", 0.8, "simulator robot_bridge",
              "The same for turns, rad/s", (0.01, 6)),
    Parameter("joy_config", "gamepad", "simulator robot_bridge",
              "Mapping of the joy topic: gamepad, spacemouse or a file"),
    Parameter("human_inputs", "", "simulator robot_bridge",
              "The ROS inputs that a person works, of joy, twist, pose, gripper and joints",
              pattern=(r"((joy|twist|pose|gripper|joints)([ ,]+|$))*", "such as joy,pose")),
    Parameter("guard_config", "", "simulator", "File of limits for the guards"),
    Parameter("guard_steps", False, "simulator", "Guard discrete steps too, as on a real robot"),
    Parameter("planar_step", 0.06, "simulator robot_bridge",
              "Step along the table, m", (0.005, 0.2)),
    Parameter("lateral_step_mult", 1.0, "simulator robot_bridge",
              "Factor for left and right", (0.1, 4)),
    Parameter("vertical_step", 0.02, "simulator robot_bridge",
              "Step of lift and delift, m", (0.006, 0.2)),
    Parameter("rotate_deg", 8.0, "simulator robot_bridge",
              "Step of a turn, degrees", (1, 40)),
    Parameter("gripper_step", 0.2, "simulator robot_bridge",
              "Share of the gripper's travel", (0.02, 1)),
    Parameter("move_frame", "world", "simulator robot_bridge",
              "screen makes up mean up in the camera picture",
              choices=("world", "screen")),
    Parameter("screen_step_px", 24.0, "simulator robot_bridge validator",
              "Step in the screen frame, pixels", (1, 1000)),
    Parameter("control_mode", "calibrated", "simulator",
              "fixed_delta repeats the joint changes of an earlier trace",
              choices=("calibrated", "fixed_delta")),
    Parameter("fixed_delta_source", "", "simulator", "That trace"),
    Parameter("show_video_overlay", False, "simulator robot_bridge",
              "Caption teleoperation.mp4 with each command; the raw video stays clean"),
    Parameter("runtime_execution_mode", "physical_drive_target", "simulator",
              "force_qpos places the joints without physics, for debugging, and marks the take",
              choices=("physical_drive_target", "force_qpos")),
    Parameter("camera_fps", 10, "simulator", "Frames in a second of physics", choices=(10, 50)),
    Parameter("cameras", "head_camera,left_camera,right_camera", "simulator",
              "Cameras to record; the head camera always is"),
    Parameter("head_camera_size", "auto", "simulator",
              "Width x height; auto is 640x480 (320x240 in continuous mode), or RoboTwin's",
              pattern=_SIZE),
    Parameter("wrist_camera_size", "auto", "simulator",
              "Of the other cameras; auto is 320x240, or RoboTwin's",
              pattern=_SIZE),
    Parameter("stereo_size", "auto", "simulator",
              "Of each eye in a headset; auto is 320x240, or the calibration's", pattern=_SIZE),
    Parameter("stereo_fps", 25, "simulator", "Most stereo pictures in a second", (5, 50)),
    Parameter("stereo_calibration", "", "simulator",
              "Kalibr or OpenCV file of a stereo camera, whose lenses and baseline the eyes take"),
    Parameter("inject_path", "video", _LINK, "Where delay, jitter and loss are put in",
              choices=("video", "input", "both")),
    Parameter("inject_delay_ms", 0.0, _LINK, "Delay to put in", (0, 5000)),
    Parameter("inject_jitter_ms", 0.0, _LINK, "Most further delay, drawn evenly", (0, 5000)),
    Parameter("inject_loss", 0.0, _LINK, "Share of the pictures or motion inputs to lose", (0, 1)),
    Parameter("inject_seed", 0, _LINK, "Seed of the jitter and loss", (0, 2**31)),
    Parameter("audit_config", "", "console",
              "File of the audit's thresholds; empty is config/audit.yaml"),
    Parameter("jpeg_quality", 90, "simulator robot_bridge tracker",
              "Of the recorded frames", (30, 100)),
    Parameter("render_preset", "auto", "simulator",
              "auto is fast; for RoboTwin it is rt (ray tracing) on a GPU and shadows on a CPU",
              choices=("auto", "fast", "shadows", "rt")),
    Parameter("software_render", False, "simulator mock_robot tracker",
              "Skip the system's Vulkan drivers"),
    Parameter("render_timeout", 30.0, "simulator mock_robot tracker",
              "Seconds allowed for a test frame", (1, 3600)),
    Parameter("policy", "", "tracker", "The humanoid's tracking policy, an ONNX file"),
    Parameter("motion", "", "motion_player tracker",
              "A BVH file or a retargeted clip (npz) to play"),
    Parameter("skeleton", "cmu", "motion_player", "Mapping of a BVH skeleton, by name or path"),
    Parameter("motion_from", 0.0, "motion_player", "Where the motion starts, s", (0, 1e6)),
    Parameter("motion_to", 0.0, "motion_player", "Where it stops, s; 0 is its end", (0, 1e6)),
    Parameter("delay", 0.0, "tracker motion_player", "Added to the reference, s", (0, 10)),
    Parameter("jitter", 0.0, "tracker motion_player",
              "Most further delay of a frame, drawn evenly, s", (0, 10)),
    Parameter("action_delay", 0.0, "tracker",
              "Between the policy and the joints, s, in steps of 0.02", (0, 1)),
    Parameter("push", 0.0, "tracker", "Force of random pushes on the hands, N", (0, 1000)),
    Parameter("predict", False, "tracker", "Predict the reference over its delay"),
    Parameter("follow_camera_size", "480x360", "tracker",
              "Of the camera that follows the humanoid", pattern=_SIZE),
)
# fmt: on

PARAMETERS = {parameter.name: parameter for parameter in _TABLE}


def of_nodes(*nodes: str) -> list[Parameter]:
    return [parameter for parameter in _TABLE if set(nodes) & set(parameter.nodes.split())]
