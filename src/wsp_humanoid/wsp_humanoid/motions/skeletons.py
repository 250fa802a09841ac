"""From a BVH file's own names, units, axes and rest pose to the bodies of BodyPoses.msg."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from scipy.spatial.transform import Rotation

from wsp_core.errors import WspError, unknown_name
from wsp_core.io.text import lower_keys
from wsp_core.robot import Vector
from wsp_humanoid.bodies import ARM, BODY_NAMES, LEG
from wsp_humanoid.g1 import SIDES
from wsp_humanoid.motions.bvh import Bvh

Axis = Annotated[
    Literal["x", "y", "z", "-x", "-y", "-z"],
    BeforeValidator(lambda text: str(text).strip().lower().removeprefix("+")),
]

_LEG_M = (0.3, 1.3)


class Skeleton(BaseModel):
    """A file in config/skeletons: a rig's unit, its axes, and the joint for each body."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    unit_m: float = Field(gt=0, allow_inf_nan=False)
    up: Axis
    forward: Axis  # Of the rest pose.
    rest_frame: int | None = Field(default=None, ge=0)  # None is the hierarchy's own pose.
    bodies: Annotated[
        dict[str, str], BeforeValidator(lambda v: lower_keys(v) if isinstance(v, dict) else v)
    ]

    @model_validator(mode="after")
    def _check(self) -> "Skeleton":
        if self.up[-1] == self.forward[-1]:
            raise ValueError("up and forward lie along one axis: change one")
        if unknown := [name for name in self.bodies if name not in BODY_NAMES]:
            raise ValueError(unknown_name("body", unknown[0], BODY_NAMES))
        if missing := [name for name in BODY_NAMES if name not in self.bodies]:
            raise ValueError(f"bodies lacks {', '.join(missing)}: name a joint for each")
        return self

    @property
    def to_ros(self) -> Any:
        """The `Rotation` from the file's axes to x forward, y left and z up."""
        forward, up = (
            np.eye(3)["xyz".index(axis[-1])] * (-1 if "-" in axis else 1)
            for axis in (self.forward, self.up)
        )
        return Rotation.from_matrix([forward, np.cross(up, forward), up])


def body_poses(bvh: Bvh, rows: Vector, skeleton: Skeleton, source: str) -> Vector:
    """The rows as (frames, `BODY_NAMES`, 7): position in metres, then a wxyz quaternion."""
    if (at := skeleton.rest_frame) is not None and at >= len(bvh.rows):
        raise WspError(f"{source} has no frame {at}: change the skeleton's rest_frame")
    index = {body: _find(bvh, name, body, source) for body, name in skeleton.bodies.items()}
    axes, rest = skeleton.to_ros, bvh.poses(None if at is None else bvh.rows[at : at + 1])
    rest_m = {body: axes.apply(rest[n][0][0]) * skeleton.unit_m for body, n in index.items()}
    _check_rest_pose(rest_m, source)
    from_t_pose, moving, columns = _from_t_pose(rest_m), bvh.poses(rows), []
    for body in BODY_NAMES:
        positions, turns = moving[index[body]]
        turns = axes * turns * rest[index[body]][1][0].inv() * axes.inv() * from_t_pose[body]
        xyz_m = axes.apply(positions) * skeleton.unit_m
        columns.append(np.hstack([xyz_m, turns.as_quat()[:, [3, 0, 1, 2]]]))
    return np.stack(columns, axis=1)


def _find(bvh: Bvh, name: str, body: str, source: str) -> int:
    """In any letter case, and with or without a prefix such as `rig:`."""
    for number, joint in enumerate(bvh.joints):
        if joint.name and name.lower() in (
            joint.name.lower(),
            joint.name.lower().rpartition(":")[2],
        ):
            return number
    known = unknown_name("joint", name, (joint.name for joint in bvh.joints if joint.name))
    raise WspError(f"{source} needs another --skeleton, for {body}: {known}")


def _check_rest_pose(rest_m: dict[str, Vector], source: str) -> None:
    leg_m = rest_m["left_thigh"] - rest_m["left_foot"]
    length_m = float(np.linalg.norm(leg_m))
    if not _LEG_M[0] <= length_m <= _LEG_M[1]:
        raise WspError(f"{source} would have legs of {length_m:.3g} m: mend the skeleton's unit_m")
    across_m = rest_m["left_thigh"] - rest_m["right_thigh"]
    if leg_m[2] < 0.8 * length_m or across_m[1] <= 0.8 * np.linalg.norm(across_m):
        raise WspError(
            f"{source} does not stand upright and face forward at rest: "
            "mend the skeleton's up and forward, or give it a rest_frame"
        )


def _from_t_pose(rest_m: dict[str, Vector]) -> dict[str, Any]:
    """A rest pose may have its legs apart or its arms down. Feet and hands go with their limbs."""
    turns = dict.fromkeys(BODY_NAMES, Rotation.identity())
    for side, outwards in zip(SIDES, (1, -1), strict=True):
        for limb, straight in ((LEG, (0, 0, -1)), (ARM, (0, outwards, 0))):
            upper, lower, end = (f"{side}_{part}" for part in limb)
            for body, start, stop in (
                (upper, upper, lower),
                (lower, lower, end),
                (end, lower, end),
            ):
                if not (bone_m := rest_m[stop] - rest_m[start]).any():
                    raise WspError(f"{start} and {stop} lie at one place: mend the skeleton")
                turns[body] = Rotation.align_vectors([bone_m], [straight])[0]
    return turns
