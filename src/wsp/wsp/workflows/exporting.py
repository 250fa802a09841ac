"""Adds sources to a LeRobot dataset. Workers encode them, and they join in the order given."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from wsp.jobs.runner import Runner
from wsp.settings.models import Settings
from wsp.workflows.sources import Opener, Source
from wsp_core.errors import WspError
from wsp_data.audit import AuditThresholds
from wsp_data.audit.takes import label_of
from wsp_data.export.evidence import Json
from wsp_data.export.lerobot.dataset import Dataset, settled
from wsp_data.export.lerobot.episode import Encoded, encode
from wsp_data.export.lerobot.layout import DatasetPlan

Notes = dict[str, list[dict[str, str]]]
# From a source and its audit, the reason to leave it out, or "".
Skip = Callable[[Source, Json | None], str]

_KNOWN = "it is in the dataset"


@dataclass(frozen=True)
class _Done:
    key: str = ""
    skipped: str = ""
    error: str = ""
    encoded: Encoded | None = None


@lru_cache(maxsize=1)
def _opener(settings: Settings) -> Opener:
    """A worker keeps its simulator from one source to the next."""
    return Opener(settings)


@dataclass(frozen=True)
class _Encoder:
    plan: DatasetPlan
    known: frozenset[str]
    skip: Skip
    thresholds: AuditThresholds
    settings: Settings
    scratch: Path

    def __call__(self, job: tuple[int, Path]) -> _Done:
        number, path = job
        try:  # One bad source does not hold up the rest.
            source = Source(path, _opener(self.settings))
            key = source.key
            audit = label_of(source.take, self.thresholds) if source.take else None
            if reason := _KNOWN * (key in self.known) or self.skip(source, audit):
                return _Done(skipped=reason)
            clip = source.clip(self.plan.cut)
            if audit:
                clip.provenance.update(interface_label=audit["label"], interface_audit=audit)
            return _Done(key, encoded=encode(self.scratch / str(number), clip, self.plan))
        except WspError as error:
            return _Done(error=str(error))


def add_sources(
    dataset: Dataset,
    paths: list[Path],
    skip: Skip,
    thresholds: AuditThresholds,
    settings: Settings,
    runner: Runner,
) -> Notes:
    encoder = _Encoder(
        dataset.plan, frozenset(dataset.keys), skip, thresholds, settings, dataset.scratch()
    )
    jobs = list(enumerate(paths))
    notes: Notes = {"skipped": [], "errors": [], "warnings": []}

    def note(kind: str, path: Path, message: str) -> None:
        notes[kind].append({"source": str(path), "message": message})

    for done, (number, path) in zip(runner.map(encoder, jobs, "episode"), jobs, strict=True):
        if dataset.plan != encoder.plan and not done.skipped and not _fits(done, dataset.plan):
            # The first episode has settled what the plan left open since this one began.
            done = runner.one(replace(encoder, plan=dataset.plan), (number, path))
        if reason := done.skipped or _KNOWN * (done.key in dataset.keys):
            note("skipped", path, reason)
        elif done.encoded is None:
            note("errors", path, done.error)
        else:
            try:
                provenance = dataset.adopt(done.encoded, done.key, path)["provenance"]
            except WspError as error:
                note("errors", path, str(error))
            else:
                for warning in provenance.get("warnings", ()):
                    note("warnings", path, warning)
        shutil.rmtree(encoder.scratch / str(number), ignore_errors=True)
    return notes


def _fits(done: _Done, plan: DatasetPlan) -> bool:
    return done.encoded is not None and settled(plan.cut, done.encoded) == plan.cut
