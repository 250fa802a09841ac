"""The task that demonstrations are of, and its scene for any seed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wsp.releases.demonstrations import Demonstration, ExpertEpisode, stored_scene_of
from wsp.releases.scenes import require_installed
from wsp_core.assets import Asset, take_from_bag
from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.retiming.records import StoredScene
from wsp_core.scene import SceneSpec
from wsp_data.bags.catalogue import read_take_info
from wsp_data.sources.hdf5_episode import episode_origin
from wsp_sim import tasks
from wsp_sim.tasks.files.placing import drawn_again


@dataclass(frozen=True)
class Scenes:
    """A task file's come from the recipe in any `example` of them. A Python task's come from it."""

    task: str
    example: SceneSpec | None
    embodiment: Embodiment | None  # None for the built-in robot.

    @property
    def sha256(self) -> str:
        """It changes with the task's objects, their start regions, its subtasks or the robot."""
        return self._described(0).sha256()

    def spec(self, seed: int) -> SceneSpec:
        """The same as a take of the task has for that seed."""
        if self.example:
            return drawn_again(self.example, seed)
        return tasks.scene_of(tasks.find_task(self.task), seed)

    def stored(self, seed: int) -> StoredScene | None:
        """None where the task's name and the seed say it all."""
        return self._described(seed) if self.example or self.embodiment else None

    @property
    def assets(self) -> list[Asset]:
        """The meshes and textures that all of the scenes share."""
        return self._described(0).assets

    def instruction(self, seed: int) -> str:
        """In that scene's wording."""
        if self.example and self.example.recipe:
            return tasks.wording_of(self.example.recipe.wordings, seed)
        return tasks.instruction_of(tasks.find_task(self.task), seed)

    def _described(self, seed: int) -> StoredScene:
        said = self.instruction(seed)
        return StoredScene(scene=self.spec(seed), embodiment=self.embodiment, instruction=said)


def scenes_of(sources: Sequence[Demonstration], task: str) -> Scenes:
    """Of `task`, by name or file, or else of the sources' one task. The newest take gives the rest.

    Raises `WspError` if they are of several tasks, or of none that can be simulated.
    """
    known = [found for source in sources if (found := _task_of(source))]
    named = tasks.find_task(task) if task and Path(task).expanduser().is_file() else None
    names = {named.name if named else task.strip().lower()} if task else {n for _, n, _ in known}
    if len(names) > 1:
        raise WspError(f"the sources are of {' and '.join(sorted(names))}: choose one with --task")
    if not (of_task := [found for found in known if found[1] in names]):
        theirs = " and ".join(sorted({name for _, name, _ in known}))
        fix = f"they are of {theirs}" if theirs else "give bags that wsp teleop recorded there"
        wanted = next(iter(names), "any task")
        raise WspError(f"no source is a take of {wanted} in wsp's own simulator: {fix}")
    _, name, stored = max(of_task, key=lambda found: found[0])
    example = tasks.scene_of(named, 0) if named else stored and stored.scene
    example = example if example and example.recipe else None
    if example is None and not named:
        require_installed(name)
    return Scenes(name, example, stored.embodiment if stored else None)


def has_take_of(sources: Sequence[Demonstration], task: str) -> bool:
    """Whether one is of the task with this name, which need not be installed."""
    return any(found[1] == task for source in sources if (found := _task_of(source)))


def _task_of(source: Demonstration) -> tuple[float, str, StoredScene | None] | None:
    """When it was made, its task, and its scene if it has to store that."""
    if isinstance(source, ExpertEpisode):
        return 0.0, source.task, None
    with suppress(WspError, OSError):  # It is then reported among the sources that cannot be used.
        if info := read_take_info(source):
            take_from_bag(info.assets, source)
            is_ours = info.backend == "embedded"
            return (
                (info.started_unix_s, info.episode.task, stored_scene_of(info)) if is_ours else None
            )
        if (
            source.is_file()
            and (around := episode_origin(source)[1]).get("task_config") == tasks.CONFIG
        ):
            return 0.0, around["task"], None
    return None
