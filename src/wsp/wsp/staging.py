"""Sets a world up for a take: the episode's scene, played to the start frame."""

import time
from dataclasses import dataclass

import numpy as np

from wsp.backends import Backend
from wsp.installation import versions
from wsp_core.episodes import replay_prefix
from wsp_core.robot import Vector
from wsp_core.takes import Settings, TakeInfo, new_take_id
from wsp_core.world import World

_SECOND_NS = 1_000_000_000


@dataclass(frozen=True)
class Stage:
    world: World
    info: TakeInfo
    targets: Vector


def stage_take(
    backend: Backend,
    episode_id: str,
    frame_id: int,
    *,
    settings: Settings,
    frame_ticks: int,
    after_ns: int,
) -> Stage:
    """Stamps begin past `after_ns`, so the clock never goes back though physics may outrun it."""
    episode, _ = backend.episode(episode_id)
    start_row = episode.start_row(frame_id, settings.down_sample)
    actions = backend.actions(episode)[: start_row + 1]
    world = backend.build(episode)
    robot, sample = world.robot, world.sample()
    measured = dict(zip(sample.joint_names, sample.positions, strict=True))
    rows = np.array([robot.to_joints(action) for action in actions])
    replay_prefix(world, rows)

    now_ns = time.time_ns()
    info = TakeInfo(
        take_id=new_take_id(episode.episode_id, now_ns),
        backend=backend.name,
        episode=episode,
        frame_id=frame_id,
        start_row=start_row,
        first_row_action=actions[0].tolist(),
        first_row_measured=tuple(robot.to_action([measured[name] for name in robot.joint_names])),
        started_unix_s=now_ns / _SECOND_NS,
        start_stamp_ns=(max(now_ns, after_ns) // _SECOND_NS + 1) * _SECOND_NS,
        frame_ticks=frame_ticks,
        robot=robot,
        table_height_m=world.table_height_m,
        renderer=backend.renderer,
        settings=settings,
        versions=versions(),
    )
    return Stage(world, info, rows[-1])
