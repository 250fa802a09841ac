"""A humanoid take as a clip.

Its action is the command that the tracking policy was given, and its state is the same quantities
as measured. The joints' own targets only make sense inside the 50 Hz balance loop.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.robot import Camera, Vector
from wsp_core.world import RgbImage
from wsp_data.sources.episode_data import EpisodeData, Sampling, chosen_cameras
from wsp_humanoid import g1
from wsp_humanoid.control.reference import ROOT_CHANNELS, as_command
from wsp_humanoid.data.take import HumanoidTake
from wsp_humanoid.takes import follow_camera

CHANNELS = [*(f"root_{name}" for name in ROOT_CHANNELS), *g1.JOINT_NAMES]

Draw = Callable[[Camera, Sequence[g1.State]], Iterator[RgbImage]]


def tables(take: HumanoidTake, ticks: Sequence[float]) -> tuple[Vector, Vector]:
    """Commands and measurements. Between two steps they are interpolated."""
    known = [step.tick for step in take.steps]
    commands, measured = (
        np.column_stack([np.interp(ticks, known, column) for column in np.transpose(rows)])
        for rows in ([s.command for s in take.steps], [as_command(s.state) for s in take.steps])
    )
    return commands, measured


def clip_of_humanoid(take: HumanoidTake, cut: Sampling, draw: Draw, *, valid: bool) -> EpisodeData:
    take.require_whole()
    info = take.info
    if cut.render_preset not in ("", "auto", "fast"):
        raise WspError("a humanoid is drawn with the fast preset alone: leave --render-preset out")
    fps = Fraction(cut.fps) if cut.fps else Fraction(TICK_HZ, info.frame_ticks)
    step_ticks = TICK_HZ / fps
    rows = math.floor(take.steps[-1].tick / step_ticks)
    ticks = [float(row * step_ticks) for row in range(rows + 1)]
    commands, measured = tables(take, ticks)
    (name,) = chosen_cameras(cut, [info.camera.name], take.bag.folder)
    camera = follow_camera(cut.size) if cut.size else info.camera
    rendered = bool(cut.size or step_ticks % info.frame_ticks)
    states = [take.steps[round(tick / SAMPLE_TICKS)].state for tick in ticks[:-1]]

    def recorded() -> Iterator[RgbImage]:
        return islice(take.pictures(int(step_ticks)), rows)

    return EpisodeData(
        instruction=info.instruction,
        robot_type=info.robot,
        fps=fps,
        state=(measured if cut.convention == "measured" else commands)[:-1],
        action=commands[1:],
        state_names=CHANNELS,
        action_names=CHANNELS,
        cameras={name: partial(draw, camera, states) if rendered else recorded},
        provenance={
            "kind": "humanoid_take",
            "source_type": take.source_type,
            "valid": valid,
            "success": None,
            "state": "measured" if cut.convention == "measured" else "target",
            "operator_name": take.end.operator_name if take.end else "",
            "recording_state": take.recording_state,
            **take.score(),
            **info.model_dump(
                mode="json",
                include={
                    "take_id",
                    "conditions",
                    "policy",
                    "policy_sha256",
                    "renderer",
                    "versions",
                },
            ),
            "cameras": {
                name: {"rendered": rendered, "repeated_frames": 0, "intrinsics": camera.intrinsics}
            },
        },
    )
