"""Writes the review page and its data as a static site."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from wsp.workflows.review_episodes import ReviewContents, is_bag_folder, review_contents
from wsp_console.server.review import PAGE_FILES
from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.files import locked, sha256, staged, writable_folder
from wsp_core.io.json_text import Json, read_json_object, to_json
from wsp_core.io.progress import progress
from wsp_core.library import ListedTake
from wsp_data.export.curation import Unfit, why_ruled_out
from wsp_data.export.disk import writing_to
from wsp_data.export.evidence import is_sealed, sealed
from wsp_data.export.swapping import exchange
from wsp_data.library.library import Library
from wsp_data.review.site import SITE_EVIDENCE_FILE, SITE_FORMAT_VERSION, Site
from wsp_data.sources.registry import kind_of

_STILL_OPEN = "it is still being recorded"


@dataclass(frozen=True)
class Published:
    """A static site's number of episodes, what is wrong with it, and what it leaves out."""

    episodes: int
    problems: list[str]
    skipped: list[str]


def publish(path: Path, mapping: str | None, out: Path) -> Published:
    """Writes the page and its data in `out`, without the takes that are bad or still open.

    `out` must be new or empty, or hold a site that wsp published, which is then replaced.
    """
    if library := Library(path.absolute()) if is_bag_folder(path) else None:
        library.sync(bar=True)
        library.compare()
    contents = review_contents(path, mapping, library)
    reasons = [(take, _reason_to_leave_out(take)) for take in contents.takes]
    contents.skipped += [f"{take.id}: {why}" for take, why in reasons if why]
    contents.takes = [take for take, why in reasons if not why]
    contents.log_skipped()
    contents.require_episodes(path)
    with writing_to(out := out.resolve()), locked(writable_folder(out.parent, "--publish")):
        owners, successor = _owners_files(out), out.with_name(f".next-{out.name}")
        shutil.rmtree(successor, ignore_errors=True)
        with staged(successor) as folder:
            published = _write_site(folder, path.resolve().name, contents)
            _carry_over(owners, folder)
        _replace(out, successor)
    return published


def _reason_to_leave_out(take: ListedTake) -> str:
    try:
        return why_ruled_out(take.bag) or (_STILL_OPEN if take.status == "recording" else "")
    except Unfit as error:
        return str(error)


def _owners_files(out: Path) -> list[Path]:
    """What has been put beside an earlier site's own files, such as `.git` or `CNAME`."""
    if not out.exists() or not listed(out):
        return []
    if kind_of(out) != "published_site":
        raise WspError(f"{out} is not empty: choose another folder for --publish")
    evidence = read_json_object(out / SITE_EVIDENCE_FILE, "another folder for --publish")
    if not is_sealed(evidence):
        raise WspError(f"{out} is not a site as wsp left it: choose another folder for --publish")
    ours = {out / name for name in (*evidence["sha256"], SITE_EVIDENCE_FILE)}
    tops = {out / path.relative_to(out).parts[0] for path in ours}
    inside = (path for top in tops for path in listed(top, "**/*") if path.is_file())
    if stray := next((path for path in inside if path not in ours), None):
        raise WspError(f"{stray} is not wsp's, and would be lost: move it away first")
    return [path for path in out.iterdir() if path not in tops]


def _carry_over(paths: list[Path], folder: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, folder / path.name, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy2(path, folder, follow_symlinks=False)


def _replace(out: Path, successor: Path) -> None:
    """In one step where the file system can, so that the site is never half old."""
    if out.exists() and exchange(successor, out):
        shutil.rmtree(successor)
    else:
        shutil.rmtree(out, ignore_errors=True)
        successor.rename(out)


def _write_site(folder: Path, title: str, contents: ReviewContents) -> Published:
    for name, source in PAGE_FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    episodes = contents.episodes
    site = Site(folder, title, contents.episodes, contents.problems)
    written: list[Json] = []
    problems: list[str] = []
    for name, _ in progress(episodes, len(episodes), "episode"):
        try:
            written.append(site.publish(len(written)))
        except WspError as error:
            if len(problems) + 1 == len(episodes):
                raise  # None of them could be read.
            problems.append(f"{name} is left out: {error}")
    site.file("index.json")
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    hashes = {str(file.relative_to(folder)): sha256(file) for file in files}
    evidence = {"format_version": SITE_FORMAT_VERSION, "episodes": written, "sha256": hashes}
    (folder / SITE_EVIDENCE_FILE).write_text(to_json(sealed(evidence)), "utf-8")
    videos = (video for episode in written for video in episode["videos"].values())
    problems += [problem for video in videos for problem in video["problems"]]
    return Published(len(written), problems, contents.skipped)
