"""What a policy is shown of a take: the row that an export would have for this moment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core.control.timeline import Timeline
from wsp_core.policies.records import PolicyError, PolicyInfo
from wsp_core.records import Pose
from wsp_core.robot import Vector
from wsp_core.world import RgbImage
from wsp_data.media.depth import as_rgb
from wsp_data.media.images import decode_image
from wsp_data.media.video import even
from wsp_data.sources.observations import falls_on_frames, measured_row, object_row

Frames = Mapping[str, tuple[int, Any]]  # By camera, its newest recorded message after its tick.


@dataclass(frozen=True)
class Observation:
    """One moment of a take. Any thread may read it."""

    instruction: str
    state: NDArray[np.float32]  # Each arm's joints in radians, then its gripper from 0 to 1 (open).
    action: Vector  # The targets that are in force, in the same columns.
    tool_poses: Mapping[str, Pose]  # By arm, at `state`, in the world frame.
    object_poses: NDArray[np.float32] | None
    frames: Mapping[str, Any]  # By camera: a recorded image message, or else its pixels.

    @cached_property
    def images(self) -> dict[str, RgbImage]:
        """They are decoded here, so that the thread that moves the arms need not."""
        return {
            name: even(frame if isinstance(frame, np.ndarray) else as_rgb(decode_image(frame)))
            for name, frame in self.frames.items()
        }


def observe(timeline: Timeline, policy: PolicyInfo, recorded: Frames) -> Observation:
    """Where the export would have a recorded frame, so has this, and otherwise it is drawn."""
    world, robot = timeline.world, timeline.world.robot
    action = robot.to_action(timeline.standing_targets())
    state = measured_row(robot, timeline.sample) if policy.convention == "measured" else action
    is_recorded = falls_on_frames(policy.row_ticks, timeline.info.frame_ticks)
    timeline.flush_frames()
    frames = {}
    for name in policy.cameras:
        tick, image = recorded.get(name, (-1, None))
        if timeline.hardware and image is None:
            raise PolicyError(f"{name} has given no frame: check its driver")
        is_now = timeline.hardware or (is_recorded and tick == timeline.tick)
        frames[name] = image if is_now else world.render(name)
    return Observation(
        instruction=timeline.info.episode.instruction,
        state=np.array(state, np.float32),
        action=np.array(action),
        tool_poses={
            arm.name: world.kinematics.forward(arm, np.array(state[robot.joint_slice(arm)]))
            for arm in robot.arms
        },
        object_poses=(
            np.array(object_row(timeline.sample.objects), np.float32)
            if policy.object_poses
            else None
        ),
        frames=frames,
    )
