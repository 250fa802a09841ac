"""Checks an export against its own evidence and, where they can be found, its sources."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from wsp.settings.models import Settings
from wsp.workflows.sources import open_path
from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.io.progress import progress
from wsp_data.bags.take import load_take
from wsp_data.export.evidence import changed_files, compare_video, is_sealed
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.dataset import read_evidence
from wsp_data.export.lerobot.layout import DatasetPlan
from wsp_data.export.swapping import is_half_swapped
from wsp_data.export.task3.rows import REFERENCES_FILE, exported_takes
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, ROW_FILE
from wsp_data.export.whereabouts import Whereabouts
from wsp_data.media.video import read_video
from wsp_data.quality.trimming import KEPT_ROWS, rows_of
from wsp_data.review.site import SITE_EVIDENCE_FILE
from wsp_data.sources.any_bag import AnyBag
from wsp_data.sources.episode_data import DepthFrames, EpisodeData, Frames, Sampling
from wsp_data.sources.memory import Memory
from wsp_data.sources.protocols import Spoolable
from wsp_data.sources.registry import kind_of


@dataclass
class Findings:
    """What was checked, and each problem that was found."""

    problems: list[str] = field(default_factory=list)
    without_source: list[str] = field(default_factory=list)  # Their pixels were not compared.
    videos: int = 0
    frames: int = 0
    lowest_psnr_db: float | None = None
    episodes: int = 0  # A release's.
    replayed: int = 0  # Those that were qualified again, and its donors.
    files: int = 0  # Those that were hashed.

    def include(self, other: "Findings") -> None:
        """Adds the findings of a part, such as one video."""
        self.problems += other.problems
        self.without_source += other.without_source
        self.videos, self.frames = self.videos + other.videos, self.frames + other.frames
        self.replayed += other.replayed
        lows_db = (self.lowest_psnr_db, other.lowest_psnr_db)
        self.lowest_psnr_db = min(filter(None, lows_db), default=None)

    def hash(self, root: Path, hashes: Mapping[str, str], prefix: str = "") -> list[str]:
        """Checks files against their hashes, and returns the problems that it adds."""
        self.problems += (changed := [prefix + problem for problem in changed_files(root, hashes)])
        self.files += len(hashes)
        return changed

    def compare(
        self,
        root: Path,
        name: str,
        frames: int,
        fps: float,
        size_px: list[int],
        source: Frames | DepthFrames | None,
        *,
        is_depth: bool = False,
        first_frame: int | None = None,
    ) -> None:
        """Checks the video `root / name` against its stated facts and, if given, its source.

        With a `first_frame`, it checks one episode's stretch of a shared file.
        """
        if not (root / name).is_file():
            return  # Its hash has said so.
        problems, lowest_db = compare_video(
            root / name,
            frames,
            fps,
            size_px,
            source() if source else None,
            is_depth=is_depth,
            first_frame=first_frame,
        )
        name += f" from frame {first_frame}" if first_frame else ""
        named = [f"{name} {problem}" for problem in problems]
        self.include(Findings(named, [] if source else [name], 1, frames, lowest_db))


def verify(root: Path, settings: Settings) -> Findings:
    """Checks a dataset, a published site, a take folder or a folder of take folders.

    A source that has moved is looked for under `settings.bag_root`.
    """
    findings, bags, kind = Findings(), Path(settings.bag_root), kind_of(root)
    if is_half_swapped(root):
        return Findings([f"an export was stopped as it changed {root}: run it again to finish"])
    if kind == "lerobot_dataset" and (root / layout.EXPORT_FILE).is_file():
        whereabouts = Whereabouts(root, [bags])
        for plan, episode in dataset_episodes(root, findings):
            # Held while the frames are compared, as a source may close its files when it ends.
            originals = _sampled_again(episode, settings, whereabouts, findings)
            _verify_episode(root, plan, episode, next(originals, None), findings)
    elif kind == "published_site":
        _verify_site(root, findings)
    elif (folders := exported_takes(root)) or (root / REFERENCES_FILE).is_file():
        whereabouts = Whereabouts(root.resolve().parent if root in folders else root, [bags])
        for folder in progress(folders, len(folders), "take"):
            _verify_take(folder, whereabouts, findings)
    else:
        raise WspError(
            f"{root} has no evidence from wsp: give an export's folder, or try wsp inspect"
        )
    return findings


def _verify_site(root: Path, findings: Findings) -> None:
    """Its pixels were compared with their sources as it was published, and are hashed since."""
    if (evidence := _read_sealed(root / SITE_EVIDENCE_FILE, findings)) is None:
        return
    findings.hash(root, evidence["sha256"])
    episodes = evidence["episodes"]
    for number, episode in enumerate(progress(episodes, len(episodes), "episode")):
        # A camera that could not be decoded has no file.
        for at, video in enumerate(v for v in episode["videos"].values() if "converted" in v):
            if not (root / (name := f"episodes/{number}/camera-{at}.mp4")).is_file():
                continue  # Its hash has said so.
            try:
                frames = sum(1 for _ in read_video(root / name))
            except WspError:
                findings.problems.append(f"{name} cannot be decoded")
                continue
            if frames != video["frames"]:
                findings.problems.append(f"{name} has {frames} frames, not {video['frames']}")
            findings.include(Findings(videos=1, frames=frames))


def _read_sealed(path: Path, findings: Findings) -> Json | None:
    try:
        if is_sealed(document := read_json_object(path, "the export's evidence")):
            return document
    except WspError:
        pass
    findings.problems.append(f"{path} has changed since it was exported, or has no evidence")
    return None


def dataset_episodes(root: Path, findings: Findings) -> Iterator[tuple[DatasetPlan, Json]]:
    """Checks a dataset's hashes, and yields the evidence that can be trusted."""
    if (export := _read_sealed(root / layout.EXPORT_FILE, findings)) is None:
        return
    plan = DatasetPlan.model_validate(read_evidence(root / layout.EXPORT_FILE)["plan"])
    changed = findings.hash(root, export["sha256"])
    known: set[str] = set()
    for index in progress(range(export["episodes"]), export["episodes"], "episode"):
        if any(problem.startswith(layout.evidence_file(index)) for problem in changed):
            continue
        episode = read_evidence(root / layout.evidence_file(index))
        findings.hash(root, {k: v for k, v in episode["sha256"].items() if k not in known})
        known |= episode["sha256"].keys()
        yield plan, episode
    # LeRobot loads every table that it finds.
    tables = (str(path.relative_to(root)) for path in listed(root, "data/**/*.parquet"))
    findings.problems += [f"{name} is not in the evidence" for name in tables if name not in known]


def _sampled_again(
    episode: Json, settings: Settings, whereabouts: Whereabouts, findings: Findings
) -> Iterator[EpisodeData]:
    """The source's episodes from this one on, or none if the source is gone."""
    provenance = episode["provenance"]
    source_id, index = provenance.get("source_id", episode["key"]), episode["episode_index"]
    if (path := whereabouts.find(source_id, episode["source"])) is None:
        return
    if isinstance(source := open_path(path, settings), AnyBag) and source.is_being_recorded():
        return
    if isinstance(source, Spoolable):
        source.spool()
    if (Memory(path).take_id() or source.summary().id) != source_id:
        findings.problems.append(f"{path} is no longer the source of episode {index}")
        return
    cut = {"as_first_released": True} | episode["cut"]  # Later versions state that they are not.
    sampled = source.episodes(Sampling.model_validate(cut))
    yield from islice(sampled, provenance.get("episode_in_source", 0), None)


def _verify_episode(
    root: Path, plan: DatasetPlan, episode: Json, original: EpisodeData | None, findings: Findings
) -> None:
    provenance, rows = episode["provenance"], episode["frames"]
    if original and plan.trim_idle and KEPT_ROWS in provenance:
        original = rows_of(original, *provenance[KEPT_ROWS])
    for camera, size_px in episode["shape"]["camera sizes"].items():
        is_depth = camera in episode["shape"].get("depth cameras", ())
        frames: Frames | DepthFrames | None = None
        if original:
            frames = original.depths.get(camera) if is_depth else original.cameras[camera]
        if frames and provenance.get("recording_state") == "interrupted":
            frames = partial(_first, frames, rows)  # It may have gone on since.
        number, first = layout.place_of(episode, camera)
        name, first_frame = (
            plan.video_file(number, camera),
            first if plan.version == "v3.0" else None,
        )
        findings.compare(
            root, name, rows, plan.fps, size_px, frames, is_depth=is_depth, first_frame=first_frame
        )


def _first(frames: Frames | DepthFrames, count: int) -> Iterator[Any]:
    return islice(frames(), count)


def _verify_take(folder: Path, whereabouts: Whereabouts, findings: Findings) -> None:
    if (row := _read_sealed(folder / ROW_FILE, findings)) is None:
        return
    evidence = row["evidence"]
    source: Frames | None = None
    findings.hash(folder, evidence["sha256"], f"{folder.name}/")
    bag = whereabouts.find(take_id := row["metadata"]["take_id"])
    if bag and evidence["frames_are_recorded"] and Memory(bag).take_id() == take_id:
        take = load_take(bag)
        source = partial(take.frames, take.info.robot.cameras[0].name, TASK3_FRAME_TICKS)
        if row["metadata"].get("status") == "interrupted":
            source = partial(_first, source, evidence["frames"])  # It may have gone on since.
    name = f"{folder.resolve().name}/{RAW_VIDEO_FILE}"
    findings.compare(
        folder.resolve().parent, name, evidence["frames"], TASK3_FPS, evidence["size_px"], source
    )
