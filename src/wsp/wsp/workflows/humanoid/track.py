"""`wsp humanoid track`: one motion, and its bag or video if asked for."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup as setting
from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.io.files import locked, staged, writable_folder
from wsp_data.media.video import write_video
from wsp_humanoid.control.policy import Network
from wsp_humanoid.control.tracking import Step
from wsp_humanoid.playthrough import Playthrough
from wsp_humanoid.takes import HumanoidInfo, follow_camera

if TYPE_CHECKING:
    from wsp_humanoid.sim.world import HumanoidWorld

_VIDEO_TICKS = 10


def track(
    path: Path,
    settings: Settings,
    *,
    seed: int,
    record: bool,
    video: Path | None,
) -> dict[str, Any]:
    conditions, network = setting.conditions_of(settings, seed), Network(settings.policy)
    motion = setting.open_motion(path, settings)
    if video and video.exists():
        raise WspError(f"{video} already exists: choose another --video")
    drawn_by = setting.renderer(settings) if record or video else ""
    camera = follow_camera(settings.follow_camera_size) if drawn_by else None
    world = setting.build_world(conditions.start_pose_rad(), camera)
    run, files = Playthrough(motion, world, network, conditions), {}
    if record:
        info = setting.new_info(motion.name, settings, network, conditions, drawn_by)
        files["bag"] = str(Path(settings.bag_root).expanduser().absolute() / info.take_id)
    steps = _recorded(run, world, info, settings) if record else run.steps()
    if video:
        with locked(writable_folder(video.parent, "--video")), staged(video) as partial:
            pictures = (world.render() for step in steps if step.tick % _VIDEO_TICKS == 0)
            write_video(partial, pictures, Fraction(TICK_HZ, _VIDEO_TICKS))
        files["video"] = str(video)
    for _ in steps:
        pass
    return run.report() | files


def _recorded(
    run: Playthrough, world: "HumanoidWorld", info: HumanoidInfo, settings: Settings
) -> Iterator[Step]:

    from wsp.recording import humanoid_messages as messages
    from wsp.recording.humanoid import HumanoidRecording
    from wsp.recording.serializing import exact_cdr

    def store(frame: Any) -> None:
        stamped = replace(frame, stamp_ns=info.start_stamp_ns + frame.stamp_ns)
        recording.store(messages.topic_of(frame), exact_cdr(messages.of_frame(stamped)))

    recording = HumanoidRecording(info, settings)
    for step in run.steps(store):
        recording.add(step, world.render)
        yield step
    cause = "the robot fell" * (step.mode == "fallen")
    recording.close(recording.ending("finished", run.tracker.guard.skipped, cause=cause))
