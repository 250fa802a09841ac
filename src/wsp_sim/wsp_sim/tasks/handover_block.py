"""Passing a bar from one arm to the other."""

import math
from random import Random

from wsp_core.geometry import rotations
from wsp_core.scene import START_OPENING, SceneSpec, SceneState, above_table, box_on_table
from wsp_sim.tasks.colours import BLUE, RED
from wsp_sim.tasks.expert import CLEARANCE_M, Expert, yaw_of

_BAR_SIZE_M = (0.26, 0.04, 0.04)
_PAD_SIZE_M = (0.3, 0.1, 0.002)
_GRIP_M = _BAR_SIZE_M[0] / 2 - 0.015  # From the bar's centre.
_HANDOVER_XY_M = (0.0, -0.16)


class HandoverBlock:
    """The bar starts by the left arm, and its pad lies by the right."""

    name = "handover_block"
    label = "Hand over a block"
    instruction = (
        "Pick up the red bar with the left arm, hand it to the right arm, "
        "and lay it on the blue pad."
    )

    def scene(self, seed: int) -> SceneSpec:
        """The tools start facing each other, so that they close across the bar."""
        random = Random(f"{self.name}:{seed}")
        bar_xy_m = (random.uniform(-0.2, -0.15), random.uniform(-0.14, -0.04))
        pad_xy_m = (random.uniform(0.2, 0.24), random.uniform(-0.08, -0.02))
        yaw_rad = random.uniform(-0.1, 0.1)
        bar = box_on_table("box", _BAR_SIZE_M, bar_xy_m, yaw_rad, name="red bar", linear_rgb=RED)
        pad = box_on_table(
            "target_box", _PAD_SIZE_M, pad_xy_m, name="blue pad", linear_rgb=BLUE, mass_kg=None
        )
        return SceneSpec(objects=(bar, pad), start_poses=above_table(0.0, math.pi))

    def succeeded(self, state: SceneState) -> bool:
        """The bar lies along the pad, within 30 mm of its centre."""
        bar, pad = (item.pose for item in state.objects.values())
        x_m, y_m, z_m = pad.to_local(bar.xyz_m)
        lengthwise = abs(rotations.rotate(bar.quat_wxyz, (1, 0, 0))[0]) > math.cos(0.3)
        resting = abs(z_m - (_BAR_SIZE_M[2] + _PAD_SIZE_M[2]) / 2) < 0.005
        return max(abs(x_m), abs(y_m)) < 0.03 and lengthwise and resting and state.settled

    def script(self, expert: Expert, scene: SceneSpec) -> None:
        """Each arm holds its own end of the bar."""
        bar, pad = (item.pose for item in scene.objects)
        left_end_m = rotations.add(bar.xyz_m, rotations.rotate(bar.quat_wxyz, (-_GRIP_M, 0, 0)))
        expert.work_at("left", left_end_m[:2], 0.0, 0.07, 0.1, yaw_of(bar))

        x_m, y_m = _HANDOVER_XY_M
        expert.move("left", (x_m - _GRIP_M, y_m), 0.07)
        expert.move("right", (x_m + _GRIP_M, y_m), 0.13)
        expert.move("right", (x_m + _GRIP_M, y_m), 0.07)
        expert.grip("right", 0.1)
        expert.grip("left", START_OPENING)
        expert.move("left", (x_m - _GRIP_M, y_m), 0.13)
        expert.go_home("left")

        right_end_m = (pad.xyz_m[0] + _GRIP_M, pad.xyz_m[1])
        expert.work_at("right", right_end_m, _PAD_SIZE_M[2] + CLEARANCE_M, 0.07, START_OPENING)
        expert.go_home("right")
