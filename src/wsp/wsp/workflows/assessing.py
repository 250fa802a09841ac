"""Measures every episode at some paths and compares them, for `wsp quality` and the exports."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from wsp import __version__
from wsp.workflows.sources import open_path
from wsp_core.episodes import episode_id
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.io.progress import progress
from wsp_core.quality.comparison import compare
from wsp_core.quality.coverage import Starts, starts_of
from wsp_core.quality.records import Assessment, Flag, FlagName
from wsp_core.quality.summary import summarise
from wsp_data.bags.scratch import NoRoomToUnpack
from wsp_data.export.curation import why_ruled_out
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import Sampling
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.lerobot_dataset import LeRobotDataset
from wsp_data.sources.memory import Memory
from wsp_data.sources.protocols import Assessable, Spoolable
from wsp_data.sources.registry import expand, kind_of
from wsp_sim import tasks

_log = logging.getLogger(__name__)

_DATASETS = ("lerobot_dataset", "release")

Mapping = dict[str, Any] | None  # A `TopicMapping`, for foreign bags.


@dataclass(frozen=True)
class EpisodeQuality:
    """One take or episode. No flag means that nothing was found, and not that it is good."""

    id: str
    source: str  # Its path, or that of its dataset.
    task: str
    valid: bool | None  # None where wsp has not validated it.
    flags: list[Flag]
    measures: dict[str, float | None]  # None where its data cannot give one.
    not_checked: list[str]


@dataclass
class QualityReport:
    """What `wsp quality` found."""

    episodes: list[EpisodeQuality] = field(default_factory=list)
    summary: Json = field(default_factory=dict)
    errors: list[Json] = field(default_factory=list)  # Each a `source` and a `message`.

    def as_json(self) -> Json:
        """What `wsp quality --json` prints."""
        episodes = [
            vars(episode) | {"flags": [flag.model_dump() for flag in episode.flags]}
            for episode in self.episodes
        ]
        return {"episodes": episodes, "summary": self.summary, "errors": self.errors}


def quality(paths: Iterable[Path], mapping: Mapping = None) -> QualityReport:
    """What cannot be read is among the `errors`. Raises `WspError` if that is everything."""
    report, sources = QualityReport(), []
    for path in paths:
        try:
            sources += _datasets_in(path) or expand([path])
            sources += _recordings_beside_datasets(path)
        except (WspError, OSError) as error:
            report.errors.append({"source": str(path), "message": str(error)})
    found, bad = _compared(list(dict.fromkeys(sources)), mapping, report.errors)
    if not found:
        raise WspError(report.errors[0]["message"] if report.errors else "give at least one path")
    for note in report.errors:
        _log.warning(f"skipped {Path(note['source']).name}: {note['message']}")
    report.episodes = [
        EpisodeQuality(e.id, str(path), e.task, e.valid, [*e.flags], e.measures, [*e.not_checked])
        for path, e in found
    ]
    report.summary = summarise([episode for _, episode in found], bad, recordable_scenes)
    return report


def flagged(
    sources: Sequence[Path], names: Sequence[FlagName], mapping: Mapping
) -> dict[Path, str]:
    """Why each source that has one of these flags is left out. One that is unreadable has none."""
    found = _compared(sources, mapping, [])[0] if names else []
    return {
        path: f"it is flagged {flag.name}: {flag.message}"
        for path, episode in reversed(found)
        for flag in reversed(episode.flags)
        if flag.name in names
    }


@cache
def recordable_scenes(task: str) -> dict[str, Starts]:
    """The start poses of the episodes that the console offers, by id. Empty for an unknown task."""
    numbers = range(tasks.EPISODES_PER_TASK)
    return {episode_id(task, n): starts for n in numbers if (starts := _starts(task, n))}


def _starts(task: str, seed: int) -> Starts:
    with suppress(WspError):
        return starts_of(tasks.scene_of(tasks.find_task(task), seed))
    return {}


def _datasets_in(folder: Path) -> list[Path]:
    inside = sorted(folder.glob("[!.]*/meta/info.json")) if kind_of(folder) is None else ()
    return [info.parent.parent.resolve() for info in inside]


def _recordings_beside_datasets(folder: Path) -> list[Path]:
    with suppress(WspError):
        return expand([folder]) if _datasets_in(folder) else []
    return []


def _compared(
    sources: Sequence[Path], mapping: Mapping, errors: list[Json]
) -> tuple[list[tuple[Path, Assessment]], set[int]]:
    """Each episode with all of its flags, and the positions of those that are ruled out."""
    found: list[tuple[Path, Assessment]] = []
    bad = set()
    for path in progress(sources, len(sources), "take"):
        try:
            is_bad = bool(why_ruled_out(path))
            for episode in _assessed(path, mapping, errors):
                bad |= {len(found)} if is_bad else set()
                found.append((path, _placed(episode)))
        except NoRoomToUnpack:
            raise
        except (WspError, OSError) as error:
            errors.append({"source": str(path), "message": str(error)})
    flags = compare([episode for _, episode in found], bad)
    pairs = zip(found, flags, strict=True)
    return [(path, e.model_copy(update={"flags": raised})) for (path, e), raised in pairs], bad


def _placed(episode: Assessment) -> Assessment:
    """An export says only which of a task's scenes it shows."""
    if episode.starts or episode.seed is None:
        return episode
    return episode.model_copy(update={"starts": _starts(episode.task, episode.seed)})


def _assessed(path: Path, mapping: Mapping, errors: list[Json]) -> Iterator[Assessment]:
    """A recording that has not changed since it was last measured is not opened."""
    memory, question = Memory(path), json.dumps(["quality", __version__, mapping])
    if (known := memory.recall(question)) is None:
        if path.is_dir() and kind_of(path) in _DATASETS:
            yield from _of_dataset(LeRobotDataset(path), errors)
            return
        known = [episode.model_dump(mode="json") for episode in _of_recording(path, mapping)]
        memory.keep(question, known)
    yield from map(Assessment.model_validate, known)


def _of_recording(path: Path, mapping: Mapping) -> Iterator[Assessment]:
    from wsp_data.quality.rows import assess_episode

    if isinstance(source := open_path(path), FinishedExport):
        raise WspError(f"{path} has no joints to measure: give the bags behind it")
    if isinstance(source, AnyBag) and source.is_being_recorded():
        raise WspError(f"{path} is still being recorded: finish the take first")
    if isinstance(source, Spoolable):
        source.spool()
    if isinstance(source, Assessable):
        yield source.assess()
        return
    name = "/".join(filter(None, (source.summary().task, path.name.partition(".")[0])))
    for number, episode in enumerate(source.episodes(Sampling(mapping=mapping))):
        yield assess_episode(episode, f"{name}/{number}" if number else name)


def _of_dataset(dataset: LeRobotDataset, errors: list[Json]) -> Iterator[Assessment]:
    from wsp_data.quality.datasets import DatasetAssessor

    dataset.require_episodes()
    stored, source = dataset.stored, str(dataset.path)
    errors += ({"source": source, "message": f"{n} is unreadable"} for n in stored.unreadable)
    assessor, episodes = DatasetAssessor(stored), sorted(stored.episodes.items())
    for index, episode in progress(episodes, len(episodes), "episode"):
        try:
            yield assessor.assess(episode)
        except WspError as error:
            errors.append({"source": source, "message": f"episode {index}: {error}"})
