"""Makes a release in a folder. Run again after an interruption, it goes on from its work so far."""

import logging
import shutil
from collections import deque
from dataclasses import replace
from pathlib import Path

from wsp.backends import prepare_device
from wsp.jobs.runner import RunnerOptions
from wsp.releases import takes
from wsp.releases.bins import BinSampler
from wsp.releases.episodes import episode_of, plan_of
from wsp.releases.options import ReleaseOptions, read_request
from wsp.releases.scene_sampler import SceneSampler
from wsp.releases.scenes import instruction_of
from wsp.releases.trials import TrialCache
from wsp.releases.videos import VideoCache
from wsp.settings.installation import versions
from wsp_core import extras
from wsp_core.assets import ASSETS_FOLDER, put_in_folder
from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.files import (
    is_locked,
    link_or_copy,
    locked,
    staged,
    sync,
    writable_folder,
    write_whole,
)
from wsp_core.retiming.balance import shuffled
from wsp_core.retiming.qualification import MOST_PENETRATION_M
from wsp_core.retiming.records import POLICY_VERSION
from wsp_data.export.lerobot.dataset import Dataset
from wsp_data.export.lerobot.episode import Encoded
from wsp_data.export.lerobot.layout import FOLDERS
from wsp_data.export.releases import folder
from wsp_data.export.releases.records import Provenance, Release, ReleaseRequest
from wsp_data.export.swapping import settle
from wsp_sim.tasks import CONFIG

_log = logging.getLogger(__name__)

_PARTS = ("controls", "data", "meta", "videos", ".pending", folder.CARD_FILE)


def build_release(options: ReleaseOptions, runner: RunnerOptions) -> Release:
    """Makes, resumes or just reads the release in `options.out`. A shortfall is no error.

    Raises `WspError` for a wrong option, or if the folder holds something else.
    """
    out, grown_from = options.out.resolve(), options.earlier and options.earlier.resolve()
    request, sources, scenes = read_request(replace(options, out=out, earlier=grown_from))
    cache = TrialCache(out / folder.WORK_FOLDER, request.gate, request.rows)
    discarded = takes.discarded_names(options)
    if release := _finished_release(out, request, discarded):
        shutil.rmtree(cache.folder, ignore_errors=True)
        return release
    extras.require("plots", "matplotlib")  # For the card, which is written last.
    if options.sources and not sources:
        raise WspError("every source has been discarded: restore some, or give other --sources")
    earlier = _read_earlier(grown_from, request) if grown_from else None
    videos = VideoCache(cache, request.pictures, options.settings) if request.pictures else None
    if is_locked(writable_folder(out, "--out")):
        _log.info(f"waiting for another wsp that is writing in {out}")
    with locked(out):
        if release := _finished_release(out, request, discarded):
            return release
        cache.folder.mkdir(exist_ok=True)
        if videos and not runner.ray:
            prepare_device(options.settings)  # Better to fail now than after all the physics.
        with runner.open(cache.folder) as running:
            sampler = (
                SceneSampler(request, cache, running, scenes)
                if scenes
                else BinSampler(request, cache, running)
            )
            if grown_from and earlier:
                sampler.unusable |= (ruled_out := takes.ruled_out(earlier, grown_from, options))
                for name, reason in ruled_out.items():
                    _log.warning(f"the episodes of {name} are not reused: {reason}")
                sampler.reuse(takes.without(earlier, ruled_out))
            sampler.fill(sources)
            release = _release_of(sampler, request)
            if grown_from and earlier:
                _copy_earlier(grown_from, earlier, release, cache, videos)
                reused = [trial.control_sha256 for trial in release.episodes if trial.reused]
                if request.rows.are_measured:
                    # All at once, where assembling would play each in turn.
                    deque(running.map(cache.measured, reused, "episode"), maxlen=0)
            if videos:
                hashes = [trial.control_sha256 for trial in release.episodes]
                missing = [sha256 for sha256 in hashes if not videos.folder(sha256).exists()]
                list(running.map(videos.render, missing, "episode"))
        takes.remember(release, options)
        _assemble(out, release, cache, videos)
    return release


def _finished_release(out: Path, request: ReleaseRequest, discarded: set[str]) -> Release | None:
    """The one that the folder has already. Raises `WspError` unless it is the one asked for."""
    if (out / folder.SUMS_FILE).is_file() and folder.is_release(out):
        release = folder.read_release(out)
        then = release.provenance.request
        named = tuple(n for n in then.sources if n in request.sources or n not in discarded)
        fields = dict(then) | {"sources": named}
        if other := [key.replace("_", " ") for key, value in request if fields[key] != value]:
            raise WspError(
                f"{out} is another release, which differs in its {other[0]}, and never changes: "
                f"to grow it, pass --from {out} and choose another --out"
            )
        return release
    if out.is_dir() and listed(out) and not (out / folder.WORK_FOLDER).is_dir():
        raise WspError(f"{out} is not empty, and is no release: choose another --out")
    return None


def _read_earlier(root: Path, request: ReleaseRequest) -> Release:
    if problem := next(folder.sums_problems(root), ""):
        raise WspError(f"in {root}, {problem}: restore that release, or leave --from out")
    earlier = folder.read_release(root)
    then = earlier.provenance
    for name, theirs, ours in (
        ("task", then.request.task, request.task),
        ("kind of scene", _scenes_in(then.request), _scenes_in(request)),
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


def _scenes_in(request: ReleaseRequest) -> str:
    if not (new := request.new_scenes):
        return "those of its sources"
    return f"new ones {'for the expert ' * new.expert}from the task and robot {new.sha256[:8]}"


def _release_of(sampler: BinSampler | SceneSampler, request: ReleaseRequest) -> Release:
    provenance = Provenance(
        source_type="scripted" if request.new_scenes and request.new_scenes.expert else "derived",
        request=request,
        scene_config=CONFIG,
        policy_version=POLICY_VERSION,
        most_penetration_m=MOST_PENETRATION_M,
        versions=versions(),
        unusable_sources=sampler.unusable,
    )
    episodes = shuffled(sampler.accepted, request.shuffle_seed)
    return Release(provenance, episodes, sampler.donors, sampler.rejections)


def _copy_earlier(
    root: Path, earlier: Release, release: Release, cache: TrialCache, videos: VideoCache | None
) -> None:
    """Makes copies and not links, so that nothing done to one release reaches the other."""
    if (assets := root / "controls" / ASSETS_FOLDER).is_dir():
        shutil.copytree(assets, cache.folder / ASSETS_FOLDER, dirs_exist_ok=True)
    for trial in earlier.episodes + earlier.donors:
        with staged(cache.controls_path(trial.control_sha256)) as partial:
            shutil.copyfile(root / folder.controls_name(trial.control_sha256), partial)
    then = earlier.provenance.request
    if videos and (videos.pictures, cache.rows.fps) == (then.pictures, then.rows.fps):
        needed = {trial.control_sha256 for trial in release.episodes}
        for index, trial in enumerate(earlier.episodes):
            if trial.control_sha256 in needed:
                videos.copy(root, index, trial.control_sha256)


def _assemble(out: Path, release: Release, cache: TrialCache, videos: VideoCache | None) -> None:
    """Writes the sums last, which marks it as finished. With no episode it stays unfinished."""
    settle(out, FOLDERS)
    for part in (out / name for name in _PARTS):
        shutil.rmtree(part) if part.is_dir() else part.unlink(missing_ok=True)
    if not release.episodes:
        folder.write_records(out, release, "")
        return
    first = cache.load(release.episodes[0].control_sha256)
    robot = first.stored and first.stored.embodiment
    folder.write_records(out, release, instruction_of(first), robot.name if robot else "")
    (out / "controls").mkdir()
    for sha256 in (trial.control_sha256 for trial in release.episodes + release.donors):
        link_or_copy(cache.controls_path(sha256), out / folder.controls_name(sha256))
        if stored := cache.load(sha256).stored if first.stored else None:
            put_in_folder(stored.assets, out / "controls")
    dataset = Dataset(out, plan_of(cache.rows), packs=False)  # A later one takes single videos.
    for sha256 in (trial.control_sha256 for trial in release.episodes):
        controls = cache.load(sha256)
        files, drawn = videos.read(controls) if videos else ({}, {})
        episode = episode_of(controls, cache.rows, cache.measured(sha256), drawn)
        dataset.add(Encoded(episode, files, sha256, Path(folder.controls_name(sha256))))
    dataset.finish()
    for path in (*out.glob("meta/*"), out / folder.CARD_FILE, out / "controls"):
        sync(path)
    write_whole(out / folder.SUMS_FILE, folder.sums_text(out))
    shutil.rmtree(cache.folder)
