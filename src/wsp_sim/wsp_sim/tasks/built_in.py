"""The embedded tasks: seeded layouts, instructions and success checks."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from wsp_core.errors import WspError, unknown_name
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import Vec3
from wsp_core.records import ObjectState, Pose
from wsp_sim.robots.widowx import TABLE_HEIGHT_M, pointing_down
from wsp_sim.tasks.cabinet import Cabinet, rests_in_drawer

EPISODES_PER_TASK = 50

# Names the scene, robot and expert. Change it with any of them, and old episodes stay apart.
CONFIG = "wsp_scripted_v1"

BLOCK_M = 0.05
BAR_SIZE_M = (0.26, 0.04, 0.04)
PAD_SIZE_M = (0.3, 0.1, 0.002)
SMALL_BLOCK_M = 0.04
STACK_XY_M = (0.0, -0.13)

_RED, _GREEN, _BLUE = (0.8, 0.02, 0.02), (0.03, 0.5, 0.06), (0.02, 0.1, 0.8)
_START_HEIGHT_M = 0.14
_STILL_M_S = 0.01


@dataclass(frozen=True)
class Box:
    role: str
    name: str
    size_m: Vec3
    linear_rgb: Vec3
    xy_m: tuple[float, float]
    yaw_rad: float = 0.0
    mass_kg: float | None = 0.04  # None for one that is fixed to the table.

    @property
    def pose(self) -> Pose:
        return Pose(
            xyz_m=(*self.xy_m, TABLE_HEIGHT_M + self.size_m[2] / 2),
            quat_wxyz=rotations.from_rotation_vector((0, 0, self.yaw_rad)),
        )


@dataclass(frozen=True)
class Task:
    name: str
    label: str
    instruction: str
    place: Callable[[Random], list[Box]]
    arranged: Callable[[Sequence[ObjectState]], bool]
    start_headings_rad: Mapping[str, float]
    furnish: Callable[[Random], Cabinet] | None = None

    def layout(self, seed: int) -> list[Box]:
        # Python keeps this generator's sequence the same in every release.
        return self.place(Random(f"{self.name}:{seed}"))

    def cabinet(self, seed: int) -> Cabinet | None:
        return self.furnish(Random(f"{self.name}:{seed}:cabinet")) if self.furnish else None

    def start_pose(self, arm: str) -> Pose:
        x_m = -0.21 if arm == "left" else 0.21
        xyz_m = (x_m, -0.16, TABLE_HEIGHT_M + _START_HEIGHT_M)
        return pointing_down(xyz_m, self.start_headings_rad[arm])

    def succeeded(self, objects: Sequence[ObjectState], touched: bool) -> bool:
        """Arranged, at rest, and let go of."""
        still = all(math.hypot(*item.linear_velocity_m_s) < _STILL_M_S for item in objects)
        return still and not touched and self.arranged(objects)


def _scatter_blocks(random: Random, count: int) -> list[Box]:
    # Far enough apart, and from the expert's stack, for open fingers to pass between.
    taken = [STACK_XY_M]
    while len(taken) <= count:
        xy_m = (random.uniform(-0.25, 0.25), random.uniform(-0.2, -0.02))
        if abs(xy_m[0]) > 0.05 and all(math.dist(xy_m, other) > 0.115 for other in taken):
            taken.append(xy_m)
    looks = (("red", _RED), ("green", _GREEN), ("blue", _BLUE))
    return [
        Box(
            role=f"block{number}",
            name=f"{colour} block",
            size_m=(BLOCK_M, BLOCK_M, BLOCK_M),
            linear_rgb=rgb,
            xy_m=xy_m,
            yaw_rad=random.uniform(-0.25, 0.25),
        )
        for number, (xy_m, (colour, rgb)) in enumerate(zip(taken[1:], looks, strict=False), 1)
    ]


def _stacked(blocks: Sequence[ObjectState]) -> bool:
    for below, above in pairwise(blocks):
        x_m, y_m, z_m = rotations.subtract(above.pose.xyz_m, below.pose.xyz_m)
        if max(abs(x_m), abs(y_m)) > 0.025 or abs(z_m - BLOCK_M) > 0.005:
            return False
    return True


def _place_bar_and_pad(random: Random) -> list[Box]:
    bar_xy_m = (random.uniform(-0.2, -0.15), random.uniform(-0.14, -0.04))
    pad_xy_m = (random.uniform(0.2, 0.24), random.uniform(-0.08, -0.02))
    return [
        Box("box", "red bar", BAR_SIZE_M, _RED, bar_xy_m, random.uniform(-0.1, 0.1)),
        Box("target_box", "blue pad", PAD_SIZE_M, _BLUE, pad_xy_m, mass_kg=None),
    ]


def _bar_on_pad(objects: Sequence[ObjectState]) -> bool:
    bar, pad = objects
    x_m, y_m, z_m = pad.pose.to_local(bar.pose.xyz_m)
    lengthwise = abs(rotations.rotate(bar.pose.quat_wxyz, (1, 0, 0))[0]) > math.cos(0.3)
    resting = abs(z_m - (BAR_SIZE_M[2] + PAD_SIZE_M[2]) / 2) < 0.005
    return max(abs(x_m), abs(y_m)) < 0.03 and lengthwise and resting


def _place_small_block(random: Random) -> list[Box]:
    # Clear of the open drawer, for open fingers too.
    xy_m = (random.uniform(0.23, 0.33), random.uniform(-0.2, -0.06))
    size_m = (SMALL_BLOCK_M, SMALL_BLOCK_M, SMALL_BLOCK_M)
    return [Box("object", "red block", size_m, _RED, xy_m, random.uniform(-0.3, 0.3))]


def _place_cabinet(random: Random) -> Cabinet:
    return Cabinet((random.uniform(-0.07, -0.03), random.uniform(-0.005, 0.015)))


def _block_in_drawer(objects: Sequence[ObjectState]) -> bool:
    block, _, drawer = objects
    return rests_in_drawer(drawer.pose, block.pose.xyz_m, SMALL_BLOCK_M)


_FACING_AHEAD = {"left": math.pi / 2, "right": math.pi / 2}
_FACING_EACH_OTHER = {"left": 0.0, "right": math.pi}

TASKS = {
    task.name: task
    for task in (
        Task(
            "stack_blocks_two",
            "Stack two blocks",
            "Stack the green block on the red block.",
            lambda random: _scatter_blocks(random, 2),
            _stacked,
            _FACING_AHEAD,
        ),
        Task(
            "stack_blocks_three",
            "Stack three blocks",
            "Stack the green block on the red block, then the blue block on the green one.",
            lambda random: _scatter_blocks(random, 3),
            _stacked,
            _FACING_AHEAD,
        ),
        Task(
            "handover_block",
            "Hand over a block",
            "Pick up the red bar with the left arm, hand it to the right arm, "
            "and lay it on the blue pad.",
            _place_bar_and_pad,
            _bar_on_pad,
            _FACING_EACH_OTHER,
        ),
        Task(
            "put_object_cabinet",
            "Block into drawer",
            "Pull the drawer open with the left arm, and put the red block in it with the right.",
            _place_small_block,
            _block_in_drawer,
            _FACING_AHEAD,
            _place_cabinet,
        ),
    )
}


def find_task(name: str, episode: int) -> Task:
    name = name.lower()
    if name not in TASKS:
        raise WspError(unknown_name("task", name, TASKS))
    if not 0 <= episode < EPISODES_PER_TASK:
        raise WspError(f"{name} has no episode {episode}: use 0 to {EPISODES_PER_TASK - 1}")
    return TASKS[name]
