"""Topic and service names, relative to the graph's namespace. A bag has them under `/`."""

COMMANDS = "wsp/commands"
RESULTS = "wsp/command_results"
VERDICTS = "wsp/verdicts"
TAKE = "wsp/take"
JOINT_ACTIONS = "wsp/joint_actions"
JOINT_STATES = "joint_states"
SCENE_STATE = "wsp/scene_state"
TELEMETRY = "wsp/telemetry"
ROBOT_DESCRIPTION = "robot_description"
TELEMETRY_PREVIEW = "wsp/telemetry_preview"
UNDOS = "wsp/undos"
PLAYBACK = "wsp/playback"
DRIVE = "wsp/drive"
JOY = "joy"
JOINT_TARGETS = "wsp/joint_targets"
INPUTS = "wsp/inputs"
REQUESTS = "wsp/requests"
DRIVERS = "wsp/drivers"
DRIVER_PREVIEW = "wsp/driver_preview"
ESTOP = "wsp/estop"
SAFETY = "wsp/safety"
ROBOT_EVENTS = "wsp/robot_events"
HEADSET = "wsp/headset"
TRACKING = "wsp/tracking"
GAZE = "wsp/gaze"
VIEWS = {"flat": "wsp/view", "stereo": "wsp/stereo_view"}
LINK_REPORTS = "wsp/link_reports"
LINK = "wsp/link"
INPUT_TIMINGS = "wsp/input_timings"
TF = "tf"
TF_STATIC = "tf_static"
CLOCK = "clock"
RECORDER_STATUS = "wsp/recorder_status"

BODY_POSES = "wsp/humanoid/body_poses"
REFERENCE = "wsp/humanoid/reference"
HUMANOID_STATE = "wsp/humanoid/state"
HUMANOID_TAKE = "wsp/humanoid/take"
OPERATOR_NAME = "wsp/humanoid/operator_name"

START_TAKE = "wsp/start_take"
FINISH_TAKE = "wsp/finish_take"
DISCARD_TAKE = "wsp/discard_take"
UNDO = "wsp/undo"
UNDO_ONE = "wsp/undo_one"
SET_PLAYBACK = "wsp/set_playback"
SET_SAFETY = "wsp/set_safety"
SET_DRIVER = "wsp/set_driver"
GET_EPISODE = "wsp/get_episode"
LIST_TASKS = "wsp/list_tasks"
OPEN_BAG = "wsp/open_bag"
REWIND_BAG = "wsp/rewind_bag"
CLOSE_BAG = "wsp/close_bag"

WORLD_FRAME = "world"

# Each plug-in of image_transport publishes under the raw topic, with its own name added.
_IMAGE_TRANSPORTS = ("compressed", "compressedDepth", "theora", "zstd", "ffmpeg", "foxglove")


def tool_pose(arm: str) -> str:
    """An arm's measured tool pose, in the world frame."""
    return f"wsp/{arm}/tool_pose"


def arm_input(arm: str, kind: str) -> str:
    """One of an arm's inputs. `kind` is twist, target_pose, clutch or gripper."""
    return f"wsp/{arm}/{kind}"


def image(camera: str) -> str:
    """A camera's recorded frames."""
    return f"{camera}/image_raw/compressed"


def preview(camera: str) -> str:
    """A camera's frames for display, which may be dropped and are not recorded."""
    return f"{camera}/preview/compressed"


def camera_info(camera: str) -> str:
    """A camera's calibration."""
    return f"{camera}/camera_info"


def camera_info_beside(image_topic: str) -> str:
    """Where a driver publishes the calibration of an image topic, whatever its transport."""
    parts = image_topic.split("/")
    raw = parts[:-1] if parts[-1] in _IMAGE_TRANSPORTS else parts
    return "/".join([*raw[:-1], "camera_info"])
