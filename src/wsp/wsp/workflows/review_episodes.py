"""The episodes that the review page offers for a path, and what it leaves out."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wsp.settings.configuration import find_config
from wsp.workflows.sources import open_for
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.shipped import shipped_config
from wsp_core.library import ListedTake, TakeQuery
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.export.lerobot.checks import count_problems
from wsp_data.export.lerobot.reader import StoredDataset, StoredEpisode
from wsp_data.export.task3.rows import exported_takes
from wsp_data.export.task3.trace import TRACE_FILE
from wsp_data.library.library import Library, facts_of, listed
from wsp_data.quality.datasets import DatasetAssessor
from wsp_data.review.datasets import Pairing
from wsp_data.review.episode import ReviewEpisode, ReviewList
from wsp_data.sources.lerobot_dataset import LeRobotDataset
from wsp_data.sources.protocols import Listable, Reviewable
from wsp_data.sources.registry import expand, kind_of

_log = logging.getLogger(__name__)


@dataclass
class ReviewContents:
    """What there is to see at a path."""

    takes: list[ListedTake] = field(default_factory=list)
    others: ReviewList = field(default_factory=list)  # Episodes that are not takes in bags.
    problems: list[str] = field(default_factory=list)  # Of the whole, and not of one episode.
    skipped: list[str] = field(default_factory=list)  # For each item that is left out, why.

    @property
    def episodes(self) -> ReviewList:
        """The others, and then the takes."""
        return [*self.others, *((_title(take), partial(review_of, take)) for take in self.takes)]

    def log_skipped(self) -> None:
        """A line for each item that is left out."""
        for note in self.skipped:
            _log.warning(f"skipped {note}")

    def require_episodes(self, path: Path) -> None:
        """Raises `WspError`, naming the path, if nothing is left."""
        if not self.takes and not self.others:
            cause = f" ({self.skipped[0]})" if self.skipped else ""
            raise WspError(f"{path} has nothing to show{cause}: give a take, episode or dataset")


def is_bag_folder(path: Path) -> bool:
    """Whether it is a folder with bags in it, which then has a `Library`."""
    return path.is_dir() and not kind_of(path) and any(map(_is_bag_dir, path.glob("[!.]*")))


def _is_bag_dir(path: Path) -> bool:
    return path.is_dir() and is_bag(path)


def review_contents(path: Path, mapping: str | None, library: Library | None) -> ReviewContents:
    """`mapping` names a dataset's `Pairing`. A bag folder's takes come from its `library`."""
    contents = ReviewContents()
    if library:
        contents.takes = [take for _, take in library.index.select(TakeQuery(ascending=True))]
        contents.skipped = [f"{name}: {why}" for name, why in library.index.skipped().items()]
    for member in (not kind_of(path) and exported_takes(path, TRACE_FILE)) or expand([path]):
        if library and _is_bag_dir(member):
            continue
        try:
            _add(contents, member, mapping)
        except WspError as error:
            if kind_of(path):
                raise
            contents.skipped.append(f"{member.name}: {error}")  # The rest can still be seen.
    return contents


def _add(contents: ReviewContents, path: Path, mapping: str | None) -> None:
    source = open_for(path, Reviewable)
    if isinstance(source, LeRobotDataset):
        stored = source.stored
        listing = source.review(_pairing(stored, mapping))
        for (title, read), (_, episode) in zip(
            listing, sorted(stored.episodes.items()), strict=True
        ):
            contents.others.append((title, partial(_with_flags, read, stored, episode)))
        contents.problems += count_problems(stored)
    elif isinstance(source, Listable):
        take = listed(Bag(path).folder, facts_of(source))
        contents.takes.append(take.model_copy(update={"bag": path}))
    else:
        contents.others += source.review()


def _with_flags(
    read: Callable[[], ReviewEpisode], dataset: StoredDataset, episode: StoredEpisode
) -> ReviewEpisode:
    """Those of its motion. Checking its videos would keep the page waiting."""
    review = read()
    with suppress(WspError):  # An episode without joints can still be looked at.
        review.flags = DatasetAssessor(dataset, pictures=False).assess(episode).flags
    return review


def review_of(take: ListedTake) -> ReviewEpisode:
    """A take's episode, with the facts that the list has of it."""
    ((_, read),) = open_for(take.bag, Reviewable).review()
    episode = read()
    facts = {
        "Status": take.status,
        "Origin": take.origin,
        "Operator": take.operator_name,
        "Label": take.label,
        "Note": take.note,
    }
    episode.facts = {key: text for key, text in (facts | episode.facts | facts).items() if text}
    episode.reasons, episode.flags = take.reasons, take.flags
    return episode


def _title(take: ListedTake) -> str:
    origin = "mock" if take.origin == "mock" else ""
    return " · ".join(filter(None, (take.id, take.status, origin, take.label, take.note[:60])))


def _pairing(dataset: StoredDataset, mapping: str | None) -> Pairing | None:
    read = partial(read_document, model=Pairing, example="name: mine")
    if mapping:
        return read(find_config("view", mapping))
    shipped = map(read, sorted((shipped_config().parent / "view").glob("*.yaml")))
    return next((pairing for pairing in shipped if pairing.fits(dataset)), None)
