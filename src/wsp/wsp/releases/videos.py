"""A qualified episode as a dataset's rows and pictures."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from wsp.releases.scenes import scene_of
from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.qualification import ReplayFrame, judge, replay
from wsp_core.retiming.records import Gate
from wsp_core.robot import CameraChoice
from wsp_core.world import RgbImage, World
from wsp_data.export.evidence import Json
from wsp_data.export.lerobot.episode import Encoded, Video, encode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.releases.controls_file import load_controls
from wsp_data.export.releases.records import Pictures, Trial
from wsp_data.sources.episode_data import EpisodeData, Frames, Sampling, channel_names
from wsp_sim.rendering import vulkan
from wsp_sim.robots import widowx
from wsp_sim.tasks.built_in import TASKS

FPS = Fraction(TICK_HZ, EPISODE_ROW_TICKS)
PLAN = DatasetPlan(cut=Sampling(convention="next_target"))

_NOTE_FILE = "film.json"


@cache
def prepare_renderer(software: bool) -> str:
    """Once in a process, and before it builds any scene."""

    return vulkan.prepare(software=software)


def clip_of(controls: Controls, cameras: dict[str, Frames], calibration: Json) -> EpisodeData:
    robot, origin = widowx.describe(CameraChoice()), controls.about.origin
    state = np.array([robot.to_action(row) for row in controls.frame_targets])
    channels = channel_names({arm.name: len(arm.joints) for arm in robot.arms})
    return EpisodeData(
        instruction=TASKS[origin.task].instruction,
        robot_type=robot.name,
        fps=FPS,
        state=state,
        action=np.vstack([state[1:], state[-1:]]),
        state_names=channels,
        action_names=channels,
        cameras=cameras,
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


def cameras_of(
    controls: Controls, frames: Sequence[ReplayFrame], pictures: Pictures
) -> tuple[dict[str, Frames], Json]:
    """What each camera saw of a replay, and its calibration."""
    world = scene_of(controls.about.origin, pictures.size_px, pictures.render_preset)
    poses: dict[str, list[list[float]]] = {camera.name: [] for camera in world.robot.cameras}
    for frame in frames:
        world.arrange(frame.sample)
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
    return {name: partial(_drawn, world, frames, name) for name in poses}, calibration


def _drawn(world: World, frames: Sequence[ReplayFrame], camera: str) -> Iterator[RgbImage]:
    for frame in frames:
        world.arrange(frame.sample)
        yield world.render(camera)


@dataclass(frozen=True)
class VideoJob:
    """An episode's videos, kept in a folder of their own until the release is put together."""

    trial: Trial
    controls_path: Path
    folder: Path
    pictures: Pictures
    gate: Gate | None
    software: bool

    def shoot(self) -> None:
        prepare_renderer(self.software)
        controls = load_controls(self.controls_path, self.trial.control_sha256)
        played = replay(scene_of(controls.about.origin), controls, self.gate)
        if reasons := judge(controls, played, self.gate).reasons:
            raise WspError(
                f"{self.controls_path.name} qualified, but where it was to be drawn "
                f"{reasons[0].message}: use machines with one kind of processor"
            )
        cameras, calibration = cameras_of(controls, played.frames, self.pictures)
        with claimed(self.folder):
            if not self.folder.exists():
                with staged(self.folder) as partial_folder:
                    videos = encode(partial_folder, clip_of(controls, cameras, {}), PLAN).videos
                    write_note(partial_folder, videos, calibration)

    def encoded(self, controls: Controls) -> Encoded:
        note = json.loads((self.folder / _NOTE_FILE).read_text())
        videos = {
            camera: Video(self.folder / name, size_px, histogram)
            for camera, (name, size_px, histogram) in note["videos"].items()
        }
        return Encoded(clip_of(controls, {}, note["calibration"]), videos)


def write_note(folder: Path, videos: dict[str, Video], calibration: Any) -> None:
    listed = {camera: (v.path.name, v.size_px, v.histogram) for camera, v in videos.items()}
    (folder / _NOTE_FILE).write_text(json.dumps({"videos": listed, "calibration": calibration}))
