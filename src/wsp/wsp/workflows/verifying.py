"""Checks an export against its own evidence and, where they can be found, its sources."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from wsp.workflows.reviewing import SITE_EVIDENCE_FILE
from wsp.workflows.sources import Opener, Source
from wsp_core.clock import TASK3_FPS, TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_core.io.json_text import read_json_object
from wsp_core.io.progress import progress
from wsp_core.world import RgbImage
from wsp_data.bags.catalogue import list_takes
from wsp_data.export.evidence import Json, changed_files, compare_video, is_sealed
from wsp_data.export.lerobot import layout
from wsp_data.export.lerobot.dataset import read_evidence
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, ROW_FILE
from wsp_data.media.video import decode_jpeg
from wsp_data.sources.episode_data import EpisodeData, Frames, Sampling


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    without_source: list[str] = field(default_factory=list)  # Their pixels were not compared.
    videos: int = 0
    frames: int = 0
    lowest_psnr_db: float | None = None
    episodes: int = 0  # A release's.
    replayed: int = 0  # Those that were qualified again, and its donors.

    def include(self, other: "Findings") -> None:
        self.problems += other.problems
        self.without_source += other.without_source
        self.videos, self.frames = self.videos + other.videos, self.frames + other.frames
        self.replayed += other.replayed
        lows_db = (self.lowest_psnr_db, other.lowest_psnr_db)
        self.lowest_psnr_db = min(filter(None, lows_db), default=None)

    def compare(
        self,
        root: Path,
        name: str,
        frames: int,
        fps: float,
        size_px: list[int],
        source: Frames | None,
    ) -> None:
        if not (root / name).is_file():
            return  # Its hash has said so.
        problems, lowest_db = compare_video(
            root / name, frames, fps, size_px, source() if source else None
        )
        named = [f"{name} {problem}" for problem in problems]
        self.include(Findings(named, [name] * (source is None), 1, frames, lowest_db))


def verify(root: Path, opener: Opener, bag_root: Path) -> Findings:
    """`bag_root` is where takes are looked for."""
    findings, bags = Findings(), {take.info.take_id: take.folder for take in list_takes(bag_root)}
    if (root / layout.EXPORT_FILE).is_file():
        _verify_dataset(root, opener, bags, findings)
    elif (root / SITE_EVIDENCE_FILE).is_file():
        evidence = _read_sealed(root / SITE_EVIDENCE_FILE, findings)
        findings.problems += changed_files(root, evidence["sha256"] if evidence else {})
    elif rows := [*root.glob(ROW_FILE), *sorted(root.glob(f"[!.]*/{ROW_FILE}"))]:
        for row in progress(rows, len(rows), "take"):
            _verify_take(row.parent, opener, bags, findings)
    else:
        raise WspError(
            f"{root} has no evidence from wsp: give an export's folder, or try wsp inspect"
        )
    return findings


def _read_sealed(path: Path, findings: Findings) -> Json | None:
    try:
        if is_sealed(document := read_json_object(path, "the export's evidence")):
            return document
    except WspError:
        pass
    findings.problems.append(f"{path} has changed since it was exported, or has no evidence")
    return None


def dataset_episodes(root: Path, findings: Findings) -> Iterator[tuple[layout.DatasetPlan, Json]]:
    """Checks a dataset's hashes, and yields the evidence that can be trusted."""
    if (export := _read_sealed(root / layout.EXPORT_FILE, findings)) is None:
        return
    plan = layout.DatasetPlan.model_validate(read_evidence(root / layout.EXPORT_FILE)["plan"])
    findings.problems += (changed := list(changed_files(root, export["sha256"])))
    known = set()
    for index in progress(range(export["episodes"]), export["episodes"], "episode"):
        if any(problem.startswith(layout.evidence_file(index)) for problem in changed):
            continue
        episode = read_evidence(root / layout.evidence_file(index))
        known |= episode["sha256"].keys()
        findings.problems += changed_files(root, episode["sha256"])
        yield plan, episode
    # LeRobot loads every table that it finds.
    tables = (str(path.relative_to(root)) for path in root.glob("data/**/*.parquet"))
    findings.problems += [f"{name} is not in the evidence" for name in tables if name not in known]


def _verify_dataset(root: Path, opener: Opener, bags: dict[str, Path], findings: Findings) -> None:
    for plan, episode in dataset_episodes(root, findings):
        clip = _source_clip(episode, opener, bags, findings)
        for camera, size_px in episode["shape"]["camera sizes"].items():
            source = clip.cameras[camera] if clip else None
            if source and episode["provenance"].get("recording_state") == "interrupted":
                source = partial(_first, source, episode["frames"])  # It may have gone on since.
            name = plan.video_file(episode["episode_index"], camera)
            findings.compare(root, name, episode["frames"], plan.fps, size_px, source)


def _first(frames: Frames, count: int) -> Iterator[RgbImage]:
    return islice(frames(), count)


def _source_clip(
    episode: Json, opener: Opener, bags: dict[str, Path], findings: Findings
) -> EpisodeData | None:
    path = Path(episode["source"])
    path = path if path.exists() else bags.get(episode["key"], path)
    if not path.exists():
        return None
    source = Source(path, opener)
    if source.key != episode["key"]:
        findings.problems.append(
            f"{path} is no longer the source of episode {episode['episode_index']}"
        )
        return None
    return source.clip(Sampling.model_validate(episode["cut"]))


def _verify_take(folder: Path, opener: Opener, bags: dict[str, Path], findings: Findings) -> None:
    if (row := _read_sealed(folder / ROW_FILE, findings)) is None:
        return
    evidence = row["evidence"]
    source: Frames | None = None
    findings.problems += (f"{folder.name}/{p}" for p in changed_files(folder, evidence["sha256"]))
    bag = bags.get(row["metadata"]["take_id"])
    if bag and evidence["frames_are_recorded"] and (take := Source(bag, opener).take):
        jpegs = take.jpegs(take.info.robot.cameras[0].name, TASK3_FRAME_TICKS)
        source = partial(map, decode_jpeg, jpegs)
    name = f"{folder.resolve().name}/{RAW_VIDEO_FILE}"
    findings.compare(
        folder.resolve().parent, name, evidence["frames"], TASK3_FPS, evidence["size_px"], source
    )
