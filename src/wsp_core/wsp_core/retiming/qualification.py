"""Plays controls in a fresh scene with no feedback, and judges what physics made of them."""

import hashlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.retiming.controls import Controls, map_problems
from wsp_core.retiming.records import Gate, Qualification, Reason
from wsp_core.retiming.scene import Scene, object_with_role
from wsp_core.world import Sample

MOST_PENETRATION_M = 0.010


@dataclass(frozen=True)
class ReplayFrame:
    """The scene at one of a dataset's frames."""

    tick: int
    sample: Sample
    least_travel_m: float  # The drawer's, since the frame before.
    held: bool  # Whether the gate's arm has its object.
    lift_m: float  # How far that object is above where it began.


@dataclass(frozen=True)
class Replay:
    """What happened when controls were played."""

    frames: list[ReplayFrame]
    success: bool
    overlap: tuple[float, str, str] | None  # The deepest: metres, and the two bodies.
    overlap_tick: int
    collision: Reason | None  # The first between the arms.
    rows: Sequence[Sample] = ()  # At the ticks that were asked for.


def replay(
    scene: Scene, controls: Controls, gate: Gate | None, row_ticks: Collection[int] = ()
) -> Replay:
    """Plays every tick in a scene that is at its start. `gate` names the object to follow."""
    first = scene.sample()

    def frame(tick: int, travel_m: float) -> ReplayFrame:
        sample = scene.sample()
        if gate is None:
            return ReplayFrame(tick, sample, travel_m, False, 0.0)
        before, now = (object_with_role(state, gate.carries) for state in (first, sample))
        held = scene.survey().holding[gate.arm] == now.name
        return ReplayFrame(tick, sample, travel_m, held, now.pose.xyz_m[2] - before.pose.xyz_m[2])

    frames, travels_m = [frame(0, scene.travel_m())], [scene.travel_m()]
    overlap, overlap_tick, collision = None, 0, None
    owner, rows = _owners(controls, first), [first] if 0 in row_ticks else []
    for tick in range(1, controls.ticks + 1):
        scene.drive(controls.positions[tick], controls.velocities[tick - 1])
        travels_m.append(scene.travel_m())
        for found in scene.overlaps():
            if overlap is None or found[0] > overlap[0]:
                overlap, overlap_tick = found, tick
            if collision is None and len({owner(found[1]), owner(found[2])} - {None}) == 2:
                message = f"{found[1]} hits {found[2]}"
                collision = Reason(check="arms_collided", message=message, tick=tick)
        if tick % EPISODE_ROW_TICKS == 0:
            frames.append(frame(tick, min(travels_m)))
            del travels_m[:-1]
        if tick in row_ticks:
            rows.append(scene.sample())
    return Replay(frames, bool(scene.survey().success), overlap, overlap_tick, collision, rows)


def _owners(controls: Controls, first: Sample) -> Callable[[str], str | None]:
    """Gives the arm that a body belongs to. The built-in robot's begin with their arm's name."""
    if controls.stored and (robot := controls.stored.embodiment):
        return {link: arm.arm.name for arm in robot.arms for link in arm.links}.get
    arms, objects = controls.about.origin.arms, {item.name for item in first.objects}
    return lambda body: (
        arm if (arm := body.partition("_")[0]) in arms and body not in objects else None
    )


def carries(
    frames: Sequence[ReplayFrame], gate: Gate
) -> Iterator[tuple[list[ReplayFrame], ReplayFrame]]:
    """The frames of each grasp in which the object was lifted, and the first frame after it."""
    for held, group in groupby(frames, lambda frame: frame.held):
        run = list(group)
        after = run[-1].tick // EPISODE_ROW_TICKS + 1
        if held and after < len(frames) and any(frame.lift_m >= gate.lifted_m for frame in run):
            yield run, frames[after]


def judge(controls: Controls, played: Replay, gate: Gate | None) -> Qualification:
    """Applies every check. `gate` is the task's, whether or not the controls were made with it."""
    reasons = [Reason(check="progress_map", message=found) for found in map_problems(controls)]
    depth_m, *bodies = played.overlap or (0.0,)
    if depth_m > MOST_PENETRATION_M:
        message = f"{bodies[0]} is {depth_m * 1000:.1f} mm inside {bodies[1]}"
        reasons.append(Reason(check="penetration", message=message, tick=played.overlap_tick))
    reasons += [played.collision] if played.collision else []
    releases = [after for _, after in carries(played.frames, gate)] if gate else []
    if gate and not releases:
        message = f"the {gate.arm} arm never lets go of an object lifted by {gate.lifted_m:g} m"
        reasons.append(Reason(check="no_release", message=message))
    for frame in releases:
        if gate and not frame.least_travel_m >= gate.least_travel_m:
            message = f"at the release the drawer is only {max(0, frame.least_travel_m):.3f} m out"
            reasons.append(Reason(check="drawer_not_open", message=message, tick=frame.tick))
    if not played.success:
        reasons.append(Reason(check="task_failed", message="the task is not done at the end"))
    return Qualification(
        reasons=tuple(reasons),
        success=played.success,
        frames=len(played.frames),
        penetration_m=depth_m,
        penetration_between=tuple(bodies),
        release_ticks=tuple(frame.tick for frame in releases),
        release_travels_m=tuple(frame.least_travel_m for frame in releases),
        states_sha256=_states_sha256(played.frames),
    )


def _states_sha256(frames: Sequence[ReplayFrame]) -> str:
    rows = [
        np.concatenate([frame.sample.positions, *(o.pose.as_list() for o in frame.sample.objects)])
        for frame in frames
    ]
    return hashlib.sha256(np.array(rows, "<f8").tobytes()).hexdigest()
