"""Adds sources to a dataset. For LeRobot, workers encode them, and they join in the order given."""

import json
import logging
import shutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from wsp import __version__
from wsp.jobs.runner import RunnerOptions
from wsp.settings.models import Settings
from wsp.workflows.assessing import flagged
from wsp.workflows.holdings import INTERRUPTED_AT, Holdings, interrupted_at
from wsp.workflows.sources import open_path
from wsp_core.errors import WspError
from wsp_core.io.files import locked, writable_folder
from wsp_core.quality.records import FlagName
from wsp_data.audit.labels import AuditThresholds
from wsp_data.audit.takes import exported_label
from wsp_data.bags.spool import NoRoomToUnpack
from wsp_data.export.curation import (
    LABELLED_BAD,
    LeftOut,
    Unfit,
    cautions,
    copy_of,
    counted_twice,
    why_ruled_out,
)
from wsp_data.export.disk import is_full, writing_to
from wsp_data.export.lerobot.dataset import Dataset, settled
from wsp_data.export.lerobot.episode import Encoded, encode
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.export.writers import WRITERS, DatasetWriter
from wsp_data.quality.fingerprints import FINGERPRINT, episode_fingerprint
from wsp_data.quality.trimming import without_idle
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.foreign_bag import ForeignBag, needs_mapping
from wsp_data.sources.gathering import gather
from wsp_data.sources.memory import Memory
from wsp_data.sources.protocols import (
    Auditable,
    EpisodeSource,
    Fingerprinted,
    Spoolable,
    Summary,
    Validatable,
)

_log = logging.getLogger(__name__)

_KNOWN = "it is in the dataset"
_PLUGINS_OWN = ("origin", "status")  # A plug-in may have had its own use for these keys.
_SOURCE_ID = "source id"
_GREY = "{} is depth, which is 8-bit grey unless the {} writer reads EpisodeData.depths"
_NOT_WHOLE = (
    "its rate of {} fps is not a whole number, so LeRobot's tools put its frames out of step if it "
    "is merged and then edited: export to a new folder with a whole rate, such as --fps 25"
)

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
    skip_flagged: tuple[FlagName, ...] = ()
    skip_copies: bool = False

    def reason_to_skip(self, summary: Summary, audit: dict[str, Any] | None, failure: str) -> str:
        """Empty if the source is taken. `failure` is why it failed validation, if it did."""
        if self.clean_only and (audit is None or audit["reasons"]):
            return f"it is {audit['label']}: {audit['reasons'][0]}" if audit else "it has no audit"
        if self.source_type not in ("", summary.source_type):
            return f"its source is {summary.source_type}"
        if self.success_only and not summary.success:
            return "it is not known to have succeeded"
        if not self.include_invalid and (failure or summary.label == "bad"):
            return f"it failed validation: {failure}" if failure else LABELLED_BAD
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
    rewrite: bool = False  # Whether episodes that are outdated are taken out or replaced.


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


class Passing(Unfit):
    """The source is unfit only for now, so that must not be remembered."""


class _Known(LeftOut):
    """The dataset has the source whose id is the argument."""

    def __str__(self) -> str:
        return _KNOWN


class _Copy(LeftOut):
    """The dataset has its recording under another id. That is no fact about the source alone."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the errors that are the source's own fault into `Unfit`."""
    try:
        yield
    except (LeftOut, Unfit, NoRoomToUnpack):
        raise
    except WspError as error:
        raise Unfit(str(error)) from error
    except OSError as error:
        raise Passing(f"cannot read {path} ({error.strerror}): check its permissions") from error


def spool(source: object, path: Path) -> None:
    """Has it read once. Raises `Passing` while it is being recorded."""
    if isinstance(source, AnyBag) and source.is_being_recorded():
        raise Passing(f"{path} is still being recorded: finish the take first")
    if isinstance(source, Spoolable):
        source.spool()


def export_dataset(paths: Sequence[Path], out: Path, options: DatasetOptions) -> ExportResult:
    """A source that cannot be exported is among the `errors`, and does not hold up the rest."""
    gathered, writer_class = gather(paths), WRITERS.load(options.writer)
    if gathered.errors:
        raise next(iter(gathered.errors.values()))
    if options.rewrite and writer_class is not Dataset:
        raise WspError(f"the {options.writer} writer cannot rewrite: export to a new folder")
    export = _Export(gathered.sources, Whereabouts(out, [Path(options.settings.bag_root)]), options)
    with writing_to(out), locked(writable_folder(out, "--out")):
        if isinstance(writer := writer_class(out), Dataset):
            writer.request(options.encoding, options.sampling)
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
        self._question = ""
        self._recordings: dict[str, str] = {}  # By fingerprint, the id that the dataset has it by.
        selection = options.selection
        self._skips_copies = selection.skip_copies or "duplicate" in selection.skip_flagged

    def to_writer(self, writer: DatasetWriter) -> None:
        sampling = self._options.sampling
        plan = DatasetPlan(**self._options.encoding, cut=sampling)
        paths = self._wanted(frozenset(), sampling)
        try:
            for path in paths:
                self._add(writer, path, _episodes(path, self._options, plan))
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
            with closing(_encoded_by_workers(paths, dataset, known, out, options)) as batches:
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
        self._question = json.dumps(["skipped", __version__, asked, sampling.mapping is None])
        poor = flagged([*self._sources], selection.skip_flagged, sampling.mapping)
        for path, in_folder in self._sources.items():
            try:
                if reason := why_ruled_out(path, include_bad=selection.include_invalid):
                    raise LeftOut(reason)
                memory = Memory(path)
                if known and (found := memory.take_id() or memory.recall(_SOURCE_ID)) in known:
                    self.whereabouts.note(found, path)
                    raise LeftOut(_KNOWN)
                if path in poor:
                    raise LeftOut(poor[path])
                if self._skips_copies and (recalled := memory.recall(FINGERPRINT)):
                    self._original(*recalled)
                if skipped := memory.recall(self._question):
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
                result.warnings += [ExportNote(str(path), warning) for warning in warnings]
                self._identify(path, said["source_id"])
                if "interrupted_at" in said:
                    memory.keep(INTERRUPTED_AT, said["interrupted_at"])
        except WspError as error:
            result.note(path, error, in_folder=self._sources[path])
            if isinstance(error, _Known):
                self._identify(path, error.args[0])
            elif type(error) in (LeftOut, Unfit) and str(error) != LABELLED_BAD:
                skipped = {"is_unfit": isinstance(error, Unfit), "message": str(error)}
                memory.keep(self._question, skipped)

    def _original(self, fingerprint: str, source_id: str) -> str:
        """The other id by which the dataset has this recording. Raises `_Copy` to skip it."""
        held = self._recordings.get(fingerprint, source_id) if fingerprint else source_id
        if held != source_id and self._skips_copies:
            raise _Copy(copy_of(held))
        return held if held != source_id else ""

    def _identify(self, path: Path, source_id: str) -> None:
        self.whereabouts.note(source_id, path)
        self._memories[path].keep(_SOURCE_ID, source_id)


def _episodes(
    path: Path, options: DatasetOptions, plan: DatasetPlan, known: frozenset[str] = frozenset()
) -> Iterator[EpisodeData]:
    """Each has its source's id in its provenance. Raises `LeftOut` or `Unfit` before the first."""
    sampling = plan.cut
    with reading(path):
        spool(source := open_path(path, options.settings), path)
        if isinstance(source, ForeignBag) and sampling.mapping is None:
            raise Unfit(needs_mapping(path))
        added = _judge(source, options.selection, known)
    recording = source.recording_fingerprint() if isinstance(source, Fingerprinted) else ""
    for episode in source.episodes(sampling):
        greys = episode.depths if options.writer != "lerobot" else ()
        warned = episode.with_warnings(_GREY.format(camera, options.writer) for camera in greys)
        own = {key: warned.provenance[key] for key in _PLUGINS_OWN if key in warned.provenance}
        fingerprint = recording or episode_fingerprint(episode)
        said = warned.provenance | added | own | {FINGERPRINT: fingerprint}
        whole = replace(warned, provenance=said)
        yield without_idle(whole, trim=plan.trim_idle, ranges=plan.active_ranges)


def _judge(source: EpisodeSource, selection: Selection, known: frozenset[str]) -> dict[str, Any]:
    """What its episodes' provenance gains. Raises `LeftOut` if it is not selected."""
    if (summary := source.summary()).id in known:
        raise _Known(summary.id)
    added: dict[str, Any] = {"source_id": summary.id, "origin": summary.origin}
    failure, audit = "", None
    if isinstance(source, Validatable):
        report = source.validate()
        failure = next((found.message or found.check for found in report.failures), "")
        # Once a take has been read, its summary rests on the results themselves.
        summary, added["status"] = source.summary(), report.status
        if report.status == "interrupted" and (reached := interrupted_at(source)):
            added["interrupted_at"] = reached
    if isinstance(source, Auditable):
        audit = exported_label(source.audit(selection.thresholds)[0], selection.thresholds)
        added |= {"interface_label": audit["label"], "interface_audit": audit}
    if reason := selection.reason_to_skip(summary, audit, failure):
        raise LeftOut(reason)
    return added


@dataclass(frozen=True)
class _Encoder:
    options: DatasetOptions
    plan: DatasetPlan
    known: frozenset[str]
    scratch: Path

    def __call__(self, job: tuple[int, Path]) -> list[Encoded] | WspError:
        number, path = job
        episodes = enumerate(_episodes(path, self.options, self.plan, self.known))
        try:
            return [encode(self.scratch / f"{number}/{n}", item, self.plan) for n, item in episodes]
        except WspError as error:
            return error
        except OSError as error:
            if is_full(error):
                raise OSError(error.errno, error.strerror) from error  # PyAV's do not unpickle.
            return WspError(f"{error}: mend that, and run it again")


def _encoded_by_workers(
    paths: list[Path], dataset: Dataset, known: set[str], out: Path, options: DatasetOptions
) -> _Batches:
    jobs = list(enumerate(paths))
    with options.runner.open(out) as runner:
        encoder = _Encoder(options, dataset.plan, frozenset(known), dataset.scratch())
        for done, (number, path) in zip(runner.map(encoder, jobs, "episode"), jobs, strict=True):
            if dataset.plan != encoder.plan and not _still_fits(done, dataset.plan.cut):
                # The first episode has settled what the plan left open since this one began.
                done = runner.one(replace(encoder, plan=dataset.plan), (number, path))
            yield path, _new_episodes(done, path, known)
            shutil.rmtree(encoder.scratch / str(number), ignore_errors=True)


def _still_fits(done: list[Encoded] | WspError, sampling: Sampling) -> bool:
    if isinstance(done, WspError):
        return isinstance(done, LeftOut | Unfit)
    return all(settled(sampling, encoded) == sampling for encoded in done)


def _new_episodes(done: list[Encoded] | WspError, path: Path, keys: set[str]) -> Iterator[Encoded]:
    """The last has the source's id as its key, so a source that was cut short is resumed."""
    if isinstance(done, WspError):
        raise done
    for index, encoded in enumerate(done):
        provenance = encoded.episode.provenance
        if (source_id := provenance["source_id"]) in keys:
            raise _Known(source_id)
        if len(done) > 1:
            provenance["episode_in_source"] = index
        key = source_id if encoded is done[-1] else f"{source_id}#{index}"
        if key not in keys:
            yield replace(encoded, key=key, source=path)
            keys.add(key)
