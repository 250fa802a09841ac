"""Reels of bags, exported takes and RoboTwin episodes."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np

from wsp_core.clock import TASK3_FRAME_TICKS, TICK_HZ
from wsp_core.io.json_text import read_json_object
from wsp_core.robot import Vector
from wsp_core.validation.report import validate_trace
from wsp_core.world import RgbImage
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.episodes.files import ROW_FPS
from wsp_data.episodes.hdf5 import open_episode
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, TRACE_FILE, build_trace
from wsp_data.media.video import decode_jpeg, frame_times_s
from wsp_data.review.episode import CameraTrack, Json, ReviewEpisode, plot, success_text
from wsp_data.sources.arm_sampling import joint_rows
from wsp_data.sources.episode_data import channel_names
from wsp_data.sources.hdf5_episode import episode_origin


def _add_joints(reel: ReviewEpisode, names: Sequence[str], **tables: Vector) -> None:
    for column, name in enumerate(names):
        reel.channels |= {
            f"{role}.{name}": table[:, column].tolist() for role, table in tables.items()
        }
        unit = "share open" if name.endswith("gripper") else "rad" if "joint" in name else None
        reel.plots.append(plot(name, unit, **{role: f"{role}.{name}" for role in tables}))


def _two_arms(columns: int) -> list[str]:
    names = channel_names(dict.fromkeys(("left", "right"), columns // 2 - 1))
    return names if len(names) == columns else [f"value_{n}" for n in range(columns)]


def _add_trace(reel: ReviewEpisode, trace: Json, rows_per_frame: int) -> None:
    report = validate_trace(trace)
    found = {
        f["index"]: (tone, f)
        for tone, key in (("warning", "warnings"), ("fail", "failures"))
        for f in report[key]
    }
    reel.problems += [
        f["message"] for f in (*report["failures"], *report["warnings"]) if f["index"] is None
    ]
    for index, entry in enumerate(trace.get("command_log") or (), start=1):
        tone, finding = found.get(index, ("pass", None))
        label = f"{index}. {entry.get('arm', '')} {entry.get('command')}"
        label += f": {finding['check']}, {finding['message']}" if finding else ""
        if "start_frame" not in entry:  # WorldSimProbe's traces do not say when a command ran.
            reel.unsynchronised.append(label)
        elif finding or entry["command"] != "continuous":
            start, end = (entry[key] * rows_per_frame for key in ("start_frame", "end_frame"))
            reel.marks.append({"start": start + 1, "end": end, "label": label, "tone": tone})
    reel.facts |= {
        "Source": str(trace.get("source_type")),
        "Checks": "passed" if report["summary"]["trace_contract_pass"] else "failed",
        "Success": success_text(trace.get("task_success")),
    }


def reel_of_bag(path: Path) -> ReviewEpisode:
    take = load_take(path)
    info, every = take.info, take.info.frame_ticks
    times_s = [tick / TICK_HZ for tick in range(0, take.last_tick + 1, every)]
    reel = ReviewEpisode(info.take_id, info.episode.instruction, TICK_HZ / every, times_s)
    _add_trace(reel, build_trace(take), TASK3_FRAME_TICKS // every)
    for camera in info.robot.cameras:
        ages_s = (
            take.frame_ages_s(camera.name, times_s) if info.on_hardware else [0.0] * len(times_s)
        )
        captured_s = [
            round(time_s - age_s, 6) for time_s, age_s in zip(times_s, ages_s, strict=False)
        ]
        if captured_s:
            reel.films[camera.name] = CameraTrack(
                captured_s, partial(_bag_frames, take, camera.name), origin=take.bag.files[0]
            )
    if any("off its grid" in problem for problem in reel.problems):
        return reel  # With gaps, its rows cannot be placed.
    targets, measured = joint_rows(take, Fraction(every))
    names = channel_names({arm.name: len(arm.joints) for arm in info.robot.arms})
    _add_joints(reel, names, state=measured, action=targets)
    poses = np.array(
        [[item.pose.as_list() for item in s.objects] for _, _, s in take.samples(every)]
    )
    for at, item in enumerate(take.first_telemetry.objects if take.first_telemetry else ()):
        for column, axis in enumerate(("x", "y", "z", "qw", "qx", "qy", "qz")):
            reel.channels[name := f"{item.role}.{axis}"] = poses[:, at, column].tolist()
            reel.plots.append(plot(name, "m" if len(axis) == 1 else "quaternion", value=name))
    reel.facts["Action"] = "the target in force at the frame"
    return reel


def _bag_frames(take: RecordedTake, camera: str) -> Iterator[RgbImage]:
    return map(decode_jpeg, take.jpegs(camera, take.info.frame_ticks))


def reel_of_take_folder(folder: Path) -> ReviewEpisode:
    trace, video = read_json_object(folder / TRACE_FILE, "a Task 3 trace"), folder / RAW_VIDEO_FILE
    frames_s = frame_times_s(video)
    times_s = trace.get("frame_timestamps_sec") or frames_s or [0.0]
    reel = ReviewEpisode(
        folder.resolve().name,
        str(trace.get("instruction") or ""),
        float(trace.get("fps") or 10),
        times_s,
    )
    _add_trace(reel, trace, 1)
    if len(frames_s) == len(times_s):
        reel.films["head_camera"] = CameraTrack(frames_s, file=video, origin=video)
    else:
        reel.problems.append(f"{RAW_VIDEO_FILE} has {len(frames_s)} frames for {len(times_s)} rows")
    if (actions := trace.get("frame_actions")) and all(actions):
        arms = {
            key.split("_")[1]: len(trace[key]) - 1
            for key in ("initial_left_action", "initial_right_action")
            if key in trace
        }
        _add_joints(reel, channel_names(arms), action=np.array(actions, dtype=float))
    return reel


def reel_of_episode(path: Path) -> ReviewEpisode:
    with open_episode(path) as episode:
        actions, others = episode.actions(), episode.tables()
        lengths = {name: len(jpegs) for name, jpegs in episode.cameras().items()}
    times_s = [float(row / ROW_FPS) for row in range(len(actions))]
    instruction, origin = episode_origin(path)
    reel = ReviewEpisode(
        f"{origin.get('task', '')} {path.stem}".strip(), instruction, float(ROW_FPS), times_s
    )
    _add_joints(reel, _two_arms(actions.shape[1]), action=actions)
    for key, table in others.items():
        if len(table) == len(actions):
            reel.channels |= {
                f"{key}[{n}]": column.tolist()
                for n, column in enumerate(table.reshape(len(table), -1).T)
            }
    for name, count in sorted(lengths.items(), key=lambda item: item[0] != "head_camera"):
        if count == len(actions):
            reel.films[name] = CameraTrack(
                times_s, partial(_episode_frames, path, name), origin=path
            )
        else:
            reel.problems.append(f"{name} has {count} frames for {len(actions)} rows")
    reel.facts |= {"Success": success_text(None), "Time": "nominal, as RoboTwin stores none"}
    return reel


def _episode_frames(path: Path, camera: str) -> Iterator[RgbImage]:
    with open_episode(path) as episode:
        yield from episode.frames(camera)
