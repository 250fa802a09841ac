"""A lab's package, with a task that has no expert, a robot and a backend of its own."""

import sys
from contextlib import contextmanager

import pytest

from support.plugins import install
from wsp.backends import BACKENDS
from wsp_sim.robots import ROBOTS
from wsp_sim.tasks import TASKS

CODE = """
from random import Random

from wsp_core.scene import SceneSpec, box_on_table


class PushCube:
    name = "push_cube"
    label = "Push a cube"
    instruction = "Push the cube to the right."
    side_m = 0.05

    def scene(self, seed):
        xy_m = (-0.13 + Random(seed).uniform(0, 0.005), -0.16)
        return SceneSpec(objects=[box_on_table("cube", (self.side_m,) * 3, xy_m)])

    def succeeded(self, state):
        return state.objects["cube"].pose.xyz_m[0] > -0.11


class Mute:
    name = "mute"


class Flat(PushCube):
    name = "flat"
    side_m = 0


class Far(PushCube):
    name = "far"

    def scene(self, seed):
        return SceneSpec(start_poses={"left": {"xyz_m": (0, 2, 1)}})


def open_twin(settings, take, *, pictures):
    from wsp.backends.embedded import EmbeddedBackend
    from wsp_sim.robots import find_robot

    backend = EmbeddedBackend(settings, None, find_robot("soft_pair"))
    backend.name = "twin"
    return backend


def soft_pair():
    from wsp_sim.robots import find_robot

    gains = {**find_robot().gains, "revolute": (300.0, 60.0)}
    return find_robot().model_copy(update={"name": "soft_pair", "gains": gains})
"""

TASK_POINTS = {"push_cube": "lab:PushCube"}
FAULTY_TASK_POINTS = {
    "absent": "lab:Absent",
    "far": "lab:Far",
    "flat": "lab:Flat",
    "misnamed": "lab:PushCube",
    "mute": "lab:Mute",
}
# It comes down beside the cube, and sweeps it along.
PUSH = [("left", "close", 4), ("left", "delift", 4), ("left", "delift", 2), ("left", "right", 1.5)]


def install_lab(folder, tasks=TASK_POINTS):
    """Returns the folder to put on the path."""
    (site := folder / "site").mkdir(parents=True)
    others = {
        "wsp.robots": {"soft_pair": "lab:soft_pair"},
        "wsp.backends": {"twin": "lab:open_twin"},
    }
    return install(site, "lab", CODE, {"wsp.tasks": tasks, **others})


@contextmanager
def lab_installed(folder, tasks=TASK_POINTS):
    """In this process, which reads the entry points anew on the way in and on the way out."""

    def forget():
        sys.modules.pop("lab", None)
        for registry in (TASKS, ROBOTS, BACKENDS):
            vars(registry).pop("_installed", None)

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(install_lab(folder, tasks))
        forget()
        try:
            yield
        finally:
            forget()
