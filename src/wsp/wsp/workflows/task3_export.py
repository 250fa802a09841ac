"""Writes takes of arms as WorldSimProbe's Task 3 folders."""

import json
import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from wsp import __version__
from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.assessing import flagged
from wsp.workflows.export_reading import reading, spool
from wsp.workflows.exporting import ExportNote, ExportResult, log_notes
from wsp.workflows.rendering import frame_count, frames_of
from wsp.workflows.simulated_take import SimulatedTake
from wsp.workflows.sources import open_for
from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.io.json_text import Json
from wsp_core.io.progress import progress
from wsp_core.looks import Aspect, Randomization
from wsp_core.quality.records import FlagName
from wsp_data.audit.labels import AuditThresholds
from wsp_data.bags.take import RecordedTake
from wsp_data.export.curation import LeftOut, Unfit, cautions, copy_of, counted_twice, why_ruled_out
from wsp_data.export.disk import DiskFull, writing_to
from wsp_data.export.task3 import export
from wsp_data.export.task3.copies import held_recordings
from wsp_data.export.task3.export import Exported, Footage, Outline
from wsp_data.export.task3.trace import ROW_FILE, masks_name
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.media.arrays import npz_stream
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.gathering import gather
from wsp_data.sources.memory import Memory
from wsp_sim.rendering.states import arranged

_log = logging.getLogger(__name__)

# What may be randomised. A camera stays, as the trace has the tools' places in its picture.
TASK3_ASPECTS: tuple[Aspect, ...] = ("textures", "lights")

_REPLACED = "the take has gone on since it was exported, so its folder was replaced"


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
    include_bad: bool = False
    skip_flagged: tuple[FlagName, ...] = ()
    skip_copies: bool = False
    randomization: Randomization | None = None


@dataclass
class Task3Result(ExportResult):
    """It counts only the takes that were named. One that failed validation is a warning."""

    takes: list[Exported] = field(default_factory=list)


def export_task3(paths: Sequence[Path], out: Path, options: Task3Options) -> Task3Result:
    """A bag that cannot be exported is among the `errors`, and does not hold up the rest."""
    gathered, result = gather(paths).without_sample(), Task3Result()
    whereabouts = Whereabouts(out, [Path(options.settings.bag_root)])
    whereabouts.note_takes(gathered)
    gathered.sources |= dict.fromkeys(gathered.errors, False)  # Opening one says what is wrong.
    question = json.dumps(["task3", __version__, options.thresholds.model_dump()])
    memories, jobs = {bag: Memory(bag) for bag in gathered.sources}, []
    poor, recordings = flagged([*memories], options.skip_flagged, None), held_recordings(out)
    is_choosy = bool(options.skip_flagged or options.skip_copies)
    for bag, in_folder in gathered.sources.items():
        try:
            outline = _recalled(bag, memories[bag].recall(question), options)
            is_new = is_choosy and not (out / memories[bag].take_id() / ROW_FILE).is_file()
            if is_new and bag in poor:
                raise LeftOut(poor[bag])
            if is_new and (options.skip_copies or "duplicate" in options.skip_flagged):
                if not outline and (first := _outline(bag, options)):
                    memories[bag].keep(question, asdict(first))
                    outline = _wanted(first, bag, options)
                if original := _original(outline, recordings):
                    raise LeftOut(copy_of(original))
            jobs.append((bag, outline))
        except WspError as error:
            result.note(bag, error, in_folder=in_folder)
    takes: dict[Path, Exported] = {}  # Two copies of a bag are one take.
    try:
        with options.runner.open(out) as runner:
            outcomes = runner.map(partial(_export, out, options), jobs, "take")
            for (learnt, outcome), (bag, known) in zip(outcomes, jobs, strict=True):
                if learnt and not known:
                    memories[bag].keep(question, learnt)
                if isinstance(outcome, WspError):
                    result.note(bag, outcome, in_folder=gathered.sources[bag])
                elif takes.setdefault(outcome.folder, outcome) is outcome:
                    whereabouts.note(outcome.folder.name, bag)
    finally:
        removed = export.update_references(out, whereabouts, include_bad=options.include_bad)
    result.removed = [ExportNote(str(out / name), why) for name, why in removed.items()]
    _count([take for take in takes.values() if take.folder.name not in removed], result)
    recordings = {key: name for key, name in recordings.items() if name not in removed}
    for take in result.takes:
        if (original := _original(take.outline, recordings)) and not take.existed:
            result.warnings.append(note := ExportNote(str(take.folder), counted_twice(original)))
            log_notes(warning=[note])
    log_notes(skipped=result.skipped, removed=result.removed)
    for note in result.errors:
        _log.warning("%s", note.message)
    return result


def _outline(bag: Path, options: Task3Options) -> Outline | None:
    """None if it cannot be exported, which the export itself will then say."""
    with suppress(WspError, OSError):
        if not (source := open_for(bag, ArmBag)).is_being_recorded():
            return export.outline_of(source.take, options.thresholds)
    return None


def _original(outline: Outline | None, recordings: dict[str, str]) -> str:
    """The other id under which its recording came first. If it is the first, it is noted."""
    if not outline or not outline.fingerprint:
        return ""
    first = recordings.setdefault(outline.fingerprint, outline.take_id)
    return first if first != outline.take_id else ""


def _count(takes: list[Exported], result: Task3Result) -> None:
    for take in takes:
        result.takes.append(take)
        result.episodes += 1
        result.frames += take.report["video"].get("frames", 0)
        result.added += not take.existed
        result.warnings += [ExportNote(str(take.folder), warning) for warning in take.warnings]
        result.removed += [ExportNote(str(take.folder), _REPLACED)] * take.replaced
        said = cautions(take.report["status"], take.outline.origin)  # The report has the others.
        log_notes(warning=[ExportNote(str(take.folder), warning) for warning in said])


def _recalled(bag: Path, learnt: Json | None, options: Task3Options) -> Outline | None:
    """Its outline, if an earlier export read it. Raises `WspError` if it is not to be exported."""
    if reason := why_ruled_out(bag, include_bad=options.include_bad):
        raise LeftOut(reason)
    if learnt is None:
        return None
    if "unfit" in learnt:
        raise Unfit(learnt["unfit"])
    return _wanted(Outline(**learnt), bag, options)


def _wanted(outline: Outline, bag: Path, options: Task3Options) -> Outline:
    allowed, clean_only = options.allow_scripted, options.clean_only
    export.require_wanted(outline, bag, allow_scripted=allowed, clean_only=clean_only)
    return outline


def _export(
    out: Path, options: Task3Options, job: tuple[Path, Outline | None]
) -> tuple[Json | None, Exported | WspError]:
    """Returns first what it learnt of the bag, for `_recalled`."""
    (bag, outline), learnt = job, None
    try:
        found = export.already_exported(outline, out) if outline else None
        if found and not _lacks_masks(found, options):
            return None, found
        with reading(bag):
            spool(source := open_for(bag, ArmBag, options.settings), bag)
            learnt = asdict(outline := export.outline_of(source.take, options.thresholds))
        assert isinstance(source, SimulatedTake)
        with ExitStack() as stack:
            drawn = partial(_drawn_footage, stack, source, options)
            is_drawn = options.size or options.draw_again or options.randomization
            footage = drawn if is_drawn else export.recorded_footage
            exported = export.write_take(source.take, _wanted(outline, bag, options), out, footage)
        if _lacks_masks(exported, options):
            size = options.size or _recorded_size(source.take)
            with writing_to(out):
                _write_masks(source, size, out / masks_name(exported.folder.name))
    except DiskFull:
        raise
    except WspError as error:
        return {"unfit": str(error)} if type(error) is Unfit else learnt, error
    return learnt, exported


def _lacks_masks(take: Exported, options: Task3Options) -> bool:
    """Masks lie beside the take's folder, so that they can be added later."""
    return options.masks and not take.folder.with_name(masks_name(take.folder.name)).exists()


def _recorded_size(take: RecordedTake) -> str:
    camera = take.info.robot.cameras[0]
    return f"{camera.width_px}x{camera.height_px}"


def _drawn_footage(
    stack: ExitStack, source: SimulatedTake, options: Task3Options, take: RecordedTake
) -> Footage:
    """The trace's pixel positions stay those of the recorded size."""
    scene = source.scene((), options.size, options.randomization)
    stack.callback(scene.world.close)
    camera = scene.cameras[0]
    size = f"{camera.width_px}x{camera.height_px}"
    keys: Json = {"size": size, "raw_size": size, "renderer": scene.renderer}
    keys["projection_size"] = _recorded_size(take)
    if scene.look:
        keys["look"] = scene.look.model_dump(mode="json")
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
