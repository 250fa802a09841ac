"""Sound takes of the built-in world and of the stand-in RoboTwin, recorded in this process."""

from contextlib import nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np

from support.robotwin import build_checkout
from trials import activities
from trials.operators import Clock, Glider, Stepper, TimeIsUp, Wearer
from wsp.backends import open_backend
from wsp.recording.direct_output import DirectOutput
from wsp.session.session import Session, SessionParts
from wsp.session.take_setup import take_settings
from wsp.settings.configuration import resolve
from wsp_core.scene import SceneSpec, box_on_table
from wsp_sim import tasks
from wsp_sim.tasks.colours import RED

TASKS = ("stack_blocks_two", "handover_block", "stack_blocks_three", "put_object_cabinet")
FULL_SIZE_EVERY = 18  # The other takes have small pictures, which are quicker to draw.
OPERATORS = {"steps": Stepper, "continuous": Glider, "headset": Wearer}
# The world, the operator and the activity. Take n is of kind n modulo their number.
KINDS = (
    ("builtin", "steps", "wander"),
    ("builtin", "continuous", "grasp"),
    ("builtin", "headset", "wander"),
    ("builtin", "steps", "grasp"),
    ("builtin", "continuous", "wander"),
    ("builtin", "steps", "press"),
    ("builtin", "continuous", "still"),
    ("builtin", "steps", "undo"),
    ("builtin", "steps", "stop"),
    ("builtin", "continuous", "expert"),
    ("builtin", "headset", "grasp"),
    ("builtin", "continuous", "press"),
    ("builtin", "continuous", "stop"),
    ("builtin", "steps", "creep"),
    ("builtin", "continuous", "near_block"),
    ("pair", "steps", "grasp"),
    ("seven", "continuous", "wander"),
)


class Studio:
    """Keeps its backends from one take to the next, as they are slow to start."""

    def __init__(self, scratch: Path):
        self._scratch, self._backends = scratch, {}

    def record(self, seed, number):
        """Take `number` of the set with this seed. Returns its name and its bag."""
        world, way, activity = KINDS[number % len(KINDS)]
        random, kind = np.random.default_rng([seed, number]), OPERATORS[way]
        task, scene = TASKS[number % len(TASKS)], int(random.integers(10**6))
        task = TASKS[0] if activity == "near_block" else task
        values = {"mode": kind.mode, "bag_root": self._scratch / "bags"}
        if is_small := number % FULL_SIZE_EVERY != FULL_SIZE_EVERY - 1:
            values |= {"head_camera_size": "160x120", "wrist_camera_size": "160x120"}
        if world != "builtin":
            if not (root := self._scratch / "checkout").exists():
                build_checkout(root)
            values |= {"robotwin_root": root, "task_config": f"{world}_clean"}
            values |= {"annotation_root": root / f"annotations_{world}"}
            task, scene = TASKS[0], 0
        settings, clock = resolve(None, values), Clock()
        if (key := (world, kind.mode, is_small)) not in self._backends:
            self._backends[key] = open_backend(settings)
        backend, output = self._backends[key], DirectOutput(settings)
        parts = SessionParts(settings, take_settings(settings), backend, output)
        with (
            patch("wsp.session.pacing.time", clock),
            _with_wide_block() if activity == "near_block" else nullcontext(),
            Session(task, seed=scene, parts=parts) as session,
        ):
            seconds = random.uniform(7 if activity in ("grasp", "expert") else 4, 10)
            with suppress(TimeIsUp):
                getattr(activities, activity)(kind(session, random, seconds, clock))
            return f"{world}-{way}-{activity}", session.finish()


def _with_wide_block():
    """The scene is one wide block, whose top lies 2 cm under the left tool."""
    block = box_on_table("wide", (0.5, 0.4, 0.12), (-0.21, -0.08), linear_rgb=RED, mass_kg=None)
    return patch.object(tasks, "scene_of", lambda *_: SceneSpec(objects=(block,)))
