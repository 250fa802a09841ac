"""Tries one scene in physics, for the faults that would waste an operator's time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from wsp_core.clock import TICK_HZ
from wsp_core.embodiment import Embodiment
from wsp_core.geometry import rotations
from wsp_core.predicates import InRegion
from wsp_core.records import ObjectState
from wsp_core.scene import TABLE_HEIGHT_M, SceneSpec
from wsp_sim.robots.cameras import fixed_in_world, with_cameras
from wsp_sim.robots.reach import reaches
from wsp_sim.tasks import Task
from wsp_sim.worlds.embedded import EmbeddedWorld

_OVERLAP_M = 0.001
_FARTHEST_M = 10.0  # From there, a tabletop object is a few pixels.
_MOVED_M, _TURNED_RAD = 0.004, math.radians(5)


@dataclass(frozen=True)
class Fault:
    """Something wrong with a scene. The same `kind` and `about` in another is the same fault."""

    kind: Literal["overlap", "rest", "reach", "view", "solved"]
    about: tuple[str, ...]  # Roles. The first is that of the object to mend.
    message: str


def check_scene(spec: SceneSpec, embodiment: Embodiment, task: Task | None) -> list[Fault]:
    """`task` judges a scene that has no predicates. Raises `WspError` if it cannot be built."""
    overlaps = list(_overlaps(spec, embodiment))
    with closing(EmbeddedWorld(spec, embodiment, task, settle_ticks=1)) as world:
        start = world.sample().objects
        faults = [*overlaps, *_out_of_reach(spec, embodiment, world)]
        world.advance(world.home, world.home, ticks=TICK_HZ)
        pushed = {role for fault in overlaps for role in fault.about}
        for before, after in zip(start, world.sample().objects, strict=True):
            if before.role not in pushed and (motion := _motion(before, after)):
                fix = "start it on the table, in a pose in which it stands"
                faults.append(
                    Fault("rest", (before.role,), f"{before.role} does not rest ({motion}): {fix}")
                )
        head = world.robot.cameras[0].name
        is_fixed = fixed_in_world(with_cameras(embodiment, spec.cameras))[head]
        if start and is_fixed and not _shows_any(world, start):
            fix = "check its optical_pose, which is in metres, in the robot's or the task's file"
            faults.append(Fault("view", (), f"{head} shows none of the objects: {fix}"))
        if world.survey().success:
            fix = "move the starts apart, or make success stricter"
            faults.append(Fault("solved", (), f"it is already solved at the start: {fix}"))
    return faults


def _overlaps(spec: SceneSpec, embodiment: Embodiment) -> Iterator[Fault]:
    # Physics reports nothing between two fixed bodies, so here none is fixed.
    loose = tuple(item.model_copy(update={"mass_kg": item.mass_kg or 1.0}) for item in spec.objects)
    spec = spec.model_copy(update={"objects": loose})
    with closing(EmbeddedWorld(spec, embodiment, settle_ticks=1)) as world:
        roles = {state.name: state.role for state in world.sample().objects}
        for depth_m, *names in sorted(world.overlaps(), reverse=True):
            ours = sorted(
                (roles[str(name)] for name in names if name in roles), key=[*roles.values()].index
            )
            if ours and depth_m > _OVERLAP_M:
                about = (*reversed(ours), *(str(name) for name in names if name not in roles))
                message = f"{' and '.join(about)} overlap by {depth_m * 1000:.0f} mm"
                yield Fault("overlap", about, f"{message}: move their starts apart")


def _out_of_reach(spec: SceneSpec, embodiment: Embodiment, world: EmbeddedWorld) -> Iterator[Fault]:
    """Of what can move, and of what success is about."""
    named = {role for predicate in spec.success for role in predicate.roles}
    bounds, points_m = spec.bounds, {}
    for state in world.sample().objects:
        if state.name in world.props.movable or state.role in named:
            centre_m = bounds[state.role].centre_m if state.role in bounds else (0, 0, 0)
            points_m[state.role, state.role] = state.pose.to_world(centre_m)
    for goal in spec.success:
        if isinstance(goal, InRegion):
            middle_m = (sum(goal.x_m) / 2, sum(goal.y_m) / 2, TABLE_HEIGHT_M + 0.02)
            points_m[goal.roles[0], f"the region for {goal.roles[0]}"] = middle_m
    for (role, words), point_m in points_m.items():
        if not any(reaches(world.kinematics, arm, point_m) for arm in embodiment.arms):
            place = f"x = {point_m[0]:.2f}, y = {point_m[1]:.2f} m"
            problem = f"{words} is out of reach of {embodiment.name}, at {place}"
            yield Fault("reach", (role, words), f"{problem}: bring it nearer to (0, -0.1)")


def _shows_any(world: EmbeddedWorld, objects: Iterable[ObjectState]) -> bool:
    """Whether the head camera has one's origin in its picture."""
    camera, pose = world.robot.cameras[0], world.survey().cameras[0].optical_pose
    width_px, height_px = camera.size_px
    points_m = (pose.to_local(state.pose.xyz_m) for state in objects)
    pixels = (camera.project(point_m) for point_m in points_m if 0 < point_m[2] < _FARTHEST_M)
    return any(0 <= u <= width_px and 0 <= v <= height_px for u, v in pixels)


def _motion(before: ObjectState, after: ObjectState) -> str:
    """What it did by itself in a second, in words, if that is enough to matter."""
    moved_m = math.dist(before.pose.xyz_m, after.pose.xyz_m)
    turned_rad = math.hypot(*rotations.turn_between(before.pose.quat_wxyz, after.pose.quat_wxyz))
    if after.pose.xyz_m[2] < TABLE_HEIGHT_M - 0.1 < before.pose.xyz_m[2]:
        return "it falls off the table"
    if turned_rad > _TURNED_RAD:
        return f"it turns by {math.degrees(turned_rad):.0f} degrees"
    return f"it moves by {moved_m * 1000:.0f} mm" if moved_m > _MOVED_M else ""
