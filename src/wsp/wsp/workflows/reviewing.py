"""Opens whatever the user names for the review page, and publishes that page."""

import shutil
from functools import partial
from pathlib import Path

from wsp.kinds import open_other_take
from wsp.settings.configuration import find_config, shipped_config
from wsp.workflows.sources import expand, is_episode
from wsp_console.server.review import PAGE_FILES
from wsp_core.errors import WspError
from wsp_core.io.documents import read_document
from wsp_core.io.files import locked, sha256, staged, writable_folder
from wsp_core.io.json_text import to_json
from wsp_core.io.progress import progress
from wsp_data.export.evidence import Json, sealed
from wsp_data.export.task3.trace import TRACE_FILE
from wsp_data.review.datasets import Pairing, reel_of_dataset
from wsp_data.review.episode import ReviewEpisode, ReviewList
from wsp_data.review.site import SITE_FORMAT_VERSION, Site
from wsp_data.review.takes import reel_of_bag, reel_of_episode, reel_of_take_folder
from wsp_data.sources.lerobot_dataset import StoredDataset, is_dataset

SITE_EVIDENCE_FILE = "evidence.json"


def open_review(path: Path, mapping: str | None = None) -> tuple[ReviewList, list[str]]:
    """Its episodes, and the problems of the whole."""
    if is_dataset(path):
        dataset, read = (
            StoredDataset(path),
            partial(read_document, model=Pairing, example="name: mine"),
        )
        shipped = map(read, sorted((shipped_config().parent / "view").glob("*.yaml")))
        pairing = (
            read(find_config("view", mapping))
            if mapping
            else next((p for p in shipped if p.fits(dataset)), None)
        )
        if not dataset.episodes:
            raise WspError(f"{path} has no readable episode: see wsp inspect")
        episodes = sorted(dataset.episodes.items())
        return [
            (f"Episode {n}", partial(reel_of_dataset, dataset, e, pairing)) for n, e in episodes
        ], dataset.problems(videos=False)
    if traces := [*path.glob(TRACE_FILE), *sorted(path.glob(f"[!.]*/{TRACE_FILE}"))]:
        return [
            (t.parent.resolve().name, partial(reel_of_take_folder, t.parent)) for t in traces
        ], []
    return [(p.stem, partial(_reel_of, p)) for p in expand([path])], []


def _reel_of(path: Path) -> ReviewEpisode:
    if is_episode(path):
        return reel_of_episode(path)
    other = open_other_take(path)
    return other.reel() if other else reel_of_bag(path)


def publish(title: str, shelf: ReviewList, problems: list[str], out: Path) -> Json:
    with locked(writable_folder(out.parent, "--publish")), staged(out) as folder:
        if out.exists() and any(out.iterdir()):
            raise WspError(f"{out} is not empty: choose another folder for --publish")
        folder.mkdir()
        site = Site(folder, title, shelf, problems)
        for name, source in PAGE_FILES.items():
            shutil.copyfile(source, folder / name)
        episodes = [
            site.publish(number) for number in progress(range(len(shelf)), len(shelf), "episode")
        ]
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        hashes = {str(path.relative_to(folder)): sha256(path) for path in files}
        evidence = {"format_version": SITE_FORMAT_VERSION, "episodes": episodes, "sha256": hashes}
        (folder / SITE_EVIDENCE_FILE).write_text(to_json(sealed(evidence)), "utf-8")
    return evidence
