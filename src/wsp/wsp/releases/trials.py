"""The jobs that prepare a source and try it at an offset. Each keeps its result in a folder."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsp.releases.demonstrations import Demonstration, open_demonstration
from wsp.releases.scenes import qualify, scene_of
from wsp.settings.installation import versions
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, write_whole
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.gates import GateMonitor
from wsp_core.retiming.offsets import start_ticks
from wsp_core.retiming.qualification import replay
from wsp_core.retiming.records import POLICY_VERSION, About, Gate, Marks, Origin, Rejected
from wsp_core.retiming.schedule import require_two_lanes, retime
from wsp_core.retiming.stops import find_marks
from wsp_data.export.releases.controls_file import load_controls, save_controls
from wsp_data.export.releases.records import Trial


@dataclass(frozen=True)
class Prepared:
    origin: Origin
    sha256: str  # Of its controls, as recorded.
    marks: Marks | None


@dataclass(frozen=True)
class Proposal:
    source: Prepared
    delta_ticks: int
    sampled_u: float
    seed: int
    number: int


def marks_of(source: Controls, gate: Gate) -> Marks:
    return find_marks(source, replay(scene_of(source.about.origin), source, gate).frames, gate)


def retime_gated(source: Controls, delta_ticks: int, gate: Gate, marks: Marks) -> Controls:
    return retime(source, delta_ticks, GateMonitor(gate, marks, scene_of(source.about.origin)))


@dataclass(frozen=True)
class TrialCache:
    """Files are named by all that decides them, so a later run finds what it can use."""

    folder: Path
    task: str
    gate: Gate | None

    def controls_path(self, sha256: str) -> Path:
        return self.folder / f"{sha256}.npz"

    def _note(self, *about: object) -> Path:
        gate = self.gate and self.gate.model_dump()
        key = json.dumps([*about, gate, POLICY_VERSION, versions()["sapien"]])
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.json"

    def _keep(self, controls: Controls) -> str:
        save_controls(controls, self.controls_path(sha256 := controls.sha256()))
        return sha256

    def prepare(self, item: Demonstration) -> Prepared | str:
        """Or why it cannot be a source."""
        try:
            source = open_demonstration(item, sound_only=True)
            origin, marks = source.about.origin, None
            if origin.task != self.task:
                return f"its task is {origin.task or 'unknown'}"
            require_two_lanes(origin)
            if (note := self._note(source.sha256())).is_file():
                found = json.loads(note.read_text())
                return Prepared(origin, source.sha256(), found and Marks.model_validate(found))
            qualification, played = qualify(source, self.gate)
            marks = find_marks(source, played.frames, self.gate) if self.gate else None
        except WspError as error:
            return str(error)
        if qualification.reasons:
            return f"as recorded, {qualification.reasons[0].message}"
        sha256 = self._keep(source)
        with claimed(note):
            write_whole(note, json.dumps(marks and marks.model_dump()))
        return Prepared(origin, sha256, marks)

    def attempt(self, proposal: Proposal) -> Trial:
        note = self._note(proposal.source.sha256, proposal.delta_ticks)
        if not note.is_file():
            text = self._try(proposal).model_dump_json()
            with claimed(note):
                write_whole(note, text)
        return Trial.model_validate(json.loads(note.read_text()) | _label(proposal))

    def _try(self, proposal: Proposal) -> Trial:
        prepared, delta_ticks, label = proposal.source, proposal.delta_ticks, _label(proposal)
        source = load_controls(self.controls_path(prepared.sha256), prepared.sha256)
        try:
            if self.gate and prepared.marks:
                controls = retime_gated(source, delta_ticks, self.gate, prepared.marks)
            else:
                controls = retime(source, delta_ticks)
        except Rejected as rejection:
            about = About(
                source_type="derived",
                origin=prepared.origin,
                start_ticks=start_ticks(delta_ticks),
                gate=self.gate,
            )
            return Trial(about=about, reasons=(rejection.reason,), **label)
        sha256 = self._keep(controls)
        # Only this pass counts: the stored file, a fresh scene, and no feedback.
        found, _ = qualify(load_controls(self.controls_path(sha256), sha256), self.gate)
        return Trial(
            about=controls.about,
            control_sha256=sha256,
            reasons=found.reasons,
            qualification=found,
            **label,
        )


def _label(proposal: Proposal) -> dict[str, Any]:
    return {"seed": proposal.seed, "proposal": proposal.number, "sampled_u": proposal.sampled_u}
