"""An episode's controls as the rows of a dataset."""

from fractions import Fraction

import numpy as np

from wsp.releases.scenes import release_robot
from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.io.json_text import Json
from wsp_core.retiming.controls import Controls
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.sources.episode_data import EpisodeData, Sampling, channel_names
from wsp_sim.tasks import find_task

FPS = Fraction(TICK_HZ, EPISODE_ROW_TICKS)
PLAN = DatasetPlan(cut=Sampling(convention="next_target"))


def episode_of(controls: Controls, calibration: Json) -> EpisodeData:
    """It has no cameras. Its state is the drive targets, and its action is the next state."""
    robot, origin = release_robot(), controls.about.origin
    state = np.array([robot.to_action(row) for row in controls.frame_targets])
    channels = channel_names({arm.name: len(arm.joints) for arm in robot.arms})
    return EpisodeData(
        instruction=find_task(origin.task).instruction,
        robot_type=robot.name,
        fps=FPS,
        state=state,
        action=np.vstack([state[1:], state[-1:]]),
        state_names=channels,
        action_names=channels,
        cameras={},
        provenance={
            "kind": "retimed",
            "source_type": controls.about.source_type,
            "derived_from": origin.source_type,
            "valid": True,
            "success": True,
            "state": "target",
            "task": origin.task,
            "task_config": origin.config,
            "seed": origin.seed,
            "backend": origin.backend,
            "joint_names": robot.joint_names,
            "cameras": calibration,
        },
    )
