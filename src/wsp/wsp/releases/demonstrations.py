"""Opens the expert's episodes, episode files and takes as controls with their own timing."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wsp.releases.scenes import BACKEND, release_robot
from wsp_core.assets import take_from_bag
from wsp_core.clock import EPISODE_ROW_TICKS, SAMPLE_TICKS
from wsp_core.episodes import SETTLE_TICKS, episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.records import Origin, Rejected, StoredScene
from wsp_core.retiming.schedule import as_recorded
from wsp_core.retiming.trajectories import Waypoint, at_every_tick, split, trajectories_sha256
from wsp_core.robot import Robot, Vector
from wsp_core.takes import TakeInfo
from wsp_data.episodes.hdf5 import read_actions
from wsp_data.episodes.pace import pace_of
from wsp_data.export.curation import why_ruled_out
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.gathering import gather, present_place
from wsp_data.sources.hdf5_episode import episode_origin
from wsp_data.sources.registry import expand, kind_of
from wsp_sim.robots import find_robot
from wsp_sim.tasks import CONFIG, STORED_CONFIG, TASKS, find_scripted_task, scene_of
from wsp_sim.tasks.episodes import episode_actions

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ExpertEpisode:
    """The scripted expert's demonstration of one scene."""

    task: str
    seed: int

    @property
    def name(self) -> str:
        """Its episode id."""
        return episode_id(self.task, self.seed)


Demonstration = ExpertEpisode | Path


def find_demonstrations(
    words: Sequence[str], *, may_be_discarded: bool = False
) -> list[Demonstration]:
    """Resolves bags, episode files, folders of them, and the ids of the expert's episodes.

    With `may_be_discarded`, a bag is followed into the bin, and a folder may have none left.
    """
    found: list[Demonstration] = []
    for word in words:
        is_path = Path(word).exists() or (may_be_discarded and present_place(Path(word)))
        if not is_path and word.partition("__")[0].lower() in TASKS:
            name, index = parse_episode_id(word)
            found.append(ExpertEpisode(find_scripted_task(name).name, index))
        elif may_be_discarded and not (gathered := gather([Path(word)])).errors:
            found += gathered.sources
        else:
            found += expand([Path(word)])
    return list(dict.fromkeys(found))


def open_demonstration(item: Demonstration, *, good_only: bool = False) -> Controls:
    """Raises `Rejected` if targets are not finite or, with `good_only`, for a take that is bad."""
    if isinstance(item, ExpertEpisode):
        task = find_scripted_task(item.task)
        actions = episode_actions(find_robot(), scene_of(task, item.seed), task)
        return _of_episode(actions, release_robot(), name=item.name, config=CONFIG, **vars(item))
    return _of_episode_file(item) if kind_of(item) == "hdf5_episode" else _of_take(item, good_only)


def stored_scene_of(info: TakeInfo) -> StoredScene | None:
    """None where the task's name and the seed give the take's scene."""
    if info.episode.config != STORED_CONFIG or info.scene is None:
        return None
    said = info.episode.instruction
    return StoredScene(scene=info.scene, embodiment=info.embodiment, instruction=said)


def without_paths(error: WspError, item: Demonstration) -> str:
    """Why a source cannot be used, in words that a release may record."""
    return str(error).replace(f"{item.parent}/", "") if isinstance(item, Path) else str(error)


def _controls(
    first: Vector, waypoints: list[Waypoint], stored: StoredScene | None = None, **origin: Any
) -> Controls:
    whole = at_every_tick(first, waypoints)
    if not np.isfinite(whole.positions).all():
        raise Rejected("not_finite", "it has targets that are not finite")
    arms, starts = split(whole, origin["widths"])
    origin |= {"lane_ticks": [arm.ticks for arm in arms], "lanes_sha256": trajectories_sha256(arms)}
    origin["scene_sha256"] = stored and stored.sha256()
    return as_recorded(Origin(**origin), arms, starts, stored)


def _arms_of(robot: Robot) -> dict[str, Any]:
    return {
        "arms": tuple(arm.name for arm in robot.arms),
        "widths": tuple(len(arm.joints) + 1 for arm in robot.arms),
        "gripper_unit": "m",
    }


def _of_episode(
    actions: Vector, robot: Robot | None, row_ticks: int = EPISODE_ROW_TICKS, **origin: Any
) -> Controls:
    """With no `robot` the actions are RoboTwin's, and are kept in their own units."""
    if robot:
        actions = np.array([robot.to_joints(action) for action in actions])
        origin |= {"backend": BACKEND, **_arms_of(robot)}
    else:
        origin |= {"backend": "robotwin", "arms": ("left", "right"), "gripper_unit": "opening"}
        origin["widths"] = (actions.shape[1] // 2,) * 2
    waypoints = [(row, row_ticks) for row in actions[1:]]
    return _controls(actions[0], waypoints, kind="episode", source_type="scripted", **origin)


def _of_episode_file(path: Path) -> Controls:
    _, around = episode_origin(path)
    task, config, seed = around.get("task", ""), around.get("task_config", ""), around.get("seed")
    if config == CONFIG and task in TASKS and seed is not None:
        robot, name = release_robot(), episode_id(task, seed)
        actions = read_actions(path, len(robot.joint_names))
        return _of_episode(actions, robot, name=name, task=task, config=config, seed=seed)
    if (actions := read_actions(path)).shape[1] % 2:
        raise WspError(f"{path} has {actions.shape[1]} action columns: give two equal arms")
    name = episode_id(task, around["source_episode_index"]) if around else path.stem
    pace = pace_of(path, is_wsps=False)
    if pace.assumption:
        _log.warning("%s: %s", path, pace.assumption)
    return _of_episode(
        actions, None, pace.row_ticks, name=name, task=task, config=config, seed=seed
    )


def _of_take(path: Path, good_only: bool) -> Controls:
    if not ArmBag.matches(path):
        raise WspError(f"{path} holds no take: give a bag that wsp recorded")
    if good_only and (reason := why_ruled_out(path)):
        raise Rejected("not_valid", reason)
    source = ArmBag(path)
    source.spool()
    take = source.take
    info, settings = take.info, take.info.settings
    if settings.runtime_execution_mode == "force_qpos":
        raise WspError(f"{path} placed its joints by force: record it with physical drives")
    if good_only and not source.validate().passed:
        raise Rejected("not_valid", "it failed validation")
    take_from_bag(info.assets, path)
    first, *rest = (targets for _, targets, _ in take.samples())
    waypoints = [(targets, SAMPLE_TICKS) for targets in rest]
    if not info.on_hardware:  # The scene reached the take's start by the episode's own rows.
        start, *rows = map(info.robot.to_joints, info.prefix_actions)
        prefix = [(row, settings.prefix_replay_steps_per_action) for row in rows]
        first, waypoints = start, [*prefix, (first, SETTLE_TICKS), *waypoints]
    return _controls(
        first,
        waypoints,
        stored_scene_of(info),
        name=info.take_id,
        kind="take",
        source_type=take.tally.source_type,
        backend=info.backend,
        task=info.episode.task,
        config=info.episode.config,
        seed=info.episode.seed,
        **_arms_of(info.robot),
    )
