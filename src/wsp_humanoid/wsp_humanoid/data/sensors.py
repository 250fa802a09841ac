"""Checks the humanoid's joints and its camera.

Its policy sets targets far from the joints on purpose, to make torque. So a reading is held only
to what physics allows, and to `/tf`.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wsp_core import topics
from wsp_core.clock import SAMPLE_S, TICK_S
from wsp_core.robot import Vector
from wsp_data.bags.unpacking import Unpacker, unpack
from wsp_data.sensors.cameras import Reel
from wsp_data.sensors.film import Film
from wsp_data.sensors.joint_copies import Copies, read_tree
from wsp_data.sensors.joint_tracking import (
    LEAST_STUCK_S,
    JointRows,
    leaps,
    recent_range,
    spans,
    still_spans,
    without_non_finite,
)
from wsp_data.sensors.pictures import check_views
from wsp_data.sensors.report import SensorFinding, SensorReport
from wsp_data.sensors.views import blind_view
from wsp_humanoid import g1
from wsp_humanoid.data.take import HumanoidTake

_MOVED_RAD = 0.01
_CLEAR_TURN_RAD = 0.15  # Enough to show in a small picture of the whole robot.
# Beyond what the joint's own speed explains. A foot's landing gives under half of each.
_LEAP_RAD, _ANKLE_LEAP_RAD = 0.12, 0.4
_SATURATED_S = 1.0


def check_humanoid_sensors(take: HumanoidTake) -> SensorReport:
    """Worked out once for a take. One with gaps cannot be placed in time, and fails anyway."""
    if take.sensor_report is None:
        take.sensor_report = (
            SensorReport() if take.gaps() else _check_joints(take) + _check_camera(take)
        )
    return take.sensor_report


def _check_camera(take: HumanoidTake) -> SensorReport:
    reel = Reel(Film(take.info.camera.name))
    for message in take.bag.messages(topics.image(reel.film.name)):
        time_s = (message.stamp_ns - take.info.start_stamp_ns) / 1e9
        if time_s <= take.last_tick * TICK_S:
            reel.add(time_s, message)
    joints_rad = np.array([step.state.joints_rad for step in take.steps])
    joints_rad = np.nan_to_num(joints_rad, posinf=0, neginf=0)
    view = blind_view(np.arange(len(joints_rad), dtype=np.float64) * SAMPLE_S, joints_rad, 0.0)
    view = replace(view, joints=joints_rad / _CLEAR_TURN_RAD, sees_all=True)
    return reel.report + check_views([reel.film], {reel.film.name: view})


def _check_joints(take: HumanoidTake) -> SensorReport:
    """What follows a fall is left out."""
    steps = [step for step in take.steps if step.mode != "fallen"] or take.steps[:1]
    targets = np.array([step.targets_rad for step in steps])
    measured = np.array([step.state.joints_rad for step in steps])
    speeds = np.abs([step.state.joints_rad_s for step in steps])
    rows, report = without_non_finite(JointRows(g1.JOINT_NAMES, SAMPLE_S, targets, measured))
    reach = np.array([_ANKLE_LEAP_RAD if "ankle" in name else _LEAP_RAD for name in rows.names])
    reach = reach + SAMPLE_S * recent_range(speeds, 1)[1]
    found = (f for at in range(len(rows.names)) for f in _faults(rows, at, reach[:, at]))
    return report + SensorReport(tuple(found)) + _compare_transforms(take)


def _faults(rows: JointRows, column: int, reach_rad: Vector) -> Iterator[SensorFinding]:
    reading, target, motor = rows.measured[:, column], rows.targets[:, column], g1.MOTORS[column]
    leapt = leaps(reading, _LEAP_RAD) & (np.abs(np.diff(reading, prepend=reading[0])) > reach_rad)
    for span in still_spans(reading, rows.count(LEAST_STUCK_S)):
        if np.ptp(target[span]) > _MOVED_RAD:
            leapt[span.start : span.stop + 1] = False
            wording = "is stuck {}: its reading never changed while its target moved"
            yield rows.finding("joint_stuck", column, span, wording)
    if len(at := np.flatnonzero(leapt).tolist()):
        # The fault lasts until a second leap. With one alone, either side may be the wrong one.
        span = slice(at[0], at[-1] + 1) if at[1:] else slice(0, len(reading))
        times = " and ".join(f"{row * SAMPLE_S:.1f} s" for row in dict.fromkeys((at[0], at[-1])))
        wording = f"cannot be trusted {{}}: its reading leaps faster than it moves, at {times}"
        yield rows.finding("joint_offset", column, span, wording)
        return
    for span in spans(np.abs(target - reading) > motor.torque_nm / motor.stiffness):
        if span.stop - span.start >= rows.count(_SATURATED_S):
            wording = "is offset {}: it reads further from its target than its motor's whole torque"
            yield rows.finding("joint_offset", column, span, wording + " explains")


def _compare_transforms(take: HumanoidTake) -> SensorReport:
    steps, copies = {take.info.stamp_ns(step.tick): step for step in take.steps}, Copies(None)
    for message in take.bag.messages(topics.ROBOT_DESCRIPTION, topics.TF):
        if message.topic == topics.ROBOT_DESCRIPTION:
            copies = Copies(read_tree(message.decode().data))
        elif step := steps.get(message.stamp_ns):
            positions = dict(zip(g1.JOINT_NAMES, step.state.joints_rad.tolist(), strict=True))
            copies.transforms(step.tick, positions, unpack(message, Unpacker.transforms))
    return copies.report()
