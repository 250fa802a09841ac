"""`wsp humanoid train`: from a teacher and motions to a student's files."""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import metadata
from pathlib import Path

from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp.workflows.humanoid.clips import open_clips
from wsp_core.errors import WspError
from wsp_core.io.files import locked, sha256, staged, writable_folder, write_whole
from wsp_humanoid.control.policy import Network
from wsp_humanoid.training.actor import Actor
from wsp_humanoid.training.curves import plot_curves
from wsp_humanoid.training.records import Named, TrainingPlan, TrainingRecord
from wsp_humanoid.training.trainer import RECORD_FILE, Trainer


def train(
    teacher: Network,
    paths: Sequence[Path],
    out: Path,
    plan: TrainingPlan,
    settings: Settings,
    runner: RunnerOptions,
) -> TrainingRecord:
    """Writes `out`, with its record and curves beside it. Called again, it goes on or just reads.

    Raises `WspError` for an unfit teacher or motion, or if `out` is another run's.
    """
    if out.suffix.lower() != ".onnx":
        raise WspError(f"{out} is no name for a policy: end --out with .onnx")
    clips, actor = open_clips(paths, settings), Actor(teacher)
    asked = TrainingRecord(
        teacher=Named(name=teacher.path.name, sha256=teacher.sha256),
        motions=[
            Named(name=c.name, sha256=hashlib.sha256(c.rows.tobytes()).hexdigest()) for c in clips
        ],
        plan=plan,
        versions=setup.versions() | {"torch": metadata.version("torch")},
    )
    record_file, plot_file = out.with_suffix(".json"), out.with_suffix(".png")
    folder = writable_folder(out.parent, "--out") / f".{out.name}.unfinished"
    folder.mkdir(exist_ok=True)
    with locked(folder):
        begun, finished = _read(folder / RECORD_FILE), _read(record_file)
        if begun and not begun.is_same_run(asked):
            raise WspError(
                f"another run has begun on {out}: ask for the same, choose another --out, "
                f"or delete {folder}"
            )
        if not begun and (taken := [p for p in (out, record_file, plot_file) if p.exists()]):
            shutil.rmtree(folder)
            if finished and finished.is_same_run(asked) and out.is_file():
                return finished
            raise WspError(f"{taken[0]} exists, and is not of this run: choose another --out")
        with runner.open(folder) as running:
            mapper = partial(running.map, unit="episode")
            trainer = Trainer(begun or asked, actor, clips, folder, mapper)
            best = trainer.run()
        record = trainer.record.model_copy(update={"policy_sha256": sha256(best)})
        with staged(plot_file) as partial_path:
            plot_curves(record, partial_path)
        write_whole(record_file, record.model_dump_json(indent=1) + "\n")
        with staged(out) as partial_path:
            shutil.copyfile(best, partial_path)
        shutil.rmtree(folder)
    return record


def _read(path: Path) -> TrainingRecord | None:
    with suppress(OSError, ValueError):
        return TrainingRecord.model_validate_json(path.read_bytes())
    return None
