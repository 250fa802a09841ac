"""Measures a humanoid's take. Its joints' targets are those of the command that it tracked."""

import numpy as np

from wsp_core.clock import SAMPLE_S
from wsp_core.quality.assessing import assess
from wsp_core.quality.motion import Limb, Motion
from wsp_core.quality.records import Assessment
from wsp_data.quality.columns import mended
from wsp_data.quality.findings import with_findings
from wsp_humanoid import g1
from wsp_humanoid.control.reference import JOINTS
from wsp_humanoid.data.sensors import check_humanoid_sensors
from wsp_humanoid.data.take import HumanoidTake


def assess_humanoid_take(take: HumanoidTake, fingerprint: str, *, valid: bool) -> Assessment:
    """If steps are missing, it has no measures."""
    about = Assessment(
        id=take.info.take_id,
        task="humanoid",
        peers=take.info.instruction,
        started_unix_s=take.info.started_unix_s,
        valid=valid,
        fingerprint=fingerprint,
    )
    about = with_findings(about, check_humanoid_sensors(take), [take.info.camera.name])
    if take.gaps():
        return about.model_copy(update={"not_checked": ("its motion, as steps are missing",)})
    commands, measured = (
        mended(np.array(rows))
        for rows in (
            [s.command[JOINTS] for s in take.steps],
            [s.state.joints_rad for s in take.steps],
        )
    )
    body = Limb("body", range(len(g1.JOINT_NAMES)))
    return assess(Motion(1 / SAMPLE_S, commands, [body], measured), about)
