"""From parameter values to a humanoid's conditions, motion, world and take."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.settings import installation
from wsp.settings.configuration import find_config
from wsp.settings.models import Settings
from wsp_core.io.documents import read_document
from wsp_core.robot import Camera, Vector
from wsp_core.takes import new_take_id
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.takes import HumanoidInfo, follow_camera
from wsp_sim.rendering import vulkan

if TYPE_CHECKING:
    from wsp_humanoid.motions.files import Motion
    from wsp_humanoid.sim.world import HumanoidWorld

_PACKAGES = ("example-robot-data", "fast-simplification", "mink", "onnxruntime")


def conditions_of(settings: Settings, seed: int = 0) -> Conditions:
    conditions = Conditions(
        delay_s=settings.delay,
        jitter_s=settings.jitter,
        action_delay_s=settings.action_delay,
        push_n=settings.push,
        predict=settings.predict,
        seed=seed,
    )
    conditions.check()
    return conditions


def open_motion(path: str | Path, settings: Settings) -> "Motion":
    from wsp_humanoid.motions.files import read_motion
    from wsp_humanoid.motions.skeletons import Skeleton

    def skeleton() -> Skeleton:
        return read_document(find_config("skeletons", settings.skeleton), Skeleton, "up: y")

    return read_motion(Path(path).expanduser(), skeleton, settings.motion_from, settings.motion_to)


def renderer(settings: Settings) -> str:
    """Call it before the first world is built."""
    return _renderer(settings.software_render, settings.render_timeout)


@cache
def _renderer(software: bool, deadline_s: float) -> str:
    return f"fast on {vulkan.prepare(software=software, deadline_s=deadline_s)}"


def build_world(
    start_pose_rad: Sequence[float] | Vector, camera: Camera | None = None
) -> "HumanoidWorld":
    from wsp_humanoid.sim.world import HumanoidWorld

    return HumanoidWorld(start_pose_rad, camera)


def versions() -> dict[str, str]:
    found = installation.versions()
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def new_info(
    name: str, settings: Settings, network: Network, conditions: Conditions, drawn_by: str
) -> HumanoidInfo:
    """`name` is the motion's, or empty for a live source."""
    now_ns, safe = time.time_ns(), re.sub(r"[^\w-]+", "_", name)[:60]
    return HumanoidInfo(
        take_id=new_take_id(f"humanoid__{safe or 'live'}", now_ns),
        instruction=f"Follow the motion {safe}." if name else "Follow the operator's motion.",
        started_unix_s=now_ns / 1e9,
        start_stamp_ns=now_ns,
        start_pose_rad=tuple(conditions.start_pose_rad()),
        camera=follow_camera(settings.follow_camera_size),
        conditions=conditions,
        policy=network.path.name,
        policy_sha256=network.sha256,
        renderer=drawn_by,
        versions=versions(),
    )
