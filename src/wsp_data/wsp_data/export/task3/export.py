"""From a bag to a Task 3 take folder."""

import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path

from PIL import Image

from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, locked, sha256, staged, writable_folder
from wsp_core.io.json_text import Json, json_pieces, read_json_object, to_json
from wsp_core.world import RgbImage
from wsp_data.audit.labels import AuditThresholds
from wsp_data.audit.takes import label_of
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import Bag
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.export.evidence import sealed
from wsp_data.export.task3 import trace as files
from wsp_data.export.task3.overlay import captioned
from wsp_data.export.task3.rows import dataset_row, write_references
from wsp_data.export.task3.validation import validate_folder
from wsp_data.media.depth import GREY_SCALE
from wsp_data.media.video import even, write_video


class NotClean(WspError):
    """The take was left out, as asked."""


@dataclass(frozen=True)
class Exported:
    """A take's folder, which `existed` if an earlier export wrote it."""

    folder: Path
    source_type: str
    report: Json
    existed: bool
    audit: Json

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


def _read_once(bag: Bag) -> RecordedTake:
    bag.spool()
    return load_take(bag)


def export_take(
    source: Path | RecordedTake,
    root: Path,
    *,
    allow_scripted: bool,
    clean_only: bool = False,
    thresholds: AuditThresholds | None = None,
    footage: Callable[[RecordedTake], Footage] = recorded_footage,
) -> Exported:
    """Writes a bag's take under `root`, and lists it in `references.jsonl` if it is valid.

    Raises `NotClean` or another `WspError` if it writes nothing.
    """
    take = source if isinstance(source, RecordedTake) else _read_once(Bag(latest(source)))
    bag, source_type = take.bag.folder, take.tally.source_type
    if not take.executed:
        raise WspError(f"{bag} has no command that ran: there is nothing to export")
    if source_type == "scripted" and not allow_scripted:
        raise WspError(
            f"{bag.name} is scripted, not human teleoperation: "
            "pass --allow-scripted to export it with that label"
        )
    if not re.fullmatch(r"\w[\w.-]*", take.info.take_id):
        raise WspError(f"{bag} has a take id that cannot name a folder: restore the bag")

    audit = label_of(take, thresholds or AuditThresholds())
    if clean_only and audit["reasons"]:
        raise NotClean(f"{bag.name} is {audit['label']}: {audit['reasons'][0]}")
    folder = writable_folder(root, "--out") / take.info.take_id
    try:
        with claimed(folder):
            existed = folder.exists()
            if existed:  # An exported take never changes.
                trace = read_json_object(folder / files.TRACE_FILE, "an empty place for this take")
                if trace.get("action_14d") != [result.after.action for result in take.executed]:
                    raise WspError(
                        f"{folder} was exported before the take went on, and never changes: "
                        "choose another --out"
                    )
                report = validate_folder(folder, trace)
            else:
                with staged(folder) as partial:
                    report = _write_folder(take, footage(take), audit, partial)
        with locked(root):
            write_references(root)
    except OSError as error:
        raise WspError(f"cannot export to {root} ({error}): free some space and retry") from error
    return Exported(folder, source_type, report, existed, audit)


def _write_folder(take: RecordedTake, footage: Footage, audit: Json, folder: Path) -> Json:
    folder.mkdir()
    trace = files.build_trace(take) | footage.trace_keys
    if take.is_depth(camera := take.info.robot.cameras[0].name):
        grey = f"{camera} is depth, which Task 3's video shows as 8-bit grey, {GREY_SCALE}"
        trace["recording_warnings"].append(grey)
    frames, rate = footage.frames(), Fraction(TASK3_FPS)
    first = next(frames, None)
    if first is None:
        raise WspError(f"{take.bag.folder} has no camera frames: there is no video to export")
    Image.fromarray(first).save(folder / files.FIRST_FRAME_FILE, compress_level=1)
    write_video(folder / files.RAW_VIDEO_FILE, chain([first], frames), rate)
    if take.info.settings.show_video_overlay:
        write_video(folder / files.VIDEO_FILE, captioned(footage.frames(), take.executed), rate)
    else:
        shutil.copyfile(folder / files.RAW_VIDEO_FILE, folder / files.VIDEO_FILE)

    report = validate_folder(folder, trace)
    row = dataset_row(trace, audit, valid=bool(report["summary"]["trace_contract_pass"]))
    with (folder / files.TRACE_FILE).open("w", encoding="utf-8") as file:
        file.writelines(json_pieces(trace))
    (folder / files.REPORT_FILE).write_text(to_json(dict(sorted(report.items()))), "utf-8")
    row["evidence"] = {
        "frames": trace["frames"],
        "size_px": even(first).shape[1::-1],
        "frames_are_recorded": not footage.trace_keys,
        "sha256": {path.name: sha256(path) for path in sorted(folder.iterdir())},
    }
    (folder / files.ROW_FILE).write_text(to_json(sealed(row)), "utf-8")
    return report
