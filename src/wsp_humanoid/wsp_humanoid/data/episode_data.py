"""A humanoid take as the rows of an episode.

Its action is the command that the tracking policy was given, and its state is the same quantities
as measured. The joints' own targets only make sense inside the 50 Hz balance loop.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from itertools import islice

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TICK_HZ
from wsp_core.robot import Vector
from wsp_core.world import RgbImage
from wsp_data.sources.episode_data import EpisodeData, Sampling, chosen_cameras
from wsp_humanoid import g1
from wsp_humanoid.control.reference import ROOT_CHANNELS, as_command
from wsp_humanoid.data.take import HumanoidTake
from wsp_humanoid.takes import follow_camera
from wsp_sim.rendering.states import RecordedScene, draw_states

CHANNELS = [*(f"root_{name}" for name in ROOT_CHANNELS), *g1.JOINT_NAMES]

_PROVENANCE = {"take_id", "conditions", "policy", "policy_sha256", "renderer", "versions"}


def tables(take: HumanoidTake, ticks: Sequence[float]) -> tuple[Vector, Vector]:
    """Commands and measurements, each (ticks, `CHANNELS`), interpolated between two steps."""
    known = [step.tick for step in take.steps]
    commands, measured = (
        np.column_stack([np.interp(ticks, known, column) for column in np.transpose(rows)])
        for rows in ([s.command for s in take.steps], [as_command(s.state) for s in take.steps])
    )
    return commands, measured


def sample_take(
    take: HumanoidTake,
    sampling: Sampling,
    open_scene: Callable[[], RecordedScene[g1.State]],
    valid: bool,
) -> EpisodeData:
    """The scene is opened only for another size, or a rate that is off the recorded frames."""
    take.require_whole()
    info = take.info
    fps = Fraction(sampling.fps) if sampling.fps else Fraction(TICK_HZ, info.frame_ticks)
    step_ticks = TICK_HZ / fps
    rows = math.floor(take.last_tick / step_ticks)
    ticks = [float(row * step_ticks) for row in range(rows + 1)]
    commands, measured = tables(take, ticks)
    (name,) = chosen_cameras(sampling, [info.camera.name], take.bag.folder)
    camera = follow_camera(sampling.size) if sampling.size else info.camera
    rendered = bool(sampling.size or step_ticks % info.frame_ticks)
    states = [take.steps[round(tick / SAMPLE_TICKS)].state for tick in ticks[:-1]]

    def recorded() -> Iterator[RgbImage]:
        return islice(take.pictures(int(step_ticks)), rows)

    def drawn() -> Iterator[RgbImage]:
        with closing(open_scene().world) as world:
            yield from draw_states(world, states, name)

    return EpisodeData(
        instruction=info.instruction,
        robot_type=info.robot,
        fps=fps,
        state=(measured if sampling.convention == "measured" else commands)[:-1],
        action=commands[1:],
        state_names=CHANNELS,
        action_names=CHANNELS,
        cameras={name: drawn if rendered else recorded},
        provenance={
            "kind": "humanoid_take",
            "source_type": take.source_type,
            "valid": valid,
            "success": None,
            "state": "measured" if sampling.convention == "measured" else "target",
            "operator_name": take.end.operator_name if take.end else "",
            "recording_state": take.recording_state,
            **take.score(),
            **info.model_dump(mode="json", include=_PROVENANCE),
            "cameras": {
                name: {"rendered": rendered, "repeated_frames": 0, "intrinsics": camera.intrinsics}
            },
        },
    )
