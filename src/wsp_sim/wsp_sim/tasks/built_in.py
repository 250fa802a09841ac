"""The former way to the tasks, until its callers use `wsp_sim.tasks`."""

from typing import Any

from wsp_sim import tasks
from wsp_sim.tasks import CONFIG, EPISODES_PER_TASK
from wsp_sim.tasks import find_scripted_task as find_task

__all__ = ["CONFIG", "EPISODES_PER_TASK", "TASKS", "find_task"]


def _former(name: str) -> Any:
    task: Any = tasks.find_task(name)
    task.layout = lambda seed: task.scene(seed).objects
    task.furnish = task.scene(0).cabinet
    return task


TASKS = {name: _former(name) for name in list(tasks.TASKS)[:4]}
