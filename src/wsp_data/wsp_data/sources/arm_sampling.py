"""A take as a clip."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS, TICK_HZ, TICK_NS
from wsp_core.errors import WspError
from wsp_core.geometry import rotations
from wsp_core.geometry.stereo import EYES
from wsp_core.records import Pose
from wsp_core.robot import Camera, Vector
from wsp_core.world import RgbImage, Sample
from wsp_data.bags.take import RecordedTake
from wsp_data.media.alignment import align
from wsp_data.media.video import decode_jpeg
from wsp_data.sources.episode_data import (
    EpisodeData,
    Frames,
    Sampling,
    channel_names,
    chosen_cameras,
    repeats,
)
from wsp_data.sources.gaze import gaze_features, has_gaze, stereo_cameras

_GAZE_LEFT_OUT = "its gaze is left out: the dataset has none, or the headset joined late"

# Gives a simulated camera, and a function that draws it in each of a run of states.
Studio = Callable[[str], tuple[Camera, Callable[[Iterator[Sample]], Iterator[RgbImage]]]]


def states_at(take: RecordedTake, step_ticks: Fraction) -> Iterator[tuple[Vector, Sample]]:
    """Targets and state every `step_ticks`. Between two samples they are interpolated."""
    every = int(step_ticks) if step_ticks % SAMPLE_TICKS == 0 else SAMPLE_TICKS
    wanted, before = Fraction(0), None
    for tick, targets, sample in take.samples(every):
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
        turn_rad = rotations.scaled(
            rotations.turn_between(a.pose.quat_wxyz, b.pose.quat_wxyz), share
        )
        quat_wxyz = rotations.multiply(rotations.from_rotation_vector(turn_rad), a.pose.quat_wxyz)
        pose = Pose(xyz_m=mix(a.pose.xyz_m, b.pose.xyz_m), quat_wxyz=quat_wxyz)
        objects.append(
            a.model_copy(
                update={"pose": pose, "joint_positions": mix(a.joint_positions, b.joint_positions)}
            )
        )
    return Sample(
        first.joint_names, mix(first.positions, second.positions), first.velocities, tuple(objects)
    )


def joint_rows(take: RecordedTake, step_ticks: Fraction) -> tuple[Vector, Vector]:
    """Targets and measurements, as actions."""
    robot, targets, measured = take.info.robot, [], []
    for row, sample in states_at(take, step_ticks):
        positions = dict(zip(sample.joint_names, sample.positions, strict=True))
        targets.append(robot.to_action(row))
        measured.append(robot.to_action([positions[name] for name in robot.joint_names]))
    return np.array(targets), np.array(measured)


def clip_of_take(take: RecordedTake, cut: Sampling, studio: Studio, *, valid: bool) -> EpisodeData:
    info, tally = take.info, take.tally
    fps = Fraction(cut.fps) if cut.fps else Fraction(TICK_HZ, info.frame_ticks)
    step_ticks = TICK_HZ / fps
    targets, measured = joint_rows(take, step_ticks)
    rows = len(targets) - 1
    recorded = {camera.name: camera for camera in info.robot.cameras}
    with_gaze = cut.gaze and has_gaze(take)
    eyes = stereo_cameras(take)
    names = (
        chosen_cameras(cut, list(recorded), take.bag.folder)
        if info.on_hardware
        else cut.cameras or [*recorded, *(eyes if with_gaze else ())]
    )
    grid_ns = [
        info.start_stamp_ns + math.floor(row * step_ticks * TICK_NS) for row in range(rows + 1)
    ]
    extras = gaze_features(take, grid_ns) if with_gaze else {}
    grid_ns.pop()
    start = take.first_telemetry
    poses = (
        {camera.name: camera.optical_pose.as_list() for camera in start.cameras} if start else {}
    )

    cameras: dict[str, Frames] = {}
    calibration: dict[str, dict[str, Any]] = {}
    for name in names:
        if name in EYES and not info.on_hardware:
            if name not in eyes:
                raise WspError(f"it has no {name}, unlike the VR takes: export anew with --no-gaze")
            cameras[name] = partial(_recorded, take, name, grid_ns)
            shown = list(
                align(((t, t) for t in take.ticks[topics.image(name)]), map(info.tick_at, grid_ns))
            )
            calibration[name] = take.calibration(name) | {
                "rendered": False,
                "repeated_frames": repeats([tick for tick, _ in shown]),
            }
            continue
        on_grid = (
            name in recorded
            and step_ticks % info.frame_ticks == 0
            and not (cut.size or cut.render_preset)
        )
        facts: dict[str, Any] = {
            "rendered": not (on_grid or info.on_hardware),
            "repeated_frames": 0,
        }
        if facts["rendered"]:
            camera, draw = studio(name)
            cameras[name] = partial(_drawn, take, draw, step_ticks, rows)
        else:
            camera, cameras[name] = recorded[name], partial(_recorded, take, name, grid_ns)
        facts |= {
            "intrinsics": camera.intrinsics,
            "optical_pose_at_start": poses.get(name) if camera.posed else None,
        }
        if info.on_hardware:
            shown = list(align(((stamp, stamp) for stamp in take.image_stamps_ns[name]), grid_ns))
            facts |= take.calibration(name) | {
                "repeated_frames": repeats([stamp for stamp, _ in shown])
            }
            facts["frame_ages_sec"] = [age_ns / 1e9 for _, age_ns in shown]
        calibration[name] = facts

    channels = channel_names({arm.name: len(arm.joints) for arm in info.robot.arms})
    return EpisodeData(
        instruction=info.episode.instruction,
        robot_type=info.robot.name,
        fps=fps,
        state=(measured if cut.convention == "measured" else targets)[:-1],
        action=targets[1:],
        state_names=channels,
        action_names=channels,
        cameras=cameras,
        extras=extras,
        provenance={
            "kind": "take",
            "take_id": info.take_id,
            "source_type": tally.source_type,
            "valid": valid,
            "success": tally.success,
            "state": "measured" if cut.convention == "measured" else "target",
            "operator_name": tally.operator_name,
            "undos": take.undos,
            "recording_state": take.end.state if take.end else "interrupted",
            "task": info.episode.task,
            "task_config": info.episode.config,
            "episode_id": info.episode.episode_id,
            "seed": info.episode.seed,
            **info.model_dump(
                mode="json", include={"backend", "frame_id", "renderer", "versions", "settings"}
            ),
            "joint_names": info.robot.joint_names,
            "cameras": calibration,
            "warnings": take.warnings()
            + [_GAZE_LEFT_OUT] * bool(take.ticks[topics.GAZE] and not with_gaze),
        },
    )


def _recorded(take: RecordedTake, camera: str, grid_ns: Sequence[int]) -> Iterator[RgbImage]:
    return map(decode_jpeg, take.jpegs_at(camera, grid_ns))


def _drawn(
    take: RecordedTake,
    draw: Callable[[Iterator[Sample]], Iterator[RgbImage]],
    step_ticks: Fraction,
    rows: int,
) -> Iterator[RgbImage]:
    return draw(sample for _, sample in islice(states_at(take, step_ticks), rows))
