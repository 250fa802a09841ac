"""Adds sources to a dataset. For LeRobot, workers encode them, and they join in the order given."""

import logging
import shutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.sources import open_path
from wsp_core.errors import WspError
from wsp_core.io.files import locked, writable_folder
from wsp_data.audit.labels import AuditThresholds
from wsp_data.audit.takes import exported_label
from wsp_data.export.lerobot.dataset import Dataset, settled
from wsp_data.export.lerobot.episode import Encoded, encode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.writers import WRITERS, DatasetWriter
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.protocols import Auditable, Spoolable, Summary, Validatable
from wsp_data.sources.registry import expand

_log = logging.getLogger(__name__)

_KNOWN = "it is in the dataset"
_GREY = "{} is depth, which is 8-bit grey unless the {} writer reads EpisodeData.depths"

# Each source's path and its episodes, which are `Encoded` for LeRobot's writer.
_Batches = Generator[tuple[Path, Iterable[Any]], None, None]


@dataclass(frozen=True)
class Selection:
    """Which sources an export takes."""

    thresholds: AuditThresholds
    clean_only: bool = False
    source_type: str = ""  # If empty, any.
    success_only: bool = False
    include_invalid: bool = False

    def reason_to_skip(self, summary: Summary, audit: dict[str, Any] | None, failure: str) -> str:
        """Empty if the source is taken. `failure` is why it failed validation, if it did."""
        if self.clean_only and (audit is None or audit["reasons"]):
            return f"it is {audit['label']}: {audit['reasons'][0]}" if audit else "it has no audit"
        if self.source_type not in ("", summary.source_type):
            return f"its source is {summary.source_type}"
        if self.success_only and not summary.success:
            return "it is not known to have succeeded"
        if not self.include_invalid and (failure or summary.label == "bad"):
            return f"it failed validation: {failure}" if failure else "it is labelled bad"
        return ""


@dataclass(frozen=True)
class DatasetOptions:
    """What a dataset is to be. A field of `sampling` that was not given is left to the dataset."""

    settings: Settings
    selection: Selection
    sampling: Sampling
    writer: str = "lerobot"
    encoding: dict[str, Any] = field(default_factory=dict)  # Fields of LeRobot's `DatasetPlan`.
    runner: RunnerOptions = field(default_factory=RunnerOptions)


@dataclass(frozen=True)
class ExportNote:
    """Why one source was skipped, failed or drew a warning."""

    source: str  # Its path.
    message: str


@dataclass
class ExportResult:
    """What an export did."""

    episodes: int = 0  # Earlier exports' included, for a format that can count them.
    frames: int = 0  # The rows of those episodes.
    added: int = 0  # The episodes that this export wrote.
    skipped: list[ExportNote] = field(default_factory=list)
    errors: list[ExportNote] = field(default_factory=list)
    warnings: list[ExportNote] = field(default_factory=list)


class _Skipped(WspError):
    """The source was left out, as asked."""


def export_dataset(paths: Sequence[Path], out: Path, options: DatasetOptions) -> ExportResult:
    """A source that cannot be exported is among the `errors`, and does not hold up the rest."""
    sources, writer_class, result = expand(paths), WRITERS.load(options.writer), ExportResult()
    with locked(writable_folder(out, "--out")):
        writer = writer_class(out)
        batches: _Batches = ((path, _episodes(path, options, options.sampling)) for path in sources)
        if isinstance(writer, Dataset):
            writer.request(options.encoding, options.sampling)
            result.episodes, result.frames = writer.episodes, writer.frames
            batches = _encoded_by_workers(sources, writer, out, options)
        try:
            with closing(batches):
                for path, episodes in batches:
                    _add(writer, path, episodes, result)
        finally:
            writer.finish()
    notes = {"skipped": result.skipped, "error": result.errors, "warning": result.warnings}
    for kind, found in notes.items():
        for note in found:
            _log.warning("%s: %s: %s", kind, Path(note.source).name, note.message)
    return result


def _add(writer: DatasetWriter, path: Path, items: Iterable[Any], result: ExportResult) -> None:
    try:
        for item in items:
            writer.add(item)
            episode = item.episode if isinstance(item, Encoded) else item
            result.added, result.episodes = result.added + 1, result.episodes + 1
            result.frames += len(episode.action)
            warnings = episode.provenance.get("warnings", ())
            result.warnings += [ExportNote(str(path), warning) for warning in warnings]
    except WspError as error:
        notes = result.skipped if isinstance(error, _Skipped) else result.errors
        notes.append(ExportNote(str(path), str(error)))


def _episodes(
    path: Path, options: DatasetOptions, sampling: Sampling, known: frozenset[str] = frozenset()
) -> Iterator[EpisodeData]:
    """Each has its source's id in its provenance. Raises `_Skipped` before the first."""
    source, selection = open_path(path, options.settings), options.selection
    if isinstance(source, Spoolable):
        source.spool()
    if (summary := source.summary()).id in known:
        raise _Skipped(_KNOWN)
    added: dict[str, Any] = {"source_id": summary.id}
    failure, audit = "", None
    if isinstance(source, Validatable):
        # Once a take has been read, its summary rests on the results themselves.
        failure = next((found.message or found.check for found in source.validate().failures), "")
        summary = source.summary()
    if isinstance(source, Auditable):
        audit = exported_label(source.audit(selection.thresholds)[0], selection.thresholds)
        added |= {"interface_label": audit["label"], "interface_audit": audit}
    if reason := selection.reason_to_skip(summary, audit, failure):
        raise _Skipped(reason)
    for episode in source.episodes(sampling):
        greys = episode.depths if options.writer != "lerobot" else ()
        warned = episode.with_warnings(_GREY.format(camera, options.writer) for camera in greys)
        yield replace(warned, provenance=warned.provenance | added)


@dataclass(frozen=True)
class _Encoder:
    options: DatasetOptions
    plan: DatasetPlan
    known: frozenset[str]
    scratch: Path

    def __call__(self, job: tuple[int, Path]) -> list[Encoded] | WspError:
        number, path = job
        episodes = enumerate(_episodes(path, self.options, self.plan.cut, self.known))
        try:
            return [encode(self.scratch / f"{number}/{n}", item, self.plan) for n, item in episodes]
        except WspError as error:
            return error


def _encoded_by_workers(
    paths: list[Path], dataset: Dataset, out: Path, options: DatasetOptions
) -> _Batches:
    jobs = list(enumerate(paths))
    with options.runner.open(out) as runner:
        encoder = _Encoder(options, dataset.plan, frozenset(dataset.keys), dataset.scratch())
        for done, (number, path) in zip(runner.map(encoder, jobs, "episode"), jobs, strict=True):
            if dataset.plan != encoder.plan and not _still_fits(done, dataset.plan.cut):
                # The first episode has settled what the plan left open since this one began.
                done = runner.one(replace(encoder, plan=dataset.plan), (number, path))
            yield path, _new_episodes(done, path, dataset.keys)
            shutil.rmtree(encoder.scratch / str(number), ignore_errors=True)


def _still_fits(done: list[Encoded] | WspError, sampling: Sampling) -> bool:
    if isinstance(done, WspError):
        return isinstance(done, _Skipped)
    return all(settled(sampling, encoded) == sampling for encoded in done)


def _new_episodes(done: list[Encoded] | WspError, path: Path, keys: set[str]) -> Iterator[Encoded]:
    """The last has the source's id as its key, so a source that was cut short is resumed."""
    if isinstance(done, WspError):
        raise done
    for index, encoded in enumerate(done):
        provenance = encoded.episode.provenance
        if (source_id := provenance["source_id"]) in keys:
            raise _Skipped(_KNOWN)
        if len(done) > 1:
            provenance["episode_in_source"] = index
        key = source_id if encoded is done[-1] else f"{source_id}#{index}"
        if key not in keys:
            yield replace(encoded, key=key, source=path)
