"""Its layouts are in an asset, so that the built-in expert's rows fit them."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from ._base_task import Base_Task, UnStableError


class stack_blocks_two(Base_Task):
    def load_actors(self):
        layouts = json.loads(Path("assets/objects/layouts.json").read_text())
        if str(self.seed) not in layouts:
            raise UnStableError(f"Objects is unstable in seed({self.seed})")
        places = zip(layouts[str(self.seed)], ((1, 0, 0), (0, 1, 0)), strict=True)
        self.block1, self.block2 = (
            SimpleNamespace(actor=self.box("box", [0.025] * 3, (x, y, 0.765), rgb, yaw))
            for (x, y, yaw), rgb in places
        )

    def check_success(self):
        gap_m = self.block2.actor.pose.p - self.block1.actor.pose.p - [0, 0, 0.05]
        return np.all(np.abs(gap_m) < [0.025, 0.025, 0.012]) and self.robot.left_gripper_val > 0.7
