"""A person as the poses of a few bodies. See BodyPoses.msg."""

from dataclasses import dataclass

from wsp_core.records import Pose
from wsp_humanoid.g1 import SIDES

# Each lies at the joint nearer the trunk: a thigh at the hip, a foot at the ankle.
LEG = ("thigh", "shank", "foot")
ARM = ("upper_arm", "forearm", "hand")
BODY_NAMES = ("pelvis", "chest", *(f"{side}_{part}" for side in SIDES for part in (*LEG, *ARM)))


@dataclass(frozen=True)
class BodyFrame:
    """Each body's pose in the world frame, by its name, and whether a person made it live."""

    stamp_ns: int
    poses: dict[str, Pose]
    human: bool = False
