"""`wsp humanoid track`: one motion, and its bag or video if asked for."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp_core.clock import SAMPLE_S, TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.files import locked, staged, writable_folder
from wsp_core.io.progress import progress
from wsp_core.world import RgbImage
from wsp_data.media.video import write_video
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Step
from wsp_humanoid.motions.files import MotionFrame
from wsp_humanoid.playthrough import Playthrough, RunReport
from wsp_humanoid.sim.startup import build_world
from wsp_humanoid.takes import HumanoidInfo, follow_camera

_VIDEO_TICKS = 10


def track(
    path: Path, settings: Settings, *, seed: int, record: bool, video: Path | None
) -> tuple[RunReport, Path | None]:
    """Tracks a motion file with no graph. Returns the report, and the bag if it was recorded."""
    conditions, network = setup.conditions_of(settings, seed), Network(settings.policy)
    motion = setup.open_motion(path, settings)
    if video and video.exists():
        raise WspError(f"{video} already exists: choose another --video")
    renderer = setup.renderer(settings) if record or video else ""
    camera = follow_camera(settings.follow_camera_size) if renderer else None
    world = build_world(conditions.start_pose_rad(), camera)
    run, bag = Playthrough(motion, world, network, conditions), None
    steps = run.steps()
    if record:
        info = setup.new_info(motion.name, settings, network, conditions, renderer)
        bag = Path(settings.bag_root).expanduser().absolute() / info.take_id
        steps = _recorded(run, world.render, info, settings)
    steps = progress(steps, math.ceil(run.end_s / SAMPLE_S) + 1, "step")
    if video:
        with locked(writable_folder(video.parent, "--video")), staged(video) as partial:
            pictures = (world.render() for step in steps if step.tick % _VIDEO_TICKS == 0)
            write_video(partial, pictures, Fraction(TICK_HZ, _VIDEO_TICKS))
    for _ in steps:
        pass
    return run.report(), bag


def _recorded(
    run: Playthrough, render: Callable[[], RgbImage], info: HumanoidInfo, settings: Settings
) -> Iterator[Step]:
    from wsp.recording import humanoid_messages as messages
    from wsp.recording.humanoid_recorder import HumanoidRecorder
    from wsp.recording.serializing import exact_cdr

    def store(frame: MotionFrame) -> None:
        stamped = replace(frame, stamp_ns=info.start_stamp_ns + frame.stamp_ns)
        recorder.store(messages.topic_of(frame), exact_cdr(messages.of_frame(stamped)))

    recorder = HumanoidRecorder(settings)
    recorder.open(info)
    for step in run.steps(store):
        recorder.add(step, render)
        yield step
    cause = "the robot fell" if step.mode == "fallen" else ""
    end, _ = recorder.close("finished", run.tracker.guard.skipped, cause=cause)
    if end.state == "interrupted":
        raise WspError(end.cause)
