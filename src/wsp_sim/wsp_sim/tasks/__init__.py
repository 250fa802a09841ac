"""Tasks: what one is, and how it is found by name or file. Each built-in task has a module here."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol, TypeGuard

from wsp_core.errors import Mistake, WspError
from wsp_core.io.documents import located
from wsp_core.io.words import error_words
from wsp_core.plugins import BUILT_IN, FileRegistry
from wsp_core.scene import SceneSpec, SceneState
from wsp_sim.tasks.expert import Expert

EPISODES_PER_TASK = 50

# Names the scenes, robot and expert. Change it with any of them, and old episodes stay apart.
CONFIG = "wsp_scripted_v1"
STORED_CONFIG = (
    "wsp_stored_v1"  # For a task file or another robot, which only its takes can rebuild.
)


class Task(Protocol):
    """Something to do at the table. A package adds one with an entry point in `wsp.tasks`.

    The entry point has the task's `name`, and gives the task, a class that takes no arguments, or
    the package that holds the task's file. A task may also have `wordings`, a list of instructions
    from which each seed takes one.
    """

    name: str  # In lower case, with underscores. Episode ids begin with it.
    label: str  # What the console's list shows.
    instruction: str  # What the operator reads, and a dataset stores.

    def scene(self, seed: int) -> SceneSpec:
        """The objects and their poses. The same seed must always give the same scene."""

    def succeeded(self, state: SceneState) -> bool:
        """Whether the task is done at this moment. Most tasks also require `state.settled`."""


class ScriptedTask(Task, Protocol):
    """A task with a scripted expert, whose episodes the operator can watch and start from."""

    def script(self, expert: Expert, scene: SceneSpec) -> None:
        """Solves one of the task's scenes by calling the expert's moves."""


TASKS: FileRegistry[Task | type[Task]] = FileRegistry(
    "task",
    {
        "stack_blocks_two": "wsp_sim.tasks.stack_blocks:StackTwoBlocks",
        "stack_blocks_three": "wsp_sim.tasks.stack_blocks:StackThreeBlocks",
        "handover_block": "wsp_sim.tasks.handover_block:HandoverBlock",
        "put_object_cabinet": "wsp_sim.tasks.put_object_cabinet:PutObjectCabinet",
    },
)


def find_task(name: str) -> Task:
    """By its file, or by its name in any case. Raises `WspError` if that gives no `Task`."""
    if isinstance(found := TASKS.find(name), Path):
        from wsp_sim.tasks.files.task import FileTask

        task: Task = FileTask(found)
        if Path(name).expanduser().absolute() != found:
            return _named(task, name)
        if TASKS.origin(task.name) == BUILT_IN and task.name in TASKS:
            with located(found):
                raise Mistake("a built-in task has that name: choose another", "name")
        return task
    with _plugin_errors(f"the task {name} cannot be made"):
        task = found() if isinstance(found, type) else found
    for member in ("name", "label", "instruction", "scene", "succeeded"):
        if not hasattr(task, member):
            raise WspError(f"the task {name} has no {member}: give it one")
    return _named(task, name)


def _named(task: Task, name: str) -> Task:
    if task.name != (name := name.strip().lower()):
        raise WspError(f"the task {name} calls itself {task.name}: give its entry point that name")
    return task


def scene_of(task: Task, seed: int) -> SceneSpec:
    """`task.scene(seed)`, with any failure raised as a `WspError`."""
    with _plugin_errors(f"the task {task.name} has no scene {seed}"):
        return SceneSpec.model_validate(task.scene(seed))


def instruction_of(task: Task, seed: int) -> str:
    """The wording for one scene."""
    return wording_of(getattr(task, "wordings", None) or [task.instruction], seed)


def wording_of(wordings: Sequence[str], seed: int) -> str:
    """Consecutive seeds go round all of them."""
    return wordings[seed % len(wordings)]


def has_expert(task: Task) -> TypeGuard[ScriptedTask]:
    """Whether the task has the optional `script` method."""
    return hasattr(task, "script")


def find_scripted_task(name: str, episode: int = 0) -> ScriptedTask:
    """As `find_task`, but also raises `WspError` unless an expert makes this episode."""
    if not has_expert(task := find_task(name)):
        raise WspError(f"{task.name} has no scripted expert: record takes of it instead")
    if not 0 <= episode < EPISODES_PER_TASK:
        raise WspError(f"{task.name} has no episode {episode}: use 0 to {EPISODES_PER_TASK - 1}")
    return task


@contextmanager
def _plugin_errors(what: str) -> Iterator[None]:
    try:
        yield
    except WspError:
        raise
    except Exception as error:  # Someone else's code can raise anything.
        cause = error_words(error)
        raise WspError(f"{what} ({cause}): mend its package") from error
