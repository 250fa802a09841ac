"""Measures a take of arms, from the streams that its validation has read."""

import numpy as np

from wsp_core.clock import SAMPLE_S, SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.quality.assessing import assess
from wsp_core.quality.coverage import start_pose, starts_of
from wsp_core.quality.motion import Limb, Motion
from wsp_core.quality.records import Assessment, StartPose
from wsp_core.robot import Arm, Vector
from wsp_core.safety import guards
from wsp_data.bags.take import RecordedTake
from wsp_data.quality.columns import mended
from wsp_data.quality.findings import with_findings
from wsp_data.quality.fingerprints import take_fingerprint
from wsp_data.sensors.joint_streams import JointStreams, read_joint_streams
from wsp_data.sensors.take import check_sensors

_TOOL_STRIDE = TASK3_FRAME_TICKS // SAMPLE_TICKS
# Limits of speed and acceleration shape every key press, and so are left out.
_HOLDING_BACK = {
    *(guards.JOINT_LIMIT, guards.WORKSPACE, guards.TABLE),
    *(guards.ARMS, guards.SINGULARITY, guards.BLOCKED),
}


def assess_take(take: RecordedTake, *, valid: bool) -> Assessment:
    """If samples are missing, it has no measures."""
    info = take.info
    about = Assessment(
        id=info.take_id,
        task=info.episode.task,
        peers=f"{info.origin} {info.robot.name} {info.settings.mode}",
        in_steps=info.settings.mode == "step",
        started_unix_s=info.started_unix_s,
        valid=valid,
        success=take.tally.success,
        fingerprint=take_fingerprint(take),
        starts=_starts(take),
        seed=info.episode.seed if info.backend == "embedded" else None,
    )
    about = with_findings(about, check_sensors(take), [c.name for c in info.robot.cameras])
    if (streams := read_joint_streams(take)) is None or not len(streams.targets):
        return about.model_copy(update={"not_checked": ("its motion, as samples are missing",)})
    return assess(_motion(take, streams), about)


def _starts(take: RecordedTake) -> dict[str, StartPose]:
    if take.info.on_hardware:
        return {}
    if take.info.scene:
        return starts_of(take.info.scene)
    objects = take.first_telemetry.objects if take.first_telemetry else ()
    return {item.role: start_pose(item.pose) for item in objects}


def _motion(take: RecordedTake, streams: JointStreams) -> Motion:
    robot, targets = take.info.robot, mended(streams.targets)
    limbs: list[Limb] = []
    picked: list[int] = []
    for arm in robot.arms:
        at, gripper = robot.joint_slice(arm), arm.gripper
        openings = (targets[:, at.stop] - gripper.closed_m) / (gripper.open_m - gripper.closed_m)
        columns = range(len(picked), len(picked) + len(arm.joints))
        tool_m = _tool_m(streams, arm, targets[::_TOOL_STRIDE, at])
        limbs.append(Limb(arm.name, columns, openings if gripper.present else None, tool_m))
        picked += range(at.start, at.stop)
    guarded = np.zeros(len(targets), bool)
    for result in take.executed:
        if any(_HOLDING_BACK.intersection(travel.guards) for travel in result.travels):
            guarded[result.before.tick // SAMPLE_TICKS : result.after.tick // SAMPLE_TICKS] = True
    joints = (joint for arm in robot.arms for joint in arm.joints)
    limits = np.array([(j.lower_rad, j.upper_rad, j.max_speed_rad_s) for j in joints]).T
    measured = mended(streams.measured)[:, picked]
    return Motion(1 / SAMPLE_S, targets[:, picked], limbs, measured, limits, guarded, _TOOL_STRIDE)


def _tool_m(streams: JointStreams, arm: Arm, rows_rad: Vector) -> Vector | None:
    """By forward kinematics. None if the bag's URDF does not give it."""
    names, rows = [joint.name for joint in arm.joints], list(map(tuple, rows_rad.tolist()))
    poses = {row: streams.copies.tool(arm, dict(zip(names, row, strict=True))) for row in {*rows}}
    points_m = [pose[0] for row in rows if (pose := poses[row])]
    return np.array(points_m) if len(points_m) == len(rows) else None
