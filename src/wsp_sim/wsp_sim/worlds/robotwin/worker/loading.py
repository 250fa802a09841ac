"""Sets a RoboTwin task up, with no planner and with the renderer that was asked for."""

import importlib
import random
import sys
from functools import cache
from types import ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np
import sapien

_RAMP_STEPS = 200


class _GripperRamp:
    """All that setting a task up asks of a planner. The real one needs CUDA."""

    def plan_grippers(self, now: float, target: float) -> dict[str, Any]:
        return {
            "num_step": _RAMP_STEPS,
            "per_step": (target - now) / _RAMP_STEPS,
            "result": np.linspace(now, target, _RAMP_STEPS),
        }


class _NoPlanners(ModuleType):
    __all__ = ()

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return _GripperRamp


def _set_planner(robot: Any, *_: object, **__: object) -> None:
    robot.communication_flag = False
    robot.left_planner = robot.right_planner = _GripperRamp()


@cache
def import_robotwin() -> None:
    """Imports the checkout's code, with its motion planners replaced, as they need CUDA."""
    sys.modules["envs.robot.planner"] = _NoPlanners("envs.robot.planner")
    importlib.import_module("envs.robot").Robot.set_planner = _set_planner
    importlib.import_module("envs._base_task")


def load_task(arguments: dict[str, Any], shader: str) -> Any:
    """A task instance whose scene is set up, from the arguments of its `setup_demo`."""
    import_robotwin()
    name = arguments["task_name"]
    task = getattr(importlib.import_module(f"envs.{name}"), name)()
    random.seed(arguments["seed"])  # RoboTwin seeds the other generators.
    set_shader = sapien.render.set_camera_shader_dir
    with patch.object(sapien.render, "set_camera_shader_dir", lambda _: set_shader(shader)):
        task.setup_demo(**arguments)
    _do_the_experts_part(name, task)
    return task


def _do_the_experts_part(name: str, task: Any) -> None:
    """Three tasks judge success by values that only their scripted expert sets."""
    if name == "open_laptop":
        faces_right = task.laptop.get_pose().to_transformation_matrix()[0, 0] > 0
        task.arm_tag = "left" if faces_right else "right"
    elif name in ("place_object_scale", "put_object_cabinet"):
        x_m, _, task.origin_z = task.object.get_pose().p
        task.arm_tag = "right" if x_m > 0 else "left"
