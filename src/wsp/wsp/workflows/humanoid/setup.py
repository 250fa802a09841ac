"""From the settings to a humanoid's conditions, motion, world and take."""

import re
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.settings import installation
from wsp.settings.configuration import find_config
from wsp.settings.models import Settings
from wsp_core.io.documents import read_document
from wsp_core.takes import new_take_id
from wsp_humanoid.control.faults import Conditions
from wsp_humanoid.control.policy import Network
from wsp_humanoid.sim.startup import prepare_renderer
from wsp_humanoid.takes import HumanoidInfo, follow_camera

if TYPE_CHECKING:
    from wsp_humanoid.motions.files import Motion

_PACKAGES = ("example-robot-data", "fast-simplification", "mink", "onnxruntime")


def conditions_of(settings: Settings, seed: int = 0) -> Conditions:
    """The faults to inject. Raises `WspError` if the action delay is not whole control steps."""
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
    """The stretch of a BVH or npz file that the settings ask for. Raises `WspError` if unfit."""
    from wsp_humanoid.motions.files import read_motion
    from wsp_humanoid.motions.skeletons import Skeleton

    def skeleton() -> Skeleton:
        return read_document(find_config("skeletons", settings.skeleton), Skeleton, "up: y")

    return read_motion(Path(path).expanduser(), skeleton, settings.motion_from, settings.motion_to)


def motion_files(path: Path) -> list[Path]:
    """A folder stands for the motions in it. One with none is refused like any other non-motion."""
    found = (file for file in path.glob("[!.]*") if file.suffix.lower() in (".bvh", ".npz"))
    return sorted(found) or [path]


def renderer(settings: Settings) -> str:
    """Chooses and names the Vulkan device. Call it before a world with a camera is built."""
    return prepare_renderer(software=settings.software_render, deadline_s=settings.render_timeout)


def versions() -> dict[str, str]:
    """The installed versions of the packages that decide a humanoid's run."""
    found = installation.versions()
    for name in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def new_info(
    name: str, settings: Settings, network: Network, conditions: Conditions, renderer: str
) -> HumanoidInfo:
    """The metadata of a take that opens now. `name` is the motion's, or empty if it is live."""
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
        renderer=renderer,
        versions=versions(),
    )
