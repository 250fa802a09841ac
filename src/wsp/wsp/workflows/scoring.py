"""Task 3's flow score, for one pair of videos or for a whole submission."""

import tempfile
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

from wsp.jobs.runner import RunnerOptions
from wsp.settings.configuration import audit_thresholds
from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_data.bags.folders import PREDICTIONS_FOLDER
from wsp_data.bags.predictions import saved_predictions
from wsp_data.export.task3.trace import RAW_VIDEO_FILE, masks_name
from wsp_data.scoring.flow import OpticalFlow, dpflow, farneback
from wsp_data.scoring.pair import PairScore, score_pair
from wsp_data.scoring.submission import (
    ScoringJob,
    SubmissionScore,
    plan_jobs,
    summarise,
)


@dataclass(frozen=True)
class ScoreOptions:
    """How videos are scored. `masks` and `picture` are files for a pair, and otherwise folders."""

    masks: str | None = None  # Or "full", for every pixel. By default, those of the export.
    flow: Literal["farneback", "dpflow"] = "farneback"
    dpflow_checkpoint: Path | None = None
    picture: Path | None = None  # Where to draw how the two flows disagree.


def score_videos(reference: Path, candidate: Path, options: ScoreOptions) -> PairScore:
    """Score a model's video against the true one. Raises `WspError` for bad videos or masks."""
    flow = _optical_flow(options.flow, options.dpflow_checkpoint)
    folder = reference.resolve().parent
    masks = Path(options.masks or folder.with_name(masks_name(folder.name)))
    if not options.masks and not masks.is_file():
        raise WspError("this reference has no masks: pass --masks FILE.npz, or --masks full")
    scored = score_pair(reference, candidate, None if options.masks == "full" else masks, flow)
    if options.picture:
        scored.save_picture(options.picture)
    return scored


def score_predictions(bag: Path, settings: Settings, options: ScoreOptions) -> dict[str, PairScore]:
    """Score each prediction that the console saved beside a take, by model.

    The reference and its masks are those of the take's Task 3 export. With several models, each
    picture has its model's name added. Raises `WspError` if there is no prediction.
    """
    from wsp.workflows.task3_export import Task3Options, export_task3

    if not (predictions := saved_predictions(bag)):
        raise WspError(
            f"{bag} has no {PREDICTIONS_FOLDER}/: choose a world model in the console as you record"
        )
    wanted = Task3Options(
        settings, audit_thresholds(), allow_scripted=True, masks=not options.masks, include_bad=True
    )
    with tempfile.TemporaryDirectory() as folder:
        if not (done := export_task3([bag], Path(folder), wanted)).takes:
            raise WspError([*done.errors, *done.skipped][0].message)
        reference, scores = done.takes[0].folder / RAW_VIDEO_FILE, {}
        for model, video in predictions.items():
            if (picture := options.picture) and len(predictions) > 1:
                picture = picture.with_stem(f"{picture.stem}-{model}")
            scores[model] = score_videos(reference, video, replace(options, picture=picture))
    return scores


def score_submission(
    references: Path,
    submission: Path,
    options: ScoreOptions,
    workers: RunnerOptions,
    roots: tuple[Path | None, Path | None] = (None, None),
) -> SubmissionScore:
    """Score each row of one JSON Lines file against its row in the other.

    `roots` are the folders that the two files' paths start from, by default their own. A missing
    or invalid candidate raises `WspError`. A row that fails later scores 0, and has an `error`.
    """
    folders = (roots[0] or references.parent, roots[1] or submission.parent)
    jobs = plan_jobs(references, submission, folders, options.masks)
    if options.flow == "dpflow" and not (workers.ray or workers.workers):
        workers = replace(workers, workers=1)  # Each would load the model onto the same GPU.
    with workers.open(options.picture) as runner:
        return summarise(list(runner.map(partial(_score_row, options), jobs, "row")))


@cache
def _optical_flow(name: str, checkpoint: Path | None) -> OpticalFlow:
    return dpflow(checkpoint) if name == "dpflow" else farneback


def _score_row(options: ScoreOptions, job: ScoringJob) -> Json:
    flow = _optical_flow(options.flow, options.dpflow_checkpoint)
    row = {"sample_id": job.sample_id, "source": job.group}
    try:
        scored = score_pair(job.reference, job.candidate, job.masks, flow, job.reference_times_s)
    except WspError as error:
        return {**row, "score": 0.0, "windows": [], "error": str(error)}
    if options.picture:
        scored.save_picture(options.picture / f"{job.sample_id.replace('/', '_')}.png")
    return {**row, "score": scored.score, "windows": scored.windows}
