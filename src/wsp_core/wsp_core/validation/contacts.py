"""Whether a recorded contact opposes a command."""

import math
from collections.abc import Sequence

from wsp_core.geometry import rotations
from wsp_core.validation.evidence import StepEvidence
from wsp_core.validation.thresholds import Thresholds

UNSENSED = "a grasp or a jam, which this robot cannot tell apart"


def world_axis(evidence: StepEvidence) -> Sequence[float]:
    """The unit vector, in the world frame, that the command moves along or turns about."""
    if evidence.motion.family == "rotation" and evidence.tool_pose is not None:
        orientation = rotations.normalised(evidence.tool_pose.before[3:])
        return rotations.rotate(orientation, evidence.motion.axis)
    return evidence.screen_world_axis or evidence.motion.axis


def obstacle(evidence: StepEvidence, limits: Thresholds) -> str | None:
    """The name of what cut the command short or pushed against it at its end, if anything did."""
    if evidence.cut_short_by:
        return evidence.cut_short_by
    axis = world_axis(evidence)
    if not evidence.contacts_known and evidence.command == "close":
        return UNSENSED
    for contact in evidence.contacts:
        if evidence.motion.family == "gripper":
            along_n, rubs = contact.opening_force_n, contact.on_finger and not contact.grip
            across_n = math.sqrt(max(0.0, math.hypot(*contact.force_n) ** 2 - along_n**2))
            drags = rubs and across_n > limits.min_dragging_force_n
            opposes = drags or along_n * axis[0] < -limits.min_contact_force_n
        elif contact.grip or evidence.tool_pose is None:
            opposes = False
        elif evidence.motion.family == "rotation":
            lever_m = rotations.subtract(contact.point_m, evidence.tool_pose.after)
            torque_nm = rotations.dot(rotations.cross(lever_m, contact.force_n), axis)
            opposes = torque_nm < -limits.min_contact_torque_nm
        else:
            opposes = rotations.dot(contact.force_n, axis) < -limits.min_contact_force_n
        if opposes:
            return contact.other
    return None
