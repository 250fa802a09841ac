"""From a bag to a Task 3 take folder."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

from PIL import Image

from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, locked, sha256, staged, writable_folder
from wsp_core.io.json_text import Json, json_pieces, one_line, read_json_object, to_json
from wsp_core.io.progress import progress
from wsp_core.world import RgbImage
from wsp_data.audit.labels import AuditThresholds
from wsp_data.audit.takes import label_of
from wsp_data.bags.folders import latest
from wsp_data.bags.take import RecordedTake
from wsp_data.export.curation import DISCARDED, LeftOut, Unfit, cautions, why_ruled_out
from wsp_data.export.disk import writing_to
from wsp_data.export.evidence import is_sealed, sealed
from wsp_data.export.task3 import trace as files
from wsp_data.export.task3 import withdrawal
from wsp_data.export.task3.overlay import captioned
from wsp_data.export.task3.rows import (
    REFERENCES_FILE,
    dataset_row,
    exported_takes,
    write_references,
)
from wsp_data.export.task3.trace import masks_name
from wsp_data.export.task3.validation import validate_folder
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.media.depth import GREY_SCALE
from wsp_data.media.video import even, write_video
from wsp_data.quality.fingerprints import FINGERPRINT, take_fingerprint
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.memory import Memory


@dataclass(frozen=True)
class Outline:
    """Enough of a take to tell whether a folder holds it, without opening its bag again."""

    take_id: str
    source_type: str
    origin: str
    audit: Json
    actions_sha256: str
    is_interrupted: bool
    fingerprint: str = ""  # The same for a copy of the take under another id.


@dataclass(frozen=True)
class Exported:
    """A take's folder, which `existed` if an earlier export wrote it as it is."""

    folder: Path
    outline: Outline
    report: Json
    existed: bool
    replaced: bool = False  # It held the take as it was before it went on.

    @property
    def source_type(self) -> str:
        """`human_teleoperation`, `scripted`, `policy_checkpoint` or `mixed`."""
        return self.outline.source_type

    @property
    def audit(self) -> Json:
        """The audit's label, with its reasons and figures."""
        return self.outline.audit

    @property
    def warnings(self) -> list[str]:
        """That it is invalid, interrupted or a mock's, and what is amiss with the recording."""
        findings = (*self.report["failures"], *self.report["warnings"])
        return [
            *(() if self.valid else ["it failed validation"]),
            *(finding["message"] for finding in findings if finding["check"] == "recording"),
            *cautions(self.report["status"], self.outline.origin),
        ]

    @property
    def valid(self) -> bool:
        """Whether the report has no failure."""
        return bool(self.report["summary"]["trace_contract_pass"])


@dataclass(frozen=True)
class Footage:
    """The head camera at Task 3's rate."""

    frames: Callable[[], Iterator[RgbImage]]
    trace_keys: Json  # What the trace says differently of frames that were drawn again.


def recorded_footage(take: RecordedTake) -> Footage:
    """The frames that are in the bag."""
    camera = take.info.robot.cameras[0].name
    return Footage(lambda: take.frames(camera, TASK3_FRAME_TICKS), {})


def _read_once(bag: Path) -> RecordedTake:
    (source := ArmBag(bag)).spool()
    return source.take


def export_take(
    source: Path | RecordedTake,
    root: Path,
    *,
    allow_scripted: bool,
    clean_only: bool = False,
    thresholds: AuditThresholds | None = None,
    footage: Callable[[RecordedTake], Footage] = recorded_footage,
) -> Exported:
    """Writes a bag's take under `root`, and brings `references.jsonl` up to date.

    Raises `LeftOut` or another `WspError` if it writes nothing.
    """
    bag = source.bag.folder if isinstance(source, RecordedTake) else latest(source)
    whereabouts = Whereabouts(root, [bag.resolve().parent])
    if reason := why_ruled_out(bag):
        whereabouts.note(Memory(bag).take_id(), bag)
        update_references(root, whereabouts)
        fix = "restore it" if reason == DISCARDED else "change its label"
        raise LeftOut(f"{bag.name} is left out of exports, as {reason}: {fix} first")
    take = source if isinstance(source, RecordedTake) else _read_once(bag)
    outline = outline_of(take, thresholds or AuditThresholds())
    require_wanted(outline, bag, allow_scripted=allow_scripted, clean_only=clean_only)
    exported = write_take(take, outline, root, footage)
    whereabouts.note(outline.take_id, bag)
    update_references(root, whereabouts)
    return exported


def outline_of(take: RecordedTake, thresholds: AuditThresholds) -> Outline:
    """Raises `Unfit` if the take cannot be exported."""
    info, bag = take.info, take.bag.folder
    if not take.executed:
        raise Unfit(f"{bag} has no command that ran: there is nothing to export")
    if not re.fullmatch(r"\w[\w.-]*", info.take_id):
        raise Unfit(f"{bag} has a take id that cannot name a folder: restore the bag")
    return Outline(
        info.take_id,
        take.tally.source_type,
        info.origin,
        label_of(take, thresholds),
        _sha256_of([result.after.action for result in take.executed]),
        take.end is None or take.end.state == "interrupted",
        take_fingerprint(take),
    )


def _sha256_of(actions: object) -> str:
    return hashlib.sha256(one_line(actions).encode()).hexdigest()


def require_wanted(outline: Outline, bag: Path, *, allow_scripted: bool, clean_only: bool) -> None:
    """Raises `LeftOut` for a take that is not clean, and `WspError` for one not human."""
    if outline.source_type != "human_teleoperation" and not allow_scripted:
        raise WspError(
            f"{bag.name} is {outline.source_type}, not human teleoperation: "
            "pass --allow-scripted to export it with that label"
        )
    if clean_only and (audit := outline.audit)["reasons"]:
        raise LeftOut(f"{bag.name} is {audit['label']}: {audit['reasons'][0]}")


def already_exported(outline: Outline, root: Path) -> Exported | None:
    """None if `root` lacks the take, or has it as it was before it went on."""
    if not (folder := root / outline.take_id).exists():
        return None
    trace = read_json_object(folder / files.TRACE_FILE, "an empty place for this take")
    is_same = _sha256_of(trace.get("action_14d")) == outline.actions_sha256
    if files.status_of_trace(trace, valid=True) == "interrupted":
        if not (is_same and outline.is_interrupted):
            return None
    elif not is_same:
        raise WspError(
            f"{folder} has other commands than this bag, and a finished take never changes: "
            "choose another --out"
        )
    return Exported(folder, outline, validate_folder(folder, trace), existed=True)


def write_take(
    take: RecordedTake, outline: Outline, root: Path, footage: Callable[[RecordedTake], Footage]
) -> Exported:
    """Writes its folder unless that is there. `update_references` then lists it."""
    with writing_to(root), claimed(folder := writable_folder(root, "--out") / outline.take_id):
        if found := already_exported(outline, root):
            return found
        replaces = folder.exists()
        with withdrawal.successor(folder) if replaces else staged(folder) as partial:
            report = _write_folder(take, footage(take), outline.audit, partial)
        if replaces:
            with locked(root):
                write_references(root, without=[folder.name])
                (root / masks_name(folder.name)).unlink(missing_ok=True)
                withdrawal.succeed(folder)
    return Exported(folder, outline, report, existed=False, replaced=replaces)


def update_references(
    root: Path, whereabouts: Whereabouts, *, include_bad: bool = False
) -> dict[str, str]:
    """Lists the valid takes, and takes out those that are now ruled out. Returns why, by name."""
    held = [folder.name for folder in exported_takes(root) if folder != root]
    if not held and not (root / REFERENCES_FILE).is_file():
        return {}
    whereabouts.save()
    rulings = {name: whereabouts.ruling(name, include_bad=include_bad) for name in held}
    with writing_to(root), locked(root):
        reasons = {name: why for name, why in rulings.items() if why and (root / name).exists()}
        write_references(root, without=reasons)  # First, so that no row names a missing folder.
        for name in reasons:
            (root / masks_name(name)).unlink(missing_ok=True)
            withdrawal.withdraw(root / name)
        withdrawal.sweep(root, _as_exported)
    return {name: withdrawal.removal_note(root, name, why) for name, why in reasons.items()}


def _as_exported(folder: Path) -> list[str]:
    """Its files that nobody has changed or added. The row that tells so comes last."""
    with suppress(WspError):
        if is_sealed(row := read_json_object(folder / files.ROW_FILE, "a dataset row")):
            hashes = row["evidence"]["sha256"]
            known = (path for path in folder.iterdir() if path.name in hashes)
            return [*(p.name for p in known if sha256(p) == hashes[p.name]), files.ROW_FILE]
    return []


def _write_folder(take: RecordedTake, footage: Footage, audit: Json, folder: Path) -> Json:
    folder.mkdir()
    trace = files.spilled_trace(take) | footage.trace_keys
    if take.is_depth(camera := take.info.robot.cameras[0].name):
        grey = f"{camera} is depth, which Task 3's video shows as 8-bit grey, {GREY_SCALE}"
        trace["recording_warnings"].append(grey)
    count, rate = take.last_tick // TASK3_FRAME_TICKS + 1, Fraction(TASK3_FPS)
    frames = progress(footage.frames(), count, "frame")
    first = next(frames, None)
    if first is None:
        raise WspError(f"{take.bag.folder} has no camera frames: there is no video to export")
    Image.fromarray(first).save(folder / files.FIRST_FRAME_FILE, compress_level=1)
    write_video(folder / files.RAW_VIDEO_FILE, chain([first], frames), rate)
    if take.info.settings.show_video_overlay:
        frames = progress(footage.frames(), count, "frame")
        write_video(folder / files.VIDEO_FILE, captioned(frames, take.executed), rate)
    else:
        shutil.copyfile(folder / files.RAW_VIDEO_FILE, folder / files.VIDEO_FILE)

    report = validate_folder(folder, trace)
    trace["status"] = report["status"]
    row = dataset_row(trace, audit, valid=bool(report["summary"]["trace_contract_pass"]))
    with (folder / files.TRACE_FILE).open("w", encoding="utf-8") as file:
        file.writelines(json_pieces(trace))
    (folder / files.REPORT_FILE).write_text(to_json(dict(sorted(report.items()))), "utf-8")
    row["evidence"] = {
        "frames": trace["frames"],
        "size_px": even(first).shape[1::-1],
        FINGERPRINT: take_fingerprint(take),
        "frames_are_recorded": not footage.trace_keys,
        "sha256": {path.name: sha256(path) for path in sorted(folder.iterdir())},
    }
    (folder / files.ROW_FILE).write_text(to_json(sealed(row)), "utf-8")
    return report
