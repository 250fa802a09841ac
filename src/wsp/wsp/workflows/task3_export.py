"""Writes takes of arms as WorldSimProbe's Task 3 folders."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.exporting import ExportNote, ExportResult
from wsp.workflows.rendering import frame_count, frames_of
from wsp.workflows.simulated_take import SimulatedTake
from wsp.workflows.sources import open_for
from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.io.progress import progress
from wsp_data.audit.labels import AuditThresholds
from wsp_data.bags.folders import latest
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.export import Exported, Footage, NotClean, export_take, recorded_footage
from wsp_data.media.arrays import npz_stream
from wsp_data.scoring.submission import masks_name
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.registry import members
from wsp_sim.rendering.states import arranged

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task3Options:
    """Which takes are exported, and with which frames."""

    settings: Settings
    thresholds: AuditThresholds
    allow_scripted: bool = False
    clean_only: bool = False
    masks: bool = False
    draw_again: bool = False  # With the settings' render preset. A `size` implies it.
    size: str = ""  # WxH in pixels.
    runner: RunnerOptions = field(default_factory=RunnerOptions)


@dataclass
class Task3Result(ExportResult):
    """It counts only the takes that were named. One that failed validation is a warning."""

    takes: list[Exported] = field(default_factory=list)


def export_task3(paths: Sequence[Path], out: Path, options: Task3Options) -> Task3Result:
    """A bag that cannot be exported is among the `errors`, and does not hold up the rest."""
    bags, result = [bag for path in paths for bag in _bags(path)], Task3Result()
    with options.runner.open(out) as runner:
        outcomes = list(runner.map(partial(_export, out, options), bags, "take"))
    for bag, outcome in zip(bags, outcomes, strict=True):
        if isinstance(outcome, NotClean):
            _log.warning("skipped: %s", outcome)
            result.skipped.append(ExportNote(str(bag), str(outcome)))
        elif isinstance(outcome, WspError):
            _log.warning("%s", outcome)
            result.errors.append(ExportNote(str(bag), str(outcome)))
        elif all(take.folder != outcome.folder for take in result.takes):
            result.takes.append(outcome)  # A crashed bag and its recovered copy are one take.
            result.episodes += 1
            result.frames += outcome.report["video"].get("frames", 0)
            result.added += not outcome.existed
            result.warnings += [ExportNote(str(outcome.folder), w) for w in _warnings(outcome)]
    return result


def _warnings(take: Exported) -> list[str]:
    """That it is invalid, and what is amiss with the recording as a whole."""
    findings = (*take.report["failures"], *take.report["warnings"])
    recording = [finding["message"] for finding in findings if finding["check"] == "recording"]
    return recording if take.valid else ["it failed validation", *recording]


def _bags(path: Path) -> list[Path]:
    try:
        return members(path)
    except WspError:
        return [path]  # Opening it will say what is wrong, in its turn.


def _export(out: Path, options: Task3Options, bag: Path) -> Exported | WspError:
    try:
        source = open_for(latest(bag), ArmBag, options.settings)
        assert isinstance(source, SimulatedTake)
        source.spool()
        with ExitStack() as stack:
            drawn = partial(_drawn_footage, stack, source, options.size)
            exported = export_take(
                source.take,
                out,
                allow_scripted=options.allow_scripted,
                clean_only=options.clean_only,
                thresholds=options.thresholds,
                footage=drawn if options.size or options.draw_again else recorded_footage,
            )
        # Masks lie beside the take's folder, which never changes.
        masks = exported.folder.with_name(masks_name(exported.folder.name))
        if options.masks and not masks.exists():
            _write_masks(source, options.size or _recorded_size(source.take), masks)
    except WspError as error:
        return error
    return exported


def _recorded_size(take: RecordedTake) -> str:
    camera = take.info.robot.cameras[0]
    return f"{camera.width_px}x{camera.height_px}"


def _drawn_footage(
    stack: ExitStack, source: SimulatedTake, size: str, take: RecordedTake
) -> Footage:
    """The trace's pixel positions stay those of the recorded size."""
    scene = source.scene((), size)
    stack.callback(scene.world.close)
    camera = scene.cameras[0]
    size = f"{camera.width_px}x{camera.height_px}"
    keys = {"size": size, "raw_size": size, "renderer": scene.renderer}
    keys["projection_size"] = _recorded_size(take)
    return Footage(partial(frames_of, scene, camera.name, TASK3_FRAME_TICKS), keys)


def _write_masks(source: SimulatedTake, size: str, path: Path) -> None:
    scene = source.scene((), size)
    camera, count = scene.cameras[0], frame_count(scene, TASK3_FRAME_TICKS)
    shape = (count, camera.height_px, camera.width_px)
    with (
        closing(scene.world) as world,
        claimed(path),
        staged(path) as unfinished,
        npz_stream(unfinished, "masks", shape, np.bool_) as write,
    ):
        for _ in progress(arranged(world, scene.states(TASK3_FRAME_TICKS)), count, "mask"):
            write(world.layers(camera.name)[0])
