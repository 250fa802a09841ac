"""Adds sources to a dataset, and reports what was added, skipped and taken out."""

import json
import logging
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from wsp import __version__
from wsp.workflows.assessing import flagged
from wsp.workflows.export_encoding import encoded_by_workers
from wsp.workflows.export_options import DatasetOptions
from wsp.workflows.export_reading import KNOWN, Known, episodes_of
from wsp.workflows.holdings import INTERRUPTED_AT, Holdings
from wsp_core.errors import WspError
from wsp_core.io.files import locked, writable_folder
from wsp_data.bags.reader import is_bag
from wsp_data.bags.reviews import read_review
from wsp_data.export.curation import (
    LABELLED_BAD,
    LeftOut,
    Unfit,
    cautions,
    copy_of,
    counted_twice,
    why_ruled_out,
)
from wsp_data.export.disk import writing_to
from wsp_data.export.lerobot.dataset import Dataset
from wsp_data.export.lerobot.episode import Encoded
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.export.writers import WRITERS, DatasetWriter
from wsp_data.quality.fingerprints import FINGERPRINT
from wsp_data.sources.episode_data import Sampling
from wsp_data.sources.gathering import gather
from wsp_data.sources.memory import Memory

_log = logging.getLogger(__name__)

_SOURCE_ID = "source id"
_NO_INSTRUCTION = "it has no instruction, so its task in the dataset is empty"
_NOT_WHOLE = (
    "its rate of {} fps is not a whole number, so LeRobot's tools put its frames out of step if it "
    "is merged and then edited: export to a new folder with a whole rate, such as --fps 25"
)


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
    removed: list[ExportNote] = field(default_factory=list)  # Taken out of it, or replaced.
    outdated: list[ExportNote] = field(default_factory=list)  # Left in it, for want of `rewrite`.

    def note(self, source: Path, error: WspError, *, in_folder: bool) -> None:
        """What is unfit is an error only if it was named itself."""
        is_skipped = isinstance(error, LeftOut) or (in_folder and isinstance(error, Unfit))
        (self.skipped if is_skipped else self.errors).append(ExportNote(str(source), str(error)))


def log_notes(**notes: Iterable[ExportNote]) -> None:
    """A line for each, which begins with its keyword."""
    for kind, found in notes.items():
        for note in found:
            _log.warning("%s: %s: %s", kind, Path(note.source).name, note.message)


class _Copy(LeftOut):
    """The dataset has its recording under another id. That is no fact about the source alone."""


def export_dataset(paths: Sequence[Path], out: Path, options: DatasetOptions) -> ExportResult:
    """A source that cannot be exported is among the `errors`, and does not hold up the rest."""
    gathered, writer_class = gather(paths).without_sample(), WRITERS.load(options.writer)
    if gathered.errors:
        raise next(iter(gathered.errors.values()))
    if options.rewrite and writer_class is not Dataset:
        raise WspError(f"the {options.writer} writer cannot rewrite: export to a new folder")
    export = _Export(gathered.sources, Whereabouts(out, [Path(options.settings.bag_root)]), options)
    with writing_to(out), locked(writable_folder(out, "--out")):
        if isinstance(writer := writer_class(out), Dataset):
            sampling = options.sampling
            if writer.is_new and any(Memory(path).has_policy() for path in gathered.sources):
                sampling = sampling.model_copy(update={"intervention": True})
            writer.request(options.encoding, sampling)
            export.whereabouts.note_takes(gathered)
            export.to_dataset(writer, out)
        else:
            export.to_writer(writer)
    done = export.result
    log_notes(skipped=done.skipped, error=done.errors, warning=done.warnings)
    log_notes(removed=done.removed, outdated=done.outdated)
    return done


class _Export:
    """One run. It opens no source that it can skip by its label, or by what it remembers."""

    def __init__(
        self, sources: dict[Path, bool], whereabouts: Whereabouts, options: DatasetOptions
    ) -> None:
        self.whereabouts, self.result = whereabouts, ExportResult()
        self._sources, self._options = dict(sources), options
        self._memories: dict[Path, Memory] = {}
        self._questions: dict[Path, str] = {}  # Under which each memory keeps a reason to skip.
        self._recordings: dict[str, str] = {}  # By fingerprint, the id that the dataset has it by.
        selection = options.selection
        self._skips_copies = selection.skip_copies or "duplicate" in selection.skip_flagged

    def to_writer(self, writer: DatasetWriter) -> None:
        sampling = self._options.sampling
        plan = DatasetPlan(**self._options.encoding, cut=sampling)
        paths = self._wanted(frozenset(), sampling)
        try:
            for path in paths:
                self._add(writer, path, episodes_of(path, self._options, plan))
        finally:
            writer.finish()

    def to_dataset(self, dataset: Dataset, out: Path) -> None:
        options, result = self._options, self.result
        holdings = Holdings(dataset, self.whereabouts, rewrite=options.rewrite)
        holdings.review(include_bad=options.selection.include_invalid)
        self._sources = dict.fromkeys(holdings.to_replace, True) | self._sources
        known = set(dataset.held) - {held.key for held in holdings.to_replace.values()}
        for key, held in dataset.held.items():
            self._recordings.setdefault(held.provenance.get(FINGERPRINT, ""), key)
        paths = self._wanted(frozenset(known), dataset.plan.cut)
        try:
            with closing(encoded_by_workers(paths, dataset, known, out, options)) as batches:
                for path, episodes in batches:
                    self._add(dataset, path, episodes)
            holdings.conclude(failed={Path(note.source) for note in result.errors})
        finally:
            self.whereabouts.save()
            dataset.finish()
        result.episodes, result.frames = dataset.episodes, dataset.frames
        if result.added and not isinstance(dataset.plan.fps, int):
            result.warnings.append(ExportNote(str(out), _NOT_WHOLE.format(dataset.plan.cut.fps)))
        result.removed = [ExportNote(*note) for note in holdings.removed]
        result.outdated = [ExportNote(*note) for note in holdings.outdated]

    def _wanted(self, known: frozenset[str], sampling: Sampling) -> list[Path]:
        """The sources that must be opened. The others are noted as skipped."""
        selection = self._options.selection
        asked = asdict(selection) | {"thresholds": selection.thresholds.model_dump()}
        asked |= {"corrections_only": True} if sampling.corrections_only else {}
        question = json.dumps(["skipped", __version__, asked, sampling.mapping is None])
        poor = flagged([*self._sources], selection.skip_flagged, sampling.mapping)
        for path, in_folder in self._sources.items():
            try:
                if reason := why_ruled_out(path, include_bad=selection.include_invalid):
                    raise LeftOut(reason)
                memory = Memory(path)
                if known and (found := memory.take_id() or memory.recall(_SOURCE_ID)) in known:
                    self.whereabouts.note(found, path)
                    raise LeftOut(KNOWN)
                if path in poor:
                    raise LeftOut(poor[path])
                if self._skips_copies and (recalled := memory.recall(FINGERPRINT)):
                    self._original(*recalled)
                mark = _success_mark(path) if selection.success_only else ""
                self._questions[path] = question + mark
                if skipped := memory.recall(self._questions[path]):
                    raise (Unfit if skipped["is_unfit"] else LeftOut)(skipped["message"])
                self._memories[path] = memory
            except WspError as error:
                self.result.note(path, error, in_folder=in_folder)
        return list(self._memories)

    def _add(self, writer: DatasetWriter, path: Path, items: Iterable[Any]) -> None:
        result, memory = self.result, self._memories[path]
        try:
            for item in items:
                episode = item.episode if isinstance(item, Encoded) else item
                said = episode.provenance
                recording = (said[FINGERPRINT], said["source_id"])
                memory.keep(FINGERPRINT, recording)
                original = self._original(*recording)
                writer.add(item)
                self._recordings.setdefault(*recording)
                result.added, result.episodes = result.added + 1, result.episodes + 1
                result.frames += len(episode.action)
                warnings = said.get("warnings", ())
                warnings = [*warnings, *cautions(said.get("status"), said.get("origin"))]
                warnings += [counted_twice(original)] if original else []
                warnings += [] if episode.instruction else [_NO_INSTRUCTION]
                result.warnings += [ExportNote(str(path), warning) for warning in warnings]
                self._identify(path, said["source_id"])
                if "interrupted_at" in said:
                    memory.keep(INTERRUPTED_AT, said["interrupted_at"])
        except WspError as error:
            result.note(path, error, in_folder=self._sources[path])
            if isinstance(error, Known):
                self._identify(path, error.args[0])
            elif type(error) in (LeftOut, Unfit) and str(error) != LABELLED_BAD:
                skipped = {"is_unfit": isinstance(error, Unfit), "message": str(error)}
                memory.keep(self._questions[path], skipped)

    def _original(self, fingerprint: str, source_id: str) -> str:
        """The other id by which the dataset has this recording. Raises `_Copy` to skip it."""
        held = self._recordings.get(fingerprint, source_id) if fingerprint else source_id
        if held != source_id and self._skips_copies:
            raise _Copy(copy_of(held))
        return held if held != source_id else ""

    def _identify(self, path: Path, source_id: str) -> None:
        self.whereabouts.note(source_id, path)
        self._memories[path].keep(_SOURCE_ID, source_id)


def _success_mark(path: Path) -> str:
    """An operator marks a robot's take beside its bag, where a memory sees no change."""
    folder = path if path.is_dir() else path.parent
    return f" marked {read_review(folder).success}" if is_bag(path) else ""
