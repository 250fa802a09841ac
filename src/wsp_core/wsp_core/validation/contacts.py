"""Whether a recorded contact opposes a command."""

import math
from collections.abc import Sequence

from wsp_core.geometry import rotations
from wsp_core.validation.evidence import Evidence
from wsp_core.validation.thresholds import Thresholds

UNSENSED = "a grasp or a jam, which this robot cannot tell apart"


def world_axis(evidence: Evidence) -> Sequence[float]:
    """The direction that the command asks for."""
    if evidence.motion.family == "rotation" and evidence.tool_pose is not None:
        orientation = rotations.normalised(evidence.tool_pose.before[3:])
        return rotations.rotate(orientation, evidence.motion.axis)
    return evidence.screen_world_axis or evidence.motion.axis


def obstacle(evidence: Evidence, limits: Thresholds) -> str | None:
    """What pushed against the motion when the command ended, if anything did."""
    axis = world_axis(evidence)
    if not evidence.contacts_known and evidence.command == "close":
        return UNSENSED
    for push in evidence.contacts:
        if evidence.motion.family == "gripper":
            across_n = math.sqrt(max(0.0, math.hypot(*push.force_n) ** 2 - push.opening_force_n**2))
            drags = push.on_finger and not push.grip and across_n > limits.min_dragging_force_n
            opposes = drags or push.opening_force_n * axis[0] < -limits.min_contact_force_n
        elif push.grip or evidence.tool_pose is None:
            opposes = False
        elif evidence.motion.family == "rotation":
            lever_m = rotations.subtract(push.point_m, evidence.tool_pose.after)
            torque_nm = rotations.dot(rotations.cross(lever_m, push.force_n), axis)
            opposes = torque_nm < -limits.min_contact_torque_nm
        else:
            opposes = rotations.dot(push.force_n, axis) < -limits.min_contact_force_n
        if opposes:
            return push.other
    return None
