"""What the teacher is shown, so that its output is the one that a delayed student should give.

An output that is sent at step t acts at t + d. So its label is the teacher's output at t + d. The
teacher sees the body as it then was, but the command and its own last output as they were at t. To
the teacher there is then no delay, and it is asked for nothing that the student has not seen.
"""

import numpy as np

from wsp_humanoid.control.policy import BODY, FRAME_WIDTH, HISTORY
from wsp_humanoid.control.reference import STANDING
from wsp_humanoid.training.rollouts import Table


def as_teacher_sees(frames: Table, delay_steps: int) -> Table:
    """From a delayed run's frames. The label of its step t is the output for row t + d of these."""
    before = np.zeros((delay_steps, FRAME_WIDTH), np.float32)
    before[:, : len(STANDING)] = STANDING
    seen = np.vstack([before, frames])[: len(frames)]
    seen[:, BODY] = frames[:, BODY]
    return seen


def as_if_delayed(frames: Table, delay_steps: int) -> Table:
    """The inverse: from an undelayed run's frames, those of a student who moves just the same."""
    seen = frames[delay_steps:].copy()
    seen[:, BODY] = frames[: len(seen), BODY]
    return seen


def padded(frames: Table) -> Table:
    """After the empty history that a run begins with."""
    return np.vstack([np.zeros((HISTORY, FRAME_WIDTH), np.float32), frames])
