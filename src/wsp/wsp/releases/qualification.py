"""The one test that every episode must pass, and `wsp qualify`, which applies it to files."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from wsp.jobs.runner import RunnerOptions
from wsp.releases.demonstrations import Demonstration, find_demonstrations, open_demonstration
from wsp.releases.gates import read_gates
from wsp.releases.scenes import guards_of, scene_of
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.qualification import Replay, judge, replay
from wsp_core.retiming.records import Gate, Qualification, Reason
from wsp_core.safety.limits import Limits
from wsp_core.safety.review import acting_guards
from wsp_data.export.releases.controls_file import Altered, load_controls

_log = logging.getLogger(__name__)


def qualify(
    controls: Controls, gate: Gate | None, row_ticks: Iterable[int] = ()
) -> tuple[Qualification, Replay]:
    """Plays the controls in a fresh scene with no feedback, and samples it at `row_ticks`."""
    scene = scene_of(controls.about.origin, controls.stored)
    played = replay(scene, controls, gate, set(row_ticks))
    found = judge(controls, played, gate)
    if placement := controls.about.placement:
        guards = guards_of(scene, Limits.model_validate(placement.limits))
        guarded = [
            Reason(check="guard", message=f"the guard for {name} would change it", tick=tick)
            for name, tick in acting_guards(guards, controls.positions[::SAMPLE_TICKS]).items()
            if name not in placement.waived
        ]
        found = found.model_copy(update={"reasons": (*found.reasons, *guarded)})
    return found, played


@dataclass(frozen=True)
class SourceVerdict:
    """What became of one file or demonstration. It qualified if it has no reason and no error."""

    source: str
    reasons: tuple[Reason, ...] = ()
    error: str = ""  # Why it could not be judged.
    qualification: Qualification | None = None  # This and the rest are set once it was played.
    source_type: str = ""
    control_sha256: str = ""


def qualify_paths(
    paths: Sequence[str], gates_file: Path | None, runner: RunnerOptions
) -> list[SourceVerdict]:
    """Judges controls files, bags, episode files, folders of these, and the expert's episodes."""
    items: list[Demonstration] = []
    for path in paths:
        items += _controls_files(Path(path)) or find_demonstrations([path])
    job = partial(_verdict, read_gates(gates_file))
    with runner.open() as running:
        verdicts = list(running.map(job, items, "episode"))
    for verdict in verdicts:
        if verdict.error:
            _log.warning(verdict.error)
    return verdicts


def _is_controls_file(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def _controls_files(path: Path) -> list[Path]:
    if _is_controls_file(path):
        return [path]
    return sorted([*path.glob("[!.]*.npz"), *path.glob("controls/*.npz")])


def _verdict(gates: dict[str, Gate], item: Demonstration) -> SourceVerdict:
    name = str(item) if isinstance(item, Path) else item.name
    try:
        if isinstance(item, Path) and _is_controls_file(item):
            controls = load_controls(item)
        else:
            controls = open_demonstration(item)
        found, _ = qualify(controls, gates.get(controls.about.origin.task))
    except Altered as error:
        return SourceVerdict(name, (Reason(check="hash", message=str(error)),))
    except WspError as error:
        return SourceVerdict(name, error=str(error))
    source_type = controls.about.source_type
    return SourceVerdict(name, found.reasons, "", found, source_type, controls.sha256())
