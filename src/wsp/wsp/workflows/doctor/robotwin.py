"""Checks of a RoboTwin checkout: all that a start could trip over."""

from collections.abc import Iterator
from pathlib import Path

from wsp.backends import open_backend
from wsp.session.take_setup import set_up_take, take_settings
from wsp.settings.models import DEFAULT_EPISODE_ID, Settings
from wsp.workflows.doctor.check import Check
from wsp.workflows.doctor.machine import nearest_writable
from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.episodes import episode_id
from wsp_core.errors import WspError
from wsp_core.io.progress import progress
from wsp_data.episodes.checkout import Checkout
from wsp_data.episodes.hdf5 import read_actions

_MOST_PROBLEMS = 20


def check_checkout(settings: Settings) -> Iterator[Check]:
    """Reads every episode, then builds and draws one scene. It writes nothing."""
    try:
        checkout = Checkout(Path(settings.robotwin_root), settings.task_config)
    except WspError as error:
        yield Check("robotwin", False, str(error))
        return
    yield Check("robotwin", True, f"{len(checkout.tasks)} tasks, config {checkout.config}")
    yield Check.of("annotations", _annotations, settings)

    usable, problems = _read_episodes(checkout)
    if not usable and not problems:
        problems = [
            f"no task has episodes for {checkout.config}: "
            "collect some with RoboTwin, or pass the --task-config that has them"
        ]
    if len(problems) > _MOST_PROBLEMS:
        problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS} more: mend those first"]
    yield from (Check("episodes", False, problem) for problem in problems)
    if usable:
        yield Check("episodes", True, f"{len(usable)} can be read")

    chosen = settings.episode_id
    if chosen == DEFAULT_EPISODE_ID and chosen not in usable:
        chosen = next(iter(usable), "")
    if chosen and (scene := Check.of("scene", _scene, settings, chosen)).detail not in problems:
        yield scene


def _annotations(settings: Settings) -> str:
    nearest_writable(settings, "annotation_root")
    return f"{settings.annotation_root} can be written"


def _read_episodes(checkout: Checkout) -> tuple[list[str], list[str]]:
    usable, problems = [], {}
    for task in progress(checkout.tasks, len(checkout.tasks), "task"):
        for files in checkout.episodes(task):
            try:
                read_actions(files.hdf5, checkout.action_columns)
                files.read_instructions()
                checkout.seed(task, files.index, files)
            except WspError as error:
                problems[str(error)] = True  # One missing seed file is one problem.
            else:
                usable.append(episode_id(task, files.index))
    return usable, list(problems)


def _scene(settings: Settings, name: str) -> str:
    backend = open_backend(settings)
    setup = set_up_take(
        backend,
        name,
        settings.frame_id,
        settings=take_settings(settings),
        frame_ticks=TASK3_FRAME_TICKS,
        after_ns=0,
        annotate=False,
    )
    setup.world.render(setup.info.robot.cameras[0].name)
    setup.world.close()
    versions = setup.info.versions
    return (
        f"{name} runs on {setup.info.robot.name} under Python {versions['robotwin_python']} and "
        f"SAPIEN {versions['robotwin_sapien']}, drawn by {backend.renderer}"
    )
