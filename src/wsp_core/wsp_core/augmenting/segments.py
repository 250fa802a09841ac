"""A demonstration cut into the segments that new episodes are made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from wsp_core.augmenting.layout import Poses, apart
from wsp_core.augmenting.subtasks import Moment, Subtask
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.records import Pose
from wsp_core.robot import Robot, Vector
from wsp_core.world import Kinematics

# A path keeps a point whenever a tool's or a gripper's target has changed by this much.
_STEP_M, _STEP_RAD, _STEP_OPENING = 0.004, 0.03, 0.05
_MOVED_M, _MOVED_RAD = 0.002, 0.02

Grip = tuple[Pose, float]  # A tool's target in the world frame, and its gripper's from 0 to 1.
Point = tuple[Grip, ...]  # One for each arm of a subtask.


@dataclass(frozen=True)
class Segment:
    """One subtask's targets, without their timing, and what it did to the scene."""

    subtask: Subtask
    ticks: tuple[int, int]  # Its start and end in the demonstration.
    path: tuple[Point, ...]
    at_event: Point
    before: Poses  # Of every body, as the segment began.
    after: Poses  # Of those that it moved, as it ended.
    holding: tuple[str, ...]  # What each of its arms then held, or empty.


def cut_segments(
    subtasks: Sequence[Subtask],
    moments: Sequence[Moment],
    targets: Vector,
    robot: Robot,
    kinematics: Kinematics,
) -> list[Segment]:
    """`targets` has the demonstration's joint vector at every tick."""

    def point(subtask: Subtask, tick: int) -> Point:
        arms = ((arm, robot.joint_slice(arm)) for arm in map(robot.arm, subtask.arms))
        row = targets[tick]
        return tuple(
            (kinematics.forward(arm, row[at]), arm.gripper.opening(float(row[at.stop])))
            for arm, at in arms
        )

    segments = []
    for subtask in subtasks:
        first, last = moments[subtask.start], moments[subtask.end]
        ticks = range(first.tick, last.tick + 1, SAMPLE_TICKS)
        gaps = {role: apart(pose, last.poses[role]) for role, pose in first.poses.items()}
        moved = [r for r, (m, rad) in gaps.items() if m > _MOVED_M or rad > _MOVED_RAD]
        carried = {role for arm, role in first.holding.items() if arm not in subtask.arms}
        segments.append(
            Segment(
                subtask=subtask,
                ticks=(first.tick, last.tick),
                path=_thinned([point(subtask, tick) for tick in ticks]),
                at_event=point(subtask, moments[subtask.first_event].tick),
                before=first.poses,
                after={r: last.poses[r] for r in [*moved, subtask.object] if r not in carried},
                holding=_holding_after(subtask, last),
            )
        )
    return segments


def _holding_after(subtask: Subtask, last: Moment) -> tuple[str, ...]:
    if subtask.kind in ("grasp", "release"):
        return (subtask.object if subtask.kind == "grasp" else "",)
    return tuple(last.holding[arm] for arm in subtask.arms)


def _thinned(points: Sequence[Point]) -> tuple[Point, ...]:
    """Without pauses and tremor, but with each place at which the targets came to rest."""
    kept = [points[0]]
    for point, following in zip(points[1:], [*points[2:], points[-1]], strict=True):
        change = _change(kept[-1], point)
        if change >= 1 or (change > 0.1 and _change(point, following) < 0.01):
            kept.append(point)
    return tuple(kept)


def _change(first: Point, second: Point) -> float:
    shares = []
    for (pose, opening), (other_pose, other_opening) in zip(first, second, strict=True):
        gap_m, gap_rad = apart(pose, other_pose)
        shares += [
            gap_m / _STEP_M,
            gap_rad / _STEP_RAD,
            abs(opening - other_opening) / _STEP_OPENING,
        ]
    return max(shares)
