"""An episode's controls as the rows of a dataset."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from wsp.releases.scenes import instruction_of, release_robot
from wsp_core.io.json_text import Json
from wsp_core.records import Record
from wsp_core.retiming.controls import Controls
from wsp_core.world import Sample
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.releases.records import Rows
from wsp_data.sources.episode_data import EpisodeData, Sampling, channel_names
from wsp_data.sources.observations import OBJECT_POSES, measured_row, object_names, object_row


class Measured(Record):
    """What a replay measured at each of an episode's rows."""

    joints: list[list[float]]
    object_names: list[str]
    objects: list[list[float]]

    @classmethod
    def of(cls, controls: Controls, samples: Sequence[Sample]) -> "Measured":
        """In the columns that an export has."""
        robot = release_robot(controls.stored)
        return cls(
            joints=[measured_row(robot, sample) for sample in samples],
            object_names=object_names(samples[0].objects),
            objects=[object_row(sample.objects) for sample in samples],
        )


def plan_of(rows: Rows) -> DatasetPlan:
    """That of a release's dataset."""
    return DatasetPlan(cut=Sampling(convention=rows.convention, object_poses=rows.object_poses))


def episode_of(
    controls: Controls, rows: Rows, measured: Measured | None, drawn: Json
) -> EpisodeData:
    """It has no cameras. `drawn` is what its provenance says of them.

    Its action is the next row's targets. Without `measured`, its state is its own targets.
    """
    robot, about, origin = release_robot(controls.stored), controls.about, controls.about.origin
    targets = np.array([robot.to_action(r) for r in controls.positions[rows.ticks(controls.ticks)]])
    channels = channel_names({arm.name: len(arm.joints) for arm in robot.arms})
    state, extras = targets, {}
    if measured and rows.convention == "measured":
        state = np.array(measured.joints)
    if measured and rows.object_poses:
        extras[OBJECT_POSES] = (measured.object_names, np.array(measured.objects))
    kind = "augmented" if about.placement else "retimed"
    return EpisodeData(
        instruction=instruction_of(controls),
        robot_type=robot.name,
        fps=Fraction(rows.fps),
        state=state,
        action=np.vstack([targets[1:], targets[-1:]]),
        state_names=channels,
        action_names=channels,
        cameras={},
        extras=extras,
        provenance={
            "kind": kind if about.source_type == "derived" else origin.kind,
            "source_type": about.source_type,
            "derived_from": origin.source_type,
            "valid": True,
            "success": True,
            "state": "target" if state is targets else "measured",
            "task": origin.task,
            "task_config": origin.config,
            "seed": origin.seed,
            "backend": origin.backend,
            "joint_names": robot.joint_names,
            "cameras": {},
            **drawn,
        },
    )
