"""What a humanoid's take holds."""

from wsp_core import topics
from wsp_core.streams import DESCRIPTION, JOINTS, TRANSFORMS, StreamSpec, camera_streams
from wsp_humanoid.takes import CAMERA_NAME

# What the tracker publishes. Those on the sample grid are in the order that a step is written in.
OUTPUTS = (
    StreamSpec(topics.HUMANOID_TAKE, "wsp_msgs/msg/Take", latched=True),
    DESCRIPTION,
    *JOINTS,
    StreamSpec(topics.HUMANOID_STATE, "wsp_msgs/msg/HumanoidState", "sample", latched=True),
    *camera_streams(CAMERA_NAME, on_grid=True, latched=True),
    *TRANSFORMS,
)
# What it listens to, and records as it came.
INPUTS = (
    StreamSpec(topics.REFERENCE, "wsp_msgs/msg/Reference"),
    StreamSpec(topics.BODY_POSES, "wsp_msgs/msg/BodyPoses"),
    StreamSpec(topics.HEADSET, "wsp_msgs/msg/Tracking"),
)
