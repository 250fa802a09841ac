"""Stacking two or three blocks."""

import math
from itertools import pairwise
from random import Random

from wsp_core.geometry import rotations
from wsp_core.scene import START_OPENING, SceneSpec, SceneState, box_on_table
from wsp_sim.tasks.colours import BLUE, GREEN, RED
from wsp_sim.tasks.expert import CLEARANCE_M, Expert, yaw_of

_BLOCK_M = 0.05
_SIZE_M = (_BLOCK_M, _BLOCK_M, _BLOCK_M)
_STACK_XY_M = (0.0, -0.13)
_LOOKS = (("red block", RED), ("green block", GREEN), ("blue block", BLUE))


class StackTwoBlocks:
    """The blocks may be stacked anywhere, in the order of their colours."""

    name = "stack_blocks_two"
    label = "Stack two blocks"
    instruction = "Stack the green block on the red block."
    _count = 2

    def scene(self, seed: int) -> SceneSpec:
        """Blocks far enough apart, and from the expert's stack, for open fingers to pass."""
        random = Random(f"{self.name}:{seed}")  # Python keeps its sequence in every release.
        taken = [_STACK_XY_M]
        while len(taken) <= self._count:
            xy_m = (random.uniform(-0.25, 0.25), random.uniform(-0.2, -0.02))
            if abs(xy_m[0]) > 0.05 and all(math.dist(xy_m, other) > 0.115 for other in taken):
                taken.append(xy_m)
        yaws_rad = [random.uniform(-0.25, 0.25) for _ in range(self._count)]
        blocks = (
            box_on_table(f"block{n}", _SIZE_M, taken[n], yaws_rad[n - 1], name=name, linear_rgb=rgb)
            for n, (name, rgb) in enumerate(_LOOKS[: self._count], 1)
        )
        return SceneSpec(objects=tuple(blocks))

    def succeeded(self, state: SceneState) -> bool:
        """Each block rests on the one before it, within 25 mm of its centre."""
        for below, above in pairwise(state.objects.values()):
            x_m, y_m, z_m = rotations.subtract(above.pose.xyz_m, below.pose.xyz_m)
            if max(abs(x_m), abs(y_m)) > 0.025 or abs(z_m - _BLOCK_M) > 0.005:
                return False
        return state.settled

    def script(self, expert: Expert, scene: SceneSpec) -> None:
        """The nearer arm takes each block to the middle of the table."""
        poses = [block.pose for block in scene.objects]
        arms = ["left" if pose.xyz_m[0] < 0 else "right" for pose in poses]
        for level, (pose, arm) in enumerate(zip(poses, arms, strict=True)):
            above_m = max(level, 1) * _BLOCK_M + 0.06
            expert.work_at(arm, pose.xyz_m[:2], 0.0, above_m, 0.3, yaw_of(pose))
            expert.work_at(arm, _STACK_XY_M, level * _BLOCK_M + CLEARANCE_M, above_m, START_OPENING)
            if arms[level + 1 : level + 2] != [arm]:
                expert.go_home(arm)


class StackThreeBlocks(StackTwoBlocks):
    """The same, with a blue block on top."""

    name = "stack_blocks_three"
    label = "Stack three blocks"
    instruction = "Stack the green block on the red block, then the blue block on the green one."
    _count = 3
