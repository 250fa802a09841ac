"""Finds a demonstration's subtasks: each grasp, release and push, and the body that it is about."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from wsp_core.augmenting.layout import Bodies, Poses, apart
from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.recipes import TABLE, SubtaskSection
from wsp_core.records import ObjectState, Pose
from wsp_core.scene import SceneSpec

_SLIP_TICKS = TICK_HZ // 2  # A grip that is back within this was never let go.
_MOVED_M, _MOVED_RAD = 0.015, 0.2  # Less is a nudge.
_MOVING_M, _MOVING_RAD = 0.0005, 0.005  # From one moment to the next.
_REACH_M = 0.12  # How far from its tool an arm's hand may be what pushes.
# A subtask keeps the tool's path within this of its event, or until the tool is above and aside.
_RADIUS_M, _ABOVE_M, _ASIDE_M = 0.07, 0.025, 0.012


@dataclass(frozen=True)
class Moment:
    """What was measured at one frame. Poses are in the world frame."""

    tick: int
    tools: Mapping[str, Pose]  # By arm, as is the next.
    holding: Mapping[str, str]  # The role of what two fingers squeeze, or empty.
    poses: Poses

    @classmethod
    def of(
        cls,
        tick: int,
        tools: Mapping[str, Pose],
        holding: Mapping[str, str],
        objects: Sequence[ObjectState],
    ) -> "Moment":
        """Here `holding` has names, as a world gives them."""
        roles = {item.name: item.role for item in objects}
        held = {arm: roles.get(name, "") for arm, name in holding.items()}
        return cls(tick, tools, held, {item.role: item.pose for item in objects})


@dataclass(frozen=True)
class Subtask:
    """A stretch of a demonstration that moves with one body. Its times are indices of moments."""

    kind: str  # `grasp`, `release`, `push`, `move` for a body that is not carried, or `handover`.
    arms: tuple[str, ...]
    object: str
    reference: str  # The body that it moves with. Empty if it keeps its place on the table.
    first_event: int
    last_event: int
    start: int = 0
    end: int = 0
    radius_m: float | None = None  # If the task's file gives one.

    def __str__(self) -> str:
        at = f" at {self.reference or 'the table'}" if self.reference != self.object else ""
        return f"{' and '.join(self.arms)}: {self.kind} {self.object}{at}"


def find_subtasks(moments: Sequence[Moment], scene: SceneSpec) -> list[Subtask]:
    """In the order in which they happened. Raises `WspError` if one in the task's file did not."""
    bodies, holds = Bodies.of(scene), list(_holds(moments))
    events = [event for hold in holds for event in _events_of(hold, moments, bodies)]
    events = _with_handovers([*events, *_pushes(moments, holds, bodies)], holds)
    events = [_placed(event, events, moments, scene, bodies) for event in events]
    if scene.recipe and scene.recipe.subtasks:
        events = _overridden(events, scene.recipe.subtasks)
    return _without_overlaps([_widened(event, moments) for event in events])


def _holds(moments: Sequence[Moment]) -> Iterator[Subtask]:
    for arm in moments[0].holding:
        runs: list[Subtask] = []
        held = [moment.holding[arm] for moment in moments]
        for role, group in groupby(range(len(held)), held.__getitem__):
            first, last = (indices := list(group))[0], indices[-1]
            since = moments[first].tick - moments[runs[-1].last_event].tick if runs else math.inf
            if role and since <= _SLIP_TICKS and runs[-1].object == role:
                runs[-1] = replace(runs[-1], last_event=last)
            elif role:
                runs.append(Subtask("move", (arm,), role, role, first, last))
        yield from runs


def _has_moved(role: str, moments: Sequence[Moment]) -> bool:
    gaps = (apart(moments[0].poses[role], moment.poses[role]) for moment in moments)
    return any(gap_m > _MOVED_M or gap_rad > _MOVED_RAD for gap_m, gap_rad in gaps)


def _events_of(hold: Subtask, moments: Sequence[Moment], bodies: Bodies) -> list[Subtask]:
    """A body that is carried has a grasp and a release, with a free path between them."""
    during = moments[hold.first_event : hold.last_event + 1]
    if hold.object in bodies.jointed or not _has_moved(hold.object, during):
        return [hold]
    grasp = replace(hold, kind="grasp", last_event=hold.first_event)
    return [grasp, replace(hold, kind="release", first_event=hold.last_event)]


def _pushes(
    moments: Sequence[Moment], holds: Sequence[Subtask], bodies: Bodies
) -> Iterator[Subtask]:
    """Each time that a body moves with an empty hand against it, unless it has just been let go."""
    for role in moments[0].poses.keys() & bodies.bounds.keys():

        def is_moving(n: int, role: str = role) -> bool:
            gap_m, gap_rad = apart(moments[n].poses[role], moments[n + 1].poses[role])
            return gap_m > _MOVING_M or gap_rad > _MOVING_RAD

        for moving, group in groupby(range(len(moments) - 1), is_moving):
            first, last = (indices := list(group))[0], indices[-1] + 1
            if not moving or not _has_moved(role, moments[first : last + 1]):
                continue
            low_m, high_m = bodies.box_m(role, moments[first].poses[role])
            gaps_m = {
                arm: math.dist(tool.xyz_m, low_m.clip(tool.xyz_m, None).clip(None, high_m))
                for arm, tool in moments[first].tools.items()
            }
            arm = min(gaps_m, key=gaps_m.__getitem__)
            during = [h for h in holds if h.first_event <= last and first <= h.last_event + 2]
            if gaps_m[arm] < _REACH_M and not any(
                h.object == role or arm in h.arms for h in during
            ):
                yield Subtask("push", (arm,), role, role, first, last)


def _with_handovers(events: Iterable[Subtask], holds: Sequence[Subtask]) -> list[Subtask]:
    """While two arms hold one body, their paths must keep in step, so those are one subtask."""
    found = list(events)
    for a in holds:
        for b in holds:
            is_taken = a.first_event <= b.first_event <= a.last_event
            if a.arms == b.arms or a.object != b.object or not is_taken:
                continue
            first, last = b.first_event, min(a.last_event, b.last_event)
            within = [
                event
                for event in found
                if event.object == a.object
                and event.first_event <= last
                and first <= event.last_event
            ]
            found = [event for event in found if event not in within]
            span = min(e.first_event for e in within), max(e.last_event for e in within)
            # A body that is handed over in the air can be met where it was in the source.
            in_air = any(e.kind == "grasp" and e.first_event == a.first_event for e in found)
            in_air |= any(e.kind == "handover" and e.last_event >= a.first_event for e in found)
            kind, reference = ("handover", "") if in_air else ("move", a.object)
            found.append(Subtask(kind, (*a.arms, *b.arms), a.object, reference, *span))
    return sorted(found, key=lambda event: (event.first_event, event.last_event, event.object))


def _placed(
    event: Subtask,
    events: Sequence[Subtask],
    moments: Sequence[Moment],
    scene: SceneSpec,
    bodies: Bodies,
) -> Subtask:
    """A release is about what the body ends on or in, or else what the task wants it near."""
    if event.kind != "release":
        return event
    later = [e for e in events if e.object == event.object and e.first_event > event.last_event]
    at_rest = moments[later[0].first_event if later else -1]
    partners = (p.roles[1] for p in scene.success if p.roles[:1] == (event.object,) and p.roles[1:])
    wanted = "" if later else next(partners, "")
    return replace(event, reference=bodies.support(event.object, at_rest.poses) or wanted)


def _overridden(found: list[Subtask], given: Sequence[SubtaskSection]) -> list[Subtask]:
    """Each entry is for the last such subtask before the next entry's. Other pushes are dropped."""
    changed: dict[int, Subtask] = {}
    for entry in reversed(given):
        kind, role = entry.event
        kinds = (kind,) if kind == "release" else (kind, "move")
        before = range(min(changed, default=len(found)))
        matches = [n for n in before if found[n].kind in kinds and found[n].object == role]
        if not matches:
            raise WspError(f"it has no {kind} of {role} where the task's subtasks have one")
        event = found[at := matches[-1]]
        reference = {None: event.reference, TABLE: ""}.get(entry.relative_to, entry.relative_to)
        changed[at] = replace(event, reference=reference or "", radius_m=entry.radius_m)
    return [changed.get(n, e) for n, e in enumerate(found) if n in changed or e.kind != "push"]


def _widened(event: Subtask, moments: Sequence[Moment]) -> Subtask:
    """With the tool's way in and out, which depend on the body. The rest is free space."""

    def furthest(anchor: int, step: int) -> int:
        at, arms = anchor, event.arms
        if event.kind == "handover":  # One arm comes, and the other leaves.
            arms = arms[1:] if step < 0 else arms[:1]
        while 0 <= at + step < len(moments):
            tools = ((moments[anchor].tools[a], moments[at + step].tools[a]) for a in arms)
            if any(_is_clear(there, here, event.radius_m) for there, here in tools):
                break
            at += step
        return at

    return replace(event, start=furthest(event.first_event, -1), end=furthest(event.last_event, 1))


def _is_clear(event: Pose, tool: Pose, radius_m: float | None) -> bool:
    if math.dist(event.xyz_m, tool.xyz_m) > (radius_m or _RADIUS_M):
        return True
    is_above = tool.xyz_m[2] - event.xyz_m[2] > _ABOVE_M
    return not radius_m and is_above and math.dist(event.xyz_m[:2], tool.xyz_m[:2]) > _ASIDE_M


def _without_overlaps(events: list[Subtask]) -> list[Subtask]:
    """Two subtasks of one arm that would share moments part halfway between their events."""
    for arm in dict.fromkeys(arm for event in events for arm in event.arms):
        for a, b in pairwise([n for n, event in enumerate(events) if arm in event.arms]):
            if events[a].end > events[b].start:
                middle = (events[a].last_event + events[b].first_event) // 2
                cut = min(events[a].end, max(events[b].start, middle))
                events[a], events[b] = replace(events[a], end=cut), replace(events[b], start=cut)
    return events
