"""Draws what the cameras saw of a qualified episode, and keeps the videos."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wsp.backends import prepare_device
from wsp.releases.episodes import episode_of, plan_of
from wsp.releases.qualification import qualify
from wsp.releases.scenes import look_of, visible_world
from wsp.releases.trials import TrialCache
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.io.json_text import Json
from wsp_core.retiming.controls import Controls
from wsp_core.world import Sample
from wsp_data.export.lerobot.dataset import read_evidence
from wsp_data.export.lerobot.episode import Video, encode
from wsp_data.export.lerobot.layout import evidence_file
from wsp_data.export.releases.records import Pictures
from wsp_data.sources.episode_data import Frames
from wsp_sim.rendering.states import arranged, draw_states

_INDEX_FILE = "film.json"


def cameras_of(
    controls: Controls, samples: Sequence[Sample], pictures: Pictures, settings: Settings
) -> tuple[dict[str, Frames], Json]:
    """What each camera saw of a replay, and its calibration."""
    world = visible_world(controls, pictures, settings)
    poses: dict[str, list[list[float]]] = {camera.name: [] for camera in world.robot.cameras}
    for _ in arranged(world, samples):
        for state in world.survey().cameras:
            poses[state.name].append([round(value, 6) for value in state.optical_pose.as_list()])
    calibration = {
        camera.name: {
            "rendered": True,
            "intrinsics": camera.intrinsics,
            "optical_pose_at_start": poses[camera.name][0],
            "optical_poses": poses[camera.name],
        }
        for camera in world.robot.cameras
    }
    return {name: partial(draw_states, world, samples, name) for name in poses}, calibration


@dataclass(frozen=True)
class VideoCache:
    """Keeps each episode's videos, by the hash of its controls, until the release is assembled."""

    trials: TrialCache
    pictures: Pictures
    settings: Settings  # For the choice of Vulkan driver.

    def folder(self, sha256: str) -> Path:
        """It exists only once all of the episode's videos are in it."""
        how = hashlib.sha256(f"{self.pictures.model_dump_json()}{self.trials.rows.fps}".encode())
        return self.trials.folder / f"{sha256}-{how.hexdigest()[:16]}"

    def render(self, sha256: str) -> None:
        """Plays the episode again and draws it. Raises `WspError` if it no longer qualifies."""
        prepare_device(self.settings)  # Before any scene is built.
        controls, rows = self.trials.load(sha256), self.trials.rows
        found, played = qualify(controls, self.trials.gate, rows.ticks(controls.ticks))
        if found.reasons:
            raise WspError(
                f"{self.trials.controls_path(sha256).name} qualified, but where it was to be drawn "
                f"{found.reasons[0].message}: use machines with one kind of processor"
            )
        cameras, calibration = cameras_of(controls, played.rows, self.pictures, self.settings)
        episode = replace(episode_of(controls, rows, None, {}), cameras=cameras)
        with claimed(folder := self.folder(sha256)):
            if not folder.exists():
                with staged(folder) as new:
                    _write_index(new, encode(new, episode, plan_of(rows)).videos, calibration)

    def copy(self, root: Path, index: int, sha256: str) -> None:
        """Takes the videos of episode `index` from the release in `root`, unless it has them."""
        if self.folder(sha256).exists():
            return
        evidence, videos = read_evidence(root / evidence_file(index)), {}
        with staged(self.folder(sha256)) as new:
            new.mkdir()
            for n, (camera, size_px) in enumerate(evidence["shape"]["camera sizes"].items()):
                videos[camera] = Video(new / f"{n}.mp4", size_px, evidence["histograms"][camera])
                name = plan_of(self.trials.rows).video_file(index, camera)
                shutil.copyfile(root / name, videos[camera].path)
            _write_index(new, videos, evidence["provenance"]["cameras"])

    def read(self, controls: Controls) -> tuple[dict[str, Video], Json]:
        """The episode's videos by camera, and for its provenance their calibration and look."""
        sha256, look = controls.sha256(), look_of(controls, self.pictures)
        index = json.loads((self.folder(sha256) / _INDEX_FILE).read_text())
        videos = {
            camera: Video(self.folder(sha256) / name, size_px, histogram)
            for camera, (name, size_px, histogram) in index["videos"].items()
        }
        looks = {"look": look.model_dump(mode="json")} if look else {}
        return videos, {"cameras": index["calibration"], **looks}


def _write_index(folder: Path, videos: dict[str, Video], calibration: Json) -> None:
    listed = {camera: (v.path.name, v.size_px, v.histogram) for camera, v in videos.items()}
    (folder / _INDEX_FILE).write_text(json.dumps({"videos": listed, "calibration": calibration}))
