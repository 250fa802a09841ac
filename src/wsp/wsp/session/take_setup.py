"""Sets a world up for a take: the episode's scene, played to the start frame."""

import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.backends import Backend, world_of_take
from wsp.settings.installation import versions
from wsp.settings.models import Settings
from wsp_core.embodiment import Embodiment
from wsp_core.episodes import replay_prefix
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.robot import Vector
from wsp_core.safety.limits import Limits
from wsp_core.takes import TakeInfo, TakeSettings, new_take_id
from wsp_core.world import World
from wsp_data.export.task3.fixed_deltas import read_fixed_deltas
from wsp_data.sources.observations import measured_row, object_names

if TYPE_CHECKING:
    from wsp.policies.chosen import ChosenPolicy

_SECOND_NS = 1_000_000_000

# An arm that an episode presses on something stays a little short of its row.
_START_TOLERANCE_RAD = 0.05


@dataclass(frozen=True)
class TakeSetup:
    """A world at a take's start, and the joint targets that are in force there."""

    world: World
    info: TakeInfo
    targets: Vector
    annotation: str = ""
    annotation_created: bool = False


def take_settings(settings: Settings, embodiment: Embodiment | None = None) -> TakeSettings:
    """The settings that a take stores, with the files that they name read in.

    Its limits are those of `guard_config`, or else the simulated robot's own.
    """
    deltas_rad = {}
    if settings.control_mode == "fixed_delta":
        if not settings.fixed_delta_source:
            raise WspError("fixed_delta needs an earlier trace: name it with --fixed-delta-source")
        deltas_rad = read_fixed_deltas(Path(settings.fixed_delta_source).expanduser())
    limits = embodiment.limits if embodiment else Limits()
    if path := settings.guard_config:
        limits = read_document(Path(path).expanduser(), Limits, "table_clearance_m: 0.01")
    return TakeSettings.model_validate(
        {**vars(settings), "fixed_deltas_rad": deltas_rad, "limits": limits}
    )


def set_up_take(
    backend: Backend,
    episode_id: str,
    frame_id: int,
    *,
    settings: TakeSettings,
    frame_ticks: int,
    after_ns: int,
    reference: bool = True,
    annotate: bool = True,
    policy: "ChosenPolicy | None" = None,
) -> TakeSetup:
    """Builds an episode's world and plays it up to `frame_id`. Raises `WspError` if it cannot.

    Without `reference`, no episode is made or read: any seed starts at frame 0, exactly as it
    would with one. Stamps begin past `after_ns`, as physics may have outrun the wall clock.
    """
    start = backend.reference(episode_id) if reference else backend.start(episode_id)
    row_ticks = settings.prefix_replay_steps_per_action or start.episode.row_ticks
    settings = settings.model_copy(update={"prefix_replay_steps_per_action": row_ticks})
    start_row = start.episode.start_row(frame_id, settings.down_sample)
    annotation = backend.annotate(start) if annotate else ("", False)
    backend.prefetch_after(start.episode)
    actions = start.actions[: start_row + 1].tolist()
    cameras = backend.real_time_cameras if settings.mode == "continuous" else None
    world = backend.build(start, policy.cameras if policy else cameras)
    try:
        described = policy and policy.describe(world.robot, object_names(world.sample().objects))
        first_row_measured = measured_row(world.robot, world.sample())
        targets = replay_prefix(world, actions, row_ticks)
        if backend.can.replay:  # A real robot starts wherever it is.
            _check_start_pose(world, actions[-1], frame_id)
    except WspError:
        world.close()
        raise

    now_ns = time.time_ns()
    info = TakeInfo(
        take_id=new_take_id(start.episode.episode_id, now_ns),
        backend=backend.name,
        episode=start.episode,
        scene=start.scene,
        embodiment=backend.embodiment,
        policy=described,
        frame_id=frame_id,
        start_row=start_row,
        prefix_actions=actions,
        first_row_measured=tuple(first_row_measured),
        started_unix_s=now_ns / _SECOND_NS,
        start_stamp_ns=(max(now_ns, after_ns) // _SECOND_NS + 1) * _SECOND_NS,
        frame_ticks=frame_ticks,
        robot=world.robot,
        table_height_m=world.table_height_m,
        renderer=backend.renderer,
        settings=settings,
        versions=backend.plugins(start.episode) | versions() | backend.versions(),
    )
    return TakeSetup(world, info, targets, *annotation)


def set_up_again(backend: Backend, info: TakeInfo) -> TakeSetup:
    """A recorded take's world at its tick 0, from the take's metadata alone."""
    world = world_of_take(backend, info)
    row_ticks = info.settings.prefix_replay_steps_per_action
    return TakeSetup(world, info, replay_prefix(world, info.prefix_actions, row_ticks))


def _check_start_pose(world: World, action: list[float], frame_id: int) -> None:
    robot, measured = world.robot, measured_row(world.robot, world.sample())
    for arm in robot.arms:
        joints = robot.joint_slice(arm)
        for joint, asked, found in zip(arm.joints, action[joints], measured[joints], strict=True):
            if not abs(asked - found) <= _START_TOLERANCE_RAD:
                raise WspError(
                    f"at frame {frame_id}, {joint.name} is {math.degrees(abs(asked - found)):.0f} "
                    "degrees from where the episode has it: choose another frame, and check "
                    "that the task config and seed are the episode's"
                )
