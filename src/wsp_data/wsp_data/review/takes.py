"""A take of arms on the review page, from its bag or from its Task 3 folder."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from wsp_core import topics
from wsp_core.augmenting.subtasks import Moment, find_subtasks
from wsp_core.clock import TASK3_FRAME_TICKS, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.policies.records import Driver
from wsp_core.records import Telemetry
from wsp_core.scene import SceneSpec
from wsp_core.world import RgbImage
from wsp_data.bags.predictions import MODELS, beside_take, saved_predictions
from wsp_data.bags.rollouts import drivers_of
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.report import typed_report, validate_trace
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, build_trace, read_trace
from wsp_data.media.depth import GREY_SCALE
from wsp_data.media.video import frame_times_s, read_video
from wsp_data.review.episode import CameraTrack, ReviewEpisode, plot, success_text
from wsp_data.sources.arm_sampling import joint_rows
from wsp_data.sources.episode_data import channel_names


def _add_trace(review: ReviewEpisode, trace: Json, rows_per_frame: int) -> None:
    report = validate_trace(trace)
    found = {
        f["index"]: (tone, f)
        for tone, key in (("warning", "warnings"), ("fail", "failures"))
        for f in report[key]
    }
    review.reasons = typed_report(report, Path()).reasons
    review.problems += [found["message"] for found in report["warnings"] if found["index"] is None]
    for fault in (f for f in report["failures"] if "subject" in f):
        review.mark_failure(fault["start_s"], fault["end_s"], fault["message"])
    for index, entry in enumerate(trace.get("command_log") or (), start=1):
        tone, finding = found.get(index, ("pass", None))
        label = f"{index}. {entry.get('arm', '')} {entry.get('command')}"
        label += f": {finding['check']}, {finding['message']}" if finding else ""
        if "start_frame" not in entry:  # WorldSimProbe's traces do not say when a command ran.
            review.unsynchronised.append(label)
        elif finding or entry["command"] != "continuous":
            start, end = (entry[key] * rows_per_frame for key in ("start_frame", "end_frame"))
            review.marks.append({"start": start + 1, "end": end, "label": label, "tone": tone})
    review.facts |= {
        "Status": report["status"],
        "Origin": str(trace.get("origin") or "not recorded"),
        "Source": str(trace.get("source_type")),
        "Success": success_text(trace.get("task_success")),
    }


def _add_drivers(review: ReviewEpisode, take: RecordedTake) -> None:
    """A mark wherever the operator drove, and where the policy failed."""
    info, drivers = take.info, drivers_of(take)
    assert info.policy is not None
    review.facts["Policy"] = info.policy.name
    if info.fork:
        review.facts["Corrects"] = f"{info.fork.take_id} from {info.fork.tick / TICK_HZ:g} s"
    review.channels["driver"] = [
        drivers[tick].name if tick in drivers else ""
        for tick in range(0, take.last_tick + 1, info.frame_ticks)
    ]
    for (name, error), run in groupby(drivers, lambda tick: _state_of(drivers[tick])):
        rows = [-(-tick // info.frame_ticks) for tick in run]
        label, tone = (error, "fail") if error else ("The operator drove", "pass")
        if error or name == "operator":
            review.marks.append({"start": rows[0], "end": rows[-1], "label": label, "tone": tone})
        if error:
            review.problems.append(error)


def _state_of(driver: Driver) -> tuple[str, str]:
    return driver.name, driver.cause if driver.failed else ""


def _add_subtasks(review: ReviewEpisode, take: RecordedTake, scene: SceneSpec) -> None:
    """Those that `wsp augment` would move."""
    moments = []
    for message in take.messages(topics.TELEMETRY):
        state = Telemetry.model_validate(message.decode())
        tools = {arm.name: arm.tool_pose for arm in state.arms}
        holding = {arm.name: arm.holding for arm in state.arms}
        moments.append(Moment.of(state.tick, tools, holding, state.objects))
    try:
        subtasks = find_subtasks(moments, scene) if moments else []
    except WspError as error:
        review.facts["Subtasks"] = str(error)
        return
    for number, subtask in enumerate(subtasks, 1):
        start, end = (
            moments[n].tick // take.info.frame_ticks for n in (subtask.start, subtask.end)
        )
        label = f"Subtask {number}, {subtask}"
        review.marks.append({"start": start, "end": end, "label": label, "tone": "subtask"})


def _predicted_track(take: RecordedTake, video: Path, times_s: list[float]) -> CameraTrack:
    """The head camera with the prediction to its right, for as long as that lasts."""
    count, repeats = len(frame_times_s(video)), TASK3_FRAME_TICKS // take.info.frame_ticks
    rows = min(len(times_s), count * repeats)

    def frames() -> Iterator[RgbImage]:
        pairs = beside_take(take, (rgb for _, rgb in read_video(video)), 0)
        return islice((pair for pair in pairs for _ in range(repeats)), rows)

    return CameraTrack([*times_s[:rows], *[None] * (len(times_s) - rows)], frames, origin=video)


def review_take(take: RecordedTake, scene: SceneSpec | None = None) -> ReviewEpisode:
    """A row for each recorded frame, and a mark for each command and subtask.

    `scene` is for a take that does not store its own.
    """
    info, every = take.info, take.info.frame_ticks
    times_s = [tick / TICK_HZ for tick in range(0, take.last_tick + 1, every)]
    review = ReviewEpisode(info.take_id, info.episode.instruction, TICK_HZ / every, times_s)
    _add_trace(review, build_trace(take), TASK3_FRAME_TICKS // every)
    if info.policy:
        _add_drivers(review, take)
    if scene := info.scene or scene:
        _add_subtasks(review, take, scene)
    for name in (camera.name for camera in info.robot.cameras):
        ages_s = take.frame_ages_s(name, times_s) if info.on_hardware else [0.0] * len(times_s)
        captured_s = [round(at_s - age_s, 6) for at_s, age_s in zip(times_s, ages_s, strict=False)]
        if captured_s:
            frames = partial(take.frames, name, every)
            review.cameras[name] = CameraTrack(captured_s, frames, origin=take.bag.files[0])
        if take.is_depth(name):
            review.facts[name] = f"depth, shown {GREY_SCALE}"
    for model, video in saved_predictions(take.bag.folder).items():
        review.cameras[f"beside {MODELS[model]}"] = _predicted_track(take, video, times_s)
    if any("off its grid" in reason for reason in review.reasons):
        return review  # With gaps, its rows cannot be placed.
    targets, measured = joint_rows(take, Fraction(every))
    names = channel_names({arm.name: len(arm.joints) for arm in info.robot.arms})
    review.add_joints(names, state=measured, action=targets)
    poses = np.array(
        [[item.pose.as_list() for item in s.objects] for _, _, s in take.samples(every)]
    )
    for at, item in enumerate(take.first_telemetry.objects if take.first_telemetry else ()):
        for column, axis in enumerate(("x", "y", "z", "qw", "qx", "qy", "qz")):
            review.channels[name := f"{item.role}.{axis}"] = poses[:, at, column].tolist()
            review.plots.append(plot(name, "m" if len(axis) == 1 else "quaternion", value=name))
    review.facts["Action"] = "the target in force at the frame"
    return review


def review_take_folder(folder: Path) -> ReviewEpisode:
    """As `review_take`, with no measured joints, as a trace has only the targets."""
    trace, video = read_trace(folder), folder / RAW_VIDEO_FILE
    frames_s = frame_times_s(video)
    times_s = trace.get("frame_timestamps_sec") or frames_s or [0.0]
    instruction, fps = str(trace.get("instruction") or ""), float(trace.get("fps") or 10)
    review = ReviewEpisode(folder.resolve().name, instruction, fps, times_s)
    _add_trace(review, trace, 1)
    if len(frames_s) == len(times_s):
        review.cameras["head_camera"] = CameraTrack(frames_s, file=video, origin=video)
    else:
        review.problems.append(
            f"{RAW_VIDEO_FILE} has {len(frames_s)} frames for {len(times_s)} rows"
        )
    if (actions := trace.get("frame_actions")) and all(actions):
        arms = {
            key.split("_")[1]: len(trace[key]) - 1
            for key in ("initial_left_action", "initial_right_action")
            if key in trace
        }
        review.add_joints(channel_names(arms), action=np.array(actions, dtype=float))
    return review
