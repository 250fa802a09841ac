"""Clips, BVH files and recorded takes, all as the robot's own motion."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp_core import extras, topics
from wsp_core.clock import SAMPLE_S
from wsp_core.errors import WspError
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import Bag, first_topic
from wsp_data.export.curation import why_ruled_out
from wsp_humanoid.bodies import BodyFrame
from wsp_humanoid.control.guard import ReferenceGuard
from wsp_humanoid.control.reference import STALE_S, ReferenceFrame
from wsp_humanoid.motions.files import Motion
from wsp_humanoid.sim import model

_log = logging.getLogger(__name__)

_SHORTEST_S = 0.5


def open_clips(paths: Sequence[Path], settings: Settings) -> list[Motion]:
    """A folder stands for the motions and takes in it. Raises `WspError` for one that is unfit.

    As in an export, each counts once, and a take that is labelled bad or discarded is left out.
    """
    found = [latest(path) for given in paths for path in _in_folder(given.expanduser())]
    clips = []
    for path in {path.resolve(): path for path in found}.values():
        if reason := why_ruled_out(path):
            _log.warning(f"skipped {path.name}: {reason}")
            continue
        frames = _frames_of_take(path) if path.is_dir() else _frames(path, settings)
        if not (stretches := _stretches(path.stem, frames)):
            raise WspError(f"{path} has no motion that the robot could follow: leave it out")
        clips += stretches
    if not clips:
        raise WspError("every take is labelled bad or discarded: give other --motions")
    return clips


def _in_folder(path: Path) -> list[Path]:
    if not path.is_dir() or _is_take(path):
        return [path]
    takes = [found for found in sorted(path.glob("[!.]*/")) if found.is_dir() and _is_take(found)]
    if not (found := [*(file for file in setup.motion_files(path) if file != path), *takes]):
        raise WspError(f"{path} has no .bvh file, .npz clip or humanoid's take: give one that has")
    return found


def _is_take(folder: Path) -> bool:
    if not any(folder.glob("*.mcap*")) and not any(folder.glob("*.db3")):
        return False
    return first_topic(folder) == topics.HUMANOID_TAKE


def _frames(path: Path, settings: Settings) -> list[ReferenceFrame]:
    motion = setup.open_motion(path, settings)
    if not motion.is_of_person:
        return [frame for frame in motion.frames() if isinstance(frame, ReferenceFrame)]
    extras.require("humanoid", "mink")
    from wsp_humanoid.retargeting.whole_body import Retargeter

    follow = Retargeter().follow
    return [done for f in motion.frames() if isinstance(f, BodyFrame) and (done := follow(f))]


def _frames_of_take(path: Path) -> list[ReferenceFrame]:
    from wsp.recording.humanoid_messages import to_frame

    return [to_frame(message.decode()) for message in Bag(path).messages(topics.REFERENCE)]


def _stretches(name: str, frames: Iterable[ReferenceFrame]) -> list[Motion]:
    """Of those that the tracker would follow, cut at each pause, with a row for each step."""
    guard, clips = ReferenceGuard(model.limits_rad()), []
    used = [frame for frame in frames if guard.judge(frame)]
    times_s = np.array([(frame.stamp_ns - used[0].stamp_ns) / 1e9 for frame in used])
    rows = np.array([[*frame.root.as_list(), *frame.joints_rad] for frame in used])
    cuts = 1 + np.flatnonzero((np.diff(times_s) > STALE_S) | (np.diff(times_s) <= 0))
    for at_s, own in zip(np.split(times_s, cuts), np.split(rows, cuts), strict=True):
        if len(at_s) and at_s[-1] - at_s[0] >= _SHORTEST_S:
            frame_s = max(SAMPLE_S, float(np.median(np.diff(at_s))))
            grid_s = np.arange(at_s[0], at_s[-1], frame_s)
            nearest = np.interp(grid_s, at_s, np.arange(len(at_s))).round().astype(int)
            clips.append(Motion(name, frame_s, own[nearest]))
    return clips
