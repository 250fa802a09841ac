"""Where a headset's wearer looked, and what they saw, for each row of a take."""

from collections.abc import Sequence

import numpy as np

from wsp_core import topics
from wsp_core.geometry.stereo import EYES
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_data.bags.take import RecordedTake
from wsp_data.media.alignment import align

_POSE_NAMES = ["x", "y", "z", "qx", "qy", "qz", "qw"]
_ANGLE_NAMES = ["yaw", "pitch"]
_LATEST_START_TICKS = 125


def has_gaze(take: RecordedTake) -> bool:
    """Whether a headset was there from the start. Rows before it came would be made up."""
    return min(take.ticks[topics.GAZE], default=np.inf) <= _LATEST_START_TICKS


def stereo_cameras(take: RecordedTake) -> list[str]:
    """The simulator's pair. A real robot's eyes are among its own cameras."""
    return [eye for eye in EYES if take.ticks[topics.image(eye)] and not take.info.on_hardware]


def gaze_features(
    take: RecordedTake, grid_ns: Sequence[int]
) -> dict[str, tuple[list[str], Vector]]:
    """`grid_ns` has a time more than there are rows, as an action is the next row's target."""
    heads, gazes = [], []
    for message in take.messages(topics.GAZE, topics.TRACKING):
        if message.topic == topics.GAZE:
            gaze = message.decode()
            gazes.append((message.stamp_ns, [*gaze.measured_rad, *gaze.target_rad]))
        elif (sample := message.decode()).head_tracked:
            pose = Pose.model_validate(sample.head)
            heads.append((message.stamp_ns, [*pose.xyz_m, *pose.quat_wxyz[1:], pose.quat_wxyz[0]]))
    head, angles = (np.array([row for row, _ in align(s, grid_ns)]) for s in (heads, gazes))
    return {
        "observation.head_pose": (_POSE_NAMES, head[:-1]),
        "observation.gimbal": (_ANGLE_NAMES, angles[:-1, :2]),
        "action.gimbal": (_ANGLE_NAMES, angles[1:, 2:]),
    }
