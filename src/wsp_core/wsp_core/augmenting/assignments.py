"""Chooses the arm and the motion for each segment of a source, so that all are within reach."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from wsp_core.augmenting.layout import Bodies, Poses, apart, carrying, equal_yaws, yaw_between
from wsp_core.augmenting.reach import Reach
from wsp_core.augmenting.segments import Segment
from wsp_core.records import Pose
from wsp_core.retiming.records import Rejected
from wsp_core.scene import TABLE_HEIGHT_M

_MOST_TURNS = 3  # Of a symmetric body's, the nearest so many are tried.
_FINGER_ROOM_M = 0.045  # Around a body that is put on the table.
_SHIFTS_M = sorted(product((0, -0.04, 0.04), (0, 0.05, -0.05, 0.1, -0.1)), key=np.linalg.norm)


@dataclass(frozen=True)
class Assignment:
    """A segment, with the arms that play it and the motion that takes it into the new scene."""

    segment: Segment
    arms: tuple[str, ...]
    motion: Pose
    poses: Poses  # Where the bodies should be as it begins.
    is_relay: bool = False

    @property
    def poses_after(self) -> Poses:
        """Each body that the segment moved should end as it did, moved by the same motion."""
        moved = {role: self.motion.then(pose) for role, pose in self.segment.after.items()}
        return {**self.poses, **moved}


@dataclass(frozen=True)
class Assigner:
    """For one new scene. With `may_swap`, a like arm may do what another did in the source."""

    reach: Reach
    bodies: Bodies
    may_swap: bool

    def assign(self, segments: Sequence[Segment], poses: Poses, *, relay: bool) -> list[Assignment]:
        """Raises `Rejected` if one is out of reach.

        With `relay`, a body that no one arm can carry is put down between two.
        """
        done: list[Assignment] = []
        groups = list(_carries(segments))
        may_swap = self.may_swap and all(map(_is_one_arms_own, groups))
        for group in groups:
            options = self._arms_for(group[0], poses) if may_swap else [None]
            found = next(filter(None, (self._place(group, arm, poses) for arm in options)), None)
            if not found and relay and may_swap and len(group) == 2:
                found = self._relay(group, poses)
            if not found:
                subtask = group[-1].subtask
                whither = (
                    f" and {subtask.reference}"
                    if subtask.reference not in ("", subtask.object)
                    else ""
                )
                raise Rejected(
                    "out_of_reach", f"no arm can reach {subtask.object}{whither} as the source did"
                )
            done += found
            poses = done[-1].poses_after
        return done

    def _arms_for(self, segment: Segment, poses: Poses) -> list[str | None]:
        """The nearest first."""
        (own,), xyz_m = segment.subtask.arms, poses[segment.subtask.object].xyz_m
        homes = self.reach.homes_like(own)
        return [*sorted(homes, key=lambda arm: math.dist(homes[arm].xyz_m, xyz_m))]

    def _place(
        self, group: Sequence[Segment], arm: str | None, poses: Poses
    ) -> list[Assignment] | None:
        placed: list[Assignment] = []
        for segment in group:
            arms = (arm,) if arm else segment.subtask.arms
            options = (
                Assignment(segment, arms, m, poses) for m in self._motions(segment, arms, poses)
            )
            if (found := next(filter(self._is_in_reach, options), None)) is None:
                return None
            placed.append(found)
            poses = found.poses_after
        return placed

    def _relay(self, carry: Sequence[Segment], poses: Poses) -> list[Assignment] | None:
        grasp, release = carry
        first, *others = self._arms_for(grasp, poses)
        if not others or not first or not others[0]:
            return None
        role, homes = grasp.subtask.object, self.reach.homes_like(first)
        middle_m = np.add(homes[first].xyz_m, homes[others[0]].xyz_m) / 2
        # The source's own release, moved so that it ends on the table there.
        end, (low_m, _) = release.after[role], self.bodies.box_m(role, release.after[role])
        spot_m = (*middle_m[:2], end.xyz_m[2] - low_m[2] + TABLE_HEIGHT_M)
        shift = carrying(end.xyz_m, spot_m, 0.0)
        put_down = replace(
            release,
            subtask=replace(release.subtask, reference=""),
            path=tuple(tuple((shift.then(p), o) for p, o in point) for point in release.path),
            at_event=tuple((shift.then(p), o) for p, o in release.at_event),
            after={role: shift.then(end)},
        )
        if not (there := self._place([grasp, put_down], first, poses)):
            return None
        there[1] = replace(there[1], is_relay=True)
        onwards = self._place(carry, others[0], there[1].poses_after)
        return there + onwards if onwards else None

    def _motions(self, segment: Segment, arms: Sequence[str], poses: Poses) -> Iterator[Pose]:
        """Those that would do, the ones that turn the wrist least first."""
        subtask = segment.subtask
        if role := subtask.reference:
            was, now = segment.before[role], poses[role]
            yield from self._turns(segment, arms, was, now.xyz_m, yaw_between(was, now), role)
        elif subtask.kind != "release":
            yield Pose()
        else:
            end = segment.after[subtask.object]
            for x_m, y_m in _SHIFTS_M:
                spot = Pose(
                    xyz_m=np.add(end.xyz_m, (x_m, y_m, 0)).tolist(), quat_wxyz=end.quat_wxyz
                )
                if self._is_free(subtask.object, spot, poses):
                    yield from self._turns(segment, arms, end, spot.xyz_m, 0.0, subtask.object)

    def _turns(
        self,
        segment: Segment,
        arms: Sequence[str],
        was: Pose,
        to_m: Sequence[float],
        yaw_rad: float,
        role: str,
    ) -> list[Pose]:
        motions = [
            carrying(was.xyz_m, to_m, y) for y in equal_yaws(yaw_rad, self.bodies.symmetries[role])
        ]
        tool, home = segment.at_event[0][0], self.reach.homes_like(arms[0])[arms[0]]
        return sorted(motions, key=lambda motion: apart(motion.then(tool), home)[1])[:_MOST_TURNS]

    def _is_free(self, role: str, pose: Pose, poses: Poses) -> bool:
        low_m, high_m = self.bodies.box_m(role, pose)
        for other in poses.keys() - {role}:
            other_low_m, other_high_m = self.bodies.box_m(other, poses[other])
            if np.maximum(low_m - other_high_m, other_low_m - high_m)[:2].max() < _FINGER_ROOM_M:
                return False
        return True

    def _is_in_reach(self, assignment: Assignment) -> bool:
        segment = assignment.segment
        for point in (segment.at_event, segment.path[0], segment.path[-1]):
            tools: Mapping[str, Pose] = {
                arm: assignment.motion.then(pose)
                for arm, (pose, _) in zip(assignment.arms, point, strict=True)
            }
            if not self.reach.allows(tools):
                return False
        return True


def _carries(segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """Runs of segments, between which every hand is empty."""
    group: list[Segment] = []
    holding: dict[str, str] = {}
    for segment in segments:
        group.append(segment)
        holding |= dict(zip(segment.subtask.arms, segment.holding, strict=True))
        if not any(holding.values()):
            yield group
            group = []
    if group:
        yield group


def _is_one_arms_own(group: Sequence[Segment]) -> bool:
    return len({arm for segment in group for arm in segment.subtask.arms}) == 1
