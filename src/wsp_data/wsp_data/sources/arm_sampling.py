"""A take of arms as rows at a fixed rate."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS, TICK_HZ, TICK_NS
from wsp_core.errors import WspError
from wsp_core.geometry.stereo import EYES
from wsp_core.looks import Look
from wsp_core.records import Pose
from wsp_core.robot import Camera, Vector
from wsp_core.world import RgbImage, Sample
from wsp_data.bags.take import RecordedTake
from wsp_data.export.privacy import shareable_settings
from wsp_data.media.depth import DepthImage
from wsp_data.sources.episode_data import (
    DepthFrames,
    EpisodeData,
    Frames,
    Sampling,
    channel_names,
    chosen_cameras,
    frame_timing,
    shown_as_rgb,
)
from wsp_data.sources.gaze import gaze_features, has_gaze, stereo_cameras
from wsp_data.sources.observations import (
    OBJECT_POSES,
    falls_on_frames,
    measured_row,
    object_names,
    object_row,
)

_GAZE_LEFT_OUT = "its gaze is left out: the dataset has none, or the headset joined late"
_UNFLAGGED = "its corrections are not flagged, as the dataset has no intervention column"

_Layers = tuple[NDArray[np.bool_], DepthImage]  # Which pixels are the robot, and their depth.


@dataclass(frozen=True)
class DrawnCamera:
    """A simulated camera, with functions that draw what it sees in each of some states."""

    camera: Camera
    start_pose: Pose  # Of its optical frame, in the world.
    look: Look | None
    frames: Callable[[Iterator[Sample]], Iterator[RgbImage]]
    layers: Callable[[Iterator[Sample]], Iterator[_Layers]]


def _states_at(
    take: RecordedTake, step_ticks: Fraction, *, objects: bool = True
) -> Iterator[tuple[Vector, Sample]]:
    """Targets and state every `step_ticks`. Between two samples they are interpolated."""
    every = int(step_ticks) if step_ticks % SAMPLE_TICKS == 0 else SAMPLE_TICKS
    wanted, before = Fraction(0), None
    for tick, targets, sample in take.samples(every, objects=objects):
        while wanted <= tick:
            if before is None or wanted == tick:
                yield targets, sample
            else:
                share = float(1 - (tick - wanted) / every)
                yield before[0] + share * (targets - before[0]), _between(before[1], sample, share)
            wanted += step_ticks
        before = targets, sample


def _between(first: Sample, second: Sample, share: float) -> Sample:
    def mix(a: Sequence[float], b: Sequence[float]) -> list[float]:
        return [x + share * (y - x) for x, y in zip(a, b, strict=True)]

    objects = []
    for a, b in zip(first.objects, second.objects, strict=True):
        pose = a.pose.towards(b.pose, share)
        objects.append(
            a.model_copy(
                update={"pose": pose, "joint_positions": mix(a.joint_positions, b.joint_positions)}
            )
        )
    return Sample(
        first.joint_names, mix(first.positions, second.positions), first.velocities, tuple(objects)
    )


def joint_rows(take: RecordedTake, step_ticks: Fraction) -> tuple[Vector, Vector]:
    """The targets and the measured joints, each with a row every `step_ticks`, as actions."""
    robot, targets, measured = take.info.robot, array("d"), array("d")
    for row, sample in _states_at(take, step_ticks, objects=False):
        targets.extend(robot.to_action(row))
        measured.extend(measured_row(robot, sample))
    shape = (-1, len(robot.joint_names))
    return np.reshape(targets, shape), np.reshape(measured, shape)


def sample_take(
    take: RecordedTake,
    sampling: Sampling,
    drawn_camera: Callable[[str, Sampling], DrawnCamera],
    *,
    valid: bool,
) -> EpisodeData:
    """`drawn_camera` is called, with its name, for each camera whose frames the bag lacks."""
    info, tally = take.info, take.tally
    fps = Fraction(sampling.fps) if sampling.fps else Fraction(TICK_HZ, info.frame_ticks)
    step_ticks = TICK_HZ / fps
    targets, measured = joint_rows(take, step_ticks)
    grid_ns = [info.start_stamp_ns + int(n * step_ticks * TICK_NS) for n in range(len(targets))]
    with_gaze = sampling.gaze and has_gaze(take)
    extras = gaze_features(take, grid_ns) if with_gaze else {}
    grid_ns.pop()  # The last targets are only an action.
    left_out = [_GAZE_LEFT_OUT] if take.ticks[topics.GAZE] and not with_gaze else []
    if tally.source_type == "mixed" and not sampling.intervention:
        left_out.append(_UNFLAGGED)
    too_slow = [pace.describe()] if (pace := take.pace).is_too_far_behind else []

    recorded = {camera.name: camera for camera in info.robot.cameras}
    names = sampling.cameras or [*recorded, *(stereo_cameras(take) if with_gaze else ())]
    if info.on_hardware:
        names = chosen_cameras(sampling, list(recorded), take.bag.folder)
    as_recorded = falls_on_frames(step_ticks, info.frame_ticks) and not (
        sampling.size or sampling.render_preset or sampling.randomization
    )
    cameras: dict[str, Frames] = {}
    depths: dict[str, DepthFrames] = {
        name: partial(take.pixels_at, name, grid_ns) for name in names if take.is_depth(name)
    }
    facts: dict[str, dict[str, Any]] = {}
    look: dict[str, Any] = {}
    states = partial(_row_states, take, step_ticks, len(grid_ns))
    if sampling.object_poses and (first := take.first_telemetry):
        poses = np.array([object_row(sample.objects) for sample in states()])
        extras[OBJECT_POSES] = (object_names(first.objects), poses)
    for name in names:
        cameras[name] = shown_as_rgb(partial(take.pixels_at, name, grid_ns))
        if info.on_hardware:
            facts[name] = _camera_facts(take, recorded[name]) | take.calibration(name)
            facts[name] |= frame_timing(take.image_stamps_ns[name], grid_ns)
        elif name in EYES:
            facts[name] = _eye_facts(take, name, grid_ns)
        elif as_recorded and name in recorded:
            facts[name] = _camera_facts(take, recorded[name])
        else:
            drawn = drawn_camera(name, sampling)
            cameras[name], facts[name] = partial(_frames, drawn, states), _drawn_facts(drawn)
            look = {"look": drawn.look.model_dump(mode="json")} if drawn.look else {}
        for layer, key in () if name in EYES else sampling.layers_of(name).items():
            drawn = drawn_camera(name, sampling)
            facts[key] = _drawn_facts(drawn)
            if layer == "depth":
                depths[key] = partial(_depths, drawn, states)
                cameras[key] = shown_as_rgb(depths[key])
            else:
                cameras[key] = partial(_masks, drawn, states)

    channels = channel_names({arm.name: len(arm.joints) for arm in info.robot.arms})
    return EpisodeData(
        instruction=info.episode.instruction,
        robot_type=info.robot.name,
        fps=fps,
        state=(measured if sampling.convention == "measured" else targets)[:-1],
        action=targets[1:],
        state_names=channels,
        action_names=channels,
        cameras=cameras,
        extras=extras,
        depths=depths,
        provenance={
            "kind": "take",
            "take_id": info.take_id,
            "source_type": tally.source_type,
            "valid": valid,
            "success": tally.success,
            "state": "measured" if sampling.convention == "measured" else "target",
            "operator_name": tally.operator_name,
            "undos": take.undos,
            "recording_state": take.end.state if take.end else "interrupted",
            "task": info.episode.task,
            "task_config": info.episode.config,
            "episode_id": info.episode.episode_id,
            "seed": info.episode.seed,
            **info.model_dump(mode="json", include={"backend", "frame_id", "renderer", "versions"}),
            "settings": shareable_settings(info.settings),
            "joint_names": info.robot.joint_names,
            "cameras": facts,
            **look,
            **info.model_dump(mode="json", include={"policy", "fork"}, exclude_none=True),
            "warnings": too_slow + take.warnings() + left_out,
        },
    )


def _camera_facts(take: RecordedTake, camera: Camera) -> dict[str, Any]:
    states = take.first_telemetry.cameras if take.first_telemetry and camera.posed else ()
    poses = (state.optical_pose.as_list() for state in states if state.name == camera.name)
    return {
        "rendered": False,
        "repeated_frames": 0,
        "intrinsics": camera.intrinsics,
        "optical_pose_at_start": next(poses, None),
    }


def _eye_facts(take: RecordedTake, eye: str, grid_ns: Sequence[int]) -> dict[str, Any]:
    if eye not in stereo_cameras(take):
        raise WspError(f"it has no {eye}, unlike the VR takes: export anew with --no-gaze")
    timing = frame_timing(take.ticks[topics.image(eye)], map(take.info.tick_at, grid_ns))
    return take.calibration(eye) | {"rendered": False, "repeated_frames": timing["repeated_frames"]}


def _drawn_facts(drawn: DrawnCamera) -> dict[str, Any]:
    return {
        "rendered": True,
        "repeated_frames": 0,
        "intrinsics": drawn.camera.intrinsics,
        "optical_pose_at_start": drawn.start_pose.as_list(),
    }


def _row_states(take: RecordedTake, step_ticks: Fraction, rows: int) -> Iterator[Sample]:
    return (sample for _, sample in islice(_states_at(take, step_ticks), rows))


def _frames(drawn: DrawnCamera, states: Callable[[], Iterator[Sample]]) -> Iterator[RgbImage]:
    return drawn.frames(states())


def _depths(drawn: DrawnCamera, states: Callable[[], Iterator[Sample]]) -> Iterator[DepthImage]:
    return (depth_mm for _, depth_mm in drawn.layers(states()))


def _masks(drawn: DrawnCamera, states: Callable[[], Iterator[Sample]]) -> Iterator[RgbImage]:
    return (np.dstack([mask * np.uint8(255)] * 3) for mask, _ in drawn.layers(states()))
