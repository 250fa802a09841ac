"""Checks `/joint_states` against all else in a bag that says where the robot was."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from xml.etree import ElementTree as ET

import numpy as np

from wsp_core import topics
from wsp_core.clock import TICK_S
from wsp_core.geometry.transforms import Transform, TransformTree, chain_to
from wsp_core.robot import Arm
from wsp_data.bags.unpacking import Placement
from wsp_data.sensors.report import SensorFinding, SensorReport, span_text

Positions = Mapping[str, float]

_AGREED_RAD = 0.01
_AGREED_M = 0.003  # For a joint that slides.
_AGREED_OPENING = 0.05
_TOOL_M, _TOOL_RAD = 0.006, 0.02
_ONE_FAULT_S = 1.0


def gaps(first: Placement, second: Placement) -> tuple[float, float]:
    """How far apart two poses are, in metres and radians. A NaN counts as infinitely far."""
    (a, b, c, d), (w, x, y, z) = first[1], second[1]
    alike, gap_m = abs(a * w + b * x + c * y + d * z), math.dist(first[0], second[0])
    if not math.isfinite(alike + gap_m):
        return math.inf, math.inf
    return gap_m, 2 * math.acos(min(1.0, alike))


def read_tree(urdf: str) -> TransformTree | None:
    """None if the text is not a URDF."""
    try:
        return TransformTree(urdf)
    except (ET.ParseError, KeyError, ValueError):
        return None


class Copies:
    """Is shown each copy with the joint states of its tick, and notes where they disagree."""

    def __init__(self, tree: TransformTree | None) -> None:
        self._joints = {joint.origin[1]: joint for joint in (tree.joints if tree else ())}
        self._ticks: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._tools: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))

    def tool(self, arm: Arm, positions: Positions) -> Placement | None:
        """By forward kinematics, in the world frame. None if the URDF or a position is lacking."""
        chain: list[Transform] = []
        link = arm.tool_frame
        while (joint := self._joints.get(link)) and len(chain) <= len(self._joints):
            if joint.kind == "fixed":
                chain.append(joint.origin)
            elif math.isfinite(position := positions.get(joint.name, math.nan)):
                chain.append(joint.at(position))
            else:
                return None
            link = joint.origin[0]
        if not chain or len(chain) > len(self._joints):
            return None
        pose = chain_to(arm.tool_frame, chain)
        return pose.xyz_m, pose.quat_wxyz

    def transforms(self, tick: int, positions: Positions, found: Iterable[Transform]) -> None:
        """A message of `/tf`."""
        for _, child, xyz_m, turn in found:
            joint = self._joints.get(child)
            if joint and math.isfinite(position := positions.get(joint.name, math.nan)):
                gap_m, gap_rad = gaps(joint.at(position)[2:], (xyz_m, turn))
                if gap_m > _AGREED_M or gap_rad > _AGREED_RAD:
                    self._ticks[joint.name][tick].add(f"/{topics.TF}")

    def measured(
        self, tick: int, positions: Positions, arm: Arm, values: Sequence[float], source: str
    ) -> None:
        """An arm's joints in radians and then its gripper's opening, as `source` has them."""
        gripper = arm.gripper
        for joint, value in zip(arm.joints, values, strict=False):
            if not abs(positions.get(joint.name, value) - value) <= _AGREED_RAD:
                self._ticks[joint.name][tick].add(source)
        if gripper.present and gripper.joint in positions:
            opening = gripper.opening(positions[gripper.joint])
            if not abs(opening - values[-1]) <= _AGREED_OPENING:
                self._ticks[gripper.joint][tick].add(source)

    def tool_pose(
        self, tick: int, due: Sequence[Placement], arm: Arm, found: Placement, source: str
    ) -> None:
        """`due` is where the joints put the tool, and then where it may have got to meanwhile."""
        spare = np.max([gaps(due[0], later) for later in due], axis=0) if due[1:] else (0, 0)
        gap_m, gap_rad = gaps(due[0], found)
        if gap_m > _TOOL_M + spare[0] or gap_rad > _TOOL_RAD + spare[1]:
            self._tools[arm.name][tick].add(source)

    def report(self, arms: Sequence[Arm] = ()) -> SensorReport:
        """A tool's pose is reported only where none of its arm's joints is."""
        failures = [
            SensorFinding("joint_mismatch", name, *span, f"{name} on /{topics.JOINT_STATES} {text}")
            for name, ticks in self._ticks.items()
            for span, text in _disagreements(ticks)
        ]
        for arm in arms:
            named = {tick for joint in arm.joints for tick in self._ticks.get(joint.name, ())}
            ticks = {t: sources for t, sources in self._tools[arm.name].items() if t not in named}
            tool = f"the {arm.name} tool's pose by forward kinematics"
            failures += [
                SensorFinding("tool_mismatch", arm.tool_frame, *span, f"{tool} {text}")
                for span, text in _disagreements(ticks)
            ]
        return SensorReport(tuple(failures))


def _disagreements(sources: Mapping[int, set[str]]) -> Iterable[tuple[tuple[float, float], str]]:
    ticks = np.array(sorted(sources), dtype=int)
    for run in np.split(ticks, np.flatnonzero(np.diff(ticks) * TICK_S > _ONE_FAULT_S) + 1):
        if len(run):
            span = (round(int(run[0]) * TICK_S, 3), round(int(run[-1]) * TICK_S, 3))
            names = ", ".join(sorted(set().union(*(sources[tick] for tick in run.tolist()))))
            yield span, f"disagrees with {names} {span_text(*span)}"
