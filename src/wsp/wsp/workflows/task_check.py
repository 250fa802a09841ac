"""Tries a task's scenes with a robot, and draws them on a contact sheet."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.backends import prepare_device
from wsp.settings.models import Settings
from wsp_core.cameras import CameraChoice
from wsp_core.embodiment import Embodiment
from wsp_core.errors import Mistake, WspError
from wsp_core.io.documents import in_file
from wsp_core.io.files import claimed, staged, writable_folder
from wsp_core.io.progress import progress
from wsp_core.scene import SceneSpec
from wsp_data.media.contact_sheet import Tile, contact_sheet
from wsp_sim.robots import find_robot
from wsp_sim.tasks import Task, find_task, scene_of
from wsp_sim.tasks.files.task import FileTask

if TYPE_CHECKING:
    from wsp_sim.tasks.scene_checks import Fault

_MOST_DRAWN = 12
_MOST_LISTED = 6


@dataclass(frozen=True)
class TaskCheck:
    """What trying a task found."""

    task: str
    embodiment: str
    scenes: int  # How many could be built and tried.
    problems: list[str]  # Each with its scenes, the cause and the fix.
    contact_sheet: str | None  # None if no scene could be built.


def check_task(name: str, settings: Settings, seeds: Sequence[int], out: Path | None) -> TaskCheck:
    """`name` may be a file. Raises `WspError` if that, or the robot's, cannot be read."""
    task, robot = find_task(name), find_robot(settings.embodiment)
    out = (out or Path("outputs", "task_checks", f"{task.name}__{robot.name}.png")).absolute()
    if out.suffix.lower() != ".png":
        raise WspError(f"the contact sheet is a PNG file: end --out with .png, not {out.name}")
    if isinstance(task, FileTask) and (unmade := task.faults()):
        return TaskCheck(task.name, robot.name, 0, unmade, None)
    prepare_device(settings)
    from wsp_sim.tasks.scene_checks import check_scene  # SAPIEN loads once there is a driver.

    scenes: dict[int, SceneSpec] = {}
    kinds: dict[int, set[str]] = {seed: set() for seed in seeds}
    found: dict[object, tuple[str, list[int]]] = {}  # Each fault's first message, and its seeds.
    for seed in progress(seeds, len(seeds), "scene"):
        try:
            faults = check_scene(scene := scene_of(task, seed), robot, task)
        except WspError as error:
            found.setdefault(type(error), (str(error), []))[1].append(seed)
            continue
        scenes[seed] = scene
        for fault in faults:
            kinds[seed].add(fault.kind)
            if (key := (fault.kind, fault.about)) not in found:
                found[key] = _at_its_line(task, fault), []
            found[key][1].append(seed)
    problems = [f"{message} ({_in_words(where, len(seeds))})" for message, where in found.values()]
    if scenes:
        _draw(scenes, kinds, robot, out)
    return TaskCheck(task.name, robot.name, len(scenes), problems, str(out) if scenes else None)


def _at_its_line(task: Task, fault: "Fault") -> str:
    if not isinstance(task, FileTask) or fault.kind == "view":
        return fault.message
    place = ("objects", fault.about[0].partition("/")[0], "start") if fault.about else ("success",)
    return in_file(task.path, Mistake(fault.message, *place))


def _in_words(seeds: list[int], tried: int) -> str:
    if len(seeds := sorted(set(seeds))) == tried > 1:
        return "in every scene"
    more = f" and {len(seeds) - _MOST_LISTED} more" if seeds[_MOST_LISTED:] else ""
    return f"in scene{'s' if seeds[1:] else ''} {', '.join(map(str, seeds[:_MOST_LISTED]))}{more}"


def _draw(
    scenes: dict[int, SceneSpec], kinds: dict[int, set[str]], robot: Embodiment, out: Path
) -> None:
    """Faulty scenes come first, from the head camera. The other cameras show the first of them."""
    from wsp_sim.worlds.embedded import EmbeddedWorld

    heads: list[Tile] = []
    others: list[Tile] = []
    for seed in sorted(scenes, key=lambda seed: not kinds[seed])[:_MOST_DRAWN]:
        cameras = CameraChoice(() if heads else None)
        with closing(
            EmbeddedWorld(scenes[seed], robot, None, cameras, "fast", settle_ticks=1)
        ) as world:
            head, *rest = (camera.name for camera in world.robot.cameras)
            caption = " ".join([f"scene {seed}", *sorted(kinds[seed])])
            heads.append(Tile(world.render(head), caption, bool(kinds[seed])))
            others += [Tile(world.render(name), f"scene {seed} from {name}") for name in rest]
    writable_folder(out.parent, "--out")
    with claimed(out), staged(out) as partial:
        contact_sheet([*heads, *others]).save(partial, "PNG")
