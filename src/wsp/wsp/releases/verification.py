"""Checks a release: its files, its records against each other, and each episode by a replay."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import ArrayLike

from wsp.backends import prepare_device
from wsp.jobs.runner import Runner, RunnerOptions
from wsp.releases.episodes import Measured, episode_of, plan_of
from wsp.releases.qualification import qualify
from wsp.releases.videos import cameras_of
from wsp.settings.models import Settings
from wsp.workflows.verifying import Findings, dataset_episodes
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.retiming.controls import Controls, map_problems
from wsp_data.export.lerobot.checks import count_problems
from wsp_data.export.lerobot.reader import StoredDataset
from wsp_data.export.releases import card, folder
from wsp_data.export.releases.controls_file import load_controls
from wsp_data.export.releases.records import Release, ReleaseRequest, Trial
from wsp_data.sources.episode_data import Frames
from wsp_data.sources.observations import STATE

_POSE_TOLERANCE = 1e-3  # Another processor's physics may differ in its last digits.


def verify_release(
    root: Path, runner: RunnerOptions, settings: Settings, *, quick: bool
) -> Findings:
    """Finds all that is wrong with it. `quick` plays no episode again, and draws nothing."""
    with runner.open() as running:
        return _check(root, running, settings, quick=quick)


def _check(root: Path, runner: Runner, settings: Settings, *, quick: bool) -> Findings:
    if (root / folder.WORK_FOLDER).is_dir() and not (root / folder.SUMS_FILE).is_file():
        return Findings([f"{root} is unfinished: run the same command again"])
    findings = Findings(list(folder.sums_problems(root)))
    try:
        release = folder.read_release(root)
        findings.problems += _record_problems(root, release)
        findings.problems += count_problems(StoredDataset(root))
    except folder.NewerRelease:
        raise
    except WspError as error:
        return Findings([*findings.problems, str(error)])
    evidence = {found["episode_index"]: found for _, found in dataset_episodes(root, findings)}
    if len(evidence) != len(release.episodes):
        findings.problems += [f"{len(evidence)} of {len(release.episodes)} episodes have evidence"]
    request, checks, first_row = release.provenance.request, [], 0
    if request.pictures and not quick:
        prepare_device(settings)
    for index, trial in enumerate(release.episodes + release.donors):
        checks.append(
            _EpisodeCheck(root, request, trial, evidence.get(index), first_row, quick, settings)
        )
        first_row += release.rows_of(trial)
    for found in runner.map(_EpisodeCheck.run, checks, "episode"):
        findings.include(found)
    findings.episodes = len(release.episodes)
    findings.files = len(folder.published_files(root))  # The sums cover the dataset's files too.
    findings.problems = list(dict.fromkeys(findings.problems))
    return findings


def _record_problems(root: Path, release: Release) -> Iterator[str]:
    for name in (folder.CARD_FILE, card.PLOT_FILE):
        if not (root / name).is_file():
            yield f"{name} is missing"
    for name, text in folder.derived_texts(release).items():
        if not (root / name).is_file() or (root / name).read_text("utf-8", "replace") != text:
            yield f"{name} does not agree with the lineage"
    for index, (count, quota) in enumerate(zip(release.bin_counts, release.quotas, strict=True)):
        if count != quota:
            yield f"bin {index} has {count} episodes, and its quota is {quota}"
    if len({trial.key for trial in release.episodes}) < len(release.episodes):
        yield "two episodes have the same source and offset"
    if any(not trial.reasons for trial in release.rejections):
        yield "a rejection has no reason"


@dataclass(frozen=True)
class _EpisodeCheck:
    root: Path
    request: ReleaseRequest
    trial: Trial
    evidence: Json | None  # A donor has none.
    first_row: int
    quick: bool
    settings: Settings

    def run(self) -> Findings:
        findings, name = Findings(), folder.controls_name(self.trial.control_sha256)
        try:
            controls = load_controls(self.root / name, self.trial.control_sha256)
        except WspError:
            return Findings([f"{name} does not hold the controls that were hashed"])
        problems, measured = list(self._claims(controls)), None
        cameras: dict[str, Frames] = {}
        if self.quick:
            problems += map_problems(controls)
        else:
            measured = self._replay(controls, cameras, problems)
            findings.replayed = 1
        problems += self._table(controls, measured)
        label = f"episode {self.evidence['episode_index']}" if self.evidence else name
        findings.problems += [f"{label}: {problem}" for problem in problems]
        if self.evidence:
            index, rows = self.evidence["episode_index"], self.request.rows
            frames = len(rows.ticks(controls.ticks))
            for camera, size_px in self.evidence["shape"]["camera sizes"].items():
                video, fps = plan_of(rows).video_file(index, camera), float(Fraction(rows.fps))
                findings.compare(self.root, video, frames, fps, size_px, cameras.get(camera))
        return findings

    def _claims(self, controls: Controls) -> Iterator[str]:
        about, found = controls.about, self.trial.qualification
        if about != self.trial.about:
            yield "its lineage is not that of its controls"
        if (about.origin.task, about.gate) != (self.request.task, self.request.gate):
            yield "its task or gate is not the release's"
        if self.trial.reasons or found is None or found.reasons:
            yield "it is not recorded as qualified"
        new = self.request.new_scenes
        kind = "scripted" if new and new.expert else "derived"
        exported_as = self.evidence["provenance"]["source_type"] if self.evidence else kind
        if not about.source_type == exported_as == kind:
            yield f"it is not marked as {kind}"

    def _table(self, controls: Controls, measured: Measured | None) -> Iterator[str]:
        if self.evidence is None:
            return
        index, asked = self.evidence["episode_index"], self.request.rows
        episode = episode_of(controls, asked, measured, {})
        rows = np.arange(len(episode.state))
        expected = {
            "action": episode.action.astype(np.float32),
            "timestamp": (rows / float(episode.fps)).astype(np.float32),
            "frame_index": rows,
            "episode_index": np.full_like(rows, index),
            "index": rows + self.first_row,
        }
        observed = {key: values for key, (_, values) in episode.extras.items()}
        if asked.convention != "measured":
            expected[STATE] = episode.state.astype(np.float32)
        elif measured:
            observed[STATE] = episode.state
        try:
            stored = pq.ParquetFile(self.root / plan_of(asked).data_file(index)).read().to_pydict()
        except (OSError, ValueError):
            stored = {}
        for key, values in expected.items():
            if stored.get(key) != np.asarray(values).tolist():
                yield f"its {key} does not follow from its controls"
        for key, values in observed.items():
            if not _is_close(stored.get(key, ()), values):
                yield f"its {key} is not what its controls give when they are played"

    def _replay(
        self, controls: Controls, cameras: dict[str, Frames], problems: list[str]
    ) -> Measured | None:
        """Plays it again. It adds what each camera sees to `cameras`, and faults to `problems`."""
        pictures = self.request.pictures if self.evidence else None
        if pictures:
            prepare_device(self.settings)
        rows = self.request.rows
        found, played = qualify(controls, self.request.gate, rows.ticks(controls.ticks))
        problems += [f"played again, {reason.message}" for reason in found.reasons]
        if pictures and self.evidence:
            drawn, calibration = cameras_of(controls, played.rows, pictures, self.settings)
            cameras |= drawn
            problems += _calibration_problems(self.evidence["provenance"]["cameras"], calibration)
        return Measured.of(controls, played.rows) if rows.are_measured else None


def _is_close(stored: ArrayLike, found: ArrayLike) -> bool:
    return np.shape(stored) == np.shape(found) and np.allclose(stored, found, atol=_POSE_TOLERANCE)


def _calibration_problems(stored: Json, found: Json) -> Iterator[str]:
    for camera, key in product(found, ("intrinsics", "optical_poses")):
        if not _is_close(stored.get(camera, {}).get(key, ()), found[camera][key]):
            yield f"the {key} of {camera} are not the scene's"
