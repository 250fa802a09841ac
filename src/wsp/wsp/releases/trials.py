"""Tries proposed episodes, and keeps each result in a folder so that a release can resume."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from wsp.releases.episodes import Measured
from wsp.releases.qualification import qualify
from wsp.settings.installation import versions
from wsp_core.io.files import claimed, write_whole
from wsp_core.retiming.controls import Controls
from wsp_core.retiming.records import POLICY_VERSION, About, Gate, Rejected
from wsp_core.world import Sample
from wsp_data.export.releases.controls_file import load_controls, save_controls
from wsp_data.export.releases.records import Rows, Trial


class Proposal(Protocol):
    """One way to make a new episode from demonstrations. It is sent to a worker by pickle."""

    @property
    def key(self) -> tuple[object, ...]:
        """All that decides its controls, as JSON values."""

    @property
    def labels(self) -> dict[str, Any]:
        """The fields of its `Trial` that say how it was drawn."""

    def controls(self, cache: "TrialCache") -> Controls:
        """Makes the episode, with feedback if it needs any. Raises `Rejected` if it cannot."""

    def about(self, cache: "TrialCache") -> About:
        """What to record of it if no controls could be made."""


@dataclass(frozen=True)
class TrialCache:
    """Its files are named by all that decides them, so a later run finds what it can use."""

    folder: Path
    gate: Gate | None
    rows: Rows = field(default_factory=Rows)

    def controls_path(self, sha256: str) -> Path:
        """Where the controls with this hash are kept."""
        return self.folder / f"{sha256}.npz"

    def save(self, controls: Controls) -> str:
        """Keeps the controls, and returns their hash."""
        save_controls(controls, self.controls_path(sha256 := controls.sha256()))
        return sha256

    def load(self, sha256: str) -> Controls:
        """Raises `WspError` if the kept file does not have this hash."""
        return load_controls(self.controls_path(sha256), sha256)

    def remembered(self, key: tuple[object, ...], compute_json: Callable[[], str]) -> Any:
        """The parsed result of `compute_json`, which is called only if none is kept for `key`."""
        if not (path := self._path(key)).is_file():
            text = compute_json()
            with claimed(path):
                write_whole(path, text)
        return json.loads(path.read_text())

    def recall(self, key: tuple[object, ...]) -> str:
        """The JSON that `remembered` has kept."""
        return self._path(key).read_text()

    def _path(self, key: tuple[object, ...]) -> Path:
        gate = self.gate and self.gate.model_dump()
        whole_key = json.dumps([*key, gate, POLICY_VERSION, versions()["sapien"]])
        return self.folder / f"{hashlib.sha256(whole_key.encode()).hexdigest()}.json"

    def measured(self, sha256: str, samples: Sequence[Sample] = ()) -> Measured | None:
        """Of these controls, if the rows need it. Unless it is kept or given, they are played."""

        def compute() -> str:
            controls = self.load(sha256)
            found = samples or qualify(controls, self.gate, self.rows.ticks(controls.ticks))[1].rows
            return Measured.of(controls, found).model_dump_json()

        if not self.rows.are_measured:
            return None
        return Measured.model_validate(self.remembered(("rows", sha256, self.rows.fps), compute))

    def attempt(self, proposal: Proposal) -> Trial:
        """Makes a proposal's controls, freezes them and qualifies them. A rejection is a result."""
        found = self.remembered(proposal.key, lambda: self._try(proposal).model_dump_json())
        return Trial.model_validate(found | proposal.labels)

    def _try(self, proposal: Proposal) -> Trial:
        try:
            controls = proposal.controls(self)
        except Rejected as error:
            about = proposal.about(self)
            return Trial(about=about, reasons=(error.reason,), **proposal.labels)
        sha256 = self.save(controls)
        # Only this pass counts: the stored file, a fresh scene, and no feedback.
        row_ticks = self.rows.ticks(controls.ticks) if self.rows.are_measured else ()
        found, played = qualify(self.load(sha256), self.gate, row_ticks)
        if not found.reasons:
            self.measured(sha256, played.rows)
        return Trial(
            about=controls.about,
            control_sha256=sha256,
            reasons=found.reasons,
            qualification=found,
            **proposal.labels,
        )
