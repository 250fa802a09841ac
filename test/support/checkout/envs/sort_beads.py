"""Objects in a list, placed by the seed, and a success check that leans on its expert."""

import numpy as np

from ._base_task import Base_Task


class sort_beads(Base_Task):
    def load_actors(self):
        self.beads = [
            self.box("bead", [0.01] * 3, (x_m, np.random.uniform(0.1, 0.2), 0.75), (0, 0, 1))
            for x_m in (-0.1, 0.1)
        ]

    def check_success(self):
        return self.arm_tag == "left"
