"""The score of a submission against `references.jsonl`."""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from statistics import fmean

from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.io.text import read_text
from wsp_data.export.task3.trace import masks_name
from wsp_data.scoring.pair import times_of

_GROUP_KEYS = (
    "action_source_group",
    "source_group",
    "source_type",
    "action_source",
    "control_source",
)
_TASK3_IDS = ("task3", "task_3", "3")
_HORIZON_TOLERANCE_S = 0.100001


@dataclass(frozen=True)
class ScoringJob:
    """One row of a submission, with all that `score_pair` needs."""

    sample_id: str
    group: str  # The source of its actions, such as human_teleoperation.
    reference: Path
    reference_times_s: list[float] | None
    candidate: Path
    masks: Path | None


@dataclass(frozen=True)
class SubmissionScore:
    """Scores from 0 to 100. The two means are None if no video was long enough to score."""

    score: float | None  # The mean over the sources of actions, which all weigh the same.
    row_mean: float | None
    by_source: dict[str, Json]
    rows: list[Json]


def _rows(path: Path) -> dict[str, Json]:
    """The file's Task 3 rows, by their ids."""
    rows: dict[str, Json] = {}
    for number, line in enumerate(read_text(path, 1 << 30).split("\n"), start=1):
        try:
            if not line.strip() or (row := json.loads(line)) is None:
                continue
            if str(row.get("worldsimprobe_task_id") or row["task_id"]).lower() not in _TASK3_IDS:
                continue
            name = str(row.get("sample_id") or row["row_id"])
        except (ValueError, KeyError, AttributeError, RecursionError) as error:
            raise WspError(
                f"{path}, line {number}: write JSON with a sample_id and a task_id"
            ) from error
        if rows.setdefault(name, row) is not row:
            raise WspError(f"{path} has {name} twice: keep one")
    return rows


def plan_jobs(
    references: Path, submission: Path, roots: tuple[Path, Path], masks: str | None
) -> list[ScoringJob]:
    """A job for each reference. `roots` are the folders that the two files' paths start from.

    As in the official evaluator, one missing or invalid candidate stops the whole run, with a
    `WspError`. `masks` is a folder, "full" for no masks, or None for the references' root.
    """
    submitted, jobs = _rows(submission), []
    for name, row in _rows(references).items():
        videos = submitted.get(name, {}).get("videos")
        if not isinstance(videos, dict) or not isinstance(relative := videos.get("candidate"), str):
            raise WspError(f"{submission} has no videos.candidate for {name}: add its row")
        if relative.startswith("/") or ".." in Path(relative).parts:
            raise WspError(f"the candidate of {name} is outside {roots[1]}: give a path inside it")
        reference = roots[0] / str(row.get("reference_video") or row.get("output_video"))
        times_s = row.get("canonical_eval_timestamps_sec")
        _check_candidate(roots[1] / relative, times_s or times_of(reference))
        mask_file = None if masks == "full" else Path(masks or roots[0]) / masks_name(name)
        if mask_file and not mask_file.is_file():
            raise WspError(f"{mask_file} is missing: export with --masks, or pass --masks full")
        sections = (part for part in (row, row.get("metadata")) if isinstance(part, dict))
        groups = (str(part[key]) for part in sections for key in _GROUP_KEYS if part.get(key))
        group = next(groups, "unspecified")
        jobs.append(ScoringJob(name, group, reference, times_s, roots[1] / relative, mask_file))
    if not jobs:
        raise WspError(f"{references} has no Task 3 row: export a valid take first")
    return jobs


def _check_candidate(path: Path, reference_times_s: list[float]) -> None:
    times_s, horizon_s = times_of(path), reference_times_s[-1] - reference_times_s[0]
    if abs((fps := (len(times_s) - 1) / times_s[-1]) - 10) > 0.01:
        raise WspError(f"{path} plays at {fps:.2f} fps: make it 10")
    if abs(times_s[-1] - horizon_s) > _HORIZON_TOLERANCE_S:
        raise WspError(f"{path} lasts {times_s[-1]:.1f} s: make it {horizon_s:.1f} s")


def summarise(rows: list[Json]) -> SubmissionScore:
    """Average the rows' scores, leaving out those that are None."""
    groups = defaultdict(list)
    for row in rows:
        if row["score"] is not None:
            groups[row["source"]].append(row["score"])
    by_source = {name: {"score": fmean(own), "rows": len(own)} for name, own in groups.items()}
    if not groups:
        return SubmissionScore(None, None, by_source, rows)
    score = fmean(group["score"] for group in by_source.values())
    return SubmissionScore(score, fmean(chain(*groups.values())), by_source, rows)
