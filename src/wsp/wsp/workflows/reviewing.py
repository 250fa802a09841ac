"""Opens whatever the user names for the review page, and publishes that page."""

import logging
import shutil
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from wsp.settings.configuration import find_config, shipped_config
from wsp.workflows.sources import open_for
from wsp_console.server.review import PAGE_FILES, serve
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.files import locked, sha256, staged, writable_folder
from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_data.export.evidence import sealed
from wsp_data.export.lerobot.reader import StoredDataset
from wsp_data.export.task3.rows import exported_takes
from wsp_data.export.task3.trace import TRACE_FILE
from wsp_data.review.datasets import Pairing
from wsp_data.review.episode import ReviewList
from wsp_data.review.site import SITE_EVIDENCE_FILE, SITE_FORMAT_VERSION, Site
from wsp_data.sources.lerobot_dataset import LeRobotDataset
from wsp_data.sources.protocols import Reviewable
from wsp_data.sources.registry import expand, kind_of

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    """A static site's number of episodes, and where its videos differ from their sources."""

    episodes: int
    problems: list[str]


def view(path: Path, mapping: str | None, host: str, port: int) -> None:
    """Serves the page until Ctrl-C. `mapping` names a dataset's `Pairing`."""
    episodes, problems = open_review(path, mapping)
    with tempfile.TemporaryDirectory(prefix="wsp-view-") as folder:
        site = Site(Path(folder), path.resolve().name, episodes, problems)
        site.file("episodes/0/episode.json")  # So that an unreadable source is refused here.
        serve(host, port, site.file, partial(_log.info, "the review page is at %s"))


def publish(path: Path, mapping: str | None, out: Path) -> Published:
    """Writes the page and all of its data in `out`, which must be new or empty."""
    episodes, problems = open_review(path, mapping)
    with locked(writable_folder(out.parent, "--publish")), staged(out) as folder:
        if out.exists() and any(out.iterdir()):
            raise WspError(f"{out} is not empty: choose another folder for --publish")
        folder.mkdir()
        site, count = Site(folder, path.resolve().name, episodes, problems), len(episodes)
        for name, source in PAGE_FILES.items():
            shutil.copyfile(source, folder / name)
        written = [site.publish(number) for number in progress(range(count), count, "episode")]
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        hashes = {str(file.relative_to(folder)): sha256(file) for file in files}
        evidence = {"format_version": SITE_FORMAT_VERSION, "episodes": written, "sha256": hashes}
        (folder / SITE_EVIDENCE_FILE).write_text(to_json(sealed(evidence)), "utf-8")
    videos = (video for episode in written for video in episode["videos"].values())
    return Published(count, [problem for video in videos for problem in video["problems"]])


def open_review(path: Path, mapping: str | None = None) -> tuple[ReviewList, list[str]]:
    """Its episodes, and the problems of the whole."""
    episodes: ReviewList = []
    problems: list[str] = []
    for member in (not kind_of(path) and exported_takes(path, TRACE_FILE)) or expand([path]):
        try:
            source = open_for(member, Reviewable)
        except WspError as error:
            if member == path.resolve():
                raise
            episodes.append((member.stem, partial(_refuse, error)))  # The rest can still be seen.
            continue
        if isinstance(source, LeRobotDataset):
            episodes += source.review(_pairing(source.stored, mapping))
            problems += source.stored.problems(videos=False)
        else:
            episodes += source.review()
    return episodes, problems


def _refuse(error: WspError) -> NoReturn:
    raise error


def _pairing(dataset: StoredDataset, mapping: str | None) -> Pairing | None:
    read = partial(read_document, model=Pairing, example="name: mine")
    if mapping:
        return read(find_config("view", mapping))
    shipped = map(read, sorted((shipped_config().parent / "view").glob("*.yaml")))
    return next((pairing for pairing in shipped if pairing.fits(dataset)), None)
