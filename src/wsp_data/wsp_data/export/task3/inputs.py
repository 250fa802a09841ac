"""Exported takes as a world model's inputs, with nothing in them of the reference videos."""

import json
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.files import locked, staged, writable_folder, write_whole
from wsp_core.io.json_text import Json, read_json_object, to_json
from wsp_data.export.curation import Unfit, cautions, why_ruled_out
from wsp_data.export.disk import writing_to
from wsp_data.export.task3 import withdrawal
from wsp_data.export.task3.rows import REFERENCES_FILE, exported_takes
from wsp_data.export.task3.trace import (
    FIRST_FRAME_FILE,
    ROW_FILE,
    TASK3_FORMAT_VERSION,
    origin_of,
    read_trace,
    status_of_trace,
)
from wsp_data.export.whereabouts import Whereabouts

INPUTS_FILE = "inputs.jsonl"
_INPUT_FILE = "input.json"
_NOT_FOUND = "its bag was not found, so its label is unknown: see --bag-root"


@dataclass
class Inputs:
    """What became of the takes. Each pair is a take's name and a message."""

    names: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    removed: list[tuple[str, str]] = field(default_factory=list)  # An earlier export wrote them.
    warnings: list[tuple[str, str]] = field(default_factory=list)


def export_inputs(paths: Sequence[Path], out: Path, bag_folders: Sequence[Path] = ()) -> Inputs:
    """From take folders, or folders of them.

    Those that failed validation, or are now bad or discarded, are left out and taken out.
    """
    folders = []
    for path in paths:
        if not (found := exported_takes(path)) and not (path / REFERENCES_FILE).is_file():
            raise WspError(f"{path} has no exported take: run wsp export task3 first")
        folders += [folder.resolve() for folder in found]
    if any(out.resolve().is_relative_to(folder.parent) for folder in folders):
        raise WspError(f"{out} is among the reference videos: choose an --out apart from them")
    done, ours = Inputs(), Whereabouts(out, bag_folders)
    theirs = {root: Whereabouts(root, bag_folders) for root in {f.parent for f in folders}}
    with writing_to(out), locked(writable_folder(out, "--out")):
        unwanted = {}
        for folder in dict.fromkeys(folders):
            metadata = read_json_object(folder / ROW_FILE, "a dataset row").get("metadata") or {}
            if bag := theirs[folder.parent].find(str(metadata.get("take_id") or folder.name)):
                ours.note(folder.name, bag)
            try:
                reason = why_ruled_out(bag) if bag else ""
            except Unfit as error:
                done.skipped.append((folder.name, str(error)))
                continue
            if reason or not metadata.get("trace_contract_pass"):
                unwanted[folder.name] = reason or "it failed validation"
                done.skipped.append((folder.name, unwanted[folder.name]))
                continue
            row = _update(folder, out / folder.name)
            warnings = cautions(row.get("status"), row.get("origin")) + [_NOT_FOUND] * (not bag)
            done.names.append(folder.name)
            done.warnings += [(folder.name, warning) for warning in warnings]
        ours.save()
        others = {folder.name for folder in exported_takes(out, _INPUT_FILE)} - {*done.names}
        reasons = {name: unwanted.get(name) or ours.ruling(name) for name in sorted(others)}
        done.removed = _remove(out, {name: why for name, why in reasons.items() if why})
    return done


def _remove(out: Path, reasons: dict[str, str]) -> list[tuple[str, str]]:
    """The list goes first, so that it never names a folder that has gone."""
    _write_list(out, reasons)
    for name in reasons:
        withdrawal.withdraw(out / name)
    withdrawal.sweep(out, lambda _: (FIRST_FRAME_FILE, _INPUT_FILE))
    return [(name, withdrawal.removal_note(out, name, why)) for name, why in reasons.items()]


def _write_list(out: Path, without: Collection[str]) -> None:
    paths = (p for p in sorted(out.glob(f"[!.]*/{_INPUT_FILE}")) if p.parent.name not in without)
    rows = (read_json_object(path, "an input") for path in paths)
    write_whole(out / INPUTS_FILE, "".join(f"{json.dumps(row)}\n" for row in rows))


def _update(folder: Path, target: Path) -> Json:
    """Writes the input unless it is there. An interrupted take may have gone on since."""
    old = read_json_object(target / _INPUT_FILE, "an input") if target.exists() else None
    if old and old.get("status") == "passed":
        return old
    if (row := _input_row(folder)) == old:
        return row
    with withdrawal.successor(target) if old else staged(target) as partial:
        partial.mkdir()
        shutil.copyfile(folder / FIRST_FRAME_FILE, partial / FIRST_FRAME_FILE)
        (partial / _INPUT_FILE).write_text(to_json(row), "utf-8")
    if old:
        withdrawal.succeed(target)
    return row


def _input_row(folder: Path) -> Json:
    trace = read_trace(folder)
    return {
        "format_version": TASK3_FORMAT_VERSION,
        "sample_id": folder.name,
        **{
            key: trace[key]
            for key in ("task_id", "source_type", "instruction", "fps", "action_names")
        },
        "status": status_of_trace(trace, valid=True),
        "origin": origin_of(trace),
        "first_frame": f"{folder.name}/{FIRST_FRAME_FILE}",
        "horizon_sec": trace["frame_timestamps_sec"][-1],
        "timestamps_sec": trace["frame_timestamps_sec"],
        "actions": trace["frame_actions"],
    }
