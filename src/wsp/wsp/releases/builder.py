"""Makes a release in a folder. Run again after an interruption, it goes on from its work so far."""

import logging
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wsp.jobs.runner import Runner
from wsp.releases import videos as filming
from wsp.releases.bins import BinSampler
from wsp.releases.demonstrations import Demonstration
from wsp.releases.trials import TrialCache
from wsp.settings.installation import versions
from wsp_core.errors import WspError
from wsp_core.io.files import is_locked, locked, staged, sync, writable_folder, write_whole
from wsp_core.retiming.balance import shuffled
from wsp_core.retiming.qualification import MOST_PENETRATION_M
from wsp_core.retiming.records import POLICY_VERSION
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.dataset import Dataset, read_evidence
from wsp_data.export.lerobot.episode import Encoded, Video, link_or_copy
from wsp_data.export.releases import folder
from wsp_data.export.releases.controls_file import load_controls
from wsp_data.export.releases.records import Provenance, Release, ReleaseRequest
from wsp_sim.tasks.built_in import CONFIG, TASKS

_log = logging.getLogger(__name__)


_PARTS = ("controls", "data", "meta", "videos", ".pending", folder.CARD_FILE)


@dataclass(frozen=True)
class ReleaseJob:
    request: ReleaseRequest
    sources: Sequence[Demonstration]
    earlier: Path | None
    out: Path
    software: bool


def finished_release(order: ReleaseJob) -> Release | None:
    """The one that the folder has already, if it is the one asked for."""
    out = order.out
    if (out / folder.SUMS_FILE).is_file() and folder.is_release(out):
        release = folder.read_release(out)
        if release.provenance.request != order.request:
            raise WspError(
                f"{out} is another release, and never changes: "
                f"to grow it, pass --from {out} and choose another --out"
            )
        return release
    if out.is_dir() and any(out.iterdir()) and not (out / folder.WORK_FOLDER).is_dir():
        raise WspError(f"{out} is not empty, and is no release: choose another --out")
    return None


def build(order: ReleaseJob, start_runner: Callable[[Path], Runner]) -> Release:
    request, out, work = order.request, order.out, order.out / folder.WORK_FOLDER
    if release := finished_release(order):
        shutil.rmtree(work, ignore_errors=True)
        return release
    earlier = _read_earlier(order.earlier, request) if order.earlier else None
    if is_locked(writable_folder(out, "--out")):
        _log.info(f"waiting for another wsp that is writing in {out}")
    with locked(out):
        if release := finished_release(order):
            return release
        work.mkdir(exist_ok=True)
        workshop = TrialCache(work, request.task, request.gate)
        with start_runner(work) as runner:
            filler = BinSampler(request, workshop, runner)
            if earlier:
                filler.reuse(earlier)
            filler.fill(order.sources)
            release = _release_of(filler, request)
            films = _films(order, release, workshop)
            if order.earlier and earlier:
                _bring_along(order.earlier, earlier, workshop, films)
            to_shoot = [film for film in films.values() if not film.folder.exists()]
            list(runner.map(filming.VideoJob.shoot, to_shoot, "film"))
        _assemble(out, release, workshop, films)
    return release


def _read_earlier(root: Path, request: ReleaseRequest) -> Release:
    if problem := next(folder.sums_problems(root), ""):
        raise WspError(f"in {root}, {problem}: restore that release, or leave --from out")
    earlier = folder.read_release(root)
    then = earlier.provenance
    for name, theirs, ours in (
        ("task", then.request.task, request.task),
        ("gate", then.request.gate, request.gate),
        ("scene", then.scene_config, CONFIG),
        ("policy version", then.policy_version, POLICY_VERSION),
        ("penetration limit", then.most_penetration_m, MOST_PENETRATION_M),
        ("SAPIEN", then.versions.get("sapien"), versions().get("sapien")),
    ):
        if theirs != ours:
            raise WspError(
                f"{root} has another {name} ({theirs}): use the same, or leave --from out"
            )
    return earlier


def _release_of(filler: BinSampler, request: ReleaseRequest) -> Release:
    provenance = Provenance(
        request=request,
        scene_config=CONFIG,
        policy_version=POLICY_VERSION,
        most_penetration_m=MOST_PENETRATION_M,
        versions=versions(),
        unusable_sources=filler.unusable,
    )
    episodes = shuffled(filler.accepted, request.shuffle_seed)
    return Release(provenance, episodes, filler.donors, filler.rejections)


def _films(
    order: ReleaseJob, release: Release, workshop: TrialCache
) -> dict[str, filming.VideoJob]:
    if (pictures := order.request.pictures) is None:
        return {}
    look = "{}x{}-{}".format(*pictures.size_px, pictures.render_preset)
    return {
        (sha256 := trial.control_sha256): filming.VideoJob(
            trial,
            workshop.controls_path(sha256),
            workshop.folder / f"{sha256}-{look}",
            pictures,
            workshop.gate,
            order.software,
        )
        for trial in release.episodes
    }


def _bring_along(
    root: Path, earlier: Release, workshop: TrialCache, films: dict[str, filming.VideoJob]
) -> None:
    """Copies and not links, so that nothing done to one release reaches the other."""
    for trial in earlier.episodes + earlier.donors:
        with staged(workshop.controls_path(trial.control_sha256)) as partial:
            shutil.copyfile(root / folder.controls_name(trial.control_sha256), partial)
    for index, trial in enumerate(earlier.episodes):
        film = films.get(trial.control_sha256)
        if not film or film.folder.exists() or film.pictures != earlier.provenance.request.pictures:
            continue
        evidence = read_evidence(root / layout.evidence_file(index))
        videos: dict[str, Video] = {}
        with staged(film.folder) as partial:
            partial.mkdir()
            for camera, size_px in evidence["shape"]["camera sizes"].items():
                copy = partial / f"{len(videos)}.mp4"
                shutil.copyfile(root / filming.PLAN.video_file(index, camera), copy)
                videos[camera] = Video(copy, size_px, evidence["histograms"][camera])
            filming.write_note(partial, videos, evidence["provenance"]["cameras"])


def _assemble(
    out: Path, release: Release, workshop: TrialCache, films: dict[str, filming.VideoJob]
) -> None:
    """The sums come last, and mark it as finished. With no episode it stays unfinished."""
    for part in (out / name for name in _PARTS):
        shutil.rmtree(part) if part.is_dir() else part.unlink(missing_ok=True)
    folder.write_records(out, release, TASKS[workshop.task].instruction)
    if not release.episodes:
        return
    (out / "controls").mkdir()
    for trial in release.episodes + release.donors:
        name = folder.controls_name(trial.control_sha256)
        link_or_copy(workshop.controls_path(trial.control_sha256), out / name)
    dataset = Dataset(out, filming.PLAN)
    for sha256 in (trial.control_sha256 for trial in release.episodes):
        controls = load_controls(out / (name := folder.controls_name(sha256)), sha256)
        encoded = (
            films[sha256].encoded(controls)
            if films
            else Encoded(filming.clip_of(controls, {}, {}), {})
        )
        dataset.adopt(encoded, sha256, Path(name))
    dataset.finish()
    for path in (*out.glob("meta/*"), out / folder.CARD_FILE, out / "controls"):
        sync(path)
    write_whole(out / folder.SUMS_FILE, folder.sums_text(out))
    shutil.rmtree(workshop.folder)
